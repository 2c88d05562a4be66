/*
 * The machine under examination: this one, a tree of its files, or an image that has not booted.
 *
 * Describing a host takes many small reads, most of which may find nothing. So the fs_* helpers for that
 * return NULL or an empty list, and a failure other than "not there" is kept in the host, as ferror() keeps
 * one in a stream. Whoever turns reads into a result calls host_take_fault() and reports "unknown".
 */
#pragma once

#include "host/store.h"
#include "util/error.h"
#include "util/map.h"
#include "util/str.h"

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
#define FIRST_PID_NAMESPACE_LINK "pid:[4026531836]"
#define FIRST_USER_NAMESPACE_LINK "user:[4026531837]"

enum truth {
	TRUTH_NO,
	TRUTH_YES,
	TRUTH_UNKNOWN,
};

/* What to open. Only host_open() looks at this; all other code asks host_has(). */
enum host_mode {
	HOST_LIVE,
	HOST_TREE,  /* --root */
	HOST_IMAGE, /* --image */
	HOST_NONE,  /* no file exists: for checking a profile by itself */
};

/* What a host has, and which of this process's own means reach it. */
enum host_capability {
	HAS_FILES = 1 << 0,
	HAS_OUR_ROOT = 1 << 1,     /* its root is this process's, so paths need no confining */
	HAS_BOOTED = 1 << 2,       /* it has a /run, a name and devices; an image has only what will give it those */
	HAS_KERNEL_STATE = 1 << 3, /* its /sys and /proc are in play, and not only the files that outlive a boot */
	HAS_REAL_KERNEL = 1 << 4,  /* those are a running kernel's, and no copy */
	HAS_BUS = 1 << 5,          /* the sockets of systemd and other daemons are its own */
	HAS_NVML = 1 << 6,
	HAS_PROGRAMS = 1 << 7,    /* a program that we run, such as modprobe, acts on it */
	HAS_OUR_PROCESS = 1 << 8, /* this process runs on it, so that uname() and getrlimit() describe it */
	HAS_DRIVERS = 1 << 14,    /* its devices' drivers can be asked, through ioctls and configfs */
	/* /proc/sys answers for the reader's namespaces, wherever it is mounted. These say that ours are the host's. */
	HAS_NET_NAMESPACE = 1 << 9,
	HAS_IPC_NAMESPACE = 1 << 10,
	HAS_UTS_NAMESPACE = 1 << 11,
	HAS_PID_NAMESPACE = 1 << 12,
	HAS_USER_NAMESPACE = 1 << 13,
};

/* A part of the host that could not be read, such as one device. */
struct unread_part {
	const char *name, *fault;
};

VEC_NAMED(unread_parts, struct unread_part);

/* Those that have been supplied or found, in the order of the table in system/facts.c. */
struct known_facts {
	const char *values[12];
};

struct host {
	unsigned capabilities;
	const char *root; /* as the user gave it; "" when live */
	int root_fd;
	const struct host_store *store;

	int lock_fd; /* from lock_take() until host_close(); otherwise -1 */
	unsigned timeout_ms;
	const char *fault;
	struct unread_parts *unread; /* if not NULL, the faults of parts go here instead; see HOST_PART() */
	struct json_t *trace; /* if not NULL, an object that gets each path that is looked at; see resolve_note() */

	/* What has been looked up so far; host_forget() drops it. */
	struct {
		struct cpuset *online;
		struct nodes *nodes;
		const char *cpuinfo; /* its first lines */
		struct pci_cache *pci;
		struct strv *unit_dirs;
		struct mounts *mounts;
		struct map vectors;
		struct map netdevs, interface_names, ports, switch_managers;
		struct map files, folders, module_indexes;
		struct kernel_log *kernel_log;
		struct boot_view *boot;
		struct map nvml_answers, nic_answers, dcb_answers;
		struct irqbalance *irqbalance;
		struct map *learnt[N_LEARNT_SUBJECTS];
	} cache;

