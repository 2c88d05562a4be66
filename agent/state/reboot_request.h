/* What a reboot daemon was last asked to reboot for, and in which boot. */
#pragma once

#include "host/host.h"

/*
 * Records a request for a reboot; "waiting" is a hash of the items that need one. A daemon reboots as often as it is
 * asked, so the same request is refused in a later boot. Returns why the request must not be made, or NULL.
 */
const char *reboot_request_record(struct host *host, const char *waiting);
void reboot_request_forget(struct host *host);
