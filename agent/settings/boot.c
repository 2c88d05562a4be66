/* What the host was booted with, and what it has loaded since. */
#include "host/boot_entries.h"
#include "host/cmdline.h"
#include "host/fs.h"
#include "host/modules.h"
#include "resources/module.h"
#include "settings/setting.h"

static const char *parse_module(const char *text, const char **ret_cause)
{
	*ret_cause = "use a module's name, such as ib_umad, without parameters";
	return str_only(text, LETTERS DIGITS "_-") && text[0] != '-' && strlen(text) < 56 ?
		       str_replace_char(text, '-', '_') :
		       NULL;
}

static const struct name_type name_module = { "NAME", parse_module, true };

static void judge_module(struct host *host, const struct claim *claim, struct finding *finding)
{
	if (constraint_holds(&claim->constraint, finding->state))
		return;
	finding->verdict = VERDICT_DIFFERS;
	if (!claim->required && streq(finding->state, "unloaded") && !module_may_be_installed(host, claim->resource.id))
		*finding = finding_skipped(REASON_ABSENT, "this kernel has no such module");
	else
		VEC_PUSH(finding->fixes, "loaded");
}

static void expand_module(struct expansion *expansion)
{
	struct claim *claim = claim_add(expansion, module_resource(expansion->entry->name), "");

	claim->judge = judge_module;
	claim->enforce = claim->enforce && constraint_holds(&claim->constraint, "loaded");
}

static const char *parse_phrase(UNUSED const struct entry *entry, const char *text, const char **ret_cause)
{
	struct strv words = str_split(text, " ");

	if (strv_contains(words, "--") || strlen(text) > 2048)
		*ret_cause = "the kernel reads neither past -- nor that much";
	else if (words.n > 0)
		return strv_join(words, " ");
	return NULL;
}

static const struct value_type type_phrase = { "phrase",        "a list of boot arguments", parse_phrase, NULL, false,
					       LIST_ACCUMULATES };

static struct marks mark_arguments(const struct entry *entry)
{
	struct strv arguments = cmdline_split(entry->name);
	struct marks marks = { 0 };

	VEC_EACH(argument, arguments)
		if (!cmdline_is_repeatable(argument))
			VEC_PUSH(marks, { str_until(argument, "="), argument, "the kernel takes only the last" });
	return marks;
}

static struct finding judge_cmdline(const char *cmdline, const char *phrase)
{
	struct finding finding = { 0 };

	if (!cmdline_has(cmdline, phrase, &finding.found)) {
		finding.verdict = VERDICT_DIFFERS;
		finding.message = "put it in the boot loader's entry, after any other use of it, and reboot";
	}
	return finding;
}

static void claim_boot_entries(struct expansion *expansion, const char *phrase)
{
	struct boot_entries entries = boot_entries_read(expansion->host);

	VEC_FOREACH(entry, entries)
		claim_finding(expansion, judge_cmdline(entry->cmdline, phrase),
			      str_fmt("%s in %s", phrase, entry->place));
	if (entries.n == 0)
		claim_finding(expansion, finding_unknown("the image has no GRUB or BLS entries; is its /boot mounted?"),
			      phrase);
}

/* Entries that cannot be read leave it drift, which it is anyway. */
static bool next_boot_has(struct host *host, const char *phrase)
{
	struct boot_entries entries = boot_entries_read(host);
	bool has = !host_take_fault(host) && entries.n > 0;

	VEC_FOREACH(entry, entries)
		has = has && judge_cmdline(entry->cmdline, phrase).verdict == VERDICT_HOLDS;
	return has;
}

static void expand_cmdline(struct expansion *expansion)
{
	const char *phrase = expansion->entry->name, *cmdline;
	struct finding finding;

	if (expansion->host->mode == HOST_IMAGE) {
		claim_boot_entries(expansion, phrase);
		return;
	}
	cmdline = fs_line(expansion->host, "/proc/cmdline");
	finding = cmdline ? judge_cmdline(cmdline, phrase) : finding_unknown("there is no /proc/cmdline");
	if (finding.verdict == VERDICT_DIFFERS && next_boot_has(expansion->host, phrase))
		finding = (struct finding){ VERDICT_PENDING, .found = finding.found, .action = "reboot" };
	claim_finding(expansion, finding, phrase);
}

const struct setting boot_settings[] = {
	{
		.key.pattern = "modules.*",
		.key.name = &name_module,
		.key.type = &type_choice,
		.key.choices = WORDS("loaded", "unloaded"),
		.key.help = "A kernel module, loaded with modprobe before anything else is applied. One that is built "
			    "in counts as "
			    "loaded. unloaded is only checked.",
		.key.risk = "Revert does not unload it.",
		.phase = PHASE_MODULES,
		.expand = expand_module,
		.named = true,
	},
	{
		.key.pattern = "cmdline",
		.key.type = &type_phrase,
		.key.check_only = true,
		.key.help = "Boot arguments. The list adds to an inherited one. An entry is a phrase whose arguments "
			    "must come in "
			    "that order, as in \"hugepagesz=1G hugepages=2\". A later use of an argument overrules it, "
			    "except "
			    "for those that repeat, such as pci= and console=. It is pending if every GRUB or BLS "
			    "entry has it.",
		.phase = PHASE_CHECKS,
		.expand = expand_cmdline,
		.marks = mark_arguments,
		.on_disk = true,
	},
	{},
};
