/* Asks netlink for the queueing disciplines that the kernel has attached by default. */
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/socket.h>

#include "host/net/netdev.h"

/* A discipline that someone added has a handle, and a default one has none. */
static void take_message(struct nlmsghdr *header, struct qdiscs *qdiscs)
{
	struct tcmsg *message = NLMSG_DATA(header);
	unsigned left = (unsigned)TCA_PAYLOAD(header);
	char name[IF_NAMESIZE];

	if (message->tcm_handle != 0 || !if_indextoname((unsigned)message->tcm_ifindex, name))
		return;
	for (struct rtattr *attribute = TCA_RTA(message); RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left)) {
		const char *kind =
			attribute->rta_type == TCA_KIND ? str_slice(RTA_DATA(attribute), RTA_PAYLOAD(attribute)) : NULL;

		/* mq is only a container for each queue's discipline, and virtual interfaces have no queue. */
		if (kind && !str_in(kind, WORDS("mq", "noqueue", "noop")))
			VEC_PUSH(*qdiscs, { str_copy(name), kind });
	}
}

struct qdiscs qdiscs_by_default(struct host *host)
{
	const struct {
		struct nlmsghdr header;
		struct tcmsg message;
	} request = { { sizeof(request), RTM_GETQDISC, NLM_F_REQUEST | NLM_F_DUMP } };
	bool reachable = host_has(host, HAS_REAL_KERNEL) && host_has(host, HAS_NET_NAMESPACE);
	CLEANUP_CLOSE int fd = reachable ? socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE) : -1;
	struct nlmsghdr reply[32768 / sizeof(struct nlmsghdr)];
	struct qdiscs qdiscs = { 0 };
	ssize_t got;

	if (fd < 0 || send(fd, &request, sizeof(request), 0) < 0)
		return qdiscs;
	while ((got = recv(fd, reply, sizeof(reply), 0)) > 0) {
		unsigned left = (unsigned)got;

		for (struct nlmsghdr *header = reply; NLMSG_OK(header, left); header = NLMSG_NEXT(header, left)) {
			if (header->nlmsg_type != RTM_NEWQDISC)
				return qdiscs;
			take_message(header, &qdiscs);
		}
	}
	return qdiscs;
}
