#include "settings/system/kernel_files.h"
#include "settings/net/mtu_in_effect.h"

#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/pci/pci.h"
#include "resources/file/file.h"
#include "resources/file/rules.h"
#include "settings/setting.h"
#include "util/number.h"

#define COMMON_MAP_COUNT "1048576"
#define MAX_PATH_LENGTH 512
#define MAX_VALUE_LENGTH 4000 /* a kernel file takes a page at a time */

static const char *swap_separators(const char *text)
{
	char *swapped = str_copy(text);

	for (char *c = swapped; *c; c++)
		if (*c == '.' || *c == '/')
			*c = *c == '.' ? '/' : '.';
	return swapped;
}

const char *sysctl_path(const char *key)
{
	const char *path;

	key = str_or(str_after(key, SYSCTL_DIR "/"), key);
	path = str_fmt(SYSCTL_DIR "/%s", key[strcspn(key, "./")] == '.' ? swap_separators(key) : key);
	return strpbrk(key, "./") && !strpbrk(key, " =") && path_is_plain(path) && strlen(path) < MAX_PATH_LENGTH ?
		       path :
		       NULL;
}

const char *sysctl_key(const char *path)
{
	return swap_separators(path + strlen(SYSCTL_DIR "/"));
}

static const char *parse_sysctl_name(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	*ret_cause = "use a whole key on one line, such as vm.swappiness: 10, with no empty or '..' parts";
	return sysctl_path(text);
}

static const char *parse_sysfs_name(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	*ret_cause = "use a path or a glob that starts with /sys/, with no '.', '..' or empty parts";
	return str_after(text, "/sys/") && path_is_plain(text) && strlen(text) < MAX_PATH_LENGTH ? text : NULL;
}

static const struct name_type name_sysctl = { "KEY", parse_sysctl_name, true };
static const struct name_type name_sysfs = { "PATH", parse_sysfs_name, true };

static const char *parse_tokens(const struct entry *entry, const char *text, const char **ret_cause)
{
	*ret_cause =
		strlen(text) > MAX_VALUE_LENGTH ? "it is too long for a kernel file" : file_misreads(entry->name, text);
	return *ret_cause ? NULL : text;
}

static const struct value_type type_tokens = { "tokens", "the file's own words or numbers", parse_tokens,
					       .ordered = true, .list = LIST_JOINED_BY_SPACES };

const char *refuse_forbidden(const struct entry *entry)
{
	const char *why = entry->enforce ? file_forbids(setting_file(entry), &entry->constraint) : NULL;

	return why ? str_fmt("%s, so hosttune does not write it; to check it, add enforce: false", why) : NULL;
}

const char *discourage_file_value(const struct entry *entry)
{
	bool is_count = streq(setting_file(entry), VM_DIR "/max_map_count");
	struct strv values = is_count ? constraint_solve(&entry->constraint, COMMON_MAP_COUNT) : (struct strv){ 0 };

	if (values.n == 0 || constraint_holds(&entry->constraint, COMMON_MAP_COUNT) ||
	    number_or(values.at[0], 0) >= number_or(COMMON_MAP_COUNT, 0))
		return NULL;
	return str_fmt("this lowers it where the distribution ships " COMMON_MAP_COUNT "; write {min: %s}",
		       values.at[0]);
}

static struct conflict conflict_with_partner(UNUSED struct host *host, const struct profile *profile,
					     const struct entry *entry)
{
	const char *partner = file_partner(entry->name);

	if (!partner || constraint_holds(&entry->constraint, "0"))
		return (struct conflict){ 0 };
	VEC_EACH(earlier, profile->entries) {
		if (earlier == entry)
			break;
		if (streq(setting_file(earlier), partner) && !earlier->undecided &&
		    !constraint_holds(&earlier->constraint, "0"))
			return (struct conflict){ entry, earlier, "setting either zeroes the other" };
	}
	return (struct conflict){ 0 };
}

static const char *missing(struct host *host, const char *pattern)
{
	const char *nearest;

	if (strpbrk(pattern, "*?["))
		return str_fmt("nothing matches %s", pattern);
	nearest = str_nearest(path_base(pattern), strv_words(fs_list(host, path_dir(pattern))));
	return str_fmt("there is no %s; %s", pattern,
		       nearest && !streq(nearest, path_base(pattern)) ?
			       str_fmt("did you mean '%s'?", nearest) :
			       "check the spelling, or load its module under modules");
}

/* Returns the entry that excludes the file from globs, under any of the file's names; or NULL. */
static const struct entry *exclusion_of(struct expansion *expansion, const char *real)
{
	struct map *files = map_get(expansion->memo, "excluded files");

	if (!files) {
		files = NEW(struct map);
		VEC_EACH(entry, expansion->profile->entries)
			if (entry->excluded)
				VEC_EACH(path, fs_glob(expansion->host, entry->name))
					map_set(files, str_or(fs_realpath(expansion->host, path), path), entry);
		map_set(expansion->memo, "excluded files", files);
	}
	return map_get(files, real);
}

/*
 * Returns a warning if a write to the claim's file may change an excluded file, or NULL. The kernel copies the values
 * of "all" and "default" to the interfaces, whatever the profile excludes.
 */
