#include "resources/file_quirks.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "host/cpus.h"
#include "host/fs.h"
#include "resources/file.h"
#include "util/number.h"

#define VM SYSCTL_DIR "/vm/"
#define POLICY CPU_DIR "/*cpufreq*/"
#define NODE_POOLS NODE_DIR "/node*/hugepages/"

/*
 * Writing the first changes the second, in either direction, so it has the lower rank. A second that does not
 * start with a slash lies beside the first.
 */
static const struct coupling {
	const char *written;
	int rank;
	const char *disturbed;
} couplings[] = {
	/* Switching the driver's mode resets every policy. */
	{ CPU_DIR "/*_pstate/status", -3, CPU_DIR "/cpufreq/policy*/scaling_governor" },
	{ CPU_DIR "/*_pstate/status", -3, CPU_DIR "/cpufreq/policy*/energy_performance_preference" },
	{ CPU_DIR "/*_pstate/status", -3, CPU_DIR "/intel_pstate/no_turbo" },
	{ CPU_DIR "/cpufreq/boost", -2, CPU_DIR "/cpufreq/policy*/boost" },
	{ POLICY "scaling_governor", -2, "energy_performance_preference" },
	{ THP_DIR "/*enabled", -2, VM "min_free_kbytes" },
	{ ASPM_POLICY_PATH, -2, NULL },
	{ VM "nr_hugepages*", -1, NODE_POOLS "*/nr_hugepages" },
	{ "/sys/kernel/mm/hugepages/*/nr_hugepages*", -1, NODE_POOLS "*/nr_hugepages" },
	/* Forwarding resets each interface's copy, and redirects. */
	{ SYSCTL_DIR "/net/ipv4/ip_forward", -2, "conf/*/forwarding" },
	{ SYSCTL_DIR "/net/ipv4/ip_forward", -2, "conf/all/accept_redirects" },
	{ SYSCTL_DIR "/net/ipv?/conf/all/forwarding", -1, "../*/forwarding" },
	{ SYSCTL_DIR "/net/ipv6/conf/all/disable_ipv6", -1, "../*/disable_ipv6" },
	/* Clearing L1 also blocks its substates. */
	{ "/sys/*/link/l1_aspm", -1, "l1_[12]_*" },
	/* Writing either of these pairs zeroes the other. */
	{ VM "dirty_ratio", 0, "dirty_bytes" },
	{ VM "dirty_bytes", 0, "dirty_ratio" },
	{ VM "dirty_background_ratio", 0, "dirty_background_bytes" },
	{ VM "dirty_background_bytes", 0, "dirty_background_ratio" },
	{ VM "overcommit_ratio", 0, "overcommit_kbytes" },
	{ VM "overcommit_kbytes", 0, "overcommit_ratio" },
};

#define LASTS "that lasts until the next boot"
#define ACTS "it is an action, not a setting"

static const struct one_way {
	const char *path;
	const char *value; /* NULL for any */
	const char *why;
} one_ways[] = {
	{ SYSCTL_DIR "/kernel/modules_disabled", "1", LASTS },
	{ SYSCTL_DIR "/kernel/kexec_load_disabled", "1", LASTS },
	{ SYSCTL_DIR "/kernel/unprivileged_bpf_disabled", "1", LASTS },
	{ SYSCTL_DIR "/kernel/yama/ptrace_scope", "3", LASTS },
	{ SYSCTL_DIR "/kernel/kexec_load_limit_*", NULL, LASTS },
	{ SYSCTL_DIR "/kernel/tainted", NULL, LASTS },
	{ CPU_DIR "/smt/control", "forceoff", LASTS },
	{ "/sys/kernel/security/lockdown", NULL, LASTS },
	{ "/sys/firmware/efi/efivars/*", NULL, "that changes the firmware" },
	{ VM "drop_caches", NULL, ACTS },
	{ VM "compact_memory", NULL, ACTS },
	{ VM "stat_refresh", NULL, ACTS },
	{ SYSCTL_DIR "/net/ipv?/route/flush", NULL, ACTS },
	{ "/sys/power/state", NULL, ACTS },
	{ "/sys/*/uevent", NULL, ACTS },
	{ "/sys/*:??:??.?/config", NULL, "it is a device's registers" },
	{ "/sys/*:??:??.?/resource[0-9]*", NULL, "it is a device's registers" },
};

static bool matches(const char *pattern, const char *path)
{
	return fnmatch(pattern, path, 0) == 0;
}

static bool is_page_pool(const char *path)
{
	return str_ends_with(path, "/nr_hugepages");
}

