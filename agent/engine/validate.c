/* What is checked before anything is written. */
#include <fnmatch.h>

#include "engine/run.h"
#include "settings/setting.h"
#include "state/host_store.h"

static int check_conflicts(struct host *host, const struct profile *profile, struct error *error)
{
	VEC_EACH(entry, profile->entries) {
		const struct setting *setting = setting_of(entry->key);
		struct conflict conflict = { 0 };

		if (setting->conflict && !entry->undecided && !entry->excluded)
			conflict = setting->conflict(host, profile, entry);
		/* A read error is ignored here, since it is reported when the claims are judged. */
		if (!host_take_fault(host) && conflict.why)
			return conflict_report(conflict, error);
	}
	return 0;
}

int validate_on_host(struct host *host, const struct profile *profile, struct selection selection,
		     struct layout *phases, struct error *error)
{
	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++) {
		phases[phase] = layout_build(host, profile, selection, phase);
		if (layout_check(host, &phases[phase], error) < 0)
			return -1;
	}
	/*
	 * The release that stored a generation has accepted it, and a stricter release must still be able to boot with
	 * it.
	 */
	return profile->generation ? 0 : check_conflicts(host, profile, error);
}

int engine_validate(const struct profile *profile, struct error *error)
{
	struct layout phases[N_PHASES];
	struct host nowhere;

	host_open(&nowhere, HOST_NONE, NULL, &state_store, error);
	return validate_on_host(&nowhere, profile, (struct selection){ 0 }, phases, error);
}

int engine_check_selection(const struct profile *profile, struct strv only, struct error *error)
{
	struct strv settings = { 0 };

	VEC_EACH(section, only) {
		const char *nearest;
		bool found = false;

		VEC_EACH(entry, profile->entries)
			found |= setting_is_under(entry->setting, section);
		if (found)
			continue;
		VEC_EACH(entry, profile->entries) {
			VEC_PUSH(settings, entry->setting);
			VEC_PUSH(settings, str_until(entry->setting, "."));
		}
		nearest = str_nearest(section, strv_words(settings));
		return error_set(error, EXIT_USAGE, "--only %s: %s has no such setting or section%s", section,
				 profile->name, nearest ? str_fmt("; did you mean '%s'?", nearest) : "");
	}
	return 0;
}

static bool key_lies_under(const struct key *key, const char *section)
{
	const char *name = key->name ? str_after(section, str_until(key->pattern, "*")) : NULL, *ignored;

	return setting_is_under(key->pattern, section) || fnmatch(key->pattern, section, 0) == 0 ||
	       (key->member && fnmatch(key->pattern, str_fmt("%s.any", section), 0) == 0) ||
	       (name && key->name->parse(key, name, &ignored));
}

int engine_check_sections(struct strv only, struct error *error)
{
	VEC_EACH(section, only) {
		bool found = false;

		VEC_EACH(key, settings_keys())
			found = found || key_lies_under(key, section);
		if (!found)
			return error_set(
				error, EXIT_USAGE,
				"--only %s: there is no such setting or section; `hosttune explain` lists them",
				section);
	}
	return 0;
}

int validate_request(struct host *host, const struct profile *profile, const struct request *request,
		     struct error *error)
{
	bool sees_all = request->only.n == 0 && host_has(host, HAS_KERNEL_STATE);

	/* What is to be pruned has left the profile, so then --only can name any setting. */
	if (request->prune && engine_check_sections(request->only, error) < 0)
		return -1;
	if (!request->prune && engine_check_selection(profile, request->only, error) < 0)
		return -1;
	return sees_all ? 0 : engine_validate(profile, error);
}
