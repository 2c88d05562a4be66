#include <fcntl.h>
#include <inttypes.h>

#include "host/fs/fs.h"
#include "host/namespaces.h"
#include "profile/files.h"
#include "util/io.h"
#include "util/utf8.h"

static bool profile_is_path(const char *reference)
{
	return strchr(reference, '/') || str_ends_with(reference, ".yaml") || str_ends_with(reference, ".yml");
}

bool profile_is_generation(const char *reference)
{
	return reference && reference[0] == '@' && !profile_is_path(reference);
}

static bool others_can_write(const struct stat *info)
{
	if (S_ISDIR(info->st_mode) && (info->st_mode & S_ISVTX) && info->st_uid == 0)
		return false;
	return info->st_uid != 0 || (info->st_mode & S_IWOTH) || ((info->st_mode & S_IWGRP) && info->st_gid != 0);
}

static const char *ownership_warning(struct host *host, const struct profile_file *file, const struct stat *info)
{
	struct stat dir;
	int r;

	if (geteuid() != 0 || !S_ISREG(info->st_mode))
		return NULL;
	r = file->place == FILE_ON_HOST ? fs_stat(host, path_dir(file->path), &dir) : stat(path_dir(file->path), &dir);
	if (!others_can_write(info) && (r < 0 || streq(file->path, "-") || !others_can_write(&dir)))
		return NULL;
	return str_fmt("%s: a user other than root can write this profile, and so decide what root changes",
		       file->source.name);
}

/* The caller's own file may be a pipe, as in <(command). */
static int read_callers(const char *path, struct fs_file *ret)
{
	CLEANUP_CLOSE int fd = streq(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	struct buf content = { 0 };
	int r;

	if (fd < 0 || fstat(fd, &ret->stat) < 0)
		return -errno;
	r = io_read_all(fd, PROFILE_MAX_SIZE, &content);
	ret->text = buf_text(&content);
	ret->size = content.length;
	return r;
}

const char *profile_copy_header(const char *name, const char *text)
{
	return str_fmt(PROFILE_COPY_MARK "(%016" PRIx64 ") of %s\n", str_hash(text), utf8_printable(name));
}

/* Messages about a copy that `enable` made use the original's name and line numbers, unless the copy was edited. */
static void recognise_copy(struct profile_file *file)
{
	const char *text = file->source.text, *body = strchr(text, '\n'), *name;

	if (!str_after(text, PROFILE_COPY_MARK) || !body)
		return;
	name = strstr(str_until(text, "\n"), ") of ");
	if (!name || !str_after(text, profile_copy_header(name + strlen(") of "), body + 1)))
		return;
	file->source = (struct source){ name + strlen(") of "), body + 1 };
	file->is_copy = true;
}

static int read_here(struct host *host, enum file_place place, const char *path, struct origin at,
		     const struct profile_file **ret, struct error *error)
{
	struct profile_file *file = NEW_FROM(struct profile_file, .place = place, .path = path);
	const char *cause = NULL, *before = NULL;
	struct fs_file content = { 0 };
	int r = place == FILE_ON_HOST ? fs_read(host, path, PROFILE_MAX_SIZE, &content) : read_callers(path, &content);

	file->source.name = place == FILE_ON_HOST ? host_path(host, path) : streq(path, "-") ? "<stdin>" : path;
	if (r == -EFBIG)
		return error_at(error, at, "%s is larger than 1 MiB, the limit for a profile", file->source.name);
	if (r < 0) {
		error_at(error, at, "cannot read the profile %s: %s", file->source.name,
			 r == -EBADFD ? "it is not a regular file" : errno_text(r));
		if (!fs_is_absent(r) && r != -EISDIR && r != -EBADFD && r != -ELOOP && r != -ENAMETOOLONG)
			error->code = EXIT_TROUBLE;
		return fs_is_absent(r) ? -ENOENT : -1;
	}

	file->source.text = utf8_from_file(content.text, content.size, &cause, &before);
	if (!file->source.text)
		return error_at(error, origin_after(&file->source, before), "%s", cause);
	file->identity = str_fmt("%ju:%ju", (uintmax_t)content.stat.st_dev, (uintmax_t)content.stat.st_ino);
	file->warning = ownership_warning(host, file, &content.stat);
	file->is_private = S_ISREG(content.stat.st_mode) && !(content.stat.st_mode & S_IROTH);
	recognise_copy(file);
	*ret = file;
	return 0;
}

int profile_file_read(struct host *host, enum file_place place, const char *path, struct origin at,
		      const struct profile_file **ret, struct error *error)
{
	int r = place == FILE_OF_CALLER ? namespaces_visit_caller() : 0;

	if (r < 0)
		r = error_set(error, EXIT_TROUBLE, "cannot get back to the container for %s: %s", path, errno_text(r));
	else
		r = read_here(host, place, path, at, ret, error);
	namespaces_return_to_host();
	return r;
}

static int open_name(struct host *host, const char *name, const struct profile_file *from, struct origin at,
		     const struct profile_file **ret, struct error *error)
{
	const char *path = str_fmt(PROFILE_NAMED_DIR "/%s.yaml", name), *nearest;
	int r = -ENOENT;

	/* An installed profile that includes its own name means the built-in one that it replaces. */
	if (!from || from->place != FILE_ON_HOST || !streq(from->path, path))
		r = profile_file_read(host, FILE_ON_HOST, path, at, ret, error);
	if (r != -ENOENT)
		return r;
	for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++) {
		if (streq(builtin->name, name)) {
			*ret = NEW_FROM(struct profile_file, .source = { str_fmt("%s.yaml", name), builtin->text },
					.place = FILE_BUILT_IN, .path = name, .identity = name, .is_built_in = true);
			return 0;
		}
	}

	nearest = str_nearest(name, strv_words(profile_names(host)));
	return error_at(error, at, "no profile named '%s': searched %s and the built-in profiles; %s", name,
			host_path(host, path),
			nearest && !streq(nearest, name) ? str_fmt("did you mean '%s'?", nearest) :
							   "see `hosttune list`");
}

