/*
 * A constraint says what a value must be: one of a list, or within bounds. Values are text. They are compared token by
 * token, and as numbers where both tokens are numbers, which is what the kernel's files need.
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
/* Returns a copy with each value and bound passed through map(), which must preserve their order. */
struct constraint constraint_map(const struct constraint *constraint,
				 const char *(*map)(const char *value, const void *context), const void *context);

bool values_equal(const char *a, const char *b);
/* Whether the value is one or more numbers, and nothing else. */
bool value_is_numbers(const char *value);
bool constraint_holds(const struct constraint *constraint, const char *value);

/*
 * Returns the values that satisfy all the constraints, in the order in which to try them. If there are only bounds, the
 * one result is the current value, clamped to them. With a NULL current value, the result is empty only if no value
 * satisfies the constraints.
 */
struct strv constraints_solve(struct constraints all, const char *current);
struct strv constraint_solve(const struct constraint *constraint, const char *current);
/* Whether some value satisfies both constraints. */
bool constraints_meet(const struct constraint *a, const struct constraint *b);

/* Returns "8M", "at least 262144" or "one of a, b"; or NULL for an empty constraint. show may be NULL. */
const char *constraint_describe(const struct constraint *constraint, value_show_fn *show);
