/* Checks on the NVIDIA driver, and on what it needs around it. */
#include "host/gpu/nvidia.h"
#include "host/fs/fs.h"
#include "host/pci/selector.h"
#include "host/system/modules.h"
#include "profile/types.h"
#include "settings/gpu/check.h"
#include "settings/versions.h"

static struct finding no_driver(void)
{
	return finding_drift(NULL, nvml_error(NVML_NO_DRIVER));
}

static bool cache_lists(const struct fs_file *cache, const char *library)
{
	return memmem(cache->text, cache->size, library, strlen(library));
}

/* In a container, or under GPU Operator, the libraries are not the linker's to know. */
static struct finding find_libraries(struct host *host)
{
	struct fs_file cache;

	if (!fs_check(host, "/etc/ld.so.cache", fs_read(host, "/etc/ld.so.cache", FS_MAX_SIZE, &cache)) ||
	    !cache_lists(&cache, "libnvidia-ml.so.1"))
		return finding_skipped(REASON_ABSENT, "the driver's libraries are not installed on the host itself");
	if (!cache_lists(&cache, "libcuda.so.1"))
		return finding_drift("no libcuda.so.1", "install the driver's compute libraries");
	if (!module_is_present(host, "nvidia_uvm") && !module_may_be_installed(host, "nvidia_uvm"))
		return finding_drift("no nvidia_uvm",
				     "CUDA cannot start without that module; install the whole driver");
	return (struct finding){ .found = "complete" };
}

static void expand_libraries(struct expansion *expansion)
{
	if (!claim_if_no_nvidia(expansion))
		claim_finding(expansion, find_libraries(expansion->host), "");
}

/* Why RDMA cannot use dma-buf, or NULL. No file tells whether the kernel can, so that goes by its version. */
static const char *dma_buf_obstacle(struct host *host)
{
	const char *release = fs_line(host, "/proc/sys/kernel/osrelease");

	if (!nvidia_driver_is_open(host))
		return "dma-buf needs the open kernel driver";
	return release && strverscmp(release, "5.12") >= 0 ? NULL : "dma-buf needs Linux 5.12";
}

static struct finding find_gpudirect(struct host *host)
{
	struct pci_list adapters = selector_find(host, "rdma");
	const char *obstacle, *message;
	size_t registered = 0;

	PCI_EACH_PART(adapter, adapters, host)
		registered += pci_rdma_names(host, adapter).n;
	if (adapters.n == 0 || (registered == 0 && host_lacks_parts(host)))
		return finding_skipped(REASON_ABSENT, "no RDMA adapter");
	if (registered == 0)
		return (struct finding){
			.state = "0",
			.message =
				"no adapter has registered an RDMA device; is its RDMA driver, such as mlx5_ib, loaded?"
		};
	if (module_is_present(host, "nvidia_peermem") ||
	    fs_glob(host, "/sys/kernel/mm/memory_peers/nv_mem*/version").n > 0)
		return (struct finding){ .state = "1", .message = "through nvidia_peermem" };
	if (!nvidia_driver_version(host))
		return (struct finding){ .state = "0", .message = nvml_error(NVML_NO_DRIVER) };
	obstacle = dma_buf_obstacle(host);
	if (!obstacle)
		return (struct finding){ .state = "1", .message = "through dma-buf" };

	message = str_fmt("nvidia_peermem is not loaded, and %s; try: modprobe nvidia_peermem", obstacle);
	if (module_is_present(host, "gdrdrv"))
		message = str_also("gdrdrv only maps GPU memory for the CPU, and gives an adapter no access", message);
	return (struct finding){ .state = "0", .message = message };
}

static void expand_gpudirect(struct expansion *expansion)
{
	if (!claim_if_no_nvidia(expansion))
		claim_finding(expansion, find_gpudirect(expansion->host), "");
}

static const char *parse_version(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	struct strv parts = str_split(text, ".");

	return str_only(text, DIGITS ".") && parts.n <= 3 && streq(strv_join(parts, "."), text) ? text : NULL;
}

