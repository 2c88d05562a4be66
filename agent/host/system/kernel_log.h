/* What the kernel has logged in this boot, of the few things that hosttune asks about. */
#pragma once

#include "host/host.h"
#include "host/system/log_records.h"

#define KMSG_PATH "/dev/kmsg"

/* Reads the log, and caches it in the host. A tree may have it in a plain file. Returns a negative errno on failure. */
int kernel_log_read(struct host *host, const struct kernel_log **ret);
