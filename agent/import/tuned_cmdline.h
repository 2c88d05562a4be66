/* TuneD's boot arguments. */
#pragma once

#include "import/transfer.h"

/* An option only edits the section's line. That goes into the draft at the end of the section. */
const char *transfer_cmdline(const struct transfer *transfer);
void transfer_boot_line(struct tuned *tuned, struct merge *draft);
