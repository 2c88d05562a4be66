/*
 * The history is kept in two editions: whole for root, and without the secrets for everyone. Each edition has a file
 * that grows and, once that has filled, an older file. So the four files together stay within 4 MiB, and are quick to
 * read.
 */
#include "state/history.h"
#include "host/fs/fs.h"
#include "state/store.h"
#include "util/io.h"

#define MAX_FILE_SIZE ((size_t)1024 * 1024)
#define OLDER ".old"

static const struct edition {
	const char *name;
	mode_t mode;
	bool for_root;
} editions[] = {
	{ "history.root", 0600, true },
	{ "history", 0644, false },
};

static const char *path_of(const char *dir, const struct edition *edition)
{
	return path_join(dir, edition->name);
}

/* Returns the file's size without a last line that a crash has torn. The tail gets the bytes that end at that size. */
static off_t whole_size(int fd, off_t size, struct buf *tail)
{
	char chunk[4096];

	while (size > 0) {
		off_t start = MAX(size - (off_t)sizeof(chunk), 0);
		ssize_t got = pread(fd, chunk, (size_t)(size - start), start);
		const char *newline = got == size - start ? memrchr(chunk, '\n', (size_t)got) : NULL;

		if (got != size - start)
			return got < 0 ? -errno : -EIO;
		if (newline) {
			buf_add_bytes(tail, chunk, (size_t)(newline + 1 - chunk));
			return start + (newline + 1 - chunk);
		}
		size = start;
	}
	return 0;
}

/*
 * Returns 1 if the file has no room for the lines. If the file ends with the same run, "repeat" is written in place of
 * the lines; it may be NULL.
 */
static int append(struct host *host, const char *path, mode_t mode, const char *lines, const char *repeat)
{
	struct buf tail = { 0 };
	CLEANUP_CLOSE int fd = fs_open_or_create(host, path, mode);
	off_t end = lseek(fd, 0, SEEK_END), size = fd < 0 ? fd : end < 0 ? -errno : whole_size(fd, end, &tail);
	int r;

	if (size < 0)
		return (int)size;
	if (repeat && history_ends_alike(tail.text, tail.length, lines))
		lines = repeat;
	if (size > 0 && (size_t)size + strlen(lines) > MAX_FILE_SIZE)
		return 1;
	if ((size < end && ftruncate(fd, size) < 0) || lseek(fd, size, SEEK_SET) < 0)
		return -errno;
	r = io_write_all(fd, lines, strlen(lines));
	if (r == 0 && fsync(fd) < 0)
		r = -errno;
	/* After a failure the lines go to /run instead, so no part of them may stay in this file. */
	if (r < 0 && ftruncate(fd, size) < 0)
		return r;
	return r == 0 && size == 0 ? fs_sync_dir(host, path_dir(path)) : r;
}

static int append_on_disk(struct host *host, const struct edition *edition, const char *lines, const char *repeat)
{
	const char *path = path_of(LASTING_DIR, edition);
	int r = append(host, path, edition->mode, lines, repeat);

	if (r <= 0)
		return r;
	r = fs_rename(host, path, str_fmt("%s" OLDER, edition->name));
	return r < 0 ? r : append(host, path, edition->mode, lines, repeat);
}

static int flush(struct host *host, const struct edition *edition)
{
	const char *waiting = path_of(STATE_DIR, edition);
	struct fs_file file;
	int r = fs_read(host, waiting, MAX_FILE_SIZE, &file);
	const char *end = r < 0 ? NULL : strrchr(file.text, '\n');

	if (r < 0)
		return fs_is_absent(r) ? 0 : r;
	r = end ? append_on_disk(host, edition, str_slice(file.text, (size_t)(end + 1 - file.text)), NULL) : 0;
	return r < 0 ? r : fs_remove(host, waiting);
}

static const char *complaint(struct host *host, int error)
{
	return error < 0 ?
		       str_fmt("cannot write the history in %s: %s", host_path(host, LASTING_DIR), errno_text(error)) :
		       NULL;
}

const char *history_flush(struct host *host)
{
	int r = 0;

	for (size_t i = 0; i < ELEMENTSOF(editions) && r == 0; i++)
		r = flush(host, &editions[i]);
	return complaint(host, r);
}

const char *history_append(struct host *host, const struct history_run *run, bool may_fold, bool defer)
{
	const char *problem = NULL;

	for (const struct edition *edition = editions; edition < editions + ELEMENTSOF(editions); edition++) {
		const char *line = history_line(run, edition->for_root);
		const char *repeat = may_fold ? history_repeat_line(line, run->time) : NULL;
		int r = defer ? 0 : flush(host, edition);

		if (r == 0 && !defer)
			r = append_on_disk(host, edition, line, repeat);
		if (r < 0 || defer)
			append(host, path_of(STATE_DIR, edition), edition->mode, line, repeat);
		problem = str_or(problem, complaint(host, r));
	}
	return problem;
}

static int load_edition(struct host *host, const struct edition *edition, struct history *ret, const char **ret_path)
{
	const char *on_disk = path_of(LASTING_DIR, edition);

	*ret = (struct history){ 0 };
	FOREACH_WORD(path, WORDS(str_fmt("%s" OLDER, on_disk), on_disk, path_of(STATE_DIR, edition))) {
		struct fs_file file;
		int r = fs_read(host, path, MAX_FILE_SIZE * 4, &file);

		*ret_path = path;
		if (r == 0)
			history_parse(file.text, file.size, ret);
		else if (!fs_is_absent(r))
			return r;
	}
	return 0;
}

int history_load(struct host *host, struct history *ret, struct error *error)
{
	const char *path = NULL;
	int r = load_edition(host, &editions[0], ret, &path);

	if (r == -EACCES || (r == 0 && ret->runs.n == 0))
		r = load_edition(host, &editions[1], ret, &path);
	return r < 0 ? error_set(error, EXIT_TROUBLE, "cannot read %s: %s", host_path(host, path), errno_text(r)) : 0;
}
