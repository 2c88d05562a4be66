/* Whether a rank's CPUs and memory are beside its GPU. */
#include <inttypes.h>

#include "host/cpu/cpus.h"
#include "host/job/cgroup.h"
#include "host/job/placement.h"
#include "host/system/usage.h"
#include "settings/job/ranks.h"
#include "util/number.h"

/* The firmware rates another socket at this distance or more, and the other nodes of the same socket at less. */
#define REMOTE_DISTANCE 20
/* This is above half, since memory that is interleaved on purpose is half remote. */
#define MOST_REMOTE_PER_CENT 60
#define LEAST_MEMORY ((uint64_t)16 << 20)

/* A rank's neighbourhood is the CPUs and nodes that are near its GPUs. */
struct neighbourhood {
	struct cpuset cpus;                      /* beside any of the rank's GPUs */
	struct cpuset nodes;                     /* of those CPUs */
	struct cpuset socket_cpus, socket_nodes; /* the same, with the rest of their sockets */
	const char *noun;
};

static void widen_to_sockets(struct host *host, struct neighbourhood *near)
{
	VEC_FOREACH(node, nodes_list(host)) {
		if (cpuset_is_empty(cpuset_and(node->cpus, near->cpus)))
			continue;
		cpuset_add(&near->nodes, node->id);
		VEC_FOREACH(other, nodes_list(host)) {
			if (other != node && nodes_distance(host, node, other) >= REMOTE_DISTANCE)
				continue;
			cpuset_add(&near->socket_nodes, other->id);
			near->socket_cpus = cpuset_or(near->socket_cpus, other->cpus);
		}
	}
}

/* Returns false if there is nothing to judge, after adding a finding that says why. */
static bool find_neighbourhood(struct rank_check *check, struct neighbourhood *ret)
{
	struct pci_list gpus = check->rank->gpus;
	struct host *host = check->host;
	size_t with_cpus = 0;

	*ret = (struct neighbourhood){ .noun = gpus.n && pci_is_gpu(host, gpus.at[0]) ? "GPU" : "device" };
	VEC_FOREACH(node, nodes_list(host))
		with_cpus += !cpuset_is_empty(node->cpus);
	if (with_cpus <= 1) {
		rank_passes(check, NULL, "the host has one node, so all is local");
		return false;
	}
	if (gpus.n == 0 && jobs_of(host)->unseen)
		host_note_fault(host, "%s", jobs_of(host)->unseen);
	if (gpus.n == 0) {
		rank_is_skipped(check, "no driver lists it on a GPU; say what it works with by --gpu or --device");
		if (pci_gpus(host).n > 0)
			check->findings.at[0].warning = "where it runs was not judged, since no driver lists it on a "
							"GPU; if it works with one, add --gpu N";
	}
	VEC_EACH(gpu, gpus) {
		if (pci_node(host, gpu) < 0) {
			rank_is_skipped(check,
					str_fmt("the firmware does not say which node %s is on", pci_title(host, gpu)));
			return false;
		}
		ret->cpus = cpuset_or(ret->cpus, pci_nearest_cpus(host, gpu, cpus_online(host)));
	}
	widen_to_sockets(host, ret);
	return gpus.n > 0;
}

/*
 * Returns the variables that the rank's launcher has set, joined in one text. Returns NULL if they cannot be read,
 * which does not make the rank unknown.
 */
static const char *launched_with(struct host *host, const struct rank *rank)
{
	const char *earlier = host_swap_fault(host, NULL), *variables = NULL;

	if (process_responds(host, rank->process))
		variables = strv_join(process_variables(host, rank->process->pid,
							WORDS("*LOCAL_RANK*", "*LOCALRANKID", "*_LOCAL_ID",
							      "SLURM_LOCALID", "TORCHELASTIC_RUN_ID")),
				      " ");
	return host_swap_fault(host, earlier) ? NULL : variables;
}

/*
 * Returns how to bind each rank of the job. hosttune exec needs a launcher that gives each rank a number of its own.
 * Ranks that a program has spawned itself have no such number, and all show the same variables.
 */
