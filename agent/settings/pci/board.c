/*
 * Finds GPUs, NVSwitches and adapters that have left the bus. Such a device cannot be asked anything, but it leaves a
 * hole in the pattern of the devices that remain.
 */
#include "settings/pci/board.h"
#include "host/cpu/cpus.h"
#include "host/gpu/nvidia.h"
#include "host/pci/twins.h"
#include "host/system/facts.h"
#include "settings/gpu/check.h"

#define GPUS_ON_A_BOARD 8
#define POWER_CYCLE "power the host off and on, and see its BMC's log"

/* A hole means nothing in a virtual machine or a container, which has only the devices that it was given. */
static bool sees_all_devices(struct host *host)
{
	return !host_lacks_parts(host) && streq(facts_get(host, "virtual"), "false") && !host_is_container(host);
}

static bool has_id(struct host *host, struct pci_device *device, const char *const *ids)
{
	return str_in(str_fmt("%04x:%04x", pci_vendor(host, device), pci_device_id(host, device)), ids);
}

/* Returns how many GPUs a Grace host should have. Each Grace CPU is one node, and has as many GPUs as any other. */
static size_t gpus_of_graces(struct host *host, struct pci_list gpus)
{
	size_t graces = 0, most = 0;

	VEC_FOREACH(node, nodes_list(host)) {
		size_t own = 0;

		VEC_EACH(gpu, gpus)
			own += pci_node(host, gpu) == (int)node->id;
		graces += !cpuset_is_empty(node->cpus);
		most = MAX(most, own);
	}
	return graces * most;
}

/* Returns how many GPUs the host should have, or 0 if that is not known. */
static size_t gpus_due(struct host *host, struct pci_list gpus)
{
	/* MI300X, MI308X, MI325X, MI350X and MI355X come only on boards of eight. */
	const char *const *instincts =
		WORDS("1002:74a1", "1002:74a2", "1002:74a5", "1002:74a9", "1002:75a0", "1002:75a3");

	if (nvidia_is_on_c2c(host, gpus.at[0]))
		return gpus_of_graces(host, gpus);
	return nvidia_board(host) == BOARD_SWITCHED || has_id(host, gpus.at[0], instincts) ?
		       howmany(gpus.n, GPUS_ON_A_BOARD) * GPUS_ON_A_BOARD :
		       0;
}

static void claim_shortfall(struct expansion *expansion, const char *noun, size_t found, size_t due)
{
	const char *subject = str_fmt("%zu of this board's %s", due - found, noun),
		   *verb = due - found == 1 ? "is" : "are";
	struct diagnosis diagnosis =
		MEND(REBOOT, str_fmt("%s not on the bus", verb), POWER_CYCLE, subject, .explains = need_the_board);
	struct claim *claim;

	if (found >= due || !sees_all_devices(expansion->host))
		return;
	claim = claim_finding(expansion, finding_stated(str_fmt("%zu %s", found, noun), diagnosis), "board");
	claim->want = str_fmt("%zu %s", due, noun);
	claim->label = str_fmt("%zu of %s", found, claim->want);
}

void claim_missing_gpus(struct expansion *expansion)
{
	struct host *host = expansion->host;
	struct pci_list gpus = pci_commonest_gpus(host);

	if (gpus.n > 0)
		claim_shortfall(expansion, "GPUs", gpus.n, gpus_due(host, gpus));
	/*
	 * With no GPU left, a loaded driver or an NVSwitch shows that there were some. The driver does not load without
	 * a GPU or a switch, and only a service VM has switches alone.
	 */
	else if (!host_lacks_parts(host) && (nvidia_driver_version(host) || nvidia_has_switches(host)) &&
		 (sees_all_devices(host) || !nvidia_has_switches(host)))
		claim_finding(expansion,
			      finding_stated("no GPU", MEND(REBOOT, "has left the bus", POWER_CYCLE, "every GPU",
							    .explains = need_the_board)),
			      "board")
			->label = "no GPU";
}

/*
 * A board that shows no NVSwitch has none, or has them managed elsewhere, so none is missing. Only the boards of the
 * models below are known well enough to count their switches.
 */
static void claim_missing_switches(struct expansion *expansion)
{
	struct host *host = expansion->host;
	struct pci_list gpus = pci_commonest_gpus(host);
	size_t switches = selector_find(host, "nvswitch").n, on_a_board;

	if (gpus.n == 0 || switches == 0)
		return;
	on_a_board = has_id(host, gpus.at[0], WORDS("10de:2330", "10de:2335")) ? 4 : /* H100 and H200 */
		     has_id(host, gpus.at[0], WORDS("10de:20b0", "10de:20b2")) ? 6 : /* A100 */
		     0;
	claim_shortfall(expansion, "NVSwitches", switches, on_a_board * howmany(gpus.n, GPUS_ON_A_BOARD));
}

/*
 * An island is the GPUs and NICs below one root port. On a Grace host, which needs no PCIe switch, it is those beside
 * one Grace CPU.
 */
struct island {
	size_t gpus;
	struct strv cards;    /* the kind of each NIC; see kind_of() */
	struct strv adapters; /* the kinds that are RDMA adapters, without repeats */
};

/*
 * Returns a card's kind: its PCI id and its number of functions. A storage card may have the same chip as the GPUs' own
 * adapters, but it mostly has two ports.
 */
static const char *kind_of(struct host *host, struct pci_device *card)
{
	size_t functions = pci_card(host, card).n;

	return str_fmt("%04x:%04x%s", pci_vendor(host, card), pci_device_id(host, card),
		       functions == 1 ? "" : str_fmt(", with %zu functions", functions));
}

