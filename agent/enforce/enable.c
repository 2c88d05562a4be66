/*
 * Enable and disable: the configured profile, the files for the next boot, and the link that starts hosttune.service.
 */
#include <errno.h>

#include "enforce/apply.h"
#include "enforce/boot_try.h"
#include "enforce/choose_profile.h"
#include "enforce/enforce.h"
#include "enforce/profile_copy.h"
#include "enforce/record_run.h"
#include "enforce/undo.h"
#include "host/fs/fs.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "image/image.h"
#include "rivals/rivals.h"
#include "settings/setting.h"

/* On Fedora a first boot disables each unit that no preset enables, and image builders apply the presets too. */
#define PRESET_TEXT "# managed by hosttune: `hosttune disable` removes this file\nenable " BOOT_UNIT "\n"

static void set_changed(struct outcome *outcome, struct item *item, const char *found)
{
	if (item->status != STATUS_CHANGED)
		VEC_PUSH(outcome->changes, { item->setting, item->target, found, item->want });
	item->status = STATUS_CHANGED;
	item->found = found;
	outcome->changed = true;
}

static void set_failed(struct item *item, const char *found, const char *message)
{
	item->status = STATUS_FAILED;
	item->found = found;
	item->message = message;
}

/* Starts or stops the units that trigger refreshes. At boot, hosttune.service pulls them in. */
static void switch_triggers(struct host *host, bool on, struct outcome *outcome)
{
	if (!systemd_is_running(host))
		return;
	FOREACH_WORD(unit, WORDS("hosttune-refresh.path", "hosttune-refresh.timer")) {
		int r = systemd_set_running(host, unit, on);

		if (r < 0 && (on || r != -ENOENT))
			outcome_warn(outcome, "cannot %s %s: %s", on ? "start" : "stop", unit, errno_text(r));
	}
}

/* Returns the name under which the configured profile was enabled, or NULL if there is no configured profile. */
static const char *enabled_name(const struct profile *profile)
{
	const struct profile_file *file = profile->files.n ? profile->files.at[0] : NULL;

	if (!file || !streq(file->path, PROFILE_CONFIGURED))
		return NULL;
	if (!file->is_copy && profile->inclusions.n > 0 && str_lines(str_trim(file->source.text)).n == 2)
		return profile->inclusions.at[0].reference->text;
	return file->is_copy ? file->source.name : "another profile";
}

/*
 * Records that the next boot's files are written. The generation in force may want other files, so refreshes leave
 * those settings alone until the boot.
 */
static void stage(struct standing *standing, const struct profile *next)
{
	struct holding *holding = &standing->holding;
	const struct profile *current = standing_generation(standing, holding->generation, NULL);
	unsigned staged = holding->staged;

	holding_take_back(holding, LEAVING_STAGED);
	holding->staged = standing_holds(standing, next) ? 0 : record_generation(standing, next);
	holding->declined = profile_meaning(next);
	if (holding->staged && holding->staged != staged)
		VEC_PUSH(holding->unrestored, holding->staged);
	if (current)
		VEC_EACH(entry, current->entries)
			if (setting_of(entry->key)->on_disk && entry->enforce && !profile_has(next, entry))
				holding_leave(holding, entry->setting, LEAVING_STAGED);
}

/* Writes the files that the next boot needs, and removes those that it does not need. */
static int write_for_next_boot(struct standing *standing, struct request *request, struct error *error)
{
	struct profile next;

	if (choose_profile(standing, NULL, request->purpose, &next, error) < 0)
		return -1;
	choose_former(standing, &next, request);
	boot_try_prepare(standing->host, &next, request, standing->outcome);
	if (engine_apply(standing->host, &next, request, standing->outcome, error) < 0)
		return -1;
	warn_if_rolled_back(standing);
	if (host_has(standing->host, HAS_BOOTED))
		stage(standing, &next);
	return 0;
}

/* Returns 1 if the configured profile was changed, 0 if it was not, or -1. */
static int make_configured(struct standing *standing, const struct profile *profile, const struct profile *whole,
			   struct error *error)
{
	struct holding before = standing->holding;
	int r;

	if (profile_copy_is_needless(standing->host, profile))
		return 0;
	/* Save this before the copy. Otherwise, after a crash, a refresh that follows the files would apply them. */
	standing->holding.declined = profile_meaning(whole);
	if (standing_save_or_fail(standing, error) < 0)
		return -1;
	r = profile_copy_install(standing->host, profile, &standing->outcome->warnings, error);
	standing->files = (struct map){ 0 };
	if (r <= 0)
		standing_go_back(standing, &before);
	return r;
}

static int check_unit(struct host *host, struct unit_file unit, struct error *error)
{
	if (!unit.path)
		return error_set(error, EXIT_DRIFT, BOOT_UNIT " is not installed%s%s; install hosttune there first",
				 *host->root ? " in " : "", host->root);
	if (unit.masked)
		return error_set(error, EXIT_DRIFT, BOOT_UNIT " is masked; remove %s", host_path(host, unit.path));
	return 0;
}

static void write_preset(struct host *host, struct outcome *outcome, struct item *item)
{
	int r;

	if (streq(fs_try_line(host, BOOT_PRESET), str_trim(PRESET_TEXT)))
		return;
	r = fs_replace(host, BOOT_PRESET, PRESET_TEXT, 0644);
	if (r < 0)
		set_failed(item, "no preset", str_fmt("cannot write " BOOT_PRESET ": %s", errno_text(r)));
	else if (item->status != STATUS_CHANGED)
		set_changed(outcome, item, "no preset");
}