static const char *start_each_bound(struct rank_check *check)
{
	struct ranks ranks = check->rank->job->ranks;
	const char *first = launched_with(check->host, ranks.at[0]);

	if (first && strstr(first, "TORCHELASTIC_RUN_ID="))
		return "start it with: torchrun ... --no-python hosttune exec --gpu local-rank -- python SCRIPT";
	if (first && ranks.n > 1 && streq(first, launched_with(check->host, ranks.at[1])))
		return "have each rank bind itself, at its start, to the CPUs that hosttune topology lists for its GPU";
	return "start each rank with: hosttune exec --gpu local-rank -- COMMAND";
}

static const char *start_bound(struct rank_check *check)
{
	const struct rank *rank = check->rank;
	bool is_contained = rank->job->owner.kind == JOB_POD || rank->job->owner.kind == JOB_CONTAINER;
	struct strv numbers = { 0 };

	if (!pci_is_gpu(check->host, rank->gpus.at[0]))
		return str_fmt("start it with: hosttune exec --device %s -- COMMAND", rank->gpus.at[0]->name);
	if (rank->job->ranks.n > 1 || rank->job->owner.kind == JOB_SLURM)
		return start_each_bound(check);
	/* A container numbers the GPUs that it was given from 0. */
	VEC_EACH(gpu, rank->gpus)
		VEC_PUSH(numbers, is_contained ? "N" : number_format((uint64_t)pci_gpu_index(check->host, gpu)));
	return str_fmt("start it with: hosttune exec --gpu %s -- COMMAND", strv_join(numbers, ","));
}

static struct diagnosis kept_away(struct rank_check *check, struct cpuset allowed, const char *cgroup,
				  struct cpuset beside, const char *noun)
{
	return (struct diagnosis){
		.problem = str_fmt("is kept from %s, beside its %s, by the cpuset %s, which has only %s",
				   cpus_in_words(beside), noun, cgroup, cpuset_format(allowed)),
		.fix = rank_fix(check,
				str_fmt("add %s to that cpuset: systemd's AllowedCPUs=, or its cpuset.cpus",
					cpus_in_words(beside)),
				"submit it with --gres-flags=enforce-binding",
				"set the kubelet's topologyManagerPolicy to restricted",
				str_fmt("start the container with --cpuset-cpus=%s",
					cpuset_format(cpuset_or(allowed, beside)))),
	};
}

/* Returns the CPUs beside each of the rank's GPUs that has none of the given CPUs beside it. */
static struct cpuset missed_cpus(struct rank_check *check, struct cpuset own)
{
	struct cpuset missed = { 0 };

	VEC_EACH(gpu, check->rank->gpus) {
		struct cpuset beside = pci_nearest_cpus(check->host, gpu, cpus_online(check->host));

		if (cpuset_is_empty(cpuset_and(own, beside)))
			missed = cpuset_or(missed, beside);
	}
	return missed;
}

static struct diagnosis bound_far_away(struct rank_check *check, struct cpuset own, struct cpuset missed,
				       const char *noun)
{
	struct neighbourhood near = { own };
	const char *cgroup,
		*unbind = check->rank->job->owner.kind == JOB_SLURM ? "give srun --cpu-bind=none" : "drop that binding";
	struct cpuset allowed = rank_cpuset(check, &cgroup), barred = missed_cpus(check, allowed);
	struct diagnosis diagnosis = {
		.problem = str_fmt("is bound to %s, but its %s is beside %s", cpus_in_words(own), noun,
				   cpus_in_words(missed)),
		.fix = str_fmt("%s, and %s", unbind, start_bound(check)),
	};
	const char **follows = NEW_ARRAY(const char *, 2);

	if (!cpuset_is_empty(barred))
		diagnosis = kept_away(check, allowed, cgroup, barred, noun);
	widen_to_sockets(check->host, &near);
	diagnosis.impact = cpuset_within(missed, near.socket_cpus) ? IMPACT_ADVICE : IMPACT_SLOWS;
	/* The rank's memory is then far away for the same reason, so this item explains that one. */
	follows[0] = str_fmt("process.memory_locality %s", check->rank->job->owner.title);
	diagnosis.explains = diagnosis.impact == IMPACT_SLOWS ? follows : NULL;
	return diagnosis;
}

