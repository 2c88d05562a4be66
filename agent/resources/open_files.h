/*
 * No limit on open files may be above fs.nr_open: the kernel refuses to set it, and PAM or systemd then gives up on the
 * login or the service. These keep a write to either side from bringing that about.
 */
#pragma once

#include "resources/resource.h"

const char *open_files_guard_dropin(struct host *host, const struct resource *resource, const char *state,
				    struct changes coming);
/* Why the ceiling may not come down to that: logins or services are given more, or would be by those drop-ins. */
const char *open_files_guard_ceiling(struct host *host, uint64_t ceiling, struct changes dropins);

/* The running systemd's own hard limit, or UNLIMITED if there is none to ask. */
uint64_t open_files_of_systemd(struct host *host);
