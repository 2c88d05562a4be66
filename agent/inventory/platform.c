#include "inventory/platform.h"
#include "host/boot/cmdline.h"
#include "host/cpu/cpus.h"
#include "host/gpu/nvidia.h"
#include "host/pci/link.h"
#include "host/system/modules.h"
#include "host/system/usage.h"
#include "inventory/redact.h"
#include "inventory/redact_profile.h"
#include "resources/file/file.h"
#include "settings/setting.h"
#include "settings/system/kernel_files.h"
#include "state/holding_file.h"
#include "util/number.h"

#define MAX_DEPTH 8

/* Most modules are loaded on demand, and so differ by chance. These decide what a job can do. */
static const char *const modules_that_matter[] = {
	"nvidia", "nvidia_uvm", "nvidia_peermem", "nvidia_fs", "nv_peer_mem", "gdrdrv",   "nouveau",
	"amdgpu", "ib_core",    "ib_uverbs",      "ib_umad",   "ib_ipoib",    "rdma_ucm", "mlx5_ib",
	"efa",    "knem",       "xpmem",          NULL,
};

/* Counters, identities, what the kernel adjusts as it runs, and the totals of what is compared for each node. */
static const char *const untunable[] = {
	"fs.*-nr",
	"fs.*-state",
	"fs.dentry-negative",
	"fs.quota.*",
	"fs.binfmt_misc",
	"fs.nfs.nsm_local_state",
	"kernel.*name",
	"kernel.os*",
	"kernel.version",
	"kernel.arch",
	"kernel.tainted",
	"kernel.random.*",
	"kernel.pty.nr",
	"kernel.ns_last_pid",
	"kernel.cad_pid",
	"kernel.*_next_id",
	"kernel.sched_domain",
	"kernel.*_detect_count",
	"kernel.hung_task_warnings",
	"kernel.perf_event_max_sample_rate",

	"net.*_count",
	"net.*.conf.veth*",
	"net.*.conf.cali*",
	"net.*.conf.lxc*",
	"net.*.neigh.cali*",
	"net.*.neigh.lxc*",
	"net.*.neigh.veth*",
	"sunrpc.transports",

	"vm.nr_hugepages*",
	"vm.stat_refresh",
	NULL,
};

/* Boot arguments that name this host's own disks and addresses. */
static const char *const identifying[] = {
	"BOOT_IMAGE",       "BOOTIF",    "initrd",    "root",   "resume",
	"nfsroot",          "netroot",   "ifname",    "wwid",   "ip",
	"hostname",         "rd.*.uuid", "rd.lvm.lv", "ostree", "systemd.machine_id",
	"systemd.hostname", NULL,
};

/* Returns the file's text on one line, or NULL if it may be a secret. */
static const char *public_value(const char *path, const struct fs_file *file)
{
	const char *text = redact_file(redact_rule(path), path, file);

	return text ? strv_join(str_split(text, BLANKS), " ") : NULL;
}

static void add_file(json_t *inventory, struct host *host, const char *name, const char *target, const char *path)
{
	struct fs_file file;
	int r = fs_read(host, path, FS_MAX_SIZE, &file);
	const char *value = r == 0 ? public_value(path, &file) : NULL;

	inventory_add(inventory, IF_PRESENT, name, target, value ? fs_selected(value) : NULL);
	if (r == -EIO || (r == -EACCES && geteuid() != 0))
		inventory_note(inventory, "unknown", name);
}

/* Any sysctl may come and go with a module or an interface, so all are IF_PRESENT. */
static void add_sysctl(json_t *inventory, const char *key, const char *value)
{
	struct strv parts = str_split(key, ".");
	const char *interface = "";

	if (parts.n == 5 && str_matches(key, WORDS("net.*.conf.*", "net.*.neigh.*"))) {
		interface = parts.at[3];
		parts.at[3] = "*";
	}
	inventory_add(inventory, IF_PRESENT, str_fmt("sysctl.%s", strv_join(parts, ".")), interface, value);
}

