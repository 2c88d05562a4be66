/* The text report. Similar items are folded into one line, and the lines are sorted with the worst status first. */
#include "report/report.h"
#include "util/cpuset.h"
#include "util/credential.h"
#include "util/utf8.h"

/* If one setting and status would take more different lines than this, they all fold into one. */
#define MAX_VARIANTS 8
#define MAX_COLUMN_WIDTH 40

enum column {
	COLUMN_SETTING,
	COLUMN_TARGET,
	COLUMN_VALUES,
	N_COLUMNS
};

/* A group is a set of similar items that share one line. */
struct group {
	const struct item *first;
	size_t count;
	struct cpuset gpus;
	struct strv addresses; /* of those GPUs */
	bool beyond_gpus, varied;
	const char *cells[N_COLUMNS];
};

VEC_NAMED(groups, struct group *);

static void fold(const struct outcome *outcome, enum status status, const char **keys, struct groups *groups)
{
	struct map by_key = { 0 }, seen = { 0 }, variants = { 0 };

	/* How many kinds of line each setting has among the items of that status. */
	for (size_t i = 0; i < outcome->items.n; i++)
		if (keys[i] && outcome->items.at[i].status == status && map_add(&seen, keys[i]))
			++*MAP_ENSURE(&variants, outcome->items.at[i].setting, (size_t)0);

	for (size_t i = 0; i < outcome->items.n; i++) {
		const struct item *item = &outcome->items.at[i];
		struct group own = { item }, *group;
		const size_t *n_variants;

		if (item->status != status)
			continue;
		n_variants = map_get(&variants, item->setting);
		own.varied = n_variants && *n_variants > MAX_VARIANTS;
		group = keys[i] ? MAP_ENSURE(&by_key, own.varied ? item->setting : keys[i], own) :
				  mem_copy(&own, sizeof(own));
		if (group->count++ == 0)
			VEC_PUSH(*groups, group);
		group->beyond_gpus |= item->gpu < 0;
		if (item->gpu >= 0) {
			cpuset_add(&group->gpus, (unsigned)item->gpu);
			strv_add_once(&group->addresses, str_until(item->target, " "));
		}
	}
}

static bool is_alike_on_all_gpus(const struct outcome *outcome, const struct item *first)
{
	VEC_FOREACH(item, outcome->items)
		if (item->gpu >= 0 && item->status != first->status && streq(item->setting, first->setting))
			return false;
	return true;
}

/*
 * Names several GPUs. Their addresses are left out only if nobody has to find the cards: when nothing is wrong, or when
 * all GPUs have the same status.
 */
static const char *several_gpus(const struct outcome *outcome, const struct group *group)
{
	enum status status = group->first->status;
	size_t count = group->addresses.n;
	bool is_plain = count > 1 && (status == STATUS_OK || status == STATUS_SKIPPED || status == STATUS_CHANGED ||
				      is_alike_on_all_gpus(outcome, group->first));

	return str_fmt("GPU%s %s%s", count > 1 ? "s" : "", cpuset_format(group->gpus),
		       is_plain ? "" : str_fmt(" (%s)", strv_join(group->addresses, ", ")));
}

static void fill_cells(const struct outcome *outcome, struct group *group)
{
	const struct item *item = group->first;
	const char *target = item_target(item), *values = report_values(item);

	if (group->count > 1 && !group->beyond_gpus)
		target = several_gpus(outcome, group);
	else if (group->count > 1)
		target = str_fmt("%zu %s", group->count, item->noun);

	group->cells[COLUMN_SETTING] = utf8_printable(item->setting);
	group->cells[COLUMN_TARGET] = utf8_printable(target);
	group->cells[COLUMN_VALUES] =
		utf8_printable(group->varied ? str_fmt("%s, and others (see -v)", values) : values);
}

static const char *painted(const struct outcome *outcome, enum status status, bool color)
{
	static const char *const codes[N_STATUSES] = {
		[STATUS_OK] = "32",     [STATUS_DRIFT] = "1;33",  [STATUS_CHANGED] = "1;32", [STATUS_PENDING] = "1;36",
		[STATUS_SKIPPED] = "2", [STATUS_FAILED] = "1;31", [STATUS_UNKNOWN] = "1;35",
	};

	return color ? str_fmt("\033[%sm%-7s\033[0m", codes[status], report_status(outcome, status)) :
		       str_fmt("%-7s", report_status(outcome, status));
}

static void print_group(struct buf *out, const struct outcome *outcome, const struct group *group, const size_t *widths,
			struct text_style style)
{
	const struct item *item = group->first;
	const char *advice = report_advice(item);
	bool quiet = !style.unfolded && (item->status == STATUS_OK || item->status == STATUS_SKIPPED);
	struct buf line = { 0 };

	buf_add(&line, painted(outcome, item->status, style.color));
	for (enum column column = 0; column < N_COLUMNS; column++) {
		size_t length = utf8_length(group->cells[column]);

		if (widths[column] || length)
			buf_fmt(&line, "  %s%*s", group->cells[column],
				length < widths[column] ? (int)(widths[column] - length) : 0, "");
	}
	if (item->source && !quiet)
		buf_fmt(&line, "  %s", utf8_printable(item->source));
	buf_fmt(out, "%s\n", str_trim(buf_text(&line)));
	if (advice)
		buf_fmt(out, "           %s\n", utf8_printable(advice));
}

