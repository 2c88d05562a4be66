#include "resources/file/file.h"
#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "resources/file/mtu.h"
#include "resources/file/rules.h"
#include "util/clock.h"
#include "util/utf8.h"

#define MAX_VALUE_SIZE 65536
#define SETTLE_MS 200

const char *file_is_foreign(const struct host *host, const char *path)
{
	const char *kind = host_foreign_namespace(host, path);

	return kind ? str_fmt("it would show this process's %s namespace, not the host's; share that, or run hosttune "
			      "on the host",
			      kind) :
		      NULL;
}

bool file_is_transient(const char *path)
{
	if (path_matches(path, NET_DIR "/*/conf/*/*") || path_matches(path, NET_DIR "/*/neigh/*/*"))
		return !str_in(path_base(path_dir(path)), WORDS("all", "default"));
	return path_matches(path, "/sys/*/net/*/*") || path_matches(path, "/sys/devices/virtual/b*/*/*") ||
	       path_matches(path, "/sys/fs/cgroup/*/*");
}

static bool is_write_only(const struct stat *info)
{
	return (info->st_mode & 0444) == 0 && (info->st_mode & 0222);
}

static struct finding write_only(const char *path)
{
	const char *why = str_fmt("%s is write-only, so it can be neither verified nor undone", path);

	return (struct finding){ .verdict = VERDICT_DIFFERS, .message = why, .refusal = why };
}

static struct finding unreadable(struct host *host, const char *path, int error)
{
	struct stat info;

	if (fs_is_absent(error))
		return finding_skipped(REASON_ABSENT, str_fmt("this kernel has no %s",
							      strstr(path, "/cpufreq/") ? path_base(path) : path));
	if (error == -EISDIR)
		return finding_skipped(REASON_ABSENT, str_fmt("%s is a directory, not a value", path));
	if (error == -EACCES && fs_stat(host, path, &info) == 0 && is_write_only(&info))
		return write_only(path);
	if (error == -EBUSY && path_matches(path, POLICY_DIR "/*"))
		return finding_skipped(REASON_ABSENT, "its CPUs are offline");
	fs_check(host, path, error);
	return (struct finding){ 0 };
}

static bool is_override(const char *path)
{
	return str_ends_with(path, "/driver_override");
}

static void file_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	const char *path = resource->id, *foreign = file_is_foreign(host, path), *text;
	struct fs_file file;
	int r;

	if (foreign) {
		*finding = finding_unknown(foreign);
		return;
	}
	r = fs_read(host, path, MAX_VALUE_SIZE, &file);
	if (r < 0 || is_write_only(&file.stat)) {
		*finding = r < 0 ? unreadable(host, path, r) : write_only(path);
		return;
	}

	text = str_replace_char(str_trim(file.text), '\t', ' ');
	if (str_ends_with(path, "/traffic_class") && path_matches(path, TRAFFIC_CLASS_FILES))
		text = file_traffic_class(text);
	finding->state = str_after(path, "/sys/") ? fs_selected(text) : text;
	finding->secret = host_has(host, HAS_REAL_KERNEL) && !(file.stat.st_mode & S_IROTH);
	if (strchr(text, '\n') || !utf8_is_valid(text))
		finding->refusal = str_fmt("%s does not hold one line of text, so a change could not be undone", path);
	else if (host_has(host, HAS_REAL_KERNEL) && !(file.stat.st_mode & 0222))
		finding->refusal = str_fmt("%s is read-only", path);
	else if (file_is_unset_for_good(path, text))
		finding->refusal =
			str_fmt("%s is unset and could not be unset again, so a change could not be undone", path);

	if (page_pool_is_file(path))
		finding->state = page_pool_count(host, path, text);
	else if (is_override(path) && !*text)
		finding->state = FILE_UNSET;
}

/* The kernel applies a frequency limit asynchronously, so the old value can still be read for a moment. */
static void await_frequency(struct host *host, const char *path, const char *old)
{
	uint64_t deadline_ms = clock_now_ms() + SETTLE_MS;

	while (streq(fs_try_line(host, path), old) && clock_ms_until(deadline_ms) > 0)
		clock_sleep_ms(2);
}

/*
 * A lockup detector runs only while both its own switch and kernel.watchdog are on. Reading either switch while the
 * detector is not running turns that switch off. So the switches are written with no read between them, and the
 * engine's read-back tells whether that worked.
 */
static void turn_on_watchdog(struct host *host, const char *written)
{
	if (!streq(written, WATCHDOG_PATH)) {
		fs_write(host, WATCHDOG_PATH, "1");
		return;
	}
	fs_write(host, KERNEL_DIR "/soft_watchdog", "1");
	fs_write(host, KERNEL_DIR "/nmi_watchdog", "1");
}

static const char *on_offer(struct host *host, const char *path)
{
	const char *list = path, *text;

	if (str_ends_with(path, "/scaling_governor"))
		list = str_fmt("%s/scaling_available_governors", path_dir(path));
	else if (str_ends_with(path, "/energy_performance_preference"))
		list = str_fmt("%s/energy_performance_available_preferences", path_dir(path));
	text = fs_try_line(host, list);
	return text && (list != path || fs_selected(text) != text) ? str_fmt("this kernel offers: %s", text) : NULL;
}

