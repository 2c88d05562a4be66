#include "host/boot/cmdline.h"
#include "host/boot/entries.h"
#include "host/boot/loader.h"
#include "host/fs/fs.h"
#include "settings/setting.h"

static const char *parse_phrase(UNUSED const struct entry *entry, const char *text, const char **ret_cause)
{
	struct strv words = cmdline_words(text);

	if (strv_contains(words, "--") || strlen(text) > 2048)
		*ret_cause = "the kernel reads neither past -- nor that much";
	else if (words.n > 0)
		return strv_join(words, " ");
	return NULL;
}

static const struct value_type type_phrase = { "phrase",        "a list of boot arguments", parse_phrase, NULL, false,
					       LIST_ACCUMULATES };

struct marks mark_arguments(const struct entry *entry)
{
	struct strv arguments = cmdline_split(entry->name);
	struct marks marks = { 0 };

	VEC_EACH(argument, arguments) {
		const char *name = str_until(argument, "=");

		if (str_in(argument, WORDS("iommu=pt", "iommu=nopt", "iommu=off")))
			VEC_PUSH(marks,
				 { name, argument, "the kernel takes only the last, or off if that is one of them" });
		else if (!cmdline_is_repeatable(argument))
			VEC_PUSH(marks, { name, argument,
					  streq(name, "default_hugepagesz") ? "the kernel takes only the first" :
									      "the kernel takes only the last" });
	}
	return marks;
}

static struct finding judge_cmdline(const char *cmdline, const char *phrase)
{
	struct finding finding = { 0 };

	if (!cmdline_has(cmdline, phrase, &finding.found)) {
		finding.verdict = VERDICT_DIFFERS;
		finding.message = "move it to boot.arguments, or put it in the boot loader's entry, in place of any "
				  "other use of it, and reboot";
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

/* Entries that cannot be read leave the finding as it is. */
static void judge_next_boot(struct host *host, const char *phrase, struct finding *finding)
{
	struct boot_entries entries = boot_entries_read(host), own = loader_find(host, LOADER_OTHER).entries;
	const struct boot_entry *lacking = NULL;

	if (own.n > 0)
		entries = own;
	if (host_take_fault(host) || entries.n == 0)
		return;
	VEC_FOREACH(entry, entries)
		if (!lacking && judge_cmdline(entry->cmdline, phrase).verdict != VERDICT_HOLDS)
			lacking = entry;
	if (finding->verdict == VERDICT_DIFFERS && !lacking)
		*finding = (struct finding){ VERDICT_PENDING, .found = finding->found, .action = "reboot" };
	else if (finding->verdict == VERDICT_HOLDS && lacking)
		finding->warning = str_fmt("%s is in effect, but %s lacks it, so the next boot may too; boot.arguments "
					   "would keep it there",
					   phrase, lacking->place);
}

static void expand_cmdline(struct expansion *expansion)
{
	const char *phrase = expansion->entry->name, *cmdline;
	struct finding finding;

	if (!host_has(expansion->host, HAS_BOOTED)) {
		claim_boot_entries(expansion, phrase);
		return;
	}
	cmdline = fs_line(expansion->host, "/proc/cmdline");
	finding = cmdline ? judge_cmdline(cmdline, phrase) : finding_unknown("there is no /proc/cmdline");
	if (cmdline)
		judge_next_boot(expansion->host, phrase, &finding);
	claim_finding(expansion, finding, phrase);
}

const struct setting cmdline_settings[] = {
	{
		.key.pattern = "cmdline",
		.key.type = &type_phrase,
		.key.check_only = true,
		.key.help = "Boot arguments. The list adds to an inherited one. An entry is a phrase whose arguments "
			    "must come in that order, as in \"hugepagesz=1G hugepages=2\". Where an argument is used "
			    "twice, it is judged as the kernel does: mostly the last use wins, but the first for huge "
			    "pages and isolated CPUs, and uses of pci=, iommu= or console= add up. It is pending if "
			    "every GRUB or BLS entry has it, and draws a warning if it is in effect but has left one. "
			    "To have it written, use boot.arguments.",
		.phase = PHASE_CHECKS,
		.expand = expand_cmdline,
		.marks = mark_arguments,
		.on_disk = true,
		.survey.not_exported = "most arguments are the distribution's, or name this host's disks",
	},
	{},
};
