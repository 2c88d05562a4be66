/*
 * Every lock here belongs to its open file description, so closing another descriptor of the file does not release it.
 * Linux keeps flock() locks and record locks apart, so each file must keep the kind of lock that earlier releases took
 * on it. Otherwise an old and a new hosttune would not exclude each other during an upgrade.
 */
#include "state/lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include "host/boot/grub.h"
#include "host/fs/fs.h"
#include "host/system/units.h"
#include "state/learnt.h"
#include "util/clock.h"
#include "util/io.h"

#define LOCK_PATH STATE_DIR "/lock"
#define ROUNDS_LOCK_PATH STATE_DIR "/every.lock"
#define TRIAL_LOCK_PATH STATE_DIR "/trial.lock"

int lock_take(struct host *host, struct error *error)
{
	const char *path = host_path(host, LOCK_PATH);
	uint64_t deadline = clock_now_ms() + host->timeout_ms;
	CLEANUP_CLOSE int fd = -1;
	int r;

	if (host->lock_fd >= 0)
		return 0;
	fd = fs_open_or_create(host, LOCK_PATH, 0600);
	if (fd < 0)
		return error_set(error, EXIT_TROUBLE, "cannot open %s: %s%s; nothing was changed", path, errno_text(fd),
				 fd == -EACCES && geteuid() != 0 ? " (run it as root)" : "");
	/* Just after a reboot, hosttune-confirm.service may hold the lock while GRUB's slow generator runs. */
	if (fs_readlink(host, CONFIRM_LINK, NEW(const char *)) == 0)
		deadline += (uint64_t)host->timeout_ms * GRUB_TIMEOUT_FACTOR;
	while ((r = io_lock(fd, 10)) < 0) {
		if (r != -EWOULDBLOCK)
			return error_set(error, EXIT_TROUBLE, "cannot lock %s: %s", path, errno_text(r));
		if (lock_trial_is_running(host))
			return error_set(error, EXIT_TROUBLE,
					 TRIAL_IS_RUNNING ", so nothing was changed; wait for it, or end it");
		if (clock_ms_until(deadline) == 0)
			return error_set(
				error, EXIT_TROUBLE,
				"timed out waiting for %s: another hosttune is writing; try again, or raise --timeout",
				path);
	}
	host->lock_fd = take_fd(&fd);
	host_forget(host); /* the last holder may have changed anything */
	learnt_take_over(host);
	return 0;
}

void lock_release(struct host *host)
{
	closep(&host->lock_fd);
	host->lock_fd = -1;
}

int lock_open_for_rounds(struct host *host)
{
	return fs_open_or_create(host, ROUNDS_LOCK_PATH, 0600);
}

bool lock_rounds_are_running(struct host *host)
{
	CLEANUP_CLOSE int fd = fs_open(host, ROUNDS_LOCK_PATH, O_RDONLY, NULL);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0;
}

/*
 * trial.lock has a record lock, which only a process that may write the file can take exclusively. So everyone can test
 * the lock, but only root can hold it.
 */
int lock_take_for_trial(struct host *host, struct error *error)
{
	CLEANUP_CLOSE int fd = -1;

	if (lock_take(host, error) < 0)
		return -1;
	/* Start from a new file, since anyone may have a read lock on the old one. */
	fs_remove(host, TRIAL_LOCK_PATH);
	fd = fs_open_or_create(host, TRIAL_LOCK_PATH, 0644);
	if (fd < 0 || fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) < 0)
		return error_set(error, EXIT_TROUBLE, "cannot lock %s: %s; nothing was changed",
				 host_path(host, TRIAL_LOCK_PATH), errno_text(fd < 0 ? fd : errno));
	return take_fd(&fd);
}

bool lock_trial_is_running(struct host *host)
{
	struct flock wanted = { .l_type = F_RDLCK };
	CLEANUP_CLOSE int fd = fs_open(host, TRIAL_LOCK_PATH, O_RDONLY, NULL);

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
}

bool lock_trial_has_run(struct host *host)
{
	return fs_stat(host, TRIAL_LOCK_PATH, NULL) == 0;
}
