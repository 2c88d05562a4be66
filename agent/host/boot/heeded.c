/*
 * For most boot arguments the last use wins. This file knows the exceptions, where the kernel ignores one use because
 * of another: see mm/hugetlb.c, kernel/sched/isolation.c, arch/x86/kernel/pci-dma.c and the drivers that take the other
 * arguments. The uses that the kernel heeds decide which memory and CPUs a line takes away from general use.
 */
#include <ctype.h>

#include "host/boot/cmdline.h"
#include "util/map.h"
#include "util/number.h"

/* What the kernel has made of the huge page arguments so far. Sizes are as size_format() spells them. */
struct huge_pages {
	const char *default_size, *current_size;
	const char *final_default_size; /* the default once the whole line has been read */
	struct map sizes, counted;
	bool last_size_ignored;
	bool first_count_overwritten;
};

static uint64_t bytes_of(const char *size)
{
	uint64_t bytes = 0;

	size_parse(size, &bytes, NULL);
	return bytes;
}

uint64_t cmdline_default_page_bytes(const char *cmdline, uint64_t usual_page_bytes)
{
	struct strv sizes = cmdline_options(cmdline, "default_hugepagesz");

	return sizes.n ? bytes_of(sizes.at[0]) : usual_page_bytes;
}

/* The kernel takes each size, and its count, once. A count belongs to the size before it, and is ignored with it. */
static bool heeds_huge_pages(struct huge_pages *pages, const char *name, const char *value)
{
	const char *size = size_format(bytes_of(value));
	bool ignored;

	if (streq(name, "hugepages")) {
		/* A count that comes before any size is for the default size, and beats a later count for that size. */
		size = str_or(pages->current_size, "default");
		ignored = pages->last_size_ignored || !map_add(&pages->counted, size) ||
			  (!pages->default_size && streq(size, pages->final_default_size) &&
			   map_get(&pages->counted, "default"));
		/* But default_hugepagesz= takes over such an early count, and then a count that follows it wins. */
		if (!ignored && streq(size, pages->default_size) && map_get(&pages->counted, "default"))
			pages->first_count_overwritten = true;
		pages->last_size_ignored = false;
		return !ignored;
	}

	if (streq(name, "default_hugepagesz")) {
		ignored = pages->default_size;
		pages->default_size = str_or(pages->default_size, size);
		if (!ignored)
			map_add(&pages->sizes, size);
	} else {
		bool reopens_default = streq(size, pages->default_size) && !map_get(&pages->counted, size) &&
				       !map_get(&pages->counted, "default");

		ignored = !map_add(&pages->sizes, size) && !reopens_default;
	}
	pages->last_size_ignored = ignored;
	if (!ignored)
		pages->current_size = size;
	return !ignored;
}

/* Returns the kinds of isolation in an argument such as "isolcpus=nohz,domain,2-5". *ret_list is its list of CPUs. */
static struct strv isolation_of(const char *argument, const char **ret_list)
{
	const char *tickless = str_after(argument, "nohz_full=");
	const char *list = str_or(tickless, str_or(str_after(argument, "isolcpus="), ""));
	struct strv kinds = { 0 };

	for (; islower((unsigned char)*list) && strchr(list, ','); list = strchr(list, ',') + 1)
		VEC_PUSH(kinds, str_until(list, ","));
	*ret_list = list;
	return kinds.n ? kinds : strv_from(WORDS(tickless ? "nohz" : "domain"));
}

/* Each kind of isolation keeps the CPUs of its first use. The kernel drops a later use that gives it other CPUs. */
static bool heeds_isolation(struct map *cpus_by_kind, const char *argument)
{
	const char *value;
	struct strv kinds = isolation_of(argument, &value);
	struct cpuset cpus;

	if (cpuset_parse_list(value, &cpus))
		value = cpuset_format(cpus);

	VEC_EACH(kind, kinds)
		if (map_get(cpus_by_kind, kind) && !streq(map_get(cpus_by_kind, kind), value))
			return false;
	VEC_EACH(kind, kinds)
		map_set(cpus_by_kind, kind, (void *)value);
	return true;
}

