#include "state/holding_migration.h"
#include "host/fs/fs.h"
#include "settings/setting.h"
#include "state/generation.h"

bool holding_is_old(const json_t *root)
{
	return root && !json_object_get(root, "earlier");
}

/* Version 0.2 made a new generation even for a changed comment or an empty file. Those are no steps for a rollback. */
static void add_step(struct profiles *steps, const struct profile *profile)
{
	if (steps->n > 0 && streq(profile_meaning(steps->at[steps->n - 1]), profile_meaning(profile)))
		steps->n--;
	if (profile->entries.n > 0)
		VEC_PUSH(*steps, profile);
}

/*
 * Version 0.2 remembered only the generation before the current one, which after a rollback is the bad one. It had
 * refresh: follow as the default, and it restored nothing without --prune. Returns the current generation, or NULL.
 */
static const struct profile *migrate_generations(struct host *host, unsigned previous, struct holding *holding)
{
	struct profiles steps = { 0 };
	const struct profile *current = NULL, *before = NULL;

	VEC_EACH(profile, generations_load(host)) {
		VEC_PUSH(holding->inherited, profile->generation);
		if (profile->generation == holding->generation)
			current = profile;
		else if (profile->generation == previous && !holding->rolled_back_from)
			before = profile;
		else if (profile->generation < holding->generation)
			add_step(&steps, profile);
	}
	if (before)
		add_step(&steps, before);
	if (current)
		add_step(&steps, current);
	VEC_EACH(step, steps)
		if (step != current)
			VEC_PUSH(holding->earlier, step->generation);
	if (holding->mode == REFRESH_FOLLOW)
		holding->mode = current ? current->refresh : REFRESH_PINNED;
	return current;
}

/* A host that was held before there were generations is held to its files as they are now. */
static const struct profile *hold_files(struct host *host, struct holding *holding)
{
	struct profile *files = NEW(struct profile);

	if (profile_load(host, host, settings_keys(), NULL, files, &(struct error){ 0 }) < 0)
		return NULL;
	holding->unnumbered = profile_meaning(files);
	holding->mode = files->refresh;
	return files;
}

/* Version 0.2 stored why it was paused as a sentence. */
static enum pause pause_of(const char *sentence)
{
	static const char *const starts[N_PAUSES] = {
		[PAUSE_REVERTED] = "the host was rev", [PAUSE_DISABLED] = "hosttune was dis",
		[PAUSE_ENABLED] = "a profile was ena", [PAUSE_RECORDED] = "a new profile",
		[PAUSE_UNDONE] = "an apply with",
	};

	for (enum pause pause = PAUSE_REVERTED; sentence && pause < N_PAUSES; pause++)
		if (str_after(sentence, starts[pause]))
			return pause;
	return sentence ? PAUSE_NOTHING_APPLIED : PAUSE_NONE;
}

static void migrate_left_alone(const json_t *root, const struct profile *held, struct holding *holding)
{
	if (held && json_object_get(root, "held"))
		VEC_EACH(entry, held->entries)
			if (entry->enforce && !strv_contains(json_get_list(root, "held"), entry->setting))
				holding_leave(holding, entry->setting, LEAVING_SET_ASIDE);
	VEC_EACH(setting, json_get_list(root, "set_aside"))
		holding_leave(holding, setting, LEAVING_SET_ASIDE);
	VEC_EACH(setting, json_get_list(root, "staged"))
		holding_leave(holding, setting, LEAVING_STAGED);
}

bool holding_migrate(struct host *host, const json_t *root, bool is_for_boot, struct holding *holding)
{
	const struct profile *held;

	if (!root && fs_stat(host, HOLDING_OLD_FLAG_PATH, NULL) == 0) {
		holding->pause = PAUSE_NONE;
		hold_files(host, holding);
		return true;
	}
	if (!holding_is_old(root))
		return false;
	held = migrate_generations(host, json_get_number(root, "previous"), holding);
	if (is_for_boot) {
		holding->pause = pause_of(json_get_text(root, "paused"));
		migrate_left_alone(root, holding->generation ? held : hold_files(host, holding), holding);
	}
	return true;
}
