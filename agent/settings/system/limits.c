#include "settings/system/limits.h"
#include "host/fs/fs.h"
#include "host/net/port.h"
#include "host/system/pam.h"
#include "host/system/units.h"
#include "resources/dropin.h"
#include "resources/file/paths.h"
#include "resources/limit.h"
#include "settings/setting.h"
#include "util/number.h"

#define HUGE_STACK ((uint64_t)1 << 30)

static const char *parse_unit(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	*ret_cause = "use a systemd unit's name, such as slurmd or containerd.service";
	return unit_name_parse(text);
}

const struct name_type name_unit = { "UNIT", parse_unit, true };

static const char *refuse_limit(const struct entry *entry)
{
	const struct limit_type *type = limit_type_of(entry);

	if (entry->name && !str_ends_with(entry->name, ".service"))
		return "only a service has limits";
	if (entry->enforce && streq(type->name, "stack") &&
	    limit_nearest_allowed(&entry->constraint, type->initial.soft) < 1048576)
		return "with less than 1M, programs may not start, so neither logins nor services would work";
	return NULL;
}

const char *discourage_unlimited_stack(const struct entry *entry)
{
	if (!strv_contains(constraint_solve(&entry->constraint, NULL), number_format(UNLIMITED)))
		return NULL;
	return "with an unlimited stack, glibc gives each thread only 2 MiB, which can crash NCCL; give a size, such "
	       "as 64M";
}

static const char *caution_huge_stack(UNUSED const struct profile *profile, const struct entry *entry)
{
	uint64_t least = limit_nearest_allowed(&entry->constraint, 0);

	if (least < HUGE_STACK || least == UNLIMITED)
		return NULL;
	return "glibc reserves that much for every thread, so programs with many may fail to start them; 64M is plenty";
}

const struct limit_type *limit_type_of(const struct entry *entry)
{
	return limit_type_find(strrchr(entry->key->pattern, '.') + 1);
}

/*
 * Returns a milder diagnosis for memlock on a host without RDMA, since only RDMA needs to lock much memory; otherwise
 * NULL. No verdict rests on the answer, so a failed read is ignored.
 */
static const struct diagnosis *diagnosis_here(struct expansion *expansion)
{
	static const struct diagnosis harmless = { IMPACT_ADVICE };
	struct host *host = expansion->host;
	const char *earlier;
	bool has_rdma;

	if (!streq(limit_type_of(expansion->entry)->name, "memlock") || !host_has(host, HAS_KERNEL_STATE))
		return NULL;
	earlier = host_swap_fault(host, NULL);
	has_rdma = fs_list(host, RDMA_CLASS_DIR).n > 0;
	return host_swap_fault(host, earlier) || has_rdma ? NULL : &harmless;
}

static struct claim *claim_limit(struct expansion *expansion, const char *dir, const char *target)
{
	const struct limit_type *type = limit_type_of(expansion->entry);
	struct claim *claim = claim_add(expansion, dropin_resource(dir, type->name), target);

	claim->data = type;
	claim->diagnosis = diagnosis_here(expansion);
	return claim;
}

static void claim_exception(struct expansion *expansion, struct map *seen, const char *domain, const char *found,
			    const char *message)
{
	struct diagnosis diagnosis = MEND(EDIT, str_fmt("is not in effect: %s", message),
					  "remove that line, unless it is meant", expansion->entry->setting);
	struct claim *claim;

	if (!map_add(seen, domain))
		return;
	claim = claim_finding(expansion, finding_diagnosed(finding_drift(found, message), diagnosis),
			      str_fmt("login %s", domain));
	claim->enforce = false;
	claim->diagnosis = diagnosis_here(expansion);
}

/*
 * Adds a claim for each user or group that a line of PAM's limits exempts, or gives a limit that does not hold. Such a
 * line is somebody's decision, so apply leaves it alone. But the profile's limit is not in effect for those users.
 */
static void claim_exceptions(struct expansion *expansion, const struct claim *claim, struct pam_limits pam,
			     struct map *seen)
{
	VEC_FOREACH(line, pam.exemptions)
		claim_exception(expansion, seen, line->key, "unset",
				str_fmt("%s exempts %s from all of PAM's limits, hosttune's drop-in included",
					conf_place(line), line->key));

	VEC_FOREACH(exception, pam.exceptions) {
		struct limit_setting own = exception->setting;
		struct limit halves = { own.soft_line ? own.limit.soft : own.limit.hard,
					own.hard_line ? own.limit.hard : own.limit.soft };
		const char *why = limit_refused_at_login(expansion->host, claim, own);

		if (!why && !limit_holds(expansion->host, claim, halves))
			why = str_fmt("%s sets it for %s, which overrides hosttune's drop-in",
				      conf_place(own.hard_line ? own.hard_line : own.soft_line), exception->domain);
		if (why)
			claim_exception(expansion, seen, exception->domain, limit_show(claim, own.limit), why);
	}
}

