/*
 * No NIC's driver has a switch for the trust mode. A NIC goes by DSCP while the kernel's table has an entry for any
 * DSCP, and by the VLAN tag's priority (PCP) otherwise. So the trust mode and the table's entries change each other.
 */
#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "host/system/units.h"
#include "resources/nic.h"
#include "resources/qos/drivers.h"
#include "resources/qos/qos.h"
#include "util/number.h"

/* The id is this prefix and a path, as if the value were a file: "dcb /sys/devices/.../net/ens1/dscp-26". */
#define PREFIX "dcb "

enum part {
	PART_TRUST,
	PART_PFC,
	PART_ETS,
	PART_DSCP,
};

struct knob {
	const char *dir;
	enum part part;
	unsigned dscp;
};

static struct resource resource_for(struct knob knob)
{
	static const char *const names[] = { "trust", "pfc", "ets" };
	const char *name = knob.part == PART_DSCP ? str_fmt("dscp-%u", knob.dscp) : names[knob.part];

	return (struct resource){ &dcb_kind, str_fmt(PREFIX "%s/%s", knob.dir, name), mem_copy(&knob, sizeof(knob)) };
}

struct resource trust_resource(const char *dir)
{
	return resource_for((struct knob){ dir, PART_TRUST });
}

struct resource dscp_resource(const char *dir, unsigned dscp)
{
	return resource_for((struct knob){ dir, PART_DSCP, dscp });
}

struct resource pfc_resource(const char *dir)
{
	return resource_for((struct knob){ dir, PART_PFC });
}

struct resource ets_resource(const char *dir)
{
	return resource_for((struct knob){ dir, PART_ETS });
}

static bool trusts_dscp(const struct dcb *dcb)
{
	return memcmp(dcb->dscp, (uint8_t[N_DSCPS]){ 0 }, N_DSCPS) != 0;
}

/* Returns the standard priority for a DSCP, as a set of one. mlx5's firmware starts with the same mapping. */
static uint8_t usual_priority(unsigned dscp)
{
	return (uint8_t)(1U << dscp / (N_DSCPS / N_PRIORITIES));
}

bool dscp_is_usual(const struct dcb *dcb, unsigned dscp)
{
	return !memchr(dcb->dscp, 0, N_DSCPS) && dcb->dscp[dscp] == usual_priority(dscp);
}

/* Without an entry for a DSCP, its priority is up to the firmware or to a VLAN's map, and may be any. */
static uint8_t possible_priorities(const struct dcb *dcb, unsigned dscp)
{
	return dcb->dscp[dscp] ?: UINT8_MAX;
}

bool tos_may_turn_lossy(struct host *host, const char *dir, uint8_t from, uint8_t to)
{
	unsigned old_dscp = from >> 2, new_dscp = to >> 2;
	struct dcb dcb;
	int r;

	if (old_dscp == new_dscp)
		return false;
	r = dcb_get(host, dir, &dcb);
	if (r < 0 || !dcb.has_pfc)
		return r != -EOPNOTSUPP;
	return possible_priorities(&dcb, old_dscp) & dcb.pfc.pfc_en &&
	       possible_priorities(&dcb, new_dscp) & ~dcb.pfc.pfc_en;
}

static bool firmware_owns(const struct dcb *dcb)
{
	return !(dcb->mode & DCB_CAP_DCBX_HOST) || dcb->mode & DCB_CAP_DCBX_LLD_MANAGED;
}

/* Returns why hosttune must not write the NIC's DCB, or NULL. By default lldpad takes every interface that has DCB. */
static const char *other_owner(struct host *host, const struct dcb *dcb)
{
	if (firmware_owns(dcb))
		return "the NIC's firmware owns its DCB settings; to set them here, turn its LLDP and DCBX agents off";
	if (*MAP_ENSURE(&host->cache.dcb_answers, "lldpad", unit_is_in_play(host, "lldpad.service")))
		return "lldpad owns the DCB settings; set them with lldptool, or disable and stop lldpad.service";
	return NULL;
}

/* The claim cannot hold, since the driver would report values that the NIC may no longer have. */
static struct finding hidden_by_firmware(struct host *host, const struct dcb *dcb)
{
	const char *why = str_fmt("its driver does not tell what is in effect while %s", other_owner(host, dcb));

	return (struct finding){ .verdict = VERDICT_DIFFERS, .message = why, .refusal = why };
}

