/* Whether a kernel module is loaded. The id is its name. A loaded module is never unloaded. */
#pragma once

#include "resources/resource.h"

extern const struct resource_kind module_kind;

struct resource module_resource(const char *name);
