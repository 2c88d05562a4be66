#include "profile/profile.h"

#include "util/number.h"

#define MAX_INCLUDE_DEPTH 32
#define MAX_FILES 1024

const char *const refresh_mode_names[] = { "pinned", "follow", "off", NULL };

struct loader {
	struct host *files, *facts;
	struct profile *profile;
	struct merge merge;
	struct error *error;
	const struct profile_file *stack[MAX_INCLUDE_DEPTH + 1];
	size_t depth, nodes, bytes, n_files, n_overrides;
};

static int load_file(struct loader *loader, const struct profile_file *file, struct origin at, struct scope scope);

/* Returns the copy of a built-in profile that the built_ins_of generation has stored, or else the file itself. */
static const struct profile_file *as_stored(const struct loader *loader, const struct profile_file *file)
{
	const struct profile *generation = loader->profile->built_ins_of;

	if (generation && file->place == FILE_BUILT_IN)
		VEC_FOREACH(inclusion, generation->inclusions)
			if (inclusion->file->is_built_in && streq(inclusion->file->source.name, file->source.name))
				return inclusion->file;
	return file;
}

static int load_includes(struct loader *loader, const struct ynode *list, struct scope scope)
{
	const struct profile_file *from = loader->stack[loader->depth - 1];

	VEC_EACH(item, ynode_items(list)) {
		const struct profile_file *file = NULL;

		if (str_is_empty(item->text) || ynode_is_null(item))
			return error_at(loader->error, item->origin, "include takes profiles' names or paths");
		if (profile_file_open(loader->files, item->text, from, item->origin, &file, loader->error) < 0)
			return -1;
		file = as_stored(loader, file);
		VEC_PUSH(loader->profile->inclusions, { from, file, item, !scope.excluded });
		if (load_file(loader, file, item->origin, scope) < 0)
			return -1;
	}
	return 0;
}

static int parse_fact_value(struct loader *loader, const char *name, const struct ynode *item, const char **ret)
{
	const char *cause = "use a value, or a list of them";

	*ret = item->text ? facts_parse(name, str_trim(item->text), &cause) : NULL;
	if (!*ret)
		return error_at(loader->error, item->origin, "bad value '%s' for %s; %s", str_or(item->text, "..."),
				name, cause);
	return 0;
}

static int parse_bounds(struct loader *loader, const struct ynode *mapping, struct fact_test *test)
{
	VEC_FOREACH(pair, mapping->pairs) {
		if (!str_in(pair->key->text, WORDS("min", "max")))
			return tree_unknown_key(pair->key, test->name, WORDS("min", "max"), loader->error);
		if (parse_fact_value(loader, test->name, pair->value,
				     streq(pair->key->text, "min") ? &test->min : &test->max) < 0)
			return -1;
	}
	return facts_refuse(test) ? error_at(loader->error, mapping->origin, "%s: %s", test->name, facts_refuse(test)) :
				    0;
}

static int parse_test(struct loader *loader, struct ypair pair, bool is_negated, struct fact_test *ret)
{
	struct strv valid = strv_from(facts_names());

	*ret = (struct fact_test){ pair.key->text, .is_negated = is_negated };
	if (!is_negated)
		VEC_PUSH(valid, "not");
	if (!str_in(ret->name, facts_names()))
		return tree_unknown_key(pair.key, is_negated ? "not" : "when", strv_words(valid), loader->error);
	if (ynode_items(pair.value).n == 0)
		return error_at(loader->error, pair.key->origin, "%s has no value", ret->name);
	if (pair.value->pairs.n > 0)
		return parse_bounds(loader, pair.value, ret);
	VEC_EACH(item, ynode_items(pair.value)) {
		const char *value;

		if (parse_fact_value(loader, ret->name, item, &value) < 0)
			return -1;
		VEC_PUSH(ret->values, value);
	}
	if (facts_doubt(ret))
		strv_add_once(&loader->profile->warnings,
			      str_fmt("%s: hostname: %s", origin_format(pair.key->origin), facts_doubt(ret)));
	return 0;
}

VEC_NAMED(fact_tests, struct fact_test);

static int parse_tests(struct loader *loader, const struct ynode *mapping, bool is_negated, struct fact_tests *tests)
{
	VEC_FOREACH(pair, mapping->pairs) {
		struct fact_test test;

		if (!streq(pair->key->text, "not")) {
			if (parse_test(loader, *pair, is_negated, &test) < 0)
				return -1;
			VEC_PUSH(*tests, test);
		} else if (is_negated) {
			return error_at(loader->error, pair->key->origin,
					"one 'not' cancels the other, so remove both");
		} else if (pair->value->pairs.n == 0) {
			return error_at(loader->error, pair->key->origin,
					"not takes the test that must fail, as in 'not: {device: roce}'");
		} else if (pair->value->pairs.n > 1) {
			return error_at(
				loader->error, pair->key->origin,
				"not takes one test, since two could mean 'neither' or 'not both'; put one override "
				"inside another for the first, or beside it for the second");
		} else if (parse_tests(loader, pair->value, true, tests) < 0) {
			return -1;
		}
	}
	return 0;
}

