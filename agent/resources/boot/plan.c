#include <time.h>

#include "host/fs/fs.h"
#include "resources/boot/edit.h"
#include "resources/boot/plan.h"
#include "resources/dropin.h"
#include "util/utf8.h"

#define JUST_MADE_S 1800

struct boot_view *boot_view(struct host *host)
{
	if (!host->cache.boot)
		host->cache.boot = NEW(struct boot_view);
	return host->cache.boot;
}

const struct ledger *boot_ledger(struct host *host)
{
	struct boot_view *view = boot_view(host);

	if (!view->ledger) {
		struct ledger ledger = ledger_load(host);

		VEC_FOREACH(wish, ledger.wishes)
			wish_fit(wish, host);
		view->ledger = mem_copy(&ledger, sizeof(ledger));
	}
	return view->ledger;
}

/* A loader that counts an entry's failed boots renames it, to NAME+2-1.conf. All of grub.cfg's are made alike. */
static const char *name_of(const struct boot_entry *entry)
{
	const char *name = path_base(entry->path), *counter = strrchr(name, '+');

	if (!entry->is_bls)
		return "";
	if (!counter || !str_only(str_until(counter + 1, "."), DIGITS "-"))
		counter = strrchr(name, '.');
	return str_slice(name, (size_t)(counter - name));
}

/* An entry that has been written to stays ours, whichever root this boot has. */
static void add_patched_entries(struct host *host, const struct ledger *ledger, struct loader *loader)
{
	struct map known = { 0 }, patched = { 0 };

	VEC_FOREACH(entry, loader->entries)
		map_add(&known, entry->path);
	VEC_FOREACH(patch, ledger->patches)
		map_add(&patched, patch->entry);
	VEC_FOREACH(entry, boot_entries_read(host))
		if (entry->is_bls && map_get(&patched, name_of(entry)) && !map_get(&known, entry->path))
			VEC_PUSH(loader->entries, *entry);
}

const struct loader *boot_loader(struct host *host)
{
	const struct ledger *ledger = boot_ledger(host);
	struct boot_view *view = boot_view(host);

	if (!view->loader) {
		struct loader loader = loader_find(host, ledger->wishes.n ? ledger->loader : LOADER_OTHER);

		if (loader.kind == LOADER_BLS && ledger->patches.n > 0)
			add_patched_entries(host, ledger, &loader);
		view->loader = mem_copy(&loader, sizeof(loader));
	}
	return view->loader;
}

struct wishes boot_wishes(struct host *host)
{
	return boot_is_drafted(host) ? host->boot_draft->wishes : boot_ledger(host)->wishes;
}

const char *boot_generator_action(struct host *host)
{
	const struct loader *loader = boot_loader(host);

	if (loader->kind != LOADER_GRUB || host_has(host, HAS_PROGRAMS))
		return NULL;
	return str_fmt("run:%s", grub_command(host, loader->config));
}

/* The entry's options as they would be had hosttune never written any. */
static const char *original_options(struct host *host, const struct boot_entry *entry)
{
	const struct ledger *ledger = boot_ledger(host);
	const char *options = entry->options, *name = name_of(entry), *model = name, *template = NULL;
	const char *new_kernel = boot_is_drafted(host) ? host->boot_draft->new_kernel : NULL;
	bool is_known = false;

	if (new_kernel && strstr(name, new_kernel) && ledger->booted_with && !loader_template(host))
		options = options_unpatched(options, ledger->booted_with, NULL);
	VEC_FOREACH(patch, ledger->patches) {
		is_known |= streq(patch->entry, name);
		if (streq(patch->entry, name) && streq(patch->after, entry->options))
			return patch->before;
	}
	/* An entry that has come since may be a copy of one of ours. */
	if (!is_known && ledger->patches.n > 0) {
		model = ledger->patches.at[ledger->patches.n - 1].entry;
		template = loader_template(host);
	}
	for (size_t i = ledger->patches.n; i-- > 0;)
		if (streq(ledger->patches.at[i].entry, model))
			options = options_unpatched(options, &ledger->patches.at[i], template);
	return options;
}

static const char *plan_line(struct host *host, struct boot_plan *plan, const struct boot_entry *entry,
			     struct wishes wishes, struct grub_edit *edit)
{
	const char *before = original_options(host, entry), *after = options_with(entry, before, wishes, edit);

