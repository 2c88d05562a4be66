#include "util/io.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "util/clock.h"

#define ACL_ATTRIBUTE "system.posix_acl_access"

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

/* Returns whether the file has got the model's group and ACL. Only root can give it the owner too. */
static bool take_readers(int fd, struct io_access access)
{
	char *acl = mem_alloc(XATTR_SIZE_MAX);
	ssize_t size = getxattr(access.model, ACL_ATTRIBUTE, acl, XATTR_SIZE_MAX);

	if (fchown(fd, access.owner, access.group) < 0 && fchown(fd, (uid_t)-1, access.group) < 0)
		return false;
	if (size > 0)
		return fsetxattr(fd, ACL_ATTRIBUTE, acl, (size_t)size, 0) == 0;
	/* The folder may have handed down an ACL that the model does not have. */
	return fremovexattr(fd, ACL_ATTRIBUTE) == 0 || errno == ENODATA || errno == EOPNOTSUPP;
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
	if (access.model && !take_readers(fd, access))
		access.mode &= ~(mode_t)S_IRWXG;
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
