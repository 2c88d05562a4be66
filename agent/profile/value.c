#include "profile/value.h"

#include "util/number.h"
#include "util/utf8.h"

#define MAX_CHOICES 1024

static const char *const form_keys[] = { "value", "min", "max", "one_of", "required", "enforce", "severity", NULL };

static int parse_text(const struct ynode *node, const char *text, const struct entry *entry, const char **ret,
		      struct error *error)
{
	const struct key *key = entry->key;
	const char *cause = NULL, *nearest, *shown;

	text = str_replace_char(str_trim(text), '\t', ' ');
	shown = key->name && credential_is(entry->setting, text) ? CREDENTIAL_MASK : text;
	if (utf8_printable(text) != text)
		return error_at(error, node->origin,
				"bad value '%s' for %s: it holds a line break or an invisible character", shown,
				entry->setting);
	*ret = NULL;
	FOREACH_WORD(choice, key->choices)
		if (strcasecmp(choice, text) == 0)
			*ret = choice;
	if (!*ret)
		*ret = key->type->parse(entry, text, &cause);
	if (*ret)
		return 0;

	nearest = str_nearest(text, key->choices);
	if (!cause)
		cause = str_also(str_fmt("it takes %s", key_values(key)),
				 nearest ? str_fmt("did you mean '%s'?", nearest) : NULL);
	return error_at(error, node->origin, "bad value '%s' for %s: %s", shown, entry->setting, cause);
}

static int check_scalar(const struct ynode *node, const struct entry *entry, struct error *error)
{
	if (ynode_is_blank(node) || ynode_is_null(node))
		return error_at(error, node->origin,
				"%s has no value; it takes %s. To drop an inherited setting, set all of it to null",
				entry->setting, key_values(entry->key));
	if (node->type != YNODE_SCALAR)
		return error_at(error, node->origin, "%s takes %s, not a %s", entry->setting, key_values(entry->key),
				node->type == YNODE_MAPPING ? "mapping" :
							      "list; for alternatives write {one_of: [...]}");
	return 0;
}

static int parse_pairs(const struct ynode *node, const struct entry *entry, const char **ret, struct error *error)
{
	struct strv pairs = { 0 };

	VEC_FOREACH(pair, node->pairs) {
		if (check_scalar(pair->value, entry, error) < 0)
			return -1;
		VEC_PUSH(pairs, str_fmt("%s:%s", pair->key->text, pair->value->text));
	}
	return parse_text(node, strv_join(pairs, ","), entry, ret, error);
}

static int parse_one(const struct ynode *node, const struct entry *entry, const char **ret, struct error *error)
{
	enum list_meaning list = entry->key->type->list;
	bool is_joined = list == LIST_IS_SET ?
				 node->type == YNODE_SEQUENCE :
				 node->items.n > 0 && (list == LIST_JOINED_BY_COMMAS || list == LIST_JOINED_BY_SPACES);
	struct strv parts = { 0 };

	if (list == LIST_OF_PAIRS && node->type == YNODE_MAPPING)
		return parse_pairs(node, entry, ret, error);
	if (!is_joined)
		return check_scalar(node, entry, error) < 0 ? -1 : parse_text(node, node->text, entry, ret, error);

	VEC_EACH(item, node->items) {
		if (check_scalar(item, entry, error) < 0)
			return -1;
		VEC_PUSH(parts, item->text);
	}
	return parse_text(node, parts.n ? strv_join(parts, list == LIST_JOINED_BY_SPACES ? " " : ",") : "[]", entry,
			  ret, error);
}

/* One value, or a list of alternatives. */
static int parse_values(const struct ynode *node, bool is_one_of, struct entry *entry, struct error *error)
{
	bool is_list = is_one_of || (node->type == YNODE_SEQUENCE && entry->key->type->list == LIST_ANY_OF);
	const char *value = NULL;

	if (is_list && (node->items.n == 0 || node->items.n > MAX_CHOICES))
		return error_at(error, node->origin, "%s needs a list of 1 to %d values here", entry->setting,
				MAX_CHOICES);
	for (size_t i = 0; i < (is_list ? node->items.n : 1); i++) {
		if (parse_one(is_list ? node->items.at[i] : node, entry, &value, error) < 0)
			return -1;
		VEC_PUSH(entry->constraint.one_of, value);
	}
	return 0;
}

