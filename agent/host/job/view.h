/*
 * A view is the files as a process sees them. The process's user chooses their paths and what is mounted there. So they
 * are read by a child: inside the process's root, with no more than the process's rights, and with a short time-out.
 */
#pragma once

#include "host/job/process.h"

/* Start from { 0 }. Processes with the same user, root and namespaces share what has been read. */
struct view_cache {
	struct map answers;
	bool has_hung;
};

struct view {
	struct host *host;
	struct view_cache *cache;
	pid_t pid;
	const char *key; /* NULL if the process cannot be read, which is a fault of the host */
	uid_t uid;
	gid_t gid;
	VEC(gid_t) groups;
	uint32_t capabilities; /* only those that override a file's mode */
	bool has_our_root;
};

/* Runs in the child, with the process's root as `files`, and appends to the text. Returns 0 or a negative errno. */
typedef int view_fn(struct host *files, const char *argument, struct buf *text);

struct view view_of(struct host *host, pid_t pid, struct view_cache *cache);
/*
 * Calls the function in the child, and returns its text, or NULL if it fails. Any failure but absence is noted as a
 * fault that names `what`.
 */
const struct buf *view_call(struct view *view, view_fn *function, const char *argument, const char *what);
/* Reads a file in the view, as view_call() would. The path may be relative to the process's working directory. */
const struct buf *view_read(struct view *view, const char *path);
/* Returns the home of the process's user, by the passwd file that the process sees; or NULL. */
const char *view_home(struct view *view);

/* A view_fn that reads a regular file, and opens nothing else. /dev/null is empty. */
int view_read_file(struct host *files, const char *path, struct buf *text);
