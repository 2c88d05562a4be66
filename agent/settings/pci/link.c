/* The checks on the width and the speed of a device's PCIe link, and of the links of the switches above it. */
#include "host/pci/link.h"
#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "host/pci/twins.h"
#include "host/system/facts.h"
#include "resources/gpu.h"
#include "resources/pci_bits.h"
#include "settings/pci/devices.h"
#include "util/number.h"

#define BUSY_PER_CENT 50
#define IDLE "lower while the GPU is idle"
#define TRAINED_LOW "trained below what both ends can do"

static const char *parse_width(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	text += *text == 'x' || *text == 'X';
	return str_in(text, WORDS("1", "2", "4", "8", "12", "16", "32")) ? text : NULL;
}

static const struct value_type type_width = { "link-width", "a number of lanes", parse_width, .ordered = true };

static const char *parse_speed(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	const char *speed = number_format(link_speed_parse(text));

	return str_in(speed, WORDS("2500", "5000", "8000", "16000", "32000", "64000", "128000")) ? speed : NULL;
}

static const char *show_speed(const char *value)
{
	return str_in(value, WORDS("auto", "max")) ? value : link_speed_format((unsigned)number_or(value, 0));
}

static const struct value_type type_speed = { "link-speed", "a speed in GT/s (2.5, 5, 8, 16, 32, 64)", parse_speed,
					      show_speed, .ordered = true };

static const char *resolve_max(const char *value, const void *maximum)
{
	return str_in(value, WORDS("auto", "max")) ? maximum : value;
}

static bool wants_maximum(const struct entry *entry)
{
	return entry_is_auto(entry) || constraint_holds(&entry->constraint, "max");
}

/*
 * A hop is one of the links that carry a device's traffic. Depth 0 is the device's own link, and each further depth is
 * the uplink of the next switch above it.
 */
struct hop {
	struct pci_device *device, *port; /* port is NULL if there is no such link, or the device is asleep */
	size_t depth;
	enum link_measure measure;
	unsigned current, maximum;
};

static struct hop hop_of(struct host *host, struct pci_device *device, size_t depth, enum link_measure measure)
{
	struct pci_list uplinks = depth ? link_uplinks(host, device) : (struct pci_list){ 0 };
	struct hop hop = { device, NULL, depth, measure };

	if (depth > uplinks.n || pci_is_asleep(host, device))
		return hop;
	hop.port = depth ? uplinks.at[depth - 1] : device;
	hop.current = link_current(host, hop.port, measure);
	hop.maximum = depth ? link_uplink_maximum(host, hop.port, measure) : link_maximum(host, device, measure);
	return hop;
}

/* This costs a question to the driver, so it is called only when a link looks wrong. */
static bool is_known_busy(struct host *host, struct pci_device *gpu)
{
	return gpu_try(host, gpu, NVML_UTILIZATION).utilization.gpu >= BUSY_PER_CENT ||
	       number_or(str_or(fs_try_line(host, path_join(gpu->dir, "gpu_busy_percent")), ""), 0) >= BUSY_PER_CENT;
}

/*
 * A GPU that saves power slows its link first, so a link that is narrow at full speed has lost lanes. AMD's GPUs have a
 * PCIe switch inside, and it is that switch's uplink that slows.
 */
static bool may_be_saving_power(struct host *host, struct hop hop)
{
	struct hop speed;

	if (!pci_is_gpu(host, hop.device) || pci_vendor(host, hop.port) != pci_vendor(host, hop.device))
		return false;
	speed = hop_of(host, hop.device, hop.depth, LINK_SPEED);
	/* The GPU may have become busy since the link was read, so a link that has changed counts too. */
	return (speed.current < speed.maximum && !is_known_busy(host, hop.device)) ||
	       link_current(host, hop.port, hop.measure) != hop.current;
}

/*
 * Compares the hop with the same hop of each twin. A GPU that may be saving power is compared only with twins that
 * could be idle too. For any other device, a twin is left out if it is no better and may be saving power.
 */
