#include "host/pci/topology.h"
#include "host/cpu/cpus.h"
#include "host/gpu/nvidia.h"

/* A switch is two bridges deep: its upstream port, and the downstream port that a device hangs on. */
#define ONE_SWITCH 1

static bool share_root_bus(const struct endpoint *a, const struct endpoint *b)
{
	const struct pci_device *top_a = a->ports.n ? a->ports.at[a->ports.n - 1] : a->device;
	const struct pci_device *top_b = b->ports.n ? b->ports.at[b->ports.n - 1] : b->device;

	return top_a->address.domain == top_b->address.domain && top_a->address.bus == top_b->address.bus;
}

static enum route topology_route(const struct endpoint *a, const struct endpoint *b)
{
	if (a == b)
		return ROUTE_SELF;
	for (size_t i = 0; i < a->ports.n; i++)
		for (size_t j = 0; j < b->ports.n; j++)
			if (a->ports.at[i] == b->ports.at[j])
				return i <= ONE_SWITCH && j <= ONE_SWITCH ? ROUTE_PIX : ROUTE_PXB;
	if (share_root_bus(a, b))
		return ROUTE_PHB;
	return a->node >= 0 && a->node == b->node ? ROUTE_NODE : ROUTE_SYS;
}

static bool leads_to(const struct nvml_link_end *end, const struct pci_device *device)
{
	return end->kind == NVML_END_DEVICE && pci_address_order(end->device) == pci_address_order(device->address);
}

/* How many of the GPU's NVLinks lead to that device or, for NULL, to a switch. */
static unsigned links_to(const struct endpoint *gpu, const struct pci_device *device)
{
	unsigned count = 0;

	for (size_t i = 0; gpu->nvlinks && i < NVML_MAX_LINKS; i++)
		count += device ? leads_to(&gpu->nvlinks[i], device) : gpu->nvlinks[i].kind == NVML_END_SWITCH;
	return count;
}

const char *topology_cell(const struct endpoint *a, const struct endpoint *b)
{
	unsigned links = links_to(a, b->device) + MIN(links_to(a, NULL), links_to(b, NULL));

	return links && a != b ? str_fmt("NV%u", links) :
				 WORDS("X", "PIX", "PXB", "PHB", "NODE", "SYS")[topology_route(a, b)];
}

static void add_endpoint(struct host *host, struct topology *topology, struct pci_device *device, unsigned index)
{
	struct endpoint *endpoint = NEW_FROM(struct endpoint, device, .index = index,
					     .is_gpu = pci_is_gpu(host, device), .node = pci_node(host, device));
	struct strv netdevs = endpoint->is_gpu ? (struct strv){ 0 } : pci_netdevs(host, device);
	struct nodes nodes = nodes_list(host);

	endpoint->label = str_fmt("%s%u", endpoint->is_gpu ? "GPU" : "NIC", index);
	endpoint->is_rdma = pci_is_rdma(host, device);
	endpoint->manages_switches = pci_manages_switches(host, device);
	if (endpoint->node < 0 && nodes.n <= 1) /* there is nowhere else */
		endpoint->node = nodes.n ? (int)nodes.at[0].id : 0;
	endpoint->cpus = pci_nearest_cpus(host, device, cpus_online(host));
	endpoint->ports = pci_ancestors(host, device);
	endpoint->names = pci_rdma_names(host, device);
	VEC_EACH(name, netdevs)
		VEC_PUSH(endpoint->names, name);
	VEC_PUSH(topology->endpoints, endpoint);
}

/* nvidia-smi lists only RDMA adapters, so those come first and keep its numbers. */
static void add_nics(struct host *host, struct topology *topology)
{
	struct pci_list nics = selector_find(host, "nic");
	unsigned index = 0;

	for (int rdma = 1; rdma >= 0; rdma--)
		VEC_EACH(nic, nics)
			if (pci_is_rdma(host, nic) == rdma && !pci_is_virtual_function(host, nic))
				add_endpoint(host, topology, nic, index++);
}

/* Prefers an RDMA NIC; then the shortest route; then the NIC that is the nearest of the fewest GPUs so far. */
static bool is_nearer(const struct endpoint *gpu, const struct endpoint *nic, const struct endpoint *best)
{
	if (nic->is_rdma != best->is_rdma)
		return nic->is_rdma;
	if (topology_route(gpu, nic) != topology_route(gpu, best))
		return topology_route(gpu, nic) < topology_route(gpu, best);
	return nic->nearest_to < best->nearest_to;
}

static void find_nearest_nic(const struct topology *topology, struct endpoint *gpu)
{
	VEC_EACH(nic, topology->endpoints)
		if (!nic->is_gpu && !nic->manages_switches && (!gpu->nearest || is_nearer(gpu, nic, gpu->nearest)))
			gpu->nearest = nic;
	if (gpu->nearest)
		gpu->nearest->nearest_to++;
}

static void read_nvlinks(struct host *host, struct topology *topology, struct endpoint *gpu)
{
	struct nvml_answer answer = nvml_get(host, gpu->device, NVML_LINK_ENDS);
	struct pci_list switches = selector_find(host, "nvswitch");

	if (answer.code != NVML_SUCCESS) {
		if (answer.code != NVML_NO_LIBRARY && !nvml_lacks(answer.code))
			topology->warning = str_fmt("NVLinks are not shown: %s", nvml_error(answer.code));
		return;
	}
	/* Older drivers give only a switch's address. */
	for (size_t i = 0; i < NVML_MAX_LINKS; i++)
		VEC_EACH(nvswitch, switches)
			if (leads_to(&answer.ends[i], nvswitch))
				answer.ends[i].kind = NVML_END_SWITCH;
	gpu->nvlinks = mem_copy(answer.ends, sizeof(answer.ends));
}

struct topology topology_of_bus(struct host *host)
{
	struct pci_list gpus = pci_gpus(host);
	struct topology topology = { 0 };

	for (size_t i = 0; i < gpus.n; i++)
		add_endpoint(host, &topology, gpus.at[i], (unsigned)i);
	add_nics(host, &topology);
	for (size_t i = 0; i < gpus.n; i++)
		find_nearest_nic(&topology, topology.endpoints.at[i]);
	return topology;
}

struct topology topology_read(struct host *host)
{
	bool may_have_nvlinks = host_has(host, HAS_NVML) && nvidia_gpus(host).n > 1;
	struct topology topology = topology_of_bus(host);

	VEC_EACH(endpoint, topology.endpoints)
		if (may_have_nvlinks && nvidia_is_gpu(host, endpoint->device))
			read_nvlinks(host, &topology, endpoint);
	return topology;
}
