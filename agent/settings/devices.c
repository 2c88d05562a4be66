#include "settings/devices.h"

#include "host/selector.h"

const struct name_type name_selector = { "SELECTOR", selector_parse, false };

static bool is_required(const struct entry *entry)
{
	return entry->required == REQUIRED_BY_DEFAULT ? selector_is_address(entry->name) :
							entry->required == REQUIRED_YES;
}

struct pci_list devices_matched(struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;
	struct pci_list devices = selector_find(expansion->host, entry->name);

	if (devices.n == 0)
		claim_absent(expansion, str_fmt("no device matches %s", entry->name))->required = is_required(entry);
	return devices;
}

static struct entries stronger_entries(const struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;
	int rank = selector_rank(entry->name);
	struct entries stronger = { 0 };
	bool later = false;

	VEC_EACH(other, expansion->profile->entries) {
		if (other->key == entry->key && selector_rank(other->name) + later > rank)
			VEC_PUSH(stronger, other);
		later |= other == entry;
	}
	return stronger;
}

struct pci_list devices_won(struct expansion *expansion)
{
	struct pci_list matched = devices_matched(expansion), won = { 0 };
	struct entries stronger = matched.n ? stronger_entries(expansion) : (struct entries){ 0 };

	VEC_EACH(device, matched) {
		bool lost = false;

		VEC_EACH(other, stronger)
			lost = lost || selector_matches(expansion->host, other->name, device);
		if (!lost)
			VEC_PUSH(won, device);
	}
	return won;
}

struct claim *claim_on_device(struct expansion *expansion, struct claim *claim, struct pci_device *device)
{
	if (!*claim->target)
		claim->target = device->name;
	claim->noun = "devices";
	claim->gpu = pci_gpu_index(expansion->host, device);
	return claim;
}
