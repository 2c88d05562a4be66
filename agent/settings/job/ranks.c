#include "settings/job/ranks.h"
#include "host/job/cgroup.h"

#define MAX_PIDS 4

/* The ranks of one job that fare alike, and the first one's finding. */
struct alike {
	struct finding finding;
	const struct job *job;
	struct ranks ranks;
	bool problems_vary, values_vary;
};

VEC_NAMED(alike_list, struct alike);

void rank_passes(struct rank_check *check, const char *found, const char *message)
{
	VEC_PUSH(check->findings, { .found = found, .message = message });
}

void rank_is_skipped(struct rank_check *check, const char *why)
{
	VEC_PUSH(check->findings, finding_skipped(REASON_ABSENT, why));
}

void rank_fails(struct rank_check *check, const char *found, struct diagnosis diagnosis)
{
	VEC_PUSH(check->findings, finding_diagnosed(finding_drift(found, NULL), diagnosis));
}

const char *rank_fix(const struct rank_check *check, const char *plain, const char *slurm, const char *pod,
		     const char *container)
{
	enum job_kind kind = check->rank->job->owner.kind;

	if (kind != JOB_ANY)
		return WORDS(plain, str_or(slurm, plain), pod, container)[kind];
	return str_fmt("Docker: %s. Kubernetes: %s. %sOtherwise: %s", container, pod,
		       slurm ? str_fmt("Slurm: %s. ", slurm) : "", plain);
}

struct cpuset rank_cpuset(const struct rank_check *check, const char **ret_cgroup)
{
	const char *earlier = host_swap_fault(check->host, NULL);
	struct cpuset cpus = cgroup_cpus(check->host, check->pid, ret_cgroup);

	host_swap_fault(check->host, earlier);
	return cpus;
}

const char *cpus_in_words(struct cpuset cpus)
{
	return str_fmt("CPU%s %s", cpuset_count(cpus) == 1 ? "" : "s", cpuset_format(cpus));
}

static bool fare_alike(const struct finding *a, const struct finding *b)
{
	return a->verdict == b->verdict && (!a->diagnosis || (a->diagnosis->impact == b->diagnosis->impact &&
							      streq(a->diagnosis->fix, b->diagnosis->fix)));
}

static void sort_in(struct alike_list *groups, struct rank *rank, struct finding finding)
{
	VEC_FOREACH(group, *groups) {
		if (!fare_alike(&group->finding, &finding) || group->ranks.at[group->ranks.n - 1] == rank)
			continue;
		group->problems_vary |=
			finding.diagnosis && !streq(finding.diagnosis->problem, group->finding.diagnosis->problem);
		group->values_vary |= !streq(finding.found, group->finding.found);
		VEC_PUSH(group->ranks, rank);
		return;
	}
	VEC_PUSH(*groups, { finding, rank->job });
	VEC_PUSH(groups->at[groups->n - 1].ranks, rank);
}

/* Adds the numbers of the rank's GPUs to the set. Returns whether the rank has any GPU with a number. */
static bool add_gpus(struct host *host, const struct rank *rank, struct cpuset *numbers)
{
	bool has_some = false;

	VEC_EACH(gpu, rank->gpus) {
		int number = pci_gpu_index_at(host, gpu->name);

		if (number >= 0)
			cpuset_add(numbers, (unsigned)number);
		has_some |= number >= 0;
	}
	return has_some;
}

/* Returns "on GPUs 4-7" or, if GPUs would not tell these ranks from the job's others, "with PIDs 801, 802". */
static const char *whereabouts(struct host *host, const struct job *job, struct ranks ranks)
{
	struct cpuset gpus = { 0 };
	struct strv pids = { 0 };
	size_t on_those = 0;
	bool have_gpus = true;

	VEC_EACH(rank, ranks) {
		have_gpus &= add_gpus(host, rank, &gpus);
		if (pids.n <= MAX_PIDS)
			VEC_PUSH(pids, pids.n < MAX_PIDS ? str_fmt("%d", rank->process->pid) : "...");
	}
	VEC_EACH(rank, job->ranks) {
		struct cpuset own = { 0 };

		on_those += add_gpus(host, rank, &own) && cpuset_within(own, gpus);
	}
	if (!have_gpus || on_those > ranks.n)
		return str_fmt("with PID%s %s", pids.n > 1 ? "s" : "", strv_join(pids, ", "));
	return str_fmt("on GPU%s %s%s", cpuset_count(gpus) > 1 ? "s" : "", cpuset_format(gpus),
		       ranks.n == 1 ? str_fmt(" (PID %s)", strv_join(pids, "")) : "");
}

