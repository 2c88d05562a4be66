#pragma once

#include "enforce/standing.h"

/* Pauses refreshes for the given reason, and restores everything. A full revert and disable share this. */
int enforce_revert_all(struct standing *standing, enum pause why, const struct request *request, struct error *error);
