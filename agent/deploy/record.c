/*
 * Included files are copied under names made from their content, and profile.yaml is replaced last. So whenever this
 * is interrupted, the host has the whole of either the old profile or the new.
 */
#include "deploy/record.h"

#include <errno.h>
#include <inttypes.h>

#include "host/fs.h"
#include "profile/writer.h"
#include "resources/dropin.h"
#include "util/utf8.h"

#define COPIES "included"
#define HEADER MANAGED_MARK ": `hosttune enable` replaces this file\n"

struct recorder {
	struct host *host;
	const struct profile *profile;
	struct map names; /* of the copies, by their original's identity */
	struct map kept;
	bool changed;
	const char *failure;
};

static void put(struct recorder *recorder, const char *path, const char *text)
{
	int r;

	map_add(&recorder->kept, path);
	if (recorder->failure || streq(fs_text(recorder->host, path), text))
		return;
	r = fs_replace(recorder->host, path, text, 0644);
	if (r < 0)
		recorder->failure = str_fmt("cannot write %s: %s", host_path(recorder->host, path), errno_text(r));
	recorder->changed |= r == 0;
}

static const char *portable_text(struct recorder *recorder, const struct profile_file *file, const char *dir);

static const char *copy_of(struct recorder *recorder, const struct profile_file *file)
{
	const char *name = map_get(&recorder->names, file->identity), *text;

	if (name)
		return name;
	text = portable_text(recorder, file, ".");
	name = str_fmt("%016" PRIx64 ".yaml", str_hash(text));
	map_set(&recorder->names, file->identity, (void *)name);
	put(recorder, str_fmt(PROFILE_ETC_DIR "/" COPIES "/%s", name), text);
	return name;
}

/* The first path that the file includes from that character on. An alias brings the same node twice. */
static const struct inclusion *next_path(const struct profile *profile, const struct profile_file *file, size_t from)
{
	const struct inclusion *next = NULL;

	VEC_FOREACH(inclusion, profile->inclusions)
		if (inclusion->from == file && inclusion->file->place == FILE_OF_CALLER &&
		    inclusion->reference->start >= from &&
		    (!next || inclusion->reference->start < next->reference->start))
			next = inclusion;
	return next;
}

/* Keeps the reference's anchor, and the line break that ends a block scalar. */
static const char *replacement(const char *reference, const char *path)
{
	return str_fmt("%s%s%s", reference[0] == '&' ? str_fmt("%s ", str_until(reference, BLANKS)) : "",
		       yaml_string(path), str_ends_with(reference, "\n") ? "\n" : "");
}

/* The file's text, with each path that it includes leading to a copy in that directory. */
static const char *portable_text(struct recorder *recorder, const struct profile_file *file, const char *dir)
{
	const char *text = file->source.text;
	const struct inclusion *inclusion;
	struct buf out = { 0 };
	size_t done = 0;

	buf_add(&out, dropin_is_managed(text) ? "" : HEADER);
	while ((inclusion = next_path(recorder->profile, file, done))) {
		const char *start = utf8_skip(text, inclusion->reference->start - done);
		const char *end = utf8_skip(start, inclusion->reference->end - inclusion->reference->start);

		buf_add_bytes(&out, text, (size_t)(start - text));
		buf_add(&out, replacement(str_slice(start, (size_t)(end - start)),
					  str_fmt("%s/%s", dir, copy_of(recorder, inclusion->file))));
		text = end;
		done = inclusion->reference->end;
	}
	buf_add(&out, text);
	return buf_text(&out);
}

static void remove_old_copies(struct recorder *recorder)
{
	struct strv paths = fs_glob(recorder->host, PROFILE_ETC_DIR "/" COPIES "/*.yaml");

	VEC_EACH(path, paths)
		if (!map_get(&recorder->kept, path) && dropin_is_managed(str_or(fs_text(recorder->host, path), "")))
			fs_remove(recorder->host, path);
	fs_remove_dir(recorder->host, PROFILE_ETC_DIR "/" COPIES);
}

int record_profile(struct host *host, const struct profile *profile, struct error *error)
{
	const struct profile_file *file = profile->files.at[0];
	const char *old = fs_text(host, PROFILE_CONFIGURED);
	struct recorder recorder = { host, profile };

	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	if ((old && !dropin_is_managed(old)) || fs_link(host, PROFILE_CONFIGURED))
		return error_set(error, EXIT_DRIFT,
				 "%s is not managed by hosttune, so it is left alone; move it away, or run enable "
				 "without a profile to keep it",
				 host_path(host, PROFILE_CONFIGURED));
	put(&recorder, PROFILE_CONFIGURED,
	    file->place == FILE_OF_CALLER ? portable_text(&recorder, file, COPIES) :
					    str_fmt(HEADER "include: [%s]\n", yaml_string(profile->name)));
	if (!recorder.failure)
		remove_old_copies(&recorder);
	host_take_fault(host);
	host_forget(host);
	return recorder.failure ? error_set(error, EXIT_TROUBLE, "%s", recorder.failure) : recorder.changed;
}
