#include "trial/keeper.h"

#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "host/system/caller.h"
#include "util/clock.h"

/*
 * How long the command's leftover processes get to end by themselves, as a tee does once it has passed its output on.
 */
#define LINGER_MS 2000
/* How long they get after SIGTERM, and again after SIGKILL. */
#define GRACE_MS 10000

void keeper_begin(pid_t trial)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	/* Killing the trial's process group, or every process named hosttune, must not kill the keeper. */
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

/*
 * Reaps every child that has exited, and returns whether any is left. Reaping must be prompt: to a command that waits
 * for a daemon to exit, a zombie is still running.
 */
static bool reap(pid_t command, struct keeper_report *report)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == command && !report->end_ns)
			*report = (struct keeper_report){ status, report->start_ns, clock_now_ns() };
	return pid == 0;
}

/*
 * Processes that the command leaves would slow the next run, and may hold resources that the trial is about to take
 * back.
 */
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
