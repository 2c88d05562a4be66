/* The NVIDIA driver's error reports, from the kernel's log. */
#pragma once

#include "host/pci.h"

#define KMSG_PATH "/dev/kmsg"

struct xid_count {
	const char *address; /* of function 0; the GPU may no longer be on the bus */
	unsigned code, count;
};

struct xid_log {
	VEC(struct xid_count *) counts;
	struct map by_key;
	bool started;
	bool wrapped; /* the oldest records of this boot are gone */
};

/* Reads it once for a host. A tree may have the records in a plain file. Returns a negative errno on failure. */
int xid_read(struct host *host, const struct xid_log **ret);
/* Takes whole records in the format of /dev/kmsg. */
void xid_parse(struct xid_log *log, const char *records);
/* Records that parse to the same counts, and name no process. */
const char *xid_format(const struct xid_log *log);
