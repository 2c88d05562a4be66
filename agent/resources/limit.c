#include <errno.h>
#include <sys/resource.h>

#include "host/system/pam.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "resources/dropin.h"
#include "resources/limit.h"
#include "util/number.h"

/* Returns the number that "unlimited" amounts to for this type of limit. */
static uint64_t most_possible(struct host *host, const struct limit_type *type)
{
	uint64_t ceiling = limits_ceiling(host, type);

	return ceiling == UNLIMITED && type->resource == RLIMIT_NOFILE ? USUAL_FILES_CEILING : ceiling;
}

static bool value_holds(struct host *host, const struct claim *claim, uint64_t value)
{
	const char *unlimited = number_format(UNLIMITED);
	bool wants_most = strv_contains(claim->constraint.one_of, unlimited) || streq(claim->constraint.min, unlimited);

	if (wants_most && value >= most_possible(host, claim->data))
		return true;
	return constraint_holds(&claim->constraint,
				number_format(value == UNLIMITED ? limits_ceiling(host, claim->data) : value));
}

/* Whether the kernel refuses to set that limit. */
static bool is_out_of_reach(struct host *host, const struct claim *claim, struct limit limit)
{
	return limit.hard != UNLIMITED && limit.hard > limits_ceiling(host, claim->data);
}

