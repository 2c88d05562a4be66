/* Versions of drivers and firmware, such as 580.65.06 or 96.00.99.00.0d. Only the parts that a profile gives count. */
#pragma once

#include "profile/key.h"

bool version_holds(const struct constraint *wanted, const char *version);
/* For the key of a version. */
const char *refuse_empty_range(const struct entry *entry);
