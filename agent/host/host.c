#include "host/host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "host/fs.h"
#include "host/nvml.h"
#include "host/pci_config.h"
#include "host/systemd.h"

static bool has_procfs(struct host *host)
{
	CLEANUP_CLOSE int fd = fs_open_dir(host, "/proc");
	struct statfs info;

	return fs_check(host, "/proc", fd) && fstatfs(fd, &info) == 0 && info.f_type == PROC_SUPER_MAGIC;
}

int host_check_tree(struct host *host, struct error *error)
{
	bool populated = host->mode != HOST_TREE || fs_list(host, "/sys").n > 0 || fs_list(host, "/proc").n > 0;

	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	if (!populated)
		return error_set(error, EXIT_USAGE,
				 "%s has nothing in sys/ or proc/; for an OS tree that has not booted, use --image",
				 host->root);
	return 0;
}

int host_open(struct host *host, enum host_mode mode, const char *root, struct error *error)
{
	*host = (struct host){ .mode = mode,
			       .root = "",
			       .root_fd = -1,
			       .running = mode == HOST_LIVE,
			       .files_only = mode == HOST_IMAGE,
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
	if (mode != HOST_LIVE)
		host->running = mode == HOST_TREE && has_procfs(host);
	return host->fault ? error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host)) : 0;
}

void host_close(struct host *host)
{
	pci_config_close(host);
	systemd_close(host);
	nvml_close(host);
	closep(&host->root_fd);
	host->root_fd = -1;
}

void host_forget(struct host *host)
{
	memset(&host->cache, 0, sizeof(host->cache));
}

void host_note_fault(struct host *host, const char *format, ...)
{
	va_list arguments;

	if (host->fault)
		return;
	va_start(arguments, format);
	host->fault = str_vfmt(format, arguments);
	va_end(arguments);
}

const char *host_take_fault(struct host *host)
{
	const char *fault = host->fault;

	if (fault)
		host_forget(host);
	host->fault = NULL;
	return fault;
}

const char *host_path(const struct host *host, const char *path)
{
	return str_fmt("%s%s", host->root, path + str_ends_with(host->root, "/"));
}

const char *host_name(struct host *host)
{
	FOREACH_WORD(path, WORDS("/proc/sys/kernel/hostname", "/etc/hostname")) {
		const char *name = fs_try_line(host, path);

		if (name)
			return str_until(name, BLANKS);
	}
	return "";
}

bool host_in_other_netns(struct host *host)
{
	const char *ours = NULL, *theirs = NULL;

	if (!host->running)
		return false;
	if (fs_readlink(host, "/proc/self/ns/net", &ours) < 0 || fs_readlink(host, "/proc/1/ns/net", &theirs) < 0)
		return host->mode != HOST_LIVE; /* a host mounted into a container is most likely another */
	return !streq(ours, theirs);
}

const char *host_lockdown(struct host *host)
{
	const char *modes = fs_try_line(host, "/sys/kernel/security/lockdown");
	const char *mode = modes ? fs_selected(modes) : "none";

	return streq(mode, "none") ? NULL : mode;
}
