#include <limits.h>

#include "enforce/choose_profile.h"
#include "settings/setting.h"
#include "state/generation.h"
#include "util/number.h"

const struct configured *choose_files(struct standing *standing, enum purpose purpose)
{
	const struct holding *holding = &standing->holding;

	if (purpose_rights[purpose].upgrades)
		return standing_files(standing, 0);
	return standing_files(standing, holding->staged ? holding->staged : holding->generation);
}

/* Returns the generation that the configured files matched when the rollback was made, if they still match it; or 0. */
static unsigned find_overruled(struct standing *standing)
{
	struct generations generations = generations_list(standing->host);

	host_take_fault(standing->host);
	for (size_t i = generations.n; i-- > 0;) {
		const struct profile *stored = standing_generation(standing, generations.at[i].number, NULL);
		const struct configured *files;

		if (!stored || !streq(profile_own_digest(stored), standing->holding.rolled_back_from))
			continue;
		files = standing_files(standing, stored->generation);
		if (files->state == FILES_VALID && streq(profile_meaning(&files->profile), profile_meaning(stored)))
			return stored->generation;
	}
	return 0;
}

bool is_rolled_back(struct standing *standing)
{
	const struct configured *files;

	if (!standing->holding.generation || !standing->holding.rolled_back_from)
		return false;
	files = standing_files(standing, 0);
	/* Files that cannot be read are not known to have changed. */
	return streq(profile_own_digest(&files->profile), standing->holding.rolled_back_from) ||
	       (files->state == FILES_INVALID && files->error.code == EXIT_TROUBLE) || find_overruled(standing);
}

void warn_if_rolled_back(struct standing *standing)
{
	unsigned overruled;

	if (!is_rolled_back(standing))
		return;
	overruled = find_overruled(standing);
	outcome_warn(standing->outcome,
		     "generation %u is in force by a rollback, in place of the files in " PROFILE_ETC_DIR
		     "; to use the files again, change their settings%s",
		     standing->holding.generation,
		     overruled ? str_fmt(", or run `hosttune rollback @%u`", overruled) : "");
}

/* Returns the generation number that the reference names, 0 for @current if none is in force, or -1 on an error. */
static int choose_generation(struct standing *standing, const char *reference, struct error *error)
{
	const struct holding *holding = &standing->holding;
	bool is_current = streq(reference, "@current"), is_previous = streq(reference, "@previous");
	uint64_t number = number_or(reference + 1, 0);

	if ((is_current || is_previous) && standing->problem && !holding->generation)
		return error_set(error, EXIT_TROUBLE, "cannot tell which generation is %s: %s", reference,
				 standing->problem);
	if (is_previous && !holding_previous(holding))
		return error_set(error, EXIT_USAGE,
				 "there is no earlier generation to go back to; see `hosttune list`");
	if (is_current || is_previous)
		return (int)(is_current ? holding->generation : holding_previous(holding));
	if (number == 0 || number >= INT_MAX)
		return error_set(error, EXIT_USAGE,
				 "'%s' is no generation; use @current, @previous, or a number from `hosttune list`",
				 reference);
	return (int)number;
}

/*
 * Whether, under refresh: follow, the files have new settings to apply. Invalid files count, so that the refresh
 * reports them.
 */
static bool has_files_to_follow(struct standing *standing)
{
	const struct configured *files;

	if (standing->holding.mode != REFRESH_FOLLOW)
		return false;
	files = choose_files(standing, PURPOSE_REFRESH);
	if (files->state != FILES_VALID)
		return files->state == FILES_INVALID;
	return !standing_holds(standing, &files->profile) &&
	       !streq(profile_meaning(&files->profile), standing->holding.declined);
}

int choose_profile(struct standing *standing, const char *reference, enum purpose purpose, struct profile *ret,
		   struct error *error)
{
	const struct profile *generation;
	const struct configured *files;
	int number = 0;

	if (reference && !profile_is_generation(reference))
		return profile_load(standing->host, standing->facts, settings_keys(), reference, ret, error);
	if (reference)
		number = choose_generation(standing, reference, error);
	else if ((purpose == PURPOSE_REFRESH && !has_files_to_follow(standing)) || is_rolled_back(standing))
		number = (int)standing->holding.generation;

	if (number != 0) {
		generation = number > 0 ? standing_generation(standing, (unsigned)number, error) : NULL;
		if (generation)
			*ret = *generation;
		return generation ? 0 : -1;
	}
	files = choose_files(standing, purpose);
	*ret = files->profile;
	*error = files->error;
	return files->state == FILES_VALID ? 0 : -1;
}

static void add_former(struct standing *standing, struct generation_numbers numbers, struct profiles *former)
{
	VEC_EACH(number, numbers) {
		struct error error = { 0 };
		const struct profile *generation = standing_generation(standing, number, &error);

		if (generation)
			VEC_PUSH(*former, generation);
		else if (error.code == EXIT_TROUBLE)
			outcome_warn(
				standing->outcome,
				"generation %u cannot be read, so the settings that only it had are not restored: %s",
				number, error.message);
	}
}

void choose_former(struct standing *standing, const struct profile *successor, struct request *request)
{
	struct holding *holding = &standing->holding;

	if (!standing_holds(standing, successor))
		add_former(standing, (struct generation_numbers){ &holding->generation, 1 }, &request->former);
	add_former(standing, holding->unrestored, &request->former);
	if (purpose_rights[request->purpose].upgrades && host_has(standing->host, HAS_KERNEL_STATE))
		add_former(standing, holding->inherited, &request->former);
}

static const struct profile *successor_of(struct standing *standing, const struct profile *profile)
{
	const struct profile *current = standing_generation(standing, standing->holding.generation, NULL);
	const struct configured *files;

	if (profile->generation && profile->generation == standing->holding.generation)
		return profile;
	if (!is_rolled_back(standing)) {
		if (profile->is_configured)
			return profile;
		files = standing_files(standing, 0);
		if (files->state == FILES_VALID && profiles_agree(profile, &files->profile))
			return &files->profile;
	}
	return current && profiles_agree(profile, current) ? current : NULL;
}

const struct profile *choose_successor(struct standing *standing, const struct profile *profile,
				       struct request *request)
{
	const struct profile *successor;

	if (request->only.n > 0 || !host_has(standing->host, HAS_BOOTED))
		return NULL;
	successor = successor_of(standing, profile);
	if (successor)
		choose_former(standing, successor, request);
	return successor;
}
