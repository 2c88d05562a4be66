#include "host/system/systemd.h"

#include <systemd/sd-bus.h>

#include "host/fs/fs.h"
#include "util/clock.h"
#include "util/interrupt.h"
#include "util/number.h"

#define SERVICE "org.freedesktop.systemd1"
#define MANAGER_PATH "/org/freedesktop/systemd1"

bool systemd_is_running(struct host *host)
{
	return host_has(host, HAS_BUS) && fs_is_dir(host, "/run/systemd/system");
}

/* sd-bus would wait 90 seconds for the handshake, whatever the time-out for calls. */
static int await_handshake(sd_bus *bus, unsigned timeout_ms)
{
	uint64_t deadline = clock_now_ms() + timeout_ms;

	while (sd_bus_is_ready(bus) <= 0) {
		int r = sd_bus_process(bus, NULL);

		if (r == 0 && clock_ms_until(deadline) == 0)
			return -ETIMEDOUT;
		if (r == 0)
			r = sd_bus_wait(bus, (uint64_t)clock_ms_until(deadline) * 1000);
		if (r < 0)
			return r;
	}
	return sd_bus_set_method_call_timeout(bus, (uint64_t)timeout_ms * 1000 + 1);
}

/* Connects to systemd's private socket, as systemctl does for root. It is there before the bus is, and saves a hop. */
static int open_private(sd_bus **ret)
{
	CLEANUP(sd_bus_unrefp) sd_bus *bus = NULL;
	int r = sd_bus_new(&bus);

	if (r >= 0)
		r = sd_bus_set_address(bus, "unix:path=/run/systemd/private");
	if (r >= 0)
		r = sd_bus_start(bus);
	if (r >= 0)
		*ret = sd_bus_ref(bus);
	return r;
}

static int connect_manager(struct host *host)
{
	int r = host->bus_error;

	if (r < 0 || host->bus)
		return r;
	if (geteuid() != 0 || open_private(&host->bus) < 0)
		r = sd_bus_open_system(&host->bus);
	if (r >= 0)
		r = await_handshake(host->bus, host->timeout_ms);
	host->bus_error = r < 0 ? r : 0;
	return host->bus_error;
}

void systemd_close(struct host *host)
{
	if (host->bus)
		host->bus = sd_bus_close_unref(host->bus);
}

/* Returns the call's result. After one time-out, it makes later calls fail at once. */
static int called(struct host *host, int result)
{
	if (result == -ETIMEDOUT)
		host->bus_error = result;
	return result;
}

