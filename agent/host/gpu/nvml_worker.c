/* The child process that talks to NVML. The prototypes are declared here, so that building needs no CUDA. */
#include <dlfcn.h>
#include <errno.h>
#include <sys/socket.h>

#include "host/gpu/library.h"
#include "host/gpu/nvml.h"
#include "util/clock.h"

#define CLOCK_SM 1
#define P2P_READ 0
#define P2P_WRITE 1
#define REMOTE_IS_SWITCH 2
#define ERRORS_UNCORRECTED 1
#define COUNTER_VOLATILE 0
#define VALUE_UNSIGNED 1
#define IDLE_MEMORY_BYTES (256ULL << 20)
#define ALL_LINKS UINT32_MAX
#define MAX_PROCESSES 2048U
#define SECOND_TRY_MS 50
#define VERSIONED(type, number) ((unsigned)sizeof(type) | (number) << 24)

enum field_id {
	FIELD_RETIRED_CORRECTED = 29,
	FIELD_RETIRED_UNCORRECTED = 30,
	FIELD_LINK_COUNT = 91,
	FIELD_REMAP_PENDING = 144,
	FIELD_REMAP_FAILED = 145,
	FIELD_LINK_REPLAYS = 161,
	FIELD_LINK_RETRAININGS = 162,
	FIELD_LINK_BAD_CHECKSUMS = 163,
	FIELD_C2C_COUNT = 170,
	FIELD_C2C_STATUS = 171,
	FIELD_LINKS_BAD_PACKETS = 208,
	FIELD_LINKS_RECOVERED = 213,
	FIELD_LINKS_LOST = 214,
	FIELD_LINKS_BAD_SYMBOLS = 221,
	FIELD_RECOVERY = 230,
	FIELD_C2C_BAD_CHECKSUMS = 231,
	FIELD_C2C_REPLAYS = 232,
};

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

struct fabric_info_v3 {
	struct fabric_info_v2 v2;
	unsigned char summary;
};

struct field {
	unsigned id, scope;
	long long time, latency;
	int type, code;
	union {
		unsigned narrow;
		unsigned long long wide;
	};
};

struct repair_status {
	unsigned version, channel_pending, tpc_pending;
};

struct sram_status {
	unsigned version;
	unsigned long long counts[11];
	unsigned is_past_threshold;
};

struct memory_use {
	unsigned version;
	unsigned long long total, reserved, free, used;
};

struct process_info {
	unsigned pid;
	unsigned long long used; /* all ones if it is not known */
	unsigned instances[2];
};

struct process_list {
	unsigned count;
	struct process_info at[MAX_PROCESSES];
};

typedef int init_fn(void);
typedef int check_fn(handle gpu);
typedef int text_fn(handle gpu, char *ret, unsigned size);
typedef int get_four_fn(handle gpu, unsigned *, unsigned *, unsigned *, unsigned *);
typedef int errors_fn(handle gpu, unsigned kind, unsigned counter, uint64_t *ret);
typedef int fields_fn(handle gpu, int count, struct field *fields);
typedef int find_fn(const char *bus_id, handle *ret);
typedef int get_fn(handle gpu, void *ret);
typedef int get_two_fn(handle gpu, unsigned *ret_first, unsigned *ret_second);
typedef int get_nth_fn(handle gpu, unsigned which, void *ret);
typedef int list_fn(handle gpu, unsigned *count, void *ret);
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

static struct nvml_link_end link_end(handle gpu, unsigned link)
{
	struct pci_info remote = { 0 };
	unsigned type = 0;

