#include "host/boot/cmdline.h"
#include "host/boot/try_line.h"
#include "resources/boot/edit.h"
#include "resources/boot/plan.h"

/* For options that may have been copied from /proc/cmdline, where GRUB's quotes and variables are gone. */
static const char *without_running_patch(struct host *host, const struct boot_entry *entry, const char *options,
					 const char *template)
{
	const struct patch *patch = boot_ledger(host)->booted_with;

	if (!patch)
		return options;
	return options_unpatched(options,
				 &(struct patch){ patch->entry, boot_entry_expand(entry, patch->before),
						  boot_entry_expand(entry, patch->after) },
				 template);
}

const char *original_options(struct host *host, const struct boot_entry *entry)
{
	const struct ledger *ledger = boot_ledger(host);
	const char *options = try_additions_removed(entry->options), *template = NULL;
	const char *name = entry->is_bls ? boot_entry_name(entry) : "",
		   *model = name; /* grub.cfg's are all made alike */
	const char *new_kernel = boot_is_drafted(host) ? host->boot_draft->new_kernel : NULL;
	bool is_known = false;

	if (new_kernel && strstr(name, new_kernel) && (!loader_template(host) || options != entry->options))
		options = without_running_patch(host, entry, options, NULL);
	VEC_FOREACH(patch, ledger->patches) {
		is_known |= streq(patch->entry, name);
		if (streq(patch->entry, name) && streq(patch->after, entry->options))
			return patch->before;
	}
	/* An entry that has come since may be a copy of one of ours. */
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
	options = without_running_patch(host, entry, try_additions_removed(entry->options), template);
	return ledger->patches.n > 0 ?
		       options_unpatched(options, &ledger->patches.at[ledger->patches.n - 1], template) :
		       options;
}

/* A copy has all that the patch did to the template as it was. One argument of several is somebody's own choice. */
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

/* What the template had of its own stays, and only that comes back. */
static const char *without_copy(const char *line, const struct patch *patch, const char *earlier)
{
	struct strv before = cmdline_words(patch->before), after = cmdline_words(patch->after);

	if (!is_copy(line, patch, earlier))
		return line;
	VEC_EACH(word, cmdline_words(earlier))
		if (strv_contains(after, word))
			strv_add_once(&before, word);
	return options_unpatched(line, &(struct patch){ "", strv_join(before, " "), patch->after }, earlier);
}

/* grubby puts an entry's options there, and people put /proc/cmdline. */
const char *original_template(struct host *host, const struct boot_entry *model, const char *text)
{
	const struct ledger *ledger = boot_ledger(host);
	const char *earlier = ledger->template, *line = str_until(text, "\r\n"), *rest = text + strlen(line);
	struct patches patches = { 0 };

	line = try_additions_removed(line);
	if (ledger->try && ledger->try->patch)
		VEC_PUSH(patches, *ledger->try->patch);
	if (ledger->patches.n > 0)
		VEC_PUSH(patches, ledger->patches.at[ledger->patches.n - 1]);
	if (ledger->booted_with)
		VEC_PUSH(patches, *ledger->booted_with);
	VEC_FOREACH(patch, patches) {
		struct patch as_run = { "", boot_entry_expand(model, patch->before),
					boot_entry_expand(model, patch->after) };
		const char *cleaned = without_copy(line, patch, str_or(earlier, patch->before));

		if (streq(cleaned, line))
			cleaned = without_copy(line, &as_run, str_or(earlier, as_run.before));
		if (!streq(cleaned, line))
			return str_fmt("%s%s", cleaned, rest);
	}
	return str_fmt("%s%s", line, rest);
}