/*
 * Returns each item's key for folding, or NULL for an item that stands alone. Adjacent items are usually alike, and
 * then share one string.
 */
static const char **likenesses(const struct outcome *outcome, bool unfolded)
{
	const char **keys = NEW_ARRAY(const char *, outcome->items.n);

	for (size_t i = 0; i < outcome->items.n && !unfolded; i++) {
		const struct item *item = &outcome->items.at[i], *last = item - (i > 0);

		if (!item->noun)
			continue;
		if (i > 0 && keys[i - 1] && item->setting == last->setting && streq(item->noun, last->noun) &&
		    item->status == last->status && streq(item->want, last->want) && streq(item->found, last->found) &&
		    streq(item->message, last->message) && item->reason == last->reason &&
		    streq(item->action, last->action) && streq(item->source, last->source))
			keys[i] = keys[i - 1];
		else
			keys[i] = str_fmt("%s\n%s\n%s\n%s\n%s", item->setting, item->noun, str_or(item->source, ""),
					  report_values(item), str_or(report_advice(item), ""));
	}
	return keys;
}

static const char *lines_of(const struct outcome *outcome, struct text_style style, bool with_skipped)
{
	static const enum status order[] = { STATUS_FAILED,  STATUS_DRIFT,   STATUS_UNKNOWN, STATUS_PENDING,
					     STATUS_CHANGED, STATUS_SKIPPED, STATUS_OK };
	const char **keys = likenesses(outcome, style.unfolded);
	size_t widths[N_COLUMNS] = { 0 };
	struct groups groups = { 0 };
	struct buf out = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(order); i++)
		if (with_skipped || order[i] != STATUS_SKIPPED)
			fold(outcome, order[i], keys, &groups);
	VEC_EACH(group, groups) {
		fill_cells(outcome, group);
		for (enum column column = 0; column < N_COLUMNS; column++) {
			size_t length = utf8_length(group->cells[column]);

			if (length > widths[column] && length <= MAX_COLUMN_WIDTH)
				widths[column] = length;
		}
	}
	VEC_EACH(group, groups)
		print_group(&out, outcome, group, widths, style);
	return buf_text(&out);
}

/* Returns one line for all the skipped items. The line gives the cause too, if they share one. */
static const char *skipped_line(const struct outcome *outcome, bool color)
{
	struct strv settings = { 0 }, reasons = { 0 }, causes = { 0 };
	struct map seen = { 0 };

	VEC_FOREACH(item, outcome->items) {
		if (item->status != STATUS_SKIPPED)
			continue;
		if (map_add(&seen, item->setting))
			VEC_PUSH(settings, item->setting);
		strv_add_once(&reasons, str_or(reason_name(item->reason), "absent"));
		if (causes.n < 2)
			strv_add_once(&causes, str_or(report_advice(item), ""));
	}
	if (settings.n == 0)
		return "";
	return str_fmt("%s  %s\n", painted(outcome, STATUS_SKIPPED, color),
		       utf8_printable(causes.n == 1 ? str_fmt("%s (%s)", strv_some(settings), causes.at[0]) :
						      str_fmt("%s (%s; -v says why)", strv_some(settings),
							      strv_join(reasons, ", "))));
}

const char *report_text(const struct outcome *outcome, struct text_style style)
{
	/* A revert lists each skipped item, since those values have yet to be restored. */
	bool folds_skipped = !style.unfolded && !style.lists_skipped && outcome->command != COMMAND_REVERT;

	return str_fmt("%s%s%s\n", lines_of(outcome, style, !folds_skipped),
		       folds_skipped ? skipped_line(outcome, style.color) : "",
		       utf8_printable(report_summary(outcome)));
}

const char *report_text_failures(const struct outcome *outcome)
{
	struct outcome shown = { .command = outcome->command };

	VEC_FOREACH(item, outcome->items)
		if (item->status == STATUS_FAILED || (outcome_writes(outcome) && item_is_left_wrong(item)))
			VEC_PUSH(shown.items, *item);
	return lines_of(&shown, (struct text_style){ 0 }, false);
}

const char *report_text_error(const struct error *error)
{
	const char *message = utf8_printable(error->message), *line = origin_line(error->origin), *at;
	struct origin origin = error->origin;
	struct buf out = { 0 };

	if (!origin.source)
		return str_fmt("hosttune: %s\n", message);
	buf_fmt(&out, "%s:%u:%u: %s\n", utf8_printable(origin.source->name), origin.line, origin.column, message);
	/* In YAML, a credential may also be "name: value". */
	if (!line || strlen(line) > 400 || credential_in(line) ||
	    credential_in(strv_join(str_split(line, ": \t"), "=")))
		return buf_text(&out);

	line = str_replace_char(line, '\t', ' ');
	at = utf8_skip(line, origin.column - 1);
	buf_fmt(&out, "  %s\n  %*s^\n", utf8_printable(line),
		(int)utf8_length(utf8_printable(str_slice(line, (size_t)(at - line)))), "");
	return buf_text(&out);
}
