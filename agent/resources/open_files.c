/*
 * No limit on open files may be above fs.nr_open: the kernel refuses to set it, and PAM or systemd then gives up on the
 * login or the service. The guards here refuse any write to a limit or to fs.nr_open that would cause this.
 */
#include "host/fs/fs.h"
#include "host/system/pam.h"
#include "host/system/systemd.h"
#include "resources/dropin.h"
#include "resources/file/paths.h"
#include "util/number.h"

struct highest {
	uint64_t limit;
	const char *who;
};

/* "unlimited" does not count, since it follows fs.nr_open wherever that is. */
static void consider(struct highest *highest, uint64_t limit, const char *who)
{
	if (limit != UNLIMITED && limit > highest->limit)
		*highest = (struct highest){ limit, who };
}

static void consider_setting(struct highest *highest, struct limit_setting setting, const char *who)
{
	if (setting.hard_line)
		consider(highest, setting.limit.hard, who ? who : conf_place(setting.hard_line));
}

static void consider_pam(struct highest *highest, struct pam_limits pam, const char *who)
{
	consider_setting(highest, pam.everyone, who);
	consider_setting(highest, pam.root, who);
	VEC_FOREACH(exception, pam.exceptions)
		consider_setting(highest, exception->setting, who);
}

/*
 * systemd first cuts a unit's limit down to its own. It sets the result only if that differs from its own limit, and
 * only then must fs.nr_open allow it.
 */
static void consider_cut_down(struct highest *highest, struct limit_setting setting, uint64_t inherited)
{
	if (setting.hard_line && setting.limit.soft < inherited)
		consider(highest, MIN(setting.limit.hard, inherited), conf_place(setting.hard_line));
}

static void consider_dropin(struct highest *highest, const char *path, const char *text)
{
	const struct limit_type *type = limit_type_find("nofile");
	struct limit_setting systemd = { 0 };
	struct conf_lines lines = { 0 };

	conf_parse(str_or(text, ""), path, &lines);
	limits_from_systemd_lines(type, lines, "Manager", str_fmt("Default%s", type->directive), &systemd);
	limits_from_systemd_lines(type, lines, "Service", type->directive, &systemd);
	consider_setting(highest, systemd, path);
	consider_pam(highest, pam_limits_parse(type, str_or(text, "")), path);
}

const char *open_files_guard_dropin(struct host *host, const struct resource *resource, const char *state,
				    struct changes coming)
{
	struct highest wanted = { 0 };
	uint64_t ceiling;

	consider_dropin(&wanted, resource->id, state);
	if (wanted.limit == 0)
		return NULL;
	/*
	 * A raise of fs.nr_open is written before the drop-in. If the raise fails, it is no longer among the coming
	 * changes when this guard is asked again.
	 */
	ceiling =
		MAX(limits_ceiling(host, limit_type_find("nofile")), number_or(changes_state(coming, NR_OPEN_PATH), 0));
	if (wanted.limit <= ceiling)
		return NULL;
	return str_fmt("it is above fs.nr_open (%s), so logins or services would fail to get it; raise fs.nr_open too",
		       number_format(ceiling));
}

uint64_t open_files_of_systemd(struct host *host)
{
	struct limit own;

	return systemd_is_running(host) && limits_from_process(host, limit_type_find("nofile"), 1, &own) ? own.hard :
													   UNLIMITED;
}

static void consider_units(struct host *host, struct highest *highest)
{
	const struct limit_type *type = limit_type_find("nofile");
	uint64_t inherited = open_files_of_systemd(host);

	consider_cut_down(highest, limits_from_manager(host, type), inherited);

	FOREACH_WORD(dir, WORDS("/etc", "/run", "/usr/lib")) {
		FOREACH_WORD(files, WORDS("*.service", "*.service.d/*.conf")) {
			VEC_EACH(path, fs_glob(host, str_fmt("%s/systemd/system/%s", dir, files))) {
				struct limit_setting setting = { 0 };
				struct conf_lines lines = { 0 };
				struct fs_file file;

				if (fs_read(host, path, SIZE_MAX, &file) == 0)
					conf_parse(file.text, path, &lines);
				limits_from_systemd_lines(type, lines, "Service", type->directive, &setting);
				consider_cut_down(highest, setting, inherited);
			}
		}
	}
}

const char *open_files_guard_ceiling(struct host *host, uint64_t ceiling, struct changes coming)
{
	const struct limit_type *type = limit_type_find("nofile");
	struct highest highest = { 0 };
	struct leftovers dropins = { 0 };
	struct limit loaded;

	VEC_FOREACH(login, pam_logins(host))
		consider_pam(&highest, pam_limits_of(host, login, type), NULL);
	consider_setting(&highest, limits_from_manager(host, type), NULL);
	if (systemd_is_running(host))
		consider_units(host, &highest);
	dropin_kind.find_on_disk(host, &dropins);
	VEC_FOREACH(dropin, dropins)
		consider_dropin(&highest, dropin->resource.id, fs_text(host, dropin->resource.id));
	VEC_FOREACH(change, coming)
		if (change->resource.kind == &dropin_kind)
			consider_dropin(&highest, change->resource.id, change->state);

	/* systemd's own services ask for its built-in default, whatever system.conf says. */
	if (fs_is_dir(host, "/run/systemd/system"))
		consider(&highest, type->initial.hard, "systemd");
	if (systemd_is_running(host) && systemd_limit(host, NULL, type, &loaded) >= 0)
		consider(&highest, loaded.hard, "systemd, until it is reloaded,");
	if (ceiling >= highest.limit)
		return NULL;
	return str_fmt(
		"%s gives a limit of %s open files, which logins or services would then fail to get; lower that first",
		highest.who, number_format(highest.limit));
}
