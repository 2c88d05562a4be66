#include "state/store.h"
#include "host/fs/fs.h"
#include "util/clock.h"

static int complain(struct host *host, const char *path, int error, const char *why, const char **ret_problem)
{
	*ret_problem = str_fmt("cannot read %s: %s", host_path(host, path), why);
	return error;
}

int store_read(struct host *host, const char *path, json_t **ret, const char **ret_problem)
{
	struct fs_file file;
	int r = fs_read(host, path, STORE_MAX_SIZE, &file);
	CLEANUP_JSON json_t *root = r < 0 ? NULL : json_loadb(file.text, file.size, JSON_REJECT_DUPLICATES, NULL);
	unsigned version = json_get_number(root, "version");

	if (fs_is_absent(r))
		return -ENOENT;
	if (r < 0 && r != -EFBIG)
		return complain(host, path, r, errno_text(r), ret_problem);
	if (version == 0)
		return complain(host, path, -EBADMSG, "it is damaged", ret_problem);
	if (version > STORE_VERSION)
		return complain(host, path, -ENOTSUP, "it is from a newer hosttune; use that one", ret_problem);
	*ret = json_incref(root);
	return 0;
}

bool store_is_this_boots(struct host *host, const json_t *root)
{
	/* Under a real kernel /run is new at each boot, so the boot id need not be read. */
	return host_has(host, HAS_REAL_KERNEL) ||
	       streq(json_get_text(root, "boot_id"), fs_try_line(host, BOOT_ID_PATH));
}

json_t *store_document(void)
{
	json_t *root = json_object();

	json_put_number(root, "version", STORE_VERSION);
	return root;
}

bool store_holds_credential(const char *json)
{
	char *text = str_copy(json);

	/* An escaped tab or line break ends a value. */
	for (char *escape = text; (escape = strchr(escape, '\\')) && escape[1]; escape += 2)
		if (strchr("tn", escape[1]))
			escape[0] = escape[1] = ' ';
	return credential_in(text);
}

const char *store_write(struct host *host, const char *path, const char *text, bool is_private)
{
	int r = fs_replace(host, path, text, is_private || store_holds_credential(text) ? 0600 : 0644);

	/* Sync every directory on the path, since any of them may be new. */
	for (const char *dir = path_dir(path); r == 0 && str_after(dir, "/var"); dir = path_dir(dir))
		r = fs_sync_dir(host, dir);
	return r < 0 ? str_fmt("cannot write %s: %s", host_path(host, path), errno_text(r)) : NULL;
}

static bool is_mounted(struct host *host, const char *dir)
{
	struct fs_file mounts;

	return fs_read(host, "/proc/self/mounts", FS_MAX_SIZE, &mounts) < 0 ||
	       strstr(mounts.text, str_fmt(" %s ", dir));
}

/*
 * The early unit cannot simply be ordered after the mount. The unit runs before the network, so where /var is on the
 * network that order would be a cycle, which systemd breaks by leaving out some other job.
 */
void store_await(struct host *host)
{
	uint64_t deadline_ms = clock_now_ms() + host->timeout_ms;

	FOREACH_WORD(dir, WORDS("/var", "/var/lib", LASTING_DIR))
		FOREACH_WORD(units, WORDS("/run/systemd/generator*", "/etc/systemd/system"))
			if (fs_glob(host, str_fmt("%s/local-fs.target.*/%s.mount", units,
						  str_replace_char(dir + 1, '/', '-')))
				    .n > 0)
				while (!is_mounted(host, dir) && clock_ms_until(deadline_ms) > 0)
					clock_sleep_ms(20);
	host_take_fault(host);
	host_forget(host);
}
