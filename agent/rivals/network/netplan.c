/*
 * netplan sets nothing itself: at each boot it writes files for udev, and for networkd or NetworkManager. This does the
 * same in memory, so that those files take their place among the others, and an image needs no /run.
 */
#include "host/fs/fs.h"
#include "profile/tree.h"
#include "rivals/network/managers.h"
#include "util/number.h"

/* All that the files say under one ID. */
struct definition {
	const struct ynode *id;
	const char *type;       /* "ethernet", "bond"... */
	const char *renderer;   /* of the group in which it first stood, or NULL */
	struct ynodes mappings; /* a later one amends the earlier */
};

struct reading {
	VEC(struct definition *) definitions;
	struct map by_id;
	const char *renderer;
};

/* Returns every value at that path of keys, in order. A repeated key amends the earlier one, as a later file does. */
static struct ynodes values_at(struct ynodes nodes, const char *const *keys)
{
	struct ynodes values = { 0 };

	if (!*keys)
		return nodes;
	VEC_EACH(node, nodes)
		VEC_FOREACH(pair, node->pairs)
			if (streq(pair->key->text, *keys))
				VEC_PUSH(values, pair->value);
	return values_at(values, keys + 1);
}

static void read_group(struct reading *reading, const char *name, const struct ynode *group)
{
	const char *renderer = NULL;

	VEC_FOREACH(pair, group->pairs) {
		struct definition *definition;

		if (streq(pair->key->text, "renderer")) {
			renderer = pair->value->text;
			continue;
		}
		definition =
			MAP_ENSURE(&reading->by_id, pair->key->text,
				   ((struct definition){ pair->key, str_slice(name, strlen(name) - 1), renderer }));
		if (definition->mappings.n == 0)
			VEC_PUSH(reading->definitions, definition);
		VEC_PUSH(definition->mappings, pair->value);
	}
}

static bool read_file(struct host *host, const char *path, struct reading *reading)
{
	const char *text = private_file_text(host, path);
	const struct ynode *root = NULL;
	struct error error = { 0 };

	if (!text)
		return false;
	if (tree_parse_with_duplicates(NEW_FROM(struct source, path, text), &root, &error) < 0) {
		host_note_fault(host, "%s: %s", origin_format(error.origin), error.message);
		return false;
	}
	VEC_EACH(network, values_at(ynode_items(root), WORDS("network"))) {
		VEC_FOREACH(pair, network->pairs) {
			if (streq(pair->key->text, "renderer"))
				reading->renderer = pair->value->text;
			else if (str_in(pair->key->text, WORDS("ethernets", "bonds", "vlans", "bridges", "nm-devices")))
				read_group(reading, pair->key->text, pair->value);
		}
	}
	return true;
}

/* The last value at that path of keys, or NULL. */
static const struct ynode *lookup(const struct definition *definition, const char *const *keys)
{
	struct ynodes values = values_at(definition->mappings, keys);

	return values.n > 0 ? values.at[values.n - 1] : NULL;
}

#define LOOKUP(definition, ...) lookup(definition, WORDS(__VA_ARGS__))

static bool is_on(const struct ynode *node, bool fallback)
{
	const char *text = node ? node->text : NULL;

	return str_in(text, WORDS("y", "Y")) || (!str_in(text, WORDS("n", "N")) && boolean_or(text, fallback));
}

static void put_text(struct document *document, const char *section, const char *key, const char *value,
		     const struct ynode *from)
{
	VEC_PUSH(document->lines, { section, key, value, from->origin.source->name, from->origin.line });
}

/* Does nothing for a NULL node. A list becomes words. */
static void put(struct document *document, const char *section, const char *key, const struct ynode *node)
{
	struct strv words = { 0 };

	VEC_EACH(item, ynode_items(node))
		VEC_PUSH(words, str_or(item->text, ""));
	if (node)
		put_text(document, section, key, strv_join(words, " "), node);
}

/* Without a match, the ID is the interface's name. */
static const struct ynode *name_of(const struct definition *definition, bool renamed)
{
	if (renamed && LOOKUP(definition, "set-name"))
		return LOOKUP(definition, "set-name");
	return LOOKUP(definition, "match") ? LOOKUP(definition, "match", "name") : definition->id;
}

static struct document systemd_file(const struct definition *definition, const char *suffix)
{
	struct document file = { str_fmt("10-netplan-%s%s", definition->id->text, suffix) };
	bool is_link = streq(suffix, ".link");

	put(&file, "Match", is_link ? "OriginalName" : "Name", name_of(definition, !is_link));
	put(&file, "Match", "Driver", LOOKUP(definition, "match", "driver"));
	put(&file, "Match", "PermanentMACAddress", LOOKUP(definition, "match", "macaddress"));
	put(&file, "Link", "MTUBytes", LOOKUP(definition, "mtu"));
	return file;
}

