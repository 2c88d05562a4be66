/*
 * Kernel command lines, read as the kernel reads them. A phrase is one argument, or several that belong together in
 * their order, such as "hugepagesz=1G hugepages=8".
 */
#pragma once

#include "util/cpuset.h"
#include "util/str.h"

/*
 * The usual page size is the size of huge page that hugepages= counts if no argument gives a size. These are its values
 * on kernels with pages of 4K and of 64K.
 */
#define USUAL_PAGE_AT_4K ((uint64_t)2 << 20)
#define USUAL_PAGE_AT_64K ((uint64_t)512 << 20)

/* Returns every word as it was typed. Blanks between double quotes do not end a word. */
struct strv cmdline_words(const char *text);
/* The arguments before "--", without their quotes, and with underscores for the dashes in their names. */
struct strv cmdline_split(const char *text);
/* What follows an argument's first "=", or NULL. */
const char *cmdline_value(const char *argument);
/* The file in /proc/sys to which the kernel writes the argument's value, or NULL. */
const char *cmdline_sysctl(const char *argument);

/*
 * Whether the phrase is in effect: the line has its arguments in that order, and no other argument overrules them.
 * Unless ret_found is NULL, it gets the line's arguments that bear on the phrase, or NULL if there are none.
 */
bool cmdline_has(const char *cmdline, const char *phrase, uint64_t usual_page_bytes, const char **ret_found);

/*
 * Whether the line has the argument, in effect or not. A bare name matches any value, and name=value only that value.
 * Unless ret_found is NULL, it gets the arguments that match, or NULL.
 */
bool cmdline_mentions(const char *cmdline, const char *argument, const char **ret_found);
/*
 * Returns the phrase's subject, which is what it decides, without the decision: "nr_cpus" for nr_cpus=8, and
 * "pci=realloc" for pci=realloc=off. Two phrases with one subject replace each other.
 */
const char *cmdline_subject(const char *phrase);
/* The values of all uses of the argument, split at their commas. */
struct strv cmdline_options(const char *cmdline, const char *name);
/* The modules that the kernel, modprobe or dracut is told to keep out, with underscores. */
struct strv cmdline_blacklisted(const char *cmdline);

/* Which arguments the kernel heeds, and what they reserve (heeded.c). Arguments are as cmdline_split() gives them. */

/* Returns the arguments without those that the kernel ignores because of another. */
struct strv cmdline_heeded(struct strv arguments, uint64_t usual_page_bytes);
/* Whether `argument` can make the kernel ignore one of `arguments`, as iommu=off does to intel_iommu=on. */
bool cmdline_interferes(struct strv arguments, const char *argument);

/* Huge pages that a command line reserves. */
struct reservation {
	uint64_t page_bytes, pages;
	int node; /* -1 for all nodes */
};

VEC_NAMED(reservations, struct reservation);

/* Returns the size of the pages that a hugepages= counts if no size stands before it. */
uint64_t cmdline_default_page_bytes(const char *cmdline, uint64_t usual_page_bytes);
/* Returns the huge pages that the line reserves. Each size that is named also gets an element with 0 pages. */
struct reservations cmdline_huge_pages(const char *cmdline, uint64_t usual_page_bytes);
/*
 * Gives the CPUs to which isolcpus= and nohz_full= give that kind of isolation, "domain" or "nohz". last_cpu is what
 * "N" stands for in a list. Returns false if the kernel would reject one of the lists.
 */
bool cmdline_isolated(const char *cmdline, const char *kind, unsigned last_cpu, struct cpuset *ret);
/* Returns the default that the argument gives the IOMMU, "pt" or "nopt"; or NULL if it gives none. */
const char *cmdline_passthrough(const char *argument);
/*
 * Returns the device that a console= names, such as "ttyS0". Returns NULL for a console that is given by its address,
 * and for other arguments.
 */
const char *cmdline_console(const char *argument);
/*
 * Of several consoles of one type, the kernel takes only the first. Returns the console= on the line that is taken in
 * place of `argument`, or NULL.
 */
const char *cmdline_console_before(const char *cmdline, const char *argument);

/* A complaint is a message in which the kernel rejects a boot argument or a module's option (complaints.c). */
enum complaint {
	COMPLAINT_NONE,
	COMPLAINT_OF_NAME,  /* an unknown name; Linux has listed those since 5.14 */
	COMPLAINT_OF_VALUE, /* a refused value; not every argument logs its refusal */
};

/*
 * Returns the gist (system/log_messages.h) of a complaint, or NULL if the text is no complaint. The gist has the
 * arguments' names without their values, which may be secrets.
 */
const char *complaint_gist(const char *text);
/* Returns what the gist says of an argument, which must be as cmdline_split() gives it. */
enum complaint complaint_about(const char *gist, const char *argument);
