/* Which generation is in force, and how much of it refreshes hold the host to. */
#pragma once

#include "profile/profile.h"
#include "state/lock.h"
#include "state/store.h"

#define HOLDING_PATH STATE_DIR "/holding.json"
#define IN_FORCE_PATH LASTING_DIR "/in-force.json"

/* Why refreshes are paused at first. */
#define NOTHING_APPLIED "nothing has been applied since the boot"

/* Something to remember about one setting. Each list says what the text and the count mean. */
struct remark {
	const char *setting, *text;
	unsigned count;
};

VEC_NAMED(remarks, struct remark);

struct holding {
	/* These outlive a boot. */
	unsigned generation, previous; /* 0 for none */
	const char *digest;
	enum refresh_mode mode;
	const char *rolled_back_from; /* the configured files' own digest, for as long as a rollback overrules them */
	struct remarks on_disk;       /* our files in /etc: the path, and 1 if the configured profile still wants it */

	/* These start afresh at each boot. */
	const char *paused; /* why, or NULL */
	bool unit_has_run;
	bool is_partial; /* only the settings in "held" are held */
	struct strv held, set_aside;
	struct strv staged;      /* settings whose files enable has already replaced for the next boot */
	struct remarks pending;  /* the action */
	struct remarks in_vain;  /* writes to NICs that another boot would not make good: the target and the value */
	struct remarks put_back; /* the target, and how many refreshes have put it back */

	/* These are not saved. */
	const char *boot_id;
	const char *saved_for_boot, *saved_on_disk; /* the text of each file, so that an unchanged one is not written */
	bool boot_is_closed, disk_is_closed;        /* that file could not be read, so it must not be replaced */
};

/*
 * Returns NULL, or what could not be read; then the rest is as it is before any apply. A reader that does not hold the
 * lock opens only one of the two files.
 */
const char *holding_load(struct host *host, struct holding *ret);
/* Each returns NULL, or why it could not. */
const char *holding_save_for_boot(struct host *host, struct holding *holding);
const char *holding_save_on_disk(struct host *host, struct holding *holding);

/* Whether a refresh may write the setting. */
bool holding_holds(const struct holding *holding, const char *setting);
/* Starts to hold every setting. */
void holding_resume(struct holding *holding);
void holding_pause(struct holding *holding, const char *why);
