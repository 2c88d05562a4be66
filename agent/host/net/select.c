/* Which interfaces a selector matches. */
#include <fnmatch.h>
#include <net/if_arp.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "host/net/rdma.h"

/* Whether the selector matches the interface, given that it matches the interface's PCI function. */
static bool is_selected(struct host *host, const char *selector, struct pci_device *device, const char *dir)
{
	const char *glob = str_after(selector, "netdev=");

	if (rdma_is_selector(selector))
		return rdma_selects_device(host, selector, device) && rdma_selects_netdev(host, selector, dir);
	return !glob || fnmatch(glob, path_base(dir), 0) == 0;
}

static const char *bus_of(struct host *host, const char *dir)
{
	return path_base(str_or(fs_link(host, path_join(dir, "device/subsystem")), ""));
}

/* Whether the interface is neither a radio, nor a field bus, nor Xen's end of a guest's interface. */
static bool is_wired(struct host *host, const char *dir)
{
	uint64_t type = netdev_number(host, dir, "type");

	return (type == ARPHRD_ETHER || type == ARPHRD_INFINIBAND) && !netdev_is(host, dir, "wlan") &&
	       !netdev_is(host, dir, "wwan") && !streq(bus_of(host, dir), "xen-backend");
}

/* Returns the interfaces of the NICs whose device is no PCI function. virtio NICs are included, on any bus. */
static struct strv on_other_buses(struct host *host)
{
	struct strv dirs = { 0 };

	VEC_EACH_PART(name, fs_list(host, NET_CLASS_DIR), host, name) {
		const char *link = path_join(NET_CLASS_DIR, name), *target = fs_link(host, link), *dir;

		if (!target || strstr(target, "/virtual/net/") || netdev_function(host, target))
			continue;
		dir = fs_realpath(host, link);
		if (dir && netdev_has_port(host, dir) && is_wired(host, dir) && !host->fault)
			VEC_PUSH(dirs, dir);
	}
	return dirs;
}

/*
 * A BMC shows itself to its host as a USB NIC, and a BlueField has a management link too. Such a link reaches no
 * network, takes no large packets, and is not what anyone means by all the NICs.
 */
static bool is_management_link(struct host *host, const char *dir)
{
	return str_after(path_base(dir), "tmfifo_net") ||
	       str_in(netdev_driver(host, dir), WORDS("cdc_ether", "cdc_eem", "cdc_ncm", "cdc_subset", "rndis_host"));
}

static bool is_selected_elsewhere(struct host *host, const char *selector, const char *dir)
{
	const char *glob = str_after(selector, "netdev="), *driver = str_after(selector, "driver=");

	if (driver)
		return streq(str_replace_char(driver, '-', '_'), str_replace_char(netdev_driver(host, dir), '-', '_'));
	return (!glob || fnmatch(glob, path_base(dir), 0) == 0) && !is_management_link(host, dir);
}

bool netdevs_reach_past_pci(const char *selector)
{
	return str_in(selector, WORDS("all", "nic")) || str_after(selector, "driver=") ||
	       str_after(selector, "netdev=");
}

static struct strv find_selected(struct host *host, const char *selector)
{
	const char *glob = str_after(selector, "netdev=");
	bool is_named = glob && selector_name(selector);
	struct pci_list devices = selector_find(host, selector);
	struct strv dirs = { 0 }, none = { 0 };

	PCI_EACH_PART(device, devices, host) {
		VEC_EACH(dir, pci_manages_switches(host, device) ? none : netdevs_of(host, device))
			if (is_selected(host, selector, device, dir))
				VEC_PUSH(dirs, dir);
	}
	VEC_EACH(dir, rdma_is_selector(selector) ? rdma_software_carriers(host, selector) : none)
		strv_add_once(&dirs, dir);
	VEC_EACH_PART(dir, netdevs_reach_past_pci(selector) && !is_named ? on_other_buses(host) : none, host,
		      path_base(dir))
		if (is_selected_elsewhere(host, selector, dir) && !host->fault)
			strv_add_once(&dirs, dir);
	VEC_EACH_PART(link, glob ? fs_glob(host, path_join(NET_CLASS_DIR, glob)) : none, host, path_base(link)) {
		const char *dir = fs_realpath(host, link);

		if (dir && !strv_contains(dirs, dir) &&
		    (is_named ? fs_exists(host, path_join(dir, "mtu")) : netdev_is_stacked(host, dir)))
			VEC_PUSH(dirs, dir);
	}
	return dirs;
}

struct strv netdevs_select(struct host *host, const char *selector)
{
	return *MAP_ENSURE(&host->cache.netdevs, selector, find_selected(host, selector));
}

struct strv netdevs_on_nics(struct host *host)
{
	struct strv dirs = { 0 };

	VEC_EACH(dir, netdevs_select(host, "netdev=*"))
		VEC_PUSH(dirs, dir);
	VEC_EACH(dir, on_other_buses(host))
		strv_add_once(&dirs, dir);
	for (size_t i = 0; i < dirs.n; i++)
		VEC_EACH(upper, netdev_neighbours(host, dirs.at[i], "upper"))
			if (netdev_is(host, upper, "bridge") || netdev_members(host, upper).n > 0)
				strv_add_once(&dirs, upper);
	return dirs;
}
