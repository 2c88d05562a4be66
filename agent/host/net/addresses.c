/* Whether an interface has been given an IP address. */
#include <ifaddrs.h>
#include <netinet/in.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"

/* Every interface that is up gives itself a link-local IPv6 address, so that kind does not count. */
static bool is_configured(const struct sockaddr *address)
{
	return address && (address->sa_family == AF_INET ||
			   (address->sa_family == AF_INET6 &&
			    !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr)));
}

bool netdev_has_address(struct host *host, const char *dir)
{
	struct ifaddrs *all;
	bool found = false;

	if (!host_has(host, HAS_NET_NAMESPACE)) {
		host_note_fault(host, "the addresses of %s show only in the host's network namespace", path_base(dir));
		return false;
	}
	if (!host_has(host, HAS_DRIVERS))
		return fs_exists(host, path_join(dir, NETDEV_ADDRESS_MARK));
	if (getifaddrs(&all) < 0) {
		host_note_fault(host, "cannot list the addresses of %s: %s", path_base(dir), errno_text(-errno));
		return false;
	}
	/* An address may have a label, such as eth0:1. */
	for (const struct ifaddrs *one = all; one; one = one->ifa_next)
		found |= is_configured(one->ifa_addr) && streq(str_until(one->ifa_name, ":"), path_base(dir));
	freeifaddrs(all);
	return found;
}
