#include "enforce/standing.h"
#include "host/fs/fs.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "settings/setting.h"
#include "state/generation.h"
#include "state/holding_file.h"
#include "util/interrupt.h"
#include "util/number.h"

struct standing standing_read(struct host *host, struct outcome *outcome)
{
	struct standing standing = { host, host, outcome };

	if (host_has(host, HAS_BOOTED))
		standing.problem = holding_load(host, &standing.holding);
	if (standing.problem)
		outcome_warn(outcome, "%s", standing.problem);
	standing.was_paused = standing.holding.pause;
	standing.was_in_force = standing.holding.generation;
	outcome->circumstances.generation = standing.holding.generation;
	return standing;
}

int standing_lock(struct host *host, bool dry_run, struct outcome *outcome, struct standing *ret, struct error *error)
{
	if (!dry_run && host_has(host, HAS_BOOTED)) {
		if (lock_take(host, error) < 0)
			return -1;
		interrupt_catch();
	}
	*ret = standing_read(host, outcome);
	/* Going on would replace the unreadable file, and so forget what is set aside. */
	if (!dry_run && ret->holding.boot_is_closed)
		return error_set(error, EXIT_TROUBLE, "%s; nothing was changed", ret->problem);
	return 0;
}

int standing_save_or_fail(struct standing *standing, struct error *error)
{
	const char *problem =
		host_has(standing->host, HAS_BOOTED) ? holding_save_for_boot(standing->host, &standing->holding) : NULL;

	return problem ? error_set(error, EXIT_TROUBLE, "%s; nothing was changed", problem) : 0;
}

void standing_go_back(struct standing *standing, const struct holding *before)
{
	const char *saved = standing->holding.saved_for_boot;

	standing->holding = *before;
	standing->holding.saved_for_boot = saved;
	standing_save_or_fail(standing, &(struct error){ 0 });
}

const struct profile *standing_generation(struct standing *standing, unsigned number, struct error *error)
{
	const char *digest = number == standing->holding.generation ? standing->holding.digest : NULL;
	struct profile *profile = map_get(&standing->generations, number_format(number));

	if (profile || number == 0)
		return profile;
	profile = NEW(struct profile);
	if (generation_load(standing->host, standing->facts, number, digest, profile, NULL,
			    error ? error : NEW(struct error)) < 0)
		return NULL;
	map_set(&standing->generations, number_format(number), profile);
	return profile;
}

const struct configured *standing_files(struct standing *standing, unsigned generation)
{
	struct configured *files = map_get(&standing->files, number_format(generation));
	struct host *host = standing->host;

	if (files)
		return files;
	files = NEW(struct configured);
	if (profile_load_configured(host, standing->facts, settings_keys(),
				    standing_generation(standing, generation, NULL), &files->profile,
				    &files->error) < 0 ||
	    engine_validate(&files->profile, &files->error) < 0)
		files->state = profile_files_exist(host) ? FILES_INVALID : FILES_NONE;
	map_set(&standing->files, number_format(generation), files);
	return files;
}

bool standing_is_enabled(const struct standing *standing)
{
	const char *target = NULL;
	bool is_enabled =
		fs_readlink(standing->host, BOOT_LINK, &target) == 0 || unit_links(standing->host, BOOT_UNIT).n > 0;

	return !host_take_fault(standing->host) && is_enabled;
}

enum truth standing_timer_runs(const struct standing *standing)
{
	struct unit_state state;

	if (!systemd_is_running(standing->host) || systemd_unit_state(standing->host, REFRESH_TIMER, &state) < 0)
		return TRUTH_UNKNOWN;
	return streq(state.active, "active") ? TRUTH_YES : TRUTH_NO;
}

const char *standing_pause(struct standing *standing)
{
	const struct holding *holding = &standing->holding;

	if (holding->pause || holding->mode == REFRESH_OFF)
		return pause_in_words(holding->pause);
	if (!holding->generation && !standing_holds(standing, &standing_files(standing, 0)->profile))
		return "no generation is in force";
	return standing_timer_runs(standing) == TRUTH_NO ? REFRESH_TIMER " is not running" : NULL;
}

bool standing_holds(struct standing *standing, const struct profile *profile)
{
	const struct profile *current = standing_generation(standing, standing->holding.generation, NULL);

	return streq(profile_meaning(profile), current ? profile_meaning(current) : standing->holding.unnumbered);
}

bool standing_note_trials(struct standing *standing)
{
	const char *leftover;

	if (!host_has(standing->host, HAS_BOOTED) || !lock_trial_has_run(standing->host))
		return false;
	if (lock_trial_is_running(standing->host))
		return true;
	leftover = engine_trial_leftover(standing->host);
	if (leftover)
		outcome_warn(standing->outcome, "%s", leftover);
	return false;
}
