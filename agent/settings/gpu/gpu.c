/* A GPU's own switches and modes, which go through NVML. */
#include "settings/gpu/check.h"

static void expand_persistence(struct expansion *expansion)
{
	PCI_EACH_PART(gpu, devices_won(expansion), expansion->host)
		claim_on_device(expansion, gpu_resource(gpu, NVML_PERSISTENCE), gpu);
}

/* The device ids of Hopper and all later GPUs are above this; those of Ampere's with MIG are below. */
#define FIRST_HOPPER_ID 0x2300

/* The fix ends in nvidia-smi's -i and gets the GPU's address, since the command would otherwise change every GPU. */
static struct finding wrong_mode(const struct pci_device *gpu, const char *found, struct diagnosis diagnosis)
{
	diagnosis.takes_addresses = true;
	return finding_diagnosed(finding_drift(found, str_fmt("%s %s", diagnosis.fix, gpu->name)), diagnosis);
}

static struct finding check_mode(struct expansion *expansion, struct pci_device *gpu, struct nvml_mode mode,
				 const char *name, const char *option)
{
	const struct entry *entry = expansion->entry;
	struct constraint wanted = entry_is_auto(entry) ? constraint_exact("1") : entry->constraint;
	const char *now = mode.now ? "1" : "0", *next = mode.next ? "1" : "0";
	bool holds = constraint_holds(&wanted, now), will_hold = constraint_holds(&wanted, next);
	struct finding finding = { holds     ? VERDICT_HOLDS :
				   will_hold ? VERDICT_PENDING :
					       VERDICT_DIFFERS,
				   .found = type_boolean.show(now) };

	if (holds && !will_hold) {
		finding.warning = str_fmt("%s holds now for %s, but is set to change at the next reset or reboot",
					  entry->setting, pci_title(expansion->host, gpu));
		return finding_diagnosed(finding, MEND(EDIT,
						       str_fmt("is set to turn %s %s at the next reset or reboot", name,
							       mode.next ? "on" : "off"),
						       str_fmt("sudo nvidia-smi %s %s -i", option, now),
						       .takes_addresses = true));
	}
	if (!holds && !will_hold)
		return wrong_mode(gpu, finding.found,
				  MEND(REBOOT, str_fmt("has %s turned %s", name, mode.now ? "on" : "off"),
				       str_fmt("drain the host, run this, and then reboot: sudo nvidia-smi %s %d -i",
					       option, !mode.now)));
	finding.action = holds ? NULL : "reboot";
	return finding;
}

/* If NVML does not know the default, a VGA controller is taken for a workstation card, which is sold with ECC off. */
static bool is_sold_without_ecc(struct host *host, struct pci_device *gpu)
{
	struct nvml_answer usual = nvml_get(host, gpu, NVML_ECC_DEFAULT);

	return usual.code == NVML_SUCCESS ? !usual.number : pci_class(host, gpu) >> 8 == 0x0300;
}

static struct finding check_ecc(struct expansion *expansion, struct pci_device *gpu)
{
	struct nvml_answer answer;
	struct finding failure;

	if (!gpu_check_get(expansion->host, gpu, NVML_ECC, &answer, &failure))
		return failure;
	if (entry_is_auto(expansion->entry) && !answer.mode.now && is_sold_without_ecc(expansion->host, gpu))
		return (struct finding){ .found = "false", .message = "this model has ECC off unless it is turned on" };
	return check_mode(expansion, gpu, answer.mode, "error correction (ECC)", "-e");
}

static struct finding check_mig(struct expansion *expansion, struct pci_device *gpu)
{
	struct nvml_answer answer;
	struct finding finding;

	if (!gpu_check_get(expansion->host, gpu, NVML_MIG, &answer, &finding))
		return finding;
	finding = check_mode(expansion, gpu, answer.mode, "MIG", "-mig");
	if (finding.verdict == VERDICT_HOLDS || pci_device_id(expansion->host, gpu) < FIRST_HOPPER_ID)
		return finding;
	return wrong_mode(gpu, finding.found,
			  MEND(EDIT, str_fmt("has MIG turned %s", answer.mode.now ? "on" : "off"),
			       str_fmt("this GPU keeps the mode only while its driver is loaded; end its jobs, then: "
				       "sudo nvidia-smi -mig %d -i",
				       !answer.mode.now)));
}

const struct setting gpu_settings[] = {
	{
		DEVICE_KEY("persistence"),
		.key.type = &type_boolean,
		.key.help =
			"Whether the NVIDIA driver keeps the GPU initialised while nobody uses it. Without that it "
			"starts slowly, and loses its IRQs and their affinity. It is set before the IRQs are placed.",
		.key.risk = "NVIDIA prefers nvidia-persistenced, under which this already holds.",
		.phase = PHASE_PERSISTENCE,
		.expand = expand_persistence,
		IF_UNSET(SLOWS),
		GPU_SURVEY("true"),
	},
	{
		DEVICE_CHECK("ecc"),
		.key.type = &type_boolean,
		.key.choices = WORDS("auto"),
		.key.help = "Error correction for the GPU's memory. auto is true, except on a model that is sold with "
			    "it off. A change that awaits a reboot is pending.",
		EACH_DEVICE(check_ecc),
		IF_WRONG(BREAKS, REBOOT),
		.asks = NVML_ASKS(ECC),
		GPU_SURVEY("true"),
	},
	{
		DEVICE_CHECK("mig"),
		.key.type = &type_boolean,
		.key.help = "Multi-instance mode. On Ampere, a change that awaits a reboot is pending; later GPUs "
			    "forget the mode at a reboot.",
		EACH_DEVICE(check_mig),
		IF_WRONG(BREAKS, EDIT),
		.asks = NVML_ASKS(MIG),
		GPU_SURVEY("false"),
	},
	{},
};
