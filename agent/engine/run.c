/* The steps that verify, plan, apply and revert share: laying out a profile, reading it, and keeping the journal. */
#include "engine/run.h"
#include "host/system/systemd.h"
#include "resources/kinds.h"
#include "settings/setting.h"
#include "util/interrupt.h"

struct run run_new(enum command command, struct host *host, const struct request *request, struct outcome *outcome)
{
	const struct rights *may = &purpose_rights[request->purpose];

	return (struct run){ .command = command,
			     .host = host,
			     .request = request,
			     .may = may,
			     .outcome = outcome,
			     .selection = { request->only, request->left_alone, request->staged, request->spared,
					    may->covers, may->disrupts && request->disruptive, may->is_fleeting },
			     .first_change = N_PHASES };
}

int run_lay_out(struct run *run, const struct profile *profile, struct error *error)
{
	run->profile = profile;
	if (validate_request(run->host, profile, run->request, error) < 0)
		return -1;
	if (run->command == COMMAND_VERIFY)
		settings_look_ahead(run->host, profile, run->request->only);
	return validate_on_host(run->host, profile, run->selection, run->phases, error);
}

void run_inspect(struct run *run, enum phase phase)
{
	VEC_EACH(slot, run->phases[phase].slots) {
		slot_inspect(run->host, slot);
		VEC_EACH(member, slot->members)
			if (member->now.verdict == VERDICT_DIFFERS && !slot->immovable)
				slot->immovable = immovable_is_known(run, slot);
	}
}

void run_checks(struct run *run)
{
	settings_look_ahead(run->host, run->profile, run->selection.only);
	run->phases[PHASE_CHECKS] = layout_build(run->host, run->profile, run->selection, PHASE_CHECKS);
	run_inspect(run, PHASE_CHECKS);
}

static bool was_cut_short(const struct journal *journal)
{
	VEC_EACH(earlier, journal->runs)
		VEC_EACH(record, earlier->records)
			if (!record->finished)
				return true;
	return false;
}

/*
 * A read error does not mean that the resource is gone. A record that stays is renamed as today's hosttune would name
 * it.
 */
static bool is_gone_for_certain(struct host *host, struct record *record)
{
	struct resource resource;
	bool is_known = record->kind->from_name(host, record->name, &resource);
	bool is_gone = is_known && record->kind->is_gone(host, &resource);
	/* An older hosttune knew an interface only by its name. */
	const char *name = is_known && !is_gone ? resource_lasting_name(host, &resource) : record->name;

	if (host_take_fault(host))
		return false;
	record->name = name;
	return is_gone;
}

/*
 * Drops the originals of resources that have gone for good. Otherwise a glob over interfaces that come and go would
 * fill the journal.
 */
static void forget_what_is_gone(struct run *run)
{
	struct strv gone = { 0 };

	VEC_EACH(earlier, run->journal.runs) {
		VEC_EACH(record, earlier->records) {
			if (!record->kind->is_gone || !is_gone_for_certain(run->host, record))
				continue;
			record->kind = NULL;
			if (!record->side_effect)
				VEC_PUSH(gone,
					 str_fmt("%s%s%s (was %s)", record->setting, *record->target ? " " : "",
						 record->target, record->secret ? "secret" : record->before.state));
		}
	}
	journal_drop_empty_runs(&run->journal);
	if (gone.n > 0 && run->command == COMMAND_REVERT)
		outcome_warn(run->outcome, "not restored, since it has gone or has been renamed: %s%s", gone.at[0],
			     gone.n > 1 ? str_fmt(", and %zu more", gone.n - 1) : "");
}

int run_begin(struct run *run, struct error *error)
{
	if (!host_has(run->host, HAS_BOOTED))
		return 0;
	if (run_writes(run)) {
		if (lock_take(run->host, error) < 0)
			return -1;
		interrupt_catch();
	}
	if (journal_load(run->host, &run->journal, error) < 0)
		return -1;
	if (run_writes(run) && was_cut_short(&run->journal))
		resources_tidy(run->host);
	forget_what_is_gone(run);
	heirs_adopt(run);
	VEC_EACH(earlier, run->journal.runs)
		if (earlier->foreign.n > 0 && !run->may->is_routine)
			outcome_warn(run->outcome, "another version of hosttune has changed things that this one "
						   "cannot undo; their original values are kept in the journal for it");
	return 0;
}

/*
 * The boot's early runs normally count as part of the run that follows them. If hosttune.service had nothing left to
 * write, that run is a person's command, so they become a change of their own.
 */
static void close_early_runs(const struct run *run)
{
	struct journal_run *last = run->journal.runs.n ? run->journal.runs.at[run->journal.runs.n - 1] : NULL;

	if (last && last->role == RUN_EARLY && run->request->purpose == PURPOSE_COMMAND)
		last->role = RUN_CHANGED;
}

