#include <fnmatch.h>
#include <linux/if.h>
#include <linux/if_arp.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "util/number.h"

#define VIRTUAL_DIR "/sys/devices/virtual/net"

/*
 * Returns "" for a file that the driver lacks, or that reads only while the interface is up. Other
 * failures are faults.
 */
static const char *attribute(struct host *host, const char *dir, const char *name)
{
	const char *path = path_join(dir, name);
	struct fs_file file;
	int r = fs_read(host, path, FS_MAX_SIZE, &file);

	return r != -EINVAL && r != -EOPNOTSUPP && r != -ENODEV && fs_check(host, path, r) ? str_trim(file.text) : "";
}

uint64_t netdev_number(struct host *host, const char *dir, const char *name)
{
	return number_or(attribute(host, dir, name), 0);
}

bool netdev_is(struct host *host, const char *dir, const char *type)
{
	return strv_contains(str_lines(attribute(host, dir, "uevent")), str_fmt("DEVTYPE=%s", type));
}

bool netdev_is_stacked(struct host *host, const char *dir)
{
	if (str_after(dir, VIRTUAL_DIR "/"))
		return netdev_is(host, dir, "bond") || netdev_is(host, dir, "vlan");
	return netdev_number(host, dir, "iflink") != netdev_number(host, dir, "ifindex");
}

static bool is_representor(struct host *host, const char *dir)
{
	return str_matches(attribute(host, dir, "phys_port_name"), WORDS("pf[0-9]*", "c[0-9]*pf[0-9]*"));
}

bool netdev_has_port(struct host *host, const char *dir)
{
	return !str_after(dir, VIRTUAL_DIR "/") && !netdev_is_stacked(host, dir) && !is_representor(host, dir);
}

struct strv netdevs_of(struct host *host, const struct pci_device *device)
{
	struct strv paths = pci_netdev_paths(host, device), dirs = { 0 };

	VEC_EACH(path, paths)
		if (paths.n == 1 || (!netdev_is_stacked(host, path) && !is_representor(host, path)))
			VEC_PUSH(dirs, str_or(fs_realpath(host, path), path));
	return dirs;
}

struct pci_device *netdev_function(struct host *host, const char *dir)
{
	return pci_find(host, path_base(path_dir(path_dir(dir))));
}

struct strv netdev_neighbours(struct host *host, const char *dir, const char *side)
{
	struct strv links = fs_glob(host, str_fmt("%s/%s_*", dir, side));

	for (size_t i = 0; i < links.n; i++)
		links.at[i] = str_or(fs_realpath(host, links.at[i]), links.at[i]);
	return links;
}

struct strv netdev_uppers(struct host *host, const char *dir)
{
	struct strv uppers = netdev_neighbours(host, dir, "upper");

	if (netdev_number(host, dir, "type") != ARPHRD_INFINIBAND || str_after(dir, VIRTUAL_DIR "/"))
		return uppers;
	VEC_EACH(other, fs_glob(host, path_join(path_dir(dir), "*")))
		if (!streq(other, dir) && netdev_number(host, other, "iflink") == netdev_number(host, dir, "ifindex"))
			VEC_PUSH(uppers, other);
	return uppers;
}

struct strv netdev_members(struct host *host, const char *dir)
{
	struct strv lowers = netdev_neighbours(host, dir, "lower"), members = { 0 };

	if (lowers.n == 0 || netdev_is(host, dir, "bond"))
		return lowers;
	/* A bridge, Open vSwitch and a VRF are masters too, but leave their ports' MTUs alone. NOARP marks a VRF. */
	if (netdev_is(host, dir, "bridge") || streq(path_base(dir), "ovs-system") ||
	    number_or(fs_attribute(host, dir, "flags"), 0) & IFF_NOARP)
		return members;
	VEC_EACH(lower, lowers)
		if (streq(path_base(str_or(fs_link(host, path_join(lower, "master")), "")), path_base(dir)))
			VEC_PUSH(members, lower);
	return members;
}

const char *netdev_master(struct host *host, const char *dir)
{
	VEC_EACH(upper, netdev_neighbours(host, dir, "upper"))
		if (strv_contains(netdev_members(host, upper), dir))
			return upper;
	return NULL;
}

struct strv netdev_stack_below(struct host *host, const char *dir)
{
	struct strv stack = strv_from(WORDS(dir));

	for (size_t i = 0; i < stack.n; i++)
		VEC_EACH(next, netdev_neighbours(host, stack.at[i], "lower"))
			strv_add_once(&stack, next);
	return stack;
}

bool netdev_is_up(struct host *host, const char *dir)
{
	return number_or(fs_attribute(host, dir, "flags"), 0) & IFF_UP;
}

