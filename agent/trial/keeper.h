/*
 * The keeper is a process between a trial and one run of its command. Every orphan of the command comes to it, daemons
 * too, and it ends them all: after the command, on SIGTERM, or when the trial dies.
 */
#pragma once

#include "util/str.h"

/* In memory that the keeper shares with the trial. */
struct keeper_report {
	int status; /* the command's, from waitpid() */
	uint64_t start_ns, end_ns;
	bool has_ended_all;
};

/* Makes this child of the trial a keeper. Call it before the command is forked. */
void keeper_begin(pid_t trial);
/* Returns when nothing of the command is left, or nothing more can be done about it. */
void keeper_keep(pid_t command, struct keeper_report *report);
