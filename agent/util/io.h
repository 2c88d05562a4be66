/* Whole reads and writes on descriptors. All return a negative errno on failure. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "util/str.h"

/* Appends until the end of the file. Returns -EFBIG once the buffer holds more than the limit. */
int io_read_all(int fd, size_t limit, struct buf *content);
/* Like io_read_all(), for a file whose size fstat() has given. It stops once it has read exactly that size. */
int io_read_sized(int fd, size_t size, size_t limit, struct buf *content);
int io_write_all(int fd, const char *bytes, size_t size);

struct io_access {
	mode_t mode;
	const char *model; /* a file whose ACL to take, along with this owner and group; or NULL */
	uid_t owner;
	gid_t group;
};

/*
 * Replaces the file in that directory atomically, through a temporary name beside it. With durable set, the
 * content is on disk before the name is.
 */
int io_replace(int dir_fd, const char *name, const char *temporary, const char *content, struct io_access access,
	       bool durable);

/*
 * Takes an exclusive lock, which lasts until the file's last descriptor is closed. Returns -EWOULDBLOCK if another
 * process still holds the lock after wait_ms.
 */
int io_lock(int fd, unsigned wait_ms);
