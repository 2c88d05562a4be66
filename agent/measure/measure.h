/* Short probes of the host that this process runs on. They need no root, and change no setting. */
#pragma once

#include "measure/gpus.h"

void measure_host(struct host *host, struct measured_gpus gpus, struct measurement *measurement);
