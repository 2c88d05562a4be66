/*
 * The keeper is a process that stands between a trial and one run of its command. It inherits every orphan of the
 * command, including daemons, and ends them all: when the command exits, on SIGTERM, or when the trial dies.
 */
#pragma once

#include "util/str.h"

/* The keeper's result. It lives in memory that the keeper shares with the trial. */
struct keeper_report {
	int status; /* the command's, from waitpid() */
	uint64_t start_ns, end_ns;
	bool has_ended_all;
};

/* Makes the calling process, a child of the trial, a keeper. Call this before forking the command. */
void keeper_begin(pid_t trial);
/* Waits for the command, and then ends what it has left. Returns when all of that has gone, or cannot be ended. */
void keeper_keep(pid_t command, struct keeper_report *report);
