#include "report/measure.h"
#include "report/table.h"

#define MAX_DECIMALS 12

const char *report_number(double value)
{
	double scaled = value;
	int decimals = 0;

	for (; scaled > 0 && scaled < 99.95 && decimals < MAX_DECIMALS; decimals++)
		scaled *= 10;
	return str_fmt("%.*f", decimals, value);
}

static const char *with_unit(const struct figure *figure)
{
	const char *text = str_fmt("%s %s", report_number(figure->value), metrics[figure->metric].unit);

	return figure->link_share > 0 ? str_fmt("%s, %.0f%% of the link", text, 100 * figure->link_share) : text;
}

static void print_section(struct buf *out, const struct table *table)
{
	if (table->rows.n == 0)
		return;
	if (out->length > 0)
		buf_add(out, "\n");
	table_print(out, table);
}

/* A row for each node's memory, and a column for each node's CPUs. The figures come in that order. */
static void print_memory(struct buf *out, const struct measurement *measurement)
{
	struct table table = { 0 };
	int row_node = -1;

	VEC_FOREACH(figure, measurement->figures) {
		if (figure->metric != METRIC_MEMORY_READ)
			continue;
		if (table.rows.n == 0)
			table_add(&table, WORDS("Reading the memory"));
		if (figure->memory_node != row_node)
			table_add(&table, WORDS(str_fmt("of node %d", figure->memory_node)));
		row_node = figure->memory_node;
		strv_add_once(&table.rows.at[0], str_fmt("from node %d", figure->cpu_node));
		VEC_PUSH(table.rows.at[table.rows.n - 1], with_unit(figure));
	}
	print_section(out, &table);
}

/* Prints a row for each GPU and each node that it copies from. A row's three figures are adjacent in the list. */
static void print_copies(struct buf *out, const struct measurement *measurement)
{
	struct table table = { 0 };

	VEC_FOREACH(to, measurement->figures) {
		const struct figure *from = to + 1, *round_trip = to + 2;

		if (to->metric != METRIC_COPY_TO_GPU)
			continue;
		if (table.rows.n == 0)
			table_add(&table, WORDS("Copies", "Memory", metrics[to->metric].title,
						metrics[from->metric].title, metrics[round_trip->metric].title));
		table_add(&table, WORDS(str_fmt("GPU%d", to->gpu),
					to->side ? str_fmt("node %d, %s", to->memory_node, to->side) :
						   str_fmt("node %d", to->memory_node),
					with_unit(to), with_unit(from), with_unit(round_trip),
					to->is_below_twins || from->is_below_twins ? "far below its twins" : ""));
	}
	print_section(out, &table);
}

void measurement_text(struct buf *out, const struct measurement *measurement)
{
	struct table host = { 0 }, omissions = { 0 };

	VEC_FOREACH(figure, measurement->figures)
		if (!figure->target)
			table_add(&host, WORDS(metrics[figure->metric].title, with_unit(figure)));
	print_section(out, &host);
	print_memory(out, measurement);
	print_copies(out, measurement);
	VEC_FOREACH(omission, measurement->omissions)
		table_add(&omissions,
			  WORDS(omission->is_failure ? "failed" : "skipped", omission->target, omission->why));
	print_section(out, &omissions);
}

void measurement_json(json_t *root, const struct measurement *measurement)
{
	json_t *figures = json_put_array(root, "figures"), *omissions = json_put_array(root, "not_measured");

	VEC_FOREACH(figure, measurement->figures) {
		json_t *object = json_add_object(figures);

		json_put_text(object, "metric", metrics[figure->metric].name);
		json_put_text(object, "target", figure->target);
		json_put_real(object, "value", figure->value);
		json_put_text(object, "unit", metrics[figure->metric].unit);
		json_put_optional(object, "cpu_node", figure->cpu_node);
		json_put_optional(object, "memory_node", figure->memory_node);
		json_put_optional(object, "gpu", figure->gpu);
		json_put_text(object, "side", figure->side);
		json_object_set_new(object, "link_share",
				    figure->link_share > 0 ? json_real(figure->link_share) : json_null());
		json_put_bool(object, "below_twins", figure->is_below_twins);
	}
	VEC_FOREACH(omission, measurement->omissions) {
		json_t *object = json_add_object(omissions);

		json_put_text(object, "target", omission->target);
		json_put_text(object, "why", omission->why);
		json_put_bool(object, "failed", omission->is_failure);
	}
}
