/* Imports PAM's limits.conf as a profile's limits. */
#include "host/system/limits.h"
#include "host/system/pam.h"
#include "import/tuned_reader.h"
#include "profile/types.h"
#include "util/number.h"

/* "DOMAIN TYPE ITEM VALUE" */
static struct strv fields_of(const char *line)
{
	return str_split(str_until(line, "#"), BLANKS "\xc2\xa0");
}

static bool is_limit(struct strv fields)
{
	return fields.n >= 4 && str_in_any_case(fields.at[1], WORDS("soft", "hard", "-"));
}

bool limits_conf_is(const struct profile_file *file)
{
	VEC_EACH(line, str_lines(file->source.text))
		if (is_limit(fields_of(line)) || strpbrk(str_until(line, "#"), "=["))
			return is_limit(fields_of(line)) && !strchr(str_until(line, "#"), '=');
	return false;
}

/*
 * A profile gives the soft and the hard limit the same value, or the same floor. So the soft limit, which is the one in
 * effect, decides.
 */
static const char *put_limit(const struct limit_type *type, struct limit_setting setting, const struct source *source,
			     struct tuned *tuned)
{
	const char *value = (type->bytes ? type_size_limit : type_count_limit).show(number_format(setting.limit.soft));
	bool is_exact = setting.hard_line && setting.limit.soft == setting.limit.hard;

	if (!setting.soft_line)
		return "it is only a ceiling, and a profile sets the limit in effect too; give that under limits";
	if (!is_exact && setting.limit.soft == 0)
		return "a profile cannot lower only the soft limit; give both under limits";
	return tuned_put(tuned, (struct origin){ source, setting.soft_line->number }, WORDS("limits", type->name),
			 is_exact ? value : str_fmt("{min: %s}", value));
}

/* The result of importing the "*" lines for one limit. */
struct carried {
	struct limit_setting setting;
	const char *failure;
};

static const char *judge_line(const struct carried *carried, struct strv fields, uint64_t value)
{
	struct limit limit = carried->setting.limit;
	bool is_hard = strcasecmp(fields.at[1], "soft") != 0;

	/*
	 * A profile's limits apply to root too, so a line for root is carried over if it agrees with the lines for "*".
	 */
	if (!streq(fields.at[0], "*") &&
	    !(streq(fields.at[0], "root") && !carried->failure && value == (is_hard ? limit.hard : limit.soft)))
		return "a profile's limits are for everyone; leave this line where it is";
	if (!carried->failure && is_hard && value == limit.hard && limit.hard != limit.soft)
		return "a profile has one floor for both halves, so only the soft limit is carried over";
	return carried->failure;
}

/* Why the line is not carried over, or NULL. */
static const char *import_line(const struct profile_file *file, struct strv fields, struct tuned *tuned,
			       struct map *carried)
{
	const struct limit_type *type = is_limit(fields) ? limit_type_find(str_lower(fields.at[2])) : NULL;
	struct limit_setting everyone;
	uint64_t value;

	if (!type)
		return is_limit(fields) ? "hosttune has no counterpart to this limit" :
					  "it is not 'domain type item value'";
	if (!pam_parse_value(type, fields.at[3], &value) || (value != UNLIMITED && !str_only(fields.at[3], DIGITS "+")))
		return "PAM takes only a number, in KiB for a size, or unlimited";
	if (!map_get(carried, type->name)) {
		struct strv lines = str_lines(file->source.text);

		for (size_t i = 0; i < lines.n; i++)
			lines.at[i] = strv_join(fields_of(lines.at[i]), " ");
		everyone = pam_limits_parse(type, strv_join(lines, "\n")).everyone;
		map_set(carried, type->name,
			NEW_FROM(struct carried, everyone, put_limit(type, everyone, &file->source, tuned)));
	}
	return judge_line(map_get(carried, type->name), fields, value);
}

void limits_conf_import(const struct profile_file *file, struct tuned *tuned)
{
	struct strv lines = str_lines(file->source.text);
	struct map carried = { 0 };

	for (size_t i = 0; i < lines.n; i++) {
		struct strv fields = fields_of(lines.at[i]);

		if (fields.n > 0)
			tuned_lose(tuned, (struct origin){ &file->source, (unsigned)i + 1, 1 },
				   import_line(file, fields, tuned, &carried));
	}
}
