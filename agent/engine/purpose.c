#include "engine/purpose.h"
#include "settings/setting.h"

static bool is_cheap(const struct claim *claim)
{
	return !resource_is_costly(&claim->resource);
}

/* The early pass only writes. It leaves what is missing for the main pass to wait for, or to report. */
static bool is_early(const struct claim *claim)
{
	return claim->enforce && claim->resource.kind->is_early && claim->resource.kind->is_early(&claim->resource);
}

static bool sets_nic(const struct claim *claim)
{
	return setting_sets_nic(claim->entry);
}

const struct rights purpose_rights[N_PURPOSES] = {
	[PURPOSE_COMMAND] = { .checks = true,
			      .restores = true,
			      .disrupts = true,
			      .upgrades = true,
			      .role = RUN_CHANGED },
	[PURPOSE_BOOT] = { .checks = true,
			   .restores = true,
			   .disrupts = true,
			   .falls_back = true,
			   .distrusts_absence = true,
			   .role = RUN_CHANGED },
	[PURPOSE_EARLY] = { .covers = is_early,
			    .disrupts = true,
			    .is_routine = true,
			    .falls_back = true,
			    .role = RUN_EARLY },
	[PURPOSE_NICS] = { .covers = sets_nic,
			   .disrupts = true,
			   .is_routine = true,
			   .falls_back = true,
			   .role = RUN_EARLY },
	[PURPOSE_REFRESH] = { .covers = is_cheap,
			      .restores = true,
			      .is_routine = true,
			      .is_frequent = true,
			      .falls_back = true,
			      .role = RUN_HELD },
	[PURPOSE_TRIAL] = { .is_fleeting = true, .role = RUN_TRIAL },
};
