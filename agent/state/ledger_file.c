/*
 * {"version": 1, "loader": "grub", "boot_id": ..., "booted_with": PATCH, "patches": [PATCH...],
 *  "wishes": [{"wish": "SETTING<tab>TYPED<tab>TEXT", "boot_id": ..., "boots": 1}...]}
 */
#include "state/ledger_file.h"
#include "host/fs/fs.h"

static const char *const loader_names[] = { [LOADER_OTHER] = "other", [LOADER_GRUB] = "grub", [LOADER_BLS] = "bls" };

static const struct patch *parse_patch(const json_t *object)
{
	struct patch patch = { json_get_text(object, "entry"), json_get_text(object, "before"),
			       json_get_text(object, "after") };

	return patch.entry && patch.before && patch.after ? mem_copy(&patch, sizeof(patch)) : NULL;
}

static bool parse(const json_t *root, struct ledger *ret)
{
	const json_t *wishes = json_object_get(root, "wishes"), *patches = json_object_get(root, "patches");

	for (enum loader_kind kind = 0; kind < ELEMENTSOF(loader_names); kind++)
		if (streq(json_get_text(root, "loader"), loader_names[kind]))
			ret->loader = kind;
	for (size_t i = 0; i < json_array_size(wishes); i++) {
		const json_t *object = json_array_get(wishes, i);
		struct wish wish;

		if (!wish_parse(json_get_text(object, "wish"), &wish))
			return false;
		wish.boot_id = json_get_text(object, "boot_id");
		wish.boots = json_get_number(object, "boots");
		VEC_PUSH(ret->wishes, wish);
	}
	for (size_t i = 0; i < json_array_size(patches); i++) {
		const struct patch *patch = parse_patch(json_array_get(patches, i));

		if (!patch)
			return false;
		VEC_PUSH(ret->patches, *patch);
	}
	ret->booted_with = parse_patch(json_object_get(root, "booted_with"));
	return json_is_array(wishes) && json_is_array(patches);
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

const char *ledger_format(const struct ledger *ledger, const char *boot_id)
{
	CLEANUP_JSON json_t *root = store_document();
	json_t *wishes, *patches;

	json_put_text(root, "loader", loader_names[ledger->loader]);
	json_put_text(root, "boot_id", boot_id);
	if (ledger->booted_with)
		put_patch(json_put_object(root, "booted_with"), ledger->booted_with);
	wishes = json_put_array(root, "wishes");
	VEC_FOREACH(wish, ledger->wishes) {
		json_t *object = json_add_object(wishes);

		json_put_text(object, "wish", wish_format(wish));
		json_put_text(object, "boot_id", wish->boot_id);
		json_put_number(object, "boots", wish->boots);
	}
	patches = json_put_array(root, "patches");
	VEC_FOREACH(patch, ledger->patches)
		put_patch(json_add_object(patches), patch);
	return json_format(root, JSON_INDENT(1));
}

const char *ledger_file_write(struct host *host, const struct ledger *ledger, const char *boot_id)
{
	int r;

	if (ledger->wishes.n > 0 || ledger->patches.n > 0 || ledger->booted_with)
		return store_write(host, LEDGER_PATH, ledger_format(ledger, boot_id), false);
	r = fs_remove(host, LEDGER_PATH);
	return r < 0 ? str_fmt("cannot remove %s: %s", host_path(host, LEDGER_PATH), errno_text(r)) : NULL;
}
