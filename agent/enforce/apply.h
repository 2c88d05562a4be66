#pragma once

#include "enforce/standing.h"

/* The part of a bare apply that follows standing_lock(). It does not record the run. */
int enforce_apply_configured(struct standing *standing, const struct request *request, struct error *error);
