/* The MTU that a DHCP server has given. It will most likely give the same at the next boot. */
#include "host/fs/fs.h"
#include "rivals/network/network.h"

static void assign(struct stanza *stanza, const char *mtu, const char *path)
{
	stanza_assign(stanza, "mtu", NULL, mtu, str_fmt("the DHCP server (%s)", path));
}

static void read_state(struct host *host, const char *path, const char *section, const char *key, struct stanza *stanza)
{
	struct conf_lines lines = { 0 };
	const struct conf_line *mtu;

	private_file_read(host, path, &lines);
	mtu = conf_last(lines, section, key);
	if (mtu)
		assign(stanza, mtu->value, path);
}

/* dhclient appends each lease to the file. Its script ignores an MTU of 576 or less. */
static void read_dhclient(struct host *host, const char *path, struct stanza *stanza)
{
	const char *mtu = NULL;

	VEC_EACH(line, str_lines(str_or(fs_try_line(host, path), "")))
		if (str_after(line, "lease") || strstr(line, "option interface-mtu "))
			mtu = str_after(str_trim(line), "option interface-mtu ");
	if (mtu && strtol(mtu, NULL, 10) > 576)
		assign(stanza, str_until(mtu, ";"), path);
}

void lease_of_networkd(struct host *host, const struct interface *interface, struct stanza *stanza)
{
	read_state(host, path_join("/run/systemd/netif/leases", interface->properties[PROPERTY_INDEX]), "", "MTU",
		   stanza);
}

void lease_of_network_manager(struct host *host, const struct interface *interface, struct stanza *stanza)
{
	read_state(host, path_join("/run/NetworkManager/devices", interface->properties[PROPERTY_INDEX]), "dhcp4",
		   "dhcp4.interface_mtu", stanza);
}

void lease_of_dhclient(struct host *host, const struct interface *interface, struct stanza *stanza)
{
	read_dhclient(host, str_fmt("/var/lib/dhcp/dhclient.%s.leases", interface->properties[PROPERTY_NAME]), stanza);
}
