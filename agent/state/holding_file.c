#include "state/holding_file.h"
#include "host/fs/fs.h"
#include "state/holding_migration.h"

static const char *const pause_names[N_PAUSES + 1] = { "none",    "nothing-applied", "reverted", "disabled",
						       "enabled", "recorded",        "undone" };
static const char *const leaving_names[N_LEAVINGS + 1] = { "none", "set-aside", "staged" };

static unsigned get_choice(const json_t *root, const char *key, const char *const *names, unsigned otherwise)
{
	for (unsigned i = 0; names[i]; i++)
		if (streq(json_get_text(root, key), names[i]))
			return i;
	return otherwise;
}

static struct generation_numbers get_numbers(const json_t *root, const char *key)
{
	struct generation_numbers numbers = { 0 };
	json_t *number;
	size_t i;

	json_array_foreach(json_object_get(root, key), i, number)
		VEC_PUSH(numbers, (unsigned)json_integer_value(number));
	return numbers;
}

static void put_numbers(json_t *root, const char *key, struct generation_numbers numbers)
{
	json_t *array = json_put_array(root, key);

	VEC_EACH(number, numbers)
		json_array_append_new(array, json_integer(number));
}

static struct remarks get_remarks(const json_t *root, const char *key, const char *text_key)
{
	struct remarks remarks = { 0 };
	json_t *object;
	size_t i;

	json_array_foreach(json_object_get(root, key), i, object) {
		struct remark remark = { json_get_text(object, "setting"), json_get_text(object, text_key),
					 json_get_number(object, "count") };

		if (remark.setting && remark.text)
			VEC_PUSH(remarks, remark);
	}
	return remarks;
}

static void put_remarks(json_t *root, const char *key, const char *text_key, struct remarks remarks)
{
	json_t *array = json_put_array(root, key);

	VEC_FOREACH(remark, remarks) {
		json_t *object = json_add_object(array);

		json_put_text(object, "setting", remark->setting);
		json_put_text(object, text_key, remark->text);
		if (remark->count)
			json_put_number(object, "count", remark->count);
	}
}

static void get_lasting(const json_t *root, struct holding *holding)
{
	holding->digest = json_get_text(root, "digest");
	holding->generation =
		holding->digest && str_only(holding->digest, HEX_DIGITS) ? json_get_number(root, "generation") : 0;
	holding->mode = (enum refresh_mode)get_choice(root, "refresh", refresh_mode_names, REFRESH_PINNED);
	holding->rolled_back_from = json_get_text(root, "rolled_back_from");
	holding->staged = json_get_number(root, "staged");
	holding->earlier = get_numbers(root, "earlier");
	holding->unrestored = get_numbers(root, "unrestored");
	holding->inherited = get_numbers(root, "inherited");
}

static void get_for_boot(const json_t *root, struct holding *holding)
{
	json_t *left_alone = json_object_get(root, "left_alone"), *ignored;
	const char *setting;

	holding->pause = (enum pause)get_choice(root, "pause", pause_names, PAUSE_NOTHING_APPLIED);
	holding->unit_has_run = json_is_true(json_object_get(root, "unit_has_run"));
	holding->booted = json_get_text(root, "booted");
	holding->booted_generation = json_get_number(root, "booted_generation");
	holding->unnumbered = json_get_text(root, "unnumbered");
	holding->declined = json_get_text(root, "declined");
	json_object_foreach(left_alone, setting, ignored)
		holding_leave(holding, str_copy(setting),
			      (enum leaving)get_choice(left_alone, setting, leaving_names, LEAVING_SET_ASIDE));
	holding->pending = get_remarks(root, "pending", "action");
	holding->put_back = get_remarks(root, "put_back", "target");
}

