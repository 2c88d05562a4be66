#include "enforce/nics_at_boot.h"
#include "enforce/choose_profile.h"
#include "host/net/connected.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "settings/setting.h"
#include "state/learnt.h"
#include "util/child.h"
#include "util/clock.h"

#define SETTINGS_KEY "settings"

static void add_nic_settings(const struct profile *profile, struct strv *settings)
{
	/* An override may wait for a device whose driver is not loaded yet. */
	VEC_EACH(entry, profile_with_every_device(profile).entries)
		if (setting_sets_nic(entry))
			strv_add_once(settings, entry->setting);
}

/* Those of the profile that the boot means or, if that is invalid, of the generation that it falls back to. */
static struct strv nic_settings_of(struct standing *standing)
{
	const struct profile *generation = standing_generation(standing, standing->holding.generation, NULL);
	struct strv settings = { 0 };
	struct profile profile;

	if (choose_profile(standing, NULL, PURPOSE_NICS, &profile, NEW(struct error)) == 0)
		add_nic_settings(&profile, &settings);
	else if (generation)
		add_nic_settings(generation, &settings);
	return settings;
}

/*
 * The unit cannot be ordered after these. Every host would then wait for them, and beside cloud-init an openibd that
 * waits for sysinit.target would make a cycle.
 */
static void await_drivers(struct host *host)
{
	uint64_t deadline_ms = clock_now_ms() + host->timeout_ms;

	/* udev starts rdma-core's units, which load more drivers, whose interfaces udev has to name. */
	for (int round = 0; round < 2; round++) {
		systemd_await_jobs(host,
				   WORDS("systemd-udev-trigger.service", "openibd.service", "rdma-load-modules@*"),
				   deadline_ms);
		child_run(WORDS("/bin/udevadm", "settle"), (unsigned)clock_ms_until(deadline_ms), NEW(const char *));
	}
}

/* The later runs report what is missing or has failed, so only the changes are kept of this one. */
static void apply_to_those_present(struct standing *standing, const struct request *early, apply_fn *apply)
{
	struct outcome *outcome = standing->outcome;
	struct outcome before = *outcome;
	struct request request = *early;

	request.purpose = PURPOSE_NICS;
	outcome->items = (typeof(outcome->items)){ 0 };
	apply(standing, &request, NEW(struct error));
	VEC_FOREACH(item, outcome->items)
		if (item->status == STATUS_CHANGED)
			VEC_PUSH(before.items, *item);
	outcome->items = before.items;
}

void nics_at_boot_begin(struct standing *standing, const struct request *early, apply_fn *apply)
{
	struct host *host = standing->host;
	int r;

	if (!early->disruptive || nic_settings_of(standing).n == 0)
		return;
	if (systemd_is_running(host)) {
		/* First, so that it runs even if this process is killed. It is ordered after this one. */
		r = systemd_set_running(host, NICS_UNIT, true);
		if (r < 0)
			outcome_warn(standing->outcome,
				     "cannot start " NICS_UNIT " (%s), so " BOOT_UNIT " may take a link down later",
				     errno_text(r));
		await_drivers(host);
	}
	/* The devices that have appeared may bring other overrides into the profile. */
	host_forget(host);
	standing->files = standing->generations = (struct map){ 0 };
	apply_to_those_present(standing, early, apply);
}

int nics_at_boot_finish(struct standing *standing, const struct request *request, apply_fn *apply, struct error *error)
{
	struct host *host = standing->host;
	struct strv connected = interfaces_connected(host), lost;

	if (request->disruptive)
		learnt_learn(host, LEARNT_NICS_AT_BOOT, SETTINGS_KEY, strv_join(nic_settings_of(standing), "\n"));
	if (apply(standing, request, error) < 0)
		return -1;
	lost = standing->outcome->began_writing ? interfaces_await(host, connected) : (struct strv){ 0 };
	if (lost.n > 0)
		outcome_warn(standing->outcome, "the boot goes on without %s, which the writes took away",
			     strv_join(lost, ", "));
	return 0;
}

struct strv nics_at_boot_finished(struct host *host)
{
	return str_split(str_or(learnt_recall(host, LEARNT_NICS_AT_BOOT, SETTINGS_KEY), ""), "\n");
}
