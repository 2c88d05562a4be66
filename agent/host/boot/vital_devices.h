/* The devices that a boot must bring back: a GPU is known by its address, and a NIC by its interface's name. */
#pragma once

#include "host/host.h"

/* Each GPU that has a driver, and each physical NIC that has a link. */
struct strv vital_devices(struct host *host);
/* Says how one that had its driver or its link has lost it, as in "eth0 had no link". */
const char *vital_device_loss(const char *device);
