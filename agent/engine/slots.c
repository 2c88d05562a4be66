#include "engine/slots.h"

#include "settings/setting.h"

static struct slot *slot_for(struct layout *layout, struct map *by_id, const struct claim *claim)
{
	/* Ids differ in shape from kind to kind. A claim that may not apply at all must not constrain the others. */
	const char *id = claim->entry->undecided ? NULL : claim->resource.id;
	struct slot *slot = id ? map_get(by_id, id) : NULL;

	if (slot)
		return slot;
	slot = NEW_FROM(struct slot, .resource = claim->resource);
	VEC_PUSH(layout->slots, slot);
	if (id)
		map_set(by_id, id, slot);
	return slot;
}

struct layout layout_build(struct host *host, const struct profile *profile, struct strv only, enum phase phase)
{
	struct layout layout = { 0 };
	struct map by_id = { 0 };

	VEC_EACH(entry, profile->entries) {
		struct claims claims;

		if (setting_of(entry->key)->phase != phase || !setting_is_selected(only, entry->setting))
			continue;
		claims = setting_expand(host, profile, entry);
		VEC_EACH(claim, claims) {
			struct member *member =
				NEW_FROM(struct member, .claim = claim, .slot = slot_for(&layout, &by_id, claim));

			VEC_PUSH(member->slot->members, member);
			VEC_PUSH(layout.members, member);
		}
	}
	return layout;
}

static struct constraints constraints_of(struct members members)
{
	struct constraints all = { 0 };

	VEC_EACH(member, members)
		VEC_PUSH(all, &member->claim->constraint);
	return all;
}

static int report_conflict(const struct slot *slot, size_t last, struct error *error)
{
	const struct claim *claim = slot->members.at[last]->claim;
	struct strv others = { 0 };

	for (size_t i = 0; i < last; i++) {
		const struct claim *other = slot->members.at[i]->claim;

		VEC_PUSH(others, str_fmt("%s (%s, at %s)", other->entry->setting, other->want,
					 origin_format(other->entry->origin)));
	}
	return error_at(error, claim->entry->origin,
			"%s (%s) cannot hold together with %s: they are the same thing, %s", claim->entry->setting,
			claim->want, strv_join(others, " and "), slot->resource.id);
}

int layout_check(const struct layout *layout, struct error *error)
{
	VEC_EACH(slot, layout->slots) {
		struct constraints some;

		if (slot->members.n < 2)
			continue;
		some = constraints_of(slot->members);
		if (constraints_solve(some, NULL).n > 0)
			continue;
		for (some.n = 2; constraints_solve(some, NULL).n > 0;)
			some.n++;
		return report_conflict(slot, some.n - 1, error);
	}
	return 0;
}

void slot_inspect(struct host *host, struct slot *slot)
{
	slot->reading = resource_read(host, &slot->resource);
	if (!slot->inspected || slot->original.verdict != VERDICT_HOLDS)
		slot->original = slot->reading;
	slot->inspected = true;

	VEC_EACH(member, slot->members) {
		member->now = claim_judge(host, member->claim, slot->reading);
		if (!member->was_off &&
		    (member->now.verdict == VERDICT_DIFFERS || member->now.verdict == VERDICT_PENDING)) {
			member->before = member->now;
			member->was_off = true;
		}
	}
}

const struct member *slot_offender(const struct slot *slot)
{
	VEC_EACH(member, slot->members)
		if (member->claim->enforce && member->now.verdict == VERDICT_DIFFERS)
			return member;
	return NULL;
}

bool slot_is_out_of_reach(const struct host *host, const struct slot *slot)
{
	return slot->resource.kind->live_writer && host->mode != HOST_LIVE;
}

struct strv slot_fixes(struct host *host, struct slot *slot)
{
	const struct member *offender = slot_offender(slot);
	struct strv none = { 0 };

	if (!offender || !slot->resource.kind->write || slot->immovable || slot->obstacle ||
	    slot_is_out_of_reach(host, slot))
		return none;
	slot->obstacle = slot->reading.refusal;
	VEC_EACH(member, slot->members)
		if (!slot->obstacle && member->claim->enforce && member->claim->veto)
			slot->obstacle = member->claim->veto(host, member->claim);
	slot->obstacle = str_or(host_take_fault(host), slot->obstacle);
	if (slot->obstacle)
		return none;
	return offender->claim->judge ? offender->now.fixes :
					constraints_solve(constraints_of(slot->members), slot->reading.state);
}
