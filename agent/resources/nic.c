#include <inttypes.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "resources/nic.h"
#include "resources/qos/qos.h"
#include "util/number.h"

/* The id is this prefix and a path, as if the value were a file: "ethtool /sys/devices/.../net/ens1/rings/rx". */
#define PREFIX "ethtool "

struct knob {
	const char *dir, *name;
	enum nic_group group;
};

struct resource nic_resource(const char *dir, enum nic_group group, const char *name)
{
	return (struct resource){ &nic_kind, str_fmt(PREFIX "%s/%s/%s", dir, nic_group_names[group], name),
				  NEW_FROM(struct knob, dir, name, group) };
}

static const char *path_of(const struct resource *resource)
{
	return strchr(resource->id, ' ') + 1;
}

static const char *state_of(const struct knob *knob, uint32_t value)
{
	if (nic_value_is_switch(knob->group, knob->name))
		return value ? "true" : "false";
	return number_format(value);
}

static uint32_t value_of(const char *state)
{
	return streq(state, "true") ? 1 : (uint32_t)MIN(number_or(state, 0), UINT32_MAX);
}

struct finding nic_unreadable(struct host *host, const char *dir, enum nic_group group, int error)
{
	if (!host_has(host, HAS_NET_NAMESPACE))
		return finding_unknown("this process is not in the host's network namespace");
	if (error == -EOPNOTSUPP)
		return finding_skipped(REASON_ABSENT, str_fmt("its driver has no %s settings", nic_group_names[group]));
	if (error == -ENODEV)
		return finding_skipped(REASON_ABSENT, "the interface has gone");
	if (error == -ENODATA)
		return finding_offline(host, "the NIC's driver");
	return finding_unknown(str_fmt("cannot ask the driver of %s: %s", path_base(dir), errno_text(error)));
}

/* Returns the named value in the knob's group, or NULL if it cannot be read. */
static const struct nic_value *look_up(struct host *host, const struct knob *knob, const char *name)
{
	struct nic_values values;

	ethtool_get(host, knob->dir, knob->group, &values);
	return nic_values_find(values, name);
}

static void nic_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	const struct knob *knob = resource->data;
	struct nic_values values;
	int r = ethtool_get(host, knob->dir, knob->group, &values);
	const struct nic_value *value = nic_values_find(values, knob->name);

	if (!value) {
		*finding = nic_unreadable(host, knob->dir, knob->group, r < 0 ? r : -EOPNOTSUPP);
		return;
	}
	finding->state = state_of(knob, value->now);
	if (value->most == 0)
		finding->message = finding->refusal = "its driver does not let it be changed";
}

/*
 * Whether the driver has rounded the wanted value, rather than ignored it. Drivers round to a multiple, to a power of
 * two, or to their hardware's units. A value that has not moved counts as rounded only if it could be the multiple next
 * to the wanted value.
 */
static bool is_rounding(uint64_t wanted, uint64_t before, uint64_t after)
{
	uint64_t step = after & -after;

	if (after >= 2 * wanted || 2 * after <= wanted)
		return false;
	return after != before || (after > wanted ? after - wanted : wanted - after) < MAX(step, 2);
}

static const char *refusal_hint(const struct knob *knob, int error)
{
	if (error == -EOPNOTSUPP)
		return "its driver cannot change that";
	if (error == -EBUSY)
		return "the device is busy, as it is while an RDMA driver has it";
	if (error != -EINVAL)
		return errno_text(error);
	if (knob->group == NIC_OFFLOADS)
		return "it depends on another offload, or on the MTU; see ethtool -k";
	if (knob->group == NIC_CHANNELS)
		return "the driver refuses, perhaps since an RSS table or a filter uses a higher queue; see the kernel "
		       "log";
	return knob->group == NIC_COALESCE ? "the driver refuses that value, or any while coalescing is adaptive" :
					     "the driver refuses that value";
}

