/*
 * --every: each round is a child process. So a round starts from nothing, as a command would, and whatever it has
 * allocated or left open goes with it.
 */
#include <errno.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "host/namespaces.h"
#include "state/host_store.h"
#include "state/lock.h"
#include "util/clock.h"

/* Waits for one of the signals, and returns its number, or 0 at the deadline. */
static int next_signal(const sigset_t *signals, uint64_t deadline_ms)
{
	int number;

	do {
		int ms = clock_ms_until(deadline_ms);

		number = sigtimedwait(signals, NULL, &(struct timespec){ ms / 1000, ms % 1000 * 1000000L });
	} while (number < 0 && errno == EINTR);
	return MAX(number, 0);
}

/*
 * Waits for the round, and returns its exit status. A signal to stop is passed on, so that the round ends after its
 * current write.
 */
static int await_round(pid_t pid, const sigset_t *signals, bool *stopped)
{
	int status = 0;

	while (waitpid(pid, &status, WNOHANG) == 0) {
		int number = sigwaitinfo(signals, NULL);

		if (number > 0 && number != SIGCHLD) {
			*stopped = true;
			kill(pid, SIGTERM);
		}
	}
	if (WIFSIGNALED(status) && !*stopped)
		output_diagnostic("hosttune: warning: a round was killed by a signal\n");
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_TROUBLE;
}

/*
 * Opens every.lock for apply; the result is negative for verify. A failure is not reported here, since the round will
 * meet the same cause.
 */
static int open_lock(const struct options *options)
{
	bool is_contained = options_have(options, OPTION(HOST));
	struct error ignored;
	struct host host;
	int fd;

	if (!streq(options->verb, "apply"))
		return -1;
	fd = host_open(&host, is_contained ? HOST_TREE : options->mode,
		       is_contained ? HOST_ROOT_FROM_CONTAINER : options->root, &state_store, &ignored) < 0 ||
			     host_check_tree(&host, &ignored) < 0 ?
		     -1 :
		     lock_open_for_rounds(&host);
	host_close(&host);
	return fd;
}

int every_run(struct cli *cli, int (*round)(struct cli *cli), struct error *error)
{
	CLEANUP_CLOSE int lock = open_lock(&cli->options);
	sigset_t signals, before;
	bool stopped = false;

	cli->last_said = mmap(NULL, sizeof(*cli->last_said), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (cli->last_said == MAP_FAILED)
		mem_exhausted();
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &before);

	for (bool is_first = true; !stopped; is_first = false) {
		uint64_t next_ms;
		int number;
		pid_t pid;

		cli->has_rival_rounds = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0;
		pid = fork();
		if (pid == 0) {
			prctl(PR_SET_PDEATHSIG, SIGTERM);
			sigprocmask(SIG_SETMASK, &before, NULL);
			_exit(round(cli));
		}
		if (pid < 0)
			return error_set(error, EXIT_TROUBLE, "cannot start a round: %s", errno_text(errno));
		/*
		 * A bad profile is fatal only in the first round. Later, it is probably an edit that someone is about
		 * to mend.
		 */
		if (await_round(pid, &signals, &stopped) == EXIT_USAGE && is_first)
			return EXIT_USAGE;
		next_ms = clock_now_ms() + cli->options.every_ms;
		while (!stopped && (number = next_signal(&signals, next_ms)) != 0) {
			stopped = number != SIGCHLD;
			/*
			 * As a container's first process, hosttune inherits the orphans of the rounds, and must reap
			 * them.
			 */
			while (waitpid(-1, NULL, WNOHANG) > 0)
				;
		}
	}
	return EXIT_OK;
}

bool every_is_news(const struct cli *cli, const char *text)
{
	uint64_t hash = str_hash(text);
	bool is_news = !cli->last_said || *cli->last_said != hash;

	if (cli->last_said)
		*cli->last_said = hash;
	return is_news;
}
