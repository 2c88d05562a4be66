/*
 * NVIDIA's management library. Each GPU has a worker: a child process that calls NVML for it, and is started at the
 * first question. So all GPUs are asked at once, and a hung driver costs the host's time-out and no more.
 */
#pragma once

#include "host/pci/pci.h"

#define NVIDIA_PROC_DIR "/proc/driver/nvidia"
#define NVML_MAX_LINKS 36
#define NVML_PAGE_OF_PROCESSES 64

/* NVML's own return codes, and below zero hosttune's. */
enum nvml_code {
	NVML_TOO_SLOW = -5, /* the time is up, but nothing shows that the driver hangs */
	NVML_CRASHED = -4,
	NVML_NO_WORKER = -3,
	NVML_HANGS = -2,
	NVML_NO_LIBRARY = -1,
	NVML_SUCCESS = 0,
	NVML_BAD_ARGUMENT = 2,
	NVML_UNSUPPORTED = 3,
	NVML_NO_PERMISSION = 4,
	NVML_NOT_FOUND = 6,
	NVML_TOO_SMALL = 7,
	NVML_NO_POWER = 8,
	NVML_NO_DRIVER = 9,
	NVML_TIMEOUT = 10,
	NVML_IRQ_ISSUE = 11,
	NVML_NO_FUNCTION = 13,
	NVML_BAD_INFOROM = 14,
	NVML_GPU_LOST = 15,
	NVML_RESET_REQUIRED = 16,
	NVML_BLOCKED = 17,
	NVML_VERSION_MISMATCH = 18,
	NVML_BAD_STRUCT_VERSION = 25,
	NVML_UNKNOWN_ERROR = 999,
};

/*
 * What can be asked of a GPU. Each comment names the member of struct nvml_answer that the query fills. The answers to
 * the queries up to NVML_SET_POWER_LIMIT are never cached, so the order matters.
 */
enum nvml_query {
	NVML_PERSISTENCE,     /* number: 1 if it is on */
	NVML_SET_PERSISTENCE, /* none; the question's argument is the new mode */
	NVML_POWER_LIMIT,     /* number, in milliwatts */
	NVML_POWER_ENFORCED,  /* number, in milliwatts: the lowest of all limits */
	NVML_POWER_RANGE,     /* power */
	NVML_SET_POWER_LIMIT, /* none; the question's argument is the new limit */
	NVML_ALIVE,           /* none; the answer's code tells whether the GPU answers at all */
	NVML_LIMITS,          /* limits */
	NVML_ECC,             /* mode */
	NVML_MIG,             /* mode */
	NVML_LINK_COUNT,      /* links */
	NVML_LINK_ENDS,       /* ends */
	NVML_LINK_ERRORS,     /* errors */
	NVML_C2C,             /* c2c */
	NVML_P2P,             /* reaches_peer */
	NVML_CLOCK_EVENTS,    /* events */
	NVML_CLOCKS,          /* clocks */
	NVML_CLOCK_NOW,       /* number: the SM clock alone, in MHz */
	NVML_UTILIZATION,     /* utilization */
	NVML_FABRIC,          /* fabric */
	NVML_ECC_DEFAULT,     /* number: 1 if it is on */
	NVML_MEMORY,          /* memory */
	NVML_RECOVERY,        /* number: an enum nvml_recovery */
	NVML_VBIOS,           /* text */
	NVML_UUID,            /* text */
	NVML_JOB,             /* has_job */
	NVML_PROCESSES,       /* processes; the question's sample is the number of the page */
	NVML_INFOROM,         /* none; the answer's code tells whether the infoROM is valid */
	N_NVML_QUERIES,
};

#define NVML_ASKS(query) (1U << NVML_##query)

enum nvml_recovery {
	NVML_RECOVERY_NONE,
	NVML_RECOVERY_RESET,
	NVML_RECOVERY_REBOOT,
	NVML_RECOVERY_DRAIN_P2P,
	NVML_RECOVERY_DRAIN_AND_RESET,
	NVML_RECOVERY_IMEX,
};

/* The health of a GPU's memory. A member that the GPU does not support stays 0. */
struct nvml_memory {
	uint64_t uncorrected; /* since the driver started the GPU */
	unsigned retired_pages;
	unsigned remap_pending, remap_failed, retirement_pending, repair_pending, unrepairable, sram_worn; /* flags */
};

