/* Where the kernel keeps the files that hosttune has rules for. */
#pragma once

#include <fnmatch.h>

#include "host/cpu/cpus.h"

#define SYSCTL_DIR "/proc/sys"
#define THP_DIR "/sys/kernel/mm/transparent_hugepage"
#define ASPM_POLICY_PATH "/sys/module/pcie_aspm/parameters/policy"
#define KERNEL_DIR SYSCTL_DIR "/kernel"
#define VM_DIR SYSCTL_DIR "/vm"
#define NET_DIR SYSCTL_DIR "/net"
#define NR_OPEN_PATH SYSCTL_DIR "/fs/nr_open"
#define WATCHDOG_PATH SYSCTL_DIR "/kernel/watchdog"
#define POLICY_DIR CPU_DIR "/*cpufreq*"

/* What the kernel shows for a string that has never been set. */
#define FILE_UNSET "(null)"

#define TRAFFIC_CLASS_FILES "/sys/*/infiniband/*/tc/*/traffic_class"
#define NO_TRAFFIC_CLASS "none"

/* In these patterns a "*" crosses directories. */
static inline bool path_matches(const char *path, const char *pattern)
{
	return fnmatch(pattern, path, 0) == 0;
}
