/* What the host needs to reach its root file system. */
#pragma once

#include "host/host.h"

/* The modules that drive the disks of / and /usr, and their file systems. If that is not known, the usual ones. */
struct strv root_disk_modules(struct host *host);

/* Whether the host would lose it with its network. */
bool root_is_on_network(struct host *host);
/* Whether a boot with that line needs the network for its root, if only to copy it into memory. */
bool root_comes_by_network(const char *cmdline);
/* The drivers of the interfaces that are up, and the modules that those use. */
struct strv nic_modules_in_use(struct host *host);
/* Those or, if none is known, the usual ones; and the protocols that may carry a root. */
struct strv root_network_modules(struct host *host);

/* Whether /boot is a file system of its own. */
bool root_lacks_boot_folder(struct host *host);
