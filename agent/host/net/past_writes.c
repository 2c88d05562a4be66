#include "host/net/netdev.h"
#include "util/number.h"

static const char *rounding_key(struct host *host, const char *path, const char *value)
{
	return str_fmt("%s of %s", value, netdev_lasting_path(host, path));
}

const char *past_rounding(struct host *host, const char *path, const char *value)
{
	return host->store->recall(host, LEARNT_ROUNDINGS, rounding_key(host, path, value));
}

void past_note_rounding(struct host *host, const char *path, const char *value, const char *result)
{
	host->store->learn(host, LEARNT_ROUNDINGS, rounding_key(host, path, value), result);
}

/* The count of downs starts at 0 or 1, by the driver. Every up but a lasting one has ended in a loss. */
uint64_t netdev_link_losses(struct host *host, const char *dir)
{
	uint64_t ups = netdev_number(host, dir, "carrier_up_count");

	return ups - MIN(ups, netdev_number(host, dir, "carrier"));
}

/* The counts start afresh when the index does. */
static const char *losses_key(struct host *host, const char *dir)
{
	return number_format(netdev_number(host, dir, "ifindex"));
}

uint64_t past_own_losses(struct host *host, const char *dir)
{
	return number_or(host->store->recall(host, LEARNT_LINK_LOSSES, losses_key(host, dir)), 0);
}

void past_note_losses(struct host *host, const char *dir, uint64_t losses_before)
{
	uint64_t losses = netdev_link_losses(host, dir);

	if (losses > losses_before)
		host->store->learn(host, LEARNT_LINK_LOSSES, losses_key(host, dir),
				   number_format(past_own_losses(host, dir) + losses - losses_before));
}
