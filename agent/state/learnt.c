/*
 * Each subject has a file, so that a run reads only what it asks about: {"version": 1, "boot_id": ..., "entries": {}}.
 * A learner reads the file again under a lock and replaces it, so none loses another's entry, and readers need no lock.
 */
#include "state/learnt.h"
#include "host/fs/fs.h"
#include "state/learnt_migration.h"
#include "util/io.h"
#include "util/utf8.h"

static const struct subject {
	const char *name;
	/*
	 * The subject is learnt by checks, not by writes. Only root on the live host saves such a subject, since a verb
	 * that reads must not change a tree. Only root can read it, since the kernel's log is not for everyone.
	 */
	bool is_from_checks;
} subjects[N_LEARNT_SUBJECTS] = {
	[LEARNT_ROUNDINGS] = { "roundings" },
	[LEARNT_LINK_LOSSES] = { "link-losses" },
	[LEARNT_IMMOVABLE] = { "immovable" },
	[LEARNT_IN_VAIN] = { "in-vain" },
	[LEARNT_NICS_AT_BOOT] = { "nics-at-boot" },
	[LEARNT_ACTIVE_PORTS] = { "active-ports", .is_from_checks = true },
	[LEARNT_INFOROMS] = { "inforoms", .is_from_checks = true },
	[LEARNT_KERNEL_LOG] = { "kernel-log", .is_from_checks = true },
};

static bool is_kept(const struct host *host, enum learnt_subject subject)
{
	return subjects[subject].is_from_checks ? host_has(host, HAS_OUR_ROOT) && geteuid() == 0 :
						  host_has(host, HAS_BOOTED);
}

static const char *path_of(enum learnt_subject subject)
{
	return str_fmt(LEARNT_DIR "/%s.json", subjects[subject].name);
}

/* Returns NULL if the subject's file must not be replaced: it cannot be read now, or a newer hosttune wrote it. */
static json_t *read_entries(struct host *host, enum learnt_subject subject)
{
	CLEANUP_JSON json_t *root = NULL;
	int r = store_read(host, path_of(subject), &root, NEW(const char *));
	json_t *entries = json_object_get(root, "entries");

	if (r == -ENOENT)
		return learnt_migrate(host, subject);
	if (r < 0 && r != -EBADMSG)
		return NULL;
	return json_is_object(entries) && store_is_this_boots(host, root) ? json_incref(entries) : json_object();
}

static void cache_entries(struct host *host, enum learnt_subject subject, json_t *entries)
{
	struct map *map = NEW(struct map);
	const char *key;
	json_t *value;

	json_object_foreach(entries, key, value)
		if (json_is_string(value))
			map_set(map, str_copy(key), str_copy(json_string_value(value)));
	host->cache.learnt[subject] = map;
}

const char *learnt_recall(struct host *host, enum learnt_subject subject, const char *key)
{
	if (!host->cache.learnt[subject]) {
		CLEANUP_JSON json_t *entries = is_kept(host, subject) ? read_entries(host, subject) : NULL;

		cache_entries(host, subject, entries);
	}
	return map_get(host->cache.learnt[subject], utf8_repair(key));
}

/* Saves the subject, with that key set. Without a key, it is saved as it is. */
static void update(struct host *host, enum learnt_subject subject, const char *key, const char *value)
{
	CLEANUP_CLOSE int lock = fs_open_or_create(host, LEARNT_DIR "/lock", 0600);
	CLEANUP_JSON json_t *root = store_document();
	json_t *entries = lock < 0 || io_lock(lock, host->timeout_ms) < 0 ? NULL : read_entries(host, subject);

	if (!entries)
		return;
	if (key)
		json_put_text(entries, key, value);
	json_put_text(root, "boot_id", fs_try_line(host, BOOT_ID_PATH));
	json_object_set_new(root, "entries", entries);
	store_write(host, path_of(subject), json_format(root, JSON_INDENT(1)), subjects[subject].is_from_checks);
	cache_entries(host, subject, entries);
}

void learnt_learn(struct host *host, enum learnt_subject subject, const char *key, const char *value)
{
	if (is_kept(host, subject) && !streq(learnt_recall(host, subject, key), value))
		update(host, subject, key, value);
}

void learnt_take_over(struct host *host)
{
	for (enum learnt_subject subject = LEARNT_IMMOVABLE; subject <= LEARNT_IN_VAIN; subject++) {
		CLEANUP_JSON json_t *old = learnt_migrate(host, subject);

		if (json_object_size(old) > 0)
			update(host, subject, NULL, NULL);
	}
}
