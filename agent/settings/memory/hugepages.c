/* memory.hugepages.SIZE: a total number of huge pages, shared evenly among the NUMA nodes. */
#include <inttypes.h>

#include "host/cpu/cpus.h"
#include "host/system/usage.h"
#include "resources/file/file.h"
#include "settings/setting.h"
#include "util/number.h"

static const char *parse_page_size(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	uint64_t bytes;
	bool bare;

	*ret_cause = "use a page size such as 2M or 1G";
	return size_parse(text, &bytes, &bare) && !bare && bytes >= 4096 && (bytes & (bytes - 1)) == 0 ?
		       size_format(bytes) :
		       NULL;
}

static const struct name_type name_page_size = { "SIZE", parse_page_size, false };

/*
 * Returns the folders of the nodes that share the pages, or the single folder of a kernel without NUMA. Every node's
 * share depends on which nodes count, so the kernel's has_cpu and has_memory lists are preferred: they answer even if
 * one node's own files cannot be read.
 */
static struct strv find_pools(struct host *host)
{
	struct cpuset ids = { 0 }, with_memory;
	struct strv dirs = { 0 };
	uint64_t bytes;

	if (cpus_read(host, NODE_DIR, "has_memory", NULL, &with_memory) &&
	    cpus_read(host, NODE_DIR, "has_cpu", NULL, &ids)) {
		ids = cpuset_and(ids, with_memory);
	} else {
		struct nodes nodes = nodes_list(host);

		VEC_FOREACH(node, nodes)
			if (!cpuset_is_empty(node->cpus) &&
			    (!meminfo_bytes(host, node->dir, "MemTotal", &bytes) || bytes > 0))
				cpuset_add(&ids, node->id);
		if (nodes.n == 0)
			VEC_PUSH(dirs, "/sys/kernel/mm");
	}
	CPUSET_FOREACH(id, ids)
		VEC_PUSH(dirs, str_fmt(NODE_DIR "/node%d", id));
	return dirs;
}

/*
 * Returns one pool's share of the total; the first pools take the remainder. The context is an array of the pool's
 * index and the number of pools.
 */
static const char *share_of(const char *total, const void *context)
{
	const size_t *place = context;
	uint64_t pages = number_or(total, 0);

	return number_format(pages / place[1] + (place[0] < pages % place[1]));
}

static void expand_hugepages(struct expansion *expansion)
{
	struct strv pools = find_pools(expansion->host), sizes = memory_huge_page_sizes(expansion->host);
	uint64_t bytes = 0;

	if (host_has(expansion->host, HAS_FILES) && !strv_contains(sizes, expansion->entry->name)) {
		claim_absent(expansion, sizes.n ? str_fmt("this kernel has no pages of that size; it offers %s",
							  strv_join(sizes, ", ")) :
						  "this kernel has no huge pages");
		return;
	}

	size_parse(expansion->entry->name, &bytes, NULL);
	for (size_t i = 0; i < pools.n; i++) {
		const char *path =
			str_fmt("%s/hugepages/hugepages-%" PRIu64 "kB/nr_hugepages", pools.at[i], bytes / 1024);
		struct claim *claim =
			claim_add(expansion, file_resource(path), str_or(str_after(pools.at[i], NODE_DIR "/"), ""));

		claim->constraint = constraint_map(&claim->constraint, share_of, (const size_t[]){ i, pools.n });
		claim->want = constraint_describe(&claim->constraint, NULL);
		claim->noun = "nodes";
	}
}

static const char *refuse_alternatives(const struct entry *entry)
{
	return entry->constraint.one_of.n > 1 ? "nodes could each settle on a different one of these; use min and max" :
						NULL;
}

const struct setting hugepage_settings[] = {
	{
		.key.pattern = "memory.hugepages.*",
		.key.name = &name_page_size,
		.key.type = &type_number,
		.key.most = UINT32_MAX,
		.key.refuse = refuse_alternatives,
		.key.help = "How many huge pages of that size to reserve in all, shared evenly among the nodes that "
			    "have CPUs and memory. Asking for more than the available memory, less a margin, fails "
			    "without a write.",
		.key.risk = "Only programs that use hugetlbfs can use that memory. On a host that has been up for "
			    "long, the kernel may find fewer.",
		.expand = expand_hugepages,
		IF_UNSET(SLOWS),
		.named = true,
		SURVEY(SUM, "0"),
		.survey.names = memory_huge_page_sizes,
		.reads = WORDS(NODE_DIR "/has_*", NODE_DIR "/node*/hugepages/*/*_hugepages",
			       "/sys/kernel/mm/hugepages/*/*_hugepages"),
	},
	{},
};
