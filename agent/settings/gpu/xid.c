/* nvidia.xid, which judges the errors that NVIDIA's drivers have logged in this boot: Xids and SXids. */
#include "host/gpu/xid.h"
#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "settings/gpu/check.h"
#include "settings/system/log_check.h"
#include "util/number.h"

static const char *parse_code(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	uint64_t code = number_or(text, 0);

	*ret_cause = "use an Xid's number, such as 13";
	return code > 0 && code <= UINT16_MAX ? number_format(code) : NULL;
}

static const struct name_type name_code = { "CODE", parse_code, false };

static const char *parse_auto(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	bool value;

	return boolean_parse(text, &value) && value ? "auto" : NULL;
}

static const struct value_type type_auto = { "auto", NULL, parse_auto };

/*
 * Whether the asking entry is the one that reports the codes which have no ceiling of their own. That entry is
 * nvidia.xid itself or, if the profile lacks it, the first nvidia.xid.CODE.
 */
static bool gives_defaults(const struct profile *profile, const struct entry *asking)
{
	const struct entry *chosen = NULL;

	VEC_EACH(entry, profile->entries)
		if (setting_is_under(entry->setting, "nvidia.xid") && (!chosen || !entry->name))
			chosen = entry;
	return chosen == asking;
}

/* A report is all the log's lines with one code for one device. It is judged by the gravest line that still counts. */
struct report {
	struct xid_count gravest;
	unsigned count;
};

VEC_NAMED(reports, struct report *);

static int gravity(const struct xid_count *count)
{
	return count->is_recovered || count->severity == XID_IGNORED ? 0 : 1 + xid_meaning(count).is_fault;
}

/*
 * A driver that starts a GPU afresh, as after a reset, does not log that its request for recovery has ended. So NVML is
 * asked.
 */
static bool needs_no_recovery(struct host *host, const char *address)
{
	struct nvml_answer answer = gpu_try(host, pci_find(host, address), NVML_RECOVERY);

	return answer.code == NVML_SUCCESS && answer.number == NVML_RECOVERY_NONE;
}

static struct reports reports_of(struct host *host, const struct kernel_log *log)
{
	struct reports reports = { 0 };
	struct map by_key = { 0 };

	VEC_FOREACH(count, xids_count(log)) {
		const char *key = str_fmt("%s %u %d", count->address, count->code, count->is_switch);
		struct report *report = map_get(&by_key, key);

		if (count->led_to_recovery && !count->is_recovered)
			count->is_recovered = needs_no_recovery(host, count->address);

		if (!report) {
			report = NEW_FROM(struct report, *count);
			map_set(&by_key, key, report);
			VEC_PUSH(reports, report);
		}
		if (gravity(count) > gravity(&report->gravest))
			report->gravest = *count;
		report->count += count->count;
	}
	return reports;
}

static struct diagnosis diagnose(const struct xid_count *count, const char *problem)
{
	static const enum remedy remedies[] = {
		[XID_TAKES_A_LOOK] = REMEDY_SERVICE,
		[XID_TAKES_RELAUNCH] = REMEDY_RELAUNCH,
		[XID_TAKES_RESET] = REMEDY_RESET_GPU,
		[XID_TAKES_REBOOT] = REMEDY_REBOOT,
	};
	struct xid_meaning meaning = xid_meaning(count);

	if (count->is_recovered)
		return MEND(REBOOT, problem, "the GPU has recovered, and the next boot clears this count",
			    .impact = IMPACT_ADVICE);
	if (meaning.takes == XID_TAKES_RESET && !xid_is_about_links(count->code) && count->code != XID_RECOVERY_CHANGED)
		return gpu_wants_reset(problem);
	return (struct diagnosis){ meaning.is_fault ? IMPACT_BREAKS : IMPACT_ADVICE, remedies[meaning.takes], problem,
				   meaning.action };
}