static void link_unit(struct host *host, struct unit_file unit, struct outcome *outcome)
{
	struct item *item = boot_item(outcome, "boot.unit", BOOT_UNIT, "enabled");
	int r = fs_link(host, BOOT_LINK) ? -EEXIST : fs_symlink(host, BOOT_LINK, unit.path);
	const struct conf_line *preset;

	if (r == 0)
		set_changed(outcome, item, "disabled");
	else if (r != -EEXIST)
		set_failed(item, "disabled", str_fmt("cannot make " BOOT_LINK ": %s", errno_text(r)));
	if (item->status != STATUS_FAILED)
		write_preset(host, outcome, item);
	if (item->status == STATUS_FAILED)
		return;
	switch_triggers(host, true, outcome);
	preset = unit_disabling_preset(host, BOOT_UNIT);
	if (preset)
		outcome_warn(outcome,
			     "%s disables the unit whenever presets are applied, as at a first boot; " PRESET_ADVICE,
			     conf_place(preset));
	if (host->fault)
		outcome_warn(outcome, "cannot tell whether a preset disables the unit: %s", host_take_fault(host));
}

/* Gives the named profile in *ret, and the same merged with profile.d in *ret_whole. */
static int load_and_check(struct host *host, const char *reference, struct profile *ret, struct profile *ret_whole,
			  struct error *error)
{
	struct standing standing = standing_read(host, &(struct outcome){ 0 });

	if (choose_profile(&standing, reference, PURPOSE_COMMAND, ret, error) < 0)
		return -1;
	*ret_whole = *ret;
	return reference ? profile_copy_preview(host, ret, ret_whole, error) : 0;
}

int enforce_enable(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		   struct error *error)
{
	struct unit_file unit = unit_find(host, BOOT_UNIT);
	const struct configured *replaced;
	struct request request = *given;
	struct profile profile, whole;
	struct standing standing;
	struct item *item;
	bool now = request.now;
	int copied = 0;

	if (!now)
		host_renounce(host, HAS_KERNEL_STATE);
	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	if (load_and_check(host, reference, &profile, &whole, error) < 0 || check_unit(host, unit, error) < 0 ||
	    standing_lock(host, false, outcome, &standing, error) < 0)
		return -1;

	replaced = choose_files(&standing, PURPOSE_BOOT);
	if (reference)
		copied = make_configured(&standing, &profile, &whole, error);
	if (copied < 0)
		return -1;
	item = boot_item(outcome, "boot.profile", PROFILE_CONFIGURED, profile.name);
	if (copied) {
		const char *name = enabled_name(&replaced->profile);

		set_changed(outcome, item, streq(name, profile.name) ? str_fmt("an earlier %s", name) : name);
		VEC_PUSH(request.former, &replaced->profile); /* an image has no generation to take this from */
	}
	/* Link the unit before applying, so that the writes which --now withholds are reported as pending. */
	if (now)
		link_unit(host, unit, outcome);

	/*
	 * Apply the installed copy, not the original, so that the files which the boot will read have been read once.
	 */
	if ((now ? enforce_apply_configured(&standing, &request, error) :
		   write_for_next_boot(&standing, &request, error)) == 0) {
		if (!now)
			link_unit(host, unit, outcome);
		if (standing.holding.pause == PAUSE_DISABLED)
			holding_pause(&standing.holding, PAUSE_ENABLED);
		if (whole.entries.n == 0)
			outcome_warn(outcome,
				     "%s has no setting for this host, so nothing is tuned here; `hosttune show` says "
				     "which of its conditions did not match",
				     profile.name);
		rivals_report(host, &whole, request.only, outcome);
	} else if (outcome->changed) {
		outcome_warn(outcome, "the profile is recorded, but not %s: %s", now ? "applied" : "enabled",
			     error->message);
		outcome->incomplete = true;
	} else {
		return -1;
	}
	outcome_set_profile(outcome, &profile);
	record_run(&standing, request.purpose);
	return 0;
}

static void unlink_unit(struct host *host, struct outcome *outcome)
{
	struct item *item = boot_item(outcome, "boot.unit", BOOT_UNIT, "disabled");
	struct strv files = unit_links(host, BOOT_UNIT);

	if (fs_exists(host, BOOT_PRESET))
		VEC_PUSH(files, BOOT_PRESET);
	VEC_EACH(link, files) {
		int r = str_after(link, "/etc/") ? fs_remove(host, link) : -EROFS;

		if (r == 0 && item->status != STATUS_FAILED)
			set_changed(outcome, item, "enabled");
		else if (r < 0)
			set_failed(item, "enabled", str_fmt("cannot remove %s: %s", link, errno_text(r)));
	}
	if (host->fault)
		set_failed(item, NULL, host_take_fault(host));
	switch_triggers(host, false, outcome);
}

int enforce_disable(struct host *host, UNUSED const char *reference, const struct request *request,
		    struct outcome *outcome, struct error *error)
{
	struct standing standing;

	host_renounce(host, HAS_KERNEL_STATE);
	if (standing_lock(host, false, outcome, &standing, error) < 0)
		return -1;
	if (enforce_revert_all(&standing, PAUSE_DISABLED, request, error) < 0)
		return -1;
	unlink_unit(host, outcome);
	record_run(&standing, request->purpose);
	return 0;
}
