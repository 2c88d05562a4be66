#include "host/pci/twins.h"
#include "host/fs/fs.h"

struct pci_device *pci_root_port(struct host *host, struct pci_device *device)
{
	struct pci_list ports = pci_ancestors(host, device);

	return ports.n ? ports.at[ports.n - 1] : NULL;
}

bool pci_is_beside_gpu(struct host *host, struct pci_device *device)
{
	const struct pci_device *port = pci_root_port(host, device);
	bool found = false;

	PCI_EACH_PART(gpu, port ? pci_gpus(host) : (struct pci_list){ 0 }, host)
		found |= pci_root_port(host, gpu) == port;
	return found;
}

struct pci_list pci_card(struct host *host, struct pci_device *device)
{
	struct pci_address address = device->address;
	struct pci_list functions = { 0 };

	for (address.function = 0; address.function < 8; address.function++) {
		struct pci_device *function = pci_find(host, pci_address_format(address));

		if (function && !pci_is_virtual_function(host, function))
			VEC_PUSH(functions, function);
	}
	return functions;
}

/*
 * Returns a text of what twins must share besides their model. One chip is sold on cards of several kinds, which their
 * subsystem IDs tell apart.
 */
static const char *likeness(struct host *host, struct pci_device *device)
{
	const char *text = device->likeness;

	if (!text)
		text = pci_is_virtual_function(host, device) ?
			       device->name :
			       str_fmt("%s %s %u/%zu %d",
				       str_or(fs_attribute(host, device->dir, "subsystem_vendor"), ""),
				       str_or(fs_attribute(host, device->dir, "subsystem_device"), ""),
				       device->address.function, pci_card(host, device).n,
				       pci_is_gpu(host, device) || pci_is_beside_gpu(host, device));
	device->likeness = host->fault ? NULL : text;
	return text;
}

struct pci_list pci_twins(struct host *host, struct pci_device *device)
{
	unsigned class = pci_class(host, device), vendor = pci_vendor(host, device), id = pci_device_id(host, device);
	const char *own = likeness(host, device);
	struct pci_list twins = { 0 };

	/* Compare the class first: it is cached for every function already, and it tells an adapter's link layer. */
	PCI_EACH_PART(other, pci_all(host), host)
		if (!streq(other->name, device->name) && pci_class(host, other) == class &&
		    pci_vendor(host, other) == vendor && pci_device_id(host, other) == id &&
		    streq(likeness(host, other), own) && !host->fault)
			VEC_PUSH(twins, other);
	return twins;
}

struct pci_list pci_commonest_gpus(struct host *host)
{
	struct pci_list most = { 0 };
	struct map by_model = { 0 };

	PCI_EACH_PART(gpu, pci_gpus(host), host) {
		const char *model = str_fmt("%x:%x", pci_vendor(host, gpu), pci_device_id(host, gpu));
		struct pci_list *alike = MAP_ENSURE(&by_model, model, (struct pci_list){ 0 });

		if (!host->fault)
			VEC_PUSH(*alike, gpu);
		if (alike->n > most.n)
			most = *alike;
	}
	return most;
}

void vote_add(struct vote *vote, uint64_t own, uint64_t twins)
{
	vote->twins++;
	vote->better += twins > own;
	vote->best = MAX(vote->best, twins);
}

bool vote_is_lost(struct vote vote)
{
	return 2 * vote.better > vote.twins + 1;
}

const char *vote_names(struct vote vote)
{
	if (vote.better < vote.twins)
		return str_fmt("%u of its %u twins", vote.better, vote.twins);
	return vote.twins == 1 ? "its twin" : str_fmt("its %u twins", vote.twins);
}

const char *vote_words(struct vote vote)
{
	return str_fmt("%s %s", vote_names(vote), vote.better == 1 ? "has" : "have");
}
