/* Which priority a NIC gives each packet, and how it treats the priorities. Lossless RoCE is made of these. */
#include "resources/qos/qos.h"
#include "host/fs/fs.h"
#include "resources/file/file.h"
#include "settings/net/interfaces.h"
#include "util/number.h"

/* A value may come as YAML's own list or mapping, or as the text that a report shows for it. */
#define PUNCTUATION ",[]{}"

static const char *parse_priorities(UNUSED const struct entry *entry, const char *text, const char **ret_cause)
{
	unsigned set = 0;
	bool is_on = true;

	if (strcasecmp(text, NO_PRIORITY) == 0 || (!strpbrk(text, DIGITS) && boolean_parse(text, &is_on) && !is_on))
		return NO_PRIORITY;
	VEC_EACH(word, str_split(text, PUNCTUATION BLANKS)) {
		uint64_t priority = number_or(word, N_PRIORITIES);

		if (priority >= N_PRIORITIES)
			return NULL;
		if (set & 1U << priority) {
			*ret_cause = "a priority is there twice; list those that have it, so [3] for mlnx_qos's "
				     "0,0,0,1,0,0,0,0";
			return NULL;
		}
		set |= 1U << priority;
	}
	return set || streq(text, "[]") ? priorities_format((uint8_t)set) : NULL;
}

static const char *show_priorities(const char *value)
{
	return str_fmt("[%s]", streq(value, NO_PRIORITY) ? "" : strv_join(str_split(value, ","), ", "));
}

static const char *show_ecn(const char *state)
{
	return show_priorities(priorities_format(ecn_priorities(state)));
}

/* Fills in each priority's share, and returns why it cannot, or NULL. */
static const char *read_shares(const char *text, const char **shares, uint64_t *sum)
{
	VEC_EACH(pair, str_split(text, PUNCTUATION)) {
		struct strv words = str_split(str_lower(pair), ":%" BLANKS);
		uint64_t priority = words.n == 2 ? number_or(words.at[0], N_PRIORITIES) : N_PRIORITIES, percent = 0;

		if (priority >= N_PRIORITIES ||
		    !(streq(words.at[1], "strict") || (number_parse(words.at[1], &percent) && percent <= 100)))
			return str_fmt("'%s' is not a priority from 0 to 7 with a share from 0 to 100, or with strict",
				       str_trim(pair));
		if (shares[priority])
			return str_fmt("priority %s is there twice", words.at[0]);
		shares[priority] = streq(words.at[1], "strict") ? "strict" : number_format(percent);
		*sum += percent;
	}
	return NULL;
}

static const char *parse_shares(UNUSED const struct entry *entry, const char *text, const char **ret_cause)
{
	const char *shares[N_PRIORITIES] = { 0 };
	struct strv pairs = { 0 };
	bool is_shared = false;
	uint64_t sum = 0;

	if (strcasecmp(text, "strict") == 0)
		text = "0:strict,1:strict,2:strict,3:strict,4:strict,5:strict,6:strict,7:strict";
	*ret_cause = read_shares(text, shares, &sum);
	if (*ret_cause || !strchr(text, ':'))
		return NULL;
	if (!shares[0] && sum <= 100) {
		shares[0] = number_format(100 - sum);
		sum = 100;
	}
	for (unsigned priority = 0; priority < N_PRIORITIES; priority++) {
		if (!shares[priority])
			continue;
		VEC_PUSH(pairs, str_fmt("%u:%s", priority, shares[priority]));
		is_shared |= !streq(shares[priority], "strict");
	}
	if (is_shared && sum != 100)
		*ret_cause = str_fmt("the shares add up to %s, not to 100", number_format(sum));
	else if (streq(shares[0], "0"))
		*ret_cause = "leave a share for priority 0, which carries all other traffic";
	return *ret_cause ? NULL : strv_join(pairs, ",");
}

/* The value is either a profile's shares, or the state of an ETS layout that another tool has set up. */
static const char *show_shares(const char *value)
{
	struct ieee_ets ets = { 0 };
	struct strv pairs;

	ets_lay_out(value, &ets);
	pairs = str_split(ets_shares(&ets), ",");
	if (!strchr(pairs.at[0], ':'))
		return pairs.at[0];
	for (size_t i = 0; i < pairs.n; i++)
		pairs.at[i] = strv_join(str_split(pairs.at[i], ":"), ": ");
	return str_fmt("{%s}", strv_join(pairs, ", "));
}

static const struct value_type type_priorities = {
	"priorities",        "a list of priorities from 0 to 7, such as [3], or [] for none",
	parse_priorities,    show_priorities,
	.list = LIST_IS_SET, .is_bare = true
};
static const struct value_type type_shares = {
	"shares",
	"a share for each of some priorities, such as {3: 90, 6: strict}, or strict",
	parse_shares,
	show_shares,
	.list = LIST_OF_PAIRS,
	.is_bare = true
};

