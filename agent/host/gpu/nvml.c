#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>

#include "host/fs/fs.h"
#include "host/gpu/library.h"
#include "host/gpu/nvml.h"
#include "util/child.h"
#include "util/clock.h"

#define LOG_AND_RESTART "see the kernel log, and restart the host"

/* A question that has been put, and its answer. A worker answers its questions in order. */
struct exchange {
	struct nvml_answer answer;
	uint64_t asked_ms;
	bool is_answered;
};

struct nvml_worker {
	struct pci_address gpu;
	pid_t pid;
	int fd;
	bool starts_gpus; /* some GPU was not running when the first worker began, and NVML starts them all */
	int failure;      /* once set, it is the code of every further answer */
	VEC(struct exchange *) exchanges;
	size_t n_answered;
};

/* The driver takes a GPU's interrupts when it starts the GPU, and without persistence frees them after each use. */
static bool some_gpu_is_stopped(struct host *host)
{
	const char *earlier = host_swap_fault(host, NULL);
	bool found = false;

	VEC_EACH(address, fs_list(host, NVIDIA_PROC_DIR "/gpus"))
		found |= !fs_exists(host, str_fmt(PCI_DIR "/%s/msi_irqs", address));
	host_swap_fault(host, earlier);
	return found;
}

static struct nvml_worker *worker_for(struct host *host, struct pci_address gpu)
{
	struct nvml_worker *worker;

	VEC_EACH(other, host->nvml_workers)
		if (pci_address_order(other->gpu) == pci_address_order(gpu))
			return other;
	worker = NEW_FROM(struct nvml_worker, gpu);
	worker->starts_gpus = host->nvml_workers.n ? host->nvml_workers.at[0]->starts_gpus : some_gpu_is_stopped(host);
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
	exchange = NEW_FROM(struct exchange, .asked_ms = clock_now_ms());
	question.gpu = gpu;
	/* A failed send() needs no handling, since the wait for the answer then fails too. */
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

/* When one GPU has used up the time-out, a new question to another still gets a quarter of it. */
static uint64_t deadline_for(const struct host *host, const struct exchange *exchange)
{
	uint64_t began_ms = clock_now_ms() - host->nvml_spent_ms, usual_ms = began_ms + host->timeout_ms;

	return MAX(usual_ms, MIN(exchange->asked_ms, usual_ms) + host->timeout_ms / 4);
}

/*
 * Decides whether a worker that timed out hangs, or is only slow. Starting eight GPUs has been seen to take over 25
 * seconds, and many slow answers in a row are no hang either.
 */
static int judge_silence(const struct host *host, const struct nvml_worker *worker)
{
	uint64_t since_ms = worker->exchanges.at[worker->n_answered]->asked_ms;

	if (worker->n_answered > 0)
		since_ms = MAX(since_ms, worker->exchanges.at[worker->n_answered - 1]->answer.given_ms);
	else if (worker->starts_gpus)
		return NVML_TOO_SLOW;
	return clock_now_ms() - since_ms >= host->timeout_ms / 2 ? NVML_HANGS : NVML_TOO_SLOW;
}

static void await_next(struct host *host, struct nvml_worker *worker)
{
	struct exchange *next = worker->exchanges.at[worker->n_answered];
	uint64_t start_ms = clock_now_ms();
	int r = child_receive(worker->fd, deadline_for(host, next), &next->answer, sizeof(next->answer));

	host->nvml_spent_ms += clock_now_ms() - start_ms;
	if (r == 0) {
		next->is_answered = true;
		worker->n_answered++;
		return;
	}
	/* After a first answer, a crash may be our own fault: a later driver can change what a call takes. */
	worker->failure = r == -ETIMEDOUT    ? judge_silence(host, worker) :
			  worker->n_answered ? NVML_NO_WORKER :
					       NVML_CRASHED;
	child_abandon(worker->pid);
}

struct nvml_answer nvml_ask(struct host *host, const struct pci_device *gpu, struct nvml_question question)
{
	struct exchange *exchange = put_question(host, gpu->address, question);
	struct nvml_worker *worker = worker_for(host, gpu->address);

