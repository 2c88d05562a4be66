#include "host/boot/entries.h"
#include "host/boot/cmdline.h"
#include "host/fs/fs.h"

struct reader {
	struct host *host;
	struct map *variables;
	bool grub_reads_bls;
	struct boot_entries entries, recovery;
};

/* Appends the variable whose name starts the text, and returns what follows. One that is not set is empty. */
static const char *add_variable(struct buf *out, const struct map *variables, const char *text)
{
	bool braced = *text == '{';
	size_t length = strspn(text + braced, LETTERS DIGITS "_");

	buf_add(out, str_or(map_get(variables, str_slice(text + braced, length)), ""));
	text += braced + length;
	return text + (braced && *text == '}');
}

/* GRUB's script language, as far as a command line needs it. Double quotes stay, since they keep a word whole. */
static const char *as_grub_reads(const struct map *variables, const char *text)
{
	struct buf out = { 0 };
	char quote = 0, last = ' ';

	while (*text && (quote || (*text != ';' && !(*text == '#' && strchr(BLANKS, last))))) {
		last = *text++;
		if ((last == '\'' || last == '"') && (!quote || quote == last)) {
			quote = (char)(quote ? 0 : last);
			buf_add(&out, last == '"' ? "\"" : "");
		} else if (last == '$' && quote != '\'') {
			text = add_variable(&out, variables, text);
		} else {
			text += last == '\\' && quote != '\'' && *text;
			buf_add_bytes(&out, text - 1, 1);
		}
	}
	return buf_text(&out);
}

const char *boot_entry_expand(const struct boot_entry *entry, const char *options)
{
	return strv_join(cmdline_words(entry->variables ? as_grub_reads(entry->variables, options) : options), " ");
}

static void add_entry(struct reader *reader, struct boot_entry entry, size_t line)
{
	entry.place = str_fmt("%s:%zu", entry.path, line);
	entry.cmdline = boot_entry_expand(&entry, entry.options);
	VEC_EACH(word, cmdline_words(entry.cmdline))
		entry.is_recovery |= str_in(word, WORDS("single", "recovery", "systemd.unit=rescue.target",
							"systemd.unit=emergency.target"));
	VEC_PUSH(*(entry.is_recovery ? &reader->recovery : &reader->entries), entry);
}

/* The first assignment stands: grub.cfg only gives a default for what grubenv lacks. TuneD's sets its own outright. */
static void set_variable(struct reader *reader, const char *assignment, bool overrules)
{
	const char *name = str_until(assignment, "="), *value = assignment + strlen(name);

	if (*value && (!map_get(reader->variables, name) || (overrules && str_after(name, "tuned_"))))
		map_set(reader->variables, name, value[1] == '"' ? str_until(value + 2, "\"") : str_copy(value + 1));
}

static void read_environment(struct reader *reader, const char *dir)
{
	VEC_EACH(line, str_lines(fs_text(reader->host, str_fmt("%s/grubenv", dir))))
		set_variable(reader, line, false);
}

static const char *after_word(const char *text)
{
	text += strspn(text, BLANKS);
	return text + strcspn(text, BLANKS);
}

static void read_grub(struct reader *reader, const char *path, const char *text)
{
	struct strv lines = str_lines(text);
	struct boot_entry entry = { path, .is_custom = !streq(path_base(path), "grub.cfg"),
				    .variables = reader->variables };

	read_environment(reader, path_dir(path));
	for (size_t i = 0; i < lines.n; i++) {
		const char *line = str_trim(lines.at[i]);
		struct strv words = str_split(line, BLANKS);

		reader->grub_reads_bls |= streq(line, "blscfg");
		if (str_matches(line, WORDS("### BEGIN *", "### END *"))) {
			entry.is_custom = !str_matches(line, WORDS("### BEGIN */10_linux*"));
		} else if (str_after(line, "set ")) {
			set_variable(reader, line + strlen("set "), true);
		} else if (words.n > 1 && str_in(words.at[0], WORDS("linux", "linux16", "linuxefi")) &&
			   !strstr(words.at[1], "memtest")) {
			entry.is_recovery = strstr(words.at[1], "rescue");
			entry.options = after_word(after_word(line));
			entry.overhead = strlen("BOOT_IMAGE= ") + strlen(words.at[1]);
			add_entry(reader, entry, i + 1);
		}
	}
}

