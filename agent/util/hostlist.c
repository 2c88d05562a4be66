#include <inttypes.h>

#include "util/hostlist.h"
#include "util/map.h"

#define NAME_CHARACTERS LETTERS DIGITS "-_."
#define MAX_DIGITS 18
#define MAX_BRACKETS 8

/* A range such as "001-040". Its numbers are padded with zeros to the width of the first. */
struct range {
	uint64_t first, last;
	int width;
};

static bool parse_range(const char *text, struct range *ret)
{
	const char *first = str_until(text, "-"), *last = str_or(str_after(text + strlen(first), "-"), first);

	*ret = (struct range){ strtoull(first, NULL, 10), strtoull(last, NULL, 10), (int)strlen(first) };
	return str_only(first, DIGITS) && str_only(last, DIGITS) && MAX(strlen(first), strlen(last)) <= MAX_DIGITS &&
	       ret->first <= ret->last;
}

static bool pattern_is_valid(const char *pattern)
{
	for (unsigned brackets = 0; *(pattern += strspn(pattern, NAME_CHARACTERS)); brackets++) {
		struct strv parts = str_split(str_until(pattern + 1, "]"), ", ");
		struct range range;

		if (*pattern != '[' || !strchr(pattern, ']') || parts.n == 0 || brackets == MAX_BRACKETS)
			return false;
		VEC_EACH(part, parts)
			if (!parse_range(part, &range))
				return false;
		pattern = strchr(pattern, ']') + 1;
	}
	return true;
}

/* Splits the list at the commas and blanks that are not in brackets. Returns no patterns if any is not valid. */
static struct strv patterns_of(const char *list)
{
	char *text = str_copy(list);
	bool in_brackets = false;
	struct strv patterns;

	for (char *c = text; *c; c++) {
		in_brackets = *c == '[' || (in_brackets && *c != ']');
		if (!in_brackets && strchr(", ", *c))
			*c = '\n';
	}
	patterns = str_split(text, "\n");
	VEC_EACH(pattern, patterns)
		if (!pattern_is_valid(pattern))
			return (struct strv){ 0 };
	return patterns;
}

bool hostlist_is_valid(const char *list)
{
	return patterns_of(list).n > 0;
}

static bool ranges_have(const char *ranges, const char *digits)
{
	uint64_t number = strtoull(digits, NULL, 10);
	struct range range;

	VEC_EACH(part, str_split(ranges, ", "))
		if (parse_range(part, &range) && number >= range.first && number <= range.last &&
		    streq(str_fmt("%0*" PRIu64, range.width, number), digits))
			return true;
	return false;
}

static bool pattern_has(const char *pattern, const char *name)
{
	size_t plain = strcspn(pattern, "[");

	if (!pattern[plain])
		return strcasecmp(pattern, name) == 0;
	if (strncasecmp(pattern, name, plain) != 0)
		return false;
	name += plain;
	for (size_t digits = MIN(strspn(name, DIGITS), MAX_DIGITS); digits > 0; digits--)
		if (ranges_have(str_until(pattern + plain + 1, "]"), str_slice(name, digits)) &&
		    pattern_has(strchr(pattern, ']') + 1, name + digits))
			return true;
	return false;
}

bool hostlist_has(const char *list, const char *name)
{
	VEC_EACH(pattern, patterns_of(list))
		if (pattern_has(pattern, name))
			return true;
	return false;
}

static bool expand(const char *done, const char *pattern, struct strv *names)
{
	const char *open = strchr(pattern, '[');
	struct range range;

	done = str_fmt("%s%s", done, str_until(pattern, "["));
	if (!open) {
		VEC_PUSH(*names, done);
		return names->n <= HOSTLIST_MAX_NAMES;
	}
	VEC_EACH(part, str_split(str_until(open + 1, "]"), ", "))
		for (parse_range(part, &range); range.first <= range.last; range.first++)
			if (!expand(str_fmt("%s%0*" PRIu64, done, range.width, range.first), strchr(open, ']') + 1,
				    names))
				return false;
	return true;
}

bool hostlist_expand(const char *list, struct strv *names)
{
	struct strv patterns = patterns_of(list);

	VEC_EACH(pattern, patterns)
		if (!expand("", pattern, names))
			return false;
	return patterns.n > 0;
}

/* A name, split into its final digits and the stem before them. */
struct numbered {
	const char *stem, *digits;
};

static int compare_numbered(const void *a, const void *b)
{
	const struct numbered *left = a, *right = b;
	int order = strcmp(left->stem, right->stem);

	if (order == 0)
		order = COMPARE(strlen(left->digits), strlen(right->digits));
	return order != 0 ? order : strcmp(left->digits, right->digits);
}

static bool is_next(const char *first, const char *last, const char *digits)
{
	return streq(str_fmt("%0*llu", (int)strlen(first), strtoull(last, NULL, 10) + 1), digits);
}

/* Folds names that share one stem, and are sorted. */
static const char *fold_stem(const struct numbered *names, size_t count)
{
	struct strv ranges = { 0 };

	for (size_t first = 0, last; first < count; first = last + 1) {
		for (last = first;
		     last + 1 < count && is_next(names[first].digits, names[last].digits, names[last + 1].digits);)
			last++;
		VEC_PUSH(ranges, last > first ? str_fmt("%s-%s", names[first].digits, names[last].digits) :
						names[first].digits);
	}
	return count > 1 ? str_fmt("%s[%s]", names[0].stem, strv_join(ranges, ",")) :
			   str_fmt("%s%s", names[0].stem, names[0].digits);
}

const char *hostlist_fold(struct strv names)
{
	VEC(struct numbered) all = { 0 };
	struct strv parts = { 0 };
	struct map seen = { 0 };

	VEC_EACH(name, names) {
		size_t length = strlen(name), stem = length;

		while (stem > 0 && length - stem < MAX_DIGITS && strchr(DIGITS, name[stem - 1]) &&
		       str_only(name, NAME_CHARACTERS))
			stem--;
		if (map_add(&seen, name))
			VEC_PUSH(all, { str_slice(name, stem), name + stem });
	}
	VEC_SORT(all, compare_numbered);
	for (size_t first = 0, end; first < all.n; first = end) {
		for (end = first + 1;
		     end < all.n && *all.at[first].digits && streq(all.at[end].stem, all.at[first].stem);)
			end++;
		VEC_PUSH(parts, fold_stem(&all.at[first], end - first));
	}
	return strv_join(parts, ",");
}
