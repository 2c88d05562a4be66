/*
 * Where hosttune keeps what it remembers. What must outlive a boot is under LASTING_DIR, and synced to disk. What this
 * boot needs is under STATE_DIR too, so that tuning goes on when /var is full or read-only.
 */
#pragma once

#include "host/host.h"
#include "util/json.h"

#define STATE_DIR "/run/hosttune"
#define LASTING_DIR "/var/lib/hosttune"
#define STORE_VERSION 1
/* A profile's text can grow sixfold when it is escaped. */
#define STORE_MAX_SIZE ((size_t)8 * 1024 * 1024)

/*
 * Reads one of hosttune's JSON files. On failure it returns a negative errno and, unless that is -ENOENT, sets
 * *ret_problem to a complete error message. Two errors have a meaning of their own:
 *   -EBADMSG  the file is damaged
 *   -ENOTSUP  a newer hosttune wrote the file
 */
int store_read(struct host *host, const char *path, json_t **ret, const char **ret_problem);
/* Whether a document from STATE_DIR has this boot's "boot_id". */
bool store_is_this_boots(struct host *host, const json_t *root);
/* A new document, with its version. */
json_t *store_document(void);
bool store_holds_credential(const char *json);
/*
 * Replaces the file atomically. A file that holds a credential is private even without is_private. Returns a complete
 * error message, or NULL.
 */
const char *store_write(struct host *host, const char *path, const char *text, bool is_private);
/* Early in a boot: waits, up to the host's time-out, for the local file system that LASTING_DIR is on. */
void store_await(struct host *host);
