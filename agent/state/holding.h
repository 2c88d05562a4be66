/* Which generation is in force, and how much of it refreshes hold the host to. */
#pragma once

#include "profile/profile.h"
#include "state/lock.h"
#include "state/store.h"

#define HOLDING_PATH STATE_DIR "/holding.json"
#define IN_FORCE_PATH LASTING_DIR "/in-force.json"

/* Why refreshes do nothing, until the next apply. */
enum pause {
	PAUSE_NONE,
	PAUSE_NOTHING_APPLIED, /* every boot starts so */
	PAUSE_REVERTED,
	PAUSE_DISABLED,
	PAUSE_ENABLED,  /* again, after it was disabled */
	PAUSE_RECORDED, /* apply --every has a new profile, which its next round applies whole */
	PAUSE_UNDONE,   /* the apply that was to end a pause had --atomic, and failed */
	N_PAUSES,
};

/* Why refreshes leave one setting alone. */
enum leaving {
	LEAVING_NONE,
	LEAVING_SET_ASIDE, /* a later command has changed it, or it has not been applied since a pause */
	LEAVING_STAGED,    /* enable has already replaced its files for the next boot */
	N_LEAVINGS,
};

/* Something to remember about one setting. Each list says what the text and the count mean. */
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
	const char *rolled_back_from;         /* the own digest of the files that a rollback overrules, or NULL */
	unsigned staged;                      /* the generation that enable has prepared for the next boot */
	struct generation_numbers earlier;    /* the way back for rollback, which takes the last */
	struct generation_numbers unrestored; /* those that may have set something which is still on the host */
	struct generation_numbers inherited;  /* likewise, but under a release that restored nothing */

	/* These start afresh at each boot. A meaning is from profile_meaning(). */
	enum pause pause;
	bool unit_has_run;
	const char *booted;         /* the meaning that the boot's own run set out to apply, or NULL */
	unsigned booted_generation; /* the one that was in force when that run ended */
	const char *unnumbered;     /* with no generation in force: the meaning of the files that are held */
	const char *declined;       /* the meaning of files that no refresh is to follow */
	struct remarks left_alone;  /* an enum leaving, as the count */
	struct remarks pending;     /* the action */
	struct remarks put_back;    /* the target, and how many refreshes have put it back */

	/* These are not saved. */
	const char *boot_id;
	const char *saved_for_boot, *saved_on_disk; /* the text of each file, so that an unchanged one is not written */
	bool boot_is_closed, disk_is_closed;        /* that file could not be read, so it must not be replaced */
};

/* The generation that a bare rollback would put in force, or 0. */
unsigned holding_previous(const struct holding *holding);
enum leaving holding_leaves(const struct holding *holding, const char *setting);
void holding_leave(struct holding *holding, const char *setting, enum leaving why);
/* The settings that are left alone for that reason. */
struct strv holding_left_alone(const struct holding *holding, enum leaving why);
/* Ends that reason for every setting. */
void holding_take_back(struct holding *holding, enum leaving why);
/* Starts to hold every setting. */
void holding_resume(struct holding *holding);
void holding_pause(struct holding *holding, enum pause why);
/* Completes "refreshes are paused, since". NULL for PAUSE_NONE. */
const char *pause_in_words(enum pause pause);
