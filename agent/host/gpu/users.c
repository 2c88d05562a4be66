#include "host/gpu/users.h"

#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "host/gpu/reachable.h"
#include "util/number.h"

#define KFD_PROCESSES "/sys/class/kfd/kfd/proc"
/* Earlier drivers give the host's PIDs to a caller in a container too. */
#define FIRST_DRIVER_WITH_OWN_PIDS "535.113"
#define OUT_OF_SIGHT \
	"a GPU is in use by processes outside this container; run hosttune on the host itself, or with --host"

static bool sees_all_processes(struct host *host)
{
	return streq(str_or(fs_link(host, "/proc/self/ns/pid"), FIRST_PID_NAMESPACE_LINK), FIRST_PID_NAMESPACE_LINK);
}

static void add_nvidia(struct host *host, struct pci_device *gpu, struct gpu_users *users)
{
	struct nvml_answer answer = { .processes.has_more = true };
	size_t before = users->list.n;

	for (unsigned page = 0; answer.code == NVML_SUCCESS && answer.processes.has_more; page++) {
		answer = nvml_ask(host, gpu, (struct nvml_question){ NVML_PROCESSES, .sample = page });
		for (unsigned i = 0; answer.code == NVML_SUCCESS && i < answer.processes.count; i++)
			VEC_PUSH(users->list, { (pid_t)answer.processes.at[i].pid, gpu,
						(uint64_t)answer.processes.at[i].used_mib << 20 });
	}
	/* A GPU that the driver has not started, or that is hidden from us, runs nothing that we could judge. */
	if (answer.code != NVML_SUCCESS && answer.code != NVML_NOT_FOUND && answer.code != NVML_NO_DRIVER)
		users->unseen = host_denial(host, answer.code == NVML_NO_PERMISSION ? -EPERM : 0,
					    nvml_lacks(answer.code) ?
						    "NVML does not list this GPU's processes; give --pid and --gpu" :
						    nvml_error(answer.code));
	if (nvml_is_fault(answer.code))
		users->broken = users->unseen;
	if (answer.code != NVML_SUCCESS || sees_all_processes(host))
		return;
	if (strverscmp(str_or(nvidia_driver_version(host), FIRST_DRIVER_WITH_OWN_PIDS), FIRST_DRIVER_WITH_OWN_PIDS) < 0)
		users->list.n = before;
	if (users->list.n == before && nvml_get(host, gpu, NVML_JOB).has_job)
		users->unseen = OUT_OF_SIGHT;
}

/* A process has a file vram_ID for every GPU that it can reach, so only memory or a queue shows that it uses a GPU. */
static void add_kfd_process(struct host *host, const char *pid, struct gpu_units units, struct gpu_users *users)
{
	const char *dir = path_join(KFD_PROCESSES, pid);
	struct strv queues = { 0 };

	VEC_EACH(queue, fs_list(host, path_join(dir, "queues")))
		strv_add_once(&queues, str_or(fs_fleeting_line(host, str_fmt("%s/queues/%s/gpuid", dir, queue)), ""));
	VEC_FOREACH(unit, units) {
		const char *id = unit->kfd_dir && unit->device ? fs_attribute(host, unit->kfd_dir, "gpu_id") : NULL;
		uint64_t bytes = id ? number_or(fs_fleeting_line(host, str_fmt("%s/vram_%s", dir, id)), 0) : 0;

		if (id && (bytes > 0 || strv_contains(queues, id)))
			VEC_PUSH(users->list, { (pid_t)number_or(pid, 0), unit->device, bytes });
	}
}

static void add_kfd(struct host *host, struct gpu_users *users)
{
	struct strv pids = fs_list(host, KFD_PROCESSES);
	struct gpu_units units = pids.n ? kfd_units(host) : (struct gpu_units){ 0 };

	/* KFD always lists the host's PIDs, which mean nothing inside a container. */
	if (pids.n > 0 && !sees_all_processes(host))
		users->unseen = "amdgpu does not say which of a container's processes use a GPU; give --pid and --gpu, "
				"or run hosttune on the host itself";
	else
		VEC_EACH(pid, pids)
			add_kfd_process(host, pid, units, users);
}

struct gpu_users gpu_users_read(struct host *host)
{
	struct pci_list gpus = { 0 };
	struct gpu_users users = { 0 };

	VEC_EACH(gpu, host_has(host, HAS_NVML) ? nvidia_gpus(host) : gpus) {
		if (pci_is_passed_through(host, gpu))
			continue;
		nvml_look_ahead(host, gpu->address, (struct nvml_question){ NVML_PROCESSES });
		VEC_PUSH(gpus, gpu);
	}
	VEC_EACH(gpu, gpus)
		add_nvidia(host, gpu, &users);
	add_kfd(host, &users);
	users.unseen = str_or(host_take_fault(host), users.unseen);
	return users;
}
