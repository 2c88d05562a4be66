/* Checks on the NVIDIA driver, and on what it needs around it. */
#include "host/gpu/nvidia.h"
#include "host/fs/fs.h"
#include "host/system/modules.h"
#include "settings/gpu/check.h"

static void expand_nvidia(struct expansion *expansion)
{
	if (!claim_if_no_nvidia(expansion))
		expand_check(expansion);
}

static bool cache_lists(const struct fs_file *cache, const char *library)
{
	return memmem(cache->text, cache->size, library, strlen(library));
}

/* In a container, or under GPU Operator, the linker's cache does not list the libraries, so the check is skipped. */
static struct finding find_libraries(struct host *host, UNUSED const struct entry *entry)
{
	struct fs_file cache;

	if (!fs_check(host, "/etc/ld.so.cache", fs_read(host, "/etc/ld.so.cache", FS_MAX_SIZE, &cache)) ||
	    !cache_lists(&cache, "libnvidia-ml.so.1"))
		return finding_skipped(REASON_ABSENT, "the driver's libraries are not installed on the host itself");
	if (!cache_lists(&cache, "libcuda.so.1"))
		return finding_fault("no libcuda.so.1", NULL,
				     MEND(EDIT, "lacks libcuda.so.1, without which CUDA cannot start",
					  "install the driver's compute libraries", "the NVIDIA driver"));
	if (!module_is_present(host, "nvidia_uvm") && !module_may_be_installed(host, "nvidia_uvm"))
		return finding_fault("no nvidia_uvm", "CUDA cannot start without that module",
				     MEND(EDIT, "lacks the module nvidia_uvm, without which CUDA cannot start",
					  "install the whole driver", "the NVIDIA driver"));
	return (struct finding){ .found = "complete" };
}

/* Returns why RDMA cannot use dma-buf, or NULL. No file shows the kernel's support, so its version decides. */
static const char *dma_buf_obstacle(struct host *host)
{
	const char *release = fs_line(host, "/proc/sys/kernel/osrelease");

	if (!nvidia_driver_is_open(host))
		return "dma-buf needs the open kernel driver";
	return release && strverscmp(release, "5.12") >= 0 ? NULL : "dma-buf needs Linux 5.12";
}

static struct finding find_gpudirect(struct host *host, UNUSED const struct entry *entry)
{
	struct pci_list adapters = selector_find(host, "rdma");
	const char *obstacle, *message;
	struct diagnosis diagnosis;
	size_t registered = 0;

	PCI_EACH_PART(adapter, adapters, host)
		registered += pci_rdma_names(host, adapter).n + pci_has_lent(host, adapter, "infiniband");
	if (adapters.n == 0 || (registered == 0 && host_lacks_parts(host)))
		return finding_skipped(REASON_ABSENT, "no RDMA adapter");
	if (registered == 0)
		return finding_diagnosed(
			finding_state("0", "no adapter has registered an RDMA device; is its RDMA driver, such as "
					   "mlx5_ib, loaded?"),
			MEND(EDIT, "has RDMA adapters, but none has registered an RDMA device", LOAD_RDMA_DRIVER));
	if (module_is_present(host, "nvidia_peermem") ||
	    fs_glob(host, "/sys/kernel/mm/memory_peers/nv_mem*/version").n > 0)
		return finding_state("1", "through nvidia_peermem");
	if (!nvidia_driver_version(host))
		return finding_in_state("0", finding_gpu_fault(NVML_NO_DRIVER));
	obstacle = dma_buf_obstacle(host);
	if (!obstacle)
		return finding_state("1", "through dma-buf");

	message = str_fmt("nvidia_peermem is not loaded, and %s", obstacle);
	diagnosis = MEND(
		EDIT,
		str_fmt("has no GPUDirect RDMA, so traffic between nodes goes through its own memory: %s", message),
		"try: modprobe nvidia_peermem");
	if (module_is_present(host, "gdrdrv"))
		message = str_also("gdrdrv only maps GPU memory for the CPU, and gives an adapter no access", message);
	return finding_in_state("0", finding_fault(NULL, message, diagnosis));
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
	return version_holds(constraint, version) ?
		       (struct finding){ .found = version } :
		       finding_fault(version, NULL,
				     MEND(EDIT,
					  str_fmt("is version %s, but the profile asks for %s", version,
						  constraint_describe(constraint, NULL)),
					  "install that driver, and reboot", "the NVIDIA driver"));
}

static struct finding find_version(struct host *host, const struct entry *entry)
{
	const char *version = nvidia_driver_version(host);

	return version ? judge_version(&entry->constraint, version) : finding_gpu_fault(NVML_NO_DRIVER);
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

static struct finding find_profiling(struct host *host, const struct entry *entry)
{
	const char *admin_only = nvidia_parameter(host, "RmProfilingAdminOnly");
	struct finding finding = { .state = streq(admin_only, "0") ? "users" : "admin" };

	if (!admin_only)
		return nvidia_driver_version(host) ? finding_unknown(NVIDIA_PROC_DIR "/params does not tell") :
						     finding_gpu_fault(NVML_NO_DRIVER);
	if (constraint_holds(&entry->constraint, finding.state))
		return finding;
	return finding_in_state(
		finding.state,
		finding_fault(NULL, NULL,
			      MEND(EDIT,
				   str_fmt("lets %s read the GPUs' performance counters",
					   streq(admin_only, "0") ? "every user" : "only root"),
				   str_fmt("put 'options nvidia NVreg_RestrictProfilingToAdminUsers=%d' in "
					   "/etc/modprobe.d, or set it under boot.module_options, and reboot",
					   streq(admin_only, "0")),
				   "the NVIDIA driver")));
}

#define DRIVER_CHECK(word, function) NVIDIA_CHECK(word), .expand = expand_nvidia, .check_host = (function)

const struct setting nvidia_settings[] = {
	{
		DRIVER_CHECK("libraries", find_libraries),
		IF_WRONG(BREAKS, EDIT),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "That the host, if the dynamic linker knows NVML's library, knows CUDA's too, and that the "
			    "module nvidia_uvm, which CUDA needs, is installed.",
		JUDGES_HEALTH,
	},
	{
		DRIVER_CHECK("gpudirect_rdma", find_gpudirect),
		IF_WRONG(SLOWS, EDIT),
		.key.type = &type_boolean,
		.key.help = "Whether RDMA adapters can reach GPU memory: through nvidia_peermem, or through dma-buf "
			    "with the open driver on Linux 5.12 or later. gdrdrv does not count.",
		SURVEY(FOUND, "true"),
		.reads = WORDS("/sys/kernel/mm/memory_peers/*/version"),
	},
	{
		DRIVER_CHECK("driver_version", find_version),
		IF_WRONG(BREAKS, EDIT),
		.key.type = &type_version,
		.key.refuse = refuse_empty_range,
		.key.help = "The version of the loaded driver. Only the parts that are given count, so 580 is any "
			    "release of that branch.",
		.image_lacks = driver_lacking_in_image,
		SURVEY(FLOOR, "1"),
		.reads = WORDS(NVIDIA_PROC_DIR "/version", "/sys/module/nvidia/version"),
	},
	{
		DRIVER_CHECK("profiling", find_profiling),
		IF_WRONG(ADVICE, EDIT),
		.key.type = &type_choice,
		.key.choices = WORDS("users", "admin"),
		.key.help = "Who may read the GPUs' performance counters, as Nsight Compute does.",
		SURVEY(FOUND, "admin"),
		.reads = WORDS(NVIDIA_PROC_DIR "/params"),
	},
	{},
};