	struct known_facts facts;
	struct map denials;                  /* see host_denial() */
	struct jobs *jobs;                   /* those that the checks on processes describe; see jobs_of() */
	struct boot_draft *boot_draft;       /* changes to the boot loader that are yet to be committed */
	const struct boot_terms *boot_terms; /* on which this run makes them, or NULL for the usual ones */
	struct pci_access *libpci;
	VEC_NAMED(nvml_workers, struct nvml_worker *) nvml_workers;
	uint64_t nvml_spent_ms;    /* the time-out is for all the questions together */
	int net_fd;                /* for ioctls on interfaces, or -1 */
	struct strv feature_names; /* of the kernel's offloads */
	struct sd_bus *bus;
	int bus_error;
	bool irqbalance_hangs;
};

/* open.c */
int host_open(struct host *host, enum host_mode mode, const char *root, const struct host_store *store,
	      struct error *error);
static inline bool host_has(const struct host *host, enum host_capability capability)
{
	return host->capabilities & capability;
}

/* From now on the host is treated as if it lacked that. */
static inline void host_renounce(struct host *host, enum host_capability capability)
{
	host->capabilities &= ~(unsigned)capability;
}

/* Fails if it is a tree with no kernel state in it. */
int host_check_tree(struct host *host, struct error *error);
void host_close(struct host *host);
void host_forget(struct host *host);

/*
 * For long work on a host that is only read. A release frees all that anything has allocated since the mark, and the
 * host forgets what it has looked up.
 */
struct host_mark {
	struct mem_mark memory;
	struct known_facts facts;
};

struct host_mark host_mark(struct host *host);
void host_release(struct host *host, struct host_mark mark);

void host_note_fault(struct host *host, const char *format, ...) PRINTF(2, 3);
/* Returns the message. If the error is a refusal that root would not meet, it also remembers the message as that. */
const char *host_denial(struct host *host, int error, const char *message);
bool host_was_denied(const struct host *host, const char *message);
/* The first fault since the last call, or NULL. Forgets whatever was cached from the faulty reads. */
const char *host_take_fault(struct host *host);
/* Puts that fault, or none, in place of the host's, which it returns. It forgets nothing. */
const char *host_swap_fault(struct host *host, const char *fault);

/*
 * One device, CPU or interface that cannot be read must not hide the others. So a loop over such things runs its body
 * under HOST_PART(), where `break` acts as `continue`. While host->unread is set, a fault in the body goes there under
 * the part's name, and the body is skipped for a part that is there already. Whoever sets it must report those parts,
 * and discard any work during which the list has grown. Otherwise, or for a NULL name, it is a fault like any other.
 */
struct host_part {
	struct host *host;
	const char *name, *earlier_fault;
	bool runs;
};

struct host_part host_part_begin(struct host *host, const char *name);
/* Returns whether all was read. */
bool host_part_end(struct host_part *part);

#define HOST_PART(host, name) \
	for (CLEANUP(host_part_end) struct host_part part = host_part_begin(host, name); part.runs; part.runs = false)

/* VEC_EACH(), where each element is a part with that name. */
#define VEC_EACH_PART(x, vec, host, name) \
	VEC_EACH(x, vec)                  \
		HOST_PART(host, name)

/* Whether some part has been left out, so that a count may be too low. */
static inline bool host_lacks_parts(const struct host *host)
{
	return host->unread && host->unread->n > 0;
}

/* A path of the host, as the user would open it. */
const char *host_path(const struct host *host, const char *path);

/* "" if it is not known (identity.c). */
const char *host_name(struct host *host);

/* Its kernel's release, and which boot this is. NULL if they are not known. */
const char *host_kernel(struct host *host);
const char *host_boot_id(struct host *host);
/* When it booted, in seconds since the epoch; 0 if that is not known. */
long long host_boot_time(struct host *host);
/* The kind of namespace through which that sysctl, or all that the glob matches, would not be the host's; or NULL. */
const char *host_foreign_namespace(const struct host *host, const char *path);
/* Whether what is called the host is a container, which may be shown only some devices and processes. */
bool host_is_container(struct host *host);
/* The kernel's lockdown mode, or NULL if there is none. */
const char *host_lockdown(struct host *host);
