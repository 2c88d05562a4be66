#include <time.h>

#include "host/boot/try_line.h"
#include "host/fs/fs.h"
#include "resources/boot/edit.h"
#include "resources/boot/plan.h"
#include "resources/dropin.h"
#include "util/utf8.h"

#define JUST_MADE_S 1800
#define SHEBANG "#!/bin/sh\n"

struct planner {
	struct host *host;
	const struct loader *loader;
	const struct ledger *goal;
	struct boot_plan *plan;
};

static const char *expand_whole(const struct boot_entry *entry, const char *options)
{
	return boot_entry_expand(entry, str_fmt("%s %s", options, str_or(entry->ending, "")));
}

static const char *plan_line(const struct planner *planner, const struct boot_entry *entry, struct grub_edit *edit)
{
	const char *before = original_options(planner->host, entry);
	const char *after = options_with(entry, before, planner->goal->wishes, edit);
	struct boot_plan *plan = planner->plan;

	VEC_PUSH(plan->lines, { entry, expand_whole(entry, before), expand_whole(entry, after) });
	if (planner->goal->wishes.n > 0 && (entry->is_bls || plan->patches.n == 0))
		VEC_PUSH(plan->patches, { entry->is_bls ? boot_entry_name(entry) : "", before, after });
	if (!utf8_is_valid(before))
		plan->problem = str_fmt("%s is not UTF-8 text, so it could not be put back", entry->place);
	return after;
}

/* dracut makes a missing rescue entry along with a kernel's, and copies the same line into both. */
static void clean_new_rescue_entries(const struct planner *planner)
{
	struct stat info;

	VEC_FOREACH(entry, boot_entries_with_role(planner->loader->all, ENTRY_RECOVERY)) {
		const char *options;

		if (!entry->is_bls || fs_stat(planner->host, entry->path, &info) < 0 ||
		    info.st_mtime < time(NULL) - JUST_MADE_S)
			continue;
		options = original_recovery_options(planner->host, entry);
		if (!streq(options, entry->options))
			VEC_PUSH(planner->plan->files, { entry->path, boot_entry_rewrite(entry->text, options) });
	}
}

/* A new kernel would get any of our arguments that a tool has copied into the template, even after a revert. */
static void clean_template(const struct planner *planner)
{
	const char *text = fs_text(planner->host, LOADER_TEMPLATE);
	const char *original = text ? original_template(planner->host, planner->loader->entries.at, text) : NULL;

	planner->plan->template = original && utf8_is_valid(original) ? original : NULL;
	if (!streq(original, text))
		VEC_PUSH(planner->plan->files, { LOADER_TEMPLATE, original });
}

static const char *before_init_arguments(const char *options, const char *words)
{
	const char *end = strstr(str_fmt("%s ", options), " -- ");
	size_t length = strlen(options) - (end ? strlen(end) - 1 : 0);

	return str_fmt("%s %s%s", str_slice(options, length), words, options + length);
}

static const char *retitled(const char *text)
{
	const char *title = str_after(text, "title") ? text : strstr(text, "\ntitle");
	const char *end = title ? title + 1 + strcspn(title + 1, "\r\n") : NULL;

	return end ? str_fmt("%s" BLS_TRY_TITLE "%s", str_slice(text, (size_t)(end - text)), end) :
		     str_fmt("title Linux" BLS_TRY_TITLE "\n%s", text);
}

/* The try's entry is a copy of the default entry. */
static void plan_bls_try(const struct planner *planner)
{
	const struct boot_entry *model = boot_entry_default(planner->host, planner->loader->entries);
	const char *before = original_options(planner->host, model), *path = boot_entry_try_path(model);
	const char *after = options_with(model, before, planner->goal->wanted, NEW(struct grub_edit));
	const char *additions = try_additions(boot_entry_expand(model, after), planner->goal->try->token);
	const char *text = retitled(boot_entry_rewrite(model->text, before_init_arguments(after, additions)));

	planner->plan->try_patch = NEW_FROM(struct patch, path, before, after);
	if (!try_token_in(text))
		planner->plan->problem = str_fmt("%s has no options line; give it one", model->path);
	if (!streq(fs_text(planner->host, path), text))
		VEC_PUSH(planner->plan->files, { path, text });
}

static void plan_bls(const struct planner *planner)
{
	struct boot_plan *plan = planner->plan;

	VEC_FOREACH(entry, planner->loader->entries) {
		const char *options = plan_line(planner, entry, NEW(struct grub_edit));

		if (streq(options, entry->options))
			continue;
		if (streq(boot_entry_rewrite(entry->text, options), entry->text))
			plan->problem = str_fmt("%s has no options line; give it one", entry->path);
		VEC_PUSH(plan->files, { entry->path, boot_entry_rewrite(entry->text, options) });
	}
	if (boot_is_drafted(planner->host) && planner->host->boot_draft->new_kernel)
		clean_new_rescue_entries(planner);
	clean_template(planner);
	if (planner->goal->try)
		plan_bls_try(planner);
	VEC_FOREACH(entry, boot_entries_with_role(planner->loader->all, ENTRY_TRY))
		if (entry->is_bls && !(plan->try_patch && streq(entry->path, plan->try_patch->entry)))
			VEC_PUSH(plan->files, { entry->path, NULL });
}