static const char *refusal_hint(struct host *host, const char *path, int error)
{
	if (error == -EPERM && streq(path, ASPM_POLICY_PATH))
		return "firmware owns ASPM on this host, or it was booted with pcie_aspm=off; "
		       "set it in the firmware, or use devices.*.aspm";
	if (error == -EPERM && str_ends_with(path, "/no_turbo"))
		return "the firmware has disabled turbo";
	if (error == -EBUSY && str_ends_with(path, "/energy_performance_preference"))
		return "the performance governor allows no other preference; set cpu.governor to powersave";
	if (error == -EINVAL && page_pool_is_file(path))
		return "this kernel can reserve pages of that size only at boot, with hugepagesz= and hugepages=";
	if (error == -EROFS)
		return "it is mounted read-only here, as in a container; run hosttune on the host";
	return error == -EINVAL ? on_offer(host, path) : NULL;
}

static int file_write(struct host *host, const struct resource *resource, const char *state,
		      struct write_result *result)
{
	const char *path = resource->id, *cause;
	bool is_slow = host_has(host, HAS_REAL_KERNEL) && path_matches(path, POLICY_DIR "/scaling_m??_freq");
	const char *old = is_slow ? fs_try_line(host, path) : NULL;
	int r;

	/* The kernel would take "(null)" for a driver's name. An empty line unsets the override. */
	if (is_override(path) && streq(state, FILE_UNSET))
		state = "";
	if (path_matches(path, TRAFFIC_CLASS_FILES) && streq(state, NO_TRAFFIC_CLASS))
		state = "-1";
	r = mtu_is_file(path) ? mtu_write(host, path, state) : fs_write(host, path, state);
	if (r == 0 && streq(state, "1") && path_matches(path, KERNEL_DIR "/*watchdog"))
		turn_on_watchdog(host, path);
	if (r == 0 && old)
		await_frequency(host, path, old);
	if (r == 0)
		return 0;
	cause = r == -EMSGSIZE ? "the kernel took only a part of it" : errno_text(r);
	result->message =
		str_also(str_fmt("cannot write '%s' to %s: %s", state, path, cause), refusal_hint(host, path, r));
	return r;
}

/* The kernel would set the numbers that it has room for, and drop the rest. */
static const char *too_many_numbers(struct host *host, const char *path, const char *state)
{
	size_t given = str_split(state, BLANKS).n, held;
	const char *text;

	if (given < 2 || !str_after(path, SYSCTL_DIR "/") || !value_is_numbers(state) || strstr(path, "_ports"))
		return NULL;
	text = str_or(fs_line(host, path), "");
	held = str_split(text, BLANKS).n;
	if (held >= given || !value_is_numbers(text))
		return NULL;
	return str_fmt("it holds %zu number%s, not %zu", held, held == 1 ? "" : "s", given);
}

static const char *file_guard(struct host *host, const struct resource *resource, const char *state,
			      struct changes coming)
{
	struct constraint exact = constraint_exact(state);
	const char *why = file_forbids(resource->id, &exact);

	if (why)
		return str_fmt("%s, so hosttune does not write it", why);
	return mtu_is_file(resource->id) ? mtu_guard(host, resource->id, state, coming) :
					   too_many_numbers(host, resource->id, state);
}

static const char *file_lasting_name(struct host *host, const struct resource *resource)
{
	return netdev_lasting_path(host, resource->id);
}

static bool file_is_costly(const struct resource *resource)
{
	return page_pool_is_file(resource->id);
}

/* An interface takes some sysctls' values once, when it appears or comes up. */
static bool file_is_early(const struct resource *resource)
{
	return str_after(resource->id, SYSCTL_DIR "/") && !file_is_costly(resource);
}

static bool file_is_gone(struct host *host, const struct resource *resource)
{
	return file_is_transient(resource->id) && !file_is_foreign(host, resource->id) &&
	       fs_is_absent(fs_stat(host, path_dir(resource->id), NULL));
}

static bool file_from_name(struct host *host, const char *name, struct resource *resource)
{
	*resource = file_resource(netdev_current_path(host, name));
	return (str_after(name, "/sys/") || str_after(name, SYSCTL_DIR "/")) && path_is_plain(name);
}

static const char *file_noun(const struct resource *resource)
{
	const char *above = path_dir(path_dir(resource->id));

	if (path_matches(above, "/sys/*/net") || path_matches(above, NET_DIR "/*/conf") ||
	    path_matches(above, NET_DIR "/*/neigh"))
		return "interfaces";
	return path_matches(resource->id, POLICY_DIR "/*") ? "policies" : NULL;
}

const struct resource_kind file_kind = {
	.name = "file",
	.noun = "files",
	.coupled = true,
	.read = file_read,
	.write = file_write,
	.guard = file_guard,
	.harms = file_harms,
	.conflict = page_pool_conflict,
	.reads_back = file_reads_back,
	.nearest = mtu_nearest,
	.caveat = file_caveat,
	.disturbs = file_disturbs,
	.heirs = file_heirs,
	.aliases = file_aliases,
	.bars_trial = file_bars_trial,
	.rank = file_rank,
	.is_costly = file_is_costly,
	.is_early = file_is_early,
	.is_gone = file_is_gone,
	.shortfall = page_pool_shortfall,
	.disrupts = file_disrupts,
	.own_noun = file_noun,
	.lasting_name = file_lasting_name,
	.from_name = file_from_name,
};

struct resource file_resource(const char *path)
{
	return (struct resource){ &file_kind, path, NULL };
}