static const char *place_of(struct host *host, struct pci_device *device, bool by_node)
{
	const struct pci_device *port = pci_root_port(host, device);

	return by_node ? str_fmt("node %d", pci_node(host, device)) : port ? port->name : device->name;
}

struct islands {
	bool by_node;
	struct map by_place;
	VEC(struct island *) all;
};

static struct islands find_islands(struct host *host)
{
	struct pci_list gpus = pci_commonest_gpus(host), nics = selector_find(host, "nic");
	struct islands islands = { .by_node = gpus.n > 0 && nvidia_is_on_c2c(host, gpus.at[0]) };

	PCI_EACH_PART(nic, nics, host)
		islands.by_node = islands.by_node && !pci_is_beside_gpu(host, nic);
	PCI_EACH_PART(gpu, gpus, host) {
		struct island *island;

		/* A GPU that has a root port to itself can have no adapter beside it. */
		if (!islands.by_node && pci_ancestors(host, gpu).n < 2)
			continue;
		island = MAP_ENSURE(&islands.by_place, place_of(host, gpu, islands.by_node), (struct island){ 0 });
		if (island->gpus++ == 0)
			VEC_PUSH(islands.all, island);
	}
	PCI_EACH_PART(nic, nics, host) {
		struct island *island = map_get(&islands.by_place, place_of(host, nic, islands.by_node));

		if (!island || nic->address.function > 0 || pci_is_virtual_function(host, nic))
			continue;
		VEC_PUSH(island->cards, kind_of(host, nic));
		if (pci_is_adapter(host, nic))
			strv_add_once(&island->adapters, kind_of(host, nic));
	}
	return islands;
}

static size_t count_cards(const struct island *island, const char *kind)
{
	size_t count = 0;

	VEC_EACH(card, island->cards)
		count += streq(card, kind);
	return count;
}

/* Whether the island has an adapter of a kind that no other island has, which may well be a replacement part. */
static bool has_substitute(const struct islands *islands, const struct island *own)
{
	VEC_EACH(kind, own->adapters) {
		size_t elsewhere = 0;

		VEC_EACH(other, islands->all)
			elsewhere += other == own ? 0 : count_cards(other, kind);
		if (elsewhere == 0)
			return true;
	}
	return false;
}

static struct finding judge_kind(struct host *host, struct pci_device *gpu, const struct islands *islands,
				 const struct island *own, const char *kind)
{
	size_t count = count_cards(own, kind);
	const char *found = str_fmt("%zu adapter%s", count, count == 1 ? "" : "s");
	struct vote vote = { 0 };
	struct diagnosis diagnosis;
	bool is_pattern;

	VEC_EACH(other, islands->all)
		if (other != own && other->gpus == own->gpus)
			vote_add(&vote, count, count_cards(other, kind));
	/*
	 * Two Grace CPUs make no majority. But none is built with adapters for only some of its GPUs, so having some,
	 * where another has one for each GPU, is a hole too.
	 */
	is_pattern = vote_is_lost(vote) || (islands->by_node && count > 0 && vote.best == own->gpus);
	if (vote.better == 0 || !is_pattern)
		return (struct finding){ 0 };
	diagnosis = MEND(REBOOT,
			 str_fmt("lacks an adapter (%s) that %s", kind,
				 vote.better == vote.twins ? "each of its twins has" : "most of its twins have"),
			 "it may have left the bus, so " POWER_CYCLE, .impact = IMPACT_SLOWS);
	if (vote.better == vote.twins && count < own->gpus && !has_substitute(islands, own) && sees_all_devices(host))
		return finding_fault(found, str_fmt("it %s", diagnosis.problem), diagnosis);
	return finding_doubt(found, pci_title(host, gpu), diagnosis);
}

static struct finding check_neighbours(struct expansion *expansion, struct pci_device *gpu)
{
	struct host *host = expansion->host;
	const struct islands *islands = MAP_ENSURE(expansion->memo, "islands", find_islands(host));
	const struct island *own = map_get(&islands->by_place, place_of(host, gpu, islands->by_node));
	struct finding worst = { .found = "complete" };
	struct strv kinds = { 0 };

	VEC_EACH(island, islands->all)
		VEC_EACH(kind, island->adapters)
			strv_add_once(&kinds, kind);
	if (!own || kinds.n == 0 || !pci_is_gpu(host, gpu))
		return finding_skipped(REASON_ABSENT, "no GPU in such a place has an RDMA adapter beside it");
	VEC_EACH(kind, kinds) {
		struct finding finding = judge_kind(host, gpu, islands, own, kind);

		if (finding.found && worst.verdict != VERDICT_DIFFERS)
			worst = finding;
	}
	return worst;
}

static void expand_neighbours(struct expansion *expansion)
{
	devices_check(expansion);
	if (streq(expansion->entry->name, "gpu"))
		claim_missing_switches(expansion);
}

const struct setting board_settings[] = {
	{
		DEVICE_CHECK("neighbours"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "That a GPU does not lack the RDMA adapter that each of the others has on its PCIe switch, "
			    "or beside its Grace CPU. Where only most have one, or in a VM or a container, that is a "
			    "warning. Under the selector gpu, on bare metal, it also counts the NVSwitches of an A100, "
			    "H100 or H200 board.",
		.expand = expand_neighbours,
		.check = check_neighbours,
		IF_WRONG(BREAKS, REBOOT),
		JUDGES_HEALTH,
	},
	{},
};
