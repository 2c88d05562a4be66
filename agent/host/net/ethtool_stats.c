/* The few counters of `ethtool -S` that tell of the physical link. */
#include <errno.h>
#include <linux/ethtool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/net/ethtool.h"

#define ATTEMPTS 3

const char *const nic_stat_names[N_NIC_STATS] = {
	[NIC_STAT_LINK_DOWNS] = "link_down_events",
	[NIC_STAT_PORT_LINK_DOWNS] = "link_down_events_phy",
	[NIC_STAT_PACKETS] = "rx_packets",
	[NIC_STAT_PORT_PACKETS] = "rx_packets_phy",
};

/*
 * Memory for one answer, followed by a guard page. There are counters for each queue, so their number may grow between
 * two requests, and an older kernel writes them all whatever size it was told. The guard page turns that overrun into
 * EFAULT.
 */
struct room {
	void *start;
	size_t size;
};

static void room_free(struct room *room)
{
	if (room->start)
		munmap(room->start, room->size);
}

static void *room_make(struct room *room, size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (size + page - 1) / page * page;
	void *start = mmap(NULL, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED || mprotect(start, usable, PROT_READ | PROT_WRITE) < 0)
		mem_exhausted();
	*room = (struct room){ start, usable + page };
	return start;
}

/* Returns -EAGAIN if the number of counters is no longer `count`. */
static int ask_for(struct host *host, const char *dir, uint32_t count, struct nic_stats *ret)
{
	CLEANUP(room_free) struct room for_names = { 0 };
	CLEANUP(room_free) struct room for_values = { 0 };
	struct ethtool_gstrings *names = room_make(&for_names, sizeof(*names) + (size_t)count * ETH_GSTRING_LEN);
	struct ethtool_stats *values = room_make(&for_values, sizeof(*values) + count * sizeof(uint64_t));
	int r;

	*names = (struct ethtool_gstrings){ .cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS, .len = count };
	*values = (struct ethtool_stats){ .cmd = ETHTOOL_GSTATS, .n_stats = count };
	r = ethtool_call(host, dir, names);
	if (r == 0)
		r = ethtool_call(host, dir, values);
	if (r == -EFAULT || (r == 0 && (names->len != count || values->n_stats != count)))
		return -EAGAIN;
	for (size_t i = 0; r == 0 && i < count; i++) {
		const char *name = (const char *)names->data + i * ETH_GSTRING_LEN;

		for (enum nic_stat stat = 0; stat < N_NIC_STATS; stat++) {
			if (strncmp(name, nic_stat_names[stat], ETH_GSTRING_LEN) == 0) {
				ret->has[stat] = true;
				ret->count[stat] = values->data[i];
			}
		}
	}
	return r;
}

static int ask_driver(struct host *host, const char *dir, struct nic_stats *ret)
{
	int r = -EAGAIN;

	if (!host_has(host, HAS_DRIVERS))
		return ethtool_file_stats(host, dir, ret);
	for (unsigned attempt = 0; r == -EAGAIN && attempt < ATTEMPTS; attempt++) {
		uint32_t count;

		r = ethtool_count_strings(host, dir, ETH_SS_STATS, &count);
		if (r == 0 && count > 0)
			r = ask_for(host, dir, count, ret);
	}
	return r;
}

/* An answer takes mlx5 a few dozen commands to its firmware, so it is cached, unless the run holds the write lock. */
struct nic_stats ethtool_stats(struct host *host, const char *dir)
{
	const char *key = path_join(dir, "stats");
	struct nic_stats *stats = host->lock_fd < 0 ? map_get(&host->cache.nic_answers, key) : NULL;
	int r;

	if (stats)
		return *stats;
	stats = NEW(struct nic_stats);
	r = ask_driver(host, dir, stats);
	if (r < 0 && r != -EOPNOTSUPP && r != -ENODEV)
		host_note_fault(host, "cannot ask the driver of %s for its counters: %s", path_base(dir),
				errno_text(r));
	else
		map_set(&host->cache.nic_answers, key, stats);
	return *stats;
}
