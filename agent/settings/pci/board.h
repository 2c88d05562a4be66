/* Finds GPUs that are missing from a board. */
#pragma once

#include "settings/setting.h"

/* Adds a claim if the GPUs, the NVSwitches or the driver that the host has show that some GPU is missing. */
void claim_missing_gpus(struct expansion *expansion);
