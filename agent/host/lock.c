#include "host/lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include "host/fs.h"
#include "util/clock.h"

#define LOCK_NAME "lock"

static int open_lock(struct host *host)
{
	CLEANUP_CLOSE int dir = fs_make_dirs(host, STATE_DIR);
	CLEANUP_CLOSE int fd = -1;
	struct stat info;

	if (dir < 0)
		return dir;
	fd = openat(dir, LOCK_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
	if (fd < 0 || fstat(fd, &info) < 0)
		return -errno;
	if (!S_ISREG(info.st_mode))
		return -EBADFD;
	if ((info.st_mode & 077) && fchmod(fd, 0600) < 0)
		return -errno;
	return take_fd(&fd);
}

int lock_take(struct host *host, struct error *error)
{
	const char *path = host_path(host, STATE_DIR "/" LOCK_NAME);
	uint64_t deadline = clock_now_ms() + host->timeout_ms;
	CLEANUP_CLOSE int fd = open_lock(host);

	if (fd < 0)
		return error_set(error, EXIT_TROUBLE, "cannot open %s: %s%s; nothing was changed", path, errno_text(fd),
				 fd == -EACCES && geteuid() != 0 ? " (run it as root)" : "");
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK && errno != EINTR)
			return error_set(error, EXIT_TROUBLE, "cannot lock %s: %s", path, errno_text(errno));
		if (clock_ms_until(deadline) == 0)
			return error_set(
				error, EXIT_TROUBLE,
				"timed out waiting for %s: another hosttune is writing; try again, or raise --timeout",
				path);
		clock_sleep_ms(10);
	}
	return take_fd(&fd);
}