static void add_sysctls(json_t *inventory, struct host *host, const char *dir, const struct map *typed, unsigned depth)
{
	struct strv names = depth < MAX_DEPTH ? fs_list(host, dir) : (struct strv){ 0 };

	VEC_EACH(name, names) {
		const char *path = path_join(dir, name), *key = sysctl_key(path);
		struct fs_file file;
		int r;

		if (str_matches(key, untunable) || map_get(typed, path))
			continue;
		if (file_is_foreign(host, path)) {
			inventory_note(inventory, "unread",
				       str_fmt("some sysctls are not compared: %s", file_is_foreign(host, path)));
			continue;
		}
		r = fs_read(host, path, FS_MAX_SIZE, &file);
		if (r == -EISDIR)
			add_sysctls(inventory, host, path, typed, depth + 1);
		if (r == 0 && file.stat.st_mode & 0222)
			add_sysctl(inventory, key, public_value(path, &file));
	}
}

void inventory_add_sysctls(json_t *inventory, struct host *host)
{
	struct map typed = { 0 };

	VEC_EACH(key, settings_keys())
		if (setting_of(key)->path)
			map_add(&typed, setting_of(key)->path);
	add_sysctls(inventory, host, SYSCTL_DIR, &typed, 0);
}

/* Adds one property for each argument's name, with all the uses of that argument in order. */
static void add_boot_arguments(json_t *inventory, struct host *host)
{
	struct map uses_by_name = { 0 };

	VEC_EACH(argument, cmdline_split(redact_cmdline(str_or(fs_line(host, "/proc/cmdline"), "")))) {
		const char *name = str_until(argument, "=");
		struct strv *uses = MAP_ENSURE(&uses_by_name, name, (struct strv){ 0 });

		VEC_PUSH(*uses, argument);
		if (!str_matches(name, identifying))
			inventory_add(inventory, ALWAYS_THERE, str_fmt("cmdline %s", name), "", strv_join(*uses, " "));
	}
}

static void add_memory(json_t *inventory, struct host *host, const char *name, const char *target, const char *dir)
{
	uint64_t bytes;

	if (meminfo_bytes(host, dir, "MemTotal", &bytes))
		inventory_add(inventory, ALWAYS_THERE, name, target, number_format(bytes >> 20));
}

static void add_machine(json_t *inventory, struct host *host)
{
	static const char *const files[][2] = {
		{ "kernel", SYSCTL_DIR "/kernel/osrelease" }, { "product", "/sys/class/dmi/id/product_name" },
		{ "bios", "/sys/class/dmi/id/bios_version" }, { "amdgpu driver", "/sys/module/amdgpu/version" },
		{ "clock source", CLOCK_SOURCE_PATH },
	};
	struct nodes nodes = nodes_list(host);
	const char *cpuinfo = fs_head(host, "/proc/cpuinfo");

	for (size_t i = 0; i < ELEMENTSOF(files); i++)
		inventory_add(inventory, ALWAYS_THERE, files[i][0], "", fs_line(host, files[i][1]));
	inventory_add(inventory, ALWAYS_THERE, "CPU model", "", str_field(cpuinfo, "model name"));
	inventory_add(inventory, ALWAYS_THERE, "microcode", "", str_field(cpuinfo, "microcode"));
	inventory_add(inventory, ALWAYS_THERE, "online CPUs", "", cpuset_format(cpus_online(host)));
	inventory_add(inventory, ALWAYS_THERE, "NUMA nodes", "", number_format(nodes.n));
	add_memory(inventory, host, "total memory in MiB", "", "/proc");
	VEC_FOREACH(node, nodes)
		add_memory(inventory, host, "memory in MiB", path_base(node->dir), node->dir);
}

