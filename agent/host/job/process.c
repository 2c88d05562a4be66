#include "host/job/process.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/statvfs.h>

#include "host/fs/fs.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/number.h"

#define FLAG_KERNEL_THREAD 0x200000
#define PATIENCE_MS 1000
#define MAX_ENVIRONMENT_SIZE ((size_t)8 << 20)

/* The fields of /proc/PID/stat that follow the name. */
enum {
	STAT_STATE,
	STAT_PARENT,
	STAT_GROUP,
	STAT_FLAGS = 6,
	STAT_MAJOR_FAULTS = 9,
	STAT_CHILDRENS_USER_TICKS = 13,
	STAT_CHILDRENS_SYSTEM_TICKS,
	STAT_THREADS = 17,
	STAT_STARTED = 19,
};

const char *process_dir(pid_t pid)
{
	return pid == PROCESS_SELF ? "/proc/self" : str_fmt("/proc/%d", pid);
}

static bool read_file(struct host *host, pid_t pid, const char *name, size_t limit, struct fs_file *ret)
{
	const char *path = path_join(process_dir(pid), name);
	int r = fs_read(host, path, limit, ret);

	return r != -ESRCH && fs_check(host, path, r);
}

const char *process_file(struct host *host, pid_t pid, const char *name)
{
	struct fs_file file;

	return read_file(host, pid, name, FS_MAX_SIZE, &file) ? file.text : NULL;
}

const char *process_status(struct host *host, pid_t pid, const char *field)
{
	return str_field(process_file(host, pid, "status"), field);
}

uint64_t process_bytes(const char *status, const char *field)
{
	return strtoull(str_or(str_field(status, field), "0"), NULL, 10) * 1024;
}

struct strv process_threads(struct host *host, pid_t pid)
{
	return fs_list(host, path_join(process_dir(pid), "task"));
}

/* A job may have thousands of busy threads, so the rest of each one's status is not kept. */
bool process_cpus(struct host *host, pid_t pid, const char *thread, struct cpuset *ret)
{
	struct mem_scratch scratch = mem_scratch_begin();
	const char *path =
		thread ? str_fmt("%s/task/%s/status", process_dir(pid), thread) : path_join(process_dir(pid), "status");
	struct fs_file file;
	int r = fs_read(host, path, FS_MAX_SIZE, &file);
	const char *list = mem_scratch_keep(&scratch, r < 0 ? NULL : str_field(file.text, "Cpus_allowed_list"));

	if (r != -ESRCH)
		fs_check(host, path_join(process_dir(pid), "status"), r);
	return list && cpuset_parse_list(list, ret);
}

/* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
static struct process *parse_stat(pid_t pid, const char *text, pid_t *ret_parent)
{
	const char *open = text ? strchr(text, '(') : NULL, *close = open ? strrchr(open, ')') : NULL;
	uint64_t fields[STAT_STARTED + 1] = { 0 };
	char *rest;

	if (!close || strlen(close) < strlen(") S "))
		return NULL;
	fields[STAT_PARENT] = strtoull(close + strlen(") S"), &rest, 10);
	for (size_t i = STAT_GROUP; i < ELEMENTSOF(fields); i++)
		fields[i] = strtoull(rest, &rest, 10);
	if ((strchr("ZX", close[strlen(") ")]) && fields[STAT_THREADS] <= 1) || fields[STAT_FLAGS] & FLAG_KERNEL_THREAD)
		return NULL;
	*ret_parent = (pid_t)fields[STAT_PARENT];
	return NEW_FROM(struct process, pid, (pid_t)fields[STAT_GROUP], str_slice(open + 1, (size_t)(close - open - 1)),
			fields[STAT_STARTED], fields[STAT_MAJOR_FAULTS],
			(fields[STAT_CHILDRENS_USER_TICKS] + fields[STAT_CHILDRENS_SYSTEM_TICKS]) *
				(1000000000 / (uint64_t)sysconf(_SC_CLK_TCK)));
}

struct process *process_read(struct host *host, pid_t pid)
{
	return parse_stat(pid, process_file(host, pid, "stat"), NEW(pid_t));
}

/* A process that is ending gives up its memory long before it is a zombie, and then only root may read its files. */
bool process_lives(struct host *host, const struct process *process)
{
	const char *earlier = host_swap_fault(host, NULL), *status = process_file(host, process->pid, "status");
	const struct process *now = process_read(host, process->pid);
	bool is_unread = host_swap_fault(host, earlier);

	return is_unread || (now && now->started == process->started && str_field(status, "VmSize"));
}

struct process *process_find(const struct process_table *table, pid_t pid)
{
	return map_get(&table->by_pid, str_fmt("%d", pid));
}

