#include "host/pci/link.h"
#include "resources/gpu.h"
#include "resources/pci_bits.h"
#include "settings/pci/devices.h"
#include "util/number.h"

#define BUSY_PER_CENT 50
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
	return streq(value, "max") ? value : link_speed_format((unsigned)number_or(value, 0));
}

static const struct value_type type_speed = { "link-speed", "a speed in GT/s (2.5, 5, 8, 16, 32, 64)", parse_speed,
					      show_speed, .ordered = true };

static const char *resolve_max(const char *value, const void *maximum)
{
	return streq(value, "max") ? maximum : value;
}

/* Only NVML can tell, so it is asked only about a link that looks wrong. */
static bool is_known_busy(struct host *host, struct pci_device *gpu)
{
	return gpu_try(host, gpu, NVML_UTILIZATION).utilization.gpu >= BUSY_PER_CENT;
}

/* A GPU that saves power slows its link first, so one that is narrow at full speed has lost lanes. */
static bool may_be_saving_power(struct host *host, struct pci_device *device)
{
	return pci_is_gpu(host, device) &&
	       link_current(host, device, LINK_SPEED) < link_maximum(host, device, LINK_SPEED) &&
	       !is_known_busy(host, device);
}

static const struct pci_device *wider_idle_twin(struct host *host, struct pci_device *gpu, unsigned width)
{
	unsigned id = pci_device_id(host, gpu);

	PCI_EACH_PART(twin, pci_gpus(host), host)
		if (pci_device_id(host, twin) == id && !pci_is_asleep(host, twin) &&
		    link_current(host, twin, LINK_WIDTH) > width && !is_known_busy(host, twin))
			return twin;
	return NULL;
}

static struct finding judge_link(struct expansion *expansion, struct pci_device *device, enum link_measure measure,
				 const struct constraint *constraint, unsigned maximum)
{
	struct host *host = expansion->host;
	unsigned current = link_current(host, device, measure);
	struct finding finding = { .state = number_format(current) };
	value_show_fn *show = expansion->entry->key->type->show;
	const struct pci_device *twin;

	if (current == 0 && link_is_dead(host, device))
		return finding_dead();
	if (current == 0 || maximum == 0)
		return finding_skipped(REASON_ABSENT, "it does not report a link, as is usual for a virtual device");
	if (constraint_holds(constraint, finding.state))
		return finding;
	if (!constraint_holds(constraint, number_format(maximum)) || !may_be_saving_power(host, device))
		return finding_state(finding.state, current < maximum ? "the link " TRAINED_LOW "; " RESEAT : NULL);
	twin = measure == LINK_WIDTH ? wider_idle_twin(host, device, current) : NULL;
	if (twin)
		return finding_state(finding.state,
				     str_fmt("%s idles wider, so it has lost lanes; " RESEAT, twin->name));
	return (struct finding){
		.is_doubtful = measure == LINK_WIDTH,
		.found = show ? show(finding.state) : finding.state,
		.message = "lower while the GPU is idle",
		.warning = str_fmt(
			"%s: the link of %s is below its maximum, as is normal for an idle GPU; check it under load",
			expansion->entry->setting, device->name),
	};
}

/* A switch's uplink carries the device's traffic too. It gets an item only if it is degraded. */
static void claim_uplinks(struct expansion *expansion, struct map *seen, struct pci_device *device,
			  enum link_measure measure)
{
	VEC_EACH(port, link_uplinks(expansion->host, device)) {
		unsigned current = link_current(expansion->host, port, measure),
			 maximum = link_uplink_maximum(expansion->host, port, measure);
		const char *message = str_fmt("the link of a switch above %s " TRAINED_LOW, device->name);
		struct claim *claim;

		if (current == 0 || current >= maximum || !map_add(seen, port->name))
			continue;
		claim = claim_finding(expansion, finding_state(number_format(current), message), port->name);
		claim->constraint = constraint_exact(number_format(maximum));
		claim->want = constraint_describe(&claim->constraint, claim->show);
	}
}

static void expand_link(struct expansion *expansion)
{
	struct map seen = { 0 };
	const struct entry *entry = expansion->entry;
	enum link_measure measure = entry->key->type == &type_width ? LINK_WIDTH : LINK_SPEED;

	PCI_EACH_PART(device, devices_won(expansion), expansion->host) {
		bool asleep = pci_is_asleep(expansion->host, device);
		unsigned maximum = asleep ? 0 : link_maximum(expansion->host, device, measure);
		struct constraint constraint = constraint_map(&entry->constraint, resolve_max, number_format(maximum));
		struct finding finding =
			asleep ? finding_asleep() : judge_link(expansion, device, measure, &constraint, maximum);
		struct claim *claim = claim_on_device(expansion, finding_resource(finding), device);

		claim->constraint = constraint;
		if (maximum)
			claim->want = constraint_describe(&constraint, claim->show);
		if (maximum && constraint_holds(&entry->constraint, "max"))
			claim_uplinks(expansion, &seen, device, measure);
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

#define LINK_CHECK(what) DEVICE_CHECK("link_" what), .key.choices = WORDS("max"), .expand = expand_link

const struct setting link_settings[] = {
	{
		LINK_CHECK("width"),
		.key.type = &type_width,
		.key.help = "The lanes of the device's own link. max is the lower maximum of its two ends, and covers "
			    "the switches above. A GPU whose link has also slowed down, and that is not known to be "
			    "busy, is taken to be idle and draws only a warning, unless a GPU of its model idles wider "
			    "or --strict is given.",
		DEVICE_SURVEY(PASSING, "max"),
	},
	{
		LINK_CHECK("speed"),
		.key.type = &type_speed,
		.key.help = "The speed of the device's own link. max is the lower maximum of its two ends, and covers "
			    "the switches above. A GPU below it that is not known to be busy draws only a warning.",
		DEVICE_SURVEY(PASSING, "max"),
		.survey.steady = steady_speed,
	},
	{},
};