static struct finding unreadable(struct host *host, const char *dir, int error)
{
	return error == -EOPNOTSUPP ? finding_skipped(REASON_ABSENT, "its driver has no DCB") :
				      nic_unreadable(host, dir, NIC_PAUSE, error);
}

/* For PFC or ETS that the driver did not report. One with IEEE DCB has both, so its firmware has failed to answer. */
static struct finding untold(const struct knob *knob, const struct dcb *dcb)
{
	const char *what = knob->part == PART_PFC ? "PFC" : "ETS";

	if (dcb->mode & DCB_CAP_DCBX_VER_IEEE)
		return finding_unknown(str_fmt("the driver of %s does not tell its %s; see the kernel log",
					       path_base(knob->dir), what));
	return finding_skipped(REASON_ABSENT, str_fmt("its driver has no %s by IEEE 802.1Qaz", what));
}

static void dcb_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	const struct knob *knob = resource->data;
	struct dcb dcb;
	int r = dcb_get(host, knob->dir, &dcb);

	if (r < 0)
		*finding = unreadable(host, knob->dir, r);
	else if (firmware_owns(&dcb) && dcb_driver_of(host, knob->dir)->is_bnxt)
		*finding = hidden_by_firmware(host, &dcb);
	else if ((knob->part == PART_PFC && !dcb.has_pfc) || (knob->part == PART_ETS && !dcb.has_ets))
		*finding = untold(knob, &dcb);
	else if (knob->part == PART_PFC)
		finding->state = priorities_format(dcb.pfc.pfc_en);
	else if (knob->part == PART_ETS)
		finding->state = ets_state(&dcb.ets);
	else if (dcb_driver_of(host, knob->dir)->ignores_dscp)
		*finding = finding_skipped(REASON_ABSENT, "its driver does not sort packets by DSCP");
	else if (knob->part == PART_TRUST)
		finding->state = trusts_dscp(&dcb) ? "dscp" : "pcp";
	else
		finding->state = priorities_format(dcb.dscp[knob->dscp]);
	if (finding->state)
		finding->message = finding->refusal = other_owner(host, &dcb);
}

/* Trusting DSCP with an empty table gives every DSCP its standard priority, as mlnx_qos --trust dscp does. */
static int write_trust(struct host *host, const char *dir, const struct dcb *dcb, bool by_dscp)
{
	int r = 0;

	for (unsigned dscp = 0; dscp < N_DSCPS && r == 0 && trusts_dscp(dcb) != by_dscp; dscp++)
		r = dcb_write_dscp(host, dir, dscp, by_dscp ? usual_priority(dscp) : 0);
	return r;
}

static int write_part(struct host *host, const struct knob *knob, const struct dcb *dcb, const char *state)
{
	if (knob->part == PART_TRUST)
		return write_trust(host, knob->dir, dcb, streq(state, "dscp"));
	if (knob->part == PART_DSCP)
		return dcb_write_dscp(host, knob->dir, knob->dscp, priorities_of(state));
	if (knob->part == PART_ETS)
		return dcb_write_ets(host, knob->dir, state);
	return dcb_write_pfc(host, knob->dir, priorities_of(state));
}

static const char *refusal_hint(struct host *host, const struct knob *knob, int error)
{
	/* The low byte of the kernel's internal ENOTSUPP, which bnxt returns, is that of ENOMEM. */
	if (error == -EOPNOTSUPP || error == -ENOMEM)
		return "its driver or its firmware cannot do that";
	if (error != -EINVAL)
		return errno_text(error);
	if (knob->part == PART_PFC && dcb_driver_of(host, knob->dir)->is_bnxt)
		return "the driver refuses, perhaps since it has only a few lossless classes";
	return "the driver refuses that value; see the kernel log";
}

static int dcb_write(struct host *host, const struct resource *resource, const char *state, struct write_result *result)
{
	const struct knob *knob = resource->data;
	uint64_t losses = netdev_link_losses(host, knob->dir);
	struct dcb dcb;
	int r = dcb_get(host, knob->dir, &dcb);

	if (r == 0)
		r = write_part(host, knob, &dcb, state);
	past_note_losses(host, knob->dir, losses);
	if (r < 0)
		result->message = str_fmt("cannot set it: %s", refusal_hint(host, knob, r));
	else if (knob->part == PART_DSCP && !trusts_dscp(&dcb))
		result->message = "with its first entry, the NIC goes by DSCP";
	else if (knob->part == PART_PFC && dcb_pfc_needs_ets(host, knob->dir, &dcb, priorities_of(state)))
		result->message =
			"its driver needs ETS for that, so priority 0 and the lossless ones now have equal shares";
	return r;
}

