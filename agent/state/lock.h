/*
 * The writers' lock lets one hosttune write at a time. Only the lock file's owner can open it, so no other user can
 * hold up an apply.
 */
#pragma once

#include "state/store.h"

/*
 * Takes the writers' lock, waiting up to the host's time-out, or longer while a boot section is being tried. The lock
 * is held until the host is closed, and taking it again does nothing.
 */
int lock_take(struct host *host, struct error *error);
void lock_release(struct host *host);

/* Opens every.lock, which apply --every holds for as long as it runs. Returns a descriptor, or a negative errno. */
int lock_open_for_rounds(struct host *host);
/* Whether some process holds every.lock. Only root can tell. */
bool lock_rounds_are_running(struct host *host);

#define TRIAL_IS_RUNNING "a trial is running"

/*
 * Takes the writers' lock, and also trial.lock, which tells other writers not to wait. Returns a descriptor that holds
 * trial.lock for as long as it is open, or -1.
 */
int lock_take_for_trial(struct host *host, struct error *error);
bool lock_trial_is_running(struct host *host);
/* Whether any trial has begun in this boot. */
bool lock_trial_has_run(struct host *host);
