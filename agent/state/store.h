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
 * Reads one of our JSON files. Returns a negative errno, with the whole complaint for any but -ENOENT:
 *   -EBADMSG  it is damaged
 *   -ENOTSUP  a newer hosttune wrote it
 */
int store_read(struct host *host, const char *path, json_t **ret, const char **ret_problem);
/* Whether a document from STATE_DIR has this boot's "boot_id". */
bool store_is_this_boots(struct host *host, const json_t *root);
/* A new document, with its version. */
json_t *store_document(void);
bool store_holds_credential(const char *json);
/* Atomically. A file with a credential is private in any case. Returns NULL, or the whole complaint. */
const char *store_write(struct host *host, const char *path, const char *text, bool is_private);
/* Early in a boot: waits, up to the host's time-out, for the local file system that LASTING_DIR is on. */
void store_await(struct host *host);
