/* The boot loader's files in a snapshot: only their command lines, without secrets. */
#include "host/boot/grub.h"
#include "host/fs/fs.h"
#include "inventory/mirror.h"
#include "inventory/redact.h"
#include "inventory/snapshot.h"
#include "resources/boot/ledger.h"
#include "state/ledger_file.h"

static void put(struct mirror *mirror, const char *path, const char *text)
{
	mirror_file(mirror, path, text, strlen(text), 0644);
}

static const char *without_secrets(const char *cmdline)
{
	return str_trim(redact_cmdline(NULL, &(struct fs_file){ .text = str_copy(cmdline) }));
}

static void save_entries(struct mirror *mirror, struct boot_entries entries, enum loader_kind kind)
{
	struct buf lines = { 0 };

	VEC_FOREACH(entry, entries) {
		const char *cmdline = without_secrets(entry->cmdline);

		if (kind == LOADER_BLS)
			put(mirror, entry->path, str_fmt("linux /vmlinuz\noptions %s\n", cmdline));
		else
			buf_fmt(&lines, "linux /vmlinuz %s\n", grub_words(cmdline));
	}
	if (lines.length > 0)
		put(mirror, "/boot/grub/grub.cfg", lines.text);
	if (kind == LOADER_GRUB)
		mirror_path(mirror, GRUB_DROPIN_DIR);
}

static void save_wishes(struct mirror *mirror, const struct ledger *ledger)
{
	struct ledger kept = { ledger->loader };

	VEC_FOREACH(wish, ledger->wishes) {
		const char *module = str_until(wish->text, ".="), *name = str_until(wish->text, "=") + strlen(module);
		const char *path = str_fmt("/sys/module/%s/parameters/%s", module, name + (*name == '.'));
		const char *value = *name == '.' ? fs_try_line(mirror->from, path) : NULL;

		if (!streq(without_secrets(wish->text), wish->text))
			continue;
		VEC_PUSH(kept.wishes, *wish);
		if (value)
			put(mirror, path, value);
	}
	if (kept.wishes.n == 0)
		return;
	FOREACH_WORD(path, WORDS("/usr/lib/" KERNEL_PLUGIN, "/etc/" KERNEL_PLUGIN))
		if (fs_exists(mirror->from, path))
			put(mirror, path, "");
	put(mirror, LEDGER_PATH, ledger_format(&kept, NULL));
	FOREACH_WORD(path, WORDS(GRUB_DROPIN, MODPROBE_DROPIN))
		if (fs_try_line(mirror->from, path))
			put(mirror, path, ledger_heading(kept.wishes));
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
