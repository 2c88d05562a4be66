#include <dirent.h>

#include "host/fs/fs.h"
#include "inventory/collection.h"
#include "inventory/inventory.h"
#include "inventory/read_collected.h"
#include "inventory/redact.h"
#include "inventory/snapshot_format.h"
#include "state/host_store.h"

#define THIS_HOST "this host"

static bool is_folder(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool is_tree(const char *path)
{
	return is_folder(path_join(path, "sys")) || is_folder(path_join(path, "proc"));
}

static bool has_inventory(const char *tree)
{
	return access(str_fmt("%s" SNAPSHOT_INVENTORY, tree), F_OK) == 0;
}

static void add_gap(struct collection *collection, const char *host, const char *why)
{
	struct gap *gap = MAP_ENSURE(&collection->gap_by_why, why, (struct gap){ why });

	if (gap->hosts.n == 0)
		VEC_PUSH(collection->gaps, gap);
	VEC_PUSH(gap->hosts, host);
}

static void leave_out(struct collection *collection, const char *host, const char *why)
{
	add_gap(collection, host, str_fmt("not compared: %s", why));
	collection->lacks_hosts = true;
}

static void hear_from(struct collection *collection, const char *name)
{
	map_add(&collection->heard_from, str_lower(name));
	map_add(&collection->heard_from, str_fmt("%s.", str_lower(str_until(name, "."))));
}

/* Either the host's own name or the name in --expect may lack the domain. */
static bool has_heard_from(const struct collection *collection, const char *name)
{
	FOREACH_WORD(form, WORDS(name, str_fmt("%s.", name), str_until(name, ".")))
		if (map_get(&collection->heard_from, str_lower(form)) && (form == name || !str_only(name, DIGITS ".")))
			return true;
	return false;
}

static void note_text(struct collection *collection, const char *host, const json_t *values)
{
	const char *digest = json_get_text(values, INVENTORY_GENERATION_TEXT);

	if (digest && json_object_get(values, INVENTORY_GENERATION))
		map_add(&collection->new_texts, digest);
	else if (digest)
		VEC_PUSH(collection->old_texts, { host, digest });
}

static void add_host(void *context, const char *label, json_t *inventory)
{
	struct collection *collection = context;
	const char *name = str_or(json_get_text(inventory, "host"), "");
	const char *problem = inventory ? inventory_unpack(inventory) : "its inventory is cut short or damaged";

	hear_from(collection, name);
	hear_from(collection, label);
	if (problem) {
		leave_out(collection, *name ? name : label, problem);
		return;
	}
	/*
	 * Take the first name that is not in use: every host may be called "localhost", or these may be one host at two
	 * times.
	 */
	FOREACH_WORD(candidate, WORDS(name, label, collection->path)) {
		if (!*candidate || !map_add(&collection->names, candidate))
			continue;
		VEC_EACH(why, json_get_list(inventory, "unread"))
			add_gap(collection, candidate, redact_value("", why));
		note_text(collection, candidate, json_object_get(inventory, "values"));
		if (collection->pair.hosts.n < 2)
			fleet_add(&collection->pair, candidate, "", inventory);
		fleet_add(&collection->fleet, candidate, str_or(json_get_text(inventory, "product"), ""), inventory);
		return;
	}
	leave_out(collection, *name ? name : label, "an earlier inventory has the same name");
}

/* "gpu017" for out/gpu017.json. */
static const char *name_from(const char *path)
{
	struct strv parts = str_split(path, "/");
	const char *name = parts.n ? parts.at[parts.n - 1] : path;

	return str_matches(name, WORDS("?*.json", "?*.txt", "?*.out", "?*.log")) ?
		       str_slice(name, (size_t)(strrchr(name, '.') - name)) :
		       name;
}

static int read_file(struct collection *collection, const char *path, const char *name, struct error *error)
{
	FILE *file = fopen(streq(path, "-") ? "/dev/stdin" : path, "re");
	int r;

	collection->path = path;
	r = file ? collected_read(file, name, add_host, collection) : -errno;
	if (file)
		fclose(file);
	if (r < 0)
		return error_set(error, fs_is_absent(r) ? EXIT_USAGE : EXIT_TROUBLE, "cannot open %s: %s", path,
				 errno_text(r));
	if (r == 0)
		leave_out(collection, name, "it has no inventory");
	return 0;
}

static void read_host(struct collection *collection, struct host *host, const char *name, int version)
{
	CLEANUP_JSON json_t *inventory = inventory_take(host);

	if (snapshot_migrate(version, inventory))
		VEC_PUSH(collection->older, name);
	collection->path = host->root;
	add_host(collection, name, inventory);
}

/* This host's "/" is read in the same way as a snapshot of it would be. */
static int read_tree(struct collection *collection, const char *path, bool is_this_host, struct error *error)
{
	CLEANUP(host_close) struct host tree = { .root_fd = -1 };
	int version;

	if (host_open(&tree, HOST_TREE, path, &state_store, error) < 0 || host_check_tree(&tree, error) < 0)
		return -1;
	version = is_this_host ? SNAPSHOT_VERSION : snapshot_version(&tree, error);
	if (version < 0)
		return -1;
	if (!collection->by_files && has_inventory(path))
		return read_file(collection, str_fmt("%s" SNAPSHOT_INVENTORY, path), name_from(path), error);
	host_renounce(&tree, HAS_REAL_KERNEL);
	read_host(collection, &tree, is_this_host ? THIS_HOST : name_from(path), version);
	return 0;
}

static int read_folder(struct collection *collection, const char *path, struct error *error)
{
	DIR *dir = opendir(path);
	struct strv paths = { 0 };

	if (!dir)
		return error_set(error, EXIT_TROUBLE, "cannot open %s: %s", path, errno_text(errno));
	for (struct dirent *entry; (entry = readdir(dir));)
		if (entry->d_name[0] != '.')
			VEC_PUSH(paths, path_join(path, entry->d_name));
	closedir(dir);
	strv_sort_numerically(paths);
	VEC_EACH(inner, paths) {
		struct error own = { .message = "it is a folder, but no snapshot" };
		int r = is_tree(inner)   ? read_tree(collection, inner, false, &own) :
			is_folder(inner) ? -1 :
					   read_file(collection, inner, name_from(inner), &own);

		if (r < 0)
			leave_out(collection, name_from(inner), own.message);
	}
	if (paths.n == 0)
		return error_set(error, EXIT_USAGE, "%s has nothing in sys/ or proc/, and no inventories", path);
	return 0;
}

int collection_read(struct collection *collection, struct strv paths, struct strv expected, struct host *this_host,
		    struct error *error)
{
	const char *first = paths.at[0], *last = paths.at[paths.n - 1];

	/*
	 * What systemd reports need not match the files, so if only one of two trees has an inventory, both are read
	 * from their files.
	 */
	collection->by_files = paths.n <= 2 && is_tree(first) && is_tree(last) &&
			       (!has_inventory(first) || !has_inventory(last) || (paths.n == 1 && *this_host->root));
	VEC_EACH(path, paths)
		if ((is_tree(path)   ? read_tree(collection, path, false, error) :
		     is_folder(path) ? read_folder(collection, path, error) :
				       read_file(collection, path, name_from(path), error)) < 0)
			return -1;
	if (collection->fleet.hosts.n == 0 && expected.n == 0)
		return error_set(error, EXIT_USAGE, "there is no inventory to compare; %s: %s",
				 collection->gaps.at[0]->hosts.at[0], collection->gaps.at[0]->why);
	VEC_EACH(name, expected)
		if (!has_heard_from(collection, name))
			leave_out(collection, name, "no inventory came from there");
	if (paths.n == 1 && expected.n == 0 && collection->fleet.hosts.n == 1 && !collection->lacks_hosts) {
		if (!collection->by_files)
			read_host(collection, this_host, THIS_HOST, SNAPSHOT_VERSION);
		else if (read_tree(collection, *this_host->root ? this_host->root : "/", true, error) < 0)
			return -1;
	}
	/* A generation with a different text may or may not say the same, so that host's cannot be compared. */
	VEC_FOREACH(old, collection->old_texts)
		if (collection->new_texts.used > 0 && !map_get(&collection->new_texts, old->digest))
			add_gap(collection, old->host,
				"generation is not compared with newer hosts': hosttune 0.2 made this inventory, and "
				"recorded too little for that");
	return 0;
}

void collection_free(struct collection *collection)
{
	json_decref(collection->fleet.kept);
	json_decref(collection->pair.kept);
}
