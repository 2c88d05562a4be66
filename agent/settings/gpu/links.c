/* Whether GPUs reach each other. */
#include "host/gpu/nvidia.h"
#include "settings/gpu/check.h"
#include "util/number.h"

/* Hopper's PCIe cards report the chip's 18 links, of which their three bridges carry 12. */
#define HOPPER_LINKS 18
#define BRIDGED_LINKS 12

#define IN_MIG "it is in MIG mode, which does without peers"

/* Behind NVSwitches, on this host's bus or not, every link is wired and every GPU reaches every other. */
static bool has_fabric(struct host *host)
{
	struct pci_list gpus = nvidia_gpus(host);

	if (nvidia_board(host) != BOARD_NONE)
		return true;
	PCI_EACH_PART(gpu, gpus, host)
		if (gpus.n > 1 && gpu_try(host, gpu, NVML_FABRIC).fabric.state != NVML_FABRIC_NONE)
			return true;
	return false;
}

/*
 * Why that is not all that it should have, or NULL. NVML can call links that never came up unsupported, so all that a
 * GPU reports may be fewer than its twin has.
 */
static const char *short_of_max(struct host *host, struct pci_device *gpu, struct nvml_links links)
{
	bool is_bridged =
		links.up == BRIDGED_LINKS && links.total == HOPPER_LINKS && !links.to_switch && !has_fabric(host);
	unsigned id;

	if (links.up == 0 || (links.up < links.total && !is_bridged))
		return str_fmt("it reports %u NVLinks in all", links.total);
	id = pci_device_id(host, gpu);
	PCI_EACH_PART(twin, nvidia_gpus(host), host) {
		unsigned up = pci_device_id(host, twin) == id ? gpu_try(host, twin, NVML_LINK_COUNT).links.up : 0;

		if (up > links.up)
			return str_fmt("%s has %u", twin->name, up);
	}
	return NULL;
}

static struct finding check_links(struct expansion *expansion, struct pci_device *gpu)
{
	const struct entry *entry = expansion->entry;
	struct host *host = expansion->host;
	struct nvml_answer answer;
	struct finding finding;
	const char *lack;

	if (gpu_is_in_mig(host, gpu))
		return finding_skipped(REASON_ABSENT, IN_MIG);
	if (!gpu_check_get(host, gpu, NVML_LINK_COUNT, &answer, &finding))
		return finding;
	if (entry_is_auto(entry) ? answer.links.up == 0 && !has_fabric(host) :
				   answer.links.total == 0 && entry->required == REQUIRED_NO)
		return finding_skipped(REASON_ABSENT,
				       answer.links.total ? "none of its NVLinks is bridged" : "it reports no NVLinks");

	finding = (struct finding){ .found = number_format(answer.links.up) };
	if (entry_is_auto(entry) || constraint_holds(&entry->constraint, "max"))
		lack = short_of_max(host, gpu, answer.links);
	else
		lack = str_fmt("it reports %u NVLinks in all", answer.links.total);
	if (!lack || constraint_holds(&entry->constraint, finding.found))
		return finding;
	lack = str_also(lack, "try: nvidia-smi nvlink --status");
	if (!entry_is_auto(entry) || answer.links.to_switch || has_fabric(host))
		return finding_drift(finding.found, lack);
	/* How many bridges it was meant to have, only its owner knows. */
	return finding_doubtful(finding.found,
				str_fmt("%s: %s has %s up, but %s", entry->setting, gpu->name, finding.found, lack));
}

static struct finding check_p2p(struct expansion *expansion, struct pci_device *gpu)
{
	const struct entry *entry = expansion->entry;
	struct constraint wanted = entry_is_auto(entry) ? constraint_exact("1") : entry->constraint;
	struct finding finding = finding_skipped(REASON_ABSENT, "no other NVIDIA GPU matches");
	struct host *host = expansion->host;
	struct strv offenders = { 0 };
	const char *offence = NULL;

	if (gpu_is_in_mig(host, gpu))
		return finding_skipped(REASON_ABSENT, IN_MIG);
	if (entry_is_auto(entry) && nvidia_is_gpu(host, gpu) && host_has(host, HAS_NVML) && !has_fabric(host))
		return finding_skipped(REASON_ABSENT, "there is no NVSwitch fabric");
	PCI_EACH_PART(peer, selector_find(host, entry->name), host) {
		struct nvml_answer answer;

		if (streq(peer->name, gpu->name) || !nvidia_is_gpu(host, peer) || pci_is_passed_through(host, peer) ||
		    gpu_is_in_mig(host, peer))
			continue;
		if (!gpu_check_ask(host, gpu, (struct nvml_question){ NVML_P2P, .peer = peer->address }, &answer,
				   &finding))
			return finding;
		finding = (struct finding){ .found = answer.reaches_peer ? "true" : "false" };
		if (!constraint_holds(&wanted, answer.reaches_peer ? "1" : "0")) {
			offence = finding.found;
			VEC_PUSH(offenders, peer->name);
		}
	}
	return offence ? finding_drift(offence,
				       str_fmt("with %s; try: nvidia-smi topo -p2p r", strv_join(offenders, ", "))) :
			 finding;
}

const struct setting gpu_link_settings[] = {
	{
		DEVICE_CHECK("nvlinks"),
		.key.type = &type_number,
		.key.choices = WORDS("max", "auto"),
		.key.help =
			"How many of the GPU's NVLinks are up. max is all that it reports, or the 12 of a bridged H100 "
			"PCIe, and no fewer than a GPU of the same model has. A GPU that reports none has 0, unless "
			"required is false. auto is max where there is an NVSwitch fabric; elsewhere it skips a GPU "
			"with no link up, and only warns of one with some down. A GPU in MIG mode is skipped.",
		EACH_DEVICE(check_links),
		.asks = NVML_ASKS(LINK_COUNT) | NVML_ASKS(MIG),
		GPU_SURVEY("0"),
	},
	{
		DEVICE_CHECK("p2p"),
		.key.type = &type_boolean,
		.key.choices = WORDS("auto"),
		.key.help = "Whether the GPU can read and write each other GPU that the selector matches, those in MIG "
			    "mode aside. auto is true where there is an NVSwitch fabric, and is skipped elsewhere.",
		EACH_DEVICE(check_p2p),
		.asks = NVML_ASKS(P2P) | NVML_ASKS(MIG),
		NO_SURVEY("it belongs to pairs of GPUs, and follows from their links"),
	},
	{},
};