bool quirk_read(struct host *host, const char *path, int error, struct finding *finding)
{
	uint64_t pages, surplus;

	if (error == -EBUSY && matches(POLICY "*", path)) {
		*finding = finding_skipped(REASON_ABSENT, "its CPUs are offline");
		return true;
	}
	/* A pool's count includes pages that are only on loan, which a write neither sets nor keeps. */
	if (error == 0 && is_page_pool(path) && str_after(path, "/sys/") && number_parse(finding->state, &pages)) {
		surplus = number_or(fs_attribute(host, path_dir(path), "surplus_hugepages"), 0);
		finding->state = number_format(pages > surplus ? pages - surplus : 0);
	}
	return false;
}

static const char *on_offer(struct host *host, const char *path)
{
	const char *list = path, *text;

	if (str_ends_with(path, "/scaling_governor"))
		list = str_fmt("%s/scaling_available_governors", path_dir(path));
	else if (str_ends_with(path, "/energy_performance_preference"))
		list = str_fmt("%s/energy_performance_available_preferences", path_dir(path));
	text = fs_try_line(host, list);
	return text && (list != path || fs_selected(text) != text) ? str_fmt("this kernel offers: %s", text) : NULL;
}

const char *quirk_refusal(struct host *host, const char *path, int error)
{
	if (error == -EPERM && streq(path, ASPM_POLICY_PATH))
		return "firmware owns ASPM on this host, or it was booted with pcie_aspm=off; "
		       "set it in the firmware, or use devices.*.aspm";
	if (error == -EPERM && str_ends_with(path, "/no_turbo"))
		return "the firmware has disabled turbo";
	if (error == -EBUSY && str_ends_with(path, "/energy_performance_preference"))
		return "the performance governor allows no other preference; set cpu.governor to powersave";
	if (error == -EINVAL && is_page_pool(path))
		return "this kernel can reserve pages of that size only at boot, with hugepagesz= and hugepages=";
	if (error == -EROFS)
		return "it is mounted read-only here, as in a container; run hosttune on the host";
	return error == -EINVAL ? on_offer(host, path) : NULL;
}

const char *quirk_forbids(const char *path, const char *value)
{
	for (const struct one_way *one_way = one_ways; one_way < one_ways + ELEMENTSOF(one_ways); one_way++)
		if (matches(one_way->path, path) && (!one_way->value || values_equal(one_way->value, value)))
			return one_way->why;
	return NULL;
}

const char *quirk_partner(const char *path)
{
	for (const struct coupling *coupling = couplings; coupling < couplings + ELEMENTSOF(couplings); coupling++)
		if (coupling->rank == 0 && streq(coupling->written, path))
			return str_fmt(VM "%s", coupling->disturbed);
	return NULL;
}

void quirk_disturbs(struct host *host, const struct resource *resource, UNUSED const char *state,
		    struct side_effects *effects)
{
	for (const struct coupling *coupling = couplings; coupling < couplings + ELEMENTSOF(couplings); coupling++) {
		const char *pattern = coupling->disturbed, *dir;
		struct strv paths;

		if (!pattern || !matches(coupling->written, resource->id))
			continue;
		dir = path_dir(resource->id);
		if (str_after(pattern, "../"))
			pattern = str_fmt("%s/%s", path_dir(dir), pattern + 3);
		else if (pattern[0] != '/')
			pattern = str_fmt("%s/%s", dir, pattern);
		paths = fs_glob(host, pattern);
		VEC_EACH(path, paths)
			if (!streq(path, resource->id))
				VEC_PUSH(*effects, { file_resource(path), NULL });
	}
}

int quirk_rank(UNUSED struct host *host, const struct resource *resource, const char *state)
{
	for (const struct coupling *coupling = couplings; coupling < couplings + ELEMENTSOF(couplings); coupling++) {
		if (!matches(coupling->written, resource->id))
			continue;
		/* The kernel refuses 0 for a pair's bytes, so write the partner, which leaves this at 0. */
		return coupling->rank == 0 && streq(state, "0") ? 1 : coupling->rank;
	}
	return 0;
}

const char *quirk_shortfall(const struct resource *resource, const char *wanted, const char *state)
{
	uint64_t asked = number_or(wanted, 0), given = number_or(state, UINT64_MAX);

	if (!is_page_pool(resource->id) || given >= asked)
		return NULL;
	return str_fmt("the kernel gave %" PRIu64 " of %" PRIu64 " pages, %" PRIu64 " short: memory is too fragmented; "
		       "reserve them at boot",
		       given, asked, asked - given);
}
