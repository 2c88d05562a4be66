/* A write that would take a link down is left to the next boot, where hosttune.service will make it. */
#include "enforce/standing.h"
#include "host/boot/root_disk.h"
#include "host/system/systemd.h"
#include "rivals/rivals.h"

bool standing_may_interrupt(struct standing *standing)
{
	struct host *host = standing->host;

	/* A unit that is started by hand may well run beside a job. */
	return !standing->holding.unit_has_run && (!host_has(host, HAS_BUS) || systemd_is_starting(host)) &&
	       !root_is_on_network(host);
}

static const char *write_of(const struct item *item)
{
	return str_fmt("%s %s", item->target, str_or(item->want, ""));
}

static bool was_in_vain(const struct holding *holding, const struct item *item)
{
	VEC_FOREACH(remark, holding->in_vain)
		if (streq(remark->setting, item->setting) && streq(remark->text, write_of(item)))
			return true;
	return false;
}

/* Flow control that was set can still change back by itself, when the link negotiates. */
static void remember_vain_writes(struct holding *holding, const struct outcome *outcome)
{
	VEC_FOREACH(item, outcome->items) {
		bool is_doubtful = item->status == STATUS_CHANGED && strstr(item->setting, ".pause.");

		if (outcome->command == COMMAND_APPLY && (item->status == STATUS_FAILED || is_doubtful) &&
		    str_matches(item->setting, WORDS("devices.*.mtu", "devices.*.*.*")) && !was_in_vain(holding, item))
			VEC_PUSH(holding->in_vain, { item->setting, write_of(item) });
	}
}

/* NULL if it will; or else what stands in the way, which may be "". */
static const char *why_not_at_boot(const struct standing *standing, const struct profile *next, const struct item *item)
{
	struct host *host = standing->host;
	const struct entry *entry = profile_find(next, item->setting);
	const char *rival;

	/* What is to be undone goes with the boot, unless the unit writes it again. */
	if (!item->entry)
		return entry && entry->enforce ? "" : NULL;
	if (!entry || !entry->enforce || !entries_agree(entry, item->entry))
		return "";
	if (was_in_vain(&standing->holding, item))
		return "it has failed, or has not lasted, in this boot already";
	if (root_is_on_network(host))
		return "a boot does not either, since the root file system is on the network";
	if (item->boot_may_miss)
		return "for a boot to wait for this interface, select it by name, with required: true";
	rival = rivals_later(host, next, item->setting);
	return rival ? str_fmt("a boot would not last, since %s sets it too", rival) : NULL;
}

void standing_leave_to_boot(struct standing *standing, const struct request *request)
{
	struct outcome *outcome = standing->outcome;
	struct strv links = { 0 };
	struct profile next;
	struct error ignored;
	bool has_any = false, has_next;

	VEC_FOREACH(item, outcome->items)
		has_any |= item->withheld != NULL;
	has_next = has_any && standing_is_enabled(standing) && standing_chosen(standing, &next, &ignored) == 0;
	VEC_FOREACH(item, outcome->items) {
		const char *obstacle = item->withheld && has_next ? why_not_at_boot(standing, &next, item) : "";

		if (!item->withheld)
			continue;
		if (!obstacle) {
			item->status = STATUS_PENDING;
			item->action = "reboot";
			continue;
		}
		item->message = str_also(item->message, *obstacle ? obstacle : NULL);
		strv_add_once(&links, item->withheld);
	}
	remember_vain_writes(&standing->holding, outcome);
	host_take_fault(standing->host); /* it only chose between two ways to say that the write is not made */
	if (links.n > 0 && outcome->command != COMMAND_VERIFY && request->purpose != PURPOSE_REFRESH)
		outcome_warn(outcome, "some settings are left as they are, since %s; add --disruptive",
			     strv_join(links, ", and "));
}
