/*
 * Included files are copied under names made from their content, and profile.yaml is replaced last. So whenever this
 * is interrupted, the host has the whole of either the old profile or the new.
 */
#include "enforce/profile_copy.h"

#include <errno.h>
#include <inttypes.h>

#include "engine/engine.h"
#include "host/fs/fs.h"
#include "profile/writer.h"
#include "resources/dropin.h"
#include "settings/setting.h"
#include "util/utf8.h"

#define COPIES "included"
#define ALL_COPIES PROFILE_ETC_DIR "/" COPIES "/*.yaml"
#define HEADER MANAGED_MARK ": `hosttune enable` replaces this file\n"

struct copier {
	struct host *host;
	const struct profile *profile;
	struct map names; /* of the copies, by their original's identity */
	struct map kept;
	bool dry_run;
	bool changed;
	const char *failure;
};

/* Returns the text without hosttune's header line. */
static const char *body_of(const char *text)
{
	return dropin_is_managed(text) && strchr(text, '\n') ? strchr(text, '\n') + 1 : text;
}

/*
 * Writes the file unless it has that body already. The header is not compared, since the same text under another name
 * is the same profile.
 */
static void put(struct copier *copier, const char *path, const char *header, const char *body)
{
	const char *old = fs_text(copier->host, path);
	int r = 0;

	map_add(&copier->kept, path);
	if (copier->failure || (old && streq(body_of(old), body)))
		return;
	if (!copier->dry_run)
		r = fs_replace(copier->host, path, str_fmt("%s%s", header, body),
			       credential_in(body) || settings_have_credential(copier->profile) ? 0600 : 0644);
	if (r < 0)
		copier->failure = str_fmt("cannot write %s: %s", host_path(copier->host, path), errno_text(r));
	copier->changed |= r == 0;
}

static bool needs_copy(const struct profile_file *file)
{
	return file->place == FILE_OF_CALLER || file->place == FILE_STORED;
}

static const char *portable_text(struct copier *copier, const struct profile_file *file, const char *dir);

static const char *copy_of(struct copier *copier, const struct profile_file *file)
{
	const char *name = map_get(&copier->names, file->identity), *text;

	if (name)
		return name;
	text = portable_text(copier, file, ".");
	name = str_fmt("%016" PRIx64 ".yaml", str_hash(str_fmt(HEADER "%s", text)));
	map_set(&copier->names, file->identity, (void *)name);
	put(copier, str_fmt(PROFILE_ETC_DIR "/" COPIES "/%s", name), profile_copy_header(file->source.name, text),
	    text);
	return name;
}

/*
 * Returns the file's first include that needs a copy and starts at character "from" or later, or NULL. The search goes
 * by position, since a YAML alias gives the same node twice.
 */
static const struct inclusion *next_path(const struct profile *profile, const struct profile_file *file, size_t from)
{
	const struct inclusion *next = NULL;

	VEC_FOREACH(inclusion, profile->inclusions)
		if (inclusion->from == file && needs_copy(inclusion->file) && inclusion->reference->start >= from &&
		    (!next || inclusion->reference->start < next->reference->start))
			next = inclusion;
	return next;
}

/*
 * Returns the path as YAML, to replace the reference. It keeps the reference's anchor and line breaks, so that later
 * lines keep their numbers.
 */
static const char *replacement(const char *reference, const char *path)
{
	struct buf out = { 0 };

	buf_fmt(&out, "%s%s", reference[0] == '&' ? str_fmt("%s ", str_until(reference, BLANKS)) : "",
		yaml_string(path));
	for (const char *c = reference; *c; c++)
		if (*c == '\n')
			buf_add(&out, "\n");
	return buf_text(&out);
}

/* Returns the file's text, with each included path changed to lead to a copy in that directory. */
static const char *portable_text(struct copier *copier, const struct profile_file *file, const char *dir)
{
	const char *text = file->source.text;
	const struct inclusion *inclusion;
	struct buf out = { 0 };
	size_t done = 0;

	while ((inclusion = next_path(copier->profile, file, done))) {
		const char *start = utf8_skip(text, inclusion->reference->start - done);
		const char *end = utf8_skip(start, inclusion->reference->end - inclusion->reference->start);

		buf_add_bytes(&out, text, (size_t)(start - text));
		buf_add(&out, replacement(str_slice(start, (size_t)(end - start)),
					  path_join(dir, copy_of(copier, inclusion->file))));
		text = end;
		done = inclusion->reference->end;
	}
	buf_add(&out, text);
	return body_of(buf_text(&out));
}

static void remove_old_copies(struct copier *copier)
{
	VEC_EACH(path, fs_glob(copier->host, ALL_COPIES))
		if (!map_get(&copier->kept, path) && dropin_is_managed(str_or(fs_text(copier->host, path), "")))
			fs_remove(copier->host, path);
	fs_remove_dir(copier->host, PROFILE_ETC_DIR "/" COPIES);
}

