#include "enforce/next_boot.h"
#include "enforce/choose_profile.h"
#include "enforce/last_boot.h"
#include "host/boot/root_disk.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "rivals/rivals.h"
#include "state/learnt.h"

struct forecast {
	struct next_boot next_boot; /* must be first: why_not() casts it back to the forecast */
	struct standing *standing;
	const struct profile *profile;
};

bool next_boot_has_come(struct standing *standing)
{
	struct host *host = standing->host;

	/* A unit that is started by hand, after the boot, may be running beside a job. */
	return !standing->holding.unit_has_run && (!host_has(host, HAS_BUS) || systemd_is_starting(host));
}

static const char *obstacle_to(struct standing *standing, const struct profile *next, const struct item *item,
			       const struct claim *claim)
{
	const struct entry *entry = profile_find(next, item->setting);
	struct host *host = standing->host;
	const char *rival;

	/* A reboot undoes the value by itself, unless the next boot's profile writes that setting again. */
	if (!claim)
		return entry && entry->enforce ? "" : NULL;
	if (!profile_has(next, claim->entry))
		return "";
	if (learnt_recall(host, LEARNT_IN_VAIN, item_key(item)))
		return "it has failed, or has not lasted, in this boot already";
	if (root_is_on_network(host))
		return "a boot makes no disruptive write either, since the root file system is on the network";
	if (unit_find(host, BOOT_UNIT).masked)
		return "a boot does not make it either, since " BOOT_UNIT " is masked";
	rival = rivals_later(host, next, item->setting, item->target);
	return rival ? str_fmt("hosttune's value would not last, since %s sets its own again", rival) :
		       last_boot_missed(standing, next, claim->entry, item);
}

static const char *why_not(struct next_boot *next_boot, const struct item *item, const struct claim *claim)
{
	const struct forecast *forecast = (struct forecast *)next_boot;
	struct standing *standing = forecast->standing;
	const char *obstacle;
	struct profile next;

	if (!standing_is_enabled(standing) ||
	    (!forecast->profile && choose_profile(standing, NULL, PURPOSE_BOOT, &next, &(struct error){ 0 }) < 0))
		return "";
	obstacle = obstacle_to(standing, forecast->profile ? forecast->profile : &next, item, claim);
	host_take_fault(standing->host); /* a fault here affects only the choice between pending and drift */
	return obstacle;
}

struct next_boot *next_boot_of(struct standing *standing, const struct profile *profile)
{
	return &NEW_FROM(struct forecast, { why_not }, standing, profile)->next_boot;
}
