/* The type of service that the RDMA connection manager gives a RoCE port's connections. */
#pragma once

#include "host/net/port.h"
#include "resources/resource.h"

#define ROCE_CONFIG_DIR "/sys/kernel/config/rdma_cm"

extern const struct resource_kind roce_tos_kind;

struct resource roce_tos_resource(const struct port *port);
/* Returns the file that holds the port's type of service. It exists only while configfs has the device's folder. */
const char *roce_tos_path(const char *port_name);
