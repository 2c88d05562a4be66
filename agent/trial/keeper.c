#include "trial/keeper.h"

#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "host/system/caller.h"
#include "util/clock.h"

/* How long what is left of the command has to end by itself, as a tee that still passes its output on does. */
#define LINGER_MS 2000
/* How long it then has after SIGTERM, and after SIGKILL. */
#define GRACE_MS 10000

void keeper_begin(pid_t trial)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	/* A kill of the trial's process group, or of every process of its name, must not reach it. */
	setsid();
	prctl(PR_SET_NAME, "trial-keeper");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != trial)
		raise(SIGTERM);
}

static void signal_descendants(int number)
{
	glob_t processes = { 0 };

	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc; i++) {
		pid_t pid = (pid_t)strtol(path_base(processes.gl_pathv[i]), NULL, 10);

		if (caller_is_above(pid))
			kill(pid, number);
	}
	globfree(&processes);
}

/* Returns whether any child is left. To a command that waits for a daemon to go, a zombie is still there. */
static bool reap(pid_t command, struct keeper_report *report)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == command && !report->end_ns)
			*report = (struct keeper_report){ status, report->start_ns, clock_now_ns() };
	return pid == 0;
}

/* What is left of the command would slow the next run, and may hold what the trial is about to take back. */
void keeper_keep(pid_t command, struct keeper_report *report)
{
	uint64_t term_ms, kill_ms;
	bool has_asked = false;
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGTERM);
	while (!report->end_ns && sigwaitinfo(&awaited, NULL) != SIGTERM)
		reap(command, report);

	term_ms = clock_now_ms() + (report->end_ns ? LINGER_MS : 0);
	kill_ms = term_ms + GRACE_MS;
	while (reap(command, report) && clock_ms_until(kill_ms + GRACE_MS) > 0) {
		if (clock_ms_until(kill_ms) == 0) {
			signal_descendants(SIGKILL); /* each time, since they may be forking */
		} else if (clock_ms_until(term_ms) == 0 && !has_asked) {
			signal_descendants(SIGTERM);
			has_asked = true;
		}
		clock_sleep_ms(20);
	}
	report->has_ended_all = !reap(command, report);
}
