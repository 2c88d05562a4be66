/*
 * Being on /proc/cmdline does not prove that an argument works. This file looks for each argument's effect in /sys,
 * /proc and the kernel's log.
 */
#include <fnmatch.h>
#include <inttypes.h>

#include "host/boot/cmdline.h"
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "host/system/facts.h"
#include "host/system/kernel_log.h"
#include "host/system/modules.h"
#include "host/system/usage.h"
#include "resources/boot/boot.h"
#include "resources/file/file.h"
#include "util/number.h"

/* The kernel passes arguments that it does not know on to user space, where some program reads these. */
static const char *const *const for_user_space =
	WORDS("splash", "nosplash", "rhgb", "nomodeset", "biosdevname", "ds", "cloud_init", "network_config", "ip",
	      "nameserver", "resume", "noresume", "fastboot", "forcefsck", "selinux", "enforcing", "autorelabel",
	      "apparmor", "fips", "rdblacklist", "LANG", "TERM", "SYSTEMD_*");

/*
 * The kernel logs these as unknown, and yet obeys them. x86 looks for most of them itself, before the arguments are
 * parsed. The last three are aliases of sysctls, which are set after that.
 */
static const char *const *const read_elsewhere = WORDS(
	"split_lock_detect", "pti", "nopti", "tsx", "spectre_v2*", "nospectre_v2", "spec_store_bypass_disable",
	"nospec_store_bypass_disable", "clearcpuid", "noxsave*", "nokaslr", "dis_ucode_ldr", "no5lvl", "mem_encrypt",
	"nofxsr", "no387", "nousershstk", "fred", "hung_task_panic", "softlockup_panic", "*lockup_all_cpu_backtrace");

static const struct row {
	const char *argument; /* a glob */
	const char *path;
	const char *values; /* the file may hold any of these words; NULL means the argument's own value */
} rows[] = {
	{ "transparent_hugepage=*", THP_DIR "/enabled" },
	{ "transparent_hugepage_shmem=*", THP_DIR "/shmem_enabled" },
	{ "numa_balancing=disable", KERNEL_DIR "/numa_balancing", "0" },
	{ "numa_balancing=enable", KERNEL_DIR "/numa_balancing", "1 3" },
	{ "cpufreq.default_governor=*", CPU_DIR "/cpufreq/policy*/scaling_governor" },
	{ "intel_pstate=active", CPU_DIR "/intel_pstate/status" },
	{ "intel_pstate=passive", CPU_DIR "/intel_pstate/status" },
	{ "nosmt=force", CPU_DIR "/smt/control", "forceoff notsupported notimplemented" },
	{ "nosmt*", CPU_DIR "/smt/control", "off forceoff notsupported notimplemented" },
	{ "pcie_aspm=off", ASPM_POLICY_PATH, "default" },
	{ "pcie_aspm.policy=*", ASPM_POLICY_PATH },
	{ "clocksource=*", "/sys/devices/system/clocksource/clocksource0/current_clocksource" },
	{ "nowatchdog", KERNEL_DIR "/watchdog", "0" },
	{ "nosoftlockup", KERNEL_DIR "/soft_watchdog", "0" },
	{ "nmi_watchdog=0", KERNEL_DIR "/nmi_watchdog" },
};

struct first_value first_value_of(const char *argument)
{
	const char *path = cmdline_sysctl(argument), *value = cmdline_value(argument);

