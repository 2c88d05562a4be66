#include "trial/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "host/system/caller.h"
#include "trial/keeper.h"
#include "trial/transcript.h"
#include "util/clock.h"
#include "util/interrupt.h"
#include "util/io.h"
#include "util/number.h"

enum stream {
	STREAM_OUT,
	STREAM_ERR,
	STREAM_START, /* carries why the command could not be started; it closes when the keeper exits */
	N_STREAMS,
};

struct job {
	const struct workload *workload;
	struct process_limits limits;
	pid_t keeper;
	struct pollfd streams[N_STREAMS];
	struct transcript *transcripts;
};

static int find_user(struct workload *workload, struct error *error)
{
	const char *uid = getenv("SUDO_UID");
	const struct passwd *account;

	if (geteuid() != 0 || str_is_empty(uid))
		return 0;
	account = number_or(uid, UINT32_MAX) < UINT32_MAX ? getpwuid((uid_t)number_or(uid, 0)) : NULL;
	if (!account)
		return error_set(error, EXIT_USAGE,
				 "SUDO_UID is '%s', which is no user's, so there is nobody to run the command as", uid);
	workload->user =
		NEW_FROM(struct passwd, .pw_name = str_copy(account->pw_name), .pw_dir = str_copy(account->pw_dir),
			 .pw_uid = account->pw_uid, .pw_gid = (gid_t)number_or(getenv("SUDO_GID"), account->pw_gid));
	return 0;
}

