/* What is special about particular kernel files. It goes by path, so it holds however a profile names them. */
#pragma once

#include "resources/file/paths.h"
#include "resources/resource.h"

/* couplings.c: what a write changes besides its own file. */

/* The file that a write to this one zeroes, or NULL. */
const char *file_partner(const char *path);
void file_disturbs(struct host *host, const struct resource *resource, const char *state, struct side_effects *effects);
int file_rank(struct host *host, const struct resource *resource, const char *state);
void file_heirs(struct host *host, const char *name, struct side_effects *heirs);
struct strv file_aliases(struct host *host, const struct resource *resource);

/* disruption.c: what a write takes away, and what a trial could not take back. */

const char *file_disrupts(struct host *host, const struct resource *resource, const char *state);
const char *file_bars_trial(struct host *host, const struct resource *resource, const char *state);

/* spelling.c: how the kernel prints what it was given. */

const char *file_reads_back(struct host *host, const struct resource *resource, const char *value, const char *state,
			    const char **ret_note);

/* forbidden.c: values that are refused on any host. */

/* Why a write that satisfies the constraint could never be undone, or would stop the host; or NULL. */
const char *file_forbids(const char *path, const struct constraint *constraint);
/* Why the kernel would take that text for another number than the one meant, and report success; or NULL. */
const char *file_misreads(const char *path, const char *value);
/* Whether the file holds a first value that the kernel would not take back. */
bool file_is_unset_for_good(const char *path, const char *state);

/* headroom.c: values that are too tight for what the host is doing now. */

const char *file_harms(struct host *host, const struct resource *resource, const char *state, struct changes coming);

/* The memory of a host that is starting, in bytes. */
struct boot_memory {
	uint64_t total, huge;
	uint64_t spare; /* what neither the huge pages nor the start itself need */
};

/* For a sysctl on the kernel's command line, where the value that it replaces says nothing. */
const char *file_harms_any_boot(struct host *host, const char *path, const char *state);
/* Those that share out memory are weighed with all the sysctls of their line. The caller weighs the huge pages. */
bool file_shares_out_memory(const char *path);
const char *file_starves_boot(struct host *host, const char *path, struct changes line,
			      const struct boot_memory *memory);

/* interfaces.c: the sysctls that each network interface has a copy of. */

const char *file_caveat(struct host *host, const struct resource *resource, const char *state);

/* page_pool.c: the files that set how many huge pages are reserved. Several lead to each pool. */

bool page_pool_is_file(const char *path);
struct strv page_pool_aliases(struct host *host, const char *path);
/* Without the pages that are only on loan, which a write neither sets nor keeps. */
const char *page_pool_count(struct host *host, const char *path, const char *text);
/* Why the host cannot spare the memory for that pool among the coming changes, or NULL. */
const char *page_pool_guard(struct host *host, const char *path, struct changes coming);
/* The memory that the coming changes add to all pools. */
uint64_t page_pool_growth_bytes(struct host *host, struct changes coming);
/* Finds two claims that give pages of one size different totals. */
struct conflict page_pool_conflict(struct host *host, struct claims claims);
const char *page_pool_shortfall(const struct resource *resource, const char *wanted, const char *state);
