/*
 * The data behind `hosttune status`: what is in force, whether refreshes hold it, and what is pending. It does not
 * judge the host.
 */
#pragma once

#include "enforce/boot_try.h"

/* A tug is a setting that something keeps changing, and that refreshes keep putting back. */
struct tug {
	const char *setting;
	unsigned times;
	const char *rival; /* or NULL if none is known */
};

enum files_standing {
	FILES_ARE_IN_FORCE,
	FILES_DIFFER,
	FILES_ARE_INVALID,
	FILES_ARE_ABSENT,
};

enum refresh_standing {
	REFRESHES_HOLD,
	REFRESHES_ARE_PAUSED,
	REFRESHES_ARE_OFF,
};

struct host_status {
	bool enabled;
	unsigned generation, previous, staged; /* 0 for none */
	bool rolled_back;
	enum refresh_mode mode;
	enum files_standing files;
	const char *files_problem; /* set if the files are invalid */
	enum refresh_standing refresh;
	const char *why; /* why refreshes are paused or off; or how they run, if not from the timer */
	struct strv set_aside, pending;
	struct strv waiting; /* what an apply would still do, even with the files in force */
	VEC(struct tug) put_back;
	struct boot_try_status boot_try;
};

/* Warnings go to the outcome. */
int status_find(struct host *host, struct outcome *outcome, struct host_status *ret, struct error *error);
