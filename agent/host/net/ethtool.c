#include <errno.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "host/net/ethtool.h"
#include "host/net/netdev.h"
#include "host/net/netlink.h"
#include "util/number.h"

/* Room for 256 offloads. Linux 6.12 has 64. */
#define FEATURE_BLOCKS 8
#define MOST_FEATURES (FEATURE_BLOCKS * 32)

const char *const nic_group_names[N_NIC_GROUPS] = { "rings", "channels", "coalesce", "pause", "offloads" };

/* Each of these structs is an array of 32-bit words, of which the first is the command. */
union parameters {
	uint32_t words[sizeof(struct ethtool_coalesce) / sizeof(uint32_t)];
	struct ethtool_ringparam rings;
	struct ethtool_channels channels;
	struct ethtool_coalesce coalesce;
	struct ethtool_pauseparam pause;
};

#define WORD_OF(member) (offsetof(union parameters, member) / sizeof(uint32_t))
#define RING(name, kind) NIC_RINGS, name, WORD_OF(rings.kind##_pending), WORD_OF(rings.kind##_max_pending)
#define CHANNEL(name, kind) NIC_CHANNELS, name, WORD_OF(channels.kind##_count), WORD_OF(channels.max_##kind)
#define COALESCE(name, member) NIC_COALESCE, name, WORD_OF(coalesce.member), 0
#define PAUSE(name, member) NIC_PAUSE, name, WORD_OF(pause.member), 0

static const struct field {
	enum nic_group group;
	const char *name;
	size_t word, limit_word; /* indexes into the words; limit_word is 0 if there is no limit */
} fields[] = {
	{ RING("rx", rx) },
	{ RING("tx", tx) },
	{ RING("rx_mini", rx_mini) },
	{ RING("rx_jumbo", rx_jumbo) },
	{ CHANNEL("combined", combined) },
	{ CHANNEL("rx", rx) },
	{ CHANNEL("tx", tx) },
	{ CHANNEL("other", other) },
	{ COALESCE("adaptive_rx", use_adaptive_rx_coalesce) },
	{ COALESCE("adaptive_tx", use_adaptive_tx_coalesce) },
	{ COALESCE("rx_usecs", rx_coalesce_usecs) },
	{ COALESCE("rx_frames", rx_max_coalesced_frames) },
	{ COALESCE("tx_usecs", tx_coalesce_usecs) },
	{ COALESCE("tx_frames", tx_max_coalesced_frames) },
	{ COALESCE("rx_usecs_irq", rx_coalesce_usecs_irq) },
	{ COALESCE("rx_frames_irq", rx_max_coalesced_frames_irq) },
	{ COALESCE("tx_usecs_irq", tx_coalesce_usecs_irq) },
	{ COALESCE("tx_frames_irq", tx_max_coalesced_frames_irq) },
	{ COALESCE("rx_usecs_low", rx_coalesce_usecs_low) },
	{ COALESCE("rx_frames_low", rx_max_coalesced_frames_low) },
	{ COALESCE("tx_usecs_low", tx_coalesce_usecs_low) },
	{ COALESCE("tx_frames_low", tx_max_coalesced_frames_low) },
	{ COALESCE("rx_usecs_high", rx_coalesce_usecs_high) },
	{ COALESCE("rx_frames_high", rx_max_coalesced_frames_high) },
	{ COALESCE("tx_usecs_high", tx_coalesce_usecs_high) },
	{ COALESCE("tx_frames_high", tx_max_coalesced_frames_high) },
	{ COALESCE("pkt_rate_low", pkt_rate_low) },
	{ COALESCE("pkt_rate_high", pkt_rate_high) },
	{ COALESCE("sample_interval", rate_sample_interval) },
	{ COALESCE("stats_block_usecs", stats_block_coalesce_usecs) },
	{ PAUSE("autoneg", autoneg) },
	{ PAUSE("rx", rx_pause) },
	{ PAUSE("tx", tx_pause) },
};

static const struct {
	uint32_t get, set;
} commands[] = {
	[NIC_RINGS] = { ETHTOOL_GRINGPARAM, ETHTOOL_SRINGPARAM },
	[NIC_CHANNELS] = { ETHTOOL_GCHANNELS, ETHTOOL_SCHANNELS },
	[NIC_COALESCE] = { ETHTOOL_GCOALESCE, ETHTOOL_SCOALESCE },
	[NIC_PAUSE] = { ETHTOOL_GPAUSEPARAM, ETHTOOL_SPAUSEPARAM },
};

/* The kernel's own structs for these end in arrays without a size. */
struct features {
	uint32_t command, n_blocks;
	struct ethtool_get_features_block blocks[FEATURE_BLOCKS];
};

struct feature_wishes {
	uint32_t command, n_blocks;
	struct ethtool_set_features_block blocks[FEATURE_BLOCKS];
};

