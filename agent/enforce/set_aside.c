/*
 * The latest command about a setting wins. What a person has made differ from the configured profile is set aside, and
 * what they have applied as it is configured is held.
 */
#include "enforce/standing.h"

#define MAX_NAMED 8

static void start_holding(struct holding *holding, const char *setting)
{
	if (holding->paused) {
		holding->paused = NULL;
		holding->is_partial = true;
	}
	if (holding->is_partial)
		strv_add_once(&holding->held, setting);
	holding->set_aside = strv_without(holding->set_aside, setting);
	holding->staged = strv_without(holding->staged, setting);
}

/* The applied profile's own entry says most, since it covers the targets that are not there yet too. */
static enum overlap overlap_of(const struct entry *configured, const struct entry *applied, enum overlap on_host)
{
	if (!applied || !applied->enforce)
		return on_host;
	if (entries_agree(configured, applied))
		return OVERLAP_HOLDS;
	return on_host == OVERLAP_NONE ? OVERLAP_DIFFERS : on_host;
}

static void announce(struct standing *standing, struct strv settings)
{
	size_t more = settings.n > MAX_NAMED ? settings.n - MAX_NAMED : 0;

	if (settings.n == 0 || standing->holding.paused || standing->holding.mode == REFRESH_OFF)
		return;
	settings.n -= more;
	outcome_warn(standing->outcome,
		     "set aside, so refreshes leave it alone until the next boot or `hosttune apply`: %s%s",
		     strv_join(settings, ", "), more ? str_fmt(" and %zu more", more) : "");
}

void standing_set_aside(struct standing *standing, const struct profile *applied, struct strv only)
{
	const struct profile *held = host_has(standing->host, HAS_BOOTED) ? standing_held(standing) : NULL;
	struct holding *holding = &standing->holding;
	struct map by_setting = { 0 };
	const enum overlap *on_host;
	struct strv aside = { 0 };

	if (applied) {
		VEC_EACH(entry, applied->entries) {
			if (!entry->enforce || !setting_is_selected(only, entry->setting))
				continue;
			map_set(&by_setting, entry->setting, entry);
			if (!held) /* Nothing is configured, so only `apply PROFILE --refresh` can refresh it. */
				start_holding(holding, entry->setting);
		}
	}
	if (!held || (!applied && holding->paused))
		return;

	on_host = engine_overlaps(standing->host, held, standing->outcome);
	for (size_t i = 0; i < held->entries.n; i++) {
		const struct entry *entry = held->entries.at[i];
		enum overlap overlap = overlap_of(entry, map_get(&by_setting, entry->setting), on_host[i]);
		bool was_applied = !holding->is_partial || strv_contains(holding->held, entry->setting);

		if (entry->enforce && overlap == OVERLAP_DIFFERS)
			strv_add_once(&aside, entry->setting);
		else if (entry->enforce && overlap == OVERLAP_HOLDS && (applied || was_applied))
			start_holding(holding, entry->setting);
	}
	if (holding->paused)
		return;
	VEC_EACH(setting, aside)
		strv_add_once(&holding->set_aside, setting);
	announce(standing, aside);
}
