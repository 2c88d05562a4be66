/* A snapshot is a copy of the files that hosttune reads on a host, as a tree for --root and diff. */
#pragma once

#include "host/host.h"

struct snapshot {
	size_t files;
	struct strv unread; /* what is missing from it, and why */
};

/*
 * The directory must be new or empty. read_more should read the host as the layers above this one do, so that their
 * files are copied too.
 */
int snapshot_take(struct host *host, const char *dir, void (*read_more)(struct host *host), struct snapshot *ret,
		  struct error *error);
