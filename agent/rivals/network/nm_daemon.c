/* NetworkManager.conf and conf.d: which interfaces NetworkManager manages, and what its profiles default to. */
#include <fnmatch.h>

#include "host/system/units.h"
#include "rivals/network/managers.h"
#include "util/number.h"

static void read_file(struct managers *managers, const char *path)
{
	struct conf_lines lines = { 0 };

	/* Ubuntu leaves the wired interfaces alone until netplan hides this file. */
	if (managers->netplan.uses_network_manager &&
	    streq(path, "/usr/lib/NetworkManager/conf.d/10-globally-managed-devices.conf"))
		return;
	private_file_read(managers->host, path, &lines);
	VEC_PUSH(managers->daemon_files, lines);
}

/* Unlike systemd, NetworkManager reads folder by folder, and reads its main file just before the folder in /etc. */
void nm_daemon_read(struct managers *managers)
{
	struct strv dirs = strv_from(
		WORDS("/etc/NetworkManager/conf.d", "/run/NetworkManager/conf.d", "/usr/lib/NetworkManager/conf.d"));
	struct strv paths;

	managers->has_network_manager = unit_is_in_play(managers->host, "NetworkManager.service");
	if (!managers->has_network_manager)
		return;
	paths = conf_files(managers->host, dirs, ".conf");
	for (size_t i = dirs.n; i-- > 0;) {
		if (i == 0)
			read_file(managers, "/etc/NetworkManager/NetworkManager.conf");
		VEC_EACH(path, paths)
			if (str_after(path, dirs.at[i]))
				read_file(managers, path);
	}
}

static struct strv items_of(const char *text)
{
	struct strv items = str_split(text, ",;");

	for (size_t i = 0; i < items.n; i++)
		items.at[i] = str_trim(items.at[i]);
	return items;
}

/* Returns the value of a list, which "KEY+=" adds to and "KEY-=" takes from. */
static struct strv list_at(const struct managers *managers, const char *section, const char *key)
{
	struct strv list = { 0 };

	VEC_FOREACH(lines, managers->daemon_files) {
		VEC_FOREACH(line, *lines) {
			const char *sign = streq(line->section, section) ? str_after(line->key, key) : NULL;
			struct strv before = list, items;

			if (!sign || !str_in(sign, WORDS("", "+", "-")))
				continue;
			items = items_of(line->value);
			list = *sign == '-' ? (struct strv){ 0 } : items;
			VEC_EACH(item, before)
				if (*sign && !strv_contains(items, item))
					VEC_PUSH(list, item);
		}
	}
	return list;
}

/* One item of a device list, such as "interface-name:eth*". A bare one is a name or an address. */
static enum truth item_matches(const char *item, const struct interface *interface)
{
	const char *value = strchr(item, ':') ? strchr(item, ':') + 1 : item, *has;
	enum property property = PROPERTY_OTHER;

	if (streq(item, "*"))
		return TRUTH_YES;
	if (value == item || str_after(item, "interface-name:")) {
		property = PROPERTY_NAME;
		value += *value == '~' || *value == '=';
	} else if (str_after(item, "type:")) {
		property = PROPERTY_TYPE;
	} else if (str_after(item, "driver:")) {
		property = PROPERTY_DRIVER;
		value = str_until(value, "/");
	} else if (str_after(item, "mac:") || str_only(item, HEX_DIGITS ":")) {
		property = PROPERTY_PERMANENT_ADDRESS;
		value = address_spelling(str_or(str_after(item, "mac:"), item));
	}
	has = interface->properties[property];
	return !has ? TRUTH_UNKNOWN : fnmatch(value, has, 0) == 0 ? TRUTH_YES : TRUTH_NO;
}

/* An "except:" beats the other items. A list of only exceptions matches every interface that it does not name. */
static enum truth list_matches(struct strv list, const struct interface *interface)
{
	bool only_exceptions = list.n > 0, is_named = false, may_be_named = false, may_be_excepted = false;

