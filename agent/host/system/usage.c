#include <fcntl.h>
#include <inttypes.h>

#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/job/cgroup.h"
#include "host/system/usage.h"
#include "util/number.h"

#define LEAST_MARGIN ((uint64_t)128 << 20)
#define MARGIN_PER_CENT 2

bool meminfo_bytes(struct host *host, const char *dir, const char *field, uint64_t *ret)
{
	const char *at = strstr(str_or(fs_attribute(host, dir, "meminfo"), ""), str_fmt("%s:", field));
	uint64_t kib;

	if (!at)
		return false;
	at += strlen(field) + 1;
	if (!number_parse(str_until(at + strspn(at, " "), BLANKS), &kib))
		return false;
	*ret = kib * 1024;
	return true;
}

static uint64_t field_or_0(struct host *host, const char *dir, const char *field)
{
	uint64_t bytes = 0;

	meminfo_bytes(host, dir, field, &bytes);
	return bytes;
}

uint64_t memory_field(struct host *host, const char *field)
{
	return field_or_0(host, "/proc", field);
}

uint64_t memory_margin(uint64_t total_bytes)
{
	return MAX(total_bytes / 100 * MARGIN_PER_CENT, LEAST_MARGIN);
}

/* A node has no MemAvailable, so that is estimated from the same parts. */
static bool spare_in(struct host *host, const char *dir, uint64_t *ret_bytes)
{
	uint64_t available, margin = memory_margin(field_or_0(host, dir, "MemTotal"));

	if (!meminfo_bytes(host, dir, "MemAvailable", &available)) {
		if (!meminfo_bytes(host, dir, "MemFree", &available))
			return false;
		FOREACH_WORD(field, WORDS("Active(file)", "Inactive(file)", "SReclaimable"))
			available += field_or_0(host, dir, field);
	}
	*ret_bytes = available > margin ? available - margin : 0;
	return true;
}

uint64_t memory_without_cpus(struct host *host)
{
	struct nodes nodes = nodes_list(host);
	uint64_t bytes = 0;
	bool some_have_cpus = false;

	VEC_FOREACH(node, nodes) {
		if (cpuset_is_empty(node->cpus))
			bytes += field_or_0(host, node->dir, "MemTotal");
		else
			some_have_cpus = true;
	}
	return some_have_cpus ? bytes : 0;
}

/* One node that cannot be read must not stop writes to the others. */
static bool is_known_to_have_other_memory(struct host *host)
{
	const char *earlier_fault = host_swap_fault(host, NULL);
	bool has_some = memory_without_cpus(host) > 0, is_known = !host_take_fault(host);

	host_swap_fault(host, earlier_fault);
	return has_some && is_known;
}

bool memory_to_spare(struct host *host, const char *node_dir, uint64_t *ret_bytes)
{
	bool known = spare_in(host, str_or(node_dir, "/proc"), ret_bytes), nodes_are_known = false;
	uint64_t bytes, on_nodes = 0;

	if (known && (node_dir || !is_known_to_have_other_memory(host)))
		return true;
	/* A captured tree may have only its nodes' files. */
	VEC_FOREACH(node, node_dir ? (struct nodes){ 0 } : nodes_list(host)) {
		if (!cpuset_is_empty(node->cpus) && spare_in(host, node->dir, &bytes)) {
			on_nodes += bytes;
			nodes_are_known = true;
		}
	}
	if (!known || (nodes_are_known && on_nodes < *ret_bytes))
		*ret_bytes = on_nodes;
	return known || nodes_are_known;
}

/* "0.10 0.05 0.01 2/371 4242" */
uint64_t usage_tasks(struct host *host)
{
	const char *slash = strchr(str_or(fs_line(host, "/proc/loadavg"), ""), '/');

	return slash ? number_or(str_until(slash + 1, BLANKS), 0) : 0;
}

/* Reads in chunks and keeps nothing, since one list of mappings can run to a hundred megabytes. */
static uint64_t count_lines(struct host *host, const char *path)
{
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, NULL);
	uint64_t lines = 0;
	char chunk[16384];
	ssize_t got;

	while (fd >= 0 && (got = read(fd, chunk, sizeof(chunk))) > 0)
		for (ssize_t i = 0; i < got; i++)
			lines += chunk[i] == '\n';
	return lines;
}

static uint64_t cgroup_number(struct host *host, const struct cgroup *cgroup, const char *name, uint64_t fallback)
{
	return number_or(fs_try_line(host, path_join(cgroup->dir, name)), fallback);
}

