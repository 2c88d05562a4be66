#include <fnmatch.h>

#include "host/boot/cmdline.h"
#include "host/boot/root_disk.h"
#include "host/fs/fs.h"

#define MAX_LAYERS 8

static const char *const usual_modules[] = {
	"ahci",       "libahci",      "libata",     "sd_mod",       "scsi_mod", "nvme",   "nvme_core",
	"virtio_blk", "virtio_scsi",  "virtio_pci", "megaraid_sas", "mpt3sas",  "mpi3mr", "smartpqi",
	"hv_storvsc", "xen_blkfront", "dm_mod",     "dm_crypt",     "md_mod",   "raid0",  "raid1",
	"raid10",     "raid456",      "ext4",       "xfs",          "btrfs",    NULL,
};

/* Those that no link in sysfs leads to, by the disk's name. */
static const char *const modules_by_name[][2] = {
	{ "nvme*", "nvme" },        { "nvme*", "nvme_core" },   { "dm-*", "dm_mod" },
	{ "dm-*", "dm_crypt" },     { "dm-*", "dm_multipath" }, { "dm-*", "dm_raid" },
	{ "dm-*", "dm_thin_pool" }, { "dm-*", "dm_verity" },    { "md*", "md_mod" },
	{ "nbd*", "nbd" },          { "rbd*", "rbd" },          { "session[0-9]*", "libiscsi" },
};

static void add_module(struct strv *modules, const char *name)
{
	if (name)
		strv_add_once(modules, str_replace_char(path_base(name), '-', '_'));
}

/* The disk lies below its controller or, with several paths, beside links to them. */
static bool is_nvme_over_fabrics(struct host *host, const char *dir)
{
	if (!str_after(path_base(dir), "nvme"))
		return false;
	VEC_EACH(path, fs_glob(host, str_fmt("%s/nvme*/transport", dir)))
		if (!streq(fs_try_line(host, path), "pcie"))
			return true;
	return streq(path_base(dir), "nvme-fabrics");
}

/* The drivers of the disk and of all that lies above it, and those of the disks that it is made of. */
static void add_disk(struct host *host, const char *link, unsigned depth, struct strv *modules)
{
	const char *disk = depth < MAX_LAYERS ? fs_realpath(host, link) : NULL;

	for (const char *dir = disk; dir && str_after(dir, "/sys/devices/"); dir = path_dir(dir)) {
		struct strv parts = fs_glob(host, str_fmt("%s/slaves/*", dir));
		const char *level = fs_try_line(host, str_fmt("%s/md/level", dir));

		add_module(modules, fs_link(host, str_fmt("%s/driver/module", dir)));
		add_module(modules, fs_link(host, str_fmt("%s/driver", dir)));
		add_module(modules, str_in(level, WORDS("raid4", "raid5", "raid6")) ? "raid456" : level);
		for (size_t i = 0; i < ELEMENTSOF(modules_by_name); i++)
			if (fnmatch(modules_by_name[i][0], path_base(dir), 0) == 0)
				add_module(modules, modules_by_name[i][1]);
		if (is_nvme_over_fabrics(host, dir))
			add_module(modules, "nvme_fabrics");
		VEC_EACH(part, parts)
			add_disk(host, part, depth + 1, modules);
	}
}

struct strv root_disk_modules(struct host *host)
{
	const char *table = host_has(host, HAS_BOOTED) ? str_or(fs_try_line(host, "/proc/1/mountinfo"),
								fs_try_line(host, "/proc/self/mountinfo")) :
							 NULL;
	struct strv lines = str_lines(table), modules = { 0 }, file_systems = { 0 };

	/* "ID PARENT MAJOR:MINOR ROOT PLACE OPTIONS... - TYPE SOURCE OPTIONS" */
	VEC_EACH(line, lines) {
		struct strv fields = str_split(line, " "), rest = str_split(strstr(line, " - "), " ");

		if (fields.n < 5 || rest.n < 3 || !str_in(fields.at[4], WORDS("/", "/usr")))
			continue;
		VEC_PUSH(file_systems, rest.at[1]);
		add_disk(host, str_fmt("/sys/dev/block/%s", fields.at[2]), 0, &modules);
		if (str_after(rest.at[2], "/dev/")) /* btrfs has a number of its own */
			add_disk(host,
				 str_fmt("/sys/class/block/%s",
					 path_base(str_or(fs_realpath(host, rest.at[2]), rest.at[2]))),
				 0, &modules);
	}
	if (modules.n == 0)
		modules = strv_from(usual_modules);
	VEC_EACH(type, file_systems)
		add_module(&modules, type);
	/* The list grows as it is walked, by the modules that those on it use. */
	for (size_t i = 0; i < modules.n; i++)
		VEC_EACH(link, fs_glob(host, str_fmt("/sys/module/*/holders/%s", modules.at[i])))
			add_module(&modules, path_dir(path_dir(link)));
	return modules;
}

bool root_is_on_network(struct host *host)
{
	VEC_EACH(module, root_disk_modules(host))
		if (str_matches(module, WORDS("nfs*", "cifs", "smb3", "ceph", "lustre", "gpfs", "beegfs", "nbd", "rbd",
					      "libiscsi", "nvme_fabrics", "libfc*")))
			return true;
	/* An overlay hides what it is made of. */
	VEC_EACH(argument, cmdline_split(str_or(fs_try_line(host, "/proc/cmdline"), "")))
		if (str_matches(argument, WORDS("netroot=*", "nfsroot=*", "boot=nfs", "root=/dev/nfs", "root=nfs*",
						"root=iscsi:*", "root=nbd:*", "root=cifs:*", "root=dhcp*",
						"root=[0-9]*.*:/*", "rd.iscsi.*", "iscsi_target_*", "fcoe=*")))
			return true;
	return false;
}
