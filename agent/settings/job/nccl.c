/* Whether a rank's NCCL variables suit the host. This file has the row, and checks the transports within a host. */
#include "settings/job/nccl.h"
#include "host/gpu/nvidia.h"
#include "host/system/launcher.h"
#include "util/number.h"
#include "util/utf8.h"

#define MAX_SHOWN 200

const char *nccl_shown(const char *text)
{
	return utf8_shorten(utf8_printable(text), MAX_SHOWN);
}

void nccl_fails(struct nccl_check *check, const struct nccl_variable *variable, enum impact impact,
		const char *consequence, const char *alternative)
{
	const char *found = str_fmt("%s=%s", variable->name, nccl_shown(variable->value));
	const char *line = variable->file ? str_fmt("line %u of %s", variable->line, nccl_shown(variable->file)) : NULL;
	const char *removal = line ? str_fmt("remove %s", line) : str_fmt("start it without %s", variable->name);

	rank_fails(check->rank, found,
		   (struct diagnosis){
			   check->is_alone ? IMPACT_ADVICE : impact, line ? REMEDY_EDIT : REMEDY_RELAUNCH,
			   str_fmt("has %s%s%s, %s", found, line ? " from " : "", str_or(line, ""), consequence),
			   alternative ? str_fmt("%s, or %s", alternative, removal) : removal });
}

static uint64_t launcher_count(struct strv variables, const char *const *names)
{
	FOREACH_WORD(name, names)
		if (environment_get(variables, name))
			return number_or(environment_get(variables, name), 0);
	return 0;
}

/*
 * Finds the job's GPUs, and whether the job spans hosts. It is taken to span hosts unless a launcher says otherwise.
 * Slurm's counts prove nothing, since Ray starts a step of its own on each host. Nor does a small WORLD_SIZE, which a
 * Kubernetes operator may have counted in pods.
 */
static void find_extent(struct nccl_check *check)
{
	const struct job *job = check->rank->rank->job;
	struct strv variables = process_variables(
		check->host, check->rank->pid,
		WORDS("WORLD_SIZE", "LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_*SIZE", "SLURM_JOB_NODELIST"));
	uint64_t world = launcher_count(variables, WORDS("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"));
	uint64_t local = launcher_count(variables, WORDS("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"));
	const char *hosts = environment_get(variables, "SLURM_JOB_NODELIST");
	struct map seen = { 0 };
	bool is_single;

	VEC_EACH(rank, job->ranks)
		VEC_EACH(gpu, rank->gpus)
			if (map_add(&seen, gpu->name))
				VEC_PUSH(check->gpus, gpu);
	is_single = job->ranks.n == 1 && check->gpus.n == 1 && world <= 1;
	check->is_on_one_host = local && world ? world <= local : hosts ? !strpbrk(hosts, ",[") : world == job->ranks.n;
	check->is_alone = is_single && check->is_on_one_host;
	/* With --pid, the other ranks on this host are not in sight. */
	if (check->gpus.n == 0 || local > job->ranks.n)
		check->gpus = pci_gpus(check->host);
	check->is_rccl = check->gpus.n > 0 && pci_vendor(check->host, check->gpus.at[0]) == PCI_VENDOR_AMD;
}

static enum truth gpus_reach_each_other(struct nccl_check *check)
{
	struct pci_device *first = check->gpus.at[0];
	enum truth truth = TRUTH_NO;

	if (!nvidia_is_gpu(check->host, first) || !host_has(check->host, HAS_NVML))
		return TRUTH_UNKNOWN;
	for (size_t i = 1; i < check->gpus.n; i++) {
		struct nvml_answer answer = nvml_ask(
			check->host, first, (struct nvml_question){ NVML_P2P, .peer = check->gpus.at[i]->address });

		if (answer.code != NVML_SUCCESS)
			truth = TRUTH_UNKNOWN;
		else if (answer.reaches_peer)
			return TRUTH_YES;
	}
	return truth;
}

