/*
 * A key under net.ipv4.conf or net.ipv6.conf has a value for "all" and one for each interface. What is in effect on an
 * interface is often neither alone. The rules are those of the kernel's include/linux/inetdevice.h and net/ipv6.
 */
#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "resources/file/mtu.h"
#include "resources/file/rules.h"
#include "util/number.h"

#define MAX_NAMED 16

/* How the value under "all" and an interface's own value combine. */
enum combination {
	HIGHER_COUNTS, /* for a switch: on if either value is */
	LOWER_COUNTS,  /* for a switch: on only if both values are */
	OWN_COUNTS,
	ALL_COUNTS,
	ONLY_ALL_FORWARDS,  /* an interface's own value only makes it behave as a router */
	FORWARDING_DECIDES, /* LOWER_COUNTS if the interface forwards, and otherwise HIGHER_COUNTS */
};

static enum combination combination_of(const char *family, const char *key)
{
	if (streq(family, "ipv6")) {
		if (str_in(key, WORDS("stable_secret", "mc_forwarding")))
			return ALL_COUNTS;
		if (streq(key, "forwarding"))
			return ONLY_ALL_FORWARDS;
		if (str_in(key,
			   WORDS("accept_source_route", "rpl_seg_enabled", "seg6_enabled", "ndisc_evict_nocarrier")))
			return LOWER_COUNTS;
		if (str_in(key, WORDS("accept_dad", "disable_policy", "enhanced_dad", "ndisc_notify", "optimistic_dad",
				      "use_optimistic", "proxy_ndp")))
			return HIGHER_COUNTS;
		/* For these keys, "all" wins unless it is 0, which means that it is unset. */
		return str_in(key, WORDS("force_mld_version", "keep_addr_on_down")) ? ALL_COUNTS : OWN_COUNTS;
	}
	if (str_in(key, WORDS("accept_source_route", "bootp_relay", "bc_forwarding", "arp_evict_nocarrier")))
		return LOWER_COUNTS;
	if (str_in(key, WORDS("forwarding", "tag", "medium_id", "igmpv2_unsolicited_report_interval",
			      "igmpv3_unsolicited_report_interval")))
		return OWN_COUNTS;
	return streq(key, "accept_redirects") ? FORWARDING_DECIDES : HIGHER_COUNTS;
}

static const char *in_effect(struct host *host, const char *dir, enum combination combination, const char *all,
			     const char *own)
{
	int order;

	if (!all || !own || !number_compare(all, own, &order))
		return NULL;
	if (combination == FORWARDING_DECIDES)
		combination =
			streq(fs_try_line(host, str_fmt("%s/forwarding", dir)), "1") ? LOWER_COUNTS : HIGHER_COUNTS;
	if (combination == OWN_COUNTS)
		return own;
	if (combination == ONLY_ALL_FORWARDS)
		return streq(all, "0") ? all : NULL;
	return (order > 0) == (combination == HIGHER_COUNTS) ? all : own;
}

static const char *listed(struct strv names)
{
	size_t more = names.n > MAX_NAMED ? names.n - MAX_NAMED : 0;

	names.n -= more;
	return str_fmt("%s%s", strv_join(names, ", "), more ? str_fmt(" and %zu more", more) : "");
}

static const char *all_is_overridden(struct host *host, const char *family, const char *key, const char *all)
{
	const char *conf = str_fmt(NET_DIR "/%s/conf", family);
	struct strv others = { 0 };

	VEC_EACH(name, fs_list(host, conf)) {
		const char *dir = str_fmt("%s/%s", conf, name);
		const char *value =
			in_effect(host, dir, combination_of(family, key), all, fs_try_line(host, path_join(dir, key)));

		if (value && !streq(value, all))
			VEC_PUSH(others, str_fmt("%s (%s)", streq(name, "default") ? "new interfaces" : name, value));
	}
	if (others.n == 0)
		return NULL;
	return str_fmt("net.%s.conf.all.%s is %s, but an interface's own value counts too, so that is not in effect on "
		       "%s; set net.%s.conf.*.%s",
		       family, key, all, listed(others), family, key);
}

/* The warning names no interface, so that a glob over a thousand interfaces gives only one. */
static const char *own_is_overridden(struct host *host, const char *family, const char *path, const char *own)
{
	const char *key = path_base(path), *all = fs_try_line(host, str_fmt(NET_DIR "/%s/conf/all/%s", family, key));
	const char *value = in_effect(host, path_dir(path), combination_of(family, key), all, own);

	if (!value || streq(value, own))
		return NULL;
	return str_fmt("net.%s.conf.all.%s is %s, which overrides the %s that the profile gives an interface; set that "
		       "key too",
		       family, key, all, own);
}

/* An interface gets its queueing discipline when it first comes up. */
static const char *default_qdisc_is_late(struct host *host, const char *wanted)
{
	struct strv others = { 0 };

	VEC_FOREACH(qdisc, qdiscs_by_default(host))
		if (!streq(qdisc->kind, wanted))
			strv_add_once(&others, str_fmt("%s (%s)", qdisc->interface, qdisc->kind));
	if (others.n == 0)
		return NULL;
	return str_fmt("net.core.default_qdisc is %s, but is not in effect on %s, which came up before it was set; "
		       "enable the profile and reboot, or use tc",
		       wanted, listed(others));
}

const char *file_caveat(struct host *host, const struct resource *resource, const char *state)
{
	const char *path = resource->id, *rest = str_after(path, NET_DIR "/"), *family;

	if (mtu_is_file(path))
		return mtu_caveat(host, path, state);
	if (streq(rest, "core/default_qdisc"))
		return default_qdisc_is_late(host, state);
	if (streq(rest, "ipv4/ip_forward"))
		return all_is_overridden(host, "ipv4", "forwarding", state);
	if (!rest || !path_matches(rest, "ipv[46]/conf/*/*"))
		return NULL;
	family = str_until(rest, "/");
	if (combination_of(family, path_base(path)) == ALL_COUNTS)
		return NULL;
	if (streq(path_base(path_dir(path)), "all"))
		return all_is_overridden(host, family, path_base(path), state);
	return own_is_overridden(host, family, path, state);
}
