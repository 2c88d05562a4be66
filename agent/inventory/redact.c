#include "inventory/redact.h"
#include "host/boot/cmdline.h"
#include "resources/dropin.h"
#include "util/credential.h"

static const char *kept_line(const char *path, const char *line)
{
	struct strv words = str_split(line, BLANKS);

	if (words.n == 0 || line[0] == '#')
		return "";
	if (strstr(path, "/security/limits."))
		return str_until(line, "#");
	if (strstr(path, "/pam.d/"))
		return str_matches(line,
				   WORDS("*pam_limits.so*", "@include*", "*session*include*", "*session*substack*")) ?
			       line :
			       "";
	if (strstr(path, "/modprobe.d/"))
		return words.n > 2 && str_in(words.at[0], WORDS("alias", "install")) ?
			       str_fmt("%s %s ...", words.at[0], words.at[1]) :
			       "";
	return str_matches(line, WORDS("[[]*]", "Limit*=*", "DefaultLimit*=*", "RemoveIPC*=*")) ? line : "";
}

const char *redact_configuration(const char *path, const struct fs_file *file)
{
	struct strv lines = str_lines(file->text);
	bool continued = false;
	struct buf out = { 0 };

	if (dropin_is_managed(file->text))
		return file->text;
	VEC_EACH(line, lines) {
		buf_fmt(&out, "%s\n", continued ? "" : kept_line(path, str_trim(line)));
		continued = str_ends_with(line, "\\") && !strchr("#;", line[0]);
	}
	return file->size ? buf_text(&out) : ""; /* an empty unit is a masked one */
}

const char *redact_limits(UNUSED const char *path, const struct fs_file *file)
{
	return redact_configuration("/etc/security/limits.conf", file);
}

const char *redact_sshd(UNUSED const char *path, const struct fs_file *file)
{
	struct strv lines = str_lines(file->text);
	struct buf out = { 0 };

	VEC_EACH(line, lines) {
		const char *text = str_trim(str_until(line, "#"));

		buf_fmt(&out, "%s\n",
			str_matches(text, WORDS("UsePAM*", "Include*", "Match all")) ? text :
			str_matches(text, WORDS("Match *"))                          ? "Match ..." :
										       "");
	}
	return buf_text(&out);
}

static bool rival_line_is_read(const char *path, const char *line)
{
	if (strstr(path, "/slurm"))
		return str_matches(line, WORDS("PropagateResourceLimits*", "include *"));
	if (strstr(path, "/tmpfiles.d/"))
		return str_matches(line, WORDS("w* /sys/*", "w* /proc/sys/*"));
	if (strstr(path, "cpufrequtils"))
		return str_matches(line, WORDS("ENABLE=*", "GOVERNOR=*"));
	return line[0] != '#' && line[0] != ';' && !str_after(line, "cmdline");
}

const char *redact_rival(const char *path, const struct fs_file *file)
{
	struct strv lines = str_lines(file->text);
	struct buf out = { 0 };

	VEC_EACH(line, lines) {
		bool kept = rival_line_is_read(path, str_trim(line)) &&
			    !str_matches(line, WORDS("*_key*", "*secret*", "*passw*"));

		buf_fmt(&out, "%s\n", kept ? line : "");
	}
	return buf_text(&out);
}

const char *redact_kernel_value(const char *path, const struct fs_file *file)
{
	if (str_matches(path_base(path), WORDS("*_key", "*secret*", "*passw*", "*uuid*", "*guid*", "*serial*",
					       "*hostid", "wwid", "eui", "address", "vpd*")))
		return NULL;
	if (strstr(file->text, "://")) /* as where a core dump is sent to */
		return NULL;
	return (file->stat.st_mode & S_IROTH) || (file->size <= 8 && str_only(file->text, DIGITS "-\n")) ? file->text :
													   NULL;
}

/* What tells this host from every other. */
static bool identifies(const char *argument)
{
	return str_matches(str_until(argument, "="), WORDS("*serial*", "*uuid*", "*machine_id")) ||
	       strstr(argument, "UUID=") || strstr(argument, "/by-");
}

const char *redact_cmdline(UNUSED const char *path, const struct fs_file *file)
{
	struct strv arguments = cmdline_words(credential_mask(file->text)), kept = { 0 };

	VEC_EACH(argument, arguments) {
		/* The rest is for init, and may be anything. */
		if (str_after(argument, "--"))
			break;
		if (strchr(argument, '=') && identifies(argument))
			argument = str_fmt("%s=" CREDENTIAL_MASK, str_until(argument + (*argument == '"'), "="));
		if (!str_in(argument, WORDS("cc:" CREDENTIAL_MASK, "end_cc")))
			VEC_PUSH(kept, argument);
	}
	return str_fmt("%s\n", strv_join(kept, " "));
}

const char *redact_gpu(UNUSED const char *path, const struct fs_file *file)
{
	struct strv lines = str_lines(file->text);
	struct buf out = { 0 };

	VEC_EACH(line, lines)
		if (str_matches(line, WORDS("Model:*", "Video BIOS:*", "GPU Excluded:*")))
			buf_fmt(&out, "%s\n", line);
	return buf_text(&out);
}

const char *redact_private(UNUSED const char *path, const struct fs_file *file)
{
	return file->stat.st_mode & S_IROTH ? file->text : NULL;
}

const char *redact_all(UNUSED const char *path, UNUSED const struct fs_file *file)
{
	return "";
}

const char *redact_value(const char *name, const char *value)
{
	const char *parameter = str_or(str_after(name, "boot.module_options."), str_after(name, "parameter "));
	struct buf out = { 0 };
	const char *rest, *end;

	if (!value)
		return NULL;
	if (str_after(name, "sysfs./sys/module/"))
		parameter = path_base(name);
	if (parameter && credential_is(parameter, str_in(value, WORDS("'0'", "'1'")) ? "" : value))
		return CREDENTIAL_MASK;
	if (!str_after(name, "boot.") || !str_matches(value, WORDS("[[]*]")))
		return credential_mask(value);
	/* A list's punctuation is no part of a secret. */
	for (rest = str_slice(value + 1, strlen(value) - 2); (end = strstr(rest, ", ")); rest = end + 2)
		buf_fmt(&out, "%s, ", credential_mask(str_slice(rest, (size_t)(end - rest))));
	return str_fmt("[%s%s]", buf_text(&out), credential_mask(rest));
}
