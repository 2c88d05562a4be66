#include "convert/snapshot.h"

#include "convert/mirror.h"
#include "convert/redact.h"
#include "engine/journal.h"
#include "host/boot_entries.h"
#include "host/conf.h"
#include "host/cpus.h"
#include "host/irq.h"
#include "host/limits.h"
#include "host/nvidia.h"
#include "host/pci_config.h"
#include "host/units.h"
#include "host/xid.h"
#include "resources/file.h"
#include "settings/setting.h"

#define MAX_FILE_SIZE ((size_t)24 * 1024 * 1024)
#define MAX_DEPTH 8

/* A name that ends in a slash is only a directory or a link. */
static const struct group {
	const char *dir;
	const char *const *names;
	redact_fn *redact;
} groups[] = {
	{ CPU_DIR,
	  WORDS("online", "possible", "present", "isolated", "nohz_full", "modalias", "smt/control", "*_pstate/status",
		"*_pstate/no_turbo", "*_pstate/m??_perf_pct", "cpufreq/boost", "cpuidle/current_*") },
	{ CPU_DIR "/cpu[0-9]*", WORDS("", "online", "power/energy_perf_bias", "power/pm_qos_resume_latency_us") },
	{ CPU_DIR "/cpu[0-9]*/cpuidle/state*", WORDS("name", "latency", "disable") },
	{ CPU_DIR "/cpufreq/policy*", WORDS("scaling_governor", "scaling_available_governors", "scaling_driver",
					    "scaling_m??_freq", "energy_performance_*", "boost") },
	{ CPU_DIR "/cpu[0-9]*/cpufreq", WORDS("scaling_governor") },
	{ NODE_DIR "/node*", WORDS("cpulist", "cpumap", "distance", "meminfo", "hugepages/*/*_hugepages") },
	{ "/sys/kernel/mm", WORDS("hugepages/*/*_hugepages", "ksm/run", "memory_peers/*/version") },
	{ THP_DIR, WORDS("*enabled", "defrag", "hpage_pmd_size", "khugepaged/*", "hugepages-*/enabled") },
	{ PCI_DIR "/*", WORDS("", "class", "vendor", "device", "numa_node", "local_cpulist", "local_cpus", "irq",
			      "msi_irqs/*", "power_state", "power/control", "power/runtime_status", "link/*", "driver/",
			      "physfn/", "net/*/", "virtio*/net/*/", "infiniband/*/") },
	{ "/sys/block/*/queue",
	  WORDS("scheduler", "nr_requests", "read_ahead_kb", "max_sectors_kb", "rq_affinity", "nomerges") },
	{ "/sys/class/net/*", WORDS("mtu", "tx_queue_len") },
	{ "/sys/class/dmi/id", WORDS("sys_vendor", "product_name", "bios_version", "bios_date") },
	{ "/sys/module",
	  WORDS("*/", "*/initstate", "nvidia/version", "amdgpu/version", "pcie_aspm/parameters/policy") },
	{ "/sys", WORDS("hypervisor/type", "firmware/devicetree/base/hypervisor/", "kernel/security/lockdown") },
	{ "/proc", WORDS("meminfo", "driver/nvidia/version", "driver/nvidia/params", "driver/nvidia/gpus/*/") },
	{ "/proc/driver/nvidia-nvswitch/devices", WORDS("*"), redact_all },
	{ "/proc", WORDS("cmdline"), redact_cmdline },
	{ "/etc", WORDS("hostname") },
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
	{ STATE_DIR, WORDS("journal.json"), redact_private },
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
	    r != -EBUSY)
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

