#include "enforce/nics_at_boot.h"
#include "enforce/choose_profile.h"
#include "enforce/next_boot.h"
#include "host/net/connected.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "settings/setting.h"
#include "state/learnt.h"
#include "util/child.h"
#include "util/clock.h"

#define SETTINGS_KEY "settings"
#define CLOUD_INIT_PATIENCE_MS 60000

static void add_nic_settings(const struct profile *profile, struct strv *settings)
{
	/* An override may wait for a device whose driver is not loaded yet. */
	VEC_EACH(entry, profile_with_every_device(profile).entries)
		if (setting_sets_nic(entry))
			strv_add_once(settings, entry->setting);
}

/* Returns the NIC settings of the profile that the boot applies or, if that is invalid, of the generation in force. */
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
 * Returns the NIC settings of every profile that this boot may apply. The files may change while the boot goes on, and
 * hosttune.service may fall back to the generation in force.
 */
static struct strv settings_handed_over(struct standing *standing)
{
	const struct profile *generation = standing_generation(standing, standing->holding.generation, NULL);
	struct strv settings = nic_settings_of(standing);

	if (generation)
		add_nic_settings(generation, &settings);
	VEC_EACH(setting, str_split(learnt_recall(standing->host, LEARNT_NICS_AT_BOOT, SETTINGS_KEY), "\n"))
		strv_add_once(&settings, setting);
	return settings;
}

static void note_hand_over(struct standing *standing)
{
	learnt_learn(standing->host, LEARNT_NICS_AT_BOOT, SETTINGS_KEY,
		     strv_join(settings_handed_over(standing), "\n"));
}

static void hand_over(struct standing *standing)
{
	int r = systemd_is_running(standing->host) ? systemd_set_running(standing->host, NICS_UNIT, true) : 0;

	if (r < 0)
		outcome_warn(standing->outcome,
			     "cannot start " NICS_UNIT " (%s), so " BOOT_UNIT " may take a link down later",
			     errno_text(r));
	else
		note_hand_over(standing);
}

/*
 * Waits for the units that load NIC drivers. The early unit cannot be ordered after them: every host would then wait,
 * and where cloud-init is installed, an openibd that waits for sysinit.target would make a cycle.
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

/* Only the changed items of this pass are kept, since the later runs report what is missing or has failed. */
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

	if (!(early->disruptive || next_boot_has_come(standing)) || nic_settings_of(standing).n == 0)
		return;
	/*
	 * Start hosttune-nics.service first, so that it runs even if this process is killed. It is ordered after this
	 * unit.
	 */
	if (early->disruptive)
		hand_over(standing);
	if (systemd_is_running(host))
		await_drivers(host);
	/* The devices that have appeared may bring other overrides into the profile. */
	host_forget(host);
	standing->files = standing->generations = (struct map){ 0 };
	apply_to_those_present(standing, early, apply);
}

/*
 * cloud-init must not lose a link while it fetches its data. hosttune-nics.service is not ordered after cloud-init,
 * since a bootcmd that starts a service would then wait for hosttune.service, and so for itself. Before version 24.3,
 * cloud-init-network.service was called cloud-init.service.
 */
void nics_at_boot_await_cloud_init(struct host *host)
{
	if (systemd_is_running(host))
		systemd_await_jobs(host, WORDS("cloud-init-network.service", "cloud-init.service"),
				   clock_now_ms() + CLOUD_INIT_PATIENCE_MS);
}

int nics_at_boot_finish(struct standing *standing, const struct request *request, apply_fn *apply, struct error *error)
{
	struct host *host = standing->host;
	struct strv connected = interfaces_connected(host), lost;

	if (request->disruptive)
		note_hand_over(standing);
	if (apply(standing, request, error) < 0)
		return -1;
	lost = standing->outcome->began_writing ? interfaces_await(host, connected) : (struct strv){ 0 };
	if (lost.n > 0)
		outcome_warn(standing->outcome, "the boot goes on without %s, which the writes took away",
			     strv_join(lost, ", "));
	return 0;
}

struct strv nics_at_boot_spared(struct standing *standing)
{
	bool is_handed_over = learnt_recall(standing->host, LEARNT_NICS_AT_BOOT, SETTINGS_KEY);

	return is_handed_over ? settings_handed_over(standing) : (struct strv){ 0 };
}
