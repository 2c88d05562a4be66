/*
 * Finds how another run has affected a profile. Two profiles can reach one resource through different settings, so the
 * comparison is by resource.
 */
#include "engine/engine.h"
#include "engine/slots.h"

/* The other run's resources, as sets of ids. */
struct reach {
	struct map claimed, disturbed;
};

struct tally {
	size_t claims, set;
	bool differs;
};

static void count(struct host *host, const struct member *member, const struct reach *other, struct tally *tally)
{
	const char *id = member->slot->resource.id;

	if (!id || !member->claim->enforce)
		return;
	tally->claims++;
	if (!map_get(&other->claimed, id) && !map_get(&other->disturbed, id))
		return;
	if (!member->slot->inspected)
		slot_inspect(host, member->slot);
	tally->differs |= member->now.verdict == VERDICT_DIFFERS || member->now.verdict == VERDICT_UNKNOWN;
	tally->set += map_get(&other->claimed, id) != NULL;
}

const enum overlap *engine_overlaps(struct host *host, const struct profile *profile, const struct outcome *other)
{
	enum overlap *overlaps = NEW_ARRAY(enum overlap, profile->entries.n);
	struct reach reach = { 0 };

	VEC_EACH(id, other->claimed)
		map_add(&reach.claimed, id);
	VEC_EACH(id, other->disturbed)
		map_add(&reach.disturbed, id);
	host_forget(host);
	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++) {
		struct members members = layout_build(host, profile, (struct selection){ 0 }, phase).members;
		size_t next = 0;

		/* The members are in the order of their entries. */
		for (size_t i = 0; i < profile->entries.n; i++) {
			struct tally tally = { 0 };

			for (; next < members.n && members.at[next]->claim->entry == profile->entries.at[i]; next++)
				count(host, members.at[next], &reach, &tally);
			if (tally.differs)
				overlaps[i] = OVERLAP_DIFFERS;
			else if (tally.claims > 0 && tally.set == tally.claims)
				overlaps[i] = OVERLAP_HOLDS;
		}
	}
	return overlaps;
}