static const struct nccl_variable *p2p_disabler(const struct nccl_check *check)
{
	const struct nccl_variable *disable = nccl_find(check->variables, "NCCL_P2P_DISABLE");
	const struct nccl_variable *level = nccl_find(check->variables, "NCCL_P2P_LEVEL");

	if (nccl_number(disable) == 1)
		return disable;
	return level && (streq(level->value, "LOC") || (level->value[0] == '0' && nccl_number(level) == 0)) ? level :
													      NULL;
}

static void check_within_host(struct nccl_check *check)
{
	const struct nccl_variable *p2p = p2p_disabler(check), *shm = nccl_find(check->variables, "NCCL_SHM_DISABLE");
	enum truth has_p2p;

	if (check->gpus.n < 2 || (!p2p && nccl_number(shm) != 1))
		return;
	has_p2p = gpus_reach_each_other(check);
	if (p2p && has_p2p != TRUTH_NO)
		nccl_fails(check, p2p, has_p2p == TRUTH_YES ? IMPACT_SLOWS : IMPACT_ADVICE,
			   "so its GPUs exchange data through the host's memory, and not directly", NULL);
	/* NCCL needs shared memory only between GPUs that do not reach each other. */
	if (nccl_number(shm) == 1 && (p2p || has_p2p == TRUTH_NO))
		nccl_fails(check, shm, IMPACT_SLOWS, "so GPUs within the host exchange data through the network", NULL);
}

/*
 * Looks for a carriage return at the end of a value. A number still parses with one after it, but a name then matches
 * nothing, so only the variables that hold names are checked.
 */
static void check_line_ends(struct nccl_check *check)
{
	VEC_FOREACH(variable, check->variables) {
		if (!variable->had_return ||
		    !str_in(variable->name, WORDS("NCCL_NET", "NCCL_IB_HCA", "NCCL_SOCKET_IFNAME", "NCCL_TOPO_FILE")))
			continue;
		nccl_fails(check, variable, IMPACT_ADVICE,
			   "which ends in a carriage return that NCCL before 2.30 takes for a part of the value",
			   str_fmt("run dos2unix on %s", nccl_shown(variable->file)));
		return;
	}
}

/*
 * If a read has failed in one part of the check, replaces that part's findings with an unknown one, and returns false.
 * The findings of the earlier parts stand.
 */
static bool settle(struct rank_check *rank, size_t earlier_findings)
{
	const char *fault = host_take_fault(rank->host);

	if (fault) {
		rank->findings.n = earlier_findings;
		VEC_PUSH(rank->findings, finding_unknown(fault));
	}
	return !fault;
}

static void check_nccl(struct rank_check *rank)
{
	static void (*const parts[])(struct nccl_check *) = {
		nccl_check_interfaces, nccl_check_rdma, check_within_host, nccl_check_topology, check_line_ends,
	};
	struct nccl_check check = { rank, rank->host };
	struct strv names = { 0 };

	if (!process_responds(rank->host, rank->rank->process))
		return;
	check.view = view_of(rank->host, rank->pid, &jobs_of(rank->host)->files);
	find_extent(&check);
	if (rank->host->fault)
		return;
	check.variables = nccl_variables_read(&check.view, check.is_rccl);
	check.has_all_variables = settle(rank, 0);
	for (size_t i = 0; i < ELEMENTSOF(parts); i++) {
		size_t earlier_findings = rank->findings.n;

		parts[i](&check);
		settle(rank, earlier_findings);
	}
	VEC_FOREACH(variable, check.variables)
		VEC_PUSH(names, variable->name);
	if (rank->findings.n == 0)
		rank_passes(rank, names.n ? strv_join(names, ", ") : "defaults", NULL);
}

const struct setting nccl_settings[] = {
	{
		JOB_CHECK("nccl"),
		.key.help = "Whether a rank's environment or nccl.conf turns off a transport that the host has, names "
			    "adapters or interfaces that are absent or down, or names a topology file that is missing "
			    "or disagrees with the host.",
		EACH_RANK(check_nccl),
		IF_WRONG(SLOWS, RELAUNCH),
	},
	{},
};
