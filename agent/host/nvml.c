#include "host/nvml.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "util/child.h"
#include "util/clock.h"

struct nvml {
	pid_t pid;
	int fd;
	int failure;       /* once set, every question gets it */
	uint64_t spent_ms; /* the time-out is for all the questions together */
};

static struct nvml *start(void)
{
	struct nvml *nvml = NEW_FROM(struct nvml, .fd = -1, .failure = NVML_NO_WORKER);
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return nvml;
	nvml->pid = fork();
	if (nvml->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		nvml_serve(child_keep_only(ends[1]));
	}
	close(ends[1]);
	nvml->fd = ends[0];
	if (nvml->pid > 0)
		nvml->failure = 0;
	return nvml;
}

static int exchange(int fd, const struct nvml_question *question, uint64_t deadline_ms, struct nvml_answer *ret)
{
	int ready;

	if (send(fd, question, sizeof(*question), MSG_NOSIGNAL) < 0)
		return NVML_NO_WORKER;
	do
		ready = poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, clock_ms_until(deadline_ms));
	while (ready < 0 && errno == EINTR);
	if (ready == 0)
		return NVML_NO_ANSWER;
	return ready > 0 && recv(fd, ret, sizeof(*ret), 0) == sizeof(*ret) ? 0 : NVML_NO_WORKER;
}

struct nvml_answer nvml_ask(struct host *host, const struct pci_device *gpu, struct nvml_question question)
{
	struct nvml *nvml = host->nvml ? host->nvml : start();
	uint64_t start_ms = clock_now_ms();
	struct nvml_answer answer = { 0 };

	host->nvml = nvml;
	if (nvml->failure)
		return (struct nvml_answer){ nvml->failure };

	question.gpu = gpu->address;
	nvml->failure = exchange(nvml->fd, &question,
				 start_ms + host->timeout_ms - MIN(nvml->spent_ms, host->timeout_ms), &answer);
	nvml->spent_ms += clock_now_ms() - start_ms;
	if (!nvml->failure)
		return answer;
	child_abandon(nvml->pid);
	return (struct nvml_answer){ nvml->failure };
}

struct nvml_answer nvml_get(struct host *host, const struct pci_device *gpu, enum nvml_query query)
{
	return nvml_ask(host, gpu, (struct nvml_question){ .query = query });
}

/* The child ends by itself. Waiting for the driver to let go of the GPUs would only add to our time. */
void nvml_close(struct host *host)
{
	if (host->nvml)
		closep(&host->nvml->fd);
	host->nvml = NULL;
}

bool nvml_lacks(int code)
{
	return code == NVML_UNSUPPORTED || code == NVML_NO_FUNCTION;
}

const char *nvml_error(int code)
{
	switch (code) {
	case NVML_NO_WORKER:
		return "NVML crashed, or no process could be started for it; try: nvidia-smi";
	case NVML_NO_ANSWER:
		return "NVML timed out: the driver is hung, or slow to start without persistence; see the kernel log, "
		       "or raise --timeout";
	case NVML_NO_LIBRARY:
		return "cannot load libnvidia-ml.so.1: the NVIDIA driver is not installed";
	case NVML_NO_DRIVER:
		return "the NVIDIA driver is not loaded; try: modprobe nvidia";
	case NVML_VERSION_MISMATCH:
		return "version mismatch between NVML and the loaded driver, as after an upgrade; reboot";
	case NVML_GPU_LOST:
		return "the GPU is lost: it has fallen off the bus; restart the host";
	case NVML_RESET_REQUIRED:
		return "the GPU needs a reset; drain the host, then: nvidia-smi --gpu-reset";
	case NVML_NOT_FOUND:
		return "NVML does not see this GPU: the driver failed to start it, or it is hidden from this container";
	case NVML_NO_PERMISSION:
		return "NVML refuses access to this GPU; run it as root, outside any job";
	case NVML_BAD_ARGUMENT:
		return "NVML refuses the value";
	default:
		return nvml_lacks(code) ? "this GPU or driver does not support it" :
					  str_fmt("NVML failed with code %d; try: nvidia-smi", code);
	}
}
