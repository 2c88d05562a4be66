#include "convert/diff.h"

#include "cli/cli.h"
#include "report/table.h"
#include "util/json.h"

#define MAX_TARGETS 4

/* This host too is read as a snapshot of it would be: from its files alone. */
static int take_inventory(struct cli *cli, const char *dir, struct inventory *ret, struct error *error)
{
	struct host host;
	int r = host_open(&host, HOST_TREE, dir, error) < 0 ? -1 : host_check_tree(&host, error);

	host.running = false;
	if (r == 0)
		*ret = inventory_take(&host);
	host_close(&host);
	if (r == 0)
		VEC_EACH(problem, ret->unread)
			outcome_warn(&cli->outcome, "%s: %s", dir, problem);
	return r;
}

static void print_text(struct cli *cli, struct differences differences)
{
	struct table table = { 0 };

	VEC_EACH(difference, differences) {
		struct strv targets = difference->targets;
		bool folded = targets.n > MAX_TARGETS && !options_have(&cli->options, OPTION(VERBOSE));

		table_add(&table,
			  WORDS(difference->name, folded ? str_fmt("%zu targets", targets.n) : strv_join(targets, ", "),
				str_fmt("%s -> %s", str_or(difference->values[0], "none"),
					str_or(difference->values[1], "none"))));
	}
	table_print(&cli->out, &table);
}

static void print_json(struct cli *cli, struct differences differences, int status)
{
	json_t *root = cli_json_begin(cli), *array = json_put_array(root, "differences");

	json_put_number(root, "exit_code", status);
	VEC_EACH(difference, differences) {
		json_t *object = json_add_object(array);

		json_put_text(object, "setting", difference->name);
		json_put_list(object, "targets", difference->targets);
		json_put_text(object, "first", difference->values[0]);
		json_put_text(object, "second", difference->values[1]);
	}
	cli_json_end(cli, root);
}

int verb_diff(struct cli *cli, struct error *error)
{
	const struct options *options = &cli->options;
	struct inventory first = { 0 }, second = { 0 };
	struct differences differences;
	int status;

	if (take_inventory(cli, options->arguments.at[0], &first, error) < 0 ||
	    take_inventory(cli, options->arguments.n > 1 ? options->arguments.at[1] : str_or(options->root, "/"),
			   &second, error) < 0)
		return -1;
	differences = diff_inventories(&first, &second);
	status = differences.n ? EXIT_DRIFT : first.unread.n + second.unread.n ? EXIT_TROUBLE : EXIT_OK;

	if (options->format == FORMAT_JSON)
		print_json(cli, differences, status);
	else if (!options_have(options, OPTION(QUIET)))
		print_text(cli, differences);
	return status;
}
