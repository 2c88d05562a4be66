#include "host/xid.h"

#include "host/fs.h"
#include "host/nvidia.h"
#include "settings/devices.h"
#include "util/number.h"

#define RESTART_JOB "restart the application"
#define RESET_GPU "drain the host and reset the GPU"

/* The actions are the immediate ones of NVIDIA's Xid catalog. */
static const struct meaning {
	unsigned code;
	bool hardware;
	const char *what, *action;
} meanings[] = {
	{ 13, false, "graphics engine exception", RESTART_JOB },
	{ 31, false, "GPU memory page fault", RESTART_JOB },
	{ 43, false, "the GPU stopped processing an application's work", "no action is needed" },
	{ 45, false, "cleanup after an earlier error", "see the Xid before it" },
	{ 48, true, "double-bit ECC error", RESET_GPU },
	{ 63, false, "a memory row was marked for remapping", "no action is needed" },
	{ 64, true, "remapping a memory row failed", RESET_GPU },
	{ 74, true, "NVLink error", "drain the host, reset the GPU, and check its links" },
	{ 79, true, "the GPU has fallen off the bus", "restart the host" },
	{ 94, false, "contained memory error", RESTART_JOB },
	{ 95, true, "uncontained memory error", RESET_GPU },
	{ 119, true, "GSP time-out", RESET_GPU },
};

static struct meaning meaning_of(unsigned code)
{
	for (size_t i = 0; i < ELEMENTSOF(meanings); i++)
		if (meanings[i].code == code)
			return meanings[i];
	return (struct meaning){ code, false, "unknown to hosttune", "look it up in NVIDIA's Xid catalog" };
}

static const char *parse_code(const char *text, const char **ret_cause)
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

static const struct value_type type_auto = { "auto", NULL, parse_auto, NULL, false, LIST_REFUSED };

static bool is_xid_entry(const struct entry *entry)
{
	return setting_is_under(entry->key->pattern, "nvidia.xid");
}

static bool has_ceiling(const struct profile *profile, unsigned code)
{
	VEC_EACH(entry, profile->entries)
		if (is_xid_entry(entry) && number_or(entry->name, 0) == code)
			return true;
	return false;
}

/* Whether it is the entry that reports the codes without a ceiling: nvidia.xid itself, or else the first ceiling. */
static bool gives_defaults(const struct profile *profile, const struct entry *asking)
{
	const struct entry *chosen = NULL;

	VEC_EACH(entry, profile->entries)
		if (is_xid_entry(entry) && (!chosen || !entry->name))
			chosen = entry;
	return chosen == asking;
}

static void claim_count(struct expansion *expansion, const struct xid_count *count, bool by_default)
{
	const struct constraint *constraint = &expansion->entry->constraint;
	uint64_t ceiling = by_default ? 0 : number_or(constraint->max ? constraint->max : constraint->one_of.at[0], 0);
	struct meaning meaning = meaning_of(count->code);
	const char *message = str_fmt("Xid %u: %s; %s", count->code, meaning.what, meaning.action);
	struct finding finding = { count->count > ceiling ? VERDICT_DIFFERS : VERDICT_HOLDS,
				   .found = number_format(count->count), .message = message };
	struct claim *claim = claim_finding(expansion, finding, str_fmt("%s Xid %u", count->address, count->code));

	claim->want = ceiling ? str_fmt("at most %s", number_format(ceiling)) : "0";
	claim->warn_only |= by_default && !meaning.hardware;
}

static void claim_wrapped(struct expansion *expansion)
{
	struct finding finding = finding_unknown(
		"the kernel log has wrapped, so earlier Xids of this boot are not counted; try: journalctl -k -g Xid");

	finding.warning = finding.message;
	/* The log of any host wraps in time, so it fails only a profile that asks for a count. */
	claim_finding(expansion, finding, "kernel log")->lenient = !expansion->entry->name;
}

/* What Xid 79 reports, for when the log no longer has it. */
static void claim_lost_gpus(struct expansion *expansion)
{
	struct strv known = fs_list(expansion->host, NVIDIA_PROC_DIR "/gpus");
	struct finding finding = { VERDICT_DIFFERS, .found = "gone",
				   .message = "the driver lists it, but it is no longer on the bus; restart the host" };

	VEC_EACH(address, known)
		if (!pci_find(expansion->host, address))
			claim_finding(expansion, finding, address)->want = "present";
}

static struct finding unreadable_log(struct host *host, int error)
{
	if (host->mode != HOST_LIVE && (fs_is_absent(error) || error == -EBADFD))
		return finding_offline(host, "the kernel log");
	return finding_unknown(str_fmt(
		"cannot read the kernel log, " KMSG_PATH ": %s; it takes root, on the host itself", errno_text(error)));
}

static void expand_xid(struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;
	bool has_defaults = gives_defaults(expansion->profile, entry);
	const struct xid_log *log;
	int r;

	if (claim_if_no_nvidia(expansion))
		return;
	if (has_defaults)
		claim_lost_gpus(expansion);
	r = xid_read(expansion->host, &log);
	if (r < 0) {
		claim_finding(expansion, unreadable_log(expansion->host, r), "");
		return;
	}

	VEC_EACH(count, log->counts) {
		if (entry->name && count->code == number_or(entry->name, 0))
			claim_count(expansion, count, false);
		else if (has_defaults && !has_ceiling(expansion->profile, count->code))
			claim_count(expansion, count, true);
	}
	if (expansion->claims.n == 0)
		claim_finding(expansion, (struct finding){ .found = log->wrapped ? "none lately" : "none" }, "");
	if (log->wrapped)
		claim_wrapped(expansion);
}

const struct setting xid_settings[] = {
	{
		.key.pattern = "nvidia.xid",
		.key.type = &type_auto,
		.key.choices = WORDS("auto"),
		.key.check_only = true,
		.key.help = "The driver's error reports (Xids) of this boot, for each GPU, from the kernel log. Those "
			    "of the hardware (48, 64, 74, 79, 95, 119) are drift; and so is a GPU that has left the "
			    "bus; the others are warnings. "
			    "A log that has wrapped is unknown, which fails only --strict or a ceiling. Lines written "
			    "from user space do not count.",
		.phase = PHASE_CHECKS,
		.expand = expand_xid,
	},
	{
		.key.pattern = "nvidia.xid.*",
		.key.name = &name_code,
		.key.type = &type_number,
		.key.refuse = refuse_all_but_ceiling,
		.key.check_only = true,
		.key.help = "How many Xids with that code one GPU may have; more are drift. Other codes are judged as "
			    "under auto.",
		.phase = PHASE_CHECKS,
		.expand = expand_xid,
	},
	{},
};
