/* plan and verify, with what they have to say about the generation in force, refreshes, rivals and an image's boot. */
#pragma once

#include "engine/engine.h"

/* The reference is a PROFILE, or NULL. */
int enforce_plan(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		 struct error *error);
/* Each reference is a PROFILE. There may be none. */
int enforce_verify(struct host *host, struct strv references, const struct request *given, struct outcome *outcome,
		   struct error *error);
