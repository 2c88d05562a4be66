#include "inventory/snapshot.h"
#include "host/boot/entries.h"
#include "host/cpu/cpus.h"
#include "host/fs/conf.h"
#include "host/gpu/nvidia.h"
#include "host/net/ethtool.h"
#include "host/net/netdev.h"
#include "host/net/port.h"
#include "host/pci/config.h"
#include "host/pci/irq.h"
#include "host/system/kernel_log.h"
#include "host/system/pam.h"
#include "host/system/units.h"
#include "inventory/inventory.h"
#include "inventory/mirror.h"
#include "inventory/platform.h"
#include "inventory/redact.h"
#include "inventory/snapshot_format.h"
#include "resources/file/file.h"
#include "resources/roce_tos.h"
#include "settings/setting.h"
#include "state/host_store.h"
#include "state/lock.h"
#include "util/json.h"

#define MAX_FILE_SIZE ((size_t)24 * 1024 * 1024)
#define MAX_DEPTH 8

/*
 * What describes the host, besides the files that the settings' rows name. A name that ends in a slash is only a
 * directory or a link.
 */
static const struct group {
	const char *dir;
	const char *const *names;
	redact_fn *redact;
} groups[] = {
	{ CPU_DIR, WORDS("online", "possible", "present", "isolated", "nohz_full", "modalias", "smt/control",
			 "*_pstate/status", "*_pstate/m??_perf_pct", "cpuidle/current_*") },
	{ CPU_DIR "/cpu[0-9]*", WORDS("", "online", "topology/physical_package_id", "topology/thread_siblings_list",
				      "power/energy_perf_bias", "power/pm_qos_resume_latency_us") },
	{ CPU_DIR "/cpufreq/policy*", WORDS("scaling_driver", "scaling_available_frequencies", "scaling_m??_freq") },
	{ NODE_DIR "/node*", WORDS("cpulist", "cpumap", "distance", "meminfo") },
	{ "/sys/kernel/mm", WORDS("ksm/run") },
	{ THP_DIR, WORDS("shmem_enabled", "khugepaged/*") },
	{ PCI_DIR "/*", WORDS("", "class", "vendor", "device", "numa_node", "local_cpulist", "local_cpus", "irq",
			      "msi_irqs/*", "power_state", "power/control", "power/runtime_status", "driver/",
			      "physfn/", "net/*/", "virtio*/net/*/", "infiniband/*/") },
	{ "/sys/block/*/queue",
	  WORDS("scheduler", "nr_requests", "read_ahead_kb", "max_sectors_kb", "rq_affinity", "nomerges") },
	{ "/sys/class/net/*", WORDS("mtu", "tx_queue_len") },
	{ "/sys/class/dmi/id", WORDS("sys_vendor", "product_name", "bios_version", "bios_date") },

	{ "/sys/kernel/iommu_groups", WORDS("*/type") },
	{ "/sys", WORDS("hypervisor/type", "firmware/devicetree/base/hypervisor/", "kernel/security/lockdown") },
	{ "/sys/devices/system/clocksource", WORDS("*/current_clocksource") },
	{ "/proc", WORDS("meminfo", "driver/nvidia/gpus/*/") },
	{ NVIDIA_PROC_DIR "/gpus/*", WORDS("information"), redact_gpu },
	{ "/proc/driver/nvidia-nvswitch/devices", WORDS("*"), redact_all },
	{ "/proc", WORDS("cmdline"), redact_cmdline },
	{ "/etc", WORDS("hostname", "os-release") },
	{ "/usr/lib", WORDS("os-release") },
	{ "/usr/lib", WORDS("pam.d/*"), redact_configuration },
	{ "/usr/etc", WORDS("security/limits.conf", "security/limits.d/*.conf", "pam.d/*"), redact_configuration },
	{ "/etc", WORDS("security/limits.conf", "security/limits.d/", "security/limits.d/*.conf", "pam.d/*"),
	  redact_configuration },
	{ "/etc",
	  WORDS("sysctl.conf", "sysfs.conf", "sysfs.d/*.conf", "default/cpufrequtils", "init.d/cpufrequtils",
		"slurm*/*.conf", "tuned/active_profile", "tuned/*/tuned.conf", "tuned/profiles/*/tuned.conf"),
	  redact_rival },
	{ "/usr/lib/tuned", WORDS("*/tuned.conf", "profiles/*/tuned.conf"), redact_rival },
	{ "/run/systemd/units", WORDS("invocation:tuned.service*/", "invocation:power-profiles-daemon.service*/") },
	{ UNITS_ETC_DIR, WORDS("*.wants/*.service"), redact_configuration },
	{ PROFILE_ETC_DIR, WORDS("*.yaml", "*/*.yaml", "*/*/*.yaml"), redact_private },
	{ STATE_DIR, WORDS("learnt/roundings.json", "learnt/link-losses.json", "learnt/immovable.json",
			   "learnt/in-vain.json", "nics.json") },
	{ STATE_DIR, WORDS("journal.json", "holding.json", "generations/*.json"), redact_private },
};

