#include "engine/slots.h"

#include "resources/kinds.h"
#include "settings/setting.h"
#include "util/number.h"

static struct slot *slot_for(struct layout *layout, struct map *by_id, const struct claim *claim)
{
	/*
	 * Ids of different kinds never collide. A claim that may not apply at all gets a slot of its own, so that it
	 * does not constrain the others.
	 */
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

struct layout layout_build(struct host *host, const struct profile *profile, struct selection selection,
			   enum phase phase)
{
	struct layout layout = { 0 };
	struct map by_id = { 0 }, memo = { 0 };

	VEC_EACH(entry, profile->entries) {
		struct claims claims;

		if (setting_phase(entry->key) != phase || !setting_is_selected(selection.only, entry->setting) ||
		    strv_contains(selection.left_alone, entry->setting))
			continue;
		if (strv_contains(selection.staged, entry->setting))
			claims = setting_at_boot(entry, "enable has already replaced it for the next boot");
		else
			claims = setting_expand(host, profile, entry, &memo);
		map_reserve(&by_id, by_id.used + claims.n);
		VEC_EACH(claim, claims) {
			struct member *member;

			if (selection.wants && !selection.wants(claim))
				continue;
			member = NEW_FROM(struct member, .claim = claim, .slot = slot_for(&layout, &by_id, claim));
			VEC_PUSH(member->slot->members, member);
			member->slot->is_on_trial = selection.trial;
			member->slot->may_disrupt =
				selection.disruptive && !strv_contains(selection.spared, entry->setting);
			VEC_PUSH(layout.members, member);
		}
	}
	return layout;
}

static const char *member_key(const struct member *member)
{
	return str_fmt("%p %s", (const void *)member->claim->entry, member->slot->resource.id);
}

void layout_inherit(const struct layout *layout, const struct layout *earlier)
{
	struct map members = { 0 };

	VEC_EACH(member, earlier->members)
		if (member->was_off && member->slot->resource.id)
			map_set(&members, member_key(member), member);

	VEC_EACH(member, layout->members) {
		const struct member *same =
			members.used && member->slot->resource.id ? map_get(&members, member_key(member)) : NULL;
		struct slot *slot = member->slot;

		if (!same)
			continue;
		member->found_before = same->found_before;
		member->was_off = true;
		slot->attempts = same->slot->attempts;
		slot->obstacle = slot->attempts ? same->slot->obstacle : NULL;
		slot->note = same->slot->note;
		slot->harm = same->slot->harm;
		slot->is_withheld = same->slot->is_withheld;
	}
}

struct constraints slot_constraints(const struct slot *slot)
{
	struct constraints all = { 0 };

