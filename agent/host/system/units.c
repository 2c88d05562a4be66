#include "host/system/units.h"

#include "host/fs/fs.h"

/* systemd.unit(5)'s load path, strongest first. */
static const char *const load_path[] = {
	"/etc/systemd/system.control",
	"/run/systemd/system.control",
	"/run/systemd/transient",
	"/run/systemd/generator.early",
	UNITS_ETC_DIR,
	"/etc/systemd/system.attached",
	"/run/systemd/system",
	"/run/systemd/system.attached",
	"/run/systemd/generator",
	"/usr/local/lib/systemd/system",
	"/usr/lib/systemd/system",
	"/lib/systemd/system",
	"/run/systemd/generator.late",
	NULL,
};

const char *unit_name_parse(const char *text)
{
	const char *suffix = strrchr(text, '.');

	if (!str_only(text, LETTERS DIGITS ":_.-\\@") || strchr(".@", text[0]) || strlen(text) > 240)
		return NULL;
	if (str_in(suffix, WORDS(".service", ".socket", ".timer", ".target", ".mount", ".automount", ".path", ".swap",
				 ".slice", ".scope", ".device")))
		return text;
	return str_fmt("%s.service", text);
}

struct strv unit_dirs(struct host *host)
{
	if (!host->cache.unit_dirs) {
		host->cache.unit_dirs = NEW(struct strv);
		FOREACH_WORD(dir, load_path)
			if (fs_is_dir(host, dir))
				VEC_PUSH(*host->cache.unit_dirs, dir);
	}
	return *host->cache.unit_dirs;
}

/* "getty@.service" for "getty@tty1.service"; the name itself for a unit that is no instance. */
static const char *template_of(const char *unit)
{
	return strchr(unit, '@') ? str_fmt("%s@%s", str_until(unit, "@"), strrchr(unit, '.')) : unit;
}

static struct unit_file find_file(struct host *host, const char *unit)
{
	VEC_EACH(dir, unit_dirs(host)) {
		const char *path = path_join(dir, unit), *link = fs_link(host, path);
		struct stat info;

		if (link && str_ends_with(link, "/dev/null"))
			return (struct unit_file){ path, unit, true };
		if (fs_check(host, path, fs_stat(host, path, &info)))
			return (struct unit_file){ path, link && !strchr(unit, '@') ? path_base(link) : unit,
						   info.st_size == 0 };
	}
	return (struct unit_file){ .name = unit };
}

struct unit_file unit_find(struct host *host, const char *unit)
{
	struct unit_file file = find_file(host, unit);

	return file.path || !strchr(unit, '@') ? file : find_file(host, template_of(unit));
}

/* The names whose NAME.d applies to the unit, most specific first. */
static void add_dropin_names(struct strv *names, const char *unit)
{
	const char *type = strrchr(unit, '.');
	char *stem = str_until(unit, "@");

	strv_add_once(names, unit);
	strv_add_once(names, template_of(unit));
	for (char *dash; (dash = strrchr(stem, '-')) && dash > stem;) {
		*dash = '\0';
		strv_add_once(names, str_fmt("%s-%s", stem, type));
	}
}

struct conf_lines unit_read(struct host *host, const char *unit, struct unit_file file)
{
	struct strv dirs = unit_dirs(host), names = { 0 }, dropin_dirs = { 0 };
	struct conf_lines lines = { 0 };

	if (unit_name_parse(file.name) == file.name)
		add_dropin_names(&names, file.name);
	add_dropin_names(&names, unit);
	VEC_EACH(dir, dirs)
		VEC_EACH(name, names)
			VEC_PUSH(dropin_dirs, str_fmt("%s/%s.d", dir, name));
	VEC_EACH(dir, dirs)
		VEC_PUSH(dropin_dirs, str_fmt("%s/%s.d", dir, strrchr(unit, '.') + 1));

	if (file.path)
		conf_read(host, file.path, &lines);
	conf_read_dirs(host, dropin_dirs, &lines);
	return lines;
}

struct strv unit_links(struct host *host, const char *unit)
{
	struct strv dirs = { 0 }, links = { 0 };

	VEC_EACH(name, fs_list_cached(host, UNITS_ETC_DIR))
		if (str_ends_with(name, ".wants") || str_ends_with(name, ".requires"))
			VEC_PUSH(dirs, path_join(UNITS_ETC_DIR, name));
	/* Add the links that packages ship. Those for other targets in /usr/lib belong to the early boot. */
	VEC_PUSH(dirs, "/usr/lib/systemd/system/multi-user.target.wants");
	VEC_EACH(dir, dirs) {
		const char *path = path_join(dir, unit), *target = fs_link(host, path);

		if (target && !str_ends_with(target, "/dev/null"))
			VEC_PUSH(links, path);
	}
	return links;
}

const struct conf_line *unit_disabling_preset(struct host *host, const char *unit)
{
	struct conf_lines lines = { 0 };

	VEC_EACH(path, conf_files(host, conf_dirs("systemd/system-preset"), ".preset"))
		conf_read(host, path, &lines);
	VEC_FOREACH(line, lines) {
		struct strv words = str_split(line->key, BLANKS);

		if (words.n >= 2 && str_in(words.at[0], WORDS("enable", "disable", "ignore")) &&
		    str_matches(unit, WORDS(words.at[1])))
			return streq(words.at[0], "disable") ? line : NULL;
	}
	return NULL;
}

bool unit_is_running(struct host *host, const char *unit)
{
	return host_has(host, HAS_BOOTED) && fs_link(host, str_fmt("/run/systemd/units/invocation:%s", unit));
}

bool unit_is_in_play(struct host *host, const char *unit)
{
	struct unit_file file;

	if (unit_is_running(host, unit))
		return true;
	if (unit_links(host, unit).n == 0)
		return false;
	/* A package that is removed may leave its links behind. */
	file = unit_find(host, unit);
	return file.path && !file.masked;
}
