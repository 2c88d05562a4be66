/* The checks on what holds a GPU's clock down. */
#include "host/gpu/nvidia.h"
#include "settings/gpu/check.h"
#include "util/clock.h"

#define SLOWDOWNS                                                                                   \
	(NVML_EVENT_HARDWARE_SLOWDOWN | NVML_EVENT_SOFTWARE_THERMAL | NVML_EVENT_HARDWARE_THERMAL | \
	 NVML_EVENT_POWER_BRAKE)
#define MORE_SAMPLES 3
#define SAMPLE_GAP_MS 40
#define THIRD_OF_ANY_MHZ 1100 /* over a third of any GPU's maximum: the fastest reach about 3100 */
#define AT_POWER_LIMIT "lower while the GPU works at its power limit"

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

/*
 * Gets the GPU's clock events. A healthy GPU shows a slowdown for a moment when its clock changes, so a slowdown counts
 * only if a later sample shows one too. If none does, *ret_stray is set.
 */
static bool get_events(struct expansion *expansion, struct pci_device *gpu, uint64_t *ret, bool *ret_stray,
		       struct finding *ret_failure)
{
	struct nvml_answer answer;

	*ret_stray = false;
	if (!gpu_check_get(expansion->host, gpu, NVML_CLOCK_EVENTS, &answer, ret_failure))
		return false;
	*ret = answer.events;
	for (unsigned sample = 1; sample <= MORE_SAMPLES && *ret & SLOWDOWNS; sample++) {
		if (map_add(expansion->memo, str_fmt("sample %u of %s", sample, gpu->name)))
			clock_sleep_ms(SAMPLE_GAP_MS);
		if (!gpu_check_ask(expansion->host, gpu, (struct nvml_question){ NVML_CLOCK_EVENTS, .sample = sample },
				   &answer, ret_failure))
			return false;
		if (answer.events & SLOWDOWNS)
			return true;
	}
	*ret_stray = *ret & SLOWDOWNS;
	*ret &= ~(uint64_t)SLOWDOWNS;
	return true;
}

/*
 * Whether a software thermal slowdown is too slight to count. The driver sets that bit as soon as it gives up one step
 * of the clock. An idle GPU's clock tells nothing, and a GPU at its power limit runs a good deal lower for that reason
 * alone.
 */
static bool is_only_warm(struct host *host, struct pci_device *gpu, uint64_t events, struct nvml_clocks *ret)
{
	if ((events & SLOWDOWNS) != NVML_EVENT_SOFTWARE_THERMAL)
		return false;
	*ret = gpu_try(host, gpu, NVML_CLOCKS).clocks;
	if (!ret->max_mhz)
		return false;
	if (ret->chosen_mhz)
		ret->max_mhz = MIN(ret->max_mhz, ret->chosen_mhz);
	return events & NVML_EVENT_IDLE || ret->now_mhz * 4 >= ret->max_mhz * (events & NVML_EVENT_POWER_CAP ? 2 : 3);
}

static struct diagnosis slowed_by(uint64_t events)
{
	return MEND(SERVICE, str_fmt("is held back by %s", events_in_words(events & SLOWDOWNS)),
		    "check its cooling and power supply");
}

static struct finding check_throttled(struct expansion *expansion, struct pci_device *gpu)
{
	struct nvml_clocks clocks;
	struct finding finding;
	uint64_t events;
	bool was_stray;

	if (!get_events(expansion, gpu, &events, &was_stray, &finding))
		return finding;
	if (!(events & SLOWDOWNS))
		return finding_state("0", was_stray ? "one sample showed a slowdown, and the next three none" : NULL);
	if (is_only_warm(expansion->host, gpu, events, &clocks))
		return finding_in_state("0", finding_doubt(NULL, pci_title(expansion->host, gpu),
							   MEND(SERVICE,
								str_fmt("is at its thermal limit, with %u of %u MHz",
									clocks.now_mhz, clocks.max_mhz),
								"check its cooling")));
	return finding_in_state(
		"1", finding_fault(NULL, str_fmt("by %s", events_in_words(events & SLOWDOWNS)), slowed_by(events)));
}

/*
 * Returns a harmless cause for a low clock that auto accepts without knowing the maximum and the application clocks, or
 * NULL. Asking for those clocks takes 9 ms.
 */
static const char *plain_cause(struct expansion *expansion, struct pci_device *gpu)
{
	uint64_t events = entry_is_auto(expansion->entry) ? gpu_try(expansion->host, gpu, NVML_CLOCK_EVENTS).events : 0;

	if (events == NVML_EVENT_POWER_CAP && gpu_try(expansion->host, gpu, NVML_CLOCK_NOW).number > THIRD_OF_ANY_MHZ)
		return AT_POWER_LIMIT;
	return events == NVML_EVENT_IDLE ? "the GPU is idle" : NULL;
}

