/* A process's resource limits, and the one that Slurm passes on to its jobs. */
#include <sys/auxv.h>
#include <sys/resource.h>

#include "host/job/cgroup.h"
#include "host/net/port.h"
#include "host/system/slurm.h"
#include "resources/limit.h"
#include "settings/job/ranks.h"
#include "settings/system/limits.h"
#include "util/number.h"

/* RDMA pins each buffer that it registers, and NCCL's come to hundreds of megabytes. */
#define LEAST_MEMLOCK ((uint64_t)1 << 30)

static bool has_rdma(struct host *host)
{
	VEC_EACH(port, ports_select(host, "rdma"))
		if (port->dir)
			return true;
	return false;
}

static const char *how_to_set_plainly(struct rank_check *check, const struct limit_type *type, struct limit own,
				      uint64_t wanted)
{
	uint64_t reachable = MIN(wanted, own.hard);
	const char *value = wanted == UNLIMITED ? "infinity" : number_format(wanted);

	VEC_EACH(cgroup, cgroup_names(check->host, check->pid))
		if (str_ends_with(cgroup, ".service"))
			return str_fmt("set %s=%s in %s, and restart that", type->directive, value, path_base(cgroup));
	if (reachable == wanted || (entry_is_auto(check->entry) && reachable >= LEAST_MEMLOCK))
		return str_fmt("start it with: prlimit --%s=%s: COMMAND", type->name,
			       reachable == UNLIMITED ? "unlimited" : number_format(reachable));
	return str_fmt("have root apply a profile with limits.%s%s, and start it from a new login", type->name,
		       type->resource == RLIMIT_MEMLOCK ? ", such as auto" : "");
}

static const char *how_to_set(struct rank_check *check, const struct limit_type *type, struct limit own,
			      uint64_t wanted)
{
	const char *value = wanted == UNLIMITED ? "-1" : number_format(wanted);
	bool is_memlock = type->resource == RLIMIT_MEMLOCK;
	bool is_slurmds = own.hard < MIN(wanted, LEAST_MEMLOCK); /* Slurm passes on only the soft limit. */

	return rank_fix(check, how_to_set_plainly(check, type, own, wanted),
			is_slurmds ? str_fmt("set services.slurmd.%s on the host, and restart slurmd", type->name) :
				     str_fmt("submit it with --propagate=NONE, or set PropagateResourceLimitsExcept=%s",
					     str_after(type->directive, "Limit")),
			str_fmt("set services.containerd.%s on the host, since a pod inherits it%s", type->name,
				is_memlock ?
					"; as root, the pod may instead add IPC_LOCK to securityContext.capabilities" :
					""),
			str_fmt("start the container with --ulimit %s=%s:%s", type->name, value, value));
}

/*
 * Whether the process has CAP_IPC_LOCK. With AT_SECURE, hosttune's own capabilities may come from its program file. A
 * job would lack those, so they do not count.
 */
static bool may_lock_all(const struct rank_check *check)
{
	return !(check->pid == PROCESS_SELF && getauxval(AT_SECURE)) &&
	       limits_may_lock_all(check->host, path_base(process_dir(check->pid)));
}

/* The soft limit is the one in effect. */
static void check_limit(struct rank_check *check)
{
	const struct entry *entry = check->entry;
	const struct limit_type *type = limit_type_of(entry);
	bool is_auto = entry_is_auto(entry);
	struct claim claim = { entry, .constraint = entry->constraint, .data = type };
	uint64_t wanted = is_auto ? UNLIMITED : number_or(constraint_solve(&entry->constraint, NULL).at[0], 0);
	struct limit own;
	const char *found;

	if (!limits_from_process(check->host, type, (unsigned)check->pid, &own))
		return;
	found = entry->key->type->show(number_format(own.soft));
	if (is_auto ? own.soft >= LEAST_MEMLOCK :
		      limit_holds(check->host, &claim, (struct limit){ own.soft, own.soft }))
		rank_passes(check, found, NULL);
	else if (is_auto && !has_rdma(check->host))
		rank_passes(check, found, "the host has no RDMA, so little is locked");
	else if (type->resource == RLIMIT_MEMLOCK && own.soft < wanted && may_lock_all(check))
		rank_passes(check, found, "the process has CAP_IPC_LOCK, so the limit does not hold it back");
	else
		rank_fails(check, found,
			   (struct diagnosis){ .problem = is_auto ? str_fmt("may lock only %s of memory, so RDMA "
									    "cannot register its buffers",
									    found) :
								    str_fmt("has a %s limit of %s", type->name, found),
					       .fix = how_to_set(check, type, own, wanted) });
}

/*
 * Adds the ids of Slurm's jobs on this host whose tasks have a low memlock limit, and lowers *least to the lowest limit
 * seen. Returns whether any Slurm job runs here.
 */