/* The hash is what tells an edit from the line that hosttune wrote. */
static const char *include_header(const char *body)
{
	return str_fmt(MANAGED_MARK " (%016" PRIx64
				    "): once you edit this file, `hosttune enable` no longer replaces it\n",
		       str_hash(str_trim(body)));
}

static void put_all(struct copier *copier)
{
	const struct profile *profile = copier->profile;
	const struct profile_file *file = profile->files.at[0];
	struct strv includes = { 0 };
	const char *text;

	if (profile->files.n == 1 && needs_copy(file)) {
		text = portable_text(copier, file, COPIES);
		put(copier, PROFILE_CONFIGURED, profile_copy_header(file->source.name, text), text);
		return;
	}
	/* What remains is a profile that is known by name, or a generation that has files from profile.d. */
	VEC_EACH(part, profile->files)
		VEC_PUSH(includes,
			 yaml_string(needs_copy(part) ? str_fmt(COPIES "/%s", copy_of(copier, part)) : profile->name));
	text = str_fmt("include: [%s]\n", strv_join(includes, ", "));
	put(copier, PROFILE_CONFIGURED, include_header(text), text);
}

static bool is_installed(struct host *host, const struct profile *profile)
{
	struct copier copier = { host, profile, .dry_run = true };
	bool is_ours =
		dropin_is_managed(str_or(fs_text(host, PROFILE_CONFIGURED), "")) && !fs_link(host, PROFILE_CONFIGURED);

	put_all(&copier);
	return !host_take_fault(host) && is_ours && !copier.changed;
}

bool profile_copy_is_needless(struct host *host, const struct profile *profile)
{
	const struct profile_file *configured = NULL;

	if (profile->is_configured)
		return true;
	profile_file_read(host, FILE_ON_HOST, PROFILE_CONFIGURED, (struct origin){ 0 }, &configured,
			  &(struct error){ 0 });
	return (configured && streq(configured->identity, profile->files.at[0]->identity)) ||
	       is_installed(host, profile);
}

int profile_copy_preview(struct host *host, const struct profile *profile, struct profile *ret, struct error *error)
{
	*ret = (struct profile){ .name = profile->name, .is_configured = true };
	VEC_EACH(file, profile->files)
		VEC_PUSH(ret->files, file);
	if (profile_files_fragments(host, &ret->files, error) < 0 ||
	    profile_merge(host, host, settings_keys(), ret, error) < 0)
		return -1;
	return engine_validate(ret, error);
}

static bool is_edited(struct host *host, const char *path)
{
	const struct profile_file *file = NULL;

	if (profile_file_read(host, FILE_ON_HOST, path, (struct origin){ 0 }, &file, NEW(struct error)) < 0)
		return dropin_is_managed(str_or(fs_text(host, path), "")); /* the edit may be what spoils the text */
	return !file->is_copy && dropin_is_managed(file->source.text) && !str_after(file->source.text, HEADER) &&
	       !str_after(file->source.text, include_header(body_of(file->source.text)));
}

const char *profile_copy_edited(struct host *host)
{
	struct strv paths = fs_glob(host, ALL_COPIES);

	VEC_PUSH(paths, PROFILE_CONFIGURED);
	VEC_EACH(path, paths)
		if (is_edited(host, path))
			return host_path(host, path);
	return NULL;
}

int profile_copy_install(struct host *host, const struct profile *profile, struct strv *warnings, struct error *error)
{
	const char *old = fs_text(host, PROFILE_CONFIGURED), *edited = profile_copy_edited(host);
	struct copier copier = { host, profile };

	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	if ((old && !dropin_is_managed(old)) || fs_link(host, PROFILE_CONFIGURED))
		return error_set(error, EXIT_DRIFT,
				 "%s is not managed by hosttune, so it is left alone; move it away, or run enable "
				 "without a profile to keep it",
				 host_path(host, PROFILE_CONFIGURED));

	if (edited)
		return error_set(error, EXIT_DRIFT,
				 "%s has been edited, so it is left alone; run enable without a profile to keep the "
				 "edits, or move the file away",
				 edited);

	/* Earlier releases wrote this header, under which an edit cannot be told from a copy. So the file is kept. */
	if (str_after(old, HEADER)) {
		if (fs_replace(host, PROFILE_CONFIGURED ".old", old, 0600) < 0)
			return error_set(error, EXIT_TROUBLE, "cannot keep a copy of %s, so it is left alone",
					 host_path(host, PROFILE_CONFIGURED));
		VEC_PUSH(*warnings, str_fmt("the earlier profile is kept as %s.old; if you had edited it, put those "
					    "edits in " PROFILE_ETC_DIR "/profile.d",
					    host_path(host, PROFILE_CONFIGURED)));
	}

	put_all(&copier);
	if (!copier.failure)
		remove_old_copies(&copier);
	host_take_fault(host);
	host_forget(host);
	return copier.failure ? error_set(error, EXIT_TROUBLE, "%s", copier.failure) : copier.changed;
}
