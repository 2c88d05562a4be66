#include "host/gpu/uuid.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/socket.h>

#include "host/gpu/library.h"
#include "host/gpu/nvml.h"
#include "util/child.h"
#include "util/clock.h"

/* The wait is short, since a job is waiting to start. */
#define PATIENCE_MS 5000U

struct answer {
	int code;
	unsigned minor;
};

static int look_up(const char *uuid, unsigned *ret)
{
	void *library = nvidia_library_open("libnvidia-ml.so.1"), *device = NULL;
	int (*init)(void), (*find)(const char *uuid, void **ret_device);
	int (*parent)(void *mig_device, void **ret_device), (*minor)(void *device, unsigned *ret_minor);
	int code;

	if (!library)
		return NVML_NO_LIBRARY;
	init = dlsym(library, "nvmlInit_v2");
	find = dlsym(library, "nvmlDeviceGetHandleByUUID");
	parent = dlsym(library, "nvmlDeviceGetDeviceHandleFromMigDeviceHandle");
	minor = dlsym(library, "nvmlDeviceGetMinorNumber");
	if (!init || !find || !parent || !minor)
		return NVML_NO_FUNCTION;
	code = init();
	if (code == NVML_SUCCESS)
		code = find(uuid, &device);
	if (code == NVML_SUCCESS && str_after(uuid, "MIG-"))
		code = parent(device, &device);
	return code == NVML_SUCCESS ? minor(device, ret) : code;
}

static void serve(int fd, const void *uuid)
{
	struct answer answer = { 0 };

	answer.code = look_up(uuid, &answer.minor);
	send(fd, &answer, sizeof(answer), MSG_NOSIGNAL);
}

const char *uuid_find_minor(struct host *host, const char *uuid, unsigned *ret)
{
	CLEANUP_CLOSE int fd = -1;
	struct answer answer = { 0 };
	pid_t pid = 0;
	int r;

	if (!host_has(host, HAS_NVML))
		return "only the live host's driver knows";
	fd = child_start(serve, uuid, &pid);
	if (fd < 0)
		return nvml_error(NVML_NO_WORKER);
	r = child_receive(fd, clock_now_ms() + MIN(host->timeout_ms, PATIENCE_MS), &answer, sizeof(answer));
	child_abandon(pid);
	if (r < 0)
		return r == -ETIMEDOUT ? "NVML does not answer" : "NVML has crashed";
	if (answer.code == NVML_NOT_FOUND)
		return "NVML knows no such device";
	*ret = answer.minor;
	return answer.code == NVML_SUCCESS ? NULL : nvml_error(answer.code);
}
