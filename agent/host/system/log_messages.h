/* The kernel's log as it is kept, for the files that know what its messages mean. */
#pragma once

#include "util/map.h"
#include "util/str.h"

/*
 * A topic is a group of messages that are looked for together. How far each topic has been read is remembered for the
 * boot. So when a release starts to look for new messages, they need a new topic, which after an upgrade is read from
 * the start.
 */
enum log_topic {
	LOG_GENERAL, /* Xids, and complaints about the command line */
	LOG_DRIVERS, /* amdgpu and mlx5 */
	N_LOG_TOPICS,
};

/*
 * A message's gist is its text without what differs from one time to the next, such as a process's name. Messages with
 * the same gist are kept as one, so that a flood takes no memory.
 */
struct log_message {
	const char *gist;
	unsigned count;
	uint64_t time_us; /* of the last occurrence, since the boot */
	uint64_t order;   /* orders messages whose last occurrences have the same time */
};

struct kernel_log {
	VEC(struct log_message *) messages; /* in the order of their last occurrence */
	struct map by_gist;
	uint64_t n_counted;
	bool started;
	uint64_t now_us;      /* when the log was read or, for a copy, the time of its latest record */
	bool wrapped;         /* some records of this boot are gone unread, for LOG_GENERAL */
	bool drivers_wrapped; /* the same for LOG_DRIVERS */
};
