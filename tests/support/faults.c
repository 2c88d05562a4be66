/*
 * A preloaded library that makes plain files misbehave as kernel files do.
 *
 * FAULTS holds one rule a line: "OPERATION GLOB NTH ACTION". The operation is open, read, write, rename,
 * unlink, sync or mkdir, or several joined by commas. The glob is on the file's path. NTH picks one of the matching
 * calls, from 1; 0 is all of them. The action is one of:
 *
 *   NUMBER          fail with that errno
 *   ignore          report success and do nothing
 *   short           write or read only half
 *   store=VALUE     report success, but store this
 *   also=PATH=VALUE do it, and store that there too
 *   remove=PATH     remove that file first
 *   hang            never return
 *   kill, term      send that signal first
 *
 * FAULT_LOG names a file that gets a line for each write, rename and unlink, and "hit" for each rule applied.
 * FAULT_ROOT names a tree that takes the place of this machine's /sys, /proc, /etc and so on, for reading only.
 * In it, a plain file in place of an NVMe controller holds the status of a command and then the first bytes of the
 * SMART log, as numbers. A read of that file stands for the command.
 * The file "counters" of an interface stands for `ethtool -S`, and the operation for that is ioctl.
 * A file NAME.later takes the place of NAME once the program has slept for over half a second. A file "blocks" in a
 * folder has the size of its file system and what is free of that, in MiB. FAULT_NO_OPENAT2 makes openat2() fail as on
 * Linux before 5.6.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/ethtool.h>
#include <linux/nvme_ioctl.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NEXT(function, name) ((__typeof__(&(function)))dlsym(RTLD_NEXT, name))
#define MAX_RULES 32

struct rule {
	char operations[64], glob[PATH_MAX], action[PATH_MAX];
	unsigned long nth, seen;
};

static struct rule rules[MAX_RULES];
static size_t n_rules;
static const char *log_path;

static void __attribute__((constructor)) read_rules(void)
{
	const char *text = getenv("FAULTS");
	char nth[24];

	/* The programs that an emulated hosttune starts are native, and could not load this library. */
	if (getenv("QEMU_SET_ENV"))
		unsetenv("LD_PRELOAD");
	log_path = getenv("FAULT_LOG");
	for (; text && n_rules < MAX_RULES; text = strchr(text + 1, '\n')) {
		struct rule *rule = &rules[n_rules];

		if (sscanf(text, " %63s %4095s %23s %4095[^\n]", rule->operations, rule->glob, nth, rule->action) != 4)
			break;
		rule->nth = strtoul(nth, NULL, 10);
		n_rules++;
	}
}

static void put(const char *path, int flags, const char *text, size_t size)
{
	int fd = NEXT(openat, "openat64")(AT_FDCWD, path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);

	if (fd < 0 || NEXT(write, "write")(fd, text, size) < 0)
		abort();
	close(fd);
}

static void log_line(const char *operation, const char *path)
{
	char line[PATH_MAX + 32];

	if (log_path)
		put(log_path, O_APPEND, line, (size_t)snprintf(line, sizeof(line), "%s %s\n", operation, path));
}

static void path_of(int fd, const char *name, char *path)
{
	char link[32];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = fd == AT_FDCWD ? 0 : readlink(link, path, PATH_MAX - 1);
	length = length < 0 ? 0 : length;
	snprintf(path + length, (size_t)(PATH_MAX - length), "%s%s", length && *name && *name != '/' ? "/" : "", name);
}

/* Carries out what comes before the call. Returns the action if it replaces or changes the call. */
static const char *consult(const char *operation, const char *path)
{
	const char *result = NULL;

	for (struct rule *rule = rules; rule < rules + n_rules; rule++) {
		char *action = rule->action, *value = strrchr(action, '='), other[PATH_MAX];

		if (!strstr(rule->operations, operation) || fnmatch(rule->glob, path, 0) != 0 ||
		    (++rule->seen != rule->nth && rule->nth != 0))
			continue;
		log_line("hit", path);
		if (strcmp(action, "kill") == 0 || strcmp(action, "term") == 0) {
			raise(action[0] == 'k' ? SIGKILL : SIGTERM);
		} else if (strcmp(action, "hang") == 0) {
			for (;;)
				pause();
		} else if (strncmp(action, "remove=", 7) == 0) {
			unlink(action + 7);
		} else if (strncmp(action, "also=", 5) == 0 && value) {
			snprintf(other, sizeof(other), "%.*s", (int)(value - action - 5), action + 5);
			put(other, O_TRUNC, value + 1, strlen(value + 1));
		} else {
			result = action;
		}
	}
	return result;
}

static const char *consult_fd(const char *operation, int fd, const char *name)
{
	char path[PATH_MAX];

	path_of(fd, name, path);
	if (strstr("write rename unlink", operation) && fd > STDERR_FILENO)
		log_line(operation, path);
	return consult(operation, path);
}

static bool fails(const char *action)
{
	long number = action ? strtol(action, NULL, 10) : 0;

	if (number)
		errno = (int)number;
	return number != 0;
}