static struct vote vote_on(struct host *host, struct hop hop, bool is_saving)
{
	struct vote vote = { 0 };

	PCI_EACH_PART(twin, pci_twins(host, hop.device), host) {
		struct hop other = hop_of(host, twin, hop.depth, hop.measure);

		if (other.current == 0 ||
		    (is_saving ? is_known_busy(host, twin) || gpu_try(host, twin, NVML_JOB).has_job :
				 other.current <= hop.current && may_be_saving_power(host, other)))
			continue;
		vote_add(&vote, hop.current, other.current);
	}
	return vote;
}

/* Returns why the link's maximum says nothing about what the platform is meant to give, or NULL. */
static const char *excuse_for(struct host *host, struct pci_device *device)
{
	if (streq(facts_get(host, "virtual"), "true"))
		return "a virtual machine does not show what its slot can do";
	if (nvidia_is_on_c2c(host, device) || gpu_try(host, device, NVML_C2C).c2c.up > 0)
		return "the GPU reaches its CPU over C2C";
	return NULL;
}

static struct diagnosis diagnose_low(struct hop hop, struct vote vote, const char *title)
{
	const char *problem = hop.measure == LINK_WIDTH ?
				      str_fmt("has only %u of its %u PCIe lanes", hop.current, hop.maximum) :
				      str_fmt("has a PCIe link of only %s, where %s is possible",
					      link_speed_format(hop.current), link_speed_format(hop.maximum));

	if (vote.better > 0 && !hop.depth)
		problem = str_fmt("%s, unlike %s", problem, vote_names(vote));
	if (hop.depth)
		return MEND(SERVICE, str_fmt("%s, and %s is behind it", problem, title),
			    "reseat the switch's board or its cables");
	return MEND(SERVICE, problem, RESEAT);
}

/* Judges a link that is below its maximum. */
static struct finding judge_low(struct expansion *expansion, struct hop hop)
{
	const struct entry *entry = expansion->entry;
	struct host *host = expansion->host;
	bool is_auto = entry_is_auto(entry), is_saving = may_be_saving_power(host, hop);
	const char *excuse = wants_maximum(entry) ? excuse_for(host, hop.device) : NULL,
		   *title = pci_title(host, hop.device);
	const char *cause =
		hop.depth ? str_fmt("the link of a switch above %s " TRAINED_LOW, title) : "the link " TRAINED_LOW;
	value_show_fn *show = hop.measure == LINK_SPEED ? show_speed : NULL;
	const char *current = number_format(hop.current), *found = show ? show(current) : current;
	struct vote vote = is_saving && show ? (struct vote){ 0 } : vote_on(host, hop, is_saving);
	struct diagnosis diagnosis = diagnose_low(hop, vote, title);

	if (vote.better > 0) {
		const char *best = number_format(vote.best);

		cause = str_fmt("%s, and %s %s%s", cause, vote_words(vote), show ? show(best) : best,
				is_saving ? " even when idle" : "");
	}
	if (is_auto || excuse ? vote_is_lost(vote) : !is_saving || vote.better > 0)
		return finding_diagnosed(finding_drift(found, str_also(cause, RESEAT)), diagnosis);
	if (vote.better == 0 && (excuse || (is_saving && is_auto)))
		return (struct finding){ .found = found, .message = str_or(excuse, IDLE) };
	if (vote.better > 0 || !is_saving)
		return finding_diagnosed(
			finding_doubtful(found, str_fmt("%s: %s has %s: %s", entry->setting, title, found, cause)),
			diagnosis);
	return finding_diagnosed(
		(struct finding){
			.is_doubtful = hop.measure == LINK_WIDTH,
			.found = found,
			.message = IDLE,
			.warning = str_fmt("%s: the link of %s is below its maximum, as is normal for an idle GPU; "
					   "check it under load",
					   entry->setting, title),
		},
		MEND(SERVICE, "has a PCIe link below its maximum, as is normal for an idle GPU",
		     "run this again under load"));
}

