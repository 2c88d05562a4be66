/* A table with one row for each rank that was judged. Both functions yield nothing if there are no ranks. */
#pragma once

#include "engine/item.h"
#include "util/json.h"

const char *report_ranks(const struct outcome *outcome);
void report_ranks_json(json_t *report, const struct outcome *outcome);
