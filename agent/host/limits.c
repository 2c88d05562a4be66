#include "host/limits.h"

#include <sys/resource.h>

#include "host/fs.h"
#include "util/number.h"

#define MIB ((uint64_t)1024 * 1024)
#define PAM_SERVICES_DIR "/etc/pam.d"
#define MAX_PAM_FILES 64

static const struct limit_type types[] = {
	{ "memlock", "LimitMEMLOCK", "Max locked memory", RLIMIT_MEMLOCK, true, { 8 * MIB, 8 * MIB } },
	{ "nofile", "LimitNOFILE", "Max open files", RLIMIT_NOFILE, false, { 1024, 524288 } },
	{ "stack", "LimitSTACK", "Max stack size", RLIMIT_STACK, true, { 8 * MIB, UNLIMITED } },
};

const struct limit_type *limit_type_find(const char *name)
{
	for (size_t i = 0; i < ELEMENTSOF(types); i++)
		if (streq(types[i].name, name))
			return &types[i];
	return NULL;
}

/* pam_limits ignores what follows the digits, so "64G" is 64 KiB. */
static bool parse_pam_value(const struct limit_type *type, const char *text, uint64_t *ret)
{
	if (is_unlimited_word(text)) {
		*ret = UNLIMITED;
		return true;
	}
	if (!number_parse(str_slice(text, strspn(text, DIGITS)), ret))
		return false;
	if (type->bytes && __builtin_mul_overflow(*ret, 1024, ret))
		*ret = UNLIMITED;
	return true;
}

static struct limit_setting *pam_domain(struct pam_limits *pam, struct map *indexes, const char *domain)
{
	size_t *index = map_get(indexes, domain);

	if (streq(domain, "*"))
		return &pam->everyone;
	if (streq(domain, "root"))
		return &pam->root;
	if (!index) {
		index = NEW_FROM(size_t, pam->exceptions.n);
		map_set(indexes, domain, index);
		VEC_PUSH(pam->exceptions, { .domain = domain });
	}
	return &pam->exceptions.at[*index].setting;
}

/* Takes the halves that no line of its own sets from the fallback, and clamps soft to hard as PAM does. */
static void pam_complete(struct limit_setting *setting, struct limit fallback)
{
	if (!setting->soft_line)
		setting->limit.soft = fallback.soft;
	if (!setting->hard_line)
		setting->limit.hard = fallback.hard;
	if (setting->limit.soft > setting->limit.hard) {
		setting->limit.soft = setting->limit.hard;
		setting->soft_line = setting->hard_line;
	}
}

struct pam_limits limits_from_pam_lines(const struct limit_type *type, struct conf_lines lines)
{
	struct pam_limits pam = { 0 };
	struct map indexes = { 0 };

	VEC_FOREACH(line, lines) {
		struct strv fields =
			str_split(strcasestr(line->key, type->name) ? str_until(line->key, "#") : "", BLANKS);
		struct limit_setting *setting;
		uint64_t value;

		if (fields.n < 4 || strcasecmp(fields.at[2], type->name) != 0 ||
		    !str_in_any_case(fields.at[1], WORDS("soft", "hard", "-")) ||
		    !parse_pam_value(type, fields.at[3], &value))
			continue;
		setting = pam_domain(&pam, &indexes, fields.at[0]);
		if (strcasecmp(fields.at[1], "hard") != 0) {
			setting->limit.soft = value;
			setting->soft_line = line;
		}
		if (strcasecmp(fields.at[1], "soft") != 0) {
			setting->limit.hard = value;
			setting->hard_line = line;
		}
	}
	pam_complete(&pam.everyone, type->initial);
	pam_complete(&pam.root, type->initial);
	VEC_FOREACH(exception, pam.exceptions)
		pam_complete(&exception->setting, pam.everyone.limit);
	return pam;
}

struct pam_limits limits_from_pam(struct host *host, const struct limit_type *type)
{
	struct strv files = conf_files(host, strv_from(WORDS(PAM_LIMITS_DIR)));
	struct conf_lines lines = { 0 };

	conf_read(host, "/etc/security/limits.conf", &lines);
	VEC_EACH(path, files)
		conf_read(host, path, &lines);
	return limits_from_pam_lines(type, lines);
}

