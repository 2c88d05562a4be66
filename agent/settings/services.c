/* Whether units run, and what logind does when a user's last session ends. */
#include "host/systemd.h"
#include "resources/dropin.h"
#include "settings/limits.h"
#include "util/number.h"

#define LOGIND "systemd-logind.service"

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

	if (!claim_if_offline(expansion, "systemd"))
		claim_finding(expansion,
			      find_state(expansion->host, entry->name, constraint_holds(&entry->constraint, "active")),
			      "");
}

/* logind reads its files only when it starts. */
static void judge_running_logind(struct host *host, const struct claim *claim, struct finding *finding)
{
	const char *state = finding->state;
	bool removes = true;
	unsigned pid = 0;
	int r = systemd_main_pid(host, LOGIND, &pid);

	/* Asking a logind that is not running would start it. */
	if (r >= 0 && pid)
		r = systemd_logind_removes_ipc(host, &removes);
	if (r < 0) {
		*finding = finding_unknown(systemd_error(r));
	} else if (!pid) {
		*finding =
			finding_skipped(REASON_INACTIVE, "logind is not running; it reads the setting when it starts");
	} else if (!constraint_holds(&claim->constraint, removes ? "1" : "0")) {
		finding->verdict = VERDICT_PENDING;
		finding->found = removes ? "true" : "false";
		finding->action = "restart:" LOGIND;
	}
	finding->state = state;
}

static void judge_remove_ipc(struct host *host, const struct claim *claim, struct finding *finding)
{
	struct conf_lines lines = conf_read_daemon(host, "logind.conf");
	const struct conf_line *winner = NULL;
	bool removes = true, value;

	VEC_FOREACH(line, lines) {
		if (streq(line->section, "Login") && streq(line->key, "RemoveIPC") && line->value &&
		    boolean_parse(line->value, &value)) {
			removes = value;
			winner = line;
		}
	}
	finding->found = removes ? "true" : "false";

	if (host->mode == HOST_LIVE && !systemd_is_running(host))
		*finding = finding_skipped(REASON_ABSENT, "systemd is not running here");
	else if (!constraint_holds(&claim->constraint, removes ? "1" : "0"))
		dropin_differs(
			claim,
			str_fmt("[Login]\nRemoveIPC=%s\n", streq(claim->constraint.one_of.at[0], "1") ? "yes" : "no"),
			winner, finding);
	else if (dropin_can_ask_systemd(host, finding))
		judge_running_logind(host, claim, finding);
}

static void expand_remove_ipc(struct expansion *expansion)
{
	claim_add(expansion, dropin_resource("/etc/systemd/logind.conf.d", "remove-ipc"), "")->judge = judge_remove_ipc;
}

const struct setting service_settings[] = {
	{
		.key.pattern = "limits.remove_ipc",
		.key.type = &type_boolean,
		.key.help = "Whether logind removes a user's shared memory when their last session ends. A batch job "
			    "is not a "
			    "session, so it can lose its segments when its owner logs out. Unset, it is true.",
		.key.risk = "When it is false, something else must clean up /dev/shm, such as a job epilog.",
		.phase = PHASE_MAIN,
		.expand = expand_remove_ipc,
		.on_disk = true,
	},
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
	},
	{},
};