const char *cmdline_passthrough(const char *argument)
{
	const char *value = str_after(argument, "iommu.passthrough="), *mode = NULL;
	bool on;

	if (value)
		return (boolean_parse(value, &on) && on) || str_in_any_case(value, WORDS("y")) ? "pt" : "nopt";
	VEC_EACH(option, str_split(str_after(argument, "iommu="), ","))
		if (str_in(option, WORDS("pt", "nopt")))
			mode = option;
	return mode;
}

/* Whether `other` cancels the effect of `argument`. */
static bool is_outdone(const char *argument, const char *other, bool other_is_later)
{
	const char *mode = cmdline_passthrough(argument), *other_mode = mode ? cmdline_passthrough(other) : NULL;
	const char *count = str_after(argument, "nr_cpus="), *other_count = str_after(other, "nr_cpus=");

	if (streq(other, "iommu=off") && (mode || streq(argument, "intel_iommu=on")))
		return true;
	if (streq(other, "amd_iommu=off"))
		return str_after(argument, "amd_iommu=") && !streq(argument, other);
	if (streq(other, "intel_pstate=disable"))
		return str_in(argument, WORDS("intel_pstate=active", "intel_pstate=passive"));
	/* Two uses of iommu= are compared option by option, by the caller. */
	if (other_mode && !streq(str_until(argument, "="), str_until(other, "=")))
		return other_is_later && !streq(mode, other_mode);
	if (count && other_count)
		return number_or(other_count, UINT64_MAX) < number_or(count, 0);
	if (streq(argument, "lockdown=integrity"))
		return streq(other, "lockdown=confidentiality");
	if (streq(argument, "pcie_aspm=force"))
		return streq(other, "pcie_aspm=off");
	/* These have several subjects, such as crashkernel=SIZE and SIZE,high, and the last use of each wins. */
	return other_is_later &&
	       str_matches(argument, WORDS("crashkernel=*", "intel_pstate=active", "intel_pstate=passive")) &&
	       streq(cmdline_subject(argument), cmdline_subject(other));
}

static struct strv without_first_count(struct strv arguments)
{
	struct strv rest = { 0 };
	size_t counts = 0;

	VEC_EACH(argument, arguments)
		if (!streq(str_until(argument, "="), "hugepages") || ++counts > 1)
			VEC_PUSH(rest, argument);
	return rest;
}

struct strv cmdline_heeded(struct strv arguments, uint64_t usual_page_bytes)
{
	struct huge_pages pages = { .final_default_size = size_format(
					    cmdline_default_page_bytes(strv_join(arguments, " "), usual_page_bytes)) };
	struct map isolation = { 0 };
	struct strv heeded = { 0 };

	for (size_t i = 0; i < arguments.n; i++) {
		const char *argument = arguments.at[i], *name = str_until(argument, "=");
		bool heeds = true;

		if (str_in(name, WORDS("hugepages", "hugepagesz", "default_hugepagesz")))
			heeds = heeds_huge_pages(&pages, name, str_or(cmdline_value(argument), ""));
		else if (str_in(name, WORDS("isolcpus", "nohz_full")))
			heeds = heeds_isolation(&isolation, argument);
		else if (str_in(name, WORDS("iommu", "iommu.passthrough", "intel_iommu", "amd_iommu", "intel_pstate",
					    "nr_cpus", "lockdown", "pcie_aspm", "crashkernel")))
			for (size_t j = 0; j < arguments.n && heeds; j++)
				heeds = !is_outdone(argument, arguments.at[j], j > i);
		if (heeds)
			VEC_PUSH(heeded, argument);
	}
	return pages.first_count_overwritten ? without_first_count(heeded) : heeded;
}

