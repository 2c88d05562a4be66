/* Which host, kernel and boot this is. */
#include <sys/utsname.h>

#include "host/fs/fs.h"

const char *host_name(struct host *host)
{
	FOREACH_WORD(path, WORDS("/proc/sys/kernel/hostname", "/etc/hostname")) {
		const char *name = host_foreign_namespace(host, path) ? NULL : fs_try_line(host, path);

		if (name)
			return str_until(name, BLANKS);
	}
	return "";
}

const char *host_kernel(struct host *host)
{
	struct utsname names;

	if (host_has(host, HAS_REAL_KERNEL) && uname(&names) == 0)
		return str_copy(names.release);
	return fs_try_line(host, "/proc/sys/kernel/osrelease");
}

const char *host_boot_id(struct host *host)
{
	return fs_line(host, BOOT_ID_PATH);
}

long long host_boot_time(struct host *host)
{
	const char *line = strstr(str_or(fs_text(host, "/proc/stat"), ""), "\nbtime ");

	return line ? strtoll(line + strlen("\nbtime "), NULL, 10) : 0;
}

const char *host_lockdown(struct host *host)
{
	const char *modes = fs_try_line(host, "/sys/kernel/security/lockdown");
	const char *mode = modes ? fs_selected(modes) : "none";

	return streq(mode, "none") ? NULL : mode;
}

bool host_is_container(struct host *host)
{
	const char *processes = NULL;

	if (host_has(host, HAS_OUR_ROOT))
		fs_readlink(host, "/proc/self/ns/pid", &processes);
	return (processes && !streq(processes, FIRST_PID_NAMESPACE_LINK)) || fs_exists(host, "/.dockerenv") ||
	       fs_exists(host, "/run/.containerenv");
}