	while (!exchange->is_answered && !worker->failure)
		await_next(host, worker);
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

bool nvml_is_stuck(struct host *host)
{
	VEC_EACH(worker, host->nvml_workers)
		if (worker->failure == NVML_HANGS || worker->failure == NVML_TOO_SLOW)
			return true;
	return false;
}

bool nvml_is_fault(int code)
{
	return code == NVML_GPU_LOST || code == NVML_RESET_REQUIRED || code == NVML_NO_POWER ||
	       code == NVML_IRQ_ISSUE || code == NVML_BAD_INFOROM || code == NVML_TIMEOUT ||
	       code == NVML_UNKNOWN_ERROR || code == NVML_HANGS || code == NVML_CRASHED;
}

struct meaning {
	int code;
	const char *cause, *action;
};

static struct meaning meaning_of(int code)
{
	static const struct meaning errors[] = {
		{ NVML_NO_WORKER, "NVML crashed, or no process could be started for it", "try: nvidia-smi" },
		{ NVML_CRASHED, "NVML crashed at the first question", "try nvidia-smi, and install the driver again" },
		{ NVML_HANGS, "NVML timed out: the GPU or its driver hangs", LOG_AND_RESTART },
		{ NVML_TIMEOUT, "the driver timed out on the GPU", LOG_AND_RESTART },
		{ NVML_UNKNOWN_ERROR, "the driver answers with an internal error (code 999)", LOG_AND_RESTART },
		{ NVML_TOO_SLOW, "NVML timed out, as it can when it has to start GPUs without persistence",
		  "run nvidia-persistenced, or raise --timeout" },
		{ NVML_NO_LIBRARY,
		  "cannot load libnvidia-ml.so.1: the NVIDIA driver is not installed, or " NVIDIA_ROOT_VARIABLE
		  " must name its folder" },
		{ NVML_BLOCKED, "this container or job may not open /dev/nvidiactl",
		  "run hosttune on the host itself" },
		{ NVML_NO_DRIVER, "the NVIDIA driver is not loaded", "try: modprobe nvidia" },
		{ NVML_VERSION_MISMATCH, "version mismatch between NVML and the loaded driver, as after an upgrade",
		  "reboot" },
		{ NVML_GPU_LOST, "the GPU is lost: it has fallen off the bus", "restart the host" },
		{ NVML_RESET_REQUIRED, "the GPU needs a reset", "drain the host, then: nvidia-smi --gpu-reset" },
		{ NVML_NO_POWER, "the GPU lacks power", "check its power cables" },
		{ NVML_IRQ_ISSUE, "the GPU's interrupts do not arrive", "see the kernel log" },
		{ NVML_BAD_INFOROM, "the GPU's infoROM, which holds its record of bad memory, is corrupt",
		  "have the GPU serviced" },
		{ NVML_NOT_FOUND,
		  "NVML does not see this GPU: the driver failed to start it, or it is hidden from this container" },
		{ NVML_NO_PERMISSION, "NVML refuses access to this GPU", "run it as root, outside any job" },
		{ NVML_BAD_ARGUMENT, "NVML refuses the value" },
	};

	for (size_t i = 0; i < ELEMENTSOF(errors); i++)
		if (errors[i].code == code)
			return errors[i];
	if (nvml_lacks(code))
		return (struct meaning){ code, "this GPU or driver does not support it" };
	return (struct meaning){ code, str_fmt("NVML failed with code %d", code), "try: nvidia-smi" };
}

const char *nvml_error(int code)
{
	struct meaning meaning = meaning_of(code);

	return str_also(meaning.cause, meaning.action);
}

const char *nvml_action(int code)
{
	return meaning_of(code).action;
}