static bool find_short_jobs(struct host *host, struct strv *ids, uint64_t *least)
{
	bool some_run = false;

	VEC_EACH(process, jobs_processes(host)->all) {
		const char *id =
			owner_is_slurms(host, process->parent, "slurmstepd") ? owner_slurm_job(host, process) : NULL;
		struct limit own;

		if (!id || !limits_from_process(host, limit_type_find("memlock"), (unsigned)process->pid, &own))
			continue;
		some_run = true;
		*least = MIN(*least, own.soft);
		if (own.soft < LEAST_MEMLOCK)
			strv_add_once(ids, id);
	}
	return some_run;
}

static const struct process *find_slurmd(struct host *host)
{
	VEC_EACH(process, host_has(host, HAS_OUR_PROCESS) ? jobs_processes(host)->all : (struct processes){ 0 })
		if (owner_is_slurms(host, process, "slurmd"))
			return process;
	return NULL;
}

static void expand_slurm(struct expansion *expansion)
{
	struct host *host = expansion->host;
	bool is_asked = jobs_of(host)->is_all || jobs_of(host)->is_caller;
	const struct process *slurmd = is_asked ? find_slurmd(host) : NULL;
	struct slurm_memlock slurm = slurm_memlock_read(host, slurmd ? slurm_conf_of(host, slurmd->pid) : NULL);
	struct diagnosis diagnosis = { .subject = "Slurm",
				       .fix = str_also(slurm.cure, "then run scontrol reconfigure") };
	uint64_t least = UNLIMITED;
	struct strv ids = { 0 }, items = { 0 };
	bool is_harmless;

	if (slurmd && !slurm.path) {
		claim_finding(expansion,
			      finding_unknown("slurmd runs, but its slurm.conf is not found; link it into /etc/slurm"),
			      "");
		return;
	}
	if (!slurm.path || !is_asked) {
		claim_absent(expansion,
			     slurm.path ? "it is about the cluster, and not one job" : "there is no slurm.conf");
		return;
	}
	if (!slurm.place) {
		claim_finding(expansion, (struct finding){ .found = "slurmd's" }, "");
		return;
	}
	/* If every running job has enough, the limit on the submit hosts is evidently high enough. */
	is_harmless = (host_has(host, HAS_OUR_PROCESS) && find_short_jobs(host, &ids, &least) && ids.n == 0) ||
		      !has_rdma(host);
	strv_sort_numerically(ids);
	VEC_EACH(id, ids)
		VEC_PUSH(items, str_fmt("process.memlock job %s", id));
	diagnosis.explains = strv_words(items);
	diagnosis.impact = is_harmless ? IMPACT_ADVICE : IMPACT_BREAKS;
	diagnosis.problem = str_fmt("gives each job the limit on locked memory of the host that submitted it%s",
				    ids.n == 0 ? ", which is often too low for RDMA" :
						 str_fmt(", so job%s %s may lock only %s", ids.n > 1 ? "s" : "",
							 strv_some(ids), size_round(least)));
	claim_finding(expansion, finding_stated("the submit host's", diagnosis), "")->warn_only |= is_harmless;
}

#define OWN_LIMIT(limit, what, more) \
	EACH_RANK(check_limit), .key.pattern = "process." limit, .key.help = "A process's soft limit on " what "." more

const struct setting process_settings[] = {
	{
		OWN_LIMIT("memlock", "locked memory",
			  " auto asks for 1G or more, if the host has RDMA. CAP_IPC_LOCK lifts the limit."),
		.key.type = &type_size_limit,
		.key.choices = WORDS("auto"),
		.key.refuse = refuse_choice_among_others,
		IF_WRONG(BREAKS, RELAUNCH),
	},
	{ OWN_LIMIT("nofile", "open files", ""), .key.type = &type_count_limit, IF_WRONG(BREAKS, RELAUNCH) },
	{ OWN_LIMIT("nproc", "processes and threads", ""), .key.type = &type_count_limit, IF_WRONG(BREAKS, RELAUNCH) },
	{ OWN_LIMIT("core", "the size of a core dump", ""), .key.type = &type_size_limit, IF_WRONG(ADVICE, RELAUNCH) },
	{ OWN_LIMIT("stack", "the stack's size", ""), .key.type = &type_size_limit,
	  .key.discourage = discourage_unlimited_stack, IF_WRONG(BREAKS, RELAUNCH) },
	{
		.key.pattern = SETTING_SLURM_MEMLOCK,
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "Whether Slurm's jobs get slurmd's limit on locked memory. By default they get that of the "
			    "host that submitted them. That is only a warning on a host without RDMA, or while each "
			    "running job has enough.",
		CHECK_ROW,
		.expand = expand_slurm,
		NO_SURVEY("it is the cluster's, and not one host's"),
		IF_WRONG(BREAKS, EDIT),
	},
	{},
};
