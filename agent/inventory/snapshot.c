/*
 * There is no list of the files that go into a snapshot. The host is read as the other verbs would read it, while the
 * paths are traced. Those paths are then copied, as far as redact.c allows.
 */
#include "inventory/snapshot.h"
#include "host/gpu/amdgpu.h"
#include "host/gpu/nvidia.h"
#include "host/net/dcb.h"
#include "host/net/ethtool.h"
#include "host/net/netdev.h"
#include "host/net/port.h"
#include "host/pci/config.h"
#include "host/pci/driver_log.h"
#include "host/system/kernel_log.h"
#include "host/system/modules.h"
#include "host/system/pam.h"
#include "host/system/units.h"
#include "inventory/inventory.h"
#include "inventory/redact.h"
#include "inventory/redact_profile.h"
#include "inventory/snapshot_boot.h"
#include "inventory/snapshot_format.h"
#include "inventory/survey.h"
#include "resources/file/file.h"
#include "resources/roce_tos.h"
#include "state/generation.h"
#include "state/holding.h"
#include "state/host_store.h"
#include "state/journal.h"
#include "util/utf8.h"

#define MAX_FILE_SIZE ((size_t)24 * 1024 * 1024)
#define MAX_DEPTH 8

struct copier {
	struct mirror mirror;
	struct host *host;
	struct snapshot *snapshot;
	struct map digests; /* maps each digest of real text to that of the masked text */
	bool keeps_profile_private;
	bool sys_is_closed; /* only its owner may read /sys, as in some unpacked captures; so its modes mean nothing */
};

static void note_fault(struct copier *copier)
{
	if (copier->host->fault)
		strv_add_once(&copier->snapshot->unread, host_take_fault(copier->host));
}

/* Traces every sysctl of the host, since a profile may name any. */
static void find_sysctls(struct copier *copier, const char *dir, unsigned depth)
{
	struct strv paths = depth < MAX_DEPTH ? fs_glob(copier->host, path_join(dir, "*")) : (struct strv){ 0 };

	VEC_EACH(path, paths) {
		const char *foreign = file_is_foreign(copier->host, path);

		if (foreign)
			strv_add_once(&copier->snapshot->unread, str_fmt("some sysctls are not saved: %s", foreign));
		/* Entering binfmt_misc mounts it, and reading stat_refresh puts work on every CPU. */
		if (foreign || str_in(path_base(path), WORDS("binfmt_misc", "stat_refresh")))
			json_object_del(copier->host->trace, path);
		else
			find_sysctls(copier, path, depth + 1);
	}
}

/*
 * Reads whatever some profile could make a setting read, beyond the survey: the paths that each row lists, and each
 * device setting on every device.
 */
static void read_rows(struct host *host)
{
	struct pci_list devices = pci_all(host);

	VEC_EACH(key, settings_keys()) {
		FOREACH_WORD(pattern, setting_of(key)->reads)
			fs_glob(host, pattern);
		if (str_after(key->pattern, "devices.") && !key->member)
			VEC_EACH(device, devices)
				survey_look(host, survey_subject(key, device->name, NULL));
	}
	VEC_EACH(dir, unit_dirs(host))
		FOREACH_WORD(name, WORDS("*.service", "*.d/*.conf", "*.wants/*.service"))
			fs_glob(host, path_join(dir, name));
	FOREACH_WORD(fact, facts_names())
		if (!streq(fact, "device"))
			facts_get(host, fact);
	module_may_be_installed(host, "any other");
	FOREACH_WORD(selector, WORDS("driver=any", "netdev=*", "0000:0000", "roce", "infiniband", "rdma=*")) {
		netdevs_select(host, selector);
		ports_select(host, selector);
	}
	VEC_EACH(device, devices)
		pci_node(host, device);
}

/* sysfs is too large and too lively to copy whole, so the configured profile says which other files matter. */
static void read_profiles(struct host *host)
{
	struct profile profile;

	VEC_EACH(name, profile_names(host))
		profile_load(host, host, settings_keys(), name, &profile, NEW(struct error));
	if (profile_load(host, host, settings_keys(), NULL, &profile, NEW(struct error)) == 0)
		survey_verify(host, profile.entries);
	FOREACH_WORD(pattern, WORDS(STATE_DIR "/*.json", STATE_DIR "/*/*.json"))
		fs_glob(host, pattern);
}

