#include "host/system/os.h"
#include "host/fs/conf.h"
#include "host/fs/fs.h"

/* The words of those keys, in that order. */
static struct strv release_words(struct host *host, const char *const *keys)
{
	const char *text = fs_text(host, "/etc/os-release");
	struct conf_lines lines = { 0 };
	struct strv all = { 0 };

	conf_parse(str_or(text ? text : fs_text(host, "/usr/lib/os-release"), ""), "os-release", &lines);
	FOREACH_WORD(key, keys) {
		const struct conf_line *line = conf_last(lines, "", key);

		VEC_EACH(word, str_split(line ? line->value : "", BLANKS "\"'"))
			VEC_PUSH(all, word);
	}
	return all;
}

const char *os_name(struct host *host)
{
	return os_is_known(host) ? strv_join(release_words(host, WORDS("ID", "VERSION_ID")), "-") : NULL;
}

bool os_is_known(struct host *host)
{
	return release_words(host, WORDS("ID", "ID_LIKE")).n > 0;
}

bool os_is_like(struct host *host, const char *id)
{
	struct strv ids = release_words(host, WORDS("ID", "ID_LIKE"));

	/* Derivatives often name only the nearest of their ancestors. */
	if (streq(id, "debian") && strv_contains(ids, "ubuntu"))
		return true;
	if (streq(id, "rhel") && (strv_contains(ids, "centos") || strv_contains(ids, "ol")))
		return true;
	return strv_contains(ids, id);
}
