#include "host/boot/next_entry.h"
#include "host/boot/cmdline.h"
#include "host/boot/efi.h"
#include "host/boot/grub.h"
#include "host/fs/fs.h"
#include "host/fs/mounts.h"
#include "util/number.h"

#define ONE_SHOT "LoaderEntryOneShot"
#define NEXT_ENTRY "next_entry"
/* grubenv is this line, a line for each variable, and then "#" up to its fixed size. */
#define GRUBENV_START "# GRUB Environment Block\n"

/* Returns the path of the loader's grubenv, or NULL if the loader is not GRUB. */
static const char *grubenv_of(struct host *host, const struct loader *loader)
{
	if (loader->kind == LOADER_GRUB)
		return path_join(path_dir(loader->config), "grubenv");
	if (loader->kind != LOADER_BLS || !loader->entries.at[0].variables)
		return NULL;
	return path_join(
		path_dir(str_or(map_get(loader->entries.at[0].variables, "config_file"), grub_usual_config(host))),
		"grubenv");
}

static const char *grubenv_get(struct host *host, const char *path, const char *name)
{
	const char *value = NULL;

	VEC_EACH(line, str_lines(fs_text(host, path)))
		value = str_or(str_after(line, str_fmt("%s=", name)), value);
	return str_is_empty(value) ? NULL : value;
}

/* A NULL value removes the variable. The file is read afresh, since other programs write it too. */
static const char *grubenv_set(struct host *host, const char *link, const char *name, const char *value)
{
	const char *path = str_or(fs_realpath(host, link), link), *start, *end;
	struct buf out = { 0 };
	struct fs_file old;
	int r = fs_read(host, path, FS_MAX_SIZE, &old);

	if (r < 0 && !fs_is_absent(r))
		return str_fmt("cannot read %s: %s", host_path(host, path), errno_text(r));
	if (r < 0 || !str_after(old.text, GRUBENV_START))
		return value ? str_fmt("cannot read %s as GRUB's environment", host_path(host, path)) : NULL;
	end = strrchr(old.text, '\n') + 1;
	start = strstr(old.text, str_fmt("\n%s=", name));
	start = start ? start + 1 : end;
	buf_add_bytes(&out, old.text, (size_t)(start - old.text));
	if (value)
		buf_fmt(&out, "%s=%s\n", name, value);
	start += start < end ? strcspn(start, "\n") + 1 : 0;
	buf_add_bytes(&out, start, (size_t)(end - MIN(start, end)));
	if (out.length > old.size)
		return str_fmt("%s is full", host_path(host, path));
	while (out.length < old.size)
		buf_add(&out, "#");
	r = streq(out.text, old.text) ? 0 : fs_overwrite(host, path, out.text);
	return r < 0 ? str_fmt("cannot write %s: %s", host_path(host, path), errno_text(r)) : NULL;
}

/* GRUB writes grubenv's blocks where they lie, so it needs a plain file system on a plain disk. */
static const char *grubenv_obstacle(struct host *host, const char *path)
{
	struct mount mount = mount_holding(host, path);
	const char *disk = fs_link(host, str_fmt("/sys/dev/block/%s", str_or(mount.number, "none")));

	if (!str_after(fs_text(host, path), GRUBENV_START))
		return str_fmt("GRUB has no %s in which to note a choice for one boot", path);
	if (!str_in(mount.type, WORDS("ext2", "ext3", "ext4", "xfs", "vfat")))
		return str_fmt("GRUB cannot write %s on %s", path, str_or(mount.type, "an unknown file system"));
	if (disk && str_matches(disk, WORDS("*/block/dm-*", "*/block/md*", "*/block/bcache*")))
		return str_fmt("GRUB cannot write %s on %s", path,
			       strstr(disk, "/block/md") ? "RAID" : "LVM or another mapped device");
	return NULL;
}

/*
 * Whether the choice names an entry from 10_linux, since only those have copies for a try. GRUB starts the first entry
 * if it does not find the one that is named.
 */
static bool starts_generated_entry(const char *config, const char *choice)
{
	const char *name = str_until(choice, ">"), *part = "", *first = NULL;
	uint64_t index = 0;

	VEC_EACH(line, str_lines(config)) {
		part = str_or(str_after(line, "### BEGIN "), part);
		if (!str_matches(line, WORDS("menuentry *", "submenu *")) || str_after(part, GRUB_TRY_SCRIPT))
			continue;
		first = str_or(first, part);
		if (number_or(name, UINT64_MAX) == index++ || strstr(line, str_fmt("'%s'", name)) ||
		    strstr(line, str_fmt("\"%s\"", name))) {
			first = part;
			break;
		}
	}
	return str_after(first, "/etc/grub.d/10_linux #");
}

