#include <inttypes.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "resources/file/mtu.h"
#include "resources/file/paths.h"
#include "resources/nic.h"
#include "util/number.h"

#define MOST_IN_A_DATAGRAM 4092U

bool mtu_is_file(const char *path)
{
	return str_ends_with(path, "/mtu") && path_matches(path, "/sys/*/net/*/mtu");
}

struct mtu_range mtu_limits(struct host *host, const char *dir)
{
	struct mtu_range all = { 0 };

	VEC_EACH(layer, netdev_stack_below(host, dir)) {
		struct mtu_range own = ethtool_mtu_range(host, layer);

		/* IP over InfiniBand reports the limit of connected mode even while it is in datagram mode. */
		if (streq(fs_try_line(host, str_fmt("%s/mode", layer)), "datagram"))
			own.most = MIN(own.most, MOST_IN_A_DATAGRAM);
		all.least = MAX(all.least, own.least);
		all.most = own.most && (!all.most || own.most < all.most) ? own.most : all.most;
	}
	return all;
}

/* Returns the MTU that the interface will have after the coming changes, or 0 if that is not known. */
static uint64_t coming_mtu(struct host *host, const char *dir, struct changes coming)
{
	const char *file = path_join(dir, "mtu");

	return number_or(str_or(changes_state(coming, file), fs_line(host, file)), 0);
}

const char *mtu_guard(struct host *host, const char *path, const char *state, struct changes coming)
{
	const char *dir = path_dir(path);
	struct mtu_range range = mtu_limits(host, dir);
	struct strv parents = netdev_is(host, dir, "vlan") ? netdev_neighbours(host, dir, "lower") : (struct strv){ 0 };
	uint64_t mtu = number_or(state, 0);

	if (range.most && (mtu < range.least || mtu > range.most))
		return str_fmt("%s takes an MTU from %" PRIu32 " to %" PRIu32, path_base(dir), range.least, range.most);
	VEC_EACH(parent, parents) {
		uint64_t ceiling = coming_mtu(host, parent, coming);

		if (ceiling > 0 && ceiling < mtu)
			return str_fmt("a VLAN takes no more than %s below it, which has %" PRIu64, path_base(parent),
				       ceiling);
	}
	return NULL;
}

/*
 * Returns the interfaces whose MTUs this file must not exceed: the kernel refuses more, or a bridge drops the packets.
 */
static struct strv ceilings_of(struct host *host, const char *path)
{
	const char *dir = path_dir(path);

	if (path_matches(path, NET_DIR "/ipv6/conf/*/mtu"))
		return strv_from(WORDS(fs_realpath(host, path_join(NET_CLASS_DIR, path_base(dir)))));
	return mtu_is_file(path) && netdev_members(host, dir).n == 0 ? netdev_neighbours(host, dir, "lower") :
								       (struct strv){ 0 };
}

const char *mtu_nearest(struct host *host, const struct resource *resource, const char *state, struct changes coming,
			const char **ret_why)
{
	const char *master = mtu_is_file(resource->id) ? netdev_master(host, path_dir(resource->id)) : NULL;
	uint64_t wanted = number_or(state, 0), mtu = wanted, least = master ? coming_mtu(host, master, coming) : 0;

	if (least > mtu) {
		mtu = least;
		*ret_why = str_fmt("with less than %s above it, it would drop packets", path_base(master));
	}
	VEC_EACH(dir, ceilings_of(host, resource->id)) {
		uint64_t ceiling = coming_mtu(host, dir, coming);

		if (ceiling > 0 && ceiling < mtu) {
			mtu = ceiling;
			*ret_why = str_fmt("it can have no more than %s below it", path_base(dir));
		}
	}
	return mtu == wanted ? NULL : number_format(mtu);
}

static const char *ipv6_mtu_path(const char *dir)
{
	return str_fmt(NET_DIR "/ipv6/conf/%s/mtu", path_base(dir));
}

/*
 * An interface that joins a bond takes the bond's MTU. The bond itself is listed too, as one that the journal is sure
 * to know.
 */
struct strv mtu_heirs(struct host *host, const char *name)
{
	struct strv paths = strv_from(WORDS(netdev_current_path(host, name)));

	VEC_EACH(dir, netdev_members(host, path_dir(paths.at[0]))) {
		VEC_PUSH(paths, path_join(dir, "mtu"));
		VEC_PUSH(paths, ipv6_mtu_path(dir));
	}
	return paths;
}

/* A bond, a team or netvsc gives its MTU to its members. A VLAN's comes down with that of the interface below it. */
void mtu_disturbs(struct host *host, const struct resource *resource, struct side_effects *effects)
{
	struct strv reached = strv_from(WORDS(path_dir(resource->id)));

	for (size_t i = 0; i < reached.n; i++) {
		VEC_EACH(dir, netdev_neighbours(host, reached.at[i], "upper"))
			strv_add_once(&reached, dir);
		if (i == 0)
			VEC_EACH(dir, netdev_members(host, reached.at[i]))
				strv_add_once(&reached, dir);
	}
	for (size_t i = 0; i < reached.n; i++) {
		if (i > 0)
			VEC_PUSH(*effects, { { resource->kind, str_fmt("%s/mtu", reached.at[i]) } });
		VEC_PUSH(*effects, { { resource->kind, ipv6_mtu_path(reached.at[i]) } });
		/* Drivers fit their rings to the size of a packet, and some offloads have no room for a large one. */
		if (!netdev_is_stacked(host, reached.at[i])) {
			nic_add_side_effects(host, reached.at[i], NIC_RINGS, NULL, effects);
			nic_add_side_effects(host, reached.at[i], NIC_OFFLOADS, NULL, effects);
		}
	}
}

/* An interface that has members is written before them. Any other is written after all the interfaces below it. */
int mtu_rank(struct host *host, const char *path)
{
	struct strv lower = strv_from(WORDS(path_dir(path)));
	int layers = 0;

	if (netdev_members(host, lower.at[0]).n > 0)
		return RANK_GROUP - NETDEV_MAX_LAYERS - 1;
	while (layers < NETDEV_MAX_LAYERS && (lower = netdev_neighbours(host, lower.at[0], "lower")).n > 0)
		layers++;
	return RANK_GROUP - NETDEV_MAX_LAYERS + layers;
}

/* The interface and its members. */
static struct strv links_of(struct host *host, const char *path)
{
	return netdev_members(host, path_dir(path)).n > 0 ? netdev_stack_below(host, path_dir(path)) :
							    strv_from(WORDS(path_dir(path)));
}

/* The kernel lets a member's MTU differ from its bond's. */
const char *mtu_caveat(struct host *host, const char *path, const char *state)
{
	VEC_EACH(link, links_of(host, path))
		if (netdev_number(host, link, "mtu") < number_or(state, 0))
			return str_fmt("the MTU of %s is %s, but its member %s has less, and drops larger packets; "
				       "declare the members' too",
				       path_base(path_dir(path)), state, path_base(link));
	return NULL;
}

int mtu_write(struct host *host, const char *path, const char *state)
{
	struct strv links = links_of(host, path);
	uint64_t *losses = NEW_ARRAY(uint64_t, links.n);
	int r;

	for (size_t i = 0; i < links.n; i++)
		losses[i] = netdev_link_losses(host, links.at[i]);
	r = fs_write(host, path, state);
	for (size_t i = 0; i < links.n; i++)
		past_note_losses(host, links.at[i], losses[i]);
	return r;
}
