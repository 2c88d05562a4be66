/* Applying a profile, with what that does to the generation in force. An error means that nothing was changed. */
#pragma once

#include "enforce/standing.h"

/* By hand, at boot, or as a refresh. The reference is a PROFILE, or NULL. */
int enforce_apply(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		  struct error *error);
/* The part of a bare apply that follows standing_lock(). It does not record the run. */
int enforce_apply_configured(struct standing *standing, const struct request *request, struct error *error);
/* Gives a new kernel's entry what has been applied of the boot section, whichever profile that came from. */
int enforce_new_kernel(struct host *host, const char *version, struct error *error);
