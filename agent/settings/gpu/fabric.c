/* Whether the NVSwitch fabric is up: by what the GPUs say, and then by the daemons that it needs. */
#include "host/fs/fs.h"
#include "host/gpu/library.h"
#include "host/gpu/nvidia.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "host/system/usage.h"
#include "settings/gpu/check.h"

#define FABRIC_MANAGER "nvidia-fabricmanager.service"
#define IMEX "nvidia-imex.service"

/* The fields of the health mask, and the values of its summary, as nvml.h has them. */
#define HEALTH_IS_FALSE(mask, shift) (((mask) >> (shift)&3) == 2)
#define HEALTH_IS_TRUE(mask, shift) (((mask) >> (shift)&3) == 1)
enum {
	DEGRADED = 0,
	RECOVERING_ROUTES = 2,
	ROUTE_UNHEALTHY = 4,
	RECOVERING_FROM_TIMEOUT = 6,
	CONFIGURATION = 8,
	PARTITION_ASSIGNED = 12
};
enum {
	SUMMARY_UNHEALTHY = 2,
	SUMMARY_LIMITED = 3
};

static const char *misconfiguration(unsigned mask)
{
	static const char *const causes[] = {
		NULL,
		NULL,
		"a wrong system GUID",
		"a wrong chassis serial number",
		"no partition",
		"too few NVLinks",
		"GPU firmware that does not fit",
		"an invalid location",
		"an invalid GPU state",
	};
	unsigned code = mask >> CONFIGURATION & 0xf;

	return code < ELEMENTSOF(causes) ? causes[code] : str_fmt("cause %u", code);
}

#define SEE_FABRIC "see Fabric in nvidia-smi -q"
#define REJOIN "end the host's jobs, reset its GPUs, and restart Fabric Manager, whose log has the cause"

static struct finding judge_gpu(const char *gpu, const struct nvml_fabric *fabric)
{
	struct diagnosis diagnosis = MEND(RESET_GPU, NULL, REJOIN, gpu, .explains = need_the_fabric);
	const char *look = str_fmt("on %s; " SEE_FABRIC, gpu);
	unsigned mask = fabric->health_mask;
	struct finding finding = { .found = "complete" };

	if (fabric->state != NVML_FABRIC_COMPLETE || fabric->status != 0) {
		diagnosis.problem = "has not joined the fabric";
		finding = finding_drift(fabric->state == NVML_FABRIC_COMPLETE    ? "fabric failed" :
					fabric->state == NVML_FABRIC_IN_PROGRESS ? "fabric in progress" :
										   "fabric not started",
					str_fmt("%s %s; see Fabric Manager's log", gpu, diagnosis.problem));
	} else if (misconfiguration(mask)) {
		diagnosis =
			MEND(SERVICE, str_fmt("finds the NVLink fabric misconfigured, with %s", misconfiguration(mask)),
			     "have whoever manages the NVSwitches correct that", gpu, .explains = need_the_fabric);
		finding = finding_drift("fabric misconfigured", str_fmt("%s %s", misconfiguration(mask), look));
	} else if (HEALTH_IS_TRUE(mask, ROUTE_UNHEALTHY) || fabric->health_summary == SUMMARY_UNHEALTHY) {
		diagnosis.problem = "finds the NVLink fabric unhealthy";
		finding = finding_drift("fabric unhealthy", look);
	} else if (HEALTH_IS_TRUE(mask, DEGRADED) || fabric->health_summary == SUMMARY_LIMITED) {
		diagnosis = MEND(SERVICE, "has less than its full bandwidth to the NVLink fabric",
				 "have its NVLinks and the NVSwitches checked", gpu, .impact = IMPACT_SLOWS);
		finding = finding_drift("fabric degraded", look);
	} else if (HEALTH_IS_TRUE(mask, RECOVERING_ROUTES) || HEALTH_IS_TRUE(mask, RECOVERING_FROM_TIMEOUT)) {
		diagnosis = MEND(SERVICE, "finds the NVLink fabric recovering",
				 "run this again in a minute; if that lasts, " SEE_FABRIC, gpu);
		finding = finding_doubtful("complete", str_fmt("the fabric is recovering %s", look));
	} else if (HEALTH_IS_FALSE(mask, PARTITION_ASSIGNED)) {
		diagnosis = MEND(EDIT, "is in no NVLink partition",
				 "have whoever manages the NVSwitches assign it to one", gpu);
		finding = finding_doubtful("complete", str_fmt("no NVLink partition is assigned %s", look));
	}
	return finding_diagnosed(finding, diagnosis);
}