/*
 * Traces the host by its files alone, as --root will read the snapshot, even where a live host would ask systemd or a
 * driver.
 */
static int trace_files(struct host *host, void (*read_more)(struct host *host), struct error *error)
{
	struct host tree;
	int r = host_open(&tree, HOST_TREE, *host->root ? host->root : "/", &state_store, error);

	if (r == 0) {
		host_renounce(&tree, HAS_REAL_KERNEL);
		tree.trace = host->trace;
		json_decref(inventory_take(&tree));
		read_more(&tree);
		read_profiles(&tree);
		read_rows(&tree);
	}
	host_close(&tree); /* any fault is dropped, since copying meets it again */
	return r;
}

static void save_device(struct copier *copier, struct pci_device *device)
{
	const char *config;
	size_t size;

	if (pci_manages_switches(copier->host, device))
		mirror_text(&copier->mirror, str_fmt("%s/vpd", device->dir), PCI_SWITCH_MARK "\n");
	if (pci_is_asleep(copier->host, device))
		return;
	size = pci_config_excerpt(copier->host, device, &config);
	if (size > 0)
		mirror_file(&copier->mirror, str_fmt("%s/config", device->dir), config, size, 0644);
	if (size < 256 && host_has(copier->host, HAS_REAL_KERNEL))
		strv_add_once(&copier->snapshot->unread, "PCI registers are not saved; that takes root");
}

static void save_kernel_log(struct copier *copier)
{
	const struct kernel_log *log;

	if (kernel_log_read(copier->host, &log) == 0)
		mirror_text(&copier->mirror, KMSG_PATH, kernel_log_format(log));
	else if (host_has(copier->host, HAS_OUR_PROCESS) && nvidia_gpus(copier->host).n > 0)
		VEC_PUSH(copier->snapshot->unread, "Xids are not saved: cannot read " KMSG_PATH);
	else if (host_has(copier->host, HAS_OUR_PROCESS) &&
		 (selector_find(copier->host, "driver=" DRIVER_AMDGPU).n > 0 ||
		  selector_find(copier->host, "driver=" DRIVER_MLX5).n > 0))
		VEC_PUSH(copier->snapshot->unread, "the drivers' faults are not saved: cannot read " KMSG_PATH);
}

/* A counter that refuses a read would be left out, and its GPU would then look healthy. */
static void save_refused_counters(struct copier *copier)
{
	struct pci_list gpus = pci_where(copier->host, amdgpu_can_be_asked);
	struct map answers = amdgpu_errors_of(copier->host, gpus);

	VEC_EACH(gpu, gpus) {
		const struct amdgpu_errors *errors = map_get(&answers, gpu->name);

		if (errors && *errors->refused)
			mirror_text(&copier->mirror, str_fmt("%s/ras/%s", gpu->dir, errors->refused),
				    AMDGPU_REFUSED "\n");
	}
}

/* Saves the data that is not a plain copy of a file, but an excerpt or a format of hosttune's own. */
static void save_excerpts(struct copier *copier)
{
	struct host *host = copier->host;
	struct strv lines = str_lines(fs_head(host, "/proc/cpuinfo"));
	const char *arch = facts_get(host, "arch");
	struct buf first_cpu = { 0 };

	for (size_t i = 0; i < lines.n && *lines.at[i]; i++)
		if (!strcasestr(str_until(lines.at[i], ":"), "serial"))
			buf_fmt(&first_cpu, "%s\n", lines.at[i]);
	if (first_cpu.length)
		mirror_text(&copier->mirror, "/proc/cpuinfo", first_cpu.text);
	if (arch)
		mirror_text(&copier->mirror, SYSCTL_DIR "/kernel/arch", str_fmt("%s\n", arch));
	note_fault(copier);
	snapshot_boot(&copier->mirror);
	save_kernel_log(copier);
	save_refused_counters(copier);

	if (nvidia_gpus(host).n > 0 && !nvidia_has_switches(host))
		VEC_EACH(path, nvidia_switch_managers(host))
			mirror_text(&copier->mirror, path, PCI_SWITCH_MARK "\n");
}

