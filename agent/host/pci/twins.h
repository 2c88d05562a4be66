/* Twins are devices that ought to be alike, so that one can be judged by the others. */
#pragma once

#include "host/pci/pci.h"

/*
 * Returns the device's twins: the other functions with the same model, board and function number, which are beside a
 * GPU if and only if the device is. A virtual function has no twins, since each is set up for its own guest.
 */
struct pci_list pci_twins(struct host *host, struct pci_device *device);
/* Returns the GPUs of the model that the host has most of. That leaves out a card that only drives a display. */
struct pci_list pci_commonest_gpus(struct host *host);

/* Returns the port on a root bus that the device hangs below, or NULL. Two cards with the same one share a switch. */
struct pci_device *pci_root_port(struct host *host, struct pci_device *device);
bool pci_is_beside_gpu(struct host *host, struct pci_device *device);
/* Returns the physical functions of the device's card, including the device itself. */
struct pci_list pci_card(struct host *host, struct pci_device *device);

/*
 * A vote compares one value of a device with its twins': how many were compared, how many are better, and
 * their best.
 */
struct vote {
	unsigned twins, better;
	uint64_t best;
};

/* Counts one twin, whose value is `twins`. A higher value is better. */
void vote_add(struct vote *vote, uint64_t own, uint64_t twins);
/* Whether the better twins are more than half of all the devices, this one included. */
bool vote_is_lost(struct vote vote);
/* "its 7 twins have", "3 of its 7 twins have" or "its twin has". */
const char *vote_words(struct vote vote);
/* Names the better twins: "its 7 twins", "3 of its 7 twins" or "its twin". */
const char *vote_names(struct vote vote);
