/* A host's topology, as text and as JSON. */
#pragma once

#include "host/pci/topology.h"
#include "util/json.h"

void topology_text(struct buf *out, struct host *host, const struct topology *topology);
void topology_json(json_t *root, struct host *host, const struct topology *topology);
/* The PCIe branches that lead to GPUs, NICs, NVSwitches and NVMe drives (pci_tree.c). */
void topology_tree(struct buf *out, struct host *host, const struct topology *topology);
