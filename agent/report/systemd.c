#define SD_JOURNAL_SUPPRESS_LOCATION
#include <syslog.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-journal.h>

#include "host/system/units.h"
#include "report/report.h"
#include "state/journal.h"
#include "util/credential.h"
#include "util/utf8.h"

#define MESSAGE_ID_CHANGED "6d0b3f0e5c7a4b1e9a52c8e47f3d1a60"
#define MESSAGE_ID_FAILED "b84e27c1f9a34d06a3175e9c02d6f8b3"

static const char *field(const char *text)
{
	return utf8_printable(credential_mask(str_or(text, "")));
}

static void log_item(const struct outcome *outcome, const struct item *given, const struct alteration *change,
		     int priority, const char *id)
{
	const char *by = outcome->circumstances.by, *written = change ? change->after : NULL;
	struct item item = *given;

	/* Users other than root can read the system journal. */
	if (item.secret) {
		item.found = item.want = written = "(not shown)";
		item.message = NULL;
	}
	sd_journal_send("MESSAGE=%s%s", field(report_sentence(&item)), by ? str_fmt(", by %s", field(by)) : "",
			"MESSAGE_ID=%s", id, "PRIORITY=%d", priority, "SYSLOG_IDENTIFIER=hosttune",
			"HOSTTUNE_STATUS=%s", status_name(item.status), "HOSTTUNE_SETTING=%s", field(item.setting),
			"HOSTTUNE_TARGET=%s", field(item.target), "HOSTTUNE_WANT=%s", field(item.want),
			"HOSTTUNE_FOUND=%s", field(item.found), "HOSTTUNE_WRITTEN=%s", field(written),
			"HOSTTUNE_SOURCE=%s", field(item.source), "HOSTTUNE_BY=%s", field(by), NULL);
}

/*
 * Logs the changes. A unit's run has no other report, so for one this also logs the failures and, after a change, every
 * pending item.
 */
static void log_items(const struct outcome *outcome, bool is_from_unit)
{
	struct map changes = { 0 };

	VEC_FOREACH(change, outcome->changes)
		map_set(&changes, change_key(change->setting, credential_mask(change->target)), change);
	VEC_FOREACH(item, outcome->items) {
		const struct alteration *change =
			changes.used ? map_get(&changes, change_key(item->setting, item->target)) : NULL;
		enum status status = item->status;

		if (!change && !is_from_unit)
			continue;
		if (status == STATUS_CHANGED || (status == STATUS_PENDING && (outcome->changed || !is_from_unit)))
			log_item(outcome, item, change, LOG_NOTICE, MESSAGE_ID_CHANGED);
		else if (is_from_unit &&
			 (status == STATUS_FAILED || status == STATUS_UNKNOWN || status == STATUS_DRIFT))
			log_item(outcome, item, change,
				 status == STATUS_DRIFT || item->warn_only ? LOG_WARNING : LOG_ERR, MESSAGE_ID_FAILED);
	}
}

/*
 * A unit that has finished cannot be given a new status text. But `systemctl status` also shows what root logs about
 * the unit.
 */
static void log_notice(const struct outcome *outcome)
{
	if (outcome->circumstances.notice)
		sd_journal_send("MESSAGE=%s", field(outcome->circumstances.notice), "PRIORITY=%d",
				outcome->circumstances.is_paused ? LOG_WARNING : LOG_NOTICE,
				"SYSLOG_IDENTIFIER=hosttune", "OBJECT_SYSTEMD_UNIT=" BOOT_UNIT, NULL);
}

void report_changes_to_systemd(const struct outcome *outcome)
{
	log_items(outcome, false);
	log_notice(outcome);
}

void report_to_systemd(const struct outcome *outcome)
{
	log_items(outcome, true);
	if (outcome->circumstances.is_paused)
		log_notice(outcome);
	sd_notifyf(0, "STATUS=%s", field(report_summary(outcome)));
}

void report_error_to_systemd(const struct error *error)
{
	sd_notifyf(0, "STATUS=%s", str_until(report_text_error(error), "\n"));
}
