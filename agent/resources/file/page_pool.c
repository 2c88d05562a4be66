/*
 * A pool is the huge pages of one size, on one node or on the whole host. The host's total and the nodes' shares count
 * the same pages, so a guard or a conflict has to look at all their files together.
 */
#include <inttypes.h>

#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/system/facts.h"
#include "host/system/usage.h"
#include "resources/file/rules.h"
#include "util/number.h"

struct pool {
	uint64_t page_bytes;
	const char *node_dir; /* NULL for the total of all nodes */
};

/* Pages that a coming change adds to a pool. */
struct growth {
	struct pool pool;
	uint64_t pages;
};

VEC_NAMED(growths, struct growth);

bool page_pool_is_file(const char *path)
{
	return path && str_in(path_base(path), WORDS("nr_hugepages", "nr_hugepages_mempolicy"));
}

const char *page_pool_count(struct host *host, const char *path, const char *text)
{
	uint64_t pages, surplus;

	if (!str_after(path, "/sys/") || !number_parse(text, &pages))
		return text;
	surplus = number_or(fs_attribute(host, path_dir(path), "surplus_hugepages"), 0);
	return number_format(pages > surplus ? pages - surplus : 0);
}

static bool find_pool(struct host *host, const char *path, struct pool *ret)
{
	const char *dir, *size;

	if (!page_pool_is_file(path))
		return false;
	dir = path_dir(path);
	size = str_after(path_base(dir), "hugepages-");
	*ret = (struct pool){ .node_dir = str_after(path, NODE_DIR) ? path_dir(path_dir(dir)) : NULL };
	if (size) {
		ret->page_bytes = number_or(str_until(size, "k"), 0) * 1024;
	} else if (host_has(host, HAS_FILES)) { /* the sysctls count pages of the default size */
		ret->page_bytes = memory_field(host, "Hugepagesize");
		ret->page_bytes = ret->page_bytes ? ret->page_bytes : facts_usual_huge_page(host);
	}
	return ret->page_bytes > 0;
}

/* The totals count the same pages as each other, and as the nodes' shares. */
struct strv page_pool_aliases(struct host *host, const char *path)
{
	struct strv aliases = { 0 };
	struct pool own, pool;

	if (!find_pool(host, path, &own))
		return aliases;
	FOREACH_WORD(dir, WORDS(VM_DIR, "/sys/kernel/mm/hugepages/*", NODE_DIR "/node*/hugepages/*"))
		VEC_EACH(other, fs_glob(host, path_join(dir, "nr_hugepages*")))
			if (find_pool(host, other, &pool) && pool.page_bytes == own.page_bytes &&
			    !(pool.node_dir && own.node_dir))
				VEC_PUSH(aliases, other);
	return aliases;
}

static struct growths find_growths(struct host *host, struct changes coming)
{
	struct growths growths = { 0 };
	struct pool pool;

	VEC_FOREACH(change, coming) {
		const char *path = change->resource.id;
		uint64_t has, wants = number_or(change->state, 0);

		if (!find_pool(host, path, &pool))
			continue;
		has = number_or(page_pool_count(host, path, str_or(fs_line(host, path), "")), 0);
		if (wants > has)
			VEC_PUSH(growths, { pool, MIN(wants - has, UINT32_MAX) });
	}
	return growths;
}

/* A total and its nodes' shares are the same pages, so for the whole host the larger counts. */
static uint64_t pages_wanted(struct growths growths, uint64_t page_bytes, const char *node_dir)
{
	uint64_t total = 0, shares = 0;

	VEC_FOREACH(growth, growths) {
		if (growth->pool.page_bytes != page_bytes)
			continue;
		if (!growth->pool.node_dir && !node_dir)
			total = MAX(total, growth->pages);
		else if (growth->pool.node_dir && (!node_dir || streq(growth->pool.node_dir, node_dir)))
			shares += growth->pages;
	}
	return MAX(total, shares);
}

/*
 * Returns the bytes that the pools grow by. Page sizes are powers of two, so skipped_sizes is a mask of those to omit.
 */
static uint64_t bytes_wanted(struct growths growths, uint64_t skipped_sizes, const char *node_dir)
{
	uint64_t bytes = 0;

	VEC_FOREACH(growth, growths) {
		uint64_t size = growth->pool.page_bytes;

		if (!(skipped_sizes & size))
			bytes += pages_wanted(growths, size, node_dir) * size;
		skipped_sizes |= size;
	}
	return bytes;
}

