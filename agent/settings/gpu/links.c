/* A GPU's NVLinks, and its C2C links to a Grace CPU. */
#include <inttypes.h>

#include "host/gpu/nvidia.h"
#include "host/pci/twins.h"
#include "settings/gpu/check.h"
#include "util/number.h"

/* Hopper's PCIe cards report the chip's 18 links, of which their three bridges carry 12. */
#define HOPPER_LINKS 18
#define BRIDGED_LINKS 12
#define FIRST_BLACKWELL_ID 0x2900

/* Whether a twin is in MIG mode or passed to a VM. Such a GPU takes the other end of its bridges out of use too. */
static bool has_absent_twin(struct host *host, struct pci_device *gpu)
{
	bool found = false;

	PCI_EACH_PART(twin, pci_twins(host, gpu), host)
		found |= pci_is_passed_through(host, twin) || gpu_is_in_mig(host, twin);
	return found;
}

/*
 * NVML can call a link that never came up unsupported. So a GPU may have all its reported links up, and still have
 * fewer than its twins.
 */
static struct vote vote_on_links(struct host *host, struct pci_device *gpu, unsigned up)
{
	struct vote vote = { 0 };

	PCI_EACH_PART(twin, pci_twins(host, gpu), host) {
		struct nvml_answer other = gpu_try(host, twin, NVML_LINK_COUNT);

		if (other.code == NVML_SUCCESS && !gpu_is_in_mig(host, twin))
			vote_add(&vote, up, other.links.up);
	}
	return vote;
}

/*
 * Judges the vote for GPUs that are joined by bridges, and not by NVSwitches. A failed link is lost to the GPUs at both
 * its ends, so one twin that is no better is left out of the vote. And among an odd number of cards one has no bridge,
 * so that card is no worse for having no link.
 */
static bool is_worse_than_twins(struct vote vote, unsigned up)
{
	if (up > 0 && vote.better < vote.twins)
		vote.twins--;
	return vote_is_lost(vote) && !(up == 0 && vote.better == vote.twins && vote.twins % 2 == 0);
}

static struct finding check_links(struct expansion *expansion, struct pci_device *gpu)
{
	const struct entry *entry = expansion->entry;
	bool is_auto = entry_is_auto(entry), is_switched, is_whole;
	struct host *host = expansion->host;
	struct nvml_answer answer;
	struct finding finding;
	struct nvml_links links;
	struct diagnosis diagnosis;
	struct vote vote;
	const char *lack;

	if (gpu_is_in_mig(host, gpu))
		return finding_skipped(REASON_ABSENT, GPU_IN_MIG);
	if (!gpu_check_get(host, gpu, NVML_LINK_COUNT, &answer, &finding))
		return finding;
	links = answer.links;
	is_switched = links.to_switch || gpu_has_fabric(host, gpu);
	vote = is_switched || !has_absent_twin(host, gpu) ? vote_on_links(host, gpu, links.up) : (struct vote){ 0 };
	if (is_auto ? links.up == 0 && !is_switched && !is_worse_than_twins(vote, 0) :
		      links.total == 0 && entry->required == REQUIRED_NO)
		return finding_skipped(REASON_ABSENT,
				       links.total ? "none of its NVLinks is bridged" : "it reports no NVLinks");

	finding = (struct finding){ .found = number_format(links.up) };
	is_whole =
		links.up > 0 && vote.better == 0 &&
		(links.up == links.total || (links.up == BRIDGED_LINKS && links.total == HOPPER_LINKS && !is_switched));
	if ((is_whole && (is_auto || constraint_holds(&entry->constraint, "max"))) ||
	    constraint_holds(&entry->constraint, finding.found))
		return finding;
	lack = vote.better ? str_fmt("%s %" PRIu64 " NVLinks up", vote_words(vote), vote.best) :
			     str_fmt("it reports %u NVLinks in all", links.total);
	diagnosis = MEND(
		SERVICE,
		str_fmt("has %u NVLink%s up, but %s", links.up, links.up == 1 ? "" : "s",
			is_whole ? str_fmt("the profile asks for %s", entry_want(entry)) : lack),
		is_switched ?
			"end the host's jobs and restart it; if the links stay down, have the GPU's board serviced" :
			"reseat its NVLink bridges, or have the GPU serviced",
		.impact = is_switched ? IMPACT_BREAKS : IMPACT_SLOWS);
	lack = str_also(lack, "try: nvidia-smi nvlink --status");
	if (!is_auto || is_switched || is_worse_than_twins(vote, links.up))
		return finding_diagnosed(finding_drift(finding.found, lack), diagnosis);
	/* Only the owner knows how many bridges the GPU is meant to have, so this is only a warning. */
	return finding_diagnosed(finding_doubtful(finding.found, str_fmt("%s: %s has %s up, but %s", entry->setting,
									 pci_title(host, gpu), finding.found, lack)),
				 diagnosis);
}

