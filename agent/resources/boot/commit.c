/* Writes a draft to the loader's files: all of it, or none. Wherever it is cut off, the host boots and revert works. */
#include <fcntl.h>

#include "host/boot/grub.h"
#include "host/fs/fs.h"
#include "resources/boot/boot.h"
#include "util/credential.h"

VEC_NAMED(backups, struct planned_file);

/* A loader's own file keeps its mode. */
static mode_t mode_for(const char *path, const char *text, const struct fs_file *old)
{
	if (old->text && !str_in(path, WORDS(GRUB_DROPIN, MODPROBE_DROPIN)))
		return old->stat.st_mode & 0777;
	return credential_in(text) ? 0600 : 0644;
}

/* Keeps any link to the file. Returns NULL, or why it could not. */
static const char *put_file(struct host *host, const char *link, const char *text, struct backups *backups)
{
	const char *path = str_or(fs_realpath(host, link), link);
	struct fs_file old = { 0 };
	int r = fs_read(host, path, FS_MAX_SIZE, &old);
	/*
	 * A boot loader does not replay the file system's journal, so until the sync it may be led to the old file.
	 * While that is open its blocks are not given to another.
	 */
	CLEANUP_CLOSE int held = r == 0 ? fs_open(host, path, O_RDONLY, &old.stat) : -1;

	if (r == 0 && strlen(old.text) != old.size)
		return str_fmt("%s is not a text file", host_path(host, path));
	if (r == 0 || fs_is_absent(r)) {
		r = streq(old.text, text) ? 0 :
		    text                  ? fs_replace(host, path, text, mode_for(link, text, &old)) :
					    fs_remove(host, path);
		if (r == 0)
			VEC_PUSH(*backups, { path, old.text });
	}
	if (r == 0 && held >= 0 && !str_after(path, "/etc/") && host_has(host, HAS_REAL_KERNEL))
		r = fs_sync_all(host, path_dir(path));
	return r < 0 ? str_fmt("cannot write %s: %s", host_path(host, path), errno_text(r)) : NULL;
}

/* The result is read back before it takes the place of grub.cfg. */
static const char *regenerate(struct host *host, const char *config, struct wishes wishes, struct backups *backups)
{
	const char *text = NULL, *problem = grub_generate(host, config, &text);
	struct boot_entries entries;

	if (problem)
		return problem;
	entries = loader_generated_entries(boot_entries_parse_grub(host, config, text));
	if (entries.n == 0)
		return "GRUB's generator found no kernel";
	VEC_FOREACH(entry, entries) {
		struct planned_line line = { entry, entry->cmdline, entry->cmdline };

		problem = wishes.n ? boot_guard_line(host, &line, wishes) : NULL;
		if (problem)
			return str_fmt("after GRUB's generator, %s. If /etc/default/grub was edited, run %s first; a "
				       "file that sorts after " GRUB_DROPIN " may also undo it",
				       problem, grub_command(host, config));
	}
	return put_file(host, config, text, backups);
}

static const char *write_files(struct host *host, const struct boot_plan *plan, struct wishes wishes,
			       struct backups *backups)
{
	const struct loader *loader = boot_loader(host);

	FOREACH_WORD(path, WORDS(GRUB_DROPIN, MODPROBE_DROPIN))
		fs_tidy(host, path);
	VEC_FOREACH(entry, loader->entries)
		fs_tidy(host, entry->path);
	VEC_FOREACH(file, plan->files) {
		const char *problem = put_file(host, file->path, file->text, backups);

		if (problem)
			return problem;
	}
	return loader->kind == LOADER_GRUB && host_has(host, HAS_PROGRAMS) ?
		       regenerate(host, loader->config, wishes, backups) :
		       NULL;
}

/* If a file cannot be put back, the ledger that covers both the old and the new stays. */
static const char *put_back(struct host *host, struct backups backups, const struct ledger *old)
{
	const char *problem = NULL;

	while (backups.n-- > 0)
		problem = str_also(problem, put_file(host, backups.at[backups.n].path, backups.at[backups.n].text,
						     NEW(struct backups)));
	if (problem)
		return str_fmt("not all could be put back, so run revert --only boot: %s", problem);
	return str_also("the loader's files are as they were", ledger_save(host, old));
}

/* What may be in the files while they are being written. */
static struct ledger ledger_of_both(const struct ledger *old, const struct ledger *new)
{
	struct ledger both = { new->loader, new->wishes, old->patches, new->booted_with };

	VEC_FOREACH(wish, old->wishes)
		if (!wishes_find(new->wishes, wish->id))
			VEC_PUSH(both.wishes, *wish);
	VEC_FOREACH(patch, new->patches)
		VEC_PUSH(both.patches, *patch);
	return both;
}

static const char *write_draft(struct host *host, struct wishes wishes)
{
	const struct boot_plan *plan = boot_present_plan(host);
	const struct ledger *old = boot_ledger(host);
	struct ledger new = { boot_loader(host)->kind, wishes, plan->patches, old->booted_with },
		      both = ledger_of_both(old, &new);
	const char *problem = str_or(host_take_fault(host), plan->problem);
	struct backups backups = { 0 };

	if (!problem)
		problem = ledger_save(host, &both);
	if (problem)
		return str_also(problem, "the loader's files were not touched");
	problem = write_files(host, plan, wishes, &backups);
	if (problem)
		return str_also(problem, put_back(host, backups, old));
	problem = ledger_save(host, &new);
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
		problem = write_draft(host, host->boot_draft->wishes);
	host->boot_draft->is_open = false;
	host_take_fault(host); /* each write has told of its own */
	host_forget(host);
	return problem;
}

const char *boot_take_in_kernel(struct host *host, const char *version)
{
	const struct ledger *ledger = boot_ledger(host);

	if (host->fault || ledger->loader != LOADER_BLS || (ledger->wishes.n == 0 && !ledger->booted_with))
		return host_take_fault(host);
	host->boot_draft = NEW_FROM(struct boot_draft, ledger->wishes, .is_open = true, .new_kernel = version);
	VEC_FOREACH(line, boot_present_plan(host)->lines) {
		const char *problem = boot_guard_line(host, line, ledger->wishes);

		if (problem)
			return problem;
	}
	return boot_commit(host, true);
}