bool process_is_within(const struct process *process, const struct process *top)
{
	while (process && process != top)
		process = process->parent;
	return process;
}

/* Under the mount option hidepid=1, other users' processes are listed but cannot be read. That is no fault. */
static const char *read_stat(struct host *host, pid_t pid)
{
	const char *path = path_join(process_dir(pid), "stat");
	struct fs_file file;
	int r = fs_read(host, path, FS_MAX_SIZE, &file);

	return r != -ESRCH && r != -EPERM && fs_check(host, path, r) ? file.text : NULL;
}

struct process_table process_table_read(struct host *host)
{
	struct process_table table = { 0 };
	VEC(pid_t) parents = { 0 };

	VEC_EACH(name, fs_list(host, "/proc")) {
		pid_t pid = (pid_t)number_or(name, 0), parent = 0;
		struct process *process =
			pid && pid != getpid() ? parse_stat(pid, read_stat(host, pid), &parent) : NULL;

		if (!process || parent == getpid())
			continue;
		VEC_PUSH(table.all, process);
		VEC_PUSH(parents, parent);
		map_set(&table.by_pid, name, process);
	}
	for (size_t i = 0; i < parents.n; i++) {
		struct process *process = table.all.at[i], *parent = process_find(&table, parents.at[i]);

		/* A PID that was reused while the table was read could make a process its own ancestor. */
		if (!parent || process_is_within(parent, process))
			continue;
		process->parent = parent;
		VEC_PUSH(parent->children, process);
	}
	return table;
}

/* A program that sets its title, as vLLM and Ray do, overwrites the memory that /proc/PID/environ shows. */
static bool is_overwritten(const struct fs_file *environment)
{
	return environment->size > 1 && !environment->text[environment->size - 1] &&
	       !environment->text[environment->size - 2];
}

struct strv process_variables(struct host *host, pid_t pid, const char *const *globs)
{
	struct strv variables = { 0 };
	struct fs_file file;

	for (pid_t giver = pid;;) {
		if (!read_file(host, giver, "environ", MAX_ENVIRONMENT_SIZE, &file))
			return variables;
		if (!is_overwritten(&file))
			break;
		giver = (pid_t)number_or(process_status(host, giver, "PPid"), 0);
		if (giver <= 0 || !streq(process_file(host, giver, "cgroup"), process_file(host, pid, "cgroup")) ||
		    str_in(process_status(host, giver, "Name"), WORDS("sh", "bash", "dash", "zsh", "systemd"))) {
			host_note_fault(host,
					"PID %d has written its title over its variables; start it with SPT_NOENV=1",
					pid);
			return variables;
		}
	}
	for (const char *at = file.text; at < file.text + file.size; at += strlen(at) + 1)
		FOREACH_WORD(glob, globs)
			if (strchr(at, '=') && fnmatch(glob, str_until(at, "="), 0) == 0)
				VEC_PUSH(variables, str_copy(at));
	return variables;
}

int process_locate(struct host *host, pid_t pid, const char *path)
{
	CLEANUP_CLOSE int root = fs_open_dir(host, path_join(process_dir(pid), "root"));
	struct host view = { .capabilities = HAS_FILES, .root_fd = root };

	return root < 0 ? root : resolve_open(&view, path, O_PATH);
}

struct probe {
	struct host *host;
	pid_t pid;
};

static void try_what_can_hang(int fd, const void *task)
{
	const struct probe *probe = task;
	CLEANUP_CLOSE int shm = process_locate(probe->host, probe->pid, "/dev/shm");
	struct statvfs info;

	fstatvfs(shm, &info);
	fs_stat(probe->host, path_join(process_dir(probe->pid), "root"), NEW(struct stat));
	fs_head(probe->host, path_join(process_dir(probe->pid), "cmdline"));
	io_write_all(fd, "", 1);
}

bool process_responds(struct host *host, struct process *process)
{
	if (process->pid != PROCESS_SELF && !process->is_probed) {
		pid_t child;
		CLEANUP_CLOSE int fd = child_start(try_what_can_hang, &(struct probe){ host, process->pid }, &child);

		if (fd < 0) {
			host_note_fault(host, "cannot start a process: %s", errno_text(fd));
			return false;
		}
		process->is_stuck = child_receive(fd, clock_now_ms() + PATIENCE_MS, NEW(char), 1) == -ETIMEDOUT;
		process->is_probed = true;
		child_abandon(child);
	}
	if (process->is_stuck)
		host_note_fault(
			host,
			"PID %d is stuck in the kernel, or its root file system does not answer; see /proc/%d/stack",
			process->pid, process->pid);
	return !process->is_stuck;
}