static bool sets_ceiling(const struct profile *profile)
{
	VEC_EACH(entry, profile->entries)
		if (entry->enforce && streq(entry->name, NR_OPEN_PATH))
			return true;
	return false;
}

/*
 * enable writes no sysctl, and leaves the profile's fs.nr_open to the next boot. A limit that needs that higher ceiling
 * must wait for the boot too. Returns whether it added the claim that says so.
 */
static bool leave_to_boot(struct expansion *expansion)
{
	const struct limit_type *type = limit_type_of(expansion->entry);
	uint64_t wanted = limit_nearest_allowed(&expansion->entry->constraint, 0);
	struct host *host = expansion->host;

	if (host_has(host, HAS_KERNEL_STATE) || !host_has(host, HAS_BOOTED) || wanted == UNLIMITED ||
	    wanted <= limits_ceiling(host, type) || !sets_ceiling(expansion->profile))
		return false;
	claim_finding(expansion, finding_skipped(REASON_AT_BOOT, "it needs the profile's fs.nr_open"), "");
	return true;
}

/*
 * Returns a warning if the drop-in will outlive the boot, but the fs.nr_open that the same profile raises for it will
 * not; otherwise NULL.
 */
static const char *outlives_its_ceiling(struct expansion *expansion, const struct claim *login)
{
	const struct limit_type *type = login->data;
	uint64_t wanted = limit_nearest_allowed(&login->constraint, 0);

	if (type != limit_type_find("nofile") || wanted <= USUAL_FILES_CEILING ||
	    !host_has(expansion->host, HAS_KERNEL_STATE) || !sets_ceiling(expansion->profile) ||
	    (wanted == UNLIMITED && pam_takes_unlimited_files(expansion->host) == TRUTH_YES) ||
	    unit_links(expansion->host, BOOT_UNIT).n > 0)
		return NULL;
	return "limits.nofile outlives this boot, but fs.nr_open does not, and PAM may then refuse logins; enable this "
	       "profile, or revert before a reboot";
}

static void expand_default(struct expansion *expansion)
{
	struct map seen = { 0 };
	struct logins logins;
	struct claim *login;

	if (leave_to_boot(expansion))
		return;
	login = claim_limit(expansion, PAM_LIMITS_DIR, "login");
	logins = pam_logins(expansion->host);

	login->judge = limit_judge_login;
	login->caveat = outlives_its_ceiling(expansion, login);
	VEC_FOREACH(way, logins)
		claim_exceptions(expansion, login, pam_limits_of(expansion->host, way, login->data), &seen);
	claim_limit(expansion, "/etc/systemd/system.conf.d", "systemd")->judge = limit_judge_manager;
}

static void expand_service(struct expansion *expansion)
{
	struct claim *claim;

	if (leave_to_boot(expansion))
		return;
	claim = claim_limit(expansion, str_fmt(UNITS_ETC_DIR "/%s.d", expansion->entry->name), "");

	claim->judge = limit_judge_service;
	VEC_EACH(entry, expansion->profile->entries)
		if (setting_of(entry->key)->expand == expand_default && limit_type_of(entry) == claim->data &&
		    entry->enforce && !entry->undecided)
			claim->fallback = &entry->constraint;
}

/* Returns the services from which jobs and containers inherit their limits. */
static struct strv job_launchers(UNUSED struct host *host)
{
	return strv_from(WORDS("slurmd", "containerd", "docker", "kubelet"));
}

#define LIMIT_ROW .key.refuse = refuse_limit, .on_disk = true
#define DEFAULT_LIMIT(limit) LIMIT_ROW, .key.pattern = "limits." limit, .expand = expand_default
#define SERVICE_LIMIT(limit)                                                                             \
	LIMIT_ROW, .key.pattern = "services.*." limit, .key.name = &name_unit, .expand = expand_service, \
		   .named = true, .survey.names = job_launchers

/* Each limit takes the same values as a default and for a service. */
#define LIMIT_ON_SIZE .key.type = &type_size_limit, SURVEY(FOUND, "0")
#define LIMIT_ON_FILES .key.type = &type_count_limit, .key.least = 64, SURVEY(FLOOR, "64")
#define LIMIT_ON_PROCESSES .key.type = &type_count_limit, .key.least = 1024, SURVEY(FLOOR, "1024")
/* The survey of rtprio is optional, since the inventories of release 0.2 lack it. */
#define LIMIT_ON_PRIORITY .key.type = &type_count_limit, SURVEY(FOUND, "0"), .survey.optional = true
#define LIMIT_ON_STACK                                                                                             \
	.key.type = &type_size_limit, .key.discourage = discourage_unlimited_stack, .caution = caution_huge_stack, \
	SURVEY(FOUND, "1M")

