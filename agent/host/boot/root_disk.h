/* What the host needs to reach its root file system. */
#pragma once

#include "host/host.h"

/*
 * Returns the modules for the disks and file systems of / and /usr. If the disks are unknown, it lists
 * common drivers.
 */
struct strv root_disk_modules(struct host *host);

/* Whether the host would lose its root file system if its network went down. */
bool root_is_on_network(struct host *host);
/* Whether a boot with that line needs the network for its root, if only to copy it into memory. */
bool root_comes_by_network(const char *cmdline);
/* The drivers of the interfaces that are up, and the modules that those use. */
struct strv nic_modules_in_use(struct host *host);
/* Returns nic_modules_in_use() or, if that is empty, common NIC drivers; and the protocols that may carry a root. */
struct strv root_network_modules(struct host *host);

/* Whether /boot is a file system of its own. */
bool root_lacks_boot_folder(struct host *host);
