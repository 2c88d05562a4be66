/* Path lookup that cannot leave a host's root. */
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "host/fs/fs.h"
#include "util/json.h"

#define MAX_LINKS 40
#define MAX_DEPTH 128

/* A lookup in progress. Each directory on the way stays open, so ".." never asks the file system. */
struct walk {
	int root_fd;
	int fds[MAX_DEPTH];
	const char *names[MAX_DEPTH];
	size_t depth;
};

static void walk_up_to(struct walk *walk, size_t depth)
{
	while (walk->depth > depth)
		close(walk->fds[--walk->depth]);
}

static void walk_end(struct walk *walk)
{
	walk_up_to(walk, 0);
}

static int walk_fd(const struct walk *walk, size_t depth)
{
	return depth ? walk->fds[depth - 1] : walk->root_fd;
}

/* Takes one step down. If the name is a link to follow, stays put and returns its target. */
static int walk_down(struct walk *walk, const char *name, bool follow, const char **ret_link)
{
	CLEANUP_CLOSE int fd = openat(walk_fd(walk, walk->depth), name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char target[PATH_MAX];
	struct stat info;
	ssize_t length;

	if (fd < 0 || fstat(fd, &info) < 0)
		return -errno;
	if (follow && S_ISLNK(info.st_mode)) {
		length = readlinkat(fd, "", target, sizeof(target));
		if (length < 0)
			return -errno;
		*ret_link = str_slice(target, (size_t)length);
		return 0;
	}
	if (walk->depth == MAX_DEPTH)
		return -ENAMETOOLONG;
	walk->names[walk->depth] = name;
	walk->fds[walk->depth++] = take_fd(&fd);
	return 0;
}

static int walk_path(struct walk *walk, const char *path, bool follow_last)
{
	unsigned links = 0;

	for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
		const char *name = str_until(path, "/"), *link = NULL;
		int r = 0;

		path += strlen(name);
		if (streq(name, ".."))
			walk_up_to(walk, walk->depth ? walk->depth - 1 : 0);
		else if (!streq(name, "."))
			r = walk_down(walk, name, follow_last || *path, &link);
		if (r < 0)
			return r;
		if (!link)
			continue;
		if (++links > MAX_LINKS)
			return -ELOOP;
		if (link[0] == '/')
			walk_up_to(walk, 0);
		path = str_fmt("%s%s", link, path);
	}
	return 0;
}

static int open_by_walking(struct host *host, const char *path, int flags)
{
	CLEANUP(walk_end) struct walk walk = { .root_fd = host->root_fd };
	int fd, r = walk_path(&walk, path, !(flags & O_NOFOLLOW));

	if (r < 0)
		return r;
	if (walk.depth == 0)
		fd = openat(walk.root_fd, ".", flags);
	else
		fd = openat(walk_fd(&walk, walk.depth - 1), walk.names[walk.depth - 1], flags | O_NOFOLLOW);
	return fd < 0 ? -errno : fd;
}

void resolve_note(struct host *host, const char *path, bool is_named)
{
	if (host->trace && (is_named || !json_object_get(host->trace, path)))
		json_object_set_nocheck(host->trace, path, json_boolean(is_named));
}

int resolve_open(struct host *host, const char *path, int flags)
{
	struct open_how how = { .flags = (unsigned)flags | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd;

	resolve_note(host, path, true);
	flags |= O_CLOEXEC;
	if (!host_has(host, HAS_FILES))
		return -ENOENT;
	if (host_has(host, HAS_OUR_ROOT)) {
		fd = openat(AT_FDCWD, path, flags);
		return fd < 0 ? -errno : fd;
	}
	fd = (int)syscall(SYS_openat2, host->root_fd, path, &how, sizeof(how));
	if (fd >= 0)
		return fd;
	/* openat2() is refused before Linux 5.6 and behind some seccomp filters. EAGAIN: a rename raced with "..". */
	return errno == ENOSYS || errno == EPERM || errno == EAGAIN ? open_by_walking(host, path, flags) : -errno;
}

const char *fs_realpath(struct host *host, const char *path)
{
	CLEANUP(walk_end) struct walk walk = { .root_fd = host->root_fd };

	resolve_note(host, path, true);
	if (host_has(host, HAS_OUR_ROOT)) {
		char *real = realpath(path, NULL);
		const char *copy = fs_check(host, path, real ? 0 : -errno) ? str_copy(real) : NULL;

		free(real);
		return copy;
	}
	if (!host_has(host, HAS_FILES) || !fs_check(host, path, walk_path(&walk, path, true)))
		return NULL;
	return str_fmt("/%s", strv_join((struct strv){ .at = walk.names, .n = walk.depth }, "/"));
}
