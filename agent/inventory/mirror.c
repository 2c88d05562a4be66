#include "inventory/mirror.h"

#include <fcntl.h>

#include "host/fs/fs.h"
#include "util/io.h"

#define MAX_DEPTH 256

static void check(struct mirror *mirror, const char *path, int result)
{
	if (result < 0 && result != -EEXIST && !mirror->failure)
		mirror->failure = str_fmt("cannot write %s: %s", host_path(&mirror->to, path), errno_text(result));
}

/* Resolves the path, and copies each link and directory on the way. The root is spelt "". */
static const char *follow(struct mirror *mirror, const char *path, unsigned depth)
{
	const char *real = map_get(&mirror->real_paths, path), *name = path_base(path), *dir, *link;

	if (real || !*path || depth > MAX_DEPTH)
		return str_or(real, path);
	dir = follow(mirror, str_slice(path, (size_t)(strrchr(path, '/') - path)), depth + 1);
	if (streq(name, ".."))
		return *dir ? str_slice(dir, (size_t)(strrchr(dir, '/') - dir)) : dir;
	if (!*name || streq(name, "."))
		return dir;

	real = path_join(dir, name);
	map_set(&mirror->real_paths, path, (void *)real); /* stored early, to end a loop of links */
	if (fs_readlink(mirror->from, real, &link) == 0) {
		check(mirror, real, fs_symlink(&mirror->to, real, link));
		real = follow(mirror, link[0] == '/' ? link : path_join(dir, link), depth + 1);
		map_set(&mirror->real_paths, path, (void *)real);
	} else if (fs_is_dir(mirror->from, real)) {
		CLEANUP_CLOSE int fd = fs_make_dirs(&mirror->to, real);

		check(mirror, real, fd);
	}
	return real;
}

const char *mirror_path(struct mirror *mirror, const char *path)
{
	return follow(mirror, path, 0);
}

void mirror_file(struct mirror *mirror, const char *path, const char *content, size_t size, mode_t mode)
{
	const char *real = mirror_path(mirror, path);
	CLEANUP_CLOSE int dir = mirror->failure ? -ECANCELED : fs_make_dirs(&mirror->to, path_dir(real));
	CLEANUP_CLOSE int fd =
		dir < 0 ? -1 : openat(dir, path_base(real), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0666);
	int r = dir < 0 ? dir : -errno;

	if (fd >= 0)
		r = io_write_all(fd, content, size);
	mirror->files += r == 0;
	check(mirror, path, r);
}
