#include "report/diff.h"
#include "cli/cli.h"
#include "inventory/collection.h"
#include "util/hostlist.h"

/* Warns of the hosts and values that were not compared. Returns whether everything could be compared. */
static bool warn_of_gaps(struct cli *cli, const struct collection *collection, const struct fleet *fleet)
{
	struct strv loners = fleet_loners(fleet);

	VEC_EACH(gap, collection->gaps)
		outcome_warn(&cli->outcome, "%s: %s", hostlist_fold(gap->hosts), gap->why);
	if (collection->older.n > 0 && collection->older.n < fleet->hosts.n)
		outcome_warn(&cli->outcome,
			     "%s: an older snapshot has no NIC settings, ports, firmware, module parameters, clock "
			     "source or generation, so those are left out",
			     hostlist_fold(collection->older));
	if (loners.n > 0)
		outcome_warn(&cli->outcome, "%s: not compared: %s", hostlist_fold(loners),
			     fleet->hosts.n > 1 ? "no other host is the same product" : "there is no other host");
	return collection->gaps.n == 0 && loners.n == 0;
}

int verb_diff(struct cli *cli, struct error *error)
{
	CLEANUP(collection_free) struct collection collection = { 0 };
	bool is_pair, is_whole, unfolded = options_have(&cli->options, OPTION(VERBOSE));
	const char *expect = cli->options.text[OPTION_EXPECT];
	struct strv expected = { 0 };
	const struct fleet *fleet;
	struct splits splits;
	int status;

	if (expect && !hostlist_expand(expect, &expected))
		return error_set(error, EXIT_USAGE,
				 "--expect takes a list of at most %d hosts, such as gpu[001-016,020],login1; not '%s'",
				 HOSTLIST_MAX_NAMES, expect);
	if (collection_read(&collection, cli->options.arguments, expected, &cli->host, error) < 0)
		return -1;
	is_pair = collection.fleet.hosts.n == 2;
	fleet = is_pair ? &collection.pair : &collection.fleet;
	is_whole = warn_of_gaps(cli, &collection, fleet);
	splits = fleet_splits(fleet);
	status = splits.n > 0 ? EXIT_DRIFT : is_whole ? EXIT_OK : EXIT_TROUBLE;

	if (cli_json(cli)) {
		json_put_number(cli->json, "hosts", (long long)fleet->hosts.n);
		if (is_pair)
			pair_json(cli->json, splits, fleet->hosts);
		else
			splits_json(cli->json, splits);
		json_put_number(cli->json, "exit_code", status);
	} else if (!options_have(&cli->options, OPTION(QUIET))) {
		if (is_pair)
			pair_text(&cli->out, splits, fleet->hosts, unfolded);
		else
			splits_text(&cli->out, splits, fleet->products.n > 1, unfolded);
	}
	return status;
}
