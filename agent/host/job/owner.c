#include "host/job/owner.h"

#include "host/fs/fs.h"
#include "host/job/cgroup.h"

#define STEP_DAEMON "slurmstepd"
#define CONTAINER_ID_LENGTH 64
#define LEAST_PREFIX_LENGTH 4 /* so that a name such as "db" is not taken for the start of an ID */
#define SHORT_ID_LENGTH 12
#define LEAST_POD_ID_LENGTH 32

/* Returns the components of the names of all the process's cgroups, from the top. */
static struct strv cgroup_parts(struct host *host, const struct process *process)
{
	return str_split(strv_join(cgroup_names(host, process->pid), "/"), "/");
}

/*
 * Returns the job's component of ".../job_4711/step_0/...". From Slurm 26.05 on, it has another name,
 * without the ID.
 */
static const char *slurm_cgroup(struct strv parts, const char **ret_step)
{
	for (size_t i = 1; i < parts.n; i++) {
		*ret_step = str_after(parts.at[i], "step_");
		if (*ret_step && str_matches(parts.at[i - 1], WORDS("job_[0-9]*", "s?????????????")))
			return parts.at[i - 1];
	}
	*ret_step = NULL;
	return NULL;
}

bool owner_is_slurms(struct host *host, const struct process *process, const char *daemon)
{
	return process && streq(process->name, daemon) &&
	       streq(str_until(str_or(process_status(host, process->pid, "Uid"), ""), BLANKS), "0");
}

const char *owner_slurm_job(struct host *host, const struct process *process)
{
	const struct process *daemon = process;
	const char *step, *id, *title;

	while (daemon && !owner_is_slurms(host, daemon, STEP_DAEMON))
		daemon = daemon->parent;
	if (daemon == process)
		return NULL;
	/* "slurmstepd: [4711.0]" */
	title = daemon ? str_after(process_file(host, daemon->pid, "cmdline"), STEP_DAEMON ": [") : NULL;
	if (title && strstr(title, ".extern") && daemon == process->parent && streq(process->name, "sleep"))
		return NULL;
	id = title ? str_until(title, ".") : str_after(slurm_cgroup(cgroup_parts(host, process), &step), "job_");
	return id && str_only(id, DIGITS) ? id : NULL;
}

/* From "podUID", or from "kubepods-burstable-podUID.slice", where the UID has "_" for its dashes. */
static const char *pod_id(const char *part)
{
	const char *mark = strstr(part, "-pod"), *start = mark ? mark + strlen("-pod") : str_after(part, "pod");
	const char *id = start ? str_replace_char(str_until(start, "."), '_', '-') : "";

	return str_only(id, HEX_DIGITS "-") && strlen(id) >= LEAST_POD_ID_LENGTH ? id : NULL;
}

/*
 * Finds a container's ID in "ID", "docker-ID.scope" or "...:cri-containerd:ID". conmon's cgroup has the ID too, but
 * conmon only watches the container.
 */
static const char *container_id(const char *part)
{
	VEC_EACH(word, str_split(strstr(part, "conmon") ? NULL : part, "-.:"))
		if (strlen(word) == CONTAINER_ID_LENGTH && str_only(word, HEX_DIGITS))
			return word;
	return NULL;
}

/* The kubelet keeps a pod's logs in a folder NAMESPACE_NAME_UID. */
static const char *pod_name(struct host *host, const char *id)
{
	const char *earlier = host_swap_fault(host, NULL), *name = id;

	VEC_EACH(dir, fs_list(host, "/var/log/pods")) {
		struct strv words = str_split(dir, "_");

		if (words.n == 3 && streq(words.at[2], id))
			name = str_fmt("%s/%s", words.at[0], words.at[1]);
	}
	host_swap_fault(host, earlier);
	return name;
}

/*
 * Runtimes such as runc and ctr take any name for a container. Returns the base name of the process's cgroup if the
 * topmost process in it has a PID namespace of its own; otherwise NULL.
 */
static const char *named_container(struct host *host, const struct process *process)
{
	const char *own = process_file(host, process->pid, "cgroup");
	struct strv names = cgroup_names(host, process->pid);

	while (process->parent && streq(process_file(host, process->parent->pid, "cgroup"), own))
		process = process->parent;
	return names.n && str_split(process_status(host, process->pid, "NSpid"), BLANKS).n > 1 ?
		       path_base(names.at[0]) :
		       NULL;
}

struct owner owner_of(struct host *host, const struct process *process)
{
	const char *job = owner_slurm_job(host, process), *step, *name;
	struct strv parts = cgroup_parts(host, process);

	if (job)
		return (struct owner){ JOB_SLURM, str_fmt("job %s", job), slurm_cgroup(parts, &step) };
	VEC_EACH(part, parts)
		if (pod_id(part))
			return (struct owner){ JOB_POD, str_fmt("pod %s", pod_name(host, pod_id(part))), part };
	VEC_EACH(part, parts)
		if (container_id(part))
			return (struct owner){ JOB_CONTAINER,
					       str_fmt("container %.*s", SHORT_ID_LENGTH, container_id(part)), part };
	name = named_container(host, process);
	return name ? (struct owner){ JOB_CONTAINER, str_fmt("container %s", name), name } :
		      (struct owner){ JOB_PLAIN };
}

bool owner_is_container(struct host *host, const struct process *process, const char *id)
{
	const char *after_scheme = strstr(id, "://"); /* kubectl gives "containerd://ID" */

	id = after_scheme ? after_scheme + strlen("://") : id;
	VEC_EACH(part, *id ? cgroup_parts(host, process) : (struct strv){ 0 })
		if ((strlen(id) >= LEAST_PREFIX_LENGTH &&
		     (str_after(container_id(part), id) || str_after(pod_id(part), id))) ||
		    ((streq(part, id) || str_ends_with(part, str_fmt("-%s.scope", id))) &&
		     streq(named_container(host, process), part)))
			return true;
	return false;
}
