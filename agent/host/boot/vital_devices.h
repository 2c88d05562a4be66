/* Vital devices are those that a try must bring back. A GPU goes by its address, and a NIC by its interface's name. */
#pragma once

#include "host/host.h"

/* Each GPU that has a driver, and each physical NIC that has a link. */
struct strv vital_devices(struct host *host);
/* Returns a clause that says how the device was lost, as in "eth0 was gone or had no link". */
const char *vital_device_loss(const char *device);
