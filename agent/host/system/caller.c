#include <fcntl.h>
#include <systemd/sd-login.h>

#include "host/system/caller.h"
#include "util/io.h"
#include "util/number.h"

#define MAX_STATUS_SIZE ((size_t)1 << 20)

/* Take the login from the environment. Asking the name service could hang on a directory that is down. */
const char *caller_name(bool from_unit)
{
	char *unit = NULL;
	const char *service = sd_pid_get_unit(0, &unit) >= 0 && str_ends_with(unit, ".service") ? str_copy(unit) : NULL;

	free(unit);
	if (from_unit && service)
		return service;
	FOREACH_WORD(variable, WORDS("SUDO_USER", "LOGNAME"))
		if (!str_is_empty(getenv(variable)))
			return str_copy(getenv(variable));
	return str_or(service, getuid() == 0 ? "root" : str_fmt("uid %u", getuid()));
}

/* One of the numbers on that line of /proc/PID/status; UINT32_MAX if the process has gone. */
static uint64_t status_number(pid_t pid, const char *label, size_t index)
{
	CLEANUP_CLOSE int fd = open(str_fmt("/proc/%d/status", pid), O_RDONLY | O_CLOEXEC);
	struct buf status = { 0 };
	const char *line =
		fd < 0 || io_read_all(fd, MAX_STATUS_SIZE, &status) < 0 ? NULL : strstr(buf_text(&status), label);
	struct strv words = str_split(line ? str_until(line + strlen(label), "\n") : "", BLANKS);

	return index < words.n ? number_or(words.at[index], 0) : UINT32_MAX;
}

pid_t caller_process(uid_t uid)
{
	/* Compare the effective UID, since sudo's own real UID may still be the user's. */
	for (pid_t pid = getppid(); pid > 1; pid = (pid_t)status_number(pid, "\nPPid:", 0))
		if (status_number(pid, "\nUid:", 1) == uid)
			return pid;
	return 0;
}

bool caller_is_above(pid_t pid)
{
	struct mem_mark mark = mem_mark();

	do
		pid = (pid_t)status_number(pid, "\nPPid:", 0);
	while (pid > 1 && pid != getpid());
	mem_release(mark);
	return pid == getpid();
}