/*
 * Returns the worst of the GPUs' findings on the fabric. The result is skipped if no GPU is part of a fabric, or if
 * NVML cannot tell, as before Hopper.
 */
static struct finding ask_gpus(struct expansion *expansion, bool *ret_has_cluster)
{
	struct host *host = expansion->host;
	struct finding all = finding_skipped(REASON_ABSENT, NULL), own;
	struct pci_list gpus = host_has(host, HAS_NVML) ? nvidia_gpus(host) : (struct pci_list){ 0 };
	struct nvml_answer answer;

	PCI_EACH_PART(gpu, gpus, host) {
		/* A GPU that does not answer has an item of its own, since that says nothing about the fabric. */
		if (!gpu_check_get(host, gpu, NVML_FABRIC, &answer, &own)) {
			if (own.verdict != VERDICT_SKIPPED)
				claim_on_device(expansion, finding_resource(own), gpu);
			continue;
		}
		/* Alone in a virtual machine, a GPU may say that joining is not supported. */
		if (answer.fabric.state == NVML_FABRIC_NONE ||
		    (gpus.n == 1 && answer.fabric.status == NVML_UNSUPPORTED) || gpu_is_in_mig(host, gpu))
			continue;
		own = judge_gpu(pci_title(host, gpu), &answer.fabric);
		*ret_has_cluster |= answer.fabric.has_cluster;
		if (own.verdict == VERDICT_DIFFERS)
			return own;
		if (!all.warning)
			all = own;
	}
	return all;
}

/* Returns a finding that holds if the daemon runs, either as the unit or in a container. */
static struct finding judge_daemon(struct host *host, const char *unit, const char *process)
{
	struct diagnosis diagnosis =
		streq(unit, IMEX) ? MEND(RESTART, "is not running, so NVLink reaches no other host", NULL, "IMEX") :
				    MEND(RESTART, "is not running, and CUDA needs it on this host", NULL,
					 "NVIDIA's Fabric Manager", .explains = need_the_fabric);
	struct unit_state state = { "not-found", "inactive" };
	int r = systemd_is_running(host) ? systemd_unit_state(host, unit, &state) : 0;
	enum truth runs;

	if (!host_has(host, HAS_BUS))
		return finding_offline(host, "systemd");
	runs = streq(state.active, "active") ? TRUTH_YES : usage_has_process(host, process);
	if (runs == TRUTH_YES)
		return (struct finding){ .found = "active" };
	if (r < 0)
		return finding_unknown(systemd_error(r));
	if (streq(state.load, "not-found") && runs == TRUTH_UNKNOWN)
		return finding_unknown(host_denial(
			host, -EACCES,
			"the host's processes cannot be seen from here; run hosttune as root on the host itself"));
	if (streq(state.load, "not-found") && fs_exists(host, NVIDIA_OPERATOR_ROOT "/usr")) {
		diagnosis.fix =
			"it belongs in GPU Operator's driver container; delete that pod, so that it starts again";
	} else if (streq(state.load, "not-found")) {
		diagnosis.remedy = REMEDY_EDIT;
		diagnosis.fix = str_fmt("the host has no unit for it; restart the container that runs it, or install "
					"%s in the driver's version",
					str_until(unit, "."));
	} else if (streq(state.active, "failed")) {
		diagnosis.fix = str_fmt("its version must equal the driver's; try: journalctl -u %s", unit);
	} else {
		diagnosis.fix = str_fmt("try: systemctl enable --now %s", unit);
	}
	return finding_fault(streq(state.load, "not-found")  ? "not running" :
			     streq(state.active, "inactive") ? "stopped" :
							       state.active,
			     NULL, diagnosis);
}

