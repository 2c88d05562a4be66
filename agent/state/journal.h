/*
 * The journal lists what this boot's runs have written, and the original values that those writes replaced. (systemd's
 * log is called the "system journal".) A record is saved as unfinished before its write and as finished after it, so
 * the original has been saved whenever a crash comes.
 */
#pragma once

#include "resources/resource.h"
#include "state/lock.h"

#define JOURNAL_PATH STATE_DIR "/journal.json"
#define JOURNAL_VERSION 1

/* A resource's state, and the same in the profile's words. */
struct recorded {
	const char *state, *words;
};

/* A record is what one run did to one resource. */
struct record {
	const struct resource_kind *kind; /* NULL once the record has been dropped */
	const char *name;
	const char *setting, *target;
	struct recorded before, after;
	const char *intended;
	bool finished;    /* "after" was read back */
	bool side_effect; /* the resource was changed by the write for that setting and target */
	bool secret;
	bool disturbed; /* not saved: a write of this run may have changed the resource, and so may its undoing */
};

VEC_NAMED(records, struct record *);

/* What a run means to revert --last. */
enum run_role {
	RUN_CHANGED, /* someone asked for it, so it is one step back */
	RUN_HELD,    /* --last passes over it: it is a refresh, or has been undone as far as it can be */
	RUN_EARLY,   /* an early part of a boot, which is undone with the run that follows it */
	/*
	 * A trial's writes. The run is kept even while empty, or after a killed trial --last would undo the change
	 * before it.
	 */
	RUN_TRIAL,
};

struct journal_run {
	const char *profile;
	struct records records;
	enum run_role role;
	struct strv foreign; /* records of kinds that a newer hosttune knows, as JSON; they are only kept */
};

struct journal {
	const char *boot_id;
	VEC(struct journal_run *) runs;
};

/* Another boot's journal loads as an empty one. A damaged journal is an error, and its file is left in place. */
int journal_load(struct host *host, struct journal *ret, struct error *error);
/*
 * Gives the journal_key() of each record whose kind has that lifetime, at a small part of the cost of journal_load().
 * Returns false if the file cannot be read, or does not begin and end as this version's journal does.
 */
bool journal_peek(struct host *host, enum lifetime lifetime, struct strv *ret_keys);
/* Replaces the file atomically, or removes it if the journal is empty. */
int journal_save(struct host *host, struct journal *journal, struct error *error);

/* Returns one more than the index of the run that revert --last would undo, or 0 if there is none. */
size_t journal_last_change(const struct journal *journal);
bool journal_run_has_changes(const struct journal_run *run);
/* Takes out the runs that have no change left to undo. */
void journal_drop_empty_runs(struct journal *journal);

/* Returns "KIND NAME". Two records are of the same resource if they have the same key. */
const char *journal_key(const struct resource_kind *kind, const char *name);
/* Returns one new record for each resource in those runs, with the first "before" and the last of everything else. */
struct records journal_squash(struct journal_run *const *runs, size_t n_runs);
/* Returns the key that a write shares with its side effects. */
const char *change_key(const char *setting, const char *target);
/* Whether the resource is known to have been left as it was found. */
bool record_is_void(const struct record *record);

/* The file format (journal_format.c). journal_parse() returns what is wrong with the text, or NULL. */
const char *journal_parse(const char *text, size_t size, struct journal *ret);
struct strv journal_skim(const char *text, enum lifetime lifetime);
/* Judges only the first and the last bytes, which shows a newer version and a file that was cut short. */
bool journal_looks_whole(const char *text);
const char *journal_format(const struct journal *journal);