/* hosttune trims a plain file to what it wrote, which would spoil a value that was ignored or replaced. */
static int keep_length = -1;

int ftruncate(int fd, off_t length)
{
	bool keep = fd == keep_length;

	keep_length = -1;
	return keep ? 0 : NEXT(ftruncate, "ftruncate64")(fd, length);
}

static ssize_t write_at(int fd, const void *bytes, size_t size, off_t offset)
{
	const char *action = consult_fd("write", fd, "");
	char path[PATH_MAX];

	keep_length = -1;
	if (fails(action))
		return -1;
	if (action && strcmp(action, "short") == 0) {
		size = (size + 1) / 2;
	} else if (action) {
		path_of(fd, "", path);
		if (strncmp(action, "store=", 6) == 0)
			put(path, O_TRUNC, action + 6, strlen(action + 6));
		keep_length = fd;
		return (ssize_t)size;
	}
	return offset < 0 ? NEXT(write, "write")(fd, bytes, size) : NEXT(pwrite, "pwrite64")(fd, bytes, size, offset);
}

ssize_t write(int fd, const void *buf, size_t n)
{
	return write_at(fd, buf, n, -1);
}

ssize_t pwrite(int fd, const void *buf, size_t nbytes, off_t offset)
{
	return write_at(fd, buf, nbytes, offset);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	const char *action = consult_fd("read", fd, "");

	return fails(action) ? -1 : NEXT(read, "read")(fd, buf, action ? 1 : nbytes);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
	const char *action = consult_fd("read", fd, "");

	return fails(action) ? -1 : NEXT(pread, "pread64")(fd, buf, action ? 1 : nbytes, offset);
}

static bool has_slept;

int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
	has_slept |= requested_time->tv_sec > 0 || requested_time->tv_nsec > 500000000;
	return NEXT(nanosleep, "nanosleep")(requested_time, remaining);
}

static const char *redirected(int fd, const char *file, char *path)
{
	const char *root = getenv("FAULT_ROOT");

	if (!root || fd != AT_FDCWD || file[0] != '/')
		return file;
	snprintf(path, PATH_MAX, "%s%s.later", root, file);
	if (!has_slept || access(path, F_OK) < 0)
		snprintf(path, PATH_MAX, "%s%s", root, file);
	return path;
}

ssize_t readlinkat(int fd, const char *path, char *buf, size_t len)
{
	char other[PATH_MAX];

	return fails(consult_fd("read", fd, path)) ?
		       -1 :
		       NEXT(readlinkat, "readlinkat")(fd, redirected(fd, path, other), buf, len);
}

int openat(int fd, const char *file, int oflag, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	mode_t mode;

	file = redirected(fd, file, path);
	if (file == path && (oflag & O_ACCMODE) != O_RDONLY)
		abort();
	va_start(arguments, oflag);
	mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return fails(consult_fd("open", fd, file)) ? -1 : NEXT(openat, "openat64")(fd, file, oflag, mode);
}

long syscall(long sysno, ...)
{
	va_list arguments;
	const char *second;
	long rest[4], first;

	va_start(arguments, sysno);
	first = va_arg(arguments, long);
	second = va_arg(arguments, const char *);
	for (size_t i = 0; i < 4; i++)
		rest[i] = va_arg(arguments, long);
	va_end(arguments);

	if (sysno == SYS_openat2 && getenv("FAULT_NO_OPENAT2")) {
		errno = ENOSYS;
		return -1;
	}
	if (sysno == SYS_openat2 && fails(consult_fd("open", (int)first, second)))
		return -1;
	return NEXT(syscall, "syscall")(sysno, first, second, rest[0], rest[1], rest[2], rest[3]);
}

int renameat(int oldfd, const char *old, int newfd, const char *new)
{
	return fails(consult_fd("rename", newfd, new)) ? -1 : NEXT(renameat, "renameat")(oldfd, old, newfd, new);
}

