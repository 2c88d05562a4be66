/* The settings for transparent huge pages, NUMA balancing and the number of mappings. */
#include <fnmatch.h>
#include <limits.h>

#include "host/fs/fs.h"
#include "resources/file/paths.h"
#include "settings/setting.h"
#include "util/number.h"

static bool profile_names_file(const struct profile *profile, const char *path)
{
	VEC_EACH(entry, profile->entries)
		if (entry->name && !entry->excluded && fnmatch(entry->name, path, FNM_PATHNAME) == 0)
			return true;
	return false;
}

/*
 * Whether the mode of one page size undoes the global mode that the entry wants. No size may use huge pages more freely
 * than the entry allows. Only the usual (PMD) size is also wrong if it uses them less.
 */
static bool size_overrides(struct expansion *expansion, const char *path, const char *mode)
{
	const struct constraint *wanted = &expansion->entry->constraint;
	uint64_t usual_kib;

	if (streq(mode, "inherit") || constraint_holds(wanted, mode) || profile_names_file(expansion->profile, path))
		return false;
	if (streq(mode, "always") || (streq(mode, "madvise") && !constraint_holds(wanted, "always")))
		return true;
	usual_kib = number_or(str_trim(str_or(fs_text(expansion->host, THP_DIR "/hpage_pmd_size"), "")), 0) / 1024;
	return strstr(path, str_fmt("-%skB/", number_format(usual_kib)));
}

/* Since Linux 6.8 each page size has a mode of its own, which wins over the global mode. */
static void expand_thp(struct expansion *expansion)
{
	expand_file(expansion);
	VEC_EACH(path, fs_glob(expansion->host, THP_DIR "/hugepages-*kB/enabled")) {
		const char *mode = fs_selected(str_or(fs_line(expansion->host, path), "inherit"));
		const char *size = path_base(path_dir(path));
		struct diagnosis diagnosis = MEND(EDIT, str_fmt("is %s, which overrides memory.thp", mode),
						  "set that to inherit under sysfs", path);

		if (size_overrides(expansion, path, mode))
			claim_finding(expansion, finding_fault(mode, str_fmt("%s overrides it", path), diagnosis), size)
				->enforce = false;
	}
}

const struct setting memory_settings[] = {
	{
		.key.pattern = "memory.thp",
		.key.type = &type_choice,
		.key.choices = WORDS("always", "madvise", "never"),
		.key.help = "Transparent huge pages: for all anonymous memory, only where a program asks with "
			    "madvise(), or never. A page size whose own mode overrides it is drift.",
		.key.risk = "With always, processes can use more memory. The kernel recomputes vm.min_free_kbytes when "
			    "this changes.",
		.expand = expand_thp,
		IF_UNSET(SLOWS),
		.path = THP_DIR "/enabled",
		SURVEY(FOUND, "always"),
		.reads = WORDS(THP_DIR "/enabled", THP_DIR "/hpage_pmd_size", THP_DIR "/hugepages-*/enabled"),
		.tuned = WORDS("vm.transparent_hugepage", "vm.transparent_hugepages"),
	},
	{
		.key.pattern = "memory.thp_defrag",
		.key.type = &type_choice,
		.key.choices = WORDS("always", "defer", "defer+madvise", "madvise", "never"),
		.key.help = "Whether a page fault waits for the kernel to compact memory when no huge page is free.",
		.key.risk = "With always, any page fault can stall.",
		.expand = expand_file,
		.path = THP_DIR "/defrag",
		IF_UNSET(SLOWS),
		SURVEY(FOUND, "always"),
		.tuned = WORDS("vm.transparent_hugepage.defrag"),
	},
	{
		.key.pattern = "memory.numa_balancing",
		.key.type = &type_boolean,
		.key.help = "Automatic NUMA balancing, which unmaps pages to learn who uses them and then moves them.",
		.key.risk = "When it is off, a process that is not pinned may keep running far from its memory.",
		.expand = expand_file,
		.path = SYSCTL_DIR "/kernel/numa_balancing",
		IF_UNSET(SLOWS),
		SURVEY(FOUND, "false"),
	},
	{
		.key.pattern = "memory.max_map_count",
		.key.type = &type_number,
		.key.least = 1,
		.key.most = INT_MAX,
		.key.refuse = refuse_forbidden,
		.key.discourage = discourage_file_value,
		.key.help = "The most memory mappings that a process may have. Give it as {min: N}.",
		.key.risk = "An exact value lowers it on distributions that ship 1048576.",
		.expand = expand_file,
		.path = SYSCTL_DIR "/vm/max_map_count",
		IF_UNSET(ADVICE),
		SURVEY(FLOOR, "1048576"),
	},
	{},
};
