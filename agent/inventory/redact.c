#include "inventory/redact.h"
#include "host/boot/cmdline.h"
#include "host/boot/try_line.h"
#include "profile/files.h"
#include "resources/dropin.h"
#include "state/store.h"

#define SECRET_NAMES "*_key", "*secret*", "*passw*"

/* The first rule that matches applies. A path that is not listed never gets into a snapshot, whatever reads it. */
static const struct file_rule rules[] = {
	{ WORDS("/sys/*/config", "/sys/fs/cgroup*", "/sys/firmware/efi/*"), REDACT_FILE },
	{ WORDS("/sys/*/msi_irqs/*", "/proc/driver/nvidia-nvswitch/*", "/run/systemd/units/*"), REDACT_CONTENT },
	{ WORDS("/proc/driver/nvidia/gpus/*"), REDACT_LINES,
	  .kept = WORDS("Model:*", "Video BIOS:*", "GPU Excluded:*") },
	{ WORDS("/proc/sys/*", "/sys/module/*/parameters/*"), REDACT_KERNEL_VALUE, .may_be_closed = true },
	{ WORDS("/sys/*", "/proc/irq/*", "/proc/driver/nvidia/*", "/proc/meminfo", "/proc/consoles"),
	  REDACT_KERNEL_VALUE },
	{ WORDS("/proc/cmdline"), REDACT_CMDLINE },
	{ WORDS("/etc/hostname", "*/os-release", "/lib/modules/*/modules.*"), REDACT_NOTHING },
	{ WORDS(PROFILE_ETC_DIR "/*"), REDACT_PROFILE, .may_be_closed = true },
	{ WORDS(STATE_DIR "/*.json"), REDACT_STATE, .may_be_closed = true },
	{ WORDS("*/security/limits.*"), REDACT_LINES, .kept = WORDS("*") },
	{ WORDS("*/pam.d/*"), REDACT_LINES,
	  .kept = WORDS("*pam_limits.so*", "@include*", "*session*include*", "*session*substack*") },
	{ WORDS("*/ssh/sshd_config*"), REDACT_LINES, .kept = WORDS("UsePAM*", "Include*", "Match all"),
	  WORDS("Match *"), .may_be_closed = true },
	{ WORDS("*/modprobe.d/*"), REDACT_LINES, .kept = WORDS(""), WORDS("alias *", "install *") },
	{ WORDS("*/systemd/*.conf", "*/systemd/*.service", "*/systemd/*.wants"), REDACT_LINES,
	  .kept = WORDS("[[]*]", "Limit*=*", "DefaultLimit*=*", "RemoveIPC*=*") },
	/* Other tuners. */
	{ WORDS("*/slurm*/*.conf"), REDACT_LINES, .kept = WORDS("PropagateResourceLimits*", "include *"),
	  .may_be_closed = true },
	{ WORDS("*/tmpfiles.d/*"), REDACT_LINES, .kept = WORDS("w* /sys/*", "w* /proc/sys/*"), .may_be_closed = true },
	{ WORDS("/etc/*/cpufrequtils"), REDACT_LINES, .kept = WORDS("ENABLE=*", "GOVERNOR=*"), .may_be_closed = true },
	{ WORDS("*/sysctl.d/*", "/etc/sysctl.conf", "/etc/sysfs.*", "*/tuned.conf", "/etc/tuned/*_profile"),
	  REDACT_LINES, .may_be_closed = true },
	{ WORDS("*"), REDACT_FILE },
};

const struct file_rule *redact_rule(const char *path)
{
	const struct file_rule *rule = rules;

	while (!str_matches(path, rule->paths))
		rule++;
	return rule;
}

/* Whether the value is a credential as a whole, going by the name that it stands under. */
static bool names_credential(const char *name, const char *value)
{
	const char *module = str_or(strstr(name, "boot.module_options."), strstr(name, "/sys/module/"));

	if (!module && !str_after(name, "parameter ") &&
	    !(str_matches(name, WORDS("*sysctl.*", "*sysfs.*")) && str_matches(name, WORDS(SECRET_NAMES))))
		return false;
	return !str_in(value, WORDS("'0'", "'1'")) && credential_is(str_replace_char(name, '/', '.'), value);
}

