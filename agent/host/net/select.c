/* Which interfaces a selector matches. */
#include <fnmatch.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "host/net/rdma.h"

/* For an interface of a function that the selector matches. */
static bool is_selected(struct host *host, const char *selector, struct pci_device *device, const char *dir)
{
	const char *glob = str_after(selector, "netdev=");

	if (rdma_is_selector(selector))
		return rdma_selects_device(host, selector, device) && rdma_selects_netdev(host, selector, dir);
	return !glob || fnmatch(glob, path_base(dir), 0) == 0;
}

static struct strv find_selected(struct host *host, const char *selector)
{
	const char *glob = str_after(selector, "netdev=");
	struct pci_list devices = selector_find(host, selector);
	struct strv dirs = { 0 }, named = glob ? fs_glob(host, str_fmt(NET_CLASS_DIR "/%s", glob)) : dirs;

	PCI_EACH_PART(device, devices, host) {
		VEC_EACH(dir, pci_manages_switches(host, device) ? (struct strv){ 0 } : netdevs_of(host, device))
			if (is_selected(host, selector, device, dir))
				VEC_PUSH(dirs, dir);
	}
	VEC_EACH(dir, rdma_is_selector(selector) ? rdma_software_carriers(host, selector) : (struct strv){ 0 })
		strv_add_once(&dirs, dir);
	VEC_EACH_PART(link, named, host, path_base(link)) {
		const char *dir = fs_realpath(host, link);

		if (dir && !strv_contains(dirs, dir) && netdev_is_stacked(host, dir))
			VEC_PUSH(dirs, dir);
	}
	return dirs;
}

struct strv netdevs_select(struct host *host, const char *selector)
{
	return *MAP_ENSURE(&host->cache.netdevs, selector, find_selected(host, selector));
}
