#include "host/system/modules.h"

#include "host/fs/conf.h"
#include "host/fs/fs.h"
#include "util/child.h"

#define MAX_INDEX_SIZE ((size_t)8 * 1024 * 1024)

static enum truth index_lists(struct host *host, const char *release, const char *index, const char *name)
{
	const char *path = str_fmt("/lib/modules/%s/%s", str_or(release, "unknown"), index);
	char *text = map_get(&host->cache.module_indexes, path);
	struct fs_file file;

	if (!text) {
		if (!fs_check(host, path, fs_read(host, path, MAX_INDEX_SIZE, &file)))
			return TRUTH_UNKNOWN;
		text = str_replace_char(file.text, '-', '_');
		map_set(&host->cache.module_indexes, path, text);
	}
	return strstr(text, str_fmt("/%s.ko", name)) ? TRUTH_YES : TRUTH_NO;
}

bool module_is_present(struct host *host, const char *name)
{
	const char *dir = str_fmt("/sys/module/%s", name);

	/* A module that is built in has no initstate, and has a directory only if it has parameters. */
	if (fs_is_dir(host, dir))
		return streq(str_or(fs_attribute(host, dir, "initstate"), "live"), "live");
	return index_lists(host, fs_line(host, "/proc/sys/kernel/osrelease"), "modules.builtin", name) == TRUTH_YES;
}

static bool module_may_be_in_kernel(struct host *host, const char *release, const char *name)
{
	struct conf_lines lines = { 0 };

	if (index_lists(host, release, "modules.dep", name) != TRUTH_NO ||
	    index_lists(host, release, "modules.builtin", name) == TRUTH_YES)
		return true;
	/* Debian installs NVIDIA's modules under other names. */
	conf_read_dirs(host, conf_dirs("modprobe.d"), &lines);
	VEC_FOREACH(line, lines) {
		struct strv words = str_split(str_replace_char(line->key, '-', '_'), BLANKS);

		if (words.n > 2 && str_in(words.at[0], WORDS("alias", "install")) && streq(words.at[1], name))
			return true;
	}
	return false;
}

bool module_may_be_installed(struct host *host, const char *name)
{
	return module_may_be_in_kernel(host, fs_line(host, "/proc/sys/kernel/osrelease"), name);
}

static bool is_blacklisted(struct host *host, const char *name)
{
	struct conf_lines lines = { 0 };

	VEC_EACH(argument, str_split(str_replace_char(str_or(fs_line(host, "/proc/cmdline"), ""), '-', '_'), BLANKS))
		if (str_in(str_until(argument, "="), WORDS("modprobe.blacklist", "module_blacklist")) &&
		    strv_contains(str_split(argument, "=,"), name))
			return true;
	conf_read_dirs(host, conf_dirs("modprobe.d"), &lines);
	VEC_FOREACH(line, lines) {
		struct strv words = str_split(str_replace_char(line->key, '-', '_'), BLANKS);
		bool is_stubbed = words.n > 2 && streq(words.at[0], "install") &&
				  str_in(path_base(words.at[2]), WORDS("true", "false"));

		if (words.n > 1 && streq(words.at[1], name) && (is_stubbed || streq(words.at[0], "blacklist")))
			return true;
	}
	return false;
}

bool module_may_load(struct host *host, const char *name)
{
	return module_is_present(host, name) || (!is_blacklisted(host, name) && module_may_be_installed(host, name));
}

struct strv modules_kernels(struct host *host)
{
	struct strv releases = { 0 };

	FOREACH_WORD(pattern, WORDS("/lib/modules/*/modules.dep", "/lib/modules/*/kernel"))
		VEC_EACH(path, fs_glob(host, pattern))
			strv_add_once(&releases, path_base(path_dir(path)));
	return releases;
}

const char *module_parameter_type(struct host *host, const char *module, const char *name)
{
	const char *output = "";

	if (!host_has(host, HAS_PROGRAMS) ||
	    child_run(WORDS("/sbin/modinfo", "-F", "parmtype", "--", module), host->timeout_ms, &output) != 0)
		return NULL;
	VEC_EACH(line, str_split(output, "\n"))
		if (streq(str_until(line, ":"), name))
			return str_after(line + strlen(name), ":");
	return NULL;
}

const char *module_load(struct host *host, const char *name)
{
	const char *program = "/sbin/modprobe", *output = ""; /* the kernel runs it by that name too */
	int r = host_has(host, HAS_PROGRAMS) ? child_run(WORDS(program, "--", name), host->timeout_ms, &output) :
					       -EPERM;

	if (r < 0)
		return str_fmt("cannot run %s: %s", program, errno_text(r));
	if (r > 0)
		return *output ? str_replace_char(output, '\n', ' ') : str_fmt("modprobe exited with status %d", r);
	return NULL;
}

const char *module_lacking_in_image(struct host *host, const char *name)
{
	struct strv releases = modules_kernels(host);

	VEC_EACH(release, releases)
		if (!module_may_be_in_kernel(host, release, name))
			return str_fmt("the image's /lib/modules/%s lacks the module %s", release, name);
	return releases.n ? NULL : str_fmt("the image's /lib/modules has no kernel, and so no module %s", name);
}
