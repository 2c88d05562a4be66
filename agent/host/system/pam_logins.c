/* Whether a login reaches pam_limits at all, and which file the module then reads. */
#include "host/fs/fs.h"
#include "host/system/pam.h"

#define SERVICES_DIR "/etc/pam.d"
#define MAX_FILES 64

struct search {
	struct host *host;
	struct map seen;
	bool found;
	struct login login;
};

static const char *service_file(struct host *host, const char *service)
{
	if (service[0] == '/')
		return service;
	FOREACH_WORD(dir, WORDS(SERVICES_DIR, "/usr/lib/pam.d", "/usr/etc/pam.d")) {
		const char *path = path_join(dir, service);
		struct fs_file file;

		if (!fs_is_absent(fs_read_cached(host, path, &file)))
			return path;
	}
	return NULL;
}

/* If the module runs twice, the later run replaces the limits that its file sets. */
static void take_module(struct search *search, struct strv words, const struct conf_line *line)
{
	bool follows_plain = search->found && (!search->login.own_file || search->login.reads_both);

	search->found = true;
	search->login = (struct login){ 0 };
	VEC_EACH(word, words)
		if (str_after(word, "conf="))
			search->login = (struct login){ NULL, word + strlen("conf="), follows_plain, conf_place(line) };
}

static void read_stack(struct search *search, const char *service)
{
	const char *path = service_file(search->host, service);
	struct conf_lines lines = { 0 };

	if (path && search->seen.used < MAX_FILES && map_add(&search->seen, path) && !fs_is_dir(search->host, path))
		conf_read(search->host, path, &lines);
	VEC_FOREACH(line, lines) {
		struct strv words = str_split(
			str_until(line->value ? str_fmt("%s=%s", line->key, line->value) : line->key, "#"), BLANKS);
		bool is_session = words.n > 2 && str_in_any_case(words.at[0], WORDS("session", "-session"));

		if (words.n == 2 && streq(words.at[0], "@include"))
			read_stack(search, words.at[1]);
		else if (is_session && str_in_any_case(words.at[1], WORDS("include", "substack")))
			read_stack(search, words.at[2]);
		else if (is_session)
			VEC_EACH(word, words)
				if (streq(path_base(word), "pam_limits.so"))
					take_module(search, words, line);
	}
}

static struct login login_through(struct host *host, const char *service, const char *place)
{
	struct search search = { host };

	read_stack(&search, service);
	if (!search.found)
		search.login.obstacle =
			str_fmt("nothing in %s uses pam_limits.so, so those logins ignore limits.d", place);
	return search.login;
}

struct sshd {
	struct strv files;
	const char *use_pam, *place;
};

/* sshd keeps the first value that it reads. A Match block, which cannot have UsePAM, runs to the end of its file. */
static void read_sshd(struct host *host, const char *path, struct sshd *sshd)
{
	struct strv lines = str_lines(conf_text(host, path));
	bool is_conditional = false;

	VEC_PUSH(sshd->files, path);
	for (size_t i = 0; i < lines.n; i++) {
		struct strv words = str_split(lines.at[i], BLANKS "=\"'");

		for (size_t n = 0; n < words.n; n++)
			if (words.at[n][0] == '#')
				words.n = n;
		if (words.n > 1 && strcasecmp(words.at[0], "Match") == 0)
			is_conditional = words.n > 2 || strcasecmp(words.at[1], "all") != 0;
		if (is_conditional)
			continue;
		if (words.n > 1 && strcasecmp(words.at[0], "UsePAM") == 0 && !sshd->use_pam) {
			sshd->use_pam = words.at[1];
			sshd->place = str_fmt("%s:%zu", path, i + 1);
		}
		for (size_t n = 1; n < words.n && strcasecmp(words.at[0], "Include") == 0; n++) {
			struct strv included = fs_glob(
				host, words.at[n][0] == '/' ? words.at[n] : str_fmt("/etc/ssh/%s", words.at[n]));

			strv_sort(included);
			VEC_EACH(file, included)
				if (sshd->files.n < MAX_FILES)
					read_sshd(host, file, sshd);
		}
	}
}

static struct sshd sshd_configuration(struct host *host)
{
	struct sshd sshd = { 0 };

	FOREACH_WORD(path, WORDS("/etc/ssh/sshd_config", "/usr/etc/ssh/sshd_config"))
		if (sshd.files.n == 0 && fs_text(host, path))
			read_sshd(host, path, &sshd);
	return sshd;
}

struct strv pam_sshd_files(struct host *host)
{
	return sshd_configuration(host).files;
}

static const char *sshd_obstacle(struct host *host)
{
	struct sshd sshd = sshd_configuration(host);

	if (sshd.files.n == 0 || str_in_any_case(str_or(sshd.use_pam, ""), WORDS("yes", "true")))
		return NULL;
	if (sshd.use_pam)
		return str_fmt("%s has UsePAM %s, so SSH logins ignore limits.d", sshd.place, sshd.use_pam);
	return str_fmt("%s lacks UsePAM yes, so SSH logins ignore limits.d", sshd.files.at[0]);
}

/* Without sshd and login, whichever service uses the module stands for them. */
static struct login any_login(struct host *host)
{
	struct login login = { 0 };

	VEC_EACH(service, fs_list(host, SERVICES_DIR)) {
		login = login_through(host, service, SERVICES_DIR);
		if (!login.obstacle)
			break;
	}
	return login;
}

struct logins pam_logins(struct host *host)
{
	const char *without_pam = sshd_obstacle(host);
	struct logins logins = { 0 };

	FOREACH_WORD(service, WORDS("sshd", "login")) {
		const char *path = service_file(host, service);
		struct login login;

		if (!path)
			continue;
		login = login_through(host, service, path);
		if (logins.n == 0 || login.obstacle || !streq(login.own_file, logins.at[0].own_file))
			VEC_PUSH(logins, login);
	}
	if (logins.n == 0)
		VEC_PUSH(logins, any_login(host));
	if (without_pam)
		VEC_PUSH(logins, { without_pam });
	return logins;
}
