#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sched.h>
#include <sys/stat.h>

#include "host/namespaces.h"

/* The kernel gives the machine's own namespaces these numbers. */
#define FIRST_PID_NAMESPACE 4026531836U
#define FIRST_USER_NAMESPACE 4026531837U

static int caller_root = -1, caller_dir = -1, host_root = -1;

/* Never closed, so that glibc keeps the converter's module loaded. */
static iconv_t kept_converter __attribute__((used));

static bool is_in(const char *kind, ino_t number)
{
	struct stat info;

	return stat(str_fmt("/proc/self/ns/%s", kind), &info) == 0 && info.st_ino == number;
}

/*
 * The parts of a C library work only with each other, and after the join dlopen() would find the host's. So load the
 * container's now: the parts that NVML needs, and the converter for profiles in UTF-16.
 */
static void load_rest_of_libc(void)
{
	FOREACH_WORD(name, WORDS("libpthread.so.0", "libdl.so.2", "librt.so.1"))
		dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
	kept_converter = iconv_open("UTF-8", "UTF-16");
}

static int enter(const char *kind)
{
	CLEANUP_CLOSE int fd = open(str_fmt("/proc/1/ns/%s", kind), O_RDONLY | O_CLOEXEC);

	return fd < 0 || setns(fd, 0) < 0 ? -errno : 0;
}

static int unprivileged(const char *kind, int cause, struct error *error)
{
	return error_set(error, EXIT_TROUBLE,
			 "--host cannot join the host's %s namespace: %s; run the container as root, with "
			 "securityContext.privileged: true",
			 kind, errno_text(cause));
}

int namespaces_check_host(struct error *error)
{
	CLEANUP_CLOSE int own = open("/proc/self/ns/uts", O_RDONLY | O_CLOEXEC);

	if (!is_in("pid", FIRST_PID_NAMESPACE))
		return error_set(error, EXIT_TROUBLE,
				 "--host cannot see the host's processes; set hostPID: true on the pod");
	if (!is_in("user", FIRST_USER_NAMESPACE))
		return error_set(error, EXIT_TROUBLE,
				 "--host cannot act from a user namespace; set hostUsers: true on the pod");
	/* Test the right to setns() by joining our own namespace, which changes nothing. */
	if (access("/proc/1/root", X_OK) < 0 || setns(own, 0) < 0)
		return unprivileged("mnt", errno, error);
	return 0;
}

int namespaces_join_host(struct error *error)
{
	/* Keep the container's mount namespace open, or its mounts would go when its last process leaves it. */
	if (open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC) < 0)
		return unprivileged("mnt", errno, error);
	caller_root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	caller_dir = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	load_rest_of_libc();
	/* The mount namespace goes last, since joining it takes the container's /proc away. */
	FOREACH_WORD(kind, WORDS("net", "ipc", "uts", "cgroup", "mnt")) {
		int r = enter(kind);

		if (r < 0)
			return unprivileged(kind, r, error);
	}
	host_root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return host_root < 0 ? error_set(error, EXIT_TROUBLE, "cannot open the host's root: %s", errno_text(errno)) : 0;
}

void namespaces_return_to_host(void)
{
	/* Going on after a failure would tune the container, and report it as the host. */
	if (host_root >= 0 && (fchdir(host_root) < 0 || chroot(".") < 0))
		abort();
}

int namespaces_visit_caller(void)
{
	if (host_root < 0)
		return 0;
	return fchdir(caller_root) < 0 || chroot(".") < 0 || fchdir(caller_dir) < 0 ? -errno : 0;
}
