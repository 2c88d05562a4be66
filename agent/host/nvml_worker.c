/* The child process that talks to NVML. The prototypes are declared here, so that building needs no CUDA. */
#include <dlfcn.h>
#include <errno.h>
#include <sys/socket.h>

#include "host/nvml.h"

#define CLOCK_SM 1
#define P2P_READ 0
#define P2P_WRITE 1
#define REMOTE_IS_SWITCH 2

typedef struct nvml_device *handle;

struct pci_info {
	char legacy_bus_id[16];
	unsigned domain, bus, device, ids, subsystem_ids;
	char bus_id[32];
};

struct fabric_info_v1 {
	unsigned char cluster[16];
	int status;
	unsigned clique;
	unsigned char state;
};

struct fabric_info_v2 {
	unsigned version;
	struct fabric_info_v1 info;
	unsigned health;
};

typedef int init_fn(void);
typedef int find_fn(const char *bus_id, handle *ret);
typedef int get_fn(handle gpu, void *ret);
typedef int get_two_fn(handle gpu, unsigned *ret_first, unsigned *ret_second);
typedef int get_nth_fn(handle gpu, unsigned which, void *ret);
typedef int set_fn(handle gpu, unsigned value);
typedef int p2p_fn(handle gpu, handle peer, unsigned capability, unsigned *ret);

static void *library;

/* Any function may be missing from an older or newer driver. */
#define CALL(type, name, ...)                                        \
	({                                                           \
		type *function = (type *)dlsym(library, name);       \
		function ? function(__VA_ARGS__) : NVML_NO_FUNCTION; \
	})

static int find(struct pci_address address, handle *ret)
{
	return CALL(find_fn, "nvmlDeviceGetHandleByPciBusId_v2",
		    str_fmt("%08X:%02X:%02X.%X", address.domain, address.bus, address.slot, address.function), ret);
}

/* Also for a structure that starts with an unsigned, and has at most one more. */
static int get(const char *name, handle gpu, uint64_t *values)
{
	unsigned numbers[2] = { 0 };
	int code = CALL(get_fn, name, gpu, numbers);

	values[0] = numbers[0];
	return code;
}

static int get_two(const char *name, handle gpu, uint64_t *values)
{
	unsigned first = 0, second = 0;
	int code = CALL(get_two_fn, name, gpu, &first, &second);

	values[0] = first;
	values[1] = second;
	return code;
}

static int get_nth(const char *name, handle gpu, unsigned which, uint64_t *ret)
{
	unsigned number = 0;
	int code = CALL(get_nth_fn, name, gpu, which, &number);

	*ret = number;
	return code;
}

