/*
 * Checks the network that NCCL will pick: a plugin's, else InfiniBand or RoCE, else TCP. Also checks the interface on
 * which the ranks first meet.
 */
#include "host/job/view_network.h"
#include "settings/job/nccl.h"

#define MAX_ADAPTERS 32
#define MAX_INTERFACES 16

static const char *value_of(const struct nccl_variable *variable)
{
	return variable ? variable->value : NULL;
}

static bool is_named(const struct nccl_variable *variable, const char *word)
{
	return variable && strcasecmp(variable->value, word) == 0;
}

static const char *title(const struct seen_port *port)
{
	return nccl_shown(port->number < 0 ? port->name : str_fmt("%s/%ld", port->name, port->number));
}

/* Whether NCCL can use the port without a plugin. EFA needs one. */
static bool is_built_in(const struct seen_port *port)
{
	return str_in(port->link_layer, WORDS("InfiniBand", "Ethernet"));
}

static void loses_rdma(struct nccl_check *check, const struct nccl_variable *variable, const char *consequence,
		       const char *alternative)
{
	nccl_fails(check, variable, check->is_on_one_host ? IMPACT_ADVICE : IMPACT_SLOWS,
		   check->is_on_one_host ? str_fmt("%s; that matters once a job spans hosts", consequence) :
					   consequence,
		   alternative);
}

/* What a list such as NCCL_IB_HCA or NCCL_SOCKET_IFNAME selects from the ports that the rank sees. */
struct selection {
	struct strv used, unused; /* the ports that are up, by whether the list allows them */
	struct strv down, absent; /* what the list's entries ask for in vain */
	bool leaves_twin;         /* an unused port has the same link layer as a used one */
};

/*
 * A prefix such as mlx5 may also match spare ports, so one port that is up is enough. But mlx5_1 means the adapter of
 * that name, although it matches mlx5_10 too.
 */
static void judge_entry(const struct nccl_list *list, const struct nccl_entry *entry, struct seen_ports ports,
			struct selection *selection)
{
	struct nccl_list meant = *list;
	struct strv down = { 0 };

	VEC_FOREACH(port, ports)
		meant.is_exact |= streq(port->name, entry->name);
	VEC_FOREACH(port, ports) {
		if (!nccl_entry_matches(&meant, entry, port->name, port->number))
			continue;
		if (port->is_up)
			return;
		VEC_PUSH(down, title(port));
	}
	VEC_EACH(name, down)
		strv_add_once(&selection->down, name);
	if (down.n == 0)
		strv_add_once(&selection->absent,
			      nccl_shown(entry->port < 0 ? entry->name : str_fmt("%s:%ld", entry->name, entry->port)));
}

static struct selection select_ports(const char *value, size_t limit, struct seen_ports ports)
{
	struct nccl_list list = nccl_list_parse(value, limit);
	struct selection selection = { 0 };
	struct strv used_layers = { 0 }, unused_layers = { 0 };

	VEC_FOREACH(port, ports) {
		bool is_used = nccl_list_allows(&list, port->name, port->number);

		if (!port->is_up)
			continue;
		strv_add_once(is_used ? &selection.used : &selection.unused, title(port));
		strv_add_once(is_used ? &used_layers : &unused_layers, port->link_layer);
	}
	VEC_EACH(layer, unused_layers)
		selection.leaves_twin |= strv_contains(used_layers, layer);
	VEC_FOREACH(entry, list.entries)
		if (!list.excludes)
			judge_entry(&list, entry, ports, &selection);
	return selection;
}

static const char *in_vain(const struct selection *selection)
{
	struct strv names = selection->down.n ? selection->down : selection->absent;

	if (names.n == 0)
		return "which excludes all that are up";
	return str_fmt("but %s %s %s", strv_some(names), names.n > 1 ? "are" : "is",
		       selection->down.n ? "down" : "not there");
}

static const char *name_another(const struct selection *selection)
{
	return selection->unused.n ? str_fmt("name what is up (%s)", strv_some(selection->unused)) : NULL;
}

