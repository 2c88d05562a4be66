#pragma once

/* Enforcing a profile at boot, and ceasing to. Neither changes kernel state. An error means that nothing was changed.
 */

#include "engine/engine.h"

/* For NULL, keeps the profile that is configured. */
int enforce_enable(struct host *host, const char *reference, const struct request *request, struct outcome *outcome,
		   struct error *error);
/* Removes the drop-ins too, but keeps the profile. */
int enforce_disable(struct host *host, const struct request *request, struct outcome *outcome, struct error *error);

/* What the boot would load once that profile is recorded: it, and then profile.d. Fails if that is not valid. */
int enforce_with_fragments(struct host *host, const struct profile *profile, struct profile *ret, struct error *error);
/* Whether it was read from the configured profile's own files. */
bool enforce_is_configured(struct host *host, const struct profile *profile);
