/* Checks on the NVIDIA driver, and on what it needs around it. */
#include "host/nvidia.h"

#include "host/fs.h"
#include "host/modules.h"
#include "host/selector.h"
#include "host/systemd.h"
#include "resources/gpu.h"
#include "settings/devices.h"
#include "util/number.h"

#define FABRIC_MANAGER "nvidia-fabricmanager.service"

bool claim_if_no_nvidia(struct expansion *expansion)
{
	bool none = nvidia_gpus(expansion->host).n == 0 && !nvidia_driver_version(expansion->host);

	if (none)
		claim_absent(expansion, "no NVIDIA GPU");
	return none;
}

static struct finding drift(const char *found, const char *message)
{
	return (struct finding){ VERDICT_DIFFERS, .found = found, .message = message };
}

static struct finding no_driver(void)
{
	return drift(NULL, nvml_error(NVML_NO_DRIVER));
}

/* Absent where no GPU is part of a fabric, or NVML cannot tell, as before Hopper. */
static struct finding ask_about_fabric(struct host *host)
{
	struct finding finding = finding_skipped(REASON_ABSENT, NULL), failure;
	struct pci_list gpus = nvidia_gpus(host);
	struct nvml_answer answer;

	VEC_EACH(gpu, gpus) {
		if (!gpu_ask(host, gpu, (struct nvml_question){ .query = NVML_FABRIC }, &answer, &failure)) {
			if (failure.verdict == VERDICT_UNKNOWN)
				return failure;
		} else if (answer.values[0] == NVML_FABRIC_COMPLETE && answer.values[1] == 0) {
			finding = (struct finding){ .found = "complete" };
		} else if (answer.values[0] != NVML_FABRIC_NONE) {
			return drift(
				answer.values[0] == NVML_FABRIC_COMPLETE    ? "fabric failed" :
				answer.values[0] == NVML_FABRIC_IN_PROGRESS ? "fabric in progress" :
									      "fabric not started",
				str_fmt("%s has not joined the fabric; try: journalctl -u " FABRIC_MANAGER, gpu->name));
		}
	}
	return finding;
}

static struct finding judge_fabric_manager(struct host *host)
{
	struct finding fabric;
	struct unit_state state;
	int r;

	if (host->mode != HOST_LIVE)
		return finding_offline(host, "systemd");
	if (!systemd_is_running(host))
		return finding_unknown("there is no systemd here to ask; run hosttune on the host itself");
	r = systemd_unit_state(host, FABRIC_MANAGER, &state);
	if (r < 0)
		return finding_unknown(systemd_error(r));
	if (streq(state.load, "not-found"))
		return drift("not installed",
			     "CUDA cannot start without it; install nvidia-fabricmanager, in the driver's version");
	if (streq(state.active, "failed"))
		return drift("failed", "its version must equal the driver's; try: journalctl -u " FABRIC_MANAGER);
	if (!streq(state.active, "active"))
		return drift(streq(state.active, "inactive") ? "stopped" : state.active,
			     "try: systemctl enable --now " FABRIC_MANAGER);

	fabric = ask_about_fabric(host);
	return fabric.verdict == VERDICT_SKIPPED ? (struct finding){ .found = "active" } : fabric;
}

static struct finding judge_fabric(struct host *host)
{
	struct finding fabric;

	if (nvidia_has_switches(host))
		return judge_fabric_manager(host);
	/* Boards whose switches are not on PCI are new enough for NVML to know, which spares reading product data. */
	fabric = host->mode == HOST_LIVE ? ask_about_fabric(host) : finding_skipped(REASON_ABSENT, NULL);
	if ((host->mode != HOST_LIVE || fabric.verdict != VERDICT_SKIPPED) && nvidia_switch_managers(host).n > 0)
		return judge_fabric_manager(host);
	if (fabric.verdict == VERDICT_SKIPPED)
		fabric.message = "no NVSwitch fabric, so Fabric Manager is not needed";
	else if (fabric.verdict == VERDICT_HOLDS)
		fabric.message = "the fabric is managed elsewhere";
	return fabric;
}

