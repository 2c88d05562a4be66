#include "resources/boot/view.h"
#include "host/boot/grub.h"
#include "host/boot/next_entry.h"
#include "host/boot/try_line.h"
#include "host/fs/fs.h"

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
		VEC_FOREACH(wish, ledger.wanted)
			wish_fit(wish, host);
		try_catch_up(host, &ledger);
		view->ledger = mem_copy(&ledger, sizeof(ledger));
	}
	return view->ledger;
}

/* Adds the entries that hosttune has patched, even those that start another root than this boot's. */
static const struct loader *with_patched_entries(const struct ledger *ledger, struct loader loader)
{
	struct map known = { 0 }, patched = { 0 };

	VEC_FOREACH(entry, loader.entries)
		map_add(&known, entry->path);
	VEC_FOREACH(patch, ledger->patches)
		map_add(&patched, patch->entry);
	VEC_FOREACH(entry, loader.all)
		if (loader.kind == LOADER_BLS && entry->is_bls && entry->role == ENTRY_USUAL &&
		    map_get(&patched, boot_entry_name(entry)) && !map_get(&known, entry->path))
			VEC_PUSH(loader.entries, *entry);
	return mem_copy(&loader, sizeof(loader));
}

const struct loader *boot_loader(struct host *host)
{
	const struct ledger *ledger = boot_ledger(host);
	struct boot_view *view = boot_view(host);

	if (!view->loader)
		view->loader = with_patched_entries(ledger, loader_in_use(host));
	return view->loader;
}

const struct loader *boot_ledgers_loader(struct host *host)
{
	const struct ledger *ledger = boot_ledger(host);

	if (!ledger_has_written(ledger) || ledger->loader == boot_loader(host)->kind)
		return boot_loader(host);
	return with_patched_entries(ledger, loader_of_kind(host, ledger->loader));
}

const struct loader *boot_loader_to_write(struct host *host)
{
	return boot_loader(host)->kind == LOADER_OTHER ? boot_ledgers_loader(host) : boot_loader(host);
}

struct wishes boot_wishes(struct host *host)
{
	return boot_is_drafted(host) ? host->boot_draft->wishes : boot_ledger(host)->wanted;
}

const char *boot_running_line(struct host *host)
{
	return host_has(host, HAS_BOOTED) ? try_additions_removed(fs_text(host, "/proc/cmdline")) : NULL;
}

const char *try_obstacle(struct host *host)
{
	if (!host_has(host, HAS_PROGRAMS))
		return "a tree or an image has no next boot to watch";
	if (!fs_is_dir(host, "/run/systemd/system"))
		return "systemd is not running, so nothing would confirm a boot";
	if (boot_loader(host)->kind == LOADER_OTHER)
		return str_fmt("hosttune cannot write %s", boot_loader(host)->name);
	return next_entry_obstacle(host, boot_loader(host));
}

const char *boot_generator_action(struct host *host)
{
	const struct loader *loader = boot_loader(host);

	if (loader->kind != LOADER_GRUB || host_has(host, HAS_PROGRAMS))
		return NULL;
	return str_fmt("run:%s", grub_command(host, loader->config));
}
