/* A NIC's quality of service: what DCB holds (dcb.c), and where it reacts to congestion (ecn.c). */
#pragma once

#include "resources/qos/priorities.h"
#include "resources/resource.h"

#define PFC_EXCLUDES_PAUSE "a link has either PFC or pause; set pause to false, or leave it out"
#define DSCP_NEEDS_TRUST "any entry for a DSCP makes the NIC go by DSCP"

extern const struct resource_kind dcb_kind, ecn_kind;

/* The trust mode. Its state is "dscp" while the table of DSCPs has an entry, and otherwise "pcp". */
struct resource trust_resource(const char *dir);
/* The priorities that the table gives that DSCP. Most drivers keep only one. */
struct resource dscp_resource(const char *dir, unsigned dscp);
/* The lossless priorities. */
struct resource pfc_resource(const char *dir);
/* The priorities' shares of the link. The state is a text from ets_state(). */
struct resource ets_resource(const char *dir);
/*
 * Whether the DSCP's entry is just what `trust: dscp` creates: the standard priority, in a table that has every DSCP.
 */
bool dscp_is_usual(const struct dcb *dcb, unsigned dscp);
/* Whether the interface's packets may be lossless with the type of service `from`, and lossy with `to`. */
bool tos_may_turn_lossy(struct host *host, const char *dir, uint8_t from, uint8_t to);

/*
 * Writing a set of priorities turns ECN on for those, and leaves the others. Writing NO_PRIORITY turns it off for all.
 */
struct resource ecn_resource(const char *dir);
/* Returns the priorities for which the state has both of ECN's switches on. */
uint8_t ecn_priorities(const char *state);