const struct setting limit_settings[] = {
	{
		DEFAULT_LIMIT("memlock"),
		IF_UNSET(BREAKS),
		LIMIT_ON_SIZE,
		.key.help = "How much memory a process may lock, soft and hard, in login sessions (PAM, root included) "
			    "and as systemd's default for services. RDMA needs it to register buffers.",
		.key.risk = "Any user can then pin that much. Sessions and services that are already running keep "
			    "their limit.",
	},
	{
		DEFAULT_LIMIT("nofile"),
		IF_UNSET(ADVICE),
		LIMIT_ON_FILES,
		.key.help = "How many files a process may have open, in login sessions (PAM) and as systemd's default "
			    "for services. unlimited means fs.nr_open.",
		.key.risk = "Programs that use select() fail on descriptors past 1023. An exact value can lower the "
			    "hard limit; min cannot.",
	},
	{
		DEFAULT_LIMIT("stack"),
		IF_UNSET(ADVICE),
		LIMIT_ON_STACK,
		.key.help = "The size of a process's stack, in login sessions (PAM) and as systemd's default for "
			    "services. glibc gives each thread as much.",
		.key.risk = "With unlimited, glibc gives each thread only 2 MiB.",
	},
	{
		DEFAULT_LIMIT("nproc"),
		IF_UNSET(BREAKS),
		LIMIT_ON_PROCESSES,
		.key.help = "How many processes and threads one user may have, in login sessions (PAM) and as "
			    "systemd's default for services. The kernel exempts root.",
		.key.risk = "Every thread counts, and a data loader has many. Where no file sets it, the kernel's own "
			    "limit follows the size of memory; so a min is then written as unlimited, which cannot "
			    "lower that.",
	},
	{
		DEFAULT_LIMIT("core"),
		IF_UNSET(ADVICE),
		LIMIT_ON_SIZE,
		.key.help = "The size of a core dump, in login sessions (PAM) and as systemd's default for services. 0 "
			    "turns them off.",
		.key.risk = "A training job's dump is as large as its memory, and can fill a shared file system.",
	},
	{
		DEFAULT_LIMIT("rtprio"),
		IF_UNSET(ADVICE),
		LIMIT_ON_PRIORITY,
		.key.help = "The highest real-time priority that a process may give itself without privilege, in login "
			    "sessions (PAM) and as systemd's default for services. 0 allows none, and 99 all.",
		.key.risk = "Any user can then keep ordinary processes off a CPU.",
	},
	{
		SERVICE_LIMIT("memlock"),
		IF_UNSET(BREAKS),
		LIMIT_ON_SIZE,
		.key.help = "How much memory one service may lock, and the jobs or containers that inherit from it. It "
			    "is judged on the running process, and is pending until that has been restarted.",
		.key.risk = "hosttune never restarts the service; doing so may end its jobs.",
	},
	{
		SERVICE_LIMIT("nofile"),
		IF_UNSET(ADVICE),
		LIMIT_ON_FILES,
		.key.help = "The limit on open files for one service and what inherits from it. It is judged on the "
			    "running process, and is pending until that has been restarted.",
		.key.risk = "A daemon that changes its own limit stays pending under an exact value; use min.",
	},
	{
		SERVICE_LIMIT("stack"),
		IF_UNSET(ADVICE),
		LIMIT_ON_STACK,
		.key.help = "The size of the stack for one service and what inherits from it. It is judged on the "
			    "running process, and is pending until that has been restarted.",
		.key.risk = "With unlimited, glibc gives each thread only 2 MiB.",
	},
	{
		SERVICE_LIMIT("nproc"),
		IF_UNSET(BREAKS),
		LIMIT_ON_PROCESSES,
		.key.help = "The limit on one user's processes and threads, for one service and what inherits from it. "
			    "It is pending until the service has been restarted.",
		.key.risk = "It counts all of that user's processes on the host, and not only the service's.",
	},
	{
		SERVICE_LIMIT("core"),
		IF_UNSET(ADVICE),
		LIMIT_ON_SIZE,
		.key.help = "The size of a core dump, for one service and what inherits from it. It is pending until "
			    "the service has been restarted.",
		.key.risk = "A training job's dump is as large as its memory.",
	},
	{
		SERVICE_LIMIT("rtprio"),
		IF_UNSET(ADVICE),
		LIMIT_ON_PRIORITY,
		.key.help = "The highest real-time priority for one service and what inherits from it. It is pending "
			    "until the service has been restarted.",
		.key.risk = "Its jobs can then keep ordinary processes off a CPU.",
	},
	{},
};
