#include "settings/gpu/check.h"
#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "host/pci/twins.h"

/*
 * Whether the GPU is alive, and all its twins fail at the same question. The error is then a quirk of the driver, and
 * no fault of the GPU.
 */
static bool is_drivers_quirk(struct host *host, struct pci_device *gpu, struct nvml_question question)
{
	bool is_answered = false;

	if (gpu_is_dead(host, gpu))
		return false;
	PCI_EACH_PART(twin, pci_twins(host, gpu), host)
		is_answered |= gpu_ask(host, twin, question, NEW(struct nvml_answer), NEW(struct finding));
	return !is_answered;
}

bool gpu_is_dead(struct host *host, struct pci_device *gpu)
{
	return host_has(host, HAS_NVML) && nvidia_is_gpu(host, gpu) &&
	       nvml_get(host, gpu, NVML_ALIVE).code != NVML_SUCCESS;
}

const char *const need_the_fabric[] = { "devices.*.p2p *", NULL };
#define NEED_THE_BOARD "devices.*.p2p *", "devices.*.nvlink* *", "devices.gpu.count", "nvidia.fabric_manager"
const char *const need_the_board[] = { NEED_THE_BOARD, "devices.nvswitch.count", NULL };
const char *const follow_a_lost_gpu[] = { NEED_THE_BOARD, "devices.gpu.bound board", NULL };

struct diagnosis gpu_wants_reset(const char *problem)
{
	return MEND(RESET_GPU, problem, "end the host's jobs, then: sudo nvidia-smi --gpu-reset -i",
		    .takes_addresses = true);
}

struct finding finding_gpu_fault(int code)
{
	static const struct {
		int code;
		enum remedy remedy;
		const char *problem, *symptom, *subject;
	} faults[] = {
		{ NVML_HANGS, REMEDY_REBOOT, GPU_HANGS, "hangs" },
		{ NVML_TIMEOUT, REMEDY_REBOOT, "does not answer its driver" },
		{ NVML_GPU_LOST, REMEDY_REBOOT, FELL_OFF, "is lost" },
		{ NVML_UNKNOWN_ERROR, REMEDY_REBOOT, "answers only with an internal error of its driver",
		  "gives errors" },
		{ NVML_NO_POWER, REMEDY_SERVICE, "lacks power" },
		{ NVML_IRQ_ISSUE, REMEDY_SERVICE, "sends interrupts that do not arrive" },
		{ NVML_BAD_INFOROM, REMEDY_SERVICE, "has a corrupt infoROM, which is its record of bad memory" },
		{ NVML_VERSION_MISMATCH, REMEDY_REBOOT, "has another version than its libraries, as after an upgrade",
		  "driver mismatch", "the loaded NVIDIA driver" },
		{ NVML_CRASHED, REMEDY_EDIT, "crashes at the first question", NULL, "NVIDIA's management library" },
		{ NVML_NO_DRIVER, REMEDY_EDIT, "is not loaded", NULL, "the NVIDIA driver" },
	};
	struct finding finding = finding_drift(NULL, nvml_error(code));
	struct diagnosis diagnosis = gpu_wants_reset(GPU_ASKS_FOR_RESET);

	for (size_t i = 0; i < ELEMENTSOF(faults); i++) {
		if (faults[i].code != code)
			continue;
		finding.symptom = faults[i].symptom;
		diagnosis = (struct diagnosis){ .remedy = faults[i].remedy,
						faults[i].problem,
						nvml_action(code),
						faults[i].subject,
						.is_dead = code != NVML_BAD_INFOROM };
	}
	diagnosis.impact = IMPACT_BREAKS;
	return finding_diagnosed(finding, diagnosis);
}

bool gpu_check_ask(struct host *host, struct pci_device *gpu, struct nvml_question question, struct nvml_answer *ret,
		   struct finding *ret_failure)
{
	ret->code = NVML_SUCCESS;
	if (gpu_ask(host, gpu, question, ret, ret_failure))
		return true;
	if (nvml_is_fault(ret->code) && !(ret->code == NVML_UNKNOWN_ERROR && is_drivers_quirk(host, gpu, question)))
		*ret_failure = finding_gpu_fault(ret->code);
	return false;
}

bool gpu_check_get(struct host *host, struct pci_device *gpu, enum nvml_query query, struct nvml_answer *ret,
		   struct finding *ret_failure)
{
	return gpu_check_ask(host, gpu, (struct nvml_question){ .query = query }, ret, ret_failure);
}

bool gpu_is_in_mig(struct host *host, struct pci_device *gpu)
{
	return gpu_try(host, gpu, NVML_MIG).mode.now;
}

bool gpu_has_fabric(struct host *host, struct pci_device *gpu)
{
	struct pci_list gpus = pci_commonest_gpus(host);
	bool found = nvidia_board(host) != BOARD_NONE;

	PCI_EACH_PART(other, gpus, host)
		found = found || (gpus.n > 1 && gpu_try(host, other, NVML_FABRIC).fabric.state != NVML_FABRIC_NONE);
	return found && gpus.n > 0 && pci_device_id(host, gpu) == pci_device_id(host, gpus.at[0]);
}

bool claim_if_no_nvidia(struct expansion *expansion)
{
	bool none = !nvidia_driver_version(expansion->host) && nvidia_gpus(expansion->host).n == 0;

	if (none)
		claim_absent(expansion, "no NVIDIA GPU");
	return none;
}

struct strv gpus_with_driver(struct host *host)
{
	return nvidia_driver_version(host) ? strv_from(WORDS("gpu")) : (struct strv){ 0 };
}

/* This uses the driver's own list of GPUs, which takes one read. Finding them on the bus takes hundreds. */
void settings_look_ahead(struct host *host, const struct profile *profile, struct strv only)
{
	struct pci_address gpu;
	struct strv names = { 0 };
	unsigned asks = 0;

	VEC_EACH(entry, profile->entries)
		if (setting_is_selected(only, entry->setting) &&
		    (!entry->name || str_in(entry->name, WORDS("gpu", "all"))))
			asks |= entry->enforce ? 0 : setting_of(entry->key)->asks;
	if (asks && host_has(host, HAS_NVML))
		names = fs_list(host, NVIDIA_PROC_DIR "/gpus");
	host_take_fault(host); /* the checks will meet the same fault, and report it */

	VEC_EACH(name, names) {
		if (!pci_address_parse(name, &gpu))
			continue;
		for (enum nvml_query query = 0; query < N_NVML_QUERIES; query++)
			if ((asks & 1U << query || query == NVML_ALIVE) &&
			    (query != NVML_INFOROM || !nvidia_inforom_was_valid(host, name)))
				nvml_look_ahead(host, gpu, (struct nvml_question){ .query = query });
	}
}
