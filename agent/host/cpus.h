/* CPUs and NUMA nodes. Results are cached in the host. */
#pragma once

#include "host/host.h"
#include "util/cpuset.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define NODE_DIR "/sys/devices/system/node"

struct node {
	unsigned id;
	const char *dir;
	struct cpuset cpus; /* online ones */
};

struct nodes {
	struct node *at;
	size_t n;
	size_t capacity;
};

struct cpuset cpus_online(struct host *host);
/* Online, and neither isolated nor nohz_full. */
struct cpuset cpus_usable(struct host *host);
/* Reads DIR/LIST, or DIR/MASK where the kernel has only that. False if neither is there. */
bool cpus_read(struct host *host, const char *dir, const char *list, const char *mask, struct cpuset *ret);
/* The cpufreq policies' directories. Old kernels have one in each CPU's directory. */
struct strv cpus_policies(struct host *host);

/* In order of id. Empty on a kernel without NUMA. */
struct nodes nodes_list(struct host *host);
const struct node *nodes_find(struct host *host, int id);
/* Those of the CPUs that belong to the node nearest to this one that has any. */
struct cpuset nodes_nearest_cpus(struct host *host, const struct node *from, struct cpuset among);

/* A field of DIR/meminfo, such as "MemFree", for a node's directory or /proc. */
bool meminfo_bytes(struct host *host, const char *dir, const char *field, uint64_t *ret);
