/*
 * For most boot arguments the last use wins. These are the ones where the kernel ignores a use because of another:
 * see mm/hugetlb.c, kernel/sched/isolation.c, arch/x86/kernel/pci-dma.c and the drivers that take the others.
 */
#include <ctype.h>

#include "host/boot/cmdline.h"
#include "util/cpuset.h"
#include "util/map.h"
#include "util/number.h"

/* What the kernel has made of the huge page arguments so far. Sizes are as size_format() spells them. */
struct huge_pages {
	const char *default_size, *current_size;
	const char *final_default_size; /* by the whole line */
	struct map sizes, counted;
	bool last_size_ignored;
	bool first_count_overwritten;
};

static const char *page_size(const char *text)
{
	uint64_t bytes;
	bool bare;

	return size_parse(text, &bytes, &bare) ? size_format(bytes) : text;
}

static const char *default_page_size(struct strv arguments)
{
	VEC_EACH(argument, arguments)
		if (str_after(argument, "default_hugepagesz="))
			return page_size(str_after(argument, "default_hugepagesz="));
	return "2M";
}

/* Each size, and its count, is taken once. A count belongs to the size before it, and is ignored with that. */
static bool heeds_huge_pages(struct huge_pages *pages, const char *name, const char *value)
{
	const char *size = page_size(value);
	bool ignored;

	if (streq(name, "hugepages")) {
		/* A count that comes before any size is for the default size, and beats a later one for that. */
		size = str_or(pages->current_size, "default");
		ignored = pages->last_size_ignored || !map_add(&pages->counted, size) ||
			  (!pages->default_size && streq(size, pages->final_default_size) &&
			   map_get(&pages->counted, "default"));
		/* But default_hugepagesz= takes that count over, and then one that follows it wins. */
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

/* "isolcpus=nohz,domain,2-5": each kind of isolation keeps its first CPUs, and a use that contradicts one is dropped.
 */
static bool heeds_isolation(struct map *cpus_by_kind, const char *name, const char *value)
{
	struct strv kinds = { 0 };
	struct cpuset cpus;

	for (; isalpha((unsigned char)*value) && strchr(value, ','); value = strchr(value, ',') + 1)
		VEC_PUSH(kinds, str_until(value, ","));
	if (kinds.n == 0)
		VEC_PUSH(kinds, streq(name, "nohz_full") ? "nohz" : "domain");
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
	struct strv options = str_split(str_or(str_after(argument, "iommu="), ""), ",");
	const char *value = str_after(argument, "iommu.passthrough="), *mode = NULL;
	bool on;

	if (value)
		return (boolean_parse(value, &on) && on) || str_in_any_case(value, WORDS("y")) ? "pt" : "nopt";
	VEC_EACH(option, options)
		if (str_in(option, WORDS("pt", "nopt")))
			mode = option;
	return mode;
}

/* crashkernel=SIZE, SIZE,high and SIZE,low are three arguments. */
static const char *crash_kernel_kind(const char *argument)
{
	if (!str_after(argument, "crashkernel="))
		return NULL;
	return str_ends_with(argument, ",high") ? "high" : str_ends_with(argument, ",low") ? "low" : "plain";
}

/* Whether the other argument, which comes after it or before, takes this one's effect away. */
static bool is_outdone(const char *argument, const char *other, bool other_is_later)
{
	const char *mode = cmdline_passthrough(argument), *other_mode = mode ? cmdline_passthrough(other) : NULL;
	const char *count = str_after(argument, "nr_cpus="), *other_count = str_after(other, "nr_cpus=");

	if (streq(other, "iommu=off") && (mode || streq(argument, "intel_iommu=on")))
		return true;
	if (streq(other, "amd_iommu=off"))
		return str_after(argument, "amd_iommu=") && !streq(argument, other);
	if (str_in(argument, WORDS("intel_pstate=active", "intel_pstate=passive")) && !streq(argument, other))
		return streq(other, "intel_pstate=disable") ||
		       (other_is_later && str_in(other, WORDS("intel_pstate=active", "intel_pstate=passive")));
	/* Two uses of iommu= are compared option by option, by the caller. */
	if (other_mode && !streq(str_until(argument, "="), str_until(other, "=")))
		return other_is_later && !streq(mode, other_mode);
	if (count && other_count)
		return number_or(other_count, UINT64_MAX) < number_or(count, 0);
	if (streq(argument, "lockdown=integrity"))
		return streq(other, "lockdown=confidentiality");
	if (streq(argument, "pcie_aspm=force"))
		return streq(other, "pcie_aspm=off");
	return other_is_later && crash_kernel_kind(argument) &&
	       streq(crash_kernel_kind(argument), crash_kernel_kind(other));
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

struct strv cmdline_heeded(struct strv arguments)
{
	struct huge_pages pages = { .final_default_size = default_page_size(arguments) };
	struct map isolation = { 0 };
	struct strv heeded = { 0 };

	for (size_t i = 0; i < arguments.n; i++) {
		const char *argument = arguments.at[i], *name = str_until(argument, "=");
		const char *value = str_or(cmdline_value(argument), "");
		bool heeds = true;

		if (str_in(name, WORDS("hugepages", "hugepagesz", "default_hugepagesz")))
			heeds = heeds_huge_pages(&pages, name, value);
		else if (str_in(name, WORDS("isolcpus", "nohz_full")))
			heeds = heeds_isolation(&isolation, name, value);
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
