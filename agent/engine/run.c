#include "engine/run.h"

#include "host/systemd.h"
#include "resources/dropin.h"
#include "util/interrupt.h"

static bool was_cut_short(const struct journal *journal)
{
	VEC_EACH(earlier, journal->runs)
		VEC_EACH(record, earlier->records)
			if (!record->finished)
				return true;
	return false;
}

int run_begin(struct run *run, struct error *error)
{
	if (run->host->mode == HOST_IMAGE) {
		run->journal_loaded = true;
		return 0;
	}
	if (run_writes(run)) {
		run->lock = lock_take(run->host, error);
		if (run->lock < 0)
			return -1;
		interrupt_catch();
		host_forget(run->host); /* the last holder may have changed anything */
	}
	run->journal_loaded = true;
	if (journal_load(run->host, &run->journal, error) < 0)
		return -1;
	if (run_writes(run) && was_cut_short(&run->journal))
		dropins_tidy(run->host);
	return 0;
}

void run_end(struct run *run)
{
	closep(&run->lock);
}

struct record *run_record(struct run *run, const struct resource *resource, const struct record *details)
{
	const char *name = resource_lasting_name(run->host, resource), *key = journal_key(resource->kind, name);
	struct record *record = map_get(&run->records, key);

	if (run->host->fault)
		return NULL;
	if (!run->writes) {
		run->writes = NEW_FROM(struct journal_run, .profile = run->outcome->profile);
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
	/* If it cannot be read back, the record stays unfinished, and revert restores it whatever it finds. */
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
		run->outcome->changed |= !record_is_void(watched->record);
	}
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
	if (run->host->mode == HOST_IMAGE || journal_save(run->host, &run->journal, &error) == 0)
		return true;
	run_stop(run, str_fmt("%s; nothing more was written", error.message));
	return false;
}

bool run_continues(struct run *run)
{
	if (interrupted() && !run->stopped)
		run_stop(run, "interrupted by a signal; what was written is in the journal, so apply again or revert");
	return !run->stopped;
}

bool run_reload(struct run *run)
{
	int r;

	if (run->stopped || !(run->request->reload || run->request->from_unit) || !systemd_is_running(run->host))
		return false;
	/* Later on a reload can take GPUs away from running containers. */
	if (!run->request->reload && !systemd_is_starting(run->host))
		return false;
	r = systemd_reload(run->host);
	if (r < 0) {
		run_stop(run, str_fmt("cannot reload systemd: %s; try: systemctl daemon-reload", errno_text(r)));
		return false;
	}
	run->outcome->changed = true;
	return true;
}
