/* Whether a device answers, and a driver has taken it. */
#include "host/gpu/nvidia.h"
#include "host/gpu/xid.h"
#include "host/pci/link.h"
#include "host/system/kernel_log.h"
#include "settings/gpu/check.h"

#define GPUS_ON_A_BOARD 8
#define POWER_CYCLE "power the host off and on, and see its BMC's log"

/* NVML is asked only to tell a GPU that the driver has taken, but could not start. */
static struct finding check_started(struct host *host, struct pci_device *gpu)
{
	int code = host_has(host, HAS_NVML) ? nvml_get(host, gpu, NVML_HANDLE).code : NVML_SUCCESS;
	const struct kernel_log *log;

	if (streq(nvidia_gpu_field(host, gpu, "GPU Excluded"), "Yes"))
		return finding_state("0", "the driver was told to leave it out, by NVreg_ExcludedGpus");
	if (nvml_is_fault(code) || code == NVML_VERSION_MISMATCH)
		return finding_state("0", nvml_error(code));
	if (code != NVML_SUCCESS && kernel_log_read(host, &log) == 0 && xid_start_failed(log, gpu->name))
		return finding_state("0", "the driver could not start it (RmInitAdapter failed); see the "
					  "kernel log, and restart the host");
	if (code == NVML_NO_ANSWER || code == NVML_NO_WORKER)
		return finding_unknown(nvml_error(code));
	return finding_state("1", NULL);
}

static struct finding check_bound(struct expansion *expansion, struct pci_device *device)
{
	struct host *host = expansion->host;
	const char *driver = pci_driver(host, device);

	if (!pci_is_asleep(host, device) && link_is_dead(host, device))
		return finding_state("0", finding_dead().message);
	if (!driver && pci_is_virtual_function(host, device))
		return finding_skipped(REASON_INACTIVE, "it is a virtual function that nothing has taken");
	if (!driver)
		return finding_state("0", str_fmt("no driver has taken it; try: dmesg | grep %s", device->name));
	if (str_matches(driver, WORDS("nouveau", "nova*")))
		return finding_state(
			"0", str_fmt("%s has taken it, and CUDA needs NVIDIA's driver; put that under boot.blacklist",
				     driver));
	if (pci_is_passed_through(host, device))
		return finding_state("1", "to vfio, for a virtual machine");
	return streq(driver, "nvidia") && nvidia_is_gpu(host, device) ? check_started(host, device) :
									finding_state("1", NULL);
}

/* A GPU that the firmware has not found is nowhere to be asked. But a board has eight, and a GB200 or GB300 two. */
static void claim_missing_gpus(struct expansion *expansion)
{
	struct host *host = expansion->host;
	struct pci_list gpus = nvidia_gpus(host);
	enum nvidia_board board = nvidia_board(host);
	size_t in_group = board == BOARD_SWITCHED ? GPUS_ON_A_BOARD : board == BOARD_SUPERCHIP ? 2 : 1;

	if (host_lacks_parts(host))
		return;
	/* The driver does not load without one. */
	if (pci_gpus(host).n == 0 && (nvidia_driver_version(host) || board != BOARD_NONE)) {
		claim_finding(expansion, finding_drift("no GPU", "every GPU has left the bus; " POWER_CYCLE), "board");
	} else if (gpus.n % in_group != 0 && streq(facts_get(host, "virtual"), "false")) {
		struct finding finding = finding_drift(str_fmt("%zu GPUs", gpus.n),
						       "a GPU of this board is not on the bus; " POWER_CYCLE);

		claim_finding(expansion, finding, "board")->want = str_fmt("%zu GPUs", roundup(gpus.n, in_group));
	}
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
			    "must not be nouveau, and NVML must not call the GPU lost. Under the selector gpu, on bare "
			    "metal, it also counts the GPUs of an NVSwitch board.",
		.expand = expand_bound,
		.check = check_bound,
		.asks = NVML_ASKS(HANDLE),
		JUDGES_HEALTH,
	},
	{},
};