const char *redact_value(const char *name, const char *value)
{
	struct strv wish = value && strchr(value, '\t') ? str_split(value, "\t") : (struct strv){ 0 };
	struct buf out = { 0 };
	const char *rest, *end;

	/*
	 * The value may be a wish, as wish_format() prints it: the setting, its value and the arguments, separated by
	 * tabs.
	 */
	if (wish.n == 3 && strstr(wish.at[0], "boot."))
		return str_fmt("%s\t%s\t%s", wish.at[0], redact_value(wish.at[0], wish.at[1]),
			       credential_mask(wish.at[2]));
	if (value && names_credential(name, value))
		return CREDENTIAL_MASK;
	if (!value || !str_after(name, "boot.") || !str_matches(value, WORDS("[[]*]")))
		return credential_mask(value);
	/* A list's punctuation is no part of a secret. */
	for (rest = str_slice(value + 1, strlen(value) - 2); (end = strstr(rest, ", ")); rest = end + 2)
		buf_fmt(&out, "%s, ", credential_mask(str_slice(rest, (size_t)(end - rest))));
	return str_fmt("[%s%s]", buf_text(&out), credential_mask(rest));
}

const char *redact_cmdline(const char *cmdline)
{
	struct strv kept = { 0 };

	VEC_EACH(argument, cmdline_words(credential_mask(try_additions_removed(cmdline)))) {
		/* The words after "--" are for init, and may be anything. */
		if (str_after(argument, "--"))
			break;
		/* Mask the arguments that identify this host. */
		if (strchr(argument, '=') &&
		    (str_matches(str_until(argument, "="), WORDS("*serial*", "*uuid*", "*machine_id")) ||
		     strstr(argument, "UUID=") || strstr(argument, "/by-")))
			argument = str_fmt("%s=" CREDENTIAL_MASK, str_until(argument + (*argument == '"'), "="));
		if (!str_in(argument, WORDS("cc:" CREDENTIAL_MASK, "end_cc")))
			VEC_PUSH(kept, argument);
	}
	return strv_join(kept, " ");
}

static const char *kept_part(const struct file_rule *rule, const char *line)
{
	const char *text = str_trim(line);
	struct strv words = str_split(text, BLANKS);

	if (rule->kept ? str_matches(text, rule->kept) :
			 !str_matches(text, WORDS("*_key*", SECRET_NAMES, ";*", "cmdline*")))
		return line;
	return words.n > 1 && str_matches(text, rule->shortened) ? str_fmt("%s %s ...", words.at[0], words.at[1]) : "";
}

static const char *kept_lines(const struct file_rule *rule, const struct fs_file *file)
{
	bool is_ours = dropin_is_managed(file->text), continued = false;
	struct buf out = { 0 };

	if (is_ours && !credential_in(file->text))
		return file->text;
	VEC_EACH(line, str_lines(file->text)) {
		buf_fmt(&out, "%s\n",
			redact_value("", is_ours   ? line :
					 continued ? "" :
						     kept_part(rule, str_until(line, "#"))));
		continued = str_ends_with(line, "\\") && !strchr("#;", line[0]);
	}
	return file->size ? buf_text(&out) : ""; /* an empty unit is a masked one */
}

/*
 * Returns the text to save, or NULL. Keys and identifiers are left out, and so is whatever only root may read, unless
 * it is a small number.
 */
static const char *kernel_value(const char *path, const struct fs_file *file)
{
	if (str_matches(path, WORDS("/sys/module/*/parameters/*")) && names_credential(path, str_trim(file->text)))
		return CREDENTIAL_MASK "\n";
	if (str_matches(path_base(path), WORDS(SECRET_NAMES, "*uuid*", "*guid*", "*serial*", "*hostid", "wwid", "eui",
					       "address", "vpd*")))
		return NULL;
	if (strstr(file->text, "://")) /* a URL, such as where core dumps are sent */
		return NULL;
	return (file->stat.st_mode & S_IROTH) || (file->size <= 8 && str_only(file->text, DIGITS "-\n")) ?
		       credential_mask(file->text) :
		       NULL;
}

const char *redact_file(const struct file_rule *rule, const char *path, const struct fs_file *file)
{
	switch (rule->redaction) {
	case REDACT_CONTENT:
		return "";
	case REDACT_NOTHING:
		return file->text;
	case REDACT_KERNEL_VALUE:
		return kernel_value(path, file);
	case REDACT_CMDLINE:
		return str_fmt("%s\n", redact_cmdline(file->text));
	case REDACT_LINES:
		return kept_lines(rule, file);
	default:
		return NULL;
	}
}
