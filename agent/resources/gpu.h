/*
 * A GPU's setting that NVML can write. The id is "ADDRESS/persistence" or "ADDRESS/power-limit". A power limit's state
 * is in milliwatts.
 */
#pragma once

#include "host/gpu/nvml.h"
#include "resources/resource.h"

extern const struct resource_kind gpu_kind;

/* The query is NVML_PERSISTENCE or NVML_POWER_LIMIT. */
struct resource gpu_resource(const struct pci_device *gpu, enum nvml_query query);

/* The judge for a claim on a power limit. */
void gpu_judge_power_limit(struct host *host, const struct claim *claim, struct finding *finding);
#define GPU_HELD_FROM_OUTSIDE "a limit from outside the host holds it there"
/*
 * Returns the diagnosis for a GPU that a limit from outside the host holds to that many watts. The comparison is a
 * clause that ends in a number of watts, such as "its own limit is 700".
 */
struct diagnosis gpu_held_from_outside(const char *watts, const char *comparison);

/*
 * Asks NVML. If NVML cannot be asked or has no answer, returns false and sets *ret_failure to a finding that says why.
 */
bool gpu_ask(struct host *host, struct pci_device *gpu, struct nvml_question question, struct nvml_answer *ret,
	     struct finding *ret_failure);
/* Like gpu_ask(), for details that a verdict can do without. If there is no answer, every field but the code is 0. */
struct nvml_answer gpu_try(struct host *host, struct pci_device *gpu, enum nvml_query query);