/* Only the main thread is judged. It launches the GPU's work, and each thread or worker inherits its CPUs. */
static void check_cpus(struct rank_check *check)
{
	struct neighbourhood near;
	struct cpuset own, missed;

	if (!find_neighbourhood(check, &near) || !process_cpus(check->host, check->pid, NULL, &own))
		return;
	own = cpuset_and(own, cpus_online(check->host));
	missed = missed_cpus(check, own);
	if (!cpuset_is_empty(missed))
		rank_fails(check, cpuset_format(own), bound_far_away(check, own, missed, near.noun));
	else if (!cpuset_within(own, near.socket_cpus))
		rank_fails(check, cpuset_format(own),
			   (struct diagnosis){
				   IMPACT_ADVICE, .fix = start_bound(check),
				   .problem = str_fmt("is not bound beside its %s, so it may run on the far socket",
						      near.noun) });
	else
		rank_passes(check, cpuset_format(own), NULL);
}

static bool has_memory(struct host *host, struct cpuset nodes)
{
	uint64_t bytes;

	VEC_FOREACH(node, nodes_list(host))
		if (cpuset_has(nodes, node->id) && (!meminfo_bytes(host, node->dir, "MemTotal", &bytes) || bytes > 0))
			return true;
	return false;
}

/*
 * An unbound rank's memory lies wherever the rank happened to run. So its remote memory is only advice, as being
 * unbound is.
 */
static struct diagnosis remote_memory(struct rank_check *check, const struct neighbourhood *near)
{
	const char *list = process_status(check->host, check->pid, "Mems_allowed_list"),
		   *nodes = cpuset_format(near->nodes);
	struct cpuset own = { 0 }, allowed;

	if (list && cpuset_parse_list(list, &allowed) && cpuset_is_empty(cpuset_and(allowed, near->socket_nodes)))
		return (struct diagnosis){
			.fix = str_fmt("add node %s to its cpuset: systemd's AllowedMemoryNodes=, or its cpuset.mems",
				       nodes)
		};
	process_cpus(check->host, check->pid, NULL, &own);
	own = cpuset_and(own, cpus_online(check->host));
	return (struct diagnosis){ cpuset_within(own, near->socket_cpus) ||
						   cpuset_is_empty(cpuset_and(own, near->cpus)) ?
					   IMPACT_SLOWS :
					   IMPACT_ADVICE,
				   .fix = str_fmt("have it bound before it allocates, with no numactl --membind; so %s",
						  start_bound(check)) };
}

static void check_memory(struct rank_check *check)
{
	const struct placement *placement;
	struct cpuset remote_nodes = { 0 };
	struct neighbourhood near;
	struct diagnosis diagnosis;
	uint64_t remote = 0, per_cent;
	const char *found;

	if (!find_neighbourhood(check, &near))
		return;
	if (!has_memory(check->host, near.socket_nodes)) {
		rank_is_skipped(check, str_fmt("the node of its %s has no memory", near.noun));
		return;
	}
	placement = placement_of(check->host, check->rank);
	if (!placement)
		return;
	VEC_FOREACH(share, placement->shares) {
		if (cpuset_has(near.socket_nodes, share->node) || share->bytes == 0)
			continue;
		remote += share->bytes;
		cpuset_add(&remote_nodes, share->node);
	}
	per_cent = remote * 100 / MAX(placement->bytes, 1);
	found = str_fmt("%" PRIu64 "%% remote", per_cent);
	if (placement->bytes < LEAST_MEMORY || per_cent <= MOST_REMOTE_PER_CENT) {
		rank_passes(check, found,
			    placement->bytes < LEAST_MEMORY ? "it has too little memory for that to matter" : NULL);
		return;
	}
	diagnosis = remote_memory(check, &near);
	diagnosis.problem = str_fmt("has %" PRIu64 "%% of its %s of memory on node %s, far from its %s on node %s",
				    per_cent, size_round(placement->bytes), cpuset_format(remote_nodes), near.noun,
				    cpuset_format(near.nodes));
	rank_fails(check, found, diagnosis);
}

const struct setting locality_settings[] = {
	{
		JOB_CHECK("cpu_locality"),
		.key.help =
			"Whether each rank's main thread may run on a CPU beside its GPU. A rank that may also run on "
			"another socket, or only on another node of the GPU's own socket, is a warning.",
		EACH_RANK(check_cpus),
		IF_WRONG(SLOWS, RELAUNCH),
	},
	{
		JOB_CHECK("memory_locality"),
		.key.help =
			"Whether over 60% of a rank's own resident memory is on another socket than its GPU. Files, "
			"and pinned and shared memory, are not counted. For a rank that is not bound, it is a warning.",
		EACH_RANK(check_memory),
		IF_WRONG(SLOWS, RELAUNCH),
	},
	{},
};
