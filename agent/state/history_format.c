/*
 * A run is one line of fields with tabs between them:
 *
 *   VERSION TIME BOOT COMMAND BY PROFILE GENERATION EXIT-CODE (SETTING TARGET BEFORE AFTER)... MARK
 *
 * and a repeat of the run before it is "VERSION TIME MARK". The mark is a hash of all but the time. A line that does
 * not end in one was torn. BEFORE and AFTER are empty for nothing, and otherwise "=" and the value. Every field has
 * been made printable, so none holds a tab or a line break. This is not JSON because megabytes of it are read on every
 * call.
 */
#include <inttypes.h>

#include "state/history.h"
#include "util/credential.h"
#include "util/number.h"
#include "util/utf8.h"

#define VERSION "1"
#define MARK_LENGTH 16
#define RUN_FIELDS 9
#define REPEAT_FIELDS 3
#define CHANGE_FIELDS 4
#define MAX_LINE ((size_t)512 * 1024)

static void add_field(struct buf *line, const char *prefix, const char *text)
{
	buf_add(line, "\t");
	if (text) {
		buf_add(line, prefix);
		buf_add(line, utf8_printable(text));
	}
}

static struct alteration without_secrets(struct alteration change)
{
	change.target = credential_mask(change.target);
	change.before = change.secret ? NULL : credential_mask(change.before);
	change.after = change.secret ? NULL : credential_mask(change.after);
	return change;
}

const char *history_line(const struct history_run *run, bool for_root)
{
	struct buf body = { 0 };
	size_t left = run->changes.n;

	FOREACH_WORD(field, WORDS(str_or(run->boot, ""), run->command, run->by, str_or(run->profile, "")))
		add_field(&body, "", field);
	buf_fmt(&body, "\t%u\t%u", run->generation, run->exit_code);
	for (const struct alteration *at = run->changes.at; left > 0 && body.length < MAX_LINE; at++, left--) {
		struct alteration change = for_root ? *at : without_secrets(*at);

		add_field(&body, "", change.setting);
		add_field(&body, "", change.target);
		add_field(&body, "=", change.before);
		add_field(&body, "=", change.after);
	}
	if (left > 0)
		buf_fmt(&body, "\t...\t%zu more changes\t\t", left);
	return str_fmt(VERSION "\t%s%s\t%016" PRIx64 "\n", run->time, body.text, str_hash(body.text));
}

/* Returns the line's mark, with the tab before it and the line break after it. */
static const char *mark_of(const char *line)
{
	return line + strlen(line) - MARK_LENGTH - 2;
}

const char *history_repeat_line(const char *line, const char *time)
{
	return str_fmt(VERSION "\t%s%s", time, mark_of(line));
}

bool history_ends_alike(const char *text, size_t size, const char *line)
{
	size_t length = strlen(mark_of(line));

	return size >= length && memcmp(text + size - length, mark_of(line), length) == 0;
}

static const char *value_of(const char *field)
{
	return *field ? field + 1 : NULL;
}

static struct history_run parse_run(struct strv fields)
{
	const char *const *at = fields.at;
	size_t n_changes = (fields.n - RUN_FIELDS) / CHANGE_FIELDS;
	struct history_run run = { at[1], at[2], at[3], at[4], *at[5] ? at[5] : NULL, .repeats = 1 };

	run.generation = (unsigned)number_or(at[6], 0);
	run.exit_code = (unsigned)number_or(at[7], 0);
	run.changes = (struct alterations){ NEW_ARRAY(struct alteration, n_changes), n_changes, n_changes };
	at += RUN_FIELDS - 1;
	for (size_t i = 0; i < n_changes; i++, at += CHANGE_FIELDS)
		run.changes.at[i] = (struct alteration){ at[0], at[1], value_of(at[2]), value_of(at[3]) };
	return run;
}

/* Returns false for a line that holds what no writer puts there. */
static bool split_fields(char *line, const char *end, struct strv *fields)
{
	bool is_ascii = true;

	fields->n = 0;
	VEC_PUSH(*fields, line);
	for (char *c = line; c < end; c++) {
		if ((unsigned char)*c >= ' ' && (unsigned char)*c < 0x7f)
			continue;
		if (*c == '\t') {
			*c = '\0';
			VEC_PUSH(*fields, c + 1);
		} else if ((unsigned char)*c < ' ') {
			return false;
		} else {
			is_ascii = false;
		}
	}
	VEC_EACH(field, *fields)
		if (!is_ascii && utf8_printable(field) != field)
			return false;
	return streq(line, VERSION) && strlen(fields->at[fields->n - 1]) == MARK_LENGTH;
}

void history_parse(char *text, size_t size, struct history *history)
{
	const char *const stop = text + size;
	struct strv fields = { 0 };
	const char *last_mark = NULL;

	for (char *end; text < stop && (end = memchr(text, '\n', (size_t)(stop - text))); text = end + 1) {
		bool is_whole;

		*end = '\0';
		is_whole = split_fields(text, end, &fields);
		if (is_whole && fields.n == REPEAT_FIELDS && streq(fields.at[2], last_mark)) {
			history->runs.at[history->runs.n - 1].time = fields.at[1];
			history->runs.at[history->runs.n - 1].repeats++;
		} else if (is_whole && fields.n >= RUN_FIELDS && (fields.n - RUN_FIELDS) % CHANGE_FIELDS == 0) {
			VEC_PUSH(history->runs, parse_run(fields));
			last_mark = fields.at[fields.n - 1];
		} else {
			history->damaged_lines++;
		}
	}
}
