/* services.UNIT.state, which checks whether a systemd unit is running. */
#include "host/system/systemd.h"
#include "settings/setting.h"
#include "settings/system/limits.h"

static struct finding check_state(struct host *host, const struct entry *entry)
{
	bool wants_active = constraint_holds(&entry->constraint, "active");
	const char *unit = entry->name;
	struct finding finding = { 0 };
	struct unit_state state;
	int r;

	if (!host_has(host, HAS_BUS))
		return finding_offline(host, "systemd");
	if (!systemd_is_running(host))
		return finding_skipped(REASON_ABSENT, "systemd is not running here");
	r = systemd_unit_state(host, unit, &state);
	if (r < 0)
		return finding_unknown(systemd_error(r));
	if (streq(state.load, "not-found") && streq(state.active, "inactive"))
		return finding_skipped(REASON_ABSENT, str_fmt("%s is not installed", unit));

	finding.state = streq(state.active, "reloading") ? "active" :
			streq(state.active, "failed")    ? "inactive" :
							   state.active;
	finding.found = state.active;
	if (streq(state.active, "failed"))
		finding.message = str_fmt("try: journalctl -u %s", unit);
	else if (wants_active != streq(finding.state, "active"))
		finding.message = str_fmt("try: systemctl %s --now %s", wants_active ? "enable" : "disable", unit);
	return finding_diagnosed(
		finding, MEND(RESTART,
			      streq(state.active, "failed") ?
				      "has failed" :
				      str_fmt("is %s, but the profile wants it %s", state.active, entry_want(entry)),
			      finding.message, unit, .impact = wants_active ? IMPACT_BREAKS : IMPACT_SLOWS));
}

const struct setting service_settings[] = {
	{
		.key.pattern = "services.*.state",
		.key.name = &name_unit,
		.key.type = &type_choice,
		.key.choices = WORDS("active", "inactive"),
		.key.help = "Whether the unit runs. For one that need not be installed at all, add required: false.",
		HOST_CHECK(check_state),
		IF_WRONG(BREAKS, RESTART),
		.named = true,
		NO_SURVEY("only a profile can say which units matter"),
	},
	{},
};
