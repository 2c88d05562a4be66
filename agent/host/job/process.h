/* The host's processes, as /proc shows them. Any of them may end while it is read, and that is no fault. */
#pragma once

#include <sys/types.h>

#include "host/host.h"
#include "util/cpuset.h"

/* In the place of a PID: the caller. */
#define PROCESS_SELF 0

VEC_NAMED(processes, struct process *);

struct process {
	pid_t pid, group;
	const char *name; /* of its program; the kernel keeps 15 characters */
	uint64_t started, major_faults;
	uint64_t reaped_ns;     /* the CPU time of the children that it has waited for */
	struct process *parent; /* NULL if the parent cannot be seen */
	struct processes children;
	bool is_probed, is_stuck; /* see process_responds() */
};

struct process_table {
	struct processes all; /* by PID; without zombies, kernel threads, hosttune and its children */
	struct map by_pid;
};

struct process_table process_table_read(struct host *host);
struct process *process_find(const struct process_table *table, pid_t pid);
/* Reads the process afresh, without its parent and children. Returns NULL if it has ended. */
struct process *process_read(struct host *host, pid_t pid);
/* Returns false if the process is known to have ended since it was read. This notes no fault. */
bool process_lives(struct host *host, const struct process *process);
/*
 * Reading a process's memory waits for its lock, and looking into its root waits for that file system, perhaps for
 * ever. So a child tries both first. Returns whether that child finished in time, and otherwise notes a fault.
 */
bool process_responds(struct host *host, struct process *process);
/* Whether the process is `top`, or descends from it. */
bool process_is_within(const struct process *process, const struct process *top);

const char *process_dir(pid_t pid);
/* Returns the text of a file in the process's folder in /proc, or NULL if there is none. */
const char *process_file(struct host *host, pid_t pid, const char *name);
/* Returns a field of the process's status, such as "Cpus_allowed_list", or NULL. */
const char *process_status(struct host *host, pid_t pid, const char *field);
/* Returns a size in the text of a status file, such as "RssAnon", in bytes; or 0. */
uint64_t process_bytes(const char *status, const char *field);
/* Returns the IDs of the process's threads. */
struct strv process_threads(struct host *host, pid_t pid);
/* Gives the CPUs that the thread may run on. A NULL thread is the main one. Returns false if the thread has ended. */
bool process_cpus(struct host *host, pid_t pid, const char *thread, struct cpuset *ret);
/*
 * Returns the variables that the process was started with and whose names match a glob, as NAME=VALUE. An environment
 * holds passwords, so ask only for NCCL's, CUDA's, ROCm's and the launchers' variables.
 *
 * If the process has overwritten its environment, its parent's is read instead. That is a fault if the parent is in
 * another cgroup, or is a shell, whose variables say nothing of its commands'.
 */
struct strv process_variables(struct host *host, pid_t pid, const char *const *globs);
/* Opens a path in the process's root, with O_PATH so no device wakes. Returns a descriptor or a negative errno. */
int process_locate(struct host *host, pid_t pid, const char *path);
