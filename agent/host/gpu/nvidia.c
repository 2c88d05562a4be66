#include "host/gpu/nvidia.h"
#include "host/fs/fs.h"
#include "host/pci/twins.h"
#include "host/system/facts.h"
#include "util/clock.h"
#include "util/number.h"

#define INFOROM_MEMORY_S 3600

bool nvidia_is_gpu(struct host *host, struct pci_device *device)
{
	return pci_is_gpu(host, device) &&
	       (pci_vendor(host, device) == PCI_VENDOR_NVIDIA || pci_vendor(host, device) == 0);
}

struct pci_list nvidia_gpus(struct host *host)
{
	return pci_where(host, nvidia_is_gpu);
}

/* These are the ranges of device IDs that the driver calls self-hosted, and GB10. */
bool nvidia_is_on_c2c(struct host *host, struct pci_device *device)
{
	unsigned id = nvidia_is_gpu(host, device) ? pci_device_id(host, device) : 0;

	return (id >= 0x2340 && id <= 0x237f) || (id >= 0x2940 && id <= 0x297f) || (id >= 0x31c0 && id <= 0x31ff) ||
	       id == 0x31a1 || id == 0x2e12;
}

const char *nvidia_gpu_field(struct host *host, const struct pci_device *gpu, const char *name)
{
	/* Reading the file takes the driver's lock. If the driver is stuck, nothing could end that wait. */
	if (nvml_is_stuck(host))
		return NULL;
	return str_field(fs_try_line(host, str_fmt(NVIDIA_PROC_DIR "/gpus/%s/information", gpu->name)), name);
}

const char *nvidia_driver_version(struct host *host)
{
	VEC_EACH(word, str_split(str_until(str_or(fs_text(host, NVIDIA_PROC_DIR "/version"), ""), "\n"), " "))
		if (str_only(word, DIGITS ".") && strchr(word, '.'))
			return word;
	return fs_line(host, "/sys/module/nvidia/version");
}

/* The module is large and often compressed, so read the version from the names of files installed with it. */
struct strv nvidia_installed_versions(struct host *host)
{
	static const char *const places[][2] = {
		{ "/lib/firmware/nvidia", "" },       { "/usr/src", "nvidia-" },
		{ "/var/lib/dkms/nvidia*", "" },      { "/usr/lib/*-linux-gnu", "libnvidia-ml.so." },
		{ "/usr/lib64", "libnvidia-ml.so." },
	};
	struct strv versions = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(places) && versions.n == 0; i++)
		VEC_EACH(path, fs_glob(host, str_fmt("%s/%s[0-9][0-9][0-9]*.[0-9]*", places[i][0], places[i][1])))
			strv_add_once(&versions, path_base(path) + strlen(places[i][1]));
	return versions;
}

bool nvidia_driver_is_open(struct host *host)
{
	return strstr(str_or(fs_text(host, NVIDIA_PROC_DIR "/version"), ""), "Open Kernel Module");
}

const char *nvidia_parameter(struct host *host, const char *name)
{
	return str_field(fs_text(host, NVIDIA_PROC_DIR "/params"), name);
}

bool nvidia_inforom_was_valid(struct host *host, const char *address)
{
	const char *valid_at_s = host->store->recall(host, LEARNT_INFOROMS, address);

	return valid_at_s && clock_now_ms() / 1000 - number_or(valid_at_s, 0) < INFOROM_MEMORY_S;
}

void nvidia_inforom_is_valid(struct host *host, const char *address)
{
	host->store->learn(host, LEARNT_INFOROMS, address, number_format(clock_now_ms() / 1000));
}

bool nvidia_has_switches(struct host *host)
{
	return selector_find(host, "nvswitch").n > 0 || fs_list(host, "/proc/driver/nvidia-nvswitch/devices").n > 0;
}

struct strv nvidia_switch_managers(struct host *host)
{
	struct strv paths = fs_glob(host, "/sys/class/infiniband/*/device/vpd"), marked = { 0 };

	VEC_EACH(path, paths) {
		struct fs_file file;
		int r = fs_read(host, path, FS_MAX_SIZE, &file);

		/* An adapter without product data refuses the read. */
		if (r != -EINVAL && r != -EIO && r != -ENODEV && fs_check(host, path, r) &&
		    memmem(file.text, file.size, PCI_SWITCH_MARK, strlen(PCI_SWITCH_MARK)))
			VEC_PUSH(marked, path);
	}
	return marked;
}

enum nvidia_board nvidia_board(struct host *host)
{
	struct pci_list gpus = pci_commonest_gpus(host);
	const char *model = gpus.n ? str_or(nvidia_gpu_field(host, gpus.at[0], "Model"), "") : "";

	/* A virtual machine with one GPU of a board gets it with its links turned off. */
	if (gpus.n == 1 && streq(facts_get(host, "virtual"), "true"))
		return BOARD_NONE;
	/* A workstation has one GB300, and no links. */
	if (str_matches(model, WORDS("* GB[23]00*")))
		return gpus.n > 1 ? BOARD_SUPERCHIP : BOARD_NONE;
	return str_matches(model, WORDS("* B[123]00*")) || nvidia_has_switches(host) ? BOARD_SWITCHED : BOARD_NONE;
}
