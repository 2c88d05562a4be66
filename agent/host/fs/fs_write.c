#include <fcntl.h>
#include <stdio.h>

#include "host/fs/fs.h"
#include "util/io.h"

int fs_open_to_write(struct host *host, const char *path)
{
	return fs_open(host, path, O_WRONLY, NULL);
}

int fs_write_value(struct host *host, int fd, const char *value)
{
	const char *line = str_fmt("%s\n", value);
	size_t length = strlen(line);
	ssize_t written = write(fd, line, length);

	if (written < 0)
		return -errno;
	/*
	 * In a tree, a plain file stands in for the kernel's, and must be cut to the new length. Opening it with
	 * O_TRUNC would lose its value if the write were refused.
	 */
	if (!host_has(host, HAS_REAL_KERNEL) && ftruncate(fd, written) < 0)
		return -errno;
	return (size_t)written < length - 1 ? -EMSGSIZE : 0;
}

int fs_write(struct host *host, const char *path, const char *value)
{
	CLEANUP_CLOSE int fd = fs_open_to_write(host, path);

	return fd < 0 ? fd : fs_write_value(host, fd, value);
}

int fs_make_dirs(struct host *host, const char *path)
{
	CLEANUP_CLOSE int parent = -1;
	int fd = fs_open_dir(host, path);

	if (fd != -ENOENT || streq(path, "/"))
		return fd;
	parent = fs_make_dirs(host, path_dir(path));
	if (parent < 0)
		return parent;
	if (mkdirat(parent, path_base(path), 0755) < 0 && errno != EEXIST)
		return -errno;
	return fs_open_dir(host, path);
}

/* The name is hidden, and lacks the suffix that would make systemd or PAM read the file. */
static const char *temporary_name(const char *path)
{
	return str_fmt(".%s.new", path_base(path));
}

/*
 * Syncs the folder after a change under /etc. The change stands even if the sync fails, so `result` is
 * returned as is.
 */
static int sync_configuration(struct host *host, const char *path, int result)
{
	if (result == 0 && str_after(path, "/etc/"))
		fs_sync_dir(host, path_dir(path));
	return result;
}

int fs_replace(struct host *host, const char *path, const char *content, mode_t mode)
{
	CLEANUP_CLOSE int dir = fs_make_dirs(host, path_dir(path));

	if (dir < 0)
		return dir;
	return sync_configuration(host, path,
				  io_replace(dir, path_base(path), temporary_name(path), content,
					     (struct io_access){ mode }, !str_after(path, "/run/")));
}

int fs_overwrite(struct host *host, const char *path, const char *content)
{
	CLEANUP_CLOSE int fd = fs_open_to_write(host, path);
	int r = fd < 0 ? fd : io_write_all(fd, content, strlen(content));

	return r >= 0 && fsync(fd) < 0 ? -errno : r;
}

static int remove_entry(struct host *host, const char *dir_path, const char *name, int flags)
{
	CLEANUP_CLOSE int dir = fs_open_dir(host, dir_path);
	int r = dir < 0 ? dir : unlinkat(dir, name, flags) < 0 ? -errno : 0;

	return r == -ENOENT ? 0 : r;
}

void fs_tidy(struct host *host, const char *path)
{
	remove_entry(host, path_dir(path), temporary_name(path), 0);
}

int fs_remove(struct host *host, const char *path)
{
	fs_tidy(host, path);
	return sync_configuration(host, path, remove_entry(host, path_dir(path), path_base(path), 0));
}

int fs_remove_dir(struct host *host, const char *path)
{
	return remove_entry(host, path_dir(path), path_base(path), AT_REMOVEDIR);
}

int fs_symlink(struct host *host, const char *path, const char *target)
{
	CLEANUP_CLOSE int dir = fs_make_dirs(host, path_dir(path));

	if (dir < 0)
		return dir;
	return sync_configuration(host, path, symlinkat(target, dir, path_base(path)) < 0 ? -errno : 0);
}

int fs_set_mode(struct host *host, const char *path, mode_t mode)
{
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, NULL);

	if (fd < 0)
		return fd;
	return fchmod(fd, mode) < 0 ? -errno : 0;
}

int fs_sync_dir(struct host *host, const char *path)
{
	CLEANUP_CLOSE int fd = resolve_open(host, path, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return fd;
	/* A read-only file system, such as squashfs, has no means to sync and no need. */
	return fsync(fd) < 0 && errno != EINVAL ? -errno : 0;
}

int fs_sync_all(struct host *host, const char *path)
{
	CLEANUP_CLOSE int fd = resolve_open(host, path, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return fd;
	return syncfs(fd) < 0 ? -errno : 0;
}

int fs_open_or_create(struct host *host, const char *path, mode_t mode)
{
	CLEANUP_CLOSE int dir = fs_make_dirs(host, path_dir(path));
	CLEANUP_CLOSE int fd = -1;
	struct stat info;

	if (dir < 0)
		return dir;
	fd = openat(dir, path_base(path), O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, mode);
	if (fd < 0 || fstat(fd, &info) < 0)
		return -errno;
	if (!S_ISREG(info.st_mode))
		return -EBADFD;
	if ((info.st_mode & 0777) != mode && fchmod(fd, mode) < 0)
		return -errno;
	return take_fd(&fd);
}

int fs_rename(struct host *host, const char *path, const char *new_name)
{
	CLEANUP_CLOSE int dir = fs_open_dir(host, path_dir(path));

	if (dir < 0)
		return dir;
	return renameat(dir, path_base(path), dir, new_name) < 0 ? -errno : 0;
}