	if (path)
		return (struct first_value){ path, constraint_exact(str_trim(value)) };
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

/* If the path is a glob, one file with the value is enough: the others may have been changed on purpose. */
static void check_first_value(struct host *host, const char *argument, struct boot_effect *effect)
{
	struct first_value first = first_value_of(argument);
	struct strv paths = first.path ? fs_glob(host, first.path) : (struct strv){ 0 };
	const char *problem = NULL;

	if (paths.n == 0 && cmdline_sysctl(argument) && !file_is_foreign(host, first.path))
		problem = str_fmt("this kernel has no %s, so it has ignored the argument", first.path);
	VEC_EACH(path, paths) {
		struct claim claim = { .resource = file_resource(path), .constraint = first.value };
		struct finding has = claim_judge(host, &claim, resource_read(host, &claim.resource));

		if (has.verdict == VERDICT_UNKNOWN)
			host_note_fault(host, "%s", has.message);
		if (has.verdict == VERDICT_HOLDS)
			return;
		if (has.verdict == VERDICT_DIFFERS)
			problem = str_fmt(
				"%s is %s: it was changed since the boot, or the kernel did not take the argument",
				path, has.secret ? "another value" : has.found);
	}
	effect->problem = str_or(problem, effect->problem);
}

/* A row of /proc/consoles looks like "ttyS0   -W- (EC p a)    4:64", where C marks /dev/console. */
static void check_console_device(struct host *host, const char *argument, bool is_last, struct boot_effect *effect)
{
	const char *device = cmdline_console(argument), *table = device ? fs_line(host, CONSOLES_PATH) : NULL;
	const char *rival = cmdline_console_before(str_or(fs_text(host, "/proc/cmdline"), ""), argument),
		   *chosen = NULL;
	struct strv devices = { 0 };

	VEC_EACH(row, str_split(table, "\n")) {
		VEC_PUSH(devices, str_until(row, BLANKS));
		if (!chosen && strchr(strchrnul(row, '('), 'C'))
			chosen = str_until(row, BLANKS);
	}
	if (table ? !strv_contains(devices, device) : !!rival)
		effect->problem = str_fmt(
			"%s is no console: %s", device,
			rival ? str_fmt("%s comes before it, and the kernel takes the first device of a type", rival) :
				str_fmt("the kernel has no such port, and uses %s",
					devices.n ? strv_join(devices, ", ") : "none"));
	else if (is_last && chosen && !streq(chosen, device))
		effect->warning = str_fmt("/dev/console is %s, and not %s", chosen, device);
}

/* A serial port keeps the speed from the first console= that names it. */
static void check_console_speed(struct host *host, const char *argument, struct boot_effect *effect)
{
	const char *first = NULL;

	VEC_EACH(other, cmdline_split(str_or(fs_text(host, "/proc/cmdline"), "")))
		if (!first && streq(cmdline_subject(other), cmdline_subject(argument)))
			first = other;
	if (first && !streq(first, argument))
		effect->warning =
			str_fmt("%s comes before %s, and the kernel keeps the speed of the first", first, argument);
}

/* A kernel that cannot control SMT takes the argument, and leaves the threads on. */
static void check_threads(struct host *host, const char *argument, struct boot_effect *effect)
{
	if (streq(str_until(argument, "="), "nosmt") && streq(fs_line(host, CPU_DIR "/smt/active"), "1"))
		effect->problem = str_or(effect->problem, "SMT is active all the same; turn it off in the firmware");
}

static const char *check_huge_pages(struct host *host, const char *text)
{
	uint64_t usual = memory_field(host, "Hugepagesize");

	VEC_FOREACH(pool, cmdline_huge_pages(text, usual ? usual : facts_usual_huge_page(host))) {
		const char *size = size_format(pool->page_bytes);
		uint64_t has = memory_huge_pages(host, pool->page_bytes, pool->node);

		if (!strv_contains(memory_huge_page_sizes(host), size))
			return str_fmt("this kernel has no huge pages of %s", size);
		if (has < pool->pages)
			return str_fmt("%s has %" PRIu64 " of the %" PRIu64
				       " pages of %s: the kernel found no more, or they were given back since",
				       pool->node < 0 ? "the host" : str_fmt("node %d", pool->node), has, pool->pages,
				       size);
	}
	return NULL;
}

static const char *check_isolation(struct host *host, const char *text, const char *kind, const char *file)
{
	struct cpuset asked, has = { 0 }, lacking;

	if (!cmdline_isolated(text, kind, cpus_last_possible(host), &asked))
		return "the kernel has ignored that list of CPUs";
	cpus_read(host, CPU_DIR, file, NULL, &has);
	lacking = cpuset_minus(asked, has);
	if (cpuset_is_empty(lacking))
		return NULL;
	if (streq(kind, "nohz") && cpuset_is_empty(has))
		return "no CPU is tickless; the kernel may have been built without CONFIG_NO_HZ_FULL";
	return str_fmt(CPU_DIR "/%s lacks %s%s", file, cpuset_format(lacking),
		       cpuset_has(lacking, 0) ? "; the kernel keeps the CPU that it starts on" : "");
}

/*
 * A driver, a quirk or vfio may give one IOMMU group another mode, so there is a problem only if all groups disagree.
 */
static void check_iommu(struct host *host, const char *argument, struct boot_effect *effect)
{
	const char *mode = cmdline_passthrough(argument);
	struct strv groups, types = { 0 };

	if (!mode && !streq(argument, "intel_iommu=on"))
		return;
	groups = fs_glob(host, "/sys/kernel/iommu_groups/*");
	VEC_EACH(group, groups) {
		const char *type = str_or(fs_attribute(host, group, "type"), "unknown");

		if (!mode || streq(type, "unknown") ||
		    (streq(mode, "pt") ? streq(type, "identity") : !!str_after(type, "DMA")))
			return;
		strv_add_once(&types, type);
	}
	if (groups.n > 0)
		effect->problem = str_fmt("the IOMMU's groups are of type %s", strv_join(types, ", "));
	else if (streq(mode, "pt"))
		effect->note = "no IOMMU is active, so DMA is not translated anyway";
	else
		effect->problem = "no IOMMU is active; is it on in the firmware?";
}

const char *parameter_of(struct host *host, const char *module, const char *name)
{
	const char *own_name = streq(module, "nvidia") ? str_after(name, "NVreg_") : NULL, *value = NULL;

	if (own_name)
		value = nvidia_parameter(
			host, streq(own_name, "RestrictProfilingToAdminUsers") ? "RmProfilingAdminOnly" : own_name);
	if (value)
		return strv_join(str_split(value, "\""), "");
	return fs_try_line(host, str_fmt("/sys/module/%s/parameters/%s", module, name));
}

static void compare_parameter(const char *argument, const char *has, struct boot_effect *effect)
{
	const char *wanted = str_or(cmdline_value(argument), "1"), *name = str_until(argument, "=");

	has = fs_selected(has);
	if (streq(argument, "processor.max_cstate=0")) /* the driver raises 0 to 1 */
		wanted = "1";
	if (streq(has, wanted) || (parameter_number(has) && streq(parameter_number(has), parameter_number(wanted))))
		return;
	if (parameter_number(has) && parameter_number(wanted))
		effect->problem = str_fmt(
			"%s=%s is in effect: it was changed since the boot, or the module was loaded without modprobe",
			name, has);
	else
		effect->warning = str_fmt("%s=%s may or may not be how the module spells %s", name, has, argument);
}

static bool has_complaint(const struct kernel_log *log, const char *argument, enum complaint complaint)
{
	for (size_t i = 0; log && i < log->messages.n; i++)
		if (complaint_about(log->messages.at[i]->gist, argument) == complaint)
			return true;
	return false;
}

/* NVIDIA's driver may run in a container, whose modules are in no index of the host's. */
static bool is_loaded(struct host *host, const char *module)
{
	return module_is_present(host, module) || (streq(module, "nvidia") && nvidia_driver_version(host));
}

const char *module_problem(struct host *host, const char *module)
{
	if (is_loaded(host, module) || module_may_be_installed(host, module))
		return NULL;
	return str_fmt("this kernel has no module %s, loaded or installed: check its name, or install it", module);
}

/* A name with a dot need not be a module's parameter. is_modules says that the profile has declared it as one. */
static void check_parameter(struct host *host, const char *argument, bool is_modules, const struct kernel_log *log,
			    struct boot_effect *effect)
{
	const char *module = str_until(argument, "."), *name = str_until(argument + strlen(module) + 1, "=");
	const char *has = parameter_of(host, module, name);
	bool is_loadable = fs_exists(host, str_fmt("/sys/module/%s/initstate", module));

