/* Writes a draft to the loader's files: all of it, or none. Wherever it is cut off, the host boots and revert works. */
#include <fcntl.h>

#include "host/boot/grub.h"
#include "host/boot/next_entry.h"
#include "host/fs/fs.h"
#include "host/system/units.h"
#include "resources/boot/boot.h"
#include "resources/boot/regenerate.h"
#include "util/credential.h"

#define OWN_FILES GRUB_DROPIN, GRUB_SOURCED, GRUB_TRY_SCRIPT, MODPROBE_DROPIN

VEC_NAMED(backups, struct planned_file);

/* A loader's own file keeps its mode. */
static mode_t mode_for(const char *path, const char *text, const struct fs_file *old)
{
	if (old->text && !str_in(path, WORDS(OWN_FILES)))
		return old->stat.st_mode & 0777;
	if (streq(path, GRUB_TRY_SCRIPT))
		return 0755;
	return credential_in(text) ? 0600 : 0644;
}

/*
 * Replaces the file, or for a NULL text removes it. A symbolic link is followed and kept. Returns NULL, or why it
 * failed.
 */
static const char *put_file(struct host *host, const char *link, const char *text, struct backups *backups)
{
	const char *path = str_or(fs_realpath(host, link), link);
	struct fs_file old = { 0 };
	int r = fs_read(host, path, FS_MAX_SIZE, &old);
	/*
	 * A boot loader does not replay the file system's journal, so until the sync it may still be led to the old
	 * file. Holding the old file open keeps its blocks from being reused.
	 */
	UNUSED CLEANUP_CLOSE int held = r == 0 ? fs_open(host, path, O_RDONLY, &old.stat) : -1;

	if (r == 0 && strlen(old.text) != old.size)
		return str_fmt("%s is not a text file", host_path(host, path));
	if (r == 0 || fs_is_absent(r)) {
		r = streq(old.text, text) ? 0 :
		    text                  ? fs_replace(host, path, text, mode_for(link, text, &old)) :
					    fs_remove(host, path);
		if (r == 0)
			VEC_PUSH(*backups, { path, old.text });
	}
	if (r == 0 && !streq(old.text, text) && !str_after(path, "/etc/") && host_has(host, HAS_REAL_KERNEL))
		r = fs_sync_all(host, path_dir(path));
	return r < 0 ? str_fmt("cannot write %s: %s", host_path(host, path), errno_text(r)) : NULL;
}

/* Removes the temporary files of a write that was cut off. */
static void tidy(struct host *host, const struct loader *loader)
{
	FOREACH_WORD(path, WORDS(OWN_FILES, GRUB_DEFAULTS, LOADER_TEMPLATE))
		fs_tidy(host, path);
	VEC_FOREACH(entry, loader->entries) {
		fs_tidy(host, entry->path);
		if (entry->is_bls)
			fs_tidy(host, boot_entry_try_path(entry));
	}
	if (loader->kind == LOADER_GRUB)
		grub_tidy(host, loader->config);
	/* On FAT, a power cut can leave a temporary file with nothing but its short name. */
	if (loader->kind == LOADER_BLS)
		VEC_EACH(path, fs_glob(host, str_fmt("%s/*~[0-9].NEW", path_dir(loader->entries.at[0].path))))
			fs_remove(host, path);
}

static const char *write_files(struct host *host, const struct loader *loader, const struct boot_plan *plan,
			       const struct ledger *goal, struct backups *backups)
{
	const char *problem = plan->problem, *config = NULL;

	tidy(host, loader);
	VEC_FOREACH(file, plan->files)
		if (!problem)
			problem = put_file(host, file->path, file->text, backups);
	if (!problem && loader->kind == LOADER_GRUB)
		problem = regenerate(host, loader, plan, goal, &config);
	return problem || !config ? problem : put_file(host, loader->config, config, backups);
}

/*
 * Links or unlinks the unit that confirms a try. If the unit is missing, an apply in the try's boot has to confirm it.
 */
static const char *link_unit(struct host *host, bool is_wanted)
{
	struct unit_file unit = unit_find(host, CONFIRM_UNIT);
	int r = 0;

	if (!is_wanted && fs_link(host, CONFIRM_LINK))
		r = fs_remove(host, CONFIRM_LINK);
	else if (is_wanted && unit.path && !unit.masked && !fs_link(host, CONFIRM_LINK))
		r = fs_symlink(host, CONFIRM_LINK, unit.path);
	return r < 0 ? str_fmt("cannot write %s: %s", host_path(host, CONFIRM_LINK), errno_text(r)) : NULL;
}

/* If a file cannot be put back, the ledger that covers both the old and the new stays. */
static const char *put_back(struct host *host, struct backups backups, struct ledger old)
{
	const char *problem = NULL;

	while (backups.n-- > 0)
		problem = str_also(problem, put_file(host, backups.at[backups.n].path, backups.at[backups.n].text,
						     NEW(struct backups)));
	if (problem)
		return str_fmt("not all could be put back, so run revert --only boot: %s", problem);
	if (old.try && old.try->stage == TRY_PASSED)
		old.try = try_at_stage(old.try, TRY_STUCK);
	problem = ledger_save(host, &old);
	return str_also("the loader's files are as they were", problem ? problem : link_unit(host, old.try));
}

/* A run that is cut off has asked for no reboot, so a wish that it was changing must not count that boot. */
static struct wish while_written(struct wish wish, struct wishes other_side)
{
	const struct wish *other = wishes_find(other_side, wish.id);

