#include "profile/merge.h"
#include "profile/value.h"
#include "util/utf8.h"

#define MAX_REPLACEABLE 256

/* A place in the key table, on the way down to a setting. */
struct place {
	const char *pattern; /* "services.*" */
	const char *setting; /* "services.slurmd" */
	const char *name;    /* "slurmd.service", once a "*" has been passed */
	struct scope scope;
	const char *member; /* what stood for the second "*", in a key that has one */
};

static int merge_section(struct merge *merge, const struct ynode *mapping, const char *const *own_keys,
			 struct place place);

static const char *joined(const char *parent, const char *child)
{
	return *parent ? str_fmt("%s.%s", parent, child) : child;
}

static const char *entry_id(const struct key *key, const char *name, const char *member)
{
	return str_fmt("%s\n%s\n%s", key->pattern, str_or(name, ""), str_or(member, ""));
}

/* The rest of the key's pattern below that section, or NULL. */
static const char *below(const struct key *key, const char *section)
{
	const char *rest = str_after(key->pattern, section);

	if (!*section)
		return rest;
	return rest && *rest == '.' ? rest + 1 : NULL;
}

static const struct key *key_at(const struct merge *merge, const char *pattern)
{
	VEC_EACH(key, merge->keys)
		if (streq(key->pattern, pattern))
			return key;
	return NULL;
}

static const struct key *first_key_below(const struct merge *merge, const char *section)
{
	VEC_EACH(key, merge->keys)
		if (below(key, section))
			return key;
	return NULL;
}

static void drop(struct merge *merge, struct entry *entry, struct scope scope)
{
	if (entry && scope.lacks_device)
		entry->for_lack_of_device = true;
	if (!entry || scope.excluded)
		return;
	if (scope.rests_on_absence && !scope.undecided)
		VEC_PUSH(merge->conditional,
			 { { .lacks_device = true }, entry->setting, mem_copy(entry, sizeof(*entry)) });
	if (scope.undecided)
		entry->undecided = scope.undecided;
	else
		entry->key = NULL;
}

static void drop_all(struct merge *merge, struct place place)
{
	const struct key *below_name = key_at(merge, joined(place.pattern, "*"));
	struct entries entries = merge->entries;

	/* Once the name is complete, only the entries with that name need to be searched. */
	if (place.name && (!below_name || below_name->member))
		entries = *MAP_ENSURE(&merge->by_name, place.name, (struct entries){ 0 });
	VEC_EACH(entry, entries)
		if (entry->key && setting_is_under(entry->key->pattern, place.pattern) &&
		    (!place.name || setting_is_under(entry->name, place.name)) &&
		    (!place.member || streq(entry->member, place.member)))
			drop(merge, entry, place.scope);
}

/*
 * An undecided entry remembers the earlier one that it may replace. Either may be the one that applies, so the stricter
 * of the two decides the severity and whether the setting is required.
 */
static void remember_earlier(struct entry *entry, const struct entry *earlier)
{
	if (!entry->undecided || !earlier || !earlier->key)
		return;
	entry->otherwise = mem_copy(earlier, sizeof(*earlier));
	entry->warn_only = entry->warn_only && earlier->warn_only;
	if (earlier->required == REQUIRED_YES || entry->required == REQUIRED_NO)
		entry->required = earlier->required;
}

static int replace_inherited(struct merge *merge, struct entry *entry, struct scope scope)
{
	if (merge->replaceable.n == MAX_REPLACEABLE && !scope.excluded)
		return error_at(merge->error, entry->origin, "%s: no kernel takes more than %d such entries",
				entry->setting, MAX_REPLACEABLE);
	for (size_t i = 0; i < merge->n_inherited; i++)
		if (merge->replaceable.at[i]->key && entry->key->replaces(entry, merge->replaceable.at[i]))
			drop(merge, merge->replaceable.at[i], scope);
	if (!scope.excluded)
		VEC_PUSH(merge->replaceable, entry);
	return 0;
}

