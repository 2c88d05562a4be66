#include "convert/draft.h"

#include "profile/writer.h"
#include "settings/setting.h"

struct merge *draft_new(void)
{
	return NEW_FROM(struct merge, .keys = settings_keys(), .error = NEW(struct error));
}

struct entry *draft_set(struct merge *draft, const char *const *path, const char *value, const char **ret_cause)
{
	struct strv keys = strv_from(path);
	size_t nodes = 0, before = draft->entries.n;
	const struct ynode *root = NULL;

	while (keys.n > 0)
		value = str_fmt("{%s: %s}", yaml_string(keys.at[--keys.n]), value);
	if (tree_parse(NEW_FROM(struct source, "draft", value), &nodes, &root, draft->error) < 0 ||
	    merge_settings(draft, root, NULL, (struct scope){ 0 }) < 0) {
		*ret_cause = draft->error->message;
		return NULL;
	}
	*ret_cause = "it sets nothing";
	return draft->entries.n > before ? draft->entries.at[draft->entries.n - 1] : NULL;
}

struct outcome draft_verify(struct host *host, struct entries entries)
{
	struct outcome outcome = { .command = COMMAND_VERIFY };
	struct error ignored;

	engine_run(host, &(struct profile){ .name = "draft", .entries = entries },
		   &(struct request){ .command = COMMAND_VERIFY }, &outcome, &ignored);
	return outcome;
}

struct outcome draft_try(struct host *host, const char *const *path, const char *value)
{
	struct merge *draft = draft_new();
	const char *ignored;

	draft_set(draft, path, value, &ignored);
	return draft_verify(host, merge_finish(draft));
}

bool outcome_passes(const struct outcome *outcome)
{
	size_t ok = outcome_count(outcome, STATUS_OK);

	return ok > 0 && ok + outcome_count(outcome, STATUS_SKIPPED) == outcome->items.n;
}
