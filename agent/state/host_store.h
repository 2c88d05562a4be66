/* The store to pass to host_open(). The lower layers reach the files of state/ through it. */
#pragma once

#include "host/store.h"

extern const struct host_store state_store;
