/* What each command does about a boot section that is tried for one boot (resources/boot/try.h). */
#pragma once

#include "engine/engine.h"

/* The name that reports and the history give to a try, where other items have a setting's name. */
#define BOOT_TRY "boot.try"

/*
 * Tells the boot section which profile it is written for, and on what terms. Call this before passing the profile to
 * the engine. With is_direct, as for a rollback, the boot loader is written directly, with no try.
 */
void boot_try_set_terms(struct host *host, const struct profile *profile, const struct request *request,
			bool is_direct);
/*
 * Calls boot_try_set_terms() for an apply, which holds the lock. It also acts on what this boot has shown about an
 * earlier try.
 */
void boot_try_prepare(struct host *host, const struct profile *profile, const struct request *request,
		      struct outcome *outcome);
/*
 * Calls engine_revert(), which writes the boot loader directly. A revert of the whole boot section also cancels the
 * try.
 */
int boot_try_revert(struct host *host, const struct request *request, struct outcome *outcome, struct error *error);

/* For hosttune-confirm.service: waits for the verdict on this boot, and says what it was. */
int boot_try_confirm(struct host *host, unsigned wait_ms, struct buf *out, struct error *error);

struct boot_try_status {
	const char *state; /* "pending", "running" or "failed"; NULL if there is nothing to tell */
	const char *message;
};

struct boot_try_status boot_try_status(struct host *host);