struct strv nic_value_names(enum nic_group group)
{
	struct strv names = { 0 };

	for (const struct field *field = fields; field < fields + ELEMENTSOF(fields); field++)
		if (field->group == group)
			VEC_PUSH(names, field->name);
	return names;
}

bool nic_value_is_switch(enum nic_group group, const char *name)
{
	return group == NIC_PAUSE || group == NIC_OFFLOADS || str_after(name, "adaptive_");
}

const struct nic_value *nic_values_find(struct nic_values values, const char *name)
{
	VEC_FOREACH(value, values)
		if (streq(value->name, name))
			return value;
	return NULL;
}

/* Any socket takes these ioctls. A Unix one is used since hosttune's systemd units are allowed to open it. */
static int ask(struct host *host, const char *dir, unsigned long what, struct ifreq *request)
{
	if (!host_has(host, HAS_NET_NAMESPACE))
		return -ENODEV;
	if (host->net_fd < 0)
		host->net_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	snprintf(request->ifr_name, sizeof(request->ifr_name), "%s", path_base(dir));
	return host->net_fd < 0 || ioctl(host->net_fd, what, request) < 0 ? -errno : 0;
}

int ethtool_call(struct host *host, const char *dir, void *data)
{
	return ask(host, dir, SIOCETHTOOL, &(struct ifreq){ .ifr_data = data });
}

int ethtool_count_strings(struct host *host, const char *dir, uint32_t set, uint32_t *ret)
{
	struct {
		uint32_t command, unused;
		uint64_t sets;
		uint32_t count;
	} size = { ETHTOOL_GSSET_INFO, 0, 1U << set };
	int r = ethtool_call(host, dir, &size);

	*ret = size.count;
	return r;
}

/* The names are the same for every interface, so they are fetched once. */
static int learn_feature_names(struct host *host, const char *dir)
{
	struct {
		uint32_t command, set, count;
		char names[MOST_FEATURES][ETH_GSTRING_LEN];
	} * strings;
	uint32_t count;
	int r;

	if (host->feature_names.n > 0)
		return 0;
	r = ethtool_count_strings(host, dir, ETH_SS_FEATURES, &count);
	if (r < 0 || count > MOST_FEATURES)
		return r < 0 ? r : -EOVERFLOW;
	strings = NEW_FROM(__typeof__(*strings), ETHTOOL_GSTRINGS, ETH_SS_FEATURES, count);
	r = ethtool_call(host, dir, strings);
	for (uint32_t i = 0; r == 0 && i < count; i++)
		VEC_PUSH(host->feature_names,
			 str_slice(strings->names[i], strnlen(strings->names[i], ETH_GSTRING_LEN)));
	return r;
}

static int read_features(struct host *host, const char *dir, struct features *ret)
{
	int r = learn_feature_names(host, dir);

	*ret = (struct features){ ETHTOOL_GFEATURES, FEATURE_BLOCKS };
	return r < 0 ? r : ethtool_call(host, dir, ret);
}

static int get_offloads(struct host *host, const char *dir, struct nic_values *ret)
{
	struct features features;
	int r = read_features(host, dir, &features);

	for (size_t i = 0; r == 0 && i < host->feature_names.n; i++) {
		const struct ethtool_get_features_block *block = &features.blocks[i / 32];

		if (*host->feature_names.at[i])
			VEC_PUSH(*ret, { host->feature_names.at[i], block->active >> i % 32 & 1,
					 (block->available & ~block->never_changed) >> i % 32 & 1 });
	}
	return r;
}

static int wish_for(struct host *host, const char *dir, const struct features *features, size_t index, uint32_t on)
{
	struct feature_wishes wishes = { ETHTOOL_SFEATURES, features->n_blocks };

	wishes.blocks[index / 32] = (struct ethtool_set_features_block){ 1U << index % 32, on << index % 32 };
	return ethtool_call(host, dir, &wishes);
}

static int set_offload(struct host *host, const char *dir, const char *name, uint32_t on)
{
	struct features before, after = { 0 };
	int r = read_features(host, dir, &before);
	size_t i = 0;

	while (i < host->feature_names.n && !streq(host->feature_names.at[i], name))
		i++;
	if (r < 0 || i == host->feature_names.n)
		return r < 0 ? r : -EOPNOTSUPP;
	r = wish_for(host, dir, &before, i, on);
	if (r == 0)
		r = read_features(host, dir, &after);
	if (r < 0 || (after.blocks[i / 32].active >> i % 32 & 1) == on)
		return r;
	/* Withdraw the request. The kernel would remember it, and grant it later when another offload changes. */
	wish_for(host, dir, &before, i, before.blocks[i / 32].requested >> i % 32 & 1);
	return -EINVAL;
}

