/* What is special about particular kernel files. The rules go by path, so they hold however a profile names a file. */
#pragma once

#include "resources/file/paths.h"
#include "resources/resource.h"

/* couplings.c: what a write changes besides its own file. */

/* Returns the file that a write to this one zeroes, as vm.dirty_bytes does vm.dirty_ratio; or NULL. */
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

/* Returns why a write that satisfies the constraint could never be undone, or would stop the host; or NULL. */
const char *file_forbids(const char *path, const struct constraint *constraint);
/* Returns why the kernel would silently take the value for another number than the one meant, or NULL. */
const char *file_misreads(const char *path, const char *value);
/* Whether the state is an initial value that the kernel would not accept as a write, so that it cannot be restored. */
bool file_is_unset_for_good(const char *path, const char *state);

/* headroom.c: values that are too tight for what the host is doing now. */

const char *file_harms(struct host *host, const struct resource *resource, const char *state, struct changes coming);

/* The memory of a host that is starting, in bytes. */
struct boot_memory {
	uint64_t total, huge;
	uint64_t spare; /* what neither the huge pages nor the start itself need */
};

/*
 * Like file_harms(), for a sysctl on the kernel's command line: the value is judged whatever the file holds now.
 * Sysctls that share out memory are left to file_starves_boot().
 */
const char *file_harms_any_boot(struct host *host, const char *path, const char *state);
/* Whether the sysctl shares out memory, and so has to be judged together with the others on its command line. */
bool file_shares_out_memory(const char *path);
/*
 * Returns why that sysctl, with the others on its line, would leave the boot too little memory; or NULL. The caller
 * checks that the huge pages themselves fit.
 */
const char *file_starves_boot(struct host *host, const char *path, struct changes line,
			      const struct boot_memory *memory);

/* interfaces.c: the sysctls that each network interface has a copy of. */

const char *file_caveat(struct host *host, const struct resource *resource, const char *state);

/* page_pool.c: the files that set how many huge pages are reserved. Several files lead to each pool. */

bool page_pool_is_file(const char *path);
struct strv page_pool_aliases(struct host *host, const char *path);
/* Returns the count in the file's text without the surplus pages, which a write neither sets nor keeps. */
const char *page_pool_count(struct host *host, const char *path, const char *text);
/* Returns why the host cannot spare the memory that the coming changes add to that pool, or NULL. */
const char *page_pool_guard(struct host *host, const char *path, struct changes coming);
/* The memory that the coming changes add to all pools. */
uint64_t page_pool_growth_bytes(struct host *host, struct changes coming);
/* Finds two claims that give pages of one size different totals. */
struct conflict page_pool_conflict(struct host *host, struct claims claims);
const char *page_pool_shortfall(const struct resource *resource, const char *wanted, const char *state);
