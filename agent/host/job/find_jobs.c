/* Picks the processes that a run is asked about, and groups their ranks into jobs. */
#include "host/job/job.h"

#include <signal.h>

#include "host/fs/fs.h"
#include "host/job/find_ranks.h"
#include "util/number.h"

#define HIDDEN "/proc hides other users' processes"

const struct process_table *jobs_processes(struct host *host)
{
	struct jobs *jobs = jobs_of(host);

	if (!jobs->table || jobs->table_is_partial) {
		struct process_table table = process_table_read(host);

		jobs->table = mem_copy(&table, sizeof(table));
		jobs->table_is_partial = host->fault;
	}
	return jobs->table;
}

/* Whether the process exists, but /proc hides it. Under hidepid, getpgid() still answers for any process. */
static bool is_hidden(struct host *host, pid_t pid)
{
	return pid > 0 && pid != getpid() && getpgid(pid) >= 0 &&
	       !fs_try_line(host, path_join(process_dir(pid), "stat"));
}

/* Whether the parent may have started its child as a part of one job. A login or a service starts unrelated jobs. */
static bool may_be_launcher(struct host *host, const struct process *parent, const struct process *child)
{
	uint64_t ignored;

	if (!parent || parent->pid == 1 ||
	    str_matches(parent->name, WORDS("systemd", "sshd*", "tmux*", "screen", "login", "cron*", "jupyter*")))
		return false;
	/* An interactive shell ignores Ctrl-Z, and gives each command a process group of its own. */
	if (parent->group != child->group &&
	    number_parse_hex(str_or(process_status(host, parent->pid, "SigIgn"), ""), &ignored) &&
	    ignored >> (SIGTSTP - 1) & 1)
		return false;
	return streq(process_status(host, parent->pid, "Uid"), process_status(host, child->pid, "Uid")) &&
	       streq(process_file(host, parent->pid, "cgroup"), process_file(host, child->pid, "cgroup"));
}

/*
 * Climbs from the rank through its possible launchers, and returns the lowest process that has the most ranks below it.
 * That may be the rank's own process.
 */
static const struct process *launcher_of(struct host *host, const struct rank *rank, struct ranks ranks, pid_t top)
{
	const struct process *launcher = rank->process;
	size_t most = 0;

	for (const struct process *process = launcher;; process = process->parent) {
		size_t count = 0;

		VEC_EACH(other, ranks)
			count += process_is_within(other->process, process);
		if (count > most)
			launcher = process;
		most = MAX(most, count);
		if (process->pid == top || !may_be_launcher(host, process->parent, process))
			return launcher;
	}
}

static void group_ranks(struct host *host, struct ranks ranks, pid_t top, struct jobs *jobs)
{
	enum job_kind plain = host_is_container(host) ? JOB_ANY : JOB_PLAIN;
	struct map by_title = { 0 };

	ranks_find_members(ranks);
	VEC_EACH(rank, ranks) {
		struct owner owner = owner_of(host, rank->process);

		if (owner.kind == JOB_PLAIN) {
			const struct process *launcher = launcher_of(host, rank, ranks, top);

			owner = (struct owner){ plain, str_fmt("%s (PID %d)", launcher->name, launcher->pid) };
		}
		rank->job = MAP_ENSURE(&by_title, owner.title, (struct job){ owner });
		if (rank->job->ranks.n == 0)
			VEC_PUSH(jobs->list, rank->job);
		VEC_PUSH(rank->job->ranks, rank);
	}
}

static bool is_chosen(struct host *host, const struct job_choice *choice, const struct process_table *table,
		      const struct process *process)
{
	if (choice->pid)
		return process_is_within(process, process_find(table, choice->pid));
	if (choice->slurm_job)
		return streq(owner_slurm_job(host, process), choice->slurm_job);
	return choice->all || owner_is_container(host, process, choice->container);
}

