/* The running systemd, over D-Bus. Functions that can fail return a negative errno; none waits past the time-out. */
#pragma once

#include "host/system/limits.h"

struct unit_state {
	const char *load;   /* loaded, not-found, masked... */
	const char *active; /* active, inactive, failed, activating... */
};

/* Whether the host is the live one, and systemd is its init. Nothing below may be called otherwise. */
bool systemd_is_running(struct host *host);

int systemd_unit_state(struct host *host, const char *unit, struct unit_state *ret);
/* 0 if the service has no process. */
int systemd_main_pid(struct host *host, const char *unit, unsigned *ret);
/* What a process started now would get: the service's limit, or for NULL the manager's default. */
int systemd_limit(struct host *host, const char *unit, const struct limit_type *type, struct limit *ret);
/* Gives logind's RemoveIPC=. logind must be running. */
int systemd_logind_removes_ipc(struct host *host, bool *ret);
/* Whether the boot is still in progress. */
bool systemd_is_starting(struct host *host);
/* Whether the unit is active, and if so for how long it has been. */
bool systemd_active_for(struct host *host, const char *unit, uint64_t *ret_ms);
/*
 * Waits until no unit that matches one of the globs has a job. The caller must be a unit that is itself starting. The
 * wait also ends at the deadline, or once the caller's is the only running job, since the others may then be waiting
 * for the caller.
 */
void systemd_await_jobs(struct host *host, const char *const *units, uint64_t deadline_ms);
int systemd_reload(struct host *host);
/* Queues a start or a stop. For hosttune's own triggers only. */
int systemd_set_running(struct host *host, const char *unit, bool running);
/* Makes systemd forget that the unit has failed. For hosttune's own units only. */
int systemd_reset_failed(struct host *host, const char *unit);

const char *systemd_error(int error);
void systemd_close(struct host *host);