/* netplan writes a .link file for either renderer, but only if the file would set something. */
static void render_link(struct netplan *netplan, const struct definition *definition)
{
	static const char *const offloads[][2] = {
		{ "receive-checksum-offload", "ReceiveChecksumOffload" },
		{ "transmit-checksum-offload", "TransmitChecksumOffload" },
		{ "tcp-segmentation-offload", "TCPSegmentationOffload" },
		{ "tcp6-segmentation-offload", "TCP6SegmentationOffload" },
		{ "generic-segmentation-offload", "GenericSegmentationOffload" },
		{ "generic-receive-offload", "GenericReceiveOffload" },
		{ "large-receive-offload", "LargeReceiveOffload" },
	};
	struct document link = systemd_file(definition, ".link");

	put(&link, "Link", "Name", LOOKUP(definition, "set-name"));
	for (size_t i = 0; i < ELEMENTSOF(offloads); i++) {
		const struct ynode *node = LOOKUP(definition, offloads[i][0]);

		if (node)
			put_text(&link, "Link", offloads[i][1], is_on(node, false) ? "true" : "false", node);
	}
	if (is_on(LOOKUP(definition, "wakeonlan"), false) ||
	    (link.lines.n > 0 && streq(link.lines.at[link.lines.n - 1].section, "Link")))
		VEC_PUSH(netplan->systemd, link);
}

static void render_for_networkd(struct netplan *netplan, const struct definition *definition)
{
	struct document network = systemd_file(definition, ".network");
	struct document netdev = { str_fmt("10-netplan-%s.netdev", definition->id->text) };

	if (is_on(LOOKUP(definition, "dhcp4"), false)) {
		put_text(&network, "Network", "DHCP", "ipv4", definition->id);
		/* UseMTU is on by default in netplan, and off in networkd. */
		if (is_on(LOOKUP(definition, "dhcp4-overrides", "use-mtu"), true))
			put_text(&network, "DHCP", "UseMTU", "true", definition->id);
	}
	VEC_PUSH(netplan->systemd, network);
	netplan->uses_networkd = true;
	if (streq(definition->type, "ethernet"))
		return;
	put(&netdev, "NetDev", "Name", definition->id);
	put_text(&netdev, "NetDev", "Kind", definition->type, definition->id);
	put(&netdev, "NetDev", "MTUBytes", LOOKUP(definition, "mtu"));
	VEC_PUSH(netplan->systemd, netdev);
}

/* "SECTION.KEY: VALUE". On Ubuntu, this is where nmcli saves whatever netplan has no key for. */
static void pass_through(struct document *profile, const struct ynode *lines)
{
	VEC_FOREACH(pair, lines->pairs) {
		const char *key = pair->key->text, *dot = strchr(key, '.');

		if (dot)
			put(profile, str_until(key, "."), dot + 1, pair->value);
	}
}

static void render_for_network_manager(struct netplan *netplan, const struct definition *definition)
{
	struct document profile = { str_fmt("netplan-%s.nmconnection", definition->id->text) };
	bool is_infiniband = LOOKUP(definition, "infiniband-mode");
	const char *section = is_infiniband ? "infiniband" : "ethernet";
	const struct ynode *name = name_of(definition, true);

	put_text(&profile, "connection", "type", is_infiniband ? section : definition->type, definition->id);
	put(&profile, "connection", "uuid", LOOKUP(definition, "networkmanager", "uuid"));
	if (name && !streq(definition->type, "nm-device"))
		put(&profile, strpbrk(str_or(name->text, ""), "*?[") ? "match" : "connection", "interface-name", name);
	put(&profile, section, "mac-address", LOOKUP(definition, "match", "macaddress"));
	put(&profile, section, "mtu", LOOKUP(definition, "mtu"));
	if (LOOKUP(definition, "activation-mode"))
		put_text(&profile, "connection", "autoconnect", "false", definition->id);
	put_text(&profile, "ipv4", "method", is_on(LOOKUP(definition, "dhcp4"), false) ? "auto" : "manual",
		 definition->id);
	VEC_EACH(lines, values_at(definition->mappings, WORDS("networkmanager", "passthrough")))
		pass_through(&profile, lines);
	VEC_PUSH(netplan->profiles, profile);
	netplan->uses_network_manager = true;
}

void netplan_read(struct managers *managers)
{
	struct strv dirs = strv_from(WORDS("/run/netplan", "/etc/netplan", "/lib/netplan", "/usr/lib/netplan"));
	struct strv paths = conf_files(managers->host, dirs, ".yaml");
	struct netplan *netplan = &managers->netplan;
	struct reading reading = { 0 };

	if (paths.n == 0 || (!fs_exists(managers->host, "/usr/lib/systemd/system-generators/netplan") &&
			     !fs_exists(managers->host, "/lib/systemd/system-generators/netplan")))
		return;
	/* Any file may amend the others, so if one cannot be read, none of them can be trusted. */
	VEC_EACH(path, paths)
		if (!read_file(managers->host, path, &reading))
			return;
	netplan->is_known = true;
	netplan->uses_network_manager = streq(reading.renderer, "NetworkManager");
	VEC_EACH(definition, reading.definitions) {
		const struct ynode *own = LOOKUP(definition, "renderer");
		const char *renderer = own ? own->text : str_or(definition->renderer, reading.renderer);

		if (streq(definition->type, "ethernet"))
			render_link(netplan, definition);
		if (streq(renderer, "NetworkManager") || streq(definition->type, "nm-device"))
			render_for_network_manager(netplan, definition);
		else
			render_for_networkd(netplan, definition);
	}
}