const char *netdev_driver(struct host *host, const char *dir)
{
	return path_base(str_or(fs_link(host, path_join(dir, "device/driver")), ""));
}

static bool may_be_in_use(struct host *host, const char *dir)
{
	/* A reset of the device reaches its virtual functions too. */
	if (netdev_number(host, dir, "device/sriov_numvfs") > 0)
		return true;
	if (!netdev_is_up(host, dir))
		return false;
	/* An interface that does not report its carrier may well have a link. */
	return !streq(attribute(host, dir, "carrier"), "0") || !*attribute(host, dir, "carrier_up_count") ||
	       netdev_has_had_link(host, dir);
}

const char *netdev_link_at_risk(struct host *host, const char *dir)
{
	struct strv members = netdev_is(host, dir, "bond") ? netdev_neighbours(host, dir, "lower") : (struct strv){ 0 };
	const char *used = may_be_in_use(host, dir) ? dir : NULL;

	VEC_EACH(member, members)
		if (!used && may_be_in_use(host, member))
			used = member;
	return used ? str_fmt("it may take the link of %s down", path_base(used)) : NULL;
}

/* Returns what stands for the interface in a lasting path. It cannot be taken for a name, which never has a colon. */
static const char *identity_of(struct host *host, const char *dir)
{
	bool has_port = netdev_has_port(host, dir);
	const char *number = attribute(host, dir, has_port ? "dev_port" : "ifindex");

	return *number ? str_fmt("%s:%s", has_port ? "port" : "ifindex", number) : path_base(dir);
}

const char *netdev_folder_in(const char *path)
{
	const char *net = str_after(path, "/sys/") ? strstr(path, "/net/") : NULL;
	const char *end = net ? strchr(net + strlen("/net/"), '/') : NULL;

	return end ? str_slice(path, (size_t)(end - path)) : NULL;
}

/* Returns the folder of the only interface in dir's parent that has that identity, or NULL. */
static const char *find_identity(struct host *host, const char *dir, const char *identity)
{
	const char *found = NULL;

	VEC_EACH(name, fs_list(host, path_dir(dir))) {
		const char *other = path_join(path_dir(dir), name);

		if (!streq(identity_of(host, other), identity))
			continue;
		if (found)
			return NULL;
		found = other;
	}
	return found;
}

static bool is_sysctl(const char *path)
{
	return fnmatch("/proc/sys/net/ipv?/*/*/*", path, FNM_PATHNAME) == 0;
}

static const char *with_interface(const char *sysctl, const char *name)
{
	return str_fmt("%s/%s/%s", path_dir(path_dir(sysctl)), name, path_base(sysctl));
}

static const char *lasting_sysctl(struct host *host, const char *path)
{
	const char *link = str_fmt(NET_CLASS_DIR "/%s", path_base(path_dir(path))), *target = NULL;
	const char *index = fs_readlink(host, link, &target) == 0 ? attribute(host, link, "ifindex") : "";

	return *index ? with_interface(path, str_fmt("ifindex:%s", index)) : path;
}

static const char *current_sysctl(struct host *host, const char *path)
{
	const char *index = str_after(path_base(path_dir(path)), "ifindex:"), *name;
	struct strv names =
		index && !host->cache.interface_names.used ? fs_list(host, NET_CLASS_DIR) : (struct strv){ 0 };

	VEC_EACH(other, names)
		map_set(&host->cache.interface_names, attribute(host, str_fmt(NET_CLASS_DIR "/%s", other), "ifindex"),
			(void *)other);
	name = index ? map_get(&host->cache.interface_names, index) : NULL;
	return name ? with_interface(path, name) : path;
}

const char *netdev_lasting_path(struct host *host, const char *path)
{
	const char *dir = netdev_folder_in(path), *identity;

	if (is_sysctl(path))
		return lasting_sysctl(host, path);
	/* Keep the name of any other virtual interface: those of containers are many, and do not stay long. */
	if (!dir || (str_after(dir, VIRTUAL_DIR "/") && !netdev_is_stacked(host, dir)))
		return path;
	identity = identity_of(host, dir);
	/* Some drivers give all the ports of a device one number. */
	if (str_after(identity, "port:") && !find_identity(host, dir, identity))
		return path;
	return str_fmt("%s/%s%s", path_dir(dir), identity, path + strlen(dir));
}

const char *netdev_current_path(struct host *host, const char *path)
{
	const char *dir = netdev_folder_in(path);
	const char *now = dir && strchr(path_base(dir), ':') ? find_identity(host, dir, path_base(dir)) : NULL;

	if (is_sysctl(path))
		return current_sysctl(host, path);
	return now ? str_fmt("%s%s", now, path + strlen(dir)) : path;
}
