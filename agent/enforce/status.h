/* What is in force, whether it is being held, and what waits. It comes from stored state, not from the kernel. */
#pragma once

#include "engine/item.h"

/* A value that refreshes keep putting back. */
struct tug {
	const char *setting;
	unsigned times;
	const char *rival; /* or NULL if none is known */
};

struct host_status {
	bool enabled;
	unsigned generation, previous; /* 0 for none */
	bool rolled_back;
	const char *mode;          /* the profile's refresh key */
	const char *files;         /* in-force, differ, invalid or none */
	const char *files_problem; /* if they are invalid */
	const char *refresh;       /* holding, paused or off */
	const char *why;           /* if it is not holding all */
	struct strv set_aside, pending;
	VEC(struct tug) put_back;
};

/* Warnings go to the outcome. */
int status_find(struct host *host, struct outcome *outcome, struct host_status *ret, struct error *error);
