/* What logind does when a user's last session ends. */
#include "host/fs/conf.h"
#include "host/system/os.h"
#include "host/system/systemd.h"
#include "resources/dropin.h"
#include "settings/setting.h"
#include "util/number.h"

#define LOGIND "systemd-logind.service"

/* logind reads its files only when it starts. */
static void judge_running_logind(struct host *host, const struct claim *claim, struct finding *finding)
{
	bool removes = true;
	unsigned pid = 0;
	int r = systemd_main_pid(host, LOGIND, &pid);

	/* Asking a logind that is not running would start it. */
	if (r >= 0 && pid)
		r = systemd_logind_removes_ipc(host, &removes);
	if (r < 0) {
		dropin_conclude(finding, finding_unknown(systemd_error(r)));
	} else if (!pid) {
		dropin_conclude(finding, finding_skipped(REASON_INACTIVE,
							 "logind is not running; it reads the setting when it starts"));
	} else if (!constraint_holds(&claim->constraint, removes ? "1" : "0")) {
		finding->verdict = VERDICT_PENDING;
		finding->found = removes ? "true" : "false";
		finding->action = "restart:" LOGIND;
	}
}

/*
 * RHEL builds logind with RemoveIPC off, unlike systemd's own default. Outside the RHEL and Debian families the default
 * is not known, so the running logind is asked.
 */
static bool removes_by_default(struct host *host)
{
	bool removes = !os_is_like(host, "rhel"), answer;
	unsigned pid = 0;

	if (!removes || os_is_like(host, "debian") || !systemd_is_running(host))
		return removes;
	if (systemd_main_pid(host, LOGIND, &pid) < 0 || !pid || systemd_logind_removes_ipc(host, &answer) < 0)
		return removes;
	return answer;
}

static void judge_remove_ipc(struct host *host, const struct claim *claim, struct finding *finding)
{
	const struct conf_line *winner = NULL;
	bool removes = true, value;

	VEC_FOREACH(line, conf_read_daemon(host, "logind.conf")) {
		if (streq(line->section, "Login") && streq(line->key, "RemoveIPC") && line->value &&
		    boolean_parse(line->value, &value)) {
			removes = value;
			winner = line;
		}
	}
	if (!winner)
		removes = removes_by_default(host);
	finding->found = removes ? "true" : "false";
	if (host_has(host, HAS_BUS) && !systemd_is_running(host))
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

const struct setting logind_settings[] = {
	{
		.key.pattern = "limits.remove_ipc",
		.key.type = &type_boolean,
		.key.help = "Whether logind removes a user's shared memory when their last session ends. A batch job "
			    "is not a session, so it can lose its segments when its owner logs out. Unset, it is true, "
			    "except on RHEL and its rebuilds.",
		.key.risk = "When it is false, something else must clean up /dev/shm, such as a job epilog.",
		.expand = expand_remove_ipc,
		IF_UNSET(ADVICE),
		.on_disk = true,
		SURVEY(FOUND, "false"),
	},
	{},
};
