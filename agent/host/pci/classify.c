/* What kind of device a function is. */
#include "host/fs/fs.h"
#include "host/pci/pci.h"

#define VENDOR_INTEL 0x8086

/* A plain VGA controller is a compute GPU or a BMC's display, and only its maker tells which. */
static bool is_compute_vga(struct host *host, struct pci_device *device)
{
	unsigned id;

	switch (pci_vendor(host, device)) {
	case PCI_VENDOR_NVIDIA:
		return true;
	case PCI_VENDOR_AMD: /* but not the ES1000, Rage XL or Radeon 7000 on older server boards */
		id = pci_device_id(host, device);
		return id != 0x515e && id != 0x4752 && id != 0x5159;
	case 0:
		return fs_exists(host, str_fmt("/proc/driver/nvidia/gpus/%s", device->name));
	default:
		return false;
	}
}

bool pci_is_gpu(struct host *host, struct pci_device *device)
{
	switch (pci_class(host, device) >> 8) {
	case 0x0302: /* 3D controller */
		return true;
	case 0x0300:
		return is_compute_vga(host, device);
	case 0x0380: /* other display: Instinct MI200, Data Center GPU Max */
		return pci_vendor(host, device) == VENDOR_INTEL || is_compute_vga(host, device);
	case 0x1200: /* accelerator: Instinct MI300 */
		return pci_vendor(host, device) == PCI_VENDOR_AMD;
	default:
		return false;
	}
}

bool pci_is_infiniband(struct host *host, struct pci_device *device)
{
	unsigned class = pci_class(host, device);

	return class >> 8 == 0x0207 || class >> 8 == 0x0c06;
}

bool pci_is_nic(struct host *host, struct pci_device *device)
{
	return pci_class(host, device) >> 16 == 0x02 || pci_is_infiniband(host, device);
}

bool pci_is_only_for_rdma(struct host *host, struct pci_device *device)
{
	/* EFA's device IDs are 0xefa0, 0xefa1 and so on. */
	return pci_is_infiniband(host, device) ||
	       (pci_vendor(host, device) == PCI_VENDOR_AMAZON && pci_device_id(host, device) >> 4 == 0xefa);
}

/* ConnectX adapters count before their RDMA driver has loaded, so that the answer is the same all through a boot. */
bool pci_is_rdma(struct host *host, struct pci_device *device)
{
	return pci_is_nic(host, device) &&
	       (pci_is_only_for_rdma(host, device) || pci_vendor(host, device) == PCI_VENDOR_MELLANOX ||
		pci_rdma_names(host, device).n > 0);
}

/* Reading product data is slow, and takes root. Without root, take a card with four functions to have the mark. */
static bool has_switch_mark(struct host *host, const char *slot)
{
	struct strv paths = fs_glob(host, str_fmt(PCI_DIR "/%s.?/vpd", slot));
	struct fs_file file;

	VEC_EACH(path, paths) {
		int r = fs_read(host, path, FS_MAX_SIZE, &file);

		if (r == -EACCES)
			return paths.n == 4;
		if (r == 0 && memmem(file.text, file.size, PCI_SWITCH_MARK, strlen(PCI_SWITCH_MARK)))
			return true;
	}
	return false;
}

bool pci_manages_switches(struct host *host, struct pci_device *device)
{
	const char *slot = str_until(device->name, ".");
	bool *known = map_get(&host->cache.switch_managers, slot);

	if (!known) {
		/*
		 * The chip has at least two functions, one for each switch. Only some of its functions
		 * have the mark.
		 */
		known = NEW_FROM(bool, pci_is_infiniband(host, device) && pci_find(host, str_fmt("%s.1", slot)) &&
					       has_switch_mark(host, slot));
		if (!host->fault)
			map_set(&host->cache.switch_managers, slot, known);
	}
	return *known;
}

bool pci_is_adapter(struct host *host, struct pci_device *device)
{
	return pci_is_rdma(host, device) && !pci_manages_switches(host, device);
}

bool pci_is_nvme(struct host *host, struct pci_device *device)
{
	return pci_class(host, device) >> 8 == 0x0108;
}

bool pci_is_nvswitch(struct host *host, struct pci_device *device)
{
	return pci_class(host, device) >> 8 == 0x0680 && pci_vendor(host, device) == PCI_VENDOR_NVIDIA;
}

bool pci_is_bridge(struct host *host, struct pci_device *device)
{
	return pci_class(host, device) >> 8 == 0x0604;
}

bool pci_is_passed_through(struct host *host, const struct pci_device *device)
{
	return strstr(str_or(pci_driver(host, device), ""), "vfio");
}

bool pci_is_virtual_function(struct host *host, const struct pci_device *device)
{
	return fs_link(host, str_fmt("%s/physfn", device->dir));
}

struct pci_device *pci_passed_through_below(struct host *host, struct pci_device *bridge)
{
	struct pci_device *found = NULL;

	/* Asking for the parent keeps a damaged tree from leading in a circle. */
	VEC_EACH(child, bridge ? pci_children(host, bridge) : (struct pci_list){ 0 })
		if (!found && pci_parent(host, child) == bridge)
			found = pci_is_passed_through(host, child) ? child : pci_passed_through_below(host, child);
	return found;
}

struct pci_list pci_gpus(struct host *host)
{
	return pci_where(host, pci_is_gpu);
}

int pci_gpu_index(struct host *host, struct pci_device *device)
{
	struct pci_list all = pci_all(host);
	const char *earlier;
	int index = 0;

	if (!pci_is_gpu(host, device))
		return -1;
	earlier = host_swap_fault(host, NULL);
	for (size_t i = 0; i < all.n && pci_address_order(all.at[i]->address) < pci_address_order(device->address); i++)
		index += pci_is_gpu(host, all.at[i]);
	return host_swap_fault(host, earlier) ? -1 : index;
}

int pci_gpu_index_at(struct host *host, const char *address)
{
	const char *earlier = host_swap_fault(host, NULL);
	struct pci_device *device =
		pci_address_parse(address, NEW(struct pci_address)) ? pci_find(host, address) : NULL;
	int index = device ? pci_gpu_index(host, device) : -1;

	return host_swap_fault(host, earlier) ? -1 : index;
}

const char *pci_title(struct host *host, struct pci_device *device)
{
	int index = pci_gpu_index(host, device);

	return index < 0 ? device->name : str_fmt("GPU %d (%s)", index, device->name);
}
