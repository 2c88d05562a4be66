#include "host/pci_config.h"
#include "resources/file.h"
#include "resources/pci_bits.h"
#include "settings/devices.h"
#include "util/number.h"

static const char *show_aspm(const char *state)
{
	static const char *const names[] = { "off", "L0s", "L1", "L0s L1" };

	return names[number_or(state, 0) & 3];
}

/* Claims that a field be 0, once for each function however many devices lie below it. */
static struct claim *claim_clear(struct expansion *expansion, struct map *seen, struct pci_device *function,
				 enum pci_field field)
{
	struct claim *claim;

	if (!map_add(seen, function->name))
		return NULL;
	claim = claim_add(expansion, pci_bits_resource(function, field), function->name);
	claim->constraint = constraint_exact("0");
	claim->noun = "functions";
	return claim;
}

/* Every function of a device has its own Link Control, and the link sleeps by what they all say. */
static struct pci_list link_end(struct host *host, struct pci_device *device)
{
	struct pci_device *port = pci_parent(host, device);
	struct pci_list siblings = port ? pci_children(host, port) : (struct pci_list){ 0 }, functions = { 0 };

	VEC_PUSH(functions, device);
	VEC_EACH(sibling, siblings)
		if (sibling != device && sibling->address.slot == device->address.slot &&
		    pci_class(host, sibling) >> 8 != 0x0604)
			VEC_PUSH(functions, sibling);
	return functions;
}

static void expand_aspm(struct expansion *expansion)
{
	struct pci_list devices = devices_won(expansion);
	struct map seen = { 0 };

	VEC_EACH(device, devices) {
		struct pci_list path = link_end(expansion->host, device),
				ports = pci_ancestors(expansion->host, device);

		VEC_EACH(port, ports)
			VEC_PUSH(path, port);
		VEC_EACH(function, path) {
			struct claim *claim = claim_clear(expansion, &seen, function, PCI_FIELD_ASPM);

			if (claim) {
				claim->show = show_aspm;
				claim->optional = function != device; /* a plain PCI bridge on the way, say */
			}
		}
	}
}

const struct setting pcie_settings[] = {
	{
		.key.pattern = "devices.*.aspm",
		.key.name = &name_selector,
		.key.type = &type_choice,
		.key.choices = WORDS("off"),
		.key.help = "PCIe link power saving, on every link from the device up to its root port. It is judged "
			    "from each "
			    "function's Link Control register, which only root can read. Apply uses the kernel's link/ "
			    "files "
			    "first, and clears the two bits itself only where they are still set.",
		.key.risk = "Idle links draw more power. Kernel lockdown refuses the direct write.",
		.phase = PHASE_MAIN,
		.expand = expand_aspm,
	},
	{
		.key.pattern = "pcie.aspm_policy",
		.key.type = &type_choice,
		.key.choices = WORDS("default", "performance", "powersave", "powersupersave"),
		.key.help = "The kernel's ASPM policy for all links. performance turns ASPM off; default keeps the "
			    "firmware's choice.",
		.key.risk = "It fails where the firmware keeps control of ASPM, as on many servers; "
			    "devices.SELECTOR.aspm works there too.",
		.phase = PHASE_MAIN,
		.expand = expand_file,
		.path = ASPM_POLICY_PATH,
	},
	{},
};
