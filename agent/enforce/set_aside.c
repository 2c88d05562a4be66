#include "enforce/set_aside.h"
#include "enforce/choose_profile.h"

#define MAX_NAMED 8

/*
 * Holds the setting. If that ends a pause, all the other settings are set aside, since they have not been applied
 * since.
 */
static void start_holding(struct holding *holding, const struct profile *held, const char *setting)
{
	if (holding->pause) {
		holding->pause = PAUSE_NONE;
		VEC_EACH(entry, held->entries)
			if (entry->enforce && !holding_leaves(holding, entry->setting))
				holding_leave(holding, entry->setting, LEAVING_SET_ASIDE);
		if (held->is_configured) {
			holding->unnumbered = profile_meaning(held);
			holding->mode = held->refresh;
		}
	}
	holding_leave(holding, setting, LEAVING_NONE);
}

/*
 * The entries of a list that accumulates share a setting, and adding one contradicts none of the others. So the key
 * includes the entry's name.
 */
static const char *key_of(const struct entry *entry)
{
	return str_fmt("%s\n%s", entry->setting, str_or(entry->name, ""));
}

/*
 * The applied profile's entry, if it has one, comes before what the host shows, since it also covers targets that are
 * not there yet.
 */
static enum overlap overlap_of(const struct entry *configured, const struct entry *applied, enum overlap on_host)
{
	if (!applied)
		return on_host;
	if (entries_agree(configured, applied))
		return OVERLAP_HOLDS;
	return on_host == OVERLAP_NONE ? OVERLAP_DIFFERS : on_host;
}

const char *set_aside_in_words(struct strv settings)
{
	size_t more = settings.n > MAX_NAMED ? settings.n - MAX_NAMED : 0;
	const char *ending = settings.n == 1 ? "s" : "";

	settings.n -= more;
	return str_fmt(
		"%s%s differ%s from the profile in force, and stay%s so until you run `hosttune apply` or reboot",
		strv_join(settings, ", "), more ? str_fmt(" and %zu more", more) : "", ending, ending);
}

void set_aside_after(struct standing *standing, const struct profile *applied, struct strv only)
{
	struct holding *holding = &standing->holding;
	struct map by_setting = { 0 };
	const enum overlap *on_host;
	struct strv aside = { 0 };
	struct profile held;

	if (!host_has(standing->host, HAS_BOOTED) || (!applied && holding->pause))
		return;
	if (choose_profile(standing, "@current", PURPOSE_COMMAND, &held, &(struct error){ 0 }) < 0) {
		if (!applied || holding->generation)
			return;
		held = *applied; /* nothing is configured, so only `apply PROFILE --refresh` can refresh it */
	}
	if (applied)
		VEC_EACH(entry, applied->entries)
			if (entry->enforce && setting_is_selected(only, entry->setting))
				map_set(&by_setting, key_of(entry), entry);

	on_host = engine_overlaps(standing->host, &held, standing->outcome);
	for (size_t i = 0; i < held.entries.n; i++) {
		const struct entry *entry = held.entries.at[i];
		enum overlap overlap = overlap_of(entry, map_get(&by_setting, key_of(entry)), on_host[i]);

		if (entry->enforce && overlap == OVERLAP_DIFFERS)
			strv_add_once(&aside, entry->setting);
		else if (entry->enforce && overlap == OVERLAP_HOLDS)
			start_holding(holding, &held, entry->setting);
	}
	if (!holding->pause) {
		VEC_EACH(setting, aside)
			holding_leave(holding, setting, LEAVING_SET_ASIDE);
		if (aside.n > 0 && holding->mode != REFRESH_OFF)
			outcome_warn(standing->outcome, "%s", set_aside_in_words(aside));
	}
	warn_if_rolled_back(standing);
}
