/* Copies between the host's memory and each GPU. */
#pragma once

#include "measure/gpus.h"
#include "measure/probes.h"

void measure_copies(struct host *host, struct measured_gpus gpus, struct places places,
		    struct measurement *measurement);
