/*
 * The verbs that write, with what each does to the generation in force and to refreshes. An error means that nothing
 * was changed.
 */
#pragma once

#include "enforce/standing.h"
#include "engine/engine.h"

/* By hand, at boot, or as a refresh. The reference is a PROFILE, or NULL. */
int enforce_apply(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		  struct error *error);
/*
 * One round of apply --every (hold.c). It makes the profile the configured one. The first round of a boot or of a new
 * profile applies all of it, and the others are refreshes.
 */
int enforce_hold(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		 struct error *error);
int enforce_revert(struct host *host, const struct request *given, struct outcome *outcome, struct error *error);
/* The part of a whole revert that disable shares: pauses refreshes for that reason, and restores. */
int enforce_revert_all(struct standing *standing, const char *why, const struct request *request, struct error *error);
/* The reference is a generation. */
int enforce_rollback(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		     struct error *error);

/* Gives a new kernel's entry what has been applied of the boot section, whichever profile that came from. */
int enforce_new_kernel(struct host *host, const char *version, struct error *error);
