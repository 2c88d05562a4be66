/* Remembers, for the rest of the boot, how a NIC's driver has rounded the values that were written to it. */
#include "host/net/netdev.h"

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