static const char *guard_ets(struct ieee_ets ets, const char *state)
{
	/* NVIDIA's own mlx5 driver reports such a sum if one class has the whole link, and refuses it as a write. */
	if (ets_sum(&ets) > 100)
		return "its driver reports shares of more than 100 per cent, so a change could not be undone";
	ets_lay_out(state, &ets);
	if (ets.ets_cap > 0 && ets_classes_used(&ets) > ets.ets_cap)
		return str_fmt("the device has only %u classes, so name no more priorities than that", ets.ets_cap);
	return NULL;
}

static bool an_entry_is_coming(const char *dir, struct changes coming)
{
	for (unsigned dscp = 0; dscp < N_DSCPS; dscp++)
		if (priorities_of(changes_state(coming, dscp_resource(dir, dscp).id)))
			return true;
	return false;
}

static const char *dcb_guard(struct host *host, const struct resource *resource, const char *state,
			     struct changes coming)
{
	const struct knob *knob = resource->data;
	struct dcb dcb;

	if (knob->part == PART_TRUST && streq(state, "dscp") && dcb_driver_of(host, knob->dir)->is_bnxt &&
	    !an_entry_is_coming(knob->dir, coming))
		return "this driver gives RoCE only one DSCP, so name that, as in qos: {dscp: {26: 3}}";
	return knob->part == PART_ETS && dcb_get(host, knob->dir, &dcb) == 0 ? guard_ets(dcb.ets, state) : NULL;
}

/* A revert asks this too, and so leaves the settings alone if the firmware or lldpad has taken them over since. */
static const char *dcb_harms(struct host *host, const struct resource *resource, UNUSED const char *state,
			     UNUSED struct changes coming)
{
	struct finding now = { 0 };

	dcb_read(host, resource, &now);
	return now.refusal;
}

/*
 * A job whose packets get another priority may land on a lossy one, and stay there if the profile's other writes are
 * withheld.
 */
static const char *dcb_disrupts(struct host *host, const struct resource *resource, UNUSED const char *state)
{
	const struct knob *knob = resource->data;
	bool is_gentle = knob->part == PART_ETS && dcb_driver_of(host, knob->dir)->keeps_link_for_ets;
	const char *harm = is_gentle ? NULL : netdev_link_at_risk(host, knob->dir);

	if (harm && (knob->part == PART_TRUST || knob->part == PART_DSCP))
		return str_fmt("it may move the traffic of %s to another priority", path_base(knob->dir));
	return harm;
}

static void dcb_disturbs(struct host *host, const struct resource *resource, const char *state,
			 struct side_effects *effects)
{
	const struct knob *knob = resource->data;

	/* To turn PFC on, mlx5 turns the link's pause off, and bnxt has to be given ETS. */
	if (knob->part == PART_PFC && !streq(state, NO_PRIORITY)) {
		nic_add_side_effects(host, knob->dir, NIC_PAUSE, NULL, effects);
		VEC_PUSH(*effects, { ets_resource(knob->dir), NULL });
	}
	for (unsigned dscp = 0; knob->part == PART_TRUST && dscp < N_DSCPS; dscp++)
		VEC_PUSH(*effects, { dscp_resource(knob->dir, dscp), NULL });
	if (knob->part == PART_DSCP)
		VEC_PUSH(*effects, { trust_resource(knob->dir), NULL });
	/* ice resets ETS and PFC when the trust mode changes. */
	if (knob->part == PART_TRUST || knob->part == PART_DSCP) {
		VEC_PUSH(*effects, { ets_resource(knob->dir), NULL });
		VEC_PUSH(*effects, { pfc_resource(knob->dir), NULL });
	}
}

/*
 * These aliases keep a prune from ending the trust mode that a claimed entry needs, and from removing an entry that a
 * claimed trust mode has created.
 */
static struct strv dcb_aliases(struct host *host, const struct resource *resource)
{
	const struct knob *knob = resource->data;
	struct strv ids = { 0 };
	struct dcb dcb;

