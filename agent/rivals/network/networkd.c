/* systemd's files: .link for udev, and .netdev and .network for networkd. */
#include "host/system/units.h"
#include "rivals/network/managers.h"
#include "util/number.h"

#define NETWORKD "systemd-networkd.service"

static const struct link_key {
	const char *key, *group, *member;
} link_keys[] = {
	{ "MTUBytes", "mtu", NULL },
	{ "RxBufferSize", "rings", "rx" },
	{ "TxBufferSize", "rings", "tx" },
	{ "RxMiniBufferSize", "rings", "rx_mini" },
	{ "RxJumboBufferSize", "rings", "rx_jumbo" },
	{ "CombinedChannels", "channels", "combined" },
	{ "RxChannels", "channels", "rx" },
	{ "TxChannels", "channels", "tx" },
	{ "OtherChannels", "channels", "other" },
	{ "AutoNegotiationFlowControl", "pause", "autoneg" },
	{ "RxFlowControl", "pause", "rx" },
	{ "TxFlowControl", "pause", "tx" },
	{ "UseAdaptiveRxCoalesce", "coalesce", "adaptive_rx" },
	{ "UseAdaptiveTxCoalesce", "coalesce", "adaptive_tx" },
	{ "RxCoalesceSec", "coalesce", "rx_usecs" },
	{ "TxCoalesceSec", "coalesce", "tx_usecs" },
	{ "RxCoalesceIrqSec", "coalesce", "rx_usecs_irq" },
	{ "TxCoalesceIrqSec", "coalesce", "tx_usecs_irq" },
	{ "RxCoalesceLowSec", "coalesce", "rx_usecs_low" },
	{ "TxCoalesceLowSec", "coalesce", "tx_usecs_low" },
	{ "RxCoalesceHighSec", "coalesce", "rx_usecs_high" },
	{ "TxCoalesceHighSec", "coalesce", "tx_usecs_high" },
	{ "RxMaxCoalescedFrames", "coalesce", "rx_frames" },
	{ "TxMaxCoalescedFrames", "coalesce", "tx_frames" },
	{ "RxMaxCoalescedIrqFrames", "coalesce", "rx_frames_irq" },
	{ "TxMaxCoalescedIrqFrames", "coalesce", "tx_frames_irq" },
	{ "RxMaxCoalescedLowFrames", "coalesce", "rx_frames_low" },
	{ "TxMaxCoalescedLowFrames", "coalesce", "tx_frames_low" },
	{ "RxMaxCoalescedHighFrames", "coalesce", "rx_frames_high" },
	{ "TxMaxCoalescedHighFrames", "coalesce", "tx_frames_high" },
	{ "CoalescePacketRateLow", "coalesce", "pkt_rate_low" },
	{ "CoalescePacketRateHigh", "coalesce", "pkt_rate_high" },
	{ "CoalescePacketRateSampleIntervalSec", "coalesce", "sample_interval" },
	{ "StatisticsBlockCoalesceSec", "coalesce", "stats_block_usecs" },
	{ "ReceiveChecksumOffload", "offloads", "rx" },
	{ "TransmitChecksumOffload", "offloads", "tx" },
	{ "TCPSegmentationOffload", "offloads", "tx-tcp-segmentation" },
	{ "TCP6SegmentationOffload", "offloads", "tx-tcp6-segmentation" },
	{ "GenericSegmentationOffload", "offloads", "gso" },
	{ "GenericReceiveOffload", "offloads", "gro" },
	{ "GenericReceiveOffloadHardware", "offloads", "rx-gro-hw" },
	{ "LargeReceiveOffload", "offloads", "lro" },
	{ "ReceiveVLANCTAGHardwareAcceleration", "offloads", "rxvlan" },
	{ "TransmitVLANCTAGHardwareAcceleration", "offloads", "txvlan" },
	{ "ReceiveVLANCTAGFilter", "offloads", "rx-vlan-filter" },
	{ "TransmitVLANSTAGHardwareAcceleration", "offloads", "tx-vlan-stag-hw-insert" },
	{ "NTupleFilter", "offloads", "ntuple" },
};

/* Converts a time span such as "8us" to the setting's unit, or returns NULL. A bare number is seconds. */
static const char *span_of(const struct link_key *key, const char *text)
{
	const char *unit = str_trim(text + strspn(text, DIGITS "."));
	double usecs = strtod(text, NULL);

	if (str_in(unit, WORDS("ms", "msec")))
		usecs *= 1e3;
	else if (str_in(unit, WORDS("", "s", "sec")))
		usecs *= 1e6;
	else if (!str_in(unit, WORDS("us", "usec", "µs", "μs")))
		return NULL;
	if (strspn(text, DIGITS) == 0 || usecs > UINT32_MAX)
		return NULL;
	return number_format((uint64_t)(usecs / (streq(key->member, "sample_interval") ? 1e6 : 1) + 0.5));
}

static enum property property_of(const char *key)
{
	static const char *const keys[N_PROPERTIES] = {
		[PROPERTY_NAME] = "Name",          [PROPERTY_TYPE] = "Type",
		[PROPERTY_KIND] = "Kind",          [PROPERTY_DRIVER] = "Driver",
		[PROPERTY_ADDRESS] = "MACAddress", [PROPERTY_PERMANENT_ADDRESS] = "PermanentMACAddress",
		[PROPERTY_PATH] = "Path",
	};
	enum property property = 0;

	while (property < PROPERTY_OTHER && !streq(keys[property], streq(key, "OriginalName") ? "Name" : key))
		property++;
	return property;
}

