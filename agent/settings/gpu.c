/* The settings under "devices" that go through NVML. */
#include "resources/gpu.h"

#include "host/nvidia.h"
#include "host/selector.h"
#include "resources/probe.h"
#include "settings/devices.h"
#include "util/number.h"

#define SLOWDOWNS                                                                                   \
	(NVML_EVENT_HARDWARE_SLOWDOWN | NVML_EVENT_SOFTWARE_THERMAL | NVML_EVENT_HARDWARE_THERMAL | \
	 NVML_EVENT_POWER_BRAKE)

/* Stored as NVML has it, in milliwatts. */
static const char *parse_watts(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	char *unit;
	double watts = strtod(text, &unit);

	if (!str_only(str_slice(text, (size_t)(unit - text)), DIGITS ".") ||
	    !str_in(str_trim(unit), WORDS("", "W", "w")) || watts < 1 || watts > 100000)
		return NULL;
	return number_format((uint64_t)(watts * 1000 + 0.5));
}

static const char *show_watts(const char *value)
{
	return str_fmt("%.9g", (double)number_or(value, 0) / 1000);
}

static const struct value_type type_watts = {
	"watts", "a number of watts", parse_watts, show_watts, true, LIST_REFUSED
};

static const char *veto_power(struct host *host, const struct claim *claim)
{
	const struct pci_device *gpu = pci_find(host, claim->target);
	struct nvml_answer range = gpu ? nvml_get(host, gpu, NVML_POWER_RANGE) : (struct nvml_answer){ NVML_NOT_FOUND };
	struct constraint allowed = { .min = number_format(range.values[0]), .max = number_format(range.values[1]) };
	const struct constraint *both[] = { &claim->constraint, &allowed };

	if (range.code != NVML_SUCCESS || constraints_solve((struct constraints){ .at = both, .n = 2 }, NULL).n > 0)
		return NULL;
	return str_fmt("this GPU takes %s W", constraint_describe(&allowed, show_watts));
}

static void expand_knob(struct expansion *expansion)
{
	bool is_power = expansion->entry->key->type == &type_watts;
	struct pci_list gpus = devices_won(expansion);

	VEC_EACH(gpu, gpus) {
		struct claim *claim =
			claim_add(expansion, gpu_resource(gpu, is_power ? NVML_POWER_LIMIT : NVML_PERSISTENCE), "");

		claim_on_device(expansion, claim, gpu)->veto = is_power ? veto_power : NULL;
	}
}

typedef struct finding check_fn(struct expansion *expansion, struct pci_device *gpu, const uint64_t *values);

/* One item for each GPU, from NVML's answer to the query. */
static void check_each(struct expansion *expansion, enum nvml_query query, check_fn *check)
{
	struct pci_list gpus = devices_won(expansion);

	VEC_EACH(gpu, gpus) {
		struct nvml_answer answer;
		struct finding finding;

		if (gpu_ask(expansion->host, gpu, (struct nvml_question){ .query = query }, &answer, &finding))
			finding = check(expansion, gpu, answer.values);
		claim_on_device(expansion, claim_finding(expansion, finding, ""), gpu);
	}
}

static struct finding check_mode(const struct entry *entry, const uint64_t *values, const char *option)
{
	const char *now = values[0] ? "1" : "0", *next = values[1] ? "1" : "0";
	struct finding finding = { .state = now, .found = type_boolean.show(now) };
	bool holds = constraint_holds(&entry->constraint, now), will_hold = constraint_holds(&entry->constraint, next);

	if (holds && !will_hold) {
		finding.warning = str_fmt("%s holds now, but is set to change at the next reboot", entry->setting);
	} else if (!holds && will_hold) {
		finding.verdict = VERDICT_PENDING;
		finding.action = "reboot";
	} else if (!holds) {
		finding.message = str_fmt("drain the host, run nvidia-smi %s %d, and reboot", option, !values[0]);
	}
	return finding;
}

static struct finding check_ecc(struct expansion *expansion, UNUSED struct pci_device *gpu, const uint64_t *values)
{
	return check_mode(expansion->entry, values, "-e");
}

static void expand_ecc(struct expansion *expansion)
{
	check_each(expansion, NVML_ECC, check_ecc);
}

static struct finding check_mig(struct expansion *expansion, UNUSED struct pci_device *gpu, const uint64_t *values)
{
	return check_mode(expansion->entry, values, "-mig");
}

