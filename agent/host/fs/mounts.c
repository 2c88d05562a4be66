#include "host/fs/mounts.h"
#include "host/fs/fs.h"

/* A Kubernetes node can have thousands of mounts. */
#define MAX_TABLE_SIZE (16 * FS_MAX_SIZE)

static struct mounts parse_table(const char *table)
{
	struct mounts mounts = { 0 };

	/* "ID PARENT MAJOR:MINOR ROOT PLACE OPTIONS... - TYPE SOURCE OPTIONS" */
	VEC_EACH(line, str_lines(table)) {
		struct strv fields = str_split(line, " "), rest = str_split(strstr(line, " - "), " ");

		if (fields.n > 5 && rest.n > 2)
			VEC_PUSH(mounts,
				 { fields.at[2], fields.at[4], rest.at[1], rest.at[2],
				   streq(str_until(fields.at[5], ","), "ro"), fields.at[3], rest.at[rest.n - 1] });
	}
	return mounts;
}

struct mounts mounts_list(struct host *host)
{
	struct fs_file file;

	FOREACH_WORD(path, WORDS("/proc/1/mountinfo", "/proc/self/mountinfo"))
		if (host_has(host, HAS_BOOTED) && fs_read(host, path, MAX_TABLE_SIZE, &file) == 0)
			return parse_table(file.text);
	return (struct mounts){ 0 };
}

struct mounts mounts_of_caller(struct host *host)
{
	struct fs_file file;

	if (!host->cache.mounts &&
	    fs_check(host, "/proc/self/mountinfo", fs_read(host, "/proc/self/mountinfo", MAX_TABLE_SIZE, &file))) {
		struct mounts mounts = parse_table(file.text);

		host->cache.mounts = mem_copy(&mounts, sizeof(mounts));
	}
	return host->cache.mounts ? *host->cache.mounts : (struct mounts){ 0 };
}

struct mount mount_holding(struct host *host, const char *path)
{
	const char *real = str_fmt("%s/", str_or(fs_realpath(host, path), path));
	struct mount found = { 0 };

	/* Of two mounts in one place, the later covers the earlier. */
	VEC_FOREACH(mount, mounts_list(host))
		if ((streq(mount->place, "/") || str_after(real, str_fmt("%s/", mount->place))) &&
		    strlen(mount->place) >= strlen(str_or(found.place, "")))
			found = *mount;
	return found;
}
