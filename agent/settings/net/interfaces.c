#include <errno.h>

#include "resources/nic.h"
#include "settings/net/interfaces.h"

struct strv interfaces_matched(struct expansion *expansion)
{
	struct strv dirs = { 0 };

	if (!host_has(expansion->host, HAS_NET_NAMESPACE))
		claim_finding(expansion, nic_unreadable(expansion->host, "", NIC_RINGS, -ENODEV), "");
	else if ((dirs = netdevs_select(expansion->host, expansion->entry->name)).n == 0)
		claim_no_match(expansion, "NIC, bond or VLAN");
	return dirs;
}

struct strv interfaces_of(struct host *host, const struct entry *entry)
{
	return netdevs_select(host, entry->name);
}

struct claim *claim_on_interface(struct expansion *expansion, struct resource resource, const char *target)
{
	struct claim *claim = claim_add(expansion, resource, target);

	claim->noun = "interfaces";
	return claim;
}
