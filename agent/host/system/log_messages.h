/* The kernel's log as it is kept, for the files that know what its messages mean. */
#pragma once

#include "util/map.h"
#include "util/str.h"

/* Messages that say the same are one, so that a flood takes no memory. */
struct log_message {
	const char *gist; /* its text, without what differs from one time to the next, such as a process's name */
	unsigned count;
	uint64_t order; /* of the last, among all messages */
};

struct kernel_log {
	VEC(struct log_message *) messages; /* in the order of each one's last time */
	struct map by_gist;
	uint64_t n_counted;
	bool started;
	bool wrapped; /* some records of this boot are gone */
};