static void expand_fabric(struct expansion *expansion)
{
	if (!claim_if_no_nvidia(expansion))
		claim_finding(expansion, judge_fabric(expansion->host), "");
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
	const char *obstacle, *message;

	if (selector_find(host, "rdma").n == 0)
		return finding_skipped(REASON_ABSENT, "no RDMA adapter");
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

/* Stored as a number that sorts: three digits for each later part, then how many parts were given. */
static uint64_t version_number(const char *text, size_t most_parts)
{
	struct strv parts = str_split(text, ".");
	size_t n = MIN(parts.n, most_parts);
	uint64_t number = 0, part;

	if (!str_only(text, DIGITS ".") || n == 0 || parts.n > 3 || !streq(strv_join(parts, "."), text))
		return 0;
	for (size_t i = 0; i < 3; i++) {
		part = i < n ? number_or(parts.at[i], UINT64_MAX) : 0;
		if (part > (i ? 999 : 99999))
			return 0;
		number = number * 1000 + part;
	}
	return number * 10 + n;
}

static const char *parse_version(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	return version_number(text, 3) ? number_format(version_number(text, 3)) : NULL;
}

static const char *show_version(const char *value)
{
	uint64_t number = number_or(value, 0);
	struct buf text = { 0 };

	buf_add(&text, number_format(number / 10000000));
	if (number % 10 > 1)
		buf_fmt(&text, ".%02u", (unsigned)(number / 10000 % 1000));
	if (number % 10 > 2)
		buf_fmt(&text, ".%02u", (unsigned)(number / 10 % 1000));
	return buf_text(&text);
}

static const struct value_type type_version = { "version",     "a version such as 580 or 580.65.06",
						parse_version, show_version,
						true,          LIST_REFUSED };

/* On as many parts as the profile gives. */
static int compare_version(const char *version, const char *value)
{
	uint64_t wanted = number_or(value, 0);

	return COMPARE(version_number(version, wanted % 10) / 10, wanted / 10);
}

static struct finding judge_version(const struct constraint *constraint, const char *version)
{
	bool holds = constraint->one_of.n == 0 &&
		     (!constraint->min || compare_version(version, constraint->min) >= 0) &&
		     (!constraint->max || compare_version(version, constraint->max) <= 0);

	if (!version_number(version, 3))
		return finding_unknown(str_fmt("cannot make sense of the driver's version, '%s'", version));
	VEC_EACH(value, constraint->one_of)
		holds = holds || compare_version(version, value) == 0;
	return holds ? (struct finding){ .found = version } : drift(version, "install that driver, and reboot");
}

static void expand_version(struct expansion *expansion)
{
	const char *version = nvidia_driver_version(expansion->host);

	if (!claim_if_no_nvidia(expansion))
		claim_finding(expansion, version ? judge_version(&expansion->entry->constraint, version) : no_driver(),
			      "");
}

static struct finding find_profiling(struct host *host, const struct constraint *constraint)
{
	const char *admin_only = nvidia_parameter(host, "RmProfilingAdminOnly");
	struct finding finding = { .state = streq(admin_only, "0") ? "users" : "admin" };

	if (!admin_only)
		return nvidia_driver_version(host) ? finding_unknown(NVIDIA_PROC_DIR "/params does not tell") :
						     no_driver();
	if (!constraint_holds(constraint, finding.state))
		finding.message = str_fmt(
			"put 'options nvidia NVreg_RestrictProfilingToAdminUsers=%d' in /etc/modprobe.d, and reboot",
			streq(admin_only, "0"));
	return finding;
}

static void expand_profiling(struct expansion *expansion)
{
	if (!claim_if_no_nvidia(expansion))
		claim_finding(expansion, find_profiling(expansion->host, &expansion->entry->constraint), "");
}

#define NVIDIA_CHECK(word) .key.pattern = "nvidia." word, .key.check_only = true, .phase = PHASE_CHECKS

const struct setting nvidia_settings[] = {
	{
		NVIDIA_CHECK("fabric_manager"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "Where there is an NVSwitch fabric: that Fabric Manager is active and, where NVML can "
			    "tell, that every GPU has joined. If the switches are managed elsewhere, as in a rack, "
			    "only the latter.",
		.expand = expand_fabric,
	},
	{
		NVIDIA_CHECK("gpudirect_rdma"),
		.key.type = &type_boolean,
		.key.help = "Whether RDMA adapters can reach GPU memory: through nvidia_peermem, or through dma-buf "
			    "with the open driver on Linux 5.12 or later. gdrdrv does not count.",
		.expand = expand_gpudirect,
	},
	{
		NVIDIA_CHECK("driver_version"),
		.key.type = &type_version,
		.key.help = "The version of the loaded driver. Only the parts that are given count, so 580 is any "
			    "release of that branch.",
		.expand = expand_version,
	},
	{
		NVIDIA_CHECK("profiling"),
		.key.type = &type_choice,
		.key.choices = WORDS("users", "admin"),
		.key.help = "Who may read the GPUs' performance counters, as Nsight Compute does.",
		.expand = expand_profiling,
	},
	{},
};
