/* Opening a host, which works out what it has, and closing it with all that was started for it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "host/fs/fs.h"
#include "host/gpu/nvml.h"
#include "host/pci/config.h"
#include "host/system/systemd.h"

#define ALL_NAMESPACES \
	(HAS_NET_NAMESPACE | HAS_IPC_NAMESPACE | HAS_UTS_NAMESPACE | HAS_PID_NAMESPACE | HAS_USER_NAMESPACE)
#define AS_IMAGE (HAS_FILES | ALL_NAMESPACES)
#define AS_TREE (AS_IMAGE | HAS_BOOTED | HAS_KERNEL_STATE)

static const unsigned capabilities[] = {
	[HOST_LIVE] = AS_TREE | HAS_OUR_ROOT | HAS_REAL_KERNEL | HAS_DRIVERS | HAS_BUS | HAS_NVML | HAS_PROGRAMS |
		      HAS_OUR_PROCESS,
	[HOST_TREE] = AS_TREE,
	[HOST_IMAGE] = AS_IMAGE,
	[HOST_NONE] = HAS_KERNEL_STATE | ALL_NAMESPACES, /* Every setting is expanded, so that their conflicts show. */
};

static bool has_procfs(struct host *host)
{
	CLEANUP_CLOSE int fd = fs_open_dir(host, "/proc");
	struct statfs info;

	return fs_check(host, "/proc", fd) && fstatfs(fd, &info) == 0 && info.f_type == PROC_SUPER_MAGIC;
}

int host_check_tree(struct host *host, struct error *error)
{
	bool populated = host_has(host, HAS_OUR_ROOT) || !host_has(host, HAS_BOOTED) || fs_list(host, "/sys").n > 0 ||
			 fs_list(host, "/proc").n > 0;

	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	if (!populated)
		return error_set(error, EXIT_USAGE,
				 "%s has nothing in sys/ or proc/; for an OS tree that has not booted, use --image",
				 host->root);
	return 0;
}

static const struct namespace_kind {
	enum host_capability capability;
	const char *file, *title;
	const char *initial; /* the link of the machine's initial namespace, if the kernel fixes its number */
	const char *const *sysctls;
} namespaces[] = {
	{ HAS_NET_NAMESPACE, "net", "network", NULL, WORDS("net/*") },
	{ HAS_IPC_NAMESPACE, "ipc", "IPC", "ipc:[4026531839]",
	  WORDS("kernel/shm*", "kernel/msg*", "kernel/sem*", "kernel/auto_msgmni", "fs/mqueue/*") },
	{ HAS_UTS_NAMESPACE, "uts", "UTS", "uts:[4026531838]", WORDS("kernel/hostname", "kernel/domainname") },
	{ HAS_PID_NAMESPACE, "pid", "PID", FIRST_PID_NAMESPACE_LINK,
	  WORDS("kernel/pid_max", "kernel/ns_last_pid", "kernel/cad_pid", "vm/memfd_noexec") },
	{ HAS_USER_NAMESPACE, "user", "user", FIRST_USER_NAMESPACE_LINK, WORDS("user/*") },
};

static bool shares_namespace(struct host *host, const struct namespace_kind *kind)
{
	const char *ours = NULL, *theirs = NULL;
	bool is_initial;

	fs_readlink(host, str_fmt("/proc/self/ns/%s", kind->file), &ours);
	is_initial = ours && streq(ours, kind->initial);
	if (is_initial && host_has(host, HAS_OUR_ROOT))
		return true;
	/*
	 * Only root can read the namespaces of PID 1. Without them, guess: a host that is mounted into a container most
	 * likely has other namespaces than ours.
	 */
	if (!ours || fs_readlink(host, str_fmt("/proc/1/ns/%s", kind->file), &theirs) < 0)
		return is_initial || host_has(host, HAS_OUR_ROOT);
	return streq(ours, theirs);
}

const char *host_foreign_namespace(const struct host *host, const char *path)
{
	const char *key = str_after(path, "/proc/sys/");

	for (size_t i = 0; key && i < ELEMENTSOF(namespaces); i++)
		if (!host_has(host, namespaces[i].capability) && str_matches(key, namespaces[i].sysctls))
			return namespaces[i].title;
	return NULL;
}

int host_open(struct host *host, enum host_mode mode, const char *root, const struct host_store *store,
	      struct error *error)
{
	*host = (struct host){ .capabilities = capabilities[mode],
			       .root = "",
			       .root_fd = -1,
			       .store = store,
			       .lock_fd = -1,
			       .net_fd = -1,
			       .timeout_ms = 30000 };
	if (mode == HOST_NONE)
		return 0;
	if (mode == HOST_LIVE)
		root = "/";
	else
		host->root = root;

	host->root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (host->root_fd < 0)
		return error_set(error, fs_is_absent(-errno) ? EXIT_USAGE : EXIT_TROUBLE, "cannot open %s: %s", root,
				 errno_text(errno));
	if (mode == HOST_TREE && has_procfs(host))
		host->capabilities |= HAS_REAL_KERNEL | HAS_DRIVERS;
	for (size_t i = 0; i < ELEMENTSOF(namespaces) && host_has(host, HAS_REAL_KERNEL); i++)
		if (!shares_namespace(host, &namespaces[i]))
			host_renounce(host, namespaces[i].capability);
	return host->fault ? error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host)) : 0;
}

void host_close(struct host *host)
{
	pci_config_close(host);
	systemd_close(host);
	nvml_close(host);
	if (host->root_fd >= 0) {
		closep(&host->net_fd);
		closep(&host->lock_fd);
		closep(&host->root_fd);
	}
	host->root_fd = host->lock_fd = host->net_fd = -1;
}

struct host_mark host_mark(struct host *host)
{
	return (struct host_mark){ mem_mark(), host->facts };
}

void host_release(struct host *host, struct host_mark mark)
{
	pci_config_close(host);
	nvml_close(host);
	host_forget(host);
	host->feature_names = (struct strv){ 0 };
	host->denials = (struct map){ 0 };
	host->jobs = NULL;
	host->boot_draft = NULL;
	host->boot_terms = NULL;
	host->fault = NULL;
	mem_release(mark.memory);
	host->facts = mark.facts;
}
