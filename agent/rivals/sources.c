/* Reads each other tuner's configuration. */
#include <fnmatch.h>

#include "host/cpu/cpus.h"
#include "host/fs/conf.h"
#include "host/fs/fs.h"
#include "host/system/units.h"
#include "import/import.h"
#include "import/tuned_reader.h"
#include "rivals/sources.h"
#include "settings/setting.h"
#include "settings/system/kernel_files.h"

#define GOVERNORS CPU_DIR "/*/scaling_governor"
#define PREFERENCES CPU_DIR "/*/energy_performance_preference"

static void add(struct rivals *rivals, const char *path, const char *value, const char *who, bool is_later)
{
	struct rival rival = { .path = path, .who = who, .is_later = is_later };

	if (value)
		rival.value = constraint_exact(value);
	VEC_PUSH(*rivals, rival);
}

/*
 * Only the last assignment to a key counts. After hosttune has run, TuneD applies all these files again, and udev
 * applies the keys of each new interface.
 */
static void find_sysctls(struct host *host, struct rivals *rivals, bool with_tuned)
{
	struct conf_lines lines = { 0 };
	struct map *named = NEW(struct map);

	conf_read_dirs(host, conf_dirs("sysctl.d"), &lines);
	if (with_tuned)
		conf_read(host, "/etc/sysctl.conf", &lines);
	for (size_t i = lines.n; i-- > 0;) {
		const struct conf_line *line = &lines.at[i];
		const char *key = line->key + (line->key[0] == '-'), *path = sysctl_path(key + (key[0] == '/'));

		if (!path || !map_add(named, path) || !line->value)
			continue;
		add(rivals, path, line->value, conf_place(line),
		    with_tuned || (fnmatch("/proc/sys/net/ipv?/*/*/*", path, 0) == 0 && !strstr(path, "/all/") &&
				   !strstr(path, "/default/")));
		if (strpbrk(path, "*?["))
			rivals->at[rivals->n - 1].exceptions = named;
	}
}

/* "w PATH MODE USER GROUP AGE VALUE" */
static void find_tmpfiles(struct host *host, struct rivals *rivals)
{
	VEC_EACH(path, conf_files(host, conf_dirs("tmpfiles.d"), ".conf")) {
		const char *text = str_or(fs_text(host, path), "");
		struct strv lines = strstr(text, "/sys/") ? str_lines(text) : (struct strv){ 0 };

		for (size_t i = 0; i < lines.n; i++) {
			struct strv words = str_split(lines.at[i], BLANKS);

			if (words.n > 6 && words.at[0][0] == 'w')
				add(rivals, words.at[1],
				    strv_join((struct strv){ .at = words.at + 6, .n = words.n - 6 }, " "),
				    str_fmt("%s:%zu", path, i + 1), false);
		}
	}
}

static void find_sysfsutils(struct host *host, struct rivals *rivals)
{
	struct conf_lines lines = { 0 };

	conf_read_dirs(host, strv_from(WORDS("/etc/sysfs.d")), &lines);
	conf_read(host, "/etc/sysfs.conf", &lines);
	VEC_FOREACH(line, lines)
		if (line->value && !strchr(line->key, ' ')) /* not "mode PATH" or "owner PATH" */
			add(rivals, str_fmt("/sys/%s", line->key), str_trim(str_until(line->value, "#")),
			    conf_place(line), false);
}

/* Returns the file that a line of TuneD's may set, going by its key alone; or NULL. */
static const char *tuned_key_path(const char *line)
{
	static const char *const paths[][2] = {
		{ "include", ANY_FILE },
		{ "no_turbo", CPU_DIR "/intel_pstate/no_turbo" },
		{ "elevator", "/sys/*/queue/scheduler" },
		{ "readahead", "/sys/*/queue/read_ahead_kb" },
	};
	const char *key = str_trim(str_until(line, "="));
	const struct setting *typed = setting_from_tuned(NULL, key);

	if (typed)
		return typed->path;

	for (size_t i = 0; i < ELEMENTSOF(paths); i++)
		if (streq(key, paths[i][0]))
			return paths[i][1];
	return str_after(key, "/sys/") ? key : sysctl_path(key);
}