	wish.boots = other && streq(other->text, wish.text) ? MIN(other->boots, wish.boots) : 0;
	return wish;
}

/* Returns a ledger that covers whatever may be in the files while they are being written, old or new. */
static struct ledger ledger_of_both(const struct ledger *old, const struct ledger *new)
{
	struct ledger both = *new;

	both.patches = old->patches;
	both.template = old->template;
	both.tried = old->tried ? old->tried : new->tried;
	both.adds_to_grubenv |= old->adds_to_grubenv;
	both.wishes = (struct wishes){ 0 };
	VEC_FOREACH(wish, new->wishes)
		VEC_PUSH(both.wishes, while_written(*wish, old->wishes));
	VEC_FOREACH(wish, old->wishes)
		if (!wishes_find(new->wishes, wish->id))
			VEC_PUSH(both.wishes, while_written(*wish, new->wishes));
	VEC_FOREACH(patch, new->patches)
		VEC_PUSH(both.patches, *patch);
	/* A try that has passed is made lasting by whichever run comes next. */
	if (!new->try && old->try && !try_is_open(old->try))
		both.try = try_at_stage(old->try, TRY_PASSED);
	else if (!new->try && wishes_agree(new->wishes, new->wanted))
		both.wanted = both.wishes;
	return both;
}

/* The loader is told of a try only once all the try's files are there, and forgets it before any of them is removed. */
static const char *write_loader(struct host *host, const struct loader *loader, const struct boot_plan *plan,
				struct ledger *goal, struct backups *backups)
{
	bool is_due = goal->try && !try_is_running(host, goal->try);
	const char *problem =
		goal->try ? link_unit(host, true) : next_entry_clear(host, loader, boot_ledger(host)->adds_to_grubenv);

	if (!problem)
		problem = write_files(host, loader, plan, goal, backups);
	if (problem || !is_due)
		return problem;
	problem = next_entry_set(host, loader, plan->try_patch ? plan->try_patch->entry : NULL);
	host_forget(host);
	if (!problem && next_entry_is_ours(host, loader))
		goal->try = try_at_stage(goal->try, TRY_ARMED);
	return problem;
}

static const char *write_draft(struct host *host)
{
	const struct loader *loader = boot_loader_to_write(host), *former = boot_ledgers_loader(host);
	struct ledger old = *boot_ledger(host), new = old, nothing = { 0 }, both;
	const struct boot_plan *plan, *leaving = NULL;
	struct backups backups = { 0 };
	const char *problem;

	try_decide(host, &new, host->boot_draft->wishes, host->boot_draft->written.used > 0, !try_obstacle(host));
	plan = boot_plan_ledger(host, loader, &new);
	if (former->kind != loader->kind && former->kind != LOADER_OTHER)
		leaving = boot_plan_ledger(host, former, &nothing);
	new.loader = loader->kind;
	new.patches = plan->patches;
	new.template = plan->template;
	new.adds_to_grubenv = new.try && (old.adds_to_grubenv || next_entry_is_lacking(host, loader));
	new.tried = plan->try_patch;
	if (new.try && !try_is_running(host, new.try))
		new.try = try_at_stage(new.try, TRY_UNARMED);
	both = ledger_of_both(&old, &new);
	problem = str_or(host_take_fault(host), plan->problem);
	if (!problem)
		problem = ledger_save(host, &both);
	if (problem)
		return str_also(problem, "the loader's files were not touched");

	problem = leaving ? write_loader(host, former, leaving, &nothing, &backups) : NULL;
	if (!problem)
		problem = write_loader(host, loader, plan, &new, &backups);
	if (problem && !new.try && try_is_open(old.try) && !try_is_running(host, old.try))
		old.try = try_at_stage(old.try, TRY_UNARMED);
	/* Despite the failure, the loader may have been told of the try, whose entry is about to be removed. */
	if (problem && new.try && !try_is_open(old.try) && next_entry_is_ours(host, loader))
		next_entry_clear(host, loader, new.adds_to_grubenv);
	if (problem)
		return str_also(problem, put_back(host, backups, old));
	problem = ledger_save(host, &new);
	if (!problem && !new.try)
		problem = link_unit(host, false);
	return problem ? str_also(problem, "the loader's files were written, so run the command again") : NULL;
}

const char *boot_commit(struct host *host, bool keep)
{
	const char *problem = NULL;

	if (!boot_is_drafted(host))
		return NULL;
	/* Another program may have changed the entries while the run was busy. */
	host_forget(host);
	if (keep)
		problem = write_draft(host);
	host->boot_draft->is_open = false;
	host_take_fault(host); /* each write has reported its own error */
	host_forget(host);
	return problem;
}

const char *boot_commit_again(struct host *host)
{
	host->boot_draft = NEW_FROM(struct boot_draft, boot_wishes(host), .is_open = true);
	return boot_commit(host, true);
}

const char *boot_take_in_kernel(struct host *host, const char *version)
{
	const struct ledger *ledger = boot_ledger(host);

	if (host->fault || ledger->loader != LOADER_BLS || (!ledger_has_written(ledger) && !ledger->booted_with))
		return host_take_fault(host);
	host->boot_draft = NEW_FROM(struct boot_draft, ledger->wanted, .is_open = true, .new_kernel = version);
	VEC_FOREACH(line, boot_present_plan(host)->lines) {
		const char *problem = boot_guard_line(host, line, ledger->wanted);

		if (problem)
			return problem;
	}
	return boot_commit(host, true);
}
