#include <errno.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include "host/net/netlink.h"

#define MOST_ANSWER_BYTES 32768
#define MOST_ERRNO 4095

static size_t aligned(size_t size)
{
	return roundup(size, NLMSG_ALIGNTO);
}

void netlink_put(struct buf *out, uint16_t type, const void *data, size_t size)
{
	struct nlattr header = { (uint16_t)(sizeof(header) + size), type };

	buf_add_bytes(out, (const char *)&header, sizeof(header));
	buf_add_bytes(out, data, size);
	buf_add_bytes(out, "\0\0\0", aligned(size) - size);
}

int netlink_unwrap(struct netlink_bytes message, struct netlink_bytes *ret)
{
	struct nlmsghdr header;
	int error;

	if (message.size < sizeof(header) + sizeof(error))
		return -EBADMSG;
	memcpy(&header, message.at, sizeof(header));
	memcpy(&error, message.at + sizeof(header), sizeof(error));
	if (header.nlmsg_type == NLMSG_ERROR)
		return error < 0 && error >= -MOST_ERRNO ? error : -EBADMSG;
	if (header.nlmsg_len < sizeof(header) || header.nlmsg_len > message.size)
		return -EBADMSG;
	*ret = (struct netlink_bytes){ message.at + sizeof(header), header.nlmsg_len - sizeof(header) };
	return 0;
}

/* The kernel has queued its answer by the time that send() returns, so nothing is waited for. */
int netlink_ask(uint16_t type, struct buf request, struct netlink_bytes *ret)
{
	struct nlmsghdr header = { (uint32_t)(sizeof(header) + request.length), type, NLM_F_REQUEST };
	CLEANUP_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	char answer[MOST_ANSWER_BYTES];
	struct buf message = { 0 };
	ssize_t got;

	if (fd < 0)
		return -errno;
	buf_add_bytes(&message, (const char *)&header, sizeof(header));
	buf_add_bytes(&message, request.text, request.length);
	if (send(fd, message.text, message.length, 0) < 0)
		return -errno;
	got = recv(fd, answer, sizeof(answer), MSG_DONTWAIT);
	if (got < 0)
		return -errno;
	return netlink_unwrap((struct netlink_bytes){ mem_copy(answer, (size_t)got), (size_t)got }, ret);
}

struct netlink_bytes netlink_after(struct netlink_bytes bytes, size_t size)
{
	size_t skipped = MIN(aligned(size), bytes.size);

	return (struct netlink_bytes){ bytes.at + skipped, bytes.size - skipped };
}

bool netlink_next(struct netlink_bytes *list, uint16_t *ret_type, struct netlink_bytes *ret)
{
	struct nlattr header;

	if (list->size < sizeof(header))
		return false;
	memcpy(&header, list->at, sizeof(header));
	if (header.nla_len < sizeof(header) || header.nla_len > list->size)
		return false;
	*ret_type = header.nla_type & (uint16_t)NLA_TYPE_MASK;
	*ret = (struct netlink_bytes){ list->at + sizeof(header), header.nla_len - sizeof(header) };
	*list = netlink_after(*list, header.nla_len);
	return true;
}

struct netlink_bytes netlink_find(struct netlink_bytes list, uint16_t type)
{
	struct netlink_bytes value;
	uint16_t found;

	while (netlink_next(&list, &found, &value))
		if (found == type)
			return value;
	return (struct netlink_bytes){ 0 };
}

bool netlink_get(struct netlink_bytes list, uint16_t type, void *ret, size_t size)
{
	struct netlink_bytes value = netlink_find(list, type);

	if (!value.at || value.size < size)
		return false;
	memcpy(ret, value.at, size);
	return true;
}
