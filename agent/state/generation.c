#include <limits.h>

#include "host/fs/fs.h"
#include "settings/setting.h"
#include "state/generation.h"
#include "state/store.h"
#include "util/clock.h"
#include "util/number.h"

#define BOOT_COPIES STATE_DIR "/generations"
#define LASTING_COPIES LASTING_DIR "/generations"

static const char *path_in(const char *dir, unsigned number, const char *digest)
{
	return str_fmt("%s/%u-%s.json", dir, number, digest);
}

static struct generation *find_number(struct generations generations, unsigned number)
{
	VEC_FOREACH(generation, generations)
		if (generation->number == number)
			return generation;
	return NULL;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(((const struct generation *)a)->number, ((const struct generation *)b)->number);
}

struct generations generations_list(struct host *host)
{
	struct generations generations = { 0 };

	FOREACH_WORD(dir, WORDS(BOOT_COPIES, LASTING_COPIES)) {
		VEC_EACH(name, fs_list(host, dir)) {
			uint64_t number = number_or(str_until(name, "-"), 0);
			const char *digest = strchr(name, '-') ? str_until(strchr(name, '-') + 1, ".") : "";
			struct generation *known = find_number(generations, (unsigned)number);

			if (number == 0 || number >= INT_MAX ||
			    !streq(name, path_base(path_in(dir, (unsigned)number, digest))))
				continue;
			if (!known)
				VEC_PUSH(generations,
					 { (unsigned)number, digest, strv_from(WORDS(path_join(dir, name))) });
			else if (streq(known->digest, digest))
				VEC_PUSH(known->paths, path_join(dir, name));
		}
	}
	VEC_SORT(generations, compare_numbers);
	return generations;
}

static int read_copy(struct host *host, const char *path, struct profile *ret, const char **ret_time,
		     const char **ret_problem)
{
	CLEANUP_JSON json_t *root = NULL;
	int r = store_read(host, path, &root, ret_problem);
	struct stat info;

	if (r < 0)
		return r;
	if (!generation_parse(root, fs_stat(host, path, &info) < 0 || !(info.st_mode & S_IROTH), ret)) {
		*ret_problem = str_fmt("cannot read %s: it is damaged", host_path(host, path));
		return -EBADMSG;
	}
	if (ret_time)
		*ret_time = json_get_text(root, "time");
	return 0;
}

int generation_load(struct host *host, struct host *facts, unsigned number, const char *digest, struct profile *ret,
		    const char **ret_time, struct error *error)
{
	const char *problem = NULL;

	if (!digest) {
		const struct generation *found = find_number(generations_list(host), number);

		problem = host_take_fault(host);
		digest = found ? found->digest : "";
	}
	FOREACH_WORD(dir, WORDS(BOOT_COPIES, LASTING_COPIES)) {
		const char *path = path_in(dir, number, digest);

		*ret = (struct profile){ .name = str_fmt("@%u", number), .generation = number };
		if (read_copy(host, path, ret, ret_time, &problem) < 0)
			continue;
		if (profile_merge(host, facts, settings_keys(), ret, error) < 0)
			return -1;
		if (streq(profile_digest(ret), digest))
			return 0;
		problem = str_fmt("cannot read %s: its text has been changed", host_path(host, path));
	}
	if (problem)
		return error_set(error, EXIT_TROUBLE, "%s", problem);
	return error_set(error, EXIT_USAGE, "there is no generation @%u; see `hosttune list`", number);
}

struct profiles generations_load(struct host *host)
{
	struct generations generations = generations_list(host);
	struct profiles profiles = { 0 };

	host_take_fault(host);
	VEC_FOREACH(generation, generations) {
		struct profile *profile = NEW(struct profile);

		if (generation_load(host, host, generation->number, generation->digest, profile, NULL,
				    &(struct error){ 0 }) == 0)
			VEC_PUSH(profiles, profile);
	}
	return profiles;
}

