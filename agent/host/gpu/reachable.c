#include "host/gpu/reachable.h"

#include <inttypes.h>

#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "util/number.h"

#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"

static struct gpu_units nvidia_units(struct host *host)
{
	bool has_driver = fs_exists(host, NVIDIA_PROC_DIR "/gpus");
	struct gpu_units units = { 0 };

	VEC_EACH(gpu, nvidia_gpus(host)) {
		const char *information = fs_try_line(host, str_fmt(NVIDIA_PROC_DIR "/gpus/%s/information", gpu->name));
		const char *minor = str_field(information, "Device Minor");

		if ((information || !has_driver) && !pci_is_passed_through(host, gpu) &&
		    !streq(str_field(information, "GPU Excluded"), "Yes"))
			VEC_PUSH(units, { gpu, str_field(information, "GPU UUID"),
					  minor ? str_fmt("/dev/nvidia%s", minor) : NULL });
	}
	return units;
}

/* The location is the bus, slot and function. A partition has its own number in place of the function. */
static struct pci_device *kfd_device(struct host *host, const char *properties)
{
	unsigned location = (unsigned)number_field(properties, "location_id");
	struct pci_address address = { (unsigned)number_field(properties, "domain"), location >> 8 & 0xff,
				       location >> 3 & 0x1f, location & 7 };
	struct pci_device *device = pci_find(host, pci_address_format(address));

	address.function = 0;
	return device && pci_is_gpu(host, device) ? device : pci_find(host, pci_address_format(address));
}

struct gpu_units kfd_units(struct host *host)
{
	struct strv nodes = fs_list(host, KFD_NODES);
	struct gpu_units units = { 0 };

	VEC_EACH(node, nodes) {
		const char *path = str_fmt(KFD_NODES "/%s/properties", node);
		struct fs_file file;
		int r = fs_read(host, path, FS_MAX_SIZE, &file);
		const char *properties;
		uint64_t id;

		if (r == -EPERM || !fs_check(host, path, r)) /* EPERM: the cgroup hides this GPU */
			continue;
		properties = file.text;
		id = number_field(properties, "unique_id");
		if (number_field(properties, "simd_count") > 0)
			VEC_PUSH(units,
				 { kfd_device(host, properties), id ? str_fmt("GPU-%016" PRIx64, id) : NULL,
				   str_fmt("/dev/dri/renderD%" PRIu64, number_field(properties, "drm_render_minor")),
				   path_dir(path) });
	}
	/* Without the driver, there are only the addresses to go by. */
	VEC_EACH(gpu, nodes.n ? (struct pci_list){ 0 } : pci_gpus(host))
		if (pci_vendor(host, gpu) == PCI_VENDOR_AMD && !pci_is_passed_through(host, gpu))
			VEC_PUSH(units, { .device = gpu });
	return units;
}

static bool has_file(struct host *host, const struct gpu_unit *unit)
{
	return unit->file && fs_stat(host, unit->file, NULL) == 0;
}

static bool any_has_file(struct host *host, struct gpu_units units)
{
	VEC_FOREACH(unit, units)
		if (has_file(host, unit))
			return true;
	return false;
}

/* access() asks the device cgroup too, and unlike open() it does not start the GPU. */
static bool is_refused(struct host *host, const char *file)
{
	return host_has(host, HAS_OUR_PROCESS) && access(file, R_OK) < 0 && errno != ENOENT;
}

static struct gpu_units those_that_open(struct host *host, struct gpu_units units)
{
	struct gpu_units kept = { 0 };

	VEC_FOREACH(unit, units)
		if (has_file(host, unit) && !is_refused(host, unit->file))
			VEC_PUSH(kept, *unit);
	return kept;
}

struct reachable_gpus reachable_units(struct host *host)
{
	struct reachable_gpus all = { nvidia_units(host), kfd_units(host) };

	/* NVIDIA's device files are made when a program first needs them. If there are none at all, assume no limit. */
	if (!any_has_file(host, all.nvidia) && !any_has_file(host, all.amd))
		return all;
	return (struct reachable_gpus){ those_that_open(host, all.nvidia), those_that_open(host, all.amd) };
}

struct pci_list reachable_gpus(struct host *host)
{
	struct reachable_gpus reachable = reachable_units(host);
	struct pci_list gpus = { 0 };

	VEC_EACH(gpu, pci_gpus(host))
		VEC_FOREACH(unit, reachable.nvidia.n ? reachable.nvidia : reachable.amd)
			if (unit->device == gpu) {
				VEC_PUSH(gpus, gpu);
				break;
			}
	return gpus.n ? gpus : pci_gpus(host);
}