	if (CALL(get_nth_fn, "nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link, &type) == 0 && type == REMOTE_IS_SWITCH)
		return (struct nvml_link_end){ NVML_END_SWITCH };
	if (CALL(get_nth_fn, "nvmlDeviceGetNvLinkRemotePciInfo_v2", gpu, link, &remote) != 0)
		return (struct nvml_link_end){ NVML_END_NONE };
	return (struct nvml_link_end){ NVML_END_DEVICE, { remote.domain, remote.bus, remote.device, 0 } };
}

/* Finding what a link leads to costs a call or two, so `ends` may be NULL. */
static int get_links(handle gpu, struct nvml_links *links, struct nvml_link_end *ends)
{
	unsigned some_up = 0;

	for (unsigned link = 0; link < NVML_MAX_LINKS; link++) {
		unsigned up = 0;
		int code = CALL(get_nth_fn, "nvmlDeviceGetNvLinkState", gpu, link, &up);

		if (code == NVML_BAD_ARGUMENT && links->total > 0) /* past the GPU's last link */
			break;
		if (code == NVML_BAD_ARGUMENT || code == NVML_UNSUPPORTED)
			continue;
		if (code != 0)
			return code;
		links->up += up != 0;
		links->total++;
		if (ends && up)
			ends[link] = link_end(gpu, link);
		some_up = up ? link : some_up;
	}
	links->to_switch = links->up > 0 && links->up < links->total && link_end(gpu, some_up).kind == NVML_END_SWITCH;
	return 0;
}

static int get_p2p(handle gpu, struct pci_address address, bool *ret)
{
	unsigned reading = 0, writing = 0;
	handle peer = NULL;
	int code = find(address, &peer);

	if (code == 0)
		code = CALL(p2p_fn, "nvmlDeviceGetP2PStatus", gpu, peer, P2P_READ, &reading);
	if (code == 0)
		code = CALL(p2p_fn, "nvmlDeviceGetP2PStatus", gpu, peer, P2P_WRITE, &writing);
	*ret = reading == 0 && writing == 0;
	return code;
}

static int get_clock_events(handle gpu, uint64_t *ret)
{
	int code = CALL(get_fn, "nvmlDeviceGetCurrentClocksEventReasons", gpu, ret);

	return code == NVML_NO_FUNCTION ? CALL(get_fn, "nvmlDeviceGetCurrentClocksThrottleReasons", gpu, ret) : code;
}

static int get_clocks(handle gpu, struct nvml_clocks *ret)
{
	int code = CALL(get_nth_fn, "nvmlDeviceGetClockInfo", gpu, CLOCK_SM, &ret->now_mhz);
	unsigned chosen = 0, usual = 0;

	if (code == 0)
		code = CALL(get_nth_fn, "nvmlDeviceGetMaxClockInfo", gpu, CLOCK_SM, &ret->max_mhz);
	/*
	 * The default application clock may lie below the maximum, but the GPU boosts past the default. So only another
	 * value counts as chosen. Asking takes 6 ms.
	 */
	if (ret->now_mhz < ret->max_mhz &&
	    CALL(get_nth_fn, "nvmlDeviceGetApplicationsClock", gpu, CLOCK_SM, &chosen) == 0 &&
	    CALL(get_nth_fn, "nvmlDeviceGetDefaultApplicationsClock", gpu, CLOCK_SM, &usual) == 0 && chosen != usual)
		ret->chosen_mhz = chosen;
	return code;
}

static int get_fabric(handle gpu, struct nvml_fabric *ret)
{
	struct fabric_info_v3 fabric = { .v2.version = VERSIONED(struct fabric_info_v3, 3U) };
	const struct fabric_info_v1 *info = &fabric.v2.info;
	int code = CALL(get_fn, "nvmlDeviceGetGpuFabricInfoV", gpu, &fabric);

	fabric.v2.version = VERSIONED(struct fabric_info_v2, 2U);
	if (code == NVML_BAD_STRUCT_VERSION || code == NVML_BAD_ARGUMENT)
		code = CALL(get_fn, "nvmlDeviceGetGpuFabricInfoV", gpu, &fabric.v2);
	if (code == NVML_NO_FUNCTION || code == NVML_BAD_STRUCT_VERSION)
		code = CALL(get_fn, "nvmlDeviceGetGpuFabricInfo", gpu, &fabric.v2.info);
	*ret = (struct nvml_fabric){ info->state, info->status, fabric.v2.health, fabric.summary };
	for (size_t i = 0; i < sizeof(info->cluster); i++)
		ret->has_cluster |= info->cluster[i] != 0;
	return code;
}

static uint64_t value_of(const struct field *field)
{
	return field->code ? 0 : field->type == VALUE_UNSIGNED ? field->narrow : field->wide;
}

/*
 * Merges one call's code into `sum`, the code of an answer that takes several calls. The first error wins, and the
 * answer is unsupported only if every call is.
 */
static int combined(int sum, int code)
{
	if (nvml_lacks(code) || code == NVML_BAD_STRUCT_VERSION)
		return sum;
	return nvml_lacks(sum) || sum == 0 ? code : sum;
}

/* Under MIG, nvmlDeviceGetRemappedRows() does not tell of remapped rows, but the field values do. So ask both. */
static int get_memory(handle gpu, struct nvml_memory *ret)
{
	struct field fields[] = { { FIELD_RETIRED_CORRECTED },
				  { FIELD_RETIRED_UNCORRECTED },
				  { FIELD_REMAP_PENDING },
				  { FIELD_REMAP_FAILED } };
	struct repair_status repair = { VERSIONED(struct repair_status, 1U) };
	struct sram_status sram = { VERSIONED(struct sram_status, 1U) };
	unsigned rows = 0;
	int code = NVML_UNSUPPORTED, code_as_root;

	code = combined(code, CALL(errors_fn, "nvmlDeviceGetTotalEccErrors", gpu, ERRORS_UNCORRECTED, COUNTER_VOLATILE,
				   &ret->uncorrected));
	code = combined(code, CALL(get_four_fn, "nvmlDeviceGetRemappedRows", gpu, &rows, &rows, &ret->remap_pending,
				   &ret->remap_failed));
	code = combined(code, CALL(get_fn, "nvmlDeviceGetRetiredPagesPendingStatus", gpu, &ret->retirement_pending));
	code = combined(code, CALL(get_fn, "nvmlDeviceGetRepairStatus", gpu, &repair));
	code = combined(code, CALL(get_fn, "nvmlDeviceGetUnrepairableMemoryFlag_v1", gpu, &ret->unrepairable));
	code_as_root = CALL(get_fn, "nvmlDeviceGetSramEccErrorStatus", gpu, &sram);
	code = combined(code, code_as_root == NVML_NO_PERMISSION ? NVML_UNSUPPORTED : code_as_root);
	if (CALL(fields_fn, "nvmlDeviceGetFieldValues", gpu, ELEMENTSOF(fields), fields) == 0) {
		ret->retired_pages = (unsigned)(value_of(&fields[0]) + value_of(&fields[1]));
		ret->remap_pending |= value_of(&fields[2]) != 0;
		ret->remap_failed |= value_of(&fields[3]) != 0;
		code = fields[3].code ? code : combined(code, 0);
	}
	ret->repair_pending = repair.channel_pending || repair.tpc_pending;
	ret->sram_worn = sram.is_past_threshold;
	return code;
}

/*
 * Adds the field's values for `count` links, starting at `first`, to *sum. An older driver does not know
 * every field.
 */
static int add_field(handle gpu, enum field_id id, unsigned first, unsigned count, uint64_t *sum)
{
	struct field fields[NVML_MAX_LINKS];
	int code, all = NVML_UNSUPPORTED;

	count = MIN(count, NVML_MAX_LINKS);
	for (unsigned i = 0; i < count; i++)
		fields[i] = (struct field){ id, first + i };
	code = count ? CALL(fields_fn, "nvmlDeviceGetFieldValues", gpu, (int)count, fields) : NVML_UNSUPPORTED;
	for (unsigned i = 0; i < count; i++) {
		int own = code ? code : fields[i].code;

		all = combined(all, own == NVML_BAD_ARGUMENT ? NVML_UNSUPPORTED : own);
		*sum += own ? 0 : value_of(&fields[i]);
	}
	return all;
}

static int get_field(handle gpu, enum field_id id, unsigned *ret)
{
	uint64_t value = 0;
	int code = add_field(gpu, id, 0, 1, &value);

	*ret = (unsigned)value;
	return code;
}

/* From Blackwell on, GPUs have other counters, which the driver sums over the links itself. */
static int get_link_errors(handle gpu, struct nvml_link_errors *ret)
{
	unsigned links;
	int code = get_field(gpu, FIELD_LINK_COUNT, &links);

	if (code != 0 || links == 0)
		return code ? code : NVML_UNSUPPORTED;
	code = add_field(gpu, FIELD_LINK_RETRAININGS, 0, links, &ret->uncorrected);
	if (!nvml_lacks(code)) {
		code = combined(code, add_field(gpu, FIELD_LINK_REPLAYS, 0, links, &ret->corrected));
		return combined(code, add_field(gpu, FIELD_LINK_BAD_CHECKSUMS, 0, links, &ret->corrected));
	}
	code = add_field(gpu, FIELD_LINKS_LOST, ALL_LINKS, 1, &ret->uncorrected);
	code = combined(code, add_field(gpu, FIELD_LINKS_RECOVERED, ALL_LINKS, 1, &ret->corrected));
	code = combined(code, add_field(gpu, FIELD_LINKS_BAD_PACKETS, ALL_LINKS, 1, &ret->corrected));
	return combined(code, add_field(gpu, FIELD_LINKS_BAD_SYMBOLS, ALL_LINKS, 1, &ret->corrected));
}

static int get_c2c(handle gpu, struct nvml_answer *ret)
{
	uint64_t up = 0;
	int code = get_field(gpu, FIELD_C2C_COUNT, &ret->c2c.total);

	if (code != 0 || ret->c2c.total == 0)
		return code;
	code = add_field(gpu, FIELD_C2C_STATUS, 0, ret->c2c.total, &up);
	ret->c2c.up = (unsigned)up;
	add_field(gpu, FIELD_C2C_BAD_CHECKSUMS, 0, ret->c2c.total, &ret->c2c.errors);
	add_field(gpu, FIELD_C2C_REPLAYS, 0, ret->c2c.total, &ret->c2c.errors);
	return code;
}

static int get_limits(handle gpu, struct nvml_limits *ret)
{
	int code = CALL(get_fn, "nvmlDeviceGetPowerManagementLimit", gpu, &ret->chosen);

	if (code == 0)
		code = CALL(get_fn, "nvmlDeviceGetEnforcedPowerLimit", gpu, &ret->enforced);
	if (code == 0)
		CALL(get_fn, "nvmlDeviceGetPowerManagementDefaultLimit", gpu, &ret->usual);
	return code;
}

/*
 * Getting a handle proves little, since the library can give one without asking the GPU. One failed call proves little
 * too, so a second call gets a chance.
 */
static int get_sign_of_life(handle gpu)
{
	unsigned values[2];
	int code = CALL(get_nth_fn, "nvmlDeviceGetClockInfo", gpu, CLOCK_SM, values);

	if (code != 0)
		code = CALL(get_fn, "nvmlDeviceGetUtilizationRates", gpu, values) == 0 ? NVML_SUCCESS : code;
	return nvml_lacks(code) ? NVML_SUCCESS : code;
}

/* A container may not be shown the processes of others, but it sees the memory that they hold. */
static int get_job(handle gpu, bool *ret)
{
	struct memory_use memory = { VERSIONED(struct memory_use, 2U) };
	unsigned room = 0, node = 0;
	int code = CALL(list_fn, "nvmlDeviceGetComputeRunningProcesses_v3", gpu, &room, NULL);

	if (code == NVML_NO_FUNCTION)
		code = CALL(list_fn, "nvmlDeviceGetComputeRunningProcesses_v2", gpu, &room, NULL);
	*ret = code == NVML_TOO_SMALL;
	/*
	 * Where the GPU's memory is a NUMA node, as on Grace, pages stay in use after their job, and so
	 * prove nothing.
	 */
	if (!*ret && CALL(get_fn, "nvmlDeviceGetNumaNodeId", gpu, &node) != 0)
		*ret = CALL(get_fn, "nvmlDeviceGetMemoryInfo_v2", gpu, &memory) == 0 && memory.used > IDLE_MEMORY_BYTES;
	return *ret ? NVML_SUCCESS : code;
}

/* Some drivers of the 535 series have a wider struct for _v3 of these functions, so call _v2. */
static int add_processes(handle device, struct process_list *list)
{
	int all = NVML_UNSUPPORTED;

	FOREACH_WORD(name,
		     WORDS("nvmlDeviceGetComputeRunningProcesses_v2", "nvmlDeviceGetMPSComputeRunningProcesses_v2")) {
		unsigned count = (MAX_PROCESSES - list->count) / 2;
		int code = CALL(list_fn, name, device, &count, list->at + list->count);

		list->count += code == 0 ? count : 0;
		all = combined(all, code);
	}
	return all;
}

/* In MIG mode, a caller that may not monitor the whole GPU is still told of the instances that it can use. */
static int list_processes(handle gpu, struct process_list *list)
{
	int code = add_processes(gpu, list);
	unsigned instances = 0;
	handle instance;

	if (code == 0 || CALL(get_fn, "nvmlDeviceGetMaxMigDeviceCount", gpu, &instances) != 0)
		return code;
	for (unsigned i = 0; i < instances; i++)
		if (CALL(get_nth_fn, "nvmlDeviceGetMigDeviceHandleByIndex", gpu, i, &instance) == 0 &&
		    add_processes(instance, list) == 0)
			code = NVML_SUCCESS;
	return code;
}

static int get_processes(handle gpu, unsigned page, struct nvml_processes *ret)
{
	static struct process_list list;
	unsigned next = page * NVML_PAGE_OF_PROCESSES;
	int code = NVML_SUCCESS;

	if (page == 0) {
		list.count = 0;
		code = list_processes(gpu, &list);
	}
	for (; next < list.count && ret->count < NVML_PAGE_OF_PROCESSES; next++, ret->count++) {
		ret->at[ret->count].pid = list.at[next].pid;
		ret->at[ret->count].used_mib =
			list.at[next].used == UINT64_MAX ? 0 : (unsigned)(list.at[next].used >> 20);
	}
	ret->has_more = next < list.count;
	return code;
}

static int answer(const struct nvml_question *question, handle gpu, struct nvml_answer *ret)
{
	struct nvml_links uncounted = { 0 };

	switch (question->query) {
	case NVML_PERSISTENCE:
		return CALL(get_fn, "nvmlDeviceGetPersistenceMode", gpu, &ret->number);
	case NVML_SET_PERSISTENCE:
		return CALL(set_fn, "nvmlDeviceSetPersistenceMode", gpu, question->argument);
	case NVML_POWER_LIMIT:
		return CALL(get_fn, "nvmlDeviceGetPowerManagementLimit", gpu, &ret->number);
	case NVML_POWER_ENFORCED:
		return CALL(get_fn, "nvmlDeviceGetEnforcedPowerLimit", gpu, &ret->number);
	case NVML_POWER_RANGE:
		return CALL(get_two_fn, "nvmlDeviceGetPowerManagementLimitConstraints", gpu, &ret->power.least_mw,
			    &ret->power.most_mw);
	case NVML_SET_POWER_LIMIT:
		return CALL(set_fn, "nvmlDeviceSetPowerManagementLimit", gpu, question->argument);
	case NVML_ALIVE:
		return get_sign_of_life(gpu);
	case NVML_LIMITS:
		return get_limits(gpu, &ret->limits);
	case NVML_ECC:
		return CALL(get_two_fn, "nvmlDeviceGetEccMode", gpu, &ret->mode.now, &ret->mode.next);
	case NVML_MIG:
		return CALL(get_two_fn, "nvmlDeviceGetMigMode", gpu, &ret->mode.now, &ret->mode.next);
	case NVML_LINK_COUNT:
		return get_links(gpu, &ret->links, NULL);
	case NVML_LINK_ENDS:
		return get_links(gpu, &uncounted, ret->ends);
	case NVML_LINK_ERRORS:
		return get_link_errors(gpu, &ret->errors);
	case NVML_C2C:
		return get_c2c(gpu, ret);
	case NVML_P2P:
		return get_p2p(gpu, question->peer, &ret->reaches_peer);
	case NVML_CLOCK_EVENTS:
		return get_clock_events(gpu, &ret->events);
	case NVML_CLOCKS:
		return get_clocks(gpu, &ret->clocks);
	case NVML_CLOCK_NOW:
		return CALL(get_nth_fn, "nvmlDeviceGetClockInfo", gpu, CLOCK_SM, &ret->number);
	case NVML_UTILIZATION:
		return CALL(get_fn, "nvmlDeviceGetUtilizationRates", gpu, &ret->utilization);
	case NVML_FABRIC:
		return get_fabric(gpu, &ret->fabric);
	case NVML_ECC_DEFAULT:
		return CALL(get_fn, "nvmlDeviceGetDefaultEccMode", gpu, &ret->number);
	case NVML_MEMORY:
		return get_memory(gpu, &ret->memory);
	case NVML_RECOVERY:
		return get_field(gpu, FIELD_RECOVERY, &ret->number);
	case NVML_VBIOS:
		return CALL(text_fn, "nvmlDeviceGetVbiosVersion", gpu, ret->text, sizeof(ret->text) - 1);
	case NVML_UUID:
		return CALL(text_fn, "nvmlDeviceGetUUID", gpu, ret->text, sizeof(ret->text) - 1);
	case NVML_JOB:
		return get_job(gpu, &ret->has_job);
	case NVML_PROCESSES:
		return get_processes(gpu, question->sample, &ret->processes);
	case NVML_INFOROM:
		return CALL(check_fn, "nvmlDeviceValidateInforom", gpu);
	case N_NVML_QUERIES:
		break;
	}
	return NVML_BAD_ARGUMENT;
}

/* NVML also reports an internal error when a container has lost its permission to open the driver's files. */
static int initialise(void)
{
	init_fn *init;
	int code;

	if (!library)
		library = nvidia_library_open("libnvidia-ml.so.1");
	init = library ? (init_fn *)dlsym(library, "nvmlInit_v2") : NULL;
	code = init ? init() : NVML_NO_LIBRARY;
	if (code == NVML_UNKNOWN_ERROR && access("/dev/nvidiactl", R_OK | W_OK) < 0 &&
	    (errno == EPERM || errno == EACCES))
		return NVML_BLOCKED;
	return code;
}

static struct nvml_answer reply_to(const struct nvml_question *question, bool is_second_try)
{
	static int started = NVML_NO_DRIVER;
	static handle gpu;
	struct nvml_answer reply = { 0 };

	/* Try again while the driver is missing, since --wait may be waiting for it to load. */
	if (started == NVML_NO_DRIVER || (started == NVML_UNKNOWN_ERROR && is_second_try))
		started = initialise();
	reply.code = started || gpu ? started : find(question->gpu, &gpu);
	if (reply.code != 0) {
		gpu = NULL;
		reply.code = nvml_lacks(reply.code) ? NVML_NOT_FOUND : reply.code;
		return reply;
	}
	reply.code = answer(question, gpu, &reply);
	if (question->query == NVML_SET_PERSISTENCE) /* that call can invalidate a handle */
		gpu = NULL;
	return reply;
}

void nvml_serve(int fd, UNUSED const void *unused)
{
	bool has_failed_twice = false;

	for (;;) {
		struct nvml_question question;
		struct nvml_answer reply;
		ssize_t got = recv(fd, &question, sizeof(question), 0);

		if (got < 0 && errno == EINTR)
			continue;
		if (got != sizeof(question))
			return;
		reply = reply_to(&question, false);
		/* An internal error takes a node out of service, so report it only if a second try fails too. */
		if (reply.code == NVML_UNKNOWN_ERROR && !has_failed_twice) {
			clock_sleep_ms(SECOND_TRY_MS);
			reply = reply_to(&question, true);
			has_failed_twice = reply.code == NVML_UNKNOWN_ERROR;
		}
		reply.given_ms = clock_now_ms();
		send(fd, &reply, sizeof(reply), MSG_NOSIGNAL);
	}
}
