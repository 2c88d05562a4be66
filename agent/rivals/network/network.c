/*
 * Decides which of each manager's stanzas count for an interface, and which of their assignments are not overwritten.
 */
#include "rivals/network/network.h"

#include "host/net/netdev.h"

#define IF_SAME_INTERFACE ", if it is for the same interface"

typedef void lease_fn(struct host *host, const struct interface *interface, struct stanza *stanza);

const char *network_setting(const struct entry *entry)
{
	const char *rest = str_after(entry->key->pattern, "devices.*.");

	if (str_in(rest, WORDS("rings.*", "channels.*", "coalesce.*", "pause.*", "offloads.*")))
		return str_fmt("%s.%s", str_until(rest, "."), entry->member);
	return streq(rest, "mtu") ? rest : NULL;
}

struct managers *network_read(struct host *host)
{
	struct managers *managers = NEW_FROM(struct managers, host);
	const struct stanzas *lists[] = { &managers->netdevs, &managers->networks, &managers->profiles,
					  &managers->scripts, &managers->links,    &managers->tuned };

	netplan_read(managers);
	networkd_read(managers);
	nm_daemon_read(managers);
	ifupdown_read(managers);
	ifcfg_read(managers);
	nm_profiles_read(managers);
	tuned_net_read(managers);
	for (size_t i = 0; i < ELEMENTSOF(lists); i++)
		VEC_EACH(stanza, *lists[i])
			VEC_PUSH(managers->all, stanza);
	return managers;
}

bool network_may_set(const struct managers *managers, const char *setting)
{
	bool is_mtu = streq(setting, "mtu");

	VEC_EACH(stanza, managers->all)
		if (stanza_assigns(stanza, setting) || (is_mtu && stanza->takes_lease))
			return true;
	return is_mtu && managers->has_network_manager;
}

/* Adds the stanza's assignments to those of one manager. */
static void take(struct stanza *result, const struct stanza *stanza, enum truth matches)
{
	if (matches == TRUTH_NO)
		return;
	VEC_FOREACH(assignment, stanza->assignments) {
		VEC_PUSH(result->assignments, *assignment);
		result->assignments.at[result->assignments.n - 1].is_doubtful = matches == TRUTH_UNKNOWN;
	}
	result->takes_lease |= stanza->takes_lease && matches == TRUTH_YES;
}

static void take_all(struct stanza *result, struct stanzas stanzas, const struct interface *interface)
{
	VEC_EACH(stanza, stanzas)
		take(result, stanza, stanza_matches(stanza, interface));
}

/* Whether a matching stanza picks the interface by its exact name or its address, and so is surely meant for it. */
static bool singles_out(const struct stanza *stanza, const struct interface *interface)
{
	const char *name = interface->properties[PROPERTY_NAME];

	return (!strpbrk(name, "*?[") && stanza_names(stanza, name)) || stanza_globs(stanza, PROPERTY_ADDRESS).n > 0 ||
	       stanza_globs(stanza, PROPERTY_PERMANENT_ADDRESS).n > 0;
}

/*
 * Takes the first stanza that surely matches, and returns whether there is one. Earlier stanzas that may match are
 * taken too, as doubtful, and after it so that it does not hide them. They may win over the sure match, which makes
 * that one doubtful as well unless it singles the interface out.
 */
static bool take_first(struct stanza *result, struct stanzas stanzas, const struct interface *interface)
{
	struct stanzas doubtful = { 0 };
	bool found = false;

	for (size_t i = 0; i < stanzas.n && !found; i++) {
		const struct stanza *stanza = stanzas.at[i];
		/* Trust udev's record of the .link file: udev has seen more, such as the kernel's original name. */
		bool is_applied = str_ends_with(stanza->id, ".link") && streq(stanza->id, interface->link_file);
		enum truth matches = is_applied ? TRUTH_YES : stanza_matches(stanza, interface);

		found = matches == TRUTH_YES;
		if (found)
			take(result, stanza,
			     is_applied || doubtful.n == 0 || singles_out(stanza, interface) ? TRUTH_YES :
											       TRUTH_UNKNOWN);
		else if (matches == TRUTH_UNKNOWN)
			VEC_PUSH(doubtful, stanzas.at[i]);
	}
	VEC_EACH(stanza, doubtful)
		take(result, stanza, TRUTH_UNKNOWN);
	return found;
}

static void take_lease(struct stanza *result, struct host *host, const struct interface *interface, lease_fn *lease)
{
	if (result->takes_lease && interface->dir && !stanza_assigns(result, "mtu"))
		lease(host, interface, result);
}

static struct stanza of_networkd(const struct managers *managers, const struct interface *interface)
{
	struct stanza result = { 0 };

	take_all(&result, managers->netdevs, interface);
	take_first(&result, managers->networks, interface);
	take_lease(&result, managers->host, interface, lease_of_networkd);
	return result;
}

