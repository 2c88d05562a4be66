/* A value in a file under /sys or /proc/sys. The id is its path, without links. */
#pragma once

#include "resources/resource.h"

#define SYSCTL_DIR "/proc/sys"
#define THP_DIR "/sys/kernel/mm/transparent_hugepage"
#define ASPM_POLICY_PATH "/sys/module/pcie_aspm/parameters/policy"

extern const struct resource_kind file_kind;

struct resource file_resource(const char *path);
