/* A profile under construction. Each value goes through the profile's own reader, so the result is valid. */
#pragma once

#include "engine/engine.h"

struct merge *draft_new(void);

/*
 * Sets the key at that path, such as { "sysctl", "vm.swappiness" }, to a value in YAML's flow style. Returns the
 * entry, or NULL and the cause.
 */
struct entry *draft_set(struct merge *draft, const char *const *path, const char *value, const char **ret_cause);

/* What verify says of these entries. Empty if they cannot hold together. */
struct outcome draft_verify(struct host *host, struct entries entries);
/* Likewise for one value of one key. */
struct outcome draft_try(struct host *host, const char *const *path, const char *value);
/* Whether some item is ok, and the others are skipped. */
bool outcome_passes(const struct outcome *outcome);
