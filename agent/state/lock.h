/* The lock that serialises writers. Only its owner can open it, so nobody else can hold up an apply. */
#pragma once

#include "state/store.h"

/* Waits up to the host's time-out. The lock is held until the host is closed, and taking it again does nothing. */
int lock_take(struct host *host, struct error *error);
void lock_release(struct host *host);

/* every.lock, which apply --every holds for as long as it runs. Returns a descriptor for it, or a negative errno. */
int lock_open_for_rounds(struct host *host);
/* Whether some process has it. Only root can tell. */
bool lock_rounds_are_running(struct host *host);

#define TRIAL_IS_RUNNING "a trial is running"

/*
 * Takes the writers' lock, and trial.lock, which tells others not to wait for that. Returns a descriptor that holds
 * trial.lock for as long as it is open, or -1.
 */
int lock_take_for_trial(struct host *host, struct error *error);
bool lock_trial_is_running(struct host *host);
/* Whether any has begun in this boot. */
bool lock_trial_has_run(struct host *host);
