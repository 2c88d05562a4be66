/* Binding this process, and what it executes, to the CPUs and memory beside some devices. */
#pragma once

#include "host/pci/pci.h"

/*
 * Binds this process to the CPUs and memory beside the devices, within what it is already allowed. Returns NULL, or a
 * warning that says what was left undone.
 */
const char *bind_beside(struct host *host, struct pci_list devices);

/* The CPUs that this process may use. */
struct cpuset binding_own_cpus(void);
/* These three return a negative errno on failure. */
int bind_to_cpus(struct cpuset cpus);
/* Makes a mapping prefer that node's memory. A strict binding could wake the OOM killer when the node is full. */
int bind_memory(void *start, size_t size, unsigned node);
/* The node that holds the page at that address. */
int binding_node_of(void *address);
