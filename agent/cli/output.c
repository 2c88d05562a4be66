#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "host/namespaces.h"
#include "util/io.h"
#include "util/utf8.h"

void output_prepare(void)
{
	int fd;

	/* Open it read-only, so that writing a result to a closed standard output still fails. */
	while ((fd = open("/dev/null", O_RDONLY)) >= 0 && fd <= STDERR_FILENO)
		;
	closep(&fd);
}

bool output_is_stdout(const struct options *options)
{
	return !options->text[OPTION_OUTPUT] || str_in(options->text[OPTION_OUTPUT], WORDS("-", "/dev/stdout"));
}

/* In a folder such as /tmp, another user may have taken the name first, in order to be given the report. */
static bool is_planted(const char *path)
{
	struct stat dir, info;

	return stat(path_dir(path), &dir) == 0 && dir.st_mode & S_ISVTX && lstat(path, &info) == 0 &&
	       info.st_uid != geteuid() && info.st_uid != dir.st_uid && info.st_uid != 0;
}

/* Renaming over /dev/null or a pipe would replace it. */
static bool is_special(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !is_planted(path);
}

static int cannot_write(const struct options *options, int cause, struct error *error)
{
	return error_set(error, EXIT_TROUBLE, "cannot write to %s: %s",
			 output_is_stdout(options) ? "standard output" : options->text[OPTION_OUTPUT],
			 errno_text(cause));
}

static int check_file(const char *path)
{
	struct stat info;

	if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
		return -EISDIR;
	return access(is_special(path) ? path : path_dir(path), W_OK) < 0 ? -errno : 0;
}

int output_check(const struct options *options, struct error *error)
{
	int r = output_is_stdout(options) ? 0 : check_file(options->text[OPTION_OUTPUT]);

	return r < 0 ? cannot_write(options, r, error) : 0;
}

/* A report can hold values that only root may read. So as with the shell's ">", a file keeps its readers. */
static struct io_access access_for(const char *path, mode_t umask)
{
	struct stat old;

	if (stat(path, &old) < 0 || is_planted(path))
		return (struct io_access){ 0644 & ~umask };
	return (struct io_access){ old.st_mode & 0666, path, old.st_uid, old.st_gid };
}

static int write_file(const char *path, const char *text, mode_t umask)
{
	bool special = is_special(path);
	CLEANUP_CLOSE int fd = special ? open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC) :
					 open(path_dir(path), O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (special)
		return io_write_all(fd, text, strlen(text));
	return io_replace(fd, path_base(path), str_fmt(".%s.%d", path_base(path), getpid()), text,
			  access_for(path, umask), false);
}

int output_write(const struct options *options, const char *text, struct error *error)
{
	int r = output_is_stdout(options) ? io_write_all(STDOUT_FILENO, text, strlen(text)) : namespaces_visit_caller();

	if (r == 0 && !output_is_stdout(options))
		r = write_file(options->text[OPTION_OUTPUT], text, options->callers_umask);
	namespaces_return_to_host();

	return r < 0 ? cannot_write(options, r, error) : 0;
}

void output_diagnostic(const char *text)
{
	io_write_all(STDERR_FILENO, text, strlen(text));
}

void output_warnings(struct strv warnings)
{
	VEC_EACH(warning, warnings)
		output_diagnostic(str_fmt("hosttune: warning: %s\n", utf8_printable(warning)));
}

bool output_wants_color(const struct options *options)
{
	if (!streq(options->text[OPTION_COLOR], "auto"))
		return streq(options->text[OPTION_COLOR], "always");
	return output_is_stdout(options) && isatty(STDOUT_FILENO) && str_is_empty(getenv("NO_COLOR")) &&
	       !streq(getenv("TERM"), "dumb");
}