static int none_is_chosen(struct host *host, const struct job_choice *choice, struct error *error)
{
	if (is_hidden(host, choice->pid ? choice->pid : 1))
		return error_set(error, EXIT_TROUBLE,
				 "cannot find that process or job, but " HIDDEN "; run this as root");
	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	if (choice->pid)
		return error_set(error, EXIT_USAGE, "there is no running process with the PID %d", choice->pid);
	if (choice->slurm_job)
		return error_set(error, EXIT_USAGE,
				 "Slurm job %s has no process on this host; `squeue -j %s` says where it runs",
				 choice->slurm_job, choice->slurm_job);
	return error_set(error, EXIT_USAGE,
			 "no running container has the ID '%s'; give the ID that `docker ps` or `crictl ps` prints, "
			 "and not the name",
			 choice->container);
}

static void choose_caller(struct jobs *jobs, struct pci_list devices)
{
	struct job *job = NEW_FROM(struct job, { JOB_ANY, "this process" });
	struct rank *rank = NEW_FROM(struct rank, NEW_FROM(struct process, PROCESS_SELF, .name = "hosttune"),
				     .gpus = devices, .job = job);

	VEC_PUSH(rank->members, rank->process);
	VEC_PUSH(job->ranks, rank);
	VEC_PUSH(jobs->list, job);
	jobs->is_caller = true;
}

struct jobs *jobs_of(struct host *host)
{
	if (!host->jobs) {
		host->jobs = NEW(struct jobs);
		choose_caller(host->jobs, (struct pci_list){ 0 });
	}
	return host->jobs;
}

/*
 * Handles chosen processes that only wait for srun. Its tasks do not run below it, so choose their Slurm
 * job instead.
 */
static int choose_tasks(struct host *host, const struct job_choice *choice, const struct process *process,
			struct error *error)
{
	const char *job = choice->slurm_job ? NULL : owner_slurm_job(host, process);

	if (job)
		return jobs_choose(host, &(struct job_choice){ .slurm_job = job, .devices = choice->devices }, error);
	if (choice->slurm_job)
		return error_set(
			error, EXIT_USAGE,
			"Slurm job %s has only its script on this host; `squeue -s -j %s` says where its steps run",
			choice->slurm_job, choice->slurm_job);
	return error_set(error, EXIT_USAGE,
			 "that is only srun, whose tasks do not run below it; give --job with the ID that `squeue -o "
			 "%%A` prints");
}

int jobs_choose(struct host *host, const struct job_choice *choice, struct error *error)
{
	struct jobs *jobs = host->jobs = NEW_FROM(struct jobs, .is_all = choice->all);
	struct processes chosen = { 0 };
	struct gpu_users users;
	struct ranks ranks;

	if (!choice->all && !choice->pid && !choice->slurm_job && !choice->container) {
		choose_caller(jobs, choice->devices);
		return 0;
	}
	users = gpu_users_read(host);
	if (!choice->all || users.list.n > 0) {
		const struct process_table *table = jobs_processes(host);

		VEC_EACH(process, table->all)
			if (is_chosen(host, choice, table, process))
				VEC_PUSH(chosen, process);
	}
	if (!choice->all && chosen.n == 0)
		return none_is_chosen(host, choice, error);

	ranks = ranks_listed(chosen, &users);
	if (ranks.n == 0 && !choice->all)
		ranks = ranks_guessed(host, chosen, &users, choice->devices);
	if (ranks.n == 0 && !choice->all)
		return choose_tasks(host, choice, chosen.at[0], error);
	group_ranks(host, ranks, choice->pid, jobs);
	VEC_FOREACH(user, users.list)
		if (choice->all && is_hidden(host, user->pid))
			users.unseen = host_denial(host, -EACCES, HIDDEN);
	jobs->may_lack_ranks = choice->all || host->fault || users.broken;
	jobs->unseen = str_or(host_take_fault(host), str_or(users.broken, users.unseen));
	return 0;
}
