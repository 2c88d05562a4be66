/* The settings that change PCIe registers (ASPM, ACS redirection, the read request size), and the ASPM policy. */
#include "resources/file/paths.h"
#include "resources/pci_bits.h"
#include "settings/pci/devices.h"
#include "util/number.h"

#define DATA_DIRECT "15b3:2100"

/* Claims that a field be 0, once for each function however many devices lie below it. */
static void claim_clear(struct expansion *expansion, struct map *seen, struct pci_device *function,
			enum pci_field field, bool optional)
{
	struct claim *claim;

	if (!map_add(seen, function->name))
		return;
	claim = claim_add(expansion, pci_bits_resource(function, field), function->name);
	claim->constraint = constraint_exact("0");
	claim->show = field == PCI_FIELD_ASPM ? pci_show_aspm : pci_show_redirect;
	claim->noun = field == PCI_FIELD_ASPM ? "functions" : "ports";
	claim->optional = optional;
}

/*
 * Returns the functions at the device's end of its link. Each has its own Link Control register, and all of them
 * together decide whether the link sleeps.
 */
static struct pci_list link_end(struct host *host, struct pci_device *device)
{
	struct pci_device *port = pci_parent(host, device);
	struct pci_list siblings = port ? pci_children(host, port) : (struct pci_list){ 0 }, functions = { 0 };

	VEC_PUSH(functions, device);
	VEC_EACH(sibling, siblings)
		if (sibling != device && sibling->address.slot == device->address.slot && !pci_is_bridge(host, sibling))
			VEC_PUSH(functions, sibling);
	return functions;
}

static void expand_aspm(struct expansion *expansion)
{
	struct map seen = { 0 };

	PCI_EACH_PART(device, devices_won(expansion), expansion->host) {
		struct pci_list path = link_end(expansion->host, device);

		VEC_EACH(port, pci_ancestors(expansion->host, device))
			VEC_PUSH(path, port);
		/* Only the device itself must have a link. A plain PCI bridge on the way, for one, has none. */
		VEC_EACH(function, path)
			claim_clear(expansion, &seen, function, PCI_FIELD_ASPM, function != device);
	}
}

/*
 * Returns the ports between each of the two devices and the lowest switch that they share; none if they share no
 * switch.
 */
static struct pci_list ports_between(struct host *host, struct pci_device *device, struct pci_device *other)
{
	struct pci_list ours = pci_ancestors(host, device), theirs = pci_ancestors(host, other), ports = { 0 };
	size_t shared = 0;

	while (shared < MIN(ours.n, theirs.n) && ours.at[ours.n - 1 - shared] == theirs.at[theirs.n - 1 - shared])
		shared++;
	/* The first shared ancestor is a root port, and the second is a switch's upstream port. */
	for (size_t i = 0; shared >= 2 && i + shared < ours.n; i++)
		VEC_PUSH(ports, ours.at[i]);
	for (size_t i = 0; shared >= 2 && i + shared < theirs.n; i++)
		VEC_PUSH(ports, theirs.at[i]);
	return ports;
}

static void expand_acs_between_peers(struct expansion *expansion)
{
	static const struct diagnosis diagnosis = {
		.remedy = REMEDY_EDIT,
		.subject = "PCIe ACS",
		.problem = "sends the traffic between GPUs and RDMA adapters on one switch through the CPU",
		.fix = "if no device is passed to a virtual machine, turn ACS off in the firmware's setup; or see: "
		       "hosttune explain acs_redirect",
	};
	struct pci_list devices = devices_won(expansion);
	struct host *host = expansion->host;
	struct map seen = { 0 };

	if (selector_find(host, DATA_DIRECT).n > 0) {
		claim_absent(expansion, "ConnectX's Data Direct needs redirection on some ports; see rdma_topo");
		return;
	}
	PCI_EACH_PART(device, devices, host)
		VEC_EACH(peer, selector_find(host, pci_is_gpu(host, device) ? "rdma" : "gpu"))
			VEC_EACH(port, ports_between(host, device, peer))
				if (!pci_passed_through_below(host, port))
					claim_clear(expansion, &seen, port, PCI_FIELD_ACS_REDIRECT, true);
	VEC_EACH(claim, expansion->claims) {
		claim->want = "off";
		claim->diagnosis = &diagnosis;
	}
	if (devices.n > 0 && expansion->claims.n == 0)
		claim_absent(expansion, "no GPU shares a switch with an RDMA adapter");
}

