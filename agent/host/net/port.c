#include "host/net/port.h"
#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "host/net/rdma.h"
#include "host/pci/twins.h"
#include "host/system/facts.h"
#include "util/number.h"

#define MAX_NESTING 8 /* of interfaces; the kernel's own limit */

/*
 * The counters that a bad cable or adapter raises. Discards and retransmissions are left out: congestion
 * raises them.
 */
static const char *const rdma_counters[] = {
	"counters/symbol_error",
	"counters/link_error_recovery",
	"counters/port_rcv_errors",
	"counters/local_link_integrity_errors",
	"counters/excessive_buffer_overrun_errors",
	NULL,
};
/*
 * EFA counts each connection that it has slowed down for being impaired. An impaired connection also causes time-outs,
 * but so does a peer that has died, so time-outs are shown and not judged. Failed work requests are left out, since
 * they include any program's own mistakes.
 */
static const char *const efa_counters[] = { "hw_counters/impaired_remote_conn_events", NULL };
static const char *const efa_timeouts[] = { "hw_counters/retrans_timeout_events",
					    "hw_counters/unresponsive_remote_events", NULL };
static const char *const ethernet_counters[] = { "statistics/rx_crc_errors", "statistics/rx_frame_errors",
						 "statistics/tx_carrier_errors", NULL };

static struct port *rdma_port(const char *dir, struct pci_device *device)
{
	const char *name = str_fmt("%s/%s", path_base(path_dir(path_dir(dir))), path_base(dir));

	return NEW_FROM(struct port, name, dir, NULL, device, name);
}

struct ports ports_of(struct host *host, struct pci_device *device)
{
	struct strv dirs = fs_glob(host, str_fmt("%s/infiniband/*/ports/*", device->dir));
	struct strv netdevs = netdevs_of(host, device);
	struct ports ports = { 0 };

	/* In switchdev mode each representor has an RDMA port too. No adapter has more than two ports of its own. */
	if (dirs.n > 2 ||
	    (dirs.n == 2 && netdevs.n == 1 && pci_netdevs(host, device).n > 1 && !pci_is_infiniband(host, device)))
		dirs.n = 1;
	VEC_EACH(dir, dirs) {
		struct port *port = rdma_port(dir, device);

		/* Older bnxt numbers an interface by its place on the card, and each function's RDMA port as 1. */
		VEC_EACH(netdev, netdevs)
			if ((dirs.n == 1 && netdevs.n == 1) ||
			    netdev_number(host, netdev, "dev_port") + 1 == number_or(path_base(dir), 0))
				port->netdev = netdev;
		VEC_PUSH(ports, port);
	}
	for (size_t i = 0; dirs.n == 0 && i < netdevs.n; i++)
		VEC_PUSH(ports, NEW_FROM(struct port, path_base(netdevs.at[i]), NULL, netdevs.at[i], device));
	for (size_t i = 0; i < ports.n; i++)
		ports.at[i]->target = ports.n == 1 ? device->name : str_fmt("%s port %zu", device->name, i + 1);
	return ports;
}

static void add_software_ports(struct host *host, const char *selector, struct ports *ports)
{
	VEC_EACH(dir, fs_glob(host, RDMA_SOFTWARE_DIR "/*/ports/*")) {
		struct port *port = rdma_port(dir, NULL);

		port->netdev = rdma_software_netdev(host, dir);
		if (rdma_is_selector(selector) ?
			    rdma_selects_port(host, selector, dir) :
			    streq(selector, "rdma") || strv_contains(netdevs_select(host, selector), port->netdev))
			VEC_PUSH(*ports, port);
	}
}

/* Adds a port for each selected interface that is not a port of a PCI function. */
static void add_other_ports(struct host *host, const char *selector, struct ports *ports)
{
	struct strv netdevs = netdevs_select(host, selector), with_port = { 0 };

	VEC_EACH(port, *ports)
		if (port->netdev)
			VEC_PUSH(with_port, port->netdev);
	VEC_EACH(netdev, netdevs)
		if (!strv_contains(with_port, netdev) &&
		    (!netdev_function(host, netdev) || !netdev_has_port(host, netdev)))
			VEC_PUSH(*ports,
				 NEW_FROM(struct port, path_base(netdev), NULL, netdev, NULL, path_base(netdev)));
}

