#include "host/cmdline.h"

#include "host/boot_entries.h"
#include "host/fs.h"
#include "settings/setting.h"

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

const struct setting cmdline_settings[] = {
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
