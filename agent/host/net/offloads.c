#include <fnmatch.h>

#include "host/net/ethtool.h"

static const struct alias {
	const char *short_name, *long_name;
	const char *pattern; /* of the kernel's names */
} aliases[] = {
	{ "rx", "rx-checksumming", "rx-checksum" },
	{ "tx", "tx-checksumming", "tx-checksum-*" },
	{ "sg", "scatter-gather", "tx-scatter-gather*" },
	{ "tso", "tcp-segmentation-offload", "tx-tcp*-segmentation" },
	{ "gso", "generic-segmentation-offload", "tx-generic-segmentation" },
	{ "gro", "generic-receive-offload", "rx-gro" },
	{ "lro", "large-receive-offload", "rx-lro" },
	{ "rxvlan", "rx-vlan-offload", "rx-vlan-hw-parse" },
	{ "txvlan", "tx-vlan-offload", "tx-vlan-hw-insert" },
	{ "ntuple", "ntuple-filters", "rx-ntuple-filter" },
	{ "rxhash", "receive-hashing", "rx-hashing" },
};

const char *offload_spelling(const char *name)
{
	name = str_replace_char(str_lower(name), '_', '-');
	if (!str_only(name, LETTERS DIGITS "-"))
		return NULL;
	for (const struct alias *alias = aliases; alias < aliases + ELEMENTSOF(aliases); alias++)
		if (str_in(name, WORDS(alias->short_name, alias->long_name, alias->pattern)))
			return alias->short_name;
	return strchr(name, '-') || str_in(name, WORDS("highdma", "loopback")) ? name : NULL;
}

struct strv offload_short_names(void)
{
	struct strv names = { 0 };

	for (const struct alias *alias = aliases; alias < aliases + ELEMENTSOF(aliases); alias++)
		VEC_PUSH(names, alias->short_name);
	return names;
}

static const char *pattern_of(const char *spelling)
{
	for (const struct alias *alias = aliases; alias < aliases + ELEMENTSOF(aliases); alias++)
		if (streq(spelling, alias->short_name))
			return alias->pattern;
	return spelling;
}

bool offloads_overlap(const char *a, const char *b)
{
	/* "tso" stands for the mangleid offload only when it is turned off; see offloads_meant(). */
	if (strstr(a, "mangleid") || strstr(b, "mangleid"))
		return streq(a, b);
	return streq(a, b) || fnmatch(pattern_of(a), b, 0) == 0 || fnmatch(pattern_of(b), a, 0) == 0;
}

struct nic_values offloads_meant(struct nic_values all, const char *spelling, bool on)
{
	struct nic_values meant = { 0 };
	const struct nic_value *fixed = NULL;
	const char *pattern = pattern_of(spelling);

	VEC_FOREACH(value, all) {
		/* A few of the kernel's names have an underscore. */
		if (fnmatch(pattern, str_replace_char(value->name, '_', '-'), 0) != 0)
			continue;
		/* Drivers leave this one off, since it lets the NIC change IP identifiers. */
		if (on && streq(spelling, "tso") && strstr(value->name, "mangleid"))
			continue;
		if (value->most > 0)
			VEC_PUSH(meant, *value);
		else if (!fixed || value->now)
			fixed = value;
	}
	if (fixed && (meant.n == 0 || (fixed->now && !on)))
		VEC_PUSH(meant, *fixed);
	return meant;
}
