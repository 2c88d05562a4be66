/* Values that would be fine on an idle host, but are below what this one is using, or take memory that it needs. */
#include <inttypes.h>

#include "host/fs/fs.h"
#include "host/system/usage.h"
#include "resources/dropin.h"
#include "resources/file/rules.h"
#include "util/number.h"

/* What must be left over for the next program to start. */
#define SPARE 512
/* What vm.overcommit_ratio starts as. */
#define FIRST_RATIO 50

struct write {
	struct host *host;
	const char *path;
	uint64_t wanted, current;
	struct changes coming;
	const struct boot_memory *boot; /* NULL for a write to the running host */
};

static uint64_t first_number(struct host *host, const char *path)
{
	return number_or(str_until(str_or(fs_line(host, path), ""), BLANKS), 0);
}

static const char *below_use(const struct write *write, uint64_t used, const char *what)
{
	if (used == 0 || write->wanted >= used + SPARE)
		return NULL;
	return str_fmt("%" PRIu64 " %s now, so that would leave too few; ask for more, or wait until the host is idle",
		       used, what);
}

static const char *guard_mappings(const struct write *write)
{
	return below_use(write, usage_most_mappings(write->host), "mappings are in use by one process");
}

static const char *guard_files(const struct write *write)
{
	return below_use(write, first_number(write->host, SYSCTL_DIR "/fs/file-nr"), "files are open");
}

static const char *guard_tasks(const struct write *write)
{
	return below_use(write, usage_tasks(write->host), "tasks exist");
}

static const char *guard_connections(const struct write *write)
{
	uint64_t tracked = first_number(write->host, NET_DIR "/netfilter/nf_conntrack_count");

	/* 0 is no limit. */
	return write->wanted ? below_use(write, MAX(tracked, 1), "connections are tracked") : NULL;
}

static const char *guard_cgroup(const struct write *write)
{
	uint64_t used = first_number(write->host, str_fmt("%s/memory.current", path_dir(write->path)));

	if (write->wanted >= used)
		return NULL;
	return str_fmt("the group uses %" PRIu64 " MiB now, so the kernel could kill a process in it", used >> 20);
}

static const char *guard_open_files(const struct write *write)
{
	return open_files_guard_ceiling(write->host, write->wanted, write->coming);
}

static const char *takes_memory(const struct write *write, uint64_t bytes)
{
	uint64_t spare;

	if (!memory_to_spare(write->host, NULL, &spare) || bytes <= spare)
		return NULL;
	return str_fmt("it would keep %" PRIu64 " MiB more memory free, but the host can spare only %" PRIu64 " MiB",
		       bytes >> 20, spare >> 20);
}

static uint64_t value_at_boot(const struct write *write, const char *path, uint64_t first)
{
	return MIN(number_or(changes_state(write->coming, path), first), UINT32_MAX);
}

/* The high watermark lies two gaps above min_free_kbytes, and a gap is at least a quarter of min_free_kbytes. */
static const char *guard_reserve_at_boot(const struct write *write)
{
	uint64_t reserve = value_at_boot(write, VM_DIR "/min_free_kbytes", 0) * 1024;
	uint64_t gap =
		write->boot->total / 10000 * MIN(value_at_boot(write, VM_DIR "/watermark_scale_factor", 0), 10000);
	uint64_t bytes = reserve + 2 * MAX(gap, reserve / 4);

	if (bytes <= write->boot->spare)
		return NULL;
	return str_fmt("it would keep %" PRIu64 " MiB free, but the boot could spare only %" PRIu64 " MiB", bytes >> 20,
		       write->boot->spare >> 20);
}

/* The kernel reclaims up to its high watermark, which is 1.5 times min_free_kbytes. */
static const char *guard_reserve(const struct write *write)
{
	return takes_memory(write, MIN(write->wanted - write->current, UINT32_MAX) * 1024 * 3 / 2);
}

/* watermark_scale_factor is the size of each of the two gaps between the three watermarks, in 1/10000 of memory. */
static const char *guard_watermarks(const struct write *write)
{
	return takes_memory(write, memory_field(write->host, "MemTotal") / 10000 * 2 *
					   MIN(write->wanted - write->current, 10000));
}

static uint64_t value_to_come(const struct write *write, const char *path)
{
	const char *state = changes_state(write->coming, path);

	return state ? number_or(state, 0) : first_number(write->host, path);
}

/* Under mode 2, a commit limit below what is already promised fails every allocation, and so every fork. */
static const char *overcommit_harm(const struct write *write, uint64_t huge_bytes)
{
	const char *ratio = VM_DIR "/overcommit_ratio";
	struct host *host = write->host;
	uint64_t total = memory_field(host, "MemTotal"), limit, needed;

	if (total == 0 || value_to_come(write, VM_DIR "/overcommit_memory") != 2)
		return NULL;
	limit = MIN(value_to_come(write, VM_DIR "/overcommit_kbytes"), UINT64_MAX >> 12) * 1024;
	if (limit == 0 || number_or(changes_state(write->coming, ratio), 0) > 0)
		limit = (total - MIN(total, huge_bytes)) / 100 * MIN(value_to_come(write, ratio), 100000);
	limit += memory_field(host, "SwapTotal");
	needed = memory_field(host, "Committed_AS") + memory_margin(total) +
		 MIN(value_to_come(write, VM_DIR "/admin_reserve_kbytes"), UINT64_MAX >> 12) * 1024;
	if (limit >= needed)
		return NULL;
	return str_fmt("with vm.overcommit_memory at 2, the host could promise %" PRIu64 " MiB but needs %" PRIu64
		       " MiB now, so no program could start",
		       limit >> 20, needed >> 20);
}

