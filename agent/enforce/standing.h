/*
 * Where a host stands: the generation in force, what refreshes hold, and the configured files. This decides which
 * profile a command means, and after a command that wrote, it records what the command did.
 */
#pragma once

#include "engine/engine.h"
#include "state/holding.h"

#define PAUSED "refreshes are paused, since %s; `hosttune apply` resumes them"
#define REFRESH_TIMER "hosttune-refresh.timer"

enum files_state {
	FILES_UNREAD,
	FILES_VALID,
	FILES_INVALID, /* or unreadable: the error's code tells */
	FILES_NONE,
};

struct configured {
	enum files_state state;
	struct profile profile; /* if they are not valid, as much as was read */
	struct error error;
	const char *own_digest; /* changes whenever the files do, valid or not */
};

struct standing {
	struct host *host;
	struct outcome *outcome;
	struct holding holding; /* empty in an image, which has neither generations nor refreshes */
	const char *problem;    /* what could not be read of that */
	const char *was_paused; /* these two as they were found */
	unsigned was_in_force;
	struct configured files;
};

/* For a command that only reads. */
struct standing standing_read(struct host *host, struct outcome *outcome);
/* For one that writes: takes the lock first, so that everything is read under it. */
int standing_lock(struct host *host, struct outcome *outcome, struct standing *ret, struct error *error);

/* Reads them on first use. */
const struct configured *standing_files(struct standing *standing);
bool standing_is_enabled(const struct standing *standing);
/* Why refreshes do not hold a host that they should, or NULL. It may ask systemd. */
const char *standing_pause(struct standing *standing);
/* Only a running systemd can tell. */
enum truth standing_timer_runs(const struct standing *standing);
/* Whether a rollback still overrules the files. */
bool standing_is_rolled_back(struct standing *standing);
void standing_warn_of_rollback(struct standing *standing);
/* Warns of a trial that was cut short. Returns whether one is running now. */
bool standing_note_trials(struct standing *standing);

/* Loads any PROFILE of the command line, with those facts: @N, @current and @previous too, and for NULL the files. */
int standing_resolve(struct standing *standing, struct host *facts, const char *reference, struct profile *ret,
		     struct error *error);
/* What a bare apply and the next boot apply: the files, unless a rollback overrules them. */
int standing_chosen(struct standing *standing, struct profile *ret, struct error *error);
/* What a refresh would apply now, were it not paused; or NULL. */
const struct profile *standing_held(struct standing *standing);

/* aftermath.c */

/* Makes that profile's text the generation in force. */
void standing_put_in_force(struct standing *standing, const struct profile *profile);
/* Saves what is held, before a write that refreshes must not meet unprepared. */
int standing_save_or_fail(struct standing *standing, struct error *error);
/* Takes that back, once the write has turned out not to happen. */
void standing_go_back(struct standing *standing, const struct holding *before);
/* Ends a command that wrote: saves that, what now waits, and the run's place in the history. */
void standing_close(struct standing *standing, const struct request *request);

/* set_aside.c */

/* After a person's apply of that profile, or for NULL a revert, that was not of the whole configured one. */
void standing_set_aside(struct standing *standing, const struct profile *applied, struct strv only);

/* next_boot.c */

/* Whether a run of hosttune.service that starts now may take links down. */
bool standing_may_interrupt(struct standing *standing);
/* Makes what was left for the sake of a link pending, if the next boot will see to it. */
void standing_leave_to_boot(struct standing *standing, const struct request *request);
