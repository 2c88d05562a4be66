/*
 * What a value must be: one of a list, or within bounds. Values are text, compared token by token and as
 * numbers where both tokens are numbers, which is how the kernel's files need it.
 */
#pragma once

#include "util/str.h"

struct constraint {
	struct strv one_of; /* an exact value is a list of one */
	const char *min, *max;
};

VEC_NAMED(constraints, const struct constraint *);

/* Turns a stored value into the profile's words. */
typedef const char *value_show_fn(const char *value);

struct constraint constraint_exact(const char *value);
/* The same constraint on values passed through a function that keeps their order. */
struct constraint constraint_map(const struct constraint *constraint,
				 const char *(*map)(const char *value, const void *context), const void *context);

bool values_equal(const char *a, const char *b);
/* Whether it is one or more numbers, and nothing else. */
bool value_is_numbers(const char *value);
bool constraint_holds(const struct constraint *constraint, const char *value);

/*
 * The values that satisfy all the constraints, in the order to try them. With only bounds, that is the
 * current value moved to the nearer one. Pass NULL for it to learn whether any value would do.
 */
struct strv constraints_solve(struct constraints all, const char *current);
struct strv constraint_solve(const struct constraint *constraint, const char *current);
bool constraints_meet(const struct constraint *a, const struct constraint *b);

/* "8M", "at least 262144", "one of a, b" */
const char *constraint_describe(const struct constraint *constraint, value_show_fn *show);
