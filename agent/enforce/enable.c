#include <errno.h>

#include "enforce/enable.h"
#include "enforce/enforce.h"
#include "enforce/profile_copy.h"
#include "host/fs/fs.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "image/image.h"
#include "rivals/rivals.h"
#include "settings/setting.h"

#define ENABLED "a profile was enabled, for the next boot"
#define DISABLED "hosttune was disabled"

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

/* At boot hosttune.service pulls them in. */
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

int enforce_with_fragments(struct host *host, const struct profile *profile, struct profile *ret, struct error *error)
{
	*ret = (struct profile){ .name = profile->name };
	VEC_EACH(file, profile->files)
		VEC_PUSH(ret->files, file);
	if (profile_files_fragments(host, &ret->files, error) < 0 ||
	    profile_merge(host, host, settings_keys(), ret, error) < 0)
		return -1;
	return engine_validate(ret, error);
}

bool enforce_is_configured(struct host *host, const struct profile *profile)
{
	const struct profile_file *configured = NULL;
	struct error ignored;

	if (profile->is_configured)
		return true;
	return profile_file_read(host, FILE_ON_HOST, PROFILE_CONFIGURED, (struct origin){ 0 }, &configured, &ignored) ==
		       0 &&
	       streq(configured->identity, profile->files.at[0]->identity);
}

/* What the configured profile was enabled as, or NULL if there is none. */
static const char *enabled_name(struct standing *standing)
{
	const struct profile *profile = &standing_files(standing)->profile;
	const struct profile_file *file = profile->files.n ? profile->files.at[0] : NULL;

	if (!file || !streq(file->path, PROFILE_CONFIGURED))
		return NULL;
	if (!file->is_copy && profile->inclusions.n > 0 && str_lines(str_trim(file->source.text)).n == 2)
		return profile->inclusions.at[0].reference->text;
	return file->is_copy ? file->source.name : "another profile";
}

/* Those of the profile's settings whose files in /etc are not as it wants them. */
static struct strv drifting_files(struct host *host, const struct profile *profile)
{
	struct outcome outcome = { .command = COMMAND_VERIFY };
	struct strv settings = { 0 };
	struct error ignored;

	if (profile)
		engine_verify(host, profile, &(struct request){ 0 }, &outcome, &ignored);
	VEC_FOREACH(item, outcome.items)
		if (item->status == STATUS_DRIFT && item->enforced)
			strv_add_once(&settings, item->setting);
	return settings;
}

/* Writes the files that the next boot needs. The generation in force may want others, and is excused until then. */
static int write_for_next_boot(struct standing *standing, const struct request *request, struct profile *ret,
			       struct error *error)
{
	struct profile *current = standing->holding.generation ? NEW(struct profile) : NULL;
	struct host *host = standing->host;
	struct strv before, after;

	if (current && standing_resolve(standing, host, "@current", current, error) < 0)
		current = NULL;
	before = drifting_files(host, current);
	if (standing_chosen(standing, ret, error) < 0 || engine_apply(host, ret, request, standing->outcome, error) < 0)
		return -1;
	if (ret->generation)
		standing_warn_of_rollback(standing);

	after = drifting_files(host, current);
	VEC_EACH(setting, standing->holding.staged)
		before = strv_without(before, setting);
	standing->holding.staged = (struct strv){ 0 };
	VEC_EACH(setting, after)
		if (!strv_contains(before, setting))
			VEC_PUSH(standing->holding.staged, setting);
	return 0;
}

/* Returns 1 if that has changed the configured profile, else 0 or -1. */
static int make_configured(struct standing *standing, const struct profile *profile, struct error *error)
{
	struct holding before = standing->holding;
	int r;

	if (profile_copy_is_installed(standing->host, profile))
		return 0;
	/* First, or a refresh would apply the new profile after a crash. */
	holding_pause(&standing->holding, ENABLED);
	if (standing_save_or_fail(standing, error) < 0)
		return -1;
	r = profile_copy_install(standing->host, profile, error);
	standing->files = (struct configured){ 0 };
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

static void link_unit(struct host *host, struct unit_file unit, struct outcome *outcome)
{
	struct item *item = boot_item(outcome, "boot.unit", BOOT_UNIT, "enabled");
	int r = fs_link(host, BOOT_LINK) ? -EEXIST : fs_symlink(host, BOOT_LINK, unit.path);

	if (r == 0)
		set_changed(outcome, item, "disabled");
	else if (r != -EEXIST)
		set_failed(item, "disabled", str_fmt("cannot make " BOOT_LINK ": %s", errno_text(r)));
	if (item->status != STATUS_FAILED)
		switch_triggers(host, true, outcome);
}

static int load_and_check(struct host *host, const char *reference, struct profile *ret, struct error *error)
{
	struct standing standing = standing_read(host, &(struct outcome){ 0 });

	if (!reference)
		return standing_chosen(&standing, ret, error);
	if (standing_resolve(&standing, host, reference, ret, error) < 0)
		return -1;
	return enforce_with_fragments(host, ret, &(struct profile){ 0 }, error);
}

int enforce_enable(struct host *host, const char *reference, const struct request *request, struct outcome *outcome,
		   struct error *error)
{
	struct unit_file unit = unit_find(host, BOOT_UNIT);
	struct standing standing;
	struct profile profile;
	const char *replaced;
	struct item *item;
	int copied = 0;

	host_renounce(host, HAS_KERNEL_STATE);
	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	if (load_and_check(host, reference, &profile, error) < 0)
		return -1;
	if (check_unit(host, unit, error) < 0 || standing_lock(host, outcome, &standing, error) < 0)
		return -1;
	outcome_set_profile(outcome, &profile);

	replaced = enabled_name(&standing);
	if (reference && !enforce_is_configured(host, &profile))
		copied = make_configured(&standing, &profile, error);
	if (copied < 0)
		return -1;
	item = boot_item(outcome, "boot.profile", PROFILE_CONFIGURED, profile.name);
	if (copied)
		set_changed(outcome, item,
			    streq(replaced, profile.name) ? str_fmt("an earlier %s", replaced) : replaced);

	/* From the copy, so that what the boot will read has been read once. */
	if (write_for_next_boot(&standing, request, &profile, error) == 0) {
		link_unit(host, unit, outcome);
		if (streq(standing.holding.paused, DISABLED))
			holding_pause(&standing.holding, ENABLED);
		rivals_report(host, &profile, request->only, outcome);
	} else if (copied) {
		outcome_warn(outcome, "the profile is recorded, but not enabled: %s", error->message);
		outcome->incomplete = true;
	} else {
		return -1;
	}
	standing_close(&standing, request);
	return 0;
}

static void unlink_unit(struct host *host, struct outcome *outcome)
{
	struct item *item = boot_item(outcome, "boot.unit", BOOT_UNIT, "disabled");
	struct strv links = unit_links(host, BOOT_UNIT);

	VEC_EACH(link, links) {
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

int enforce_disable(struct host *host, const struct request *request, struct outcome *outcome, struct error *error)
{
	struct standing standing;

	host_renounce(host, HAS_KERNEL_STATE);
	if (standing_lock(host, outcome, &standing, error) < 0)
		return -1;
	if (enforce_revert_all(&standing, DISABLED, request, error) < 0)
		return -1;
	unlink_unit(host, outcome);
	standing_close(&standing, request);
	return 0;
}
