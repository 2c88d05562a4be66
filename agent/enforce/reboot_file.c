#include <inttypes.h>

#include "enforce/reboot_file.h"
#include "host/fs/fs.h"
#include "host/fs/store.h"
#include "util/json.h"

#define TEXT "hosttune has settings that wait for a reboot.\n"
/* What the file was last made for, and in which boot. */
#define REQUEST_PATH LASTING_DIR "/reboot-request.json"

/* A hash of all that waits, or NULL if nothing does. */
static const char *what_waits(const struct outcome *outcome)
{
	struct buf items = { 0 };

	VEC_FOREACH(item, outcome->items)
		if (item->status == STATUS_PENDING && !item->warn_only && streq(item->action, "reboot"))
			buf_fmt(&items, "%s %s %s\n", item->setting, item->target, str_or(item->want, ""));
	return items.length ? str_fmt("%016" PRIx64, str_hash(items.text)) : NULL;
}

/* A daemon reboots as often as it is asked, so the same request is not made in two boots. Returns why not, or NULL. */
static const char *record_request(struct host *host, const char *waiting)
{
	CLEANUP_JSON json_t *last = NULL;
	CLEANUP_JSON json_t *request = store_document();
	const char *boot_id = host_boot_id(host), *ignored;

	store_read(host, REQUEST_PATH, &last, &ignored);
	if (streq(json_get_text(last, "waiting"), waiting))
		return streq(json_get_text(last, "boot_id"), boot_id) ? NULL : "the last one has not helped";
	json_put_text(request, "waiting", waiting);
	json_put_text(request, "boot_id", boot_id);
	return store_write(host, REQUEST_PATH, json_format(request, JSON_INDENT(1)), false);
}

void reboot_file_update(struct host *host, const char *path, struct outcome *outcome)
{
	const char *waiting = what_waits(outcome), *refusal = waiting ? record_request(host, waiting) : NULL;
	bool is_wanted = waiting && !refusal;
	struct fs_file file;
	int r = fs_read(host, path, FS_MAX_SIZE, &file);

	if (refusal)
		outcome_warn(outcome, "no reboot is asked for: %s", refusal);
	if (outcome_exit_code(outcome) == EXIT_OK && fs_exists(host, REQUEST_PATH))
		fs_remove(host, REQUEST_PATH);
	/* Debian's packages list themselves beside the file when they want a reboot too. */
	if (fs_is_absent(r))
		r = is_wanted ? fs_replace(host, path, TEXT, 0644) : 0;
	else if (r == 0 && !is_wanted && streq(file.text, TEXT) && !fs_exists(host, str_fmt("%s.pkgs", path)))
		r = fs_remove(host, path);
	if (r < 0) {
		outcome_warn(outcome, "cannot update %s: %s", host_path(host, path), errno_text(r));
		outcome->incomplete = true;
	}
}
