#include "state/holding.h"

unsigned holding_previous(const struct holding *holding)
{
	return holding->earlier.n ? holding->earlier.at[holding->earlier.n - 1] : 0;
}

enum leaving holding_leaves(const struct holding *holding, const char *setting)
{
	VEC_FOREACH(remark, holding->left_alone)
		if (streq(remark->setting, setting))
			return (enum leaving)remark->count;
	return LEAVING_NONE;
}

/*
 * Drops the remarks with that setting or that reason. It builds a new list, so that a copy of the holding is not
 * affected.
 */
static void drop(struct holding *holding, const char *setting, enum leaving why)
{
	struct remarks before = holding->left_alone;

	holding->left_alone = (struct remarks){ 0 };
	VEC_FOREACH(remark, before)
		if (!streq(remark->setting, setting) && remark->count != why)
			VEC_PUSH(holding->left_alone, *remark);
}

void holding_leave(struct holding *holding, const char *setting, enum leaving why)
{
	if (holding_leaves(holding, setting))
		drop(holding, setting, LEAVING_NONE);
	if (why)
		VEC_PUSH(holding->left_alone, { setting, NULL, why });
}

struct strv holding_left_alone(const struct holding *holding, enum leaving why)
{
	struct strv settings = { 0 };

	VEC_FOREACH(remark, holding->left_alone)
		if (remark->count == why)
			VEC_PUSH(settings, remark->setting);
	return settings;
}

void holding_take_back(struct holding *holding, enum leaving why)
{
	drop(holding, NULL, why);
}

void holding_resume(struct holding *holding)
{
	holding->pause = PAUSE_NONE;
	holding->left_alone = (struct remarks){ 0 };
}

void holding_pause(struct holding *holding, enum pause why)
{
	holding->pause = why;
	holding_take_back(holding, LEAVING_SET_ASIDE);
}

const char *pause_in_words(enum pause pause)
{
	static const char *const words[N_PAUSES] = {
		[PAUSE_NOTHING_APPLIED] = "nothing has been applied since the boot",
		[PAUSE_REVERTED] = "the host was reverted",
		[PAUSE_DISABLED] = "hosttune was disabled",
		[PAUSE_ENABLED] = "a profile was enabled, for the next boot",
		[PAUSE_RECORDED] = "a new profile was recorded, but not yet applied",
		[PAUSE_UNDONE] = "an apply with --atomic failed",
	};

	return words[pause];
}
