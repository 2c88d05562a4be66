#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "host/fs/fs.h"
#include "inventory/collection.h"
#include "state/host_store.h"
#include "util/io.h"
#include "util/utf8.h"

static bool is_folder(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool collection_is_tree(const char *path)
{
	return is_folder(str_fmt("%s/sys", path)) || is_folder(str_fmt("%s/proc", path));
}

json_t *collection_from_files(const char *path, struct error *error)
{
	json_t *inventory = NULL;
	struct host host;

	if (host_open(&host, HOST_TREE, path, &state_store, error) == 0 && host_check_tree(&host, error) == 0) {
		host_renounce(&host, HAS_REAL_KERNEL);
		inventory = inventory_take(&host);
		/* Every kernel has one. */
		if (!inventory_get(inventory, "clock source"))
			json_put_bool(inventory, "first_layout", true);
	}
	host_close(&host);
	return inventory;
}

json_t *collection_stored(const char *path)
{
	json_t *inventory = json_load_file(str_fmt("%s" INVENTORY_PATH, path), 0, NULL);

	if (!inventory_problem(inventory))
		return inventory;
	json_decref(inventory);
	return NULL;
}

void collection_add(struct collection *collection, const char *label, json_t *inventory)
{
	const char *own = str_or(json_get_text(inventory, "host"), ""), *problem = inventory_problem(inventory);

	if (problem)
		VEC_PUSH(collection->silent, { label, problem });
	else if (*own && map_add(&collection->names, own))
		collection->take(collection->context, own, inventory);
	else if (map_add(&collection->names, label)) /* as where every host is "localhost" */
		collection->take(collection->context, label, inventory);
	else
		strv_add_once(&collection->repeated, *own ? own : label);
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

static void file_closep(FILE **file)
{
	if (*file)
		fclose(*file);
}

/* Windows' shells save what they redirect as UTF-16. */
static int read_utf16(struct collection *collection, FILE *file, const char *name)
{
	CLEANUP(file_closep) FILE *converted = NULL;
	const char *text, *cause, *before = "";
	struct buf bytes = { 0 };
	char chunk[65536];

	for (size_t got; (got = fread(chunk, 1, sizeof(chunk), file)) > 0;)
		buf_add_bytes(&bytes, chunk, got);
	text = utf8_from_file(buf_text(&bytes), bytes.length, &cause, &before);
	text = str_fmt("%s\n", str_or(text, before));
	converted = fmemopen((char *)text, strlen(text), "r");
	return converted ? collection_read_lines(collection, converted, name) : -errno;
}

static int read_file(struct collection *collection, const char *path, struct error *error)
{
	CLEANUP(file_closep) FILE *file = fopen(streq(path, "-") ? "/dev/stdin" : path, "re");
	int r = file ? 0 : -errno, first = file ? ungetc(getc(file), file) : EOF;

	if (file)
		r = (first >= 0xfe ? read_utf16 : collection_read_lines)(collection, file, name_from(path));
	if (r < 0)
		return error_set(error, fs_is_absent(r) ? EXIT_USAGE : EXIT_TROUBLE, "cannot open %s: %s", path,
				 errno_text(r));
	return 0;
}

static int read_tree(struct collection *collection, const char *path, struct error *error)
{
	CLEANUP_JSON json_t *inventory = collection_stored(path);

	if (!inventory)
		inventory = collection_from_files(path, error);
	if (inventory)
		collection_add(collection, name_from(path), inventory);
	return inventory ? 0 : -1;
}

static int read_folder(struct collection *collection, const char *path, struct error *error)
{
	DIR *dir = opendir(path);
	struct strv paths = { 0 };

	if (!dir)
		return error_set(error, EXIT_TROUBLE, "cannot open %s: %s", path, errno_text(errno));
	for (struct dirent *entry; (entry = readdir(dir));)
		if (entry->d_name[0] != '.')
			VEC_PUSH(paths, str_fmt("%s/%s", path, entry->d_name));
	closedir(dir);
	strv_sort_numerically(paths);
	VEC_EACH(inner, paths) {
		struct error own = { .message = "it is a folder, but no snapshot" };
		int r = collection_is_tree(inner) ? read_tree(collection, inner, &own) :
			is_folder(inner)          ? -1 :
						    read_file(collection, inner, &own);

		if (r < 0)
			VEC_PUSH(collection->silent, { name_from(inner), own.message });
	}
	if (paths.n == 0)
		return error_set(error, EXIT_USAGE, "%s has nothing in sys/ or proc/, and no inventories", path);
	return 0;
}

int collection_read(struct collection *collection, const char *path, struct error *error)
{
	if (collection_is_tree(path))
		return read_tree(collection, path, error);
	return is_folder(path) ? read_folder(collection, path, error) : read_file(collection, path, error);
}
