#include "host/selector.h"

#include <fnmatch.h>

#include "util/utf8.h"

enum rank {
	RANK_ALL,
	RANK_CLASS,
	RANK_RDMA,
	RANK_PROPERTY,
	RANK_ADDRESS
};

static const struct class
{
	const char *name;
	enum rank rank;
	bool (*matches)(struct host *host, struct pci_device *device);
} classes[] = {
	{ "all", RANK_ALL, NULL },
	{ "gpu", RANK_CLASS, pci_is_gpu },
	{ "nic", RANK_CLASS, pci_is_nic },
	{ "nvme", RANK_CLASS, pci_is_nvme },
	{ "nvswitch", RANK_CLASS, pci_is_nvswitch },
	{ "rdma", RANK_RDMA, pci_is_rdma },
};

static const struct class *find_class(const char *name)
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

const char *selector_parse(const char *text, const char **ret_cause)
{
	const char *lower = str_lower(text), *driver = str_after(text, "driver="), *netdev = str_after(text, "netdev=");
	struct strv names = { 0 };
	struct pci_address address;
	const char *nearest;

	if (find_class(lower) || is_id_pair(lower))
		return lower;
	if (pci_address_parse(text, &address))
		return pci_address_format(address);
	if (driver && str_only(driver, LETTERS DIGITS "_-."))
		return text;
	if (netdev && *netdev && !strpbrk(netdev, "/ ") && utf8_printable(netdev) == netdev)
		return text;

	for (size_t i = 0; i < ELEMENTSOF(classes); i++)
		VEC_PUSH(names, classes[i].name);
	nearest = str_nearest(text, strv_words(names));
	*ret_cause = nearest ? str_fmt("did you mean '%s'?", nearest) :
			       str_fmt("use %s, driver=NAME, netdev=GLOB, 10de:2330 or 0000:17:00.0",
				       strv_join(names, ", "));
	return NULL;
}

bool selector_is_address(const char *selector)
{
	return !strchr(selector, '=') && strchr(selector, '.');
}

int selector_rank(const char *selector)
{
	const struct class *class = find_class(selector);

	if (class)
		return (int)class->rank;
	return selector_is_address(selector) ? RANK_ADDRESS : RANK_PROPERTY;
}

static bool has_netdev(struct host *host, struct pci_device *device, const char *pattern)
{
	struct strv names = pci_is_nic(host, device) ? pci_netdevs(host, device) : (struct strv){ 0 };

	VEC_EACH(name, names)
		if (fnmatch(pattern, name, 0) == 0)
			return true;
	return false;
}

/* As in module names, - and _ are the same. */
static bool has_driver(struct host *host, const struct pci_device *device, const char *name)
{
	const char *driver = pci_driver(host, device);

	return driver && streq(str_replace_char(driver, '-', '_'), str_replace_char(name, '-', '_'));
}

bool selector_matches(struct host *host, const char *selector, struct pci_device *device)
{
	const struct class *class = find_class(selector);

	if (class)
		return !class->matches || class->matches(host, device);
	if (str_after(selector, "driver="))
		return has_driver(host, device, strchr(selector, '=') + 1);
	if (str_after(selector, "netdev="))
		return has_netdev(host, device, strchr(selector, '=') + 1);
	if (selector_is_address(selector))
		return streq(selector, device->name);
	return pci_vendor(host, device) == strtoul(selector, NULL, 16) &&
	       pci_device_id(host, device) == strtoul(selector + 5, NULL, 16);
}

struct pci_list selector_find(struct host *host, const char *selector)
{
	struct pci_list all, found = { 0 };

	if (streq(selector, "gpu"))
		return pci_gpus(host);
	all = pci_all(host);
	VEC_EACH(device, all)
		if (selector_matches(host, selector, device))
			VEC_PUSH(found, device);
	return found;
}
