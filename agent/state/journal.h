/*
 * What this boot's applies wrote, and what was there before. A record is saved unfinished before its write
 * and finished after it, so whatever a crash interrupts, the original is on disk.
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

struct record {
	const struct resource_kind *kind; /* NULL once it has been forgotten */
	const char *name;
	const char *setting, *target;
	struct recorded before, after;
	const char *intended;
	bool finished;    /* "after" was read back */
	bool side_effect; /* of the write for that setting and target */
	bool secret;
	bool disturbed; /* not saved: a write of this run may have moved it, so undoing that write may too */
};

VEC_NAMED(records, struct record *);

/* What a run means to revert --last. */
enum run_role {
	RUN_CHANGED, /* someone asked for it, so it is one step back */
	RUN_HELD,  /* it only held the host to its generation, or all that can be has been undone; it is passed over */
	RUN_EARLY, /* a part of the boot's run, which comes after it */
	/* A trial's writes. It stays while it is empty, or --last would undo the change before a killed trial. */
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

/* Another boot's journal loads as an empty one. A damaged one is an error, and stays where it is. */
int journal_load(struct host *host, struct journal *ret, struct error *error);
/*
 * Gives the journal_key() of each record whose kind has that lifetime, at a small part of the cost of loading them.
 * It does not notice damage. Returns false if the file cannot be read.
 */
bool journal_peek(struct host *host, enum lifetime lifetime, struct strv *ret_keys);
/* Atomically. An empty journal is removed. */
int journal_save(struct host *host, struct journal *journal, struct error *error);

/* The run that revert --last would undo, as its index plus one; or 0. */
size_t journal_last_change(const struct journal *journal);
bool journal_run_has_changes(const struct journal_run *run);
/* Takes out the runs that have no change left to undo. */
void journal_drop_empty_runs(struct journal *journal);

/* "kind name": what makes two records the same resource's. */
const char *journal_key(const struct resource_kind *kind, const char *name);
/* One new record for each resource: the first "before" in those runs, and the last of everything else. */
struct records journal_squash(struct journal_run *const *runs, size_t n_runs);
/* A key that a write shares with its side effects. */
const char *change_key(const char *setting, const char *target);
/* Whether the resource is known to have been left as it was found. */
bool record_is_void(const struct record *record);

/* The file format (journal_format.c). Parsing returns NULL, or what is wrong. */
const char *journal_parse(const char *text, size_t size, struct journal *ret);
struct strv journal_skim(const char *text, enum lifetime lifetime);
const char *journal_format(const struct journal *journal);
