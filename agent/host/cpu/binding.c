#include "host/cpu/binding.h"

#include <errno.h>
#include <numa.h>
#include <numaif.h>

#include "host/cpu/cpus.h"

#define UNBOUND "; running unbound"

static void bitmask_freep(struct bitmask **mask)
{
	numa_bitmask_free(*mask);
}

struct cpuset binding_own_cpus(void)
{
	CLEANUP(bitmask_freep) struct bitmask *mask = numa_allocate_cpumask();
	struct cpuset cpus = { 0 };

	if (numa_sched_getaffinity(0, mask) >= 0)
		for (unsigned bit = 0; bit < mask->size && bit <= CPUSET_MAX; bit++)
			if (numa_bitmask_isbitset(mask, bit))
				cpuset_add(&cpus, bit);
	return cpus;
}

int bind_to_cpus(struct cpuset cpus)
{
	CLEANUP(bitmask_freep) struct bitmask *mask = numa_allocate_cpumask();

	CPUSET_FOREACH(cpu, cpus)
		numa_bitmask_setbit(mask, (unsigned)cpu);
	return numa_sched_setaffinity(0, mask) < 0 ? -errno : 0;
}

int bind_memory(void *start, size_t size, unsigned node)
{
	CLEANUP(bitmask_freep) struct bitmask *mask = numa_allocate_nodemask();

	numa_bitmask_setbit(mask, node);
	return mbind(start, size, MPOL_PREFERRED, mask->maskp, mask->size + 1, 0) < 0 ? -errno : 0;
}

int binding_node_of(void *address)
{
	int node = 0;

	return get_mempolicy(&node, NULL, 0, address, MPOL_F_NODE | MPOL_F_ADDR) < 0 ? -errno : node;
}

/* Returns NULL, or why it could not. */
static const char *prefer_memory(unsigned node)
{
	CLEANUP(bitmask_freep) struct bitmask *mask = numa_allocate_nodemask();
	int policy = MPOL_DEFAULT;

	numa_bitmask_setbit(mask, node);
	if (get_mempolicy(&policy, NULL, 0, NULL, 0) == 0 && policy == MPOL_BIND)
		return "this process is already bound to certain nodes' memory, and stays so";
	if (set_mempolicy(MPOL_PREFERRED, mask->maskp, mask->size + 1) == 0)
		return NULL;
	return str_fmt("cannot prefer the memory of node %u: %s", node,
		       errno == EINVAL ? "it has none, or the cpuset excludes it" : errno_text(errno));
}

static struct cpuset nodes_of(struct host *host, struct cpuset cpus)
{
	struct cpuset ids = { 0 };

	VEC_FOREACH(node, nodes_list(host))
		if (!cpuset_is_empty(cpuset_and(node->cpus, cpus)))
			cpuset_add(&ids, node->id);
	return ids;
}

/* Binds to the local CPUs that this process may use, and to their node's memory. Returns why it could not, or NULL. */
static const char *bind_within(struct host *host, struct cpuset local)
{
	struct cpuset own = binding_own_cpus(), cpus = cpuset_and(local, own), nodes = nodes_of(host, cpus);
	int r;

	if (cpuset_is_empty(cpus))
		return str_fmt("this process may use CPUs %s, and none of the local ones, %s" UNBOUND,
			       cpuset_format(own), cpuset_format(local));
	r = bind_to_cpus(cpus);
	if (r < 0)
		return str_fmt("cannot bind to CPUs: %s" UNBOUND, errno_text(r));
	/* Over several nodes the default, to allocate where a thread runs, is already the best. */
	return cpuset_count(nodes) == 1 ? prefer_memory(cpuset_nth(nodes, 0)) : NULL;
}

const char *bind_beside(struct host *host, struct pci_list devices)
{
	struct cpuset local = { 0 }, nodes;
	const char *problem = NULL;

	if (nodes_list(host).n <= 1 && !host->fault) /* everything is local */
		return NULL;
	VEC_EACH(device, devices) {
		if (pci_node(host, device) < 0)
			problem = str_fmt("the node of %s is not known" UNBOUND, device->name);
		local = cpuset_or(local, pci_nearest_cpus(host, device, cpus_online(host)));
	}
	nodes = nodes_of(host, local);
	if (host->fault)
		problem = str_fmt("%s" UNBOUND, host_take_fault(host));
	if (!problem)
		problem = bind_within(host, local);
	if (!problem && cpuset_count(nodes) > 1)
		return str_fmt("those devices span nodes %s; one process for each would keep its memory local",
			       cpuset_format(nodes));
	return problem;
}