/* Saves what only the NICs' drivers can tell, and what configfs shows only on request. */
static void save_network(struct copier *copier)
{
	VEC_EACH(dir, netdevs_on_nics(copier->host)) {
		const char *text = ethtool_file_format(copier->host, dir);

		if (text)
			mirror_text(&copier->mirror, str_fmt("%s/" ETHTOOL_FILE, dir), text);
		if (host_has(copier->host, HAS_NET_NAMESPACE) && netdev_has_address(copier->host, dir))
			mirror_text(&copier->mirror, path_join(dir, NETDEV_ADDRESS_MARK), "");
		text = dcb_file_format(copier->host, dir);
		if (text)
			mirror_text(&copier->mirror, str_fmt("%s/" DCB_FILE, dir), text);
		note_fault(copier);
	}
	VEC_EACH(port, ports_select(copier->host, "rdma")) {
		struct resource tos = roce_tos_resource(port);
		struct finding reading =
			port_is_roce(copier->host, port) ? resource_read(copier->host, &tos) : (struct finding){ 0 };

		if (reading.state)
			mirror_text(&copier->mirror, roce_tos_path(port->name), str_fmt("%s\n", reading.state));
		else if (reading.verdict == VERDICT_UNKNOWN)
			strv_add_once(&copier->snapshot->unread, str_fmt("roce_tos is not saved: %s", reading.message));
	}
}

/*
 * Maps each digest to that of the masked text. That includes the configured files' own digest, by which a rollback
 * remembers them.
 */
static void find_digests(struct copier *copier)
{
	struct profile own = { 0 }, masked = { 0 };

	profile_load(copier->host, copier->host, settings_keys(), NULL, &own, NEW(struct error));
	profile_load(&copier->mirror.to, copier->host, settings_keys(), NULL, &masked, NEW(struct error));
	if (!copier->keeps_profile_private)
		map_set(&copier->digests, profile_own_digest(&own), (void *)profile_own_digest(&masked));
	VEC_FOREACH(generation, generations_list(copier->host)) {
		struct profile stored;

		redact_generation(copier->host, generation->digest, &stored);
		map_set(&copier->digests, generation->digest, (void *)profile_digest(&stored));
	}
	host_take_fault(copier->host);
}

/*
 * Returns the masked profile, or NULL. A file that only root may read is left out, unless it is enable's copy, or a
 * credential explains its mode and has now been masked.
 */
static const char *masked_profile(struct copier *copier, const struct fs_file *file)
{
	const char *ignored, *text = str_or(utf8_from_file(file->text, file->size, &ignored, &ignored), "[");
	const char *masked = redact_profile(text);
	bool is_kept = file->stat.st_mode & S_IROTH || !streq(masked, text) || str_after(text, PROFILE_COPY_MARK);

	copier->keeps_profile_private |= !is_kept;
	return is_kept ? masked : NULL;
}

/* Like masked_profile(), for a state file. A generation has its digest in its file name, so *path may change. */
static const char *masked_state(struct copier *copier, const char **path, const struct fs_file *file)
{
	const char *digest = str_until(strrchr(*path, '-') ? strrchr(*path, '-') + 1 : "", ".");
	CLEANUP_JSON json_t *own = json_loadb(file->text, file->size, 0, NULL), *masked = json_deep_copy(own);

	redact_state(masked, &copier->digests);
	if (!(file->stat.st_mode & S_IROTH) &&
	    (copier->keeps_profile_private || json_equal(own, masked) ||
	     !str_matches(*path, WORDS(JOURNAL_PATH, HOLDING_PATH, "*/generations/*"))))
		return NULL;
	if (map_get(&copier->digests, digest))
		*path = str_fmt("%.*s%s.json", (int)(strrchr(*path, '-') + 1 - *path), *path,
				(const char *)map_get(&copier->digests, digest));
	return own ? json_format(masked, JSON_COMPACT) : "";
}

