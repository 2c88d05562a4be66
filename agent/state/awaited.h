/*
 * The checks that have asked for a reboot, each with the boot in which it first did so. hosttune writes nothing for a
 * check, so only this file can tell a later boot that the reboot has not helped. Anyone may read the file.
 */
#pragma once

#include "host/host.h"

struct awaited {
	struct strv keys;
	struct map boots;
};

/* Returns an empty list if the file cannot be read. */
struct awaited awaited_load(struct host *host);
/* Returns the id of the boot in which the check first asked for a reboot, or NULL. */
const char *awaited_since(const struct awaited *awaited, const char *key);
/* A boot_id of NULL removes the key. */
void awaited_set(struct awaited *awaited, const char *key, const char *boot_id);
/* Errors are ignored: at worst, a check asks for one more reboot. */
void awaited_save(struct host *host, const struct awaited *awaited);