static const char *format(const struct holding *holding, bool for_boot)
{
	CLEANUP_JSON json_t *root = store_document();
	json_t *left_alone;

	json_put_number(root, "generation", holding->generation);
	json_put_text(root, "digest", holding->digest);
	json_put_text(root, "refresh", refresh_mode_names[holding->mode]);
	json_put_text(root, "rolled_back_from", holding->rolled_back_from);
	json_put_number(root, "staged", holding->staged);
	put_numbers(root, "earlier", holding->earlier);
	put_numbers(root, "unrestored", holding->unrestored);
	put_numbers(root, "inherited", holding->inherited);
	if (!for_boot)
		return json_format(root, JSON_INDENT(1));

	json_put_text(root, "boot_id", holding->boot_id);
	json_put_text(root, "pause", pause_names[holding->pause]);
	json_put_bool(root, "unit_has_run", holding->unit_has_run);
	json_put_text(root, "booted", holding->booted);
	json_put_number(root, "booted_generation", holding->booted_generation);
	json_put_text(root, "unnumbered", holding->unnumbered);
	json_put_text(root, "declined", holding->declined);
	left_alone = json_put_object(root, "left_alone");
	VEC_FOREACH(remark, holding->left_alone)
		json_put_text(left_alone, remark->setting, leaving_names[remark->count]);
	put_remarks(root, "pending", "action", holding->pending);
	put_remarks(root, "put_back", "target", holding->put_back);
	return json_format(root, JSON_INDENT(1));
}

static const char *load_from_disk(struct host *host, struct holding *holding, json_t **ret_root)
{
	const char *problem = NULL;
	int r = store_read(host, IN_FORCE_PATH, ret_root, &problem);

	get_lasting(*ret_root, holding);
	if (host->lock_fd >= 0 && r != -EBADMSG && !holding_is_old(*ret_root))
		holding->saved_on_disk = format(holding, false);
	holding->disk_is_closed = problem && r != -EBADMSG;
	return problem;
}

const char *holding_load(struct host *host, struct holding *ret)
{
	bool is_writer = host->lock_fd >= 0, is_this_boots, is_migrated;
	const char *problem = NULL, *disk_problem = NULL, *fault;
	CLEANUP_JSON json_t *root = NULL, *on_disk = NULL;
	int r = store_read(host, HOLDING_PATH, &root, &problem);

	*ret = (struct holding){ .pause = PAUSE_NOTHING_APPLIED };
	/* Under a real kernel /run is new at each boot, so a caller that only reads need not check the boot id. */
	if (is_writer || (r == 0 && !host_has(host, HAS_REAL_KERNEL)))
		ret->boot_id = host_boot_id(host);
	is_this_boots = r == 0 && (!ret->boot_id || streq(ret->boot_id, json_get_text(root, "boot_id")));

	if (is_writer || !is_this_boots)
		disk_problem = load_from_disk(host, ret, &on_disk);
	if (is_this_boots) {
		get_lasting(root, ret);
		get_for_boot(root, ret);
	}
	fault = host_take_fault(host);
	is_migrated = holding_migrate(host, is_this_boots ? root : on_disk, is_this_boots, ret);
	ret->boot_is_closed = (problem && r != -EBADMSG) || fault;
	if (is_writer && r != -EBADMSG && !is_migrated)
		ret->saved_for_boot = format(ret, true);
	return str_or(fault, str_or(problem, disk_problem));
}

const char *holding_save_for_boot(struct host *host, struct holding *holding)
{
	const char *text = format(holding, true), *problem;

	if (streq(text, holding->saved_for_boot))
		return NULL;
	problem = store_write(host, HOLDING_PATH, text, false);
	if (problem)
		return problem;
	holding->saved_for_boot = text;
	fs_remove(host, HOLDING_OLD_FLAG_PATH);
	return NULL;
}

const char *holding_save_on_disk(struct host *host, struct holding *holding)
{
	const char *text = format(holding, false), *problem;

	if (holding->disk_is_closed || streq(text, holding->saved_on_disk))
		return NULL;
	problem = store_write(host, IN_FORCE_PATH, text, false);
	if (!problem)
		holding->saved_on_disk = text;
	return problem;
}
