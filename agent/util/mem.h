/*
 * hosttune runs for milliseconds and nearly all that it builds is needed until it exits, so memory comes
 * from one pool and is never freed piecemeal. Allocation does not fail: exhaustion ends the process, which
 * the write-ahead journal makes as safe as any other crash.
 */
#pragma once

#include "util/macro.h"

/* Zeroed and suitably aligned. */
void *mem_alloc(size_t size) __attribute__((returns_nonnull, malloc));
void *mem_copy(const void *from, size_t size) __attribute__((returns_nonnull));
void *mem_grow(void *array, size_t count, size_t *capacity, size_t element_size) __attribute__((returns_nonnull));

/* Frees the whole pool. For callers that loop, such as fuzzers. */
void mem_reset(void);

/* The handler reports exhaustion without allocating, and exits. */
void mem_on_exhaustion(void (*handler)(void));
void mem_exhausted(void) __attribute__((noreturn));

/* malloc() that does not fail, for libraries that free() what they take. */
void *mem_malloc(size_t size) __attribute__((returns_nonnull, malloc));

#define NEW(type) ((type *)mem_alloc(sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem_alloc(sizeof(type) * (count)))
#define NEW_FROM(type, ...) ((type *)mem_copy(&(type){ __VA_ARGS__ }, sizeof(type)))

/* A growing array in the pool. Pushing may move its elements. */
#define VEC(type)                \
	struct {                 \
		type *at;        \
		size_t n;        \
		size_t capacity; \
	}

#define VEC_PUSH(vec, ...)                                                                       \
	do {                                                                                     \
		__typeof__(*(vec).at) pushed = __VA_ARGS__;                                      \
		(vec).at = mem_grow((void *)(vec).at, (vec).n, &(vec).capacity, sizeof(pushed)); \
		(vec).at[(vec).n++] = pushed;                                                    \
	} while (0)

#define VEC_FOREACH(p, vec) for (__typeof__(*(vec).at) *p = (vec).at; (p) && (p) < (vec).at + (vec).n; (p)++)

/* For arrays of pointers or numbers: the elements themselves. */
#define VEC_EACH(x, vec)                                      \
	for (__typeof__(*(vec).at) *x##_at = (vec).at, x = 0; \
	     x##_at && x##_at < (vec).at + (vec).n && ((x) = *x##_at, true); x##_at++)

#define VEC_SORT(vec, compare)                                                \
	do {                                                                  \
		if ((vec).n > 1)                                              \
			qsort((vec).at, (vec).n, sizeof(*(vec).at), compare); \
	} while (0)
