#include <limits.h>

#include "resources/file.h"
#include "settings/advice.h"

const struct setting memory_settings[] = {
	{
		.key.pattern = "memory.thp",
		.key.type = &type_choice,
		.key.choices = WORDS("always", "madvise", "never"),
		.key.help = "Transparent huge pages: for all anonymous memory, only where a program asks with "
			    "madvise(), or never.",
		.key.risk = "With always, processes can use more memory. The kernel recomputes vm.min_free_kbytes when "
			    "this changes.",
		.phase = PHASE_MAIN,
		.expand = expand_file,
		.path = THP_DIR "/enabled",
	},
	{
		.key.pattern = "memory.thp_defrag",
		.key.type = &type_choice,
		.key.choices = WORDS("always", "defer", "defer+madvise", "madvise", "never"),
		.key.help = "Whether a page fault waits for the kernel to compact memory when no huge page is free.",
		.key.risk = "With always, any page fault can stall.",
		.phase = PHASE_MAIN,
		.expand = expand_file,
		.path = THP_DIR "/defrag",
	},
	{
		.key.pattern = "memory.numa_balancing",
		.key.type = &type_boolean,
		.key.help = "Automatic NUMA balancing, which unmaps pages to learn who uses them and then moves them.",
		.key.risk = "When it is off, a process that is not pinned may keep running far from its memory.",
		.phase = PHASE_MAIN,
		.expand = expand_file,
		.path = SYSCTL_DIR "/kernel/numa_balancing",
	},
	{
		.key.pattern = "memory.max_map_count",
		.key.type = &type_number,
		.key.least = 1,
		.key.most = INT_MAX,
		.key.discourage = discourage_exact_map_count,
		.key.help = "The most memory mappings that a process may have. Give it as {min: N}.",
		.key.risk = "An exact value lowers it on distributions that ship 1048576.",
		.phase = PHASE_MAIN,
		.expand = expand_file,
		.path = SYSCTL_DIR "/vm/max_map_count",
	},
	{},
};
