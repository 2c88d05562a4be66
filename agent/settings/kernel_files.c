#include "settings/kernel_files.h"

#include "host/fs.h"
#include "resources/file.h"
#include "resources/file_quirks.h"
#include "settings/advice.h"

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

static const char *parse_sysctl_name(const char *text, const char **ret_cause)
{
	*ret_cause = "use a whole key on one line, such as vm.swappiness: 10, with no empty or '..' parts";
	return sysctl_path(text);
}

static const char *parse_sysfs_name(const char *text, const char **ret_cause)
{
	*ret_cause = "use a path or a glob that starts with /sys/, with no '.', '..' or empty parts";
	return str_after(text, "/sys/") && path_is_plain(text) && strlen(text) < MAX_PATH_LENGTH ? text : NULL;
}

static const struct name_type name_sysctl = { "KEY", parse_sysctl_name, true };
static const struct name_type name_sysfs = { "PATH", parse_sysfs_name, true };

/* The kernel would read these as another number than the one meant, and report success. */
static const char *misread_number(const char *token)
{
	size_t length = strlen(token);

	if (token[0] == '0' && str_only(token, DIGITS) && !str_only(token, "0"))
		return "the kernel reads a number with a leading 0 as octal; write it without";
	if (str_only(token, DIGITS ",") && length > 4 && token[length - 4] == ',' && strcspn(token, ",") <= 3 &&
	    str_only(token + length - 3, DIGITS))
		return "write the number without commas";
	return NULL;
}

static const char *parse_tokens(const struct entry *entry, const char *text, const char **ret_cause)
{
	bool takes_lists = strstr(entry->name, "_ports") || strstr(entry->name, "cpu");
	struct strv tokens = str_split(text, " ");

	if (strlen(text) > MAX_VALUE_LENGTH) {
		*ret_cause = "it is too long for a kernel file";
		return NULL;
	}
	VEC_EACH(token, tokens) {
		*ret_cause = entry->key->name == &name_sysctl && !takes_lists ? misread_number(token) : NULL;
		if (*ret_cause)
			return NULL;
	}
	return text;
}

static const struct value_type type_tokens = {
	"tokens", "the file's own words or numbers", parse_tokens, NULL, true, LIST_JOINED_BY_SPACES,
};

static const char *refusal_for(const struct entry *entry, const char *path)
{
	const struct constraint *constraint = &entry->constraint;
	const char *why = quirk_forbids(path, constraint->min);

	VEC_EACH(value, constraint->one_of)
		why = why ? why : quirk_forbids(path, value);
	return why;
}

static const char *refuse_irreversible(const struct entry *entry)
{
	const char *why = entry->enforce ? refusal_for(entry, entry->name) : NULL;

	return why ? str_fmt("%s, so hosttune does not write it; to check it, add enforce: false", why) : NULL;
}

/* The same again for what a glob or a link leads to, and for the value that a bound would move it to. */
static const char *veto_irreversible(struct host *host, const struct claim *claim)
{
	struct strv values = constraint_solve(&claim->constraint, resource_read(host, &claim->resource).state);
	const char *why = refusal_for(claim->entry, claim->resource.id);

	return why || values.n == 0 ? why : quirk_forbids(claim->resource.id, values.at[0]);
}

static const char *discourage_sysctl(const struct entry *entry)
{
	return streq(entry->name, SYSCTL_DIR "/vm/max_map_count") ? discourage_exact_map_count(entry) : NULL;
}

static struct marks mark_pairs(const struct entry *entry)
{
	const char *partner = quirk_partner(entry->name);
	struct marks marks = { 0 };

	if (partner && !constraint_holds(&entry->constraint, "0"))
		VEC_PUSH(marks, { strcmp(partner, entry->name) < 0 ? partner : entry->name, entry->name,
				  "setting either zeroes the other" });
	return marks;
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

/* Links are resolved, so that two names for one file are one resource, and so that none leads elsewhere. */
static void expand_pattern(struct expansion *expansion)
{
	const char *pattern = expansion->entry->name, *top = setting_of(expansion->entry->key)->path;
	struct host *host = expansion->host;
	struct strv paths = fs_glob(host, pattern);
	bool is_glob = strpbrk(pattern, "*?[");
	struct map seen = { 0 };

	if (host->mode == HOST_NONE) {
		claim_add(expansion, file_resource(pattern), "");
		return;
	}
	VEC_EACH(path, paths) {
		const char *real = fs_realpath(host, path), *target = is_glob ? path : "";
		struct claim *claim;

		if (!real || !map_add(&seen, real))
			continue;
		if (str_after(real, top))
			claim = claim_add(expansion, file_resource(real), target);
		else
			claim = claim_finding(expansion,
					      finding_unknown(str_fmt("%s leads out of %s, to %s", path, top, real)),
					      target);
		claim->noun = "files";
		claim->veto = veto_irreversible;
	}
	if (expansion->claims.n == 0)
		claim_absent(expansion, missing(host, pattern));
}

static const char *named_file(const struct entry *entry)
{
	return entry->name;
}

#define KERNEL_FILE                                                                                                 \
	.key.type = &type_tokens, .key.refuse = refuse_irreversible, .phase = PHASE_MAIN, .expand = expand_pattern, \
	.file = named_file, .named = true, .late = true

const struct setting kernel_file_settings[] = {
	{
		KERNEL_FILE,
		.key.pattern = "sysctl.*",
		.key.name = &name_sysctl,
		.key.discourage = discourage_sysctl,
		.key.help = "Any sysctl, by its key or a glob. Values compare token by token, as numbers where they "
			    "are numbers; "
			    "min and max bound each token. Write-only keys, and values that last until reboot, are "
			    "refused.",
		.key.risk = "hosttune does not know what the key does.",
		.path = SYSCTL_DIR "/",
		.marks = mark_pairs,
	},
	{
		KERNEL_FILE,
		.key.pattern = "sysfs.*",
		.key.name = &name_sysfs,
		.key.help = "Any one-line file under /sys, by its path or a glob. Values compare as for sysctl, and a "
			    "choice in "
			    "brackets counts as that word. Write-only files are refused.",
		.key.risk = "hosttune does not know what the file does, and some reset a device.",
		.path = "/sys/",
	},
	{},
};
