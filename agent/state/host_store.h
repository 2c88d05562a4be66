/* The store to open a host with. */
#pragma once

#include "host/store.h"

extern const struct host_store state_store;
