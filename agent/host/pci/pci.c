#include "host/pci/pci.h"

#include <stdio.h>

#include "host/fs/fs.h"
#include "util/number.h"

struct pci_cache {
	struct pci_list all;
	struct map by_name;
};

bool pci_address_parse(const char *text, struct pci_address *ret)
{
	const char *whole = strchr(text, ':') == strrchr(text, ':') ? str_fmt("0:%s", text) : text;
	struct pci_address address = { 0 };
	int length = 0;

	/* sscanf() alone would take blanks, signs and "0x". */
	sscanf(whole, "%8x:%2x:%2x.%1x%n", &address.domain, &address.bus, &address.slot, &address.function, &length);
	if (whole[length] || !str_only(whole, HEX_DIGITS ":.") || address.slot > 0x1f || address.function > 7)
		return false;
	*ret = address;
	return true;
}

const char *pci_address_format(struct pci_address address)
{
	return str_fmt("%04x:%02x:%02x.%x", address.domain, address.bus, address.slot, address.function);
}

uint64_t pci_address_order(struct pci_address address)
{
	return (uint64_t)address.domain << 16 | address.bus << 8 | address.slot << 3 | address.function;
}

static int compare_devices(const void *a, const void *b)
{
	return COMPARE(pci_address_order((*(struct pci_device *const *)a)->address),
		       pci_address_order((*(struct pci_device *const *)b)->address));
}

static struct pci_cache *cached(struct host *host)
{
	struct pci_cache *cache = host->cache.pci;

	if (cache)
		return cache;
	cache = NEW(struct pci_cache);
	VEC_EACH(name, fs_list(host, PCI_DIR)) {
		struct pci_device *device =
			NEW_FROM(struct pci_device, .name = name, .class = -1, .vendor = -1, .device = -1);

		if (!pci_address_parse(name, &device->address))
			continue;
		device->dir = path_join(PCI_DIR, name);
		VEC_PUSH(cache->all, device);
		map_set(&cache->by_name, name, device);
	}
	VEC_SORT(cache->all, compare_devices);
	host->cache.pci = cache;
	return cache;
}

struct pci_list pci_all(struct host *host)
{
	return cached(host)->all;
}

struct pci_device *pci_find(struct host *host, const char *name)
{
	return map_get(&cached(host)->by_name, name);
}

struct pci_list pci_where(struct host *host, bool (*test)(struct host *host, struct pci_device *device))
{
	struct pci_list all = pci_all(host), found = { 0 };

	VEC_EACH(device, all) {
		struct host_part part = host_part_begin(host, device->name);
		bool passes = test(host, device);

		if (host_part_end(&part) && passes)
			VEC_PUSH(found, device);
	}
	return found;
}

/* Nothing is cached after a fault, so that each caller meets the fault again. */
static unsigned read_id(struct host *host, const struct pci_device *device, const char *name, long *cache)
{
	const char *text;
	uint64_t id = 0;

	if (*cache >= 0)
		return (unsigned)*cache;
	text = fs_attribute(host, device->dir, name);
	if (text && (!number_parse_hex(text, &id) || id > 0xffffff))
		host_note_fault(host, "%s/%s does not hold a number", device->dir, name);
	*cache = host->fault ? -1 : (long)id;
	return (unsigned)id;
}

unsigned pci_class(struct host *host, struct pci_device *device)
{
	return read_id(host, device, "class", &device->class);
}

unsigned pci_vendor(struct host *host, struct pci_device *device)
{
	return read_id(host, device, "vendor", &device->vendor);
}

unsigned pci_device_id(struct host *host, struct pci_device *device)
{
	return read_id(host, device, "device", &device->device);
}

const char *pci_driver(struct host *host, const struct pci_device *device)
{
	const char *link = fs_link(host, str_fmt("%s/driver", device->dir));

	return link ? path_base(link) : NULL;
}

/* Returns the device's path under /sys/devices, which spells out the bridges above it. */
static const char *tree_path(struct host *host, struct pci_device *device)
{
	if (!device->link)
		device->link = str_or(fs_link(host, device->dir), "");
	return device->link;
}

struct pci_device *pci_parent(struct host *host, struct pci_device *device)
{
	struct pci_device *parent = pci_find(host, path_base(path_dir(tree_path(host, device))));

	/* A parent's path is shorter, which also keeps a damaged tree from leading in a circle. */
	return parent && strlen(tree_path(host, parent)) < strlen(tree_path(host, device)) ? parent : NULL;
}

struct pci_list pci_ancestors(struct host *host, struct pci_device *device)
{
	struct pci_list ancestors = { 0 };

	while ((device = pci_parent(host, device)))
		VEC_PUSH(ancestors, device);
	return ancestors;
}

struct pci_list pci_children(struct host *host, struct pci_device *bridge)
{
	struct pci_list children = { 0 };

	VEC_EACH(name, fs_list(host, bridge->dir)) {
		struct pci_device *child = pci_find(host, name);

		if (child)
			VEC_PUSH(children, child);
	}
	VEC_SORT(children, compare_devices);
	return children;
}

static bool is_suspended(struct host *host, const struct pci_device *device)
{
	return device && streq(fs_attribute(host, device->dir, "power/runtime_status"), "suspended");
}

bool pci_is_asleep(struct host *host, struct pci_device *device)
{
	/* In D3hot a function answers without waking, provided that the bridge above is awake. */
	return is_suspended(host, device) && (!streq(fs_attribute(host, device->dir, "power_state"), "D3hot") ||
					      is_suspended(host, pci_parent(host, device)));
}

struct strv pci_netdev_paths(struct host *host, const struct pci_device *device)
{
	struct strv paths = fs_glob(host, str_fmt("%s/net/*", device->dir));

	return paths.n > 0 ? paths : fs_glob(host, str_fmt("%s/virtio[0-9]*/net/*", device->dir));
}

struct strv pci_netdevs(struct host *host, const struct pci_device *device)
{
	struct strv names = pci_netdev_paths(host, device);

	for (size_t i = 0; i < names.n; i++)
		names.at[i] = path_base(names.at[i]);
	return names;
}

struct strv pci_rdma_names(struct host *host, const struct pci_device *device)
{
	return fs_list(host, str_fmt("%s/infiniband", device->dir));
}

/* sysfs hides a device that is in another namespace, but keeps the class's folder while any namespace has one. */
bool pci_has_lent(struct host *host, const struct pci_device *device, const char *class)
{
	const char *dir = path_join(device->dir, class);

	return fs_is_dir(host, dir) && fs_list(host, dir).n == 0;
}
