/* What each of TuneD's options means in a profile. */
#pragma once

#include "import/tuned_reader.h"

/* Adds a section's options to the draft, and records the ones that cannot be carried over. */
void tuned_import_options(struct tuned *tuned, const struct tuned_unit *unit, const char *type);
/* Whether the option steers TuneD, rather than setting something. */
bool tuned_option_is_control(const char *key);
