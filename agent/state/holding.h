/*
 * Refreshes "hold" a host to a generation by correcting any drift from it. The generation that was last applied whole
 * is the one "in force". The holding is the stored record of which generation that is, and of how much of it refreshes
 * hold.
 */
#pragma once

#include "profile/profile.h"
#include "state/lock.h"
#include "state/store.h"

#define HOLDING_PATH STATE_DIR "/holding.json"
#define IN_FORCE_PATH LASTING_DIR "/in-force.json"

/* Why refreshes are paused, that is, do nothing until the next apply, rollback or boot. */
enum pause {
	PAUSE_NONE,
	PAUSE_NOTHING_APPLIED, /* every boot starts in this state */
	PAUSE_REVERTED,
	PAUSE_DISABLED,
	PAUSE_ENABLED,  /* hosttune was enabled again, after being disabled */
	PAUSE_RECORDED, /* apply --every has a new profile, which its next round applies whole */
	PAUSE_UNDONE,   /* an apply with --atomic, which would have ended a pause, failed */
	N_PAUSES,
};

/* Why refreshes leave one setting alone. */
enum leaving {
	LEAVING_NONE,
	LEAVING_SET_ASIDE, /* a later command has changed it, or it has not been applied since a pause */
	LEAVING_STAGED,    /* it is staged: enable has already written its files for the next boot */
	N_LEAVINGS,
};

/*
 * A remark is something to remember about one setting. Each list in struct holding says what the text and count mean.
 */
struct remark {
	const char *setting, *text;
	unsigned count;
};

VEC_NAMED(remarks, struct remark);
VEC_NAMED(generation_numbers, unsigned);

struct holding {
	/* These outlive a boot. A generation of 0 is none. */
	unsigned generation;
	const char *digest;
	enum refresh_mode mode;
	const char *rolled_back_from;         /* profile_own_digest() of the files that a rollback overrules, or NULL */
	unsigned staged;                      /* the generation that enable has prepared for the next boot */
	struct generation_numbers earlier;    /* generations that were in force before; rollback takes the last */
	struct generation_numbers unrestored; /* former generations whose values may still be on the host */
	struct generation_numbers inherited;  /* the same, but from a release that restored nothing */

	/* These start afresh at each boot. A "meaning" is a result of profile_meaning(). */
	enum pause pause;
	bool unit_has_run;
	const char *booted;         /* the meaning that the boot's own run set out to apply, or NULL */
	unsigned booted_generation; /* the generation that was in force when the boot's run ended */
	const char *unnumbered;     /* with no generation in force: the meaning of the files that are held */
	const char *declined;       /* the meaning of files that no refresh is to follow */
	struct remarks left_alone;  /* settings that refreshes leave alone; the count is an enum leaving */
	struct remarks pending;     /* settings that are pending; the text is the action that they wait for */
	struct remarks put_back;    /* the text is a target; the count is how many refreshes have corrected it */

	/* These are not saved. */
	const char *boot_id;
	const char *saved_for_boot, *saved_on_disk; /* the text of each file, so that an unchanged one is not written */
	bool boot_is_closed, disk_is_closed;        /* that file could not be read, so it must not be replaced */
};

/* Returns the generation that a rollback without an argument would put in force, or 0. */
unsigned holding_previous(const struct holding *holding);
enum leaving holding_leaves(const struct holding *holding, const char *setting);
void holding_leave(struct holding *holding, const char *setting, enum leaving why);
/* The settings that are left alone for that reason. */
struct strv holding_left_alone(const struct holding *holding, enum leaving why);
/* Stops leaving alone every setting that is left alone for that reason. */
void holding_take_back(struct holding *holding, enum leaving why);
/* Ends any pause, and holds every setting again. */
void holding_resume(struct holding *holding);
void holding_pause(struct holding *holding, enum pause why);
/* Returns the words that complete "refreshes are paused, since", or NULL for PAUSE_NONE. */
const char *pause_in_words(enum pause pause);
