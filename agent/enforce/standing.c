#include <limits.h>

#include "enforce/standing.h"
#include "host/fs/fs.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "settings/setting.h"
#include "state/generation.h"
#include "util/interrupt.h"
#include "util/number.h"

struct standing standing_read(struct host *host, struct outcome *outcome)
{
	struct standing standing = { host, outcome };

	if (host_has(host, HAS_BOOTED))
		standing.problem = holding_load(host, &standing.holding);
	if (standing.problem)
		outcome_warn(outcome, "%s", standing.problem);
	standing.was_paused = standing.holding.paused;
	standing.was_in_force = standing.holding.generation;
	outcome->circumstances.generation = standing.holding.generation;
	return standing;
}

int standing_lock(struct host *host, struct outcome *outcome, struct standing *ret, struct error *error)
{
	if (host_has(host, HAS_BOOTED) && lock_take(host, error) < 0)
		return -1;
	if (host_has(host, HAS_BOOTED))
		interrupt_catch();
	*ret = standing_read(host, outcome);
	/* Going on would replace the file, and so forget what is set aside. */
	if (ret->holding.boot_is_closed)
		return error_set(error, EXIT_TROUBLE, "%s; nothing was changed", ret->problem);
	return 0;
}

const struct configured *standing_files(struct standing *standing)
{
	struct configured *files = &standing->files;
	struct host *host = standing->host;

	if (files->state != FILES_UNREAD)
		return files;
	if (profile_load(host, host, settings_keys(), NULL, &files->profile, &files->error) == 0 &&
	    engine_validate(&files->profile, &files->error) == 0)
		files->state = FILES_VALID;
	else
		files->state = profile_files_exist(host) ? FILES_INVALID : FILES_NONE;
	files->own_digest = profile_own_digest(&files->profile);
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

	if (holding->paused || holding->mode == REFRESH_OFF)
		return holding->paused;
	if (holding->mode == REFRESH_FOLLOW && !profile_files_exist(standing->host))
		return "no profile is configured";
	return standing_timer_runs(standing) == TRUTH_NO ? REFRESH_TIMER " is not running" : NULL;
}

bool standing_is_rolled_back(struct standing *standing)
{
	const struct holding *holding = &standing->holding;
	const struct configured *files;

	if (!holding->generation || !holding->rolled_back_from)
		return false;
	files = standing_files(standing);
	/* Files that cannot be read are not known to have changed. */
	return streq(files->own_digest, holding->rolled_back_from) ||
	       (files->state == FILES_INVALID && files->error.code == EXIT_TROUBLE);
}

void standing_warn_of_rollback(struct standing *standing)
{
	const struct configured *files = standing_files(standing);
	struct generations generations = generations_list(standing->host);
	const char *way_back = "";

	host_take_fault(standing->host); /* the list is only for the hint */
	VEC_FOREACH(generation, generations)
		if (files->state == FILES_VALID && streq(generation->digest, profile_digest(&files->profile)))
			way_back = str_fmt(", or until `hosttune rollback @%u`", generation->number);
	outcome_warn(standing->outcome,
		     "generation %u is in force by a rollback, in place of the files in " PROFILE_ETC_DIR
		     "; it stays until they change%s",
		     standing->holding.generation, way_back);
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

static int load_generation(struct standing *standing, struct host *facts, unsigned number, struct profile *ret,
			   struct error *error)
{
	const char *digest = number == standing->holding.generation ? standing->holding.digest : NULL;

	return generation_load(standing->host, facts, settings_keys(), number, digest, ret, NULL, error);
}

int standing_resolve(struct standing *standing, struct host *facts, const char *reference, struct profile *ret,
		     struct error *error)
{
	const struct holding *holding = &standing->holding;
	bool is_current = streq(reference, "@current"), is_previous = streq(reference, "@previous");
	uint64_t number;

	if (!profile_is_generation(reference))
		return profile_load(standing->host, facts, settings_keys(), reference, ret, error);
	if ((is_current || is_previous) && standing->problem && !holding->generation)
		return error_set(error, EXIT_TROUBLE, "cannot tell which generation is %s: %s", reference,
				 standing->problem);
	if (is_current && !holding->generation)
		return profile_load(standing->host, facts, settings_keys(), NULL, ret, error);
	if (is_previous && !holding->previous)
		return error_set(error, EXIT_USAGE,
				 "there is no @previous: no other generation has been in force; see `hosttune list`");

	number = is_current ? holding->generation : is_previous ? holding->previous : number_or(reference + 1, 0);
	if (number == 0 || number >= INT_MAX)
		return error_set(error, EXIT_USAGE,
				 "'%s' is no generation; use @current, @previous, or a number from `hosttune list`",
				 reference);
	return load_generation(standing, facts, (unsigned)number, ret, error);
}

int standing_chosen(struct standing *standing, struct profile *ret, struct error *error)
{
	const struct configured *files = standing_files(standing);

	if (standing_is_rolled_back(standing))
		return load_generation(standing, standing->host, standing->holding.generation, ret, error);
	if (files->state != FILES_VALID) {
		*error = files->error;
		return -1;
	}
	*ret = files->profile;
	return 0;
}

const struct profile *standing_held(struct standing *standing)
{
	const struct holding *holding = &standing->holding;
	const struct configured *files = standing_files(standing);
	bool keeps_current =
		holding->mode != REFRESH_FOLLOW || files->state == FILES_INVALID || standing_is_rolled_back(standing);
	struct profile *profile = NEW(struct profile);
	struct error ignored;

	if (holding->generation && keeps_current)
		return load_generation(standing, standing->host, holding->generation, profile, &ignored) < 0 ? NULL :
													       profile;
	return files->state == FILES_VALID ? &files->profile : NULL;
}