static const char *reaches_excluded(struct expansion *expansion, const struct claim *claim)
{
	const struct resource *resource = &claim->resource;
	struct side_effects effects = { 0 };

	if (resource->id && str_in(path_base(path_dir(resource->id)), WORDS("all", "default")))
		resource->kind->disturbs(expansion->host, resource, NULL, &effects);
	VEC_FOREACH(effect, effects)
		if (exclusion_of(expansion, effect->resource.id))
			return str_fmt("%s is excluded, but the kernel may copy %s to it; exclude that too",
				       sysctl_key(effect->resource.id), sysctl_key(resource->id));
	return NULL;
}

static struct claim *claim_path(struct expansion *expansion, const char *path, const char *real, const char *target)
{
	const char *top = str_after(path, "/sys/") ? "/sys/" : SYSCTL_DIR "/";

	if (str_after(real, top))
		return claim_add(expansion, file_resource(real), target);
	return claim_finding(expansion, finding_unknown(str_fmt("%s leads out of %s, to %s", path, top, real)), target);
}

/*
 * Symbolic links are resolved, so that two names for one file are one resource, and so that no name leads out of /sys
 * or /proc/sys.
 */
static void expand_pattern(struct expansion *expansion)
{
	const char *pattern = expansion->entry->name, *foreign = file_is_foreign(expansion->host, pattern);
	bool is_glob = strpbrk(pattern, "*?[");
	struct host *host = expansion->host;
	struct map seen = { 0 };

	if (!host_has(host, HAS_FILES)) {
		claim_add(expansion, file_resource(pattern), "");
		return;
	}
	/* Even whether the file is there depends on the namespace. */
	if (foreign) {
		claim_finding(expansion, finding_unknown(foreign), "");
		return;
	}

	VEC_EACH_PART(path, fs_glob_parts(host, pattern), host, is_glob ? path : NULL) {
		const char *real = fs_realpath(host, path);
		const struct entry *exclusion;
		struct claim *claim;

		if (!real || !map_add(&seen, real))
			continue;
		exclusion = is_glob ? exclusion_of(expansion, real) : NULL;
		if (exclusion && exclusion->undecided)
			claim_finding(
				expansion,
				finding_unknown(str_fmt("cannot tell whether it is excluded; give --fact %s=VALUE",
							exclusion->undecided)),
				path);
		if (exclusion)
			continue;
		claim = claim_path(expansion, path, real, is_glob ? path : "");
		/*
		 * A glob in the path's last component matches several files of one thing, so the targets are "files".
		 */
		claim->noun = strpbrk(path_base(pattern), "*?[") ? "files" : resource_noun(&claim->resource);
		claim_mtu_in_effect(expansion, claim);
		claim->caveat = is_glob && str_after(real, SYSCTL_DIR "/") ? reaches_excluded(expansion, claim) : NULL;
		if (is_glob && file_is_transient(real)) /* the file may vanish before it is written */
			claim->required = false;
	}
	if (seen.used == 0)
		claim_absent(expansion, missing(host, pattern));
	else if (expansion->claims.n == 0)
		claim_absent(expansion, "all that it matches is excluded")->required = false;
}

static const char *named_file(const struct entry *entry)
{
	return entry->name;
}

#define KERNEL_FILE                                                                                                 \
	.key.type = &type_tokens, .key.refuse = refuse_forbidden, .key.excludable = true, .expand = expand_pattern, \
	.file = named_file, .named = true, .late = true, IF_UNSET(SLOWS)

const struct setting kernel_file_settings[] = {
	{
		KERNEL_FILE,
		.key.pattern = "sysctl.*",
		.key.name = &name_sysctl,
		.key.discourage = discourage_file_value,
		.key.help =
			"Any sysctl, by its key or a glob. Values compare as the kernel reads them, and min and max "
			"bound each number. A key given as {exclude: true} is left out of every glob. Write-only keys, "
			"values that last until reboot, and values that would stop the host are refused.",
		.key.risk = "hosttune knows the dangers of only some keys.",
		.conflict = conflict_with_partner,
		.survey.not_exported = "nothing tells which of a thousand keys were tuned",
	},
	{
		KERNEL_FILE,
		.key.pattern = "sysfs.*",
		.key.name = &name_sysfs,
		.key.help = "Any one-line file under /sys, by its path or a glob. Values compare as the kernel reads "
			    "them, min and max bound each number, and a choice in brackets counts as that word. A path "
			    "given as {exclude: true} is left out of every glob. Write-only files are refused.",
		.key.risk = "hosttune does not know what the file does, and some reset a device.",
		NO_SURVEY("only a profile can say which files matter"),
		/* Those that profiles most often name. */
		.reads = WORDS(
			"/sys/block/*/queue/scheduler", "/sys/block/*/queue/nr_requests", "/sys/block/*/queue/nomerges",
			"/sys/block/*/queue/*_kb", "/sys/block/*/queue/rq_affinity", "/sys/class/net/*/tx_queue_len",
			"/sys/class/net/*/mtu", "/sys/kernel/mm/ksm/run",
			"/sys/kernel/mm/transparent_hugepage/shmem_enabled",
			"/sys/kernel/mm/transparent_hugepage/khugepaged/*", PCI_DIR "/*/power/control",
			CPU_DIR "/*_pstate/status", CPU_DIR "/*_pstate/m??_perf_pct", CPU_DIR "/cpuidle/current_*",
			CPU_DIR "/cpu[0-9]*/online", CPU_DIR "/cpu[0-9]*/power/energy_perf_bias",
			CPU_DIR "/cpu[0-9]*/power/pm_qos_*", CPU_DIR "/cpufreq/policy*/scaling_[dm]*",
			CPU_DIR "/cpufreq/policy*/scaling_available_frequencies"),
	},
	{},
};