static uint64_t left_in(struct host *host, const struct cgroup *cgroup)
{
	const char *field = cgroup->is_v1 ? "\ntotal_inactive_file " : "\ninactive_file ";
	const char *cache = strstr(str_or(fs_try_line(host, path_join(cgroup->dir, "memory.stat")), ""), field);
	uint64_t limit =
		cgroup_number(host, cgroup, cgroup->is_v1 ? "memory.limit_in_bytes" : "memory.max", UINT64_MAX);
	uint64_t high = cgroup_number(host, cgroup, "memory.high", UINT64_MAX);
	uint64_t used = cgroup_number(host, cgroup, cgroup->is_v1 ? "memory.usage_in_bytes" : "memory.current", 0);

	limit = MIN(limit, high);
	if (limit == UINT64_MAX)
		return limit;
	if (cache)
		used -= MIN(used, number_or(str_until(cache + strlen(field), BLANKS), 0));
	return limit - MIN(limit, used);
}

uint64_t memory_left_in_cgroup(struct host *host)
{
	struct cgroup cgroup = { .dir = "/sys/fs/cgroup" };
	struct strv names = { 0 };
	uint64_t left;

	/* Each line is "ID:CONTROLLERS:PATH". If version 1 has the memory controller, its limits count. */
	VEC_EACH(line, str_lines(fs_try_line(host, "/proc/self/cgroup"))) {
		const char *v1_path = str_after(strchr(line, ':'), ":memory:");

		if (v1_path)
			cgroup = (struct cgroup){ .dir = "/sys/fs/cgroup/memory", .is_v1 = true };
		if (v1_path || (!cgroup.is_v1 && str_after(line, "0::")))
			names = str_split(str_or(v1_path, line + strlen("0::")), "/");
	}
	left = left_in(host, &cgroup);
	VEC_EACH(name, names) {
		uint64_t below;

		cgroup.dir = path_join(cgroup.dir, name);
		below = left_in(host, &cgroup);
		left = MIN(left, below);
	}
	return left;
}

enum truth usage_has_process(struct host *host, const char *name)
{
	VEC_EACH(pid, fs_list(host, "/proc"))
		if (str_only(pid, DIGITS) &&
		    streq(fs_try_line(host, str_fmt("/proc/%s/comm", pid)), str_fmt("%.15s", name)) &&
		    !str_after(str_field(fs_try_line(host, str_fmt("/proc/%s/status", pid)), "State"), "Z"))
			return TRUTH_YES;
	/* The mount option hidepid keeps other users' processes from view. */
	return host_is_container(host) || (fs_exists(host, "/proc/self") && !fs_try_line(host, "/proc/1/comm")) ?
		       TRUTH_UNKNOWN :
		       TRUTH_NO;
}

uint64_t usage_most_mappings(struct host *host)
{
	uint64_t most = 0;

	VEC_EACH(name, fs_list(host, "/proc")) {
		uint64_t mappings = str_only(name, DIGITS) ? count_lines(host, str_fmt("/proc/%s/maps", name)) : 0;

		most = MAX(most, mappings);
	}
	return most;
}

/* A captured tree may have only its nodes' files. */
static struct strv pool_dirs(struct host *host, const char *name)
{
	struct strv dirs = fs_glob(host, str_fmt("/sys/kernel/mm/hugepages/%s", name));

	return dirs.n ? dirs : fs_glob(host, str_fmt(NODE_DIR "/node*/hugepages/%s", name));
}

struct strv memory_huge_page_sizes(struct host *host)
{
	struct strv dirs = pool_dirs(host, "hugepages-*kB"), sizes = { 0 };

	VEC_EACH(dir, dirs)
		strv_add_once(&sizes, size_format(strtoull(path_base(dir) + strlen("hugepages-"), NULL, 10) * 1024));
	return sizes;
}

uint64_t memory_huge_pages(struct host *host, uint64_t page_bytes, int node)
{
	const char *name = str_fmt("hugepages-%" PRIu64 "kB", page_bytes / 1024);
	struct strv dirs = node < 0 ? pool_dirs(host, name) :
				      strv_from(WORDS(str_fmt(NODE_DIR "/node%d/hugepages/%s", node, name)));
	uint64_t pages = 0;

	VEC_EACH(dir, dirs)
		pages += fs_number(host, dir, "nr_hugepages", 0);
	return pages;
}