struct copier {
	struct mirror mirror;
	struct host *host;
	struct snapshot *snapshot;
};

static void put_text(struct copier *copier, const char *path, const char *text)
{
	mirror_file(&copier->mirror, path, text, strlen(text), 0644);
}

static void copy_file(struct copier *copier, const char *path, redact_fn *redact)
{
	struct fs_file file = { .text = "" };
	const char *text;
	int r = fs_stat(copier->host, path, &file.stat);

	mirror_path(&copier->mirror, path);
	if (r < 0 || !S_ISREG(file.stat.st_mode))
		return;
	if (!(file.stat.st_mode & 0444)) {
		mirror_file(&copier->mirror, path, "", 0, file.stat.st_mode);
		return;
	}
	/* Many of the kernel's files refuse a read when they have nothing to say. */
	r = fs_read(copier->host, path, MAX_FILE_SIZE, &file);
	if (r < 0 && (!redact || redact == redact_configuration || redact == redact_cmdline) && r != -EINVAL &&
	    r != -EBUSY && r != -EOPNOTSUPP)
		fs_check(copier->host, path, r);
	text = r < 0 ? NULL : redact ? redact(path, &file) : file.text;
	if (text)
		mirror_file(&copier->mirror, path, text, strlen(text), file.stat.st_mode);
}

static void note_fault(struct copier *copier)
{
	if (copier->host->fault)
		strv_add_once(&copier->snapshot->unread, host_take_fault(copier->host));
}

static void copy_glob(struct copier *copier, const char *pattern, redact_fn *redact)
{
	struct strv paths = fs_glob(copier->host, pattern);

	VEC_EACH(path, paths) {
		if (str_ends_with(pattern, "/"))
			mirror_path(&copier->mirror, path);
		else
			copy_file(copier, path, redact);
	}
	note_fault(copier);
}

static void copy_settings(struct copier *copier)
{
	struct keys keys = settings_keys();

	VEC_EACH(key, keys) {
		const struct setting *row = setting_of(key);

		FOREACH_WORD(pattern, row->reads)
			copy_glob(copier, pattern, NULL);
		if (row->path && !row->reads)
			copy_glob(copier, row->path, NULL);
	}
}

static void copy_sysctls(struct copier *copier, const char *dir, unsigned depth)
{
	struct strv names = depth < MAX_DEPTH ? fs_list(copier->host, dir) : (struct strv){ 0 };

	VEC_EACH(name, names) {
		const char *path = path_join(dir, name);

		/* Entering the first mounts it, and reading the second makes every CPU work. */
		if (str_in(name, WORDS("binfmt_misc", "stat_refresh")))
			continue;
		if (file_is_foreign(copier->host, path))
			strv_add_once(&copier->snapshot->unread,
				      str_fmt("some sysctls are not saved: %s", file_is_foreign(copier->host, path)));
		else if (fs_is_dir(copier->host, path))
			copy_sysctls(copier, path, depth + 1);
		else
			copy_file(copier, path, redact_kernel_value);
	}
}

