/*
 * {"version": 1, "loader": "grub", "boot_id": ..., "booted_with": PATCH, "patches": [PATCH...], "template": ...,
 *  "wishes": [{"wish": "SETTING<tab>TYPED<tab>TEXT", "boot_id": ..., "boots": 1}...], "wanted": [likewise],
 *  "try": {"stage": "armed", ...}, "unproven": [...], "failures": [{"cause": "no-boot", ...}...], "last_try_failed":
 * false}
 *
 * The members are those of struct ledger. Without "wanted", it is the same as "wishes".
 */
#include "state/ledger_file.h"
#include "host/fs/fs.h"
#include "resources/boot/try.h"

static const char *const loader_names[] = {
	[LOADER_OTHER] = "other", [LOADER_GRUB] = "grub", [LOADER_BLS] = "bls", NULL
};
static const char *const stage_names[] = {
	[TRY_UNARMED] = "unarmed", [TRY_ARMED] = "armed", [TRY_PASSED] = "passed", [TRY_STUCK] = "stuck", NULL
};
static const char *const cause_names[] = { [TRY_DID_NOT_COME_UP] = "no-boot",
					   [TRY_LOST_DEVICES] = "devices",
					   [TRY_WAS_NOT_STARTED] = "not-started",
					   [TRY_WAS_EDITED] = "edited",
					   NULL };

/* Returns the index of the member's value among the names, or 0 if it is not one of them. */
static unsigned parse_name(const json_t *object, const char *key, const char *const *names)
{
	for (unsigned i = 0; names[i]; i++)
		if (streq(json_get_text(object, key), names[i]))
			return i;
	return 0;
}

static const struct patch *parse_patch(const json_t *object)
{
	struct patch patch = { json_get_text(object, "entry"), json_get_text(object, "before"),
			       json_get_text(object, "after") };

	return patch.entry && patch.before && patch.after ? mem_copy(&patch, sizeof(patch)) : NULL;
}

static bool parse_wishes(const json_t *array, struct wishes *ret)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const json_t *object = json_array_get(array, i);
		struct wish wish;

		if (!wish_parse(json_get_text(object, "wish"), &wish))
			return false;
		wish.boot_id = json_get_text(object, "boot_id");
		wish.boots = json_get_number(object, "boots");
		VEC_PUSH(*ret, wish);
	}
	return json_is_array(array);
}

static bool parse_tries(const json_t *root, struct ledger *ret)
{
	const json_t *try = json_object_get(root, "try"), *failures = json_object_get(root, "failures");

	if (try)
		ret->try = NEW_FROM(struct boot_try, parse_name(try, "stage", stage_names), json_get_text(try, "token"),
				    json_get_text(try, "boot_id"), json_get_text(try, "machine"),
				    json_get_text(try, "panic"), json_get_list(try, "sections"),
				    json_get_list(try, "changes"), json_get_list(try, "devices"),
				    json_get_list(try, "missing"), json_get_number(try, "passed_over"),
				    json_is_true(json_object_get(try, "lenient")));
	for (size_t i = 0; i < json_array_size(failures); i++) {
		const json_t *object = json_array_get(failures, i);

		VEC_PUSH(ret->failures, { parse_name(object, "cause", cause_names),
					  str_or(json_get_text(object, "token"), ""), json_get_list(object, "sections"),
					  json_get_list(object, "changes"), json_get_list(object, "missing") });
	}
	ret->adds_to_grubenv = json_is_true(json_object_get(root, "adds_to_grubenv"));
	ret->tried = parse_patch(json_object_get(root, "tried"));
	ret->unproven = json_get_list(root, "unproven");
	ret->last_try_failed = json_is_true(json_object_get(root, "last_try_failed")) && ret->failures.n > 0;
	return !try || str_only(str_or(ret->try->token, ""), HEX_DIGITS);
}

static bool parse(const json_t *root, struct ledger *ret)
{
	const json_t *wishes = json_object_get(root, "wishes"), *wanted = json_object_get(root, "wanted");
	const json_t *patches = json_object_get(root, "patches");

	ret->loader = parse_name(root, "loader", loader_names);
	for (size_t i = 0; i < json_array_size(patches); i++) {
		const struct patch *patch = parse_patch(json_array_get(patches, i));

		if (!patch)
			return false;
		VEC_PUSH(ret->patches, *patch);
	}
	ret->booted_with = parse_patch(json_object_get(root, "booted_with"));
	ret->template = json_get_text(root, "template");
	return json_is_array(patches) && parse_wishes(wishes, &ret->wishes) &&
	       parse_wishes(wanted ? wanted : wishes, &ret->wanted) && parse_tries(root, ret);
}