static void copy_sysctls(struct copier *copier, const char *dir, unsigned depth)
{
	struct strv names = depth < MAX_DEPTH ? fs_list(copier->host, dir) : (struct strv){ 0 };

	VEC_EACH(name, names) {
		const char *path = str_fmt("%s/%s", dir, name);

		/* Entering the first mounts it, and reading the second makes every CPU work. */
		if (str_in(name, WORDS("binfmt_misc", "stat_refresh")))
			continue;
		if (fs_is_dir(copier->host, path))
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
	if (pci_is_asleep(copier->host, device))
		return;

	copy_glob(copier, str_fmt("%s/*_link_*", device->dir), NULL);
	size = pci_config_excerpt(copier->host, device, &config);
	if (size > 0)
		mirror_file(&copier->mirror, str_fmt("%s/config", device->dir), config, size, 0644);
	if (size < 256 && copier->host->running)
		strv_add_once(&copier->snapshot->unread, "PCI registers are not saved; that takes root");
}

static void copy_configuration(struct copier *copier)
{
	struct strv units = unit_dirs(copier->host), prefixes = conf_dirs("");

	VEC_EACH(dir, units)
		FOREACH_WORD(name, WORDS("*.service", "*.d/*.conf"))
			copy_glob(copier, str_fmt("%s/%s", dir, name), redact_configuration);
	VEC_EACH(prefix, prefixes)
		FOREACH_WORD(name, WORDS("systemd/*.conf", "systemd/*.conf.d/*.conf", "modprobe.d/*.conf"))
			copy_glob(copier, str_fmt("%s%s", prefix, name), redact_configuration);
	VEC_EACH(prefix, prefixes)
		FOREACH_WORD(name, WORDS("sysctl.d/*.conf", "tmpfiles.d/*.conf"))
			copy_glob(copier, str_fmt("%s%s", prefix, name), redact_rival);
}

/* sysfs is too large and too lively to copy whole, so the configured profile says which other files matter. */
static void copy_declared_files(struct copier *copier)
{
	struct profile profile;
	struct error ignored;

	if (profile_load(copier->host, copier->host, settings_keys(), NULL, &profile, &ignored) < 0)
		return;
	VEC_EACH(entry, profile.entries)
		if (str_after(entry->setting, "sysfs."))
			copy_glob(copier, entry->name, redact_kernel_value);
}

/* As one grub.cfg. They only tell pending from drift, so one that only root may read is no loss. */
static void save_boot_entries(struct copier *copier)
{
	struct boot_entries entries;
	struct buf lines = { 0 };

	note_fault(copier);
	entries = boot_entries_read(copier->host);
	VEC_FOREACH(entry, entries)
		buf_fmt(&lines, "linux /vmlinuz %s",
			redact_cmdline(NULL, &(struct fs_file){ .text = str_copy(entry->cmdline) }));
	if (!host_take_fault(copier->host) && lines.length)
		put_text(copier, "/boot/grub/grub.cfg", lines.text);
}

/* What is saved in a form of our own. */
static void save_excerpts(struct copier *copier)
{
	struct host *host = copier->host;
	struct strv lines = str_lines(str_or(fs_head(host, "/proc/cpuinfo"), "")), managers = { 0 };
	const char *release = fs_line(host, SYSCTL_DIR "/kernel/osrelease"), *arch = facts_get(host, "arch");
	struct buf first_cpu = { 0 };
	const struct xid_log *log;

	for (size_t i = 0; i < lines.n && *lines.at[i]; i++)
		if (!strcasestr(str_until(lines.at[i], ":"), "serial"))
			buf_fmt(&first_cpu, "%s\n", lines.at[i]);
	if (first_cpu.length)
		put_text(copier, "/proc/cpuinfo", first_cpu.text);
	if (arch)
		put_text(copier, SYSCTL_DIR "/kernel/arch", str_fmt("%s\n", arch));
	save_boot_entries(copier);
	FOREACH_WORD(index, WORDS("builtin", "dep"))
		copy_glob(copier, str_fmt("/lib/modules/%s/modules.%s", str_or(release, "unknown"), index), NULL);

	if (nvidia_gpus(host).n == 0)
		return;
	if (!nvidia_has_switches(host))
		managers = nvidia_switch_managers(host);
	VEC_EACH(path, managers)
		put_text(copier, path, NVIDIA_SWITCH_MARK "\n");
	if (xid_read(host, &log) == 0)
		put_text(copier, KMSG_PATH, xid_format(log));
	else if (host->mode == HOST_LIVE)
		VEC_PUSH(copier->snapshot->unread, "Xids are not saved: cannot read " KMSG_PATH);
}

static void copy_all(struct copier *copier)
{
	struct pci_list devices = pci_all(copier->host);

	for (const struct group *group = groups; group < groups + ELEMENTSOF(groups); group++)
		FOREACH_WORD(name, group->names)
			copy_glob(copier, str_fmt("%s/%s", group->dir, name), group->redact);
	VEC_EACH(device, devices)
		copy_device(copier, device);
	copy_sysctls(copier, SYSCTL_DIR, 0);
	copy_configuration(copier);
	copy_declared_files(copier);
	save_excerpts(copier);
	note_fault(copier);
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
	if (host_open(to, HOST_TREE, dir, error) < 0)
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
