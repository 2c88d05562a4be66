/*
 * Whether NCCL's topology file describes this host. NCCL believes the file, detects what the file leaves out, and drops
 * the file's devices that the host lacks. So a file may be partial, and may invent switches.
 */
#include "host/cpu/cpus.h"
#include "host/job/nccl_topology.h"
#include "host/system/facts.h"
#include "settings/job/nccl.h"

#define DEFAULT_FILE "/var/run/nvidia-topologyd/virtualTopology.xml"
#define NCCL_FORMAT 1
#define RCCL_FORMAT 2

struct flaw {
	unsigned line;
	const char *what; /* NULL if there is none */
};

static struct pci_device *on_host(struct host *host, const struct nccl_gpu *gpu)
{
	struct pci_device *device = pci_find(host, pci_address_format(gpu->address));

	return device && pci_is_gpu(host, device) ? device : NULL;
}

/*
 * Whether the host's own word on the GPUs' nodes can be trusted. A hypervisor often hides or invents those nodes, and
 * some firmware puts all GPUs on one node. The topology file is there to correct that.
 */
static bool knows_gpu_nodes(struct host *host)
{
	struct pci_list gpus = pci_gpus(host);
	bool vary = false;

	VEC_EACH(gpu, gpus)
		vary |= pci_node(host, gpu) != pci_node(host, gpus.at[0]);
	return vary && !streq(facts_get(host, "virtual"), "true");
}

static const char *mask_in_words(struct cpuset cpus)
{
	return cpuset_is_empty(cpus) ? "no CPU" : nccl_shown(cpus_in_words(cpus));
}

static struct flaw judge_socket(struct host *host, const struct nccl_socket *socket)
{
	const struct node *node = nodes_find(host, socket->node);
	struct cpuset cpus = socket->has_cpus ? cpuset_and(socket->cpus, cpus_online(host)) :
			     node             ? node->cpus :
						socket->cpus;
	struct flaw misplaced = { 0 };
	bool suits_a_gpu = false;

	VEC_FOREACH(entry, socket->gpus) {
		struct pci_device *gpu = on_host(host, entry);
		const struct node *near = gpu ? nodes_find(host, pci_node(host, gpu)) : NULL;

		if (!near || cpuset_is_empty(near->cpus))
			continue;
		if (!cpuset_is_empty(cpuset_and(cpus, near->cpus)))
			suits_a_gpu = true;
		else if (!misplaced.what && !cpuset_is_empty(cpus) && knows_gpu_nodes(host))
			misplaced = (struct flaw){ entry->line, str_fmt("puts %s beside %s, but it is beside %s",
									pci_title(host, gpu), mask_in_words(cpus),
									cpus_in_words(near->cpus)) };
	}
	/*
	 * If a socket has several nodes, a file that lists whole sockets numbers them differently from the kernel. That
	 * does no harm, so the number is not checked once the CPUs suit one of the socket's GPUs.
	 */
	if (socket->has_cpus && !suits_a_gpu && node && !cpuset_is_empty(node->cpus) &&
	    cpuset_count(cpuset_and(cpus, node->cpus)) * 2 < MAX(MIN(cpuset_count(cpus), cpuset_count(node->cpus)), 1))
		return (struct flaw){ socket->line, str_fmt("gives node %u %s, but it has %s", node->id,
							    mask_in_words(socket->cpus), cpus_in_words(node->cpus)) };
	return misplaced;
}

static struct flaw find_flaw(struct host *host, const struct nccl_topology *topology)
{
	const struct nccl_gpu *first = NULL;
	bool has_ours = false;

	VEC_FOREACH(socket, topology->sockets)
		VEC_FOREACH(gpu, socket->gpus) {
			first = first ? first : gpu;
			has_ours |= on_host(host, gpu) != NULL;
		}
	if (first && !has_ours && pci_gpus(host).n > 0)
		return (struct flaw){ first->line, str_fmt("has a GPU at %s, but this host has none of the file's GPUs",
							   pci_address_format(first->address)) };
	VEC_FOREACH(socket, topology->sockets) {
		struct flaw flaw = nodes_list(host).n > 1 ? judge_socket(host, socket) : (struct flaw){ 0 };

		if (flaw.what)
			return flaw;
	}
	return (struct flaw){ 0 };
}

void nccl_check_topology(struct nccl_check *check)
{
	const struct nccl_variable *variable = nccl_find(check->variables, "NCCL_TOPO_FILE");
	const char *path = variable ? variable->value : DEFAULT_FILE;
	struct nccl_topology topology;
	const struct buf *content;
	enum impact impact;
	struct flaw flaw;

	/* AWS's plugin passes on a file that it has made itself as /proc/self/fd/N. */
	if (!*path || str_after(path, "/proc/self/") || str_after(path, "/dev/fd/") ||
	    (!variable && !check->has_all_variables))
		return;
	content = view_read(&check->view, path);
	if (!content && variable)
		nccl_fails(check, variable, IMPACT_SLOWS, "but sees no such file, so NCCL goes without it",
			   "put the file where the job sees it");
	if (!content)
		return;
	topology = nccl_topology_parse(content->text, content->length, check->is_rccl ? RCCL_FORMAT : NCCL_FORMAT);
	impact = check->is_alone ? IMPACT_ADVICE : topology.error ? IMPACT_BREAKS : IMPACT_SLOWS;
	flaw = topology.error ?
		       (struct flaw){ topology.line, str_fmt("keeps NCCL from starting: %s", topology.error) } :
		       find_flaw(check->host, &topology);
	path = nccl_shown(path);
	if (flaw.what)
		rank_fails(check->rank, str_fmt("%s:%u", path, flaw.line),
			   (struct diagnosis){ impact, REMEDY_EDIT,
					       str_fmt("has the topology file %s%s, whose line %u %s", path,
						       variable ? " (NCCL_TOPO_FILE)" : "", flaw.line, flaw.what),
					       str_fmt("correct line %u of %s, or use the file for this kind of host",
						       flaw.line, path) });
}