	if (has) {
		compare_parameter(argument, has, effect);
	} else if (has_complaint(log, argument, COMPLAINT_OF_NAME)) {
		effect->warning = str_fmt("%s has no parameter %s, and has ignored it", module, name);
	} else if (is_modules && !is_loaded(host, module)) {
		effect->problem = module_problem(host, module);
		effect->note = str_fmt("%s is not loaded; it gets the option when it is", module);
	} else if (is_modules && is_loadable && log && !log->wrapped) {
		effect->note = str_fmt("%s does not show the parameter, and has not objected to it", module);
		effect->is_hidden = true;
	} else if (is_modules) {
		effect->warning = str_fmt("%s has no parameter %s, or does not show it", module, name);
		effect->is_hidden = true;
	}
}

static const char *check_blacklist(struct host *host, const struct wish *wish)
{
	VEC_EACH(name, cmdline_blacklisted(wish->text))
		if (!strv_contains(wish->loaded, name) && module_is_present(host, name))
			return str_fmt("%s is loaded all the same: it is built in, another module needs it, or "
				       "something asked for it by name",
				       name);
	return NULL;
}

struct boot_effect boot_effect(struct host *host, const struct wish *wish)
{
	struct strv arguments = cmdline_split(wish->text);
	const struct kernel_log *log = NULL;
	struct boot_effect effect = { 0 };

	if (wish_forbids(wish))
		return effect;
	/* A check ignores the log, which cannot tell a mistake from somebody else's argument for a program. */
	if (streq(wish->setting, BOOT_CHECK) || kernel_log_read(host, &log) < 0)
		log = NULL;
	VEC_EACH(argument, arguments) {
		const char *name = str_until(argument, "=");

		check_iommu(host, argument, &effect);
		check_first_value(host, argument, &effect);
		check_threads(host, argument, &effect);
		if (streq(name, "console")) {
			check_console_device(host, argument, argument == arguments.at[arguments.n - 1], &effect);
			check_console_speed(host, argument, &effect);
		}
		if (has_complaint(log, argument, COMPLAINT_OF_VALUE))
			effect.problem = str_fmt(
				"the kernel's log says that the value of %s was refused; a module then does not load",
				name);
		else if (strchr(name, '.'))
			check_parameter(host, argument, str_after(wish->setting, BOOT_MODULE_OPTIONS), log, &effect);
		else if (has_complaint(log, argument, COMPLAINT_OF_NAME) && !str_matches(name, for_user_space) &&
			 !str_matches(name, read_elsewhere) && boot_vital_arguments(argument).n == 0)
			effect.problem = str_fmt("the kernel does not know %s: check its name and its value; one that "
						 "is for a program needs severity: warn",
						 argument);
		else if (!log && host_has(host, HAS_REAL_KERNEL))
			effect.warning = host_denial(
				host, -EPERM,
				"only root on the host itself can tell whether the kernel knew its boot arguments");
	}
	effect.problem = str_also(effect.problem, check_huge_pages(host, wish->text));
	effect.problem = str_also(effect.problem, check_isolation(host, wish->text, "domain", "isolated"));
	effect.problem = str_also(effect.problem, check_isolation(host, wish->text, "nohz", "nohz_full"));
	effect.problem = str_also(effect.problem, check_blacklist(host, wish));
	return effect;
}