int unlinkat(int fd, const char *name, int flag)
{
	if (faccessat(fd, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0 && fails(consult_fd("unlink", fd, name)))
		return -1;
	return NEXT(unlinkat, "unlinkat")(fd, name, flag);
}

struct dirent *readdir(DIR *dirp)
{
	int before = errno;

	if (fails(consult_fd("read", dirfd(dirp), "")))
		return NULL;
	errno = before;
	return NEXT(readdir, "readdir64")(dirp);
}

/* Under FAULT_ROOT the tree's links must be relative, so that the result stays inside it. */
char *realpath(const char *name, char *resolved)
{
	const char *root = getenv("FAULT_ROOT");
	char other[PATH_MAX], *real;
	size_t skip;

	if (fails(consult_fd("read", AT_FDCWD, name)))
		return NULL;
	if (!root || name[0] != '/')
		return NEXT(realpath, "realpath")(name, resolved);
	skip = NEXT(realpath, "realpath")(root, other) ? strlen(other) : 0;
	real = NEXT(realpath, "realpath")(redirected(AT_FDCWD, name, other), resolved);
	return real && strlen(real) > skip ? memmove(real, real + skip, strlen(real + skip) + 1) : real;
}

/* Any other command fails as an invalid field does, and a time-out of its own could make the kernel reset the drive. */
static int answer_as_drive(int fd, const struct nvme_admin_cmd *command)
{
	unsigned char *log = (unsigned char *)(uintptr_t)command->addr; // NOLINT(performance-no-int-to-ptr)
	char text[128] = "", *rest;
	int status;

	if (command->opcode != 2 || command->nsid != 0xffffffff || command->cdw10 != 0x7f0002 ||
	    command->data_len != 512 || command->timeout_ms != 0)
		return 2;
	if (read(fd, text, sizeof(text) - 1) < 0)
		return -1;
	status = (int)strtol(text, &rest, 0);
	for (size_t i = 0; i < command->data_len; i++)
		log[i] = (unsigned char)strtoul(rest, &rest, 0);
	return status;
}

/*
 * A tree that stands for this machine has none of its interfaces. Its drivers answer only for their counters, which are
 * the lines "NAME COUNT" of the interface's file "counters". As older kernels do, they write all of those, whatever
 * room they are told of. FAULT_FEWER_COUNTERS is how many they count at first, as before queues are added.
 */
static int answer_as_nic(const struct ifreq *request)
{
	struct ethtool_sset_info *sets = (void *)request->ifr_data;
	struct ethtool_gstrings *names = (void *)request->ifr_data;
	struct ethtool_stats *values = (void *)request->ifr_data;
	char path[PATH_MAX], name[ETH_GSTRING_LEN] = "", number[24];
	const char *fewer = getenv("FAULT_FEWER_COUNTERS");
	static bool has_counted;
	uint32_t n = 0;
	FILE *file;
	int ends[2], r = 0;

	snprintf(path, sizeof(path), "%s/sys/class/net/%s/counters", getenv("FAULT_ROOT"), request->ifr_name);
	errno = EOPNOTSUPP;
	if (!(sets->cmd == ETHTOOL_GSSET_INFO && sets->sset_mask == 1U << ETH_SS_STATS) &&
	    values->cmd != ETHTOOL_GSTATS && !(names->cmd == ETHTOOL_GSTRINGS && names->string_set == ETH_SS_STATS))
		return -1;
	if (fails(consult_fd("ioctl", AT_FDCWD, path)))
		return -1;
	file = NEXT(fopen, "fopen")(path, "re");
	if (!file) {
		errno = EOPNOTSUPP;
		return -1;
	}
	if (pipe(ends) < 0)
		abort();
	/* What goes through a pipe is copied by the kernel, which fails with EFAULT where the caller has no room. */
	for (; r == 0 && fscanf(file, "%31s %23s", name, number) == 2; n++) {
		bool is_name = names->cmd == ETHTOOL_GSTRINGS;
		uint64_t count = strtoull(number, NULL, 10);
		long size = is_name ? ETH_GSTRING_LEN : (long)sizeof(count);

		if (sets->cmd == ETHTOOL_GSSET_INFO)
			continue;
		syscall(SYS_write, ends[1], is_name ? (void *)name : &count, size);
		if (syscall(SYS_read, ends[0],
			    is_name ? (void *)&names->data[(size_t)n * ETH_GSTRING_LEN] : &values->data[n],
			    size) != size)
			r = -1;
	}
	if (sets->cmd == ETHTOOL_GSSET_INFO)
		sets->data[0] = fewer && !has_counted ? (uint32_t)strtoul(fewer, NULL, 10) : n;
	else
		*(names->cmd == ETHTOOL_GSTRINGS ? &names->len : &values->n_stats) = n;
	has_counted = true;
	fclose(file);
	close(ends[0]);
	close(ends[1]);
	errno = EFAULT;
	return r;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (request == SIOCETHTOOL && getenv("FAULT_ROOT"))
		return answer_as_nic(argument);
	if (request == NVME_IOCTL_ADMIN_CMD && getenv("FAULT_ROOT"))
		return answer_as_drive(fd, argument);
	return NEXT(ioctl, "ioctl")(fd, request, argument);
}

int fstatvfs(int fildes, struct statvfs *buf)
{
	int fd = getenv("FAULT_ROOT") ? NEXT(openat, "openat64")(fildes, "blocks", O_RDONLY | O_CLOEXEC) : -1;
	char text[64] = "", *rest;
	ssize_t got;

	if (fd < 0)
		return NEXT(fstatvfs, "fstatvfs64")(fildes, buf);
	got = read(fd, text, sizeof(text) - 1);
	close(fd);
	*buf = (struct statvfs){ .f_frsize = 1 << 20, .f_blocks = strtoul(text, &rest, 10) };
	buf->f_bfree = strtoul(rest, NULL, 10);
	return got < 0 ? -1 : 0;
}

int fsync(int fd)
{
	return fails(consult_fd("sync", fd, "")) ? -1 : NEXT(fsync, "fsync")(fd);
}

int mkdirat(int fd, const char *path, mode_t mode)
{
	return fails(consult_fd("mkdir", fd, path)) ? -1 : NEXT(mkdirat, "mkdirat")(fd, path, mode);
}
