#include "host/fs/mounts.h"
#include "host/fs/fs.h"

struct mounts mounts_list(struct host *host)
{
	const char *table = host_has(host, HAS_BOOTED) ? fs_try_line(host, "/proc/1/mountinfo") : NULL;
	struct mounts mounts = { 0 };

	if (!table && host_has(host, HAS_BOOTED))
		table = fs_try_line(host, "/proc/self/mountinfo");
	/* "ID PARENT MAJOR:MINOR ROOT PLACE OPTIONS... - TYPE SOURCE OPTIONS" */
	VEC_EACH(line, str_lines(table)) {
		struct strv fields = str_split(line, " "), rest = str_split(strstr(line, " - "), " ");

		if (fields.n > 5 && rest.n > 2)
			VEC_PUSH(mounts, { fields.at[2], fields.at[4], rest.at[1], rest.at[2],
					   streq(str_until(fields.at[5], ","), "ro") });
	}
	return mounts;
}

struct mount mount_holding(struct host *host, const char *path)
{
	const char *real = str_fmt("%s/", str_or(fs_realpath(host, path), path));
	struct mount found = { 0 };

	/* Of two in one place, the later covers the earlier. */
	VEC_FOREACH(mount, mounts_list(host))
		if ((streq(mount->place, "/") || str_after(real, str_fmt("%s/", mount->place))) &&
		    strlen(mount->place) >= strlen(str_or(found.place, "")))
			found = *mount;
	return found;
}
