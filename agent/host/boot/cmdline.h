/* Kernel command lines, read as the kernel reads them. */
#pragma once

#include "util/cpuset.h"
#include "util/str.h"

/*
 * The size that hugepages= counts if no argument gives one is the "usual" one here. These are those of kernels with
 * pages of 4K and of 64K.
 */
#define USUAL_PAGE_AT_4K ((uint64_t)2 << 20)
#define USUAL_PAGE_AT_64K ((uint64_t)512 << 20)

/* Every word as it was typed. Blanks between double quotes do not end one. */
struct strv cmdline_words(const char *text);
/* The arguments before "--", without their quotes, and with underscores for the dashes in their names. */
struct strv cmdline_split(const char *text);
/* What follows an argument's first "=", or NULL. */
const char *cmdline_value(const char *argument);
/* The file in /proc/sys to which the kernel writes the argument's value, or NULL. */
const char *cmdline_sysctl(const char *argument);

/*
 * Whether the phrase is in effect: its arguments are there in that order, and none is overruled by a later one.
 * *ret_found, unless that is NULL, is the arguments that have the phrase's names.
 */
bool cmdline_has(const char *cmdline, const char *phrase, uint64_t usual_page_bytes, const char **ret_found);

/* Whether it is there at all: under that name or, for name=value, with that value. *ret_found is as above. */
bool cmdline_mentions(const char *cmdline, const char *argument, const char **ret_found);
/*
 * What the phrase decides, without the decision: "nr_cpus" for nr_cpus=8, and "pci=realloc" for pci=realloc=off. Two
 * phrases with one subject stand in each other's place.
 */
const char *cmdline_subject(const char *phrase);
/* The values of all uses of the argument, split at their commas. */
struct strv cmdline_options(const char *cmdline, const char *name);
/* The modules that the kernel, modprobe or dracut is told to keep out, with underscores. */
struct strv cmdline_blacklisted(const char *cmdline);

/* heeded.c. Arguments are as cmdline_split() gives them. */

/* Without those that the kernel ignores because of another. */
struct strv cmdline_heeded(struct strv arguments, uint64_t usual_page_bytes);
/* Whether the argument can make the kernel ignore one of those that has another name. */
bool cmdline_interferes(struct strv arguments, const char *argument);

/* Huge pages that a command line reserves. */
struct reservation {
	uint64_t page_bytes, pages;
	int node; /* -1 for all */
};

VEC_NAMED(reservations, struct reservation);

/* The size that a count has if none stands before it. */
uint64_t cmdline_default_page_bytes(const char *cmdline, uint64_t usual_page_bytes);
/* A size without a count is there with 0 pages. */
struct reservations cmdline_huge_pages(const char *cmdline, uint64_t usual_page_bytes);
/*
 * The CPUs that isolcpus= and nohz_full= give that kind of isolation, "domain" or "nohz". The last CPU is what "N"
 * stands for. False if the kernel would not take some list.
 */
bool cmdline_isolated(const char *cmdline, const char *kind, unsigned last_cpu, struct cpuset *ret);
/* What the argument makes the IOMMU's default: "pt", "nopt", or NULL if it says nothing of that. */
const char *cmdline_passthrough(const char *argument);
/* The device that a console= names, as "ttyS0". NULL for one that goes by its address, and for other arguments. */
const char *cmdline_console(const char *argument);
/* The console= on that line that the kernel takes instead, since it is the first of the type; or NULL. */
const char *cmdline_console_before(const char *cmdline, const char *argument);

/* What the kernel has said of the boot arguments and module options that it did not know (complaints.c). */
enum complaint {
	COMPLAINT_NONE,
	COMPLAINT_OF_NAME,  /* Linux has listed the arguments that it does not know since 5.14 */
	COMPLAINT_OF_VALUE, /* not every argument tells when it refuses one */
};

/* For the log's reader: the names in such a message, without the values, which may be secrets; or NULL. */
const char *complaint_gist(const char *text);
/* What that gist says of an argument, as cmdline_split() gives it. */
enum complaint complaint_about(const char *gist, const char *argument);
