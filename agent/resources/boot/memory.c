/* Whether a line leaves the host enough memory to start. */
#include <inttypes.h>

#include "host/boot/cmdline.h"
#include "host/system/facts.h"
#include "host/system/usage.h"
#include "resources/boot/boot.h"
#include "resources/file/file.h"
#include "resources/file/rules.h"
#include "util/number.h"

#define GIB ((uint64_t)1 << 30)

/* What a host needs to start and be logged in to. */
static uint64_t least_memory(uint64_t total)
{
	return MAX(2 * memory_margin(total), MIN(GIB, total / 2));
}

static const char *guard_memory(const char *where, uint64_t taken, uint64_t total)
{
	if (total == 0 || taken <= total - MIN(total, least_memory(total)))
		return NULL;
	return str_fmt("huge pages would take %" PRIu64 " of the %" PRIu64 " MiB of %s, and %" PRIu64
		       " MiB must stay free",
		       taken >> 20, total >> 20, where, least_memory(total) >> 20);
}

static uint64_t bytes_reserved(struct reservations all, int node)
{
	uint64_t sum = 0, bytes;

	VEC_FOREACH(pool, all)
		if ((node < 0 || pool->node == node) &&
		    (__builtin_mul_overflow(pool->page_bytes, pool->pages, &bytes) ||
		     __builtin_add_overflow(sum, bytes, &sum)))
			return UINT64_MAX;
	return sum;
}

static const char *guard_page_sizes(struct host *host, const char *asked, const char *cmdline)
{
	uint64_t usual = facts_usual_huge_page(host);
	struct reservations own = cmdline_huge_pages(asked, usual), all = cmdline_huge_pages(cmdline, usual);
	struct strv offered = host_has(host, HAS_BOOTED) ? memory_huge_page_sizes(host) : (struct strv){ 0 };

	VEC_FOREACH(pool, own) {
		bool keeps_size = pool->pages == 0 || cmdline_options(cmdline, "default_hugepagesz").n > 0;

		if (host_has(host, HAS_BOOTED) && !strv_contains(offered, size_format(pool->page_bytes)))
			return str_fmt("this kernel has no huge pages of %s%s%s", size_format(pool->page_bytes),
				       offered.n ? "; it offers " : "", strv_join(offered, ", "));
		if (host_has(host, HAS_BOOTED) && pool->node >= 0 && !nodes_find(host, pool->node))
			return str_fmt("huge pages are asked of node %d, which this host lacks", pool->node);
		VEC_FOREACH(other, all)
			keeps_size |= other->page_bytes == pool->page_bytes && other->pages == pool->pages;
		if (!keeps_size)
			return "hugepages= would count pages of the size that stands before it; give the size too, as "
			       "in \"hugepagesz=2M hugepages=512\"";
	}
	return NULL;
}

/* The line's sysctls that share out memory, the last first, with their numbers as the kernel reads them. */
static struct changes memory_sysctls(const char *cmdline)
{
	struct strv arguments = cmdline_split(cmdline);
	struct changes changes = { 0 };

	for (size_t i = arguments.n; i-- > 0;) {
		const char *path = cmdline_sysctl(arguments.at[i]);

		if (path && file_shares_out_memory(path))
			VEC_PUSH(changes, { file_resource(path),
					    number_format(strtoull(cmdline_value(arguments.at[i]), NULL, 0)) });
	}
	return changes;
}

/* A sysctl sets the pool of the default size anew, after hugepages= has filled it. So the largest count must fit. */
static struct reservations pools_of(struct host *host, const char *cmdline)
{
	uint64_t usual = facts_usual_huge_page(host), size = cmdline_default_page_bytes(cmdline, usual), has = 0,
		 most = 0;
	struct reservations all = cmdline_huge_pages(cmdline, usual);

	VEC_FOREACH(pool, all)
		has += pool->page_bytes == size ? pool->pages : 0;
	VEC_FOREACH(change, memory_sysctls(cmdline))
		if (page_pool_is_file(change->resource.id))
			most = MAX(most, number_or(change->state, 0));
	if (most > has)
		VEC_PUSH(all, { size, most - has, -1 });
	return all;
}

static const char *guard_sysctls(struct host *host, const char *cmdline, uint64_t huge, uint64_t total)
{
	struct boot_memory memory = { total, huge, total - MIN(total, huge + least_memory(total)) };
	struct changes line = memory_sysctls(total ? cmdline : "");

	VEC_FOREACH(change, line) {
		const char *why = file_starves_boot(host, change->resource.id, line, &memory);

		if (why)
			return str_fmt("sysctl.vm.%s: %s", path_base(change->resource.id), why);
	}
	return NULL;
}

const char *boot_guard_memory(struct host *host, const char *asked, const struct planned_line *line)
{
	struct reservations all = pools_of(host, line->cmdline);
	struct strv limits = cmdline_options(line->cmdline, "mem");
	struct nodes nodes = nodes_list(host);
	uint64_t total = facts_memory_bytes(host), huge = bytes_reserved(all, -1), bytes;
	const char *why;

	if (total > memory_without_cpus(host))
		total -= memory_without_cpus(host);
	if (limits.n > 0 && size_parse(limits.at[limits.n - 1], &bytes, NULL)) {
		if (cmdline_options(asked, "mem").n > 0 && bytes < GIB)
			return "mem= would leave less than 1G";
		total = total ? MIN(total, bytes) : bytes;
	}
	/* Removing a hugepagesz= can change the size that a count refers to, so compare the totals too. */
	if (!strstr(asked, "hugepages") && cmdline_options(asked, "mem").n == 0 && memory_sysctls(asked).n == 0 &&
	    huge <= bytes_reserved(pools_of(host, line->before), -1))
		return NULL;
	why = str_or(guard_page_sizes(host, asked, line->cmdline), guard_memory("this host", huge, total));
	VEC_FOREACH(node, nodes)
		if (!why && meminfo_bytes(host, node->dir, "MemTotal", &bytes))
			why = guard_memory(path_base(node->dir), bytes_reserved(all, (int)node->id), bytes);
	return why ? why : guard_sysctls(host, line->cmdline, huge, total);
}
