#include "host/fs/conf.h"

#include "host/fs/fs.h"

#define MAX_LINES 20000

static bool is_comment(const char *line)
{
	return line[0] == '#' || line[0] == ';';
}

void conf_parse(const char *text, const char *path, struct conf_lines *lines)
{
	struct strv raw = str_lines(str_or(str_after(text, "\xef\xbb\xbf"), text));
	const char *section = "";

	for (size_t i = 0; i < raw.n; i++) {
		const char *start = raw.at[i] + strspn(raw.at[i], BLANKS), *line, *equals;
		unsigned number = (unsigned)i + 1;
		struct buf joined = { 0 };

		if (!*start || is_comment(start))
			continue;
		buf_add(&joined, start);
		while (joined.text[joined.length - 1] == '\\' && i + 1 < raw.n) {
			if (is_comment(raw.at[i + 1] + strspn(raw.at[i + 1], BLANKS))) {
				i++;
				continue;
			}
			joined.text[joined.length - 1] = ' ';
			buf_add(&joined, raw.at[++i]);
		}
		line = str_trim(joined.text);
		equals = strchr(line, '=');
		if (line[0] == '[' && str_ends_with(line, "]"))
			section = str_until(line + 1, "]");
		else
			VEC_PUSH(*lines, { section, equals ? str_trim(str_until(line, "=")) : line,
					   equals ? str_trim(equals + 1) : NULL, path, number });
	}
}

const char *conf_text(struct host *host, const char *path)
{
	const char *text = str_or(fs_text(host, path), "");
	size_t n_lines = 0;

	for (const char *c = text; *c; c++)
		n_lines += *c == '\n' || (*c == '\r' && c[1] != '\n');
	if (n_lines <= MAX_LINES)
		return text;
	host_note_fault(host, "cannot read %s: it has more than %d lines", path, MAX_LINES);
	return "";
}

void conf_read(struct host *host, const char *path, struct conf_lines *lines)
{
	conf_parse(conf_text(host, path), path, lines);
}

static int compare_base_names(const void *a, const void *b)
{
	return strcmp(path_base(*(const char *const *)a), path_base(*(const char *const *)b));
}

struct strv conf_files(struct host *host, struct strv dirs, const char *suffix)
{
	struct strv files = { 0 };
	struct map seen = { 0 };

	VEC_EACH(dir, dirs)
		VEC_EACH(name, fs_list_cached(host, dir))
			if (name[0] != '.' && str_ends_with(name, suffix) && map_add(&seen, name))
				VEC_PUSH(files, path_join(dir, name));
	VEC_SORT(files, compare_base_names);
	return files;
}

void conf_read_dirs(struct host *host, struct strv dirs, struct conf_lines *lines)
{
	VEC_EACH(path, conf_files(host, dirs, ".conf"))
		conf_read(host, path, lines);
}

struct strv conf_dirs(const char *name)
{
	struct strv dirs = { 0 };

	FOREACH_WORD(prefix, WORDS("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"))
		VEC_PUSH(dirs, path_join(prefix, name));
	return dirs;
}

struct conf_lines conf_read_daemon(struct host *host, const char *name)
{
	struct conf_lines lines = { 0 };

	VEC_EACH(path, conf_dirs(str_fmt("systemd/%s", name))) {
		if (fs_exists(host, path)) {
			conf_read(host, path, &lines);
			break;
		}
	}
	conf_read_dirs(host, conf_dirs(str_fmt("systemd/%s.d", name)), &lines);
	return lines;
}

const struct conf_line *conf_last(struct conf_lines lines, const char *section, const char *key)
{
	for (size_t i = lines.n; i-- > 0;)
		if (lines.at[i].value && streq(lines.at[i].section, section) && streq(lines.at[i].key, key))
			return &lines.at[i];
	return NULL;
}

const char *conf_word(const struct conf_line *line)
{
	return str_until(line->value + strspn(line->value, "\"'"), "\"' \t#");
}

const char *conf_place(const struct conf_line *line)
{
	return str_fmt("%s:%u", line->path, line->number);
}
