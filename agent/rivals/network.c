/* What else sets an interface's MTU or rings: systemd's .link and .network files, netplan and NetworkManager. */
#include <fnmatch.h>

#include "host/fs/conf.h"
#include "host/fs/fs.h"
#include "profile/tree.h"
#include "rivals/rivals.h"
#include "util/number.h"

/* The names of one of our values in each configuration. */
static const struct spelling {
	const char *pattern, *member;
	const char *systemd, *network_manager;
} spellings[] = {
	{ "devices.*.mtu", NULL, "MTUBytes", "mtu" },
	{ "devices.*.rings.*", "rx", "RxBufferSize", "ring-rx" },
	{ "devices.*.rings.*", "tx", "TxBufferSize", "ring-tx" },
	{ "devices.*.rings.*", "rx_mini", "RxMiniBufferSize", "ring-rx-mini" },
	{ "devices.*.rings.*", "rx_jumbo", "RxJumboBufferSize", "ring-rx-jumbo" },
};

/* An interface, as far as it is known. In an image the name is a glob, or NULL like the others. */
struct interface {
	const char *name, *driver, *address;
};

struct search {
	struct host *host;
	const struct spelling *spelling;
	struct interface interface;
	struct rivals *rivals;
};

static void add(const struct search *search, const char *value, const char *who, bool is_later)
{
	uint64_t number = 0;

	/* 0 and "auto" leave it as it is. */
	if (!streq(value, "max") && (!size_parse(value, &number, NULL) || number == 0))
		return;
	VEC_PUSH(*search->rivals, { "", constraint_exact(number ? number_format(number) : value), who, is_later });
}

/* A list of globs, which a "!" turns round. No list, or a property that is not known, stands in no rival's way. */
static bool allows(const char *list, const char *property)
{
	bool is_inverted = list && list[0] == '!';
	struct strv globs = str_split(str_or(list, "") + is_inverted, BLANKS ";");

	if (globs.n == 0 || !property)
		return true;
	VEC_EACH(glob, globs)
		if (fnmatch(glob, property, FNM_CASEFOLD) == 0 || fnmatch(property, glob, 0) == 0)
			return !is_inverted;
	return is_inverted;
}

static const char *value_in(struct conf_lines lines, const char *section, const char *key)
{
	const struct conf_line *line = conf_last(lines, section, key);

	return line ? line->value : NULL;
}

/* The same folders are searched for each setting of each interface. */
static struct strv files_like(struct host *host, const char *dir, const char *pattern)
{
	struct strv names = fs_list_cached(host, dir), paths = { 0 };

	VEC_EACH(name, names)
		if (fnmatch(pattern, name, FNM_PERIOD) == 0)
			VEC_PUSH(paths, path_join(dir, name));
	return paths;
}

/* Unknown if it matches by something that is not looked into here. */
static enum truth systemd_matches(struct conf_lines lines, const struct interface *interface)
{
	enum truth truth = TRUTH_NO; /* a file with no condition matches nothing */

	VEC_FOREACH(line, lines) {
		const char *property = NULL;

		if (!streq(line->section, "Match"))
			continue;
		if (streq(line->key, "Name"))
			property = interface->name;
		else if (streq(line->key, "Driver"))
			property = interface->driver;
		else if (str_ends_with(line->key, "MACAddress"))
			property = interface->address;
		if (!allows(line->value, property))
			return TRUTH_NO;
		truth = truth != TRUTH_UNKNOWN && (property || streq(line->value, "*")) ? TRUTH_YES : TRUTH_UNKNOWN;
	}
	return truth;
}

/* Only the first file that matches counts. udev applies a .link file before hosttune.service runs. */
static void find_systemd(const struct search *search, const char *suffix)
{
	VEC_EACH(path, conf_files(search->host, conf_dirs("systemd/network"), suffix)) {
		const struct conf_line *line;
		struct conf_lines lines = { 0 };
		enum truth matches;

		/* netplan makes these, for root alone, and is named itself. */
		if (str_after(path_base(path), "10-netplan-"))
			continue;
		conf_read(search->host, path, &lines);
		conf_read_dirs(search->host, conf_dirs(str_fmt("systemd/network/%s.d", path_base(path))), &lines);
		matches = systemd_matches(lines, &search->interface);
		line = conf_last(lines, "Link", search->spelling->systemd);
		if (matches != TRUTH_NO && line)
			add(search, line->value,
			    str_fmt("%s%s", conf_place(line), matches == TRUTH_YES ? "" : ", if it matches,"),
			    matches == TRUTH_YES && streq(suffix, ".network"));
		if (matches == TRUTH_YES)
			return;
	}
}

