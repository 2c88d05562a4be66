#include "host/job/find_ranks.h"

/*
 * A rank often has a stray context on the first GPU. So it counts as working on a GPU only if it holds there at least a
 * quarter of what it holds on its fullest GPU.
 */
#define LEAST_PART_OF_GPU_MEMORY 4
#define MOST_OF_A_SHELL ((uint64_t)2 << 20)
#define LEAST_OF_A_WORKER ((uint64_t)32 << 20)
#define HELPERS_PART 8

static struct pci_list gpus_of(pid_t pid, const struct gpu_users *users)
{
	struct pci_list gpus = { 0 };
	struct map seen = { 0 };
	uint64_t most = 0;

	VEC_FOREACH(user, users->list)
		most = user->pid == pid ? MAX(most, user->bytes) : most;
	VEC_FOREACH(user, users->list)
		if (user->pid == pid && user->bytes >= most / LEAST_PART_OF_GPU_MEMORY &&
		    map_add(&seen, user->gpu->name))
			VEC_PUSH(gpus, user->gpu);
	return gpus;
}

struct ranks ranks_listed(struct processes among, const struct gpu_users *users)
{
	struct ranks ranks = { 0 };

	VEC_EACH(process, among) {
		struct pci_list gpus = gpus_of(process->pid, users);

		/* MPS's server and the monitors serve all jobs, and belong to none. */
		if (gpus.n > 0 && !str_in(process->name, WORDS("nvidia-cuda-mps", "nv-hostengine", "dcgm-exporter")))
			VEC_PUSH(ranks, NEW_FROM(struct rank, process, .gpus = gpus));
	}
	return ranks;
}

/* The anonymous memory of a chosen process, and that of its largest descendant. These are kept in a map by PID. */
struct size {
	uint64_t own, most_below;
};

static struct size *size_of(const struct map *sizes, const struct process *process)
{
	return process ? map_get(sizes, str_fmt("%d", process->pid)) : NULL;
}

static void descend(const struct map *sizes, struct process *process, struct processes *workers)
{
	const struct size *size = size_of(sizes, process);

	/* srun's tasks run below Slurm's daemon. */
	if (!size || streq(process->name, "srun"))
		return;
	if (process->children.n == 0 || (size->own > MOST_OF_A_SHELL && size->own >= size->most_below / 2)) {
		VEC_PUSH(*workers, process);
		return;
	}
	VEC_EACH(child, process->children)
		descend(sizes, child, workers);
}

/* Unless devices are given, use the GPUs of the nearest ancestor that has any, as for a data loader's worker. */
static struct rank *guessed_rank(struct process *process, const struct gpu_users *users, struct pci_list devices)
{
	for (const struct process *above = process; above && devices.n == 0; above = above->parent)
		devices = gpus_of(above->pid, users);
	return NEW_FROM(struct rank, process, .gpus = devices);
}

struct ranks ranks_guessed(struct host *host, struct processes among, const struct gpu_users *users,
			   struct pci_list devices)
{
	struct processes workers = { 0 };
	struct ranks ranks = { 0 };
	struct map sizes = { 0 };
	uint64_t most = 0;

	VEC_EACH(process, among)
		map_set(&sizes, str_fmt("%d", process->pid),
			NEW_FROM(struct size, process_bytes(process_file(host, process->pid, "status"), "RssAnon")));
	VEC_EACH(process, among) {
		uint64_t own = size_of(&sizes, process)->own;

		for (const struct process *above = process->parent; size_of(&sizes, above); above = above->parent)
			size_of(&sizes, above)->most_below = MAX(size_of(&sizes, above)->most_below, own);
	}
	VEC_EACH(process, among)
		if (!size_of(&sizes, process->parent))
			descend(&sizes, process, &workers);
	VEC_EACH(process, workers)
		most = MAX(most, size_of(&sizes, process)->own);
	VEC_EACH(process, workers)
		if (most < LEAST_OF_A_WORKER || size_of(&sizes, process)->own >= most / HELPERS_PART)
			VEC_PUSH(ranks, guessed_rank(process, users, devices));
	return ranks;
}

void ranks_find_members(struct ranks ranks)
{
	struct map taken = { 0 };

	VEC_EACH(rank, ranks)
		map_add(&taken, str_fmt("%d", rank->process->pid));
	VEC_EACH(rank, ranks) {
		VEC_PUSH(rank->members, rank->process);
		for (size_t i = 0; i < rank->members.n; i++)
			VEC_EACH(child, rank->members.at[i]->children)
				if (map_add(&taken, str_fmt("%d", child->pid)))
					VEC_PUSH(rank->members, child);
	}
}
