/*
 * A full history has tens of thousands of changes. Building a table or a JSON tree of those would take ten times as
 * long as reading them, so this writes each straight out. Their texts are printable already.
 */
#include "report/history.h"
#include "report/report.h"
#include "util/number.h"
#include "util/utf8.h"

#define MAX_NAMED 3

static void add_all(struct buf *out, const char *const *texts)
{
	FOREACH_WORD(text, texts)
		buf_add(out, text);
}

/* Names the first few settings that a run changed. The changes of one setting are adjacent in the list. */
static void add_settings(struct buf *out, struct alterations changes)
{
	size_t named = 0;

	for (size_t i = 0; i < changes.n; i++) {
		if (i > 0 && streq(changes.at[i].setting, changes.at[i - 1].setting))
			continue;
		if (++named > MAX_NAMED) {
			buf_fmt(out, ", ... (%zu changes)", changes.n);
			return;
		}
		add_all(out, WORDS(named == 1 ? ": " : ", ", changes.at[i].setting));
	}
}

void report_history_text(struct buf *out, const struct history *history, bool with_changes)
{
	if (history->runs.n == 0)
		buf_add(out, "No runs.\n");
	for (size_t i = history->runs.n; i-- > 0;) {
		const struct history_run *run = &history->runs.at[i];

		add_all(out, WORDS(run->time, "  ", run->command, run->profile ? " " : "", str_or(run->profile, ""),
				   " by ", run->by));
		if (run->generation)
			buf_fmt(out, ", at generation %u", run->generation);
		if (run->repeats > 1)
			buf_fmt(out, ", %u times", run->repeats);
		if (run->exit_code)
			buf_fmt(out, ", exit %u", run->exit_code);
		if (!with_changes)
			add_settings(out, run->changes);
		buf_add(out, "\n");
		for (const struct alteration *change = run->changes.at;
		     with_changes && change < run->changes.at + run->changes.n; change++) {
			add_all(out, WORDS("    ", change->setting, *change->target ? " " : "", change->target, ": "));
			if (change->before || change->after)
				add_all(out, WORDS(str_or(change->before, "none"), " -> ",
						   str_or(change->after, "none"), "\n"));
			else
				buf_add(out, "not shown\n");
		}
	}
}

/* Printable text needs only its quotes and backslashes escaped. */
static void add_member(struct buf *out, const char *before, const char *text)
{
	buf_add(out, before);
	buf_add(out, text ? "\"" : "null");
	while (text) {
		size_t plain = strcspn(text, "\"\\");

		buf_add_bytes(out, text, plain);
		if (!text[plain]) {
			buf_add(out, "\"");
			return;
		}
		buf_add(out, text[plain] == '"' ? "\\\"" : "\\\\");
		text += plain + 1;
	}
}

static void add_run(struct buf *out, const struct history_run *run)
{
	add_member(out, "{\"time\": ", run->time);
	add_member(out, ", \"boot\": ", run->boot);
	add_member(out, ", \"command\": ", run->command);
	add_member(out, ", \"by\": ", run->by);
	add_member(out, ", \"profile\": ", run->profile);
	buf_fmt(out, ", \"generation\": %s, \"exit_code\": %u, \"repeats\": %u, \"changes\": [",
		run->generation ? number_format(run->generation) : "null", run->exit_code, run->repeats);
	VEC_FOREACH(change, run->changes) {
		add_member(out, change == run->changes.at ? "{\"setting\": " : ", {\"setting\": ", change->setting);
		add_member(out, ", \"target\": ", change->target);
		add_member(out, ", \"before\": ", change->before);
		add_member(out, ", \"after\": ", change->after);
		buf_add(out, "}");
	}
	buf_add(out, "]}");
}

void report_history_json(struct buf *out, const struct history *history, struct strv warnings)
{
	buf_fmt(out, "{\n \"version\": %d,\n \"command\": \"history\",\n \"runs\": [", REPORT_VERSION);
	for (size_t i = history->runs.n; i-- > 0;) {
		buf_add(out, "\n  ");
		add_run(out, &history->runs.at[i]);
		buf_add(out, i ? "," : "\n ");
	}
	buf_add(out, "],\n \"warnings\": [");
	for (size_t i = 0; i < warnings.n; i++)
		add_member(out, i ? ", " : "", utf8_printable(warnings.at[i]));
	buf_add(out, "]\n}\n");
}
