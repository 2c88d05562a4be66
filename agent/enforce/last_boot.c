#include "enforce/last_boot.h"
#include "host/fs/fs.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "settings/setting.h"
#include "state/awaited.h"
#include "util/utf8.h"

static bool unit_was_passed_over(struct standing *standing)
{
	struct host *host = standing->host;
	struct stat links;

	return !standing->holding.unit_has_run && fs_stat(host, path_dir(BOOT_LINK), &links) == 0 &&
	       links.st_mtime < host_boot_time(host) && !(systemd_is_running(host) && systemd_is_starting(host));
}

/*
 * Returns the last change that hosttune has made to the item in this boot, or NULL. *ret_time gets the time of that
 * run.
 */
static const struct alteration *last_change(struct host *host, const struct item *item, const char **ret_time)
{
	const char *boot_id = host_boot_id(host);
	const struct alteration *last = NULL;
	struct history history = { 0 };

	history_load(host, &history, NEW(struct error));
	VEC_FOREACH(run, history.runs) {
		VEC_FOREACH(change, run->changes) {
			if (streq(run->boot, boot_id) && streq(change->setting, item->setting) &&
			    streq(change->target, item->target)) {
				last = change;
				*ret_time = run->time;
			}
		}
	}
	return last;
}

static const char *explain_miss(struct host *host, const struct entry *entry, const struct item *item)
{
	const char *unit = setting_sets_nic(entry) ? NICS_UNIT : BOOT_UNIT, *time = NULL;
	const struct alteration *change = last_change(host, item, &time);

	/* A later hosttune command wrote the value that was found, and the next boot will not repeat that. */
	if (change && streq(change->after, item->found))
		return NULL;
	if (change)
		return str_fmt("hosttune set it to %s at %s, but something has changed it since, and may do so again "
			       "after a reboot; stop that program, or order %s after it",
			       str_or(change->after, "nothing"), time, unit);
	return str_fmt("this boot has applied the setting, but this target appeared or was changed afterwards, so "
		       "another reboot may not help; order %s after whatever does that",
		       unit);
}

const char *last_boot_missed(struct standing *standing, const struct profile *next, const struct entry *entry,
			     const struct item *item)
{
	const struct holding *holding = &standing->holding;
	const struct profile *booted = standing_generation(standing, holding->booted_generation, NULL);
	bool had_entry = booted && profile_has(booted, entry),
	     was_meant = streq(holding->booted, profile_meaning(next));

	if (unit_was_passed_over(standing))
		return BOOT_UNIT " is enabled, but has not run in this boot; see: systemctl status hosttune";
	if (was_meant && !had_entry && streq(holding->declined, holding->booted))
		return "this boot could not put the profile in force; see: systemctl status hosttune";
	return was_meant || had_entry ? explain_miss(standing->host, entry, item) : NULL;
}

static bool asks_for_reboot(const struct item *item)
{
	return !item->enforced && item->status == STATUS_PENDING && streq(item->action, "reboot");
}

static void give_up_waiting(struct item *item)
{
	const char *fix = "find what sets it anew at each boot, or cycle the host's power";

	item->status = STATUS_DRIFT;
	item->action = NULL;
	item->message = str_also(item->message, str_fmt("it was waiting before the last reboot too; %s", fix));
	item->own = NEW_FROM(struct diagnosis, item_diagnosis(item).impact, REMEDY_EDIT,
			     str_fmt("has not taken the new %s at a reboot", item->setting), fix);
}

void last_boot_judge_checks(struct standing *standing)
{
	struct host *host = standing->host;
	/* A verb that reads must leave a tree as it is. */
	bool may_save = host->lock_fd >= 0 || (host_has(host, HAS_OUR_ROOT) && geteuid() == 0);
	bool is_needed = false, has_changed = false;
	struct awaited awaited;

	VEC_FOREACH(item, standing->outcome->items)
		is_needed |= asks_for_reboot(item) || (may_save && !item->enforced);
	if (!is_needed || !host_has(host, HAS_BOOTED))
		return;
	awaited = awaited_load(host);
	VEC_FOREACH(item, standing->outcome->items) {
		const char *key, *since;

		if (awaited.keys.n == 0 && !asks_for_reboot(item))
			continue;
		key = utf8_repair(item_key(item));
		since = awaited_since(&awaited, key);
		if (asks_for_reboot(item) ? !since : since && item->status != STATUS_UNKNOWN) {
			awaited_set(&awaited, key, since ? NULL : host_boot_id(host));
			has_changed = true;
		} else if (asks_for_reboot(item) && !streq(since, host_boot_id(host))) {
			give_up_waiting(item);
		}
	}
	if (has_changed && may_save)
		awaited_save(host, &awaited);
	host_take_fault(host); /* a fault here does not affect the items */
}
