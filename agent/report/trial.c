#include "report/measure.h"
#include "report/table.h"
#include "util/utf8.h"

static const char *const conclusion_names[] = { "no-difference", "lower", "higher" };

/* A change of several times over is easier to read as a factor. */
static const char *as_change(double ratio)
{
	if (ratio >= 1000)
		return "over 1000x";
	return ratio >= 10 ? str_fmt("%.0fx", ratio) : str_fmt("%+.1f%%", 100 * (ratio - 1));
}

static const char *verdict_in_words(const struct comparison *comparison)
{
	double could_miss = comparison->could_miss;

	if (comparison->conclusion != CONCLUSION_NO_DIFFERENCE)
		return conclusion_names[comparison->conclusion];
	if (could_miss >= 1)
		return "no difference, but even a doubling could be missed";
	return could_miss > 0 ? str_fmt("no difference; up to %.1f%% could be missed", 100 * could_miss) :
				"no difference";
}

static const char *with_unit(const struct trial_row *row, double value)
{
	return row->unit ? str_fmt("%s %s", report_number(value), row->unit) : report_number(value);
}

static void print_rows(struct buf *out, const struct trial_result *result)
{
	bool is_each = result->rows.at[0].setting;
	struct table table = { 0 };

	table_add(&table,
		  WORDS(is_each ? "Setting" : "", "Metric", "Before", "After", "Change", "95% interval", "Verdict"));
	VEC_FOREACH(row, result->rows) {
		const struct comparison *comparison = &row->comparison;

		table_add(&table, WORDS(str_or(row->setting, ""), row->metric, with_unit(row, comparison->before),
					with_unit(row, comparison->after), as_change(comparison->ratio),
					str_fmt("%s to %s", as_change(comparison->low), as_change(comparison->high)),
					verdict_in_words(comparison)));
	}
	table_print(out, &table);
	buf_fmt(out, "\nFrom %u pairs of runs%s.", result->pairs, is_each ? " for each setting" : "");
	if (result->rows.n > 1)
		buf_add(out, " The intervals are widened so that they hold together.");
	buf_add(out, " The host is as it was.\n");
}

void trial_text(struct buf *out, const struct trial_result *result)
{
	struct table settings = { 0 };

	if (result->tried.n == 0)
		buf_add(out, "Nothing that can be tried would change this host, so nothing was run.\n");
	else if (result->rows.n == 0)
		buf_add(out, "No probe gave a figure in every run.\n");
	else
		print_rows(out, result);
	if (result->tried.n > 0)
		table_add(&settings, WORDS("Tried:", strv_join(result->tried, ", ")));
	VEC_FOREACH(untried, result->not_tried)
		table_add(&settings, WORDS("Not tried:", str_fmt("%s: %s", untried->setting, untried->why)));
	table_print(out, &settings);
}

static void add_row(json_t *rows, const struct trial_row *row, unsigned n_pairs)
{
	const struct comparison *comparison = &row->comparison;
	json_t *object = json_add_object(rows), *pairs;

	json_put_text(object, "setting", row->setting);
	json_put_text(object, "metric", row->metric);
	json_put_text(object, "unit", row->unit);
	json_put_real(object, "before", comparison->before);
	json_put_real(object, "after", comparison->after);
	json_put_real(object, "ratio", comparison->ratio);
	json_object_set_new(object, "interval", json_pack("[ff]", comparison->low, comparison->high));
	json_put_text(object, "verdict", conclusion_names[comparison->conclusion]);
	json_object_set_new(object, "could_miss",
			    comparison->conclusion == CONCLUSION_NO_DIFFERENCE ? json_real(comparison->could_miss) :
										 json_null());
	pairs = json_put_array(object, "pairs");
	for (unsigned i = 0; i < n_pairs; i++)
		json_array_append_new(pairs, json_pack("[ff]", row->pairs[i].before, row->pairs[i].after));
}

void trial_json(json_t *root, const struct trial_result *result)
{
	json_t *not_tried, *reasons, *rows;

	json_put_number(root, "runs", result->pairs);
	json_put_real(root, "confidence", result->confidence);
	json_put_list(root, "tried", result->tried);
	not_tried = json_put_array(root, "not_tried");
	reasons = json_put_object(root, "why_not_tried");
	VEC_FOREACH(untried, result->not_tried) {
		json_array_append_new(not_tried, json_string(utf8_repair(untried->setting)));
		json_put_text(reasons, untried->setting, untried->why);
	}
	rows = json_put_array(root, "results");
	VEC_FOREACH(row, result->rows)
		add_row(rows, row, result->pairs);
}
