/* Which node and CPUs a function is beside. */
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/pci/pci.h"
#include "util/number.h"

static int reported_node(struct host *host, const struct pci_device *device)
{
	const char *text = str_or(fs_attribute(host, device->dir, "numa_node"), "-1");
	uint64_t node = number_or(text, UINT64_MAX);

	if (node > CPUSET_MAX && !streq(text, "-1"))
		host_note_fault(host, "%s/numa_node does not hold a node's number", device->dir);
	return node <= CPUSET_MAX ? (int)node : -1;
}

/* Returns the online CPUs that the firmware puts beside the device, or all of them if it does not say. */
static struct cpuset local_cpus(struct host *host, const struct pci_device *device)
{
	const struct node *node;
	struct cpuset local;

	if (cpus_read(host, device->dir, "local_cpulist", "local_cpus", &local))
		return cpuset_and(local, cpus_online(host));
	node = nodes_find(host, reported_node(host, device));
	return node ? node->cpus : cpus_online(host);
}

int pci_node(struct host *host, const struct pci_device *device)
{
	int reported = reported_node(host, device);
	struct cpuset local;

	if (reported >= 0 || fs_exists(host, str_fmt("%s/numa_node", device->dir)))
		return reported;
	local = local_cpus(host, device);
	VEC_FOREACH(node, nodes_list(host))
		if (!cpuset_is_empty(local) && cpuset_within(local, node->cpus))
			return (int)node->id;
	return -1;
}

struct cpuset pci_nearest_cpus(struct host *host, const struct pci_device *device, struct cpuset among)
{
	struct cpuset cpus = cpuset_and(local_cpus(host, device), among);
	const struct node *node;

	if (!cpuset_is_empty(cpus))
		return cpus;
	node = nodes_find(host, pci_node(host, device));
	if (node)
		cpus = nodes_nearest_cpus(host, node, among);
	return cpuset_is_empty(cpus) ? among : cpus;
}
