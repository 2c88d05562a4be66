/* Advice that circulates, and does harm. Each returns the warning, or NULL. */
#pragma once

#include "settings/setting.h"

const char *discourage_exact_map_count(const struct entry *entry);
const char *discourage_unlimited_stack(const struct entry *entry);
const char *discourage_acs_everywhere(const struct entry *entry);