struct record *run_record(struct run *run, const struct resource *resource, const struct record *details)
{
	const char *name = resource_lasting_name(run->host, resource), *key = journal_key(resource->kind, name);
	struct record *record = map_get(&run->records, key);

	if (run->host->fault)
		return NULL;
	if (!run->writes) {
		close_early_runs(run);
		run->writes = NEW_FROM(struct journal_run, .profile = run->outcome->profile);
		run->writes->role = run->may->role;
		VEC_PUSH(run->journal.runs, run->writes);
	}
	if (!record) {
		record = mem_copy(details, sizeof(*details));
		record->name = name;
		map_set(&run->records, key, record);
		VEC_PUSH(run->writes->records, record);
	} else if (!details->side_effect) {
		record->setting = details->setting;
		record->target = details->target;
		record->intended = details->intended;
		record->side_effect = false;
	}
	record->kind = resource->kind;
	record->finished = false;
	return record;
}

void record_finish(struct record *record, struct finding reading, const char *words)
{
	/*
	 * If the resource cannot be read back, the record stays unfinished, and revert restores it whatever it holds.
	 */
	record->finished = reading.verdict == VERDICT_HOLDS;
	record->after = (struct recorded){ reading.state, words };
}

const char *run_watch(struct run *run, struct side_effect *effect, const char *setting, const char *target,
		      struct watch_list *list)
{
	struct finding reading = resource_read(run->host, &effect->resource);
	struct record *record;

	if (reading.verdict == VERDICT_UNKNOWN)
		return reading.message;
	if (reading.verdict != VERDICT_HOLDS || reading.refusal) {
		effect->try_first = NULL;
		return NULL;
	}
	record = run_record(run, &effect->resource,
			    &(struct record){ .setting = setting,
					      .target = target,
					      .before = { reading.state, reading.state },
					      .side_effect = true,
					      .secret = reading.secret });
	if (!record)
		return host_take_fault(run->host);
	record->disturbed = true;
	VEC_PUSH(*list, { effect->resource, record });
	return NULL;
}

void run_finish_watching(struct run *run, struct watch_list list)
{
	VEC_FOREACH(watched, list) {
		struct finding reading = resource_read(run->host, &watched->resource);

		record_finish(watched->record, reading, reading.state);
		if (record_is_void(watched->record))
			continue;
		run->outcome->changed = true;
		outcome_touch(run->outcome, watched->resource.id, false);
		if (watched->record->side_effect && watched->record->finished)
			run_note_change(
				run, &watched->resource,
				(struct alteration){ watched->record->setting, resource_label(&watched->resource),
						     watched->record->before.state, reading.state, reading.secret });
	}
}

/* A later round of the same run may write the resource again, and then only updates the change. */
void run_note_change(struct run *run, const struct resource *resource, struct alteration change)
{
	const char *key = change_key(change.setting, change.target);
	const size_t *index = map_get(&run->changes, key);

	if (resource->kind->commit) {
		map_add(&run->drafted, key);
		run->outcome->changed = true;
	}
	if (index) {
		run->outcome->changes.at[*index].after = change.after;
		return;
	}
	map_set(&run->changes, key, NEW_FROM(size_t, run->outcome->changes.n));
	VEC_PUSH(run->outcome->changes, change);
}

void run_stop(struct run *run, const char *why)
{
	outcome_warn(run->outcome, "%s", why);
	run->outcome->incomplete = true;
	run->stopped = true;
}

bool run_save(struct run *run)
{
	struct error error;

	run->outcome->began_writing = true;
	/* An image has no boot to tie a journal to, and its drop-ins can be found without one. */
	if (!host_has(run->host, HAS_BOOTED) || journal_save(run->host, &run->journal, &error) == 0)
		return true;
	run_stop(run, str_fmt("%s; nothing more was written", error.message));
	return false;
}

bool run_continues(struct run *run)
{
	if (interrupted() && run->may->is_fleeting) /* a trial takes its writes back, so it needs no warning */
		run->stopped = true;
	if (interrupted() && !run->stopped)
		run_stop(run, "interrupted by a signal; the original values are saved, so apply again or revert");
	return !run->stopped;
}

bool run_reload(struct run *run)
{
	int r;

	if (run->stopped || !run->request->reload || !systemd_is_running(run->host))
		return false;
	r = systemd_reload(run->host);
	if (r < 0) {
		run_stop(run, str_fmt("cannot reload systemd: %s; try: systemctl daemon-reload", errno_text(r)));
		return false;
	}
	run->outcome->changed = run->outcome->reloaded = true;
	return true;
}
