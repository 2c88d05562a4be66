/* A generation's files as JSON: each with its name and its text, and inside it those that it includes. */
#include "state/generation.h"
#include "state/store.h"
#include "util/json.h"

#define MAX_DEPTH 34

static void put_file(json_t *object, const struct profile *profile, const struct profile_file *file)
{
	json_t *includes;

	json_put_text(object, "name", file->source.name);
	json_put_text(object, "text", file->source.text);
	includes = json_put_object(object, "includes");
	VEC_FOREACH(inclusion, profile->inclusions)
		if (inclusion->from == file && !json_object_get(includes, inclusion->reference->text))
			put_file(json_put_object(includes, inclusion->reference->text), profile, inclusion->file);
}

json_t *generation_format(const struct profile *profile, const char *time)
{
	json_t *root = store_document(), *files;

	json_put_text(root, "time", time);
	files = json_put_array(root, "files");
	VEC_EACH(file, profile->files)
		put_file(json_add_object(files), profile, file);
	return root;
}

static struct profile_file *parse_file(const json_t *object, bool is_private, unsigned depth)
{
	struct profile_file *file = NEW_FROM(
		struct profile_file, { json_get_text(object, "name"), json_get_text(object, "text") }, FILE_STORED);
	json_t *includes = json_object_get(object, "includes"), *included;
	const char *reference;

	if (!file->source.name || !file->source.text || depth > MAX_DEPTH)
		return NULL;
	file->path = file->source.name;
	file->is_private = is_private;
	file->identity = str_fmt("%p", (void *)file);
	json_object_foreach(includes, reference, included) {
		struct profile_file *child = parse_file(included, is_private, depth + 1);

		if (!child)
			return NULL;
		/* An installed profile has its whole path for a name. */
		child->is_built_in = streq(child->source.name, str_fmt("%s.yaml", reference));
		map_set(&file->includes, str_copy(reference), child);
	}
	return file;
}

bool generation_parse(const json_t *root, bool is_private, struct profile *ret)
{
	const json_t *files = json_object_get(root, "files");

	for (size_t i = 0; i < json_array_size(files); i++) {
		const struct profile_file *file = parse_file(json_array_get(files, i), is_private, 0);

		if (!file)
			return false;
		VEC_PUSH(ret->files, file);
	}
	return ret->files.n > 0;
}
