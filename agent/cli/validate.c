#include "cli/cli.h"
#include "settings/setting.h"
#include "util/utf8.h"

int verb_validate(struct cli *cli, struct error *error)
{
	struct profile profile;
	struct host nowhere;

	if (cli_open_nowhere(cli, &nowhere, error) < 0 || cli_load_profile(cli, &nowhere, &profile, error) < 0 ||
	    engine_validate(&profile, error) < 0)
		return -1;
	VEC_EACH(advice, profile.advice)
		outcome_warn(&cli->outcome, "%s", advice);

	VEC_EACH(entry, profile.entries)
		if (setting_caution(&profile, entry))
			outcome_warn(&cli->outcome, "%s", setting_caution(&profile, entry));

	if (cli_json(cli)) {
		json_put_text(cli->json, "profile", profile.name);
		json_put_number(cli->json, "exit_code", EXIT_OK);
		json_put_bool(cli->json, "changed", false);
		json_put_number(cli->json, "settings", (long long)profile.entries.n);
	} else if (!options_have(&cli->options, OPTION(QUIET))) {
		buf_fmt(&cli->out, "%s is valid: %zu setting%s\n", utf8_printable(profile.name), profile.entries.n,
			profile.entries.n == 1 ? "" : "s");
	}
	return EXIT_OK;
}
