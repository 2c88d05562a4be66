/* Whether units run. */
#include "host/system/systemd.h"
#include "profile/types.h"
#include "settings/setting.h"
#include "settings/system/limits.h"

static struct finding find_state(struct host *host, const char *unit, bool wants_active)
{
	struct finding finding = { 0 };
	struct unit_state state;
	int r;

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
	return finding;
}

static void expand_state(struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;

	if (!claim_if_offline(expansion, HAS_BUS, "systemd"))
		claim_finding(expansion,
			      find_state(expansion->host, entry->name, constraint_holds(&entry->constraint, "active")),
			      "");
}

const struct setting service_settings[] = {
	{
		.key.pattern = "services.*.state",
		.key.name = &name_unit,
		.key.type = &type_choice,
		.key.choices = WORDS("active", "inactive"),
		.key.check_only = true,
		.key.help = "Whether the unit runs. For one that need not be installed at all, add required: false.",
		.phase = PHASE_CHECKS,
		.expand = expand_state,
		.named = true,
		NO_SURVEY("only a profile can say which units matter"),
	},
	{},
};
