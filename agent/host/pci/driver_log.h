/* What amdgpu and mlx5 say of a device's health in the kernel's log. Unlike Xids, their reports have no numbers. */
#pragma once

#include "host/system/log_messages.h"

#define DRIVER_AMDGPU "amdgpu"
#define DRIVER_MLX5 "mlx5_core"

/* All that one device's driver has logged. */
struct driver_report {
	const char *address; /* the device may no longer be on the bus */
	const char *driver;
	const char *fault; /* the earliest fault that is not over, in words; or NULL */
	struct strv notes; /* what is over, or was never a fault */
	bool is_resetting; /* a reset has begun, and is not yet overdue */
	bool is_worn_out;  /* no reset mends its fault */
};

VEC_NAMED(driver_reports, struct driver_report *);

/*
 * The first says whether a message comes from one of these drivers. The second returns the message's gist
 * (system/log_messages.h), or NULL if it says nothing of a device's health.
 */
bool driver_log_is_drivers(const char *text);
const char *driver_log_gist(const char *text);

struct driver_reports driver_log_reports(const struct kernel_log *log);
