#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include "host/net/connected.h"
#include "util/clock.h"
#include "util/interrupt.h"

/* The kernel can take a second to tell that a link has gone. */
#define NOTICE_MS 1200

/* A DHCP client gives up its address with the link, and may get another one. So only the address family counts. */
static const char *connection_of(const struct ifaddrs *entry)
{
	int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_PACKET;

	if (family == AF_INET)
		return "IPv4 address";
	if (family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&((struct sockaddr_in6 *)entry->ifa_addr)->sin6_addr))
		return "IPv6 address";
	return "link";
}

struct strv interfaces_connected(struct host *host)
{
	struct strv connected = { 0 };
	struct ifaddrs *all;

	if (!host_has(host, HAS_OUR_ROOT) || !host_has(host, HAS_NET_NAMESPACE) || getifaddrs(&all) < 0)
		return connected;
	for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next)
		if (entry->ifa_flags & IFF_RUNNING && !(entry->ifa_flags & IFF_LOOPBACK))
			strv_add_once(&connected, str_fmt("the %s of %s", connection_of(entry), entry->ifa_name));
	freeifaddrs(all);
	return connected;
}

struct strv interfaces_await(struct host *host, struct strv connected)
{
	uint64_t deadline_ms = clock_now_ms() + host->timeout_ms;
	struct strv lost = connected;

	for (unsigned pause_ms = NOTICE_MS; lost.n > 0 && clock_ms_until(deadline_ms) > 0 && !interrupted();
	     pause_ms = 200) {
		struct strv now;

		clock_sleep_ms(pause_ms);
		now = interfaces_connected(host);
		lost = (struct strv){ 0 };
		VEC_EACH(connection, connected)
			if (!strv_contains(now, connection))
				VEC_PUSH(lost, connection);
	}
	return lost;
}
