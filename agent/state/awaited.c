/* {"version": 1, "checks": {KEY: BOOT_ID...}}. The file is there only while it has a check. */
#include "state/awaited.h"
#include "host/fs/fs.h"
#include "state/store.h"

#define AWAITED_PATH LASTING_DIR "/awaited.json"

struct awaited awaited_load(struct host *host)
{
	CLEANUP_JSON json_t *root = NULL;
	struct awaited awaited = { 0 };
	json_t *checks, *ignored;
	const char *key;

	store_read(host, AWAITED_PATH, &root, NEW(const char *));
	checks = json_object_get(root, "checks");
	json_object_foreach(checks, key, ignored)
		awaited_set(&awaited, str_copy(key), json_get_text(checks, key));
	return awaited;
}

const char *awaited_since(const struct awaited *awaited, const char *key)
{
	const char *boot_id = map_get(&awaited->boots, key);

	return str_is_empty(boot_id) ? NULL : boot_id;
}

void awaited_set(struct awaited *awaited, const char *key, const char *boot_id)
{
	strv_add_once(&awaited->keys, key);
	map_set(&awaited->boots, key, str_copy(str_or(boot_id, "")));
}

void awaited_save(struct host *host, const struct awaited *awaited)
{
	CLEANUP_JSON json_t *root = store_document();
	json_t *checks = json_put_object(root, "checks");

	VEC_EACH(key, awaited->keys)
		if (awaited_since(awaited, key))
			json_put_text(checks, key, awaited_since(awaited, key));
	if (json_object_size(checks) > 0)
		store_write(host, AWAITED_PATH, json_format(root, JSON_INDENT(1)), false);
	else
		fs_remove(host, AWAITED_PATH);
}
