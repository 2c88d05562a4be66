/* Whether a rank gets the CPU time and the memory that it wants. */
#include <inttypes.h>

#include "host/cpu/cpus.h"
#include "host/job/sample.h"
#include "settings/job/ranks.h"
#include "util/number.h"

/* These thresholds are in per cent: of the sample's length, unless a comment says otherwise. */
#define LEAST_BUSY 5
#define LEAST_THROTTLED 5          /* of the CPU time that the quota allows */
#define LEAST_THROTTLED_PERIODS 25 /* of the quota's periods */
#define LEAST_WAIT 30
#define LEAST_WAIT_SHARE 33 /* of the time in which the threads wanted a CPU */
#define OVERSUBSCRIBED 120  /* of the CPUs */
#define NEARLY_AT_LIMIT 90  /* of the cgroup's memory limit */
#define LEAST_SWAPPED 5     /* of the rank's own memory */

#define LEAST_SWAPPED_BYTES ((uint64_t)8 << 20)
#define LEAST_MAJOR_FAULTS 10

static bool reaches(uint64_t part, unsigned per_cent, uint64_t whole)
{
	return part * 100 >= whole * per_cent;
}

static const struct rank_sample *take_sample(struct rank_check *check)
{
	if (!jobs_of(check->host)->is_caller)
		return sample_of(check->host, check->rank);
	rank_is_skipped(check, "it samples a running job; name one by --pid, --job or --container");
	return NULL;
}

/* Returns the summed load of the rank's threads that may run on any of the given CPUs. */
static struct load load_on(const struct rank_sample *sample, struct cpuset cpus)
{
	struct load sum = { cpus };

	VEC_FOREACH(load, sample->loads) {
		if (cpuset_is_empty(cpuset_and(load->cpus, cpus)))
			continue;
		sum.ran_ns += load->ran_ns;
		sum.waited_ns += load->waited_ns;
	}
	return sum;
}

static uint64_t throttled_ns(const struct quota_sample *quota)
{
	return quota->after.throttled_ns - quota->before.throttled_ns;
}

static bool check_quotas(struct rank_check *check, const struct rank_sample *sample)
{
	const struct quota_sample *worst = NULL;
	const char *cpus;

	VEC_EACH(quota, sample->quotas)
		if (reaches(throttled_ns(quota), LEAST_THROTTLED,
			    sample->length_ns / quota->after.period_us * quota->after.quota_us) &&
		    reaches(quota->after.throttled_periods - quota->before.throttled_periods, LEAST_THROTTLED_PERIODS,
			    quota->after.periods - quota->before.periods) &&
		    (!worst || throttled_ns(quota) > throttled_ns(worst)))
			worst = quota;
	if (!worst)
		return false;
	cpus = str_fmt("%.4g CPU%s", (double)worst->after.quota_us / (double)worst->after.period_us,
		       worst->after.quota_us == worst->after.period_us ? "" : "s");
	rank_fails(check, str_fmt("throttled at %s", cpus),
		   (struct diagnosis){ .problem = str_fmt("is held back by a quota of %s on the cgroup %s, which was "
							  "throttled for %.1f s of CPU time in a second",
							  cpus, worst->cgroup.name,
							  (double)throttled_ns(worst) / (double)sample->length_ns),
				       .fix = rank_fix(check,
						       "raise that cgroup's quota: systemd's CPUQuota=, or its cpu.max",
						       NULL, "raise the pod's resources.limits.cpu",
						       "raise or remove the container's --cpus") });
	return true;
}

static const char *more_cpus(struct rank_check *check, struct cpuset cpus)
{
	struct cpuset beside = { 0 };
	const char *cgroup;

	VEC_EACH(gpu, check->rank->gpus)
		beside = cpuset_or(beside, pci_nearest_cpus(check->host, gpu, cpus_online(check->host)));
	/* The rank already has every CPU that it should have. */
	if (cpuset_within(check->rank->gpus.n ? beside : cpus_online(check->host), cpus))
		return "run fewer threads or loader workers";
	if (cpuset_within(rank_cpuset(check, &cgroup), cpus))
		return rank_fix(check, str_fmt("add CPUs to the cpuset %s", cgroup),
				"ask for more CPUs, with --cpus-per-task",
				"raise the pod's resources.requests.cpu and resources.limits.cpu",
				"give the container more CPUs, with --cpuset-cpus");
	return str_fmt("%sdrop what binds it so narrowly, such as OMP_PROC_BIND, KMP_AFFINITY or taskset",
		       check->rank->job->owner.kind == JOB_SLURM ? "raise --cpus-per-task, or " : "");
}

