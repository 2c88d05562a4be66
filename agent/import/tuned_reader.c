#include "import/tuned_reader.h"

#include <errno.h>

#include "profile/writer.h"
#include "util/number.h"

#define MAX_DEPTH 32
#define MAX_FILES 256
#define MAX_EXPANSION 8192
#define MAX_CALL 256

const char *const tuned_profile_dirs[] = { "/etc/tuned/profiles", "/etc/tuned", "/usr/lib/tuned/profiles",
					   "/usr/lib/tuned", NULL };

void tuned_lose(struct tuned *tuned, struct origin origin, const char *why)
{
	if (why)
		VEC_PUSH(tuned->losses, { origin, why });
}

/* The value goes through the profile's own reader, so the draft is always valid. */
const char *tuned_put(struct tuned *tuned, struct origin origin, const char *const *path, const char *value)
{
	struct merge *draft = tuned->draft;
	struct strv keys = strv_from(path);
	size_t nodes = 0, before = draft->entries.n;
	const struct ynode *root = NULL;

	while (keys.n > 0)
		value = str_fmt("{%s: %s}", yaml_string(keys.at[--keys.n]), value);
	if (tree_parse(NEW_FROM(struct source, "draft", value), &nodes, &root, draft->error) < 0 ||
	    merge_settings(draft, root, NULL, (struct scope){ 0 }) < 0)
		return draft->error->message;
	if (draft->entries.n == before)
		return "it sets nothing";
	/*
	 * One line may give several entries. Each gets a column of its own, so that an error's origin identifies the
	 * entry.
	 */
	origin.column = (unsigned)draft->entries.n;
	draft->entries.at[draft->entries.n - 1]->origin = origin;
	return NULL;
}

size_t tuned_reference_length(const char *text)
{
	size_t depth = 0;

	for (size_t i = 0; text[i]; i++) {
		depth += text[i] == '$' && text[i + 1] == '{';
		if (text[i] == '}' && --depth == 0)
			return i + 1;
	}
	return 0;
}

static const char *resolve(struct tuned *tuned, const char *name)
{
	const char *choices = str_after(name, "f:virt_check:");

	/* Expand only a function's arguments, since tuned_cmdline.c may be able to translate the call itself. */
	if (!choices && str_after(name, "f:") && strlen(name) < MAX_CALL)
		return str_fmt("${%s}", tuned_expand(tuned, name));
	if (!choices || !strchr(choices, ':') || strchr(choices, '$'))
		return map_get(&tuned->variables, name);
	tuned->asked_virtual = true;
	return tuned->virtual ? str_until(choices, ":") : strchr(choices, ':') + 1;
}

const char *tuned_expand(struct tuned *tuned, const char *text)
{
	struct buf out = { 0 };
	const char *start;
	size_t length;

	while ((start = strstr(text, "${")) && (length = tuned_reference_length(start)) && out.length < MAX_EXPANSION) {
		const char *value = resolve(tuned, str_slice(start + 2, length - 3));

		buf_add_bytes(&out, text, (size_t)(start - text));
		buf_add(&out, value && strlen(value) < MAX_EXPANSION ? value : str_slice(start, length));
		text = start + length;
	}
	buf_add(&out, text);
	return buf_text(&out);
}

const char *tuned_value(struct tuned *tuned, const struct tuned_unit *unit, const char *key)
{
	const struct tuned_option *option = map_get(&unit->by_key, key);

	return option && option->value ? tuned_expand(tuned, option->value) : NULL;
}

const char *tuned_devices(struct tuned *tuned, const struct tuned_unit *unit)
{
	const char *devices = tuned_value(tuned, unit, "devices");

	return streq(devices, "*") ? NULL : devices;
}

static void set_option(struct tuned_unit *unit, struct tuned_option option)
{
	struct tuned_option *own = MAP_ENSURE(&unit->by_key, option.key, (struct tuned_option){ 0 });

	if (!own->key)
		VEC_PUSH(unit->options, own);
	*own = option;
}

static const char *without_comment(const char *line)
{
	line = str_copy(line);
	for (char *space; (space = strstr(line, "\xc2\xa0"));) /* a no-break space, as web pages leave */
		*(char *)memmove(space, space + 1, strlen(space)) = ' ';
	for (const char *at = line; (at = strchr(at, '#')); at++)
		if (at == line || at[-1] == ' ' || at[-1] == '\t')
			return str_trim(str_slice(line, (size_t)(at - line)));
	return str_trim(line);
}

static const char *unquoted(const char *value)
{
	size_t length = strlen(value);

	if (length >= 2 && strchr("\"'", value[0]) && strchr(value + 1, value[0]) == value + length - 1)
		return str_slice(value + 1, length - 2);
	return value;
}

/* Returns one file's own sections in order, without its includes. */
static struct tuned parse(const struct profile_file *file)
{
	struct strv lines = str_lines(file->source.text);
	struct tuned own = { 0 };

	VEC_PUSH(own.units, NEW_FROM(struct tuned_unit, .name = ""));
	for (size_t i = 0; i < lines.n; i++) {
		const char *line = without_comment(lines.at[i]), *equals = strchr(line, '=');
		struct origin origin = { &file->source, (unsigned)i + 1, 1 };

		if (!*line || line[0] == ';')
			continue;
		if (line[0] == '[' && str_ends_with(line, "]"))
			VEC_PUSH(own.units,
				 NEW_FROM(struct tuned_unit, str_trim(str_slice(line + 1, strlen(line) - 2)), origin));
		else
			set_option(own.units.at[own.units.n - 1],
				   (struct tuned_option){ str_trim(str_until(line, "=")),
							  equals ? unquoted(str_trim(equals + 1)) : NULL, origin });
	}
	return own;
}

