/*
 * A stand-in for libnvidia-ml.so.1, whose GPUs are directories under $NVML_STANDIN (or /run/nvml-standin), named
 * by NVML's bus id. Each question reads a file of numbers; without the file it is not supported. In place of the
 * numbers a file may say "error CODE", "hang" or "crash". The file "init" is the driver's own, and "handle" the GPU's.
 */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	SUCCESS,
	BAD_ARGUMENT = 2,
	UNSUPPORTED,
	NO_PERMISSION,
	NOT_FOUND = 6,
	BAD_STRUCT_VERSION = 25
};
enum {
	LINK_DOWN,
	LINK_TO_SWITCH
}; /* anything else is the bus of a GPU */

#define MAX_NUMBERS 40
#define MAX_GPUS 64
#define EXPORT(name, ...)      \
	int name(__VA_ARGS__); \
	int name(__VA_ARGS__)

struct gpu {
	char id[32];
};

struct numbers {
	int code;
	unsigned n, at[MAX_NUMBERS];
};

static const char *path_of(const char *dir, const char *name)
{
	const char *top = getenv("NVML_STANDIN");
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", top ? top : "/run/nvml-standin", dir, name);
	return path;
}

static struct numbers load(const char *dir, const char *name)
{
	FILE *file = fopen(path_of(dir, name), "re");
	struct numbers numbers = { 0 };
	char text[512] = "", *at = text;

	if (!file)
		return (struct numbers){ UNSUPPORTED };
	if (!fgets(text, sizeof(text), file))
		numbers.code = UNSUPPORTED;
	fclose(file);
	if (strstr(text, "hang"))
		for (;;)
			pause();
	if (strstr(text, "crash"))
		raise(SIGKILL);
	if (strstr(text, "error "))
		return (struct numbers){ (int)strtol(text + 6, NULL, 10) };
	for (char *end; numbers.n < MAX_NUMBERS; at = end, numbers.n++) {
		numbers.at[numbers.n] = (unsigned)strtoul(at, &end, 0);
		if (end == at)
			break;
	}
	return numbers;
}

static int get(const struct gpu *gpu, const char *name, unsigned index, unsigned *ret)
{
	struct numbers numbers = load(gpu->id, name);

	if (numbers.code)
		return numbers.code;
	if (index >= numbers.n)
		return BAD_ARGUMENT;
	*ret = numbers.at[index];
	return SUCCESS;
}

static int get_two(const struct gpu *gpu, const char *name, unsigned *first, unsigned *second)
{
	int code = get(gpu, name, 0, first);

	return code ? code : get(gpu, name, 1, second);
}

/* The file "set" may hold an error, or anything else to have the write ignored. */
static int set(const struct gpu *gpu, const char *name, unsigned value)
{
	struct numbers quirk = load(gpu->id, "set");
	FILE *file;

	if (quirk.code != UNSUPPORTED)
		return quirk.code;
	file = fopen(path_of(gpu->id, name), "we");
	if (!file)
		return NO_PERMISSION;
	fprintf(file, "%u\n", value);
	fclose(file);
	return SUCCESS;
}

EXPORT(nvmlInit_v2, void)
{
	int code = load(".", "init").code;

	return code == UNSUPPORTED ? SUCCESS : code;
}

EXPORT(nvmlDeviceGetHandleByPciBusId_v2, const char *id, struct gpu **ret)
{
	static struct gpu gpus[MAX_GPUS];
	static unsigned next;
	int code = load(id, "handle").code;

	*ret = &gpus[next++ % MAX_GPUS];
	snprintf((*ret)->id, sizeof((*ret)->id), "%s", id);
	return code == UNSUPPORTED ? NOT_FOUND : code;
}

EXPORT(nvmlDeviceGetPersistenceMode, struct gpu *gpu, unsigned *ret)
{
	return get(gpu, "persistence", 0, ret);
}

EXPORT(nvmlDeviceSetPersistenceMode, struct gpu *gpu, unsigned mode)
{
	return set(gpu, "persistence", mode);
}

EXPORT(nvmlDeviceGetPowerManagementLimit, struct gpu *gpu, unsigned *ret)
{
	return get(gpu, "power", 0, ret);
}

EXPORT(nvmlDeviceSetPowerManagementLimit, struct gpu *gpu, unsigned limit)
{
	return set(gpu, "power", limit);
}

EXPORT(nvmlDeviceGetPowerManagementLimitConstraints, struct gpu *gpu, unsigned *least, unsigned *most)
{
	return get_two(gpu, "power_range", least, most);
}

EXPORT(nvmlDeviceGetEccMode, struct gpu *gpu, unsigned *now, unsigned *pending)
{
	return get_two(gpu, "ecc", now, pending);
}

EXPORT(nvmlDeviceGetMigMode, struct gpu *gpu, unsigned *now, unsigned *pending)
{
	return get_two(gpu, "mig", now, pending);
}

EXPORT(nvmlDeviceGetNvLinkState, struct gpu *gpu, unsigned link, unsigned *ret)
{
	int code = get(gpu, "links", link, ret);

	*ret = *ret != LINK_DOWN;
	return code;
}

EXPORT(nvmlDeviceGetNvLinkRemoteDeviceType, struct gpu *gpu, unsigned link, unsigned *ret)
{
	int code = get(gpu, "links", link, ret);

	*ret = *ret == LINK_TO_SWITCH ? 2 : 0;
	return code;
}

EXPORT(nvmlDeviceGetNvLinkRemotePciInfo_v2, struct gpu *gpu, unsigned link, unsigned *info)
{
	return get(gpu, "links", link, &info[5]); /* the bus, after 16 bytes of text and the domain */
}

/* The file lists the buses that it cannot reach. */
EXPORT(nvmlDeviceGetP2PStatus, struct gpu *gpu, struct gpu *peer, unsigned capability, unsigned *ret)
{
	struct numbers buses = load(gpu->id, "unreachable");

	*ret = 0;
	for (unsigned i = 0; i < buses.n; i++)
		if (capability == 1 && buses.at[i] == strtoul(strchr(peer->id, ':') + 1, NULL, 16))
			*ret = 1;
	return SUCCESS;
}

/* The older name, so that the way to it is tested too. */
EXPORT(nvmlDeviceGetCurrentClocksThrottleReasons, struct gpu *gpu, unsigned long long *ret)
{
	unsigned events = 0;
	int code = get(gpu, "events", 0, &events);

	*ret = events;
	return code;
}

/* The file has the SM clock, its maximum, the application clock and its default. */
#define CLOCK(name, index)                                                         \
	EXPORT(name, struct gpu *gpu, unsigned clock, unsigned *ret)               \
	{                                                                          \
		return clock == 1 ? get(gpu, "clocks", index, ret) : BAD_ARGUMENT; \
	}

CLOCK(nvmlDeviceGetClockInfo, 0)
CLOCK(nvmlDeviceGetMaxClockInfo, 1)
CLOCK(nvmlDeviceGetApplicationsClock, 2)
CLOCK(nvmlDeviceGetDefaultApplicationsClock, 3)

EXPORT(nvmlDeviceGetUtilizationRates, struct gpu *gpu, unsigned *ret)
{
	return get_two(gpu, "utilization", &ret[0], &ret[1]);
}

/* Version 2 has 36 bytes: the status is at 20 and the state at 28. */
EXPORT(nvmlDeviceGetGpuFabricInfoV, struct gpu *gpu, unsigned *info)
{
	return info[0] == (36 | 2U << 24) ? get_two(gpu, "fabric", &info[7], &info[5]) : BAD_STRUCT_VERSION;
}
