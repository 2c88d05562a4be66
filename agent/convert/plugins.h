/* What each of TuneD's options means in a profile. */
#pragma once

#include "convert/draft.h"
#include "convert/tuned.h"

/* Adds a section's options to the draft, and records the ones that cannot be carried over. */
void plugin_import(struct tuned *tuned, const struct tuned_unit *unit, const char *type, struct merge *draft);
/* Whether the option steers TuneD, rather than setting something. */
bool plugin_is_control(const char *key);
