#include "settings/versions.h"

/* As far as the wanted one goes. A longer part is a larger one, which suits decimal and hexadecimal alike. */
static int compare(const char *version, const char *wanted)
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
		if (compare(version, value) == 0)
			return true;
	return wanted->one_of.n == 0 && (!wanted->min || compare(version, wanted->min) >= 0) &&
	       (!wanted->max || compare(version, wanted->max) <= 0);
}

const char *refuse_empty_range(const struct entry *entry)
{
	const struct constraint *range = &entry->constraint;

	return range->min && range->max && compare(range->min, range->max) > 0 ? "no version lies from min to max" :
										 NULL;
}
