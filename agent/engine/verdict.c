/* Turns what a run found and did about each claim into the item that reports it. */
#include "engine/run.h"
#include "settings/setting.h"

static bool is_applying(const struct run *run)
{
	return run->command == COMMAND_APPLY;
}

void judge_withheld(const struct run *run, const char *harm, const struct claim *claim, struct item *item)
{
	struct next_boot *next_boot = run->request->atomic ? NULL : run->request->next_boot;
	const char *obstacle = next_boot ? next_boot->why_not(next_boot, item, claim) : "";

	item->status = obstacle ? STATUS_DRIFT : STATUS_PENDING;
	item->action = obstacle ? NULL : "reboot";
	item->withheld = harm;
	item->message = str_also(item->message, str_fmt("%s, so the write needs --disruptive", harm));
	item->message = str_also(item->message, !obstacle ? "without that, the next boot makes it" :
						*obstacle ? obstacle :
							    NULL);
}

static void judge_difference(const struct run *run, const struct member *member, struct item *item)
{
	const struct slot *slot = member->slot;
	bool left = slot->waiting && !slot->obstacle;

	if (run->command != COMMAND_VERIFY && item->enforced && slot_is_out_of_reach(run->host, slot)) {
		struct finding offline = finding_offline(run->host, slot->resource.kind->writer);

		item->status = offline.reason ? STATUS_SKIPPED : STATUS_UNKNOWN;
		item->reason = offline.reason;
		item->message = offline.message;
		return;
	}
	if (item->enforced && slot->is_withheld) {
		item->message = NULL;
		judge_withheld(run, slot->harm, member->claim, item);
		return;
	}
	item->status = is_applying(run) && item->enforced && !left && !member->now.is_beyond_apply ? STATUS_FAILED :
												     STATUS_DRIFT;
	item->is_waiting = left && item->enforced;
	if (item->status == STATUS_FAILED && slot->attempts)
		item->found = member->found_before;
	if (item->enforced && slot->obstacle)
		item->message = slot->obstacle;
	else if (is_applying(run) && item->enforced && left)
		item->message =
			slot->attempts ? "undone, since another item failed" : "not written, since the run stopped";
}

static void judge_skipped(const struct run *run, const struct member *member, struct item *item)
{
	const struct claim *claim = member->claim;
	const struct setting *setting = setting_of(claim->entry->key);
	bool strict = run->request->strict && claim->entry->required != REQUIRED_NO;
	enum reason reason = member->now.reason;

	item->status = STATUS_SKIPPED;
	if (reason == REASON_ABSENT && setting->late && run->first_change < setting_phase(&setting->key) &&
	    run->first_change < PHASE_MAIN) {
		reason = REASON_DEFERRED;
	} else if (reason == REASON_ABSENT && claim->required) {
		item->status = is_applying(run) && item->enforced ? STATUS_FAILED : STATUS_DRIFT;
	} else if (strict && (reason == REASON_ABSENT || reason == REASON_INACTIVE)) {
		item->status = STATUS_DRIFT;
	} else if (strict && reason == REASON_OFFLINE) {
		item->status = STATUS_UNKNOWN;
	}
	if (reason == REASON_DEFERRED)
		item->message = "not there yet, but an earlier write of this profile may make it appear";
	if (item->status == STATUS_SKIPPED)
		item->reason = reason;
}

static bool is_moot(const struct member *member)
{
	return member->now.verdict == VERDICT_SKIPPED &&
	       (member->now.reason == REASON_AT_BOOT ||
		(member->now.reason == REASON_ABSENT && !member->claim->required));
}

static bool was_put_right(const struct run *run, const struct member *member)
{
	const struct finding *now = &member->now;

	/* Apply starts no service, so a stopped one counts as put right once its file is written. */
	return is_applying(run) && member->was_off && run->outcome->changed &&
	       (now->verdict == VERDICT_HOLDS ||
		(now->verdict == VERDICT_SKIPPED && now->reason == REASON_INACTIVE && now->state));
}

