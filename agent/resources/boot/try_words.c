#include "resources/boot/try_words.h"
#include "host/boot/next_entry.h"
#include "host/boot/vital_devices.h"

#define MAX_NAMED 6

static const char *losses(struct strv devices)
{
	struct strv clauses = { 0 };

	VEC_EACH(device, devices)
		VEC_PUSH(clauses, vital_device_loss(device));
	return strv_join(clauses, " and ");
}

const char *try_changes_in_words(struct strv changes)
{
	const char *named = strv_join((struct strv){ changes.at, MIN(changes.n, MAX_NAMED) }, ", ");

	return changes.n > MAX_NAMED ? str_fmt("%s and %zu more", named, changes.n - MAX_NAMED) : named;
}

static const char *cause_in_words(const struct try_failure *failure)
{
	const char *changes = try_changes_in_words(failure->changes);

	if (failure->cause == TRY_LOST_DEVICES)
		return str_fmt("in the boot that tried the change (%s), %s", changes, losses(failure->missing));
	if (failure->cause == TRY_WAS_EDITED)
		return str_fmt("the boot that was to try the change (%s) was started without a part of it", changes);
	if (failure->cause == TRY_WAS_NOT_STARTED)
		return str_fmt("%d boots have passed over the change (%s), as happens with kexec", MAX_BOOTS, changes);
	return str_fmt("the boot that tried the change (%s) did not come up, or ended before it was confirmed",
		       changes);
}

const char *try_failure_in_words(const struct try_failure *failure)
{
	const char *member = failure->sections.n > 0 ? failure->sections.at[0] : "";
	const char *profile = str_ends_with(member, " ") ? "" : strchrnul(member, ' ');

	if (failure->sections.n > 1)
		return str_fmt("%s; it came from several profiles, so apply one of them to try its part alone",
			       cause_in_words(failure));
	return str_fmt("%s, so it was not made lasting; change the boot section, or run `hosttune apply --retry%s`%s",
		       cause_in_words(failure), profile,
		       failure->cause == TRY_LOST_DEVICES ? ", with --disruptive if that loss is meant" : "");
}

const char *try_outlook(struct host *host)
{
	const struct boot_try *try = boot_is_drafted(host) ? NULL : boot_ledger(host)->try;
	struct unit_file unit = unit_find(host, CONFIRM_UNIT);
	const char *by_hand = unit.path && !unit.masked ? NULL :
							  "no " CONFIRM_UNIT
							  " can run here, so run `hosttune apply` in that boot";
	const char *other;

	if (try && try_is_running(host, try) && try->missing.n > 0)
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
		return is_unwritten ? "a boot has come up with it, and apply makes it lasting" : NULL;
	if (obstacle)
		return str_fmt("it is written without being tried for one boot first, since %s; so there is no way "
			       "back but the recovery entry",
			       obstacle);
	if (boot_terms(host).is_direct && !try_is_under_way(host))
		return NULL;
	return is_unwritten ? "once it is applied, one boot tries it, and it lasts only if that boot comes up" :
			      try_outlook(host);
}