/* Gives the diagnosis its subject, which is always in the singular. */
static struct diagnosis about_ranks(struct host *host, const struct alike *group)
{
	struct diagnosis diagnosis = *group->finding.diagnosis;
	struct ranks ranks = group->ranks, first = { ranks.at, 1 }, others = { ranks.at + 1, ranks.n - 1 };
	const struct job *job = group->job;

	if (job->ranks.n == 1)
		diagnosis.subject = job->owner.title;
	else if (ranks.n == 1 || group->problems_vary)
		diagnosis.subject = str_fmt("%s: the rank %s", job->owner.title, whereabouts(host, job, first));
	else if (ranks.n == job->ranks.n)
		diagnosis.subject = str_fmt("%s: each of its %zu ranks", job->owner.title, ranks.n);
	else
		diagnosis.subject = str_fmt("%s: each rank %s (%zu of %zu)", job->owner.title,
					    whereabouts(host, job, ranks), ranks.n, job->ranks.n);
	if (group->problems_vary)
		diagnosis.problem = str_fmt("%s; likewise the rank%s %s", diagnosis.problem, others.n > 1 ? "s" : "",
					    whereabouts(host, job, others));
	return diagnosis;
}

static void claim_group(struct expansion *expansion, const struct alike *group, const char *target)
{
	struct finding finding = group->finding;
	struct claim *claim;

	if (group->values_vary)
		finding.found = str_fmt("%s, and others", str_or(finding.found, "none"));
	if (finding.diagnosis) {
		struct diagnosis diagnosis = about_ranks(expansion->host, group);

		finding = finding_diagnosed(finding, diagnosis);
		finding.message = diagnosis_words(diagnosis, NULL);
	}
	claim = claim_finding(expansion, finding, target);
	claim->label = *target ? target : NULL;
	claim->warn_only |= finding.diagnosis && finding.diagnosis->impact == IMPACT_ADVICE;
}

static struct alike_list check_ranks(struct expansion *expansion, const struct job *job)
{
	struct host *host = expansion->host;
	struct alike_list groups = { 0 };

	VEC_EACH(rank, job->ranks) {
		struct rank_check check = { host, expansion->entry, rank, rank->process->pid };
		const char *fault;

		setting_of(expansion->entry->key)->check_rank(&check);
		fault = host_take_fault(host);
		if (!jobs_of(host)->is_caller && !process_lives(host, rank->process))
			continue;
		if (!fault && check.findings.n == 0)
			fault = str_fmt("%s lacks a file that the check needs", process_dir(check.pid));
		if (fault)
			sort_in(&groups, rank, finding_unknown(fault));
		else
			VEC_FOREACH(finding, check.findings)
				sort_in(&groups, rank, *finding);
	}
	return groups;
}

static bool is_wrong(const struct alike *group)
{
	return group->finding.verdict == VERDICT_DIFFERS || group->finding.verdict == VERDICT_UNKNOWN;
}

/* A job gets one item for each thing that is wrong with it, or a single item if nothing is. */
static void claim_job(struct expansion *expansion, const struct job *job, const char *target)
{
	struct alike_list groups = check_ranks(expansion, job);
	const struct alike *well = NULL;
	size_t wrong = 0;

	VEC_FOREACH(group, groups) {
		if (is_wrong(group))
			claim_group(expansion, group, wrong++ ? str_trim(str_fmt("%s #%zu", target, wrong)) : target);
		else if (!well || group->finding.verdict == VERDICT_HOLDS)
			well = group;
	}
	if (groups.n == 0 && jobs_of(expansion->host)->is_all)
		claim_finding(expansion, finding_skipped(REASON_INACTIVE, "it has ended"), target);
	else if (groups.n == 0)
		claim_finding(expansion, finding_unknown(str_fmt("%s ended while it was read", target)), target);
	else if (wrong == 0 && well)
		claim_group(expansion, well, target);
}

void expand_ranks(struct expansion *expansion)
{
	struct host *host = expansion->host;
	struct unread_parts *parts = host->unread;
	struct jobs *jobs;

	if (!host_has(host, HAS_OUR_PROCESS)) {
		claim_finding(expansion, finding_offline(host, "a running process"), "");
		return;
	}
	host->unread = NULL; /* A device that cannot be read leaves the rank that needs it unknown. */
	jobs = jobs_of(host);
	jobs->is_judged = true;
	VEC_EACH(job, jobs->list)
		claim_job(expansion, job, jobs->is_caller ? "" : job->owner.title);
	host->unread = parts;
	if (jobs->unseen && jobs->may_lack_ranks)
		claim_finding(expansion, finding_unknown(jobs->unseen), "");
	else if (jobs->list.n == 0)
		claim_absent(expansion, "no job is using a GPU");
}
