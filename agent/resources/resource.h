/*
 * A resource is one thing that the machine holds: a kernel file, some bits of a PCI register, an IRQ's mask. Its state
 * is its value as text. Its kind is the code that reads and writes that sort of resource. A claim is what one entry of
 * a profile asks of one resource.
 */
#pragma once

#include "host/host.h"
#include "profile/key.h"
#include "resources/diagnosis.h"

enum verdict {
	VERDICT_HOLDS, /* before a claim is judged, this only means that the read succeeded */
	VERDICT_DIFFERS,
	VERDICT_PENDING,
	VERDICT_SKIPPED,
	VERDICT_UNKNOWN,
};

/* Why a finding is VERDICT_SKIPPED. */
enum reason {
	REASON_NONE,
	REASON_ABSENT,    /* the host has no such thing */
	REASON_INACTIVE,  /* it is there but not in use, such as a stopped service or a sleeping device */
	REASON_IMMOVABLE, /* it can never be written, such as an IRQ that the kernel manages */
	REASON_OFFLINE,   /* only a live host can tell, and this is a tree or an image */
	REASON_AT_BOOT,   /* it is left to the next boot */
	REASON_DEFERRED,  /* it is absent, but an earlier write of the profile may make it appear */
};

/* A finding is what was read of a resource, and the verdict on it. */
struct finding {
	enum verdict verdict;
	enum reason reason;
	const char *state; /* what the resource holds, as it would be written back; NULL for nothing */
	const char *found; /* the state for people; a single value is spelled as a profile would spell it */
	const char *floor; /* if `found` has several values, the lowest; export makes its minimum from it */
	const char *message;
	const char *symptom; /* a word or two that a drain reason puts after the device, such as "hangs" */
	const char *caveat;  /* where the value holds but is not in effect; a refresh does not repeat this */
	const char *warning; /* worth knowing, though it changes no verdict */
	const char *refusal; /* why the resource must not be written */
	bool secret;         /* only root may read the state */

	const struct diagnosis *diagnosis; /* sharpens the row's diagnosis, if that is wrong or vague; or NULL */

	/* Set by a claim's own judge. */
	struct strv fixes; /* states to try writing, in order */
	const char *action;
	bool needs_reload;
	bool is_doubtful;     /* the claim holds with a warning, but is drift under --strict */
	bool is_beyond_apply; /* the claim differs although all is written as it should be, so apply has not failed */
};

/* A phase is one stage of an apply. Apply goes through them in this order, and finds its targets afresh in each. */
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
	const char *id; /* identifies the resource within its kind, for the length of a run */
	const void *data;
};

/* A side effect is another resource that a write may change. */
struct side_effect {
	struct resource resource;
	const char *try_first; /* if not NULL, a state to write there first, as a gentler way to the same end */
};

VEC_NAMED(side_effects, struct side_effect);

struct write_result {
	const char *message;
	bool immovable; /* the error shows that the resource can never be written */
};

/* A change is a write that is yet to be made. The hooks below get those of the run as `coming`. */
struct change {
	struct resource resource;
	const char *state;
};

VEC_NAMED(changes, struct change);

/* A leftover is a resource that an earlier run left on disk, with the setting that it was written for. */
struct leftover {
	struct resource resource;
	const char *setting;
};

VEC_NAMED(leftovers, struct leftover);

/* Two entries that cannot hold together, though they share no resource. */
struct conflict {
	const struct entry *first, *second;
	const char *why; /* NULL if there is no conflict */
};

struct claims;

/* How long the means to undo a write last. */
enum lifetime {
	LIFETIME_BOOT,    /* the journal has the original, and a reboot drops both the write and the record */
	LIFETIME_CLAIM,   /* the same, but restored once its setting no longer claims it, even without --prune */
	LIFETIME_DISK,    /* the write outlives the boot, and is undone by removing the resource */
	LIFETIME_NO_UNDO, /* the write is never journaled or undone */
};

/* The order of the writes in one phase. A write comes before those whose values it resets. */
enum write_rank {
	RANK_DRIVER_MODE = -3, /* resets all that a driver has */
	RANK_GLOBAL = -2,      /* resets a whole subsystem, or values that reset others in turn */
	RANK_GROUP = -1,       /* resets its neighbours, or has to be in place before them */
	RANK_USUAL = 0,
	RANK_LATE = 1,        /* an earlier write may make it needless, or still depends on the old value */
	RANK_LAST = 2,        /* brings other values into force */
	RANK_REGISTER = 1000, /* bypasses the kernel, so follows its files; a kind may add a small offset */
};

struct resource_kind {
	const char *name;
	const char *noun; /* what several such resources are called: "IRQs" */
	enum lifetime lifetime;
	enum host_capability writer_needs; /* what a write needs besides the host's files, or 0 */
	const char *writer;                /* the name of writer_needs for messages: "modprobe" */
	bool removable;                    /* the state may be NULL, for a resource that is not there */
	bool stays_with_setting;           /* never pruned while its setting is still in the profile */
	const char *not_for_trials;        /* why a trial may not write this kind, or NULL */
	const char *immovable_message;     /* the message for write_result.immovable, if the kind can set that */
	/* Writes affect each other, so each resource is read again just before its own write. */
	bool coupled;

