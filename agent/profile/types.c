#include "profile/types.h"

#include <inttypes.h>

#include "util/number.h"

static const char *parse_boolean(UNUSED const struct entry *entry, const char *text, const char **ret_cause)
{
	const char *nearest = str_nearest(text, WORDS("true", "false"));
	bool value;

	if (boolean_parse(text, &value))
		return value ? "1" : "0";
	if (nearest)
		*ret_cause = str_fmt("did you mean '%s'?", nearest);
	return NULL;
}

static const char *show_boolean(const char *value)
{
	return streq(value, "1") ? "true" : streq(value, "0") ? "false" : value;
}

const struct value_type type_boolean = { "boolean", "true or false", parse_boolean, show_boolean, .is_bare = true };

/* The caller has already matched the choices themselves. This only maps YAML's spellings of false to "off". */
static const char *parse_choice(const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	bool value;

	return str_in("off", entry->key->choices) && boolean_parse(text, &value) && !value ? "off" : NULL;
}

const struct value_type type_choice = { "choice", NULL, parse_choice };

static const char *parse_number(const struct entry *entry, const char *text, const char **ret_cause)
{
	const struct key *key = entry->key;
	uint64_t number, most = key->most ? key->most : UNLIMITED - 1;

	if (!number_parse(text + (*text == '+'), &number)) {
		if (strchr(DIGITS, text[0]) && str_only(text, DIGITS ",_' ") && !str_only(text, DIGITS))
			*ret_cause = "write the number without commas or other separators";
		return NULL;
	}
	if (number >= key->least && number <= most)
		return number_format(number);
	*ret_cause = str_fmt("it must be from %" PRIu64 " to %" PRIu64, key->least, most);
	return NULL;
}

const struct value_type type_number = { "number", "a whole number", parse_number, .ordered = true };

static const char *parse_size(UNUSED const struct entry *entry, const char *text, const char **ret_cause)
{
	uint64_t bytes;
	bool bare;

	if (!size_parse(text, &bytes, &bare))
		return NULL;
	if (bare && bytes)
		*ret_cause = "a size needs a unit (K, M, G or T), since PAM would take a bare number as KiB and "
			     "systemd as bytes";
	else if (bytes % 1024)
		*ret_cause = "it must be a whole number of KiB";
	else
		return number_format(bytes);
	return NULL;
}

static const char *show_size(const char *value)
{
	uint64_t bytes;

	if (!number_parse(value, &bytes))
		return value;
	return bytes == UNLIMITED ? "unlimited" : size_format(bytes);
}

const struct value_type type_size = { "size", "a size such as 64G", parse_size, show_size, .ordered = true };

static const char *parse_unlimited(const char *text, const char **ret_cause)
{
	if (is_unlimited_word(text))
		return number_format(UNLIMITED);
	if (str_nearest(text, WORDS("unlimited", "infinity")))
		*ret_cause = "did you mean 'unlimited'?";
	return NULL;
}

static const char *parse_size_limit(const struct entry *entry, const char *text, const char **ret_cause)
{
	return str_or(parse_unlimited(text, ret_cause), parse_size(entry, text, ret_cause));
}

const struct value_type type_size_limit = { "size-limit", "unlimited or a size such as 64G", parse_size_limit,
					    show_size, .ordered = true };

static const char *parse_count_limit(const struct entry *entry, const char *text, const char **ret_cause)
{
	return str_or(parse_unlimited(text, ret_cause), parse_number(entry, text, ret_cause));
}

static const char *show_count(const char *value)
{
	return number_or(value, 0) == UNLIMITED ? "unlimited" : value;
}

const struct value_type type_count_limit = { "count-limit", "unlimited or a whole number", parse_count_limit,
					     show_count, .ordered = true };

/*
 * Compares only as many parts as the wanted version has. Without leading zeros, a longer part is a larger one, in
 * decimal and hexadecimal alike.
 */
static int compare_versions(const char *version, const char *wanted)
{
	struct strv has = str_split(version, ".-"), wants = str_split(wanted, ".-");

	for (size_t i = 0; i < wants.n; i++) {
		const char *a = i < has.n ? has.at[i] + strspn(has.at[i], "0") : "",
			   *b = wants.at[i] + strspn(wants.at[i], "0");
		int order = strlen(a) != strlen(b) ? COMPARE(strlen(a), strlen(b)) : strcasecmp(a, b);

		if (order != 0)
			return order;
	}
	return 0;
}

bool version_holds(const struct constraint *wanted, const char *version)
{
	VEC_EACH(value, wanted->one_of)
		if (compare_versions(version, value) == 0)
			return true;
	return wanted->one_of.n == 0 && (!wanted->min || compare_versions(version, wanted->min) >= 0) &&
	       (!wanted->max || compare_versions(version, wanted->max) <= 0);
}

const char *refuse_empty_range(const struct entry *entry)
{
	const struct constraint *range = &entry->constraint;

	return range->min && range->max && compare_versions(range->min, range->max) > 0 ?
		       "no version lies from min to max" :
		       NULL;
}
