/* What the probes share. Each probe runs in a child process, which may bind itself to any CPUs and memory. */
#pragma once

#include "host/host.h"
#include "util/cpuset.h"

#define MIB ((size_t)1 << 20)
#define MAX_VALUES 3
#define NO_ROOM "too little memory is free"

/* A place is a NUMA node on which a probe runs, or on which its memory lies. */
struct place {
	int node;           /* -1 on a host with one node, which needs no binding */
	struct cpuset cpus; /* the node's CPUs that this process may use */
	bool has_memory;
};

VEC_NAMED(places, struct place);

/* What a child sends back. */
struct probe_result {
	double values[MAX_VALUES];
	char problem[200]; /* empty if the values are good */
};

/* The child's side. */

/* Makes the kernel kill this child first if memory runs out. */
void probe_begin(void);
/* Sends the reading to the parent. The problem says why the values are bad, or is NULL. */
void probe_send(int fd, struct probe_result reading, const char *problem);
/* Sorts the samples, and returns the quantile at the given share: 0.5 gives the median. */
double probe_quantile(double *samples, size_t count, double share);
/* Maps memory on the place's node, and fills it with ones. Returns why it could not, or NULL. */
const char *probe_buffer(struct place place, size_t size, void **ret);
/* Binds this process to the place's CPUs. Returns why it could not, or NULL. */
const char *probe_bind(struct place place);

/* The parent's side. */

struct probe {
	int fd; /* or a negative errno */
	pid_t pid;
};

struct probe probe_start(void (*serve)(int fd, const void *task), const void *task);
/*
 * Waits for the child's next reading. Returns why there are no values, or NULL. If the child has died or timed out, the
 * probe is ended, and its fd is negative afterwards.
 */
const char *probe_receive(struct probe *probe, uint64_t deadline_ms, struct probe_result *ret);
void probe_end(struct probe *probe);

/*
 * Returns how many bytes a probe may take on the node (-1 for the whole host), up to the number wanted. Returns 0 if
 * there is too little to measure anything.
 */
size_t probe_room(struct host *host, int node, size_t wanted);