static bool uses_pam_limits(struct host *host, const char *service, struct map *seen)
{
	const char *path = service[0] == '/' ? service : str_fmt(PAM_SERVICES_DIR "/%s", service);
	struct conf_lines lines = { 0 };

	if (seen->used < MAX_PAM_FILES && map_add(seen, path) && !fs_is_dir(host, path))
		conf_read(host, path, &lines);
	VEC_FOREACH(line, lines) {
		struct strv words =
			str_split(str_until(str_fmt("%s %s", line->key, str_or(line->value, "")), "#"), BLANKS);
		size_t n = words.n;

		VEC_EACH(word, words)
			if (streq(path_base(word), "pam_limits.so"))
				return true;
		if (((n == 2 && streq(words.at[0], "@include")) ||
		     (n == 3 && str_ends_with(words.at[0], "session") &&
		      str_in(words.at[1], WORDS("include", "substack")))) &&
		    uses_pam_limits(host, words.at[n - 1], seen))
			return true;
	}
	return false;
}

const char *limits_pam_ignored_by(struct host *host)
{
	struct strv services;
	bool any = false;

	FOREACH_WORD(service, WORDS("sshd", "login")) {
		if (!fs_text(host, str_fmt(PAM_SERVICES_DIR "/%s", service)))
			continue;
		if (!uses_pam_limits(host, service, &(struct map){ 0 }))
			return str_fmt(PAM_SERVICES_DIR "/%s", service);
		any = true;
	}
	services = any ? (struct strv){ 0 } : fs_list(host, PAM_SERVICES_DIR);
	VEC_EACH(service, services)
		if (uses_pam_limits(host, service, &(struct map){ 0 }))
			return NULL;
	return services.n ? PAM_SERVICES_DIR : NULL;
}

/* Only "infinity", and only capital suffixes: systemd ignores "unlimited" and "64g". */
static bool parse_systemd_value(const struct limit_type *type, const char *text, uint64_t *ret)
{
	bool bare;

	if (streq(text, "infinity")) {
		*ret = UNLIMITED;
		return true;
	}
	if (!type->bytes)
		return number_parse(text, ret);
	return str_only(text, DIGITS ". BKMGTPE") && strcspn(text, "BKMGTPE") + 1 >= strlen(text) &&
	       size_parse(text, ret, &bare);
}

void limits_from_systemd_lines(const struct limit_type *type, struct conf_lines lines, const char *section,
			       const char *key, struct limit_setting *setting)
{
	VEC_FOREACH(line, lines) {
		struct limit limit;
		const char *colon;

		if (!line->value || !streq(line->section, section) || !streq(line->key, key))
			continue;
		colon = strchr(line->value, ':');
		if (parse_systemd_value(type, str_until(line->value, ":"), &limit.soft) &&
		    parse_systemd_value(type, colon ? colon + 1 : line->value, &limit.hard) && limit.soft <= limit.hard)
			*setting = (struct limit_setting){ limit, line, line };
	}
}

struct limit_setting limits_from_manager(struct host *host, const struct limit_type *type)
{
	struct limit_setting setting = { .limit = type->initial };

	limits_from_systemd_lines(type, conf_read_daemon(host, "system.conf"), "Manager",
				  str_fmt("Default%s", type->directive), &setting);
	return setting;
}

bool limits_from_process(struct host *host, const struct limit_type *type, unsigned pid, struct limit *ret)
{
	const char *path = str_fmt("/proc/%u/limits", pid), *text = fs_line(host, path), *row;
	struct strv fields;

	if (!text)
		return false;
	row = strstr(text, type->label);
	fields = str_split(row ? str_until(row + strlen(type->label), "\n") : "", BLANKS);
	if (fields.n < 2) {
		host_note_fault(host, "%s has no line for %s", path, type->name);
		return false;
	}
	*ret = (struct limit){ streq(fields.at[0], "unlimited") ? UNLIMITED : number_or(fields.at[0], 0),
			       streq(fields.at[1], "unlimited") ? UNLIMITED : number_or(fields.at[1], 0) };
	return true;
}

uint64_t limits_ceiling(struct host *host, const struct limit_type *type)
{
	return type->resource == RLIMIT_NOFILE ? number_or(fs_line(host, "/proc/sys/fs/nr_open"), UNLIMITED) :
						 UNLIMITED;
}
