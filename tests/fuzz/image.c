/* The rest of what is read from an image: boot entries, rivals' files, and programs. The first byte picks the file. */
#include "fuzz.h"
#include "host/boot/cmdline.h"
#include "host/boot/entries.h"
#include "host/boot/grub.h"
#include "host/system/elf_file.h"
#include "host/system/slurm.h"
#include "inventory/redact.h"
#include "rivals/network/network.h"

static void start_managers(struct host *host)
{
	fuzz_put(host, "/usr/lib/systemd/system-generators/netplan", "", 0);
	fuzz_put(host, "/etc/rc.d/rc3.d/S10network", "", 0);
	FOREACH_WORD(name, WORDS("systemd-networkd", "NetworkManager", "networking", "wicked")) {
		const char *unit = str_fmt("/usr/lib/systemd/system/%s.service", name);

		fuzz_put(host, unit, "[Unit]", strlen("[Unit]"));
		fs_symlink(host, path_join("/etc/systemd/system/multi-user.target.wants", path_base(unit)), unit);
	}
}

static void judge_network(struct host *host)
{
	const struct managers *managers = network_read(host);

	VEC_EACH(interface, interfaces_expected(managers, "netdev=*"))
		FOREACH_WORD(setting, WORDS("mtu", "offloads.tso"))
			network_rivals(managers, interface, setting);
}

void fuzz(const char *text, size_t size)
{
	static const char *const paths[] = {
		"/boot/grub/grub.cfg",
		"/boot/loader/entries/a.conf",
		"/etc/sysctl.d/a.conf",
		"/etc/tmpfiles.d/a.conf",
		"/etc/sysfs.conf",
		"/etc/default/cpufrequtils",
		"/etc/slurm/slurm.conf",
		"/bin/sh",
		"/boot/EFI/Linux/a.efi",
		"/boot/loader/loader.conf",
		"/etc/netplan/a.yaml",
		"/etc/systemd/network/a.link",
		"/etc/systemd/network/a.network",
		"/etc/NetworkManager/NetworkManager.conf",
		"/etc/NetworkManager/system-connections/a",
		"/etc/network/interfaces",
		"/etc/sysconfig/network/ifcfg-a",
		"/etc/sysconfig/network-scripts/ifcfg-a",
	};
	const char *path = paths[(unsigned char)text[0] % ELEMENTSOF(paths)], *found;
	struct host *host = fuzz_tree();
	struct boot_entries entries;

	if (!fs_exists(host, "/lib/libc.so.6"))
		start_managers(host);
	fuzz_put(host, "/lib/libc.so.6", "", 0);
	fuzz_put(host, path, text + (size > 0), size - (size > 0));
	entries = boot_entries_read(host, BLS_READER_UNKNOWN);
	boot_entry_default(host, entries);
	boot_entries_unified(host, (struct boot_entries){ 0 });
	grub_defaults_with_block(text, false);
	VEC_FOREACH(entry, entries)
		cmdline_has(redact_cmdline(entry->cmdline), "hugepagesz=1G hugepages=2 pci=realloc", 2 << 20, &found);
	fs_set_mode(host, path, 0600); /* or NetworkManager would ignore it */
	rivals_find(host, true);
	judge_network(host);
	slurm_memlock_read(host, NULL);
	elf_missing_libraries(host, "/bin/sh");
	fs_remove(host, path);
}
