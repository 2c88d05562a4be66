#include "resources/kinds.h"
#include "state/journal.h"
#include "util/json.h"

static const char *const role_names[] = { [RUN_HELD] = "held", [RUN_EARLY] = "early", [RUN_TRIAL] = "trial" };

static bool parse_state(json_t *object, const char *key, const char **ret)
{
	*ret = json_get_text(object, key);
	return *ret || json_is_null(json_object_get(object, key));
}

static bool parse_recorded(json_t *object, const char *key, const struct resource_kind *kind, struct recorded *ret)
{
	if (!parse_state(object, key, &ret->state) || (!ret->state && !kind->removable))
		return false;
	if (!parse_state(object, str_fmt("%s_words", key), &ret->words))
		ret->words = ret->state;
	return true;
}

static struct record *parse_record(json_t *object)
{
	struct record *record = NEW(struct record);

	record->kind = resource_kind_find(json_get_text(object, "kind"));
	record->name = json_get_text(object, "name");
	record->setting = json_get_text(object, "setting");
	record->target = json_get_text(object, "target");
	record->intended = json_get_text(object, "intended");
	record->finished = json_object_get(object, "after");
	record->side_effect = json_is_true(json_object_get(object, "side_effect"));
	record->secret = json_is_true(json_object_get(object, "secret"));

	if (!record->kind || !record->name || !record->setting || !record->target ||
	    !parse_recorded(object, "before", record->kind, &record->before) ||
	    (record->finished && !parse_recorded(object, "after", record->kind, &record->after)))
		return NULL;
	return record;
}

static struct journal_run *parse_run(json_t *object)
{
	struct journal_run *run = NEW(struct journal_run);
	json_t *records = json_object_get(object, "records");
	const char *role = json_get_text(object, "role");

	if (!json_is_array(records) || !parse_state(object, "profile", &run->profile))
		return NULL;
	for (size_t i = 0; i < json_array_size(records); i++) {
		json_t *text = json_array_get(records, i);
		const char *kind = json_get_text(text, "kind");
		struct record *record = parse_record(text);

		if (kind && !resource_kind_find(kind))
			VEC_PUSH(run->foreign, json_format(text, JSON_COMPACT));
		else if (record)
			VEC_PUSH(run->records, record);
		else
			return NULL;
	}
	for (enum run_role known = 0; known < ELEMENTSOF(role_names); known++)
		if (streq(role, role_names[known]))
			run->role = known;
	return run;
}

const char *journal_parse(const char *text, size_t size, struct journal *ret)
{
	json_error_t syntax;
	CLEANUP_JSON json_t *root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &syntax);
	json_t *runs = json_object_get(root, "runs");
	json_int_t version = json_integer_value(json_object_get(root, "version"));

	if (!root)
		return str_fmt("is damaged: %s at byte %d", syntax.text, syntax.position);
	parse_state(root, "boot_id", &ret->boot_id);
	if (version > JOURNAL_VERSION)
		return str_fmt("has version %lld, from a newer hosttune; use that one", version);
	if (version < 1 || !ret->boot_id || !json_is_array(runs))
		return "is damaged, or not hosttune's";

	for (size_t i = 0; i < json_array_size(runs); i++) {
		struct journal_run *run = parse_run(json_array_get(runs, i));

		if (!run)
			return str_fmt("is damaged in run %zu", i + 1);
		VEC_PUSH(ret->runs, run);
	}
	return NULL;
}

/* No JSON string holds a bare quote, so these marks are found only where format_record() has put them. */
struct strv journal_skim(const char *text, enum lifetime lifetime)
{
	struct strv keys = { 0 };

	VEC_EACH(kind, resource_kinds_with(lifetime)) {
		const char *mark = str_fmt("{\"kind\":\"%s\",\"name\":\"", kind->name);

		for (const char *at = text; (at = strstr(at, mark)); at++)
			VEC_PUSH(keys, journal_key(kind, str_until(at + strlen(mark), "\"")));
	}
	return keys;
}

bool journal_looks_whole(const char *text)
{
	return str_after(text, str_fmt("{\"version\":%d,", JOURNAL_VERSION)) && str_ends_with(text, "]}]}\n");
}

static void put_recorded(json_t *object, const char *key, struct recorded recorded)
{
	json_put_text(object, key, recorded.state);
	if (!streq(recorded.words, recorded.state))
		json_put_text(object, str_fmt("%s_words", key), recorded.words);
}

static json_t *format_record(const struct record *record)
{
	json_t *object = json_object();

	json_put_text(object, "kind", record->kind->name);
	json_put_text(object, "name", record->name);
	json_put_text(object, "setting", record->setting);
	json_put_text(object, "target", record->target);
	put_recorded(object, "before", record->before);
	if (record->intended)
		json_put_text(object, "intended", record->intended);
	if (record->finished)
		put_recorded(object, "after", record->after);
	if (record->side_effect)
		json_put_bool(object, "side_effect", true);
	if (record->secret)
		json_put_bool(object, "secret", true);
	return object;
}

const char *journal_format(const struct journal *journal)
{
	CLEANUP_JSON json_t *root = json_object();
	json_t *runs;

	json_put_number(root, "version", JOURNAL_VERSION);
	json_put_text(root, "boot_id", journal->boot_id);
	json_put_array(root, "immovable"); /* always empty, but version 1 of the format requires it */
	runs = json_put_array(root, "runs");
	VEC_EACH(run, journal->runs) {
		json_t *object = json_add_object(runs), *records;

		json_put_text(object, "profile", run->profile);
		if (run->role != RUN_CHANGED)
			json_put_text(object, "role", role_names[run->role]);
		records = json_put_array(object, "records");
		VEC_EACH(text, run->foreign)
			json_array_append_new(records, json_loads(text, 0, NULL));
		VEC_EACH(record, run->records)
			if (record->kind)
				json_array_append_new(records, format_record(record));
	}
	return json_format(root, JSON_COMPACT);
}
