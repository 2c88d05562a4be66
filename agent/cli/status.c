#include "enforce/status.h"
#include "cli/cli.h"
#include "report/report.h"
#include "report/table.h"

static const char *const files_names[] = { "in-force", "differ", "invalid", "none" };
static const char *const refresh_names[] = { "holding", "paused", "off" };

static const char *generation_in_words(const struct host_status *status)
{
	if (!status->generation)
		return "none: the configured profile has not been applied";
	return str_fmt("%u%s%s", status->generation, status->rolled_back ? ", put in force by a rollback" : "",
		       status->previous && !status->staged ?
			       str_fmt("; `hosttune rollback` would go back to %u", status->previous) :
			       "");
}

static const char *files_in_words(const struct host_status *status)
{
	if (status->files_problem)
		return str_fmt("invalid: %s", status->files_problem);
	if (status->files == FILES_ARE_ABSENT)
		return "none: " PROFILE_ETC_DIR " has no profile";
	if (status->files == FILES_ARE_IN_FORCE)
		return "unchanged since they were last applied";
	if (status->rolled_back)
		return "differ from the generation in force, which overrules them until they are edited";
	return str_fmt("differ%s; `hosttune apply` or a boot applies them",
		       status->generation ? " from the generation in force" : " from what has been applied");
}

static const char *refresh_in_words(const struct host_status *status)
{
	if (status->refresh != REFRESHES_HOLD)
		return str_fmt("%s: drift is not corrected, since %s", refresh_names[status->refresh], status->why);
	return str_fmt("on: drift is corrected %s, and edits %s", str_or(status->why, "once a minute"),
		       status->mode == REFRESH_FOLLOW ? "are applied too" : "wait for `hosttune apply`");
}

static const char *pending_in_words(struct strv actions)
{
	struct strv words = { 0 };

	VEC_EACH(action, actions)
		VEC_PUSH(words, streq(action, "reload") ? "systemctl daemon-reload" :
							  report_action(&(struct item){ .action = action }));
	return str_fmt("%s (as of the last run)", strv_join(words, ", "));
}

static void print_text(struct cli *cli, const struct host_status *status)
{
	struct table table = { 0 };

	table_add(&table, WORDS("Enabled:", status->enabled ? "yes" : "no"));
	table_add(&table, WORDS("Generation:", generation_in_words(status)));
	if (status->staged)
		table_add(&table,
			  WORDS("Staged:", str_fmt("%u, for the next boot; `hosttune rollback` would cancel that",
						   status->staged)));
	table_add(&table, WORDS("Files:", files_in_words(status)));
	table_add(&table, WORDS("Refresh:", refresh_in_words(status)));
	if (status->set_aside.n)
		table_add(&table,
			  WORDS("Set aside:", str_fmt("%s: not corrected until `hosttune apply` or the next boot",
						      strv_join(status->set_aside, ", "))));
	if (status->pending.n)
		table_add(&table, WORDS("Pending:", pending_in_words(status->pending)));
	if (status->boot_try.state)
		table_add(&table, WORDS("Boot section:", status->boot_try.message));
	VEC_EACH(what, status->waiting)
		table_add(&table, WORDS("Next apply:", what));
	VEC_FOREACH(tug, status->put_back)
		table_add(&table, WORDS("Put back:", str_fmt("%s, %u times; %s", tug->setting, tug->times,
							     tug->rival ? str_fmt("%s sets it too", tug->rival) :
									  "what changes it is not known")));
	table_print(&cli->out, &table);
}

static void print_json(json_t *root, const struct host_status *status)
{
	json_t *put_back;

	json_put_bool(root, "enabled", status->enabled);
	json_put_positive(root, "generation", status->generation);
	json_put_positive(root, "previous", status->previous);
	json_put_positive(root, "staged", status->staged);
	json_put_bool(root, "rolled_back", status->rolled_back);
	json_put_text(root, "files", files_names[status->files]);
	json_put_text(root, "files_problem", status->files_problem);
	json_put_text(root, "refresh", refresh_names[status->refresh]);
	json_put_text(root, "refresh_mode", refresh_mode_names[status->mode]);
	json_put_text(root, "why", status->why);
	json_put_list(root, "set_aside", status->set_aside);
	json_put_list(root, "pending", status->pending);
	json_put_list(root, "waiting", status->waiting);
	json_put_text(root, "boot_try", status->boot_try.state);
	json_put_text(root, "boot_try_message", status->boot_try.message);
	put_back = json_put_array(root, "put_back");
	VEC_FOREACH(tug, status->put_back) {
		json_t *object = json_add_object(put_back);

		json_put_text(object, "setting", tug->setting);
		json_put_number(object, "times", tug->times);
		json_put_text(object, "rival", tug->rival);
	}
}

int verb_status(struct cli *cli, struct error *error)
{
	struct host_status status;

	if (status_find(&cli->host, &cli->outcome, &status, error) < 0)
		return -1;
	if (cli_json(cli))
		print_json(cli->json, &status);
	else
		print_text(cli, &status);
	return EXIT_OK;
}