static struct diagnosis explain_wait(struct rank_check *check, const struct load *load, const char *waits)
{
	const struct rank_sample *sample = check->rank->sample;
	struct load own = load_on(sample, load->cpus);
	uint64_t wanted_ns = own.ran_ns + own.waited_ns;
	const char *cpus = cpus_in_words(load->cpus);
	size_t others = 0;

	VEC_EACH(job, jobs_of(check->host)->list)
		VEC_EACH(rank, job->ranks)
			others += rank != check->rank &&
				  reaches(load_on(rank->sample, load->cpus).ran_ns, LEAST_BUSY, sample->length_ns);
	if (others > 0)
		return (struct diagnosis){ .problem = str_fmt("%s, since it shares %s with %zu other rank%s", waits,
							      cpus, others, others > 1 ? "s" : ""),
					   .fix = more_cpus(check, load->cpus) };
	if (reaches(wanted_ns, OVERSUBSCRIBED, cpuset_count(load->cpus) * sample->length_ns))
		return (struct diagnosis){ .problem =
						   str_fmt("%s, since about %" PRIu64 " busy threads share %s", waits,
							   MAX((wanted_ns + sample->length_ns / 2) / sample->length_ns,
							       cpuset_count(load->cpus) + 1),
							   cpus),
					   .fix = more_cpus(check, load->cpus) };
	return (struct diagnosis){ .problem = str_fmt("%s, since other processes keep %s busy", waits, cpus),
				   .fix = "find them with top, and move them or the job to other CPUs" };
}

static void check_cpus(struct rank_check *check)
{
	const struct rank_sample *sample = take_sample(check);
	const struct load *worst = NULL;
	struct load all;
	uint64_t per_cent;

	if (!sample)
		return;
	all = load_on(sample, cpus_online(check->host));
	/* Others may use up a parent cgroup's quota while the rank is idle, so only a busy rank is checked. */
	if (reaches(all.ran_ns + all.waited_ns, LEAST_BUSY, sample->length_ns) && check_quotas(check, sample))
		return;
	VEC_FOREACH(load, sample->loads)
		if (reaches(load->waited_ns, LEAST_WAIT, sample->length_ns) &&
		    reaches(load->waited_ns, LEAST_WAIT_SHARE, load->ran_ns + load->waited_ns) &&
		    (!worst || load->waited_ns > worst->waited_ns))
			worst = load;
	if (sample->cpu_fault) {
		host_note_fault(check->host, "%s", sample->cpu_fault);
	} else if (str_after(process_status(check->host, check->pid, "State"), "T")) {
		rank_fails(
			check, "stopped",
			(struct diagnosis){ IMPACT_ADVICE, .problem = "is stopped by a signal",
					    .fix = "unless it was suspended on purpose, resume it with kill -CONT" });
	} else if (worst) {
		per_cent = worst->waited_ns * 100 / (worst->ran_ns + worst->waited_ns);
		rank_fails(check, str_fmt("%" PRIu64 "%% waiting", per_cent),
			   explain_wait(check, worst, str_fmt("waits for a CPU %" PRIu64 "%% of the time", per_cent)));
	} else if (reaches(sample->reaped_ns, LEAST_WAIT, sample->length_ns)) {
		host_note_fault(check->host,
				"workers of PID %d ended during the sample, so their waits for a CPU are not known",
				check->pid);
	} else {
		rank_passes(check,
			    reaches(all.ran_ns + all.waited_ns, LEAST_BUSY, sample->length_ns) ? "enough" : "idle",
			    NULL);
	}
}

/*
 * A cgroup counts OOM kills from its creation, so a long-lived cgroup may count those of earlier jobs. Kills are held
 * against this job only within its Slurm step or its container or, for any other job, in its own cgroup if that has a
 * limit.
 */
