#include "host/boot_entries.h"

#include "host/fs.h"
#include "util/map.h"

struct reader {
	struct host *host;
	struct map variables;
	struct boot_entries entries;
};

/* RHEL's entries say "$kernelopts $tuned_params". As in GRUB, a variable that is not set is empty. */
static const char *expanded(const struct reader *reader, const char *text)
{
	struct strv words = str_split(text, BLANKS);

	for (size_t i = 0; i < words.n; i++) {
		const char *name = str_after(words.at[i], "$");

		if (words.at[i][0] == '#')
			words.n = i;

		if (name)
			words.at[i] = str_or(map_get(&reader->variables, str_until(name + (*name == '{'), "}")), "");
	}
	return strv_join(words, " ");
}

static void add_entry(struct reader *reader, const char *path, size_t line, const char *options)
{
	const char *cmdline = expanded(reader, options);
	struct strv words = str_split(cmdline, " ");

	if (!strv_contains(words, "single") && !strv_contains(words, "recovery"))
		VEC_PUSH(reader->entries, { str_fmt("%s:%zu", path, line), cmdline });
}

/* The first assignment stands: grub.cfg only gives a default for what grubenv lacks. */
static void set_variable(struct reader *reader, const char *assignment)
{
	const char *name = str_until(assignment, "="), *value = assignment + strlen(name);

	if (*value && !map_get(&reader->variables, name))
		map_set(&reader->variables, name, value[1] == '"' ? str_until(value + 2, "\"") : str_copy(value + 1));
}

static struct strv lines_of(const struct reader *reader, const char *path)
{
	return str_lines(str_or(fs_text(reader->host, path), ""));
}

static void read_grub(struct reader *reader, const char *path)
{
	struct strv environment = lines_of(reader, str_fmt("%s/grubenv", path_dir(path))),
		    lines = lines_of(reader, path);

	VEC_EACH(line, environment)
		set_variable(reader, line);
	for (size_t i = 0; i < lines.n; i++) {
		const char *line = str_trim(lines.at[i]);
		struct strv words = str_split(line, BLANKS);

		if (str_after(line, "set "))
			set_variable(reader, line + strlen("set "));
		else if (words.n > 1 && str_in(words.at[0], WORDS("linux", "linux16", "linuxefi")) &&
			 !strstr(words.at[1], "memtest") && !strstr(words.at[1], "rescue"))
			add_entry(reader, path, i + 1,
				  strv_join((struct strv){ .at = words.at + 2, .n = words.n - 2 }, " "));
	}
}

static void read_bls(struct reader *reader, const char *path)
{
	struct strv lines = lines_of(reader, path), options = { 0 };
	bool is_linux = false;
	size_t number = 1;

	for (size_t i = 0; i < lines.n; i++) {
		const char *line = str_trim(lines.at[i]), *key = str_until(line, BLANKS);

		is_linux |= streq(key, "linux");
		if (streq(key, "options")) {
			VEC_PUSH(options, line + strlen(key));
			number = i + 1;
		}
	}
	if ((is_linux || options.n) && !strstr(path_base(path), "rescue"))
		add_entry(reader, path, number, strv_join(options, " "));
}

struct boot_entries boot_entries_read(struct host *host)
{
	struct reader reader = { host };

	FOREACH_WORD(pattern, WORDS("/boot/grub*/grub.cfg", "/boot/grub*/custom.cfg", "/boot/efi/EFI/*/grub.cfg")) {
		struct strv paths = fs_glob(host, pattern);

		VEC_EACH(path, paths)
			read_grub(&reader, path);
	}
	FOREACH_WORD(dir, WORDS("/boot", "/boot/efi", "/efi")) {
		struct strv paths = fs_glob(host, str_fmt("%s/loader/entries/*.conf", dir));

		VEC_EACH(path, paths)
			read_bls(&reader, path);
	}
	return reader.entries;
}
