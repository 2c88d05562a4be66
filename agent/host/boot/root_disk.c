#include <fnmatch.h>

#include "host/boot/cmdline.h"
#include "host/boot/root_disk.h"
#include "host/fs/fs.h"
#include "host/fs/mounts.h"
#include "host/net/netdev.h"
#include "host/system/modules.h"

#define MAX_LAYERS 8

static const char *const usual_modules[] = {
	"ahci",       "libahci",      "libata",     "sd_mod",       "scsi_mod", "nvme",   "nvme_core",
	"virtio_blk", "virtio_scsi",  "virtio_pci", "megaraid_sas", "mpt3sas",  "mpi3mr", "smartpqi",
	"hv_storvsc", "xen_blkfront", "dm_mod",     "dm_crypt",     "md_mod",   "raid0",  "raid1",
	"raid10",     "raid456",      "ext4",       "xfs",          "btrfs",    NULL,
};

static const char *const *const usual_nic_modules =
	WORDS("mlx5_core", "mlx4_core", "mlx4_en", "bnxt_en", "tg3", "ice", "i40e", "ixgbe", "igb", "e1000e", "e1000",
	      "qede", "ena", "gve", "hv_netvsc", "vmxnet3", "virtio_net");

/* What may lie between a NIC's driver and a root on the network. */
static const char *const *const transports =
	WORDS("bonding", "team", "8021q", "bridge", "ib_ipoib", "mlx4_ib", "mlx5_ib", "sunrpc", "rpcrdma", "nfs",
	      "nfsv3", "nfsv4", "iscsi_tcp", "iscsi_ibft", "ib_iser", "nvme_tcp", "nvme_rdma");

/* The modules that no link in sysfs leads to, by the name of the device that needs them. */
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

/* An NVMe disk's folder lies below its controller's or, with multipath, beside links to its controllers. */
static bool is_nvme_over_fabrics(struct host *host, const char *dir)
{
	if (!str_after(path_base(dir), "nvme"))
		return false;
	VEC_EACH(path, fs_glob(host, str_fmt("%s/nvme*/transport", dir)))
		if (!streq(fs_try_line(host, path), "pcie"))
			return true;
	return streq(path_base(dir), "nvme-fabrics");
}

/* Adds the drivers of the disk and of its parent devices, and then those of the disks that it is made of. */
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

/* Adds the modules that the listed ones depend on. The list grows as it is walked, so indirect ones are found too. */
static struct strv with_those_used(struct host *host, struct strv modules)
{
	for (size_t i = 0; i < modules.n; i++)
		VEC_EACH(link, fs_glob(host, str_fmt("/sys/module/*/holders/%s", modules.at[i])))
			add_module(&modules, path_dir(path_dir(link)));
	return modules;
}

struct strv root_disk_modules(struct host *host)
{
	struct strv modules = { 0 }, file_systems = { 0 };

	VEC_FOREACH(mount, mounts_list(host)) {
		if (!str_in(mount->place, WORDS("/", "/usr")))
			continue;
		VEC_PUSH(file_systems, mount->type);
		add_disk(host, str_fmt("/sys/dev/block/%s", mount->number), 0, &modules);
		if (str_after(mount->source, "/dev/")) /* btrfs reports a device number that is no disk's */
			add_disk(host,
				 str_fmt("/sys/class/block/%s",
					 path_base(str_or(fs_realpath(host, mount->source), mount->source))),
				 0, &modules);
	}
	if (modules.n == 0)
		modules = strv_from(usual_modules);
	VEC_EACH(type, file_systems)
		add_module(&modules, type);
	return with_those_used(host, modules);
}

struct strv nic_modules_in_use(struct host *host)
{
	struct strv modules = { 0 };

	VEC_EACH(link, fs_glob(host, NET_CLASS_DIR "/*")) {
		const char *device = netdev_is_up(host, link) ? fs_realpath(host, path_join(link, "device")) : NULL;

		/* A virtio or a USB NIC also needs the drivers above it. */
		for (const char *dir = device; str_after(dir, "/sys/devices/"); dir = path_dir(dir)) {
			const char *module = fs_link(host, path_join(dir, "driver/module"));

			add_module(&modules, module ? module : fs_link(host, path_join(dir, "driver")));
		}
	}
	return with_those_used(host, modules);
}

struct strv root_network_modules(struct host *host)
{
	struct strv modules = nic_modules_in_use(host);

	if (modules.n == 0)
		modules = strv_from(usual_nic_modules);
	FOREACH_WORD(name, transports)
		if (!host_has(host, HAS_BOOTED) || module_is_present(host, name))
			add_module(&modules, name);
	return with_those_used(host, modules);
}

static bool names_network_root(const char *argument)
{
	return str_matches(argument,
			   WORDS("netroot=*", "nfsroot=*", "nbdroot=*", "boot=nfs", "root=/dev/nfs", "root=nfs*",
				 "root=iscsi:*", "root=nbd:*", "root=cifs:*", "root=dhcp*", "root=nvmf*",
				 "root=[0-9]*.*:/*", "rd.iscsi.*", "iscsi_target_*", "iscsi_firmware*", "iscsi_auto*",
				 "ip=ibft", "nvmf.discover=*", "rd.nvmf.discover=*", "fcoe=*"));
}

bool root_is_on_network(struct host *host)
{
	VEC_EACH(module, root_disk_modules(host))
		if (str_matches(module, WORDS("nfs*", "cifs", "smb3", "ceph", "lustre", "gpfs", "beegfs", "nbd", "rbd",
					      "libiscsi", "nvme_fabrics", "libfc*")))
			return true;
	/* An overlay hides the file systems that it is made of, so consult the command line too. */
	VEC_EACH(argument, cmdline_split(str_or(fs_try_line(host, "/proc/cmdline"), "")))
		if (names_network_root(argument))
			return true;
	return false;
}

bool root_comes_by_network(const char *cmdline)
{
	VEC_EACH(argument, cmdline_split(cmdline))
		if (names_network_root(argument) ||
		    str_matches(argument, WORDS("root=live:*://*", "root=live:nfs*", "fetch=*")))
			return true;
	return false;
}

bool root_lacks_boot_folder(struct host *host)
{
	VEC_FOREACH(mount, mounts_list(host))
		if (streq(mount->place, "/boot"))
			return true;
	VEC_EACH(line, str_lines(fs_try_line(host, "/etc/fstab"))) {
		struct strv fields = str_split(line, BLANKS);

		if (fields.n >= 2 && fields.at[0][0] != '#' && str_in(fields.at[1], WORDS("/boot", "/boot/")))
			return true;
	}
	return false;
}
