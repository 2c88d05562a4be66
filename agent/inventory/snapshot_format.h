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
/* Only a snapshot of a live host has one. It holds what NVML and systemd say, which no file does. */
#define SNAPSHOT_INVENTORY "/inventory.json"

/* Returns -1 for one that this hosttune cannot read. */
int snapshot_version(struct host *tree, struct error *error);
/* Marks what that version did not record as unknown in the tree's inventory. Returns whether there is any. */
bool snapshot_migrate(int version, json_t *inventory);
