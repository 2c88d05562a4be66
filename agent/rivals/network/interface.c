/* The properties by which the managers pick an interface. */
#include <fnmatch.h>
#include <linux/if_arp.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "rivals/network/network.h"
#include "util/number.h"

static void read_udev(struct host *host, struct interface *interface)
{
	const char *path = str_fmt("/run/udev/data/n%s", interface->properties[PROPERTY_INDEX]);
	struct conf_lines lines = { 0 };

	private_file_read(host, path, &lines);
	interface->properties[PROPERTY_PATH] = lines.n > 0 ? "" : NULL;
	VEC_FOREACH(line, lines) {
		if (!line->value)
			continue;
		if (streq(line->key, "E:ID_PATH"))
			interface->properties[PROPERTY_PATH] = line->value;
		else if (streq(line->key, "E:ID_NET_DRIVER"))
			interface->properties[PROPERTY_DRIVER] = line->value;
		else if (streq(line->key, "E:ID_NET_LINK_FILE"))
			interface->link_file = path_base(line->value);
		else if (streq(line->key, "E:NM_UNMANAGED"))
			interface->udev_unmanaged = boolean_or(line->value, false);
	}
}

static const char *type_of(struct host *host, const char *dir)
{
	VEC_EACH(line, str_split(fs_try_line(host, path_join(dir, "uevent")), "\n"))
		if (str_after(line, "DEVTYPE="))
			return str_after(line, "DEVTYPE=");
	return netdev_number(host, dir, "type") == ARPHRD_INFINIBAND ? "infiniband" : "ethernet";
}

const struct interface *interface_read(struct host *host, const char *dir)
{
	const char *address = fs_try_line(host, path_join(dir, "address"));
	const char *before_bond = fs_try_line(host, path_join(dir, "bonding_slave/perm_hwaddr"));
	struct interface *interface = NEW_FROM(struct interface, dir);
	const char **properties = interface->properties;
	bool is_stacked = netdev_is_stacked(host, dir);

	properties[PROPERTY_NAME] = path_base(dir);
	properties[PROPERTY_INDEX] = str_or(fs_try_line(host, path_join(dir, "ifindex")), "0");
	properties[PROPERTY_TYPE] = type_of(host, dir);
	properties[PROPERTY_KIND] = is_stacked ? properties[PROPERTY_TYPE] : "";
	interface->bus_driver = netdev_driver(host, dir);
	/* This is a guess, which read_udev() replaces if udev has recorded the driver. */
	properties[PROPERTY_DRIVER] = streq(properties[PROPERTY_TYPE], "infiniband") ? NULL : interface->bus_driver;
	if (address) {
		properties[PROPERTY_ADDRESS] = address_spelling(address);
		properties[PROPERTY_PERMANENT_ADDRESS] =
			is_stacked ? "" : address_spelling(str_or(before_bond, address));
	}
	read_udev(host, interface);
	return interface;
}

static const char *first_of(struct strv list)
{
	return list.n > 0 ? list.at[0] : NULL;
}

/* Adds what the stanza tells of the interface that it was written for. */
static void learn(struct interface *interface, const struct stanza *stanza)
{
	const char **properties = interface->properties;

	for (enum property property = 0; property < PROPERTY_OTHER; property++)
		properties[property] = str_or(properties[property], first_of(stanza_globs(stanza, property)));
	properties[PROPERTY_TYPE] = str_or(properties[PROPERTY_TYPE], str_or(properties[PROPERTY_KIND], stanza->type));
}

/* Guesses an interface's type from its name. Returns NULL if the name does not tell. */
static const char *type_by_name(const char *name)
{
	if (str_after(name, "ib"))
		return "infiniband";
	return str_matches(name, WORDS("en*", "eth*", "em[0-9]*", "p[0-9]*p[0-9]*")) ? "ethernet" :
	       str_after(name, "bond")                                               ? "bond" :
										       NULL;
}

/* The name may be a glob too. It then stands for many interfaces, of which the other glob may match only some. */
static enum truth glob_covers(const char *name, const char *glob)
{
	size_t fixed = strcspn(name, "*?[");

	if (streq(glob, name) || fnmatch(glob, name, 0) == 0)
		return TRUTH_YES;
	return name[fixed] && strncmp(name, glob, MIN(fixed, strcspn(glob, "*?["))) == 0 ? TRUTH_UNKNOWN : TRUTH_NO;
}

