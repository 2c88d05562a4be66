/* Questions to devices' drivers that may never return. Each device is asked by a child process, and all at once. */
#pragma once

#include "host/pci/pci.h"

/*
 * Fills in the answer, which starts out as zeros. The answer is copied between processes, so it must hold
 * no pointer.
 */
typedef void pci_question_fn(struct host *host, const struct pci_device *device, void *answer);

/*
 * Maps each device's name to its answer, of `size` bytes. A device that does not answer within the host's time-out has
 * no entry. If a child cannot be started, or dies, that is a fault of the part (host.h) named after its device.
 */
struct map pci_ask_each(struct host *host, struct pci_list devices, pci_question_fn *question, size_t size);
