/* How much memory the host has, and how much memory, tasks and mappings are in use. 0 means that it cannot be told. */
#pragma once

#include "host/host.h"

/* A field of DIR/meminfo, such as "MemFree", for a node's directory or /proc. */
bool meminfo_bytes(struct host *host, const char *dir, const char *field, uint64_t *ret);
/* A field of /proc/meminfo, in bytes. */
uint64_t memory_field(struct host *host, const char *field);
/* Returns the margin: how much must stay available out of that much memory. */
uint64_t memory_margin(uint64_t total_bytes);
/*
 * Returns how much of MemTotal is on nodes without CPUs. Mostly a driver adds such memory after the boot, as for the
 * GPUs of Grace.
 */
uint64_t memory_without_cpus(struct host *host);
/*
 * Gives the memory that is free or can be reclaimed, less the margin, on that node or, for NULL, on all nodes with
 * CPUs. Returns false if it is not known.
 */
bool memory_to_spare(struct host *host, const char *node_dir, uint64_t *ret_bytes);

/* What this process may take before its cgroup, or one above, is at its limit; UINT64_MAX without one. */
uint64_t memory_left_in_cgroup(struct host *host);

/* Whether a living process has that name, in a container or not. Only 15 characters count, as in the kernel. */
enum truth usage_has_process(struct host *host, const char *name);
/* Returns the number of processes and threads. */
uint64_t usage_tasks(struct host *host);
/* Returns the highest number of memory mappings that any process has. It reads every process's list, so it is slow. */
uint64_t usage_most_mappings(struct host *host);

/* The sizes of huge page that the kernel offers, such as "2M". */
struct strv memory_huge_page_sizes(struct host *host);
/* Returns how many huge pages of that size are reserved on that node or, for -1, on all nodes. */
uint64_t memory_huge_pages(struct host *host, uint64_t page_bytes, int node);
