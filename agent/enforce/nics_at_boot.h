/*
 * A write to a NIC may take its link down, so a boot makes such writes before anything relies on the network. The early
 * pass makes them once the drivers are loaded, while the links are still down. It also starts hosttune-nics.service,
 * which makes the rest just before network-online.target: the writes to interfaces that the network manager has
 * created, and the writes that something has undone. After this hand-over, hosttune.service takes no link away, even if
 * hosttune-nics.service never ran. If the root file system is on the network, the early pass sets only the links that
 * are down, and starts no unit.
 */
#pragma once

#include "enforce/standing.h"

/* Applies the profile that the boot means, as far as the request's purpose covers it. */
typedef int apply_fn(struct standing *standing, const struct request *request, struct error *error);

/* The second half of the early pass. It does nothing, and waits for nothing, unless the profile sets a NIC. */
void nics_at_boot_begin(struct standing *standing, const struct request *early, apply_fn *apply);
/*
 * Waits for cloud-init. hosttune-nics.service calls this before it takes the lock, since cloud-init may run hosttune
 * too.
 */
void nics_at_boot_await_cloud_init(struct host *host);
/* The run of hosttune-nics.service. It returns once the links that its writes took down are back. */
int nics_at_boot_finish(struct standing *standing, const struct request *request, apply_fn *apply, struct error *error);
/* Returns every NIC setting if this boot has handed the NICs over to hosttune-nics.service, and otherwise none. */
struct strv nics_at_boot_spared(struct standing *standing);
