/*
 * A resource is one thing that the machine holds: a kernel file, some bits of a PCI register, an IRQ's mask.
 * Its kind knows how to read and write it. A claim is what one line of a profile asks of one resource.
 */
#pragma once

#include "host/host.h"
#include "profile/key.h"
#include "resources/diagnosis.h"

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
	const char *found; /* the same for people: as a profile would say it, if it is one value */
	const char *floor; /* where it is several, the one that a minimum must not exceed; likewise */
	const char *message;
	const char *symptom; /* a word or two that a drain reason puts after the device, such as "hangs" */
	const char *caveat;  /* where it is not in effect, though it holds; a refresh does not repeat that */
	const char *warning; /* worth knowing, though it changes no verdict */
	const char *refusal; /* why it must not be written */
	bool secret;         /* only root may read the state */

	const struct diagnosis *diagnosis; /* where the row's would be wrong or vague; or NULL */

	/* Set by a claim's own judge. */
	struct strv fixes; /* states to try, in order */
	const char *action;
	bool needs_reload;
	bool is_doubtful;     /* it holds, with a warning, but not under --strict */
	bool is_beyond_apply; /* it differs although all is written as it should be, so apply has not failed */
};

/* Apply works in this order, and finds its targets afresh in each phase. */
enum phase {
	PHASE_MODULES = 1, /* 0 is left for a row that names none; see setting_phase() */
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

VEC_NAMED(side_effects, struct side_effect);

struct write_result {
	const char *message;
	bool immovable; /* the refusal shows that it can never be written */
};

/* A write that is yet to be made. */
struct change {
	struct resource resource;
	const char *state;
};

VEC_NAMED(changes, struct change);

/* Something that an earlier run left on disk, and the setting that it was written for. */
struct leftover {
	struct resource resource;
	const char *setting;
};

VEC_NAMED(leftovers, struct leftover);

/* Two entries that cannot hold together, though they share no resource. */
struct conflict {
	const struct entry *first, *second;
	const char *why; /* NULL if there is none */
};

struct claims;

/* How long the means to undo a write last. */
enum lifetime {
	LIFETIME_BOOT,    /* the journal has the original, and the next boot ends both */
	LIFETIME_CLAIM,   /* likewise, but restored once its setting no longer claims it, even without --prune */
	LIFETIME_DISK,    /* it outlives the boot, and its original is its absence */
	LIFETIME_NO_UNDO, /* it is never journaled or undone */
};

/* The order of the writes in one phase. A write comes before those whose values it resets. */
enum write_rank {
	RANK_DRIVER_MODE = -3, /* resets all that a driver has */
	RANK_GLOBAL = -2,      /* resets a whole subsystem, or values that reset others in turn */
	RANK_GROUP = -1,       /* resets its neighbours, or has to be in place before them */
	RANK_USUAL = 0,
	RANK_LATE = 1,        /* an earlier write may make it needless, or still depends on the old value */
	RANK_LAST = 2,        /* brings other values into force */
	RANK_REGISTER = 1000, /* past the kernel, so after its files; a kind may add or subtract a small number */
};

struct resource_kind {
	const char *name;
	const char *noun; /* what several of them are called: "IRQs" */
	enum lifetime lifetime;
	enum host_capability writer_needs; /* what a write takes besides the host's files, or 0 */
	const char *writer;                /* the name of that, for messages */
	bool removable;                    /* its state may be NULL */
	bool stays_with_setting;       /* a setting still in the profile may not see it now, but has not let go of it */
	const char *not_for_trials;    /* why a write cannot take effect at once and be taken back, or NULL */
	const char *immovable_message; /* set if a write can turn out to be immovable */
	bool coupled; /* an earlier write may have set it already, so it is read again just before its own */

	/* Sets the state, or a verdict of skipped or unknown. */
	void (*read)(struct host *host, const struct resource *resource, struct finding *finding);
	/* Returns a negative errno, with the cause as the message. On success a message is a note for the user. */
	int (*write)(struct host *host, const struct resource *resource, const char *state,
		     struct write_result *result);