const char *next_entry_obstacle(struct host *host, const struct loader *loader)
{
	const char *grubenv = grubenv_of(host, loader);
	const char *config = grubenv ? fs_text(host, path_join(path_dir(grubenv), "grub.cfg")) : NULL;

	if (!grubenv)
		return efi_get(host, "LoaderInfo") && !mount_holding(host, EFI_VARIABLES_DIR).is_read_only ?
			       NULL :
			       "the firmware's variables cannot be written";
	if (!config || !strstr(config, "save_env " NEXT_ENTRY))
		return "this grub.cfg does not read next_entry, which chooses an entry for one boot";
	if (loader->kind == LOADER_GRUB &&
	    !starts_generated_entry(config, boot_entry_grubs_default(loader->entries.at)))
		return "GRUB's default entry is not one of those from /etc/grub.d/10_linux";
	return grubenv_obstacle(host, grubenv);
}

/* Returns the one-time choice, or NULL: a BLS entry's name or, for a generated grub.cfg, what grub-reboot was given. */
static const char *chosen(struct host *host, const struct loader *loader)
{
	const char *grubenv = grubenv_of(host, loader);
	const char *name = grubenv ? grubenv_get(host, grubenv, NEXT_ENTRY) : efi_get(host, ONE_SHOT);

	return str_is_empty(name) ? NULL : name;
}

bool next_entry_is_ours(struct host *host, const struct loader *loader)
{
	if (loader->kind == LOADER_GRUB)
		return grubenv_get(host, grubenv_of(host, loader), GRUB_TRY_VARIABLE);
	return loader->kind == LOADER_BLS && boot_entry_is_try_name(chosen(host, loader));
}

const char *next_entry_of_others(struct host *host, const struct loader *loader)
{
	const char *name = chosen(host, loader);

	return boot_entry_is_try_name(name) ? NULL : name;
}

bool next_entry_was_another(struct host *host, const struct loader *loader)
{
	const struct boot_entry *usual = loader->kind == LOADER_BLS ? boot_entry_default(host, loader->entries) : NULL;
	struct strv kernels = cmdline_options(str_or(fs_line(host, "/proc/cmdline"), ""), "BOOT_IMAGE");
	const char *selected = usual && !usual->variables ? efi_get(host, "LoaderEntrySelected") : NULL;

	if (selected)
		return !boot_entry_is_try_name(selected) &&
		       strcasecmp(boot_entry_name(&(struct boot_entry){ selected }), boot_entry_name(usual)) != 0;
	return usual && usual->variables && kernels.n > 0 && !str_ends_with(kernels.at[kernels.n - 1], usual->kernel);
}

bool next_entry_is_lacking(struct host *host, const struct loader *loader)
{
	const char *grubenv = loader->kind == LOADER_BLS ? grubenv_of(host, loader) : NULL;

	return grubenv && !strstr(str_or(fs_text(host, grubenv), ""), "\n" NEXT_ENTRY "=");
}

static const char *set_one_shot(struct host *host, const char *id)
{
	int r = efi_set(host, ONE_SHOT, id);

	return r < 0 ? str_fmt("cannot write the firmware's variable " ONE_SHOT ": %s", errno_text(r)) : NULL;
}

const char *next_entry_set(struct host *host, const struct loader *loader, const char *path)
{
	const char *grubenv = grubenv_of(host, loader);

	if (loader->kind == LOADER_GRUB)
		return grubenv_set(host, grubenv, GRUB_TRY_VARIABLE, "1");
	if (next_entry_of_others(host, loader))
		return NULL;
	if (grubenv)
		return grubenv_set(host, grubenv, NEXT_ENTRY, boot_entry_name(&(struct boot_entry){ path }));
	/* Each write wears the firmware's flash. */
	return streq(chosen(host, loader), str_lower(path_base(path))) ? NULL :
									 set_one_shot(host, str_lower(path_base(path)));
}

const char *next_entry_clear(struct host *host, const struct loader *loader, bool was_lacking)
{
	const char *grubenv = grubenv_of(host, loader);

	if (loader->kind == LOADER_GRUB)
		return grubenv_set(host, grubenv, GRUB_TRY_VARIABLE, NULL);
	if (grubenv && (was_lacking ? !next_entry_of_others(host, loader) : next_entry_is_ours(host, loader)))
		return grubenv_set(host, grubenv, NEXT_ENTRY, was_lacking ? NULL : "");
	return next_entry_is_ours(host, loader) ? set_one_shot(host, NULL) : NULL;
}
