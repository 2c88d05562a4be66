/* What would leave a host that does not boot. The line is judged as a whole, so one refusal stops every wish. */
#include <inttypes.h>

#include "host/boot/cmdline.h"
#include "host/boot/grub.h"
#include "host/boot/root_disk.h"
#include "host/cpu/cpus.h"
#include "host/system/facts.h"
#include "host/system/usage.h"
#include "resources/boot/boot.h"
#include "resources/file/rules.h"
#include "util/number.h"

#define GIB ((uint64_t)1 << 30)
/* The kernel panics past 32 variables or words for init, which is where an argument goes that it does not know. */
#define MAX_UNKNOWN 28

static const char *guard_spelling(const struct boot_entry *entry, struct wishes wishes)
{
	if (entry->is_bls && entry->variables && strchr(entry->options, '\n'))
		return str_fmt("GRUB reads only the first line of options in %s; join them", entry->path);
	VEC_FOREACH(wish, wishes) {
		if (!entry->variables || wish_forbids(wish))
			continue;
		if (strchr(wish->text, '"'))
			return str_fmt("GRUB would not pass on the quotes in %s as they are typed", wish->text);
		/* What its blscfg command expands, and how to escape that, differs from one release to the next. */
		if (entry->is_bls && !str_only(wish->text, GRUB_PLAIN " !*?[]~"))
			return str_fmt("GRUB runs a BLS entry's options as script, so %s would not reach the kernel as "
				       "it is typed",
				       wish->text);
	}
	return NULL;
}

static bool has_open_quote(const char *text)
{
	bool is_open = false;

	for (; *text; text++)
		is_open ^= *text == '"';
	return is_open;
}

static const char *line_problem(const struct boot_entry *entry, const char *cmdline, struct wishes wishes)
{
	size_t length = strlen(cmdline) + entry->overhead;
	const char *found;

	if (has_open_quote(cmdline))
		return str_fmt("the line at %s would have a quote that is not closed", entry->place);
	if (wishes.n > 0 && length > MAX_CMDLINE)
		return str_fmt("the line at %s would have %zu bytes, and the kernel takes %d", entry->place, length,
			       MAX_CMDLINE);
	VEC_FOREACH(wish, wishes) {
		if (wish_holds(wish, cmdline, &found))
			continue;
		if (wish_forbids(wish))
			return str_fmt("%s would still have %s, from a variable or with other options; take it out "
				       "where it is set",
				       entry->place, found);
		return str_fmt("%s would not have %s in effect%s%s", entry->place, wish->text, found ? ": it has " : "",
			       str_or(found, ""));
	}
	return NULL;
}

static const char *guard_count(const char *asked)
{
	size_t counts[2] = { 0 };

	VEC_EACH(argument, cmdline_split(asked))
		if (!strchr(str_until(argument, "="), '.') && ++counts[!strchr(argument, '=')] > MAX_UNKNOWN)
			return str_fmt("more than %d such arguments stop the kernel, if it does not know them",
				       MAX_UNKNOWN);
	return NULL;
}

/* What a host needs to start and be logged in to. */
static uint64_t least_memory(uint64_t total)
{
	return MAX(2 * memory_margin(total), MIN(GIB, total / 2));
}

static const char *guard_memory(const char *where, uint64_t taken, uint64_t total)
{
	if (total == 0 || taken <= total - MIN(total, least_memory(total)))
		return NULL;
	return str_fmt("huge pages would take %" PRIu64 " of the %" PRIu64 " MiB of %s, and %" PRIu64 " must stay",
		       taken >> 20, total >> 20, where, least_memory(total) >> 20);
}

static uint64_t bytes_reserved(struct reservations all, int node)
{
	uint64_t sum = 0, bytes;

	VEC_FOREACH(pool, all)
		if ((node < 0 || pool->node == node) &&
		    (__builtin_mul_overflow(pool->page_bytes, pool->pages, &bytes) ||
		     __builtin_add_overflow(sum, bytes, &sum)))
			return UINT64_MAX;
	return sum;
}