static const char *parse_dscp(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	uint64_t dscp = number_or(text, N_DSCPS);

	*ret_cause = "it is a number from 0 to 63, and a quarter of the type of service: 26 for 106";
	return dscp < N_DSCPS ? number_format(dscp) : NULL;
}

static const struct name_type name_dscp = { "DSCP", parse_dscp, false };

/* A bond or a VLAN has no queues of its own, so it stands for the ports below it. */
static struct strv ports_below(struct host *host, struct strv dirs)
{
	struct strv ports = { 0 };

	VEC_EACH_PART(dir, dirs, host, path_base(dir)) {
		bool is_virtual = str_after(dir, "/sys/devices/virtual/");

		VEC_EACH(layer, is_virtual ? netdev_stack_below(host, dir) : strv_from(WORDS(dir)))
			if (!is_virtual || netdev_neighbours(host, layer, "lower").n == 0)
				strv_add_once(&ports, layer);
	}
	return ports;
}

/* Returns the entry's target on an interface: the interface itself, or one of its DSCPs. */
static const char *target_at(const struct entry *entry, const char *dir)
{
	return path_join(dir, str_or(entry->member, ""));
}

static struct strv targets_of(struct host *host, const struct entry *entry)
{
	struct strv targets = { 0 };

	VEC_EACH(dir, ports_below(host, interfaces_of(host, entry)))
		VEC_PUSH(targets, target_at(entry, dir));
	return targets;
}

static void expand_with(struct expansion *expansion,
			struct resource (*resource_at)(struct expansion *expansion, const char *dir))
{
	struct host *host = expansion->host;

	VEC_EACH_PART(dir, ports_below(host, interfaces_matched(expansion)), host, path_base(dir)) {
		struct resource resource;

		if (!devices_entry_wins(expansion, target_at(expansion->entry, dir), targets_of))
			continue;
		if (fs_link(host, path_join(dir, "device/physfn")))
			resource = finding_resource(finding_skipped(
				REASON_ABSENT, "a virtual function has what its physical one is given"));
		else
			resource = resource_at(expansion, dir);
		claim_on_interface(expansion, resource, path_base(dir));
	}
}

/* On kernels whose DCB knows no DSCPs, NVIDIA's own driver has files for the trust mode and the DSCPs. */
static struct resource trust_at(struct expansion *expansion, const char *dir)
{
	const char *file = path_join(dir, "qos/trust");

	return fs_exists(expansion->host, file) ? file_resource(file) : trust_resource(dir);
}

static struct resource dscp_at(struct expansion *expansion, const char *dir)
{
	if (fs_exists(expansion->host, path_join(dir, "qos/dscp2prio")))
		return finding_resource(
			finding_unknown("its driver keeps that in qos/dscp2prio, which only mlnx_qos can read"));
	return dscp_resource(dir, (unsigned)number_or(expansion->entry->member, 0));
}

static struct resource pfc_at(UNUSED struct expansion *expansion, const char *dir)
{
	return pfc_resource(dir);
}

static struct resource ets_at(UNUSED struct expansion *expansion, const char *dir)
{
	return ets_resource(dir);
}

static struct resource ecn_at(UNUSED struct expansion *expansion, const char *dir)
{
	return ecn_resource(dir);
}

static void expand_trust(struct expansion *expansion)
{
	expand_with(expansion, trust_at);
}

static void expand_dscp(struct expansion *expansion)
{
	expand_with(expansion, dscp_at);
}

static void expand_pfc(struct expansion *expansion)
{
	expand_with(expansion, pfc_at);
}

static void expand_ets(struct expansion *expansion)
{
	expand_with(expansion, ets_at);
}

static void expand_ecn(struct expansion *expansion)
{
	expand_with(expansion, ecn_at);
	VEC_EACH(claim, expansion->claims)
		claim->show = show_ecn;
}

/*
 * Under one selector, PFC contradicts pause on any host, and a DSCP entry contradicts trust: pcp. The resources find
 * the conflicts between different selectors, on a host that has the NICs.
 */
static struct conflict conflict_beside(UNUSED struct host *host, const struct profile *profile,
				       const struct entry *entry)
{
	bool is_pfc = !entry->member;

	VEC_EACH(other, constraint_holds(&entry->constraint, NO_PRIORITY) ? (struct entries){ 0 } : profile->entries) {
		if (other->undecided || !streq(other->name, entry->name))
			continue;
		if (is_pfc && str_matches(other->setting, WORDS("devices.*.pause.?x")) &&
		    !constraint_holds(&other->constraint, "false"))
			return (struct conflict){ entry, other, PFC_EXCLUDES_PAUSE };
		if (!is_pfc && str_ends_with(other->setting, ".qos.trust") &&
		    !constraint_holds(&other->constraint, "dscp"))
			return (struct conflict){ entry, other, DSCP_NEEDS_TRUST };
	}
	return (struct conflict){ 0 };
}

