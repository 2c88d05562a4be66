/* The verbs that go back: revert and rollback. An error means that nothing was changed. */
#pragma once

#include "enforce/standing.h"

int enforce_revert(struct host *host, const struct request *given, struct outcome *outcome, struct error *error);
/* The part of a whole revert that disable shares: pauses refreshes for that reason, and restores. */
int enforce_revert_all(struct standing *standing, enum pause why, const struct request *request, struct error *error);
/* The reference is a generation. */
int enforce_rollback(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		     struct error *error);
