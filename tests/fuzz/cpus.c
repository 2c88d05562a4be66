/* CPU lists and masks. */
#include "fuzz.h"
#include "util/cpuset.h"

static void check(struct cpuset set)
{
	struct cpuset again;
	unsigned count = 0;

	REQUIRE(cpuset_parse_list(cpuset_format(set), &again) && cpuset_equal(set, again));
	CPUSET_FOREACH(cpu, set)
		count++;
	REQUIRE(count == cpuset_count(set));
}

void fuzz(const char *text, UNUSED size_t size)
{
	struct cpuset set;

	if (cpuset_parse_list(text, &set))
		check(set);
	if (cpuset_parse_mask(text, &set))
		check(set);
}
