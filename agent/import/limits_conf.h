/* PAM's limits.conf, as a profile's limits. */
#pragma once

#include "import/tuned_reader.h"

/* Whether its first line that is no comment is one of PAM's. */
bool limits_conf_is(const struct profile_file *file);
/* What cannot be carried over is noted as lost. */
void limits_conf_import(const struct profile_file *file, struct tuned *tuned);