static const char *guard_page_sizes(struct host *host, const char *asked, const char *cmdline)
{
	uint64_t usual = memory_usual_huge_page(host);
	struct reservations own = cmdline_huge_pages(asked, usual), all = cmdline_huge_pages(cmdline, usual);
	struct strv offered = host_has(host, HAS_BOOTED) ? memory_huge_page_sizes(host) : (struct strv){ 0 };

	VEC_FOREACH(pool, own) {
		bool keeps_size = pool->pages == 0 || cmdline_options(cmdline, "default_hugepagesz").n > 0;

		if (host_has(host, HAS_BOOTED) && !strv_contains(offered, size_format(pool->page_bytes)))
			return str_fmt("this kernel has no huge pages of %s%s%s", size_format(pool->page_bytes),
				       offered.n ? "; it offers " : "", strv_join(offered, ", "));
		if (host_has(host, HAS_BOOTED) && pool->node >= 0 && !nodes_find(host, pool->node))
			return str_fmt("huge pages are asked of node %d, which this host lacks", pool->node);
		VEC_FOREACH(other, all)
			keeps_size |= other->page_bytes == pool->page_bytes && other->pages == pool->pages;
		if (!keeps_size)
			return "hugepages= would count pages of the size that stands before it; give the size too, as "
			       "in \"hugepagesz=2M hugepages=512\"";
	}
	return NULL;
}

static const char *guard_huge_pages(struct host *host, const char *asked, const char *before, const char *cmdline)
{
	struct reservations all = cmdline_huge_pages(cmdline, memory_usual_huge_page(host));
	struct strv limits = cmdline_options(cmdline, "mem");
	struct nodes nodes = nodes_list(host);
	uint64_t total = facts_memory_bytes(host), bytes;
	const char *why;

	if (limits.n > 0 && size_parse(limits.at[limits.n - 1], &bytes, NULL)) {
		if (cmdline_options(asked, "mem").n > 0 && bytes < GIB)
			return "mem= would leave less than 1G";
		total = total ? MIN(total, bytes) : bytes;
	}
	/* Taking an argument out can give a count another size. */
	if (!strstr(asked, "hugepages") && cmdline_options(asked, "mem").n == 0 &&
	    bytes_reserved(all, -1) <= bytes_reserved(cmdline_huge_pages(before, memory_usual_huge_page(host)), -1))
		return NULL;
	why = str_or(guard_page_sizes(host, asked, cmdline), guard_memory("this host", bytes_reserved(all, -1), total));
	VEC_FOREACH(node, nodes)
		if (!why && meminfo_bytes(host, node->dir, "MemTotal", &bytes))
			why = guard_memory(path_base(node->dir), bytes_reserved(all, (int)node->id), bytes);
	return why;
}

static const char *guard_isolation(struct host *host, const char *asked, const char *cmdline)
{
	bool is_known = host_has(host, HAS_BOOTED) && !cpuset_is_empty(cpus_online(host));
	unsigned last = is_known ? cpus_last_possible(host) : CPUSET_MAX;
	struct cpuset left = cpus_online(host), isolated;

	if (!str_matches(asked, WORDS("*isolcpus=*", "*nohz_full=*", "*maxcpus=*", "*nr_cpus=*")))
		return NULL;
	if (!is_known)
		cpuset_parse_list(str_fmt("0-%" PRIu64, number_or(facts_get(host, "cpus"), CPUSET_MAX + 1) - 1), &left);
	FOREACH_WORD(name, WORDS("maxcpus", "nr_cpus")) {
		struct strv counts = cmdline_options(cmdline, name);
		uint64_t count = counts.n ? MAX(number_or(counts.at[counts.n - 1], 0), 1) : UINT64_MAX;

		if (count <= CPUSET_MAX && cpuset_parse_list(str_fmt("0-%" PRIu64, count - 1), &isolated))
			left = cpuset_and(left, isolated);
	}
	FOREACH_WORD(kind, WORDS("domain", "nohz")) {
		if (!cmdline_isolated(cmdline, kind, last, &isolated))
			return str_fmt("the kernel would ignore that list of CPUs: it is not one, or goes past CPU %u",
				       last);
		left = cpuset_minus(left, isolated);
	}
	return cpuset_is_empty(left) ? "that would isolate every CPU; leave some for the system" : NULL;
}

