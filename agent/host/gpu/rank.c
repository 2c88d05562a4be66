#include "host/gpu/rank.h"

#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "host/gpu/reachable.h"
#include "host/gpu/uuid.h"
#include "util/number.h"

#define CUDA_LIST "CUDA_VISIBLE_DEVICES"
#define ROCR_LIST "ROCR_VISIBLE_DEVICES"

/* How a runtime reads its list of visible GPUs. In every dialect, an entry that names no GPU ends the list. */
enum dialect {
	AS_CUDA,
	AS_ROCR, /* a repeat ends it too */
	AS_HIP,  /* a repeat is skipped */
};

/* Returns the index of the one GPU that the entry names, by its number or the start of its UUID; or SIZE_MAX. */
static size_t find_entry(struct gpu_units units, const char *entry, enum dialect dialect)
{
	/* The older name of a MIG device is MIG-GPU-.../1/0. */
	const char *uuid = str_lower(str_until(str_or(str_after(entry, "MIG-"), entry), "/"));
	size_t found = SIZE_MAX;

	if (!str_after(uuid, "gpu-"))
		return number_or(entry, SIZE_MAX) < units.n ? number_or(entry, 0) : SIZE_MAX;
	for (size_t i = 0; i < units.n; i++) {
		if (!units.at[i].uuid || !str_after(str_lower(units.at[i].uuid), uuid))
			continue;
		if (found != SIZE_MAX)
			return dialect == AS_HIP ? found : SIZE_MAX;
		found = i;
	}
	return found;
}

/*
 * Returns the units that a program sees through the list. A UUID in CUDA's list that no file shows becomes a unit with
 * only that UUID, for identify() to look up.
 */
static struct gpu_units narrow(struct gpu_units units, const char *list, enum dialect dialect)
{
	struct gpu_units seen = { 0 };
	struct cpuset taken = { 0 };

	if (!list)
		return units;
	VEC_EACH(field, str_lines(str_replace_char(list, ',', '\n'))) {
		const char *entry = str_trim(field);
		size_t index = find_entry(units, entry, dialect);

		if (index == SIZE_MAX && dialect == AS_CUDA && (str_after(entry, "MIG-") || str_after(entry, "GPU-"))) {
			VEC_PUSH(seen, { .uuid = entry });
			continue;
		}
		if (index == SIZE_MAX || (dialect == AS_ROCR && cpuset_has(taken, (unsigned)index)))
			break;
		if (dialect != AS_HIP || !cpuset_has(taken, (unsigned)index))
			VEC_PUSH(seen, units.at[index]);
		cpuset_add(&taken, (unsigned)index);
	}
	return seen;
}

/* SLURM_GPUS_PER_TASK is "2" or "h100:2". SLURM_TRES_PER_TASK is "cpu=8,gres/gpu=2", with colons in older releases. */
static bool asks_several_gpus_per_task(struct strv environment)
{
	struct strv wishes = str_split(environment_get(environment, "SLURM_GPUS_PER_TASK"), ",");
	uint64_t count = 0;

	VEC_EACH(wish, str_split(wishes.n ? NULL : environment_get(environment, "SLURM_TRES_PER_TASK"), ","))
		if (str_matches(wish, WORDS("gres[/:]gpu[:=]*")))
			VEC_PUSH(wishes, wish);
	VEC_EACH(wish, wishes) {
		struct strv parts = str_split(wish, ":=");

		count += parts.n ? number_or(parts.at[parts.n - 1], 1) : 0;
	}
	return count > 1;
}

/* Whether all the GPUs that the rank sees are its own, as after --gpus-per-task or --gpu-bind, or as the only task. */
static bool owns_all(struct strv environment, struct local_rank rank, size_t seen)
{
	return seen == 1 ||
	       (rank.is_slurm_task &&
		(rank.count == 1 || seen < number_or(environment_get(environment, "SLURM_GPUS_ON_NODE"), 0) ||
		 asks_several_gpus_per_task(environment)));
}

/*
 * If there is a GPU for each rank, a rank takes the one with its own number. Programs share out fewer GPUs in various
 * ways, so that leaves a doubt.
 */
static struct gpu_units share_of(struct strv environment, struct local_rank rank, struct gpu_units seen,
				 const char **doubt)
{
	struct gpu_units share = { 0 };

	if (seen.n == 0 || owns_all(environment, rank, seen.n))
		return seen;
	if (rank.number >= seen.n || rank.count > seen.n) {
		*doubt = rank.number == RANK_UNKNOWN ? "no launcher's variable gives its local rank" :
						       str_fmt("there are more ranks than its %zu GPUs", seen.n);
		return seen;
	}
	VEC_PUSH(share, seen.at[rank.number]);
	return share;
}

