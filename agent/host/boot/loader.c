/* The variables in which systemd's boot loader and its stub for unified kernel images leave their names. */
#include "host/boot/loader.h"
#include "host/boot/cmdline.h"
#include "host/boot/grub.h"
#include "host/fs/fs.h"

#define EFI_VARIABLE(name) "/sys/firmware/efi/efivars/" name "-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"

static struct loader other(const char *name, const char *advice)
{
	return (struct loader){ LOADER_OTHER, name, advice };
}

static bool says_systemd_boot(struct host *host)
{
	static const char name[] = "s\0y\0s\0t\0e\0m\0d\0-\0b";
	struct fs_file file;

	return fs_read(host, EFI_VARIABLE("LoaderInfo"), FS_MAX_SIZE, &file) == 0 &&
	       memmem(file.text, file.size, name, sizeof(name));
}

struct boot_entries loader_generated_entries(struct boot_entries all)
{
	struct boot_entries chosen = { 0 };

	VEC_FOREACH(entry, all)
		if (!entry->is_bls && !entry->is_custom)
			VEC_PUSH(chosen, *entry);
	return chosen;
}

static const char *root_in(const char *cmdline)
{
	return strv_join(cmdline_options(cmdline, "root"), ",");
}

/* Another system on the same disk keeps its entries in the same folder, with another root and under another token. */
static struct boot_entries own_bls_entries(struct boot_entries all, const char *running)
{
	struct boot_entries own = { 0 };
	struct map tokens = { 0 };

	VEC_FOREACH(entry, all)
		if (entry->is_bls && *root_in(running) && streq(root_in(entry->cmdline), root_in(running)))
			map_add(&tokens, str_until(path_base(entry->path), "-"));
	VEC_FOREACH(entry, all)
		if (entry->is_bls && (tokens.used == 0 || map_get(&tokens, str_until(path_base(entry->path), "-"))))
			VEC_PUSH(own, *entry);
	return own;
}

static struct loader find_grub(struct host *host, struct boot_entries all)
{
	struct loader loader = { LOADER_GRUB, "GRUB" };
	struct boot_entries generated = loader_generated_entries(all);

	/* GRUB's packages are also on hosts that never boot through it. */
	if (!fs_is_dir(host, GRUB_DROPIN_DIR) ||
	    (generated.n == 0 && (host_has(host, HAS_BOOTED) || !fs_exists(host, "/etc/default/grub"))))
		return other(NULL, NULL);
	loader.config = generated.n ? generated.at[0].path : "/boot/grub/grub.cfg";
	VEC_FOREACH(entry, generated)
		if (streq(entry->path, loader.config))
			VEC_PUSH(loader.entries, *entry);
	return loader;
}

static bool has_unified_image(struct host *host)
{
	FOREACH_WORD(dir, WORDS("/boot", "/boot/efi", "/efi"))
		if (fs_glob(host, str_fmt("%s/EFI/Linux/*.efi", dir)).n > 0)
			return true;
	return false;
}

struct loader loader_find(struct host *host, enum loader_kind preferred)
{
	const char *running = host_has(host, HAS_BOOTED) ? str_or(fs_line(host, "/proc/cmdline"), "") : "";
	struct boot_entries all = boot_entries_read(host);
	struct loader grub = find_grub(host, all),
		      bls = { LOADER_BLS, "BLS", .entries = own_bls_entries(all, running) };
	bool by_systemd_boot = says_systemd_boot(host), has_bls = bls.entries.n > 0;

	grub.lacks_recovery = bls.lacks_recovery = all.n > 0 && boot_entries_for_recovery(host).n == 0;

	if (preferred == LOADER_GRUB && grub.kind == LOADER_GRUB)
		return grub;
	if (preferred == LOADER_BLS && has_bls)
		return bls;
	if (fs_exists(host, "/run/ostree-booted") ||
	    (has_bls && cmdline_options(bls.entries.at[0].cmdline, "ostree").n > 0))
		return other("ostree", "use rpm-ostree kargs, or bootc's kargs.d");
	if (fs_exists(host, EFI_VARIABLE("StubInfo")) || (!has_bls && grub.entries.n == 0 && has_unified_image(host)))
		return other("a unified kernel image (UKI)",
			     "put it in /etc/kernel/cmdline, and build the image again");
	if (cmdline_options(running, "BOOTIF").n + cmdline_options(running, "nfsroot").n > 0)
		return other("network boot", "set it on the boot server");
	/* Fedora keeps making entries even for a GRUB that has been told not to read them. */
	if (has_bls && (by_systemd_boot || loader_generated_entries(all).n == 0))
		return bls;
	if (grub.kind == LOADER_GRUB && !by_systemd_boot)
		return grub;
	if (all.n > 0)
		return other("a GRUB without " GRUB_DROPIN_DIR,
			     "put it in /etc/default/grub, and generate grub.cfg again");
	return other("a loader with neither grub.cfg nor BLS entries",
		     "mount /boot, or set it where this host's kernel is started");
}

const char *loader_template(struct host *host)
{
	return str_or(fs_text(host, "/etc/kernel/cmdline"), fs_text(host, "/usr/lib/kernel/cmdline"));
}
