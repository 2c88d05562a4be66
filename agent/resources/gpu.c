#include <errno.h>
#include <limits.h>

#include "host/gpu/nvidia.h"
#include "resources/gpu.h"
#include "util/clock.h"
#include "util/number.h"

#define PERSISTENCE "persistence"
#define POWER_LIMIT "power-limit"
#define SETTLING_LOOKS 5
#define SETTLING_GAP_MS 20

static bool is_power_limit(const struct resource *resource)
{
	return streq(path_base(resource->id), POWER_LIMIT);
}

bool gpu_ask(struct host *host, struct pci_device *gpu, struct nvml_question question, struct nvml_answer *ret,
	     struct finding *ret_failure)
{
	if (!gpu || !nvidia_is_gpu(host, gpu)) {
		*ret_failure = finding_skipped(REASON_ABSENT, gpu ? "it is not an NVIDIA GPU" : "the device has gone");
	} else if (pci_is_passed_through(host, gpu)) {
		*ret_failure = finding_skipped(REASON_INACTIVE, "it is bound to vfio, for a virtual machine");
	} else if (!host_has(host, HAS_NVML)) {
		*ret_failure = finding_offline(host, "NVML");
	} else {
		*ret = nvml_ask(host, gpu, question);
		if (ret->code == NVML_SUCCESS)
			return true;
		*ret_failure = nvml_lacks(ret->code) ?
				       finding_skipped(REASON_ABSENT, nvml_error(ret->code)) :
				       finding_unknown(host_denial(host, ret->code == NVML_NO_PERMISSION ? -EPERM : 0,
								   nvml_error(ret->code)));
	}
	return false;
}

struct nvml_answer gpu_try(struct host *host, struct pci_device *gpu, enum nvml_query query)
{
	struct nvml_answer answer;
	struct finding ignored;

	return gpu_ask(host, gpu, (struct nvml_question){ .query = query }, &answer, &ignored) ?
		       answer :
		       (struct nvml_answer){ NVML_UNSUPPORTED };
}

/* Asks about the GPU of a power limit. For a persistence resource it asks nothing, and returns no answer. */
static struct nvml_answer ask_for_limit(struct host *host, const struct resource *resource, enum nvml_query query)
{
	return gpu_try(host, is_power_limit(resource) ? pci_find(host, path_dir(resource->id)) : NULL, query);
}

static void gpu_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	struct pci_device *gpu = pci_find(host, path_dir(resource->id));
	enum nvml_query query = is_power_limit(resource) ? NVML_POWER_LIMIT : NVML_PERSISTENCE;
	struct nvml_answer answer;

	if (!gpu_ask(host, gpu, (struct nvml_question){ .query = query }, &answer, finding))
		return;
	finding->state = number_format(answer.number);
	answer = ask_for_limit(host, resource, NVML_PERSISTENCE);
	if (answer.code == NVML_SUCCESS && !answer.number)
		finding->warning = "without persistence, a GPU can lose its power limit when its last user exits; set "
				   "persistence too";
}

/* The enforced limit may lag a moment behind a write. Until it has followed, it would look like a cap from the BMC. */
static void await_limit(struct host *host, const struct resource *resource, unsigned milliwatts)
{
	for (unsigned look = 0; look < SETTLING_LOOKS; look++) {
		struct nvml_answer enforced = ask_for_limit(host, resource, NVML_POWER_ENFORCED);

		if (enforced.code != NVML_SUCCESS || enforced.number == milliwatts)
			return;
		clock_sleep_ms(SETTLING_GAP_MS);
	}
}

static int gpu_write(struct host *host, const struct resource *resource, const char *state, struct write_result *result)
{
	enum nvml_query query = is_power_limit(resource) ? NVML_SET_POWER_LIMIT : NVML_SET_PERSISTENCE;
	struct nvml_question question = { query, (unsigned)MIN(number_or(state, 0), UINT_MAX) };
	struct nvml_answer answer;
	struct finding failure;

	if (gpu_ask(host, pci_find(host, path_dir(resource->id)), question, &answer, &failure)) {
		await_limit(host, resource, question.argument);
		return 0;
	}
	result->message = str_fmt("cannot set it: %s", failure.message);
	return -EIO;
}

static const char *gpu_guard(struct host *host, const struct resource *resource, const char *state,
			     UNUSED struct changes coming)
{
	struct nvml_answer range = ask_for_limit(host, resource, NVML_POWER_RANGE);
	uint64_t milliwatts = number_or(state, 0);

	if (range.code != NVML_SUCCESS || (milliwatts >= range.power.least_mw && milliwatts <= range.power.most_mw))
		return NULL;
	return str_fmt("this GPU takes %.9g to %.9g W", range.power.least_mw / 1000.0, range.power.most_mw / 1000.0);
}

static const char *gpu_bars_trial(struct host *host, const struct resource *resource, const char *state)
{
	if (!is_power_limit(resource))
		return number_or(state, 0) ? NULL :
					     "without persistence the GPU may lose its power limit and its clocks";
	if (ask_for_limit(host, resource, NVML_PERSISTENCE).number)
		return NULL;
	return "without persistence the GPU may lose its power limit; apply persistence first";
}

struct diagnosis gpu_held_from_outside(const char *watts, const char *comparison)
{
	return MEND(SERVICE, str_fmt("is held to %s W from outside the host, while %s W", watts, comparison),
		    "see the BMC's power capping, and the power supplies");
}

/* The GPU keeps to the lowest of several limits, and ours is only one of them. */
void gpu_judge_power_limit(struct host *host, const struct claim *claim, struct finding *finding)
{
	struct nvml_answer enforced;
	struct finding failure;

	if (!constraint_holds(&claim->constraint, finding->state)) {
		finding->verdict = VERDICT_DIFFERS;
		finding->fixes = constraint_solve(&claim->constraint, finding->state);
		return;
	}
	if (!gpu_ask(host, pci_find(host, path_dir(claim->resource.id)),
		     (struct nvml_question){ .query = NVML_POWER_ENFORCED }, &enforced, &failure)) {
		if (failure.verdict == VERDICT_UNKNOWN)
			*finding = failure;
		return;
	}
	if (enforced.number >= number_or(finding->state, 0) ||
	    constraint_holds(&claim->constraint, number_format(enforced.number)))
		return;
	finding->verdict = VERDICT_DIFFERS;
	finding->is_beyond_apply = true;
	finding->found = claim->show(number_format(enforced.number));
	*finding = finding_diagnosed(
		*finding,
		gpu_held_from_outside(finding->found, str_fmt("its own limit is %s", claim->show(finding->state))));
	finding->message = str_also(GPU_HELD_FROM_OUTSIDE, finding->diagnosis->fix);
}

static bool gpu_from_name(UNUSED struct host *host, const char *name, struct resource *resource)
{
	struct pci_address address;

	*resource = (struct resource){ &gpu_kind, name };
	return str_in(path_base(name), WORDS(PERSISTENCE, POWER_LIMIT)) && pci_address_parse(path_dir(name), &address);
}

const struct resource_kind gpu_kind = {
	.name = "gpu",
	.noun = "GPUs",
	.read = gpu_read,
	.write = gpu_write,
	.guard = gpu_guard,
	.bars_trial = gpu_bars_trial,
	.from_name = gpu_from_name,
};

struct resource gpu_resource(const struct pci_device *gpu, enum nvml_query query)
{
	return (struct resource){ &gpu_kind,
				  path_join(gpu->name, query == NVML_POWER_LIMIT ? POWER_LIMIT : PERSISTENCE) };
}