static void expand_acs(struct expansion *expansion)
{
	struct pci_list devices;
	struct map seen = { 0 };

	if (entry_is_auto(expansion->entry)) {
		expand_acs_between_peers(expansion);
		return;
	}
	devices = devices_won(expansion);
	/* The claims are optional, since a switch's upstream port never has ACS. */
	PCI_EACH_PART(device, devices, expansion->host)
		VEC_EACH(port, pci_ancestors(expansion->host, device))
			claim_clear(expansion, &seen, port, PCI_FIELD_ACS_REDIRECT, true);
	if (devices.n > 0 && expansion->claims.n == 0)
		claim_absent(expansion, "there is no port above it");
}

static const char *discourage_acs_everywhere(const struct entry *entry)
{
	return streq(entry->name, "all") && !entry_is_auto(entry) ?
		       "this removes DMA isolation from every device; name gpu and rdma instead" :
		       NULL;
}

/* The value is stored as the register has it: n stands for 128 << n bytes. */
static const char *parse_request_size(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	uint64_t bytes = 0;

	size_parse(text, &bytes, NULL);
	for (unsigned n = 0; n <= 5; n++)
		if (bytes == 128U << n)
			return number_format(n);
	return NULL;
}

static const char *show_request_size(const char *state)
{
	return number_format(128U << (number_or(state, 0) & 7));
}

static const struct value_type type_request_size = { "request-size", "128, 256, 512, 1024, 2048 or 4096",
						     parse_request_size, show_request_size, .ordered = true };

static void expand_read_request(struct expansion *expansion)
{
	PCI_EACH_PART(device, devices_won(expansion), expansion->host)
		claim_on_device(expansion, pci_bits_resource(device, PCI_FIELD_READ_REQUEST), device);
}

const struct setting pcie_settings[] = {
	{
		DEVICE_KEY("aspm"),
		.key.type = &type_choice,
		.key.choices = WORDS("off"),
		.key.help = "PCIe link power saving, on every link from the device up to its root port. It is judged "
			    "from each function's Link Control register, which only root can read. Apply uses the "
			    "kernel's link/ files first, and clears the two bits itself only where they are still set.",
		.key.risk = "Idle links draw more power. Kernel lockdown refuses the direct write.",
		.expand = expand_aspm,
		IF_UNSET(SLOWS),
		DEVICE_SURVEY(PASSING, "off"),
		.reads = WORDS(PCI_DIR "/*/link/*"),
	},
	{
		DEVICE_KEY("acs_redirect"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto", "off"),
		.key.refuse = refuse_choice_among_others,
		.key.discourage = discourage_acs_everywhere,
		.key.help = "ACS redirection on the ports above the device, which sends GPUDirect traffic through the "
			    "root complex. Only the RR, CR and EC bits change. It fails in a virtual machine, and "
			    "above a device that is bound to vfio. auto only checks, and only the ports between a GPU "
			    "and an RDMA adapter that share a switch.",
		.key.risk = "Devices below those ports can then reach each other past the IOMMU, while its groups "
			    "still claim that they cannot. The kernel may turn it back on when it restores a port.",
		.expand = expand_acs,
		IF_UNSET(SLOWS),
		DEVICE_SURVEY(PASSING, "off"),
		/*
		 * ACS may be off only because the host has no IOMMU. Writing that to a twin that has one would weaken
		 * the twin.
		 */
		.survey.only_checked = true,
	},
	{
		DEVICE_KEY("max_read_request"),
		.key.type = &type_request_size,
		.key.help = "The largest read, in bytes, that the device asks of memory at once (MRRS).",
		.key.risk = "The register is written directly, past any limit that the kernel keeps for the platform. "
			    "A driver may set it again when it is reloaded.",
		.expand = expand_read_request,
		IF_UNSET(SLOWS),
		DEVICE_SURVEY(FOUND, "4096"),
	},
	{
		.key.pattern = "pcie.aspm_policy",
		.key.type = &type_choice,
		.key.choices = WORDS("default", "performance", "powersave", "powersupersave"),
		.key.help = "The kernel's ASPM policy for all links. performance turns ASPM off; default keeps the "
			    "firmware's choice.",
		.key.risk = "It fails where the firmware keeps control of ASPM, as on many servers; "
			    "devices.SELECTOR.aspm works there too.",
		.expand = expand_file,
		IF_UNSET(SLOWS),
		.path = ASPM_POLICY_PATH,
		SURVEY(FOUND, "default"),
	},
	{},
};
