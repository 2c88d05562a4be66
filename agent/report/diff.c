#include "report/diff.h"
#include "report/table.h"
#include "util/hostlist.h"
#include "util/utf8.h"

#define MAX_TARGETS 4
#define MAX_CAMPS 6

static const char *targets_in_words(struct strv targets, bool unfolded)
{
	return targets.n > MAX_TARGETS && !unfolded ? str_fmt("%zu targets", targets.n) : strv_join(targets, ", ");
}

/* Returns the value that one of the two hosts holds. */
static const char *value_on(const struct split *split, const char *host)
{
	return split->camps.at[!streq(split->camps.at[0].hosts.at[0], host)].value;
}

void pair_text(struct buf *out, struct splits splits, struct strv hosts, bool unfolded)
{
	struct table table = { 0 };

	VEC_EACH(split, splits)
		table_add(&table, WORDS(split->setting, targets_in_words(split->targets, unfolded),
					str_fmt("%s -> %s", str_or(value_on(split, hosts.at[0]), "none"),
						str_or(value_on(split, hosts.at[1]), "none"))));
	table_print(out, &table);
}

void pair_json(json_t *root, struct splits splits, struct strv hosts)
{
	json_t *array = json_put_array(root, "differences");

	VEC_EACH(split, splits) {
		json_t *object = json_add_object(array);

		json_put_text(object, "setting", split->setting);
		json_put_list(object, "targets", split->targets);
		json_put_text(object, "first", value_on(split, hosts.at[0]));
		json_put_text(object, "second", value_on(split, hosts.at[1]));
	}
}

static const char *camps_in_words(const struct split *split, bool unfolded)
{
	size_t shown = unfolded ? split->camps.n : MIN(split->camps.n, MAX_CAMPS);
	struct strv words = { 0 };

	for (size_t i = 0; i < shown; i++)
		VEC_PUSH(words, str_fmt("%s: %s", hostlist_fold(split->camps.at[i].hosts),
					str_or(split->camps.at[i].value, "none")));
	if (shown < split->camps.n)
		VEC_PUSH(words, str_fmt("and %zu more values", split->camps.n - shown));
	if (split->has_majority)
		VEC_PUSH(words, str_fmt("%zu others: %s", split->n_usual, str_or(split->usual, "none")));
	return strv_join(words, "   ");
}

void splits_text(struct buf *out, struct splits splits, bool names_products, bool unfolded)
{
	struct table table = { 0 };

	for (size_t i = 0; i < splits.n; i++) {
		const struct split *split = splits.at[i];

		table_add(&table, WORDS(split->setting, targets_in_words(split->targets, unfolded),
					camps_in_words(split, unfolded)));
		if (i + 1 < splits.n && splits.at[i + 1]->product == split->product)
			continue;
		if (names_products)
			buf_fmt(out, "%s%s:\n", out->length ? "\n" : "",
				*split->product ? utf8_printable(split->product) : "No product name");
		table_print(out, &table);
		table = (struct table){ 0 };
	}
}

void splits_json(json_t *root, struct splits splits)
{
	json_t *array = json_put_array(root, "outliers");

	VEC_EACH(split, splits) {
		VEC_FOREACH(camp, split->camps) {
			json_t *object = json_add_object(array);

			strv_sort_numerically(camp->hosts);
			json_put_text(object, "setting", split->setting);
			json_put_text(object, "target", strv_join(split->targets, ", "));
			json_put_text(object, "usual", split->usual);
			json_put_text(object, "found", camp->value);
			json_put_list(object, "hosts", camp->hosts);
			json_put_text(object, "product", split->product);
			json_put_bool(object, "has_majority", split->has_majority);
		}
	}
}
