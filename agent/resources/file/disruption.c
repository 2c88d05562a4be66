/*
 * Lists the kernel files whose writes can take a link, a device or a CPU away, or lose something that no journal holds;
 * and the files that a trial may write. Files that only trigger an action, such as a device's remove, reset and unbind,
 * need no row: they are write-only, and hosttune never writes those.
 */
#include <net/route.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "resources/file/file.h"
#include "resources/file/rules.h"
#include "resources/nic.h"
#include "util/number.h"

#define INTERFACE "/sys/*/net/*/"
#define IPV6_CONF NET_DIR "/ipv6/conf/*/"
#define IPV6_LEAST_MTU 1280
#define LOSES "revert cannot bring back "

static const char *restarts_link(struct host *host, const char *path, UNUSED const char *state)
{
	return netdev_link_at_risk(host, netdev_folder_in(path));
}

static const char *changes_mtu(struct host *host, const char *path, const char *state)
{
	if (number_or(state, 0) < IPV6_LEAST_MTU)
		return LOSES "the IPv6 addresses, routes and sysctls that an MTU below 1280 drops";
	return restarts_link(host, path, state);
}

/* An interface that goes down loses its routes, whether or not it has a link. */
static const char *changes_flags(struct host *host, const char *path, UNUSED const char *state)
{
	return netdev_is_up(host, path_dir(path)) ? str_fmt("it may take %s down", path_base(path_dir(path))) : NULL;
}

/* The driver gives the new class to the connections that are open, too. */
static const char *changes_traffic_class(struct host *host, const char *path, UNUSED const char *state)
{
	const char *device = path_dir(path_dir(path_dir(path))), *port = path_base(path_dir(path));

	if (str_ends_with(str_or(fs_line(host, str_fmt("%s/ports/%s/state", device, port)), ""), "DOWN"))
		return NULL;
	return str_fmt("it may move the traffic of %s to another priority", path_base(device));
}

/* Forwarding drops the routes from router advertisements, except on an interface whose accept_ra is 2. */
static bool is_lost_by_forwarding(struct host *host, const char *interface, const char *flags)
{
	return strtoul(flags, NULL, 16) & (RTF_ADDRCONF | RTF_DEFAULT) &&
	       !streq(fs_try_line(host, str_fmt(NET_DIR "/ipv6/conf/%s/accept_ra", interface)), "2");
}

/*
 * Whether a table in /proc/net has a row for the interface, or for any interface if the name is "all". With
 * only_learnt, only routes that forwarding would drop count. A row's last columns are the flags and the name. A table
 * that cannot be read is assumed to have such a row.
 */
static bool has_row(struct host *host, const char *table, const char *interface, bool only_learnt)
{
	const char *text = fs_try_line(host, path_join("/proc/net", table));

	VEC_EACH(row, str_split(text, "\n")) {
		struct strv words = str_split(row, BLANKS);

		if (words.n >= 2 && str_in(interface, WORDS("all", words.at[words.n - 1])) &&
		    (!only_learnt || is_lost_by_forwarding(host, words.at[words.n - 1], words.at[words.n - 2])))
			return true;
	}
	return !text;
}

static const char *ends_ipv6(struct host *host, const char *path, UNUSED const char *state)
{
	const char *name = path_base(path_dir(path));

	if (has_row(host, "if_inet6", name, false) || has_row(host, "ipv6_route", name, false))
		return LOSES "the IPv6 addresses and routes that this drops";
	return NULL;
}

/* The kernel turns LRO off wherever it forwards, and drivers restart for that. */
static const char *forwards(struct host *host, const char *path, UNUSED const char *state)
{
	const char *name = str_ends_with(path, "/ip_forward") ? "all" : path_base(path_dir(path));
	struct strv dirs = streq(name, "all") ? fs_glob(host, NET_CLASS_DIR "/*") :
						netdev_stack_below(host, path_join(NET_CLASS_DIR, name));

	/* Forwarding on any one interface drops the routes that all of them have learnt. */
	if (path_matches(path, IPV6_CONF "*") && has_row(host, "ipv6_route", "all", true))
		return LOSES "the routes from router advertisements, which forwarding drops";
	VEC_EACH(dir, dirs) {
		struct resource lro = nic_resource(dir, NIC_OFFLOADS, "rx-lro");
		struct finding reading = resource_read(host, &lro);

		if (reading.verdict == VERDICT_UNKNOWN || streq(reading.state, "true"))
			return str_fmt(LOSES "LRO on %s, which forwarding turns off", path_base(dir));
	}
	return NULL;
}