int workload_prepare(struct workload *workload, const char *metric, struct error *error)
{
	regex_t *compiled = NEW(regex_t);
	pid_t shell;

	if (find_user(workload, error) < 0 || (metric && transcript_compile_metric(metric, compiled, error) < 0))
		return -1;
	workload->report =
		mmap(NULL, sizeof(*workload->report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (workload->report == MAP_FAILED)
		return error_set(error, EXIT_TROUBLE, "cannot map memory: %s", errno_text(errno));
	workload->metric = metric ? compiled : NULL;
	shell = workload->user ? caller_process(workload->user->pw_uid) : 0;
	for (int resource = 0; resource < RLIM_NLIMITS; resource++)
		if (prlimit(shell, (__rlimit_resource_t)resource, NULL, &workload->found_limits[resource]) < 0)
			getrlimit((__rlimit_resource_t)resource, &workload->found_limits[resource]);
	return 0;
}

static const char *become(const struct passwd *user)
{
	if (initgroups(user->pw_name, user->pw_gid) < 0 || setgid(user->pw_gid) < 0 || setuid(user->pw_uid) < 0)
		return str_fmt("cannot become %s: %s", user->pw_name, errno_text(errno));
	setenv("HOME", user->pw_dir, 1);
	setenv("USER", user->pw_name, 1);
	setenv("LOGNAME", user->pw_name, 1);
	FOREACH_WORD(name, WORDS("SUDO_UID", "SUDO_GID", "SUDO_USER", "SUDO_COMMAND", "SUDO_HOME"))
		unsetenv(name);
	return NULL;
}

/* Runs in the command's process. It returns only if the command cannot be started, with the reason. */
static const char *execute(const struct workload *workload, struct process_limits limits, const int *write_ends)
{
	const char *const *command = strv_words(workload->command), *problem;
	sigset_t none;

	/*
	 * The command gets a session of its own, so that its signals do not reach us, and so that no run waits for the
	 * terminal.
	 */
	if (setsid() < 0 || dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0 ||
	    dup2(write_ends[STREAM_OUT], STDOUT_FILENO) < 0 || dup2(write_ends[STREAM_ERR], STDERR_FILENO) < 0)
		return str_fmt("cannot start %s: %s", command[0], errno_text(errno));
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	umask(workload->umask);
	for (int resource = 0; resource < RLIM_NLIMITS && workload->user; resource++)
		setrlimit((__rlimit_resource_t)resource, &workload->found_limits[resource]);
	VEC_FOREACH(limit, limits)
		if (setrlimit((__rlimit_resource_t)limit->type->resource, &limit->value) < 0)
			return str_fmt("cannot give %s its %s: %s", command[0], limit->setting, errno_text(errno));
	problem = workload->user ? become(workload->user) : NULL;
	if (problem)
		return problem;
	/* Set this after changing the user, which would clear it. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	execvp(command[0], (char *const *)command);
	return str_fmt("cannot run %s: %s%s", command[0], errno_text(errno),
		       errno == ENOENT && workload->user && !strchr(command[0], '/') ?
			       "; sudo has its own PATH, so give the whole path" :
			       "");
}

/*
 * Runs in the keeper. The keeper shares the writers' lock, so a revert after the trial is killed waits until the
 * command has gone.
 */
static void keep(struct job *job, const int *write_ends)
{
	pid_t command;

	close(job->workload->trial_lock);
	for (enum stream stream = 0; stream < N_STREAMS; stream++)
		close(job->streams[stream].fd);
	job->workload->report->start_ns = clock_now_ns();
	command = fork();
	if (command <= 0) {
		const char *problem = command ? str_fmt("cannot fork: %s", errno_text(errno)) :
						execute(job->workload, job->limits, write_ends);

		job->workload->report->has_ended_all = command < 0;
		io_write_all(write_ends[STREAM_START], problem, strlen(problem));
		_exit(EXIT_NOT_FOUND);
	}
	keeper_keep(command, job->workload->report);
	_exit(0);
}

static int start(struct job *job)
{
	int write_ends[N_STREAMS], r = 0;
	pid_t trial = getpid();

	for (enum stream stream = 0; stream < N_STREAMS; stream++) {
		int ends[2] = { -1, -1 };

		if (pipe2(ends, O_CLOEXEC) < 0)
			r = -errno;
		job->streams[stream] = (struct pollfd){ ends[0], POLLIN, 0 };
		write_ends[stream] = ends[1];
	}
	job->keeper = r < 0 ? -1 : fork();
	if (job->keeper == 0) {
		keeper_begin(trial);
		keep(job, write_ends);
	}
	if (job->keeper < 0 && r == 0)
		r = -errno;
	for (enum stream stream = 0; stream < N_STREAMS; stream++)
		closep(&write_ends[stream]);
	return r;
}

/* A reader that has stalled must not keep us from obeying a signal. */
static void show(const char *bytes, size_t size)
{
	sigset_t unblocked;

	sigemptyset(&unblocked);
	while (size > 0 && !interrupted()) {
		ssize_t written = 0;

		if (ppoll(&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, NULL, &unblocked) > 0)
			written = write(STDERR_FILENO, bytes, MIN(size, PIPE_BUF));
		if (written < 0)
			return;
		bytes += written;
		size -= (size_t)written;
	}
}

/* Returns the number of bytes read. At the end of the stream, it closes the stream and returns 0. */
static int read_stream(struct job *job, enum stream stream)
{
	char bytes[65536];
	ssize_t got = read(job->streams[stream].fd, bytes, sizeof(bytes));

	if (got <= 0) {
		close(take_fd(&job->streams[stream].fd));
		return 0;
	}
	transcript_take(&job->transcripts[stream], bytes, (size_t)got);
	if (job->workload->shows_output && stream != STREAM_START)
		show(bytes, (size_t)got);
	return (int)got;
}

/* A process that could not be ended may keep the pipe open, so only what is in it now is read. */
static void drain(struct job *job, enum stream stream)
{
	int left = 0;

	ioctl(job->streams[stream].fd, FIONREAD, &left);
	while (left > 0 && job->streams[stream].fd >= 0)
		left -= read_stream(job, stream);
	closep(&job->streams[stream].fd);
	transcript_finish(&job->transcripts[stream]);
}

/* Signals are blocked except while this function waits, so that none is missed. */
static int run(struct job *job)
{
	sigset_t all, before, unblocked;
	int r;

	signal(SIGCHLD, SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	sigemptyset(&unblocked);
	r = start(job);
	while (r == 0 && job->streams[STREAM_START].fd >= 0) {
		if (interrupted())
			kill(job->keeper, SIGTERM);
		if (ppoll(job->streams, N_STREAMS, NULL, &unblocked) <= 0)
			continue;
		for (enum stream stream = 0; stream < N_STREAMS; stream++)
			if (job->streams[stream].revents)
				read_stream(job, stream);
		/* ppoll() delivers no signal while a pipe has more to read, so let pending signals in here. */
		sigprocmask(SIG_SETMASK, &unblocked, NULL);
		sigprocmask(SIG_BLOCK, &all, NULL);
	}
	if (r == 0)
		waitpid(job->keeper, NULL, 0);
	for (enum stream stream = 0; stream < N_STREAMS; stream++)
		drain(job, stream);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return r;
}

static int fail(const struct job *job, const char *what, struct error *error)
{
	const char *words = str_or(transcript_last_words(&job->transcripts[STREAM_ERR]),
				   transcript_last_words(&job->transcripts[STREAM_OUT]));

	return error_set(error, EXIT_DRIFT, "%s %s%s", job->workload->command.at[0], what,
			 words ? str_fmt(" (its last words: %s)", words) : "");
}

int workload_run(struct workload *workload, struct process_limits limits, double *ret_value, struct error *error)
{
	struct job job = { workload, limits, .transcripts = NEW_ARRAY(struct transcript, N_STREAMS) };
	const struct keeper_report *report = workload->report;
	int r;

	job.transcripts[STREAM_OUT].metric = job.transcripts[STREAM_ERR].metric = workload->metric;
	*workload->report = (struct keeper_report){ 0 };
	r = run(&job);
	if (r < 0)
		return error_set(error, EXIT_TROUBLE, "cannot start %s: %s", workload->command.at[0], errno_text(r));
	workload->has_strays = !report->has_ended_all;
	if (workload->has_strays)
		return error_set(error, EXIT_TROUBLE, "cannot end all that %s has started", workload->command.at[0]);
	if (interrupted())
		return error_set(error, EXIT_TROUBLE, TRIAL_INTERRUPTED);
	if (transcript_last_words(&job.transcripts[STREAM_START]))
		return error_set(error, EXIT_DRIFT, "%s", transcript_last_words(&job.transcripts[STREAM_START]));
	if (WIFSIGNALED(report->status))
		return fail(&job,
			    str_fmt("was killed by signal %d, %s", WTERMSIG(report->status),
				    strsignal(WTERMSIG(report->status))),
			    error);
	if (WEXITSTATUS(report->status) != 0)
		return fail(&job, str_fmt("exited with status %d", WEXITSTATUS(report->status)), error);
	for (enum stream stream = STREAM_OUT; stream <= STREAM_ERR; stream++)
		if (job.transcripts[stream].has_match)
			return transcript_number(&job.transcripts[stream], ret_value, error);
	if (workload->metric)
		return fail(&job, "printed no line that --metric matches", error);
	*ret_value = (double)(report->end_ns - report->start_ns) / 1e9;
	return 0;
}
