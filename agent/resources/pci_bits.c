#include <linux/pci_regs.h>

#include "host/fs/fs.h"
#include "host/pci/config.h"
#include "host/system/facts.h"
#include "resources/file/file.h"
#include "resources/pci_bits.h"
#include "util/number.h"

static const struct field {
	const char *name, *lacking;
	struct pci_register reg;
	unsigned mask, shift;
} fields[] = {
	[PCI_FIELD_ASPM] = { "aspm", "it has no PCIe link", .reg = { PCI_CAPABILITY_EXPRESS, PCI_EXP_LNKCTL },
			     .mask = PCI_EXP_LNKCTL_ASPMC },
	[PCI_FIELD_ACS_REDIRECT] = { "acs", "it has no ACS", .reg = { PCI_CAPABILITY_ACS, PCI_ACS_CTRL },
				     .mask = PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_EC },
	[PCI_FIELD_READ_REQUEST] = { "mrrs", "it is not a PCIe device",
				     .reg = { PCI_CAPABILITY_EXPRESS, PCI_EXP_DEVCTL }, .mask = PCI_EXP_DEVCTL_READRQ,
				     .shift = 12 },
};

static struct pci_device *device_of(struct host *host, const struct resource *resource)
{
	return pci_find(host, str_until(resource->id, "/"));
}

static bool is_aspm(const struct resource *resource)
{
	return resource->data == &fields[PCI_FIELD_ASPM];
}

static int read_register(struct host *host, struct pci_device *device, const struct resource *resource, uint16_t *ret)
{
	const struct field *field = resource->data;
	int r = device ? pci_config_read(host, device, field->reg, ret) : -ENOENT;
	int type = r == 0 && is_aspm(resource) ? pci_config_type(host, device) : 0;

	return type == PCIE_INTEGRATED_ENDPOINT || type == PCIE_EVENT_COLLECTOR ? -EOPNOTSUPP : r;
}

static void bits_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	struct pci_device *device = device_of(host, resource);
	const struct field *field = resource->data;
	uint16_t value = 0;
	int r;

	if (device && pci_is_asleep(host, device)) {
		*finding = finding_asleep();
		return;
	}
	if (device && field == &fields[PCI_FIELD_READ_REQUEST] && pci_is_virtual_function(host, device)) {
		*finding = finding_skipped(REASON_ABSENT,
					   "an SR-IOV virtual function uses its physical function's read request size");
		return;
	}
	r = read_register(host, device, resource, &value);
	if (r == -ENOENT || r == -EOPNOTSUPP)
		*finding = finding_skipped(REASON_ABSENT, r == -ENOENT ? "the device has gone" : field->lacking);
	else if (r < 0)
		*finding = finding_unknown(pci_config_error(host, r));
	else
		finding->state = number_format((value & field->mask) >> field->shift);
}

static const char *refusal_hint(struct host *host, int error)
{
	const char *lockdown = error == -EPERM ? host_lockdown(host) : NULL;

	if (lockdown)
		return str_fmt("the kernel is in %s lockdown (Secure Boot); set this in the firmware instead",
			       lockdown);
	return error == -EPERM ? "kernel lockdown (Secure Boot) forbids such writes" : NULL;
}

static int bits_write(struct host *host, const struct resource *resource, const char *state,
		      struct write_result *result)
{
	struct pci_device *device = device_of(host, resource);
	const struct field *field = resource->data;
	uint64_t bits = number_or(state, 0) << field->shift & field->mask;
	uint16_t value = 0;
	int r = read_register(host, device, resource, &value);

	if (r < 0) {
		result->message = pci_config_error(host, r);
		return r;
	}
	r = pci_config_write(host, device, field->reg, (uint16_t)((value & ~field->mask) | bits));
	if (r < 0)
		result->message = str_also(str_fmt("cannot write its config space: %s",
						   r == -EMSGSIZE ? "only a part was taken" : errno_text(r)),
					   refusal_hint(host, r));
	else if (is_aspm(resource) && bits == 0)
		result->message =
			"cleared in Link Control directly, since the kernel's link/ files did not turn it off";
	return r;
}

