#include "cli/cli.h"
#include "profile/writer.h"
#include "settings/setting.h"

static const char *verdict_of(const struct override *override)
{
	if (override->matched == TRUTH_UNKNOWN)
		return str_fmt("undecided; give --fact %s=VALUE", override->undecided);
	return override->matched == TRUTH_YES ? "matched" : "did not match";
}

static void show_as_yaml(struct buf *out, const struct profile *profile, struct entries entries)
{
	buf_fmt(out, "%s\n", yaml_comment(str_fmt("%s, merged for this host", profile->name)));
	VEC_FOREACH(override, profile->overrides)
		buf_fmt(out, "%s\n",
			yaml_comment(str_fmt("override at %s (%s): %s", origin_format(override->origin),
					     override->condition, verdict_of(override))));
	buf_fmt(out, "version: %d\n", PROFILE_VERSION);
	if (profile->description)
		buf_fmt(out, "description: %s\n", yaml_string(str_replace_char(profile->description, '\n', ' ')));
	if (profile->refresh != REFRESH_PINNED)
		buf_fmt(out, "refresh: %s\n", yaml_string(refresh_mode_names[profile->refresh]));
	VEC_EACH(entry, entries)
		entry->remark = str_also(origin_format(entry->origin),
					 entry->undecided ? str_fmt("depends on %s", entry->undecided) : NULL);
	profile_write(out, settings_keys(), entries, 0);
}

static void show_as_json(json_t *root, const struct profile *profile, struct entries entries)
{
	json_t *settings, *overrides;

	json_put_text(root, "profile", profile->name);
	json_put_text(root, "refresh", refresh_mode_names[profile->refresh]);
	settings = json_put_array(root, "settings");
	VEC_EACH(entry, entries) {
		json_t *object = json_add_object(settings);

		json_put_text(object, "setting", entry->setting);
		json_put_text(object, "want", entry_want(entry));
		json_put_text(object, "source", origin_format(entry->origin));
		json_put_bool(object, "enforced", entry->enforce);
		json_put_text(object, "severity", entry->warn_only ? "warn" : "error");
		json_put_text(object, "undecided", entry->undecided);
	}
	overrides = json_put_array(root, "overrides");
	VEC_FOREACH(override, profile->overrides) {
		json_t *object = json_add_object(overrides);

		json_put_text(object, "source", origin_format(override->origin));
		json_put_text(object, "when", override->condition);
		json_object_set_new(object, "matched",
				    override->matched == TRUTH_UNKNOWN ? json_null() :
									 json_boolean(override->matched == TRUTH_YES));
	}
}

int verb_show(struct cli *cli, struct error *error)
{
	struct entries entries = { 0 };
	struct profile profile;

	if (engine_check_sections(cli->options.request.only, error) < 0 ||
	    cli_load_profile(cli, &cli->host, &profile, error) < 0 || engine_validate(&profile, error) < 0)
		return -1;
	VEC_EACH(entry, profile.entries)
		if (setting_is_selected(cli->options.request.only, entry->setting))
			VEC_PUSH(entries, entry);

	if (cli_json(cli))
		show_as_json(cli->json, &profile, entries);
	else
		show_as_yaml(&cli->out, &profile, entries);
	return EXIT_OK;
}
