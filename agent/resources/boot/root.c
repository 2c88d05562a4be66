/* Whether a line still leads the initramfs to the root. */
#include "host/boot/cmdline.h"
#include "host/boot/root_disk.h"
#include "resources/boot/boot.h"

/* The arguments, besides rd.*, with which dracut, initramfs-tools, udev and the kernel reach a root on the network. */
static const char *const *const for_network =
	WORDS("netroot", "ip", "ip6", "nfsaddrs", "ifname", "bootdev", "BOOTIF", "nameserver", "vlan", "bond", "team",
	      "bridge", "net.ifnames", "net.naming_scheme", "biosdevname", "ipv6.disable*", "iscsi_*", "nvmf.*", "fcoe",
	      "nbdroot", "cifsuser", "cifspass", "fetch");

static struct strv network_arguments(const char *cmdline)
{
	struct strv found = { 0 };

	VEC_EACH(argument, cmdline_split(cmdline))
		if (str_matches(str_until(argument, "="), for_network))
			VEC_PUSH(found, argument);
	return found;
}

/* Returns the name of a network argument that only one of the two lines has, or NULL. */
static const char *network_difference(const char *cmdline, const char *other)
{
	struct strv own = network_arguments(cmdline), others = network_arguments(other);

	VEC_EACH(argument, own)
		if (!strv_contains(others, argument))
			return str_until(argument, "=");
	VEC_EACH(argument, others)
		if (!strv_contains(own, argument))
			return str_until(argument, "=");
	return NULL;
}

static const char *guard_network(struct host *host, const struct planned_line *line)
{
	const char *name = network_difference(line->cmdline, line->before);

	/* If the entry on disk already has these network arguments, nothing changes. */
	if (!name || !network_difference(line->cmdline, line->entry->cmdline))
		return NULL;
	if (!root_comes_by_network(line->before) && !root_comes_by_network(line->cmdline) && !root_is_on_network(host))
		return NULL;
	return str_fmt("%s would reach its root over the network, so hosttune does not change %s there",
		       line->entry->place, name);
}

static bool is_fips(const char *cmdline)
{
	bool is_on = false;

	VEC_EACH(argument, cmdline_split(cmdline))
		if (streq(str_until(argument, "="), "fips"))
			is_on = !streq(argument, "fips=0");
	return is_on;
}

/* In FIPS mode, dracut verifies the kernel's file, and halts if it cannot find the file. */
static const char *guard_fips(struct host *host, const struct planned_line *line)
{
	if (!is_fips(line->cmdline) || is_fips(line->before) || cmdline_options(line->cmdline, "boot").n > 0 ||
	    !root_lacks_boot_folder(host))
		return NULL;
	return str_fmt("fips=1 halts the boot where /boot is a file system of its own, unless boot= names that; add "
		       "boot=UUID=... "
		       "to %s first, or use the distribution's tool for FIPS",
		       line->entry->place);
}

const char *boot_guard_root(struct host *host, const struct planned_line *line)
{
	if (!streq(strv_join(boot_vital_arguments(line->before), " "),
		   strv_join(boot_vital_arguments(line->cmdline), " ")))
		return str_fmt("%s would no longer start the same root", line->entry->place);
	return str_or(guard_network(host, line), guard_fips(host, line));
}

const char *boot_guard_blacklist(struct host *host, const char *asked, const struct boot_plan *plan)
{
	struct strv names = cmdline_blacklisted(asked), for_disk, for_nics = { 0 };
	bool is_remote;

	if (names.n == 0)
		return NULL;
	is_remote = root_is_on_network(host);
	VEC_FOREACH(line, plan->lines)
		is_remote |= root_comes_by_network(line->cmdline);
	for_disk = root_disk_modules(host);
	if (is_remote)
		for_nics = root_network_modules(host);
	VEC_EACH(name, names) {
		if (strv_contains(for_disk, name))
			return str_fmt("the root disk may need the module %s, so it must not be blacklisted", name);
		if (strv_contains(for_nics, name))
			return str_fmt(
				"the root is on the network and may need the module %s, so it must not be blacklisted",
				name);
	}
	return NULL;
}