static int add_entry(struct merge *merge, const struct key *key, const struct ynode *value, struct origin origin,
		     struct place place)
{
	struct entry *entry =
		NEW_FROM(struct entry, .key = key, .name = place.name, .member = place.member, .setting = place.setting,
			 .origin = origin, .undecided = place.scope.undecided, .is_stored = merge->is_stored,
			 .for_lack_of_device = place.scope.rests_on_absence);
	const char *advice, *id;
	struct entries *namesakes;
	struct entry *earlier;

	if (value_parse(value, entry, merge->error) < 0)
		return -1;
	advice = key->discourage && !entry->excluded ? key->discourage(entry) : NULL;
	if (advice)
		VEC_PUSH(merge->warnings, str_fmt("%s: %s: %s", origin_format(origin), entry->setting, advice));

	if (key->type->list == LIST_ACCUMULATES)
		entry->name = entry->constraint.one_of.at[0];
	if (place.scope.condition)
		VEC_PUSH(merge->conditional, { place.scope, place.setting, mem_copy(entry, sizeof(*entry)) });
	if (key->replaces && replace_inherited(merge, entry, place.scope) < 0)
		return -1;
	id = entry_id(key, entry->name, entry->member);
	earlier = map_get(&merge->by_id, id);
	/*
	 * Including a built-in health profile must not turn a value that an earlier file enforces, such as a power
	 * limit, into a mere check.
	 */
	if (place.scope.is_built_in && entry_only_checks(entry) && earlier && earlier->key && earlier->enforce)
		return 0;
	if (place.scope.excluded) {
		drop(merge, earlier, place.scope);
		return 0;
	}
	remember_earlier(entry, earlier);
	drop(merge, earlier, (struct scope){ 0 });
	map_set(&merge->by_id, id, entry);
	VEC_PUSH(merge->entries, entry);
	namesakes = MAP_ENSURE(&merge->by_name, str_or(place.name, ""), (struct entries){ 0 });
	VEC_PUSH(*namesakes, entry);
	return 0;
}

static int add_list(struct merge *merge, const struct key *key, const struct ynode *list, struct place place)
{
	for (size_t i = 0; i < list->items.n; i++) {
		const struct ynode *item = list->items.at[i], *next = list->items.at[MIN(i + 1, list->items.n - 1)];

		if (ynode_split_at_comma(item, next) && strchr(item->text, '='))
			return error_at(merge->error, item->origin,
					"inside [], YAML splits '%s,%s' at the comma; quote it, or put a space after "
					"the comma if these are two entries",
					item->text, next->text);
		if (add_entry(merge, key, item, item->origin, place) < 0)
			return -1;
	}
	return 0;
}

static int merge_pair(struct merge *merge, struct ypair pair, struct place place)
{
	const struct key *key = key_at(merge, place.pattern);
	const struct ynode *value = pair.value;

	if (ynode_is_null(value)) {
		if (place.scope.condition)
			VEC_PUSH(merge->conditional, { place.scope, place.setting });
		drop_all(merge, place);
		return 0;
	}
	/* A key can be both a setting and a section. */
	if (value->type == YNODE_MAPPING &&
	    (!key || (first_key_below(merge, place.pattern) && value->pairs.n > 0 && !value_is_form(value))))
		return merge_section(merge, value, NULL, place);
	if (key && key->type->list == LIST_ACCUMULATES && value->type == YNODE_SEQUENCE)
		return add_list(merge, key, value, place);
	if (key)
		return add_entry(merge, key, value, pair.key->origin, place);
	if (ynode_is_blank(value))
		return 0;
	return error_at(merge->error, value->origin,
			"%s is a section: it takes lines of 'key: value', with a space after the colon", place.setting);
}

