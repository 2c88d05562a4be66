#include "report/table.h"
#include "util/utf8.h"

void table_add(struct table *table, const char *const *cells)
{
	VEC_PUSH(table->rows, strv_from(cells));
}

void table_print(struct buf *out, const struct table *table)
{
	VEC(size_t) widths = { 0 };

	VEC_FOREACH(row, table->rows) {
		for (size_t i = 0; i < row->n; i++) {
			row->at[i] = utf8_printable(row->at[i]);
			if (i == widths.n)
				VEC_PUSH(widths, 0);
			widths.at[i] = MAX(widths.at[i], utf8_length(row->at[i]));
		}
	}
	VEC_FOREACH(row, table->rows) {
		size_t padding = 0;

		for (size_t i = 0; i < row->n && i < widths.n; i++) {
			if (*row->at[i]) {
				buf_fmt(out, "%*s%s", (int)padding, "", row->at[i]);
				padding = 0;
			}
			padding += widths.at[i] ? widths.at[i] - utf8_length(row->at[i]) + 2 : 0;
		}
		buf_add(out, "\n");
	}
}
