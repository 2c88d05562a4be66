/* The state of one plan, apply, verify or revert, shared among the engine's files. */
#pragma once

#include "engine/engine.h"
#include "engine/journal.h"
#include "engine/slots.h"

struct run {
	struct host *host;
	const struct profile *profile;
	const struct request *request;
	struct outcome *outcome;

	struct layout phases[N_PHASES];
	enum phase first_change; /* in a plan: the earliest phase that would write */

	int lock;
	struct journal journal;
	bool journal_loaded;
	struct journal_run *writes; /* this run's part of the journal */
	struct map records;         /* the same, by key */

	bool began_enforcing;
	bool stopped;      /* no more writes */
	bool needs_reload; /* a drop-in of systemd's was taken back */
};

/* Resources that a write may change on the side. */
struct watched {
	struct resource resource;
	struct record *record;
};

struct watch_list {
	struct watched *at;
	size_t n;
	size_t capacity;
};

static inline bool run_writes(const struct run *run)
{
	return run->request->command == COMMAND_APPLY ||
	       (run->request->command == COMMAND_REVERT && !run->request->dry_run);
}

/* run.c: what apply and revert both need while they write. */

/* Takes the lock if the run writes, and loads the journal. */
int run_begin(struct run *run, struct error *error);
void run_end(struct run *run);
/* Adds an unfinished record to this run, or reopens the one that it has. NULL if the host could not be read. */
struct record *run_record(struct run *run, const struct resource *resource, const struct record *details);
void record_finish(struct record *record, struct finding reading, const char *words);
/* Records a side effect of the write for that setting and target. Returns why it could not be undone, or NULL. */
const char *run_watch(struct run *run, struct side_effect *effect, const char *setting, const char *target,
		      struct watch_list *list);
void run_finish_watching(struct run *run, struct watch_list list);
/* Saves the journal. If that fails, warns and stops the run. */
bool run_save(struct run *run);
/* Ends the writing, with a warning and exit status 4. */
void run_stop(struct run *run, const char *why);
/* Whether to go on writing. */
bool run_continues(struct run *run);
/* Reloads systemd, if the request allows it. Returns whether it did. */
bool run_reload(struct run *run);

/* validate.c */

/* Lays out the phases that write. Fails if two settings cannot hold together on that host. */
int validate_on_host(struct host *host, const struct profile *profile, struct strv only, struct layout *phases,
		     struct error *error);
/* Fails if --only names something that the profile does not have. */
int validate_selection(const struct profile *profile, struct strv only, struct error *error);

/* apply.c */

/* Writes whatever differs in one phase. */
void apply_phase(struct run *run, struct layout *layout);
/* Whether a write of this boot has shown that the slot's resource cannot be moved. */
bool apply_knows_immovable(struct run *run, const struct slot *slot);

/* prune.c */

/* Restores, or with a warning leaves, what earlier runs wrote for settings that have left the profile. */
void prune_stale(struct run *run);

/* undo.c */

/* A record for each selected resource that hosttune has written, with what it held before the first time. */
struct records undo_originals(struct run *run);
/* Systemd has been reloaded, so the drop-ins that were taken back are no longer pending. */
void undo_note_reload(struct run *run);
/* Takes this run's writes back, for --atomic. */
void undo_own_writes(struct run *run);

/* verdict.c */

/* Adds the items of every phase to the outcome. */
void collect_items(const struct run *run);
bool layout_has_failure(const struct run *run, const struct layout *layout);
