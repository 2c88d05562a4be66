#include "resources/limit.h"

#include "host/systemd.h"
#include "host/units.h"
#include "resources/dropin.h"
#include "util/number.h"

static bool value_holds(struct host *host, const struct claim *claim, uint64_t value)
{
	if (constraint_holds(&claim->constraint, number_format(value)))
		return true;
	return constraint_holds(&claim->constraint, number_format(UNLIMITED)) &&
	       value >= limits_ceiling(host, claim->data);
}

bool limit_holds(struct host *host, const struct claim *claim, struct limit limit)
{
	return value_holds(host, claim, limit.soft) && value_holds(host, claim, limit.hard);
}

const char *limit_show(const struct claim *claim, struct limit limit)
{
	const char *soft = claim->show(number_format(limit.soft)), *hard = claim->show(number_format(limit.hard));

	return limit.soft == limit.hard ? soft : str_fmt("%s soft, %s hard", soft, hard);
}

static uint64_t nearest_allowed(const struct claim *claim, uint64_t value)
{
	return number_or(constraint_solve(&claim->constraint, number_format(value)).at[0], 0);
}

/* Each half moves on its own, so that a floor never lowers a hard limit. */
static struct limit corrected(const struct claim *claim, struct limit limit)
{
	return (struct limit){ nearest_allowed(claim, limit.soft), nearest_allowed(claim, limit.hard) };
}

const char *limit_veto(struct host *host, const struct claim *claim)
{
	uint64_t wanted = nearest_allowed(claim, 0), ceiling = limits_ceiling(host, claim->data);

	if (wanted == UNLIMITED || wanted <= ceiling || host->mode == HOST_IMAGE)
		return NULL;
	return str_fmt("it is above fs.nr_open (%s), and PAM would then refuse logins; raise that first",
		       number_format(ceiling));
}

/* The line that keeps the setting from holding: NULL if it is only unset. */
static const struct conf_line *culprit(struct host *host, const struct claim *claim, struct limit_setting setting)
{
	return value_holds(host, claim, setting.limit.hard) ? setting.soft_line : setting.hard_line;
}

static const char *pam_value(const struct limit_type *type, uint64_t value)
{
	return value == UNLIMITED ? "unlimited" : number_format(type->bytes ? value / 1024 : value);
}

static const char *pam_lines(const struct claim *claim, const char *domain, struct limit current)
{
	const struct limit_type *type = claim->data;
	struct limit limit = corrected(claim, current);

	return str_fmt("%s soft %s %s\n%s hard %s %s\n", domain, type->name, pam_value(type, limit.soft), domain,
		       type->name, pam_value(type, limit.hard));
}

/* Without a line, a session inherits whatever its login daemon happens to have. */
static bool pam_holds(struct host *host, const struct claim *claim, struct limit_setting setting)
{
	return setting.soft_line && setting.hard_line && limit_holds(host, claim, setting.limit);
}

/* A new drop-in starts from the old one, so that a file which overrides it does not drag its other half down. */
static struct conf_lines own_lines(const struct finding *finding)
{
	struct conf_lines lines = { 0 };

	conf_parse(str_or(finding->state, ""), "", &lines);
	return lines;
}

static const char *pam_body(const struct claim *claim, struct pam_limits pam, const struct finding *finding)
{
	struct pam_limits own = limits_from_pam_lines(claim->data, own_lines(finding));

	if (own.everyone.hard_line)
		pam = own;
	/* Outside Debian, root has what "*" has until it gets a line of its own. */
	if (!pam.root.soft_line)
		pam.root.limit.soft = MAX(pam.root.limit.soft, pam.everyone.limit.soft);
	if (!pam.root.hard_line)
		pam.root.limit.hard = MAX(pam.root.limit.hard, pam.everyone.limit.hard);
	return str_fmt("%s%s", pam_lines(claim, "*", pam.everyone.limit), pam_lines(claim, "root", pam.root.limit));
}

void limit_judge_login(struct host *host, const struct claim *claim, struct finding *finding)
{
	struct pam_limits pam = limits_from_pam(host, claim->data);
	bool for_root = pam_holds(host, claim, pam.everyone) && !pam_holds(host, claim, pam.root);
	struct limit_setting setting = for_root ? pam.root : pam.everyone;
	const char *ignorer;

	finding->found = setting.soft_line || setting.hard_line ? limit_show(claim, setting.limit) : "unset";
	if (for_root)
		finding->found = str_fmt("%s for root", finding->found);

	if (!pam_holds(host, claim, setting)) {
		dropin_differs(claim, pam_body(claim, pam, finding), culprit(host, claim, setting), finding);
		return;
	}
	ignorer = limits_pam_ignored_by(host);
	if (ignorer) {
		finding->verdict = VERDICT_DIFFERS;
		finding->message =
			str_fmt("nothing in %s uses pam_limits.so, so those logins ignore limits.d", ignorer);
	}
}

