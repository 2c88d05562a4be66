#include <inttypes.h>

#include "enforce/reboot_file.h"
#include "host/fs/fs.h"
#include "state/reboot_request.h"

#define TEXT "hosttune has settings that wait for a reboot.\n"

/* Returns a hash of the items that wait for a reboot, or NULL if there are none. */
static const char *what_waits(const struct outcome *outcome)
{
	struct buf items = { 0 };

	VEC_FOREACH(item, outcome->items)
		if (item->status == STATUS_PENDING && !item->warn_only && streq(item->action, "reboot"))
			buf_fmt(&items, "%s %s %s\n", item->setting, item->target, str_or(item->want, ""));
	return items.length ? str_fmt("%016" PRIx64, str_hash(items.text)) : NULL;
}

void reboot_file_update(struct host *host, const char *path, struct outcome *outcome)
{
	const char *waiting = what_waits(outcome), *refusal = waiting ? reboot_request_record(host, waiting) : NULL;
	bool is_wanted = waiting && !refusal;
	struct fs_file file;
	int r = fs_read(host, path, FS_MAX_SIZE, &file);

	if (refusal)
		outcome_warn(outcome, "no reboot is asked for: %s", refusal);
	if (outcome_exit_code(outcome) == EXIT_OK)
		reboot_request_forget(host);
	/* A Debian package that also wants a reboot lists itself in FILE.pkgs, and then the file must stay. */
	if (fs_is_absent(r))
		r = is_wanted ? fs_replace(host, path, TEXT, 0644) : 0;
	else if (r == 0 && !is_wanted && streq(file.text, TEXT) && !fs_exists(host, str_fmt("%s.pkgs", path)))
		r = fs_remove(host, path);
	if (r < 0) {
		outcome_warn(outcome, "cannot update %s: %s", host_path(host, path), errno_text(r));
		outcome->incomplete = true;
	}
}