static void copy_device(struct copier *copier, struct pci_device *device)
{
	struct irq_vectors vectors = irq_vectors(copier->host, device, false);
	const char *config;
	size_t size;

	mirror_path(&copier->mirror, str_fmt("%s/driver", device->dir));
	VEC_FOREACH(vector, vectors) {
		copy_glob(copier, str_fmt("%s/smp_affinity_list", irq_dir(vector->number)), NULL);
		copy_glob(copier, str_fmt("/sys/kernel/irq/%u/hwirq", vector->number), NULL);
		if (vector->index == IRQ_LEGACY)
			copy_glob(copier, str_fmt("%s/*/", irq_dir(vector->number)), NULL);
	}
	if (pci_manages_switches(copier->host, device))
		put_text(copier, str_fmt("%s/vpd", device->dir), PCI_SWITCH_MARK "\n");
	if (pci_is_asleep(copier->host, device))
		return;

	copy_glob(copier, str_fmt("%s/*_link_*", device->dir), NULL);
	size = pci_config_excerpt(copier->host, device, &config);
	if (size > 0)
		mirror_file(&copier->mirror, str_fmt("%s/config", device->dir), config, size, 0644);
	if (size < 256 && host_has(copier->host, HAS_REAL_KERNEL))
		strv_add_once(&copier->snapshot->unread, "PCI registers are not saved; that takes root");
}

static void copy_configuration(struct copier *copier)
{
	struct strv units = unit_dirs(copier->host), prefixes = conf_dirs("");

	VEC_EACH(dir, units)
		FOREACH_WORD(name, WORDS("*.service", "*.d/*.conf"))
			copy_glob(copier, path_join(dir, name), redact_configuration);
	VEC_EACH(prefix, prefixes)
		FOREACH_WORD(name, WORDS("systemd/*.conf", "systemd/*.conf.d/*.conf", "modprobe.d/*.conf"))
			copy_glob(copier, str_fmt("%s%s", prefix, name), redact_configuration);
	VEC_EACH(prefix, prefixes)
		FOREACH_WORD(name, WORDS("sysctl.d/*.conf", "tmpfiles.d/*.conf"))
			copy_glob(copier, str_fmt("%s%s", prefix, name), redact_rival);
}

/* The files that PAM's and sshd's own configuration leads to. */
static void copy_login_files(struct copier *copier)
{
	struct logins logins = pam_logins(copier->host);
	struct strv sshd = pam_sshd_files(copier->host);

	VEC_FOREACH(login, logins)
		if (login->own_file)
			copy_file(copier, login->own_file, redact_limits);
	VEC_EACH(path, sshd)
		copy_file(copier, path, redact_sshd);
	note_fault(copier);
}

/* sysfs is too large and too lively to copy whole, so the configured profile says which other files matter. */
static void copy_declared_files(struct copier *copier)
{
	struct profile profile;
	struct error ignored;

	if (profile_load(copier->host, copier->host, settings_keys(), NULL, &profile, &ignored) < 0)
		return;
	VEC_EACH(entry, profile.entries)
		if (str_after(entry->setting, "sysfs.") && !entry->excluded)
			copy_glob(copier, entry->name, redact_kernel_value);
}

static void save_kernel_log(struct copier *copier)
{
	const struct kernel_log *log;

	if (kernel_log_read(copier->host, &log) == 0)
		put_text(copier, KMSG_PATH, kernel_log_format(log));
	else if (host_has(copier->host, HAS_OUR_PROCESS) && nvidia_gpus(copier->host).n > 0)
		VEC_PUSH(copier->snapshot->unread, "Xids are not saved: cannot read " KMSG_PATH);
}

/* What is saved in a form of our own. */
static void save_excerpts(struct copier *copier)
{
	struct host *host = copier->host;
	struct strv lines = str_lines(str_or(fs_head(host, "/proc/cpuinfo"), "")), managers = { 0 };
	const char *release = fs_line(host, SYSCTL_DIR "/kernel/osrelease"), *arch = facts_get(host, "arch");
	struct buf first_cpu = { 0 };

	for (size_t i = 0; i < lines.n && *lines.at[i]; i++)
		if (!strcasestr(str_until(lines.at[i], ":"), "serial"))
			buf_fmt(&first_cpu, "%s\n", lines.at[i]);
	if (first_cpu.length)
		put_text(copier, "/proc/cpuinfo", first_cpu.text);
	if (arch)
		put_text(copier, SYSCTL_DIR "/kernel/arch", str_fmt("%s\n", arch));
	note_fault(copier);
	snapshot_boot(&copier->mirror);
	save_kernel_log(copier);
	FOREACH_WORD(index, WORDS("builtin", "dep"))
		copy_glob(copier, str_fmt("/lib/modules/%s/modules.%s", str_or(release, "unknown"), index), NULL);

	if (nvidia_gpus(host).n == 0)
		return;
	if (!nvidia_has_switches(host))
		managers = nvidia_switch_managers(host);
	VEC_EACH(path, managers)
		put_text(copier, path, PCI_SWITCH_MARK "\n");
}

