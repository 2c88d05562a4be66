#include "host/boot/entries.h"
#include "host/boot/cmdline.h"
#include "host/boot/efi.h"
#include "host/boot/grub.h"
#include "host/fs/fs.h"

struct reader {
	struct host *host;
	struct map *variables;
	enum bls_reader bls_reader;
	struct boot_entries entries;
};

/* Appends the value of the variable whose name starts the text, and returns the rest. An unset variable is empty. */
static const char *add_variable(struct buf *out, const struct map *variables, const char *text)
{
	bool braced = *text == '{';
	size_t length = strspn(text + braced, LETTERS DIGITS "_");

	buf_add(out, str_or(map_get(variables, str_slice(text + braced, length)), ""));
	text += braced + length;
	return text + (braced && *text == '}');
}

/*
 * Expands the text as GRUB's script language does, as far as a command line needs. Double quotes stay, since they keep
 * a word whole.
 */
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
	entry.line = line;
	entry.place = str_fmt("%s:%zu", entry.path, line);
	entry.cmdline = boot_entry_expand(&entry, str_fmt("%s %s", entry.options, str_or(entry.ending, "")));
	VEC_EACH(word, cmdline_words(entry.cmdline))
		if (str_in(word, WORDS("single", "recovery", "systemd.unit=rescue.target",
				       "systemd.unit=emergency.target")) &&
		    entry.role == ENTRY_USUAL)
			entry.role = ENTRY_RECOVERY;
	VEC_PUSH(reader->entries, entry);
}

/*
 * The first assignment stands, since grub.cfg only gives defaults for what grubenv lacks. The exception is TuneD's
 * variables, which its part of grub.cfg sets unconditionally.
 */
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

static bool is_in_grubs_defaults(struct host *host, const char *word)
{
	FOREACH_WORD(pattern, WORDS(GRUB_DEFAULTS, GRUB_SOURCED, GRUB_DROPIN_DIR "/*.cfg"))
		VEC_EACH(path, fs_glob(host, pattern))
			if (strstr(str_or(fs_try_line(host, path), ""), word))
				return true;
	return false;
}

/*
 * On Ubuntu's cloud images the generator appends panic=-1: they first start without an initrd, and fall back by
 * rebooting at once after a panic. That ending is kept apart from the options.
 */
static void split_off_ending(struct host *host, struct boot_entry *entry, const char *text)
{
	static const char ending[] = " panic=-1";

	entry->ending = str_ends_with(entry->options, ending) &&
					(strstr(text, "set partuuid=") || !is_in_grubs_defaults(host, ending + 1)) ?
				ending + 1 :
				NULL;
	if (entry->ending)
		entry->options = str_slice(entry->options, strlen(entry->options) - strlen(ending));
}

static void read_grub(struct reader *reader, const char *path, const char *text)
{
	struct strv lines = str_lines(text);
	struct boot_entry entry = { path, .is_custom = !streq(path_base(path), "grub.cfg"),
				    .variables = reader->variables };
	bool is_for_try = false, is_header = true, is_for_recovery = false;

	read_environment(reader, path_dir(path));
	for (size_t i = 0; i < lines.n; i++) {
		const char *line = str_trim(lines.at[i]);
		struct strv words = str_split(line, BLANKS);

		if (streq(line, "blscfg")) {
			set_variable(reader, str_fmt("config_file=%s", path), false);
		} else if (str_matches(line, WORDS("### BEGIN *", "### END *"))) {
			is_header &= !str_after(line, "### END ");
			is_for_try = streq(line, "### BEGIN " GRUB_TRY_SCRIPT " ###");
			entry.is_custom = !is_for_try && !str_matches(line, WORDS("### BEGIN */10_linux*"));
		} else if (str_after(line, "menuentry ")) {
			/* On SUSE only its id tells a recovery entry from the others. */
			is_for_recovery = strstr(line, "-recovery-");
		} else if (is_header && str_after(line, "set default=")) {
			/*
			 * The header's last default is the one for a usual boot. Later parts, such as RHEL's, set
			 * defaults for a fall-back.
			 */
			map_set(reader->variables, "default", (void *)str_after(line, "set default="));
		} else if (str_after(line, "set ")) {
			set_variable(reader, line + strlen("set "), true);
		} else if (words.n > 1 && str_in(words.at[0], WORDS("linux", "linux16", "linuxefi")) &&
			   !strstr(words.at[1], "memtest")) {
			entry.kernel = words.at[1];
			entry.role = is_for_try                                        ? ENTRY_TRY :
				     is_for_recovery || strstr(entry.kernel, "rescue") ? ENTRY_RECOVERY :
											 ENTRY_USUAL;
			entry.options = after_word(after_word(line));
			split_off_ending(reader->host, &entry, text);
			entry.overhead = strlen("BOOT_IMAGE= ") + strlen(entry.kernel);
			add_entry(reader, entry, i + 1);
		}
	}
}

/* Returns where the value starts if this is an "options" line of a BLS entry; otherwise NULL. */
static const char *options_in(const char *line)
{
	const char *value = str_after(line + strspn(line, " \t"), "options");

	return value && (!*value || strchr(BLANKS, *value)) ? value : NULL;
}