static const char *guard_overcommit(const struct write *write)
{
	return overcommit_harm(write, memory_field(write->host, "Hugetlb"));
}

/*
 * Two moments are checked: the start of init, which has no swap and no sysctl.d yet, and the host's usual work, which
 * has both.
 */
static const char *guard_overcommit_at_boot(const struct write *write)
{
	const struct boot_memory *boot = write->boot;
	uint64_t limit = value_at_boot(write, VM_DIR "/overcommit_kbytes", 0) * 1024;
	uint64_t needed = memory_margin(boot->total) + value_at_boot(write, VM_DIR "/admin_reserve_kbytes", 0) * 1024;
	uint64_t by_ratio = (boot->total - MIN(boot->total, boot->huge)) / 100 *
			    MIN(value_at_boot(write, VM_DIR "/overcommit_ratio", FIRST_RATIO), 100000);

	/* overcommit_kbytes and overcommit_ratio zero each other, so with both on the line, assume the lower limit. */
	if (limit == 0 || (changes_state(write->coming, VM_DIR "/overcommit_ratio") && by_ratio < limit))
		limit = by_ratio;
	if (value_at_boot(write, VM_DIR "/overcommit_memory", 0) != 2 || limit >= needed)
		return overcommit_harm(write, boot->huge);
	return str_fmt("with vm.overcommit_memory at 2, the boot could promise %" PRIu64 " MiB but needs %" PRIu64
		       " MiB, so init could not start",
		       limit >> 20, needed >> 20);
}

/* Huge pages also come out of the commit limit. */
static const char *guard_pool(const struct write *write)
{
	const char *shortage = page_pool_guard(write->host, write->path, write->coming);

	return shortage ? shortage :
			  overcommit_harm(write, memory_field(write->host, "Hugetlb") +
							 page_pool_growth_bytes(write->host, write->coming));
}

static const char *guard_cgroup_tasks(const struct write *write)
{
	uint64_t tasks = first_number(write->host, str_fmt("%s/pids.current", path_dir(write->path)));

	/* A small group may well be meant to stay small. */
	return write->wanted >= tasks * 2 ? NULL : below_use(write, tasks, "tasks are in the group");
}

static const struct guard {
	const char *path;
	int direction; /* in which a change can hurt: -1 down, 1 up, 0 either */
	const char *(*ask)(const struct write *write);
	const char *(*ask_at_boot)(const struct write *write); /* for sysctls that share out memory */
} guards[] = {
	{ VM_DIR "/max_map_count", -1, guard_mappings },
	{ SYSCTL_DIR "/fs/file-max", -1, guard_files },
	{ NR_OPEN_PATH, -1, guard_open_files },
	{ KERNEL_DIR "/pid_max", -1, guard_tasks },
	{ KERNEL_DIR "/threads-max", -1, guard_tasks },
	{ NET_DIR "/*nf_conntrack_max", 0, guard_connections },
	{ "/sys/fs/cgroup/*/memory.max", -1, guard_cgroup },
	{ "/sys/fs/cgroup/*/pids.max", -1, guard_cgroup_tasks },
	{ "*/nr_hugepages*", 1, guard_pool, guard_overcommit_at_boot },
	{ VM_DIR "/min_free_kbytes", 1, guard_reserve, guard_reserve_at_boot },
	{ VM_DIR "/watermark_scale_factor", 1, guard_watermarks, guard_reserve_at_boot },
	{ VM_DIR "/overcommit_*", 0, guard_overcommit, guard_overcommit_at_boot },
	{ VM_DIR "/admin_reserve_kbytes", 1, guard_overcommit, guard_overcommit_at_boot },
	{},
};

static const struct guard *guard_of(const char *path)
{
	const struct guard *guard = guards;

	while (guard->path && !path_matches(path, guard->path))
		guard++;
	return guard;
}

/* The kernel would accept "4096 pages" as 4096, and the value would escape the guards. */
static const char *not_a_number(const char *state)
{
	return str_fmt("it takes a plain number, not '%s'", state);
}

const char *file_harms(struct host *host, const struct resource *resource, const char *state, struct changes coming)
{
	struct write write = { host, resource->id, .coming = coming };
	const struct guard *guard = guard_of(resource->id);
	bool in_cgroup = str_after(resource->id, "/sys/fs/cgroup/");

	if (!guard->path || (in_cgroup && streq(state, "max")))
		return NULL;
	if (!(in_cgroup ? size_parse(state, &write.wanted, NULL) : number_parse(state, &write.wanted)))
		return not_a_number(state);

	write.current = number_or(resource_read(host, resource).state, guard->direction < 0 ? UINT64_MAX : 0);
	if (guard->direction != 0 && guard->direction != COMPARE(write.wanted, write.current))
		return NULL;
	return guard->ask(&write);
}

const char *file_harms_any_boot(struct host *host, const char *path, const char *state)
{
	struct write write = { host, path };
	const struct guard *guard = guard_of(path);

	if (guard->path && !number_parse(state, &write.wanted))
		return not_a_number(state);
	return guard->path && !guard->ask_at_boot ? guard->ask(&write) : NULL;
}

bool file_shares_out_memory(const char *path)
{
	return guard_of(path)->ask_at_boot;
}

const char *file_starves_boot(struct host *host, const char *path, struct changes line,
			      const struct boot_memory *memory)
{
	const struct guard *guard = guard_of(path);

	return guard->ask_at_boot ? guard->ask_at_boot(&(struct write){ host, path, .coming = line, .boot = memory }) :
				    NULL;
}
