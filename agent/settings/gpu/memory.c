/* Whether a GPU's memory can be trusted, and whether its driver wants it reset. */
#include <inttypes.h>

#include "host/gpu/amdgpu.h"
#include "host/gpu/nvidia.h"
#include "host/pci/driver_log.h"
#include "host/system/facts.h"
#include "host/system/kernel_log.h"
#include "settings/gpu/check.h"

#define RESET "drain the host, and run nvidia-smi --gpu-reset with -i and its address"
#define REPLACE "take the GPU out of service, and have it tested or replaced"
#define NOT_COUNTED "its driver counts no memory errors"
/* Before Ampere a GPU retires pages, and its table has room for 64. */
#define MOST_RETIRED_PAGES 60

static struct finding worn_out(const char *found)
{
	return finding_fault(found, NULL,
			     MEND(SERVICE, str_fmt("has bad memory that a reset will not fix (%s)", found), REPLACE));
}

static const char *until_reset(const char *found)
{
	return str_fmt("has memory that cannot be trusted until it is reset (%s)", found);
}

static struct finding awaits_reset(const char *found)
{
	return finding_diagnosed(finding_drift(found, RESET), gpu_wants_reset(until_reset(found)));
}

static struct finding amd_awaits_reset(const char *found)
{
	return finding_fault(found, NULL,
			     MEND(RESET_GPU, until_reset(found),
				  "drain the host, and reset the GPU or reboot; see: amd-smi bad-pages"));
}

static struct finding judge_nvidia_memory(const struct nvml_memory *memory)
{
	if (memory->remap_failed)
		return worn_out("remapping failed");
	if (memory->unrepairable)
		return worn_out("unrepairable memory");
	if (memory->sram_worn)
		return worn_out("too many SRAM errors");
	if (memory->retired_pages >= MOST_RETIRED_PAGES)
		return worn_out(str_fmt("%u retired pages", memory->retired_pages));
	if (memory->remap_pending)
		return awaits_reset("remapping pending");
	if (memory->retirement_pending || memory->repair_pending)
		return awaits_reset(memory->repair_pending ? "repair pending" : "page retirement pending");
	if (memory->uncorrected > 0)
		return awaits_reset(str_fmt("%" PRIu64 " uncorrected ECC errors", memory->uncorrected));
	return (struct finding){ .found = "healthy" };
}

/* Linked GPUs are reset together, and only one of them logs the start of the reset. So any GPU's report counts. */
static bool some_amdgpu_is_resetting(struct host *host)
{
	const struct kernel_log *log;

	if (kernel_log_read(host, &log) == 0)
		VEC_EACH(report, driver_log_reports(log))
			if (report->is_resetting)
				return true;
	return false;
}

/* The errors argument is NULL if the driver hangs. */
static struct finding judge_amd_memory(struct host *host, struct pci_device *gpu, const struct amdgpu_errors *errors)
{
	struct finding resetting = finding_unknown("its driver counts nothing while it resets the GPU; try again");

	if (!errors)
		return some_amdgpu_is_resetting(host) ?
			       resetting :
			       finding_fault("no answer", "its driver did not answer within --timeout",
					     MEND(REBOOT, GPU_HANGS, "restart the host", .is_dead = true));
	if (errors->pages_failed > 0)
		return worn_out(str_fmt("%u bad pages that cannot be retired", errors->pages_failed));
	if (errors->pages_pending > 0)
		return amd_awaits_reset(str_fmt("%u bad pages pending", errors->pages_pending));
	if (*errors->uncorrected)
		return amd_awaits_reset(str_fmt("uncorrected errors: %s", errors->uncorrected));
	if (errors->is_resetting || (*errors->refused && some_amdgpu_is_resetting(host)))
		return resetting;
	/* A virtual function has the older *_err_count files, even if its hypervisor does not answer for them. */
	if (str_ends_with(errors->refused, "_err_count") && streq(facts_get(host, "virtual"), "true"))
		return finding_skipped(REASON_ABSENT, "the hypervisor keeps its memory errors to itself");
	if (*errors->refused)
		return finding_fault("an error", str_fmt("its driver cannot get ras/%s from it", errors->refused),
				     MEND(REBOOT, "does not tell its driver of its memory errors",
					  "see the kernel log, and restart the host"));
	if (*errors->unread)
		return finding_unknown(errors->unread);
	if (!errors->is_counted)
		return finding_skipped(REASON_ABSENT, NOT_COUNTED);
	if (errors->deferred > 0)
		return finding_doubt("deferred errors", pci_title(host, gpu),
				     MEND(RESET_GPU,
					  str_fmt("has marked memory as poisoned %" PRIu64 " times", errors->deferred),
					  "see: amd-smi bad-pages"));
	return (struct finding){ .found = "healthy" };
}

static struct finding check_nvidia_memory(struct host *host, struct pci_device *gpu)
{
	struct nvml_answer answer = { 0 };
	struct finding failure, found;
	bool has_all;

	/* The query makes several NVML calls. A fault that one of them shows counts, even if others have failed. */
	has_all = gpu_check_get(host, gpu, NVML_MEMORY, &answer, &failure);
	found = judge_nvidia_memory(&answer.memory);
	return has_all || found.verdict == VERDICT_DIFFERS ? found : failure;
}

