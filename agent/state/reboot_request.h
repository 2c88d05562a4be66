/* What a reboot daemon was last asked to reboot for, and in which boot. */
#pragma once

#include "host/host.h"

/* A daemon reboots as often as it is asked, so the same request is not made in two boots. Returns why not, or NULL. */
const char *reboot_request_record(struct host *host, const char *waiting);
void reboot_request_forget(struct host *host);
