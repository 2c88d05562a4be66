#include "report/topology.h"
#include "host/cpu/cpus.h"
#include "host/net/port.h"
#include "host/system/usage.h"
#include "report/table.h"
#include "util/number.h"

/* A kernel without NUMA is one node. */
static struct nodes all_nodes(struct host *host)
{
	struct nodes nodes = nodes_list(host);

	if (nodes.n == 0)
		VEC_PUSH(nodes, { 0, "/proc", cpus_online(host) });
	return nodes;
}

/* Returns the node's memory in bytes, or -1 if that is not known. */
static long long node_memory(struct host *host, const struct node *node)
{
	uint64_t bytes;

	return meminfo_bytes(host, node->dir, "MemTotal", &bytes) ? (long long)(bytes & INT64_MAX) : -1;
}

static struct cpuset on_node(const struct topology *topology, const struct node *node, bool gpus)
{
	struct cpuset indexes = { 0 };

	VEC_EACH(endpoint, topology->endpoints)
		if (endpoint->is_gpu == gpus && endpoint->node == (int)node->id)
			cpuset_add(&indexes, endpoint->index);
	return indexes;
}

static const char *set_or_dash(struct cpuset set)
{
	return cpuset_is_empty(set) ? "-" : cpuset_format(set);
}

static void print_nodes(struct buf *out, struct host *host, const struct topology *topology)
{
	struct table table = { 0 };

	table_add(&table, WORDS("Node", "CPUs", "Memory", "GPUs", "NICs"));
	VEC_FOREACH(node, all_nodes(host)) {
		long long memory = node_memory(host, node);

		table_add(&table, WORDS(number_format(node->id), set_or_dash(node->cpus),
					memory < 0 ? "-" : str_fmt("%.1fG", (double)memory / (1 << 30)),
					set_or_dash(on_node(topology, node, true)),
					set_or_dash(on_node(topology, node, false))));
	}
	table_print(out, &table);
}

/* "mlx5_3/1 active 400 Gb/s" */
static const char *ports_in_words(struct host *host, const struct endpoint *nic)
{
	struct strv words = { 0 };

	VEC_EACH(port, ports_of(host, nic->device)) {
		struct port_status status = port_status(host, port);

		if (status.state)
			VEC_PUSH(words, str_fmt("%s %s%s", port->name, status.state,
						status.rate_gbps ? str_fmt(" %u Gb/s", status.rate_gbps) : ""));
	}
	if (nic->manages_switches)
		VEC_PUSH(words, "manages the NVSwitches");
	return words.n ? strv_join(words, ", ") : NULL;
}

static void print_devices(struct buf *out, struct host *host, const struct topology *topology)
{
	struct table table = { 0 };

	VEC_EACH(endpoint, topology->endpoints) {
		const struct endpoint *nic = endpoint->nearest;

		table_add(&table,
			  WORDS(endpoint->device->name, endpoint->label,
				nic ? str_fmt("nearest NIC: %s (%s)", nic->label, topology_cell(endpoint, nic)) :
				      strv_join(endpoint->names, " "),
				endpoint->is_gpu ? NULL : ports_in_words(host, endpoint)));
	}
	table_print(out, &table);
}

static void print_matrix(struct buf *out, const struct topology *topology)
{
	struct table table = { 0 };

	table_add(&table, WORDS(""));
	VEC_EACH(from, topology->endpoints) {
		struct strv row = strv_from(WORDS(from->label));

		VEC_PUSH(table.rows.at[0], from->label);
		VEC_EACH(to, topology->endpoints)
			VEC_PUSH(row, from == to ? " X" : topology_cell(from, to));
		VEC_PUSH(row, set_or_dash(from->cpus));
		VEC_PUSH(row, from->node < 0 ? "N/A" : number_format((unsigned)from->node));
		VEC_PUSH(table.rows, row);
	}
	FOREACH_WORD(title, WORDS("CPU Affinity", "NUMA Affinity"))
		VEC_PUSH(table.rows.at[0], title);
	table_print(out, &table);
}

void topology_text(struct buf *out, struct host *host, const struct topology *topology)
{
	print_nodes(out, host, topology);
	buf_add(out, "\n");
	if (topology->endpoints.n == 0) {
		buf_add(out, "No GPUs or NICs.\n");
		return;
	}
	print_devices(out, host, topology);
	buf_add(out, "\n");
	print_matrix(out, topology);
	buf_add(out, "\nNV#: that many NVLinks. PIX: one PCIe switch at most. PXB: several. PHB: one host bridge.\n"
		     "NODE: between the host bridges of a node. SYS: between nodes, or not known to be on one.\n");
}

static void put_indexes(json_t *object, const char *key, struct cpuset indexes)
{
	json_t *array = json_put_array(object, key);

	CPUSET_FOREACH(index, indexes)
		json_array_append_new(array, json_integer(index));
}

static void add_ports(json_t *array, struct host *host, const struct endpoint *nic)
{
	VEC_EACH(port, ports_of(host, nic->device)) {
		struct port_status status = port_status(host, port);
		json_t *object = json_add_object(array);

		json_put_text(object, "name", port->name);
		json_put_text(object, "interface", port->netdev ? path_base(port->netdev) : NULL);
		json_put_text(object, "state", status.state);
		json_put_positive(object, "rate_gbps", status.rate_gbps);
	}
}

static void add_endpoint(json_t *array, struct host *host, const struct topology *topology,
			 const struct endpoint *endpoint)
{
	json_t *object = json_add_object(array), *routes;

	json_put_number(object, "index", endpoint->index);
	json_put_text(object, "address", endpoint->device->name);
	json_put_optional(object, "node", endpoint->node);
	json_put_text(object, "cpus", cpuset_format(endpoint->cpus));
	if (endpoint->is_gpu) {
		json_put_optional(object, "nearest_nic", endpoint->nearest ? (long long)endpoint->nearest->index : -1);
	} else {
		json_put_bool(object, "rdma", endpoint->is_rdma);
		json_put_list(object, "names", endpoint->names);
		add_ports(json_put_array(object, "ports"), host, endpoint);
	}
	routes = json_put_object(object, "matrix");
	VEC_EACH(other, topology->endpoints)
		json_put_text(routes, other->label, topology_cell(endpoint, other));
}

void topology_json(json_t *root, struct host *host, const struct topology *topology)
{
	json_t *list = json_put_array(root, "nodes"), *gpus = json_put_array(root, "gpus"),
	       *nics = json_put_array(root, "nics");

	json_put_text(root, "cpus", cpuset_format(cpus_online(host)));
	VEC_FOREACH(node, all_nodes(host)) {
		json_t *object = json_add_object(list);

		json_put_number(object, "id", node->id);
		json_put_text(object, "cpus", cpuset_format(node->cpus));
		json_put_optional(object, "memory_bytes", node_memory(host, node));
		put_indexes(object, "gpus", on_node(topology, node, true));
		put_indexes(object, "nics", on_node(topology, node, false));
	}
	VEC_EACH(endpoint, topology->endpoints)
		add_endpoint(endpoint->is_gpu ? gpus : nics, host, topology, endpoint);
}
