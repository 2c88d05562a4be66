/* The version of a device's firmware. */
#include <ctype.h>

#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "host/net/ethtool.h"
#include "host/net/netdev.h"
#include "settings/gpu/check.h"

static const char *parse_firmware(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	return str_only(text, LETTERS DIGITS ".-_+") && isalnum((unsigned char)text[0]) && strpbrk(text, DIGITS) ?
		       text :
		       NULL;
}

static const struct value_type type_firmware = { "firmware", "a version as the device spells it", parse_firmware,
						 .ordered = true, .has_own_order = true };

static const char *firmware_of(struct host *host, struct pci_device *device)
{
	struct strv interfaces = netdevs_of(host, device);

	if (nvidia_is_gpu(host, device))
		return nvidia_gpu_field(host, device, "Video BIOS");
	FOREACH_WORD(pattern, WORDS("infiniband/*/fw_ver", "nvme/*/firmware_rev", "vbios_version")) {
		struct strv paths = fs_glob(host, str_fmt("%s/%s", device->dir, pattern));

		if (paths.n > 0)
			return fs_line(host, paths.at[0]);
	}
	return interfaces.n > 0 ? ethtool_firmware(host, interfaces.at[0]) : NULL;
}

static struct finding check_firmware(struct expansion *expansion, struct pci_device *device)
{
	const char *version = str_until(str_or(firmware_of(expansion->host, device), ""), " ,");
	struct nvml_answer answer;
	struct finding failure;

	/* NVIDIA's driver shows question marks for the VBIOS until it has started the GPU. Asking NVML starts it. */
	if (strchr(version, '?')) {
		if (!gpu_check_get(expansion->host, device, NVML_VBIOS, &answer, &failure))
			return failure;
		version = str_copy(answer.text);
	}
	if (!*version)
		return finding_skipped(REASON_ABSENT, "no driver reports its firmware's version");
	return version_holds(&expansion->entry->constraint, version) ?
		       (struct finding){ .found = version } :
		       finding_fault(version, NULL,
				     MEND(EDIT,
					  str_fmt("has the firmware %s, but the profile asks for %s", version,
						  entry_want(expansion->entry)),
					  "install that firmware with its maker's tool"));
}

const struct setting firmware_settings[] = {
	{
		DEVICE_CHECK("firmware"),
		.key.type = &type_firmware,
		.key.refuse = refuse_empty_range,
		.key.help = "The version of the firmware that is running: a GPU's VBIOS, or that of a NIC or an NVMe "
			    "drive. Only the parts that are given count, so 28.39 is any build of that release.",
		EACH_DEVICE(check_firmware),
		IF_WRONG(ADVICE, EDIT),
		DEVICE_SURVEY(FOUND, "0"),
		.reads = WORDS(PCI_DIR "/*/infiniband/*/fw_ver", PCI_DIR "/*/nvme/*/firmware_rev",
			       PCI_DIR "/*/vbios_version"),
	},
	{},
};
