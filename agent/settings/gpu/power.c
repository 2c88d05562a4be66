/* A GPU's power limit: the one that software sets, and any lower one from outside the host. */
#include "host/pci/twins.h"
#include "settings/gpu/check.h"
#include "util/number.h"

/* A BMC that shares out a budget need not give each GPU quite the same. */
#define SLACK_PER_CENT 5

/* The value is stored as NVML has it, in milliwatts. */
static const char *parse_watts(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	char *unit;
	double watts = strtod(text, &unit);

	if (!str_only(str_slice(text, (size_t)(unit - text)), DIGITS ".") ||
	    !str_in(str_trim(unit), WORDS("", "W", "w")) || watts < 1 || watts > 100000)
		return NULL;
	return number_format((uint64_t)(watts * 1000 + 0.5));
}

static const char *in_watts(uint64_t milliwatts)
{
	return str_fmt("%.9g", (double)milliwatts / 1000);
}

static const char *show_watts(const char *value)
{
	return streq(value, "auto") ? value : in_watts(number_or(value, 0));
}

static const struct value_type type_watts = { "watts", "a number of watts", parse_watts, show_watts, .ordered = true };

static struct finding check_limit(struct expansion *expansion, struct pci_device *gpu)
{
	struct host *host = expansion->host;
	struct nvml_answer answer;
	struct finding failure;
	struct vote vote = { 0 };
	struct diagnosis diagnosis;
	const char *found, *twins;

	if (!gpu_check_get(host, gpu, NVML_LIMITS, &answer, &failure))
		return failure;
	found = in_watts(answer.limits.enforced);
	if (answer.limits.enforced >= answer.limits.chosen && answer.limits.chosen >= answer.limits.usual)
		return (struct finding){ .found = found };
	if (answer.limits.enforced >= answer.limits.chosen)
		return finding_diagnosed(
			finding_doubtful(found, str_fmt("software has limited %s to %s of its %s W",
							pci_title(host, gpu), found, in_watts(answer.limits.usual))),
			MEND(EDIT, str_fmt("has a power limit of %s W, below its default", found),
			     str_fmt("unless that is meant: sudo nvidia-smi -pl %s -i", in_watts(answer.limits.usual)),
			     .takes_addresses = true));

	PCI_EACH_PART(twin, pci_twins(host, gpu), host) {
		struct nvml_answer other = gpu_try(host, twin, NVML_LIMITS);

		if (other.code == NVML_SUCCESS)
			vote_add(&vote, (uint64_t)answer.limits.enforced * (100 + SLACK_PER_CENT) / 100,
				 other.limits.enforced);
	}
	twins = str_fmt("%s %s", vote_words(vote), in_watts(vote.best));
	if (vote_is_lost(vote))
		return finding_fault(found, str_fmt("%s W; " GPU_HELD_FROM_OUTSIDE, twins),
				     gpu_held_from_outside(found, twins));
	diagnosis = gpu_held_from_outside(found, str_fmt("its own limit is %s", in_watts(answer.limits.chosen)));
	return finding_diagnosed(finding_doubtful(found, str_fmt("%s has %s of its %s W; " GPU_HELD_FROM_OUTSIDE "; %s",
								 pci_title(host, gpu), found,
								 in_watts(answer.limits.chosen), diagnosis.fix)),
				 diagnosis);
}

static void expand_limit(struct expansion *expansion)
{
	if (entry_is_auto(expansion->entry)) {
		devices_check(expansion);
		return;
	}
	PCI_EACH_PART(gpu, devices_won(expansion), expansion->host)
		claim_on_device(expansion, gpu_resource(gpu, NVML_POWER_LIMIT), gpu)->judge = gpu_judge_power_limit;
}

const struct setting gpu_power_settings[] = {
	{
		DEVICE_KEY("power_limit_w"),
		.key.type = &type_watts,
		.key.choices = WORDS("auto"),
		.key.refuse = refuse_choice_among_others,
		.key.help = "The GPU's power limit. One outside its range fails without a write, and one that a lower "
			    "limit from outside the host, such as the BMC's, keeps from taking effect is drift. auto "
			    "only checks: a limit from outside that is lower than most of the GPU's twins have is "
			    "drift, and any other below the GPU's default is a warning.",
		.key.risk = "It acts at once on a running job. It may not last without persistence.",
		.expand = expand_limit,
		.check = check_limit,
		IF_UNSET(SLOWS),
		.asks = NVML_ASKS(LIMITS),
		GPU_SURVEY("1"),
	},
	{},
};
