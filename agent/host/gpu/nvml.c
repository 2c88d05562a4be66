#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>

#include "host/gpu/nvml.h"
#include "util/child.h"
#include "util/clock.h"

/* A question that has been put. A worker answers them in order. */
struct exchange {
	struct nvml_answer answer;
	bool is_answered;
};

struct nvml_worker {
	struct pci_address gpu;
	pid_t pid;
	int fd;
	int failure; /* once set, every question gets it */
	VEC(struct exchange *) exchanges;
	size_t n_answered;
};

static struct nvml_worker *worker_for(struct host *host, struct pci_address gpu)
{
	struct nvml_worker *worker;

	VEC_EACH(other, host->nvml_workers)
		if (pci_address_order(other->gpu) == pci_address_order(gpu))
			return other;
	worker = NEW_FROM(struct nvml_worker, gpu);
	worker->fd = child_start(nvml_serve, NULL, &worker->pid);
	worker->failure = worker->fd < 0 ? NVML_NO_WORKER : 0;
	VEC_PUSH(host->nvml_workers, worker);
	return worker;
}

static struct exchange *put_question(struct host *host, struct pci_address gpu, struct nvml_question question)
{
	const char *key = str_fmt("%" PRIx64 " %u %" PRIx64 " %u", pci_address_order(gpu), question.query,
				  pci_address_order(question.peer), question.sample);
	struct exchange *exchange = map_get(&host->cache.nvml_answers, key);
	struct nvml_worker *worker = worker_for(host, gpu);

	if (exchange)
		return exchange;
	exchange = NEW(struct exchange);
	question.gpu = gpu;
	/* If this fails, so does the wait for the answer. */
	if (!worker->failure)
		send(worker->fd, &question, sizeof(question), MSG_NOSIGNAL | MSG_DONTWAIT);
	VEC_PUSH(worker->exchanges, exchange);
	if (question.query > NVML_SET_POWER_LIMIT)
		map_set(&host->cache.nvml_answers, key, exchange);
	return exchange;
}

void nvml_look_ahead(struct host *host, struct pci_address gpu, struct nvml_question question)
{
	put_question(host, gpu, question);
}

struct nvml_answer nvml_ask(struct host *host, const struct pci_device *gpu, struct nvml_question question)
{
	struct exchange *exchange = put_question(host, gpu->address, question);
	struct nvml_worker *worker = worker_for(host, gpu->address);
	uint64_t start_ms = clock_now_ms(),
		 deadline_ms = start_ms + host->timeout_ms - MIN(host->nvml_spent_ms, host->timeout_ms);

	while (!exchange->is_answered && !worker->failure) {
		struct exchange *next = worker->exchanges.at[worker->n_answered++];
		int r = child_receive(worker->fd, deadline_ms, &next->answer, sizeof(next->answer));

		if (r < 0) {
			worker->failure = r == -ETIMEDOUT ? NVML_NO_ANSWER : NVML_NO_WORKER;
			child_abandon(worker->pid);
		}
		next->is_answered = !worker->failure;
	}
	host->nvml_spent_ms += clock_now_ms() - start_ms;
	return exchange->is_answered ? exchange->answer : (struct nvml_answer){ worker->failure };
}

struct nvml_answer nvml_get(struct host *host, const struct pci_device *gpu, enum nvml_query query)
{
	return nvml_ask(host, gpu, (struct nvml_question){ .query = query });
}

/* The children end by themselves. Waiting for the driver to let go of the GPUs would only add to our time. */
void nvml_close(struct host *host)
{
	VEC_EACH(worker, host->nvml_workers)
		closep(&worker->fd);
	host->nvml_workers = (struct nvml_workers){ 0 };
	host->nvml_spent_ms = 0;
}

void nvml_close_and_wait(struct host *host)
{
	uint64_t deadline_ms = clock_now_ms() + host->timeout_ms;
	struct nvml_workers workers = host->nvml_workers;

	nvml_close(host);
	VEC_EACH(worker, workers)
		if (worker->fd >= 0)
			child_await(worker->pid, deadline_ms);
}

bool nvml_is_fault(int code)
{
	return code == NVML_GPU_LOST || code == NVML_RESET_REQUIRED || code == NVML_NO_POWER ||
	       code == NVML_IRQ_ISSUE || code == NVML_BAD_INFOROM || code == NVML_NO_HANDLE;
}

const char *nvml_error(int code)
{
	static const struct {
		enum nvml_code code;
		const char *text;
	} errors[] = {
		{ NVML_NO_WORKER, "NVML crashed, or no process could be started for it; try: nvidia-smi" },
		{ NVML_NO_ANSWER,
		  "NVML timed out: the driver is hung, or slow to start without persistence; see the kernel log, "
		  "or raise --timeout" },
		{ NVML_NO_LIBRARY, "cannot load libnvidia-ml.so.1: the NVIDIA driver is not installed" },
		{ NVML_NO_DRIVER, "the NVIDIA driver is not loaded; try: modprobe nvidia" },
		{ NVML_VERSION_MISMATCH,
		  "version mismatch between NVML and the loaded driver, as after an upgrade; reboot" },
		{ NVML_GPU_LOST, "the GPU is lost: it has fallen off the bus; restart the host" },
		{ NVML_RESET_REQUIRED, "the GPU needs a reset; drain the host, then: nvidia-smi --gpu-reset" },
		{ NVML_NO_HANDLE, "NVML finds the GPU, but cannot open it; see the kernel log, and restart the host" },
		{ NVML_NO_POWER, "the GPU lacks power; check its power cables" },
		{ NVML_IRQ_ISSUE, "the GPU's interrupts do not arrive; see the kernel log" },
		{ NVML_BAD_INFOROM,
		  "the GPU's infoROM, which holds its record of bad memory, is corrupt; have the GPU serviced" },
		{ NVML_NOT_FOUND,
		  "NVML does not see this GPU: the driver failed to start it, or it is hidden from this container" },
		{ NVML_NO_PERMISSION, "NVML refuses access to this GPU; run it as root, outside any job" },
		{ NVML_BAD_ARGUMENT, "NVML refuses the value" },
	};

	for (size_t i = 0; i < ELEMENTSOF(errors); i++)
		if (errors[i].code == code)
			return errors[i].text;
	return nvml_lacks(code) ? "this GPU or driver does not support it" :
				  str_fmt("NVML failed with code %d; try: nvidia-smi", code);
}
