/*
 * A host's standing is all that a command needs to know of its state: the generation in force, what refreshes hold, and
 * the configured files.
 */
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
	struct profile profile; /* if the files are not valid, as much as was read */
	struct error error;
};

struct standing {
	struct host *host;
	struct host *facts; /* the source of the facts for merging profiles: "host", or a host with nothing on it */
	struct outcome *outcome;
	struct holding holding; /* empty in an image, which has neither generations nor refreshes */
	const char *problem;    /* why the holding could not be read, or NULL */
	enum pause was_paused;  /* the pause and the generation when the command began */
	unsigned was_in_force;
	struct map files;       /* cache of standing_files(), by its generation argument */
	struct map generations; /* cache of standing_generation() */
};

/* Reads the standing for a command that only reads. */
struct standing standing_read(struct host *host, struct outcome *outcome);
/*
 * Reads the standing for a command that may write. Unless it is a dry run, this takes the writers' lock first, so that
 * everything is read under the lock.
 */
int standing_lock(struct host *host, bool dry_run, struct outcome *outcome, struct standing *ret, struct error *error);
/* Saves the holding in /run. Call this before a write that a refresh would otherwise undo or misread after a crash. */
int standing_save_or_fail(struct standing *standing, struct error *error);
/* Puts back and saves the earlier holding, if the write that standing_save_or_fail() prepared for has not happened. */
void standing_go_back(struct standing *standing, const struct holding *before);

/*
 * Returns the generation, or NULL if the number is 0 or the generation cannot be read. Only the second case sets the
 * error, which may be NULL.
 */
const struct profile *standing_generation(struct standing *standing, unsigned number, struct error *error);
/*
 * Returns the configured files, read with the built-in profiles that the generation has stored or, for 0, with today's.
 */
const struct configured *standing_files(struct standing *standing, unsigned generation);

/* Whether the profile says just what the host is held to. */
bool standing_holds(struct standing *standing, const struct profile *profile);
bool standing_is_enabled(const struct standing *standing);
/* Returns why refreshes are not holding a host that they should hold, or NULL. It may ask systemd. */
const char *standing_pause(struct standing *standing);
/* Whether the refresh timer is active. The answer is unknown unless systemd is running. */
enum truth standing_timer_runs(const struct standing *standing);
/* Warns of a trial that was cut short. Returns whether one is running now. */
bool standing_note_trials(struct standing *standing);