static void expand_mig(struct expansion *expansion)
{
	check_each(expansion, NVML_MIG, check_mig);
}

/* NVML can call links that never came up unsupported, so a GPU with none is not simply one without NVLink. */
static struct finding check_links(struct expansion *expansion, UNUSED struct pci_device *gpu, const uint64_t *values)
{
	const struct entry *entry = expansion->entry;
	struct finding finding = { .found = number_format(values[0]) };

	if (values[1] == 0 && entry->required == REQUIRED_NO)
		return finding_skipped(REASON_ABSENT, "it reports no NVLinks");
	if (constraint_holds(&entry->constraint, finding.found) ||
	    (constraint_holds(&entry->constraint, "max") && values[0] > 0 && values[0] == values[1]))
		return finding;
	finding.verdict = VERDICT_DIFFERS;
	finding.message =
		str_fmt("it reports %s NVLinks in all; try: nvidia-smi nvlink --status", number_format(values[1]));
	return finding;
}

static void expand_links(struct expansion *expansion)
{
	struct claims *claims = &expansion->claims;

	check_each(expansion, NVML_LINK_COUNT, check_links);
	if (!constraint_holds(&expansion->entry->constraint, "max") || expansion->host->fault)
		return;
	/* For the same reason, all that a GPU reports may be fewer than its twin has. */
	VEC_EACH(claim, *claims) {
		struct finding finding = resource_read(expansion->host, &claim->resource);

		VEC_EACH(other, *claims) {
			const char *most = resource_read(expansion->host, &other->resource).found;

			if (finding.verdict != VERDICT_HOLDS || number_or(most, 0) <= number_or(finding.found, 0) ||
			    pci_device_id(expansion->host, pci_find(expansion->host, other->target)) !=
				    pci_device_id(expansion->host, pci_find(expansion->host, claim->target)))
				continue;
			finding.verdict = VERDICT_DIFFERS;
			finding.message = str_fmt("%s has %s; try: nvidia-smi nvlink --status", other->target, most);
			claim->resource = probe_resource(finding);
		}
	}
}

static const char *events_in_words(uint64_t events)
{
	static const struct {
		enum nvml_clock_event bit;
		const char *name;
	} names[] = {
		{ NVML_EVENT_POWER_BRAKE, "the power brake" },
		{ NVML_EVENT_HARDWARE_THERMAL, "hardware thermal slowdown" },
		{ NVML_EVENT_SOFTWARE_THERMAL, "software thermal slowdown" },
		{ NVML_EVENT_HARDWARE_SLOWDOWN, "hardware slowdown" },
		{ NVML_EVENT_POWER_CAP, "its power limit" },
		{ NVML_EVENT_SYNC_BOOST, "sync boost" },
		{ NVML_EVENT_CLOCK_SETTING, "an application or locked clock" },
	};
	struct strv words = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(names); i++)
		if (events & names[i].bit)
			VEC_PUSH(words, names[i].name);
	return words.n ? strv_join(words, ", ") : "a locked clock, it seems";
}

static struct finding check_throttled(UNUSED struct expansion *expansion, UNUSED struct pci_device *gpu,
				      const uint64_t *values)
{
	if (!(values[0] & SLOWDOWNS))
		return (struct finding){ .state = "0" };
	return (struct finding){ .state = "1",
				 .message = str_fmt("by %s; check its cooling and power supply",
						    events_in_words(values[0] & SLOWDOWNS)) };
}

static void expand_throttled(struct expansion *expansion)
{
	check_each(expansion, NVML_CLOCK_EVENTS, check_throttled);
}

static struct finding check_clocks(struct expansion *expansion, struct pci_device *gpu, const uint64_t *values)
{
	uint64_t now = values[0], most = values[1], chosen = values[2], events;
	struct finding finding = { .found = str_fmt("%s MHz", number_format(now)) };
	struct nvml_answer answer;

	if (now >= most)
		return finding;
	if (!gpu_ask(expansion->host, gpu, (struct nvml_question){ .query = NVML_CLOCK_EVENTS }, &answer, &finding))
		return finding;

	events = answer.values[0] | (chosen && chosen < most ? NVML_EVENT_CLOCK_SETTING : 0);
	if ((events & NVML_EVENT_IDLE) && !(events & (SLOWDOWNS | NVML_EVENT_CLOCK_SETTING))) {
		finding.message = "lower while the GPU is idle";
		return finding;
	}
	finding.verdict = VERDICT_DIFFERS;
	finding.message = str_fmt("held below %s MHz by %s; try: nvidia-smi -q -d PERFORMANCE", number_format(most),
				  events_in_words(events));
	return finding;
}