static const char *describe_test(const struct fact_test *test)
{
	const char *bounds = constraint_describe(&(struct constraint){ .min = test->min, .max = test->max }, NULL);

	return str_fmt("%s%s %s", test->is_negated ? "not " : "", test->name,
		       bounds ? bounds : strv_alternatives(test->values));
}

/* Evaluates an override's `when`. One false test makes the whole condition false, even if another is undecided. */
static int evaluate(struct loader *loader, const struct ynode *when, struct override *override, struct scope *scope)
{
	bool is_for_others = scope->excluded && !scope->lacks_device;
	struct fact_tests parsed = { 0 };
	struct strv tests = { 0 };

	if (parse_tests(loader, when, false, &parsed) < 0)
		return -1;
	override->matched = TRUTH_YES;
	VEC_FOREACH(test, parsed) {
		enum truth truth = is_for_others ? TRUTH_NO : facts_test(loader->facts, test);
		bool is_device = streq(test->name, "device");

		VEC_PUSH(tests, describe_test(test));
		is_for_others |= truth == TRUTH_NO && (!is_device || test->is_negated);
		scope->rests_on_absence |= is_device && test->is_negated;
		if (truth != TRUTH_YES && override->matched != TRUTH_NO) {
			override->matched = truth;
			override->undecided = truth == TRUTH_UNKNOWN ? test->name : NULL;
		}
	}
	override->condition = strv_join(tests, ", ");

	strv_sort(tests);
	scope->condition = str_fmt("%zu %s", loader->n_overrides++, str_also(scope->condition, strv_join(tests, ", ")));
	scope->excluded |= override->matched == TRUTH_NO;
	scope->lacks_device = scope->excluded && !is_for_others;
	scope->undecided = str_or(scope->undecided, override->undecided);
	return 0;
}

static int load_override(struct loader *loader, const struct ynode *node, struct scope scope)
{
	const struct ynode *when = ynode_get(node, "when");
	struct override override = { .origin = node->origin };
	bool is_reached = !scope.excluded;

	if (!when || when->pairs.n == 0)
		return error_at(loader->error, (when ? when : node)->origin,
				"an override needs a condition, such as 'when: {arch: aarch64}'");
	if (evaluate(loader, when, &override, &scope) < 0)
		return -1;
	if (is_reached)
		VEC_PUSH(loader->profile->overrides, override);
	if (load_includes(loader, ynode_get(node, "include"), scope) < 0)
		return -1;
	if (merge_settings(&loader->merge, node, WORDS("when", "description", "include", "overrides"), scope) < 0)
		return -1;
	VEC_EACH(inner, ynode_items(ynode_get(node, "overrides")))
		if (load_override(loader, inner, scope) < 0)
			return -1;
	return 0;
}

static int check_version(struct loader *loader, const struct ynode *node)
{
	uint64_t version = node ? number_or(node->text, 0) : PROFILE_VERSION;

	if (version > PROFILE_VERSION)
		return error_at(loader->error, node->origin,
				"this hosttune reads profile version %d, not %s; upgrade it", PROFILE_VERSION,
				node->text);
	return version ? 0 : error_at(loader->error, node->origin, "version takes the number %d", PROFILE_VERSION);
}

static int load_refresh(struct loader *loader, const struct ynode *node, struct scope scope)
{
	const char *word = str_lower(str_trim(str_or(node->text, "")));
	bool on;

	if (ynode_is_null(node))
		word = "pinned";
	else if (boolean_parse(word, &on) && !on)
		word = "off";
	for (enum refresh_mode mode = 0; refresh_mode_names[mode]; mode++) {
		if (!streq(word, refresh_mode_names[mode]))
			continue;
		if (!scope.excluded && !scope.undecided)
			loader->profile->refresh = mode;
		return 0;
	}
	return error_at(loader->error, node->origin, "refresh takes pinned, follow or off");
}

