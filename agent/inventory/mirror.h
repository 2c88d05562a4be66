/* A mirror copies chosen files of one host's tree into another tree, with the symbolic links that lead to them. */
#pragma once

#include "host/host.h"

struct mirror {
	struct host *from;
	struct host to;
	struct map real_paths;
	size_t files;
	const char *failure; /* the first write that failed */
};

/*
 * Copies the links on the way to the path, and makes the path itself if it is a directory. Returns the resolved path.
 */
const char *mirror_path(struct mirror *mirror, const char *path);
/* Makes the file with that content. */
void mirror_file(struct mirror *mirror, const char *path, const char *content, size_t size, mode_t mode);

static inline void mirror_text(struct mirror *mirror, const char *path, const char *text)
{
	mirror_file(mirror, path, text, strlen(text), 0644);
}
