/* Whole reads and writes on descriptors. All return a negative errno on failure. */
#pragma once

#include <sys/types.h>

#include "util/str.h"

/* Appends until the end of the file. -EFBIG once it holds more than the limit. */
int io_read_all(int fd, size_t limit, struct buf *content);
/* The same, where fstat() has given a size. Once that much has come, it does not ask for more. */
int io_read_sized(int fd, size_t size, size_t limit, struct buf *content);
int io_write_all(int fd, const char *bytes, size_t size);

/*
 * Replaces the file in that directory atomically, through a temporary name beside it. With durable set, the
 * content is on disk before the name is.
 */
int io_replace(int dir_fd, const char *name, const char *temporary, const char *content, mode_t mode, bool durable);

/* Locks the open file against all others, until its last descriptor is closed. -EWOULDBLOCK after that long a wait. */
int io_lock(int fd, unsigned wait_ms);
