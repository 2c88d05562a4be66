/* The settings of a network interface and its driver: the MTU, rings, channels, coalescing, pause and offloads. */
#include "resources/nic.h"
#include "host/fs/fs.h"
#include "host/net/dcb.h"
#include "host/net/ethtool.h"
#include "host/net/netdev.h"
#include "resources/file/file.h"
#include "resources/file/mtu.h"
#include "settings/net/interfaces.h"
#include "settings/net/mtu_in_effect.h"
#include "util/number.h"

/* The group that the row's pattern names. */
static enum nic_group group_of(const struct key *key)
{
	enum nic_group group = 0;

	while (group < NIC_OFFLOADS && !strstr(key->pattern, nic_group_names[group]))
		group++;
	return group;
}

static const char *parse_member(const struct key *key, const char *text, const char **ret_cause)
{
	return parse_among(str_replace_char(str_lower(text), '-', '_'), strv_words(nic_value_names(group_of(key))),
			   ret_cause);
}

static const char *parse_offload(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	*ret_cause = str_fmt("use %s, or a name that ethtool -k prints", strv_join(offload_short_names(), ", "));
	return offload_spelling(text);
}

static const struct name_type name_ring = { "RING", parse_member, false };
static const struct name_type name_channel = { "KIND", parse_member, false };
static const struct name_type name_coalescing = { "PARAMETER", parse_member, false };
static const struct name_type name_pause = { "DIRECTION", parse_member, false };
static const struct name_type name_offload = { "OFFLOAD", parse_offload, true };

static const char *parse_switch(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	bool on;

	return boolean_parse(text, &on) ? on ? "true" : "false" : NULL;
}

static const char *parse_parameter(const struct entry *entry, const char *text, const char **ret_cause)
{
	uint64_t number = number_or(text, UINT64_MAX);

	if (nic_value_is_switch(NIC_COALESCE, entry->member))
		return parse_switch(entry, text, ret_cause);
	return number <= UINT32_MAX ? number_format(number) : NULL;
}

static const struct value_type type_switch = { "boolean", "true or false", parse_switch, .is_bare = true };
static const struct value_type type_parameter = { "coalescing",
						  "a number; for adaptive_rx and adaptive_tx, true or false",
						  parse_parameter, .ordered = true, .is_bare = true };

static bool wants_max(const struct entry *entry)
{
	return strv_contains(entry->constraint.one_of, "max");
}

/* Judges "max" by the driver's maximum as it is now, since an earlier write of the run may have moved it. */
static void judge_max(struct host *host, const struct claim *claim, struct finding *finding)
{
	struct claim exact = *claim;

	exact.judge = NULL;
	exact.constraint = constraint_exact(number_format(nic_most(host, &claim->resource)));
	*finding = claim_judge(host, &exact, *finding);
	finding->fixes = exact.constraint.one_of;
}

static void claim_up_to(struct expansion *expansion, struct resource resource, const char *dir, const char *target,
			uint32_t most)
{
	const struct entry *entry = expansion->entry;
	struct claim *claim;

	if (wants_max(entry) && most == 0) {
		claim_finding(expansion, finding_skipped(REASON_ABSENT, "its driver reports no maximum"),
			      path_base(dir))
			->noun = "interfaces";
		return;
	}
	claim = claim_on_interface(expansion, resource, target);
	if (wants_max(entry))
		claim->constraint = constraint_exact(number_format(most));
	if (wants_max(entry) && resource.kind == &nic_kind)
		claim->judge = judge_max;
	claim_mtu_in_effect(expansion, claim);
}

static void expand_mtu(struct expansion *expansion)
{
	VEC_EACH_PART(dir, interfaces_matched(expansion), expansion->host, path_base(dir)) {
		uint32_t most = wants_max(expansion->entry) ? mtu_limits(expansion->host, dir).most : 0;

		if (devices_entry_wins(expansion, dir, interfaces_of))
			claim_up_to(expansion, file_resource(str_fmt("%s/mtu", dir)), dir, path_base(dir), most);
	}
}

