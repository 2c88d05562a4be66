/*
 * A diagnosis says what an item that is not ok does to jobs, and what mends it. Each setting's row has one. A finding
 * may sharpen it, that is, replace some of its fields with more exact ones.
 */
#pragma once

#include <stdbool.h>

/* What the problem does to jobs, from the mildest to the worst. */
enum impact {
	IMPACT_UNSET,
	IMPACT_ADVICE,
	IMPACT_SLOWS,
	IMPACT_BREAKS,
};

enum remedy {
	REMEDY_UNSET,
	REMEDY_APPLY,     /* hosttune can write the value */
	REMEDY_RESTART,   /* restart a service */
	REMEDY_REBOOT,    /* reboot the host, or power-cycle it */
	REMEDY_RESET_GPU, /* reset the GPU once its jobs have ended */
	REMEDY_SERVICE,   /* someone must look at the hardware */
	REMEDY_RELAUNCH,  /* the job must be started in another way */
	REMEDY_EDIT,      /* a file, a package or a firmware setting that is not hosttune's must change */
};

/* In a finding's diagnosis, a field that is left 0 keeps the row's value. */
struct diagnosis {
	enum impact impact;
	enum remedy remedy;
	const char *problem; /* a sentence without its subject, in the singular: "has bad memory" */
	const char *fix;     /* one command or action */
	const char *subject; /* the subject of `problem`, if it is not the item's device or target */

	bool takes_addresses;        /* the fix is a command, to be followed by the addresses of the devices */
	bool is_dead;                /* the device is dead, which explains its other items */
	const char *const *explains; /* globs for the titles of other items that this problem causes */
};

/* Makes a diagnosis that keeps its row's impact. The arguments are the remedy, the problem, the fix, and so on. */
#define MEND(means, ...) ((struct diagnosis){ .remedy = REMEDY_##means, __VA_ARGS__ })

/* Returns the base, with each field that `by` sets replaced. `by` may be NULL. */
struct diagnosis diagnosis_sharpened(struct diagnosis base, const struct diagnosis *by);
/* Returns "SUBJECT PROBLEM; FIX". The subject argument is used only if the diagnosis has none of its own. */
const char *diagnosis_words(struct diagnosis diagnosis, const char *subject);
