#include "util/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/clock.h"

#define MAX_OUTPUT ((size_t)4 * 1024 * 1024)

int child_read(int fd, uint64_t deadline_ms, struct buf *content)
{
	for (;;) {
		int ready = poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, clock_ms_until(deadline_ms));
		char chunk[4096];
		ssize_t got = ready > 0 ? read(fd, chunk, sizeof(chunk)) : -1;

		if (ready == 0 || (got > 0 && content->length >= MAX_OUTPUT && clock_ms_until(deadline_ms) == 0))
			return -ETIMEDOUT;
		if (got == 0)
			return 0;
		if (got < 0 && errno != EINTR)
			return -errno;
		if (got > 0 && content->length < MAX_OUTPUT)
			buf_add_bytes(content, chunk, (size_t)got);
	}
}

static int reap(pid_t pid, uint64_t deadline_ms, int *ret_status)
{
	pid_t ended;

	while ((ended = waitpid(pid, ret_status, WNOHANG)) == 0 && clock_ms_until(deadline_ms) > 0)
		clock_sleep_ms(1);
	return ended > 0 ? 0 : ended < 0 ? -errno : -ETIMEDOUT;
}

void child_await(pid_t pid, uint64_t deadline_ms)
{
	reap(pid, deadline_ms, NULL);
}

void child_abandon(pid_t pid)
{
	kill(pid, SIGKILL);
	child_await(pid, clock_now_ms() + 100);
}

static int spawn(const char *const *argv, int output_fd, pid_t *ret)
{
	static char path[] = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";
	char *const environment[] = { path, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all;
	int r;

	/* With a process group of its own, a time-out kills its children too, and Ctrl-C reaches only us. */
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	r = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (!r)
		r = posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	if (!r)
		r = posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
	if (!r)
		r = posix_spawn(ret, argv[0], &actions, &attributes, (char *const *)argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return -r;
}

int child_run(const char *const *argv, unsigned timeout_ms, const char **ret_output)
{
	uint64_t deadline_ms = clock_now_ms() + timeout_ms;
	struct buf output = { 0 };
	int ends[2], status = 0, r;
	pid_t pid = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	r = spawn(argv, ends[1], &pid);
	close(ends[1]);
	if (r == 0) {
		r = child_read(ends[0], deadline_ms, &output);
		if (r == 0) /* A program can close its output, and then hang. */
			r = reap(pid, deadline_ms, &status);
		if (r < 0 && r != -ECHILD) {
			kill(-pid, SIGKILL);
			child_abandon(pid);
		}
	}
	close(ends[0]);
	*ret_output = str_trim(buf_text(&output));
	if (r < 0)
		return r;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Points the standard streams at /dev/null, and closes the other descriptors except fd. Returns fd's new number. */
static int keep_only(int fd)
{
	const int kept = STDERR_FILENO + 1;
	int null;

	dup2(fd, kept);
	null = open("/dev/null", O_RDWR);
	for (int standard = 0; standard < kept; standard++)
		if (dup2(null, standard) < 0)
			close(standard);
	for (int other = kept + 1; other < FD_SETSIZE; other++) /* RHEL 8 has no closefrom() */
		close(other);
	return kept;
}

int child_start(void (*serve)(int fd, const void *task), const void *task, pid_t *ret_pid)
{
	int ends[2], cause;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	*ret_pid = fork();
	if (*ret_pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		serve(keep_only(ends[1]), task);
		_exit(0);
	}
	cause = errno;
	close(ends[1]);
	if (*ret_pid > 0)
		return ends[0];
	close(ends[0]);
	return -cause;
}

int child_receive(int fd, uint64_t deadline_ms, void *ret, size_t size)
{
	int ready;

	do
		ready = poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, clock_ms_until(deadline_ms));
	while (ready < 0 && errno == EINTR);
	if (ready == 0)
		return -ETIMEDOUT;
	return ready > 0 && recv(fd, ret, size, 0) == (ssize_t)size ? 0 : -EPIPE;
}