static void check_adapters(struct nccl_check *check, const struct nccl_variable *hca, struct seen_ports ports,
			   bool must_use_them)
{
	struct selection selection = select_ports(hca->value, MAX_ADAPTERS, ports);
	const char *alternative =
		selection.down.n ? str_fmt("bring up %s", strv_some(selection.down)) : name_another(&selection);

	if (selection.used.n == 0 && must_use_them)
		nccl_fails(check, hca, IMPACT_BREAKS,
			   str_fmt("%s, so with NCCL_NET=IB, NCCL cannot start", in_vain(&selection)), alternative);
	else if (selection.used.n == 0 && (selection.down.n || selection.unused.n))
		loses_rdma(check, hca, str_fmt("%s, so NCCL uses TCP between hosts", in_vain(&selection)), alternative);
	/*
	 * A list that is written for a whole fleet may name adapters that this host lacks. An absent name is taken for
	 * a mistake only if an adapter stays unused while there are fewer ports in use than GPUs.
	 */
	else if (selection.down.n || (selection.absent.n && selection.leaves_twin && selection.used.n < check->gpus.n))
		loses_rdma(check, hca,
			   str_fmt("%s, so NCCL uses only %zu port%s", in_vain(&selection), selection.used.n,
				   selection.used.n > 1 ? "s" : ""),
			   alternative);
}

void nccl_check_rdma(struct nccl_check *check)
{
	const struct nccl_variable *net = nccl_find(check->variables, "NCCL_NET");
	const struct nccl_variable *plugin = nccl_find(check->variables, "NCCL_NET_PLUGIN");
	const struct nccl_variable *disable = nccl_find(check->variables, "NCCL_IB_DISABLE");
	const struct nccl_variable *hca = nccl_find(check->variables, "NCCL_IB_HCA");
	const char *over_tcp = "so NCCL uses TCP between hosts although this one has RDMA";
	bool is_off = nccl_number(disable) != 0, must_use_ib = is_named(net, "IB"), has_ib = false, has_efa = false;
	struct seen_ports ports = { 0 };

	if (!net && !is_off && !hca && !is_named(plugin, "none"))
		return;
	VEC_FOREACH(port, view_rdma_ports(&check->view)) {
		has_ib |= port->is_up && is_built_in(port);
		has_efa |= port->is_up && !is_built_in(port);
		if (is_built_in(port))
			VEC_PUSH(ports, *port);
	}
	if (is_named(net, "Socket")) {
		if (has_ib || has_efa)
			loses_rdma(check, net, over_tcp, NULL);
	} else if (!must_use_ib && ((net && !str_matches(net->value, WORDS("IBext*"))) ||
				    str_matches(str_or(value_of(plugin), ""), WORDS("*ofi*")))) {
		return; /* Such a plugin picks its adapters by variables of its own. */
	} else if (must_use_ib && is_off) {
		nccl_fails(check, disable, IMPACT_BREAKS, "so with NCCL_NET=IB, NCCL cannot start", NULL);
	} else if (must_use_ib && !has_ib) {
		nccl_fails(check, net, IMPACT_BREAKS,
			   "but sees no InfiniBand or RoCE port that is up, so NCCL cannot start", NULL);
	} else if (has_efa && !has_ib) {
		if (is_named(plugin, "none"))
			loses_rdma(check, plugin, "so NCCL uses TCP between hosts although this one has EFA", NULL);
	} else if (is_off) {
		if (has_ib && !net)
			loses_rdma(check, disable, str_fmt("%s, unless a plugin takes over", over_tcp), NULL);
	} else if (hca) {
		check_adapters(check, hca, ports, must_use_ib);
	}
}

/* NCCL takes the first interface that the list allows, so one is enough. It ignores a value of one character. */
void nccl_check_interfaces(struct nccl_check *check)
{
	const struct nccl_variable *names = nccl_find(check->variables, "NCCL_SOCKET_IFNAME");
	struct selection selection;

	if (!names || strlen(names->value) <= 1)
		return;
	selection = select_ports(names->value, MAX_INTERFACES, view_interfaces(&check->view));
	if (selection.used.n == 0)
		nccl_fails(check, names, IMPACT_BREAKS,
			   str_fmt("%s, so NCCL has no interface and cannot start", in_vain(&selection)),
			   name_another(&selection));
}
