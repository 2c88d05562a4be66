#include "inventory/snapshot_boot.h"
#include "host/boot/grub.h"
#include "host/fs/fs.h"
#include "inventory/redact.h"
#include "resources/boot/ledger.h"
#include "state/ledger_file.h"

static void save_entries(struct mirror *mirror, struct boot_entries entries, enum loader_kind kind)
{
	struct buf lines = { 0 };

	VEC_FOREACH(entry, entries) {
		const char *cmdline = redact_cmdline(entry->cmdline);

		if (kind == LOADER_BLS)
			mirror_text(mirror, entry->path, str_fmt("linux /vmlinuz\noptions %s\n", cmdline));
		else
			buf_fmt(&lines, "linux /vmlinuz %s\n", grub_words(cmdline));
	}
	if (lines.length > 0)
		mirror_text(mirror, "/boot/grub/grub.cfg", lines.text);
	if (kind == LOADER_GRUB)
		mirror_path(mirror, GRUB_DROPIN_DIR);
}

static void save_wishes(struct mirror *mirror, const struct ledger *ledger)
{
	struct ledger kept = { ledger->loader };

	VEC_FOREACH(wish, ledger->wishes) {
		struct wish masked;

		/* One that names this host's disks would be drift, since the entries lack it. */
		if (!wish_parse(redact_value("", wish_format(wish)), &masked) ||
		    !streq(redact_cmdline(masked.text), masked.text))
			continue;
		masked.boot_id = wish->boot_id;
		masked.boots = wish->boots;
		VEC_PUSH(kept.wishes, masked);
		/* The module's parameter, for the trace. */
		if (strchr(str_until(wish->text, "="), '.'))
			fs_try_line(mirror->from, str_fmt("/sys/module/%s/parameters/%s", str_until(wish->text, "."),
							  str_until(strchr(wish->text, '.') + 1, "=")));
	}
	if (kept.wishes.n == 0)
		return;
	FOREACH_WORD(path, WORDS("/usr/lib/" KERNEL_PLUGIN, "/etc/" KERNEL_PLUGIN))
		if (fs_exists(mirror->from, path))
			mirror_text(mirror, path, "");
	mirror_text(mirror, LEDGER_PATH, ledger_format(&kept, NULL));
	FOREACH_WORD(path, WORDS(GRUB_DROPIN, MODPROBE_DROPIN))
		if (fs_try_line(mirror->from, path))
			mirror_text(mirror, path, ledger_heading(kept.wishes));
}

void snapshot_boot(struct mirror *mirror)
{
	struct ledger ledger = ledger_load(mirror->from);
	struct loader loader = loader_find(mirror->from, ledger.wishes.n ? ledger.loader : LOADER_OTHER);
	struct boot_entries entries = loader.entries.n ? loader.entries : boot_entries_read(mirror->from);

	/* Without a boot section they only tell pending from drift, so those that only root may read are no loss. */
	if (ledger.wishes.n == 0 && host_take_fault(mirror->from))
		return;
	save_entries(mirror, entries, loader.kind);
	save_wishes(mirror, &ledger);
}