	VEC_PUSH(plan->lines, { entry, boot_entry_expand(entry, before), boot_entry_expand(entry, after) });
	if (wishes.n > 0 && (entry->is_bls || plan->patches.n == 0))
		VEC_PUSH(plan->patches, { name_of(entry), before, after });
	if (!utf8_is_valid(before))
		plan->problem = str_fmt("%s is not UTF-8 text, so it could not be put back", entry->place);
	return after;
}

/* dracut makes a missing rescue entry along with a kernel's, and copies the same line into both. */
static void clean_new_rescue_entries(struct host *host, struct boot_plan *plan)
{
	const struct ledger *ledger = boot_ledger(host);
	struct stat info;

	VEC_FOREACH(entry, boot_entries_for_recovery(host)) {
		const char *options = entry->options;

		if (!entry->is_bls || fs_stat(host, entry->path, &info) < 0 || info.st_mtime < time(NULL) - JUST_MADE_S)
			continue;
		if (ledger->booted_with)
			options = options_unpatched(options, ledger->booted_with, loader_template(host));
		if (ledger->patches.n > 0)
			options = options_unpatched(options, &ledger->patches.at[ledger->patches.n - 1],
						    loader_template(host));
		if (!streq(options, entry->options))
			VEC_PUSH(plan->files,
				 { entry->path, boot_entry_rewrite(str_or(fs_text(host, entry->path), ""), options) });
	}
}

static void plan_bls(struct host *host, struct boot_plan *plan, struct wishes wishes)
{
	VEC_FOREACH(entry, boot_loader(host)->entries) {
		const char *options = plan_line(host, plan, entry, wishes, NEW(struct grub_edit));
		const char *old = str_or(fs_text(host, entry->path), ""), *text = boot_entry_rewrite(old, options);

		if (streq(options, entry->options))
			continue;
		if (streq(text, old))
			plan->problem = str_fmt("%s has no options line; give it one", entry->path);
		VEC_PUSH(plan->files, { entry->path, text });
	}
	if (boot_is_drafted(host) && host->boot_draft->new_kernel)
		clean_new_rescue_entries(host, plan);
}

static const char *plan_grub(struct host *host, struct boot_plan *plan, struct wishes wishes)
{
	const struct loader *loader = boot_loader(host);
	struct grub_edit edit = { grub_words(wishes_line(wishes)) };

	VEC_FOREACH(entry, loader->entries)
		plan_line(host, plan, entry, wishes, &edit);
	if (loader->entries.n == 0)
		plan_line(host, plan,
			  NEW_FROM(struct boot_entry, loader->config, loader->config, "", "",
				   .variables = NEW(struct map)),
			  wishes, &edit);
	return grub_script(&edit);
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

/* For a NULL body, the file goes. */
static void plan_own_file(struct host *host, struct boot_plan *plan, const char *path, struct wishes wishes,
			  const char *body)
{
	const char *old = fs_text(host, path),
		   *text = body && wishes.n ? str_fmt("%s%s", ledger_heading(wishes), body) : NULL;
	bool is_foreign = (old && !dropin_is_managed(old)) || fs_link(host, path);

	if (is_foreign && text)
		plan->problem = str_fmt("%s is not managed by hosttune, so it is left alone; move it away", path);
	else if (!is_foreign && !streq(old, text))
		VEC_PUSH(plan->files, { path, text });
}

const struct boot_plan *boot_plan(struct host *host, struct wishes wishes)
{
	const struct ledger *ledger = boot_ledger(host);
	enum loader_kind kind = boot_loader(host)->kind;
	struct boot_plan *plan = NEW(struct boot_plan);

	if (kind == LOADER_BLS)
		plan_bls(host, plan, wishes);
	plan_own_file(host, plan, GRUB_DROPIN, wishes, kind == LOADER_GRUB ? plan_grub(host, plan, wishes) : NULL);
	plan_own_file(host, plan, MODPROBE_DROPIN, wishes, kind == LOADER_OTHER ? modprobe_lines(wishes) : NULL);
	/* Going on would forget what is in entries that are only out of sight. */
	if (ledger->wishes.n > 0 && ledger->loader != LOADER_OTHER && kind == LOADER_OTHER)
		plan->problem =
			str_fmt("the entries that hosttune wrote to are not there; mount /boot, or if they are gone "
				"for good remove %s and " GRUB_DROPIN,
				host->store->ledger_path);
	return plan;
}

const struct boot_plan *boot_present_plan(struct host *host)
{
	if (!boot_view(host)->plan)
		boot_view(host)->plan = boot_plan(host, boot_wishes(host));
	return boot_view(host)->plan;
}