static const char *above_ceiling(struct host *host, const struct claim *claim, const struct conf_line *line)
{
	return str_fmt("%s is above fs.nr_open (%s), so the kernel refuses it",
		       line ? str_fmt("the limit at %s", conf_place(line)) : "the limit",
		       number_format(limits_ceiling(host, claim->data)));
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

static void found_limit(const struct claim *claim, struct limit limit, bool is_set, struct finding *finding)
{
	finding->found = is_set ? limit_show(claim, limit) : "unset";
	finding->floor = is_set ? claim->show(number_format(limit.soft)) : NULL;
}

uint64_t limit_nearest_allowed(const struct constraint *constraint, uint64_t value)
{
	return number_or(constraint_solve(constraint, number_format(value)).at[0], 0);
}

/* The soft and the hard limit move separately, so that a minimum never lowers a hard limit. */
static struct limit corrected(const struct constraint *constraint, struct limit limit, uint64_t ceiling)
{
	if (limit.hard != UNLIMITED)
		limit = (struct limit){ MIN(limit.soft, ceiling), MIN(limit.hard, ceiling) };
	return (struct limit){ limit_nearest_allowed(constraint, limit.soft),
			       limit_nearest_allowed(constraint, limit.hard) };
}

/* Returns the line that keeps the claim from holding, or NULL if the limit is merely unset. */
static const struct conf_line *culprit(struct host *host, const struct claim *claim, struct limit_setting setting)
{
	return value_holds(host, claim, setting.limit.hard) ? setting.soft_line : setting.hard_line;
}

static const char *pam_value(struct host *host, const struct limit_type *type, uint64_t value)
{
	/*
	 * PAM 1.4 passes "unlimited" on as it is, and the kernel refuses that for open files, so PAM is given a number.
	 * The exception is a raised fs.nr_open with a PAM that is known to take "unlimited": there the number would be
	 * refused after a boot that has not raised fs.nr_open.
	 */
	if (value == UNLIMITED &&
	    (most_possible(host, type) <= USUAL_FILES_CEILING || pam_takes_unlimited_files(host) != TRUTH_YES))
		value = most_possible(host, type);
	return value == UNLIMITED ? "unlimited" : number_format(type->bytes ? value / 1024 : value);
}

static const char *pam_lines(struct host *host, const struct claim *claim, const char *domain, struct limit current)
{
	const struct limit_type *type = claim->data;
	struct limit limit = corrected(&claim->constraint, current, limits_ceiling(host, type));

	return str_fmt("%s soft %s %s\n%s hard %s %s\n", domain, type->name, pam_value(host, type, limit.soft), domain,
		       type->name, pam_value(host, type, limit.hard));
}

const char *limit_refused_at_login(struct host *host, const struct claim *claim, struct limit_setting setting)
{
	const struct limit_type *type = claim->data;

	if (!setting.hard_line || type->resource != RLIMIT_NOFILE)
		return NULL;
	if (setting.limit.hard == UNLIMITED && pam_takes_unlimited_files(host) == TRUTH_NO)
		return str_fmt("%s says unlimited, which this PAM cannot set for open files",
			       conf_place(setting.hard_line));
	return is_out_of_reach(host, claim, setting.limit) ? above_ceiling(host, claim, setting.hard_line) : NULL;
}

/* Without a line, a session inherits whatever its login daemon happens to have. */
static bool pam_holds(struct host *host, const struct claim *claim, struct limit_setting setting)
{
	return setting.soft_line && setting.hard_line && limit_holds(host, claim, setting.limit) &&
	       !limit_refused_at_login(host, claim, setting);
}

/*
 * A new drop-in starts from the old one's limits, if there is one. Otherwise a file that overrides the drop-in would
 * drag down the soft or hard limit that needs no change.
 */
static const char *pam_body(struct host *host, const struct claim *claim, struct pam_limits pam,
			    const struct finding *finding)
{
	struct pam_limits own = pam_limits_parse(claim->data, str_or(finding->state, ""));

	if (own.everyone.hard_line)
		pam = own;
	/* Until root has a line of its own it may get the limit of "*", so its new line must not give it less. */
	if (!pam.root.soft_line)
		pam.root.limit.soft = MAX(pam.root.limit.soft, pam.everyone.limit.soft);
	if (!pam.root.hard_line)
		pam.root.limit.hard = MAX(pam.root.limit.hard, pam.everyone.limit.hard);
	return str_fmt("%s%s", pam_lines(host, claim, "*", pam.everyone.limit),
		       pam_lines(host, claim, "root", pam.root.limit));
}

static struct finding judge_one_login(struct host *host, const struct claim *claim, const struct login *login,
				      struct finding finding)
{
	struct pam_limits pam = pam_limits_of(host, login, claim->data);
	bool for_root = pam_holds(host, claim, pam.everyone) && !pam_holds(host, claim, pam.root);
	struct limit_setting setting = for_root ? pam.root : pam.everyone;
	const char *refusal = limit_refused_at_login(host, claim, setting);

	found_limit(claim, setting.limit, setting.soft_line || setting.hard_line, &finding);
	if (for_root)
		finding.found = str_fmt("%s for root", finding.found);

	if (pam_holds(host, claim, setting)) {
		finding.message = login->obstacle;
	} else if (login->own_file && !login->reads_both) {
		dropin_is_defeated(claim,
				   str_fmt("%s has pam_limits read only %s", login->own_file_place, login->own_file),
				   "put the limit there, or remove conf=", &finding);
	} else {
		dropin_differs(claim, pam_body(host, claim, pam, &finding),
			       refusal ? setting.hard_line : culprit(host, claim, setting), &finding);
		finding.message = str_or(refusal, finding.message);
	}
	if (finding.message)
		finding.verdict = VERDICT_DIFFERS;
	return finding;
}

/* Reports the first way of logging in that lacks the limit, but prefers one that the drop-in would put right. */
void limit_judge_login(struct host *host, const struct claim *claim, struct finding *finding)
{
	const struct finding reading = *finding;

	VEC_FOREACH(login, pam_logins(host)) {
		struct finding own = judge_one_login(host, claim, login, reading);

		if (finding->verdict == VERDICT_HOLDS || own.fixes.n > finding->fixes.n)
			*finding = own;
	}
}

/*
 * For open files, systemd takes "infinity" to mean its own hard limit. So if fs.nr_open was raised after systemd
 * started, only a number reaches the new ceiling.
 */
static struct limit as_systemd_sets(struct host *host, const struct limit_type *type, struct limit limit)
{
	uint64_t most = type->resource == RLIMIT_NOFILE ? open_files_of_systemd(host) : UNLIMITED;

	if (most >= limits_ceiling(host, type))
		return limit;
	return (struct limit){ limit.soft == UNLIMITED ? most : limit.soft,
			       limit.hard == UNLIMITED ? most : limit.hard };
}

static const char *systemd_value(struct host *host, const struct limit_type *type, uint64_t value)
{
	if (value == UNLIMITED && as_systemd_sets(host, type, (struct limit){ value, value }).hard != UNLIMITED)
		value = limits_ceiling(host, type);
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
	bool is_unset = type->is_inherited && !setting.hard_line;
	struct limit_setting start = setting;
	struct conf_lines own = { 0 };
	struct limit limit;

	setting.limit = as_systemd_sets(host, type, setting.limit);
	found_limit(claim, setting.limit, !is_unset, finding);
	if (!is_unset && limit_holds(host, claim, setting.limit) && !is_out_of_reach(host, claim, setting.limit))
		return true;

	conf_parse(str_or(finding->state, ""), "", &own);
	limits_from_systemd_lines(type, own, section, key, &start);
	limit = corrected(&claim->constraint, start.limit, limits_ceiling(host, type));
	value = systemd_value(host, type, limit.soft);
	if (limit.hard != limit.soft)
		value = str_fmt("%s:%s", value, systemd_value(host, type, limit.hard));
	dropin_differs(claim, str_fmt("[%s]\n%s=%s\n", section, key, value), culprit(host, claim, setting), finding);
	if (is_out_of_reach(host, claim, setting.limit))
		finding->message = above_ceiling(host, claim, setting.hard_line);
	return false;
}

static bool lacks_systemd(struct host *host, struct finding *finding)
{
	if (!host_has(host, HAS_BUS) || systemd_is_running(host))
		return false;
	*finding = finding_skipped(REASON_ABSENT, "systemd is not running here");
	return true;
}

/* Makes the finding pending if systemd has yet to load what the files say. Returns false if systemd does not answer. */
static bool judge_loaded(struct host *host, const struct claim *claim, const char *unit, struct finding *finding)
{
	struct limit loaded;
	int r = systemd_limit(host, unit, claim->data, &loaded);

	if (r < 0) {
		dropin_conclude(finding, finding_unknown(systemd_error(r)));
		return false;
	}
	loaded = as_systemd_sets(host, claim->data, loaded);
	found_limit(claim, loaded, true, finding);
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

static struct finding judge_process(struct host *host, const struct claim *claim, const char *unit,
				    struct finding finding)
{
	struct limit running;
	unsigned pid = 0;
	int r = systemd_main_pid(host, unit, &pid);

	if (r < 0)
		return finding_unknown(systemd_error(r));
	if (pid == 0 && finding.verdict == VERDICT_HOLDS)
		return finding_skipped(REASON_INACTIVE,
				       str_fmt("%s is not running; it gets the limit when it starts", unit));
	if (pid == 0)
		return finding;
	if (!limits_from_process(host, claim->data, pid, &running))
		return finding_unknown(host_denial(
			host, -EACCES, str_fmt("cannot see /proc/%u/limits of %s; try again as root", pid, unit)));
	found_limit(claim, running, true, &finding);
	if (!limit_holds(host, claim, running)) {
		finding.verdict = VERDICT_PENDING;
		finding.action = str_fmt("restart:%s", unit);
	}
	return finding;
}

static struct limit_setting service_setting(struct host *host, const struct claim *claim, struct unit_file file)
{
	const struct limit_type *type = claim->data;
	struct limit_setting setting = limits_from_manager(host, type);

	/* An image must carry each drop-in that the profile asks for, and not rely on another of hosttune's. */
	if (!host_has(host, HAS_BOOTED) && setting.hard_line && strstr(setting.hard_line->path, "/90-hosttune-"))
		setting = (struct limit_setting){ .limit = type->initial };
	/* A service must not rely on a default that the same apply is about to change. */
	if (claim->fallback && limit_holds(host, claim, setting.limit))
		setting = (struct limit_setting){ .limit = corrected(claim->fallback, setting.limit, UNLIMITED) };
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
		dropin_conclude(finding, judge_process(host, claim, unit, *finding));
}
