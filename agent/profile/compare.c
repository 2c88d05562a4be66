/* Telling whether two profiles are the same, by their text or by what they ask. */
#include <inttypes.h>

#include "profile/profile.h"
#include "profile/writer.h"

static const char *digest(const struct profile *profile, bool with_built_in)
{
	struct buf all = { 0 };

	VEC_EACH(file, profile->files)
		buf_fmt(&all, "%zu:%s", strlen(file->source.text), file->source.text);
	VEC_FOREACH(inclusion, profile->inclusions)
		if (with_built_in || !inclusion->file->is_built_in)
			buf_fmt(&all, "%zu+%s", strlen(inclusion->file->source.text), inclusion->file->source.text);
	return str_fmt("%016" PRIx64, str_hash(buf_text(&all)));
}

const char *profile_digest(const struct profile *profile)
{
	return digest(profile, true);
}

const char *profile_own_digest(const struct profile *profile)
{
	return digest(profile, false);
}

static const char *demand(const struct entry *entry)
{
	return str_fmt("%s\n%s\n%s\n%s\n%s", entry->key->pattern, str_or(entry->name, ""), str_or(entry->member, ""),
		       entry_yaml(entry), str_or(entry->undecided, ""));
}

static const char *in_any_order(struct strv lines)
{
	strv_sort(lines);
	return strv_join(lines, "\n");
}

static const char *demands(const struct profile *profile)
{
	struct strv all = { 0 };

	VEC_EACH(entry, profile->entries)
		VEC_PUSH(all, demand(entry));
	return in_any_order(all);
}

const char *profile_meaning(const struct profile *profile)
{
	struct strv said = { 0 };

	VEC_FOREACH(statement, profile->conditional)
		if (statement->scope.condition)
			VEC_PUSH(said, str_fmt("%s\n%s", statement->scope.condition,
					       statement->entry ? demand(statement->entry) : statement->setting));
	return str_fmt("%016" PRIx64,
		       str_hash(str_fmt("%u\n%s\n%s", profile->refresh, demands(profile), in_any_order(said))));
}

bool entries_agree(const struct entry *a, const struct entry *b)
{
	return a->key == b->key && streq(a->name, b->name) && streq(demand(a), demand(b));
}

bool profiles_agree(const struct profile *a, const struct profile *b)
{
	return a->entries.n == b->entries.n && streq(demands(a), demands(b));
}

const struct entry *profile_find(const struct profile *profile, const char *setting)
{
	VEC_EACH(entry, profile->entries)
		if (streq(entry->setting, setting))
			return entry;
	return NULL;
}

bool profile_has(const struct profile *profile, const struct entry *entry)
{
	VEC_EACH(own, profile->entries)
		if (entries_agree(own, entry))
			return true;
	return false;
}

struct profile profile_with_every_device(const struct profile *profile)
{
	struct profile copy = *profile;

	copy.entries = (struct entries){ 0 };
	VEC_EACH(entry, profile->entries)
		VEC_PUSH(copy.entries, entry);
	VEC_FOREACH(statement, profile->conditional)
		if (statement->scope.lacks_device && statement->entry)
			VEC_PUSH(copy.entries, (struct entry *)statement->entry);
	return copy;
}
