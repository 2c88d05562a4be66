#include "state/reboot_request.h"
#include "host/fs/fs.h"
#include "state/store.h"

#define REQUEST_PATH LASTING_DIR "/reboot-request.json"

const char *reboot_request_record(struct host *host, const char *waiting)
{
	CLEANUP_JSON json_t *last = NULL;
	CLEANUP_JSON json_t *request = store_document();
	const char *boot_id = host_boot_id(host), *ignored;

	store_read(host, REQUEST_PATH, &last, &ignored);
	if (streq(json_get_text(last, "waiting"), waiting))
		return streq(json_get_text(last, "boot_id"), boot_id) ?
			       NULL :
			       "the last reboot did not bring these settings into effect";
	json_put_text(request, "waiting", waiting);
	json_put_text(request, "boot_id", boot_id);
	/* The file is private, since a password among the waiting values could be guessed from the hash. */
	return store_write(host, REQUEST_PATH, json_format(request, JSON_INDENT(1)), true);
}

void reboot_request_forget(struct host *host)
{
	if (fs_exists(host, REQUEST_PATH))
		fs_remove(host, REQUEST_PATH);
}
