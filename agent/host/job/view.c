#include "host/job/view.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "host/fs/fs.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/number.h"
#include "util/utf8.h"

#define TIMEOUT_MS 700
#define TIMEOUT_AFTER_HANG_MS 100
#define MAX_PASSWD_SIZE ((size_t)16 << 20)
#define PACKET_SIZE ((size_t)4096) /* what child_read() takes at once */

struct task {
	const struct view *view;
	view_fn *function;
	const char *argument;
};

struct header {
	ssize_t result;
	size_t length;
};

struct answer {
	int result;
	struct buf text;
};

static const char *link_of(struct host *host, pid_t pid, const char *name)
{
	return str_or(fs_link(host, path_join(process_dir(pid), name)), "");
}

/* The last of the four IDs is the one for files. */
static bool read_id(const char *status, const char *field, unsigned *ret)
{
	struct strv ids = str_split(str_field(status, field), BLANKS);
	uint64_t id = ids.n == 4 ? number_or(ids.at[3], UINT32_MAX) : UINT32_MAX;

	*ret = (unsigned)id;
	return id < UINT32_MAX;
}

struct view view_of(struct host *host, pid_t pid, struct view_cache *cache)
{
	const char *status = process_file(host, pid, "status"), *path = path_join(process_dir(pid), "root");
	const char *groups = str_or(str_field(status, "Groups"), "");
	struct view view = { host, cache, pid };
	struct stat root, ours;
	uint64_t capabilities;

	if (!read_id(status, "Uid", &view.uid) || !read_id(status, "Gid", &view.gid) ||
	    !fs_check(host, path, fs_stat(host, path, &root))) {
		host_note_fault(host, "%s does not show the process's user and root", process_dir(pid));
		return view;
	}
	VEC_EACH(group, str_split(groups, BLANKS))
		VEC_PUSH(view.groups, (gid_t)number_or(group, view.gid));
	if (view.uid == 0 && streq(link_of(host, pid, "ns/user"), link_of(host, PROCESS_SELF, "ns/user")) &&
	    number_parse_hex(str_or(str_field(status, "CapEff"), ""), &capabilities))
		view.capabilities = capabilities & (CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH));
	view.has_our_root = fs_stat(host, "/", &ours) == 0 && ours.st_dev == root.st_dev && ours.st_ino == root.st_ino;
	view.key = str_fmt("%u %u %s %x %ju %ju %s %s", view.uid, view.gid, groups, view.capabilities,
			   (uintmax_t)root.st_dev, (uintmax_t)root.st_ino, link_of(host, pid, "ns/mnt"),
			   link_of(host, pid, "ns/net"));
	return view;
}

static int take_its_rights(const struct view *view)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	uint32_t kept;

	/* A user namespace may forbid setgroups(). Without root, only one's own processes can be seen at all. */
	if (geteuid() == 0 &&
	    ((setgroups(view->groups.n, view->groups.at) < 0 && view->uid != 0) ||
	     setresgid(view->gid, view->gid, view->gid) < 0 || setresuid(view->uid, view->uid, view->uid) < 0))
		return -errno;
	if (syscall(SYS_capget, &header, sets) < 0)
		return -errno;
	kept = sets[0].effective & view->capabilities;
	memset(sets, 0, sizeof(sets));
	sets[0].effective = sets[0].permitted = kept;
	/*
	 * Keep that user from reading this child's memory. Set the death signal again, since changing user
	 * cleared it.
	 */
	if (syscall(SYS_capset, &header, sets) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return -errno;
	return 0;
}

static void serve(int fd, const void *data)
{
	const struct task *task = data;
	int root = fs_open_dir(task->view->host, path_join(process_dir(task->view->pid), "root"));
	struct host files = { .capabilities = HAS_FILES, .root_fd = root };
	int r = root < 0 ? root : take_its_rights(task->view);
	struct buf text = { 0 };
	struct header header;

	if (r == 0)
		r = task->function(&files, task->argument, &text);
	header = (struct header){ r, r < 0 ? 0 : text.length };
	r = io_write_all(fd, (const char *)&header, sizeof(header));
	for (size_t at = 0; r == 0 && at < header.length; at += PACKET_SIZE)
		r = io_write_all(fd, text.text + at, MIN(PACKET_SIZE, header.length - at));
}

static struct answer ask_child(const struct task *task)
{
	struct view_cache *cache = task->view->cache;
	uint64_t deadline_ms = clock_now_ms() + (cache->has_hung ? TIMEOUT_AFTER_HANG_MS : TIMEOUT_MS);
	struct answer answer = { 0 };
	struct header header;
	pid_t pid;
	CLEANUP_CLOSE int fd = child_start(serve, task, &pid);

