/* Small macros, and the cleanup of descriptors, for all other files. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>
#include <unistd.h>

#define ELEMENTSOF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define UNUSED __attribute__((unused))

/* A NULL-terminated list of strings, written in place. */
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define FOREACH_WORD(word, list) \
	for (const char *const *word##_at = (list), *word; word##_at && ((word) = *word##_at); word##_at++)

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void closep(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define CLEANUP_CLOSE CLEANUP(closep)

/* Hands a descriptor on, so that its cleanup leaves it open. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