	if (dcb_get(host, knob->dir, &dcb) < 0)
		return ids;
	for (unsigned dscp = 0; knob->part == PART_TRUST && dscp < N_DSCPS; dscp++)
		if (dcb.dscp[dscp])
			VEC_PUSH(ids, dscp_resource(knob->dir, dscp).id);
	if (knob->part == PART_DSCP && dscp_is_usual(&dcb, knob->dscp))
		VEC_PUSH(ids, trust_resource(knob->dir).id);
	return ids;
}

/*
 * The DSCP entries come first, and may leave nothing for the trust mode to do. PFC is turned on after ETS is set and
 * pause is off, and is turned off before either of those changes.
 */
static int dcb_rank(UNUSED struct host *host, const struct resource *resource, const char *state)
{
	const struct knob *knob = resource->data;

	if (knob->part == PART_PFC)
		return streq(state, NO_PRIORITY) ? RANK_GROUP : RANK_LATE;
	return knob->part == PART_DSCP ? RANK_GLOBAL : knob->part == PART_TRUST ? RANK_GROUP : RANK_USUAL;
}

/* Another tool's layout of the same shares is as good as ours. */
static const char *dcb_reads_back(UNUSED struct host *host, const struct resource *resource, const char *value,
				  const char *state, UNUSED const char **ret_note)
{
	const struct knob *knob = resource->data;
	struct ieee_ets ets = { 0 };

	if (knob->part != PART_ETS)
		return value;
	ets_lay_out(state, &ets);
	return streq(ets_shares(&ets), value) ? state : value;
}

/* Returns a claim on the resource that rules out the value, or NULL. */
static const struct claim *claim_against(struct claims claims, struct resource resource, const char *value)
{
	VEC_EACH(claim, claims)
		if (streq(claim->resource.id, resource.id) && !constraint_holds(&claim->constraint, value))
			return claim;
	return NULL;
}

static struct conflict dcb_conflict(UNUSED struct host *host, struct claims claims)
{
	VEC_EACH(claim, claims) {
		const struct knob *knob = claim->resource.kind == &dcb_kind ? claim->resource.data : NULL;
		const struct claim *other;

		if (!knob || constraint_holds(&claim->constraint, NO_PRIORITY))
			continue;
		other = knob->part == PART_DSCP ? claim_against(claims, trust_resource(knob->dir), "dscp") : NULL;
		if (other)
			return (struct conflict){ claim->entry, other->entry, DSCP_NEEDS_TRUST };
		FOREACH_WORD(direction, knob->part == PART_PFC ? WORDS("rx", "tx") : NULL) {
			other = claim_against(claims, nic_resource(knob->dir, NIC_PAUSE, direction), "false");
			if (other)
				return (struct conflict){ claim->entry, other->entry,
							  str_fmt("both reach %s, and " PFC_EXCLUDES_PAUSE,
								  path_base(knob->dir)) };
		}
	}
	return (struct conflict){ 0 };
}

static bool dcb_is_derived(const struct resource *resource)
{
	return ((const struct knob *)resource->data)->part == PART_TRUST;
}

static bool dcb_from_name(struct host *host, const char *name, struct resource *resource)
{
	const char *path = netdev_current_path(host, name);
	uint64_t dscp = number_or(str_after(path_base(path), "dscp-"), 0);

	for (enum part part = 0; part <= PART_DSCP && dscp < N_DSCPS; part++) {
		*resource = resource_for((struct knob){ path_dir(path), part, (unsigned)dscp });
		if (streq(resource->id + strlen(PREFIX), path))
			return str_after(path, "/sys/devices/") && path_is_plain(path);
	}
	return false;
}

const struct resource_kind dcb_kind = {
	.name = "dcb",
	.noun = "interfaces",
	.coupled = true,
	.read = dcb_read,
	.write = dcb_write,
	.guard = dcb_guard,
	.harms = dcb_harms,
	.disrupts = dcb_disrupts,
	.conflict = dcb_conflict,
	.reads_back = dcb_reads_back,
	.is_derived = dcb_is_derived,
	.is_gone = nic_is_gone,
	.disturbs = dcb_disturbs,
	.aliases = dcb_aliases,
	.rank = dcb_rank,
	.label = nic_label,
	.lasting_name = nic_lasting_name,
	.from_name = dcb_from_name,
};
