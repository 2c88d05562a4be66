#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include "host/net/dcb.h"
#include "host/net/netdev.h"

static int parse_table(struct netlink_bytes table, struct dcb *dcb)
{
	struct netlink_bytes entry;
	struct dcb_app app;
	uint16_t type;

	while (netlink_next(&table, &type, &entry)) {
		if (type != DCB_ATTR_IEEE_APP)
			continue;
		if (entry.size < sizeof(app))
			return -EBADMSG;
		memcpy(&app, entry.at, sizeof(app));
		if (app.selector == IEEE_8021QAZ_APP_SEL_DSCP && app.protocol < N_DSCPS && app.priority < N_PRIORITIES)
			dcb->dscp[app.protocol] |= (uint8_t)(1U << app.priority);
	}
	return table.at && table.size == 0 ? 0 : -EBADMSG;
}

int dcb_parse(struct netlink_bytes answer, struct dcb *ret)
{
	struct netlink_bytes all = netlink_after(answer, sizeof(struct dcbmsg)),
			     ieee = netlink_find(all, DCB_ATTR_IEEE);

	/* A driver that reports no mode has no DCBX agent of its own, so the host is in charge. */
	*ret = (struct dcb){ .mode = DCB_CAP_DCBX_HOST };
	netlink_get(all, DCB_ATTR_DCBX, &ret->mode, sizeof(ret->mode));
	ret->has_pfc = netlink_get(ieee, DCB_ATTR_IEEE_PFC, &ret->pfc, sizeof(ret->pfc));
	ret->has_ets = netlink_get(ieee, DCB_ATTR_IEEE_ETS, &ret->ets, sizeof(ret->ets));
	return parse_table(netlink_find(ieee, DCB_ATTR_IEEE_APP_TABLE), ret);
}

/*
 * The kernel calls a change a success whatever the driver made of it, and puts the low byte of the driver's result in
 * the answer. Intel's drivers tell kinds of success apart with small positive numbers.
 */
int dcb_parse_result(struct netlink_bytes answer)
{
	uint8_t result;

	if (!netlink_get(netlink_after(answer, sizeof(struct dcbmsg)), DCB_ATTR_IEEE, &result, sizeof(result)))
		return -EBADMSG;
	return result > INT8_MAX ? result - 256 : 0;
}

/* Sends a change or, if `values` is empty, a question. */
static int ask(struct host *host, const char *dir, uint8_t command, struct buf values, struct netlink_bytes *ret)
{
	struct dcbmsg header = { .cmd = command };
	struct buf request = { 0 };

	if (!host_has(host, HAS_NET_NAMESPACE))
		return -ENODEV;
	buf_add_bytes(&request, (const char *)&header, sizeof(header));
	netlink_put(&request, DCB_ATTR_IFNAME, path_base(dir), strlen(path_base(dir)) + 1);
	if (values.length > 0)
		netlink_put(&request, DCB_ATTR_IEEE, values.text, values.length);
	return netlink_ask(values.length > 0 ? RTM_SETDCB : RTM_GETDCB, request, ret);
}

static int ask_driver(struct host *host, const char *dir, struct dcb *ret)
{
	struct netlink_bytes answer = { 0 };
	int r;

	if (!host_has(host, HAS_DRIVERS))
		return dcb_file_get(host, dir, ret);
	r = ask(host, dir, DCB_CMD_IEEE_GET, (struct buf){ 0 }, &answer);
	return r < 0 ? r : dcb_parse(answer, ret);
}

/* One answer costs mlx5 some thirty commands to its firmware, and a profile may ask about each of 64 DSCPs. */
int dcb_get(struct host *host, const char *dir, struct dcb *ret)
{
	struct answer {
		int result;
		struct dcb dcb;
	} *answer = map_get(&host->cache.dcb_answers, dir);

	if (!answer) {
		answer = NEW(struct answer);
		answer->result = ask_driver(host, dir, &answer->dcb);
		map_set(&host->cache.dcb_answers, dir, answer);
	}
	*ret = answer->dcb;
	return answer->result;
}

/* A real kernel is sent only the one attribute. A tree's file gets `after`, all that the driver would then hold. */
static int change(struct host *host, const char *dir, uint8_t command, struct buf value, const struct dcb *after)
{
	struct netlink_bytes answer = { 0 };
	int r;

	host->cache.dcb_answers = (struct map){ 0 };
	if (!host_has(host, HAS_DRIVERS))
		return dcb_file_set(host, dir, after);
	/* The request goes by name, and by now another interface may have that name. */
	if (if_nametoindex(path_base(dir)) != netdev_number(host, dir, "ifindex"))
		return -ENODEV;
	r = ask(host, dir, command, value, &answer);
	return r < 0 ? r : dcb_parse_result(answer);
}

int dcb_set_pfc(struct host *host, const char *dir, const struct ieee_pfc *pfc)
{
	struct buf value = { 0 };
	struct dcb after;
	int r = dcb_get(host, dir, &after);

	after.pfc = *pfc;
	netlink_put(&value, DCB_ATTR_IEEE_PFC, pfc, sizeof(*pfc));
	return r < 0 ? r : change(host, dir, DCB_CMD_IEEE_SET, value, &after);
}

int dcb_set_ets(struct host *host, const char *dir, const struct ieee_ets *ets)
{
	struct buf value = { 0 };
	struct dcb after;
	int r = dcb_get(host, dir, &after);

	after.ets = *ets;
	netlink_put(&value, DCB_ATTR_IEEE_ETS, ets, sizeof(*ets));
	return r < 0 ? r : change(host, dir, DCB_CMD_IEEE_SET, value, &after);
}

int dcb_set_dscp(struct host *host, const char *dir, unsigned dscp, unsigned priority, bool is_wanted)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DSCP, (uint8_t)priority, (uint16_t)dscp };
	struct buf entry = { 0 }, table = { 0 };
	struct dcb after;
	int r = dcb_get(host, dir, &after);

	after.dscp[dscp] = (uint8_t)((after.dscp[dscp] & ~(1U << priority)) | (unsigned)is_wanted << priority);
	netlink_put(&entry, DCB_ATTR_IEEE_APP, &app, sizeof(app));
	netlink_put(&table, DCB_ATTR_IEEE_APP_TABLE, entry.text, entry.length);
	return r < 0 ? r : change(host, dir, is_wanted ? DCB_CMD_IEEE_SET : DCB_CMD_IEEE_DEL, table, &after);
}