static struct finding check_link_errors(struct expansion *expansion, struct pci_device *gpu)
{
	struct nvml_answer answer;
	struct finding finding;

	if (!gpu_check_get(expansion->host, gpu, NVML_LINK_ERRORS, &answer, &finding))
		return finding;
	if (answer.errors.uncorrected > 0)
		return finding_diagnosed(finding_drift(str_fmt("%" PRIu64 " uncorrected", answer.errors.uncorrected),
						       "a link was lost, or had to be trained again; see nvidia-smi "
						       "nvlink -e, and reset the GPU"),
					 gpu_wants_reset("has had an NVLink fail since its last reset"));
	finding = (struct finding){ .found = number_format(answer.errors.corrected) };
	if (answer.errors.corrected == 0)
		return finding;
	return finding_remark(finding.found, pci_title(expansion->host, gpu),
			      MEND(SERVICE, str_fmt("has %s corrected errors on its NVLinks, which matter if they grow",
						    finding.found)));
}

/*
 * C2C links are part of the module, so one twin with more links proves a fault. On Grace Hopper every reported link is
 * wired, so any link that is down is a fault too.
 */
static struct finding check_c2c(struct expansion *expansion, struct pci_device *gpu)
{
	const char *service = "see nvidia-smi c2c -s, and power the host off and on", *lack = NULL;
	struct host *host = expansion->host;
	struct nvml_answer answer;
	struct finding finding;
	struct vote vote = { 0 };

	if (!gpu_check_get(host, gpu, NVML_C2C, &answer, &finding))
		return finding;
	if (answer.c2c.up == 0 && !nvidia_is_on_c2c(host, gpu))
		return finding_skipped(REASON_ABSENT, "it has no C2C link");
	finding = (struct finding){ .found = str_fmt("%u links", answer.c2c.up) };
	PCI_EACH_PART(twin, pci_twins(host, gpu), host)
		vote_add(&vote, answer.c2c.up, gpu_try(host, twin, NVML_C2C).c2c.up);
	if (vote.better > 0)
		lack = str_fmt("%s %" PRIu64, vote_words(vote), vote.best);
	else if (answer.c2c.up == 0 ||
		 (answer.c2c.up < answer.c2c.total && pci_device_id(host, gpu) < FIRST_BLACKWELL_ID))
		lack = str_fmt("it reports %u in all", answer.c2c.total);
	if (lack)
		return finding_fault(finding.found, lack,
				     MEND(REBOOT,
					  str_fmt("has %u C2C links to its CPU up, but %s", answer.c2c.up, lack),
					  service, .impact = answer.c2c.up ? IMPACT_SLOWS : IMPACT_BREAKS));
	if (answer.c2c.up < answer.c2c.total)
		return finding_doubt(finding.found, pci_title(host, gpu),
				     MEND(REBOOT,
					  str_fmt("has %u of its %u C2C links up", answer.c2c.up, answer.c2c.total),
					  service));
	if (answer.c2c.errors > 0)
		return finding_remark(
			finding.found, pci_title(host, gpu),
			MEND(SERVICE,
			     str_fmt("has %" PRIu64 " corrected errors on its C2C links, which matter if they grow",
				     answer.c2c.errors)));
	return finding;
}

const struct setting gpu_link_settings[] = {
	{
		DEVICE_CHECK("nvlinks"),
		.key.type = &type_number,
		.key.choices = WORDS("max", "auto"),
		.key.help = "How many of the GPU's NVLinks are up. max is all that it reports, or the 12 of a bridged "
			    "H100 PCIe, and no fewer than a twin has. A GPU that reports none has 0, unless required "
			    "is false. auto is max where there is an NVSwitch fabric; elsewhere it is drift to have "
			    "fewer than most twins, a GPU with no link up is otherwise skipped, and one with some down "
			    "draws a warning. A GPU in MIG mode is skipped.",
		EACH_DEVICE(check_links),
		IF_WRONG(SLOWS, SERVICE),
		.asks = NVML_ASKS(LINK_COUNT) | NVML_ASKS(MIG),
		GPU_SURVEY("0"),
	},
	{
		DEVICE_CHECK("nvlink_errors"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "The error counters of the GPU's NVLinks, since its last reset. A link that was lost, or "
			    "before Blackwell had to be trained again, is drift. Errors that the link has corrected "
			    "are a warning.",
		EACH_DEVICE(check_link_errors),
		IF_WRONG(BREAKS, RESET_GPU, .fix = WATCH_IT),
		.asks = NVML_ASKS(LINK_ERRORS),
		NO_SURVEY("it counts events, and is no setting of the host"),
	},
	{
		DEVICE_CHECK("c2c"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "That the C2C links between a GPU and its Grace CPU are up, and no fewer than a twin has. "
			    "Errors that they have corrected are a warning.",
		EACH_DEVICE(check_c2c),
		IF_WRONG(SLOWS, REBOOT, .fix = WATCH_IT),
		.asks = NVML_ASKS(C2C),
		JUDGES_HEALTH,
	},
	{},
};