	VEC_EACH(member, slot->members)
		VEC_PUSH(all, &member->claim->constraint);
	return all;
}

int conflict_report(struct conflict conflict, struct error *error)
{
	const struct entry *first = conflict.first, *second = conflict.second;

	return error_at(error, first->origin, "%s (%s) cannot hold together with %s (%s, at %s): %s", first->setting,
			setting_shown(first), second->setting, setting_shown(second), origin_format(second->origin),
			conflict.why);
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

static int check_across_slots(struct host *host, const struct layout *layout, struct error *error)
{
	struct claims claims = { 0 };
	struct conflict conflict;

	VEC_EACH(member, layout->members)
		if (!member->claim->entry->undecided)
			VEC_PUSH(claims, (struct claim *)member->claim);
	conflict = resources_conflict(host, claims);
	return conflict.why ? conflict_report(conflict, error) : 0;
}

int layout_check(struct host *host, const struct layout *layout, struct error *error)
{
	VEC_EACH(slot, layout->slots) {
		struct constraints some;

		if (slot->members.n < 2)
			continue;
		some = slot_constraints(slot);
		if (constraints_solve(some, NULL).n > 0)
			continue;
		for (some.n = 2; constraints_solve(some, NULL).n > 0;)
			some.n++;
		return report_conflict(slot, some.n - 1, error);
	}
	return check_across_slots(host, layout, error);
}

void slot_inspect(struct host *host, struct slot *slot)
{
	slot->reading = resource_read(host, &slot->resource);
	if (!slot->original.is_known) {
		slot->original.state = slot->reading.state;
		slot->original.secret = slot->reading.secret;
		slot->original.is_known = slot->reading.verdict == VERDICT_HOLDS;
	}
	slot->inspected = true;

	VEC_EACH(member, slot->members) {
		member->now = claim_judge(host, member->claim, slot->reading);
		if (!member->was_off &&
		    (member->now.verdict == VERDICT_DIFFERS || member->now.verdict == VERDICT_PENDING)) {
			member->found_before = member->now.found;
			member->was_off = true;
		}
	}
}

bool member_is_awaited(const struct member *member)
{
	return member->now.reason == REASON_ABSENT && !member->claim->optional && !member->claim->entry->undecided &&
	       (member->claim->required || member->now.verdict == VERDICT_DIFFERS);
}

const struct member *slot_offender(const struct slot *slot)
{
	VEC_EACH(member, slot->members)
		if (member->claim->enforce && member->now.verdict == VERDICT_DIFFERS && !member->now.is_beyond_apply)
			return member;
	return NULL;
}

bool slot_is_out_of_reach(const struct host *host, const struct slot *slot)
{
	return slot->resource.kind->writer_needs && !host_has(host, slot->resource.kind->writer_needs);
}

struct strv slot_fixes(struct host *host, struct slot *slot)
{
	const struct member *offender = slot_offender(slot);
	struct strv none = { 0 };

	if (!offender || !slot->resource.kind->write || slot->immovable || slot->obstacle ||
	    slot_is_out_of_reach(host, slot))
		return none;
	slot->obstacle = slot->reading.refusal;
	if (slot->obstacle)
		return none;
	return offender->claim->judge ? offender->now.fixes :
					constraints_solve(slot_constraints(slot), slot->reading.state);
}

/* A trial writes only what takes effect at once, and what it is sure to get back. */
static const char *bar_from_trial(struct host *host, const struct slot *slot, const char *state)
{
	const struct resource *resource = &slot->resource;
	int order;

	if (resource->kind->not_for_trials)
		return resource->kind->not_for_trials;
	if (resource_is_costly(resource) && number_compare(state, slot->reading.state, &order) && order < 0)
		return "it frees memory that the kernel may be unable to reserve again";
	return resource->kind->bars_trial ? resource->kind->bars_trial(host, resource, state) : NULL;
}

struct strv slot_guard(struct host *host, struct slot *slot, struct strv fixes, struct changes coming)
{
	struct strv allowed = { 0 };
	struct disruption disruption = { 0 };
	const char *first_refusal = NULL;

	VEC_EACH(state, fixes) {
		const char *refusal = slot->is_on_trial ? bar_from_trial(host, slot, state) : NULL;

		if (!refusal)
			refusal = resource_guard(host, &slot->resource, state, coming);
		if (!refusal)
			VEC_PUSH(allowed, state);
		first_refusal = str_or(first_refusal, refusal);
	}
	if (fixes.n > 0 && allowed.n == 0)
		slot->obstacle = first_refusal;
	if (allowed.n > 0)
		disruption = resource_disrupts(host, &slot->resource, allowed.at[0]);
	slot->harm = str_or(disruption.harm, slot->harm);
	slot->is_withheld = disruption.harm && !slot->may_disrupt;
	if (disruption.problem && !slot->may_disrupt)
		slot->obstacle = disruption.problem;
	return slot->is_withheld || (disruption.problem && !slot->may_disrupt) ? (struct strv){ 0 } : allowed;
}

bool layout_plan(struct host *host, const struct layout *layout)
{
	struct changes coming = { 0 };
	bool any = false;

	VEC_EACH(slot, layout->slots) {
		slot->fixes = slot_fixes(host, slot);
		if (slot->fixes.n > 0)
			VEC_PUSH(coming, { slot->resource, slot->fixes.at[0] });
	}
	VEC_EACH(slot, layout->slots) {
		slot->fixes = slot_guard(host, slot, slot->fixes, coming);
		slot->waiting = slot->fixes.n > 0;
		any |= slot->waiting;
	}
	return any;
}

void layout_find_withheld(struct host *host, const struct layout *layout)
{
	struct layout risky = { 0 };

	VEC_EACH(slot, layout->slots) {
		struct slot copy = *slot;
		struct strv fixes = slot_fixes(host, &copy);

		if (fixes.n > 0 && resource_disrupts(host, &slot->resource, fixes.at[0]).harm)
			VEC_PUSH(risky.slots, slot);
	}
	layout_plan(host, &risky);
}
