#include "host/boot/grub.h"
#include "host/boot/cmdline.h"
#include "host/fs/fs.h"
#include "util/child.h"

#define MAX_QUOTED_LINES 6

static const char drop_function[] = "\n# Prints the line in $1 without the runs of words that follow.\n"
				    "hosttune_drop() (\n"
				    "\tset -f\n"
				    "\tline=' '\n"
				    "\tfor word in $1; do line=\"$line$word \"; done\n"
				    "\tshift\n"
				    "\tfor run; do\n"
				    "\t\twhile rest=${line#*\" $run \"} && [ \"$rest\" != \"$line\" ]; do\n"
				    "\t\t\tline=\"${line%%\" $run \"*} $rest\"\n"
				    "\t\tdone\n"
				    "\tdone\n"
				    "\tline=${line# }\n"
				    "\tprintf '%s' \"${line% }\"\n"
				    ")\n";

/*
 * The entries for a try come before the usual ones, with the same ids and titles, so that whatever names the default
 * entry finds its copy first. They exist only if GRUB has been able to clear GRUB_TRY_VARIABLE, and nobody else has
 * chosen this boot's entry.
 */
#define TRY_SCRIPT                                                                                             \
	"\n# Prints one of the generator's variables as it is for the boot that tries hosttune's arguments.\n" \
	"tried() (\n"                                                                                          \
	"\tunset GRUB_CMDLINE_LINUX GRUB_CMDLINE_LINUX_DEFAULT\n"                                              \
	"\t" GRUB_TRY_VARIABLE "=1\n"                                                                          \
	"\tfor file in " GRUB_DEFAULTS "%s; do\n"                                                              \
	"\t\t[ ! -e \"$file\" ] || . \"$file\" >/dev/null 2>&1\n"                                              \
	"\tdone\n"                                                                                             \
	"\teval \"printf %%s \\\"\\${$1-}\\\"\"\n"                                                             \
	")\n\n"                                                                                                \
	"[ -x /etc/grub.d/10_linux ] || exit 0\n"                                                              \
	"entries=$(GRUB_CMDLINE_LINUX=$(tried GRUB_CMDLINE_LINUX) \\\n"                                        \
	"\tGRUB_CMDLINE_LINUX_DEFAULT=$(tried GRUB_CMDLINE_LINUX_DEFAULT) /etc/grub.d/10_linux) || exit\n"     \
	"echo 'if [ \"${" GRUB_TRY_VARIABLE "}\" -a -z \"${boot_once}\" ]; then'\n"                            \
	"echo 'set " GRUB_TRY_VARIABLE "='\n"                                                                  \
	"echo 'if save_env " GRUB_TRY_VARIABLE "; then'\n"                                                     \
	"# On Ubuntu, a failure must not hold the menu open, nor a start without an initrd use up the try.\n"  \
	"echo 'set boot_once=true'\n"                                                                          \
	"echo 'set initrdfail=1'\n"                                                                            \
	"# GRUB allows no function inside an if, and the usual entries bring the same ones.\n"                 \
	"printf '%%s\\n' \"$entries\" | sed '/^function /,/^}/d'\n"                                            \
	"echo 'fi'\n"                                                                                          \
	"echo 'fi'\n"

/* YaST reads GRUB_DEFAULTS with a parser that knows only comments, assignments and ".", so the block has no more. */
#define BLOCK_START "# BEGIN hosttune: change the profile, not this block\n"
#define BLOCK_END "# END hosttune\n"

const char *grub_words(const char *arguments)
{
	struct strv words = cmdline_words(arguments);

	for (size_t i = 0; i < words.n; i++)
		if (!str_only(words.at[i], GRUB_PLAIN))
			words.at[i] = str_fmt("'%s'", words.at[i]);
	return strv_join(words, " ");
}

static const char *shell_word(const char *text)
{
	struct buf out = { 0 };

	for (; *text; text++)
		buf_add(&out, *text == '\'' ? "'\\''" : str_slice(text, 1));
	return str_fmt("'%s'", buf_text(&out));
}

static void add_drop(struct buf *out, const char *variable, struct strv runs)
{
	if (runs.n == 0)
		return;
	buf_fmt(out, "%s=$(hosttune_drop \"${%s-}\"", variable, variable);
	VEC_EACH(run, runs)
		buf_fmt(out, " %s", shell_word(run));
	buf_add(out, ")\n");
}

static void add_edit(struct buf *out, const struct grub_edit *edit)
{
	add_drop(out, "GRUB_CMDLINE_LINUX", edit->dropped_for_all);
	add_drop(out, "GRUB_CMDLINE_LINUX_DEFAULT", edit->dropped);
	if (!str_is_empty(edit->added))
		buf_fmt(out,
			"\n# Recovery entries do not use this variable. What follows \"--\" is not for the kernel.\n"
			"hosttune_added=%s\n"
			"hosttune_line=\" ${GRUB_CMDLINE_LINUX_DEFAULT-} \"\n"
			"hosttune_head=${hosttune_line%%%% -- *}\n"
			"GRUB_CMDLINE_LINUX_DEFAULT=\"${hosttune_head# } "
			"$hosttune_added${hosttune_line#\"$hosttune_head\"}\"\n",
			shell_word(edit->added));
}

