/* What TuneD lets stand side by side, but a profile does not. */
#pragma once

#include "import/tuned_reader.h"

/* The draft's entries that can hold together. The lines of the others are noted as lost. */
struct entries conflicts_resolve(struct tuned *tuned);
