/* Text in aligned columns. */
#pragma once

#include "util/str.h"

struct table {
	VEC(struct strv) rows;
};

void table_add(struct table *table, const char *const *cells);
/* Each cell is made printable. */
void table_print(struct buf *out, const struct table *table);
