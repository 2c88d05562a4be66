/*
 * The verbs that deal with the generation in force. A reference is a PROFILE of the command line, or NULL. Each adds to
 * the outcome, and an error means that nothing was changed.
 */
#pragma once

#include "engine/engine.h"

typedef int enforce_verb_fn(struct host *host, const char *reference, const struct request *given,
			    struct outcome *outcome, struct error *error);

#define PROFILE_HEALTH "health"

/*
 * Plan and verify also report on refreshes, rivals and an image's boot (inspect.c). Verify takes any number of
 * references. If one of them is PROFILE_HEALTH, *ret_healthy gets the verdict on that profile alone.
 */
enforce_verb_fn enforce_plan;
int enforce_verify(struct host *host, struct strv references, const struct request *given, struct outcome *outcome,
		   enum truth *ret_healthy, struct error *error);

/*
 * Returns the item that reports a configured profile which is not in force. The cause is the error's message or, if it
 * has none, "otherwise".
 */
struct item enforce_unusable_profile(enum status status, const struct error *error, const char *otherwise);

/* Serves a person's apply, the runs of a boot, and refreshes (apply.c). */
enforce_verb_fn enforce_apply;
/* Adds to a new kernel's boot entry the boot arguments that have been applied, whichever profile they came from. */
int enforce_new_kernel(struct host *host, const char *version, struct error *error);

/*
 * One round of apply --every, which does for a pod what the units do for an enabled host (hold.c). It makes the profile
 * the configured one. The first round of a boot or of a new profile applies all of it, and the others are refreshes.
 */
enforce_verb_fn enforce_hold;

/* Revert takes no reference, and rollback a generation (undo.c). */
enforce_verb_fn enforce_revert, enforce_rollback;

/*
 * A host is enabled if hosttune.service starts at boot. Enable changes kernel state only with --now. Disable removes
 * the drop-ins too, but keeps the configured profile (enable.c).
 */
enforce_verb_fn enforce_enable, enforce_disable;
