/*
 * Works out the loader's options as they would be without hosttune. The ledger's patches tell for the entries that it
 * has written. But tools copy those lines into new entries and into LOADER_TEMPLATE, so copies must be recognised too.
 */
#include "host/boot/cmdline.h"
#include "host/boot/try_line.h"
#include "resources/boot/edit.h"
#include "resources/boot/plan.h"

/* The patch as /proc/cmdline shows it, where GRUB's quotes and variables are gone. */
static const struct patch *as_run(const struct boot_entry *entry, const struct patch *patch)
{
	return NEW_FROM(struct patch, patch->entry, boot_entry_expand(entry, patch->before),
			boot_entry_expand(entry, patch->after));
}

/* Removes hosttune's arguments from an entry that may have been copied from /proc/cmdline or from a try's line. */
static const char *without_copied_line(struct host *host, const struct boot_entry *entry, bool may_be_from_proc,
				       const char *template)
{
	const struct ledger *ledger = boot_ledger(host);
	const char *options = try_additions_removed(entry->options);

	if (try_token_in(entry->options) && ledger->tried) {
		const char *cleaned = options_unpatched(options, ledger->tried, template);

		return options_unpatched(cleaned, as_run(entry, ledger->tried), template);
	}
	if ((may_be_from_proc || try_token_in(entry->options)) && ledger->booted_with)
		return options_unpatched(options, as_run(entry, ledger->booted_with), template);
	return options;
}

const char *original_options(struct host *host, const struct boot_entry *entry)
{
	const struct ledger *ledger = boot_ledger(host);
	const char *options, *template = NULL;
	/* The entries in grub.cfg are all made alike, so they share one patch, whose name is empty. */
	const char *name = entry->is_bls ? boot_entry_name(entry) : "", *model = name;
	const char *new_kernel = boot_is_drafted(host) ? host->boot_draft->new_kernel : NULL;
	bool is_known = false;

	options = without_copied_line(host, entry, new_kernel && strstr(name, new_kernel) && !loader_template(host),
				      NULL);
	VEC_FOREACH(patch, ledger->patches) {
		is_known |= streq(patch->entry, name);
		if (streq(patch->entry, name) && streq(patch->after, entry->options))
			return patch->before;
	}
	/* An entry that is newer than the patches may be a copy of one that hosttune has written. */
	if (!is_known && ledger->patches.n > 0) {
		model = ledger->patches.at[ledger->patches.n - 1].entry;
		template = loader_template(host);
		if (template && entry->is_bls)
			template = original_template(host, entry, template);
	}
	for (size_t i = ledger->patches.n; i-- > 0;)
		if (streq(ledger->patches.at[i].entry, model))
			options = options_unpatched(options, &ledger->patches.at[i], template);
	return options;
}

const char *original_recovery_options(struct host *host, const struct boot_entry *entry)
{
	const struct ledger *ledger = boot_ledger(host);
	const char *template = loader_template(host), *options;

	template = template ? original_template(host, entry, template) : NULL;
	options = without_copied_line(host, entry, true, template);
	return ledger->patches.n > 0 ?
		       options_unpatched(options, &ledger->patches.at[ledger->patches.n - 1], template) :
		       options;
}

/*
 * Whether the text is a copy of a patched line: it shows every change of the patch, and the earlier template did not.
 * If it has only some of the patch's arguments, somebody has chosen those.
 */
static bool is_copy(const char *text, const struct patch *patch, const char *earlier)
{
	struct strv words = cmdline_words(text), before = cmdline_words(patch->before),
		    after = cmdline_words(patch->after), had = cmdline_words(earlier);
	bool differs = false;

	VEC_EACH(word, after) {
		if (!strv_contains(before, word) && !strv_contains(words, word))
			return false;
		differs |= !strv_contains(before, word) && !strv_contains(had, word);
	}
	VEC_EACH(word, before) {
		if (!strv_contains(after, word) && strv_contains(words, word))
			return false;
		differs |= !strv_contains(after, word) && strv_contains(had, word);
	}
	return differs;
}

/* Undoes the patch in a copied line. Arguments that the earlier template had stay, and only those are put back. */
static const char *without_copy(const char *line, const struct patch *patch, const char *earlier)
{
	struct strv before = cmdline_words(patch->before), after = cmdline_words(patch->after);

	earlier = str_or(earlier, patch->before);
	if (!is_copy(line, patch, earlier))
		return line;
	VEC_EACH(word, cmdline_words(earlier))
		if (strv_contains(after, word))
			strv_add_once(&before, word);
	return options_unpatched(line, &(struct patch){ "", strv_join(before, " "), patch->after }, earlier);
}

/* grubby makes the template from the last entry, which may be a try's, and people make it from /proc/cmdline. */
const char *original_template(struct host *host, const struct boot_entry *model, const char *text)
{
	const struct ledger *ledger = boot_ledger(host);
	const struct patch *patches[] = { ledger->tried,
					  ledger->patches.n ? &ledger->patches.at[ledger->patches.n - 1] : NULL,
					  ledger->booted_with };
	size_t length = strlen(text);
	const char *line, *cleaned;

	while (length > 0 && strchr("\r\n", text[length - 1]))
		length--;
	cleaned = line = try_additions_removed(str_slice(text, length));
	/*
	 * A copy of a try's line has its token. Without one, the try's arguments are somebody's own, so skip its patch.
	 */
	for (size_t i = !try_token_in(text); i < ELEMENTSOF(patches) && streq(cleaned, line); i++) {
		if (patches[i])
			cleaned = without_copy(line, patches[i], ledger->template);
		if (patches[i] && streq(cleaned, line))
			cleaned = without_copy(line, as_run(model, patches[i]), ledger->template);
	}
	return str_fmt("%s%s", cleaned, text + length);
}