/* Where the value starts, if that line of a BLS entry has options; otherwise NULL. */
static const char *options_in(const char *line)
{
	const char *value = str_after(line + strspn(line, " \t"), "options");

	return value && (!*value || strchr(BLANKS, *value)) ? value : NULL;
}

static void read_bls(struct reader *reader, const char *path)
{
	const char *text = str_or(fs_text(reader->host, path), "");
	bool is_grubs = reader->grub_reads_bls || strstr(text, " $") || strstr(text, "\ngrub_");
	struct boot_entry entry = { path, .is_bls = true, .variables = is_grubs ? reader->variables : NULL };
	struct strv lines = str_lines(text), options = { 0 };
	bool is_linux = false, is_other = false;
	size_t number = 1;

	for (size_t i = 0; i < lines.n; i++) {
		const char *line = str_trim(lines.at[i]), *key = str_until(line, BLANKS);

		is_linux |= streq(key, "linux");
		is_other |= str_matches(line, WORDS("linux*memtest*", "efi*memtest*"));
		entry.is_recovery |= str_matches(line, WORDS("title*rescue*", "title*recovery*", "version*rescue*"));
		/* GRUB names the kernel and its disk on the command line, and systemd-boot each initrd. */
		if (streq(key, entry.variables ? "linux" : "initrd"))
			entry.overhead += strlen(line) + (entry.variables ? strlen("BOOT_IMAGE=(hd0,gpt10)") : 1);
		if (options_in(lines.at[i])) {
			VEC_PUSH(options, options_in(lines.at[i]));
			number = i + 1;
		}
	}
	entry.options = strv_join(options, "\n");
	entry.is_recovery |= strstr(path_base(path), "rescue") != NULL;
	if ((is_linux || options.n) && !is_other)
		add_entry(reader, entry, number);
}

const char *boot_entry_rewrite(const char *text, const char *options)
{
	struct buf out = { 0 };

	while (*text) {
		const char *end = text + strcspn(text, "\r\n"), *value = options_in(text);

		buf_add_bytes(&out, text, (size_t)((value ? value : end) - text));
		if (value) {
			buf_add(&out, str_until(options, "\n"));
			options = strchrnul(options, '\n');
			options += *options != '\0';
		}
		buf_add_bytes(&out, end, strspn(end, "\r\n"));
		text = end + strspn(end, "\r\n");
	}
	return buf_text(&out);
}

struct boot_entries boot_entries_parse_grub(struct host *host, const char *path, const char *text)
{
	struct reader reader = { host, NEW(struct map) };

	read_grub(&reader, path, text);
	return reader.entries;
}

static struct reader read_all(struct host *host)
{
	struct reader reader = { host, NEW(struct map) };
	struct map seen = { 0 };

	read_environment(&reader, "/boot/grub2");
	FOREACH_WORD(pattern, WORDS("/boot/grub*/grub.cfg", "/boot/grub*/custom.cfg", "/boot/efi/EFI/*/grub.cfg"))
		VEC_EACH(path, fs_glob(host, pattern))
			read_grub(&reader, path, fs_text(host, path));
	FOREACH_WORD(dir, WORDS("/boot", "/boot/efi", "/efi")) {
		/* One partition may be reached under two of these names. */
		VEC_EACH(path, fs_glob(host, str_fmt("%s/loader/entries/*.conf", dir)))
			if (map_add(&seen, str_fmt("%s %s", path_base(path), str_or(fs_text(host, path), ""))))
				read_bls(&reader, path);
	}
	return reader;
}

struct boot_entries boot_entries_read(struct host *host)
{
	return read_all(host).entries;
}

struct boot_entries boot_entries_for_recovery(struct host *host)
{
	return read_all(host).recovery;
}
