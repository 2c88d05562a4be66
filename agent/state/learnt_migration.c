#include <fcntl.h>

#include "host/fs/fs.h"
#include "state/learnt_migration.h"

#define MEMOS STATE_DIR "/memos/"

/* Every writer asks this, and a journal is large. But its list of what is immovable has always come before its runs. */
static bool may_list_immovables(struct host *host)
{
	CLEANUP_CLOSE int fd = fs_open(host, STATE_DIR "/journal.json", O_RDONLY, NULL);
	char start[256] = "";

	return fd >= 0 && read(fd, start, sizeof(start) - 1) > 0 && !strstr(start, "\"immovable\":[]");
}

/* Returns the file's members, or NULL. A file that lacks the mark has nothing of interest, and is not parsed. */
static json_t *read_old(struct host *host, const char *path, const char *mark)
{
	struct fs_file file;
	json_t *root = NULL;

	if (fs_read(host, path, STORE_MAX_SIZE, &file) == 0 && strstr(file.text, mark))
		store_read(host, path, &root, NEW(const char *));
	if (json_object_get(root, "boot_id") && !store_is_this_boots(host, root))
		json_object_clear(root);
	json_object_del(root, "version");
	return root;
}

static void take_inforoms(struct host *host, json_t *entries)
{
	const char *fault = host->fault;
	struct strv paths = fs_glob(host, MEMOS "inforom-*.json");

	host->fault = fault; /* a memo that cannot be read counts as missing */
	VEC_EACH(path, paths) {
		CLEANUP_JSON json_t *memo = read_old(host, path, "valid_at_s");
		const char *name = str_after(path, MEMOS "inforom-");

		if (memo)
			json_put_text(entries, str_slice(name, strlen(name) - strlen(".json")),
				      str_fmt("%u", json_get_number(memo, "valid_at_s")));
	}
}

json_t *learnt_migrate(struct host *host, enum learnt_subject subject)
{
	CLEANUP_JSON json_t *old = NULL;
	json_t *entries = json_object(), *value;
	const char *key;
	size_t i;

	switch (subject) {
	case LEARNT_ROUNDINGS:
	case LEARNT_LINK_LOSSES:
		old = read_old(host, STATE_DIR "/nics.json", "");
		json_object_foreach(old, key, value)
			if ((str_after(key, "links lost by ") != NULL) == (subject == LEARNT_LINK_LOSSES))
				json_object_set(entries, str_or(str_after(key, "links lost by interface "), key),
						value);
		break;
	case LEARNT_IMMOVABLE:
		if (may_list_immovables(host))
			old = read_old(host, STATE_DIR "/journal.json", "\"immovable\":[\"");
		json_array_foreach(json_object_get(old, "immovable"), i, value)
			json_put_text(entries, str_or(json_string_value(value), ""), "");
		break;
	case LEARNT_IN_VAIN:
		old = read_old(host, STATE_DIR "/holding.json", "\"in_vain\": [\n");
		json_array_foreach(json_object_get(old, "in_vain"), i, value)
			json_put_text(entries,
				      str_fmt("%s %s", str_or(json_get_text(value, "setting"), ""),
					      str_or(json_get_text(value, "write"), "")),
				      "");
		break;
	case LEARNT_ACTIVE_PORTS:
		old = read_old(host, MEMOS "active-ports.json", "");
		json_object_foreach(old, key, value)
			json_put_text(entries, key, "");
		break;
	case LEARNT_INFOROMS:
		take_inforoms(host, entries);
		break;
	case LEARNT_KERNEL_LOG:
		old = read_old(host, MEMOS "kernel-log.json", "");
		if (old)
			json_put_text(entries, "ring", json_format(old, JSON_COMPACT));
		break;
	default:
		break;
	}
	return entries;
}
