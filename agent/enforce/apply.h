#pragma once

#include "enforce/standing.h"

/* Does the work of an apply that names no profile, once standing_lock() has been called. It does not record the run. */
int enforce_apply_configured(struct standing *standing, const struct request *request, struct error *error);