/*
 * Opens the first of the paths that exists and is not the including file. Returns 1, 0 if there is none, or -1. A
 * relative path is beside the including file, and an absolute path is on the host.
 */
static int open_first(struct tuned *tuned, const struct profile_file *from, struct strv paths, struct origin at,
		      const struct profile_file **ret, struct error *error)
{
	VEC_EACH(path, paths) {
		int r = path[0] == '/' ? profile_file_read(tuned->host, FILE_ON_HOST, path, at, ret, error) :
					 profile_file_read(tuned->host, from->place,
							   path_join(path_dir(from->path), path), at, ret, error);

		if (r < 0 && r != -ENOENT)
			return -1;
		if (r == 0 && !streq((*ret)->identity, from->identity))
			return 1;
	}
	return 0;
}

static int include_profile(struct tuned *tuned, const struct profile_file *from, const char *name, struct origin at,
			   struct error *error)
{
	const struct profile_file *file = NULL;
	bool optional = name[0] == '-';
	struct strv paths = { 0 };
	int r;

	name += optional;
	VEC_PUSH(paths, str_fmt("../%s/tuned.conf", name));
	FOREACH_WORD(dir, tuned_profile_dirs)
		VEC_PUSH(paths, str_fmt("%s/%s/tuned.conf", dir, name));
	r = open_first(tuned, from, paths, at, &file, error);
	if (r == 0 && !optional)
		tuned_lose(tuned, at,
			   str_fmt("no profile '%s' is beside this one, in /etc/tuned or in /usr/lib/tuned", name));
	if (r <= 0)
		return r;
	tuned->depth++;
	r = tuned_load(tuned, file, error);
	tuned->depth--;
	return r;
}

static int read_main(struct tuned *tuned, const struct profile_file *file, const struct tuned_unit *unit,
		     struct error *error)
{
	VEC_EACH(option, unit->options) {
		const char *value = tuned_expand(tuned, str_or(option->value, ""));

		if (streq(option->key, "summary") && tuned->depth == 0)
			tuned->summary = value;
		if (str_in(option->key, WORDS("summary", "description")))
			continue;
		if (!streq(option->key, "include") || !option->value || strstr(value, "${")) {
			tuned_lose(tuned, option->origin,
				   strstr(value, "${") ? ON_THE_HOST : "not an option of [main]");
			continue;
		}
		VEC_EACH(name, str_split(value, ",; \t"))
			if (include_profile(tuned, file, name, option->origin, error) < 0)
				return -1;
	}
	return 0;
}

static void set_variables(struct tuned *tuned, const struct tuned_unit *unit)
{
	VEC_EACH(option, unit->options)
		if (option->value && !streq(option->key, "include"))
			map_set(&tuned->variables, option->key, (void *)tuned_expand(tuned, option->value));
}

/* In [variables], include names a file and not a profile. TuneD ships a copy of that file beside the profile. */
static int read_variables(struct tuned *tuned, const struct profile_file *from, const struct tuned_unit *unit,
			  struct error *error)
{
	const struct tuned_option *include = map_get(&unit->by_key, "include");
	const struct profile_file *file = NULL;
	int r = 0;

	if (include && include->value) {
		const char *copy = path_base(include->value);

		r = open_first(tuned, from, strv_from(WORDS(include->value[0] == '/' ? include->value : copy, copy)),
			       include->origin, &file, error);
		if (r == 0)
			tuned_lose(tuned, include->origin, "there is no such file of variables");
	}
	if (r > 0)
		VEC_EACH(section, parse(file).units)
			set_variables(tuned, section);
	set_variables(tuned, unit);
	return r < 0 ? -1 : 0;
}

static void merge_unit(struct tuned *tuned, const struct tuned_unit *own)
{
	const struct tuned_option *replace = map_get(&own->by_key, "replace"), *drop = map_get(&own->by_key, "drop");
	struct strv dropped = str_split(drop ? drop->value : NULL, ",; \t");
	struct tuned_unit *unit = map_get(&tuned->by_name, own->name);
	bool replaces = false;

	if (!unit) {
		unit = NEW_FROM(struct tuned_unit, own->name, own->origin);
		map_set(&tuned->by_name, own->name, unit);
		VEC_PUSH(tuned->units, unit);
	}
	if (replace)
		boolean_parse(str_or(replace->value, ""), &replaces);
	if (replaces || dropped.n) {
		struct tuned_unit inherited = *unit;

		*unit = (struct tuned_unit){ own->name, own->origin };
		VEC_EACH(option, inherited.options)
			if (!replaces && !strv_contains(dropped, option->key))
				set_option(unit, *option);
	}
	VEC_EACH(option, own->options)
		if (option != replace && option != drop)
			set_option(unit, *option);
}

int tuned_load(struct tuned *tuned, const struct profile_file *file, struct error *error)
{
	struct tuned own;

	if (tuned->depth > MAX_DEPTH || tuned->loaded.used > MAX_FILES)
		return error_set(error, EXIT_USAGE, "%s: too many includes", file->source.name);
	if (!map_add(&tuned->loaded, file->identity)) /* TuneD loads a file once, which also ends a cycle */
		return 0;

	own = parse(file);
	VEC_EACH(unit, own.units)
		if (streq(unit->name, "main") && read_main(tuned, file, unit, error) < 0)
			return -1;
	VEC_EACH(unit, own.units) {
		if (streq(unit->name, "variables")) {
			if (read_variables(tuned, file, unit, error) < 0)
				return -1;
		} else if (!streq(unit->name, "main") && (*unit->name || unit->options.n)) {
			merge_unit(tuned, unit);
		}
	}
	return 0;
}
