/* One fault often fails many checks. This file keeps the item that says most about the fault, and drops the rest. */
#include "doctor/doctor.h"
#include "host/pci/pci.h"

/* A suspect is an item that is wrong or doubtful, and that may turn out to be a cause. */
struct suspect {
	const struct item *item;
	struct diagnosis diagnosis;
	const char *address;
	int gravity; /* see gravity_of(); 0 unless the item is a fault of its device */
};

const char *item_address(const struct item *item)
{
	const char *word = str_until(item->target, " ");

	return pci_address_parse(word, &(struct pci_address){ 0 }) ? word : NULL;
}

bool item_is_doubtful(const struct item *item)
{
	return (item->status == STATUS_OK || item->status == STATUS_SKIPPED) && item->warning &&
	       (item->needs_root || (item->own && item->own->problem));
}

/* Gravity rises with the impact, and then with how drastic the remedy is. A dead device is gravest of all. */
static int gravity_of(struct diagnosis diagnosis)
{
	static const int cures[REMEDY_EDIT + 1] = {
		[REMEDY_RELAUNCH] = 1, [REMEDY_RESET_GPU] = 2, [REMEDY_REBOOT] = 3, [REMEDY_SERVICE] = 4
	};

	if (diagnosis.is_dead)
		return 100;
	return cures[diagnosis.remedy] ? 10 * (int)diagnosis.impact + cures[diagnosis.remedy] : 0;
}

static struct suspect suspect_of(const struct item *item)
{
	struct suspect suspect = { item, item_diagnosis(item), item_address(item) };

	if (item->status == STATUS_UNKNOWN || item->needs_root || item->action)
		return (struct suspect){ item, .address = suspect.address };
	if (item_is_doubtful(item)) {
		suspect.diagnosis.impact = IMPACT_ADVICE;
		suspect.diagnosis.explains = NULL;
	}
	suspect.gravity = suspect.address ? gravity_of(suspect.diagnosis) : 0;
	return suspect;
}

/* Whether the other suspect only follows from the cause. */
static bool explains(const struct suspect *cause, const struct suspect *other)
{
	const struct diagnosis *own = &cause->diagnosis, *others = &other->diagnosis;

	if (other->item->needs_root)
		return false;
	if (own->explains && str_matches(item_title(other->item), own->explains))
		return true;
	/* A driver that hangs is a finding of its own, and also explains the items that are unknown for it. */
	if (other->item->status == STATUS_UNKNOWN && cause->item->message &&
	    streq(cause->item->message, other->item->message))
		return true;
	if (!cause->gravity || !streq(cause->address, other->address))
		return false;
	/*
	 * Of two equally grave items, the first explains the second. But two ports with the same problem both stay,
	 * since they share one sentence anyway.
	 */
	if (cause->gravity < other->gravity ||
	    (cause->gravity == other->gravity && (cause >= other || streq(own->problem, others->problem))))
		return false;
	if (own->is_dead || !other->gravity)
		return own->is_dead;
	return own->impact == IMPACT_BREAKS || (own->impact > others->impact && others->remedy != REMEDY_RELAUNCH) ||
	       streq(own->fix, others->fix);
}

struct causes causes_of(const struct outcome *outcome)
{
	VEC(struct suspect) suspects = { 0 };
	VEC(const struct suspect *) faults = { 0 };
	struct causes causes = { 0 };

	VEC_FOREACH(item, outcome->items)
		if ((item->status != STATUS_OK && item->status != STATUS_SKIPPED) || item_is_doubtful(item))
			VEC_PUSH(suspects, suspect_of(item));
	VEC_FOREACH(suspect, suspects)
		if (suspect->gravity || suspect->diagnosis.is_dead || suspect->diagnosis.explains)
			VEC_PUSH(faults, suspect);
	VEC_FOREACH(suspect, suspects) {
		bool follows = false;

		VEC_EACH(fault, faults)
			follows = follows || explains(fault, suspect);
		if (!follows)
			VEC_PUSH(causes, suspect->item);
	}
	return causes;
}
