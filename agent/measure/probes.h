/*
 * What the probes share. Each runs in a child process, which may bind itself as it likes, and which the kernel ends
 * first if memory runs out.
 */
#pragma once

#include "host/host.h"
#include "util/cpuset.h"

#define MIB ((size_t)1 << 20)
#define MAX_VALUES 3
#define NO_ROOM "too little memory is free"

/* Where a probe runs, or where its memory is. */
struct place {
	int node;           /* -1 on a host with one node, which needs no binding */
	struct cpuset cpus; /* those of the node that this process may use */
	bool has_memory;
};

VEC_NAMED(places, struct place);

/* What a child sends back. */
struct probe_result {
	double values[MAX_VALUES];
	char problem[200]; /* empty if the values are good */
};

/* The child's side. */

void probe_begin(void);
/* The problem may be NULL. */
void probe_send(int fd, struct probe_result reading, const char *problem);
/* Sorts the samples, and returns the one that this share of them does not exceed. */
double probe_quantile(double *samples, size_t count, double share);
/* Maps memory on that node, and fills it with ones. Returns NULL, or why it could not. */
const char *probe_buffer(struct place place, size_t size, void **ret);
const char *probe_bind(struct place place);

/* The parent's side. */

struct probe {
	int fd; /* or a negative errno */
	pid_t pid;
};

struct probe probe_start(void (*serve)(int fd, const void *task), const void *task);
/* Returns NULL, or why there are no values. */
const char *probe_receive(struct probe *probe, uint64_t deadline_ms, struct probe_result *ret);
void probe_end(struct probe *probe);

/* The most that a probe may take of that node's memory, up to what it wants. */
size_t probe_room(struct host *host, int node, size_t wanted);
