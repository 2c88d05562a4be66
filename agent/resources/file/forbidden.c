/* Values that hosttune never writes to a kernel file, whatever the host. */
#include "resources/file/rules.h"
#include "util/number.h"

#define LASTS "that lasts until the next boot"
#define ACTS "it is an action, not a setting"
#define NO_PROGRAMS "programs could no longer start"
#define NO_SERVICES "services could no longer start"
#define NO_NETWORK "the host could drop off the network"

static const struct one_way {
	const char *const *paths;
	const char *value; /* a number or a glob; NULL for any */
	const char *why;
} one_ways[] = {
	{ WORDS(KERNEL_DIR "/modules_disabled", KERNEL_DIR "/kexec_load_disabled",
		KERNEL_DIR "/unprivileged_bpf_disabled", NET_DIR "/netfilter/nf_hooks_lwtunnel"),
	  "1", LASTS },
	{ WORDS(KERNEL_DIR "/yama/ptrace_scope"), "3", LASTS },
	{ WORDS(CPU_DIR "/smt/control"), "forceoff", LASTS },
	{ WORDS(KERNEL_DIR "/kexec_load_limit_*", KERNEL_DIR "/tainted", KERNEL_DIR "/usermodehelper/*",
		"/sys/module/module/parameters/sig_enforce", "/sys/kernel/kexec_crash_size",
		"/sys/kernel/security/lockdown"),
	  NULL, LASTS },
	{ WORDS("/sys/firmware/efi/efivars/*"), NULL, "that changes the firmware" },
	{ WORDS(KERNEL_DIR "/ns_last_pid", KERNEL_DIR "/*_next_id"), NULL, "the kernel changes it as it runs" },
	{ WORDS(VM_DIR "/drop_caches", VM_DIR "/compact_memory", VM_DIR "/stat_refresh", NET_DIR "/ipv?/route/flush",
		"/sys/power/state", "/sys/*/uevent"),
	  NULL, ACTS },
	{ WORDS("/sys/*/net/*bonding*"), "[+-]*", ACTS },
	{ WORDS("/sys/*:??:??.?/config", "/sys/*:??:??.?/resource[0-9]*"), NULL, "it is a device's registers" },
};

/* These bounds are far outside what anyone tunes to. headroom.c adds tighter ones, by what the host is using. */
static const struct bound {
	const char *path;
	const char *least, *most; /* for each number in the file */
	const char *harm;
} bounds[] = {
	{ VM_DIR "/max_map_count", "512", NULL, NO_PROGRAMS },
	{ VM_DIR "/mmap_min_addr", NULL, "1048576", NO_PROGRAMS },
	{ VM_DIR "/min_free_kbytes", "1024", NULL, "the kernel could deadlock" },
	{ SYSCTL_DIR "/fs/file-max", "4096", NULL, NO_PROGRAMS },
	{ NR_OPEN_PATH, "1024", NULL, NO_SERVICES },
	{ KERNEL_DIR "/pid_max", "1024", NULL, NO_PROGRAMS },
	{ KERNEL_DIR "/threads-max", "1024", NULL, NO_PROGRAMS },
	{ KERNEL_DIR "/pty/max", "16", NULL, "nobody could get a terminal" },
	{ SYSCTL_DIR "/fs/mount-max", "256", NULL, NO_SERVICES },
	{ SYSCTL_DIR "/user/max_mnt_namespaces", "16", NULL, NO_SERVICES },
	{ SYSCTL_DIR "/*inotify*instances", "16", NULL, NO_SERVICES },
	{ SYSCTL_DIR "/*inotify*watches", "256", NULL, NO_SERVICES },
	{ SYSCTL_DIR "/fs/epoll/max_user_watches", "256", NULL, NO_SERVICES },
	{ NET_DIR "/core/optmem_max", "1024", NULL, NO_SERVICES },
	{ NET_DIR "/ipv4/tcp_mem", "0 0 256", NULL, NO_NETWORK },
	{ NET_DIR "/ipv4/udp_mem", "0 0 256", NULL, NO_NETWORK },
	{ NET_DIR "/ipv4/ip_default_ttl", "8", NULL, NO_NETWORK },
	{ NET_DIR "/ipv?/neigh/default/gc_thresh3", "16", NULL, NO_NETWORK },
};

/* The kernel stops reading a single number at the first blank, so "1 1" is 1. */
static const char *one_way_reason(const char *path, const char *value)
{
	const char *first = value ? str_until(value, BLANKS) : NULL;

	for (const struct one_way *one_way = one_ways; one_way < one_ways + ELEMENTSOF(one_ways); one_way++)
		if (str_matches(path, one_way->paths) && (!one_way->value || values_equal(one_way->value, first) ||
							  (first && path_matches(first, one_way->value))))
			return one_way->why;
	return NULL;
}

/* Whether any number in the value is below (side -1) or above (side 1) the limit's number in the same position. */
static bool is_beyond(const char *value, const char *limit, int side)
{
	struct strv numbers = str_split(value, BLANKS), limits = str_split(limit, BLANKS);
	int order;

	for (size_t i = 0; i < numbers.n && i < limits.n; i++)
		if (number_compare(numbers.at[i], limits.at[i], &order) && order == side)
			return true;
	return false;
}

/* A profile's max can force a write as low as that ceiling, and its min can force one as high as that floor. */
static const char *bound_reason(const char *path, const char *ceiling, const char *floor)
{
	for (const struct bound *bound = bounds; bound < bounds + ELEMENTSOF(bounds); bound++) {
		if (!path_matches(path, bound->path))
			continue;
		if (is_beyond(ceiling, bound->least, -1))
			return str_fmt("below %s, %s", bound->least, bound->harm);
		if (is_beyond(floor, bound->most, 1))
			return str_fmt("above %s, %s", bound->most, bound->harm);
	}
	return NULL;
}

const char *file_forbids(const char *path, const struct constraint *constraint)
{
	const char *one_way = one_way_reason(path, constraint->min),
		   *harm = bound_reason(path, constraint->max, constraint->min);
	size_t harmful = 0;

	VEC_EACH(value, constraint->one_of) {
		one_way = str_or(one_way, one_way_reason(path, value));
		harm = str_or(harm, bound_reason(path, value, value));
		harmful += bound_reason(path, value, value) != NULL;
	}
	/* If one alternative is harmless, apply skips the harmful ones. A one-way value is refused even so. */
	return one_way || harmful < constraint->one_of.n ? one_way : harm;
}

const char *file_misreads(const char *path, const char *value)
{
	/* Ports, CPUs and masks come as lists. */
	if (!str_after(path, SYSCTL_DIR "/") || strstr(path, "_ports") || strstr(path, "cpu") || strstr(path, "mask"))
		return NULL;
	VEC_EACH(token, str_split(value, " ")) {
		size_t length = strlen(token);

		if (token[0] == '0' && str_only(token, DIGITS) && !str_only(token, "0"))
			return "the kernel reads a number with a leading 0 as octal; write it without";
		if (str_only(token, DIGITS ",") && length > 4 && token[length - 4] == ',' && strcspn(token, ",") <= 3 &&
		    str_only(token + length - 3, DIGITS))
			return "write the number without commas";
	}
	return NULL;
}

bool file_is_unset_for_good(const char *path, const char *state)
{
	if (streq(state, FILE_UNSET))
		return !str_ends_with(path, "/driver_override");
	return streq(state, "0") && streq(path, KERNEL_DIR "/max_rcu_stall_to_panic");
}