int ledger_file_read(struct host *host, struct ledger *ret, const char **ret_boot_id, const char **ret_problem)
{
	CLEANUP_JSON json_t *root = NULL;
	int r = store_read(host, LEDGER_PATH, &root, ret_problem);

	*ret_boot_id = json_get_text(root, "boot_id");
	if (r < 0 || parse(root, ret))
		return r;
	*ret_problem = str_fmt("cannot read %s: it is damaged", host_path(host, LEDGER_PATH));
	return -EBADMSG;
}

static void put_patch(json_t *object, const struct patch *patch)
{
	json_put_text(object, "entry", patch->entry);
	json_put_text(object, "before", patch->before);
	json_put_text(object, "after", patch->after);
}

static void put_wishes(json_t *array, struct wishes wishes)
{
	VEC_FOREACH(wish, wishes) {
		json_t *object = json_add_object(array);

		json_put_text(object, "wish", wish_format(wish));
		json_put_text(object, "boot_id", wish->boot_id);
		json_put_number(object, "boots", wish->boots);
	}
}

static void put_try(json_t *object, const struct boot_try *try)
{
	json_put_text(object, "stage", stage_names[try->stage]);
	json_put_text(object, "token", try->token);
	json_put_text(object, "boot_id", try->boot_id);
	json_put_text(object, "machine", try->machine);
	json_put_text(object, "panic", try->panic);
	json_put_list(object, "sections", try->sections);
	json_put_list(object, "changes", try->changes);
	json_put_list(object, "devices", try->devices);
	json_put_list(object, "missing", try->missing);
	json_put_number(object, "passed_over", try->passed_over);
	json_put_bool(object, "lenient", try->is_lenient);
}

static void put_failures(json_t *array, struct try_failures failures)
{
	VEC_FOREACH(failure, failures) {
		json_t *object = json_add_object(array);

		json_put_text(object, "cause", cause_names[failure->cause]);
		json_put_text(object, "token", failure->token);
		json_put_list(object, "sections", failure->sections);
		json_put_list(object, "changes", failure->changes);
		json_put_list(object, "missing", failure->missing);
	}
}

const char *ledger_format(const struct ledger *ledger, const char *boot_id)
{
	CLEANUP_JSON json_t *root = store_document();
	json_t *patches;

	json_put_text(root, "loader", loader_names[ledger->loader]);
	json_put_text(root, "boot_id", boot_id);
	if (ledger->booted_with)
		put_patch(json_put_object(root, "booted_with"), ledger->booted_with);
	put_wishes(json_put_array(root, "wishes"), ledger->wishes);
	patches = json_put_array(root, "patches");
	VEC_FOREACH(patch, ledger->patches)
		put_patch(json_add_object(patches), patch);
	json_put_text(root, "template", ledger->template);
	if (!wishes_agree(ledger->wanted, ledger->wishes))
		put_wishes(json_put_array(root, "wanted"), ledger->wanted);
	if (ledger->try)
		put_try(json_put_object(root, "try"), ledger->try);
	if (ledger->tried)
		put_patch(json_put_object(root, "tried"), ledger->tried);
	json_put_bool(root, "adds_to_grubenv", ledger->adds_to_grubenv);
	json_put_list(root, "unproven", ledger->unproven);
	put_failures(json_put_array(root, "failures"), ledger->failures);
	json_put_bool(root, "last_try_failed", ledger->last_try_failed);
	return json_format(root, JSON_INDENT(1));
}

const char *ledger_file_write(struct host *host, const struct ledger *ledger, const char *boot_id)
{
	int r;

	if (ledger->wishes.n + ledger->patches.n + ledger->unproven.n + ledger->failures.n > 0 || ledger->booted_with ||
	    ledger->try)
		return store_write(host, LEDGER_PATH, ledger_format(ledger, boot_id), false);
	r = fs_remove(host, LEDGER_PATH);
	return r < 0 ? str_fmt("cannot remove %s: %s", host_path(host, LEDGER_PATH), errno_text(r)) : NULL;
}
