/* Finds the items that apply could not put right, so that apply is not given as their remedy. */
#include "engine/run.h"
#include "settings/setting.h"

/* Whether an earlier phase of an apply has something to write, which may bring what is missing. */
static bool may_yet_appear(const struct run *run, const struct claim *claim)
{
	if (!setting_of(claim->entry->key)->late || !claim->enforce || run->command == COMMAND_APPLY)
		return false;
	for (enum phase phase = PHASE_MODULES; phase < PHASE_MAIN; phase++)
		VEC_EACH(slot, run->phases[phase].slots)
			if (slot->resource.kind->write && slot_offender(slot))
				return true;
	return false;
}

/* Returns why apply would leave the member's difference as it is, or NULL. */
static const char *why_apply_leaves(const struct member *member)
{
	const struct slot *slot = member->slot;
	const char *refusal = str_or(slot->obstacle, slot->reading.refusal);

	if (refusal || (slot->resource.kind->write && !member->now.is_beyond_apply &&
			(!member->claim->judge || member->now.fixes.n > 0)))
		return refusal;
	return str_or(member->now.message, "hosttune has no value to write for it");
}

/*
 * Starts from the claim's and the finding's diagnoses. Neither covers a missing target or a write that cannot be made,
 * so those two cases get their own here.
 */
const struct diagnosis *member_diagnosis(const struct run *run, const struct member *member, const struct item *item)
{
	const struct diagnosis *of_claim = member->claim->diagnosis;
	struct diagnosis own =
		diagnosis_sharpened(of_claim ? *of_claim : (struct diagnosis){ 0 }, member->now.diagnosis);
	const char *setting = item->setting, *why;

	if (item->status != STATUS_DRIFT && item->status != STATUS_FAILED)
		return of_claim || member->now.diagnosis ? mem_copy(&own, sizeof(own)) : NULL;
	if (member->now.verdict == VERDICT_SKIPPED && !may_yet_appear(run, member->claim)) {
		own = MEND(EDIT, str_fmt("lacks what %s requires: %s", setting, str_or(item->message, "it is absent")),
			   str_fmt("check the spelling at %s; if that is right, provide what is missing, or add "
				   "required: false there",
				   item->source),
			   .impact = own.impact);
	} else if (member->now.verdict == VERDICT_DIFFERS && item->enforced && !own.remedy && !item->withheld &&
		   item->usual->remedy == REMEDY_APPLY && (why = why_apply_leaves(member))) {
		own = MEND(EDIT, str_fmt("is not as the profile asks, and apply cannot change that: %s", why),
			   str_fmt("remove that obstacle, or change the setting at %s", item->source), setting,
			   .impact = own.impact);
	}
	return mem_copy(&own, sizeof(own));
}

/*
 * A verify does not normally ask the guards. This plans a copy of the layout, and records the refusals that even root
 * would meet.
 */
void layout_foresee_refusals(struct host *host, const struct layout *layout)
{
	struct layout copy = { 0 };

	VEC_EACH(slot, layout->slots) {
		struct slot *own = mem_copy(slot, sizeof(*slot));

		own->may_disrupt = true;
		VEC_PUSH(copy.slots, own);
	}
	layout_plan(host, &copy);
	for (size_t i = 0; i < copy.slots.n; i++)
		if (copy.slots.at[i]->obstacle && !host_was_denied(host, copy.slots.at[i]->obstacle))
			layout->slots.at[i]->reading.refusal = copy.slots.at[i]->obstacle;
}
