#include "cli/verbs.h"

#define ON_A_HOST (OPTION(ROOT) | OPTION(HOST) | OPTION(FACT))
#define ON_ANY (ON_A_HOST | OPTION(IMAGE))
#define ON_SETTINGS (ON_ANY | OPTION(ONLY))

#define ON_JOBS (OPTION(PID) | OPTION(JOB) | OPTION(CONTAINER) | OPTION(GPU) | OPTION(DEVICE))

#define TEXT_ONLY (1U << FORMAT_TEXT)
#define TEXT_OR_JSON (1U << FORMAT_TEXT | 1U << FORMAT_JSON)
#define ANY_FORMAT ((1U << FORMAT_LABELS) - 1)

const struct verb verbs[] = {
	{ "doctor", "", 0, 0, ON_A_HOST | ON_JOBS, ANY_FORMAT, false, verb_doctor, GROUP_DAILY,
	  "say what is wrong with this host and its GPU jobs", "sudo hosttune doctor --job 4711" },
	{ "verify", "[PROFILE...]", 0, SIZE_MAX,
	  ON_SETTINGS | ON_JOBS | OPTION(STRICT) | OPTION(VERIFY) | OPTION(EVERY) | OPTION(REBOOT_FILE) |
		  OPTION(ROLLOUT),
	  ANY_FORMAT | 1U << FORMAT_LABELS, false, verb_verify, GROUP_DAILY, "check that a profile is in effect",
	  "sudo hosttune verify health @current" },
	{ "status", "", 0, 0, ON_A_HOST, TEXT_OR_JSON, true, verb_status, GROUP_DAILY,
	  "say which settings hosttune is keeping on this host", "hosttune status" },
	{ "topology", "", 0, 0, ON_A_HOST, TEXT_OR_JSON, false, verb_topology, GROUP_DAILY,
	  "show how the CPUs, GPUs and NICs are connected", "hosttune topology -v" },
	{ "exec", "-- COMMAND...", 1, SIZE_MAX, OPTION(ROOT) | OPTION(GPU) | OPTION(DEVICE), TEXT_ONLY, false,
	  verb_exec, GROUP_DAILY, "run a command on the CPUs and memory beside its GPU",
	  "srun hosttune exec --gpu local-rank -- python train.py" },
	{ "explain", "[SETTING]", 0, 1, ON_A_HOST, TEXT_OR_JSON, true, verb_explain, GROUP_DAILY,
	  "list the settings, or describe one", "hosttune explain memory.thp" },
	{ "list", "", 0, 0, ON_ANY, TEXT_OR_JSON, true, verb_list, GROUP_DAILY,
	  "list the profiles, and the earlier generations", "hosttune list" },
	{ "plan", "[PROFILE]", 0, 1, ON_SETTINGS | OPTION(PRUNE) | OPTION(STRICT) | OPTION(DISRUPTIVE) | OPTION(RETRY),
	  ANY_FORMAT, false, verb_plan, GROUP_CHANGING, "show what apply would change", "sudo hosttune plan auto" },
	{ "apply", "[PROFILE]", 0, 1,
	  ON_SETTINGS | OPTION(ATOMIC) | OPTION(DISRUPTIVE) | OPTION(PRUNE) | OPTION(RELOAD) | OPTION(WAIT) |
		  OPTION(REFRESH) | OPTION(EARLY) | OPTION(NICS) | OPTION(FROM_UNIT) | OPTION(NEW_KERNEL) |
		  OPTION(EVERY) | OPTION(RETRY) | OPTION(CONFIRM_BOOT),
	  ANY_FORMAT, false, verb_apply, GROUP_CHANGING, "make the host match a profile now",
	  "sudo hosttune apply auto" },
	{ "enable", "[PROFILE]", 0, 1,
	  ON_ANY | OPTION(PRUNE) | OPTION(RELOAD) | OPTION(NOW) | OPTION(DISRUPTIVE) | OPTION(RETRY), ANY_FORMAT, false,
	  verb_enable, GROUP_CHANGING, "apply a profile at every boot, and keep it in effect",
	  "sudo hosttune enable --now auto" },
	{ "rollback", "[@N]", 0, 1, ON_A_HOST | OPTION(DRY_RUN) | OPTION(RELOAD) | OPTION(DISRUPTIVE), ANY_FORMAT,
	  false, verb_rollback, GROUP_CHANGING, "go back to the settings that were applied before",
	  "sudo hosttune rollback --dry-run" },
	{ "revert", "", 0, 0, ON_SETTINGS | OPTION(LAST) | OPTION(DRY_RUN) | OPTION(RELOAD) | OPTION(DISRUPTIVE),
	  ANY_FORMAT, false, verb_revert, GROUP_CHANGING, "restore the values that hosttune found in this boot",
	  "sudo hosttune revert --only memory.thp" },
	{ "disable", "", 0, 0, ON_ANY | OPTION(RELOAD), ANY_FORMAT, false, verb_disable, GROUP_CHANGING,
	  "stop tuning at boot, and remove the files that do it", "sudo hosttune disable" },
	{ "history", "", 0, 0, OPTION(ROOT) | OPTION(HOST) | OPTION(ONLY), TEXT_OR_JSON, true, verb_history,
	  GROUP_CHANGING, "list what was changed, when, and by whom", "hosttune history --only cpu.governor" },
	{ "validate", "[PROFILE]", 0, 1, ON_ANY, TEXT_OR_JSON, true, verb_validate, GROUP_CHANGING,
	  "look for mistakes in a profile", "hosttune validate site.yaml" },
	{ "show", "[PROFILE]", 0, 1, ON_SETTINGS, TEXT_OR_JSON, true, verb_show, GROUP_CHANGING,
	  "print a profile as it applies to this host", "hosttune show auto" },
	{ "import", "FILE", 1, 1, OPTION(ROOT), TEXT_ONLY, true, verb_import, GROUP_CHANGING,
	  "turn a file of TuneD, sysctl or PAM into a profile",
	  "hosttune import /etc/tuned/site/tuned.conf >site.yaml" },
	{ "inventory", "", 0, 0, ON_A_HOST, TEXT_OR_JSON, false, verb_inventory, GROUP_FLEETS,
	  "describe this host in one line of JSON, for diff",
	  "pdsh -N -w 'gpu[001-016]' hosttune inventory >fleet.jsonl" },
	{ "diff", "PATH...", 1, SIZE_MAX, OPTION(ROOT) | OPTION(EXPECT), TEXT_OR_JSON, false, verb_diff, GROUP_FLEETS,
	  "find the hosts that differ from the rest", "hosttune diff fleet.jsonl" },
	{ "snapshot", "DIR", 1, 1, ON_A_HOST, TEXT_OR_JSON, false, verb_snapshot, GROUP_FLEETS,
	  "copy what hosttune reads, for --root and diff", "sudo hosttune snapshot /var/tmp/gpu017" },
	{ "export", "", 0, 0, ON_A_HOST | OPTION(ONLY), TEXT_ONLY, false, verb_export, GROUP_FLEETS,
	  "print this host's present values as a profile", "sudo hosttune export >golden.yaml" },
	{ "trial", "PROFILE [-- COMMAND...]", 1, SIZE_MAX,
	  OPTION(ROOT) | OPTION(FACT) | OPTION(ONLY) | OPTION(RUNS) | OPTION(METRIC) | OPTION(EACH) | OPTION(GPU),
	  TEXT_OR_JSON, false, verb_trial, GROUP_MEASURING, "time a command with and without a profile",
	  "sudo hosttune trial auto -- ./job.sh" },
	{ "measure", "", 0, 0, OPTION(HOST) | OPTION(GPU), TEXT_OR_JSON, false, verb_measure, GROUP_MEASURING,
	  "time wake-ups, memory, and copies to the GPUs", "hosttune measure --gpu 0" },
	{ 0 },
};

const struct verb *verb_find(const char *name)
{
	FOREACH_VERB(verb)
		if (streq(verb->name, name))
			return verb;
	return NULL;
}
