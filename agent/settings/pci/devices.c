#include "settings/pci/devices.h"
#include "host/net/netdev.h"
#include "util/number.h"

static const char *parse_selector(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	return selector_parse(text, ret_cause);
}

const struct name_type name_selector = { "SELECTOR", parse_selector, false };

/* Whether a selector that matches nothing is drift. By default, only a selector that names one thing outright is. */
static bool requires_match(const struct entry *entry)
{
	if (entry->required != REQUIRED_BY_DEFAULT)
		return entry->required == REQUIRED_YES;
	return selector_is_address(entry->name) || selector_name(entry->name);
}

/*
 * Returns a NIC that may have lent the selector's interface or RDMA device to a pod, or NULL. This is a guess, since
 * the host cannot see the name that the lent device has in the pod.
 */
static struct pci_device *possible_lender(struct host *host, const char *selector)
{
	const char *netdev = str_after(selector, "netdev=");
	struct pci_list named = selector_find(host, selector);
	bool may_be_virtual = !netdev || str_matches(netdev, WORDS("*v[0-9]*"));

	PCI_EACH_PART(nic, named.n > 0 ? named : selector_find(host, "nic"), host)
		if (pci_has_lent(host, nic, netdev || named.n > 0 ? "net" : "infiniband") &&
		    (may_be_virtual || !pci_is_virtual_function(host, nic)))
			return nic;
	return NULL;
}

/* claim_no_match(), for a selector that names one interface or RDMA device. */
static void claim_no_such_name(struct expansion *expansion, const char *noun)
{
	struct host *host = expansion->host;
	const struct entry *entry = expansion->entry;
	const char *name = selector_name(entry->name), *message = str_fmt("no %s matches %s", noun, entry->name);
	struct pci_device *lender;

	/* The name exists, so it is no typo. The setting just does not apply, as irq_affinity does not to a bond. */
	if (netdevs_select(host, entry->name).n > 0) {
		claim_absent(expansion, str_fmt("%s is there, but has no %s that this could apply to", name, noun));
		return;
	}
	if (selector_find(host, entry->name).n == 0)
		message = str_fmt("there is no %s %s", str_after(entry->name, "rdma=") ? "RDMA device" : "interface",
				  name);
	lender = entry->required == REQUIRED_BY_DEFAULT ? possible_lender(host, entry->name) : NULL;
	if (lender)
		claim_finding(
			expansion,
			finding_skipped(REASON_INACTIVE,
					str_fmt("%s, but %s has lent one to another network namespace, such as a pod's",
						message, lender->name)),
			"");
	else
		claim_absent(expansion, message)->required = requires_match(entry);
}

void claim_no_match(struct expansion *expansion, const char *noun)
{
	const struct entry *entry = expansion->entry;

	if (selector_name(entry->name))
		claim_no_such_name(expansion, noun);
	else
		claim_absent(expansion, str_fmt("no %s matches %s", noun, entry->name))->required =
			requires_match(entry);
}

/* Maps each target that any entry for this key matches to the entry that wins it. */
static struct map winners(struct expansion *expansion, entry_targets_fn *targets_of)
{
	struct map by_target = { 0 };

	VEC_EACH(entry, expansion->profile->entries) {
		if (entry->key != expansion->entry->key)
			continue;
		VEC_EACH(target, targets_of(expansion->host, entry)) {
			const struct entry *earlier = map_get(&by_target, target);

			if (!earlier || selector_rank(entry->name) >= selector_rank(earlier->name))
				map_set(&by_target, target, entry);
		}
	}
	return by_target;
}

bool devices_entry_wins(struct expansion *expansion, const char *target, entry_targets_fn *targets_of)
{
	const struct map *all =
		MAP_ENSURE(expansion->memo, expansion->entry->key->pattern, winners(expansion, targets_of));
	const struct entry *winner = map_get(all, target);

	/* A target may be missing from the map if the host changed between two reads. No other entry has it then. */
	return !winner || winner == expansion->entry;
}

static struct strv addresses_of(struct host *host, const struct entry *entry)
{
	struct strv addresses = { 0 };

	VEC_EACH(device, selector_find(host, entry->name))
		VEC_PUSH(addresses, device->name);
	return addresses;
}

struct pci_list devices_won(struct expansion *expansion)
{
	struct pci_list matched = selector_find(expansion->host, expansion->entry->name), won = { 0 };

	if (matched.n == 0)
		claim_no_match(expansion, "device");
	VEC_EACH(device, matched)
		if (devices_entry_wins(expansion, device->name, addresses_of))
			VEC_PUSH(won, device);
	return won;
}

struct strv devices_present(struct host *host)
{
	struct strv selectors = { 0 };

	FOREACH_WORD(selector, WORDS("gpu", "nvswitch", "nvme", "nic", "rdma"))
		if (selector_find(host, selector).n > 0)
			VEC_PUSH(selectors, selector);
	return selectors;
}

struct claim *claim_on_device(struct expansion *expansion, struct resource resource, struct pci_device *device)
{
	struct claim *claim = claim_add(expansion, resource, device->name);

	claim->noun = "devices";
	claim->gpu = pci_gpu_index(expansion->host, device);
	return claim;
}

struct finding finding_dead(void)
{
	return finding_fault("no answer", "it reads as all ones, so it has fallen off the bus",
			     MEND(REBOOT, FELL_OFF, "restart the host", .is_dead = true, .impact = IMPACT_BREAKS));
}

void devices_check(struct expansion *expansion)
{
	const struct setting *setting = setting_of(expansion->entry->key);

	PCI_EACH_PART(device, devices_won(expansion), expansion->host) {
		struct finding finding = setting->check(expansion, device);
		struct claim *claim = claim_on_device(expansion, finding_resource(finding), device);

		claim->label = finding.symptom ? str_fmt("%s %s", device->name, finding.symptom) : NULL;
	}
}

static void expand_count(struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;
	size_t count = selector_find(expansion->host, entry->name).n;
	struct finding finding = { .state = number_format(count) };

	if (host_lacks_parts(expansion->host))
		return;
	if (count == 0 && entry->required == REQUIRED_NO) {
		claim_no_match(expansion, "device");
		return;
	}
	if (!constraint_holds(&entry->constraint, finding.state) &&
	    number_or(constraint_solve(&entry->constraint, finding.state).at[0], 0) > count) {
		finding = finding_in_state(
			finding.state,
			finding_fault(
				NULL, "a device may have fallen off the bus",
				MEND(SERVICE,
				     str_fmt("has %zu of the devices that '%s' matches, but the profile asks for %s",
					     count, entry->name, entry_want(entry)),
				     "see lspci and the kernel log")));
		finding.reason = REASON_ABSENT; /* so that --wait waits for the missing devices */
	}
	claim_finding(expansion, finding, "")->required = false;
}

const struct setting count_settings[] = {
	{
		DEVICE_KEY("count"),
		.key.type = &type_number,
		.key.check_only = true,
		.key.help = "How many PCI functions the selector matches.",
		.phase = PHASE_PERSISTENCE, /* early, so that --wait has all devices before any is tuned */
		.expand = expand_count,
		IF_WRONG(BREAKS, EDIT),
		SURVEY(FOUND, "0"),
		.survey.names = devices_present,
	},
	{},
};
