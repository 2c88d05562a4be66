#include "host/system/pam.h"
#include "host/fs/fs.h"
#include "host/system/os.h"
#include "util/number.h"

#define MAIN_FILE "security/limits.conf"

bool pam_parse_value(const struct limit_type *type, const char *text, uint64_t *ret)
{
	if (is_unlimited_word(text) || streq(text, "-")) {
		*ret = UNLIMITED;
		return true;
	}
	text += *text == '+';
	if (!number_parse(str_slice(text, strspn(text, DIGITS)), ret))
		return false;
	if (type->bytes && __builtin_mul_overflow(*ret, 1024, ret))
		*ret = UNLIMITED;
	return true;
}

struct reader {
	const struct limit_type *type;
	bool star_covers_root;
	struct pam_limits pam;
	struct limit_setting root_from_star;
	struct map indexes; /* of the exceptions, by domain */
};

static struct limit_setting *setting_for(struct reader *reader, const char *domain)
{
	struct pam_limits *pam = &reader->pam;
	size_t index;

	if (streq(domain, "*"))
		return &pam->everyone;
	if (streq(domain, "root"))
		return &pam->root;
	index = *MAP_ENSURE(&reader->indexes, domain, pam->exceptions.n);
	if (index == pam->exceptions.n)
		VEC_PUSH(pam->exceptions, { .domain = domain, .star = pam->everyone });
	return &pam->exceptions.at[index].setting;
}

static void set_halves(struct limit_setting *setting, const char *half, uint64_t value, const struct conf_line *line)
{
	if (strcasecmp(half, "hard") != 0) {
		setting->limit.soft = value;
		setting->soft_line = line;
	}
	if (strcasecmp(half, "soft") != 0) {
		setting->limit.hard = value;
		setting->hard_line = line;
	}
}

/*
 * Applies a "*" line to what a domain inherits. If the line is for both halves, and the domain already has a soft limit
 * of its own, pam_limits drops the line's hard half too.
 */
static void inherit(struct limit_setting *star, const struct limit_setting *own, const char *half, uint64_t value,
		    const struct conf_line *line)
{
	if (!(streq(half, "-") && own->soft_line))
		set_halves(star, half, value, line);
}

/* "DOMAIN HALF ITEM VALUE", or "DOMAIN -". A domain with "%" counts only for the number of logins. */
static void read_line(struct reader *reader, const char *text, const char *path, size_t number)
{
	struct strv fields = str_split(str_until(text, "#"), BLANKS);
	const struct conf_line *line;
	uint64_t value;

	if (fields.n < 2 || fields.at[0][0] == '%')
		return;
	line = NEW_FROM(struct conf_line, "", fields.at[0], NULL, path, (unsigned)number);
	if (fields.n == 2 && fields.at[1][0] == '-' && !streq(fields.at[0], "*"))
		VEC_PUSH(reader->pam.exemptions, *line);
	if (fields.n < 4 || strcasecmp(fields.at[2], reader->type->name) != 0 ||
	    !str_in_any_case(fields.at[1], WORDS("soft", "hard", "-")) ||
	    !pam_parse_value(reader->type, fields.at[3], &value))
		return;

	set_halves(setting_for(reader, fields.at[0]), fields.at[1], value, line);
	if (!streq(fields.at[0], "*"))
		return;
	if (reader->star_covers_root)
		inherit(&reader->root_from_star, &reader->pam.root, fields.at[1], value, line);
	VEC_FOREACH(exception, reader->pam.exceptions)
		inherit(&exception->star, &exception->setting, fields.at[1], value, line);
}

static void read_text(struct reader *reader, const char *text, const char *path)
{
	struct strv lines = str_lines(text);

	for (size_t i = 0; i < lines.n; i++)
		if (lines.at[i][0] != '#')
			read_line(reader, lines.at[i], path, i + 1);
}

/* Fills each half that no line has set from the fallback, and clamps soft to hard as PAM does. */
static void complete(struct limit_setting *setting, struct limit_setting fallback)
{
	if (!setting->soft_line) {
		setting->limit.soft = fallback.limit.soft;
		setting->soft_line = fallback.soft_line;
	}
	if (!setting->hard_line) {
		setting->limit.hard = fallback.limit.hard;
		setting->hard_line = fallback.hard_line;
	}
	if (setting->limit.soft > setting->limit.hard) {
		setting->limit.soft = setting->limit.hard;
		setting->soft_line = setting->hard_line ? setting->hard_line : setting->soft_line;
	}
}

static struct pam_limits finish(struct reader *reader)
{
	struct pam_limits *pam = &reader->pam;

	complete(&pam->everyone, (struct limit_setting){ reader->type->initial });
	complete(&pam->root, reader->root_from_star);
	VEC_FOREACH(exception, pam->exceptions) {
		struct limit fallback = pam->everyone.limit;

		/* Do not clamp to a hard limit that everyone shares: the domain's own lines are not to blame. */
		if (exception->star.hard_line == pam->everyone.hard_line)
			fallback.hard = MAX(fallback.hard, exception->setting.limit.soft);
		else
			fallback.hard =
				exception->star.hard_line ? exception->star.limit.hard : reader->type->initial.hard;
		complete(&exception->setting, (struct limit_setting){ fallback });
	}
	return *pam;
}

struct pam_limits pam_limits_parse(const struct limit_type *type, const char *text)
{
	struct reader reader = { type, false, .root_from_star.limit = type->initial };

	read_text(&reader, text, "");
	return finish(&reader);
}

struct pam_limits pam_limits_of(struct host *host, const struct login *login, const struct limit_type *type)
{
	/* Debian patches PAM so that "*" does not cover root. Assume the same if the distribution is not known. */
	struct reader reader = { type, os_is_known(host) && !os_is_like(host, "debian"),
				 .root_from_star.limit = type->initial };

	if (!login->own_file || login->reads_both) {
		/* A distribution's own files are in /usr/etc, and one of the same name in /etc takes their place. */
		struct strv dirs = strv_from(WORDS(PAM_LIMITS_DIR, "/usr/etc/security/limits.d"));
		const char *first = fs_text(host, "/etc/" MAIN_FILE) ? "/etc/" MAIN_FILE : "/usr/etc/" MAIN_FILE;

		read_text(&reader, conf_text(host, first), first);
		VEC_EACH(path, conf_files(host, dirs, ".conf"))
			read_text(&reader, conf_text(host, path), path);
	}
	if (login->own_file)
		read_text(&reader, conf_text(host, login->own_file), login->own_file);
	return finish(&reader);
}

/* A pam_limits.so that can do so reads the kernel's ceiling, and so contains that file's name. */
enum truth pam_takes_unlimited_files(struct host *host)
{
	static const char sign[] = "/proc/sys/fs/nr_open";
	struct fs_file file;

	FOREACH_WORD(dir, WORDS("/usr/lib64", "/usr/lib/*-linux-*", "/lib/*-linux-*", "/usr/lib")) {
		struct strv paths = fs_glob(host, str_fmt("%s/security/pam_limits.so", dir));

		if (paths.n > 0 && fs_check(host, paths.at[0], fs_read_cached(host, paths.at[0], &file)))
			return memmem(file.text, file.size, sign, strlen(sign)) ? TRUTH_YES : TRUTH_NO;
	}
	return TRUTH_UNKNOWN;
}
