#include <fnmatch.h>
#include <net/if_arp.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "host/net/rdma.h"
#include "host/system/modules.h"

enum fabric rdma_port_fabric(struct host *host, const char *dir)
{
	const char *layer = fs_attribute(host, dir, "link_layer");

	if (streq(layer, "InfiniBand"))
		return FABRIC_INFINIBAND;
	if (!streq(layer, "Ethernet"))
		return FABRIC_OTHER;
	/* iWARP and usNIC are on Ethernet too. Only a channel adapter speaks InfiniBand's transport there. */
	return streq(str_or(fs_attribute(host, path_dir(path_dir(dir)), "node_type"), "1: CA"), "1: CA") ? FABRIC_ROCE :
													   FABRIC_OTHER;
}

static bool has_netdev_of_type(struct host *host, struct pci_device *device, uint64_t type)
{
	VEC_EACH(dir, pci_netdev_paths(host, device))
		if (netdev_number(host, dir, "type") == type)
			return true;
	return false;
}

/* The members of the bonds that the function's interfaces are in. */
static struct strv fellow_members(struct host *host, const struct pci_device *device)
{
	struct strv members = { 0 };

	VEC_EACH(dir, netdevs_of(host, device))
		VEC_EACH(upper, netdev_neighbours(host, dir, "upper"))
			VEC_EACH(member, netdev_is(host, upper, "bond") ? netdev_neighbours(host, upper, "lower") :
									  (struct strv){ 0 })
				VEC_PUSH(members, member);
	return members;
}

/* Where a driver joins the ports of a bond, one of the functions has the RDMA device and the others have none. */
static struct strv names_in_bond(struct host *host, struct pci_device *device)
{
	struct strv names = { 0 };

	VEC_EACH(dir, fellow_members(host, device)) {
		struct pci_device *member = netdev_function(host, dir);

		if (member && pci_vendor(host, member) == pci_vendor(host, device) &&
		    pci_device_id(host, member) == pci_device_id(host, device))
			VEC_EACH(name, pci_rdma_names(host, member))
				strv_add_once(&names, name);
	}
	return names;
}

struct strv rdma_names(struct host *host, struct pci_device *device)
{
	struct strv own = pci_rdma_names(host, device);

	return own.n > 0 ? own : names_in_bond(host, device);
}

/*
 * Whether the function will have a RoCE port. NICs are tuned before the network starts, which may be before their RDMA
 * driver has loaded. Broadcom's and Intel's Ethernet drivers make an auxiliary device for the RDMA driver to bind to.
 * But sites that use such a NIC only for TCP often blacklist the RDMA driver.
 */
static bool expects_roce(struct host *host, struct pci_device *device)
{
	static const struct {
		const char *offer, *module;
	} drivers[] = { { "bnxt_en.rdma.*", "bnxt_re" }, { "ice.roce.*", "irdma" } };

	if (pci_vendor(host, device) == PCI_VENDOR_MELLANOX)
		return pci_class(host, device) >> 8 == 0x0200 || has_netdev_of_type(host, device, ARPHRD_ETHER);
	for (size_t i = 0; i < ELEMENTSOF(drivers); i++)
		if (fs_glob(host, path_join(device->dir, drivers[i].offer)).n > 0)
			return module_may_load(host, drivers[i].module);
	return false;
}

bool rdma_has_fabric(struct host *host, struct pci_device *device, enum fabric fabric)
{
	struct strv ports;

	if (!pci_is_nic(host, device) || pci_manages_switches(host, device))
		return false;
	ports = fs_glob(host, str_fmt("%s/infiniband/*/ports/*", device->dir));
	VEC_EACH(port, ports)
		if (rdma_port_fabric(host, port) == fabric)
			return true;
	if (ports.n > 0)
		return false;
	if (fabric == FABRIC_ROCE)
		return expects_roce(host, device);
	return pci_is_infiniband(host, device) || has_netdev_of_type(host, device, ARPHRD_INFINIBAND);
}

const char *rdma_software_netdev(struct host *host, const char *port_dir)
{
	const char *name = fs_try_line(host, str_fmt("%s/parent", path_dir(path_dir(port_dir))));

	if (!name)
		name = fs_try_line(host, str_fmt("%s/gid_attrs/ndevs/0", port_dir));
	return name ? fs_realpath(host, str_fmt(NET_CLASS_DIR "/%s", name)) : NULL;
}

static enum fabric fabric_named(const char *selector)
{
	return streq(selector, "roce") ? FABRIC_ROCE : streq(selector, "infiniband") ? FABRIC_INFINIBAND : FABRIC_OTHER;
}

bool rdma_is_selector(const char *selector)
{
	return str_after(selector, "rdma=") || fabric_named(selector) != FABRIC_OTHER;
}

bool rdma_selects_device(struct host *host, const char *selector, struct pci_device *device)
{
	const char *glob = str_after(selector, "rdma=");

	if (!glob)
		return rdma_has_fabric(host, device, fabric_named(selector));
	VEC_EACH(name, pci_is_nic(host, device) ? rdma_names(host, device) : (struct strv){ 0 })
		if (fnmatch(glob, name, 0) == 0)
			return !pci_manages_switches(host, device);
	return false;
}

bool rdma_selects_port(struct host *host, const char *selector, const char *dir)
{
	const char *glob = str_after(selector, "rdma=");

	return glob ? fnmatch(glob, path_base(path_dir(path_dir(dir))), 0) == 0 :
		      rdma_port_fabric(host, dir) == fabric_named(selector);
}

bool rdma_selects_netdev(struct host *host, const char *selector, const char *dir)
{
	enum fabric fabric = fabric_named(selector);

	return fabric == FABRIC_OTHER ||
	       netdev_number(host, dir, "type") != (fabric == FABRIC_ROCE ? ARPHRD_INFINIBAND : ARPHRD_ETHER);
}

struct strv rdma_software_carriers(struct host *host, const char *selector)
{
	struct strv carriers = { 0 };

	VEC_EACH(port, fs_glob(host, RDMA_SOFTWARE_DIR "/*/ports/*")) {
		const char *netdev = rdma_selects_port(host, selector, port) ? rdma_software_netdev(host, port) : NULL;

		VEC_EACH(dir, netdev ? netdev_stack_below(host, netdev) : (struct strv){ 0 })
			if (netdev_has_port(host, dir))
				strv_add_once(&carriers, dir);
	}
	return carriers;
}
