#include "settings/advice.h"

#include "util/number.h"

#define COMMON_MAP_COUNT "1048576"

const char *discourage_exact_map_count(const struct entry *entry)
{
	struct strv values = constraint_solve(&entry->constraint, COMMON_MAP_COUNT);

	if (values.n == 0 || constraint_holds(&entry->constraint, COMMON_MAP_COUNT) ||
	    number_or(values.at[0], 0) >= number_or(COMMON_MAP_COUNT, 0))
		return NULL;
	return str_fmt("this lowers it where the distribution ships " COMMON_MAP_COUNT "; write {min: %s}",
		       values.at[0]);
}

const char *discourage_unlimited_stack(const struct entry *entry)
{
	if (!strv_contains(constraint_solve(&entry->constraint, NULL), number_format(UNLIMITED)))
		return NULL;
	return "with an unlimited stack, glibc gives each thread only 2 MiB, which can crash NCCL; give a size, such "
	       "as 64M";
}

const char *discourage_acs_everywhere(const struct entry *entry)
{
	return streq(entry->name, "all") ? "this removes DMA isolation from every device; name gpu and rdma instead" :
					   NULL;
}
