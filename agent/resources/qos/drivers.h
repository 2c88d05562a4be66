/* How drivers differ in what they make of DCB, and the writes that have to allow for it. */
#pragma once

#include "resources/qos/priorities.h"

struct dcb_driver {
	const char *const *names;
	bool keeps_link_for_ets; /* the others rebuild their queues */
	bool replaces_entries;   /* the others need a DSCP's old entry removed first */
	bool ignores_dscp;       /* the kernel would keep the table all the same */
	/*
	 * It answers from what it was last given or, while the firmware is in charge, from the firmware's first answer.
	 * It takes PFC only after ETS, and gives RoCE's class only one DSCP.
	 */
	bool is_bnxt;
};

const struct dcb_driver *dcb_driver_of(struct host *host, const char *dir);

/* These return a negative errno on failure. */

/* Leaves the table with those priorities for that DSCP. */
int dcb_write_dscp(struct host *host, const char *dir, unsigned dscp, uint8_t wanted);
/* Takes a state of ets_state(). */
int dcb_write_ets(struct host *host, const char *dir, const char *state);
/* Where the driver has no classes yet and needs them, this first gives 0 and each lossless priority an equal share. */
int dcb_write_pfc(struct host *host, const char *dir, uint8_t lossless);
bool dcb_pfc_needs_ets(struct host *host, const char *dir, const struct dcb *dcb, uint8_t lossless);
