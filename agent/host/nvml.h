/*
 * NVIDIA's management library. It runs in a child process, started at the first question, so that a hung driver
 * costs the host's time-out and no more.
 */
#pragma once

#include "host/pci.h"

#define NVML_MAX_LINKS 36

/* NVML's own codes, and below zero ours. */
enum nvml_code {
	NVML_NO_WORKER = -3,
	NVML_NO_ANSWER = -2,
	NVML_NO_LIBRARY = -1,
	NVML_SUCCESS = 0,
	NVML_BAD_ARGUMENT = 2,
	NVML_UNSUPPORTED = 3,
	NVML_NO_PERMISSION = 4,
	NVML_NOT_FOUND = 6,
	NVML_NO_DRIVER = 9,
	NVML_NO_FUNCTION = 13,
	NVML_GPU_LOST = 15,
	NVML_RESET_REQUIRED = 16,
	NVML_VERSION_MISMATCH = 18,
	NVML_BAD_STRUCT_VERSION = 25,
};

/* Each with the values of its answer. */
enum nvml_query {
	NVML_PERSISTENCE,     /* on */
	NVML_SET_PERSISTENCE, /* from the argument */
	NVML_POWER_LIMIT,     /* milliwatts */
	NVML_POWER_RANGE,     /* the least and the most */
	NVML_SET_POWER_LIMIT, /* from the argument */
	NVML_ECC,             /* on now, and after a reboot */
	NVML_MIG,             /* likewise */
	NVML_LINK_COUNT,      /* how many NVLinks are up, and how many there are */
	NVML_LINK_ENDS,       /* for each NVLink: an nvml_link_end, or NVML_END_GPU plus pci_address_order() */
	NVML_P2P,             /* whether it can read and write the peer */
	NVML_CLOCK_EVENTS,    /* nvml_clock_event bits */
	NVML_CLOCKS,          /* the SM clock, its maximum, and if it is below that, any application clock; in MHz */
	NVML_UTILIZATION,     /* per cent */
	NVML_FABRIC,          /* an nvml_fabric_state, and its status */
};

enum nvml_link_end {
	NVML_END_NONE,
	NVML_END_SWITCH,
	NVML_END_GPU
};

enum nvml_clock_event {
	NVML_EVENT_IDLE = 0x1,
	NVML_EVENT_CLOCK_SETTING = 0x2,
	NVML_EVENT_POWER_CAP = 0x4,
	NVML_EVENT_HARDWARE_SLOWDOWN = 0x8,
	NVML_EVENT_SYNC_BOOST = 0x10,
	NVML_EVENT_SOFTWARE_THERMAL = 0x20,
	NVML_EVENT_HARDWARE_THERMAL = 0x40,
	NVML_EVENT_POWER_BRAKE = 0x80,
};

enum nvml_fabric_state {
	NVML_FABRIC_NONE,
	NVML_FABRIC_NOT_STARTED,
	NVML_FABRIC_IN_PROGRESS,
	NVML_FABRIC_COMPLETE
};

struct nvml_question {
	enum nvml_query query;
	unsigned argument;
	struct pci_address peer;
	struct pci_address gpu; /* filled in by nvml_ask() */
};

struct nvml_answer {
	int code;
	uint64_t values[NVML_MAX_LINKS];
};

/* On the live host only. */
struct nvml_answer nvml_ask(struct host *host, const struct pci_device *gpu, struct nvml_question question);
struct nvml_answer nvml_get(struct host *host, const struct pci_device *gpu, enum nvml_query query);
/* Whether the code says that this GPU or driver has no such thing. */
bool nvml_lacks(int code);
/* What the code means, and what to do. */
const char *nvml_error(int code);
void nvml_close(struct host *host);

/* The child (nvml_worker.c): answers the questions on that socket until it is closed. */
void nvml_serve(int fd) __attribute__((noreturn));
