#include "inventory/snapshot_boot.h"
#include "host/boot/grub.h"
#include "host/fs/fs.h"
#include "inventory/redact.h"
#include "resources/boot/plan.h"
#include "state/ledger_file.h"

/*
 * The snapshot gets minimal files for the same kind of boot loader, with the command line that the next boot will have.
 */
static void save_entry(struct mirror *mirror, const struct loader *loader, const struct boot_entry *entry,
		       const char *line, struct buf *config)
{
	const char *cmdline = redact_cmdline(line);

	if (loader->is_unified)
		mirror_text(mirror, "/boot/loader/entries/unified.conf",
			    str_fmt("uki /linux.efi\noptions %s\n", cmdline));
	else if (loader->kind == LOADER_BLS)
		mirror_text(mirror, entry->path,
			    str_fmt("linux /vmlinuz\noptions %s\n%s", entry->variables ? grub_words(cmdline) : cmdline,
				    entry->variables ? "grub_class kernel\n" : ""));
	else
		buf_fmt(config, "linux /vmlinuz %s\n", grub_words(cmdline));
}

static void save_entries(struct mirror *mirror, const struct loader *loader, bool is_tried)
{
	struct buf config = { 0 };

	for (size_t i = 0; i < loader->entries.n; i++)
		save_entry(mirror, loader, &loader->entries.at[i],
			   is_tried ? boot_present_plan(mirror->from)->lines.at[i].cmdline :
				      loader->entries.at[i].cmdline,
			   &config);
	if (config.length > 0)
		mirror_text(mirror, "/boot/grub/grub.cfg", config.text);
	if (loader->kind == LOADER_GRUB)
		mirror_text(mirror, GRUB_DROPIN_DIR "/empty", "");
}

static void save_wishes(struct mirror *mirror, const struct ledger *ledger)
{
	struct ledger kept = { ledger->loader };

	VEC_FOREACH(wish, ledger->wanted) {
		struct wish masked;

		/*
		 * Leave out a wish that names this host's disks. The saved entries have it masked, so it would show as
		 * drift.
		 */
		if (!wish_parse(redact_value("", wish_format(wish)), &masked) ||
		    !streq(redact_cmdline(masked.text), masked.text))
			continue;
		masked.boot_id = wish->boot_id;
		masked.boots = wish->boots;
		VEC_PUSH(kept.wishes, masked);
		/* Read the module's parameter, so that it is traced and copied. */
		if (strchr(str_until(wish->text, "="), '.'))
			fs_try_line(mirror->from, str_fmt("/sys/module/%s/parameters/%s", str_until(wish->text, "."),
							  str_until(strchr(wish->text, '.') + 1, "=")));
	}
	if (kept.wishes.n == 0)
		return;
	FOREACH_WORD(path, WORDS("/usr/lib/" KERNEL_PLUGIN, "/etc/" KERNEL_PLUGIN))
		if (fs_exists(mirror->from, path))
			mirror_text(mirror, path, "");
	kept.wanted = kept.wishes;
	mirror_text(mirror, LEDGER_PATH, ledger_format(&kept, NULL));
	FOREACH_WORD(path, WORDS(GRUB_DROPIN, GRUB_SOURCED, MODPROBE_DROPIN))
		if (fs_try_line(mirror->from, path))
			mirror_text(mirror, streq(path, GRUB_SOURCED) ? GRUB_DROPIN : path,
				    ledger_heading(kept.wishes));
}

void snapshot_boot(struct mirror *mirror)
{
	const struct ledger *ledger = boot_ledger(mirror->from);
	const struct loader *loader = boot_loader(mirror->from);

	/*
	 * Without a boot section, the loader's files only tell pending from drift, so it does not matter if they cannot
	 * be read.
	 */
	if (ledger->wanted.n == 0 && host_take_fault(mirror->from))
		return;
	save_entries(mirror, loader, ledger->try && loader->kind != LOADER_OTHER);
	save_wishes(mirror, ledger);
}
