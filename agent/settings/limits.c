#include "settings/limits.h"

#include "host/units.h"
#include "resources/dropin.h"
#include "resources/limit.h"
#include "settings/advice.h"
#include "util/number.h"

static const char *parse_unit(const char *text, const char **ret_cause)
{
	*ret_cause = "use a systemd unit's name, such as slurmd or containerd.service";
	return unit_name_parse(text);
}

const struct name_type name_unit = { "UNIT", parse_unit, true };

static const char *refuse_other_units(const struct entry *entry)
{
	return str_ends_with(entry->name, ".service") ? NULL : "only a service has limits";
}

static const char *refuse_tiny_stack(const struct entry *entry)
{
	const char *written =
		constraint_solve(&entry->constraint, number_format(limit_type_find("stack")->initial.soft)).at[0];

	return entry->enforce && number_or(written, 0) < 1048576 ?
		       "with less than 1M, programs may not start, and nobody could log in" :
		       NULL;
}

const struct limit_type *limit_type_of(const struct entry *entry)
{
	return limit_type_find(strrchr(entry->key->pattern, '.') + 1);
}

static struct claim *claim_limit(struct expansion *expansion, const char *dir, const char *target)
{
	const struct limit_type *type = limit_type_of(expansion->entry);
	struct claim *claim = claim_add(expansion, dropin_resource(dir, type->name), target);

	claim->data = type;
	claim->veto = limit_veto;
	return claim;
}

/* Such a line is somebody's decision, so apply leaves it; but for those users the limit is not in effect. */
static void claim_exceptions(struct expansion *expansion, const struct claim *login)
{
	struct pam_limits pam = limits_from_pam(expansion->host, login->data);

	VEC_FOREACH(exception, pam.exceptions) {
		struct limit_setting own = exception->setting;
		struct limit halves = { own.soft_line ? own.limit.soft : own.limit.hard,
					own.hard_line ? own.limit.hard : own.limit.soft };
		struct finding finding = { VERDICT_DIFFERS, .found = limit_show(login, own.limit) };

		if (limit_holds(expansion->host, login, halves))
			continue;
		finding.message = str_fmt("%s sets it for %s, which overrides hosttune's drop-in",
					  conf_place(own.hard_line ? own.hard_line : own.soft_line), exception->domain);
		claim_finding(expansion, finding, str_fmt("login %s", exception->domain))->enforce = false;
	}
}

static void expand_default(struct expansion *expansion)
{
	struct claim *login = claim_limit(expansion, PAM_LIMITS_DIR, "login");

	login->judge = limit_judge_login;
	claim_exceptions(expansion, login);
	claim_limit(expansion, "/etc/systemd/system.conf.d", "systemd")->judge = limit_judge_manager;
}

static void expand_service(struct expansion *expansion)
{
	struct claim *claim = claim_limit(expansion, str_fmt(UNITS_ETC_DIR "/%s.d", expansion->entry->name), "");

	claim->judge = limit_judge_service;
	VEC_EACH(entry, expansion->profile->entries)
		if (setting_of(entry->key)->expand == expand_default && limit_type_of(entry) == claim->data &&
		    entry->enforce && !entry->undecided)
			claim->fallback = &entry->constraint;
}

#define DEFAULT_LIMIT(limit) \
	.key.pattern = "limits." limit, .phase = PHASE_MAIN, .expand = expand_default, .on_disk = true
#define SERVICE_LIMIT(limit)                                                                          \
	.key.pattern = "services.*." limit, .key.name = &name_unit, .key.refuse = refuse_other_units, \
	.phase = PHASE_MAIN, .expand = expand_service, .named = true, .on_disk = true

const struct setting limit_settings[] = {
	{
		DEFAULT_LIMIT("memlock"),
		.key.type = &type_size_limit,
		.key.help = "How much memory a process may lock, soft and hard, in login sessions (PAM, root included) "
			    "and as "
			    "systemd's default for services. RDMA needs it to register buffers.",
		.key.risk = "Any user can then pin that much. Sessions and services that are already running keep "
			    "their limit.",
	},
	{
		DEFAULT_LIMIT("nofile"),
		.key.type = &type_count_limit,
		.key.least = 64,
		.key.help = "How many files a process may have open, in the same places. unlimited means fs.nr_open.",
		.key.risk = "Programs that use select() fail on descriptors past 1023. An exact value can lower the "
			    "hard limit; min cannot.",
	},
	{
		DEFAULT_LIMIT("stack"),
		.key.type = &type_size_limit,
		.key.discourage = discourage_unlimited_stack,
		.key.refuse = refuse_tiny_stack,
		.key.help = "The size of a process's stack, in the same places. glibc gives each thread as much.",
		.key.risk = "With unlimited, glibc gives each thread only 2 MiB.",
	},
	{
		SERVICE_LIMIT("memlock"),
		.key.type = &type_size_limit,
		.key.help = "The same limit for one service and the jobs or containers that inherit from it. It is "
			    "judged on the "
			    "running process, and is pending until that has been restarted.",
		.key.risk = "hosttune never restarts the service; doing so may end its jobs.",
	},
	{
		SERVICE_LIMIT("nofile"),
		.key.type = &type_count_limit,
		.key.least = 64,
		.key.help = "The limit on open files for one service, judged likewise.",
		.key.risk = "A daemon that changes its own limit stays pending under an exact value; use min.",
	},
	{
		SERVICE_LIMIT("stack"),
		.key.type = &type_size_limit,
		.key.discourage = discourage_unlimited_stack,
		.key.help = "The size of the stack for one service, judged likewise.",
		.key.risk = "With unlimited, glibc gives each thread only 2 MiB.",
	},
	{},
};