	/* The rest are optional. */

	/*
	 * Set if writes only go into a draft, which reads see too. It is called once for all of them: to carry them out
	 * or, without keep, to drop them. Returns NULL, or why none was carried out.
	 */
	const char *(*commit)(struct host *host, bool keep);

	/* Why a profile may not have that state written, or NULL. The coming changes of the run include it. */
	const char *(*guard)(struct host *host, const struct resource *resource, const char *state,
			     struct changes coming);
	/* Likewise, why it would hurt what is running now. This is asked before an original is restored, too. */
	const char *(*harms)(struct host *host, const struct resource *resource, const char *state,
			     struct changes coming);
	/*
	 * What a write of that state would take away from the host as it is now, as a clause such as "it may take the
	 * link of eth0 down"; or NULL. Such a write needs --disruptive, or the boot's first run.
	 */
	const char *(*disrupts)(struct host *host, const struct resource *resource, const char *state);
	/* Looks among all of a phase's claims for two of this kind that contradict each other. */
	struct conflict (*conflict)(struct host *host, struct claims claims);
	/* What it would read after a write of the value over that state; with a note unless that only respells it. */
	const char *(*reads_back)(struct host *host, const struct resource *resource, const char *value,
				  const char *state, const char **ret_note);
	/*
	 * For a state that is to be put back: the nearest that other resources allow once those changes are made, and
	 * why. NULL if they allow that one.
	 */
	const char *(*nearest)(struct host *host, const struct resource *resource, const char *state,
			       struct changes coming, const char **ret_why);
	/* Where that state is not in effect although the resource holds it, or NULL. */
	const char *(*caveat)(struct host *host, const struct resource *resource, const char *state);
	/* Why a trial may not write that state, where the kind as a whole is not barred; or NULL. */
	const char *(*bars_trial)(struct host *host, const struct resource *resource, const char *state);
	/* Whether a write disturbs a busy host. Then a refresh leaves it, and what a write partly achieved is kept. */
	bool (*is_costly)(const struct resource *resource);
	/* Whether its state only sums up its side effects, so that to restore those is all that it takes. */
	bool (*is_derived)(const struct resource *resource);
	/* Whether it should be set before the network starts. */
	bool (*is_early)(const struct resource *resource);
	/* Whether it has gone, and would come back only as a new thing that has no use for the original. */
	bool (*is_gone)(struct host *host, const struct resource *resource);

	void (*disturbs)(struct host *host, const struct resource *resource, const char *state,
			 struct side_effects *effects);
	/* Appends those that start out with the value of the one that the journal calls that (engine/heirs.c). */
	void (*heirs)(struct host *host, const char *name, struct side_effects *heirs);
	/* The ids of other resources through which the same thing is set. */
	struct strv (*aliases)(struct host *host, const struct resource *resource);
	/* An enum write_rank. */
	int (*rank)(struct host *host, const struct resource *resource, const char *state);
	/* For a removable kind: a state in words, where "present" would say too little. */
	const char *(*describe)(const char *state);
	/* Why a write that succeeded left another state. */
	const char *(*shortfall)(const struct resource *resource, const char *wanted, const char *state);
	/* What it takes to bring a write into effect, or NULL; perhaps with a note. */
	const char *(*action)(struct host *host, const struct resource *resource, const char **ret_note);
	/* For LIFETIME_DISK: appends those that are there. */
	void (*find_on_disk)(struct host *host, struct leftovers *leftovers);
	/* Removes what an interrupted write left behind. */
	void (*tidy)(struct host *host);
	/* What people would call it, where that is not its id. */
	const char *(*label)(const struct resource *resource);
	/* A closer word than the kind's noun, or NULL. */
	const char *(*own_noun)(const struct resource *resource);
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
	const char *label; /* what a drain reason calls the target, if not by its address */
	const char *noun;  /* what several such targets are: "policies" */
	int gpu;           /* its number, or -1 */