static int step_to_name(struct merge *merge, const struct ynode *key, const struct key *row, struct place *place)
{
	const struct name_type *type = place->name && row->member ? row->member : row->name;
	const char *cause = "it holds a line break or an invisible character";
	const char *name = utf8_printable(key->text) == key->text ? type->parse(row, key->text, &cause) : NULL;

	if (!name)
		return error_at(merge->error, key->origin, "bad %s '%s' in %s; %s", str_lower(type->placeholder),
				key->text, place->setting, cause);
	if (type == row->member)
		place->member = name;
	else
		place->name = joined(str_or(place->name, ""), name);
	place->pattern = joined(place->pattern, "*");
	place->setting = joined(place->setting, type->keeps_spelling ? key->text : name);
	return 0;
}

static int step_to_key(struct merge *merge, const struct ynode *key, const char *const *own_keys, struct place *place)
{
	const char *pattern = joined(place->pattern, key->text);
	struct strv valid = { 0 };

	if (*key->text && !strchr(key->text, '.') && (key_at(merge, pattern) || first_key_below(merge, pattern))) {
		place->pattern = pattern;
		place->setting = joined(place->setting, key->text);
		return 0;
	}
	VEC_EACH(row, merge->keys)
		if (below(row, place->pattern))
			strv_add_once(&valid, str_until(below(row, place->pattern), "."));
	VEC_EACH(section, valid)
		if (*place->pattern && !strchr(key->text, '.') &&
		    (key_at(merge, joined(joined(place->pattern, section), key->text)) ||
		     first_key_below(merge, joined(joined(place->pattern, section), key->text))))
			return error_at(merge->error, key->origin,
					"unknown key '%s' in %s; write it nested, under '%s:'", key->text,
					place->setting, section);
	FOREACH_WORD(word, own_keys)
		VEC_PUSH(valid, word);
	return tree_unknown_key(key, place->setting, strv_words(valid), merge->error);
}

/* A section whose keys are names may also have a fixed word that opens a subsection, such as "not" under "require". */
static bool opens_section(const struct merge *merge, const char *pattern, const char *word)
{
	return *word && str_only(word, LETTERS) && first_key_below(merge, joined(pattern, word));
}

static int merge_section(struct merge *merge, const struct ynode *mapping, const char *const *own_keys,
			 struct place place)
{
	const struct key *first = first_key_below(merge, place.pattern);
	bool takes_names = first && below(first, place.pattern)[0] == '*';
	struct map seen = { 0 };

	VEC_FOREACH(pair, mapping->pairs) {
		bool has_names = takes_names && !opens_section(merge, place.pattern, pair->key->text);
		struct place child = place;
		const struct ynode *twin;

		if (str_in(pair->key->text, own_keys))
			continue;
		if ((has_names ? step_to_name(merge, pair->key, first, &child) :
				 step_to_key(merge, pair->key, own_keys, &child)) < 0)
			return -1;
		twin = has_names ? map_get(&seen, str_or(child.member, child.name)) : NULL;
		if (twin)
			return error_at(merge->error, pair->key->origin,
					"duplicate key: '%s' means the same as '%s' on line %u", pair->key->text,
					twin->text, twin->origin.line);
		if (has_names)
			map_set(&seen, str_or(child.member, child.name), (void *)pair->key);
		if (merge_pair(merge, *pair, child) < 0)
			return -1;
	}
	return 0;
}

int merge_settings(struct merge *merge, const struct ynode *mapping, const char *const *own_keys, struct scope scope)
{
	merge->n_inherited = merge->replaceable.n;
	return merge_section(merge, mapping, own_keys, (struct place){ "", "", NULL, scope });
}

bool merge_replaces(const struct entry *entry, const struct entry *inherited)
{
	if (entry->key->replaces && inherited->key->replaces)
		return entry->key->replaces(entry, inherited);
	return streq(entry_id(entry->key, entry->name, entry->member),
		     entry_id(inherited->key, inherited->name, inherited->member));
}

struct entries merge_finish(const struct merge *merge)
{
	struct entries live = { 0 };

	VEC_EACH(entry, merge->entries)
		if (entry->key)
			VEC_PUSH(live, entry);
	return live;
}