/* The first row for a file counts. */
static const struct disruptive {
	const char *const *paths;
	const char *const *harmless; /* values that take nothing away; the harmful ones have too many spellings */
	const char *harm;            /* NULL if the harm depends on the host; then find_harm() tells */
	const char *(*find_harm)(struct host *host, const char *path, const char *state);
} disruptives[] = {
	{ WORDS(NET_DIR "/ipv?/conf/default/forwarding", NET_DIR "/ipv6/conf/default/disable_ipv6"), WORDS("*") },
	{ WORDS(NET_DIR "/ipv4/ip_forward", NET_DIR "/ipv?/conf/*/forwarding"), WORDS("0"), NULL, forwards },
	{ WORDS(IPV6_CONF "disable_ipv6"), WORDS("0"), NULL, ends_ipv6 },
	{ WORDS(NET_DIR "/mpls/platform_labels"), NULL, LOSES "the routes of the labels that this may drop" },
	{ WORDS(KERNEL_DIR "/shm_rmid_forced"), WORDS("0"), LOSES "the shared memory that nothing has attached" },

	{ WORDS(INTERFACE "mtu"), NULL, NULL, changes_mtu },
	{ WORDS(TRAFFIC_CLASS_FILES), NULL, NULL, changes_traffic_class },
	{ WORDS(INTERFACE "ecn/*/enable/*"), WORDS("1"), NULL, restarts_link },
	{ WORDS(INTERFACE "flags"), NULL, NULL, changes_flags },
	{ WORDS(INTERFACE "carrier"), WORDS("1"), NULL, restarts_link },
	{ WORDS(INTERFACE "proto_down"), WORDS("0"), NULL, restarts_link },
	{ WORDS(INTERFACE "bonding/*", INTERFACE "bridge/*", INTERFACE "brport/*", INTERFACE "mode",
		INTERFACE "compat/devlink/*", INTERFACE "qos/trust"),
	  NULL, NULL, restarts_link },

	{ WORDS(CPU_DIR "/cpu*/online"), WORDS("1", "on"), "it may take CPUs offline" },
	/* In these files a number is a count of threads, or a hotplug state. So 1 does not mean on. */
	{ WORDS(CPU_DIR "/smt/control", CPU_DIR "/cpu*/hotplug/*"), WORDS("on"), "it may take CPUs offline" },
	{ WORDS("/sys/fs/cgroup/*/cpuset.cpus*", "/sys/fs/cgroup/*/cgroup.freeze"), NULL,
	  "it may take CPUs away from the processes of a group" },
	/* Slots, PCI functions, blocks of memory, USB devices, disks and the targets in configfs. */
	{ WORDS("/sys/bus/pci/slots/*/power", "/sys/devices/*/online", "/sys/devices/*/enable", "/sys/devices/*/state",
		"/sys/devices/*/authorized", "/sys/devices/*/md/array_state", "/sys/kernel/config/*/enable*"),
	  WORDS("1", "online*", "running"), "it may take a device away" },
	{ WORDS("/sys/*/usb*/disable", "/sys/*/rfkill*/soft"), WORDS("0"), "it may take a device away" },
	{ WORDS("/sys/*/sriov_numvfs", "/sys/*/mlx5_num_vfs", "/sys/*/current_*_partition", "/sys/*/mlx4_port?",
		"/sys/*/bConfigurationValue"),
	  NULL, "it may restart the device, and remove its functions" },
};

static const struct disruptive *find_disruptive(const char *path)
{
	for (const struct disruptive *row = disruptives; row < disruptives + ELEMENTSOF(disruptives); row++)
		if (str_matches(path, row->paths))
			return row;
	return NULL;
}