/* These files may hold passwords, so that only root can read them. For anyone else they are not there. */
static const char *private_text(struct host *host, const char *path)
{
	struct fs_file file;

	return fs_read_cached(host, path, &file) == 0 ? file.text : "";
}

static const char *scalar_at(const struct ynode *mapping, const char *key)
{
	const struct ynode *node = mapping ? ynode_get(mapping, key) : NULL;

	return node ? node->text : NULL;
}

/* The definitions of one kind, such as "ethernets". One without a match is named after its interface. */
static void find_netplan_definitions(const struct search *search, const struct ynode *definitions)
{
	const struct interface *interface = &search->interface;

	VEC_FOREACH(pair, definitions->pairs) {
		const char *mtu = scalar_at(pair->value, "mtu");
		const struct ynode *match = mtu ? ynode_get(pair->value, "match") : NULL;
		const char *name =
			match ? str_or(scalar_at(pair->value, "set-name"), scalar_at(match, "name")) : pair->key->text;

		if (mtu && allows(name, interface->name) && allows(scalar_at(match, "driver"), interface->driver) &&
		    allows(scalar_at(match, "macaddress"), interface->address))
			add(search, mtu, origin_format(ynode_get(pair->value, "mtu")->origin), true);
	}
}

static void find_netplan(const struct search *search)
{
	VEC_EACH(path, files_like(search->host, "/etc/netplan", "*.yaml")) {
		const struct ynode *root = NULL, *network;
		size_t nodes = 0;

		if (tree_parse(NEW_FROM(struct source, path, private_text(search->host, path)), &nodes, &root,
			       NEW(struct error)) < 0)
			continue;
		network = root ? ynode_get(root, "network") : NULL;
		for (size_t i = 0; network && i < network->pairs.n; i++)
			find_netplan_definitions(search, network->pairs.at[i].value);
	}
}

static void find_network_manager(const struct search *search)
{
	const struct interface *interface = &search->interface;

	VEC_EACH(path, files_like(search->host, "/etc/NetworkManager/system-connections", "*")) {
		struct conf_lines lines = { 0 };

		conf_parse(private_text(search->host, path), path, &lines);
		if (streq(value_in(lines, "connection", "autoconnect"), "false") ||
		    !allows(value_in(lines, "connection", "interface-name"), interface->name) ||
		    !allows(value_in(lines, "match", "interface-name"), interface->name) ||
		    !allows(value_in(lines, "match", "driver"), interface->driver) ||
		    !allows(value_in(lines, "ethernet", "mac-address"), interface->address))
			continue;
		FOREACH_WORD(section, WORDS("ethernet", "802-3-ethernet", "infiniband", "ethtool")) {
			const struct conf_line *line = conf_last(lines, section, search->spelling->network_manager);

			if (line)
				add(search, line->value, conf_place(line), true);
		}
	}
}

/* RHEL's older files, which NetworkManager reads too. */
static void find_ifcfg(const struct search *search)
{
	VEC_EACH(path, files_like(search->host, "/etc/sysconfig/network-scripts", "ifcfg-*")) {
		struct conf_lines lines = { 0 };
		const struct conf_line *mtu;

		conf_parse(strv_join(str_split(private_text(search->host, path), "\"'"), ""), path, &lines);
		mtu = conf_last(lines, "", "MTU");
		if (mtu && !streq(value_in(lines, "", "ONBOOT"), "no") &&
		    allows(value_in(lines, "", "DEVICE"), search->interface.name) &&
		    allows(value_in(lines, "", "HWADDR"), search->interface.address))
			add(search, mtu->value, conf_place(mtu), true);
	}
}

struct rivals rivals_of_interface(struct host *host, const struct entry *entry, const char *dir)
{
	struct search search = { host, .rivals = NEW(struct rivals) };

	for (size_t i = 0; i < ELEMENTSOF(spellings); i++)
		if (streq(entry->key->pattern, spellings[i].pattern) && streq(entry->member, spellings[i].member))
			search.spelling = &spellings[i];
	if (!search.spelling)
		return *search.rivals;
	if (dir) {
		struct fs_file file;

		search.interface.name = path_base(dir);
		search.interface.driver = path_base(str_or(fs_link(host, str_fmt("%s/device/driver", dir)), ""));
		search.interface.address =
			fs_read_cached(host, path_join(dir, "address"), &file) < 0 ? NULL : str_trim(file.text);
	} else {
		search.interface =
			(struct interface){ str_after(entry->name, "netdev="), str_after(entry->name, "driver=") };
	}
	find_systemd(&search, ".link");
	find_network_manager(&search);
	if (!search.spelling->member) {
		find_systemd(&search, ".network");
		find_netplan(&search);
		find_ifcfg(&search);
	}
	return *search.rivals;
}