static void copy_file(struct copier *copier, const char *path, const struct file_rule *rule, bool was_only_listed)
{
	struct fs_file file = { .text = "" };
	const char *text = "";
	int r = fs_stat(copier->host, path, &file.stat);

	mirror_path(&copier->mirror, path);
	if (r == 0 && S_ISDIR(file.stat.st_mode) && !was_only_listed)
		fs_list(copier->host, path); /* only to find out whether it can be listed */
	if (r < 0 || !S_ISREG(file.stat.st_mode) || (was_only_listed && rule->redaction != REDACT_CONTENT))
		return;
	if (file.stat.st_mode & 0444 && rule->redaction != REDACT_CONTENT) {
		r = fs_read(copier->host, path, MAX_FILE_SIZE, &file);
		/* Many of the kernel's files refuse a read when they have nothing to say. */
		if (!rule->may_be_closed && r != -EINVAL && r != -EBUSY && r != -EOPNOTSUPP)
			fs_check(copier->host, path, r);
		if (copier->sys_is_closed && str_matches(path, WORDS("/sys/*", "/proc/*")) && !rule->may_be_closed)
			file.stat.st_mode |= S_IROTH;
		text = r < 0                             ? NULL :
		       rule->redaction == REDACT_PROFILE ? masked_profile(copier, &file) :
		       rule->redaction == REDACT_STATE   ? masked_state(copier, &path, &file) :
							   redact_file(rule, path, &file);
	}
	if (text)
		mirror_file(&copier->mirror, path, text, strlen(text), file.stat.st_mode);
}

static void copy_traced(struct copier *copier, json_t *trace, bool state)
{
	const char *path;
	json_t *was_named;

	json_object_foreach(trace, path, was_named) {
		const struct file_rule *rule = redact_rule(path);

		if (rule->redaction != REDACT_FILE && (rule->redaction == REDACT_STATE) == state)
			copy_file(copier, path, rule, json_is_false(was_named));
		note_fault(copier);
	}
}

/* PAM's and sshd's own configuration may lead to files anywhere. */
static void copy_login_files(struct copier *copier)
{
	VEC_FOREACH(login, pam_logins(copier->host))
		if (login->own_file)
			copy_file(copier, login->own_file, redact_rule(PAM_LIMITS_DIR), false);
	VEC_EACH(path, pam_sshd_files(copier->host))
		copy_file(copier, path, redact_rule("/etc/ssh/sshd_config"), false);
	note_fault(copier);
}

/* The files in hosttune's own formats are saved first, since the mirror never replaces a file. */
static void copy_all(struct copier *copier, void (*read_more)(struct host *host))
{
	struct host *host = copier->host;
	CLEANUP_JSON json_t *inventory = host_has(host, HAS_OUR_PROCESS) ? inventory_take(host) : NULL;
	CLEANUP_JSON json_t *trace = json_object();
	struct error error;
	struct stat sys;

	mirror_text(&copier->mirror, SNAPSHOT_MARK, str_fmt("{\"version\": %d}\n", SNAPSHOT_VERSION));
	if (inventory)
		mirror_text(&copier->mirror, SNAPSHOT_INVENTORY, inventory_format(inventory));
	copier->sys_is_closed = fs_stat(host, "/sys", &sys) == 0 && !(sys.st_mode & S_IROTH);
	host_forget(host);
	host->trace = trace;
	if (trace_files(host, read_more, &error) < 0)
		copier->mirror.failure = error.message;
	find_sysctls(copier, SYSCTL_DIR, 0);
	VEC_EACH(device, pci_all(host))
		save_device(copier, device);
	save_excerpts(copier);
	save_network(copier);
	host->trace = NULL;

	copy_login_files(copier);
	copy_traced(copier, trace, false);
	find_digests(copier);
	copy_traced(copier, trace, true);
}

int snapshot_take(struct host *host, const char *dir, void (*read_more)(struct host *host), struct snapshot *ret,
		  struct error *error)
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
		copy_all(&copier, read_more);
	host_close(to);

	ret->files = copier.mirror.files;
	if (!is_empty)
		return error_set(error, EXIT_USAGE, "%s is not empty; name a new directory", dir);
	return copier.mirror.failure ? error_set(error, EXIT_TROUBLE, "%s; the snapshot is incomplete, so remove it",
						 copier.mirror.failure) :
				       0;
}