/* Without ACS's redirection, devices reach each other past the IOMMU. */
static const char *bits_guard(struct host *host, const struct resource *resource, const char *state,
			      UNUSED struct changes coming)
{
	const struct pci_device *guests;
	const char *virtual;

	if (resource->data != &fields[PCI_FIELD_ACS_REDIRECT] || !streq(state, "0"))
		return NULL;
	virtual = facts_get(host, "virtual");
	if (!virtual)
		return "cannot tell whether this is a virtual machine, which needs ACS; give --fact virtual=false";
	if (streq(virtual, "true"))
		return "this is a virtual machine, which needs ACS; put the setting under 'when: {virtual: false}'";
	guests = pci_passed_through_below(host, device_of(host, resource));
	return guests ? str_fmt("%s below it is bound to vfio, and ACS is what isolates it", guests->name) : NULL;
}

/*
 * Turning ASPM off first tries the kernel's link/ files. They are on the device below the link, and act on both ends.
 */
static void bits_disturbs(struct host *host, const struct resource *resource, const char *state,
			  struct side_effects *effects)
{
	struct pci_device *device = device_of(host, resource);
	int type = device && is_aspm(resource) && streq(state, "0") ? pci_config_type(host, device) : -1;

	if (type == PCIE_ROOT_PORT || type == PCIE_DOWNSTREAM_PORT || type == PCIE_FROM_PCI_BRIDGE) {
		struct pci_list children = pci_children(host, device);

		device = children.n ? children.at[0] : NULL;
	}
	FOREACH_WORD(name, WORDS("l0s_aspm", "l1_aspm")) {
		const char *path =
			device && type >= 0 ? fs_realpath(host, str_fmt("%s/link/%s", device->dir, name)) : NULL;

		if (path)
			VEC_PUSH(*effects, { file_resource(path), "0" });
	}
}

/*
 * Registers are written after the kernel's files. ASPM goes off at a link's lower end first, and on at its upper end
 * first.
 */
static int bits_rank(struct host *host, const struct resource *resource, const char *state)
{
	struct pci_device *device = device_of(host, resource);
	int depth = device ? (int)pci_ancestors(host, device).n : 0;

	return RANK_REGISTER + (streq(state, "0") ? -depth : depth);
}

static const char *bits_shortfall(UNUSED const struct resource *resource, UNUSED const char *wanted,
				  UNUSED const char *state)
{
	return "the write was accepted but did not hold: the device, firmware or hypervisor ignores it";
}

static bool bits_from_name(UNUSED struct host *host, const char *name, struct resource *resource)
{
	struct pci_address address;

	*resource = (struct resource){ &pci_bits_kind, name };
	for (size_t i = 0; i < ELEMENTSOF(fields); i++)
		if (streq(path_base(name), fields[i].name))
			resource->data = &fields[i];
	return resource->data && pci_address_parse(path_dir(name), &address);
}

const struct resource_kind pci_bits_kind = {
	.name = "pci",
	.noun = "functions",
	.coupled = true,
	.read = bits_read,
	.write = bits_write,
	.guard = bits_guard,
	.disturbs = bits_disturbs,
	.rank = bits_rank,
	.shortfall = bits_shortfall,
	.from_name = bits_from_name,
};

struct finding finding_asleep(void)
{
	struct finding finding =
		finding_skipped(REASON_INACTIVE, "it is powered down, and reading its registers would wake it");

	finding.warning = "some devices are powered down, and were not checked; --strict makes that drift";
	return finding;
}

struct resource pci_bits_resource(const struct pci_device *device, enum pci_field field)
{
	return (struct resource){ &pci_bits_kind, str_fmt("%s/%s", device->name, fields[field].name), &fields[field] };
}

const char *pci_show_aspm(const char *state)
{
	static const char *const names[] = { "off", "L0s", "L1", "L0s L1" };

	return names[number_or(state, 0) & 3];
}

const char *pci_show_redirect(const char *state)
{
	uint64_t bits = number_or(state, 0);

	return bits ? str_fmt("on (%s)",
			      str_trim(str_fmt("%s%s%s", bits & PCI_ACS_RR ? "RR " : "", bits & PCI_ACS_CR ? "CR " : "",
					       bits & PCI_ACS_EC ? "EC" : ""))) :
		      "off";
}
