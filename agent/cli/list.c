#include "cli/cli.h"
#include "report/table.h"
#include "settings/setting.h"
#include "util/json.h"

struct listing {
	const char *name, *place, *description;
};

static struct listing describe(struct cli *cli, struct host *nowhere, const char *name)
{
	struct listing listing = { name, "built-in", NULL };
	struct profile profile;
	struct error error;

	if (profile_load(&cli->host, nowhere, settings_keys(), name, &profile, &error) < 0)
		listing.description = str_fmt("invalid: %s", error.message);
	else
		listing.description = str_until(str_or(profile.description, ""), "\n");
	if (profile.files.n == 0 || profile.files.at[0]->place != FILE_BUILT_IN)
		listing.place = PROFILE_NAMED_DIR;
	return listing;
}

int verb_list(struct cli *cli, struct error *error)
{
	struct strv names = profile_names(&cli->host);
	VEC(struct listing) listings = { 0 };
	struct table table = { 0 };
	struct host nowhere;

	if (cli->host.fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(&cli->host));
	if (cli_open_nowhere(cli, &nowhere, error) < 0)
		return -1;
	VEC_EACH(name, names)
		VEC_PUSH(listings, describe(cli, &nowhere, name));

	if (cli->options.format == FORMAT_JSON) {
		json_t *root = cli_json_begin(cli), *profiles = json_put_array(root, "profiles");

		VEC_FOREACH(listing, listings) {
			json_t *object = json_add_object(profiles);

			json_put_text(object, "name", listing->name);
			json_put_text(object, "source", listing->place);
			json_put_text(object, "description", listing->description);
		}
		cli_json_end(cli, root);
		return EXIT_OK;
	}
	VEC_FOREACH(listing, listings)
		table_add(&table, WORDS(listing->name, listing->place, listing->description));
	table_print(&cli->out, &table);
	return EXIT_OK;
}
