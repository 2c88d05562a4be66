/*
 * numa_maps is exact, but to produce it the kernel walks all of a mapping's page tables. Linux 6 holds the process's
 * mmap lock meanwhile, so the job's own mmap() has to wait. Hence numa_maps is read only while the page tables are
 * small. For a larger process, move_pages() is asked where a sample of its pages is. That call moves nothing, and holds
 * the lock for 16 pages at a time.
 */
#include "host/job/placement.h"

#include <fcntl.h>
#include <numaif.h>
#include <stdio.h>

#include "host/cpu/cpus.h"
#include "host/fs/fs.h"

#define MAX_PAGE_TABLES ((uint64_t)2 << 20) /* enough to map 1 GiB in pages of 4K */
#define BATCH 1024
#define ENOUGH_HITS 1024
#define MAX_BATCHES 128
/* 2^64 over the golden ratio. Its multiples are spread evenly, and do not fall in step with any layout of memory. */
#define GOLDEN_STEP UINT64_C(0x9e3779b97f4a7c15)

struct range {
	uint64_t start;
	uint64_t below; /* the total size of the ranges before this one */
};

struct ranges {
	VEC(struct range) list;
	uint64_t size;
};

/* A process may have a million mappings, so no line is kept. */
static bool each_line(struct host *host, const char *path, void (*take)(const char *line, void *context), void *context)
{
	int fd = fs_open(host, path, O_RDONLY, NULL), r = fd;
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t room = 0;

	if (fd >= 0 && !file)
		mem_exhausted();
	if (file) {
		while (getline(&line, &room, file) >= 0)
			take(line, context);
		r = ferror(file) ? -errno : 0;
		free(line);
		fclose(file);
	}
	return r != -ESRCH && fs_check(host, path, r);
}

static void add_bytes(struct placement *placement, uint64_t node, uint64_t bytes)
{
	VEC_FOREACH(share, placement->shares) {
		if (share->node == node) {
			share->bytes += bytes;
			placement->bytes += bytes;
		}
	}
}

/* "7f00 default anon=10 dirty=10 N0=4 N1=6 kernelpagesize_kB=4". Pinned and shared memory have a file. */
static void take_numa_line(const char *line, void *placement)
{
	const char *size = strstr(line, " kernelpagesize_kB=");
	uint64_t page = size ? strtoull(strchr(size, '=') + 1, NULL, 10) * 1024 : 0;

	if (strstr(line, " file="))
		return;
	for (const char *at = line; (at = strstr(at, " N")); at++) {
		char *end;
		uint64_t node = strtoull(at + strlen(" N"), &end, 10);

		if (*end == '=')
			add_bytes(placement, node, strtoull(end + 1, NULL, 10) * page);
	}
}

/* "START-END rw-p OFFSET 00:00 0 [heap]" */
static void take_maps_line(const char *line, void *context)
{
	struct ranges *ranges = context;
	char *rest;
	uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + (*rest == '-'), &rest, 16);

	if (end <= start || !str_after(rest, " rw-p ") || !strstr(rest, " 00:00 0"))
		return;
	VEC_PUSH(ranges->list, { start, ranges->size });
	ranges->size += end - start;
}

static void *address_at(const struct ranges *ranges, uint64_t offset)
{
	size_t low = 0, high = ranges->list.n;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(ranges->list.at[middle].below <= offset ? &low : &high) = middle;
	}
	return (void *)(uintptr_t)(ranges->list.at[low].start + offset -
				   ranges->list.at[low].below); // NOLINT(performance-no-int-to-ptr)
}

/*
 * Samples the ranges, and adds one byte to `counts` for each page that is found. Returns how many pages were asked
 * about, or a negative errno.
 */
static long ask_about_pages(pid_t pid, const struct ranges *ranges, struct placement *counts, uint64_t *hits)
{
	uint64_t fraction = 0;
	long asked = 0;

	for (; asked < (long)BATCH * MAX_BATCHES && *hits < ENOUGH_HITS; asked += BATCH) {
		void *pages[BATCH];
		int nodes[BATCH];

		for (size_t i = 0; i < BATCH; i++) {
			fraction += GOLDEN_STEP;
			pages[i] = address_at(ranges, (uint64_t)((unsigned __int128)fraction * ranges->size >> 64));
		}
		if (move_pages(pid, BATCH, pages, NULL, nodes, 0) < 0)
			return -errno;
		for (size_t i = 0; i < BATCH; i++) {
			*hits += nodes[i] >= 0;
			if (nodes[i] >= 0)
				add_bytes(counts, (uint64_t)nodes[i], 1);
		}
	}
	return asked;
}

static bool estimate(struct host *host, pid_t pid, uint64_t resident, struct placement *placement)
{
	struct ranges ranges = { 0 };
	uint64_t hits = 0;
	long asked;

	if (!each_line(host, path_join(process_dir(pid), "maps"), take_maps_line, &ranges) || ranges.size == 0)
		return false;
	asked = ask_about_pages(pid, &ranges, placement, &hits);
	if (asked <= 0) {
		host_note_fault(
			host,
			"cannot ask where the memory of PID %d is: %s; from a container, run hosttune on the host", pid,
			errno_text((int)asked));
		return false;
	}
	/* Linux 6.1 to 6.4 does not find the pages that NUMA balancing is watching, and those are the remote ones. */
	if (ranges.size / (uint64_t)asked * hits < resident / 4 * 3 || hits < ENOUGH_HITS / 16) {
		host_note_fault(host,
				"too little of the memory of PID %d was found in a sample; on Linux 6.1 to 6.4, NUMA "
				"balancing hides it",
				pid);
		return false;
	}
	placement->bytes = 0;
	VEC_FOREACH(share, placement->shares) {
		share->bytes = resident / hits * share->bytes;
		placement->bytes += share->bytes;
	}
	return true;
}

static bool ask_kernel(struct host *host, pid_t pid, const char *status, struct placement *placement)
{
	if (process_bytes(status, "VmPTE") > MAX_PAGE_TABLES)
		return estimate(host, pid, process_bytes(status, "RssAnon"), placement);
	return each_line(host, path_join(process_dir(pid), "numa_maps"), take_numa_line, placement);
}

const struct placement *placement_of(struct host *host, struct rank *rank)
{
	pid_t pid = rank->process->pid;
	const char *status = rank->placement ? NULL : process_file(host, pid, "status");
	struct placement *placement = NEW(struct placement);

	if (!status)
		return rank->placement;
	VEC_FOREACH(node, nodes_list(host))
		if (!cpuset_is_empty(node->cpus))
			VEC_PUSH(placement->shares, { node->id });
	if (placement->shares.n == 0)
		VEC_PUSH(placement->shares, { 0 });
	if (placement->shares.n == 1)
		add_bytes(placement, placement->shares.at[0].node, process_bytes(status, "RssAnon"));
	else if (!process_responds(host, rank->process) || !ask_kernel(host, pid, status, placement))
		return NULL;
	rank->placement = host->fault ? NULL : placement;
	return rank->placement;
}