/* What only the drivers can tell, and what configfs shows only on request. */
static void save_network(struct copier *copier)
{
	struct strv dirs = netdevs_select(copier->host, "netdev=*");
	struct ports ports = ports_select(copier->host, "rdma");

	VEC_EACH(dir, dirs) {
		const char *text = ethtool_file_format(copier->host, dir);

		if (text)
			put_text(copier, str_fmt("%s/" ETHTOOL_FILE, dir), text);
		note_fault(copier);
	}
	VEC_EACH(port, ports) {
		struct resource tos = roce_tos_resource(port);
		struct finding reading =
			port_is_roce(copier->host, port) ? resource_read(copier->host, &tos) : (struct finding){ 0 };

		if (reading.state)
			put_text(copier, roce_tos_path(port->name), str_fmt("%s\n", reading.state));
		else if (reading.verdict == VERDICT_UNKNOWN)
			strv_add_once(&copier->snapshot->unread, str_fmt("roce_tos is not saved: %s", reading.message));
	}
}

static void copy_drivers(struct copier *copier)
{
	struct strv modules = platform_modules(copier->host);

	VEC_EACH(module, modules)
		FOREACH_WORD(name, WORDS("version", "parameters/*"))
			copy_glob(copier, str_fmt("/sys/module/%s/%s", module, name), redact_kernel_value);
}

/* For what NVML and systemd say, which no file does. */
static void save_inventory(struct copier *copier)
{
	CLEANUP_JSON json_t *inventory = inventory_take(copier->host);

	put_text(copier, SNAPSHOT_INVENTORY, inventory_format(inventory));
}

static void copy_all(struct copier *copier)
{
	struct pci_list devices = pci_all(copier->host);

	put_text(copier, SNAPSHOT_MARK, str_fmt("{\"version\": %d}\n", SNAPSHOT_VERSION));
	for (const struct group *group = groups; group < groups + ELEMENTSOF(groups); group++)
		FOREACH_WORD(name, group->names)
			copy_glob(copier, str_fmt("%s/%s", group->dir, name), group->redact);
	copy_settings(copier);
	VEC_EACH(device, devices)
		copy_device(copier, device);
	copy_sysctls(copier, SYSCTL_DIR, 0);
	save_excerpts(copier);
	save_network(copier);
	copy_configuration(copier);
	copy_login_files(copier);
	copy_drivers(copier);
	copy_declared_files(copier);
	note_fault(copier);
	if (host_has(copier->host, HAS_OUR_PROCESS))
		save_inventory(copier);
}

int snapshot_take(struct host *host, const char *dir, struct snapshot *ret, struct error *error)
{
	struct copier copier = { .mirror.from = host, .host = host, .snapshot = ret };
	struct host *to = &copier.mirror.to;
	bool is_empty;

	*ret = (struct snapshot){ 0 };
	if (mkdir(dir, 0755) < 0 && errno != EEXIST)
		return error_set(error, errno == ENOENT ? EXIT_USAGE : EXIT_TROUBLE, "cannot make %s: %s", dir,
				 errno_text(errno));
	if (host_open(to, HOST_TREE, dir, &state_store, error) < 0)
		return -1;
	is_empty = fs_list(to, "/").n == 0 && !to->fault;
	if (is_empty)
		copy_all(&copier);
	host_close(to);

	ret->files = copier.mirror.files;
	if (!is_empty)
		return error_set(error, EXIT_USAGE, "%s is not empty; name a new directory", dir);
	return copier.mirror.failure ? error_set(error, EXIT_TROUBLE, "%s; the snapshot is incomplete, so remove it",
						 copier.mirror.failure) :
				       0;
}
