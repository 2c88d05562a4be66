#include "util/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "util/clock.h"

#define MAX_OUTPUT 65536

int child_read(int fd, uint64_t deadline_ms, struct buf *content)
{
	for (;;) {
		int ready = poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, clock_ms_until(deadline_ms));
		char chunk[4096];
		ssize_t got = ready > 0 ? read(fd, chunk, sizeof(chunk)) : -1;

		if (ready == 0)
			return -ETIMEDOUT;
		if (got == 0)
			return 0;
		if (got < 0 && errno != EINTR)
			return -errno;
		if (got > 0 && content->length < MAX_OUTPUT)
			buf_add_bytes(content, chunk, (size_t)got);
	}
}

void child_abandon(pid_t pid)
{
	kill(pid, SIGKILL);
	for (unsigned waited_ms = 0; waited_ms < 100 && waitpid(pid, NULL, WNOHANG) == 0; waited_ms++)
		clock_sleep_ms(1);
}

static int spawn(const char *const *argv, int output_fd, pid_t *ret)
{
	static char path[] = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";
	char *const environment[] = { path, NULL };
	posix_spawn_file_actions_t actions;
	int r = posix_spawn_file_actions_init(&actions);

	if (r)
		return -r;
	r = posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	if (!r)
		r = posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
	if (!r)
		r = posix_spawn(ret, argv[0], &actions, NULL, (char *const *)argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	return -r;
}

int child_run(const char *const *argv, unsigned timeout_ms, const char **ret_output)
{
	struct buf output = { 0 };
	int ends[2], status, r;
	pid_t pid = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	r = spawn(argv, ends[1], &pid);
	close(ends[1]);
	if (r == 0) {
		r = child_read(ends[0], clock_now_ms() + timeout_ms, &output);
		if (r < 0)
			child_abandon(pid);
	}
	close(ends[0]);
	if (r < 0)
		return r;
	if (waitpid(pid, &status, 0) < 0)
		return -errno;
	*ret_output = str_trim(buf_text(&output));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int child_keep_only(int fd)
{
	const int kept = STDERR_FILENO + 1;
	int null;

	dup2(fd, kept);
	null = open("/dev/null", O_RDWR);
	for (int standard = 0; standard < kept; standard++)
		if (dup2(null, standard) < 0)
			close(standard);
	if (syscall(SYS_close_range, kept + 1, ~0U, 0) < 0) /* before Linux 5.9 */
		for (int other = kept + 1; other < 1024; other++)
			close(other);
	return kept;
}
