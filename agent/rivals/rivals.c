#include <fnmatch.h>

#include "host/net/ethtool.h"
#include "host/net/netdev.h"
#include "host/system/slurm.h"
#include "resources/file/mtu.h"
#include "resources/file/paths.h"
#include "rivals/network/network.h"
#include "rivals/rivals.h"
#include "settings/setting.h"
#include "util/number.h"

struct search {
	struct host *host;
	struct outcome *outcome;
	struct map reported;
	struct strv names; /* of the rivals that were reported */
	bool only_later;
	const char *interface;     /* if not NULL, the only interface that counts */
	struct managers *managers; /* NULL until the network managers' files have been read */
	struct map interfaces;     /* a cache: folder -> struct interface */
};

static void report(struct search *search, const struct entry *entry, const struct rival *rival, const char *what)
{
	bool may_win = rival->is_later || !entry->enforce, wins = may_win && !rival->doubt;
	bool recurs = wins && entry->enforce && network_setting(entry);
	const char *again = "; it does so whenever the interface is configured, so hosttune's value would not last";
	enum command command = search->outcome->command;

	if (search->only_later && !wins)
		return;
	if (!map_add(&search->reported,
		     str_fmt("%s\n%s", streq(rival->path, ANY_FILE) ? "" : entry->setting, rival->who)))
		return;
	strv_add_once(&search->names, rival->who);
	if (host_has(search->host, HAS_BOOTED) || !wins || (command != COMMAND_VERIFY && command != COMMAND_PLAN)) {
		outcome_warn(search->outcome, "%s: %s %s%s%s", entry->setting, rival->who, what,
			     str_or(rival->doubt, ""),
			     recurs  ? again :
			     may_win ? "" :
				       "; hosttune.service runs after it");
		return;
	}
	VEC_PUSH(search->outcome->items, { .setting = entry->setting,
					   .target = rival->who,
					   .status = STATUS_DRIFT,
					   .want = entry_want(entry),
					   .found = constraint_describe(&rival->value, entry->key->type->show),
					   .source = origin_format(entry->origin),
					   .warn_only = entry->warn_only,
					   .message = str_fmt("%s %s%s; disable it, or make it agree", rival->who, what,
							      recurs ? again : ", and would win"),
					   .gpu = -1 });
}

static bool covers(const struct rival *rival, const char *path)
{
	if (rival->exceptions && !streq(path, rival->path) && map_get(rival->exceptions, path))
		return false;
	return fnmatch(rival->path, path, 0) == 0 || fnmatch(path, rival->path, 0) == 0;
}

/* Under a condition that cannot be decided, either value may be the right one. */
static bool agrees(const struct entry *entry, const struct rival *rival)
{
	const struct constraint *both[] = { &rival->value, &entry->constraint };

	return constraints_solve((struct constraints){ .at = both, .n = 2 }, NULL).n > 0 ||
	       (entry->otherwise && agrees(entry->otherwise, rival));
}

static void compare(struct search *search, const struct entry *entry, const struct rival *rival)
{
	const char *value = constraint_describe(&rival->value, NULL);

	if (!value)
		report(search, entry, rival, "may set it, by rules of its own");
	else if (!agrees(entry, rival))
		report(search, entry, rival, str_fmt("sets it to %s", value));
}

static void compare_inverse(struct search *search, const struct entry *entry, const struct rival *rival)
{
	struct rival turned = *rival;

	turned.value = constraint_inverted(&rival->value);
	if (rival->value.one_of.n == 0)
		compare(search, entry, rival);
	else if (!agrees(entry, &turned))
		report(search, entry, &turned,
		       str_fmt("sets %s to %s", path_base(rival->path), rival->value.one_of.at[0]));
}

static bool is_excluded(const struct profile *profile, const char *glob, const struct rival *rival)
{
	VEC_EACH(entry, profile->entries)
		if (entry->excluded && strpbrk(glob, "*?[") && fnmatch(entry->name, rival->path, FNM_PATHNAME) == 0)
			return true;
	return false;
}

