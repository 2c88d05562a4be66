/* Enforcing a profile at boot, and ceasing to. An error means that nothing was changed. */
#pragma once

#include "engine/engine.h"

/* For NULL, keeps the profile that is configured. Without "now" it changes no kernel state. */
int enforce_enable(struct host *host, const char *reference, bool now, const struct request *given,
		   struct outcome *outcome, struct error *error);
/* Removes the drop-ins too, but keeps the profile and kernel state. */
int enforce_disable(struct host *host, const struct request *request, struct outcome *outcome, struct error *error);