/* Reads a property of a basic type from the unit or, for NULL, the manager. Naming a unit's path loads it. */
static int get(struct host *host, const char *unit, const char *interface, const char *name, char type, void *ret)
{
	CLEANUP(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
	const char signature[] = { type, '\0' };
	char *path = NULL;
	int r = connect_manager(host);

	if (r >= 0 && unit)
		r = sd_bus_path_encode(MANAGER_PATH "/unit", unit, &path);
	if (r < 0)
		return r;
	r = sd_bus_get_property(host->bus, SERVICE, path ? path : MANAGER_PATH, str_fmt(SERVICE ".%s", interface), name,
				NULL, &reply, signature);
	free(path);
	if (called(host, r) < 0)
		return r;
	r = sd_bus_message_read_basic(reply, type, ret);
	if (r > 0 && type == 's')
		*(const char **)ret = str_copy(*(const char **)ret);
	return r == 0 ? -EBADMSG : r;
}

int systemd_unit_state(struct host *host, const char *unit, struct unit_state *ret)
{
	int r = get(host, unit, "Unit", "LoadState", 's', &ret->load);

	return r < 0 ? r : get(host, unit, "Unit", "ActiveState", 's', &ret->active);
}

int systemd_main_pid(struct host *host, const char *unit, unsigned *ret)
{
	return get(host, unit, "Service", "MainPID", 'u', ret);
}

int systemd_limit(struct host *host, const char *unit, const struct limit_type *type, struct limit *ret)
{
	const char *interface = unit ? "Service" : "Manager";
	const char *name = str_fmt("%s%s", unit ? "" : "Default", type->directive);
	int r = get(host, unit, interface, str_fmt("%sSoft", name), 't', &ret->soft);

	ret->hard = UNLIMITED; /* the hard limit is never below the soft one */
	return r < 0 || ret->soft == UNLIMITED ? r : get(host, unit, interface, name, 't', &ret->hard);
}

/* logind is only on the system bus. */
int systemd_logind_removes_ipc(struct host *host, bool *ret)
{
	CLEANUP(sd_bus_close_unrefp) sd_bus *bus = NULL;
	int removes = 0, r = sd_bus_open_system(&bus);

	if (r >= 0)
		r = await_handshake(bus, host->timeout_ms);
	if (r >= 0)
		r = sd_bus_get_property_trivial(bus, "org.freedesktop.login1", "/org/freedesktop/login1",
						"org.freedesktop.login1.Manager", "RemoveIPC", NULL, 'b', &removes);
	*ret = removes;
	return r;
}

bool systemd_is_starting(struct host *host)
{
	const char *state = NULL;

	return get(host, NULL, "Manager", "SystemState", 's', &state) >= 0 &&
	       str_in(state, WORDS("initializing", "starting"));
}

bool systemd_active_for(struct host *host, const char *unit, uint64_t *ret_ms)
{
	const char *state = NULL;
	uint64_t since_us = 0;

	if (get(host, unit, "Unit", "ActiveState", 's', &state) < 0 || !streq(state, "active") ||
	    get(host, unit, "Unit", "ActiveEnterTimestampMonotonic", 't', &since_us) < 0)
		return false;
	*ret_ms = clock_now_ms() - MIN(clock_now_ms(), since_us / 1000);
	return true;
}

/* Returns whether one of the units has a job, and counts all the jobs that are running. */
static bool has_job(struct host *host, const char *const *units, unsigned *ret_running)
{
	CLEANUP(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
	const char *unit, *state;
	bool found = false;

	*ret_running = 0;
	if (connect_manager(host) < 0 ||
	    called(host, sd_bus_call_method(host->bus, SERVICE, MANAGER_PATH, SERVICE ".Manager", "ListJobs", NULL,
					    &reply, "")) < 0 ||
	    sd_bus_message_enter_container(reply, 'a', "(usssoo)") < 0)
		return false;
	while (sd_bus_message_read(reply, "(usssoo)", NULL, &unit, NULL, &state, NULL, NULL) > 0) {
		found |= str_matches(unit, units);
		*ret_running += streq(state, "running");
	}
	return found;
}

void systemd_await_jobs(struct host *host, const char *const *units, uint64_t deadline_ms)
{
	unsigned running, times_alone = 0;

	/* Look several times, since one look may fall between the end of a job and the start of the next. */
	while (times_alone < 5 && !interrupted() && clock_ms_until(deadline_ms) > 0 && has_job(host, units, &running)) {
		times_alone = running > 1 ? 0 : times_alone + 1;
		clock_sleep_ms(100);
	}
}

/* The signature says which arguments the method takes: "" none, "s" the unit, "ss" the unit and a job's mode. */
static int call_manager(struct host *host, const char *method, const char *signature, const char *unit)
{
	int r = connect_manager(host);

	if (r < 0)
		return r;
	return called(host, sd_bus_call_method(host->bus, SERVICE, MANAGER_PATH, SERVICE ".Manager", method, NULL, NULL,
					       signature, unit, "replace"));
}

int systemd_reload(struct host *host)
{
	return call_manager(host, "Reload", "", NULL);
}

int systemd_reset_failed(struct host *host, const char *unit)
{
	return call_manager(host, "ResetFailedUnit", "s", unit);
}

int systemd_set_running(struct host *host, const char *unit, bool running)
{
	return call_manager(host, running ? "StartUnit" : "StopUnit", "ss", unit);
}

const char *systemd_error(int error)
{
	return str_fmt("no answer from systemd (%s); try: systemctl is-system-running", errno_text(error));
}
