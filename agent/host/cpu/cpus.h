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

VEC_NAMED(nodes, struct node);

struct cpuset cpus_online(struct host *host);
/* The highest number that a CPU can have until the next boot. */
unsigned cpus_last_possible(struct host *host);
/* Online, and neither isolated nor nohz_full. */
struct cpuset cpus_usable(struct host *host);
/* Reads DIR/LIST, or DIR/MASK where the kernel has only that. False if neither is there. */
bool cpus_read(struct host *host, const char *dir, const char *list, const char *mask, struct cpuset *ret);
/* The first CPU's field in /proc/cpuinfo, or NULL. */
const char *cpus_info(struct host *host, const char *field);
/* The cpufreq policies' directories. Old kernels have one in each CPU's directory. */
struct strv cpus_policies(struct host *host);

/* In order of id. Empty on a kernel without NUMA. */
struct nodes nodes_list(struct host *host);
const struct node *nodes_find(struct host *host, int id);
/* Returns the distance between two nodes as the firmware rates it, but 0 from a node to itself. */
uint64_t nodes_distance(struct host *host, const struct node *from, const struct node *to);
/* Returns the CPUs of `among` that are on one node: the nearest to `from` that has any of them. */
struct cpuset nodes_nearest_cpus(struct host *host, const struct node *from, struct cpuset among);

/* The kernel's HZ, or 0 for a copy of a host. */
unsigned cpus_ticks_per_second(const struct host *host);
/* Returns the number that energy_perf_bias reads back as after that name is written to it, or NULL. */
const char *cpus_bias_number(const char *name);
/*
 * Returns the name that energy_performance_preference reads back as after that number is written to it, or NULL if the
 * number has no name on this CPU.
 */
const char *cpus_preference_name(struct host *host, const char *number);

/* Lists of whole cores, by a rule such as "first 2 per package" or "all but first 1 per node" (cores.c). */
struct core_rule {
	bool all_but, per_node;
	unsigned count;
};

bool core_rule_parse(const char *text, struct core_rule *ret);
/* Returns the online CPUs that the rule picks. Cores are counted in the order of their lowest CPU. */
struct cpuset core_rule_cpus(struct host *host, struct core_rule rule);
