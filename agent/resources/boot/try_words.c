#include "host/boot/next_entry.h"
#include "host/boot/vital_devices.h"
#include "host/system/units.h"
#include "resources/boot/try.h"

#define RETRY "`hosttune apply --retry`"

static const char *losses(struct strv devices)
{
	struct strv clauses = { 0 };

	VEC_EACH(device, devices)
		VEC_PUSH(clauses, vital_device_loss(device));
	return strv_join(clauses, " and ");
}

const char *try_failure_in_words(const struct try_failure *failure)
{
	if (failure->cause == TRY_LOST_DEVICES)
		return str_fmt(
			"in the boot that tried this boot section %s, so later boots have the old arguments; change "
			"the section, or run " RETRY ", with --disruptive if that loss is meant",
			losses(failure->missing));
	if (failure->cause == TRY_WAS_EDITED)
		return "the boot that was to try this boot section was started without a part of it, so later boots "
		       "have the "
		       "old arguments; change the section, or run " RETRY;
	if (failure->cause == TRY_WAS_NOT_STARTED)
		return str_fmt(
			"%d boots have not started the entry that tries this boot section, as happens with kexec or "
			"with another's entry for one boot; run " RETRY ", and reboot through the boot loader",
			MAX_BOOTS);
	return "the boot that tried this boot section did not come up, or ended before it was confirmed, so the host "
	       "has "
	       "the old arguments; change the section, or run " RETRY;
}

const char *try_outlook(struct host *host)
{
	const struct boot_try *try = boot_is_drafted(host) ? NULL : boot_ledger(host)->try;
	struct unit_file unit = unit_find(host, CONFIRM_UNIT);
	const char *by_hand = unit.path && !unit.masked ? NULL :
							  "no " CONFIRM_UNIT
							  " can run here, so run `hosttune apply` in that boot";
	const char *other;

	if (try_is_running(host, try) && try->missing.n > 0)
		return str_fmt("this boot is trying it, and it does not last yet, since %s", losses(try->missing));
	if (try_is_running(host, try))
		return str_also("this boot is trying it, and it lasts once that is confirmed", by_hand);
	other = next_entry_of_others(host, boot_loader(host));
	if (other)
		return str_also(str_fmt("somebody else has chosen the entry '%s' for the next boot, so the boot after "
					"that tries it",
					other),
				by_hand);
	return str_also("the next boot tries it, and it lasts only if that boot comes up", by_hand);
}

const char *try_way_there(struct host *host, bool is_unwritten)
{
	const struct boot_try *try = boot_ledger(host)->try;
	const char *obstacle = try_obstacle(host);

	if (try && !try_is_open(try))
		return is_unwritten ? "it has passed its try, and apply makes it lasting" : NULL;
	if (obstacle)
		return str_fmt("it is written with no try, since %s; so there is no way back but the recovery entry",
			       obstacle);
	if (boot_terms(host).is_direct && !try_is_under_way(host))
		return NULL;
	return is_unwritten ? "once it is applied, one boot tries it, and it lasts only if that boot comes up" :
			      try_outlook(host);
}
