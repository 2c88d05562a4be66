#include "settings/net/port_check.h"
#include "host/net/netdev.h"

static struct strv targets_of(struct host *host, const struct entry *entry)
{
	struct strv targets = { 0 };

	VEC_EACH(port, ports_select(host, entry->name))
		VEC_PUSH(targets, port->target);
	return targets;
}

struct ports ports_won(struct expansion *expansion)
{
	struct ports matched = ports_select(expansion->host, expansion->entry->name), won = { 0 };

	if (matched.n == 0)
		claim_no_match(expansion, "port");
	VEC_EACH(port, matched)
		if (devices_entry_wins(expansion, port->target, targets_of))
			VEC_PUSH(won, port);
	return won;
}

void port_label(struct claim *claim, const struct port *port)
{
	claim->noun = "ports";
	claim->label = port->dir && port->netdev ? str_fmt("%s %s", port->name, path_base(port->netdev)) : port->name;
}

/* The status is cached because each read is a command to the adapter, and each port is compared with all its twins. */
struct port_status port_status_once(struct expansion *expansion, const struct port *port)
{
	return *MAP_ENSURE(expansion->memo, str_fmt("status of %s", port->target), port_status(expansion->host, port));
}

void ports_check(struct expansion *expansion)
{
	const struct setting *setting = setting_of(expansion->entry->key);

	VEC_EACH_PART(port, ports_won(expansion), expansion->host, port->target) {
		struct port_status status = port_status_once(expansion, port);
		struct finding finding = finding_skipped(REASON_ABSENT, "its state is not known");

		if (port_is_lent(expansion->host, port) && !status.is_active && !status.is_silent)
			finding = finding_skipped(REASON_INACTIVE,
						  "it is lent to another network namespace, such as a pod's");
		else if (status.is_silent)
			finding = finding_stated(status.state,
						 MEND(REBOOT, "answers with an error",
						      "see the kernel log, and restart the host", port_title(port),
						      .is_dead = true, .impact = IMPACT_BREAKS));
		else if (status.state)
			finding = setting->check_port(expansion, port, status);
		port_label(claim_finding(expansion, finding, port->target), port);
	}
}

struct strv ports_present(struct host *host)
{
	struct strv selectors = { 0 };

	FOREACH_WORD(selector, WORDS("rdma", "nic"))
		if (ports_select(host, selector).n > 0)
			VEC_PUSH(selectors, selector);
	return selectors;
}

static bool is_virtual(struct host *host, const struct port *port)
{
	return port->device && pci_is_virtual_function(host, port->device);
}

/*
 * An inactive virtual function always counts as unused. It goes down again when its pod ends, and the link that it
 * shows is its adapter's, which is judged separately.
 */
bool port_is_unused(struct host *host, const struct port *port, struct port_status status)
{
	return !status.is_active && (is_virtual(host, port) || (!status.has_link && !port_was_active(host, port)));
}

struct finding port_unused(struct host *host, const struct port *port)
{
	return finding_skipped(REASON_INACTIVE, is_virtual(host, port) ? "it is a virtual function that is not in use" :
									 "it has had no link in this boot");
}

struct diagnosis port_why_inactive(struct host *host, const struct port *port, struct port_status status)
{
	struct diagnosis usual = MEND(SERVICE, "has no link", CHECK_CABLE, port_title(port), .impact = IMPACT_BREAKS);
	struct diagnosis own = { 0 };

	if (streq(status.physical, "LinkUp"))
		own = MEND(RESTART, "has a link, but no subnet manager has made it active",
			   "start the fabric's subnet manager; to look for one, try: sminfo");
	else if (status.has_link)
		own = MEND(SERVICE, "is still training its link", "check its cable");
	else if (port->netdev && !streq(port_link_layer(host, port), "InfiniBand") && !netdev_is_up(host, port->netdev))
		own = MEND(EDIT, str_fmt("is down, since %s is", path_base(port->netdev)),
			   str_fmt("try: ip link set %s up", path_base(port->netdev)));
	else if (port_was_active(host, port))
		own.problem = "was up in this boot, and has lost its link";
	return diagnosis_sharpened(usual, &own);
}

static uint64_t gbps_of(struct port_status status)
{
	return status.is_active ? MAX(status.rate_gbps, 1) : 0;
}

/* Returns the total rate of the port's card or, given a root port, of all the cards of its model below that port. */
static uint64_t capacity(struct expansion *expansion, const struct port *port, const struct pci_device *root_port)
{
	struct host *host = expansion->host;
	const char *model = str_fmt("%04x:%04x", pci_vendor(host, port->device), pci_device_id(host, port->device));
	uint64_t gbps = 0;

	VEC_EACH(other, ports_select(host, model))
		if (other->device && !is_virtual(host, other) &&
		    (root_port ? pci_root_port(host, other->device) == root_port :
				 streq(str_until(other->device->name, "."), str_until(port->device->name, "."))))
			gbps += gbps_of(port_status_once(expansion, other));
	return gbps;
}

/*
 * A twin counts as better only if its card, or all such cards below its root port, carry more in total. So it does not
 * matter which of a card's ports is cabled. Nor does it matter if a storage card of the same model shares a switch with
 * one of the GPUs' adapters.
 */
static bool has_better_place(struct expansion *expansion, const struct port *twin, const struct port *port)
{
	const struct pci_device *own = pci_root_port(expansion->host, port->device),
				*other = pci_root_port(expansion->host, twin->device);

	if (own == other)
		own = other = NULL;
	return capacity(expansion, twin, other) > capacity(expansion, port, own);
}

struct vote port_vote(struct expansion *expansion, const struct port *port, struct port_status status)
{
	struct vote vote = { 0 };

	VEC_EACH_PART(twin, port_twins(expansion->host, port), expansion->host, twin->target) {
		uint64_t gbps = gbps_of(port_status_once(expansion, twin));

		if (gbps == 0 && (status.is_active || port_is_lent(expansion->host, twin)))
			continue;
		vote_add(&vote, gbps_of(status),
			 gbps > gbps_of(status) && has_better_place(expansion, twin, port) ? gbps : 0);
	}
	return vote;
}
