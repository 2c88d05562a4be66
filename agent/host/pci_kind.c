/* What kind of device a function is. */
#include "host/fs.h"
#include "host/pci.h"

#define VENDOR_AMD 0x1002
#define VENDOR_INTEL 0x8086
#define VENDOR_MELLANOX 0x15b3

/* A plain VGA controller is a compute GPU or a BMC's display, and only its maker tells which. */
static bool is_compute_vga(struct host *host, struct pci_device *device)
{
	unsigned id;

	switch (pci_vendor(host, device)) {
	case PCI_VENDOR_NVIDIA:
		return true;
	case VENDOR_AMD: /* but not the ES1000, Rage XL or Radeon 7000 on older server boards */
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
		return pci_vendor(host, device) == VENDOR_AMD;
	default:
		return false;
	}
}

static bool is_infiniband(unsigned class)
{
	return class >> 8 == 0x0207 || class >> 8 == 0x0c06;
}

bool pci_is_nic(struct host *host, struct pci_device *device)
{
	return pci_class(host, device) >> 16 == 0x02 || is_infiniband(pci_class(host, device));
}

/* ConnectX adapters count before their RDMA driver has loaded, so that the answer is the same all through a boot. */
bool pci_is_rdma(struct host *host, struct pci_device *device)
{
	return pci_is_nic(host, device) &&
	       (is_infiniband(pci_class(host, device)) || pci_vendor(host, device) == VENDOR_MELLANOX ||
		pci_rdma_names(host, device).n > 0);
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