/* Warns if Slurm gives jobs the submit host's memlock limit, unless an item already reports that as drift. */
static void compare_slurm(struct search *search, const struct profile *profile, struct strv only)
{
	const struct entry *memlock = NULL;
	const char *place;

	VEC_EACH(entry, profile->entries)
		if (setting_is_selected(only, entry->setting) &&
		    ((streq(entry->name, "slurmd.service") && str_ends_with(entry->setting, ".memlock")) ||
		     (!memlock && streq(entry->setting, "limits.memlock"))))
			memlock = entry;
	for (size_t i = 0; search->outcome && i < search->outcome->items.n; i++)
		if (streq(search->outcome->items.at[i].setting, SETTING_SLURM_MEMLOCK) &&
		    search->outcome->items.at[i].status == STATUS_DRIFT)
			return;
	place = memlock ? slurm_memlock_read(search->host, NULL).place : NULL;
	if (place)
		report(search, memlock, &(struct rival){ .who = place, .is_later = true },
		       "gives jobs the submit host's limit (set PropagateResourceLimitsExcept=MEMLOCK)");
}

/* Returns the number that "max" means for the entry on that interface, or NULL. */
static const char *most_on(struct host *host, const struct entry *entry, const char *dir)
{
	const struct nic_value *value;
	struct nic_values values;

	if (!entry->member)
		return number_format(mtu_limits(host, dir).most);
	ethtool_get(host, dir, str_after(network_setting(entry), "rings.") ? NIC_RINGS : NIC_CHANNELS, &values);
	value = nic_values_find(values, entry->member);
	return value ? number_format(value->most) : NULL;
}

/* Whether one of the entry and the rival says "max", and the other gives the device's maximum as a number. */
static enum truth agrees_on_most(struct host *host, const struct entry *entry, const struct rival *rival,
				 const char *dir)
{
	const char *most;

	if (rival->value.one_of.n == 0 ||
	    strv_contains(rival->value.one_of, "max") == strv_contains(entry->constraint.one_of, "max"))
		return TRUTH_NO;
	most = dir ? most_on(host, entry, dir) : NULL;
	if (!most)
		return TRUTH_UNKNOWN;
	return strv_contains(rival->value.one_of, most) || constraint_holds(&entry->constraint, most) ? TRUTH_YES :
													TRUTH_NO;
}

static enum truth selects(struct host *host, const char *selector, const struct interface *interface)
{
	if (!interface->dir)
		return interface_is_selected(interface, selector);
	return strv_contains(netdevs_select(host, selector), interface->dir) ? TRUTH_YES : TRUTH_NO;
}

/* A more specific selector may have taken an interface from the entry. */
static enum truth is_overruled(struct host *host, const struct profile *profile, const struct entry *entry,
			       const struct interface *interface)
{
	enum truth overruled = TRUTH_NO;
	bool is_later = false;

	VEC_EACH(other, profile->entries) {
		if (overruled != TRUTH_YES && other != entry && other->key == entry->key &&
		    streq(other->member, entry->member) &&
		    selector_rank(other->name) + is_later > selector_rank(entry->name)) {
			enum truth takes = selects(host, other->name, interface);

			overruled = takes == TRUTH_NO ? overruled : takes;
		}
		is_later |= other == entry;
	}
	return overruled;
}

static struct interfaces interfaces_of(struct search *search, const char *selector)
{
	struct interfaces interfaces = { 0 };

	if (!host_has(search->host, HAS_BOOTED))
		return interfaces_expected(search->managers, selector);
	VEC_EACH(dir, netdevs_select(search->host, selector))
		if (!search->interface || streq(search->interface, path_base(dir)))
			VEC_PUSH(interfaces, *MAP_ENSURE(&search->interfaces, dir, interface_read(search->host, dir)));
	return interfaces;
}