static bool read_tuned_profile(struct host *host, const char *name, struct tuned_settings *tuned)
{
	const struct profile_file *file = NULL;
	struct entries entries = { 0 };
	struct strv lost = { 0 };
	struct error ignored;

	FOREACH_WORD(dir, tuned_profile_dirs)
		if (!file)
			profile_file_read(host, FILE_ON_HOST, str_fmt("%s/%s/tuned.conf", dir, name),
					  (struct origin){ 0 }, &file, &ignored);
	if (!file || import_for_host(host, file, &entries, &lost, &ignored) < 0)
		return false;
	VEC_EACH(line, lost)
		VEC_PUSH(tuned->lost, line);
	VEC_EACH(entry, entries)
		VEC_PUSH(tuned->entries, entry);
	return true;
}

struct tuned_settings rivals_read_tuned(struct host *host)
{
	struct strv names = str_split(fs_text(host, "/etc/tuned/active_profile"), BLANKS);
	const char *last = str_trim(str_or(fs_text(host, "/etc/tuned/post_loaded_profile"), ""));
	struct tuned_settings tuned = { .is_known = names.n > 0 };

	if (*last)
		VEC_PUSH(names, last);
	VEC_EACH(name, names)
		tuned.is_known = read_tuned_profile(host, name, &tuned) && tuned.is_known;
	return tuned;
}

static void find_tuned(struct host *host, struct rivals *rivals)
{
	struct tuned_settings tuned = rivals_read_tuned(host);

	VEC_EACH(line, tuned.lost)
		if (tuned_key_path(line))
			add(rivals, tuned_key_path(line), NULL, str_fmt("tuned.service (%s)", str_trim(line)), true);
	VEC_EACH(entry, tuned.entries) {
		struct constraint value = entry->constraint;

		value.one_of.n = MIN(value.one_of.n, 1); /* TuneD tries them in order */
		if (setting_file(entry))
			VEC_PUSH(*rivals, { setting_file(entry), value,
					    str_fmt("tuned.service (%s)", origin_format(entry->origin)), true });
	}
	if (!tuned.is_known)
		add(rivals, ANY_FILE, NULL, "tuned.service", true);
}

static void find_cpufrequtils(struct host *host, struct rivals *rivals)
{
	const struct conf_line *enable, *governor;
	struct conf_lines lines = { 0 };

	conf_read(host, "/etc/init.d/cpufrequtils", &lines);
	conf_read(host, "/etc/default/cpufrequtils", &lines);
	enable = conf_last(lines, "", "ENABLE");
	governor = conf_last(lines, "", "GOVERNOR");
	if (governor && (!enable || streq(conf_word(enable), "true")) &&
	    !unit_find(host, "cpufrequtils.service").masked)
		add(rivals, GOVERNORS, conf_word(governor), conf_place(governor), true);
}

struct rivals rivals_find(struct host *host, bool with_tmpfiles)
{
	bool with_tuned = unit_is_in_play(host, "tuned.service");
	struct rivals rivals = { 0 };

	find_sysctls(host, &rivals, with_tuned);
	if (with_tmpfiles) {
		find_tmpfiles(host, &rivals);
		find_sysfsutils(host, &rivals);
	}
	find_cpufrequtils(host, &rivals);
	if (with_tuned)
		find_tuned(host, &rivals);
	if (unit_is_in_play(host, "ondemand.service"))
		add(&rivals, GOVERNORS, "ondemand", "ondemand.service", true);
	if (unit_is_in_play(host, "power-profiles-daemon.service"))
		FOREACH_WORD(path, WORDS(GOVERNORS, PREFERENCES))
			add(&rivals, path, NULL, "power-profiles-daemon.service", true);
	return rivals;
}
