#include "host/fs/fs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>

#include "util/io.h"
#include "util/number.h"

#define MAX_NAMES 262144

int fs_open(struct host *host, const char *path, int flags, struct stat *ret_stat)
{
	CLEANUP_CLOSE int fd = resolve_open(host, path, flags | O_NONBLOCK | O_NOCTTY);
	struct stat unwanted, *info = ret_stat ? ret_stat : &unwanted;

	if (fd < 0)
		return fd;
	if (fstat(fd, info) < 0)
		return -errno;
	if (!S_ISREG(info->st_mode))
		return S_ISDIR(info->st_mode) ? -EISDIR : -EBADFD;
	return take_fd(&fd);
}

int fs_open_dir(struct host *host, const char *path)
{
	return resolve_open(host, path, O_PATH | O_DIRECTORY);
}

int fs_read(struct host *host, const char *path, size_t limit, struct fs_file *ret)
{
	struct buf content = { 0 };
	struct stat info;
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, &info);
	int r = fd < 0 ? fd : io_read_sized(fd, (size_t)info.st_size, limit, &content);

	if (r < 0)
		return r;
	*ret = (struct fs_file){ buf_text(&content), content.length, info };
	return 0;
}

int fs_read_cached(struct host *host, const char *path, struct fs_file *ret)
{
	struct cached {
		int result;
		struct fs_file file;
	} *cached = map_get(&host->cache.files, path);

	if (!cached) {
		cached = NEW(struct cached);
		cached->result = fs_read(host, path, FS_MAX_SIZE, &cached->file);
		map_set(&host->cache.files, path, cached);
	}
	*ret = cached->file;
	return cached->result;
}

int fs_stat(struct host *host, const char *path, struct stat *ret)
{
	CLEANUP_CLOSE int fd = resolve_open(host, path, O_PATH);

	if (fd < 0)
		return fd;
	return ret && fstat(fd, ret) < 0 ? -errno : 0;
}

int fs_readlink(struct host *host, const char *path, const char **ret)
{
	bool live = host_has(host, HAS_OUR_ROOT);
	CLEANUP_CLOSE int dir = live ? -1 : fs_open_dir(host, path_dir(path));
	char target[PATH_MAX];
	ssize_t length;

	resolve_note(host, path, true);
	if (!live && dir < 0)
		return dir;
	length = readlinkat(live ? AT_FDCWD : dir, live ? path : path_base(path), target, sizeof(target));
	if (length < 0)
		return -errno;
	*ret = str_slice(target, (size_t)length);
	return 0;
}

bool fs_check(struct host *host, const char *path, int result)
{
	if (result < 0 && !fs_is_absent(result))
		host_note_fault(
			host, "%s",
			host_denial(host, result,
				    str_fmt("cannot read %s: %s", path,
					    result == -EBADFD ? "it is not a regular file" : errno_text(result))));
	return result >= 0;
}

const char *fs_line(struct host *host, const char *path)
{
	struct fs_file file;

	return fs_check(host, path, fs_read(host, path, FS_MAX_SIZE, &file)) ? str_trim(file.text) : NULL;
}

const char *fs_fleeting_line(struct host *host, const char *path)
{
	struct fs_file file;
	int r = fs_read(host, path, FS_MAX_SIZE, &file);

	return r != -ENODEV && fs_check(host, path, r) ? str_trim(file.text) : NULL;
}

const char *fs_try_line(struct host *host, const char *path)
{
	struct fs_file file;

	return fs_read(host, path, FS_MAX_SIZE, &file) < 0 ? NULL : str_trim(file.text);
}

const char *fs_attribute(struct host *host, const char *dir, const char *name)
{
	return fs_line(host, path_join(dir, name));
}

uint64_t fs_number(struct host *host, const char *dir, const char *name, uint64_t fallback)
{
	const char *text = fs_attribute(host, dir, name);
	uint64_t number = fallback;

	if (text && !number_parse(text, &number))
		host_note_fault(host, "%s/%s does not hold a number", dir, name);
	return number;
}

