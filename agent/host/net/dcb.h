/*
 * Data Center Bridging: which priority a NIC gives each packet, which priorities are lossless (PFC), and how they share
 * the link (ETS). A running kernel is asked through netlink. In a tree, a file named DCB_FILE in the interface's folder
 * stands for the driver. Functions return a negative errno on failure, with the meanings that ethtool.h gives.
 */
#pragma once

#include <linux/dcbnl.h>

#include "host/host.h"
#include "host/net/netlink.h"

#define DCB_FILE "dcb"
#define N_PRIORITIES 8
#define N_DSCPS 64

/* A set of priorities is a byte, with one bit for each. */
struct dcb {
	uint8_t mode;          /* DCB_CAP_DCBX_*: who sets these values, and by which standard */
	bool has_pfc, has_ets; /* the kernel leaves out what the driver lacks, and what it has failed to read */
	struct ieee_pfc pfc;
	struct ieee_ets ets;
	uint8_t dscp[N_DSCPS]; /* for each DSCP, the priorities that the kernel's table gives it */
};

/* The answer is kept until the next change, or host_forget(). */
int dcb_get(struct host *host, const char *dir, struct dcb *ret);

int dcb_set_pfc(struct host *host, const char *dir, const struct ieee_pfc *pfc);
int dcb_set_ets(struct host *host, const char *dir, const struct ieee_ets *ets);
/* Adds one entry to the table of DSCPs, or removes it. */
int dcb_set_dscp(struct host *host, const char *dir, unsigned dscp, unsigned priority, bool is_wanted);

/* These parse the kernel's answer to a question, and to a change, after netlink_unwrap(). */
int dcb_parse(struct netlink_bytes answer, struct dcb *ret);
int dcb_parse_result(struct netlink_bytes answer);

/* dcb_file.c */

/* Returns all that dcb_get() tells, as the text of a DCB_FILE; or NULL. */
const char *dcb_file_format(struct host *host, const char *dir);
int dcb_file_get(struct host *host, const char *dir, struct dcb *ret);
int dcb_file_set(struct host *host, const char *dir, const struct dcb *dcb);