/* Each rival is reported only once, so the doubtful matches come last, where they cannot hide a certain one. */
static void compare_network(struct search *search, const struct profile *profile, const struct entry *entry)
{
	const char *setting = network_setting(entry);
	struct rivals doubtful = { 0 };

	if (!search->managers)
		search->managers = network_read(search->host);
	if (!network_may_set(search->managers, setting))
		return;
	VEC_EACH(interface, interfaces_of(search, entry->name)) {
		enum truth overruled = is_overruled(search->host, profile, entry, interface);

		if (overruled == TRUTH_YES)
			continue;
		VEC_FOREACH(rival, network_rivals(search->managers, interface, setting)) {
			enum truth is_most = agrees_on_most(search->host, entry, rival, interface->dir);

			if (is_most == TRUTH_YES)
				continue;
			if (!rival->doubt && overruled == TRUTH_UNKNOWN)
				rival->doubt = ", if it is for an interface that no stronger selector takes";
			if (!rival->doubt && is_most == TRUTH_UNKNOWN)
				rival->doubt = ", which may be the same, since the device's maximum is not known";
			if (rival->doubt)
				VEC_PUSH(doubtful, *rival);
			else
				compare(search, entry, rival);
		}
	}
	VEC_FOREACH(rival, doubtful)
		compare(search, entry, rival);
}

/* Returns the kernel file through which others would set the entry's value, or NULL. */
static const char *file_of(struct host *host, const struct profile *profile, const struct entry *entry)
{
	if (streq(entry->key->pattern, "memory.hugepages.*") &&
	    streq(entry->name, size_format(settings_default_huge_page(host, profile))))
		return SYSCTL_DIR "/vm/nr_hugepages";
	return setting_file(entry);
}

/* Whether verify has found every kernel file as hosttune sets it, so that only a later rival matters. */
static bool has_nothing_to_explain(const struct search *search, const struct profile *profile)
{
	struct map drifted = { 0 };

	if (search->outcome->command != COMMAND_VERIFY || !host_has(search->host, HAS_BOOTED))
		return false;
	VEC_FOREACH(item, search->outcome->items)
		if (item->status == STATUS_DRIFT)
			map_add(&drifted, item->setting);
	VEC_EACH(entry, profile->entries)
		if ((!entry->enforce || map_get(&drifted, entry->setting)) && file_of(search->host, profile, entry))
			return false;
	return true;
}

static void compare_all(struct search *search, const struct profile *profile, struct strv only)
{
	struct rivals rivals = { 0 };
	bool searched = false;

	VEC_EACH(entry, profile->entries) {
		const char *path =
			setting_is_selected(only, entry->setting) ? file_of(search->host, profile, entry) : NULL;

		if (network_setting(entry) && setting_is_selected(only, entry->setting))
			compare_network(search, profile, entry);
		if (!path)
			continue;
		if (!searched)
			rivals = rivals_find(search->host, !has_nothing_to_explain(search, profile));
		searched = true;
		VEC_FOREACH(rival, rivals) {
			const char *inverse = setting_of(entry->key)->inverse_path;

			if (covers(rival, path) && !is_excluded(profile, path, rival))
				compare(search, entry, rival);
			else if (inverse && covers(rival, inverse))
				compare_inverse(search, entry, rival);
		}
	}
}

static const char *names_of(struct search search, const struct profile *profile, const char *setting)
{
	search.outcome = NEW(struct outcome);
	compare_all(&search, profile, strv_from(WORDS(setting)));
	host_take_fault(search.host); /* a rival that cannot be read is simply not named */
	return search.names.n ? strv_join(search.names, ", ") : NULL;
}

const char *rivals_name(struct host *host, const struct profile *profile, const char *setting)
{
	return names_of((struct search){ host }, profile, setting);
}

const char *rivals_later(struct host *host, const struct profile *profile, const char *setting, const char *target)
{
	/* An offload's name may follow the interface's. */
	return names_of((struct search){ host, .only_later = true, .interface = str_until(target, " ") }, profile,
			setting);
}

void rivals_report(struct host *host, const struct profile *profile, struct strv only, struct outcome *outcome)
{
	struct search search = { host, outcome };

	compare_all(&search, profile, only);
	compare_slurm(&search, profile, only);

	/* A live host has shown its real state. An image has only its files, so a failed read leaves it unjudged. */
	outcome->incomplete |= host->fault && !host_has(host, HAS_BOOTED);
	if (host->fault)
		outcome_warn(outcome, "cannot tell what else sets these values: %s", host_take_fault(host));
}