/* Returns the selector for the NICs that have DCB. If some RoCE NIC has it, the other NICs are of no interest. */
static struct strv qos_present(struct host *host)
{
	FOREACH_WORD(selector, WORDS("roce", "nic")) {
		VEC_EACH(dir, netdevs_select(host, selector)) {
			int r = dcb_get(host, dir, &(struct dcb){ 0 });

			if (r != -EOPNOTSUPP && r != -ENODATA)
				return strv_from(WORDS(selector));
		}
	}
	return (struct strv){ 0 };
}

/*
 * Returns a name such as "roce.26" for each DSCP entry. The trust mode fills the whole table, and of a full table only
 * the unusual entries are listed.
 */
static struct strv dscps_present(struct host *host, UNUSED const struct key *key)
{
	struct strv names = { 0 };
	struct dcb dcb;

	VEC_EACH(selector, qos_present(host)) {
		VEC_EACH(dir, netdevs_select(host, selector)) {
			bool is_read = dcb_get(host, dir, &dcb) == 0;

			for (unsigned dscp = 0; is_read && dscp < N_DSCPS; dscp++)
				if (dcb.dscp[dscp] && !dscp_is_usual(&dcb, dscp))
					strv_add_once(&names, str_fmt("%s.%u", selector, dscp));
		}
	}
	return names;
}

#define QOS_ROW(word) DEVICE_KEY("qos." word), IF_UNSET(SLOWS), .late = true, .survey.by_interface = true

const struct setting qos_settings[] = {
	{
		QOS_ROW("trust"),
		.key.type = &type_choice,
		.key.choices = WORDS("dscp", "pcp"),
		.key.help =
			"What gives a packet its priority: the DSCP in its IP header, or the PCP in its VLAN tag. A "
			"NIC goes by DSCP while it has any entry under qos.dscp. So pcp removes them all, and dscp "
			"alone gives each DSCP the usual priority, an eighth of its number.",
		.key.risk = SWITCH_RISK PRIORITY_RISK,
		.expand = expand_trust,
		SURVEY_OF(qos_present, FOUND, "dscp"),
		.reads = WORDS(NET_CLASS_DIR "/*/qos/trust", NET_CLASS_DIR "/*/qos/dscp2prio"),
	},
	{
		QOS_ROW("dscp.*"),
		.key.member = &name_dscp,
		.key.type = &type_number,
		.key.choices = WORDS(NO_PRIORITY),
		.key.most = N_PRIORITIES - 1,
		.key.help = "The priority of the packets with that DSCP, as in dcb app. Other DSCPs keep theirs.",
		.key.risk = SWITCH_RISK PRIORITY_RISK
		" mlx5 gives a DSCP whose entry is removed priority 0, whatever it had before the entry.",
		.expand = expand_dscp,
		.conflict = conflict_beside,
		SURVEY(FOUND, "0"),
		.survey.members = dscps_present,
	},
	{
		QOS_ROW("pfc"),
		.key.type = &type_priorities,
		.key.help =
			"The priorities that priority flow control makes lossless, as in dcb pfc. It is off for the "
			"others. It excludes pause, which mlx5 turns off for it and a revert turns on again. bnxt "
			"needs ETS for it, so without qos.ets the lossless priorities and 0 get equal shares.",
		.key.risk = SWITCH_RISK LINK_RISK,
		.expand = expand_pfc,
		.conflict = conflict_beside,
		SURVEY_OF(qos_present, FOUND, NO_PRIORITY),
	},
	{
		QOS_ROW("ets"),
		.key.type = &type_shares,
		.key.help =
			"The per cent of a busy link that each priority is sure to get, as in dcb ets. A strict one "
			"is sent before all of those. Priorities that are not named go with 0, and if 0 is not "
			"named it gets what is left of 100.",
		.key.risk = "A strict priority can starve the others. Except on mlx5, the link goes down for it, so it "
			    "waits for --disruptive or the next boot.",
		.expand = expand_ets,
		SURVEY_OF(qos_present, FOUND, "strict"),
	},
	{
		QOS_ROW("ecn"),
		.key.type = &type_priorities,
		.key.help =
			"Priorities on which RoCE slows down when a switch marks congestion. The others stay as they "
			"are, but [] turns it off for all. Only NVIDIA's own mlx5 driver has a switch for it, so it is "
			"skipped on any other.",
		.key.risk = "Without it, a congested lossless network stalls as a whole. So on a link that is in use, "
			    "turning it off waits for --disruptive or the next boot.",
		.expand = expand_ecn,
		SURVEY_OF(qos_present, FOUND, NO_PRIORITY),
	},
	{},
};
