#include "cli/cli.h"
#include "enforce/standing.h"
#include "report/table.h"
#include "settings/setting.h"
#include "state/generation.h"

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

static struct listing describe_generation(struct cli *cli, struct host *nowhere, const struct holding *holding,
					  const struct generation *generation)
{
	struct listing listing = { str_fmt("@%u", generation->number), "generation" };
	const char *time = NULL;
	struct profile profile;
	struct error error;

	if (generation->number == holding->generation)
		listing.place = "@current";
	else if (generation->number == holding_previous(holding))
		listing.place = "@previous";
	if (generation_load(&cli->host, nowhere, generation->number, generation->digest, &profile, &time, &error) < 0)
		listing.description = error.message;
	else
		listing.description = str_trim(
			str_fmt("%s  %s", str_or(time, ""),
				str_until(str_or(profile.description, profile.files.at[0]->source.name), "\n")));
	return listing;
}

int verb_list(struct cli *cli, struct error *error)
{
	struct strv names = profile_names(&cli->host);
	VEC(struct listing) listings = { 0 };
	struct generations generations = generations_list(&cli->host);
	struct table table = { 0 };
	struct standing standing;
	struct host nowhere;

	if (cli->host.fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(&cli->host));
	if (cli_open_nowhere(cli, &nowhere, error) < 0)
		return -1;
	VEC_EACH(name, names)
		VEC_PUSH(listings, describe(cli, &nowhere, name));
	standing = standing_read(&cli->host, &cli->outcome);
	for (size_t i = generations.n; i-- > 0;)
		VEC_PUSH(listings, describe_generation(cli, &nowhere, &standing.holding, &generations.at[i]));

	if (cli_json(cli)) {
		json_t *profiles = json_put_array(cli->json, "profiles");

		VEC_FOREACH(listing, listings) {
			json_t *object = json_add_object(profiles);

			json_put_text(object, "name", listing->name);
			json_put_text(object, "source", listing->place);
			json_put_text(object, "description", listing->description);
		}
		return EXIT_OK;
	}
	VEC_FOREACH(listing, listings)
		table_add(&table, WORDS(listing->name, listing->place, listing->description));
	table_print(&cli->out, &table);
	return EXIT_OK;
}