bool cmdline_interferes(struct strv arguments, const char *argument)
{
	VEC_EACH(wanted, arguments)
		if (is_outdone(wanted, argument, true))
			return true;
	return false;
}

/* "512", or "0:256,1:256" for each node. */
static void add_counts(struct reservations *all, uint64_t page_bytes, const char *counts)
{
	VEC_EACH(part, str_split(counts, ",")) {
		const char *colon = strchr(part, ':');
		int node = colon ? (int)MIN(number_or(str_until(part, ":"), 0), CPUSET_MAX) : -1;

		VEC_PUSH(*all, { page_bytes, strtoull(colon ? colon + 1 : part, NULL, 10), node });
	}
}

struct reservations cmdline_huge_pages(const char *cmdline, uint64_t usual_page_bytes)
{
	uint64_t page_bytes = cmdline_default_page_bytes(cmdline, usual_page_bytes);
	struct reservations all = { 0 };

	VEC_EACH(argument, cmdline_heeded(cmdline_split(cmdline), usual_page_bytes)) {
		const char *size =
			str_or(str_after(argument, "hugepagesz="), str_after(argument, "default_hugepagesz="));

		if (size) {
			page_bytes = bytes_of(size);
			VEC_PUSH(all, { page_bytes, 0, -1 });
		} else if (str_after(argument, "hugepages=")) {
			add_counts(&all, page_bytes, str_after(argument, "hugepages="));
		}
	}
	return all;
}

/*
 * Adds one part of a CPU list, read as lib/bitmap.c does: "3", "2-N", "all", or "0-15:2/4" for the first two of every
 * four. Returns false if the kernel would reject the part.
 */
static bool add_range(const char *part, unsigned last_cpu, struct cpuset *cpus)
{
	const char *plain = strv_join(str_split(str_fmt(" %s ", part), "N"), number_format(last_cpu));
	const char *range = str_trim(str_until(plain, ":")), *pattern = strchr(plain, ':');
	struct strv groups = str_split(pattern ? pattern + 1 : "1/1", "/ ");
	uint64_t used = groups.n == 2 ? number_or(groups.at[0], UINT64_MAX) : 1,
		 size = groups.n == 2 ? number_or(groups.at[1], 0) : 0;
	struct cpuset whole;

	if (size == 0 || used > size ||
	    !cpuset_parse_list(strcasecmp(range, "all") == 0 ? str_fmt("0-%u", last_cpu) : range, &whole))
		return false;
	CPUSET_FOREACH(cpu, whole)
		if ((uint64_t)(cpu - cpuset_next(whole, 0)) % size < used)
			cpuset_add(cpus, (unsigned)cpu);
	return cpuset_next(whole, (int)last_cpu + 1) < 0;
}

bool cmdline_isolated(const char *cmdline, const char *kind, unsigned last_cpu, struct cpuset *ret)
{
	*ret = (struct cpuset){ 0 };
	VEC_EACH(argument, cmdline_heeded(cmdline_split(cmdline), USUAL_PAGE_AT_4K)) {
		const char *list;
		struct strv kinds = isolation_of(argument, &list), parts = str_split(list, ",");

		VEC_EACH(part, parts)
			if (!add_range(part, last_cpu, strv_contains(kinds, kind) ? ret : &(struct cpuset){ 0 }))
				return false;
	}
	return true;
}

const char *cmdline_console(const char *argument)
{
	const char *device = str_until(str_or(str_after(argument, "console="), ""), ",");

	return str_matches(device, WORDS("tty*[0-9]", "hvc[0-9]*", "lp[0-9]*")) ? device : NULL;
}

const char *cmdline_console_before(const char *cmdline, const char *argument)
{
	const char *device = cmdline_console(argument);

	VEC_EACH(other, cmdline_split(device ? cmdline : "")) {
		const char *first = cmdline_console(other);

		if (first && streq(str_until(first, DIGITS), str_until(device, DIGITS)))
			return streq(first, device) ? NULL : other;
	}
	return NULL;
}
