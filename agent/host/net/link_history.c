/*
 * Whether an interface has had a link in this boot, and how often it has lost it. Two counts tell, and both run high.
 *
 * The kernel counts the carrier's changes since the driver made the interface. But a driver drops the carrier while it
 * rebuilds its rings. And Mellanox's drivers count a false up and a down whenever they find the link unchanged, as at
 * each open.
 *
 * The adapter counts how often its physical link went down. No driver clears that count, so it may be older than the
 * interface or the boot.
 *
 * Every real loss is in both counts, so the smaller one is taken. A count's excess is the part of it that is known not
 * to be real losses. The excesses are learnt (host/store.h), and subtracted first.
 */
#include <unistd.h>

#include "host/fs/fs.h"
#include "host/net/ethtool.h"
#include "host/net/netdev.h"
#include "util/number.h"

static uint64_t less(uint64_t count, uint64_t excess)
{
	return count - MIN(count, excess);
}

static bool counts_false_ups(struct host *host, const char *dir)
{
	return str_in(netdev_driver(host, dir), WORDS("mlx5_core", "mlx4_core"));
}

static bool shows_signs_of_a_link(struct host *host, const char *dir)
{
	return netdev_number(host, dir, "carrier") || netdev_number(host, dir, "statistics/rx_packets");
}

/* Count the ups, since the count of downs starts at 0 or 1, by driver. Every up but the present one ended in a loss. */
static uint64_t carrier_losses(struct host *host, const char *dir)
{
	uint64_t ups = netdev_number(host, dir, "carrier_up_count");

	return less(ups, netdev_number(host, dir, "carrier"));
}

/* Where the firmware hides the port's counters from a function, such as a virtual one, mlx5 shows them as 0. */
static bool mlx5_link_downs(struct host *host, const char *dir, uint64_t *ret)
{
	struct nic_stats stats;

	if (fs_exists(host, path_join(dir, "device/physfn")))
		return false;
	stats = ethtool_stats(host, dir);
	*ret = stats.count[NIC_STAT_PORT_LINK_DOWNS];
	return stats.has[NIC_STAT_PORT_LINK_DOWNS] &&
	       (stats.count[NIC_STAT_PORT_PACKETS] > 0 || stats.count[NIC_STAT_PACKETS] == 0);
}

/* bnxt fetches its counters on a timer, which does nothing without a link or with an interval of 0. */
static bool bnxt_link_downs(struct host *host, const char *dir, uint64_t *ret)
{
	const struct nic_value *interval;
	struct nic_values coalescing;
	struct nic_stats stats;

	if (!netdev_number(host, dir, "carrier"))
		return false;
	ethtool_get(host, dir, NIC_COALESCE, &coalescing);
	interval = nic_values_find(coalescing, "stats_block_usecs");
	stats = ethtool_stats(host, dir);
	*ret = stats.count[NIC_STAT_LINK_DOWNS];
	return stats.has[NIC_STAT_LINK_DOWNS] && interval && interval->now > 0;
}

/* Returns false if the adapter has no such count, or none that can be trusted now. */
static bool link_downs(struct host *host, const char *dir, uint64_t *ret)
{
	const char *driver = netdev_driver(host, dir);

	if (streq(driver, "mlx5_core"))
		return mlx5_link_downs(host, dir, ret);
	return streq(driver, "bnxt_en") && bnxt_link_downs(host, dir, ret);
}

/* A driver that is loaded again makes a new interface, with a new index. */
static const char *carrier_key(struct host *host, const char *dir)
{
	return number_format(netdev_number(host, dir, "ifindex"));
}

static const char *adapter_key(struct host *host, const char *dir)
{
	return str_fmt("%s adapter", carrier_key(host, dir));
}

static const char *excess_of(struct host *host, const char *key)
{
	return host->store->recall(host, LEARNT_LINK_LOSSES, key);
}

static void learn_excess(struct host *host, const char *key, uint64_t excess)
{
	host->store->learn(host, LEARNT_LINK_LOSSES, key, number_format(excess));
}

static uint64_t net_carrier_losses(struct host *host, const char *dir)
{
	return less(carrier_losses(host, dir), number_or(excess_of(host, carrier_key(host, dir)), 0));
}

/*
 * Leaves out the up at the first open. Until the adapter's excess is known, its count cannot show that up
 * to be real.
 */
static uint64_t without_false_ups(struct host *host, const char *dir, uint64_t losses)
{
	if (losses == 0 || !counts_false_ups(host, dir))
		return losses;
	return shows_signs_of_a_link(host, dir) ? losses - 1 : 0;
}

uint64_t netdev_link_losses(struct host *host, const char *dir)
{
	uint64_t losses = net_carrier_losses(host, dir), by_carrier = without_false_ups(host, dir, losses), downs,
		 excess;
	bool knows_excess = number_parse(str_or(excess_of(host, adapter_key(host, dir)), ""), &excess);

	if ((knows_excess ? losses : by_carrier) == 0 || !link_downs(host, dir, &downs))
		return by_carrier;
	if (!knows_excess)
		return MIN(by_carrier, downs);
	/* A count that is below its excess has been cleared since the excess was learnt. */
	return MIN(losses, downs < excess ? downs : downs - excess);
}

bool netdev_has_had_link(struct host *host, const char *dir)
{
	if (shows_signs_of_a_link(host, dir))
		return true;
	return counts_false_ups(host, dir) ? netdev_link_losses(host, dir) > 0 :
					     netdev_number(host, dir, "carrier_up_count") > 0;
}

static void learn_carrier_excess(struct host *host, const char *dir, uint64_t losses)
{
	uint64_t excess = less(carrier_losses(host, dir), losses);

	if (excess > number_or(excess_of(host, carrier_key(host, dir)), 0))
		learn_excess(host, carrier_key(host, dir), excess);
}

/*
 * Learns the excesses that make both counts come to `losses`. Returns false, and learns nothing, if the adapter's count
 * is not available.
 */
static bool learn_both_excesses(struct host *host, const char *dir, uint64_t losses)
{
	uint64_t downs;

	if (!link_downs(host, dir, &downs))
		return false;
	learn_excess(host, adapter_key(host, dir), less(downs, losses));
	learn_carrier_excess(host, dir, losses);
	return true;
}

/* A write may return before the driver has heard of the loss that it caused. Then only the adapter's count shows it. */
void past_note_losses(struct host *host, const char *dir, uint64_t losses_before)
{
	if (!learn_both_excesses(host, dir, losses_before))
		learn_carrier_excess(host, dir, losses_before + counts_false_ups(host, dir));
}

/* After the first check, a port without losses needs no question to its adapter until its carrier changes. */
void past_note_check(struct host *host, const char *dir, uint64_t losses)
{
	if (host_has(host, HAS_OUR_ROOT) && geteuid() == 0 &&
	    (!excess_of(host, adapter_key(host, dir)) || net_carrier_losses(host, dir) > losses))
		learn_both_excesses(host, dir, losses);
}