/* Gets the driver's values that the entry is about. Returns the result of ethtool_get(). */
static int values_meant(struct host *host, const struct entry *entry, const char *dir, struct nic_values *ret)
{
	enum nic_group group = group_of(entry->key);
	struct nic_values all;
	int r = ethtool_get(host, dir, group, &all);

	*ret = (struct nic_values){ 0 };
	if (group == NIC_OFFLOADS)
		*ret = offloads_meant(all, entry->member, constraint_holds(&entry->constraint, "true"));
	else if (nic_values_find(all, entry->member))
		VEC_PUSH(*ret, *nic_values_find(all, entry->member));
	return r;
}

static struct strv resources_of(struct host *host, const struct entry *entry)
{
	struct strv ids = { 0 };
	struct nic_values values;

	VEC_EACH_PART(dir, netdevs_select(host, entry->name), host, path_base(dir)) {
		values_meant(host, entry, dir, &values);
		VEC_FOREACH(value, values)
			VEC_PUSH(ids, nic_resource(dir, group_of(entry->key), value->name).id);
	}
	return ids;
}

static void claim_values(struct expansion *expansion, const char *dir)
{
	enum nic_group group = group_of(expansion->entry->key);
	const char *name = path_base(dir);
	struct nic_values values;
	int r = values_meant(expansion->host, expansion->entry, dir, &values);

	if (r < 0) {
		claim_finding(expansion, nic_unreadable(expansion->host, dir, group, r), name)->noun = "interfaces";
	} else if (values.n == 0) {
		/* An unknown name is probably a typo, so the claim is required unless the entry says otherwise. */
		claim_finding(expansion,
			      finding_skipped(REASON_ABSENT, "this kernel has nothing of that name; see ethtool"), name)
			->required = expansion->entry->required != REQUIRED_NO;
	}
	VEC_FOREACH(value, values) {
		struct resource resource = nic_resource(dir, group, value->name);

		if (devices_entry_wins(expansion, resource.id, resources_of))
			claim_up_to(expansion, resource, dir, values.n > 1 ? str_fmt("%s %s", name, value->name) : name,
				    value->most);
	}
}

static void expand_values(struct expansion *expansion)
{
	VEC_EACH_PART(dir, interfaces_matched(expansion), expansion->host, path_base(dir))
		claim_values(expansion, dir);
}

/* Returns "nic" for the NICs' own interfaces, and "netdev=NAME" for each interface that is stacked on them. */
static struct strv mtus_present(struct host *host)
{
	struct strv selectors = { 0 };

	VEC_EACH(dir, netdevs_on_nics(host))
		strv_add_once(&selectors, netdev_has_port(host, dir) ? "nic" : str_fmt("netdev=%s", path_base(dir)));
	return selectors;
}

/*
 * bnxt leaves pause on together with PFC. A profile that asked for both would be refused, so the survey leaves that
 * pause out.
 */
static bool has_pause_beside_pfc(struct host *host, const char *direction)
{
	struct nic_values values;
	struct dcb dcb;

	VEC_EACH(dir, netdevs_select(host, "nic"))
		if (dcb_get(host, dir, &dcb) == 0 && dcb.pfc.pfc_en &&
		    ethtool_get(host, dir, NIC_PAUSE, &values) == 0 && nic_values_find(values, direction) &&
		    nic_values_find(values, direction)->now)
			return true;
	return false;
}

/*
 * Returns "nic.NAME" for each value of the group that some NIC can change. A driver reports 0 for a coalescing
 * parameter that it lacks, so the rare parameters are listed only if they are not 0.
 */
static struct strv values_present(struct host *host, const struct key *key)
{
	enum nic_group group = group_of(key);
	struct strv names = { 0 };
	struct nic_values values;

	VEC_EACH(dir, netdevs_select(host, "nic")) {
		ethtool_get(host, dir, group, &values);
		VEC_FOREACH(value, values) {
			const char *name = group == NIC_OFFLOADS ? offload_spelling(value->name) : value->name;
			bool is_rare = group == NIC_COALESCE &&
				       !str_matches(name, WORDS("adaptive_*", "?x_usecs", "?x_frames"));

			if (group == NIC_PAUSE && has_pause_beside_pfc(host, name))
				continue;
			if (name && value->most > 0 && (value->now > 0 || !is_rare))
				strv_add_once(&names, str_fmt("nic.%s", name));
		}
	}
	return names;
}