static void expand_clocks(struct expansion *expansion)
{
	check_each(expansion, NVML_CLOCKS, check_clocks);
}

static struct finding check_p2p(struct expansion *expansion, struct pci_device *gpu, struct pci_list matched)
{
	struct host *host = expansion->host;
	struct strv offenders = { 0 };
	struct finding finding = finding_skipped(REASON_ABSENT, "no other NVIDIA GPU matches");
	const char *offence = NULL;

	VEC_EACH(peer, matched) {
		struct nvml_answer answer;

		if (peer == gpu || !nvidia_is_gpu(host, peer))
			continue;
		if (!gpu_ask(host, gpu, (struct nvml_question){ NVML_P2P, .peer = peer->address }, &answer, &finding))
			return finding;
		finding = (struct finding){ .state = answer.values[0] ? "1" : "0" };
		if (!constraint_holds(&expansion->entry->constraint, finding.state)) {
			offence = finding.state;
			VEC_PUSH(offenders, peer->name);
		}
	}
	if (offence)
		finding = (struct finding){ .state = offence,
					    .message = str_fmt("with %s; try: nvidia-smi topo -p2p r",
							       strv_join(offenders, ", ")) };
	return finding;
}

static void expand_p2p(struct expansion *expansion)
{
	struct pci_list gpus = devices_won(expansion), matched = selector_find(expansion->host, expansion->entry->name);

	VEC_EACH(gpu, gpus)
		claim_on_device(expansion, claim_finding(expansion, check_p2p(expansion, gpu, matched), ""), gpu);
}

#define GPU_KEY(word) .key.pattern = "devices.*." word, .key.name = &name_selector
#define GPU_CHECK(word) GPU_KEY(word), .key.check_only = true, .phase = PHASE_CHECKS

const struct setting gpu_settings[] = {
	{
		GPU_KEY("persistence"),
		.key.type = &type_boolean,
		.key.help = "Whether the NVIDIA driver keeps the GPU initialised while nobody uses it. Without that it "
			    "starts slowly, and loses its IRQs and their affinity. It is set before those.",
		.key.risk = "NVIDIA prefers nvidia-persistenced, under which this already holds.",
		.phase = PHASE_PERSISTENCE,
		.expand = expand_knob,
	},
	{
		GPU_KEY("power_limit_w"),
		.key.type = &type_watts,
		.key.help = "The GPU's power limit. One outside its range fails without a write.",
		.key.risk = "It acts at once on a running job. It may not last without persistence.",
		.phase = PHASE_MAIN,
		.expand = expand_knob,
	},
	{
		GPU_CHECK("ecc"),
		.key.type = &type_boolean,
		.key.help = "Error correction for the GPU's memory. A change that awaits a reboot is pending.",
		.expand = expand_ecc,
	},
	{
		GPU_CHECK("mig"),
		.key.type = &type_boolean,
		.key.help = "Multi-instance mode. A change that awaits a reboot is pending.",
		.expand = expand_mig,
	},
	{
		GPU_CHECK("nvlinks"),
		.key.type = &type_number,
		.key.choices = WORDS("max"),
		.key.help = "How many of the GPU's NVLinks are up. max is all that it reports, and no fewer than a GPU "
			    "of the same model has. A GPU that reports none "
			    "has 0, unless required is false.",
		.expand = expand_links,
	},
	{
		GPU_CHECK("p2p"),
		.key.type = &type_boolean,
		.key.help = "Whether the GPU can read and write each other GPU that the selector matches.",
		.expand = expand_p2p,
	},
	{
		GPU_CHECK("throttled"),
		.key.type = &type_boolean,
		.key.help = "Whether the power brake, or a thermal or hardware slowdown, is acting now. Being idle or "
			    "at the power limit does not count.",
		.expand = expand_throttled,
	},
	{
		GPU_CHECK("clocks"),
		.key.type = &type_choice,
		.key.choices = WORDS("max"),
		.key.help = "That nothing holds the SM clock below its maximum. An idle GPU that has clocked down "
			    "passes. NVML cannot read a locked clock back, so one may show only under load.",
		.expand = expand_clocks,
	},
	{},
};