static int nic_write(struct host *host, const struct resource *resource, const char *state, struct write_result *result)
{
	const struct knob *knob = resource->data;
	uint64_t losses = netdev_link_losses(host, knob->dir);
	uint32_t wanted = value_of(state);
	const struct nic_value *before = look_up(host, knob, knob->name), *after;
	int r = ethtool_set(host, knob->dir, knob->group, knob->name, wanted);

	past_note_losses(host, knob->dir, losses);
	if (r < 0) {
		result->message = str_fmt("cannot set it to %s: %s", state, refusal_hint(knob, r));
		return r;
	}
	after = look_up(host, knob, knob->name);
	/* While coalescing is adaptive, a driver may ignore the values. */
	if (before && after && after->now != wanted &&
	    (knob->group == NIC_RINGS || (knob->group == NIC_COALESCE && after->now != before->now)) &&
	    is_rounding(wanted, before->now, after->now))
		past_note_rounding(host, path_of(resource), state, state_of(knob, after->now));
	return 0;
}

static const char *nic_reads_back(struct host *host, const struct resource *resource, const char *value,
				  UNUSED const char *state, const char **ret_note)
{
	const char *rounded = past_rounding(host, path_of(resource), value);

	if (rounded)
		*ret_note = str_fmt("the driver rounds %s to %s", value, rounded);
	return str_or(rounded, value);
}

uint32_t nic_most(struct host *host, const struct resource *resource)
{
	const struct knob *knob = resource->data;
	const struct nic_value *value = look_up(host, knob, knob->name);

	return value ? value->most : 0;
}

static const char *nic_guard(struct host *host, const struct resource *resource, const char *state,
			     UNUSED struct changes coming)
{
	uint32_t most = nic_most(host, resource);

	return most > 0 && value_of(state) > most ? str_fmt("the device takes at most %" PRIu32, most) : NULL;
}

/* mlx5 cannot have both pause and PFC, so turning pause on would end a lossless network under its jobs. */
static const char *nic_harms(struct host *host, const struct resource *resource, const char *state,
			     struct changes coming)
{
	const struct knob *knob = resource->data;
	struct dcb dcb;
	int r;

	if (knob->group != NIC_PAUSE || streq(knob->name, "autoneg") || !streq(state, "true") ||
	    streq(changes_state(coming, pfc_resource(knob->dir).id), NO_PRIORITY))
		return NULL;
	r = dcb_get(host, knob->dir, &dcb);
	if (r == -EOPNOTSUPP || r == -ENODATA)
		return NULL;
	if (r < 0 || (!dcb.has_pfc && dcb.mode & DCB_CAP_DCBX_VER_IEEE))
		return "its driver does not tell whether PFC is on, which pause would end; see the kernel log";
	if (!dcb.pfc.pfc_en)
		return NULL;
	return str_fmt(
		"PFC is on for priority %s, and a link cannot have pause too; leave pause out, or add qos: {pfc: []}",
		priorities_format(dcb.pfc.pfc_en));
}

/*
 * Whether the offload changes without a reset, because the network stack does it itself or decides it for each packet.
 * For the other offloads, drivers rebuild their rings.
 */
static bool is_gentle_offload(struct host *host, const struct knob *knob)
{
	const struct nic_value *in_hardware = look_up(host, knob, "rx-gro-hw");

	if (streq(knob->name, "rx-gro"))
		return !in_hardware || in_hardware->most == 0;
	return str_matches(knob->name, WORDS("rx-gro-list", "rx-udp-gro-forwarding", "tx-*")) &&
	       !str_after(knob->name, "tx-vlan");
}

/* bnxt restarts the NIC for a new statistics interval, and mlx5 did so for adaptive coalescing before Linux 6.10. */
static bool is_gentle_coalescing(struct host *host, const struct knob *knob)
{
	if (str_after(knob->name, "adaptive_") && streq(netdev_driver(host, knob->dir), "mlx5_core"))
		return strverscmp(str_or(host_kernel(host), ""), "6.10") >= 0;
	return !streq(knob->name, "stats_block_usecs");
}

static const char *nic_disrupts(struct host *host, const struct resource *resource, UNUSED const char *state)
{
	const struct knob *knob = resource->data;

	if ((knob->group == NIC_COALESCE && is_gentle_coalescing(host, knob)) ||
	    (knob->group == NIC_OFFLOADS && is_gentle_offload(host, knob)))
		return NULL;
	return netdev_link_at_risk(host, knob->dir);
}