/* Each line adds to its key's list, and an empty one clears the list. A leading "!" negates the whole line. */
static void read_conditions(struct stanza *stanza, struct conf_lines lines)
{
	const struct conf_line *new_name = conf_last(lines, "Link", "Name");
	struct strv lists[N_PROPERTIES] = { 0 };

	VEC_FOREACH(line, lines) {
		enum property property = property_of(line->key);
		bool is_negated = str_after(line->value, "!");

		if (!streq(line->section, "Match") || !line->value)
			continue;
		if (!*line->value)
			lists[property].n = 0;
		VEC_EACH(word, str_split(line->value + is_negated, BLANKS "\"'"))
			VEC_PUSH(lists[property],
				 str_fmt("%s%s", is_negated ? "!" : "",
					 property == PROPERTY_TYPE && streq(word, "ether") ? "ethernet" : word));
	}
	/* An interface that this file has renamed no longer has the name that was matched. */
	if (new_name && lists[PROPERTY_NAME].n > 0)
		VEC_PUSH(lists[PROPERTY_NAME], new_name->value);
	for (enum property property = 0; property < N_PROPERTIES; property++)
		stanza_require(stanza, property, lists[property]);
}

static void assign_line(struct stanza *stanza, const struct link_key *key, const struct conf_line *line)
{
	if (line)
		stanza_assign(stanza, key->group, key->member,
			      str_ends_with(key->key, "Sec") ? span_of(key, line->value) : line->value,
			      conf_place(line));
}

static bool is_on(const struct conf_line *line)
{
	return line && boolean_or(line->value, false);
}

static void read_link(struct stanza *stanza, struct conf_lines lines)
{
	read_conditions(stanza, lines);
	for (size_t i = 0; i < ELEMENTSOF(link_keys); i++)
		assign_line(stanza, &link_keys[i], conf_last(lines, "Link", link_keys[i].key));
}

static void read_network(struct stanza *stanza, struct conf_lines lines)
{
	const struct conf_line *dhcp = conf_last(lines, "Network", "DHCP");

	read_conditions(stanza, lines);
	if (is_on(conf_last(lines, "Link", "Unmanaged")))
		return;
	assign_line(stanza, &link_keys[0], conf_last(lines, "Link", "MTUBytes"));
	VEC_FOREACH(line, lines)
		if (line->value && streq(line->key, "UseMTU") && str_in(line->section, WORDS("DHCPv4", "DHCP")))
			stanza->takes_lease = is_on(line) && dhcp && (is_on(dhcp) || streq(dhcp->value, "ipv4"));
}

static void read_netdev(struct stanza *stanza, struct conf_lines lines)
{
	const struct conf_line *name = conf_last(lines, "NetDev", "Name"), *kind = conf_last(lines, "NetDev", "Kind");

	if (!name || !kind)
		return;
	read_conditions(stanza, lines);
	stanza_require(stanza, PROPERTY_NAME, str_split(name->value, BLANKS));
	stanza->type = kind->value;
	assign_line(stanza, &link_keys[0], conf_last(lines, "NetDev", "MTUBytes"));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct document *)a)->name, ((const struct document *)b)->name);
}

static bool is_netplans(const char *path)
{
	return str_after(path, "/run/systemd/network/10-netplan-");
}

/* Returns the files in order of name. One that cannot be read may match anything, so it hides those after it. */
static struct documents documents_of(const struct managers *managers, const char *suffix)
{
	struct documents documents = { 0 };
	struct map shadowed = { 0 };

	VEC_EACH(path, conf_files(managers->host, conf_dirs("systemd/network"), suffix)) {
		struct document document = { path_base(path) };

		if (managers->netplan.is_known && is_netplans(path))
			continue;
		if (!private_file_read(managers->host, path, &document.lines))
			VEC_PUSH(document.lines, { "Match", "Name", "*", path });
		map_add(&shadowed, document.name);
		VEC_PUSH(documents, document);
	}
	VEC_FOREACH(document, managers->netplan.systemd)
		if (str_ends_with(document->name, suffix) && !map_get(&shadowed, document->name))
			VEC_PUSH(documents, *document);
	VEC_SORT(documents, compare_names);
	return documents;
}

static struct stanzas stanzas_of(const struct managers *managers, const char *suffix,
				 void (*read)(struct stanza *stanza, struct conf_lines lines))
{
	struct stanzas stanzas = { 0 };

	VEC_FOREACH(document, documents_of(managers, suffix)) {
		struct strv dirs = conf_dirs(str_fmt("systemd/network/%s.d", document->name));
		struct stanza *stanza = NEW_FROM(struct stanza, document->name);

		if (document->lines.n == 0) /* it is masked */
			continue;
		VEC_EACH(path, conf_files(managers->host, dirs, ".conf"))
			private_file_read(managers->host, path, &document->lines);
		read(stanza, document->lines);
		/* A file with no condition matches nothing. */
		if (stanza->conditions.n > 0)
			VEC_PUSH(stanzas, stanza);
	}
	return stanzas;
}

/* netplan's generator starts networkd if it has work for it, whether or not the unit is enabled. */
static bool networkd_starts(const struct managers *managers)
{
	struct unit_file file;

	if (!managers->netplan.uses_networkd)
		return unit_is_in_play(managers->host, NETWORKD);
	file = unit_find(managers->host, NETWORKD);
	return file.path && !file.masked;
}

void networkd_read(struct managers *managers)
{
	managers->links = stanzas_of(managers, ".link", read_link);
	if (!networkd_starts(managers))
		return;
	managers->netdevs = stanzas_of(managers, ".netdev", read_netdev);
	managers->networks = stanzas_of(managers, ".network", read_network);
	VEC_EACH(stanza, managers->networks)
		if (str_after(stanza->id, "10-netplan-"))
			VEC_PUSH(managers->unmanaged, stanza);
}