/*
 * NetworkManager goes by the device's driver, and systemd by ethtool's; they differ for IP over InfiniBand. And only
 * NetworkManager has a type for a team, which the kernel shows as Ethernet with members and no device.
 */
static const struct interface *as_network_manager_has(struct host *host, const struct interface *interface)
{
	struct interface *copy = mem_copy(interface, sizeof(*interface));

	if (!str_is_empty(interface->bus_driver))
		copy->properties[PROPERTY_DRIVER] = interface->bus_driver;
	else if (interface->dir && streq(interface->properties[PROPERTY_TYPE], "ethernet") &&
		 netdev_members(host, interface->dir).n > 0)
		copy->properties[PROPERTY_TYPE] = copy->properties[PROPERTY_KIND] = "team";
	return copy;
}

static struct stanza of_network_manager(const struct managers *managers, const struct interface *interface)
{
	enum truth manages = managers->has_network_manager ? nm_manages(managers, interface) : TRUTH_NO;
	struct stanza profile = { 0 }, result = { 0 };
	const struct conf_line *mtu;

	if (manages == TRUTH_NO)
		return result;
	if (!take_first(&profile, managers->profiles, interface)) {
		if (profile.assignments.n > 0 || !nm_makes_profile(managers, interface))
			return profile;
		profile.takes_lease = true;
	}
	mtu = stanza_assigns(&profile, "mtu") ? NULL : nm_default_mtu(managers, interface);
	/* Even a default of 0 keeps the lease's MTU out. */
	if (mtu)
		stanza_assign(&profile, "mtu", NULL, mtu->value, conf_place(mtu));
	else
		take_lease(&profile, managers->host, interface, lease_of_network_manager);
	if (manages == TRUTH_YES)
		return profile;
	take(&result, &profile, manages);
	return result;
}

static struct stanza of_scripts(const struct managers *managers, const struct interface *interface)
{
	struct stanza result = { 0 };

	take_all(&result, managers->scripts, interface);
	take_lease(&result, managers->host, interface, lease_of_dhclient);
	return result;
}

/* Whether an assignment at index `from` or later is sure to overwrite the whole setting. */
static bool replaces(const struct stanza *stanza, size_t from, const char *setting)
{
	for (size_t i = from; i < stanza->assignments.n; i++) {
		const struct assignment *assignment = &stanza->assignments.at[i];

		if (assignment->value && !assignment->is_doubtful && streq(assignment->setting, setting))
			return true;
	}
	return false;
}

static void add_rival(struct rivals *rivals, const struct assignment *assignment, bool is_later)
{
	struct rival rival = { "", .who = assignment->who, .is_later = is_later,
			       .doubt = assignment->is_doubtful ? IF_SAME_INTERFACE : NULL };

	if (assignment->value)
		rival.value = constraint_exact(assignment->value);
	VEC_PUSH(*rivals, rival);
}

/*
 * udev applies a .link file once, before hosttune runs. The other managers write each time they configure the
 * interface.
 */
static void add_rivals(struct rivals *rivals, const struct managers *managers, const struct interface *interface,
		       const char *setting)
{
	struct stanza link = { 0 };
	struct stanza later[] = { { 0 },
				  of_networkd(managers, interface),
				  of_network_manager(managers, as_network_manager_has(managers->host, interface)),
				  of_scripts(managers, interface) };

	take_all(&later[0], managers->tuned, interface);
	take_first(&link, managers->links, interface);
	for (const struct stanza *stanza = later; stanza < later + ELEMENTSOF(later); stanza++) {
		for (size_t i = 0; i < stanza->assignments.n; i++) {
			const struct assignment *assignment = &stanza->assignments.at[i];

			if (settings_overlap(assignment->setting, setting) &&
			    !replaces(stanza, i + 1, assignment->setting))
				add_rival(rivals, assignment, true);
		}
	}
	VEC_FOREACH(assignment, link.assignments) {
		bool lasts = settings_overlap(assignment->setting, setting);

		for (size_t i = 0; i < ELEMENTSOF(later); i++)
			lasts = lasts && !replaces(&later[i], 0, assignment->setting);
		if (lasts)
			add_rival(rivals, assignment, false);
	}
}

struct rivals network_rivals(const struct managers *managers, const struct interface *interface, const char *setting)
{
	/* A bond, a team or netvsc hands its MTU down to its members. */
	const char *master =
		interface->dir && streq(setting, "mtu") ? netdev_master(managers->host, interface->dir) : NULL;
	struct rivals rivals = { 0 };

	if (master)
		add_rivals(&rivals, managers, interface_read(managers->host, master), setting);
	add_rivals(&rivals, managers, interface, setting);
	VEC_FOREACH(rival, rivals)
		if (interface->is_doubtful)
			rival->doubt = IF_SAME_INTERFACE;
	return rivals;
}
