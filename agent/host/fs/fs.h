/*
 * The host's files. Paths are absolute, and looked up inside its root. Only regular files and directories
 * are opened, so a FIFO or a device in their place is an error and not a hang.
 */
#pragma once

#include <errno.h>
#include <sys/stat.h>

#include "host/host.h"

#define FS_MAX_SIZE ((size_t)1024 * 1024)

struct fs_file {
	char *text; /* NUL-terminated */
	size_t size;
	struct stat stat;
};

static inline bool fs_is_absent(int error)
{
	return error == -ENOENT || error == -ENOTDIR;
}

/* These return a negative errno on failure. */

/* Opens a regular file, and returns its descriptor. ret_stat may be NULL, and so may ret in fs_stat(). */
int fs_open(struct host *host, const char *path, int flags, struct stat *ret_stat);
int fs_open_dir(struct host *host, const char *path);
/* Returns -EFBIG if the file is larger than the limit. */
int fs_read(struct host *host, const char *path, size_t limit, struct fs_file *ret);
/* For configuration files, which several settings consult: each is read once, until host_forget(). */
int fs_read_cached(struct host *host, const char *path, struct fs_file *ret);
int fs_stat(struct host *host, const char *path, struct stat *ret);
int fs_readlink(struct host *host, const char *path, const char **ret);

/* These return NULL, false or an empty list for what is not there, and note any other failure as a fault (host.h). */

/* Returns the file's text, without the blanks around it. */
const char *fs_line(struct host *host, const char *path);
const char *fs_attribute(struct host *host, const char *dir, const char *name);
/* Returns the number in DIR/NAME, or the fallback if there is no such file. Any other content is a fault. */
uint64_t fs_number(struct host *host, const char *dir, const char *name, uint64_t fallback);
/* Returns a configuration file's text, which is cached. A file that is linked to /dev/null is empty. */
const char *fs_text(struct host *host, const char *path);
/* The start of a file that is costly to generate. */
const char *fs_head(struct host *host, const char *path);
bool fs_exists(struct host *host, const char *path);
bool fs_is_dir(struct host *host, const char *path);
/* Returns the link's target, or NULL if the path is not a link. */
const char *fs_link(struct host *host, const char *path);
const char *fs_realpath(struct host *host, const char *path);
/* Returns the names in the directory, sorted with policy2 before policy10. */
struct strv fs_list(struct host *host, const char *dir);
/* For folders of configuration files, as fs_read_cached() is for the files. Do not change the list. */
struct strv fs_list_cached(struct host *host, const char *dir);
/* The paths that exist, for a pattern with *, ? and [] in any component. */
struct strv fs_glob(struct host *host, const char *pattern);
/* Like fs_glob(), but each match is a part (host.h), so one that cannot be read does not hide the others. */
struct strv fs_glob_parts(struct host *host, const char *pattern);

/* Notes a failed read as a fault unless the file is merely absent. Returns whether the read succeeded. */
bool fs_check(struct host *host, const char *path, int result);

/* fs_line() for a file that may vanish with its process or cgroup. A read then gives ENODEV, which is no fault. */
const char *fs_fleeting_line(struct host *host, const char *path);
/* fs_line() for what only adds to a message: a failure is no fault. */
const char *fs_try_line(struct host *host, const char *path);

/* "madvise" from "always [madvise] never". Other text is returned as it is. */
const char *fs_selected(const char *text);

/* resolve.c */

/* open() inside the root: absolute links and ".." stop at it. Returns a descriptor or a negative errno. */
int resolve_open(struct host *host, const char *path, int flags);
/* Adds the path to host->trace: as true if some code named it, and as false if it only appeared in a listing. */
void resolve_note(struct host *host, const char *path, bool is_named);

/* Writing (fs_write.c). All return a negative errno on failure. */

int fs_open_to_write(struct host *host, const char *path);
/* Writes the value and a newline in one write(), as kernel files need. Returns -EMSGSIZE if only a part was taken. */
int fs_write_value(struct host *host, int fd, const char *value);
/* Calls fs_open_to_write() and fs_write_value(). */
int fs_write(struct host *host, const char *path, const char *value);
/* Replaces the file atomically, creating directories on the way. Outside /run the content is synced first. */
int fs_replace(struct host *host, const char *path, const char *content, mode_t mode);
/* Overwrites the start of a file in place, so that its blocks do not move on the disk, and syncs it. */
int fs_overwrite(struct host *host, const char *path, const char *content);
/* Removes the temporary file that an interrupted fs_replace() of that path has left. */
void fs_tidy(struct host *host, const char *path);
/* Removes the file, and calls fs_tidy(). A missing file is no error. */
int fs_remove(struct host *host, const char *path);
int fs_remove_dir(struct host *host, const char *path);
int fs_set_mode(struct host *host, const char *path, mode_t mode);
/* Creates directories on the way. -EEXIST if the name is taken. */
int fs_symlink(struct host *host, const char *path, const char *target);
/* Creates the directory and its parents where they are missing. Returns a descriptor for the directory. */
int fs_make_dirs(struct host *host, const char *path);

/* Makes the names in the directory last through a power cut. */
int fs_sync_dir(struct host *host, const char *path);
/* Syncs the whole file system that holds the directory, for a reader that does not replay its journal. */
int fs_sync_all(struct host *host, const char *path);
/* Opens or creates a regular file for reading and writing, and gives it that mode. Returns a descriptor. */
int fs_open_or_create(struct host *host, const char *path, mode_t mode);
/* Renames the file within its directory. */
int fs_rename(struct host *host, const char *path, const char *new_name);