static int parse_bound(struct ypair pair, const struct entry *entry, const char **ret, struct error *error)
{
	struct strv tokens;
	int order;

	if (!entry->key->type->ordered)
		return error_at(error, pair.key->origin, "%s has no order, so it takes no %s; use value or one_of",
				entry->setting, pair.key->text);
	if (parse_one(pair.value, entry, ret, error) < 0)
		return -1;
	if (entry->key->type->has_own_order)
		return 0;
	tokens = str_split(*ret, " ");
	if (tokens.n == 0)
		return error_at(error, pair.value->origin, "%s of %s is empty", pair.key->text, entry->setting);
	VEC_EACH(token, tokens)
		if (!number_compare(token, token, &order))
			return error_at(error, pair.value->origin, "%s of %s must be a number, not '%s'",
					pair.key->text, entry->setting, token);
	return 0;
}

static int parse_flag(struct ypair pair, bool *ret, struct error *error)
{
	if (!pair.value->text || !boolean_parse(pair.value->text, ret))
		return error_at(error, pair.value->origin, "%s takes true or false", pair.key->text);
	return 0;
}

static int parse_field(struct ypair pair, struct entry *entry, struct error *error)
{
	const char *name = pair.key->text, *text = str_or(pair.value->text, "");
	bool flag = false;

	if (streq(name, "one_of") && entry->key->type->list == LIST_ACCUMULATES)
		return error_at(error, pair.key->origin, "an entry of %s takes value, not one_of", entry->setting);
	if (streq(name, "value") || streq(name, "one_of"))
		return parse_values(pair.value, streq(name, "one_of"), entry, error);
	if (streq(name, "min") || streq(name, "max"))
		return parse_bound(pair, entry, streq(name, "min") ? &entry->constraint.min : &entry->constraint.max,
				   error);
	if (streq(name, "severity")) {
		entry->warn_only = str_in_any_case(text, WORDS("warn", "warning"));
		if (!entry->warn_only && strcasecmp(text, "error") != 0)
			return error_at(error, pair.value->origin, "severity takes error or warn");
		return 0;
	}
	if (!str_in(name, form_keys))
		return tree_unknown_key(pair.key, entry->setting, form_keys, error);

	if (parse_flag(pair, &flag, error) < 0)
		return -1;
	if (streq(name, "required"))
		entry->required = flag ? REQUIRED_YES : REQUIRED_NO;
	else if (flag && entry->key->check_only)
		return error_at(error, pair.value->origin, "%s is check only: it cannot be enforced", entry->setting);
	else
		entry->enforce = flag;
	return 0;
}

static int parse_exclusion(const struct ynode *node, struct entry *entry, struct error *error)
{
	if (node->pairs.n > 1)
		return error_at(error, node->origin, "%s takes exclude or a value, not both", entry->setting);
	if (parse_flag(node->pairs.at[0], &entry->excluded, error) < 0)
		return -1;
	if (!entry->excluded)
		return error_at(error, node->origin,
				"exclude takes only true; to drop an inherited one, set %s to null", entry->setting);
	entry->enforce = false;
	return 0;
}

static int parse_form(const struct ynode *node, struct entry *entry, struct error *error)
{
	int forms = !!ynode_get(node, "value") + !!ynode_get(node, "one_of") +
		    (ynode_get(node, "min") || ynode_get(node, "max"));

	VEC_FOREACH(pair, node->pairs)
		if (parse_field(*pair, entry, error) < 0)
			return -1;
	if (forms != 1)
		return error_at(error, node->origin, "%s needs exactly one of value, one_of, or min and max",
				entry->setting);
	if (!entry->key->type->has_own_order && entry->constraint.min && entry->constraint.max &&
	    constraint_solve(&entry->constraint, NULL).n == 0)
		return error_at(error, node->origin, "no value of %s lies from min to max", entry->setting);
	return 0;
}

int value_parse(const struct ynode *node, struct entry *entry, struct error *error)
{
	bool is_form = node->type == YNODE_MAPPING && (entry->key->type->list != LIST_OF_PAIRS || value_is_form(node));
	const char *refusal;

	entry->enforce = !entry->key->check_only;
	if (entry->key->excludable && ynode_get(node, "exclude"))
		return parse_exclusion(node, entry, error);
	if ((is_form ? parse_form(node, entry, error) : parse_values(node, false, entry, error)) < 0)
		return -1;
	if (entry->enforce && entry_only_checks(entry) && ynode_get(node, "enforce"))
		return error_at(error, node->origin, "%s: auto only checks, so it cannot be enforced", entry->setting);
	entry->enforce &= !entry_only_checks(entry);
	refusal = entry->key->refuse ? entry->key->refuse(entry) : NULL;
	return refusal ? error_at(error, entry->origin, "%s: %s", entry->setting, refusal) : 0;
}

bool value_is_form(const struct ynode *node)
{
	return node->pairs.n > 0 && str_in(node->pairs.at[0].key->text, form_keys);
}
