#include "convert/diff.h"

#include "util/number.h"

#define TOLERANCE 50 /* one part in that many */

struct differ {
	struct differences differences;
	struct map by_key;
};

static bool are_close(const char *a, const char *b)
{
	struct strv left = str_split(a, " "), right = str_split(b, " ");
	uint64_t x, y;

	for (size_t i = 0; i < left.n; i++)
		if (left.n != right.n || !number_parse(left.at[i], &x) || !number_parse(right.at[i], &y) ||
		    MAX(x, y) - MIN(x, y) > MAX(x, y) / TOLERANCE)
			return false;
	return left.n > 0;
}

/* Targets that differ in the same way share a line. */
static void compare_values(struct differ *differ, const struct property *property, const char *target, const char *a,
			   const char *b)
{
	struct difference *difference;
	const char *key;

	if (streq(a, b) || (a && b && property->approximate && are_close(a, b)))
		return;
	key = str_fmt("%s\n%s\n%s", property->name, str_or(a, ""), str_or(b, ""));
	difference = map_get(&differ->by_key, key);
	if (!difference) {
		difference = NEW_FROM(struct difference, .name = property->name, .values = { a, b });
		map_set(&differ->by_key, key, difference);
		VEC_PUSH(differ->differences, difference);
	}
	if (*target)
		VEC_PUSH(difference->targets, target);
}

/* Twins in a cloud have their devices at different addresses, so equally many pair up in order. */
static void compare_readings(struct differ *differ, const struct property *a, const struct property *b)
{
	struct map by_target = { 0 };

	VEC_FOREACH(reading, b->readings)
		map_set(&by_target, reading->target, reading);
	for (size_t i = 0; i < a->readings.n; i++) {
		const struct reading *reading = &a->readings.at[i];
		const struct reading *twin =
			a->readings.n == b->readings.n ? &b->readings.at[i] : map_get(&by_target, reading->target);

		/* A count shows the rest. */
		if (twin)
			compare_values(differ, a, reading->target, reading->value, twin->value);
	}
}

static void compare_properties(struct differ *differ, const struct property *a, const struct property *b)
{
	bool in_a = a && a->readings.n > 0, in_b = b && b->readings.n > 0;
	const struct property *only = in_a ? a : b;

	if ((a && a->unknown) || (b && b->unknown))
		return;
	if (in_a && in_b)
		compare_readings(differ, a, b);
	else if (only && !only->optional)
		VEC_FOREACH(reading, only->readings)
			compare_values(differ, only, reading->target, in_a ? reading->value : NULL,
				       in_a ? NULL : reading->value);
}

struct differences diff_inventories(const struct inventory *first, const struct inventory *second)
{
	struct differ differ = { 0 };

	VEC_EACH(property, first->properties)
		compare_properties(&differ, property, map_get(&second->by_name, property->name));
	VEC_EACH(property, second->properties)
		if (!map_get(&first->by_name, property->name))
			compare_properties(&differ, NULL, property);
	return differ.differences;
}