static const char *systemd_value(const struct limit_type *type, uint64_t value)
{
	if (value == UNLIMITED)
		return "infinity";
	return type->bytes ? size_format(value) : number_format(value);
}

/* Returns whether the files give the limit. */
static bool judge_systemd_files(struct host *host, const struct claim *claim, struct limit_setting setting,
				const char *section, struct finding *finding)
{
	const struct limit_type *type = claim->data;
	const char *key = str_fmt("%s%s", streq(section, "Manager") ? "Default" : "", type->directive), *value;
	struct limit_setting start = setting;
	struct limit limit;

	finding->found = limit_show(claim, setting.limit);
	if (limit_holds(host, claim, setting.limit))
		return true;

	limits_from_systemd_lines(type, own_lines(finding), section, key, &start);
	limit = corrected(claim, start.limit);
	value = systemd_value(type, limit.soft);
	if (limit.hard != limit.soft)
		value = str_fmt("%s:%s", value, systemd_value(type, limit.hard));
	dropin_differs(claim, str_fmt("[%s]\n%s=%s\n", section, key, value), culprit(host, claim, setting), finding);
	return false;
}

static bool lacks_systemd(struct host *host, struct finding *finding)
{
	if (host->mode != HOST_LIVE || systemd_is_running(host))
		return false;
	*finding = finding_skipped(REASON_ABSENT, "systemd is not running here");
	return true;
}

/* Pending if systemd has yet to load what the files say. Returns false if it does not answer. */
static bool judge_loaded(struct host *host, const struct claim *claim, const char *unit, struct finding *finding)
{
	struct limit loaded;
	int r = systemd_limit(host, unit, claim->data, &loaded);

	if (r < 0) {
		dropin_conclude(finding, finding_unknown(systemd_error(r)));
		return false;
	}
	finding->found = limit_show(claim, loaded);
	if (!limit_holds(host, claim, loaded)) {
		finding->verdict = VERDICT_PENDING;
		finding->action = "reload";
		finding->needs_reload = true;
	}
	return true;
}

void limit_judge_manager(struct host *host, const struct claim *claim, struct finding *finding)
{
	if (!lacks_systemd(host, finding) &&
	    judge_systemd_files(host, claim, limits_from_manager(host, claim->data), "Manager", finding) &&
	    dropin_can_ask_systemd(host, finding))
		judge_loaded(host, claim, NULL, finding);
}

static void judge_process(struct host *host, const struct claim *claim, const char *unit, struct finding *finding)
{
	struct limit running;
	unsigned pid = 0;
	int r = systemd_main_pid(host, unit, &pid);

	if (r < 0) {
		dropin_conclude(finding, finding_unknown(systemd_error(r)));
		return;
	}
	if (pid == 0) {
		if (finding->verdict == VERDICT_HOLDS)
			dropin_conclude(
				finding,
				finding_skipped(REASON_INACTIVE,
						str_fmt("%s is not running; it gets the limit when it starts", unit)));
		return;
	}
	if (!limits_from_process(host, claim->data, pid, &running)) {
		dropin_conclude(finding, finding_unknown(str_fmt("cannot see /proc/%u/limits of %s; try again as root",
								 pid, unit)));
		return;
	}
	finding->found = limit_show(claim, running);
	if (!limit_holds(host, claim, running)) {
		finding->verdict = VERDICT_PENDING;
		finding->action = str_fmt("restart:%s", unit);
	}
}

static struct limit_setting service_setting(struct host *host, const struct claim *claim, struct unit_file file)
{
	const struct limit_type *type = claim->data;
	struct limit_setting setting = limits_from_manager(host, type);

	/* An image must carry each drop-in that the profile asks for, not lean on another of them. */
	if (host->mode == HOST_IMAGE && setting.hard_line && strstr(setting.hard_line->path, "/90-hosttune-"))
		setting = (struct limit_setting){ .limit = type->initial };
	/* Nor may a service lean on a default that the same apply takes away. */
	if (claim->fallback && limit_holds(host, claim, setting.limit))
		setting = (struct limit_setting){ .limit = corrected(&(struct claim){ .constraint = *claim->fallback },
								     setting.limit) };
	limits_from_systemd_lines(type, unit_read(host, claim->entry->name, file), "Service", type->directive,
				  &setting);
	return setting;
}

void limit_judge_service(struct host *host, const struct claim *claim, struct finding *finding)
{
	const char *unit = claim->entry->name;
	struct unit_file file;

	if (lacks_systemd(host, finding))
		return;
	file = unit_find(host, unit);
	if (!file.path)
		*finding = finding_skipped(REASON_ABSENT, str_fmt("%s is not installed", unit));
	else if (file.masked)
		*finding = finding_skipped(REASON_INACTIVE, str_fmt("%s is masked", unit));
	else if (judge_systemd_files(host, claim, service_setting(host, claim, file), "Service", finding) &&
		 dropin_can_ask_systemd(host, finding) && judge_loaded(host, claim, unit, finding))
		judge_process(host, claim, unit, finding);
}