static int load_document(struct loader *loader, const struct ynode *root, struct scope scope)
{
	const struct ynode *description = ynode_get(root, "description");

	if (root->type != YNODE_MAPPING)
		return error_at(loader->error, root->origin,
				"a profile is a mapping of sections, such as 'cpu:' and 'memory:'");
	if (check_version(loader, ynode_get(root, "version")) < 0)
		return -1;
	if (description && !description->text)
		return error_at(loader->error, description->origin, "description takes text");
	if (description && loader->depth == 1)
		loader->profile->description = str_trim(description->text);

	if (load_includes(loader, ynode_get(root, "include"), scope) < 0 ||
	    merge_settings(&loader->merge, root, WORDS("version", "description", "include", "refresh", "overrides"),
			   scope) < 0)
		return -1;
	if (ynode_get(root, "refresh") && load_refresh(loader, ynode_get(root, "refresh"), scope) < 0)
		return -1;
	VEC_EACH(override, ynode_items(ynode_get(root, "overrides")))
		if (load_override(loader, override, scope) < 0)
			return -1;
	return 0;
}

static int check_limits(struct loader *loader, const struct profile_file *file, struct origin at)
{
	struct strv chain = { 0 };

	for (size_t i = 0; i < loader->depth; i++)
		if (chain.n || streq(loader->stack[i]->identity, file->identity))
			VEC_PUSH(chain, loader->stack[i]->source.name);
	if (chain.n)
		return error_at(loader->error, at, "the includes form a cycle: %s -> %s", strv_join(chain, " -> "),
				file->source.name);
	if (loader->depth > MAX_INCLUDE_DEPTH)
		return error_at(loader->error, at, "includes are nested more than %d levels deep", MAX_INCLUDE_DEPTH);

	loader->bytes += strlen(file->source.text);
	if (loader->bytes > PROFILE_MAX_SIZE || ++loader->n_files > MAX_FILES)
		return error_at(loader->error, at, "with %s, the profile is past its limit of 1 MiB or %d files",
				file->source.name, MAX_FILES);
	return 0;
}

static int load_file(struct loader *loader, const struct profile_file *file, struct origin at, struct scope scope)
{
	const struct ynode *root = NULL;
	int r;

	if (check_limits(loader, file, at) < 0 || tree_parse(&file->source, &loader->nodes, &root, loader->error) < 0)
		return -1;
	if (file->warning)
		strv_add_once(&loader->profile->warnings, file->warning);
	/*
	 * An empty file is most likely an accident of an editor or a full disk. Only in profile.d can it be meant, to
	 * mask a file.
	 */
	if (loader->profile->is_configured && !*str_trim(file->source.text) && file->place != FILE_STORED &&
	    (loader->depth > 0 || !str_after(file->path, PROFILE_DROPIN_DIR)))
		return error_set(loader->error, EXIT_USAGE,
				 "%s is empty, as if it had been cut short; put its text back", file->source.name);
	if (!root || ynode_is_null(root))
		return 0;

	loader->stack[loader->depth++] = file;
	scope.is_built_in = file->is_built_in;
	r = load_document(loader, root, scope);
	loader->depth--;
	return r;
}

int profile_merge(struct host *files, struct host *facts, struct keys keys, struct profile *profile,
		  struct error *error)
{
	struct loader loader = { files, facts, profile, .merge = { keys, profile->generation != 0, .error = error },
				 .error = error };

	VEC_EACH(file, profile->files)
		if (load_file(&loader, file, (struct origin){ 0 }, (struct scope){ 0 }) < 0)
			return -1;
	profile->entries = merge_finish(&loader.merge);
	VEC_EACH(entry, loader.merge.entries)
		if (!entry->key)
			VEC_PUSH(profile->withdrawn, entry->setting);
	if (profile->is_configured && profile->entries.n == 0 && profile->overrides.n == 0)
		return error_set(error, EXIT_USAGE,
				 "%s holds nothing that is a setting; to take all tuning out, run `hosttune revert`",
				 profile->files.at[0]->source.name);
	profile->conditional = loader.merge.conditional;
	profile->advice = loader.merge.warnings;
	return 0;
}

int profile_load_configured(struct host *files, struct host *facts, struct keys keys, const struct profile *generation,
			    struct profile *ret, struct error *error)
{
	*ret = (struct profile){ .is_configured = true, .built_ins_of = generation };
	if (profile_files_configured(files, &ret->files, error) < 0)
		return -1;
	ret->name = ret->files.at[0]->path;
	return profile_merge(files, facts, keys, ret, error);
}

int profile_load(struct host *files, struct host *facts, struct keys keys, const char *reference, struct profile *ret,
		 struct error *error)
{
	const struct profile_file *file = NULL;

	if (!reference)
		return profile_load_configured(files, facts, keys, NULL, ret, error);
	*ret = (struct profile){ .name = reference };
	if (profile_file_open(files, reference, NULL, (struct origin){ 0 }, &file, error) < 0)
		return -1;
	VEC_PUSH(ret->files, file);
	return profile_merge(files, facts, keys, ret, error);
}
