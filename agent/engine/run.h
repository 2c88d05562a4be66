/* A run is one plan, apply, verify or revert. The engine's files share its state through this header. */
#pragma once

#include "engine/engine.h"
#include "engine/slots.h"
#include "state/history.h"
#include "state/journal.h"

struct steps;

struct run {
	enum command command;
	struct host *host;
	const struct profile *profile;
	const struct request *request;
	const struct rights *may;
	struct outcome *outcome;

	struct selection selection;
	struct layout phases[N_PHASES];
	enum phase first_change; /* in a plan: the earliest phase that would write */

	struct journal journal;
	struct journal_run *writes; /* this run's part of the journal */
	struct map records;         /* the records in "writes", by journal_key() */

	struct map changes; /* indexes into outcome->changes, by change_key() */
	struct map drafted; /* the keys of the changes that are only in a draft, and not yet committed */
	bool stopped;       /* no more writes */
	bool needs_reload;  /* something was restored that systemd has yet to read */
};

/* A watched resource is one that a write may change as a side effect, so its value is recorded beforehand. */
struct watched {
	struct resource resource;
	struct record *record;
};

VEC_NAMED(watch_list, struct watched);

static inline bool run_writes(const struct run *run)
{
	return run->command == COMMAND_APPLY || (run->command == COMMAND_REVERT && !run->request->dry_run);
}

/* run.c: the steps that the verbs share. */

struct run run_new(enum command command, struct host *host, const struct request *request, struct outcome *outcome);
/* Builds the layouts of the phases that write. Fails if the profile or the request is not valid. */
int run_lay_out(struct run *run, const struct profile *profile, struct error *error);
/* Reads and judges all of one phase. */
void run_inspect(struct run *run, enum phase phase);
/* Expands, reads and judges the settings that are only checked. */
void run_checks(struct run *run);

/* Takes the lock if the run writes, and loads the journal. */
int run_begin(struct run *run, struct error *error);

/*
 * Adds an unfinished record of the resource to this run, or reopens the one that the run has already. Returns NULL if
 * the host could not be read.
 */
struct record *run_record(struct run *run, const struct resource *resource, const struct record *details);
void record_finish(struct record *record, struct finding reading, const char *words);
/*
 * Records a side effect of the write for that setting and target. Returns why the side effect could not be undone
 * later, or NULL.
 */
const char *run_watch(struct run *run, struct side_effect *effect, const char *setting, const char *target,
		      struct watch_list *list);
void run_finish_watching(struct run *run, struct watch_list list);
/* Adds a write that has changed something to the outcome. */
void run_note_change(struct run *run, const struct resource *resource, struct alteration change);

/* Saves the journal. If that fails, warns and stops the run. */
bool run_save(struct run *run);
/* Ends the writing, with a warning and exit status 4. */
void run_stop(struct run *run, const char *why);
/* Whether to go on writing. */
bool run_continues(struct run *run);
/* Reloads systemd, if the request allows that. Returns whether systemd was reloaded. */
bool run_reload(struct run *run);

/* validate.c */

/* Lays out the phases that write. Fails if two settings cannot hold together on that host. */
int validate_on_host(struct host *host, const struct profile *profile, struct selection selection,
		     struct layout *phases, struct error *error);
/* Fails if --only names something that is not there, or what the request leaves out is not valid by itself. */
int validate_request(struct host *host, const struct profile *profile, const struct request *request,
		     struct error *error);

/* write.c */

/* Writes whatever differs in one phase. */
void write_phase(struct run *run, struct layout *layout);

/* commit.c */

/*
 * With keep, carries out the writes that have only gone into a draft; without, drops them. Returns why they were not
 * made, or NULL. Writes that were not made are removed from the outcome's changes.
 */
const char *run_commit(struct run *run, bool keep);

/* diagnose.c */

/* Returns what is to be added to the setting's usual diagnosis for this item, or NULL. */
const struct diagnosis *member_diagnosis(const struct run *run, const struct member *member, const struct item *item);
void layout_foresee_refusals(struct host *host, const struct layout *layout);

/* heirs.c */

/*
 * An heir is a resource that starts out with another's value when it appears, as a new interface's sysctls do. This
 * adds records for the heirs that have appeared since their source was written.
 */
void heirs_adopt(struct run *run);

/* immovable.c */

/*
 * A resource is immovable if it can never be written, as with an IRQ that the kernel manages. Returns whether a write
 * in this boot has shown the slot's resource to be immovable.
 */
bool immovable_is_known(struct run *run, const struct slot *slot);
void immovable_remember(struct run *run, struct slot *slot);

/* prune.c */

/* Prunes: restores what earlier runs wrote and the profile no longer claims. */
void prune_stale(struct run *run);

/* undo.c */

/* Returns a record for each selected resource that hosttune has written, with its value before the first write. */
struct records undo_originals(struct run *run);
/* Returns the records that --only, the kept section and the host's capabilities let the run restore. */
struct records undo_selected(const struct run *run, struct records records);
/* Restores the steps, and removes their records from the given runs of the journal. */
void undo_steps(struct run *run, struct journal_run *const *runs, size_t n_runs, struct steps steps,
		bool interruptible);
/* Call this after reloading systemd. It turns the items that were waiting for a reload into changed ones. */
void undo_note_reload(struct run *run);
/* Takes this run's writes back, for --atomic. */
void undo_own_writes(struct run *run);

/* trial.c */

/* Turns the runs of interrupted trials into ordinary changes. One that left nothing is dropped at the next save. */
void trials_become_changes(struct journal *journal);

/* verdict.c */

/* Adds the items of every phase to the outcome. */
void collect_items(const struct run *run);
/*
 * Makes the item pending if the next boot will make its withheld write, and otherwise drift. The claim is NULL if the
 * write would restore an original value.
 */
void judge_withheld(const struct run *run, const char *harm, const struct claim *claim, struct item *item);
/* Whether any of the layout's claims has failed or has its write withheld, not counting those that only warn. */
bool layout_has_failure(const struct run *run, const struct layout *layout);