/* A mode that changes only at a reset or a reboot. */
struct nvml_mode {
	unsigned now, next;
};

struct nvml_links {
	unsigned up, total;
	bool to_switch; /* the links lead to a switch; asked only if some are up and some down */
};

/* Summed over a GPU's links, since the driver started it. */
struct nvml_link_errors {
	uint64_t corrected;   /* by sending again, or by a recovery that kept the link up */
	uint64_t uncorrected; /* the link had to be trained again, or was lost */
};

/* A GPU's power limits, in milliwatts. */
struct nvml_limits {
	unsigned chosen;   /* by software */
	unsigned enforced; /* the lowest of the chosen limit and those set from outside the host */
	unsigned usual;    /* what the GPU starts with, or 0 */
};

/* What an NVLink leads to. */
struct nvml_link_end {
	enum {
		NVML_END_NONE,
		NVML_END_SWITCH,
		NVML_END_DEVICE
	} kind;
	struct pci_address device;
};

/* The clocks of the streaming multiprocessors (SMs). */
struct nvml_clocks {
	unsigned now_mhz, max_mhz;
	unsigned chosen_mhz; /* an application clock, or 0; asked for only below the maximum */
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
	unsigned sample;        /* change it to get a fresh answer in place of the cached one */
	struct pci_address gpu; /* filled in by nvml_ask() */
};

struct nvml_fabric {
	enum nvml_fabric_state state;
	int status;                           /* an nvml_code, once the state is complete */
	unsigned health_mask, health_summary; /* also set once the state is complete */
	bool has_cluster;                     /* the fabric reaches beyond this host */
};

/* One page of the processes that compute on a GPU, by themselves or through MPS. */
struct nvml_processes {
	struct {
		unsigned pid;
		unsigned used_mib; /* 0 if it is not known */
	} at[NVML_PAGE_OF_PROCESSES];
	unsigned count;
	bool has_more;
};

struct nvml_answer {
	int code;
	uint64_t given_ms; /* when the worker answered, by clock_now_ms() */
	union {
		struct nvml_link_end ends[NVML_MAX_LINKS]; /* the largest comes first, so that { code } zeroes all */
		unsigned number;
		struct {
			unsigned least_mw, most_mw;
		} power;
		struct nvml_mode mode;
		struct nvml_links links;
		struct nvml_link_errors errors;
		struct {
			unsigned up, total;
			uint64_t errors;
		} c2c;
		struct nvml_limits limits;
		bool reaches_peer; /* for reading and writing */
		uint64_t events;   /* nvml_clock_event bits */
		struct nvml_clocks clocks;
		struct {
			unsigned gpu, memory; /* per cent */
		} utilization;
		struct nvml_fabric fabric;
		struct nvml_memory memory;
		char text[96];
		bool has_job;
		struct nvml_processes processes;
	};
};

/* Puts a question without waiting, so that a later nvml_ask() finds the answer ready. For the live host only. */
void nvml_look_ahead(struct host *host, struct pci_address gpu, struct nvml_question question);
/* Asks and waits. Answers are cached until host_forget(), except as enum nvml_query says. */
struct nvml_answer nvml_ask(struct host *host, const struct pci_device *gpu, struct nvml_question question);
struct nvml_answer nvml_get(struct host *host, const struct pci_device *gpu, enum nvml_query query);

/* Whether the code says that this GPU or driver has no such thing. */
static inline bool nvml_lacks(int code)
{
	return code == NVML_UNSUPPORTED || code == NVML_NO_FUNCTION;
}

/* Whether the code says that the GPU is broken, and not just that we could not ask. */
bool nvml_is_fault(int code);
/* Whether some GPU has not answered in time. The driver's own files may then hang too. */
bool nvml_is_stuck(struct host *host);
/* What the code means, and what to do. */
const char *nvml_error(int code);
/* Returns only the part of nvml_error() that says what to do, or NULL. */
const char *nvml_action(int code);
void nvml_close(struct host *host);
/* Like nvml_close(), but returns only when the workers have let go of the GPUs, or at the time-out. */
void nvml_close_and_wait(struct host *host);

/* The worker's main loop (nvml_worker.c): answers the questions on that socket until it is closed. */
void nvml_serve(int fd, const void *unused);
