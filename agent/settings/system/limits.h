/* What the settings about limits and units share. */
#pragma once

#include "host/system/limits.h"
#include "profile/key.h"

extern const struct name_type name_unit;

const char *discourage_unlimited_stack(const struct entry *entry);
/* From the last word of its key; NULL if that is no resource limit, as remove_ipc is not. */
const struct limit_type *limit_type_of(const struct entry *entry);