const char *boot_entry_field(const struct boot_entry *entry, const char *key)
{
	const char *value = NULL;

	VEC_EACH(line, str_lines(entry->text))
		if (streq(str_until(str_trim(line), BLANKS), key))
			value = str_trim(after_word(line));
	return value;
}

const char *boot_entry_name(const struct boot_entry *entry)
{
	const char *name = path_base(entry->path), *counter = strrchr(name, '+');

	if (!counter || !str_only(str_until(counter + 1, "."), DIGITS "-"))
		counter = strrchr(name, '.');
	return counter ? str_slice(name, (size_t)(counter - name)) : name;
}

/*
 * GRUB sorts a leading "~" last, so no entry's number moves. systemd-boot sorts a "-hosttune" just after
 * the original.
 */
const char *boot_entry_try_path(const struct boot_entry *entry)
{
	return path_join(path_dir(entry->path), entry->variables ?
							str_fmt("~hosttune-%s.conf", boot_entry_name(entry)) :
							str_fmt("%s-hosttune.conf", boot_entry_name(entry)));
}

bool boot_entry_is_try_name(const char *name)
{
	return name && str_matches(name, WORDS("~hosttune-*", "*-hosttune.conf"));
}

const char *boot_entry_grubs_default(const struct boot_entry *entry)
{
	const char *text = as_grub_reads(entry->variables, str_or(map_get(entry->variables, "default"), ""));

	return strv_join(str_split(text, "\""), "");
}

static bool is_read_by_grub(const struct reader *reader, const char *text)
{
	if (reader->bls_reader != BLS_READER_UNKNOWN)
		return reader->bls_reader == BLS_READER_GRUB;
	return map_get(reader->variables, "config_file") || strstr(text, " $") || strstr(text, "\ngrub_");
}

static void read_bls(struct reader *reader, const char *path, const char *text)
{
	struct boot_entry entry = { path, .text = text, .is_bls = true,
				    .variables = is_read_by_grub(reader, text) ? reader->variables : NULL };
	struct strv lines = str_lines(text), options = { 0 };
	bool is_other = false;
	size_t number = 1;

	for (size_t i = 0; i < lines.n; i++) {
		const char *line = str_trim(lines.at[i]), *key = str_until(line, BLANKS);

		is_other |= str_matches(line, WORDS("linux*memtest*", "efi*memtest*"));
		if (str_matches(line, WORDS("title*rescue*", "title*recovery*", "version*rescue*")))
			entry.role = ENTRY_RECOVERY;
		/* GRUB names the kernel and its disk on the command line, and systemd-boot each initrd. */
		if (streq(key, entry.variables ? "linux" : "initrd"))
			entry.overhead += strlen(line) + (entry.variables ? strlen("BOOT_IMAGE=(hd0,gpt10)") : 1);
		if (options_in(lines.at[i])) {
			VEC_PUSH(options, options_in(lines.at[i]));
			number = i + 1;
		}
	}
	entry.options = strv_join(options, "\n");
	entry.kernel = str_or(boot_entry_field(&entry, "linux"), "");
	if (strstr(path_base(path), "rescue"))
		entry.role = ENTRY_RECOVERY;
	if (boot_entry_is_try_name(path_base(path)) && strstr(text, BLS_TRY_TITLE))
		entry.role = ENTRY_TRY;
	if ((*entry.kernel || options.n || boot_entry_field(&entry, "uki")) && !is_other)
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

struct boot_entries boot_entries_read(struct host *host, enum bls_reader bls_reader)
{
	struct reader reader = { host, NEW(struct map), bls_reader };
	/* Looking at an EFI partition may set off an automount, which fails on a BIOS host that has left it blank. */
	bool has_esp = !efi_is_absent(host);
	struct map seen = { 0 };

	read_environment(&reader, "/boot/grub2");
	FOREACH_WORD(pattern, WORDS("/boot/grub*/grub.cfg", "/boot/grub*/custom.cfg",
				    has_esp ? "/boot/efi/EFI/*/grub.cfg" : NULL))
		VEC_EACH(path, fs_glob(host, pattern))
			read_grub(&reader, path, str_or(fs_text(host, path), ""));
	FOREACH_WORD(dir, has_esp ? ESP_DIRS : WORDS("/boot")) {
		VEC_EACH(path, fs_glob(host, str_fmt("%s/loader/entries/*.conf", dir))) {
			const char *text = str_or(fs_text(host, path), "");

			/* One partition may be reached under two of these names. */
			if (map_add(&seen, str_fmt("%s %s", path_base(path), text)))
				read_bls(&reader, path, text);
		}
		/* GRUB reads only one folder. Entries in another are for a systemd-boot that is not in use. */
		if (bls_reader == BLS_READER_GRUB && seen.used > 0)
			break;
	}
	return reader.entries;
}

struct boot_entries boot_entries_with_role(struct boot_entries all, enum entry_role role)
{
	struct boot_entries chosen = { 0 };

	VEC_FOREACH(entry, all)
		if (entry->role == role)
			VEC_PUSH(chosen, *entry);
	return chosen;
}