	/* Sets the finding's state, or a verdict of skipped or unknown. */
	void (*read)(struct host *host, const struct resource *resource, struct finding *finding);
	/* On failure, returns a negative errno with the cause as the message. On success, a message is a note. */
	int (*write)(struct host *host, const struct resource *resource, const char *state,
		     struct write_result *result);

	/* The rest are optional. */

	/*
	 * Set if write() only changes a draft in memory, which read() sees too. It is called once for all those writes,
	 * to carry them out or, if keep is false, to drop them. Returns NULL, or why none was carried out.
	 */
	const char *(*commit)(struct host *host, bool keep);

	/*
	 * A guard is a kind's reason to refuse a write. Returns why a profile may not have that state written, or NULL.
	 * The coming changes include this one.
	 */
	const char *(*guard)(struct host *host, const struct resource *resource, const char *state,
			     struct changes coming);
	/*
	 * Returns why the write would hurt what is running now, or NULL. Unlike guard(), this is also asked before an
	 * original is restored.
	 */
	const char *(*harms)(struct host *host, const struct resource *resource, const char *state,
			     struct changes coming);
	/*
	 * Returns what writing the state would take away from the host as it is now, as a clause such as "it may take
	 * the link of eth0 down"; or NULL. Such a write needs --disruptive, or the boot's first run.
	 */
	const char *(*disrupts)(struct host *host, const struct resource *resource, const char *state);
	/* Looks among all of a phase's claims for two of this kind that contradict each other. */
	struct conflict (*conflict)(struct host *host, struct claims claims);
	/*
	 * Predicts what the resource would read if the value were written over that state. Sets *ret_note if the result
	 * differs by more than spelling, as when the kernel rounds.
	 */
	const char *(*reads_back)(struct host *host, const struct resource *resource, const char *value,
				  const char *state, const char **ret_note);
	/*
	 * For a state that is to be restored, but that other resources will not allow once the coming changes are made:
	 * returns the nearest state that they allow, and sets *ret_why. Returns NULL if they allow the state itself.
	 */
	const char *(*nearest)(struct host *host, const struct resource *resource, const char *state,
			       struct changes coming, const char **ret_why);
	/* Returns a sentence on where the state is not in effect although the resource holds it, or NULL. */
	const char *(*caveat)(struct host *host, const struct resource *resource, const char *state);
	/* Returns why a trial may not write that state, or NULL. not_for_trials bars a whole kind instead. */
	const char *(*bars_trial)(struct host *host, const struct resource *resource, const char *state);
	/*
	 * Whether a write disturbs a busy host. A refresh does not write such a resource, and apply keeps whatever a
	 * write to it has partly achieved.
	 */
	bool (*is_costly)(const struct resource *resource);
	/* Whether the state only sums up the resource's side effects, so that restoring them restores it. */
	bool (*is_derived)(const struct resource *resource);
	/* Whether the resource should be set before the network starts. */
	bool (*is_early)(const struct resource *resource);
	/* Whether the resource has gone, and could come back only as a new one to which the original does not apply. */
	bool (*is_gone)(struct host *host, const struct resource *resource);

	/* Appends the side effects of writing that state. */
	void (*disturbs)(struct host *host, const struct resource *resource, const char *state,
			 struct side_effects *effects);
	/*
	 * Appends the heirs of the resource that has that name in the journal. An heir starts out with that resource's
	 * value when it appears, as a new interface's sysctls do (engine/heirs.c).
	 */
	void (*heirs)(struct host *host, const char *name, struct side_effects *heirs);
	/* Returns the ids of other resources through which the same thing is set. A claim on one prevents a prune. */
	struct strv (*aliases)(struct host *host, const struct resource *resource);
	/* Returns an enum write_rank. */
	int (*rank)(struct host *host, const struct resource *resource, const char *state);
	/* For a removable kind: returns a state in words, where "present" would say too little. */
	const char *(*describe)(const char *state);
	/* Returns why a write that succeeded left another state than the wanted one, or NULL. */
	const char *(*shortfall)(const struct resource *resource, const char *wanted, const char *state);
	/* Returns the action that brings a write into effect, such as "reload", or NULL. It may set *ret_note. */
	const char *(*action)(struct host *host, const struct resource *resource, const char **ret_note);
	/* For LIFETIME_DISK: appends the resources of this kind that are on disk. */
	void (*find_on_disk)(struct host *host, struct leftovers *leftovers);
	/* Removes what an interrupted write left behind. */
	void (*tidy)(struct host *host);
	/* Returns the resource's name for people, where the id will not do. */
	const char *(*label)(const struct resource *resource);
	/* Returns a more exact word than the kind's noun, or NULL. */
	const char *(*own_noun)(const struct resource *resource);
	/* Returns the resource's name in the journal, where the id may change before a revert. */
	const char *(*lasting_name)(struct host *host, const struct resource *resource);
	/*
	 * Finds the resource that has that name in the journal. Returns false if the name is not valid for this kind.
	 * Every kind whose writes can be undone needs this hook.
	 */
	bool (*from_name)(struct host *host, const char *name, struct resource *resource);
};