static int ask_driver(struct host *host, const char *dir, enum nic_group group, struct nic_values *ret)
{
	union parameters parameters = { 0 };
	int r;

	*ret = (struct nic_values){ 0 };
	if (!host_has(host, HAS_DRIVERS))
		return ethtool_file_get(host, dir, group, ret);
	if (group == NIC_OFFLOADS)
		return get_offloads(host, dir, ret);
	parameters.words[0] = commands[group].get;
	r = ethtool_call(host, dir, &parameters);
	for (const struct field *field = fields; r == 0 && field < fields + ELEMENTSOF(fields); field++) {
		uint32_t now = parameters.words[field->word];

		if (field->group != group)
			continue;
		if (nic_value_is_switch(group, field->name))
			VEC_PUSH(*ret, { field->name, now != 0, 1 });
		else
			VEC_PUSH(*ret, { field->name, now,
					 field->limit_word ? parameters.words[field->limit_word] : UINT32_MAX });
	}
	return r;
}

/* A run that holds the write lock bypasses the cache, since any of its writes may have changed the answer. */
int ethtool_get(struct host *host, const char *dir, enum nic_group group, struct nic_values *ret)
{
	const char *key = path_join(dir, nic_group_names[group]);
	struct answer {
		int result;
		struct nic_values values;
	} *answer = host->lock_fd < 0 ? map_get(&host->cache.nic_answers, key) : NULL;

	if (!answer) {
		answer = NEW(struct answer);
		answer->result = ask_driver(host, dir, group, &answer->values);
		map_set(&host->cache.nic_answers, key, answer);
	}
	*ret = answer->values;
	return answer->result;
}

int ethtool_set(struct host *host, const char *dir, enum nic_group group, const char *name, uint32_t value)
{
	union parameters parameters = { 0 };
	struct ifreq index = { 0 };
	int r;

	if (!host_has(host, HAS_DRIVERS))
		return ethtool_file_set(host, dir, group, name, value);
	/* The ioctl goes by name, and by now another interface may have that name. */
	r = ask(host, dir, SIOCGIFINDEX, &index);
	if (r < 0 || (uint64_t)index.ifr_ifindex != netdev_number(host, dir, "ifindex"))
		return r < 0 ? r : -ENODEV;
	if (group == NIC_OFFLOADS)
		return set_offload(host, dir, name, value != 0);

	parameters.words[0] = commands[group].get;
	r = ethtool_call(host, dir, &parameters);
	parameters.words[0] = commands[group].set;
	for (const struct field *field = fields; field < fields + ELEMENTSOF(fields); field++)
		if (field->group == group && streq(field->name, name))
			parameters.words[field->word] = value;
	return r < 0 ? r : ethtool_call(host, dir, &parameters);
}

const char *ethtool_firmware(struct host *host, const char *dir)
{
	struct ethtool_drvinfo info = { ETHTOOL_GDRVINFO };
	const char *version;

	if (!host_has(host, HAS_DRIVERS))
		return ethtool_file_field(host, dir, "firmware");
	if (ethtool_call(host, dir, &info) < 0)
		return NULL;
	version = str_slice(info.fw_version, strnlen(info.fw_version, sizeof(info.fw_version)));
	return strpbrk(version, DIGITS) ? str_until(version, "\n") : NULL; /* it may be empty, or "N/A" */
}

/* The ioctl does not give the least and the most MTU, so ask netlink. */
static struct mtu_range ask_mtu_range(struct host *host, const char *dir)
{
	struct ifinfomsg link = { .ifi_index = (int)(netdev_number(host, dir, "ifindex") & INT32_MAX) };
	struct netlink_bytes answer = { 0 };
	struct mtu_range range = { 0 };
	struct buf request = { 0 };

	buf_add_bytes(&request, (const char *)&link, sizeof(link));
	if (netlink_ask(RTM_GETLINK, request, &answer) < 0)
		return range;
	netlink_get(netlink_after(answer, sizeof(link)), IFLA_MIN_MTU, &range.least, sizeof(range.least));
	netlink_get(netlink_after(answer, sizeof(link)), IFLA_MAX_MTU, &range.most, sizeof(range.most));
	return range;
}

struct mtu_range ethtool_mtu_range(struct host *host, const char *dir)
{
	struct strv bounds;

	if (host_has(host, HAS_DRIVERS))
		return host_has(host, HAS_NET_NAMESPACE) ? ask_mtu_range(host, dir) : (struct mtu_range){ 0 };
	bounds = str_split(ethtool_file_field(host, dir, "mtu"), " ");
	if (bounds.n != 2)
		return (struct mtu_range){ 0 };
	return (struct mtu_range){ (uint32_t)number_or(bounds.at[0], 0), (uint32_t)number_or(bounds.at[1], 0) };
}