static struct finding judge_hop(struct expansion *expansion, struct hop hop, const struct constraint *constraint)
{
	const char *current = number_format(hop.current);

	if (!hop.port)
		return finding_asleep();
	if (hop.current == 0 && link_is_dead(expansion->host, hop.port))
		return finding_dead();
	if (hop.current == 0 || hop.maximum == 0)
		return finding_skipped(REASON_ABSENT, "it does not report a link, as is usual for a virtual device");
	if (constraint_holds(constraint, current) || !constraint_holds(constraint, number_format(hop.maximum)))
		return finding_state(current, NULL);
	if (hop.current > hop.maximum) /* a port of a VM or of a switch may understate its maximum */
		return (struct finding){ .found = hop.measure == LINK_SPEED ? show_speed(current) : current };
	return judge_low(expansion, hop);
}

static void claim_hop(struct expansion *expansion, struct hop hop)
{
	const char *maximum = number_format(hop.maximum);
	struct constraint constraint = hop.depth ? constraint_exact(maximum) :
						   constraint_map(&expansion->entry->constraint, resolve_max, maximum);
	struct claim *claim = claim_on_device(expansion, finding_resource(judge_hop(expansion, hop, &constraint)),
					      hop.depth ? hop.port : hop.device);

	claim->constraint = constraint;
	if (hop.maximum)
		claim->want = constraint_describe(&constraint, claim->show);
}

static void expand_link(struct expansion *expansion)
{
	enum link_measure measure = expansion->entry->key->type == &type_width ? LINK_WIDTH : LINK_SPEED;
	struct host *host = expansion->host;
	struct map seen = { 0 };

	PCI_EACH_PART(device, devices_won(expansion), host) {
		struct hop hop = hop_of(host, device, 0, measure);

		claim_hop(expansion, hop);
		if (!hop.maximum || !wants_maximum(expansion->entry))
			continue;
		/* An uplink gets an item only if it is degraded. */
		for (hop = hop_of(host, device, 1, measure); hop.port;
		     hop = hop_of(host, device, hop.depth + 1, measure))
			if (hop.current > 0 && hop.current < hop.maximum && map_add(&seen, hop.port->name))
				claim_hop(expansion, hop);
	}
}

/* An idle GPU's link drops to the lowest speed, which says nothing about the host. */
static const char *steady_speed(struct host *host, const char *target, const char *found)
{
	struct pci_device *device = pci_find(host, target);

	if (device && pci_is_gpu(host, device) && streq(found, "2.5 GT/s"))
		return link_speed_format(link_maximum(host, device, LINK_SPEED));
	return found;
}

#define LINK_CHECK(what)                                                                                           \
	DEVICE_CHECK("link_" what), .key.choices = WORDS("auto", "max"), .key.refuse = refuse_choice_among_others, \
				    .expand = expand_link, IF_WRONG(SLOWS, SERVICE)

const struct setting link_settings[] = {
	{
		LINK_CHECK("width"),
		.key.type = &type_width,
		.key.help =
			"The lanes of the device's own link. max is the lower maximum of its two ends, and covers the "
			"switches above. auto is that too, but a link below it is drift only if most of the device's "
			"twins have more, and otherwise a warning. In a VM and beside C2C, where the maximum tells "
			"little, both go by the twins alone. A GPU whose link has also slowed down, and that is not "
			"known to be busy, is taken to be idle and draws at most a warning, unless a twin idles wider.",
		DEVICE_SURVEY(PASSING, "max"),
	},
	{
		LINK_CHECK("speed"),
		.key.type = &type_speed,
		.key.help = "The speed of the device's own link. max and auto are as for link_width. A GPU's counts "
			    "only while it is known to be busy; otherwise max draws a warning.",
		DEVICE_SURVEY(PASSING, "max"),
		.survey.steady = steady_speed,
	},
	{},
};