static uint64_t link_end(handle gpu, unsigned link)
{
	struct pci_info remote = { 0 };
	uint64_t type;

	if (get_nth("nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link, &type) == 0 && type == REMOTE_IS_SWITCH)
		return NVML_END_SWITCH;
	if (CALL(get_nth_fn, "nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link, &remote) != 0)
		return NVML_END_NONE;
	return NVML_END_GPU + pci_address_order((struct pci_address){ remote.domain, remote.bus, remote.device, 0 });
}

static int get_links(handle gpu, bool ends, uint64_t *values)
{
	for (unsigned link = 0; link < NVML_MAX_LINKS; link++) {
		uint64_t up;
		int code = get_nth("nvmlDeviceGetNvLinkState", gpu, link, &up);

		if (code == NVML_BAD_ARGUMENT || code == NVML_UNSUPPORTED)
			continue;
		if (code != 0)
			return code;
		if (ends) {
			values[link] = up ? link_end(gpu, link) : NVML_END_NONE;
		} else {
			values[0] += up != 0;
			values[1]++;
		}
	}
	return 0;
}

static int get_p2p(handle gpu, struct pci_address address, uint64_t *values)
{
	unsigned reading = 0, writing = 0;
	handle peer = NULL;
	int code = find(address, &peer);

	if (code == 0)
		code = CALL(p2p_fn, "nvmlDeviceGetP2PStatus", gpu, peer, P2P_READ, &reading);
	if (code == 0)
		code = CALL(p2p_fn, "nvmlDeviceGetP2PStatus", gpu, peer, P2P_WRITE, &writing);
	values[0] = reading == 0 && writing == 0;
	return code;
}

static int get_clock_events(handle gpu, uint64_t *values)
{
	int code = CALL(get_fn, "nvmlDeviceGetCurrentClocksEventReasons", gpu, values);

	return code == NVML_NO_FUNCTION ? CALL(get_fn, "nvmlDeviceGetCurrentClocksThrottleReasons", gpu, values) : code;
}

static int get_clocks(handle gpu, uint64_t *values)
{
	int code = get_nth("nvmlDeviceGetClockInfo", gpu, CLOCK_SM, &values[0]);
	uint64_t chosen, usual;

	if (code == 0)
		code = get_nth("nvmlDeviceGetMaxClockInfo", gpu, CLOCK_SM, &values[1]);
	/* The default may lie below the maximum, but the GPU boosts past that one. Asking takes 6 ms. */
	if (values[0] < values[1] && get_nth("nvmlDeviceGetApplicationsClock", gpu, CLOCK_SM, &chosen) == 0 &&
	    get_nth("nvmlDeviceGetDefaultApplicationsClock", gpu, CLOCK_SM, &usual) == 0 && chosen != usual)
		values[2] = chosen;
	return code;
}

static int get_fabric(handle gpu, uint64_t *values)
{
	struct fabric_info_v2 fabric = { .version = sizeof(fabric) | 2U << 24 };
	int code = CALL(get_fn, "nvmlDeviceGetGpuFabricInfoV", gpu, &fabric);

	if (code == NVML_NO_FUNCTION || code == NVML_BAD_STRUCT_VERSION)
		code = CALL(get_fn, "nvmlDeviceGetGpuFabricInfo", gpu, &fabric.info);
	values[0] = fabric.info.state;
	values[1] = (unsigned)fabric.info.status;
	return code;
}

static int answer(const struct nvml_question *question, handle gpu, uint64_t *values)
{
	switch (question->query) {
	case NVML_PERSISTENCE:
		return get("nvmlDeviceGetPersistenceMode", gpu, values);
	case NVML_SET_PERSISTENCE:
		return CALL(set_fn, "nvmlDeviceSetPersistenceMode", gpu, question->argument);
	case NVML_POWER_LIMIT:
		return get("nvmlDeviceGetPowerManagementLimit", gpu, values);
	case NVML_POWER_RANGE:
		return get_two("nvmlDeviceGetPowerManagementLimitConstraints", gpu, values);
	case NVML_SET_POWER_LIMIT:
		return CALL(set_fn, "nvmlDeviceSetPowerManagementLimit", gpu, question->argument);
	case NVML_ECC:
		return get_two("nvmlDeviceGetEccMode", gpu, values);
	case NVML_MIG:
		return get_two("nvmlDeviceGetMigMode", gpu, values);
	case NVML_LINK_COUNT:
	case NVML_LINK_ENDS:
		return get_links(gpu, question->query == NVML_LINK_ENDS, values);
	case NVML_P2P:
		return get_p2p(gpu, question->peer, values);
	case NVML_CLOCK_EVENTS:
		return get_clock_events(gpu, values);
	case NVML_CLOCKS:
		return get_clocks(gpu, values);
	case NVML_UTILIZATION:
		return get("nvmlDeviceGetUtilizationRates", gpu, values);
	case NVML_FABRIC:
		return get_fabric(gpu, values);
	}
	return NVML_BAD_ARGUMENT;
}

static int initialise(void)
{
	init_fn *init;

	library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
	init = library ? (init_fn *)dlsym(library, "nvmlInit_v2") : NULL;
	return init ? init() : NVML_NO_LIBRARY;
}

void nvml_serve(int fd)
{
	int started = NVML_NO_DRIVER;

	for (;;) {
		struct nvml_answer reply = { 0 };
		struct nvml_question question;
		ssize_t got = recv(fd, &question, sizeof(question), 0);
		handle gpu = NULL;

		if (got < 0 && errno == EINTR)
			continue;
		if (got != sizeof(question))
			_exit(0);
		if (started == NVML_NO_DRIVER) /* which --wait may be waiting for */
			started = initialise();

		/* Looked up each time, since turning persistence off can invalidate a handle. */
		reply.code = started ? started : find(question.gpu, &gpu);
		if (reply.code == 0)
			reply.code = answer(&question, gpu, reply.values);
		else if (nvml_lacks(reply.code))
			reply.code = NVML_NOT_FOUND;
		send(fd, &reply, sizeof(reply), MSG_NOSIGNAL);
	}
}
