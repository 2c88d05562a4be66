#pragma once

#include "enforce/standing.h"

/* The part of a whole revert that disable shares: pauses refreshes for that reason, and restores. */
int enforce_revert_all(struct standing *standing, enum pause why, const struct request *request, struct error *error);
