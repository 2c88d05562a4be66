/* A NIC's quality of service: what DCB holds (dcb.c), and where it reacts to congestion (ecn.c). */
#pragma once

#include "resources/qos/priorities.h"
#include "resources/resource.h"

#define PFC_EXCLUDES_PAUSE "a link has either PFC or pause; set pause to false, or leave it out"
#define DSCP_NEEDS_TRUST "any entry for a DSCP makes the NIC go by DSCP"

extern const struct resource_kind dcb_kind, ecn_kind;

/* "dscp" while the table of DSCPs has an entry, and otherwise "pcp". */
struct resource trust_resource(const char *dir);
/* The priorities that the table gives that DSCP. Most drivers keep only one. */
struct resource dscp_resource(const char *dir, unsigned dscp);
/* The lossless priorities. */
struct resource pfc_resource(const char *dir);
/* Its state is that of ets_state(). */
struct resource ets_resource(const char *dir);
/* Whether the entry says nothing beyond the trust mode: it is the usual one, in a table that has every DSCP. */
bool dscp_is_usual(const struct dcb *dcb, unsigned dscp);
/* Whether its packets may be lossless with the one type of service, and not with the other. */
bool tos_may_turn_lossy(struct host *host, const char *dir, uint8_t from, uint8_t to);

/* A write of some priorities turns ECN on for those, and leaves the others; a write of none turns it off for all. */
struct resource ecn_resource(const char *dir);
/* The priorities on which a state has it wholly on. */
uint8_t ecn_priorities(const char *state);
