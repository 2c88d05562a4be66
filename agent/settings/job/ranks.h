/*
 * What the checks on running jobs share. Each check judges one rank at a time. The ranks of a job that fare alike, with
 * the same verdict, impact and fix, are then reported as one item.
 */
#pragma once

#include "host/job/job.h"
#include "settings/setting.h"

/*
 * One check of one rank. If a read of the host fails, the rank is unknown. If the rank has ended meanwhile, its
 * findings are dropped.
 */
struct rank_check {
	struct host *host;
	const struct entry *entry;
	struct rank *rank;
	pid_t pid;
	VEC(struct finding) findings;
};

void rank_passes(struct rank_check *check, const char *found, const char *message);
void rank_is_skipped(struct rank_check *check, const char *why);
/*
 * Adds drift. The diagnosis must have a problem, whose subject is the rank, and a fix. With IMPACT_ADVICE, the item is
 * only a warning. A check may call this more than once.
 */
void rank_fails(struct rank_check *check, const char *found, struct diagnosis diagnosis);

/*
 * Returns the fix that suits whatever started the rank's job or, if that is not known, all the fixes in one text. If
 * slurm is NULL, a Slurm job gets the plain fix.
 */
const char *rank_fix(const struct rank_check *check, const char *plain, const char *slurm, const char *pod,
		     const char *container);
/* Like cgroup_cpus(), but only for explaining a finding, so a failed read does not make the rank unknown. */
struct cpuset rank_cpuset(const struct rank_check *check, const char **ret_cgroup);
/* "CPU 0", "CPUs 0-3" */
const char *cpus_in_words(struct cpuset cpus);

/* An expand function that runs the row's check_rank on each rank of each job. */
void expand_ranks(struct expansion *expansion);

#define EACH_RANK(function)                                          \
	CHECK_ROW, .expand = expand_ranks, .check_rank = (function), \
		   NO_SURVEY("it is a process's own, and differs from job to job")
#define JOB_CHECK(word) .key.pattern = "process." word, .key.type = &type_choice, .key.choices = WORDS("auto")
