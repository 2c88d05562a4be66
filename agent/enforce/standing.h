/* Where a host stands: the generation in force, what refreshes hold, and the configured files. */
#pragma once

#include "engine/engine.h"
#include "state/holding.h"

#define PAUSED "drift is not being corrected, since %s; `hosttune apply` resumes that"
#define REFRESH_TIMER "hosttune-refresh.timer"

enum files_state {
	FILES_VALID,
	FILES_INVALID, /* or unreadable: the error's code tells */
	FILES_NONE,
};

struct configured {
	enum files_state state;
	struct profile profile; /* if they are not valid, as much as was read */
	struct error error;
};

struct standing {
	struct host *host;
	struct host *facts; /* what profiles are merged with: that host, or one where nothing exists */
	struct outcome *outcome;
	struct holding holding; /* empty in an image, which has neither generations nor refreshes */
	const char *problem;    /* what could not be read of that */
	enum pause was_paused;  /* these two as they were found */
	unsigned was_in_force;
	struct map files;       /* as they have been read so far, by whose built-in profiles they include */
	struct map generations; /* those that have been read so far */
};

/* For a command that only reads. */
struct standing standing_read(struct host *host, struct outcome *outcome);
/* For one that may write. Unless it is a dry run, this takes the lock first, so that everything is read under it. */
int standing_lock(struct host *host, bool dry_run, struct outcome *outcome, struct standing *ret, struct error *error);
/* Saves what is held, before a write that refreshes must not meet unprepared. */
int standing_save_or_fail(struct standing *standing, struct error *error);
/* Takes that back, once the write has turned out not to happen. */
void standing_go_back(struct standing *standing, const struct holding *before);

/* NULL if it cannot be read, and then the error is set if there is one. */
const struct profile *standing_generation(struct standing *standing, unsigned number, struct error *error);
/* The configured files, with the built-in profiles that the generation has stored or, for 0, with today's. */
const struct configured *standing_files(struct standing *standing, unsigned generation);

/* Whether the profile says just what the host is held to. */
bool standing_holds(struct standing *standing, const struct profile *profile);
bool standing_is_enabled(const struct standing *standing);
/* Why refreshes do not hold a host that they should, or NULL. It may ask systemd. */
const char *standing_pause(struct standing *standing);
/* Only a running systemd can tell. */
enum truth standing_timer_runs(const struct standing *standing);
/* Warns of a trial that was cut short. Returns whether one is running now. */
bool standing_note_trials(struct standing *standing);