static void add_units(struct host *host, struct gpu_units units, struct rank_gpus *gpus)
{
	VEC_FOREACH(unit, units) {
		if (unit->device) {
			VEC_PUSH(gpus->devices, unit->device);
			continue;
		}
		gpus->doubt = "the driver has a GPU that is not on the PCI bus";
		VEC_EACH(gpu, pci_gpus(host))
			VEC_PUSH(gpus->devices, gpu);
	}
}

/* Why CUDA's numbers may not be in address order, or NULL. */
static const char *doubt_about_order(struct host *host, struct strv environment, struct gpu_units units)
{
	VEC_FOREACH(unit, units) {
		const char *minor = str_after(unit->file, "/dev/nvidia");

		if (minor && fs_glob(host, str_fmt(NVIDIA_PROC_DIR "/capabilities/gpu%s/mig/gi*", minor)).n > 0)
			return "CUDA numbers MIG devices in its own way, and " CUDA_LIST " names none by its UUID";
		if (pci_device_id(host, unit->device) != pci_device_id(host, units.at[0].device) &&
		    !streq(environment_get(environment, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID"))
			return "the GPUs differ in model, and CUDA_DEVICE_ORDER is not PCI_BUS_ID";
	}
	return NULL;
}

/* Finds the device of a unit that has only a UUID. Returns why it could not, or NULL. */
static const char *identify(struct host *host, struct gpu_units units, struct gpu_unit *wanted)
{
	unsigned minor = 0;
	const char *problem = units.n == 1 ? NULL : uuid_find_minor(host, wanted->uuid, &minor);

	VEC_FOREACH(unit, units)
		if (!problem && (units.n == 1 || streq(unit->file, str_fmt("/dev/nvidia%u", minor))))
			wanted->device = unit->device;
	return wanted->device ? NULL :
				str_fmt("%s is not found (%s)", wanted->uuid, str_or(problem, "its GPU is hidden"));
}

static void add_cuda(struct host *host, struct strv environment, struct local_rank rank, struct gpu_units units,
		     struct rank_gpus *gpus)
{
	const char *list = environment_get(environment, CUDA_LIST), *doubt = NULL;
	struct gpu_units share = share_of(environment, rank, narrow(units, list, AS_CUDA), &gpus->doubt);
	bool has_numbers = !list;

	VEC_EACH(entry, str_split(list, ", "))
		has_numbers |= str_only(entry, DIGITS);
	if (has_numbers && share.n > 0 && share.n < units.n)
		doubt = doubt_about_order(host, environment, units);
	VEC_FOREACH(unit, share)
		if (!doubt && !unit->device)
			doubt = identify(host, units, unit);
	gpus->doubt = str_or(doubt, gpus->doubt);
	add_units(host, doubt ? units : share, gpus);
}

/* ROCr applies its list first. The numbers in HIP's list, or in OpenCL's, count among what is left. */
static void add_rocm(struct host *host, struct strv environment, struct local_rank rank, struct gpu_units units,
		     struct rank_gpus *gpus)
{
	const char *rocr = environment_get(environment, ROCR_LIST);
	const char *hip =
		str_or(environment_get(environment, "HIP_VISIBLE_DEVICES"), environment_get(environment, CUDA_LIST));
	const char *opencl = environment_get(environment, "GPU_DEVICE_ORDINAL");
	struct gpu_units left = narrow(units, rocr, AS_ROCR), seen = narrow(left, hip, AS_HIP);

	/*
	 * Slurm may give ROCr and HIP the same list. If that leaves no GPU, a job runs only by unsetting
	 * one of them.
	 */
	if (seen.n == 0 && streq(hip, rocr))
		seen = left;
	add_units(host, share_of(environment, rank, seen, &gpus->doubt), gpus);
	if (opencl && !hip && !streq(opencl, rocr)) {
		add_units(host, share_of(environment, rank, narrow(left, opencl, AS_HIP), &gpus->doubt), gpus);
		gpus->doubt = "OpenCL heeds GPU_DEVICE_ORDINAL, and HIP does not";
	}
}

struct rank_gpus rank_gpus(struct host *host, struct strv environment, struct local_rank rank)
{
	struct reachable_gpus reachable = reachable_units(host);
	struct rank_gpus gpus = { 0 };
	size_t by_cuda;

	if (reachable.nvidia.n > 0)
		add_cuda(host, environment, rank, reachable.nvidia, &gpus);
	by_cuda = gpus.devices.n;
	if (reachable.amd.n > 0)
		add_rocm(host, environment, rank, reachable.amd, &gpus);
	if (by_cuda > 0 && gpus.devices.n > by_cuda)
		gpus.doubt = "it sees both NVIDIA's and AMD's";
	if (reachable.nvidia.n + reachable.amd.n == 0)
		return (struct rank_gpus){ pci_gpus(host), "it can open none of NVIDIA's or AMD's" };
	if (gpus.devices.n == 0)
		gpus.doubt = "its *_VISIBLE_DEVICES leave it none";
	return gpus;
}