static const char *plan_grub(const struct planner *planner)
{
	const struct loader *loader = planner->loader;
	const struct ledger *goal = planner->goal;
	struct grub_edit edit = { grub_words(wishes_line(goal->wishes)) }, tried = { 0 };

	VEC_FOREACH(entry, loader->entries) {
		const char *after;

		plan_line(planner, entry, &edit);
		if (!goal->try)
			continue;
		after = options_with(entry, original_options(planner->host, entry), goal->wanted, &tried);
		tried.added = str_trim(str_fmt("%s %s", grub_words(wishes_line(goal->wanted)),
					       try_additions(boot_entry_expand(entry, after), goal->try->token)));
	}
	if (loader->entries.n == 0)
		plan_line(planner,
			  NEW_FROM(struct boot_entry, loader->config, loader->config, "", "",
				   .variables = NEW(struct map)),
			  &edit);
	planner->plan->dropped = edit.dropped;
	return grub_script(&edit, goal->try ? &tried : NULL);
}

static const char *modprobe_lines(struct wishes wishes)
{
	struct buf out = { 0 };

	VEC_FOREACH(wish, wishes) {
		if (streq(wish->setting, BOOT_BLACKLIST))
			buf_fmt(&out, "blacklist %s\n", wish->typed);
		else if (wish_is_for_module(wish))
			buf_fmt(&out, "options %s %s\n", str_until(wish->text, "."),
				strchrnul(wish->text, '.') + !!strchr(wish->text, '.'));
	}
	return buf_text(&out);
}

/* A NULL text removes the file. */
static void plan_own_file(const struct planner *planner, const char *path, const char *text)
{
	const char *old = fs_text(planner->host, path);
	bool is_foreign =
		(old && !dropin_is_managed(str_or(str_after(old, SHEBANG), old))) || fs_link(planner->host, path);

	if (is_foreign && text)
		planner->plan->problem =
			str_fmt("%s is not managed by hosttune, so it is left alone; move it away", path);
	else if (!is_foreign && !streq(old, text))
		VEC_PUSH(planner->plan->files, { path, text });
}

static void plan_block(const struct planner *planner, bool has_block)
{
	const char *old = fs_text(planner->host, GRUB_DEFAULTS),
		   *text = old ? grub_defaults_with_block(old, has_block) : NULL;

	if (!streq(old, text))
		VEC_PUSH(planner->plan->files, { GRUB_DEFAULTS, text });
}

/* The files are planned in an order that leaves GRUB's generator working after each step. */
static void plan_grubs_scripts(const struct planner *planner)
{
	const char *script = planner->loader->kind == LOADER_GRUB ? planner->loader->script : NULL;
	const char *text = script ? str_fmt("%s%s", ledger_heading(planner->goal->wishes), plan_grub(planner)) : NULL;
	bool is_tried = script && planner->goal->try, is_needed = is_tried || planner->goal->wishes.n > 0;
	bool has_block = is_needed && streq(script, GRUB_SOURCED);

	if (!is_tried)
		plan_own_file(planner, GRUB_TRY_SCRIPT, NULL);
	if (!has_block && (script || fs_exists(planner->host, GRUB_SOURCED)))
		plan_block(planner, false);
	FOREACH_WORD(path, WORDS(GRUB_DROPIN, GRUB_SOURCED))
		plan_own_file(planner, path, is_needed && streq(path, script) ? text : NULL);
	if (has_block)
		plan_block(planner, true);
	if (is_tried)
		plan_own_file(planner, GRUB_TRY_SCRIPT,
			      str_fmt(SHEBANG "%s%s", ledger_heading((struct wishes){ 0 }), grub_try_script(script)));
}

const struct boot_plan *boot_plan_ledger(struct host *host, const struct loader *loader, const struct ledger *ledger)
{
	struct planner planner = { host, loader, ledger, NEW(struct boot_plan) };
	const char *modules = boot_loader(host)->kind == LOADER_OTHER ? modprobe_lines(ledger->wishes) : "";

	if (loader->kind == LOADER_BLS)
		plan_bls(&planner);
	plan_grubs_scripts(&planner);
	plan_own_file(&planner, MODPROBE_DROPIN,
		      *modules ? str_fmt("%s%s", ledger_heading(ledger->wishes), modules) : NULL);
	/* The entries may only be unmounted, and going on would make the ledger forget what is in them. */
	if (ledger_has_written(boot_ledger(host)) && loader->kind == LOADER_OTHER)
		planner.plan->problem =
			str_fmt("the entries that hosttune wrote to are not there; mount /boot, or if they are gone "
				"for good remove %s and " GRUB_DROPIN,
				host->store->ledger_path);
	return planner.plan;
}

const struct boot_plan *boot_plan(struct host *host, struct wishes wishes)
{
	return boot_plan_ledger(host, boot_loader_to_write(host), &(struct ledger){ .wishes = wishes });
}

const struct boot_plan *boot_present_plan(struct host *host)
{
	if (!boot_view(host)->plan)
		boot_view(host)->plan = boot_plan(host, boot_wishes(host));
	return boot_view(host)->plan;
}