const char *file_disrupts(struct host *host, const struct resource *resource, const char *state)
{
	const struct disruptive *row = find_disruptive(resource->id);

	if (!row || (row->harmless && str_matches(state, row->harmless)))
		return NULL;
	return row->find_harm ? row->find_harm(host, resource->id, state) : row->harm;
}

bool file_may_disrupt_nic(const char *path)
{
	/* The sysctls for all interfaces are there from the start, and so need no NIC to be waited for. */
	if (str_matches(path, WORDS(NET_DIR "/ipv?/conf/all/*", NET_DIR "/ipv?/conf/default/*")))
		return false;
	return find_disruptive(path) && str_matches(path, WORDS(INTERFACE "*", NET_DIR "/ipv?/conf/*", "*/sriov_numvfs",
								"*/mlx5_num_vfs", "*/mlx4_port?"));
}

/*
 * The files under /sys for which restoring the old value, and the side effects in couplings.c, undoes all of a write.
 */
static const char *const *const wholly_undone = WORDS(
	POLICY_DIR "/*", CPU_DIR "/*/cpuidle/state*/disable", CPU_DIR "/*_pstate/no_turbo", CPU_DIR "/*_pstate/*_pct",
	CPU_DIR "/*/energy_perf_bias", CPU_DIR "/*/pm_qos_resume_latency_us", THP_DIR "/*", "/sys/*/nr_hugepages",
	ASPM_POLICY_PATH, "/sys/*/link/l[01]*", "/sys/*/queue/scheduler", "/sys/*/queue/iosched/*",
	"/sys/*/queue/nr_requests", "/sys/*/queue/read_ahead_kb", "/sys/*/queue/rq_affinity", "/sys/*/queue/nomerges",
	"/sys/*/queue/iostats", "/sys/*/queue/add_random", INTERFACE "tx_queue_len", INTERFACE "gro_flush_timeout",
	INTERFACE "napi_defer_hard_irqs", INTERFACE "queues/*/[rx]ps_*");

/* For these files, the kernel loads a module if the value is not yet in the list, a file in the same folder. */
static const struct loaded_choices {
	const char *path, *list;
} loaded_choices[] = {
	{ NET_DIR "/ipv4/tcp_congestion_control", "tcp_available_congestion_control" },
	{ POLICY_DIR "/scaling_governor", "scaling_available_governors" },
	{ "/sys/*/queue/scheduler", "scheduler" },
};

const char *file_bars_trial(struct host *host, const struct resource *resource, const char *state)
{
	const char *path = resource->id;

	/* Even where this write is harmless, the one that takes it back may not be. */
	if (find_disruptive(path))
		return str_or(file_disrupts(host, resource, state), "undoing it may be disruptive");
	if (str_after(path, "/sys/") && !str_matches(path, wholly_undone))
		return "it is not known that writing the old value back undoes all that this file does";
	if (path_matches(path, POLICY_DIR "/scaling_m??_freq") &&
	    !streq(fs_try_line(host, path),
		   fs_try_line(host, str_fmt("%s/cpuinfo%s", path_dir(path), strchr(path_base(path), '_')))))
		return "it may show a limit from heat or firmware, which writing it back would make lasting";
	if (str_matches(path, WORDS(NET_DIR "/core/default_qdisc", NET_DIR "/core/rps_default_mask")))
		return "it reaches an interface only when that comes up";
	if (str_matches(path, WORDS(IPV6_CONF "accept_ra*", IPV6_CONF "autoconf", IPV6_CONF "addr_gen_mode",
				    IPV6_CONF "use_tempaddr", IPV6_CONF "stable_secret")))
		return "the addresses and routes that come or go with it would stay so";
	for (size_t i = 0; i < ELEMENTSOF(loaded_choices); i++) {
		const char *list = path_matches(path, loaded_choices[i].path) ?
					   fs_try_line(host, path_join(path_dir(path), loaded_choices[i].list)) :
					   NULL;

		if (list && !strv_contains(str_split(list, BLANKS "[]"), state))
			return str_fmt("the kernel would have to load a module for %s", state);
	}
	return NULL;
}