/* Returns a stored generation that says the same as the profile in other words, or else the profile itself. */
static const struct profile *as_first_said(struct host *host, const struct profile *profile)
{
	struct profiles stored = generations_load(host);
	const char *meaning = profile_meaning(profile);

	for (size_t i = stored.n; i-- > 0;)
		if (streq(profile_meaning(stored.at[i]), meaning))
			return stored.at[i];
	return profile;
}

static bool is_private(const struct profile *profile)
{
	bool any = settings_have_credential(profile);

	VEC_EACH(file, profile->files)
		any |= file->is_private;
	VEC_FOREACH(inclusion, profile->inclusions)
		any |= inclusion->file->is_private;
	return any;
}

/*
 * Whether the copy at that path has the same files as the document. If the copy can be parsed, *ret_time gets its time.
 */
static bool is_whole(struct host *host, const char *path, const json_t *document, const char **ret_time)
{
	CLEANUP_JSON json_t *root = NULL;
	struct profile ignored = { 0 };
	const char *problem;

	if (store_read(host, path, &root, &problem) < 0 || !generation_parse(root, false, &ignored))
		return false;
	*ret_time = str_or(json_get_text(root, "time"), *ret_time);
	return json_equal(json_object_get(root, "files"), json_object_get(document, "files"));
}

static unsigned number_of(struct generations generations, const char *digest)
{
	VEC_FOREACH(generation, generations)
		if (streq(generation->digest, digest))
			return generation->number;
	return 0;
}

struct generation generation_keep(struct host *host, const struct profile *profile, const char **ret_problem)
{
	struct generations generations = generations_list(host);
	const char *digest, *time = clock_date();
	CLEANUP_JSON json_t *document = NULL;
	unsigned number, copies = 0;

	/* Without the whole list, a number could be given out twice. */
	*ret_problem = host_take_fault(host);
	if (*ret_problem)
		return (struct generation){ 0 };
	if (!number_of(generations, profile_digest(profile)))
		profile = as_first_said(host, profile);
	digest = profile_digest(profile);
	document = generation_format(profile, time);
	number = number_of(generations, digest);
	if (!number)
		number = generations.n ? generations.at[generations.n - 1].number + 1 : 1;

	FOREACH_WORD(dir, WORDS(LASTING_COPIES, BOOT_COPIES)) {
		const char *path = path_in(dir, number, digest), *problem = NULL;

		if (!is_whole(host, path, document, &time)) {
			json_put_text(document, "time", time);
			problem = store_write(host, path, json_format(document, JSON_INDENT(1)), is_private(profile));
		}
		*ret_problem = str_or(*ret_problem, problem);
		copies += !problem;
	}
	return copies ? (struct generation){ number, digest } : (struct generation){ 0 };
}

static const char *copy_to_disk(struct host *host, const char *from, const char *to)
{
	struct fs_file file;
	int r = fs_read(host, from, SIZE_MAX, &file);

	if (r < 0)
		return str_fmt("cannot read %s: %s", host_path(host, from), errno_text(r));
	return store_write(host, to, file.text, !(file.stat.st_mode & S_IROTH));
}

const char *generations_settle(struct host *host, unsigned current, unsigned previous)
{
	struct generations generations = generations_list(host);
	const char *problem = host_take_fault(host);

	for (size_t i = 0; i < generations.n && !problem; i++) {
		const struct generation *generation = &generations.at[i];
		const char *in_run = path_in(BOOT_COPIES, generation->number, generation->digest);
		const char *on_disk = path_in(LASTING_COPIES, generation->number, generation->digest);

		if (i + GENERATIONS_KEPT < generations.n && generation->number != current &&
		    generation->number != previous) {
			VEC_EACH(path, generation->paths)
				fs_remove(host, path);
			continue;
		}
		if (!strv_contains(generation->paths, on_disk))
			problem = copy_to_disk(host, in_run, on_disk);
		if (!problem && generation->number != current && strv_contains(generation->paths, in_run))
			fs_remove(host, in_run);
	}
	return problem;
}
