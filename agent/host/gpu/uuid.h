/* Finds a GPU by a UUID that the driver's files do not show: a MIG device's, or that of a GPU not yet started. */
#pragma once

#include "host/host.h"

/* Asks NVML, in a child, for the N of the GPU's /dev/nvidiaN. Returns why it could not, or NULL. */
const char *uuid_find_minor(struct host *host, const char *uuid, unsigned *ret);
