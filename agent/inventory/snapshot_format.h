/*
 * A snapshot is a tree of a host's files, with two of its own. Its versions are:
 *
 *   1  from hosttune 0.1, without NIC settings, ports, firmware, module parameters, the clock source or the generation
 *   2  from 0.2
 *   3  the first that says its version
 */
#pragma once

#include "host/host.h"
#include "util/json.h"

#define SNAPSHOT_VERSION 3
#define SNAPSHOT_MARK "/snapshot.json"
/*
 * Only a snapshot of a live host has an inventory. It holds what NVML and systemd report, which no copied file shows.
 */
#define SNAPSHOT_INVENTORY "/inventory.json"

/* Returns the snapshot's version, or -1 if this hosttune cannot read the snapshot. */
int snapshot_version(struct host *tree, struct error *error);
/*
 * Marks as unknown, in the inventory, the properties that this snapshot version did not record. Returns whether there
 * are any.
 */
bool snapshot_migrate(int version, json_t *inventory);
