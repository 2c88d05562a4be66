/*
 * The checks that have asked for a reboot, each with the boot in which it first did. hosttune writes nothing for a
 * check, so nothing else can tell a later boot that the reboot has not helped. Anyone may read this.
 */
#pragma once

#include "host/host.h"

struct awaited {
	struct strv keys;
	struct map boots;
};

/* What cannot be read is empty. */
struct awaited awaited_load(struct host *host);
/* The boot, or NULL. */
const char *awaited_since(const struct awaited *awaited, const char *key);
/* A boot of NULL takes the key out. */
void awaited_set(struct awaited *awaited, const char *key, const char *boot_id);
/* A failure only means that a check may ask for one reboot more. */
void awaited_save(struct host *host, const struct awaited *awaited);