const char *grub_script(const struct grub_edit *lasting, const struct grub_edit *tried)
{
	struct buf out = { 0 };

	if (lasting->dropped.n > 0 || (tried && tried->dropped.n > 0))
		buf_add(&out, drop_function);
	if (tried) {
		buf_add(&out, "\n# This part is for one boot only; see " GRUB_TRY_SCRIPT ".\n"
			      "if [ -n \"${" GRUB_TRY_VARIABLE "-}\" ]; then\n");
		add_edit(&out, tried);
		buf_add(&out, "return 0\nfi\n");
	}
	add_edit(&out, lasting);
	return buf_text(&out);
}

const char *grub_try_script(const char *script)
{
	return str_fmt(TRY_SCRIPT, streq(script, GRUB_DROPIN) ? " " GRUB_DROPIN_DIR "/*.cfg" : "");
}

const char *grub_defaults_with_block(const char *text, bool has_block)
{
	const char *start = strstr(text, BLOCK_START), *end = start ? strstr(start, BLOCK_END) : NULL;

	/* The block brings its own line break, so that a file without a final one comes back as it was. */
	if (end && start > text && start[-1] == '\n') {
		end += strlen(BLOCK_END);
		start -= !*end || (start - 1 > text && start[-2] == '\n');
		text = str_fmt("%s%s", str_slice(text, (size_t)(start - text)), end);
	}
	return has_block ? str_fmt("%s\n" BLOCK_START ". " GRUB_SOURCED "\n" BLOCK_END, text) : text;
}

static const char *generator_for(struct host *host)
{
	FOREACH_WORD(path, WORDS("/usr/sbin/grub2-mkconfig", "/usr/bin/grub-mkconfig"))
		if (fs_exists(host, path))
			return path;
	return "/usr/sbin/grub-mkconfig";
}

bool grub_reads_dropins(struct host *host)
{
	const char *generator = fs_text(host, generator_for(host));

	return !generator || strstr(generator, "/default/grub.d");
}

const char *grub_usual_config(struct host *host)
{
	return strstr(generator_for(host), "grub2") ? "/boot/grub2/grub.cfg" : "/boot/grub/grub.cfg";
}

const char *grub_command(struct host *host, const char *config)
{
	if (streq(config, "/boot/grub/grub.cfg") &&
	    (fs_exists(host, "/usr/sbin/update-grub") || !fs_exists(host, generator_for(host))))
		return "update-grub";
	return str_fmt("%s -o %s", path_base(generator_for(host)), config);
}

static const char *last_words(const char *output)
{
	struct strv lines = str_split(output, "\r\n");
	size_t skipped = lines.n - MIN(lines.n, MAX_QUOTED_LINES);

	return lines.n ? str_fmt(": %s", strv_join((struct strv){ lines.at + skipped, lines.n - skipped }, " / ")) : "";
}

static const char *draft_of(const char *config)
{
	return path_join(path_dir(config), ".hosttune.cfg");
}

void grub_tidy(struct host *host, const char *config)
{
	FOREACH_WORD(path, WORDS(draft_of(config), str_fmt("%s.new", draft_of(config))))
		if (fs_exists(host, path))
			fs_remove(host, path);
}

/*
 * Debian's generator copies its result over the old file, which a power cut would leave truncated. So have it write a
 * temporary file instead.
 */
const char *grub_generate(struct host *host, const char *config, const char **ret_text)
{
	const char *program = generator_for(host), *draft = draft_of(config), *output = "";
	unsigned timeout_ms = host->timeout_ms * GRUB_TIMEOUT_FACTOR;
	int r = host_has(host, HAS_PROGRAMS) ? child_run(WORDS(program, "-o", draft), timeout_ms, &output) : -EPERM;
	struct fs_file file = { 0 };

	if (r == 0)
		r = fs_read(host, draft, FS_MAX_SIZE, &file);
	*ret_text = file.text;
	grub_tidy(host, config);
	if (r == 0 && fs_exists(host, draft))
		return str_fmt("cannot remove %s", host_path(host, draft));
	if (r == -ETIMEDOUT)
		return str_fmt("%s did not end within %.9g s (see --timeout)%s", path_base(program),
			       timeout_ms / 1000.0, last_words(output));
	if (r < 0)
		return str_fmt("cannot run %s: %s", program, errno_text(r));
	return r > 0 ? str_fmt("%s exited with status %d%s", path_base(program), r, last_words(output)) : NULL;
}
