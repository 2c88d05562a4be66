/* Refuses command lines that might not boot. The line is judged as a whole, so one refusal stops every wish. */
#include <inttypes.h>

#include "host/boot/cmdline.h"
#include "host/boot/try_line.h"
#include "host/cpu/cpus.h"
#include "host/system/facts.h"
#include "resources/boot/boot.h"
#include "resources/file/file.h"
#include "resources/file/rules.h"
#include "util/number.h"

/* The kernel passes arguments that it does not know to init, and panics past 32 variables or 32 words. */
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
		/* GRUB's blscfg expands variables even between quotes, and only some releases have an escape. */
		if (entry->is_bls && strchr(wish->text, '$'))
			return str_fmt("GRUB would take a part of %s for a variable, since it stands in a BLS entry",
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
	size_t length = strlen(cmdline) + entry->overhead + TRY_MAX_LENGTH;
	const char *found;

	if (has_open_quote(cmdline))
		return str_fmt("the line at %s would have a quote that is not closed", entry->place);
	if (wishes.n > 0 && length > MAX_CMDLINE)
		return str_fmt("the line at %s would have %zu bytes with the arguments that are added for the boot "
			       "that tries it, and the kernel takes %d",
			       entry->place, length, MAX_CMDLINE);
	VEC_FOREACH(wish, wishes) {
		if (wish_holds(wish, cmdline, &found) || wish_is_overruled(wish, entry->ending))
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
			return str_fmt("that makes more than %d boot arguments, and the kernel panics at too many that "
				       "it does not know",
				       MAX_UNKNOWN);
	return NULL;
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
			return str_fmt("the kernel would ignore that list of CPUs: it is not a valid list, or goes "
				       "past CPU %u",
				       last);
		left = cpuset_minus(left, isolated);
	}
	return cpuset_is_empty(left) ? "that would isolate every CPU; leave some for the system" : NULL;
}

const char *boot_guard_line(struct host *host, const struct planned_line *line, struct wishes wishes)
{
	const char *asked = wishes_line(wishes), *why = guard_spelling(line->entry, wishes);

	if (!why)
		why = line_problem(line->entry, line->cmdline, wishes);
	if (!why)
		why = boot_guard_root(host, line);
	if (!why)
		why = boot_guard_memory(host, asked, line);
	return why ? why : guard_isolation(host, asked, line->cmdline);
}

const char *boot_guard_sysctls(const char *text)
{
	VEC_EACH(argument, cmdline_split(text)) {
		const char *path = cmdline_sysctl(argument), *name = str_until(argument, "="), *why;
		struct constraint value;

		if (!path)
			continue;
		value = first_value_of(argument).value;
		why = file_forbids(path, &value);
		if (why)
			return str_fmt("%s: %s, so hosttune does not write it", name, why);
		why = file_misreads(path, value.one_of.at[0]);
		if (why)
			return str_fmt("%s: %s", name, why);
	}
	return NULL;
}

/* Judges the sysctls against the host's present load, which the next boot is assumed to have too. */
static const char *guard_sysctls_here(struct host *host, const char *text)
{
	VEC_EACH(argument, cmdline_split(text)) {
		struct resource file = file_resource(cmdline_sysctl(argument));
		const char *value, *why;

		if (!file.id)
			continue;
		value = str_trim(cmdline_value(argument));
		why = str_or(file_harms_any_boot(host, file.id, value),
			     file_kind.guard(host, &file, value, (struct changes){ 0 }));
		if (why)
			return str_fmt("%s: %s", str_until(argument, "="), why);
	}
	return NULL;
}

const char *boot_cannot_write(const struct loader *loader)
{
	return str_fmt("hosttune cannot write %s; %s", loader->name, loader->advice);
}

static const char *guard_all(struct host *host, struct wishes wishes, struct wishes coming)
{
	const struct boot_plan *plan;
	const char *asked, *why;

	VEC_FOREACH(next, coming) {
		if (boot_loader(host)->kind == LOADER_OTHER && !wish_is_for_module(next))
			return boot_cannot_write(boot_loader(host));
		wish_fit(next, host);
	}
	wishes = wishes_with_all(wishes, coming);
	plan = boot_plan(host, wishes);
	asked = wishes_line(wishes);
	why = str_or(plan->problem, boot_guard_blacklist(host, asked, plan));
	if (!why)
		why = str_or(boot_guard_sysctls(wishes_line(coming)), guard_sysctls_here(host, wishes_line(coming)));
	VEC_FOREACH(line, plan->lines)
		if (!why)
			why = boot_guard_line(host, line, wishes);
	return why ? why : guard_count(asked);
}

static struct wishes coming_wishes(struct changes changes)
{
	struct wishes coming = { 0 };
	struct wish next;

	VEC_FOREACH(change, changes)
		if (change->resource.kind == &boot_kind && wish_parse(change->state, &next))
			VEC_PUSH(coming, next);
	return coming;
}

/* Returns the cache key for boot_guard(). It stays the same as the changes move into the draft one by one. */
static const char *key_of(struct wishes wishes, struct changes changes)
{
	struct wishes coming = coming_wishes(changes);
	struct strv states = { 0 };

	VEC_FOREACH(next, coming)
		VEC_PUSH(states, wish_format(next));
	VEC_FOREACH(wish, wishes)
		if (!wishes_find(coming, wish->id))
			VEC_PUSH(states, wish_format(wish));
	strv_sort(states);
	return strv_join(states, "\n");
}

static bool is_guarded(const struct boot_view *view, struct wishes wishes, struct changes changes)
{
	MEM_SCRATCH();

	return streq(key_of(wishes, changes), view->guarded);
}

/* Each write of a run asks the same question, so the answer is cached. */
const char *boot_guard(struct host *host, UNUSED const struct resource *resource, UNUSED const char *state,
		       struct changes changes)
{
	struct wishes wishes = boot_wishes(host);
	struct boot_view *view = boot_view(host);

	if (!is_guarded(view, wishes, changes)) {
		view->refusal = guard_all(host, wishes, coming_wishes(changes));
		view->guarded = key_of(wishes, changes);
	}
	return view->refusal ? str_fmt("%s; so no boot setting is written", view->refusal) : NULL;
}