int profile_file_open(struct host *host, const char *reference, const struct profile_file *from, struct origin at,
		      const struct profile_file **ret, struct error *error)
{
	enum file_place place = from ? from->place : FILE_OF_CALLER;

	if (place == FILE_STORED) {
		*ret = map_get(&from->includes, reference);
		return *ret ? 0 : error_at(error, at, "the stored generation lacks '%s'", reference);
	}
	if (!profile_is_path(reference) && (from || !streq(reference, "-")))
		return open_name(host, reference, from, at, ret, error);
	if (from && reference[0] != '/' && strchr(from->path, '/'))
		reference = path_join(path_dir(from->path), str_or(str_after(reference, "./"), reference));
	return profile_file_read(host, place, reference, at, ret, error);
}

static struct strv yaml_files(struct host *host, const char *dir)
{
	struct strv paths = fs_glob(host, str_fmt("%s/*.yaml", dir));

	strv_sort(paths);
	return paths;
}

static int add_file(struct host *host, const char *path, struct profile_files *files, struct error *error)
{
	const struct profile_file *file = NULL;

	if (profile_file_read(host, FILE_ON_HOST, path, (struct origin){ 0 }, &file, error) < 0)
		return -1;
	VEC_PUSH(*files, file);
	return 0;
}

int profile_files_fragments(struct host *host, struct profile_files *files, struct error *error)
{
	struct strv paths = yaml_files(host, PROFILE_DROPIN_DIR);

	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	VEC_EACH(path, paths)
		if (add_file(host, path, files, error) < 0)
			return -1;
	return 0;
}

/* A dangling link counts as a profile that cannot be read, not as the absence of a profile. */
static bool has_main_file(struct host *host)
{
	return fs_exists(host, PROFILE_CONFIGURED) || fs_link(host, PROFILE_CONFIGURED);
}

bool profile_files_exist(struct host *host)
{
	bool exist = has_main_file(host) || yaml_files(host, PROFILE_DROPIN_DIR).n > 0;

	return host_take_fault(host) || exist;
}

int profile_files_configured(struct host *host, struct profile_files *ret, struct error *error)
{
	if ((has_main_file(host) && add_file(host, PROFILE_CONFIGURED, ret, error) < 0) ||
	    profile_files_fragments(host, ret, error) < 0)
		return -1;
	if (ret->n == 0)
		return error_set(error, EXIT_USAGE,
				 "no profile is configured: searched %s and %s/*.yaml; name one, such as auto, or run "
				 "`hosttune doctor`, which needs none",
				 host_path(host, PROFILE_CONFIGURED), host_path(host, PROFILE_DROPIN_DIR));
	return 0;
}

struct strv profile_names(struct host *host)
{
	struct strv names = { 0 }, installed = yaml_files(host, PROFILE_NAMED_DIR);

	for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++)
		VEC_PUSH(names, builtin->name);
	VEC_EACH(path, installed)
		strv_add_once(&names, str_slice(path_base(path), strlen(path_base(path)) - strlen(".yaml")));
	strv_sort(names);
	return names;
}