struct claim {
	const struct entry *entry;
	struct resource resource;
	struct constraint constraint; /* on the resource's state */
	const char *want;
	value_show_fn *show; /* turns a state into the profile's words */

	/* The target is one of the things that the setting covers, as a report names it: "policy3", an IRQ. */
	const char *target;
	const char *label; /* what a drain reason calls the target, if not by its address */
	const char *noun;  /* what several such targets are: "policies" */
	int gpu;           /* the number of the target's GPU, or -1 */

	bool required;
	bool enforce;
	bool warn_only;
	bool lenient;     /* like warn_only, except under --strict */
	bool optional;    /* if the resource is absent, the claim makes no item */
	bool is_cpu_list; /* the values are CPU lists, and the text report says so */

	/*
	 * Optional: replaces the test of the constraint. It gets what was read, and sets the verdict and its details.
	 */
	void (*judge)(struct host *host, const struct claim *claim, struct finding *finding);
	/* Optional: runs after the judgement, and may change the finding. */
	void (*review)(struct host *host, const struct claim *claim, struct finding *finding);

	const struct diagnosis *diagnosis; /* used if the finding has none; or NULL */
	const char *caveat;                /* a warning that goes with the claim, whatever is found */
	const void *data;
	/* What the profile asks of the default that this resource falls back on, or NULL. */
	const struct constraint *fallback;
};

VEC_NAMED(claims, struct claim *);

const char *resource_lasting_name(struct host *host, const struct resource *resource);
const char *resource_label(const struct resource *resource);
const char *resource_noun(const struct resource *resource);

struct disruption {
	const char *harm;    /* what the kind's disrupts() returned */
	const char *problem; /* a read has failed, so the write is not known to be safe */
};
struct disruption resource_disrupts(struct host *host, const struct resource *resource, const char *state);

int resource_rank(struct host *host, const struct resource *resource, const char *state);
/*
 * These return why the write is refused, or NULL. resource_guard() asks the kind's guard() and harms(), and
 * resource_harms() only the latter. A read that fails on the way is a refusal too.
 */
const char *resource_guard(struct host *host, const struct resource *resource, const char *state,
			   struct changes coming);
const char *resource_harms(struct host *host, const struct resource *resource, const char *state,
			   struct changes coming);
/* The state of a removable resource, in words. */
const char *resource_presence(const struct resource_kind *kind, const char *state);
bool resource_is_costly(const struct resource *resource);
bool resource_is_derived(const struct resource *resource);
/* Whether the kernel may check one resource's value against the other's: they are coupled, and share a folder. */
bool resources_are_neighbours(const struct resource *a, const struct resource *b);

/*
 * Returns the setting's name. If the kind has describe(), the state follows in brackets, to tell a list's entries
 * apart.
 */
const char *resource_title(const char *setting, const struct resource *resource, const char *state);
/* Returns the state that the changes give the resource with that id, or NULL. */
const char *changes_state(struct changes changes, const char *id);

static inline struct changes changes_from(struct changes changes, size_t index)
{
	return (struct changes){ .at = changes.at + index, .n = changes.n - index };
}

/* Reads the resource. If a read on the way fails for any reason but absence, the finding is unknown. */
struct finding resource_read(struct host *host, const struct resource *resource);
/* Judges a reading against the claim. A failed read on the way makes this finding unknown, too. */
struct finding claim_judge(struct host *host, const struct claim *claim, struct finding reading);

/* Returns a finding with that state, which the claim's constraint has yet to judge. */
struct finding finding_state(const char *state, const char *message);
/* Like finding_state(), but keeps every field of `other` except its verdict and its state. */
struct finding finding_in_state(const char *state, struct finding other);
struct finding finding_doubtful(const char *found, const char *warning);
struct finding finding_skipped(enum reason reason, const char *message);
struct finding finding_unknown(const char *message);
struct finding finding_drift(const char *found, const char *message);
struct finding finding_diagnosed(struct finding finding, struct diagnosis diagnosis);
/* Returns drift whose message is the cause, which may be NULL, followed by the diagnosis's fix. */
struct finding finding_fault(const char *found, const char *cause, struct diagnosis diagnosis);
/* Returns drift whose message is diagnosis_words(). The diagnosis must have a subject. */
struct finding finding_stated(const char *found, struct diagnosis diagnosis);
/* These return a finding that holds, with diagnosis_words() as its warning. --strict makes only a doubt drift. */
struct finding finding_doubt(const char *found, const char *subject, struct diagnosis diagnosis);
struct finding finding_remark(const char *found, const char *subject, struct diagnosis diagnosis);
/*
 * Returns the finding for something that only a live host can be asked, such as "NVML". It is skipped in a tree, but
 * unknown if the tree is that of a running host.
 */
struct finding finding_offline(const struct host *host, const char *what);
/* Returns a resource whose read gives this finding, which a setting has made while it was expanded. It has no write. */
struct resource finding_resource(struct finding finding);
