/* Whether a device answers on the bus, and whether a driver has taken it. */
#include "host/gpu/nvidia.h"
#include "host/gpu/xid.h"
#include "host/pci/link.h"
#include "host/system/kernel_log.h"
#include "settings/gpu/check.h"
#include "settings/pci/board.h"

static struct finding unbound(const char *cause, struct diagnosis diagnosis)
{
	diagnosis.is_dead = true;
	return finding_in_state("0", finding_fault(NULL, cause, diagnosis));
}

static struct finding without_driver(struct host *host, struct pci_device *device)
{
	struct finding finding = unbound("no driver is bound to it",
					 MEND(EDIT, "has no driver", str_fmt("try: dmesg | grep %s", device->name)));
	struct diagnosis diagnosis = *finding.diagnosis;

	diagnosis.fix =
		"install or load its driver; if that is loaded, the kernel log says why it has not taken the device";
	if (nvidia_is_gpu(host, device) && !nvidia_driver_version(host))
		diagnosis = *finding_gpu_fault(NVML_NO_DRIVER).diagnosis;
	return finding_diagnosed(finding, diagnosis);
}

/* For a GPU that NVIDIA's driver has taken. NVML is asked only to find out whether the GPU fails to work anyway. */
static struct finding check_started(struct host *host, struct pci_device *gpu)
{
	int code = host_has(host, HAS_NVML) ? nvml_get(host, gpu, NVML_ALIVE).code : NVML_SUCCESS;
	const struct kernel_log *log;

	if (streq(nvidia_gpu_field(host, gpu, "GPU Excluded"), "Yes"))
		return unbound("the driver was told to leave it out, by NVreg_ExcludedGpus",
			       MEND(EDIT, "is left out by its driver, as NVreg_ExcludedGpus asks",
				    "take it out of that option, and reboot"));
	if (nvml_is_fault(code) || code == NVML_VERSION_MISMATCH)
		return finding_in_state("0", finding_gpu_fault(code));
	if (code != NVML_SUCCESS && kernel_log_read(host, &log) == 0 && xid_start_failed(log, gpu->name))
		return unbound(
			"the driver could not start it (RmInitAdapter failed)",
			MEND(REBOOT, "could not be started by its driver", "see the kernel log, and restart the host"));
	if (code == NVML_TOO_SLOW || code == NVML_NO_WORKER || code == NVML_BLOCKED)
		return finding_unknown(nvml_error(code));
	return finding_state("1", NULL);
}

static struct finding check_bound(struct expansion *expansion, struct pci_device *device)
{
	struct host *host = expansion->host;
	const char *driver = pci_driver(host, device);

	if (!pci_is_asleep(host, device) && link_is_dead(host, device)) {
		struct finding dead = finding_dead();

		dead.found = NULL;
		return finding_in_state("0", dead);
	}
	if (!driver && pci_is_virtual_function(host, device))
		return finding_skipped(REASON_INACTIVE, "it is a virtual function that nothing has taken");
	if (!driver)
		return without_driver(host, device);
	if (str_matches(driver, WORDS("nouveau", "nova*")))
		return unbound(str_fmt("%s has taken it, and CUDA needs NVIDIA's driver", driver),
			       MEND(EDIT, str_fmt("has the driver %s, on which CUDA does not run", driver),
				    str_fmt("put %s under boot.blacklist, apply, and reboot", driver)));
	if (pci_is_passed_through(host, device))
		return finding_state("1", "to vfio, for a virtual machine");
	return streq(driver, "nvidia") && nvidia_is_gpu(host, device) ? check_started(host, device) :
									finding_state("1", NULL);
}

static void expand_bound(struct expansion *expansion)
{
	devices_check(expansion);
	if (streq(expansion->entry->name, "gpu") && constraint_holds(&expansion->entry->constraint, "1"))
		claim_missing_gpus(expansion);
}

const struct setting bound_settings[] = {
	{
		DEVICE_CHECK("bound"),
		.key.type = &type_boolean,
		.key.help = "Whether the device answers on the bus, and a driver has taken it. An NVIDIA GPU's driver "
			    "must not be nouveau, and the GPU must not be lost, hang, or answer only with errors. "
			    "Under the selector gpu, on bare metal, it also counts the GPUs of an HGX or Instinct "
			    "board, and those beside each Grace CPU.",
		.expand = expand_bound,
		.check = check_bound,
		IF_WRONG(BREAKS, EDIT),
		.asks = NVML_ASKS(ALIVE),
		JUDGES_HEALTH,
	},
	{},
};