static uint64_t count_kills(struct rank_check *check, const struct rank_sample *sample)
{
	const struct owner *owner = &check->rank->job->owner;
	struct cgroups cgroups = cgroups_of(check->host, check->pid, "memory");
	uint64_t kills = 0;

	if (!owner->cgroup)
		return cgroups.n && streq(cgroups.at[0].dir, sample->limits.at[0]->cgroup.dir) ?
			       cgroup_kills(check->host, cgroups.at) :
			       0;
	VEC_FOREACH(cgroup, cgroups) {
		uint64_t own;

		if (!strv_contains(str_split(owner->kind == JOB_CONTAINER ? cgroup->name : path_dir(cgroup->name), "/"),
				   owner->cgroup))
			break;
		own = cgroup_kills(check->host, cgroup);
		kills = MAX(kills, own);
	}
	return kills;
}

/*
 * A job that reads files is always at its limit, with page cache that is simply dropped. So hitting the limit counts
 * only if memory that cannot be dropped nearly fills it.
 */
static bool is_squeezed(const struct limit_sample *limit)
{
	return limit->after.throttles || (limit->after.hits > limit->before.hits &&
					  reaches(limit->after.held, NEARLY_AT_LIMIT, limit->after.limit));
}

static bool check_limit(struct rank_check *check, const struct rank_sample *sample, const struct limit_sample *limit)
{
	uint64_t kills = limit->after.ran_out ? count_kills(check, sample) : 0;
	const char *words =
		str_fmt("the memory limit of %s on the cgroup %s", size_round(limit->after.limit), limit->cgroup.name);
	const char *fix = rank_fix(check, "raise that cgroup's limit: systemd's MemoryMax= and MemoryHigh=",
				   "ask for more memory, with --mem", "raise the pod's resources.limits.memory",
				   "raise the container's --memory");

	if (kills > 0)
		rank_fails(check, "killed",
			   (struct diagnosis){ IMPACT_BREAKS, .fix = fix,
					       .problem = str_fmt("is under %s, at which the kernel has killed %" PRIu64
								  " process%s",
								  words, kills, kills > 1 ? "es" : "") });
	else if (is_squeezed(limit))
		rank_fails(check, "at its limit",
			   (struct diagnosis){ .fix = fix,
					       .problem = str_fmt("waits for memory to be reclaimed, at %s", words) });
	return check->findings.n > 0;
}

static void check_memory(struct rank_check *check)
{
	const struct rank_sample *sample = take_sample(check);
	uint64_t swapped = 0, resident = 0;
	bool is_swapping;

	if (!sample)
		return;
	VEC_EACH(limit, sample->limits)
		if (check_limit(check, sample, limit))
			return;
	VEC_EACH(member, check->rank->members) {
		const char *status = process_file(check->host, member->pid, "status");

		swapped += process_bytes(status, "VmSwap");
		resident += process_bytes(status, "RssAnon");
	}
	is_swapping = sample->major_faults >= LEAST_MAJOR_FAULTS;
	if (swapped >= LEAST_SWAPPED_BYTES && reaches(swapped, LEAST_SWAPPED, swapped + resident))
		rank_fails(
			check, str_fmt("%s in swap", size_round(swapped)),
			(struct diagnosis){ is_swapping ? IMPACT_SLOWS : IMPACT_ADVICE,
					    .problem = str_fmt("has %s of its memory in swap%s", size_round(swapped),
							       is_swapping ? ", and waits for it to be read back" : ""),
					    .fix = "give it more memory, or have it use less" });
	else if (sample->memory_fault)
		host_note_fault(check->host, "%s", sample->memory_fault);
	else
		rank_passes(check, "enough", NULL);
}

const struct setting supply_settings[] = {
	{
		JOB_CHECK("cpu_supply"),
		.key.help = "Whether, in a sample of a second, a rank's threads wait for a CPU for a third of the time "
			    "or more, "
			    "or a quota on its cgroup or on one above throttles them. The message gives the cause.",
		EACH_RANK(check_cpus),
		IF_WRONG(SLOWS, RELAUNCH),
	},
	{
		JOB_CHECK("memory_supply"),
		.key.help =
			"Whether, in the same sample, a rank swaps or waits for memory at a cgroup's limit; or "
			"whether a process has been killed at its job's limit. A page cache that fills the limit is "
			"no fault.",
		EACH_RANK(check_memory),
		IF_WRONG(SLOWS, RELAUNCH),
	},
	{},
};
