#include "profile/constraint.h"

#include "util/number.h"

struct constraint constraint_exact(const char *value)
{
	return (struct constraint){ .one_of = strv_from(WORDS(value)) };
}

struct constraint constraint_map(const struct constraint *constraint,
				 const char *(*map)(const char *value, const void *context), const void *context)
{
	struct constraint mapped = {
		.min = constraint->min ? map(constraint->min, context) : NULL,
		.max = constraint->max ? map(constraint->max, context) : NULL,
	};

	VEC_EACH(value, constraint->one_of)
		VEC_PUSH(mapped.one_of, map(value, context));
	return mapped;
}

/* This runs for each pair of candidate values, so it avoids allocating from the pool. */
static bool tokens_equal(const char *a, size_t a_length, const char *b, size_t b_length)
{
	char left[32] = "", right[32] = "";
	int order;

	if (a_length == b_length && memcmp(a, b, a_length) == 0)
		return true;
	return a_length < sizeof(left) && b_length < sizeof(right) &&
	       number_compare(memcpy(left, a, a_length), memcpy(right, b, b_length), &order) && order == 0;
}

bool values_equal(const char *a, const char *b)
{
	if (!a || !b)
		return a == b;
	while (*a || *b) {
		size_t a_length, b_length;

		a += strspn(a, " \t");
		b += strspn(b, " \t");
		a_length = strcspn(a, " \t");
		b_length = strcspn(b, " \t");
		if (!tokens_equal(a, a_length, b, b_length))
			return false;
		a += a_length;
		b += b_length;
	}
	return true;
}

bool value_is_numbers(const char *value)
{
	struct strv tokens = str_split(value, BLANKS);
	int order;

	VEC_EACH(token, tokens)
		if (!number_compare(token, token, &order))
			return false;
	return tokens.n > 0;
}

/*
 * Moves each token that is past the bound to the bound. side is -1 for a minimum and 1 for a maximum. If the bound has
 * fewer tokens than the value, the rest stay as they are.
 */
static const char *clamp(const char *value, const char *bound, int side)
{
	struct strv tokens, limits;
	int order;

	if (!bound || !value)
		return str_or(value, bound);
	tokens = str_split(value, BLANKS);
	limits = str_split(bound, BLANKS);
	if (tokens.n < limits.n)
		return bound;
	for (size_t i = 0; i < limits.n; i++)
		if (!number_compare(tokens.at[i], limits.at[i], &order) || order == side)
			tokens.at[i] = limits.at[i];
	return strv_join(tokens, " ");
}

bool constraint_holds(const struct constraint *constraint, const char *value)
{
	VEC_EACH(wanted, constraint->one_of)
		if (values_equal(wanted, value))
			return true;
	return value && constraint->one_of.n == 0 && values_equal(clamp(value, constraint->min, -1), value) &&
	       values_equal(clamp(value, constraint->max, 1), value);
}

static bool all_hold(struct constraints all, const char *value)
{
	VEC_EACH(constraint, all)
		if (!constraint_holds(constraint, value))
			return false;
	return true;
}

struct strv constraints_solve(struct constraints all, const char *current)
{
	struct strv candidates = { 0 }, solutions = { 0 };

	VEC_EACH(constraint, all) {
		if (candidates.n == 0)
			candidates = constraint->one_of;
		current = clamp(clamp(current, constraint->min, -1), constraint->max, 1);
	}
	if (candidates.n == 0 && current)
		candidates = strv_from(WORDS(current));
	VEC_EACH(value, candidates)
		if (all_hold(all, value))
			VEC_PUSH(solutions, value);
	return solutions;
}

struct strv constraint_solve(const struct constraint *constraint, const char *current)
{
	return constraints_solve((struct constraints){ .at = &constraint, .n = 1 }, current);
}

bool constraints_meet(const struct constraint *a, const struct constraint *b)
{
	return constraints_solve((struct constraints){ (const struct constraint *[]){ a, b }, 2 }, NULL).n > 0;
}

static const char *shown(const char *value, value_show_fn *show)
{
	return show ? show(value) : value;
}

const char *constraint_describe(const struct constraint *constraint, value_show_fn *show)
{
	struct strv words = { 0 };

	if (constraint->min && constraint->max)
		return str_fmt("%s to %s", shown(constraint->min, show), shown(constraint->max, show));
	if (constraint->min)
		return str_fmt("at least %s", shown(constraint->min, show));
	if (constraint->max)
		return str_fmt("at most %s", shown(constraint->max, show));
	if (constraint->one_of.n == 1)
		return shown(constraint->one_of.at[0], show);
	VEC_EACH(value, constraint->one_of)
		VEC_PUSH(words, shown(value, show));
	return words.n ? str_fmt("one of %s", strv_join(words, ", ")) : NULL;
}