static void expand_memory(struct expansion *expansion)
{
	struct host *host = expansion->host;
	struct pci_list gpus = devices_won(expansion), amd = { 0 };
	struct map asked = { 0 }, answers;

	PCI_EACH_PART(gpu, gpus, host)
		if (!nvidia_is_gpu(host, gpu) && amdgpu_can_be_asked(host, gpu) && map_add(&asked, gpu->name))
			VEC_PUSH(amd, gpu);
	answers = amdgpu_errors_of(host, amd);

	PCI_EACH_PART(gpu, gpus, host) {
		struct finding finding = finding_skipped(REASON_ABSENT, NOT_COUNTED);

		if (nvidia_is_gpu(host, gpu))
			finding = check_nvidia_memory(host, gpu);
		else if (map_get(&asked, gpu->name))
			finding = judge_amd_memory(host, gpu, map_get(&answers, gpu->name));
		claim_on_device(expansion, finding_resource(finding), gpu);
	}
}

static struct finding check_inforom(struct expansion *expansion, struct pci_device *gpu)
{
	struct finding finding = { .found = "valid" };
	struct nvml_answer answer;

	if (!nvidia_inforom_was_valid(expansion->host, gpu->name)) {
		if (gpu_check_get(expansion->host, gpu, NVML_INFOROM, &answer, &finding))
			nvidia_inforom_is_valid(expansion->host, gpu->name);
	} else if (gpu_check_get(expansion->host, gpu, NVML_ALIVE, &answer, &finding)) {
		finding.message = "as found within the last hour";
	}
	return finding;
}

static struct finding recovery(unsigned action)
{
	switch (action) {
	case NVML_RECOVERY_RESET:
	case NVML_RECOVERY_DRAIN_AND_RESET:
		return finding_diagnosed(finding_drift(NULL, "the driver asks for a reset; " RESET),
					 gpu_wants_reset(GPU_ASKS_FOR_RESET));
	case NVML_RECOVERY_REBOOT:
		return finding_fault(NULL, "the driver asks for a reboot",
				     MEND(REBOOT, "needs a reboot, its driver says", "drain the host, and restart it"));
	case NVML_RECOVERY_DRAIN_P2P:
		return finding_fault(NULL, "the driver asks that all traffic between GPUs stop",
				     MEND(RELAUNCH, "cannot recover until all traffic between GPUs stops",
					  "end the host's jobs, and check again"));
	case NVML_RECOVERY_IMEX:
		return finding_fault(
			NULL, "the driver asks that the IMEX domain be recovered",
			MEND(RESTART, "waits for its IMEX domain to be recovered", "see nvidia-imex-ctl -N"));
	default:
		return finding_fault(NULL, str_fmt("the driver asks for recovery action %u", action),
				     MEND(RESET_GPU, "needs a recovery, its driver says",
					  "see GPU Recovery Action in nvidia-smi -q"));
	}
}

static struct finding check_reset(struct expansion *expansion, struct pci_device *gpu)
{
	struct nvml_answer answer;
	struct finding failure;

	if (!gpu_check_get(expansion->host, gpu, NVML_RECOVERY, &answer, &failure))
		return failure;
	return answer.number == NVML_RECOVERY_NONE ? finding_state("0", NULL) :
						     finding_in_state("1", recovery(answer.number));
}

const struct setting gpu_memory_settings[] = {
	{
		DEVICE_CHECK("memory_health"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "That the GPU has had no uncorrected memory error since it was last reset, and that no "
			    "remapping, retirement or repair of bad memory has failed or is pending. For AMD it reads "
			    "amdgpu's RAS counters and bad pages; a driver that hangs or fails at that is drift.",
		.expand = expand_memory,
		IF_WRONG(BREAKS, SERVICE),
		.reads = WORDS(PCI_DIR "/*/ras/*_err_count", PCI_DIR "/*/ras/aca_*", PCI_DIR "/*/power/runtime_status",
			       PCI_DIR "/*/ras/gpu_vram_bad_pages"),
		.asks = NVML_ASKS(MEMORY),
		JUDGES_HEALTH,
	},
	{
		DEVICE_CHECK("inforom"),
		.key.type = &type_choice,
		.key.choices = WORDS("valid"),
		.key.help = "That the checksums hold of the flash in which an NVIDIA GPU records its bad memory. "
			    "Reading that is slow, so root remembers a pass for an hour.",
		EACH_DEVICE(check_inforom),
		IF_WRONG(BREAKS, SERVICE),
		.asks = NVML_ASKS(INFOROM),
		JUDGES_HEALTH,
	},
	{
		DEVICE_CHECK("needs_reset"),
		.key.type = &type_boolean,
		.key.help = "Whether NVIDIA's driver asks for any recovery of the GPU, such as a reset or a reboot. An "
			    "older driver cannot tell, and is skipped.",
		EACH_DEVICE(check_reset),
		IF_WRONG(BREAKS, RESET_GPU),
		.asks = NVML_ASKS(RECOVERY),
		JUDGES_HEALTH,
	},
	{},
};
