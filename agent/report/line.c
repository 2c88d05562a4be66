/* One line, fit to be a scheduler's reason for a drain. It has no values, since those may vary from run to run. */
#include "report/report.h"

#include "util/map.h"
#include "util/utf8.h"

#define MAX_LENGTH 200
#define ROOM_FOR_COUNT 20
#define MAX_CULPRITS 3

/* Returns the line in plain ASCII, without characters that a shell or Slurm's own output would take for syntax. */
static const char *finished(const char *text, const char *also_kept)
{
	char *line = str_fmt("hosttune: %s", text);

	for (char *c = line; *c; c++)
		if (!strchr(LETTERS DIGITS " .,:;_+-*/=@()[]", *c) && !strchr(also_kept, *c))
			*c = '?';
	return str_fmt("%s\n", utf8_shorten(line, MAX_LENGTH));
}

/* Returns a name for the item's device: its GPU, its label or its PCI address; or NULL. */
static const char *culprit(const struct item *item)
{
	const char *device = str_until(item->target, " ");

	if (item->gpu >= 0)
		return str_fmt("GPU %d %s", item->gpu, str_or(item->label, device));
	if (item->label)
		return item->label;
	return str_only(device, HEX_DIGITS ":.") && strchr(device, '.') ? device : NULL;
}

/*
 * Names the devices of the items that have the same setting and status as "first". If there are too many, it names the
 * first few if they have labels, and otherwise returns NULL.
 */
static const char *culprits(const struct outcome *outcome, const struct item *first)
{
	struct strv names = { 0 };

	VEC_FOREACH(item, outcome->items)
		if (item->status == first->status && !item->warn_only && streq(item->setting, first->setting) &&
		    names.n <= MAX_CULPRITS && culprit(item))
			strv_add_once(&names, culprit(item));
	if (names.n > MAX_CULPRITS)
		names.at[MAX_CULPRITS] = "...";
	return names.n == 0 || (names.n > MAX_CULPRITS && !first->label) ? NULL : strv_join(names, ", ");
}

/* A device that does not answer fails each of its checks in the same words. Only the first of those is listed. */
static bool is_echo(const struct item *item, struct map *told)
{
	return item->gpu >= 0 && !item->enforced && item->message &&
	       !map_add(told, str_fmt("%s %s", item->target, item->message));
}

const char *report_line(const struct outcome *outcome)
{
	static const enum status order[] = { STATUS_FAILED, STATUS_DRIFT, STATUS_UNKNOWN, STATUS_PENDING };
	struct buf text = { 0 };
	struct map told = { 0 };
	size_t left_out = 0;

	for (size_t i = 0; i < ELEMENTSOF(order); i++) {
		struct map seen = { 0 };

		VEC_FOREACH(item, outcome->items) {
			const char *device, *part;

			if (item->status != order[i] || item->warn_only || is_echo(item, &told) ||
			    !map_add(&seen, item->setting))
				continue;
			device = left_out ? NULL : culprits(outcome, item);
			part = str_fmt("%s%s%s",
				       seen.used > 1 ? ", " :
						       str_fmt("%s%s ", text.length ? "; " : "", status_name(order[i])),
				       item->setting, device ? str_fmt(" (%s)", device) : "");
			if (left_out || (text.length && strlen("hosttune: ") + text.length + strlen(part) >
								MAX_LENGTH - ROOM_FOR_COUNT))
				left_out++;
			else
				buf_add(&text, part);
		}
	}
	if (left_out)
		buf_fmt(&text, " and %zu more", left_out);
	if (outcome->failure)
		return finished("error: the configured profile cannot be used", "");
	if (!text.length)
		buf_add(&text, outcome_is_vacuous(outcome) ? "nothing was checked" :
			       outcome->incomplete         ? "did not finish" :
							     "ok");
	return finished(text.text, "");
}

/* A message quotes the word that is wrong, and would not read without its quotes. */
const char *report_line_error(UNUSED const char *command, const struct error *error)
{
	return finished(str_fmt("error: %s", str_also(origin_format(error->origin), error->message)), "'\"");
}