/* Adds the selected devices to the inventory, and appends their drivers to "modules". */
static void add_devices(json_t *inventory, struct host *host, const char *selector, struct strv *modules)
{
	VEC_EACH(device, selector_find(host, selector)) {
		const char *driver = pci_driver(host, device);

		if (driver)
			strv_add_once(modules, str_replace_char(driver, '-', '_'));
		inventory_add(inventory, IF_PRESENT, str_fmt("%s model", selector), device->name,
			      str_fmt("%04x:%04x", pci_vendor(host, device), pci_device_id(host, device)));
		inventory_add(inventory, IF_PRESENT, str_fmt("%s driver", selector), device->name,
			      str_or(driver, "none"));
		inventory_add(inventory, IF_PRESENT, str_fmt("%s node", selector), device->name,
			      str_fmt("%d", pci_node(host, device)));
		VEC_EACH(port, link_uplinks(host, device))
			inventory_add(inventory, IF_PRESENT, "switch uplink", port->name,
				      str_fmt("%s x%u", link_speed_format(link_current(host, port, LINK_SPEED)),
					      link_current(host, port, LINK_WIDTH)));
	}
}

static void add_drivers(json_t *inventory, struct host *host, struct strv modules)
{
	FOREACH_WORD(module, modules_that_matter)
		if (module_is_present(host, module))
			inventory_add(inventory, ALWAYS_THERE, str_fmt("modules.%s", module), "", "loaded");
	VEC_EACH(module, modules) {
		add_file(inventory, host, str_fmt("module version %s", module), "",
			 str_fmt("/sys/module/%s/version", module));
		VEC_EACH(path, fs_glob(host, str_fmt("/sys/module/%s/parameters/*", module)))
			add_file(inventory, host, str_fmt("parameter %s.%s", module, path_base(path)), "", path);
	}
	/* The lines look like "EnableGpuFirmware: 18". Those that name a GPU by its UUID are left out. */
	VEC_EACH(line, str_lines(fs_text(host, NVIDIA_PROC_DIR "/params")))
		if (strstr(line, ": ") && !strstr(line, "GPU-"))
			inventory_add(inventory, IF_PRESENT, str_fmt("parameter nvidia.NVreg_%s", str_until(line, ":")),
				      "", strstr(line, ": ") + 2);
}

static void add_generation(json_t *inventory, struct host *host)
{
	struct holding holding;
	struct profile profile = { 0 };
	const char *problem = holding_load(host, &holding);

	if (!problem && holding.digest)
		problem = redact_generation(host, holding.digest, &profile);
	if (problem) {
		inventory_unknown(inventory, INVENTORY_GENERATION, problem);
	} else if (holding.digest) {
		/*
		 * With no facts every override is undecided, so the entries that an override would replace count too.
		 */
		for (size_t i = 0; i < profile.entries.n; i++)
			if (profile.entries.at[i]->otherwise)
				VEC_PUSH(profile.entries, (struct entry *)profile.entries.at[i]->otherwise);
		inventory_add(inventory, ALWAYS_THERE, INVENTORY_GENERATION, "", profile_meaning(&profile));
		inventory_add(inventory, ALWAYS_THERE, INVENTORY_GENERATION_TEXT, "", profile_digest(&profile));
	}
}

/*
 * There are too many sysfs files and modules to compare them all, so add only those that the configured profile names.
 */
static void add_declared(json_t *inventory, struct host *host)
{
	struct profile profile;

	if (profile_load(host, host, settings_keys(), NULL, &profile, NEW(struct error)) < 0)
		return;
	VEC_EACH(entry, profile.entries) {
		if (str_after(entry->setting, "sysfs.") && !entry->excluded)
			VEC_EACH(path, fs_glob(host, entry->name))
				add_file(inventory, host, entry->setting, streq(path, entry->name) ? "" : path, path);
		if (streq(entry->key->pattern, "modules.*") && !str_in(entry->name, modules_that_matter))
			inventory_add(inventory, IF_PRESENT, str_fmt("modules.%s", entry->name), "",
				      module_is_present(host, entry->name) ? "loaded" : "unloaded");
	}
}

void inventory_add_platform(json_t *inventory, struct host *host)
{
	struct strv modules = strv_from(modules_that_matter);

	add_machine(inventory, host);
	FOREACH_WORD(selector, WORDS("gpu", "nic"))
		add_devices(inventory, host, selector, &modules);
	add_drivers(inventory, host, modules);
	add_boot_arguments(inventory, host);
	add_generation(inventory, host);
	add_declared(inventory, host);
}
