/* What would leave a host that does not boot. The line is judged as a whole, so one refusal stops every wish. */
#pragma once

#include "resources/boot/plan.h"

/* Why those wishes must not join what is written; or NULL. */
const char *boot_guard_wishes(struct host *host, struct wishes coming);
/* Why that line does not do what the wishes ask, or might not boot; or NULL. */
const char *boot_guard_line(struct host *host, const struct planned_line *line, struct wishes wishes);