const char *fs_text(struct host *host, const char *path)
{
	struct fs_file file;
	int r = fs_read_cached(host, path, &file);

	/* A tree need not have a /dev/null for the link to lead to. */
	if ((r == -EBADFD || (r == -ENOENT && !host_has(host, HAS_OUR_ROOT))) &&
	    str_ends_with(str_or(fs_link(host, path), ""), "/dev/null"))
		return "";
	return fs_check(host, path, r) ? file.text : NULL;
}

const char *fs_head(struct host *host, const char *path)
{
	struct buf content = { 0 };
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, NULL);
	int r = fd < 0 ? fd : io_read_all(fd, 4096, &content);

	return r == -EFBIG || fs_check(host, path, r) ? buf_text(&content) : NULL;
}

bool fs_exists(struct host *host, const char *path)
{
	return fs_check(host, path, fs_stat(host, path, NULL));
}

bool fs_is_dir(struct host *host, const char *path)
{
	CLEANUP_CLOSE int fd = fs_open_dir(host, path);

	return fs_check(host, path, fd);
}

const char *fs_link(struct host *host, const char *path)
{
	const char *target = NULL;
	int r = fs_readlink(host, path, &target);

	return r != -EINVAL && fs_check(host, path, r) ? target : NULL;
}

static int read_names(struct host *host, const char *path, struct strv *names)
{
	CLEANUP_CLOSE int fd = resolve_open(host, path, O_RDONLY | O_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	int r;

	if (!dir)
		return fd < 0 ? fd : -errno;
	take_fd(&fd);
	while (errno = 0, names->n <= MAX_NAMES && (entry = readdir(dir)))
		if (!str_in(entry->d_name, WORDS(".", "..")))
			VEC_PUSH(*names, str_copy(entry->d_name));
	r = names->n > MAX_NAMES ? -E2BIG : -errno;
	closedir(dir);
	return r;
}

static struct strv list_names(struct host *host, const char *dir)
{
	struct strv names = { 0 };

	if (!fs_check(host, dir, read_names(host, dir, &names)))
		return (struct strv){ 0 };
	strv_sort_numerically(names);
	return names;
}

struct strv fs_list(struct host *host, const char *dir)
{
	struct strv names = list_names(host, dir);

	for (size_t i = 0; host->trace && i < names.n; i++)
		resolve_note(host, path_join(dir, names.at[i]), false);
	return names;
}

struct strv fs_list_cached(struct host *host, const char *dir)
{
	return *MAP_ENSURE(&host->cache.folders, dir, fs_list(host, dir));
}

static void glob_step(struct host *host, const char *dir, const char *pattern, struct strv *paths)
{
	if (!strpbrk(pattern, "*?[")) {
		VEC_PUSH(*paths, path_join(dir, pattern));
		return;
	}

	VEC_EACH(name, list_names(host, *dir ? dir : "/"))
		if (fnmatch(pattern, name, FNM_PERIOD) == 0)
			VEC_PUSH(*paths, path_join(dir, name));
}

static struct strv expand(struct host *host, const char *pattern, bool by_parts)
{
	struct strv components = str_split(pattern, "/"), paths = strv_from(WORDS("")), found = { 0 };

	VEC_EACH(component, components) {
		struct strv deeper = { 0 };

		VEC_EACH(dir, paths) {
			HOST_PART(host, by_parts ? dir : NULL)
				glob_step(host, dir, component, &deeper);
			/* sysfs has loops, so a few stars in a row can match without end. */
			if (deeper.n > MAX_NAMES) {
				fs_check(host, pattern, -E2BIG);
				return found;
			}
		}
		paths = deeper;
	}
	VEC_EACH(path, paths)
		resolve_note(host, path, true);
	if (strpbrk(path_base(pattern), "*?["))
		return paths;
	VEC_EACH_PART(path, paths, host, by_parts ? path : NULL)
		if (fs_exists(host, path))
			VEC_PUSH(found, path);
	return found;
}

struct strv fs_glob(struct host *host, const char *pattern)
{
	return expand(host, pattern, false);
}

struct strv fs_glob_parts(struct host *host, const char *pattern)
{
	return expand(host, pattern, strpbrk(pattern, "*?["));
}

const char *fs_selected(const char *text)
{
	const char *open = strchr(text, '[');

	if (!open || (open > text && open[-1] != ' ') || !strchr(open, ']'))
		return text;
	return str_until(open + 1, "]");
}
