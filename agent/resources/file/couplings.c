/* What a write to one kernel file does to others, and so in which order they are written. */
#include "host/fs/fs.h"
#include "resources/file/file.h"
#include "resources/file/mtu.h"
#include "resources/file/rules.h"
#include "util/number.h"

#define NODE_POOLS NODE_DIR "/node*/hugepages"
#define NEIGHBOURS NET_DIR "/ipv?/neigh/*/"

/*
 * Writing a file changes the files that its rows list as disturbed. A relative pattern starts at the written file's
 * folder, and a "%" stands for the written file's name. The first row that matches a file gives its rank.
 */
static const struct coupling {
	const char *written;
	enum write_rank rank;
	const char *disturbed; /* patterns, separated by spaces */
} couplings[] = {
	/* Switching the driver's mode resets every policy. */
	{ CPU_DIR "/*_pstate/status", RANK_DRIVER_MODE,
	  CPU_DIR "/cpufreq/policy*/scaling_governor " CPU_DIR "/cpufreq/policy*/energy_performance_preference " CPU_DIR
		  "/intel_pstate/no_turbo m??_perf_pct" },
	{ CPU_DIR "/intel_pstate/no_turbo", RANK_GLOBAL, "min_perf_pct" },
	{ CPU_DIR "/cpufreq/boost", RANK_GLOBAL, CPU_DIR "/cpufreq/policy*/boost" },
	{ POLICY_DIR "/scaling_governor", RANK_GLOBAL, "energy_performance_preference" },
	/* A governor's or a scheduler's own tunables go with it, and come back with their defaults. */
	{ POLICY_DIR "/scaling_governor", RANK_GLOBAL,
	  CPU_DIR "/cpufreq/schedutil/* " CPU_DIR "/cpufreq/ondemand/* " CPU_DIR
		  "/cpufreq/conservative/* schedutil/* ondemand/* conservative/*" },
	{ "/sys/*/queue/scheduler", RANK_GROUP, "iosched/* nr_requests wbt_lat_usec" },
	{ "/sys/*/queue/nr_requests", RANK_GROUP, "iosched/async_depth" },
	/* A change to any of a queue's limits raises its read-ahead, and which files are limits varies by kernel. */
	{ "/sys/*/queue/read_ahead_kb", RANK_LATE, NULL },
	{ "/sys/*/queue/iosched/*", RANK_LATE, NULL },
	{ "/sys/*/queue/*", RANK_USUAL, "read_ahead_kb" },

	{ THP_DIR "/*enabled", RANK_GLOBAL, VM_DIR "/min_free_kbytes" },
	{ VM_DIR "/nr_hugepages*", RANK_GROUP, NODE_POOLS "/*/nr_hugepages" },
	{ "/sys/kernel/mm/hugepages/*/nr_hugepages*", RANK_GROUP, NODE_POOLS "/*/nr_hugepages" },

	{ ASPM_POLICY_PATH, RANK_GLOBAL, NULL },
	/* Clearing L1 also blocks its substates. */
	{ "/sys/*/link/l1_aspm", RANK_GROUP, "l1_[12]_*" },

	{ WATCHDOG_PATH, RANK_GROUP, "*_watchdog" },
	{ KERNEL_DIR "/*_watchdog", RANK_USUAL, "*watchdog" },

	/* These two files are one value. A write resets each interface's copy, and accept_redirects. */
	{ NET_DIR "/ipv4/ip_forward", RANK_GLOBAL, "conf/*/forwarding conf/all/accept_redirects" },
	{ NET_DIR "/ipv4/conf/all/forwarding", RANK_GLOBAL, "../*/% accept_redirects " NET_DIR "/ipv4/ip_forward" },
	/* Several of IPv6's keys under "all" overwrite each interface's own, and which do varies with the kernel. */
	{ NET_DIR "/ipv6/conf/all/*", RANK_GLOBAL, "../*/%" },
	/*
	 * IPv4 copies a default to the interfaces whose own value has never been written. IPv6 does not, but
	 * file_heirs() needs the journal to know which interfaces were there.
	 */
	{ NET_DIR "/ipv?/conf/default/*", RANK_GROUP, "../*/%" },

	/*
	 * Each of these shows another file's value in coarser units. That file is restored first, so nothing is
	 * rounded.
	 */
	{ NEIGHBOURS "unres_qlen", RANK_LATE, "../*/unres_qlen*" },
	{ NEIGHBOURS "retrans_time", RANK_LATE, "../*/retrans_time*" },
	{ NEIGHBOURS "base_reachable_time", RANK_LATE, "../*/base_reachable_time*" },
	{ NET_DIR "/ipv?/route/gc_min_interval", RANK_LATE, "%_ms" },
	{ NET_DIR "/ipv?/neigh/default/*", RANK_GROUP, "../*/%" },
	{ NEIGHBOURS "unres_qlen_bytes", RANK_USUAL, "../*/unres_qlen" },
	{ NEIGHBOURS "retrans_time_ms", RANK_USUAL, "../*/retrans_time" },
	{ NEIGHBOURS "base_reachable_time_ms", RANK_USUAL, "../*/base_reachable_time" },
	{ NET_DIR "/ipv?/route/gc_min_interval_ms", RANK_USUAL, "gc_min_interval" },

	{ NET_DIR "/ipv4/tcp_congestion_control", RANK_GROUP, "tcp_allowed_congestion_control" },
	{ NET_DIR "/ipv4/tcp_fastopen", RANK_GROUP, "tcp_fastopen_key" },
};