static bool has_lent_any(struct host *host, const struct pci_device *device)
{
	return pci_has_lent(host, device, "net") || pci_has_lent(host, device, "infiniband");
}

/* A device that has lent all its interfaces to pods gets a port with no folder, so that it is not taken for broken. */
static struct ports ports_or_loan(struct host *host, struct pci_device *device)
{
	struct ports ports = ports_of(host, device);

	if (ports.n == 0 && has_lent_any(host, device))
		VEC_PUSH(ports, NEW_FROM(struct port, device->name, NULL, NULL, device, device->name));
	return ports;
}

/* Whether the selector matches the port, given that it matches the port's PCI function. */
static bool is_selected(struct host *host, const char *selector, const struct port *port)
{
	if (!rdma_is_selector(selector))
		return !str_after(selector, "netdev=") || strv_contains(netdevs_select(host, selector), port->netdev);
	if (port->dir)
		return rdma_selects_port(host, selector, port->dir);
	return rdma_selects_device(host, selector, port->device) &&
	       (!port->netdev || rdma_selects_netdev(host, selector, port->netdev));
}

static struct ports find_selected(struct host *host, const char *selector)
{
	struct ports ports = { 0 };

	PCI_EACH_PART(device, selector_find(host, selector), host) {
		VEC_EACH(port, pci_manages_switches(host, device) ? (struct ports){ 0 } : ports_or_loan(host, device))
			if (is_selected(host, selector, port))
				VEC_PUSH(ports, port);
	}
	add_software_ports(host, selector, &ports);
	if (netdevs_reach_past_pci(selector))
		add_other_ports(host, selector, &ports);
	return ports;
}

struct ports ports_select(struct host *host, const char *selector)
{
	return *MAP_ENSURE(&host->cache.ports, selector, find_selected(host, selector));
}

struct ports port_twins(struct host *host, const struct port *port)
{
	struct ports twins = { 0 };

	PCI_EACH_PART(device, port->device ? pci_twins(host, port->device) : (struct pci_list){ 0 }, host)
		VEC_EACH(other, ports_select(host, device->name))
			if (streq(str_after(other->target, device->name),
				  str_after(port->target, port->device->name)) &&
			    streq(port_link_layer(host, other), port_link_layer(host, port)))
				VEC_PUSH(twins, other);
	return twins;
}

const char *port_title(const struct port *port)
{
	return port->dir && port->netdev ? str_fmt("%s (%s)", port->name, path_base(port->netdev)) : port->name;
}

const char *port_link_layer(struct host *host, const struct port *port)
{
	return port->dir ? str_or(fs_attribute(host, port->dir, "link_layer"), "") : "Ethernet";
}

/* Returns the text, and notes a fault unless it starts with a number, as "4: ACTIVE" and "400 Gb/sec (4X NDR)" do. */
static const char *numbered(struct host *host, const struct port *port, const char *file, const char *text)
{
	if (text && strspn(text, DIGITS) == 0)
		host_note_fault(host, "%s/%s does not start with a number", port->dir, file);
	return text;
}

static const char *read_numbered(struct host *host, const struct port *port, const char *file)
{
	return numbered(host, port, file, fs_attribute(host, port->dir, file));
}

static const char *without_number(const char *text)
{
	return text ? text + strspn(text, DIGITS ": ") : NULL;
}

static void add_interface_rate(struct host *host, const char *netdev, struct port_status *status)
{
	uint64_t speed_mbps = netdev_number(host, netdev, "speed");

	status->has_rate = speed_mbps > 0;
	status->rate_gbps = (unsigned)(speed_mbps / 1000);
}

/*
 * A RoCE port's "rate" is the nearest InfiniBand rate that the kernel knows, or a made-up one if it knows none. Older
 * kernels say 100 for anything above 40, except for mlx5. So prefer the interface's speed, and use "rate" only where a
 * pod has taken the interface.
 */
