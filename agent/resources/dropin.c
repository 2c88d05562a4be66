#include <fnmatch.h>

#include "host/fs/fs.h"
#include "host/system/pam.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "resources/dropin.h"
#include "util/utf8.h"

#define NAME_PATTERN "90-hosttune-*.conf"
#define SETTING_LINE "\n# setting: "

static const char *const places[] = { PAM_LIMITS_DIR, "/etc/systemd/*.conf.d", UNITS_ETC_DIR "/*.d", NULL };

bool dropin_is_managed(const char *content)
{
	return str_after(content, MANAGED_MARK);
}

static const char *dropin_action(struct host *host, const struct resource *resource, const char **ret_note)
{
	if (!str_after(resource->id, "/etc/systemd/") || !systemd_is_running(host))
		return NULL;
	if (str_after(resource->id, "/etc/systemd/logind"))
		return "restart:systemd-logind.service";
	*ret_note = "running services keep their limits until they are restarted";
	return "reload";
}

void dropin_is_defeated(const struct claim *claim, const char *cause, const char *fix, struct finding *finding)
{
	finding->message = str_also(cause, fix);
	*finding = finding_diagnosed(*finding,
				     MEND(EDIT, str_fmt("cannot take effect: %s", cause), fix, claim->entry->setting));
}

/* Drop-ins of one kind are read in the order of their names, whichever of /etc, /run and /usr has them. */
static bool is_read_later(const char *path, const char *own)
{
	return str_ends_with(path_dir(path), ".d") && streq(path_base(path_dir(path)), path_base(path_dir(own))) &&
	       strcmp(path_base(path), path_base(own)) > 0;
}

void dropin_differs(const struct claim *claim, const char *body, const struct conf_line *culprit,
		    struct finding *finding)
{
	const char *content = str_fmt(MANAGED_MARK ": change the profile, not this file" SETTING_LINE "%s\n%s",
				      claim->entry->setting, body);
	bool written = streq(finding->state, content);

	finding->verdict = VERDICT_DIFFERS;
	if (!written)
		VEC_PUSH(finding->fixes, content);
	if (!culprit && written)
		dropin_is_defeated(claim, "a file of the same name masks hosttune's drop-in", "remove that file",
				   finding);
	else if (!culprit)
		finding->message = NULL;
	else if (!streq(culprit->path, claim->resource.id) &&
		 (written || is_read_later(culprit->path, claim->resource.id)))
		dropin_is_defeated(claim, str_fmt("%s overrides hosttune's drop-in", conf_place(culprit)),
				   "remove that line", finding);
	if (culprit && !written && !streq(culprit->path, claim->resource.id))
		finding->message = str_fmt("set by %s", conf_place(culprit));
}

void dropin_conclude(struct finding *finding, struct finding conclusion)
{
	conclusion.state = finding->state;
	*finding = conclusion;
}

bool dropin_can_ask_systemd(struct host *host, struct finding *finding)
{
	if (host_has(host, HAS_REAL_KERNEL) && !host_has(host, HAS_BUS))
		dropin_conclude(finding, finding_offline(host, "systemd"));
	return host_has(host, HAS_BUS);
}

static void dropin_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	const char *path = resource->id;
	struct fs_file file;
	int r = fs_read_cached(host, path, &file);
	bool is_link = fs_link(host, path);

	if (r == 0 && !is_link && dropin_is_managed(file.text) && utf8_is_valid(file.text))
		finding->state = file.text;
	else if (r == 0 || is_link || r == -EISDIR || r == -EBADFD)
		finding->refusal = str_fmt("%s is not managed by hosttune, so it is left alone; move it away", path);
	else
		fs_check(host, path, r);
}

/* limits.d belongs to PAM's package. systemd's folders exist only to hold drop-ins, so they go with the last one. */
static void remove_dir_if_empty(struct host *host, const char *path)
{
	if (str_after(path, "/etc/systemd/"))
		fs_remove_dir(host, path_dir(path));
}

static int dropin_write(struct host *host, const struct resource *resource, const char *state,
			struct write_result *result)
{
	const char *path = resource->id;
	int r = state ? fs_replace(host, path, state, 0644) : fs_remove(host, path);

	if (r < 0)
		result->message = str_fmt("cannot %s %s: %s", state ? "write" : "remove", path, errno_text(r));
	if (r < 0 || !state)
		remove_dir_if_empty(host, path);
	host_forget(host);
	return r;
}

static bool dropin_from_name(UNUSED struct host *host, const char *name, struct resource *resource)
{
	*resource = (struct resource){ &dropin_kind, name, NULL };
	FOREACH_WORD(place, places)
		if (fnmatch(str_fmt("%s/" NAME_PATTERN, place), name, FNM_PATHNAME) == 0)
			return path_is_plain(name);
	return false;
}

/* hosttune's drop-ins are recognised by their first line. */
static void dropins_find(struct host *host, struct leftovers *leftovers)
{
	FOREACH_WORD(place, places) {
		VEC_EACH(path, fs_glob(host, str_fmt("%s/" NAME_PATTERN, place))) {
			struct finding finding = { 0 };
			const char *line;

			dropin_read(host, &(struct resource){ .id = path }, &finding);
			if (!finding.state)
				continue;
			line = strstr(finding.state, SETTING_LINE);
			VEC_PUSH(*leftovers, { { &dropin_kind, path },
					       line ? str_until(line + strlen(SETTING_LINE), "\n") : "limits" });
		}
	}
}

static void dropins_tidy(struct host *host)
{
	FOREACH_WORD(place, places) {
		VEC_EACH(path, fs_glob(host, str_fmt("%s/." NAME_PATTERN ".new", place))) {
			fs_remove(host, path);
			remove_dir_if_empty(host, path);
		}
	}
	host_take_fault(host);
}

const struct resource_kind dropin_kind = {
	.name = "drop-in",
	.noun = "drop-in files",
	.lifetime = LIFETIME_DISK,
	.removable = true,
	.not_for_trials = "it takes a reload or a restart",
	.read = dropin_read,
	.write = dropin_write,
	.guard = open_files_guard_dropin,
	.action = dropin_action,
	.find_on_disk = dropins_find,
	.tidy = dropins_tidy,
	.from_name = dropin_from_name,
};

struct resource dropin_resource(const char *dir, const char *name)
{
	return (struct resource){ &dropin_kind, str_fmt("%s/90-hosttune-%s.conf", dir, name), NULL };
}
