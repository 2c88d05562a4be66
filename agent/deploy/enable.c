#include "deploy/enable.h"

#include <errno.h>

#include "deploy/image.h"
#include "deploy/record.h"
#include "deploy/rivals.h"
#include "host/fs.h"
#include "host/lock.h"
#include "host/systemd.h"
#include "host/units.h"
#include "settings/setting.h"

#define BOOT_LINK UNITS_ETC_DIR "/multi-user.target.wants/" BOOT_UNIT

static void set_changed(struct outcome *outcome, struct item *item, const char *found)
{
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

/* What the boot would load once that profile is recorded: it, and then profile.d. */
static int check_with_fragments(struct host *host, const struct profile *profile, struct error *error)
{
	struct profile whole = { .name = profile->name };

	VEC_PUSH(whole.files, profile->files.at[0]);
	if (profile_files_fragments(host, &whole.files, error) < 0 ||
	    profile_merge(host, host, settings_keys(), &whole, error) < 0)
		return -1;
	return engine_validate(&whole, error);
}

static bool is_configured(struct host *host, const struct profile_file *file)
{
	const struct profile_file *configured = NULL;
	struct error ignored;

	return profile_file_read(host, FILE_ON_HOST, PROFILE_CONFIGURED, (struct origin){ 0 }, &configured, &ignored) ==
		       0 &&
	       streq(configured->identity, file->identity);
}

static int record_under_lock(struct host *host, const struct profile *profile, struct error *error)
{
	CLEANUP_CLOSE int lock = host->mode == HOST_IMAGE ? -1 : lock_take(host, error);
	int r = host->mode != HOST_IMAGE && lock < 0 ? -1 : record_profile(host, profile, error);

	/* Or the next refresh would apply the new profile. */
	if (r > 0)
		fs_remove(host, ENFORCING_PATH);
	return r;
}

static int check_unit(struct host *host, struct unit_file unit, struct error *error)
{
	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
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

int deploy_enable(struct host *host, const char *reference, const struct request *request, struct outcome *outcome,
		  struct error *error)
{
	struct unit_file unit = unit_find(host, BOOT_UNIT);
	struct profile profile;
	struct item *item;
	int recorded = 0;

	host->files_only = true;
	if (profile_load(host, host, settings_keys(), reference, &profile, error) < 0 ||
	    (reference ? check_with_fragments(host, &profile, error) : engine_validate(&profile, error)) < 0 ||
	    check_unit(host, unit, error) < 0)
		return -1;
	outcome->profile = profile.name;
	outcome->warnings = profile.warnings;
	if (reference && !is_configured(host, profile.files.at[0]))
		recorded = record_under_lock(host, &profile, error);
	if (recorded < 0)
		return -1;
	item = boot_item(outcome, "boot.profile", PROFILE_CONFIGURED, profile.name);
	if (recorded)
		set_changed(outcome, item, NULL);

	/* From the copy, so that what the boot will read has been read once. */
	if (profile_load(host, host, settings_keys(), NULL, &profile, error) < 0 ||
	    engine_run(host, &profile, request, outcome, error) < 0) {
		if (!recorded)
			return -1;
		outcome_warn(outcome, "the profile is recorded, but not enabled: %s", error->message);
		outcome->incomplete = true;
		return 0;
	}
	link_unit(host, unit, outcome);
	rivals_report(host, &profile, request->only, outcome);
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

int deploy_disable(struct host *host, const struct request *request, struct outcome *outcome, struct error *error)
{
	host->files_only = true;
	if (engine_revert(host, request, outcome, error) < 0)
		return -1;
	unlink_unit(host, outcome);
	return 0;
}