void nic_add_side_effects(struct host *host, const char *dir, enum nic_group group, const char *except,
			  struct side_effects *effects)
{
	struct nic_values values;

	ethtool_get(host, dir, group, &values);
	VEC_FOREACH(value, values)
		if (value->most > 0 && !streq(value->name, except))
			VEC_PUSH(*effects, { nic_resource(dir, group, value->name), NULL });
}

/*
 * A write may change any other value of its group, as the driver sees fit. A bond passes its offloads on to its
 * members.
 */
static void nic_disturbs(struct host *host, const struct resource *resource, UNUSED const char *state,
			 struct side_effects *effects)
{
	const struct knob *knob = resource->data;

	nic_add_side_effects(host, knob->dir, knob->group, knob->name, effects);
	if (knob->group != NIC_OFFLOADS)
		return;
	nic_add_side_effects(host, knob->dir, NIC_RINGS, NULL, effects); /* some offloads shrink bnxt's rings */
	VEC_EACH(member, netdev_neighbours(host, knob->dir, "lower"))
		nic_add_side_effects(host, member, NIC_OFFLOADS, NULL, effects);
}

static int nic_rank(UNUSED struct host *host, const struct resource *resource, const char *state)
{
	const struct knob *knob = resource->data;

	/*
	 * Channels go first, since the queues' files and interrupts come and go with them. One type of channel drops to
	 * 0 only after another has been raised.
	 */
	if (knob->group == NIC_CHANNELS)
		return streq(state, "0") ? RANK_GROUP : RANK_GLOBAL;
	if (knob->group == NIC_RINGS)
		return RANK_LATE;
	/* While an adaptive mode or autonegotiation is on, the driver refuses or ignores fixed values. */
	if (str_after(knob->name, "adaptive_") || streq(knob->name, "autoneg"))
		return streq(state, "true") ? RANK_LATE : RANK_GROUP;
	/* The other offloads build on these. */
	return str_matches(knob->name, WORDS("?x-checksum*", "tx-scatter-gather", "rx-gro")) ? RANK_GROUP : RANK_USUAL;
}

static const char *nic_shortfall(const struct resource *resource, const char *wanted, const char *state)
{
	const struct knob *knob = resource->data;

	if (knob->group != NIC_PAUSE || streq(knob->name, "autoneg"))
		return NULL;
	return str_fmt("set it to %s, but it reads back as %s; while pause.autoneg is on, the link's other end decides",
		       wanted, str_or(state, ""));
}

bool nic_is_gone(struct host *host, const struct resource *resource)
{
	const char *dir = netdev_folder_in(path_of(resource));

	return dir && host_has(host, HAS_NET_NAMESPACE) && fs_is_absent(fs_stat(host, dir, NULL));
}

const char *nic_label(const struct resource *resource)
{
	const char *path = path_of(resource);

	return str_fmt("%s %s", path_base(str_or(netdev_folder_in(path), "")), path_base(path));
}

const char *nic_lasting_name(struct host *host, const struct resource *resource)
{
	return netdev_lasting_path(host, path_of(resource));
}

static bool nic_from_name(struct host *host, const char *name, struct resource *resource)
{
	const char *path = netdev_current_path(host, name), *dir = path_dir(path_dir(path));

	for (enum nic_group group = 0; group < N_NIC_GROUPS; group++) {
		if (streq(path_base(path_dir(path)), nic_group_names[group])) {
			*resource = nic_resource(dir, group, path_base(path));
			return str_after(dir, "/sys/devices/") && path_is_plain(path);
		}
	}
	return false;
}

const struct resource_kind nic_kind = {
	.name = "nic",
	.noun = "interfaces",
	.coupled = true,
	.read = nic_read,
	.write = nic_write,
	.guard = nic_guard,
	.harms = nic_harms,
	.disrupts = nic_disrupts,
	.reads_back = nic_reads_back,
	.is_gone = nic_is_gone,
	.disturbs = nic_disturbs,
	.rank = nic_rank,
	.shortfall = nic_shortfall,
	.label = nic_label,
	.lasting_name = nic_lasting_name,
	.from_name = nic_from_name,
};