/* Writing either file of a pair zeroes the other. */
static const char *const pairs[][2] = {
	{ VM_DIR "/dirty_ratio", VM_DIR "/dirty_bytes" },
	{ VM_DIR "/dirty_background_ratio", VM_DIR "/dirty_background_bytes" },
	{ VM_DIR "/overcommit_ratio", VM_DIR "/overcommit_kbytes" },
};

const char *file_partner(const char *path)
{
	for (size_t i = 0; i < ELEMENTSOF(pairs); i++)
		for (size_t side = 0; side < 2; side++)
			if (streq(pairs[i][side], path))
				return pairs[i][!side];
	return NULL;
}

static const char *disturbed_pattern(const char *pattern, const char *written)
{
	const char *dir = path_dir(written), *own_name = strchr(pattern, '%');

	if (own_name)
		pattern = str_fmt("%s%s%s", str_until(pattern, "%"), path_base(written), own_name + 1);
	if (!str_after(pattern, "../"))
		return pattern[0] == '/' ? pattern : path_join(dir, pattern);
	/* Only "all" and "default" reach the other interfaces. */
	if (str_in(path_base(dir), WORDS("all", "default")))
		return path_join(path_dir(dir), pattern + strlen("../"));
	return path_join(dir, path_base(pattern));
}

void file_disturbs(struct host *host, const struct resource *resource, UNUSED const char *state,
		   struct side_effects *effects)
{
	const char *partner = file_partner(resource->id);

	if (mtu_is_file(resource->id))
		mtu_disturbs(host, resource, effects);
	if (partner)
		VEC_PUSH(*effects, { file_resource(partner) });
	for (const struct coupling *coupling = couplings; coupling < couplings + ELEMENTSOF(couplings); coupling++) {
		if (!path_matches(resource->id, coupling->written))
			continue;
		VEC_EACH(pattern, str_split(coupling->disturbed, " "))
			VEC_EACH(path, fs_glob(host, disturbed_pattern(pattern, resource->id)))
				if (!streq(path, resource->id))
					VEC_PUSH(*effects, { file_resource(path) });
	}
}

/* A new interface starts with the keys under "default", but takes its MTU from the device. */
void file_heirs(struct host *host, const char *name, struct side_effects *heirs)
{
	if (mtu_is_file(name))
		VEC_EACH(path, mtu_heirs(host, name))
			VEC_PUSH(*heirs, { file_resource(path) });
	if (!path_matches(name, NET_DIR "/ipv?/*/default/*") || str_ends_with(name, "/mtu"))
		return;
	VEC_EACH(path, fs_glob(host, disturbed_pattern("../*/%", name)))
		if (file_is_transient(path))
			VEC_PUSH(*heirs, { file_resource(path) });
}

struct strv file_aliases(struct host *host, const struct resource *resource)
{
	const char *const *forwarding = WORDS(NET_DIR "/ipv4/ip_forward", NET_DIR "/ipv4/conf/all/forwarding");

	if (page_pool_is_file(resource->id))
		return page_pool_aliases(host, resource->id);
	return strv_from(str_in(resource->id, forwarding) ? forwarding : WORDS(file_partner(resource->id)));
}

int file_rank(struct host *host, const struct resource *resource, const char *state)
{
	/*
	 * The kernel refuses 0 for a pair's bytes. So a 0 goes late, when the partner's write has already zeroed the
	 * file.
	 */
	if (file_partner(resource->id))
		return streq(state, "0") ? RANK_LATE : RANK_USUAL;
	/* kernel.watchdog reads as 1 only once one of the lockup detectors is on. */
	if (streq(resource->id, WATCHDOG_PATH) && streq(state, "1"))
		return RANK_LATE;
	/* Strict overcommit must never be in force with the old ratio, so it is turned on last and turned off early. */
	if (streq(resource->id, VM_DIR "/overcommit_memory"))
		return streq(state, "2") ? RANK_LAST : RANK_GROUP;
	if (mtu_is_file(resource->id))
		return mtu_rank(host, resource->id);
	/* The ceiling on open files goes up before the limits below it, and comes down after them. */
	if (streq(resource->id, NR_OPEN_PATH))
		return number_or(state, 0) > number_or(fs_try_line(host, NR_OPEN_PATH), 0) ? RANK_GROUP : RANK_LATE;
	for (const struct coupling *coupling = couplings; coupling < couplings + ELEMENTSOF(couplings); coupling++)
		if (path_matches(resource->id, coupling->written))
			return coupling->rank;
	return RANK_USUAL;
}
