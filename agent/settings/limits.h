/* What the settings about limits and units share. */
#pragma once

#include "host/limits.h"
#include "settings/setting.h"

extern const struct name_type name_unit;

/* From the last word of its key. */
const struct limit_type *limit_type_of(const struct entry *entry);
