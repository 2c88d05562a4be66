/* How drivers differ in what they make of DCB, and the writes that have to allow for it. */
#pragma once

#include "resources/qos/priorities.h"

struct dcb_driver {
	const char *const *names;
	bool keeps_link_for_ets; /* other drivers rebuild their queues when ETS is set */
	bool replaces_entries;   /* other drivers need a DSCP's old entry removed first */
	bool ignores_dscp;       /* the NIC ignores the table of DSCPs, although the kernel keeps it */
	/*
	 * bnxt reports the values that it was last given or, while the firmware is in charge, the firmware's first
	 * answer. It takes PFC only after ETS, and gives RoCE's class only one DSCP.
	 */
	bool is_bnxt;
};

const struct dcb_driver *dcb_driver_of(struct host *host, const char *dir);

/* These return a negative errno on failure. */

/* Makes the table map the DSCP to exactly the wanted set of priorities. */
int dcb_write_dscp(struct host *host, const char *dir, unsigned dscp, uint8_t wanted);
/* The state is a text from ets_state(). */
int dcb_write_ets(struct host *host, const char *dir, const char *state);
/* If the driver needs ETS and has none yet, this first gives priority 0 and each lossless priority equal shares. */
int dcb_write_pfc(struct host *host, const char *dir, uint8_t lossless);
bool dcb_pfc_needs_ets(struct host *host, const char *dir, const struct dcb *dcb, uint8_t lossless);
