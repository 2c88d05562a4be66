#include "host/boot/loader.h"
#include "host/boot/cmdline.h"
#include "host/boot/efi.h"
#include "host/boot/grub.h"
#include "host/fs/fs.h"
#include "host/fs/mounts.h"

#define UKI_NAME "a unified kernel image (UKI)"
#define UKI_ADVICE "put it in " LOADER_TEMPLATE " and build the image again, or give the image an add-on"

static struct loader other(const char *name, const char *advice, struct boot_entries entries)
{
	return (struct loader){ LOADER_OTHER, name, advice, .entries = entries };
}

static const char *running_line(struct host *host)
{
	return host_has(host, HAS_BOOTED) ? str_or(fs_line(host, "/proc/cmdline"), "") : "";
}

static bool has(const char *cmdline, const char *name)
{
	return cmdline_options(cmdline, name).n > 0;
}

/* GRUB names the kernel on the command line, and systemd-boot the initrd. systemd-boot may also have started GRUB. */
static enum bls_reader find_starter(struct host *host, const char *running)
{
	if (str_after(efi_get(host, "LoaderInfo"), "systemd-boot") &&
	    (!has(running, "BOOT_IMAGE") || has(running, "initrd")))
		return BLS_READER_SYSTEMD_BOOT;
	return has(running, "BOOT_IMAGE") ? BLS_READER_GRUB : BLS_READER_UNKNOWN;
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

/*
 * Another system on the same disk keeps its entries in the same folder. They have another root=, and another token,
 * which is the start of an entry's file name.
 */
static struct loader find_bls(struct boot_entries all, const char *running)
{
	struct boot_entries usual = boot_entries_with_role(all, ENTRY_USUAL);
	struct loader loader = { .all = all };
	struct map tokens = { 0 };

	VEC_FOREACH(entry, usual)
		if (entry->is_bls && *root_in(running) && streq(root_in(entry->cmdline), root_in(running)))
			map_add(&tokens, str_until(path_base(entry->path), "-"));
	VEC_FOREACH(entry, usual)
		if (entry->is_bls && (tokens.used == 0 || map_get(&tokens, str_until(path_base(entry->path), "-"))))
			VEC_PUSH(loader.entries, *entry);
	loader.kind = loader.entries.n > 0 ? LOADER_BLS : LOADER_OTHER;
	return loader;
}

static struct loader find_grub(struct host *host, struct boot_entries all)
{
	struct boot_entries generated = loader_generated_entries(boot_entries_with_role(all, ENTRY_USUAL));
	struct loader loader = { LOADER_GRUB, .all = all };
	bool has_defaults = fs_exists(host, GRUB_DEFAULTS), has_dropins = fs_is_dir(host, GRUB_DROPIN_DIR);

	/* GRUB's packages are also on hosts that never boot through it. An image may have no grub.cfg as yet. */
	if (generated.n > 0 ? !has_defaults && !has_dropins : host_has(host, HAS_BOOTED) || !has_defaults)
		return (struct loader){ 0 };
	loader.config = generated.n ? generated.at[0].path : grub_usual_config(host);
	loader.script = has_dropins && grub_reads_dropins(host) ? GRUB_DROPIN : GRUB_SOURCED;
	VEC_FOREACH(entry, generated)
		if (streq(entry->path, loader.config))
			VEC_PUSH(loader.entries, *entry);
	return loader;
}

struct loader loader_of_kind(struct host *host, enum loader_kind kind)
{
	struct boot_entries all = boot_entries_read(host, BLS_READER_UNKNOWN);

	return kind == LOADER_GRUB ? find_grub(host, all) : find_bls(all, running_line(host));
}

/* Any overlay counts: as the root of a live system or under overlayroot, it has its upper layer in RAM. */
static bool root_is_in_ram(struct host *host)
{
	struct mount root = mount_holding(host, "/");

	return str_in(root.type, WORDS("rootfs", "tmpfs", "ramfs", "overlay", "aufs")) ||
	       (root.source && str_matches(root.source, WORDS("/dev/ram*", "/dev/zram*", "/dev/mapper/live-rw")));
}

/*
 * Whether GRUB or systemd-boot would have left a sign of starting this boot. The signs may be missing from a copy of a
 * host, and under firmware that hides its variables.
 */
static bool would_show_its_loader(struct host *host)
{
	return efi_is_absent(host) || (host_has(host, HAS_BOOTED) && fs_list(host, EFI_VARIABLES_DIR).n > 0);
}

static struct loader find_on_disk(struct host *host, const char *running)
{
	enum bls_reader starter = find_starter(host, running);
	struct boot_entries all = boot_entries_read(host, starter), usual = boot_entries_with_role(all, ENTRY_USUAL);
	struct loader bls = find_bls(all, running), grub = find_grub(host, all);
	struct loader unified = { LOADER_OTHER, UKI_NAME, UKI_ADVICE, .is_unified = true };
	bool by_stub = starter != BLS_READER_GRUB && efi_get(host, "StubInfo");

	if (fs_exists(host, "/run/ostree-booted") || (bls.kind && has(bls.entries.at[0].cmdline, "ostree")))
		return other("ostree", "use rpm-ostree kargs, or bootc's kargs.d", bls.entries);
	if (by_stub || (grub.entries.n == 0 && (!bls.kind || !boot_entry_field(bls.entries.at, "linux"))))
		unified.entries = boot_entries_unified(host, bls.entries);
	if (by_stub || unified.entries.n > 0)
		return unified;
	if (starter == BLS_READER_UNKNOWN && usual.n > 0 && would_show_its_loader(host))
		return other("a loader other than the one that is installed, which did not start this boot",
			     "set it where this kernel was started: by the hypervisor, the boot server or kexec",
			     (struct boot_entries){ 0 });
	/* Fedora keeps making entries even for a GRUB that has been told not to read them. */
	if (bls.kind && (starter == BLS_READER_SYSTEMD_BOOT || loader_generated_entries(usual).n == 0))
		return bls;
	if (starter != BLS_READER_SYSTEMD_BOOT && grub.kind)
		return grub;
	if (starter != BLS_READER_SYSTEMD_BOOT && usual.n > 0)
		return other("a grub.cfg that is not made from " GRUB_DEFAULTS, "put it in that file's entries", usual);
	return other("a loader whose entries are not to be seen",
		     "mount /boot, or set it where this host's kernel is started", (struct boot_entries){ 0 });
}

struct loader loader_in_use(struct host *host)
{
	const char *running = running_line(host);

	if (!fs_exists(host, "/run/ostree-booted") && root_is_in_ram(host))
		return (struct loader){ LOADER_OTHER, "the loader of a root in RAM",
					"set it where the image is built or served or, from a container, on its host",
					.is_in_ram = true };
	if (has(running, "BOOTIF") || has(running, "nfsroot"))
		return other("network boot", "set it on the boot server", (struct boot_entries){ 0 });
	return find_on_disk(host, running);
}

const char *loader_template(struct host *host)
{
	return str_or(fs_text(host, LOADER_TEMPLATE), fs_text(host, "/usr/lib/kernel/cmdline"));
}
