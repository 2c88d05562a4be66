/* What each command does about a boot section that is tried for one boot (resources/boot/try.h). */
#pragma once

#include "engine/engine.h"

/* What stands for the try where a setting would, in a report and in the history. */
#define BOOT_TRY "boot.try"

/* Before the engine gets that profile. A rollback, and a revert, which has no profile, write directly. */
void boot_try_set_terms(struct host *host, const struct profile *profile, const struct request *request,
			bool is_direct);
/* Likewise for an apply, which holds the lock. It also carries out what this boot has shown of an earlier try. */
void boot_try_prepare(struct host *host, const struct profile *profile, const struct request *request,
		      struct outcome *outcome);
/* engine_revert(), where one that covers the whole boot section gives up the try too. */
int boot_try_revert(struct host *host, const struct request *request, struct outcome *outcome, struct error *error);

/* For hosttune-confirm.service: waits for the verdict on this boot, and says what it was. */
int boot_try_confirm(struct host *host, unsigned wait_ms, struct buf *out, struct error *error);

struct boot_try_status {
	const char *state; /* "pending", "running" or "failed"; NULL if there is nothing to tell */
	const char *message;
};

struct boot_try_status boot_try_status(struct host *host);