	if (fd < 0)
		return (struct answer){ fd };
	answer.result = child_receive(fd, deadline_ms, &header, sizeof(header));
	if (answer.result == 0)
		answer.result = child_read(fd, deadline_ms, &answer.text);
	if (answer.result == 0)
		answer.result = answer.text.length == header.length ? (int)header.result : -EPIPE;
	child_abandon(pid);
	cache->has_hung |= answer.result == -ETIMEDOUT;
	buf_text(&answer.text);
	return answer;
}

const struct buf *view_call(struct view *view, view_fn *function, const char *argument, const char *what)
{
	const struct answer *answer;

	if (!view->key)
		return NULL;
	answer = MAP_ENSURE(&view->cache->answers, str_fmt("%s\n%s\n%s", view->key, what, argument),
			    ask_child(&(struct task){ view, function, argument }));
	/* Do not record a refusal with host_denial(): running hosttune as root would meet it too. */
	if (answer->result < 0 && !fs_is_absent(answer->result))
		host_note_fault(view->host, "cannot read %s as the job's user: %s", utf8_printable(what),
				answer->result == -EBADFD    ? "it is not a regular file" :
				answer->result == -ETIMEDOUT ? "its file system does not answer" :
							       errno_text(answer->result));
	return answer->result < 0 ? NULL : &answer->text;
}

static int read_regular(struct host *files, const char *path, size_t limit, struct buf *text)
{
	CLEANUP_CLOSE int place = resolve_open(files, path, O_PATH), fd = -1;
	struct stat info;

	if (place < 0)
		return place;
	if (fstat(place, &info) < 0)
		return -errno;
	if (!S_ISREG(info.st_mode))
		return S_ISCHR(info.st_mode) && info.st_rdev == makedev(1, 3) ? 0 : -EBADFD;
	/*
	 * The kernel's streams, such as /proc/kmsg, pass for empty regular files, and a read would consume
	 * their data.
	 */
	if (info.st_size == 0)
		return 0;
	/* Reopen the descriptor, since by now the path may lead elsewhere. O_NONBLOCK avoids waiting for a lease. */
	fd = open(str_fmt("/proc/self/fd/%d", place), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? -EIO : -errno;
	return io_read_all(fd, limit, text);
}

int view_read_file(struct host *files, const char *path, struct buf *text)
{
	return read_regular(files, path, FS_MAX_SIZE, text);
}

/* For a process that has called chroot(), the link "cwd" starts with the target of the link "root". Strip that. */
static const char *working_directory(const struct view *view)
{
	const char *dir = link_of(view->host, view->pid, "cwd");
	const char *inside = str_after(dir, link_of(view->host, view->pid, "root"));

	return inside && (!*inside || *inside == '/') ? inside : dir;
}

const struct buf *view_read(struct view *view, const char *path)
{
	if (path[0] != '/')
		path = path_join(working_directory(view), path);
	return view_call(view, view_read_file, path, path);
}

static int home_from_file(struct host *files, const char *uid, struct buf *home)
{
	struct buf passwd = { 0 };
	int r = read_regular(files, "/etc/passwd", MAX_PASSWD_SIZE, &passwd);

	for (char *rest = buf_text(&passwd), *line; r == 0 && (line = strsep(&rest, "\n"));) {
		const char *fields[6];

		for (size_t i = 0; i < ELEMENTSOF(fields); i++)
			fields[i] = strsep(&line, ":");
		if (fields[5] && fields[0][0] != '#' && streq(fields[2], uid)) {
			buf_add(home, fields[5]);
			return 0;
		}
	}
	return r < 0 ? r : -ENOENT;
}

/* A cluster's users are mostly in a directory service, which can be asked only if the process has our root. */
static int home_from_anywhere(struct host *files, const char *uid, struct buf *home)
{
	int r = home_from_file(files, uid, home);
	const struct passwd *account = r == -ENOENT ? getpwuid((uid_t)number_or(uid, 0)) : NULL;

	if (account)
		buf_add(home, account->pw_dir);
	return account ? 0 : r;
}

/* Returns the UID that the process has in its own user namespace. */
static uint64_t inner_uid(const struct view *view)
{
	struct strv map = str_split(process_file(view->host, view->pid, "uid_map"), BLANKS);

	if (streq(link_of(view->host, view->pid, "ns/user"), link_of(view->host, PROCESS_SELF, "ns/user")))
		return view->uid;
	for (size_t i = 0; i + 2 < map.n; i += 3) {
		uint64_t offset = view->uid - number_or(map.at[i + 1], 0);

		if (offset < number_or(map.at[i + 2], 0))
			return number_or(map.at[i], 0) + offset;
	}
	return view->uid;
}

const char *view_home(struct view *view)
{
	const struct buf *home = view_call(view, view->has_our_root ? home_from_anywhere : home_from_file,
					   number_format(inner_uid(view)), "the list of users");

	return home ? home->text : NULL;
}