enum truth interface_is_selected(const struct interface *interface, const char *selector)
{
	const char *glob = str_after(selector, "netdev="), *wanted = str_after(selector, "driver=");
	const char *type = interface->properties[PROPERTY_TYPE], *driver = interface->properties[PROPERTY_DRIVER];
	bool is_infiniband = streq(type, "infiniband");

	if (glob)
		return glob_covers(interface->properties[PROPERTY_NAME], glob);
	if (*interface->properties[PROPERTY_KIND] || str_in(selector, WORDS("gpu", "nvme", "nvswitch")))
		return TRUTH_NO;
	/* ib_ipoib is not the driver of the device, which is what the selector names. */
	if (wanted && driver && !strstr(driver, "ipoib"))
		return glob_covers(str_replace_char(driver, '-', '_'), str_replace_char(wanted, '-', '_'));
	if (str_in(selector, WORDS("all", "nic")) || (is_infiniband && str_in(selector, WORDS("rdma", "infiniband"))))
		return TRUTH_YES;
	return type && streq(selector, is_infiniband ? "roce" : "infiniband") ? TRUTH_NO : TRUTH_UNKNOWN;
}

/*
 * Whether an interface of unknown type is likely a NIC's port rather than, say, a tunnel. netplan writes a .link file
 * only for a port.
 */
static bool seems_a_port(const struct stanza *stanza, const char *name)
{
	FOREACH_WORD(usual, WORDS("eth0", "ens1", "ib0"))
		if (fnmatch(name, usual, 0) == 0)
			return true;
	return str_matches(str_or(stanza->id, ""), WORDS("10-netplan-*.link")) ||
	       stanza_globs(stanza, PROPERTY_PERMANENT_ADDRESS).n > 0 || stanza_globs(stanza, PROPERTY_PATH).n > 0;
}

/* Returns the named interface as the stanzas describe it, or NULL if the selector would not match it. */
static struct interface *expected_by(struct stanzas all, const struct stanza *stanza, const char *name,
				     const char *selector)
{
	const char *glob = str_after(selector, "netdev="), *driver = str_after(selector, "driver="), *type;
	struct interface *interface = NEW(struct interface);
	const char **properties = interface->properties;
	bool is_port, is_sure = (glob && !streq(glob, "*")) || seems_a_port(stanza, name);

	if (glob && !streq(glob, name) && fnmatch(glob, name, 0) != 0)
		return NULL;
	learn(interface, stanza);
	VEC_EACH(other, all) {
		if (!strpbrk(name, "*?[") && stanza_names(other, name)) {
			learn(interface, other);
			is_sure |= seems_a_port(other, name);
		}
	}
	type = str_or(properties[PROPERTY_TYPE], type_by_name(name));
	is_port = !type || str_in(type, WORDS("ethernet", "infiniband"));
	if (!is_port && !(glob && str_in(type, WORDS("bond", "vlan"))))
		return NULL;
	if (driver && properties[PROPERTY_DRIVER] && fnmatch(properties[PROPERTY_DRIVER], driver, 0) != 0)
		return NULL;
	interface->is_doubtful = driver ? !properties[PROPERTY_DRIVER] && stanza->conditions.n > 0 : !type && !is_sure;
	properties[PROPERTY_NAME] = name;
	properties[PROPERTY_TYPE] = type;
	properties[PROPERTY_KIND] = is_port ? "" : type;
	properties[PROPERTY_DRIVER] = str_or(driver, properties[PROPERTY_DRIVER]);
	return driver || interface_is_selected(interface, selector) == TRUTH_YES ? interface : NULL;
}

struct interfaces interfaces_expected(const struct managers *managers, const char *selector)
{
	const char *own_name = str_or(str_after(selector, "netdev="), "*");
	const struct interface *interface;
	struct interfaces interfaces = { 0 };

	VEC_EACH(stanza, managers->all) {
		struct strv names = stanza_globs(stanza, PROPERTY_NAME);

		if (names.n == 0)
			VEC_PUSH(names, "*");
		VEC_EACH(name, names)
			if ((interface = expected_by(managers->all, stanza, name, selector)))
				VEC_PUSH(interfaces, interface);
	}
	/* One more interface stands for all those that no file mentions. */
	if ((interface = expected_by(managers->all, NEW(struct stanza), own_name, selector)))
		VEC_PUSH(interfaces, interface);
	return interfaces;
}
