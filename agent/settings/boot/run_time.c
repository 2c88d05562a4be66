/*
 * Finds boot arguments that another setting of the profile would undo on the running host. One of the two would then be
 * drift for ever.
 */
#include <fnmatch.h>
#include <inttypes.h>

#include "host/boot/cmdline.h"
#include "host/cpu/cpus.h"
#include "host/system/facts.h"
#include "host/system/usage.h"
#include "resources/boot/boot.h"
#include "resources/file/rules.h"
#include "settings/setting.h"
#include "util/number.h"

/* A need is a value that a kernel file or a setting must keep, for a boot argument to stay in effect. */
struct need {
	const char *subject; /* a kernel file, or a typed setting that is not just one file */
	struct constraint value;
	bool is_parameter; /* the file is a module's parameter, which may read back a word as a number */
};

VEC_NAMED(needs, struct need);

static void add_first_values(struct needs *needs, const char *argument)
{
	struct first_value first = first_value_of(argument);
	const char *name = str_until(argument, "="), *parameter = strchr(name, '.');

	if (first.path && strchr(first.path, '*')) {
		/*
		 * The argument loses all effect only to a setting that covers every CPU. So the need is put on CPU
		 * 8191, the last possible one, which no narrower setting reaches.
		 */
		FOREACH_WORD(dir, WORDS("cpufreq/policy8191", "cpu8191/cpufreq"))
			VEC_PUSH(*needs, { str_fmt(CPU_DIR "/%s/%s", dir, path_base(first.path)), first.value });
	} else if (first.path) {
		VEC_PUSH(*needs, { first.path, first.value });
		if (file_partner(first.path) && !constraint_holds(&first.value, "0"))
			VEC_PUSH(*needs, { file_partner(first.path), constraint_exact("0") });
	} else if (parameter) {
		VEC_PUSH(*needs, { str_fmt("/sys/module/%s/parameters/%s", str_until(name, "."), parameter + 1),
				   constraint_exact(str_or(cmdline_value(argument), "1")), true });
	}
}

uint64_t settings_default_huge_page(struct host *host, const struct profile *profile)
{
	uint64_t bytes = host_has(host, HAS_BOOTED) ? memory_field(host, "Hugepagesize") : 0;

	VEC_EACH(entry, profile->entries)
		if (str_in(entry->setting, WORDS(BOOT_ARGUMENTS, BOOT_CHECK)))
			bytes = cmdline_default_page_bytes(entry->name, bytes);
	return bytes ? bytes : facts_usual_huge_page(host);
}

static void add_huge_pages(struct needs *needs, const char *text, uint64_t default_bytes)
{
	struct reservations all = cmdline_huge_pages(text, default_bytes);

	VEC_FOREACH(pool, all) {
		const char *file = str_fmt("hugepages/hugepages-%" PRIu64 "kB/nr_hugepages", pool->page_bytes / 1024);
		struct constraint total = { 0 };
		uint64_t pages = 0;

		VEC_FOREACH(other, all)
			pages += other->page_bytes == pool->page_bytes ? other->pages : 0;
		total.min = number_format(pages);
		VEC_PUSH(*needs, { str_fmt("memory.hugepages.%s", size_format(pool->page_bytes)), total });
		VEC_PUSH(*needs, { str_fmt("/sys/kernel/mm/%s", file), total });
		if (pool->page_bytes == default_bytes)
			VEC_PUSH(*needs, { SYSCTL_DIR "/vm/nr_hugepages", total });
		if (pool->node >= 0)
			VEC_PUSH(*needs, { str_fmt(NODE_DIR "/node%d/%s", pool->node, file),
					   { .min = number_format(pool->pages) } });
	}
}

static struct needs needs_of(struct host *host, const struct profile *profile, const char *text)
{
	struct needs needs = { 0 };

	VEC_EACH(argument, cmdline_split(text))
		add_first_values(&needs, argument);
	if (cmdline_options(text, "hugepages").n > 0)
		add_huge_pages(&needs, text, settings_default_huge_page(host, profile));
	/*
	 * Only module_blacklist bars a module. Under modprobe.blacklist it can still be loaded by name, which is how
	 * AMD has amdgpu loaded late.
	 */
	VEC_EACH(module, cmdline_options(text, "module_blacklist"))
		VEC_PUSH(needs, { str_fmt("modules.%s", module), constraint_exact("unloaded") });
	return needs;
}

/* Whether the entry sets the subject of a need. */
static bool reaches(const struct profile *profile, const struct entry *entry, const char *subject)
{
	const char *file = setting_file(entry);

	if (str_in(entry->key->pattern, WORDS("memory.hugepages.*", "modules.*")))
		return streq(str_after(subject, str_until(entry->key->pattern, "*")), entry->name);
	/* The glob of a typed setting may stand for several directories. */
	if (!file || fnmatch(file, subject, entry->key->name ? FNM_PATHNAME : 0) != 0)
		return false;
	VEC_EACH(other, profile->entries)
		if (other->excluded && entry->key->excludable && !streq(file, subject) &&
		    fnmatch(other->name, subject, FNM_PATHNAME) == 0)
			return false;
	return true;
}

static const char *in_one_spelling(const char *value, UNUSED const void *context)
{
	return str_or(parameter_number(value), value);
}

static bool contradicts(const struct need *need, const struct constraint *constraint)
{
	struct constraint needed = constraint_map(&need->value, in_one_spelling, NULL);
	struct constraint asked = constraint_map(constraint, in_one_spelling, NULL);

	if (need->is_parameter &&
	    value_is_numbers(needed.one_of.at[0]) != (asked.one_of.n == 0 || value_is_numbers(asked.one_of.at[0])))
		return false;
	return !constraints_meet(&needed, &asked);
}

static bool undoes(const struct profile *profile, const struct entry *entry, const struct need *need)
{
	MEM_SCRATCH();

	/* Two arguments may give one file its first value, as pcie_aspm=off and pcie_aspm.policy do. */
	VEC_EACH(argument, cmdline_split(streq(entry->setting, BOOT_ARGUMENTS) ? entry->name : "")) {
		struct first_value first = first_value_of(argument);

		if (streq(first.path, need->subject) && contradicts(need, &first.value))
			return true;
	}
	return reaches(profile, entry, need->subject) && contradicts(need, &entry->constraint);
}

struct conflict run_time_conflict(struct host *host, const struct profile *profile, const struct entry *entry,
				  const char *text)
{
	VEC_FOREACH(need, needs_of(host, profile, text))
		VEC_EACH(other, profile->entries)
			if (!other->undecided && undoes(profile, other, need))
				return (struct conflict){ entry, other, "that setting would undo the boot argument" };
	return (struct conflict){ 0 };
}
