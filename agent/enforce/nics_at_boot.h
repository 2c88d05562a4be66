/*
 * A write to a NIC may take its link down, so a boot makes those writes before anything relies on the network. The
 * early pass makes them once the drivers are loaded, while the links are still down. It then starts
 * hosttune-nics.service, which makes the rest just before network-online.target: those to the interfaces that the
 * network manager has made, and those that something has undone. After that unit, the boot takes no link away.
 */
#pragma once

#include "enforce/standing.h"

/* Applies the profile that the boot means, as far as the request's purpose covers it. */
typedef int apply_fn(struct standing *standing, const struct request *request, struct error *error);

/* The second half of the early pass. It does nothing, and waits for nothing, unless the profile sets a NIC. */
void nics_at_boot_begin(struct standing *standing, const struct request *early, apply_fn *apply);
/* The run of hosttune-nics.service. It returns once the links that its writes took down are back. */
int nics_at_boot_finish(struct standing *standing, const struct request *request, apply_fn *apply, struct error *error);
/* The settings that hosttune-nics.service has had in this boot. */
struct strv nics_at_boot_finished(struct host *host);
