/* Boot arguments that another setting of the profile would undo, so that one of the two would be drift for ever. */
#pragma once

#include "settings/setting.h"

/* The text is the entry's arguments. That entry comes first in the conflict. */
struct conflict run_time_conflict(struct host *host, const struct profile *profile, const struct entry *entry,
				  const char *text);
