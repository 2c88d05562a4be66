/*
 * The interface that a packet is sent from decides the packet's size. For a port in a bond or a team, that is the bond
 * or the team. For a port with no address of its own, it is a VLAN, a partition or a bridge above the port. The port's
 * MTU is then only a ceiling, and counts as in effect once any of those interfaces uses it.
 *
 * An interface that the profile gives an MTU has an item of its own, so it is never held against the interface below
 * it.
 */
#include "settings/net/mtu_in_effect.h"

#include <fnmatch.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "resources/file/mtu.h"
#include "util/number.h"

struct search {
	struct host *host;
	const struct claim *claim;
	const char *mtu;  /* the claimed interface's */
	bool is_foreseen; /* the interface does not have that MTU yet, and apply would write it */
};

static bool is_about(struct host *host, const struct entry *entry, const char *dir)
{
	const char *file = setting_file(entry);

	if (streq(entry->key->pattern, "devices.*.mtu"))
		return strv_contains(netdevs_select(host, entry->name), dir);
	if (str_after(file, "/sys/") && fnmatch(path_base(file), "mtu", 0) == 0)
		VEC_EACH(path, fs_glob(host, file))
			if (streq(fs_realpath(host, path), path_join(dir, "mtu")))
				return true;
	return false;
}

/* Whether the profile gives an interface an MTU, and whether that MTU agrees with the claimed interface's. */
enum declaration {
	UNDECLARED,
	DECLARED_OTHERWISE,
	DECLARED_ALIKE,
};

static enum declaration declaration_of(const struct search *search, const char *dir)
{
	enum declaration declaration = UNDECLARED;

	VEC_EACH(entry, *(const struct entries *)search->claim->data) {
		if (!is_about(search->host, entry, dir))
			continue;
		if (constraint_holds(&entry->constraint, search->mtu) || strv_contains(entry->constraint.one_of, "max"))
			return DECLARED_ALIKE;
		declaration = DECLARED_OTHERWISE;
	}
	return declaration;
}

/*
 * Whether the interface's MTU meets the claim, or will after the write. Writing a port's MTU changes its bridge's too,
 * and lowers a VLAN's.
 */
static bool fits(const struct search *search, const char *dir)
{
	uint64_t mtu = netdev_number(search->host, dir, "mtu");

	if (search->is_foreseen && (mtu > number_or(search->mtu, 0) || netdev_is(search->host, dir, "bridge")))
		return true;
	return constraint_holds(&search->claim->constraint, number_format(mtu));
}

/* Whether the host itself sends through the interface, and does not only forward. */
static bool is_sent_from(struct host *host, const char *dir, unsigned depth)
{
	if (!netdev_is_up(host, dir))
		return false;
	VEC_EACH(upper, depth < NETDEV_MAX_LAYERS ? netdev_uppers(host, dir) : (struct strv){ 0 })
		if (is_sent_from(host, upper, depth + 1))
			return true;
	return netdev_has_address(host, dir);
}

static struct strv misfits_above(const struct search *search, const char *dir, unsigned depth);

static struct strv misfits_from(const struct search *search, const char *dir, unsigned depth)
{
	struct strv misfits = { 0 };

	if (!fits(search, dir))
		VEC_PUSH(misfits, dir);
	VEC_EACH(above, misfits_above(search, dir, depth + 1))
		VEC_PUSH(misfits, above);
	return misfits;
}

/* Returns the misfits above the interface: those that carry its traffic with an MTU that does not meet the claim. */
static struct strv misfits_above(const struct search *search, const char *dir, unsigned depth)
{
	struct host *host = search->host;
	struct strv none = { 0 }, misfits = { 0 }, uppers = depth < NETDEV_MAX_LAYERS ? netdev_uppers(host, dir) : none;
	const char *master = uppers.n > 0 ? netdev_master(host, dir) : NULL;

	if (master)
		return netdev_is_up(host, master) && !declaration_of(search, master) ?
			       misfits_from(search, master, depth) :
			       none;
	VEC_EACH(upper, uppers) {
		enum declaration declaration = declaration_of(search, upper);
		struct strv own;

		/*
		 * An interface of any other kind, such as MACsec or a VRF, uses the port with an MTU that is not meant
		 * to equal the port's.
		 */
		if (declaration == DECLARED_ALIKE ||
		    (!netdev_is_stacked(host, upper) && !netdev_is(host, upper, "bridge")))
			return none;
		if (declaration == DECLARED_OTHERWISE || !netdev_is_up(host, upper))
			continue;
		own = misfits_from(search, upper, depth);
		if (own.n == 0)
			return none;
		VEC_EACH(misfit, is_sent_from(host, upper, depth) ? own : none)
			strv_add_once(&misfits, misfit);
	}
	/* A port's MTU is a ceiling for its virtual functions too. */
	if (misfits.n == 0 || netdev_number(host, dir, "device/sriov_numvfs") > 0 || netdev_has_address(host, dir))
		return none;
	return misfits;
}

static void review(struct host *host, const struct claim *claim, struct finding *finding)
{
	const char *dir = path_dir(claim->resource.id), *problem, *fix;
	struct strv wanted = constraint_solve(&claim->constraint, finding->state), words = { 0 }, lines = { 0 };
	struct search search = { host, claim, finding->state, finding->verdict != VERDICT_HOLDS };

	if (search.is_foreseen && wanted.n > 0)
		search.mtu = wanted.at[0];
	VEC_EACH(misfit, misfits_above(&search, dir, 0)) {
		VEC_PUSH(words, str_fmt("%s, which has %s", path_base(misfit),
					number_format(netdev_number(host, misfit, "mtu"))));
		VEC_PUSH(lines, str_fmt("`netdev=%s: {mtu: %s}`", path_base(misfit), search.mtu));
	}
	if (words.n == 0)
		return;
	problem = str_fmt("its traffic goes through %s", strv_join(words, ", and "));
	fix = str_fmt("add %s under devices, or the MTU that is meant there", strv_join(lines, " and "));
	if (search.is_foreseen) {
		finding->caveat = str_fmt("an MTU of %s on %s will not be in effect, since %s; %s", search.mtu,
					  path_base(dir), problem, fix);
		return;
	}
	finding->verdict = VERDICT_DIFFERS;
	finding->is_beyond_apply = true;
	finding->message = str_fmt("not in effect, since %s; %s", problem, fix);
	*finding = finding_diagnosed(*finding,
				     MEND(EDIT, str_fmt("has an MTU that is not in effect, since %s", problem), fix));
}

void claim_mtu_in_effect(struct expansion *expansion, struct claim *claim)
{
	if (!claim->resource.id || !mtu_is_file(claim->resource.id))
		return;
	claim->review = review;
	claim->data = mem_copy(&expansion->profile->entries, sizeof(struct entries));
}