static bool is_meant_to_run(struct host *host, const char *unit, struct finding daemon)
{
	return daemon.verdict == VERDICT_DIFFERS && (streq(daemon.found, "failed") || unit_links(host, unit).n > 0);
}

/* The NVSwitches may be passed through to a service VM, which then runs Fabric Manager. */
static bool is_managed_in_a_guest(struct host *host)
{
	bool found = false;

	PCI_EACH_PART(device, selector_find(host, "nvswitch"), host)
		found |= pci_is_passed_through(host, device);
	return found;
}

/*
 * The GPUs go on saying "complete" after Fabric Manager has died, so the daemon is checked too. The GPUs' finding
 * stands alone only where the daemon cannot be looked for.
 */
static struct finding with_fabric_manager(struct host *host, struct finding gpus)
{
	struct finding daemon = judge_daemon(host, FABRIC_MANAGER, "nv-fabricmanager");

	if (daemon.verdict == VERDICT_DIFFERS && gpus.verdict == VERDICT_DIFFERS)
		daemon.message = str_also(daemon.message, gpus.message);
	return gpus.verdict == VERDICT_SKIPPED || daemon.verdict == VERDICT_DIFFERS ? daemon : gpus;
}

/*
 * Jobs across a rack need IMEX. Slurm and Kubernetes may start it for each job, so its absence is only a warning,
 * unless its unit is enabled or has failed.
 */
static void claim_imex(struct expansion *expansion)
{
	struct finding finding = judge_daemon(expansion->host, IMEX, "nvidia-imex");

	if (finding.verdict == VERDICT_DIFFERS && !is_meant_to_run(expansion->host, IMEX, finding))
		finding = finding_doubt(
			"not running", "IMEX",
			MEND(RESTART, "is not running, so NVLink reaches no other host unless each job starts it",
			     "if none does: systemctl enable --now " IMEX));
	claim_finding(expansion, finding, "IMEX");
}

static void expand_fabric(struct expansion *expansion)
{
	struct host *host = expansion->host;
	bool has_cluster = false;
	struct finding gpus;

	if (claim_if_no_nvidia(expansion))
		return;
	gpus = ask_gpus(expansion, &has_cluster);
	/*
	 * nvidia_switch_managers() reads the adapters' vital product data. That is needless if NVML knows of no fabric,
	 * and the GPUs' model has none.
	 */
	if ((nvidia_has_switches(host) && !is_managed_in_a_guest(host)) ||
	    ((!host_has(host, HAS_NVML) || gpus.verdict != VERDICT_SKIPPED || nvidia_board(host) == BOARD_SWITCHED) &&
	     nvidia_switch_managers(host).n > 0)) {
		claim_finding(expansion, with_fabric_manager(host, gpus), "");
		return;
	}
	if (gpus.verdict == VERDICT_SKIPPED && expansion->claims.n > 0)
		return;
	if (gpus.verdict == VERDICT_SKIPPED && host_has(host, HAS_NVML) && nvidia_board(host) == BOARD_SUPERCHIP)
		gpus = finding_doubt("no fabric", NULL,
				     MEND(SERVICE, "has joined an NVLink fabric; in a rack, all should have",
					  "if this host is in one, have its NVSwitch trays checked", "no GPU"));
	else if (gpus.verdict == VERDICT_SKIPPED)
		gpus.message = "no NVSwitch fabric, so Fabric Manager is not needed";
	else if (gpus.verdict == VERDICT_HOLDS)
		gpus.message = "the fabric is managed elsewhere";
	claim_finding(expansion, gpus, "");
	if (has_cluster)
		claim_imex(expansion);
}

const struct setting fabric_settings[] = {
	{
		NVIDIA_CHECK("fabric_manager"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "Where there is an NVSwitch fabric: that every GPU has joined it and finds it neither "
			    "degraded, unhealthy nor misconfigured, and that Fabric Manager runs, as a unit or in a "
			    "container. In a rack, whose switches are managed elsewhere, IMEX is checked in its place: "
			    "drift if its unit is enabled or has failed, and otherwise a warning.",
		.expand = expand_fabric,
		IF_WRONG(BREAKS, RESTART),
		.asks = NVML_ASKS(FABRIC),
		JUDGES_HEALTH,
	},
	{},
};
