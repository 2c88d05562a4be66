#include "host/system/limits.h"

#include <linux/capability.h>
#include <sys/resource.h>

#include "host/fs/fs.h"
#include "host/job/process.h"
#include "util/number.h"

#define MIB ((uint64_t)1024 * 1024)

static const struct limit_type types[] = {
	{ "memlock", "LimitMEMLOCK", "Max locked memory", RLIMIT_MEMLOCK, true, false, { 8 * MIB, 8 * MIB } },
	{ "nofile", "LimitNOFILE", "Max open files", RLIMIT_NOFILE, false, false, { 1024, 524288 } },
	{ "stack", "LimitSTACK", "Max stack size", RLIMIT_STACK, true, false, { 8 * MIB, UNLIMITED } },
	{ "nproc", "LimitNPROC", "Max processes", RLIMIT_NPROC, false, true, { UNLIMITED, UNLIMITED } },
	{ "core", "LimitCORE", "Max core file size", RLIMIT_CORE, true, true, { 0, UNLIMITED } },
	{ "rtprio", "LimitRTPRIO", "Max realtime priority", RLIMIT_RTPRIO, false, true, { 0, 0 } },
};

const struct limit_type *limit_type_find(const char *name)
{
	for (size_t i = 0; i < ELEMENTSOF(types); i++)
		if (streq(types[i].name, name))
			return &types[i];
	return NULL;
}

/* Only "infinity", and only capital suffixes: systemd ignores "unlimited" and "64g". */
static bool parse_systemd_value(const struct limit_type *type, const char *text, uint64_t *ret)
{
	if (streq(text, "infinity")) {
		*ret = UNLIMITED;
		return true;
	}
	if (!type->bytes)
		return number_parse(text, ret);
	return str_only(text, DIGITS ". BKMGTPE") && strcspn(text, "BKMGTPE") + 1 >= strlen(text) &&
	       size_parse(text, ret, NULL);
}

void limits_from_systemd_lines(const struct limit_type *type, struct conf_lines lines, const char *section,
			       const char *key, struct limit_setting *setting)
{
	VEC_FOREACH(line, lines) {
		struct limit limit;
		const char *colon;

		if (!line->value || !streq(line->section, section) || !streq(line->key, key))
			continue;
		colon = strchr(line->value, ':');
		if (parse_systemd_value(type, str_until(line->value, ":"), &limit.soft) &&
		    parse_systemd_value(type, colon ? colon + 1 : line->value, &limit.hard) && limit.soft <= limit.hard)
			*setting = (struct limit_setting){ limit, line, line };
	}
}

struct limit_setting limits_from_manager(struct host *host, const struct limit_type *type)
{
	struct limit_setting setting = { .limit = type->initial };

	limits_from_systemd_lines(type, conf_read_daemon(host, "system.conf"), "Manager",
				  str_fmt("Default%s", type->directive), &setting);
	return setting;
}

bool limits_from_process(struct host *host, const struct limit_type *type, unsigned pid, struct limit *ret)
{
	const char *path = path_join(process_dir((pid_t)pid), "limits"),
		   *text = process_file(host, (pid_t)pid, "limits");
	const char *row = text ? strstr(text, type->label) : NULL;
	struct strv fields = str_split(row ? str_until(row + strlen(type->label), "\n") : NULL, BLANKS);

	if (!text)
		return false;
	if (fields.n < 2) {
		host_note_fault(host, "%s has no line for %s", path, type->name);
		return false;
	}
	*ret = (struct limit){ streq(fields.at[0], "unlimited") ? UNLIMITED : number_or(fields.at[0], 0),
			       streq(fields.at[1], "unlimited") ? UNLIMITED : number_or(fields.at[1], 0) };
	return true;
}

/*
 * RDMA and mlock() ask for CAP_IPC_LOCK in the effective set, and in the initial user namespace. A kernel without the
 * link ns/user has only that namespace.
 */
bool limits_may_lock_all(struct host *host, const char *process)
{
	const char *set = str_field(fs_line(host, str_fmt("/proc/%s/status", process)), "CapEff");
	uint64_t effective = 0;

	return set && number_parse_hex(set, &effective) && effective & 1U << CAP_IPC_LOCK &&
	       streq(str_or(fs_link(host, str_fmt("/proc/%s/ns/user", process)), FIRST_USER_NAMESPACE_LINK),
		     FIRST_USER_NAMESPACE_LINK);
}

uint64_t limits_ceiling(struct host *host, const struct limit_type *type)
{
	return type->resource == RLIMIT_NOFILE ? number_or(fs_line(host, "/proc/sys/fs/nr_open"), UNLIMITED) :
						 UNLIMITED;
}
