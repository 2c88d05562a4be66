/*
 * A launcher passes on the variables of the launchers around it, so an environment alone does not say which launcher is
 * the innermost. The process's ancestors do: going up, the innermost launcher is the first whose variables differ in an
 * ancestor.
 */
#include "host/system/launcher.h"

#include <fcntl.h>

#include "util/io.h"
#include "util/number.h"

#define MAX_PROC_FILE_SIZE ((size_t)8 << 20)
#define SLURM_RANK "SLURM_LOCALID"

struct launcher {
	const char *rank, *count;
	const char *mark;           /* a variable that differs between launches, even for the same rank */
	const char *const *parents; /* the launcher's programs that start ranks */
	bool is_global;             /* the rank counts over all hosts */
};

/* Listed from the inside out, as launchers are usually nested. This order decides where the ancestors do not. */
static const struct launcher launchers[] = {
	{ .rank = "LOCAL_RANK", .count = "LOCAL_WORLD_SIZE", .mark = "TORCHELASTIC_ERROR_FILE" },
	{ .rank = "OMPI_COMM_WORLD_LOCAL_RANK",
	  .count = "OMPI_COMM_WORLD_LOCAL_SIZE",
	  .parents = WORDS("orted", "prted", "orterun", "prterun", "mpirun*", "mpiexec*") },
	{ .rank = "MV2_COMM_WORLD_LOCAL_RANK", .count = "MV2_COMM_WORLD_LOCAL_SIZE", .parents = WORDS("mpispawn") },
	/* Hydra, in MPICH, Intel MPI and MVAPICH */
	{ .rank = "MPI_LOCALRANKID", .count = "MPI_LOCALNRANKS", .parents = WORDS("*pmi_proxy") },
	{ .rank = "PALS_LOCAL_RANKID", .count = "PALS_LOCAL_SIZE", .parents = WORDS("palsd") },
	{ .rank = "PMI_LOCAL_RANK", .count = "PMI_LOCAL_SIZE" },
	{ .rank = "FLUX_TASK_LOCAL_ID", .parents = WORDS("flux-shell") },
	{ .rank = SLURM_RANK, .mark = "SLURM_TASK_PID" },
	{ .rank = "PMIX_RANK", .is_global = true },
	{ .rank = "PMI_RANK", .is_global = true },
};

VEC_NAMED(launcher_list, const struct launcher *);

const char *environment_get(struct strv environment, const char *name)
{
	VEC_EACH(variable, environment) {
		const char *value = str_after(str_after(variable, name), "=");

		if (value)
			return value;
	}
	return NULL;
}

/* Returns the NUL-separated strings in a file of the process's folder in /proc; none if it cannot be read. */
static struct strv read_strings(pid_t pid, const char *name)
{
	CLEANUP_CLOSE int fd = open(str_fmt("/proc/%d/%s", pid, name), O_RDONLY | O_CLOEXEC);
	struct strv strings = { 0 };
	struct buf content = { 0 };

	if (fd >= 0 && io_read_all(fd, MAX_PROC_FILE_SIZE, &content) >= 0)
		for (size_t at = 0; at < content.length; at += strlen(buf_text(&content) + at) + 1)
			VEC_PUSH(strings, buf_text(&content) + at);
	return strings;
}

static const char *status_field(pid_t pid, const char *name)
{
	struct strv status = read_strings(pid, "status");

	return status.n ? str_field(status.at[0], name) : NULL;
}

static bool has_acted_between(const struct launcher *launcher, struct strv outer, struct strv inner)
{
	return !streq(environment_get(outer, launcher->rank), environment_get(inner, launcher->rank)) ||
	       (launcher->mark &&
		!streq(environment_get(outer, launcher->mark), environment_get(inner, launcher->mark)));
}

static bool all_agree(struct strv environment, struct launcher_list present)
{
	VEC_EACH(launcher, present)
		if (!launcher->is_global && !streq(environment_get(environment, launcher->rank),
						   environment_get(environment, present.at[0]->rank)))
			return false;
	return true;
}

/* Returns NULL if the launchers have all acted outside this PID namespace, and disagree about the rank. */
static const struct launcher *innermost(pid_t pid, struct strv environment, struct launcher_list present)
{
	uint64_t slurm_task = number_or(environment_get(environment, "SLURM_TASK_PID"), 0);

	while (present.n > 1 && pid > 0) {
		pid_t parent = (pid_t)number_or(status_field(pid, "PPid"), 0);
		const char *name = str_or(status_field(parent, "Name"), "");
		struct strv outer = read_strings(parent, "environ");

		if (parent == 0 && !all_agree(environment, present))
			return NULL;
		/* A launcher's daemon hands out variables from another host, which it does not have itself. */
		VEC_EACH(launcher, present)
			if (streq(launcher->rank, SLURM_RANK) ?
				    (uint64_t)pid == slurm_task :
				    launcher->parents && str_matches(name, launcher->parents))
				return launcher;
		VEC_EACH(launcher, present)
			if (has_acted_between(launcher, outer, environment))
				return launcher;
		pid = parent;
	}
	return present.at[0];
}

bool launcher_rank(pid_t pid, struct strv environment, struct local_rank *ret)
{
	struct launcher_list present = { 0 };
	const struct launcher *launcher;

	for (size_t i = 0; i < ELEMENTSOF(launchers); i++)
		if (number_or(environment_get(environment, launchers[i].rank), RANK_UNKNOWN) != RANK_UNKNOWN)
			VEC_PUSH(present, &launchers[i]);
	*ret = (struct local_rank){ .number = RANK_UNKNOWN };
	/* An operator gives a pod only RANK. It has no row above, since scripts set it from any of the others. */
	if (present.n == 0)
		return environment_get(environment, "RANK");

	launcher = innermost(pid, environment, present);
	if (!launcher)
		return true;
	if (!launcher->is_global)
		ret->number = number_or(environment_get(environment, launcher->rank), RANK_UNKNOWN);
	ret->is_slurm_task = streq(launcher->rank, SLURM_RANK);
	if (ret->is_slurm_task)
		ret->count = str_split(environment_get(environment, "SLURM_GTIDS"), ",").n;
	else if (launcher->count)
		ret->count = number_or(environment_get(environment, launcher->count), 0);
	return true;
}

const char *launcher_variables(void)
{
	struct strv names = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(launchers); i++)
		if (!launchers[i].is_global)
			VEC_PUSH(names, launchers[i].rank);
	return strv_alternatives(names);
}
