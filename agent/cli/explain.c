#include <fnmatch.h>

#include "cli/cli.h"
#include "settings/setting.h"

#define WIDTH 78

/*
 * Whether the word names the key: as its section, its pattern, a setting with the name filled in, or one part of its
 * name.
 */
static bool is_asked(const struct key *key, const char *word)
{
	const char *title = key_title(key);

	/* "rings" and "rings.rx", for devices.*.rings.* */
	if (key->member && str_ends_with(key->pattern, str_fmt(".%s.*", str_until(word, "."))))
		return true;
	return setting_is_under(title, word) || streq(key->pattern, word) || fnmatch(key->pattern, word, 0) == 0 ||
	       strstr(str_fmt("%s.", title), str_fmt(".%s.", word));
}

static void add_paragraph(struct buf *out, const char *text)
{
	size_t column = 0;

	VEC_EACH(word, str_split(text, " ")) {
		if (column > 0 && column + strlen(word) >= WIDTH) {
			buf_add(out, "\n");
			column = 0;
		}
		buf_fmt(out, "%s%s", column ? " " : "    ", word);
		column += strlen(word) + (column ? 1 : 4);
	}
	buf_add(out, "\n");
}

static void explain_as_text(struct buf *out, const struct key *key)
{
	buf_fmt(out, "%s%s%s\n", out->length ? "\n" : "", key_title(key), key->check_only ? " (check only)" : "");
	add_paragraph(out, key->help);
	add_paragraph(out,
		      str_fmt("Values: %s%s.", key_values(key), key->type->ordered ? "; also as min and max" : ""));
	if (key->risk)
		add_paragraph(out, str_fmt("Risk: %s", key->risk));
}

static void explain_as_json(json_t *settings, const struct key *key)
{
	json_t *object = json_add_object(settings);

	json_put_text(object, "key", key->pattern);
	json_put_text(object, "title", key_title(key));
	json_put_text(object, "type", key->type->name);
	json_put_list(object, "choices", strv_from(key->choices));
	json_put_text(object, "values", key_values(key));
	json_put_bool(object, "ordered", key->type->ordered);
	json_put_number(object, "least", (long long)key->least);
	json_put_optional(object, "most", key->most ? (long long)key->most : -1);
	json_put_bool(object, "check_only", key->check_only);
	json_put_bool(object, "excludable", key->excludable);
	json_put_text(object, "help", key->help);
	json_put_text(object, "risk", key->risk);
	json_put_text(object, "impact", impact_name(setting_of(key)->diagnosis.impact));
	json_put_text(object, "remedy", remedy_name(setting_of(key)->diagnosis.remedy));
	json_put_text(object, "not_exported", setting_of(key)->survey.not_exported);
	json_put_text(object, "not_compared", setting_of(key)->survey.not_compared);
}

static int no_such_setting(struct keys all, const char *word, struct error *error)
{
	struct strv titles = { 0 };
	const char *nearest;

	VEC_EACH(key, all) {
		VEC_PUSH(titles, key_title(key));
		VEC_PUSH(titles, path_base(str_replace_char(key_title(key), '.', '/')));
	}
	for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++)
		if (streq(builtin->name, word))
			return error_set(error, EXIT_USAGE, "'%s' is a profile; `hosttune show %s` lists its settings",
					 word, word);
	if (str_matches(word, WORDS("vm.*", "net.*", "kernel.*", "fs.*")))
		return error_set(error, EXIT_USAGE, "a profile has %s under sysctl; see `hosttune explain sysctl`",
				 word);
	nearest = str_nearest(word, strv_words(titles));
	return error_set(error, EXIT_USAGE, "no setting '%s'; %s", word,
			 nearest ? str_fmt("did you mean '%s'?", nearest) : "`hosttune explain` lists them");
}

int verb_explain(struct cli *cli, struct error *error)
{
	struct keys all = settings_keys(), asked = { 0 };
	json_t *settings = cli_json(cli) ? json_put_array(cli->json, "settings") : NULL;
	const char *word = cli_argument(cli);

	VEC_EACH(key, all)
		if (!word || is_asked(key, word))
			VEC_PUSH(asked, key);
	if (word && asked.n == 0)
		return no_such_setting(all, word, error);

	VEC_EACH(key, asked) {
		if (settings)
			explain_as_json(settings, key);
		else if (word || options_have(&cli->options, OPTION(VERBOSE)))
			explain_as_text(&cli->out, key);
		else
			buf_fmt(&cli->out, "%-34s %s%s\n", key_title(key), key_values(key),
				key->check_only ? " (check only)" : "");
	}
	return EXIT_OK;
}
