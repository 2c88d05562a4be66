/* doctor verifies the profiles that fit a host, and reports what it finds, worst first. */
#pragma once

#include "engine/item.h"

#define PROFILE_AUTO "auto"
#define PROFILE_JOB "job"

/* A cause is an item that doctor must report, and that does not merely follow from another item. */
VEC_NAMED(causes, const struct item *);

/* An examination is what doctor needs for its report, besides the items themselves. */
struct examination {
	const char *outline;   /* what was examined: "gpu017: 2 sockets, 192 CPUs, ..." */
	const char *yardstick; /* what the tuning was judged by: "judged by gpu-training"; or NULL */
	const char *apply;     /* the command that writes the settings which differ */
	struct causes causes;  /* see causes_of() */
	struct map devices;    /* maps the PCI address in each cause's target to its outline_device() */
};

/*
 * Verifies the jobs and, unless only_jobs is set, the host's tuning and health. It writes nothing. jobs_choose() must
 * have been called first.
 */
int doctor_examine(struct host *host, bool only_jobs, struct outcome *outcome, struct examination *ret,
		   struct error *error);

/* outline.c */

/* These two return the first line of a report: on the host's hardware, or on the chosen jobs. */
const char *outline_host(struct host *host);
const char *outline_jobs(struct host *host);
/*
 * Returns a device's name for people: "GPU 3 (0000:43:00.0)", "the adapter mlx5_3 (0000:44:00.0)". The device may have
 * left the bus.
 */
const char *outline_device(struct host *host, const char *address);

/* causes.c */

/* Returns the PCI address with which the item's target begins, or NULL. */
const char *item_address(const struct item *item);
/*
 * Whether the item is ok or skipped, but has a warning that comes with a diagnosis or with a need for root. doctor
 * reports the first kind as advice, and the second as unknown.
 */
bool item_is_doubtful(const struct item *item);
/* Returns the items that are wrong or doubtful, less those that only follow from another item. */
struct causes causes_of(const struct outcome *outcome);