static const char *shortage(struct host *host, struct growths growths, uint64_t page_bytes, const char *node_dir)
{
	uint64_t wanted = pages_wanted(growths, page_bytes, node_dir), spare;

	if (wanted == 0 || !memory_to_spare(host, node_dir, &spare))
		return NULL;
	/* The other sizes come out of the same memory. */
	spare -= MIN(spare, bytes_wanted(growths, page_bytes, node_dir));
	if (wanted <= spare / page_bytes)
		return NULL;
	return str_fmt("%s needs %" PRIu64 " more pages, but has free memory for %" PRIu64,
		       node_dir ? path_base(node_dir) : "the host", wanted, spare / page_bytes);
}

/*
 * Asked for too many pages, the kernel takes all the memory that it can from running jobs. If one node is short, no
 * node's pool is written.
 */
const char *page_pool_guard(struct host *host, const char *path, struct changes coming)
{
	struct growths growths = find_growths(host, coming);
	const char *why = NULL;
	bool grows = false;
	struct pool own;

	if (!find_pool(host, path, &own))
		return NULL;
	VEC_FOREACH(growth, growths) {
		if (growth->pool.page_bytes != own.page_bytes)
			continue;
		grows |= streq(growth->pool.node_dir, own.node_dir);
		if (growth->pool.node_dir)
			why = str_also(why, shortage(host, growths, own.page_bytes, growth->pool.node_dir));
	}
	if (!why)
		why = shortage(host, growths, own.page_bytes, NULL);
	return grows && why ? str_fmt("%s; ask for fewer, or reserve them at boot", why) : NULL;
}

uint64_t page_pool_growth_bytes(struct host *host, struct changes coming)
{
	return bytes_wanted(find_growths(host, coming), 0, NULL);
}

static uint64_t nearest_count(const struct claim *claim, uint64_t count)
{
	uint64_t nearest = UINT32_MAX - count;

	VEC_EACH(text, constraint_solve(&claim->constraint, number_format(count)))
		nearest = count == 0 ? MIN(nearest, number_or(text, 0)) : MAX(nearest, number_or(text, 0));
	return MIN(nearest, UINT32_MAX);
}

/* Returns a claim that contradicts the total, be it another total or one of the nodes' shares; or NULL. */
static const struct claim *rival_of_total(struct host *host, const struct claim *total, uint64_t page_bytes,
					  struct claims claims)
{
	const struct claim *share = NULL;
	struct map shared = { 0 };
	uint64_t least = 0, most = 0;
	struct pool pool;

	VEC_EACH(claim, claims) {
		if (!find_pool(host, claim->resource.id, &pool) || pool.page_bytes != page_bytes)
			continue;
		if (!pool.node_dir && !constraints_meet(&total->constraint, &claim->constraint))
			return claim;
		if (pool.node_dir && map_add(&shared, pool.node_dir)) {
			share = claim;
			least += nearest_count(claim, 0);
			most += nearest_count(claim, UINT32_MAX);
		}
	}
	VEC_FOREACH(node, nodes_list(host))
		if (!cpuset_is_empty(node->cpus) && !map_get(&shared, node->dir))
			most += UINT32_MAX;
	return constraints_meet(&total->constraint,
				&(struct constraint){ .min = number_format(least), .max = number_format(most) }) ?
		       NULL :
		       share;
}

struct conflict page_pool_conflict(struct host *host, struct claims claims)
{
	struct pool pool;

	VEC_EACH(claim, claims) {
		const struct claim *rival;

		if (!find_pool(host, claim->resource.id, &pool) || pool.node_dir)
			continue;
		rival = rival_of_total(host, claim, pool.page_bytes, claims);
		if (rival)
			return (struct conflict){ claim->entry, rival->entry,
						  str_fmt("both count the huge pages of %s",
							  size_format(pool.page_bytes)) };
	}
	return (struct conflict){ 0 };
}

const char *page_pool_shortfall(const struct resource *resource, const char *wanted, const char *state)
{
	uint64_t asked = number_or(wanted, 0), given = number_or(state, UINT64_MAX);

	if (!page_pool_is_file(resource->id) || given >= asked)
		return NULL;
	return str_fmt("the kernel gave %" PRIu64 " of %" PRIu64 " pages, %" PRIu64
		       " short: memory is too fragmented; reserve them at boot",
		       given, asked, asked - given);
}
