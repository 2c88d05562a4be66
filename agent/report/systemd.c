#include <syslog.h>
#include <systemd/sd-daemon.h>
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "report/report.h"
#include "util/utf8.h"

#define MESSAGE_ID_CHANGED "6d0b3f0e5c7a4b1e9a52c8e47f3d1a60"
#define MESSAGE_ID_FAILED "b84e27c1f9a34d06a3175e9c02d6f8b3"

static const char *field(const char *text)
{
	return utf8_printable(str_or(text, ""));
}

static void log_item(const struct item *item, int priority, const char *id)
{
	sd_journal_send("MESSAGE=%s", field(report_sentence(item)), "MESSAGE_ID=%s", id, "PRIORITY=%d", priority,
			"SYSLOG_IDENTIFIER=hosttune", "HOSTTUNE_STATUS=%s", status_name(item->status),
			"HOSTTUNE_SETTING=%s", field(item->setting), "HOSTTUNE_TARGET=%s", field(item->target),
			"HOSTTUNE_WANT=%s", field(item->want), "HOSTTUNE_FOUND=%s", field(item->found),
			"HOSTTUNE_SOURCE=%s", field(item->source), NULL);
}

void report_to_systemd(const struct outcome *outcome)
{
	VEC_FOREACH(item, outcome->items) {
		if (item->status == STATUS_CHANGED || (item->status == STATUS_PENDING && outcome->changed))
			log_item(item, LOG_NOTICE, MESSAGE_ID_CHANGED);
		else if (item->status == STATUS_FAILED || item->status == STATUS_UNKNOWN ||
			 item->status == STATUS_DRIFT)
			log_item(item, item->status == STATUS_DRIFT || item->warn_only ? LOG_WARNING : LOG_ERR,
				 MESSAGE_ID_FAILED);
	}
	sd_notifyf(0, "STATUS=%s", field(report_summary(outcome)));
}

void report_error_to_systemd(const struct error *error)
{
	sd_notifyf(0, "STATUS=%s", str_until(report_text_error(error), "\n"));
}
