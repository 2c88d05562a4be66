/* Resolves the settings that TuneD accepts side by side, but that conflict in a hosttune profile. */
#include <fnmatch.h>

#include "engine/engine.h"
#include "import/tuned_reader.h"

#define MAX_CONFLICTS 64

/*
 * In TuneD and sysctl.d, a key is an exception to a glob that covers it. In a profile the two would contradict each
 * other.
 */
static void drop_contradicted_globs(struct tuned *tuned, struct entries entries)
{
	VEC_EACH(glob, entries) {
		if (!glob->name || glob->excluded || glob->name[0] != '/' || !strpbrk(glob->name, "*?["))
			continue;
		VEC_EACH(entry, entries) {
			if (!glob->key || entry->excluded || entry->key != glob->key ||
			    fnmatch(glob->name, entry->name, FNM_PATHNAME) != 0 ||
			    streq(entry_want(entry), entry_want(glob)))
				continue;
			tuned_lose(tuned, glob->origin,
				   str_fmt("%s is an exception to this glob, which a profile cannot have; name the "
					   "others one by one",
					   entry->setting));
			glob->key = NULL;
		}
	}
}

/*
 * Whether some entries cannot hold together in the order in which they are printed. The error names the entry that
 * loses. That is the earlier one, as in TuneD, unless only the order is at fault: of some boot arguments the kernel
 * heeds the first use.
 */
static bool find_conflict(struct entries entries, struct error *error)
{
	struct entries latest_first = { 0 };
	struct error at_earlier;

	if (engine_validate(&(struct profile){ .entries = entries }, error) == 0)
		return false;
	for (size_t i = entries.n; i-- > 0;)
		VEC_PUSH(latest_first, entries.at[i]);
	if (engine_validate(&(struct profile){ .entries = latest_first }, &at_earlier) < 0)
		*error = at_earlier;
	return true;
}

struct entries conflicts_resolve(struct tuned *tuned)
{
	drop_contradicted_globs(tuned, merge_finish(tuned->draft));
	for (unsigned conflicts = 0;; conflicts++) {
		struct entries entries = merge_finish(tuned->draft);
		struct error error;

		if (!find_conflict(entries, &error))
			return entries;
		tuned_lose(tuned, error.origin,
			   conflicts < MAX_CONFLICTS ? error.message : "too many lines conflict; none is imported");
		VEC_EACH(entry, entries)
			if (conflicts == MAX_CONFLICTS || entry->origin.column == error.origin.column)
				entry->key = NULL;
	}
}
