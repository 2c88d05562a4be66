/*
 * Nearly all that a command builds is needed until it exits (long ones use mem_release()), so memory comes
 * from one pool and is never freed piecemeal. Allocation does not fail: exhaustion ends the process, which
 * the write-ahead journal makes as safe as any other crash.
 */
#pragma once

#include "util/macro.h"

/* Zeroed and suitably aligned. */
void *mem_alloc(size_t size) __attribute__((returns_nonnull, malloc));
void *mem_copy(const void *from, size_t size) __attribute__((returns_nonnull));
void *mem_reserve(void *array, size_t count, size_t *capacity, size_t wanted, size_t element_size);
void *mem_grow(void *array, size_t count, size_t *capacity, size_t element_size) __attribute__((returns_nonnull));

/*
 * A mark is a point in the pool's life; { 0 } is its start. mem_release() frees all that was allocated since the mark,
 * and may be called again with the same mark.
 */
struct mem_mark {
	const struct block *block;
	size_t used;
};

struct mem_mark mem_mark(void);
size_t mem_used_since(struct mem_mark mark);
void mem_release(struct mem_mark mark);

/*
 * Scratch memory, for short work that is done often: all that is allocated after MEM_SCRATCH() is freed where its scope
 * ends. So such work must not grow an older array or map, nor call a function that caches its result in the host.
 */
struct mem_scratch {
	struct mem_mark mark;
	char *spare;
	size_t spare_size;
};

struct mem_scratch mem_scratch_begin(void);
void mem_scratch_end(const struct mem_scratch *scratch);
/* Like mem_scratch_end(), but returns a copy of the text that survives. The text may be NULL. */
char *mem_scratch_keep(const struct mem_scratch *scratch, const char *text);

#define MEM_SCRATCH() UNUSED CLEANUP(mem_scratch_end) const struct mem_scratch scratch = mem_scratch_begin()

/* The handler reports exhaustion without allocating, and exits. */
void mem_on_exhaustion(void (*handler)(void));
void mem_exhausted(void) __attribute__((noreturn));

/* malloc() that does not fail, for libraries that free() what they take. */
void *mem_malloc(size_t size) __attribute__((returns_nonnull, malloc));

#define NEW(type) ((type *)mem_alloc(sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem_alloc(sizeof(type) * (count)))
#define NEW_FROM(type, ...) ((type *)mem_copy(&(type){ __VA_ARGS__ }, sizeof(type)))

/* A growing array in the pool, as "struct name". Pushing may move its elements. */
#define VEC_NAMED(name, type)    \
	struct name {            \
		type *at;        \
		size_t n;        \
		size_t capacity; \
	}
/* The same, for a member or a variable whose type needs no name. */
#define VEC(type) VEC_NAMED(, type)

#define VEC_PUSH(vec, ...)                                                                       \
	do {                                                                                     \
		__typeof__(*(vec).at) pushed = __VA_ARGS__;                                      \
		(vec).at = mem_grow((void *)(vec).at, (vec).n, &(vec).capacity, sizeof(pushed)); \
		(vec).at[(vec).n++] = pushed;                                                    \
	} while (0)

/* Makes room for `count` elements in all, so that a large array is not copied as it grows. */
#define VEC_RESERVE(vec, count) ((vec).at = mem_reserve((vec).at, (vec).n, &(vec).capacity, count, sizeof(*(vec).at)))

/* The first element, with *end set past the last. */
#define VEC_BOUNDS(vec, end)                                             \
	({                                                               \
		__auto_type bounded = (vec);                             \
		(end) = bounded.n ? bounded.at + bounded.n : bounded.at; \
		bounded.at;                                              \
	})

/*
 * Loops over pointers to the elements. This and VEC_EACH() evaluate the array once, so it can be a call. They do not
 * reach elements that are pushed meanwhile.
 */
#define VEC_FOREACH(p, vec) for (__typeof__(*(vec).at) *p##_end, *p = VEC_BOUNDS(vec, p##_end); (p) != p##_end; (p)++)

/* Loops over the elements themselves, in an array of pointers or numbers. */
#define VEC_EACH(x, vec)                                                                \
	for (__typeof__(*(vec).at) *x##_end, *x##_at = VEC_BOUNDS(vec, x##_end), x = 0; \
	     x##_at != x##_end && ((x) = *x##_at, true); x##_at++)

#define VEC_SORT(vec, compare)                                                \
	do {                                                                  \
		if ((vec).n > 1)                                              \
			qsort((vec).at, (vec).n, sizeof(*(vec).at), compare); \
	} while (0)
