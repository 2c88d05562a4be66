/* What is mounted where, as the host's first process sees it. */
#pragma once

#include "host/host.h"

struct mount {
	const char *number; /* the device's, as MAJOR:MINOR */
	const char *place, *type, *source;
	bool is_read_only;
	const char *root;    /* the folder of its file system that it shows */
	const char *options; /* of that file system */
};

VEC_NAMED(mounts, struct mount);

/* The list is empty for an image, and for a tree without a mountinfo file. */
struct mounts mounts_list(struct host *host);
/* Returns the mounts that this process sees, which may differ from those of the first process. */
struct mounts mounts_of_caller(struct host *host);
/* Returns the mount that the path is on. All of its fields are NULL if that is not known. */
struct mount mount_holding(struct host *host, const char *path);
