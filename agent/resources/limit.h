/*
 * Judges for resource limits. The resource is hosttune's drop-in, but the verdict depends on the limit that wins among
 * all the files, and then on whether systemd and the running process have that limit. A claim's data is its struct
 * limit_type.
 */
#pragma once

#include "host/system/limits.h"
#include "resources/resource.h"

void limit_judge_login(struct host *host, const struct claim *claim, struct finding *finding);
void limit_judge_manager(struct host *host, const struct claim *claim, struct finding *finding);
/* The name of the claim's entry is the unit. */
void limit_judge_service(struct host *host, const struct claim *claim, struct finding *finding);

/* Returns why a login would not get the limit that PAM's lines in `setting` ask for, or NULL. */
const char *limit_refused_at_login(struct host *host, const struct claim *claim, struct limit_setting setting);
/* Returns a soft or a hard limit, moved no further than is needed to satisfy the constraint. */
uint64_t limit_nearest_allowed(const struct constraint *constraint, uint64_t value);
/* Whether both the soft and the hard limit satisfy the claim. */
bool limit_holds(struct host *host, const struct claim *claim, struct limit limit);
/* "8M", or "1024 soft, 524288 hard" */
const char *limit_show(const struct claim *claim, struct limit limit);
