/*
 * A resource is one thing that the machine holds: a kernel file, some bits of a PCI register, an IRQ's mask.
 * Its kind knows how to read and write it. A claim is what one line of a profile asks of one resource.
 */
#pragma once

#include "host/host.h"
#include "profile/key.h"

enum verdict {
	VERDICT_HOLDS, /* after a read alone: it could be read */
	VERDICT_DIFFERS,
	VERDICT_PENDING,
	VERDICT_SKIPPED,
	VERDICT_UNKNOWN,
};

enum reason {
	REASON_NONE,
	REASON_ABSENT,
	REASON_INACTIVE,
	REASON_IMMOVABLE,
	REASON_OFFLINE,
	REASON_AT_BOOT,
	REASON_DEFERRED,
};

struct finding {
	enum verdict verdict;
	enum reason reason;
	const char *state; /* what the resource holds, as it would be written back; NULL for nothing */
	const char *found; /* the same for people */
	const char *message;
	const char *warning; /* worth knowing, though it changes no verdict */
	const char *refusal; /* why it must not be written */
	bool secret;         /* only root may read the state */

	/* Set by a claim's own judge. */
	struct strv fixes; /* states to try, in order */
	const char *action;
	bool needs_reload;
};

/* Apply works in this order, and finds its targets afresh in each phase. */
enum phase {
	PHASE_MODULES,
	PHASE_PERSISTENCE,
	PHASE_MAIN,
	PHASE_IRQS,
	PHASE_CHECKS, /* writes nothing */
	N_PHASES,
};

struct resource {
	const struct resource_kind *kind;
	const char *id; /* the same for the same thing, within a kind and a run */
	const void *data;
};

/* Another resource that a write may change. */
struct side_effect {
	struct resource resource;
	const char *try_first; /* if not NULL: writing this there is a gentler way to the same end */
};

struct side_effects {
	struct side_effect *at;
	size_t n;
	size_t capacity;
};

struct write_result {
	const char *message;
	bool immovable; /* the refusal shows that it can never be written */
};

struct resource_kind {
	const char *name;
	const char *live_writer; /* what a write needs, if that is only on the live host */
	bool removable;          /* its state may be NULL */
	bool irreversible;       /* never journaled or undone */
	bool perishable;         /* once its setting no longer claims it, it is restored even without --prune */
	bool coupled;            /* an earlier write may have set it already, so it is read again just before its own */

	/* Sets the state, or a verdict of skipped or unknown. */
	void (*read)(struct host *host, const struct resource *resource, struct finding *finding);
	/* Returns a negative errno, with the cause as the message. On success a message is a note for the user. */
	int (*write)(struct host *host, const struct resource *resource, const char *state,
		     struct write_result *result);

	/* The rest are optional. */

	void (*disturbs)(struct host *host, const struct resource *resource, const char *state,
			 struct side_effects *effects);
	/* Lower ranks are written first. */
	int (*rank)(struct host *host, const struct resource *resource, const char *state);
	/* Why a write that succeeded left another state. */
	const char *(*shortfall)(const struct resource *resource, const char *wanted, const char *state);
	/* What the journal calls it, where the id would not last. */
	const char *(*lasting_name)(struct host *host, const struct resource *resource);
	/* The resource that the journal calls that. False if it can be no such thing. Required of reversible kinds. */
	bool (*from_name)(struct host *host, const char *name, struct resource *resource);
};

struct claim {
	const struct entry *entry;
	struct resource resource;
	struct constraint constraint; /* on the resource's state */
	const char *want;
	value_show_fn *show; /* turns a state into the profile's words */

	const char *target;
	const char *noun; /* what several such targets are: "policies" */
	int gpu;          /* its number, or -1 */

	bool required;
	bool enforce;
	bool warn_only;
	bool lenient;  /* a warning only, but for --strict */
	bool optional; /* no item at all if it is absent */

	/* Replaces the test of the constraint. Gets what was read, and sets the verdict and what goes with it. */
	void (*judge)(struct host *host, const struct claim *claim, struct finding *finding);
	/* Asked before any write: why this one would be wrong, or NULL. */
	const char *(*veto)(struct host *host, const struct claim *claim);
	const void *data;
	const struct constraint *fallback; /* what the profile asks of the default that this may lean on, or NULL */
};

struct claims {
	struct claim **at;
	size_t n;
	size_t capacity;
};

/* A kind that the journal can name, or NULL. */
const struct resource_kind *resource_kind_find(const char *name);
const char *resource_lasting_name(struct host *host, const struct resource *resource);
/* Reads it. Any fault of the host on the way makes it unknown. */
struct finding resource_read(struct host *host, const struct resource *resource);
/* Judges a reading, likewise. */
struct finding claim_judge(struct host *host, const struct claim *claim, struct finding reading);

struct finding finding_skipped(enum reason reason, const char *message);
struct finding finding_unknown(const char *message);
/* For what only the live host can tell: skipped in a tree, but unknown if that tree is a running host's. */
struct finding finding_offline(const struct host *host, const char *what);
