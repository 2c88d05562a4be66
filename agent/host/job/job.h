/*
 * The jobs that a run judges. A rank is a process that a driver lists on a GPU, with its threads and children. A job is
 * the ranks of one Slurm job, pod or container, or else of one launcher.
 */
#pragma once

#include "host/job/owner.h"
#include "host/job/view.h"
#include "host/pci/pci.h"

struct rank {
	struct process *process;
	struct processes members; /* the process and its descendants, except other ranks */
	struct pci_list gpus;     /* or the devices that --device names; empty if they are not known */
	struct job *job;

	/* What the checks have measured, or NULL. */
	struct rank_sample *sample;
	struct placement *placement;
};

VEC_NAMED(ranks, struct rank *);

struct job {
	struct owner owner; /* always has a title; for a plain job, as in "torchrun (PID 800)" */
	struct ranks ranks;
};

struct jobs {
	VEC(struct job *) list;
	const char *unseen;  /* why the drivers may have ranks that are not here, or NULL */
	bool may_lack_ranks; /* `unseen` bears on these jobs; for a named job, only after a fault or a failing GPU */
	bool is_all;         /* the list is meant to have every job with a GPU, and not only named ones */
	bool is_judged;      /* some check has looked at these jobs */
	bool is_caller;      /* the only rank is hosttune's own process */

	struct view_cache files;
	struct process_table *table; /* NULL until it is needed */
	bool table_is_partial;
};

/* Which processes are meant. With nothing set, it is the caller. */
struct job_choice {
	bool all;
	pid_t pid;
	const char *slurm_job, *container;
	struct pci_list devices; /* what the processes work with, if no driver lists them */
};

/* find_jobs.c */

/* Sets the host's jobs. Fails if what the choice names is not there. */
int jobs_choose(struct host *host, const struct job_choice *choice, struct error *error);

static inline bool jobs_were_chosen(const struct host *host)
{
	return host->jobs && !host->jobs->is_caller;
}

/* Returns the jobs that jobs_choose() has set or, without that call, one job that is this process. */
struct jobs *jobs_of(struct host *host);
/* The host's processes, as they were when the first job was looked for. */
const struct process_table *jobs_processes(struct host *host);