static void add_rdma_rate(struct host *host, const struct port *port, struct port_status *status)
{
	bool is_roce = port_is_roce(host, port);
	unsigned gbps;

	if (is_roce && port->netdev) {
		add_interface_rate(host, port->netdev, status);
		return;
	}
	gbps = (unsigned)strtoul(str_or(read_numbered(host, port, "rate"), ""), NULL, 10);
	if (is_roce && gbps == 100 && !(port->device && streq(pci_driver(host, port->device), "mlx5_core")))
		return;
	status->has_rate = gbps > 0;
	status->rate_gbps = gbps;
}

static struct port_status rdma_status(struct host *host, const struct port *port)
{
	const char *path = path_join(port->dir, "state");
	struct port_status status = { 0 };
	struct fs_file file;
	int r = fs_read(host, path, FS_MAX_SIZE, &file);

	/* Reading the state sends a command to the adapter. These are the errors that drivers give for a dead one. */
	if (host_has(host, HAS_REAL_KERNEL) && (r == -EIO || r == -ETIMEDOUT || r == -ENXIO || r == -ENOLINK))
		return (struct port_status){ "no answer", .is_silent = true };
	if (fs_check(host, path, r))
		status.state = str_lower(without_number(numbered(host, port, "state", str_trim(file.text))));
	status.physical = without_number(read_numbered(host, port, "phys_state"));
	status.is_active = streq(status.state, "active");
	status.has_link = str_in(status.physical, WORDS("LinkUp", "PortConfigurationTraining", "LinkErrorRecovery"));
	if (status.is_active)
		add_rdma_rate(host, port, &status);
	return status;
}

/* Bonded RoCE has one RDMA port, on the first member, and that port shows the bond's state and not the member's. */
static bool is_bond_member(struct host *host, const struct port *port)
{
	return port->netdev && fs_exists(host, str_fmt("%s/bonding_slave", port->netdev));
}

/* A bond that does not monitor its members keeps its carrier without them, and so does a VLAN on it. */
static bool has_carrier(struct host *host, const char *netdev, unsigned depth)
{
	struct strv lowers = { 0 };

	if (!netdev_number(host, netdev, "carrier"))
		return false;
	if (depth < MAX_NESTING && netdev_is_stacked(host, netdev))
		lowers = netdev_neighbours(host, netdev, "lower");
	VEC_EACH(lower, lowers)
		if (has_carrier(host, lower, depth + 1))
			return true;
	return lowers.n == 0;
}

struct port_status port_status(struct host *host, const struct port *port)
{
	struct port_status status = { 0 };

	if (port->dir && !(is_bond_member(host, port) && port_is_roce(host, port)))
		return rdma_status(host, port);
	if (!port->netdev || !fs_attribute(host, port->netdev, "flags"))
		return status;
	status.is_active = status.has_link = has_carrier(host, port->netdev, 0);
	status.state = status.is_active ? "active" : "down";
	if (status.is_active)
		add_interface_rate(host, port->netdev, &status);
	return status;
}

/*
 * Returns false if the port has no such counter, or if its driver does not answer, which shows as a refused read or as
 * "N/A". Any other failure to read the counter is noted as a fault.
 */
static bool read_counter(struct host *host, const char *dir, const char *name, uint64_t *ret)
{
	struct fs_file file;
	const char *path;
	int r;

	if (!dir)
		return false;
	path = path_join(dir, name);
	r = fs_read(host, path, FS_MAX_SIZE, &file);
	if (r == -EINVAL || r == -ENOSYS || r == -EOPNOTSUPP)
		return false;
	return fs_check(host, path, r) && number_parse(str_trim(file.text), ret);
}

static uint64_t counter(struct host *host, const char *dir, const char *name)
{
	uint64_t count;

	return read_counter(host, dir, name, &count) ? count : 0;
}

/* Whether the port's link is judged by its interface. An InfiniBand port has its link with or without one. */
static bool goes_by_interface(struct host *host, const struct port *port)
{
	return port->netdev && !streq(port_link_layer(host, port), "InfiniBand");
}