static struct diagnosis held_by(uint64_t events, unsigned max_mhz)
{
	const char *problem = str_fmt("is held below its %u MHz by %s", max_mhz, events_in_words(events));

	if (events & SLOWDOWNS)
		return slowed_by(events);
	if (events & NVML_EVENT_POWER_CAP && !(events & NVML_EVENT_CLOCK_SETTING))
		return MEND(EDIT, problem,
			    "raise that limit, or release a locked clock; see: nvidia-smi -q -d POWER,CLOCK -i",
			    .takes_addresses = true);
	return MEND(EDIT, problem,
		    "unless that is meant, release the locked clocks, and repeat with -rac for the application clocks: "
		    "sudo nvidia-smi -rgc -i",
		    .takes_addresses = true);
}

static struct finding check_clocks(struct expansion *expansion, struct pci_device *gpu)
{
	const char *cause = plain_cause(expansion, gpu);
	struct nvml_answer answer;
	struct finding finding;
	uint64_t events;
	bool was_stray, is_held, is_at_power_limit;

	if (cause && gpu_check_get(expansion->host, gpu, NVML_CLOCK_NOW, &answer, &finding))
		return (struct finding){ .found = str_fmt("%u MHz", answer.number), .message = cause };
	if (!gpu_check_get(expansion->host, gpu, NVML_CLOCKS, &answer, &finding))
		return finding;
	finding = (struct finding){ .found = str_fmt("%u MHz", answer.clocks.now_mhz) };
	if (answer.clocks.now_mhz >= answer.clocks.max_mhz ||
	    !get_events(expansion, gpu, &events, &was_stray, &finding))
		return finding;
	if (answer.clocks.chosen_mhz && answer.clocks.chosen_mhz < answer.clocks.max_mhz)
		events |= NVML_EVENT_CLOCK_SETTING;
	is_held = events & (SLOWDOWNS | NVML_EVENT_CLOCK_SETTING);
	/* No workload draws full power at a third of the clock, so the power limit cannot explain a lower clock. */
	is_at_power_limit = events & NVML_EVENT_POWER_CAP && answer.clocks.now_mhz > answer.clocks.max_mhz / 3;
	if (!is_held && events & NVML_EVENT_IDLE) {
		finding.message = "lower while the GPU is idle";
	} else if (!is_held && entry_is_auto(expansion->entry) && (is_at_power_limit || was_stray)) {
		finding.message = was_stray ? "lower for a moment" : AT_POWER_LIMIT;
	} else {
		finding.verdict = VERDICT_DIFFERS;
		finding.message = str_fmt("held below %u MHz by %s; try: nvidia-smi -q -d PERFORMANCE",
					  answer.clocks.max_mhz, events_in_words(events));
		finding = finding_diagnosed(finding, held_by(events, answer.clocks.max_mhz));
	}
	return finding;
}

static void expand_clocks(struct expansion *expansion)
{
	PCI_EACH_PART(gpu, selector_find(expansion->host, expansion->entry->name), expansion->host)
		if (host_has(expansion->host, HAS_NVML) && nvidia_is_gpu(expansion->host, gpu) &&
		    !plain_cause(expansion, gpu))
			nvml_look_ahead(expansion->host, gpu->address, (struct nvml_question){ .query = NVML_CLOCKS });
	devices_check(expansion);
}

const struct setting gpu_clock_settings[] = {
	{
		DEVICE_CHECK("throttled"),
		.key.type = &type_boolean,
		.key.help = "Whether the power brake, or a thermal or hardware slowdown, is acting now, in at least "
			    "two of four samples. Being idle or at the power limit does not count. The driver's own "
			    "thermal slowdown is only a warning, unless it takes a quarter off a busy GPU's clock, or "
			    "half at the power limit.",
		EACH_DEVICE(check_throttled),
		IF_WRONG(SLOWS, SERVICE),
		.asks = NVML_ASKS(CLOCK_EVENTS),
		NO_SURVEY("it changes with the load"),
	},
	{
		DEVICE_CHECK("clocks"),
		.key.type = &type_choice,
		.key.choices = WORDS("max", "auto"),
		.key.help = "That nothing holds the SM clock below its maximum. An idle GPU that has clocked down "
			    "passes, and with auto so does a busy one at its power limit. NVML cannot read a locked "
			    "clock back, so one may show only under load.",
		.expand = expand_clocks,
		.check = check_clocks,
		IF_WRONG(SLOWS, EDIT),
		.asks = NVML_ASKS(CLOCK_NOW) | NVML_ASKS(CLOCK_EVENTS),
		NO_SURVEY("it changes with the load"),
	},
	{},
};
