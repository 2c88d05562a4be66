#include "util/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "util/clock.h"

int io_read_all(int fd, size_t limit, struct buf *content)
{
	return io_read_sized(fd, 0, limit, content);
}

int io_read_sized(int fd, size_t size, size_t limit, struct buf *content)
{
	char chunk[16384];

	if (size > sizeof(chunk) && size <= limit)
		content->text = mem_reserve(content->text, content->length, &content->capacity, size + 1, 1);
	for (;;) {
		ssize_t got = read(fd, chunk, sizeof(chunk));

		if (got == 0)
			return 0;
		if (got < 0 && errno != EINTR)
			return -errno;
		if (got > 0)
			buf_add_bytes(content, chunk, (size_t)got);
		if (content->length > limit)
			return -EFBIG;
		if (got > 0 && content->length == size)
			return 0;
	}
}

int io_write_all(int fd, const char *bytes, size_t size)
{
	while (size > 0) {
		ssize_t written = write(fd, bytes, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written <= 0)
			return written < 0 ? -errno : -EIO;
		bytes += written;
		size -= (size_t)written;
	}
	return 0;
}

int io_replace(int dir_fd, const char *name, const char *temporary, const char *content, struct io_access access,
	       bool durable)
{
	int fd, r;

	unlinkat(dir_fd, temporary, 0); /* a crash may have left one */
	fd = openat(dir_fd, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -errno;
	r = io_write_all(fd, content, strlen(content));
	if (r == 0 && access.owner && fchown(fd, access.owner->st_uid, access.owner->st_gid) < 0 && errno != EPERM &&
	    errno != EINVAL)
		r = -errno;
	if (r == 0 && (fchmod(fd, access.mode) < 0 || (durable && fsync(fd) < 0)))
		r = -errno;
	if (close(fd) < 0 && r == 0)
		r = -errno;
	if (r == 0 && renameat(dir_fd, temporary, dir_fd, name) < 0)
		r = -errno;
	if (r < 0)
		unlinkat(dir_fd, temporary, 0);
	return r;
}

int io_lock(int fd, unsigned wait_ms)
{
	uint64_t deadline = clock_now_ms() + wait_ms;

	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK || clock_ms_until(deadline) == 0)
			return -errno;
		clock_sleep_ms(1);
	}
	return 0;
}
