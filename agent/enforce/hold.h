/* One round of apply --every, which does for a pod what the units do for an enabled host. */
#pragma once

#include "engine/engine.h"

/*
 * Makes the profile the configured one. The first round of a boot or of a new profile applies all of it, and the others
 * are refreshes.
 */
int enforce_hold(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		 struct error *error);
