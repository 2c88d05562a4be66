/* What the settings about limits and units share. */
#pragma once

#include "host/system/limits.h"
#include "profile/key.h"

extern const struct name_type name_unit;

const char *discourage_unlimited_stack(const struct entry *entry);
/* Returns the limit that the last word of the entry's key names, or NULL for a word such as remove_ipc. */
const struct limit_type *limit_type_of(const struct entry *entry);
