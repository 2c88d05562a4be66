/* Whether the ports that ought to be active are. */
#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "settings/net/port_check.h"

/*
 * Whether the port seems to be down on purpose. An initramfs may bring up a management port that the system then has no
 * use for.
 */
static bool is_put_aside(struct expansion *expansion, const struct port *port)
{
	struct host *host = expansion->host;
	bool has_other = false;

	if (!port->device || !port->netdev || streq(port_link_layer(host, port), "InfiniBand") ||
	    netdev_is_up(host, port->netdev) || pci_is_beside_gpu(host, port->device))
		return false;
	VEC_EACH_PART(other, ports_select(host, expansion->entry->name), host, other->target)
		has_other |= port_status_once(expansion, other).is_active;
	return has_other;
}

/* A rail is an RDMA port beside a GPU. One that is lent to a pod counts as active. */
static bool some_rail_is_active(struct expansion *expansion)
{
	struct host *host = expansion->host;
	bool found = false;

	VEC_EACH_PART(port, ports_select(host, "rdma"), host, port->target)
		found = found || (port->device && pci_is_beside_gpu(host, port->device) &&
				  (port_status_once(expansion, port).is_active || port_is_lent(host, port)));
	return found;
}

static struct finding check_state(struct expansion *expansion, const struct port *port, struct port_status status)
{
	struct host *host = expansion->host;
	struct diagnosis diagnosis;
	struct finding finding;
	const char *words;
	struct vote vote;
	bool is_unused;

	if (status.is_active) {
		port_remember_active(host, port);
		return (struct finding){ .found = status.state };
	}
	diagnosis = port_why_inactive(host, port, status);
	words = diagnosis_words(diagnosis, NULL);
	is_unused = port_is_unused(host, port, status);
	if (!entry_is_auto(expansion->entry) || (!is_unused && !is_put_aside(expansion, port)))
		return finding_stated(status.state, diagnosis);

	/* The port is taken for a spare, unless its twins are in use. */
	vote = port_vote(expansion, port, status);
	if (vote.better > 0) {
		words = str_fmt("%s a link, but %s", vote_words(vote), words);
		diagnosis.problem = str_fmt("%s, unlike %s", diagnosis.problem, vote_names(vote));
	}
	if (vote_is_lost(vote))
		return finding_diagnosed(finding_drift(status.state, words), diagnosis);
	if (!is_unused)
		return finding_diagnosed(finding_doubtful(status.state, words), diagnosis);
	finding = port_unused(host, port);
	if (!port->dir || !port->device || !pci_is_beside_gpu(host, port->device))
		return finding;
	if (vote.better > 0) {
		finding.warning = words;
	} else if (!some_rail_is_active(expansion)) {
		diagnosis = MEND(SERVICE, "has a link, so no job can span nodes over them",
				 "if jobs are meant to, check their cables and switches", "no adapter beside a GPU");
		finding.warning = str_fmt("%s %s", diagnosis.subject, diagnosis.problem);
	}
	return finding_diagnosed(finding, diagnosis);
}

static bool has_rdma_device(struct host *host, struct pci_device *nic)
{
	return pci_rdma_names(host, nic).n > 0 || pci_has_lent(host, nic, "infiniband");
}

/*
 * Judges a NIC that has no RDMA device; an empty finding means no item. An Ethernet NIC may be meant for Ethernet
 * alone, unless most of its twins have an RDMA device. The ports of a bond share one RDMA device.
 */
static struct finding judge_portless(struct host *host, struct pci_device *nic, bool wants_rdma)
{
	const char *cause = "no driver has registered an RDMA device for it; see the kernel log";
	struct diagnosis diagnosis = MEND(EDIT, "has no RDMA device", LOAD_RDMA_DRIVER);
	struct vote vote = { 0 };

	if (pci_is_only_for_rdma(host, nic))
		return finding_diagnosed(finding_drift("no port", cause), diagnosis);
	if (!wants_rdma || fs_glob(host, str_fmt("%s/net/*/bonding_slave", nic->dir)).n > 0)
		return (struct finding){ 0 };
	PCI_EACH_PART(twin, pci_twins(host, nic), host)
		if (!pci_is_passed_through(host, twin))
			vote_add(&vote, 0, has_rdma_device(host, twin));
	if (vote_is_lost(vote))
		return finding_diagnosed(finding_drift("no port", str_fmt("%s one, but %s", vote_words(vote), cause)),
					 diagnosis);
	if (!pci_is_rdma(host, nic))
		return (struct finding){ 0 };
	return finding_diagnosed(
		finding_doubtful("no RDMA", str_fmt("%s has no RDMA device; is mlx5_ib loaded?", nic->name)),
		diagnosis);
}

/*
 * An adapter whose RDMA driver has failed has no port to check, and the selector rdma may not even match it. So the
 * NICs without an RDMA device are judged too.
 */
static void expand_state(struct expansion *expansion)
{
	struct host *host = expansion->host;
	bool wants_rdma = streq(expansion->entry->name, "rdma");

	ports_check(expansion);
	PCI_EACH_PART(device, selector_find(host, wants_rdma ? "nic" : expansion->entry->name), host) {
		struct finding finding;

		if (!pci_is_nic(host, device) || has_rdma_device(host, device) || pci_manages_switches(host, device) ||
		    pci_is_passed_through(host, device) || pci_is_virtual_function(host, device))
			continue;
		finding = judge_portless(host, device, wants_rdma || streq(expansion->entry->name, "roce"));
		if (finding.found)
			claim_on_device(expansion, finding_resource(finding), device)->target =
				str_fmt("%s RDMA device", device->name);
	}
}

const struct setting port_state_settings[] = {
	{
		DEVICE_CHECK("port_state"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto", "active"),
		.key.refuse = refuse_choice_among_others,
		.key.help = "That each port is active: those of InfiniBand, RoCE and EFA, and the interfaces of other "
			    "NICs. Under auto, one that has had no link in this boot is a spare and is skipped, unless "
			    "most of its twins have one. So is one that a pod has borrowed.",
		.expand = expand_state,
		.check_port = check_state,
		IF_WRONG(BREAKS, SERVICE),
		SURVEY_OF(ports_present, FOUND, "active"),
		.reads = WORDS(PORT_FILES("*state"), PORT_FILES("link_layer"), RDMA_CLASS_DIR "/*/parent",
			       NET_CLASS_DIR "/*/carrier*", PCI_DIR "/*/subsystem_*"),
	},
	{},
};
