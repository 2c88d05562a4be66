/* The error reports of NVIDIA's drivers, from the kernel's log: Xids for GPUs, and SXids for NVSwitches. */
#pragma once

#include "host/system/log_messages.h"

#define XID_RECOVERY_CHANGED 154

/* How grave a report says that it is. */
enum xid_severity {
	XID_UNSTATED,
	XID_NONFATAL, /* for Xid 154: the recovery action is now none */
	XID_FATAL,    /* for Xid 154: the driver asks for a reset, or another recovery */
	XID_IGNORED,  /* its subcode is one that the catalog says to ignore */
};

/* All the reports of one device that have one code and one severity. */
struct xid_count {
	const char *address; /* of function 0; the device may no longer be on the bus */
	bool is_switch;
	unsigned code, count;
	enum xid_severity severity;
	bool is_of_links; /* for Xid 154: the recovery that it begins or ends is only NVLink's, without a reset */
	/* after the last of these reports, the driver has asked for a recovery that covers them */
	bool led_to_recovery;
	/* after the last of these reports, the driver has logged that the GPU needs no more recovery */
	bool is_recovered;
};

VEC_NAMED(xid_counts, struct xid_count);

/* Returns the gist (system/log_messages.h) of an Xid, an SXid or a GPU's failed start; or NULL for other messages. */
const char *xid_gist(const char *text);
struct xid_counts xids_count(const struct kernel_log *log);
/* Whether the driver has logged that it could not start the GPU. */
bool xid_start_failed(const struct kernel_log *log, const char *address);

/* What a report means, and what to do at once, as NVIDIA's catalog has it (xid_catalog.c). */
struct xid_meaning {
	const char *what, *action;
	bool is_fault; /* no job should start on the GPU */
	enum {
		XID_TAKES_A_LOOK,
		XID_TAKES_RELAUNCH,
		XID_TAKES_RESET,
		XID_TAKES_REBOOT,
	} takes;
};

struct xid_meaning xid_meaning(const struct xid_count *count);

bool xid_is_about_links(unsigned code);
/* For Xids 144 to 150: refines the severity that the line states, by the first two numbers in its brackets. */
enum xid_severity xid_decode(unsigned code, uint32_t interrupt, uint32_t status, enum xid_severity stated);
