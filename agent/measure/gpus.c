/* Chooses the GPUs to measure, and by default keeps off those that a job may be using. */
#include "host/gpu/nvidia.h"
#include "host/gpu/nvml.h"
#include "host/gpu/reachable.h"
#include "measure/measure.h"
#include "util/number.h"

static int parse_named(struct host *host, const char *named, struct pci_list gpus, struct cpuset *ret,
		       struct error *error)
{
	struct strv numbers = str_split(named, ", ");

	if (numbers.n == 0)
		VEC_PUSH(numbers, named);
	VEC_EACH(number, numbers) {
		uint64_t index = number_or(number, UINT64_MAX);

		if (index >= gpus.n)
			return error_set(error, EXIT_USAGE, "there is no GPU '%s'; %s", number,
					 gpus.n ? str_fmt("use 0 to %zu", gpus.n - 1) : "this host has none");
		if (!nvidia_is_gpu(host, gpus.at[index]))
			return error_set(error, EXIT_USAGE, "GPU %s is not NVIDIA's, so CUDA cannot copy to it",
					 number);
		cpuset_add(ret, (unsigned)index);
	}
	return 0;
}

/* A scheduler sets CUDA_VISIBLE_DEVICES to keep a job off the GPUs of others, even if those are idle. */
static bool is_hidden_from_cuda(const struct measured_gpu *gpu)
{
	const char *list = getenv("CUDA_VISIBLE_DEVICES");

	VEC_EACH(word, str_split(list, ", "))
		if (number_or(word, UINT64_MAX) == gpu->index || (gpu->uuid && str_after(gpu->uuid, word)))
			return false;
	return list;
}

/* Returns why the GPU should not be measured, or NULL. */
static const char *objection_to(struct host *host, const struct measured_gpu *gpu)
{
	struct nvml_answer answer;

	if (!nvidia_is_gpu(host, gpu->device))
		return "it is not NVIDIA's";
	if (pci_is_passed_through(host, gpu->device))
		return "it is bound to vfio, for a virtual machine";
	if (is_hidden_from_cuda(gpu))
		return str_fmt("CUDA_VISIBLE_DEVICES hides it; --gpu %u measures it all the same", gpu->index);
	answer = nvml_get(host, gpu->device, NVML_JOB);
	if (answer.code != NVML_SUCCESS)
		return str_fmt("cannot tell whether a job is on it: %s", nvml_error(answer.code));
	return answer.has_job ? str_fmt("a job is on it; --gpu %u measures it all the same", gpu->index) : NULL;
}

static bool can_be_asked(struct host *host, struct pci_device *gpu)
{
	return nvidia_is_gpu(host, gpu) && !pci_is_passed_through(host, gpu);
}

int measure_choose_gpus(struct host *host, const char *named, struct measured_gpus *ret, struct omissions *omissions,
			struct error *error)
{
	struct pci_list gpus = reachable_gpus(host);
	struct measured_gpus wanted = { 0 };
	struct cpuset indexes = { 0 };

	if (named && parse_named(host, named, gpus, &indexes, error) < 0)
		return -1;
	for (unsigned i = 0; i < gpus.n; i++)
		if (!named || cpuset_has(indexes, i))
			VEC_PUSH(wanted, { gpus.at[i], i, .is_named = named });
	VEC_FOREACH(gpu, wanted)
		if (can_be_asked(host, gpu->device))
			nvml_look_ahead(host, gpu->device->address, (struct nvml_question){ .query = NVML_UUID });

	VEC_FOREACH(gpu, wanted) {
		const char *objection;

		if (can_be_asked(host, gpu->device)) {
			struct nvml_answer uuid = nvml_get(host, gpu->device, NVML_UUID);

			gpu->uuid = uuid.code == NVML_SUCCESS ? str_copy(uuid.text) : NULL;
		}
		objection = named ? NULL : objection_to(host, gpu);
		if (objection)
			VEC_PUSH(*omissions, { str_fmt("GPU%u", gpu->index), objection });
		else
			VEC_PUSH(*ret, *gpu);
	}
	return 0;
}
