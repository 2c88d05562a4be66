/* A PCIe link's width and speed, from sysfs. Speeds are in MT/s. A value of 0 means that the kernel does not know. */
#pragma once

#include "host/pci/pci.h"

enum link_measure {
	LINK_WIDTH,
	LINK_SPEED,
};

unsigned link_current(struct host *host, const struct pci_device *device, enum link_measure measure);
/* The lower of the maximums of the device and the port above it. */
unsigned link_maximum(struct host *host, struct pci_device *device, enum link_measure measure);

/* The GB/s that the link can carry each way at that maximum, before the overhead of packets; or 0. */
double link_rate(struct host *host, struct pci_device *device);

/* Whether the device reads as all ones, as it does after falling off the bus. Do not call this if pci_is_asleep(). */
bool link_is_dead(struct host *host, struct pci_device *device);
/* The upstream ports of the switches above the device. */
struct pci_list link_uplinks(struct host *host, struct pci_device *device);
/* link_maximum() for a port from link_uplinks(). */
unsigned link_uplink_maximum(struct host *host, struct pci_device *port, enum link_measure measure);

/* Parses "16", "2.5 GT/s" or "16.0 GT/s PCIe" into MT/s. Returns 0 for anything else. */
unsigned link_speed_parse(const char *text);
const char *link_speed_format(unsigned speed);