	VEC_EACH(item, list) {
		const char *exception = str_after(item, "except:");
		enum truth truth = item_matches(str_or(exception, item), interface);

		/* Even an interface of unknown type is assumed not to be wireless. */
		if (str_in(exception, WORDS("type:wifi", "type:gsm", "type:cdma", "type:wwan")))
			continue;
		if (exception && truth == TRUTH_YES)
			return TRUTH_NO;
		only_exceptions &= exception != NULL;
		is_named |= truth == TRUTH_YES;
		may_be_named |= !exception && truth == TRUTH_UNKNOWN;
		may_be_excepted |= exception && truth == TRUTH_UNKNOWN;
	}
	if (is_named || only_exceptions)
		return may_be_excepted ? TRUTH_UNKNOWN : TRUTH_YES;
	return may_be_named ? TRUTH_UNKNOWN : TRUTH_NO;
}

/*
 * Returns the key's line from the first section that has the key and matches the interface, or NULL. The order is
 * [PREFIX-anything] from the last file to the first, and then [PREFIX]. Sections of one name are merged.
 */
static const struct conf_line *line_for(const struct managers *managers, const char *prefix, const char *key,
					const struct interface *interface)
{
	struct strv sections = { 0 };
	struct conf_lines all = { 0 };

	for (size_t i = managers->daemon_files.n; i-- > 0;)
		VEC_FOREACH(line, managers->daemon_files.at[i])
			if (!str_is_empty(str_after(line->section, prefix)))
				strv_add_once(&sections, line->section);
	VEC_PUSH(sections, prefix);
	VEC_FOREACH(lines, managers->daemon_files)
		VEC_FOREACH(line, *lines)
			VEC_PUSH(all, *line);

	VEC_EACH(section, sections) {
		const struct conf_line *devices = conf_last(all, section, "match-device");
		const struct conf_line *line = conf_last(all, section, key),
				       *stop = conf_last(all, section, "stop-match");

		if (devices && list_matches(items_of(devices->value), interface) != TRUTH_YES)
			continue;
		if (line || (stop && boolean_or(stop->value, false)))
			return line;
	}
	return NULL;
}

bool nm_has_plugin(const struct managers *managers, const char *name, bool by_default)
{
	struct strv plugins = list_at(managers, "main", "plugins");

	return managers->has_network_manager && (plugins.n > 0 ? strv_contains(plugins, name) : by_default);
}

bool nm_yields_to_ifupdown(const struct managers *managers)
{
	struct strv managed = list_at(managers, "ifupdown", "managed");

	return nm_has_plugin(managers, "ifupdown", false) && !(managed.n > 0 && boolean_or(managed.at[0], false));
}

enum truth nm_manages(const struct managers *managers, const struct interface *interface)
{
	enum truth is_listed = list_matches(list_at(managers, "keyfile", "unmanaged-devices"), interface);
	const struct conf_line *line = line_for(managers, "device", "managed", interface);
	bool is_managed = !interface->udev_unmanaged;

	VEC_EACH(stanza, managers->unmanaged)
		is_managed &= stanza_matches(stanza, interface) != TRUTH_YES;
	if (line)
		is_managed = boolean_or(line->value, is_managed);
	if (!is_managed || is_listed == TRUTH_YES)
		return TRUTH_NO;
	return is_listed == TRUTH_NO ? TRUTH_YES : TRUTH_UNKNOWN;
}

bool nm_makes_profile(const struct managers *managers, const struct interface *interface)
{
	return streq(interface->properties[PROPERTY_TYPE], "ethernet") &&
	       list_matches(list_at(managers, "main", "no-auto-default"), interface) == TRUTH_NO;
}

const struct conf_line *nm_default_mtu(const struct managers *managers, const struct interface *interface)
{
	bool is_infiniband = streq(interface->properties[PROPERTY_TYPE], "infiniband");

	return line_for(managers, "connection", is_infiniband ? "infiniband.mtu" : "ethernet.mtu", interface);
}
