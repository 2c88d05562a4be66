/* Sets of CPU or node numbers, of any width. They are values: operations return a new set. */
#pragma once

#include "util/macro.h"

#define CPUSET_MAX 65535U

struct cpuset {
	uint64_t *words;
	size_t n_words;
};

/* "0-3,8". Blank text is the empty set. */
bool cpuset_parse_list(const char *text, struct cpuset *ret);
/* "ff,0000000f": hexadecimal in groups of 32 bits. */
bool cpuset_parse_mask(const char *text, struct cpuset *ret);
const char *cpuset_format(struct cpuset set);

/* Changes the set in place, so use it only on a set under construction. */
void cpuset_add(struct cpuset *set, unsigned cpu);

bool cpuset_has(struct cpuset set, unsigned cpu);
unsigned cpuset_count(struct cpuset set);
/* Returns the lowest member that is at least `from`, or -1. */
int cpuset_next(struct cpuset set, int from);
/* Returns the member with that index, counting from 0. The index must be below cpuset_count(). */
unsigned cpuset_nth(struct cpuset set, unsigned index);

struct cpuset cpuset_and(struct cpuset a, struct cpuset b);
struct cpuset cpuset_or(struct cpuset a, struct cpuset b);
struct cpuset cpuset_minus(struct cpuset a, struct cpuset b);
bool cpuset_within(struct cpuset inner, struct cpuset outer);
bool cpuset_equal(struct cpuset a, struct cpuset b);

static inline bool cpuset_is_empty(struct cpuset set)
{
	return cpuset_next(set, 0) < 0;
}

#define CPUSET_FOREACH(cpu, set) for (int cpu = cpuset_next(set, 0); (cpu) >= 0; (cpu) = cpuset_next(set, (cpu) + 1))