#define NIC_ROW IF_UNSET(SLOWS), .late = true, .survey.optional = true, .survey.by_interface = true
#define DRIVER_ROW(group) NIC_ROW, DEVICE_KEY(group ".*"), .expand = expand_values, .survey.members = values_present
#define NUMBER_OR_MAX(lowest)                                                                                \
	.key.type = &type_number, .key.choices = WORDS("max"), .key.least = (lowest), .key.most = INT32_MAX, \
	.key.refuse = refuse_choice_among_others

const struct setting nic_settings[] = {
	{
		NIC_ROW,
		DEVICE_KEY("mtu"),
		NUMBER_OR_MAX(68),
		.key.help =
			"The largest packet of each network interface, in bytes. With netdev=, bonds and VLANs "
			"count too. It is the same thing as the interface's mtu file under sysfs. It is drift if the "
			"interface that carries the traffic, such as a bond, has another.",
		.key.risk = "Every host and switch on the network must take packets of that size. " LINK_RISK,
		.expand = expand_mtu,
		SURVEY(FOUND, "1500"),
		.survey.names = mtus_present,
		.reads = WORDS(NET_CLASS_DIR "/*/uevent", NET_CLASS_DIR "/*/ifindex", NET_CLASS_DIR "/*/iflink",
			       NET_CLASS_DIR "/*/flags", NET_CLASS_DIR "/*/mode", NET_CLASS_DIR "/*/dev_port",
			       NET_CLASS_DIR "/*/phys_port_name", NET_CLASS_DIR "/*/upper_*/",
			       NET_CLASS_DIR "/*/lower_*/", NET_CLASS_DIR "/*/master/", NET_CLASS_DIR "/*/mtu",
			       NET_CLASS_DIR "/*/type", NET_CLASS_DIR "/*/device/sriov_numvfs"),
	},
	{
		DRIVER_ROW("rings"),
		.key.member = &name_ring,
		NUMBER_OR_MAX(1),
		.key.help = "How many descriptors a NIC's rings have, as in ethtool -G: rx, tx, rx_mini or rx_jumbo. A "
			    "size that the driver rounds is ok once hosttune has seen it do so.",
		.key.risk = LINK_RISK,
		SURVEY(FOUND, "1"),
	},
	{
		DRIVER_ROW("channels"),
		.key.member = &name_channel,
		NUMBER_OR_MAX(0),
		.key.help = "How many queues a NIC has, as in ethtool -L: combined, rx, tx or other. Its interrupts "
			    "are placed afterwards.",
		.key.risk = LINK_RISK,
		SURVEY(FOUND, "1"),
	},
	{
		DRIVER_ROW("coalesce"),
		.key.member = &name_coalescing,
		.key.type = &type_parameter,
		.key.help = "How long a NIC gathers packets for one interrupt, as in ethtool -C: adaptive_rx, "
			    "adaptive_tx, rx_usecs, rx_frames, tx_usecs, tx_frames and the rarer ones.",
		.key.risk = "Less delay means more interrupts.",
		SURVEY(FOUND, "0"),
	},
	{
		DRIVER_ROW("pause"),
		.key.member = &name_pause,
		.key.type = &type_switch,
		.key.help = "Ethernet's flow control, as in ethtool -A: rx, tx or autoneg.",
		.key.risk = "It must agree with the switch, and is not turned on beside qos.pfc. " LINK_RISK,
		SURVEY(FOUND, "false"),
	},
	{
		DRIVER_ROW("offloads"),
		.key.member = &name_offload,
		.key.type = &type_switch,
		.key.help = "An offload, as in ethtool -K, by its short name (gro, lro, tso) or by any that ethtool -k "
			    "prints. Revert also restores the offloads that the driver changed along with it.",
		.key.risk = "Most drivers take the link down to change how they receive, so on an interface that is up "
			    "those offloads wait for --disruptive or the next boot.",
		SURVEY(FOUND, "false"),
	},
	{},
};