static const struct value_type type_version = { "version", "a version such as 580 or 580.65.06", parse_version,
						.ordered = true, .has_own_order = true };

static struct finding judge_version(const struct constraint *constraint, const char *version)
{
	if (!parse_version(NULL, version, NULL))
		return finding_unknown(str_fmt("cannot make sense of the driver's version, '%s'", version));
	return version_holds(constraint, version) ? (struct finding){ .found = version } :
						    finding_drift(version, "install that driver, and reboot");
}

static void expand_version(struct expansion *expansion)
{
	const char *version = nvidia_driver_version(expansion->host);

	if (!claim_if_no_nvidia(expansion))
		claim_finding(expansion, version ? judge_version(&expansion->entry->constraint, version) : no_driver(),
			      "");
}

static const char *driver_lacking_in_image(struct host *host, const struct entry *entry)
{
	const char *lack = module_lacking_in_image(host, "nvidia");
	struct strv versions = nvidia_installed_versions(host);

	VEC_EACH(version, versions)
		if (judge_version(&entry->constraint, version).verdict == VERDICT_HOLDS)
			return lack;
	if (lack || versions.n == 0)
		return str_or(lack, "nothing in the image tells which version its NVIDIA driver has");
	return str_fmt("the image has the NVIDIA driver %s, and not %s", strv_join(versions, " and "),
		       entry_want(entry));
}

static struct finding find_profiling(struct host *host, const struct constraint *constraint)
{
	const char *admin_only = nvidia_parameter(host, "RmProfilingAdminOnly");
	struct finding finding = { .state = streq(admin_only, "0") ? "users" : "admin" };

	if (!admin_only)
		return nvidia_driver_version(host) ? finding_unknown(NVIDIA_PROC_DIR "/params does not tell") :
						     no_driver();
	if (!constraint_holds(constraint, finding.state))
		finding.message = str_fmt("put 'options nvidia NVreg_RestrictProfilingToAdminUsers=%d' in "
					  "/etc/modprobe.d, or set it under boot.module_options, and reboot",
					  streq(admin_only, "0"));
	return finding;
}

static void expand_profiling(struct expansion *expansion)
{
	if (!claim_if_no_nvidia(expansion))
		claim_finding(expansion, find_profiling(expansion->host, &expansion->entry->constraint), "");
}

const struct setting nvidia_settings[] = {
	{
		NVIDIA_CHECK("libraries"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "That the host, if the dynamic linker knows NVML's library, knows CUDA's too, and that the "
			    "module nvidia_uvm, which CUDA needs, is installed.",
		.expand = expand_libraries,
		JUDGES_HEALTH,
	},
	{
		NVIDIA_CHECK("gpudirect_rdma"),
		.key.type = &type_boolean,
		.key.help = "Whether RDMA adapters can reach GPU memory: through nvidia_peermem, or through dma-buf "
			    "with the open driver on Linux 5.12 or later. gdrdrv does not count.",
		.expand = expand_gpudirect,
		SURVEY(FOUND, "true"),
		.reads = WORDS("/sys/kernel/mm/memory_peers/*/version"),
	},
	{
		NVIDIA_CHECK("driver_version"),
		.key.type = &type_version,
		.key.refuse = refuse_empty_range,
		.key.help = "The version of the loaded driver. Only the parts that are given count, so 580 is any "
			    "release of that branch.",
		.expand = expand_version,
		.image_lacks = driver_lacking_in_image,
		SURVEY(FLOOR, "1"),
		.reads = WORDS(NVIDIA_PROC_DIR "/version", "/sys/module/nvidia/version"),
	},
	{
		NVIDIA_CHECK("profiling"),
		.key.type = &type_choice,
		.key.choices = WORDS("users", "admin"),
		.key.help = "Who may read the GPUs' performance counters, as Nsight Compute does.",
		.expand = expand_profiling,
		SURVEY(FOUND, "admin"),
		.reads = WORDS(NVIDIA_PROC_DIR "/params"),
	},
	{},
};
