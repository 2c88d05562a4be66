/* TuneD's boot arguments. */
#pragma once

#include "import/tuned_reader.h"

/* An option only edits the section's line. Returns why it is lost, or NULL. */
const char *tuned_cmdline_edit(struct tuned *tuned, struct origin origin, const char *value);
/* Puts that line into the draft, at the end of the section. */
void tuned_cmdline_finish(struct tuned *tuned);