bool port_was_active(struct host *host, const struct port *port)
{
	if (host->store->recall(host, LEARNT_ACTIVE_PORTS, port->target) ||
	    (port->netdev && netdev_has_had_link(host, port->netdev)))
		return true;
	return !goes_by_interface(host, port) && (counter(host, port->dir, "counters/link_downed") ||
						  counter(host, port->dir, "hw_counters/link_downed"));
}

/* The counters alone are not enough for port_was_active(), since a fabric's manager may clear them. */
void port_remember_active(struct host *host, const struct port *port)
{
	host->store->learn(host, LEARNT_ACTIVE_PORTS, port->target, "");
}

bool port_is_lent(struct host *host, const struct port *port)
{
	const char *key = port->device ? str_fmt("%s lent", port->device->name) : NULL;

	/* An InfiniBand port's state does not follow its interface's. */
	if (!key || (port->dir && !port_is_roce(host, port)))
		return false;
	if (has_lent_any(host, port->device)) {
		host->store->learn(host, LEARNT_ACTIVE_PORTS, key, "");
		return true;
	}
	return host->store->recall(host, LEARNT_ACTIVE_PORTS, key) && port->netdev && !netdev_is_up(host, port->netdev);
}

/* Each read of an InfiniBand counter is a request of its own to the adapter, so one can fail while others answer. */
static bool read_error_counter(struct host *host, const char *dir, const char *name, struct port_errors *errors,
			       uint64_t *ret)
{
	if (read_counter(host, dir, name, ret))
		return true;
	errors->has_silent_counter |= dir && fs_exists(host, path_join(dir, name));
	return false;
}

static uint64_t link_losses(struct host *host, const struct port *port, struct port_errors *errors)
{
	uint64_t losses;

	if (!goes_by_interface(host, port))
		return read_error_counter(host, port->dir, "counters/link_downed", errors, &losses) ? losses : 0;
	losses = netdev_link_losses(host, port->netdev);
	past_note_check(host, port->netdev, losses);
	return losses;
}

/* A bond adds up its members' errors. A VLAN or a partition always shows 0, whatever its cable does. */
static bool sees_the_cable(struct host *host, const char *netdev)
{
	return netdev && (!netdev_is_stacked(host, netdev) || netdev_is(host, netdev, "bond"));
}

static void add_errors(struct host *host, const char *dir, const char *const *names, struct port_errors *errors)
{
	FOREACH_WORD(name, names) {
		uint64_t count;

		if (!read_error_counter(host, dir, name, errors, &count))
			continue;
		errors->has_counters = true;
		errors->sum += count;
		if (count > 0)
			VEC_PUSH(errors->raised, str_fmt("%s %s", path_base(name), number_format(count)));
	}
}

struct port_errors port_errors(struct host *host, const struct port *port)
{
	struct port_errors errors = { 0 };

	if (port_is_efa(host, port)) {
		struct port_errors timeouts = { 0 };

		add_errors(host, port->dir, efa_counters, &errors);
		add_errors(host, port->dir, efa_timeouts, &timeouts);
		errors.uncounted = timeouts.raised;
		return errors;
	}
	add_errors(host, port->dir, rdma_counters, &errors);
	if (streq(port_link_layer(host, port), "Ethernet") && sees_the_cable(host, port->netdev))
		add_errors(host, port->netdev, ethernet_counters, &errors);
	errors.losses = link_losses(host, port, &errors);
	return errors;
}

/* A guest cannot tell a virtual function from a whole adapter. */
bool port_must_count(struct host *host, const struct port *port)
{
	return port->device && streq(port_link_layer(host, port), "InfiniBand") &&
	       fs_exists(host, path_join(port->dir, "counters")) && !pci_is_virtual_function(host, port->device) &&
	       !streq(facts_get(host, "virtual"), "true");
}

bool port_is_roce(struct host *host, const struct port *port)
{
	return port->dir && streq(port_link_layer(host, port), "Ethernet");
}

bool port_is_efa(struct host *host, const struct port *port)
{
	return port->dir && port->device && pci_vendor(host, port->device) == PCI_VENDOR_AMAZON;
}
