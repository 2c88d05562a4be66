#include "profile/key.h"

static const char *key_with_name(const struct key *key, const char *name)
{
	const char *star = strchr(key->pattern, '*');

	return star ? str_fmt("%s%s%s", str_until(key->pattern, "*"), name, star + 1) : key->pattern;
}

const char *key_title(const struct key *key)
{
	return key->name ? key_with_name(key, key->name->placeholder) : key->pattern;
}

const char *key_values(const struct key *key)
{
	struct strv words = strv_from(key->choices);

	if (key->type->description)
		VEC_PUSH(words, key->type->description);
	return strv_alternatives(words);
}

const char *entry_want(const struct entry *entry)
{
	return constraint_describe(&entry->constraint, entry->key->type->show);
}

bool setting_is_under(const char *setting, const char *section)
{
	const char *rest = str_after(setting, section);

	return rest && (!*rest || *rest == '.' || *rest == '/' || str_ends_with(section, "/"));
}

bool setting_is_selected(struct strv only, const char *setting)
{
	VEC_EACH(section, only)
		if (setting_is_under(setting, section))
			return true;
	return only.n == 0;
}