static const char *guard_root_disk(struct host *host, const char *asked)
{
	FOREACH_WORD(list, WORDS("modprobe.blacklist", "module_blacklist", "rdblacklist")) {
		struct strv names = cmdline_options(asked, list), needed = names.n ? root_disk_modules(host) : names;

		VEC_EACH(name, names)
			if (strv_contains(needed, str_replace_char(name, '-', '_')))
				return str_fmt("the root disk may need the module %s, so it must not be blacklisted",
					       name);
	}
	return NULL;
}

const char *boot_guard_line(struct host *host, const struct planned_line *line, struct wishes wishes)
{
	const char *asked = wishes_line(wishes), *why = guard_spelling(line->entry, wishes);

	if (!why)
		why = line_problem(line->entry, line->cmdline, wishes);
	if (!why && !streq(strv_join(boot_vital_arguments(line->before), " "),
			   strv_join(boot_vital_arguments(line->cmdline), " ")))
		why = str_fmt("%s would no longer start the same root", line->entry->place);
	if (!why)
		why = guard_huge_pages(host, asked, line->before, line->cmdline);
	return why ? why : guard_isolation(host, asked, line->cmdline);
}

const char *boot_guard_sysctls(const char *text)
{
	VEC_EACH(argument, cmdline_split(text)) {
		struct first_value first = first_value_of(argument);
		const char *name = str_until(argument, "="), *why;

		if (!str_after(name, "sysctl.") || !first.path)
			continue;
		why = file_forbids(first.path, &first.value);
		if (why)
			return str_fmt("%s: %s, so hosttune does not write it", name, why);
		why = file_misreads(first.path, first.value.one_of.at[0]);
		if (why)
			return str_fmt("%s: %s", name, why);
	}
	return NULL;
}

static const char *guard_all(struct host *host, struct wishes wishes, struct wishes coming)
{
	const struct boot_plan *plan;
	const char *asked, *why;

	VEC_FOREACH(next, coming)
		wishes = wishes_with(wishes, next->id, next);
	plan = boot_plan(host, wishes);
	asked = wishes_line(wishes);
	why = str_or(plan->problem, guard_root_disk(host, asked));
	VEC_FOREACH(line, plan->lines)
		if (!why)
			why = boot_guard_line(host, line, wishes);
	return why ? why : str_or(guard_count(asked), boot_guard_sysctls(wishes_line(coming)));
}

/* Each write of a run asks, so the answer is kept under a key that is the same whatever is in the draft already. */
const char *boot_guard(struct host *host, UNUSED const struct resource *resource, UNUSED const char *state,
		       struct changes changes)
{
	struct wishes wishes = boot_wishes(host), coming = { 0 };
	struct boot_view *view = boot_view(host);
	struct strv states = { 0 };
	struct wish next;

	VEC_FOREACH(change, changes) {
		if (change->resource.kind != &boot_kind || !wish_parse(change->state, &next))
			continue;
		VEC_PUSH(coming, next);
		VEC_PUSH(states, wish_format(&next));
	}
	VEC_FOREACH(wish, wishes)
		if (!wishes_find(coming, wish->id))
			VEC_PUSH(states, wish_format(wish));
	strv_sort(states);
	if (!streq(strv_join(states, "\n"), view->guarded)) {
		view->refusal = guard_all(host, wishes, coming);
		view->guarded = strv_join(states, "\n");
	}
	return view->refusal ? str_fmt("%s; so no boot setting is written", view->refusal) : NULL;
}