	bool required;
	bool enforce;
	bool warn_only;
	bool lenient;     /* a warning only, but for --strict */
	bool optional;    /* no item at all if it is absent */
	bool is_cpu_list; /* so that text can say what its numbers are */

	/* Replaces the test of the constraint. Gets what was read, and sets the verdict and what goes with it. */
	void (*judge)(struct host *host, const struct claim *claim, struct finding *finding);
	/* Optional: has the last word on what was read and judged. */
	void (*review)(struct host *host, const struct claim *claim, struct finding *finding);

	const struct diagnosis *diagnosis; /* for a finding that has none; or NULL */
	const char *caveat;                /* a warning that goes with it, whatever is found */
	const void *data;
	const struct constraint *fallback; /* what the profile asks of the default that this may lean on, or NULL */
};

VEC_NAMED(claims, struct claim *);

const char *resource_lasting_name(struct host *host, const struct resource *resource);
const char *resource_label(const struct resource *resource);
const char *resource_noun(const struct resource *resource);

struct disruption {
	const char *harm;    /* what the kind's disrupts() says */
	const char *problem; /* a read has failed, so the write is not known to be safe */
};
struct disruption resource_disrupts(struct host *host, const struct resource *resource, const char *state);

int resource_rank(struct host *host, const struct resource *resource, const char *state);
/* Ask the kind's guard and harms, or only the latter. A fault of the host on the way is a refusal too. */
const char *resource_guard(struct host *host, const struct resource *resource, const char *state,
			   struct changes coming);
const char *resource_harms(struct host *host, const struct resource *resource, const char *state,
			   struct changes coming);
/* The state of a removable resource, in words. */
const char *resource_presence(const struct resource_kind *kind, const char *state);
bool resource_is_costly(const struct resource *resource);
bool resource_is_derived(const struct resource *resource);
/* Whether the kernel may check the value of one against the other. */
bool resources_are_neighbours(const struct resource *a, const struct resource *b);

/* The setting, and what of it the resource holds if that is one entry of several. */
const char *resource_title(const char *setting, const struct resource *resource, const char *state);
/* The state that is coming for the resource with that id, or NULL. */
const char *changes_state(struct changes changes, const char *id);

static inline struct changes changes_from(struct changes changes, size_t index)
{
	return (struct changes){ .at = changes.at + index, .n = changes.n - index };
}

/* Reads it. Any fault of the host on the way makes it unknown. */
struct finding resource_read(struct host *host, const struct resource *resource);
/* Judges a reading, likewise. */
struct finding claim_judge(struct host *host, const struct claim *claim, struct finding reading);

/* One that the claim's constraint has yet to judge. */
struct finding finding_state(const char *state, const char *message);
/* Likewise, with all that the other one has but its verdict. */
struct finding finding_in_state(const char *state, struct finding other);
struct finding finding_doubtful(const char *found, const char *warning);
struct finding finding_skipped(enum reason reason, const char *message);
struct finding finding_unknown(const char *message);
struct finding finding_drift(const char *found, const char *message);
struct finding finding_diagnosed(struct finding finding, struct diagnosis diagnosis);
/* Drift, whose message is the cause, if there is one, and then the diagnosis's fix. */
struct finding finding_fault(const char *found, const char *cause, struct diagnosis diagnosis);
/* Drift, whose message is the diagnosis_words() of one that has a subject. */
struct finding finding_stated(const char *found, struct diagnosis diagnosis);
/* It holds, with the diagnosis_words() for a warning. A doubt is drift under --strict, and a remark is not. */
struct finding finding_doubt(const char *found, const char *subject, struct diagnosis diagnosis);
struct finding finding_remark(const char *found, const char *subject, struct diagnosis diagnosis);
/* For what only the live host can tell: skipped in a tree, but unknown if that tree is a running host's. */
struct finding finding_offline(const struct host *host, const char *what);
/* A resource that only carries a finding, made while a setting was expanded. Nothing can be written to it. */
struct resource finding_resource(struct finding finding);