static void judge(const struct run *run, const struct member *member, struct item *item)
{
	const struct slot *slot = member->slot;
	const char *undecided = member->claim->entry->undecided;

	if (undecided && !is_moot(member)) {
		item->status = STATUS_UNKNOWN;
		item->message = str_fmt("cannot tell whether this applies here; give --fact %s=VALUE", undecided);
	} else if (slot->immovable) {
		item->status = STATUS_SKIPPED;
		item->reason = REASON_IMMOVABLE;
		item->message = slot->resource.kind->immovable_message;
	} else if (member->now.verdict == VERDICT_DIFFERS ||
		   (slot->attempts && slot->obstacle && member->was_off && member->now.verdict != VERDICT_SKIPPED)) {
		judge_difference(run, member, item);
	} else if (was_put_right(run, member)) {
		item->status = STATUS_CHANGED;
		item->found = member->found_before;
		item->message = str_or(slot->note, member->now.message);
	} else if (member->now.verdict == VERDICT_SKIPPED) {
		judge_skipped(run, member, item);
	} else if (member->now.verdict == VERDICT_PENDING) {
		item->status = STATUS_PENDING;
		item->action = member->now.action;
		item->reload_first = member->now.needs_reload && !streq(item->action, "reload");
	} else if (member->now.verdict == VERDICT_UNKNOWN) {
		item->status = STATUS_UNKNOWN;
	} else if (member->now.is_doubtful && run->request->strict) {
		item->status = STATUS_DRIFT;
	}
}

static bool is_silent(const struct member *member)
{
	return member->claim->optional && !member->was_off && member->now.verdict == VERDICT_SKIPPED &&
	       member->now.reason == REASON_ABSENT;
}

/* The source is the entry's file and line, which all of the entry's items share. */
static struct item member_item(const struct run *run, const struct member *member, const char *source)
{
	const struct claim *claim = member->claim;
	struct item item = {
		.setting = claim->entry->setting,
		.target = claim->target,
		.status = STATUS_OK,
		.want = claim->want,
		.found = member->now.found,
		.source = source,
		.enforced = claim->enforce,
		.warn_only = claim->warn_only || (claim->lenient && !run->request->strict),
		.secret = member->slot->reading.secret,
		.message = member->now.message,
		.label = claim->label,
		.usual = &setting_of(claim->entry->key)->diagnosis,
		.warning = member->now.warning,
		.is_auto = entry_only_checks(claim->entry) && streq(claim->want, "auto"),
		.is_cpu_list = claim->is_cpu_list,
		.noun = claim->noun,
		.gpu = claim->gpu,
	};

	judge(run, member, &item);
	item.own = member_diagnosis(run, member, &item);
	item.needs_root = (item.status == STATUS_UNKNOWN && host_was_denied(run->host, item.message)) ||
			  (item.status == STATUS_OK && host_was_denied(run->host, item.warning));
	if (item.status == STATUS_CHANGED || (item.status == STATUS_DRIFT && member->slot->waiting))
		item.message = str_also(item.message, member->slot->harm);
	return item;
}

bool layout_has_failure(const struct run *run, const struct layout *layout)
{
	VEC_EACH(member, layout->members)
		if (!is_silent(member) && !member->claim->warn_only &&
		    (member->slot->is_withheld || member_item(run, member, NULL).status == STATUS_FAILED))
			return true;
	return false;
}

/*
 * Takes the entry's members from the front of the list, and adds their items. The entry gets an item even if all of its
 * members are optional and absent.
 */
static void collect_entry(const struct run *run, const struct entry *entry, struct members *members)
{
	size_t before = run->outcome->items.n;
	const struct member *last = NULL;
	const char *caution, *source = origin_format(entry->origin);

	for (; members->n > 0 && members->at[0]->claim->entry == entry; members->at++, members->n--) {
		last = members->at[0];
		if (last->claim->enforce)
			outcome_touch(run->outcome, last->slot->resource.id, true);
		if (member_is_awaited(last) && !last->claim->warn_only)
			VEC_PUSH(run->outcome->missing, (struct entry *)entry);
		if (last->now.warning)
			outcome_warn(run->outcome, "%s", last->now.warning);
		if (last->now.caveat && !run->may->is_routine)
			outcome_warn(run->outcome, "%s", last->now.caveat);
		if (!is_silent(last))
			VEC_PUSH(run->outcome->items, member_item(run, last, source));
	}
	caution = last && !run->may->is_routine ? setting_caution(run->profile, entry) : NULL;
	if (caution)
		outcome_warn(run->outcome, "%s", caution);
	if (last && run->outcome->items.n == before)
		VEC_PUSH(run->outcome->items, member_item(run, last, source));
}

void collect_items(const struct run *run)
{
	struct members left[N_PHASES];
	size_t most = run->outcome->items.n;

	/* Each phase's members are in the profile's order, so merging the phases gives the items that order too. */
	for (enum phase phase = PHASE_MODULES; phase < N_PHASES; phase++) {
		left[phase] = run->phases[phase].members;
		most += left[phase].n;
		if (run->request->foresees_refusals)
			layout_foresee_refusals(run->host, &run->phases[phase]);
	}
	VEC_RESERVE(run->outcome->items, most);
	VEC_EACH(entry, run->profile->entries)
		collect_entry(run, entry, &left[setting_phase(entry->key)]);
}
