/*
 * The host is the machine under examination. It is the live one, a tree, or an image. A tree is a host's files in a
 * folder (--root). An image is the files of an OS that has not booted (--image).
 *
 * Describing a host takes many small reads, most of which may find nothing. So the fs_* helpers that describe return
 * NULL or an empty list. A read that fails for any reason but absence is a fault, and is kept in the host, as ferror()
 * keeps an error in a stream. Whoever turns reads into a result calls host_take_fault() and reports "unknown".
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

/* What a host has, and by which means this process can reach it. */
enum host_capability {
	HAS_FILES = 1 << 0,
	HAS_OUR_ROOT = 1 << 1,     /* its root is this process's, so paths need no confining */
	HAS_BOOTED = 1 << 2,       /* it has a /run, a name and devices, which an image lacks */
	HAS_KERNEL_STATE = 1 << 3, /* its /sys and /proc count, and not only the files that outlive a boot */
	HAS_REAL_KERNEL = 1 << 4,  /* its /sys and /proc are a running kernel's, and not a copy */
	HAS_BUS = 1 << 5,          /* the sockets of systemd and other daemons that we can reach are the host's */
	HAS_NVML = 1 << 6,
	HAS_PROGRAMS = 1 << 7,    /* a program that we run, such as modprobe, acts on the host */
	HAS_OUR_PROCESS = 1 << 8, /* this process runs on the host, so uname() and getrlimit() describe it */
	HAS_DRIVERS = 1 << 14,    /* its devices' drivers can be asked, through ioctls and configfs */
	/*
	 * /proc/sys answers for the reader's namespaces, wherever it is mounted. Each of these says that this process
	 * shares that namespace with the host.
	 */
	HAS_NET_NAMESPACE = 1 << 9,
	HAS_IPC_NAMESPACE = 1 << 10,
	HAS_UTS_NAMESPACE = 1 << 11,
	HAS_PID_NAMESPACE = 1 << 12,
	HAS_USER_NAMESPACE = 1 << 13,
};

/* A part of the host (see struct host_part) that could not be read, and why. */
struct unread_part {
	const char *name, *fault;
};

VEC_NAMED(unread_parts, struct unread_part);

/* The facts that --fact has supplied or a lookup has found, in the order of the table in system/facts.c. */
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
	struct json_t *trace;        /* if not NULL, collects each path that is looked at; see resolve_note() */

	/* What has been looked up so far; host_forget() drops it. */
	struct {
		struct cpuset *online;
		struct nodes *nodes;
		const char *cpuinfo; /* the first lines of /proc/cpuinfo */
		struct pci_cache *pci;
		struct strv *unit_dirs;
		struct mounts *mounts;
		struct map vectors, masks;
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
	struct jobs *jobs;                   /* the jobs that the process checks judge; see jobs_of() */
	struct boot_draft *boot_draft;       /* changes to the boot loader that are yet to be committed */
	const struct boot_terms *boot_terms; /* how this run makes those changes, or NULL for the usual way */
	struct pci_access *libpci;
	VEC_NAMED(nvml_workers, struct nvml_worker *) nvml_workers;
	uint64_t nvml_spent_ms;    /* time spent waiting for NVML; all questions share one time-out */
	int net_fd;                /* for ioctls on interfaces, or -1 */
	struct strv feature_names; /* the kernel's names for a NIC's offloads */
	struct sd_bus *bus;
	int bus_error;
	bool irqbalance_hangs;
};

/* Opens the host and works out its capabilities (open.c). Returns 0, or -1 with the error filled in. */
int host_open(struct host *host, enum host_mode mode, const char *root, const struct host_store *store,
	      struct error *error);
static inline bool host_has(const struct host *host, enum host_capability capability)
{
	return host->capabilities & capability;
}

/* From now on the host is treated as if it lacked the capability. */
static inline void host_renounce(struct host *host, enum host_capability capability)
{
	host->capabilities &= ~(unsigned)capability;
}

/* Fails if the host is a tree with nothing in its /sys or /proc. */
int host_check_tree(struct host *host, struct error *error);
void host_close(struct host *host);
void host_forget(struct host *host);

/*
 * A mark bounds the memory of long work on a host that is only read. host_release() frees all that any code has
 * allocated since host_mark(), and makes the host forget what it has looked up.
 */
struct host_mark {
	struct mem_mark memory;
	struct known_facts facts;
};

struct host_mark host_mark(struct host *host);
void host_release(struct host *host, struct host_mark mark);

void host_note_fault(struct host *host, const char *format, ...) PRINTF(2, 3);
/*
 * Returns the message. If the error is a lack of permission that root would not meet, the message is also remembered as
 * a denial, for host_was_denied().
 */
const char *host_denial(struct host *host, int error, const char *message);
bool host_was_denied(const struct host *host, const char *message);
/* Returns and clears the first fault since the last call, or NULL. After a fault, it also drops the host's cache. */
const char *host_take_fault(struct host *host);
/* Replaces the host's fault with the given one, which may be NULL, and returns the old one. The cache is kept. */
const char *host_swap_fault(struct host *host, const char *fault);

/*
 * A part is one device, CPU or interface. A part that cannot be read must not hide the others, so a loop over parts
 * runs its body under HOST_PART(), where `break` acts as `continue`.
 *
 * While host->unread is set, a fault in the body is added to that list under the part's name, and the body is skipped
 * for a part that is already listed. Whoever sets host->unread must report the listed parts, and discard any work
 * during which the list has grown. If host->unread or the name is NULL, the fault is kept like any other.
 */
struct host_part {
	struct host *host;
	const char *name, *earlier_fault;
	bool runs;
};

struct host_part host_part_begin(struct host *host, const char *name);
/* Returns whether the part was read without a fault. */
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

/* Returns the host's name, or "" if it is not known. This and the next three are in identity.c. */
const char *host_name(struct host *host);

/* These return the kernel's release and the ID of this boot, or NULL if that is not known. */
const char *host_kernel(struct host *host);
const char *host_boot_id(struct host *host);
/* Returns when the host booted, in seconds since the epoch, or 0 if that is not known. */
long long host_boot_time(struct host *host);
/*
 * Takes the path of a sysctl, or a glob of such paths. If the sysctl belongs to a namespace that this process does not
 * share with the host, returns the kind of namespace, such as "network". Otherwise returns NULL.
 */
const char *host_foreign_namespace(const struct host *host, const char *path);
/* Whether the supposed host is really a container, which may be shown only some devices and processes. */
bool host_is_container(struct host *host);
/* The kernel's lockdown mode, or NULL if there is none. */
const char *host_lockdown(struct host *host);
