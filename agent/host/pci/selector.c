#include <fnmatch.h>

#include "host/pci/selector.h"
#include "util/utf8.h"

enum specificity {
	BY_ALL,
	BY_CLASS,
	BY_RDMA,
	BY_PROPERTY,
	BY_ADDRESS
};

static const struct class
{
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
	return selector_is_address(selector) ? BY_ADDRESS : BY_PROPERTY;
}

/* As in module names, - and _ are the same. */
static const char *driver_selector(const char *driver)
{
	return str_fmt("driver=%s", str_replace_char(driver, '-', '_'));
}

static struct strv driver_selectors(struct host *host, struct pci_device *device)
{
	const char *driver = pci_driver(host, device);

	return strv_from(WORDS(driver ? driver_selector(driver) : NULL));
}

static struct strv netdev_selectors(struct host *host, struct pci_device *device)
{
	struct strv names = pci_is_nic(host, device) ? pci_netdevs(host, device) : (struct strv){ 0 };

	for (size_t i = 0; i < names.n; i++)
		names.at[i] = str_fmt("netdev=%s", names.at[i]);
	return names;
}

static struct strv id_selectors(struct host *host, struct pci_device *device)
{
	return strv_from(WORDS(str_fmt("%04x:%04x", pci_vendor(host, device), pci_device_id(host, device))));
}

/* The devices by one property, so that a profile with a selector for each reads each only once. */
struct index {
	struct strv selectors;
	struct map lists;
};

static const struct index *index_by(struct host *host, const char *name,
				    struct strv (*selectors_of)(struct host *host, struct pci_device *device))
{
	struct index *index = map_get(&host->cache.selectors, name);
	struct pci_list all = pci_all(host);

	if (index)
		return index;
	index = NEW(struct index);
	VEC_EACH(device, all) {
		struct strv selectors = selectors_of(host, device);

		VEC_EACH(selector, selectors) {
			struct pci_list *list = map_get(&index->lists, selector);

			if (!list) {
				list = NEW(struct pci_list);
				map_set(&index->lists, selector, list);
				VEC_PUSH(index->selectors, selector);
			}
			VEC_PUSH(*list, device);
		}
	}
	map_set(&host->cache.selectors, name, index);
	return index;
}

static struct pci_list look_up(const struct index *index, const char *selector)
{
	const struct pci_list *exact = map_get(&index->lists, selector);
	size_t plain = strcspn(selector, "*?[\\");
	struct pci_list found = { 0 };
	struct map seen = { 0 };

	if (!selector[plain])
		return exact ? *exact : found;
	VEC_EACH(candidate, index->selectors) {
		const struct pci_list *list;

		if (strncmp(selector, candidate, plain) != 0 || fnmatch(selector, candidate, 0) != 0)
			continue;
		list = map_get(&index->lists, candidate);
		VEC_EACH(device, *list)
			if (map_add(&seen, device->name))
				VEC_PUSH(found, device);
	}
	return found;
}

struct pci_list selector_find(struct host *host, const char *selector)
{
	const struct class *class = find_class(selector);
	struct pci_list all = pci_all(host), found = { 0 };

	if (streq(selector, "gpu"))
		return pci_gpus(host);
	if (str_after(selector, "driver="))
		return look_up(index_by(host, "driver", driver_selectors),
			       driver_selector(selector + strlen("driver=")));
	if (str_after(selector, "netdev="))
		return look_up(index_by(host, "netdev", netdev_selectors), selector);
	if (is_id_pair(selector))
		return look_up(index_by(host, "id", id_selectors), selector);

	if (class) {
		VEC_EACH(device, all)
			if (!class->matches || class->matches(host, device))
				VEC_PUSH(found, device);
	} else if (pci_find(host, selector)) {
		VEC_PUSH(found, pci_find(host, selector));
	}
	return found;
}
