#include <fnmatch.h>

#include "host/boot/cmdline.h"
#include "host/cpu/cpus.h"
#include "resources/boot/first_values.h"
#include "resources/file/file.h"
#include "util/number.h"

#define KERNEL_DIR SYSCTL_DIR "/kernel"

static const struct row {
	const char *argument; /* a glob */
	const char *path;
	const char *values; /* any of these words, or for NULL the argument's own value */
} rows[] = {
	{ "transparent_hugepage=*", THP_DIR "/enabled" },
	{ "transparent_hugepage_shmem=*", THP_DIR "/shmem_enabled" },
	{ "numa_balancing=disable", KERNEL_DIR "/numa_balancing", "0" },
	{ "numa_balancing=enable", KERNEL_DIR "/numa_balancing", "1 3" },
	{ "cpufreq.default_governor=*", CPU_DIR "/cpufreq/policy*/scaling_governor" },
	{ "intel_pstate=active", CPU_DIR "/intel_pstate/status" },
	{ "intel_pstate=passive", CPU_DIR "/intel_pstate/status" },
	{ "nosmt*", CPU_DIR "/smt/control", "off forceoff notsupported notimplemented" },
	{ "pcie_aspm=off", ASPM_POLICY_PATH, "default" },
	{ "pcie_aspm.policy=*", ASPM_POLICY_PATH },
	{ "clocksource=*", "/sys/devices/system/clocksource/clocksource0/current_clocksource" },
	{ "nowatchdog", KERNEL_DIR "/watchdog", "0" },
	{ "nosoftlockup", KERNEL_DIR "/soft_watchdog", "0" },
	{ "nmi_watchdog=0", KERNEL_DIR "/nmi_watchdog" },
	{ "hung_task_panic=*", KERNEL_DIR "/hung_task_panic" },
	{ "softlockup_panic=*", KERNEL_DIR "/softlockup_panic" },
};

struct first_value first_value_of(const char *argument)
{
	const char *key = str_after(str_until(argument, "="), "sysctl."), *value = cmdline_value(argument);
	const char *path = key ? str_fmt(SYSCTL_DIR "/%s", str_replace_char(key, '.', '/')) : NULL;

	if (path && value && path_is_plain(path))
		return (struct first_value){ path, constraint_exact(value) };
	for (const struct row *row = rows; row < rows + ELEMENTSOF(rows); row++)
		if (fnmatch(row->argument, argument, 0) == 0)
			return (struct first_value){ row->path, { str_split(str_or(row->values, value), " ") } };
	return (struct first_value){ 0 };
}

const char *parameter_number(const char *value)
{
	bool on = strcasecmp(value, "y") == 0;
	char *end;
	long long number = strtoll(value, &end, 0);

	if (on || strcasecmp(value, "n") == 0 || boolean_parse(value, &on))
		return on ? "1" : "0";
	return *value && !*end ? str_fmt("%lld", number) : NULL;
}