static void claim_report(struct expansion *expansion, const struct report *report, bool by_default)
{
	uint64_t ceiling = by_default ? 0 : entry_ceiling(expansion->entry);
	const struct xid_count *count = &report->gravest;
	const char *name = str_fmt("%s %u", count->is_switch ? "SXid" : "Xid", count->code);
	struct xid_meaning meaning = xid_meaning(count);
	bool is_over = by_default && gravity(count) == 0;
	struct pci_device *device = pci_find(expansion->host, count->address);
	struct finding finding = { report->count > ceiling && !is_over ? VERDICT_DIFFERS : VERDICT_HOLDS,
				   .found = number_format(report->count) };
	const char *note = meaning.is_fault && !count->led_to_recovery ? "only a boot clears this report" : NULL;
	struct claim *claim;

	if (count->is_recovered)
		finding.message = str_fmt("%s: the driver has since said that the GPU needs no more recovery", name);
	else
		finding.message = str_also(str_fmt("%s: %s; %s", name, meaning.what, meaning.action), note);
	finding = finding_diagnosed(
		finding, diagnose(count, str_fmt("has logged the error %s (%s)", name, str_also(meaning.what, note))));
	claim = claim_finding(expansion, finding, str_fmt("%s %s", count->address, name));
	claim->label = claim->target;
	claim->gpu = device ? pci_gpu_index(expansion->host, device) : -1;
	claim->want = ceiling ? str_fmt("at most %s", number_format(ceiling)) : "0";
	claim->warn_only |= by_default && !meaning.is_fault;
}

/* Finds the GPUs that have fallen off the bus. Xid 79 reports them too, but the log may have lost that line. */
static void claim_lost_gpus(struct expansion *expansion)
{
	struct finding finding = finding_fault(
		"gone", "the driver lists it, but it is no longer on the bus",
		MEND(REBOOT, FELL_OFF, "restart the host", .is_dead = true, .explains = follow_a_lost_gpu));

	VEC_EACH(address, fs_list(expansion->host, NVIDIA_PROC_DIR "/gpus"))
		if (!pci_find(expansion->host, address))
			claim_finding(expansion, finding, address)->want = "present";
}

static void expand_xid(struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;
	bool has_defaults = gives_defaults(expansion->profile, entry);
	const struct kernel_log *log;

	if (claim_if_no_nvidia(expansion))
		return;
	if (has_defaults)
		claim_lost_gpus(expansion);
	log = log_check_read(expansion);
	if (!log)
		return;

	VEC_EACH(report, reports_of(expansion->host, log)) {
		if (entry->name && report->gravest.code == number_or(entry->name, 0))
			claim_report(expansion, report, false);
		else if (has_defaults &&
			 !profile_find(expansion->profile, str_fmt("nvidia.xid.%u", report->gravest.code)))
			claim_report(expansion, report, true);
	}
	if (expansion->claims.n == 0)
		claim_finding(expansion, (struct finding){ .found = log->wrapped ? "none lately" : "none" }, "");
	/* The log of any host wraps in time, so a wrapped log fails only an entry that sets a ceiling. */
	if (log->wrapped)
		log_check_wrapped(expansion, "Xids", !entry->name);
}

const struct setting xid_settings[] = {
	{
		NVIDIA_CHECK("xid"),
		.key.type = &type_auto,
		.key.choices = WORDS("auto"),
		.key.help =
			"The drivers' error reports of this boot: Xids for each GPU, and SXids for each NVSwitch. "
			"Those that NVIDIA's catalog or the line itself says need a reset or a restart are drift, "
			"until the driver logs that the GPU needs no more recovery; so is a GPU that has left the bus. "
			"NVLink's subcodes that the catalog ignores are ok, and the others are warnings. What the "
			"kernel's log has dropped is read from the system journal; if that lacks some too it is "
			"unknown, which fails only --strict or a ceiling. Lines written from user space do not count.",
		.expand = expand_xid,
		IF_WRONG(BREAKS, RESET_GPU),
		NO_SURVEY("it counts events, and is no setting of the host"),
	},
	{
		NVIDIA_CHECK("xid.*"),
		.key.name = &name_code,
		.key.type = &type_number,
		.key.refuse = refuse_all_but_ceiling,
		.key.help = "How many Xids with that code one GPU may have; more are drift. Other codes are judged by "
			    "NVIDIA's catalog: drift if they need a reset or a restart, and otherwise a warning.",
		.expand = expand_xid,
		IF_WRONG(BREAKS, RESET_GPU),
		NO_SURVEY("it counts events, and is no setting of the host"),
	},
	{},
};
