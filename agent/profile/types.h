/* The value types that many settings share. Booleans are stored as 0 and 1, sizes as bytes. */
#pragma once

#include "profile/key.h"

extern const struct value_type type_boolean;
extern const struct value_type type_choice; /* only the key's choices */
extern const struct value_type type_number;
extern const struct value_type type_size;
extern const struct value_type type_size_limit; /* a size, or unlimited */
extern const struct value_type type_count_limit;

/*
 * Whether a driver's or firmware's version, such as 580.65.06 or 96.00.99.00.0d, satisfies the constraint. Only as many
 * parts are compared as the profile gives.
 */
bool version_holds(const struct constraint *wanted, const char *version);
/* A key's refuse() for versions: it refuses a min that is above the max. */
const char *refuse_empty_range(const struct entry *entry);
