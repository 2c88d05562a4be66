#include <fnmatch.h>

#include "host/net/netdev.h"
#include "host/net/rdma.h"
#include "host/pci/pci.h"
#include "util/utf8.h"

enum specificity {
	BY_ALL,
	BY_CLASS,
	BY_RDMA,
	BY_FABRIC,
	BY_PROPERTY,
	BY_ADDRESS
};

static const struct device_class {
	const char *name;
	enum specificity rank;
	bool (*matches)(struct host *host, struct pci_device *device);
} classes[] = {
	{ "all", BY_ALL, NULL },
	{ "gpu", BY_CLASS, pci_is_gpu },
	{ "nic", BY_CLASS, pci_is_nic },
	{ "nvme", BY_CLASS, pci_is_nvme },
	{ "nvswitch", BY_CLASS, pci_is_nvswitch },
	{ "rdma", BY_RDMA, pci_is_adapter },
	{ "roce", BY_FABRIC, NULL },
	{ "infiniband", BY_FABRIC, NULL },
};

static const struct device_class *find_class(const char *name)
{
	for (size_t i = 0; i < ELEMENTSOF(classes); i++)
		if (streq(classes[i].name, name))
			return &classes[i];
	return NULL;
}

static bool is_id_pair(const char *text)
{
	return strspn(text, HEX_DIGITS) == 4 && text[4] == ':' && strlen(text) == 9 && str_only(text + 5, HEX_DIGITS);
}

static bool is_name_or_glob(const char *text)
{
	return text && *text && !strpbrk(text, "/ ") && utf8_printable(text) == text;
}

const char *selector_parse(const char *text, const char **ret_cause)
{
	const char *lower = str_lower(text), *driver = str_after(text, "driver=");
	struct strv names = { 0 };
	struct pci_address address;
	const char *nearest;

	if (find_class(lower) || is_id_pair(lower))
		return lower;
	if (pci_address_parse(text, &address))
		return pci_address_format(address);
	if (driver && str_only(driver, LETTERS DIGITS "_-."))
		return text;
	if (is_name_or_glob(str_after(text, "netdev=")) || is_name_or_glob(str_after(text, "rdma=")))
		return text;

	for (size_t i = 0; i < ELEMENTSOF(classes); i++)
		VEC_PUSH(names, classes[i].name);
	nearest = str_matches(text, WORDS("en[ops]*", "eth*", "ib[0-9p]*", "bond*")) ?
			  str_fmt("netdev=%s", text) :
			  str_nearest(text, strv_words(names));
	*ret_cause = nearest ? str_fmt("did you mean '%s'?", nearest) :
			       str_fmt("use %s, driver=NAME, netdev=GLOB, rdma=GLOB, 10de:2330 or 0000:17:00.0",
				       strv_join(names, ", "));
	return NULL;
}

bool selector_is_address(const char *selector)
{
	return !strchr(selector, '=') && strchr(selector, '.');
}

const char *selector_name(const char *selector)
{
	const char *name = str_or(str_after(selector, "netdev="), str_after(selector, "rdma="));

	return name && !strpbrk(name, "*?[") ? name : NULL;
}

int selector_rank(const char *selector)
{
	const struct device_class *class = find_class(selector);

	if (class)
		return (int)class->rank;
	return selector_is_address(selector) ? BY_ADDRESS : BY_PROPERTY;
}

/* A profile may have a selector for each interface, so the device's list of interfaces is cached. */
static bool has_interface(struct host *host, struct pci_device *device, const char *glob)
{
	struct strv names = device->interfaces ? *device->interfaces : pci_netdevs(host, device);

	if (!device->interfaces && !host->fault)
		device->interfaces = mem_copy(&names, sizeof(names));
	VEC_EACH(name, names)
		if (fnmatch(glob, name, 0) == 0)
			return true;
	return false;
}

/* For the selectors of the rank BY_PROPERTY. */
static bool has_property(struct host *host, struct pci_device *device, const char *selector)
{
	const char *driver = str_after(selector, "driver="), *glob = str_after(selector, "netdev=");

	if (glob)
		return pci_is_nic(host, device) && has_interface(host, device, glob);
	if (driver) /* As in module names, - and _ are the same. */
		return streq(str_replace_char(driver, '-', '_'),
			     str_replace_char(str_or(pci_driver(host, device), ""), '-', '_'));
	return pci_vendor(host, device) == strtoul(selector, NULL, 16) &&
	       pci_device_id(host, device) == strtoul(selector + 5, NULL, 16);
}

static struct pci_list find_by_rdma(struct host *host, const char *selector)
{
	struct strv carriers = rdma_software_carriers(host, selector);
	struct pci_list found = { 0 };

	PCI_EACH_PART(device, pci_all(host), host) {
		bool matches = rdma_selects_device(host, selector, device);

		VEC_EACH(dir, carriers.n > 0 ? netdevs_of(host, device) : carriers)
			matches |= strv_contains(carriers, dir);
		if (matches && !host->fault)
			VEC_PUSH(found, device);
	}
	return found;
}

struct pci_list selector_find(struct host *host, const char *selector)
{
	const struct device_class *class = find_class(selector);
	struct pci_list all = pci_all(host), found = { 0 };

	if (rdma_is_selector(selector))
		return find_by_rdma(host, selector);
	if (class)
		return class->matches ? pci_where(host, class->matches) : all;
	if (!selector_is_address(selector)) {
		PCI_EACH_PART(device, all, host)
			if (has_property(host, device, selector) && !host->fault)
				VEC_PUSH(found, device);
	} else if (pci_find(host, selector)) {
		VEC_PUSH(found, pci_find(host, selector));
	}
	return found;
}
