/* The patterns match the messages of Linux 5.15 to 6.18, and of AMD's own build of amdgpu. */
#include "host/pci/driver_log.h"
#include "host/pci/pci.h"

/* A reset of eight linked GPUs takes seconds. The margin is for the log's clock, which NTP does not correct. */
#define LONGEST_RESET_US ((uint64_t)5 * 60 * 1000 * 1000)

enum meaning {
	NOTE,        /* a warning */
	RESETTING,   /* a fault, if no recovery follows in time */
	STALLED,     /* a fault for LONGEST_RESET_US, and then a warning: its end is never logged */
	UNANSWERED,  /* a fault, until the answer or a recovery */
	FATAL,       /* a fault, until a recovery */
	WORN_OUT,    /* a fault, until the driver starts the device afresh */
	LATE_ANSWER, /* this and the next two end some of the above; see is_over() */
	RECOVERED,
	STARTED,
};

/*
 * A row's first pattern serves as its gist, so that pattern must match itself. Every pattern is matched against the
 * driver's text after without_prefixes().
 */
static const struct row {
	const char *driver;
	enum meaning meaning;
	const char *what;
	const char *const *patterns;
} rows[] = {
	{ DRIVER_AMDGPU, STARTED, NULL, WORDS("VRAM: *M 0x*") },
	/* "GPU reset succeeded, trying to resume" comes earlier, and resuming may yet fail. */
	{ DRIVER_AMDGPU, RECOVERED, "it was reset, and came back", WORDS("GPU reset(*) succeeded!*") },
	{ DRIVER_AMDGPU, RESETTING, "a reset has begun and never ended", WORDS("GPU reset begin!*") },
	{ DRIVER_AMDGPU, FATAL, "a reset has failed",
	  WORDS("GPU reset(*) failed*", "GPU reset end with ret = *", "GPU Recovery Failed: *",
		"ASIC reset failed with error*") },
	{ DRIVER_AMDGPU, FATAL, "it needs a reset that the driver will not make",
	  WORDS("GPU recovery disabled.*", "GPU jobs stop begin!*") },
	{ DRIVER_AMDGPU, FATAL, "it has stopped answering on the bus", WORDS("device lost from bus!*") },
	{ DRIVER_AMDGPU, FATAL, "the driver could not start it", WORDS("Fatal error during GPU init*") },
	{ DRIVER_AMDGPU, FATAL, "an uncorrectable hardware error",
	  WORDS("uncorrectable hardware error*detected!*", "[1-9]* uncorrectable hardware errors detected in*",
		"socket: *[0-9,] [1-9]* uncorrectable hardware errors detected in*") },
	{ DRIVER_AMDGPU, WORN_OUT, "it has too many bad pages, and is due for replacement",
	  WORDS("This GPU is in BAD status*", "Saved bad pages * reaches threshold value*",
		"RAS records:* exceed threshold:*") },
	{ DRIVER_AMDGPU, NOTE, "its bad pages are near the limit", WORDS("RAS records:* exceeds 90% of threshold*") },
	{ DRIVER_AMDGPU, NOTE, "a program's work timed out", WORDS("ring * timeout, *") },

	/* Every recovery logs the version on its way, and so does a reset of the firmware, which logs no success. */
	{ DRIVER_MLX5, STARTED, NULL, WORDS("firmware version: *") },
	{ DRIVER_MLX5, RECOVERED, "its driver has recovered it", WORDS("health recovery succeeded*") },
	{ DRIVER_MLX5, LATE_ANSWER, NULL, WORDS("Command completion arrived after timeout*") },
	{ DRIVER_MLX5, UNANSWERED, "its firmware did not answer a command",
	  WORDS("*(0x*) *timeout. Will cause a leak of a command resource*") },
	{ DRIVER_MLX5, FATAL, "a fatal error", WORDS("Fatal error * detected*") },
	{ DRIVER_MLX5, STALLED, "its firmware's heartbeat has stopped", WORDS("device's health compromised*") },
	{ DRIVER_MLX5, FATAL, "it has stopped answering on the bus", WORDS("PCI slot is unavailable*") },
	{ DRIVER_MLX5, FATAL, "its firmware did not start", WORDS("Firmware over * MS in * state, aborting*") },
	{ DRIVER_MLX5, FATAL, "a recovery has failed",
	  WORDS("health recovery failed*", "health recovery flow aborted*", "reset reload flow aborted*",
		"Driver is in error state. Unloading*", "mlx5_pci_resume * device Failed*") },
	{ DRIVER_MLX5, NOTE, "its firmware has reported an error",
	  WORDS("Health issue observed*severity(3)*", "Health issue observed*severity([0-2])*") },
	{ DRIVER_MLX5, NOTE, "it or a transceiver has been too hot",
	  WORDS("High temperature on sensors*", "Port module event*High Temperature*") },
};

/* Passes over "amdgpu: ", which some builds omit; "[drm] "; an event's "{7}"; and mlx5's "FUNCTION:7:(pid 0): ". */
static const char *without_prefixes(const char *text)
{
	for (;;) {
		const char *name_end = text + strspn(text, LETTERS DIGITS "_"), *rest = NULL;

		FOREACH_WORD(prefix, WORDS(" ", "amdgpu:", "[drm]", "*ERROR*"))
			rest = str_or(rest, str_after(text, prefix));
		if (*text == '{')
			rest = str_after(text + 1 + strspn(text + 1, DIGITS), "}");
		if (!rest && *name_end == ':' && str_after(name_end + 1 + strspn(name_end + 1, DIGITS), ":(pid "))
			rest = str_after(strchr(name_end, ')'), "):");
		if (!rest)
			return text;
		text = rest;
	}
}

static const char *driver_of(const char *text)
{
	if (str_after(text, DRIVER_AMDGPU " "))
		return DRIVER_AMDGPU;
	return str_after(text, DRIVER_MLX5 " ") ? DRIVER_MLX5 : NULL;
}

/* "DRIVER 0000:05:00.0: TEXT" */
static const struct row *parse_line(const char *line, const char **ret_address)
{
	const char *driver = driver_of(line), *name = driver ? line + strlen(driver) + 1 : "";
	const char *end = strstr(name, ": "), *text = end ? without_prefixes(end + 1) : NULL;
	struct pci_address address;

	for (const struct row *row = rows; text && row < rows + ELEMENTSOF(rows); row++) {
		if (!streq(row->driver, driver) || !str_matches(text, row->patterns))
			continue;
		if (!pci_address_parse(str_slice(name, (size_t)(end - name)), &address))
			return NULL;
		*ret_address = pci_address_format(address);
		return row;
	}
	return NULL;
}

bool driver_log_is_drivers(const char *text)
{
	return driver_of(text);
}

const char *driver_log_gist(const char *text)
{
	const char *address;
	const struct row *row = parse_line(text, &address);

	return row ? str_fmt("%s %s: %s", row->driver, address, row->patterns[0]) : NULL;
}

/* `later` has a bit for each enum meaning among the device's later messages. */
static bool is_over(enum meaning meaning, unsigned later)
{
	return later & 1U << STARTED || (meaning != WORN_OUT && later & 1U << RECOVERED) ||
	       (meaning == UNANSWERED && later & 1U << LATE_ANSWER);
}

static void take_line(struct driver_report *report, const struct row *row, unsigned later, bool is_recent)
{
	if (!row->what)
		return;
	if (row->meaning == NOTE || row->meaning == RECOVERED) {
		VEC_PUSH(report->notes, row->what);
	} else if (is_over(row->meaning, later) || (row->meaning == STALLED && !is_recent)) {
		if (row->meaning != RESETTING)
			VEC_PUSH(report->notes, str_fmt("earlier, %s", row->what));
	} else if (row->meaning != RESETTING) {
		report->fault = row->what;
		report->is_worn_out |= row->meaning == WORN_OUT;
	} else if (!report->fault) {
		report->is_resetting = is_recent;
		report->fault = is_recent ? NULL : row->what;
	}
}

/* This goes from the newest message to the oldest. */
struct driver_reports driver_log_reports(const struct kernel_log *log)
{
	struct driver_reports reports = { 0 };
	struct map devices = { 0 };
	struct device {
		struct driver_report report;
		unsigned later;
	};

	for (size_t i = log->messages.n; i-- > 0;) {
		const struct log_message *message = log->messages.at[i];
		const char *address;
		const struct row *row = parse_line(message->gist, &address);
		struct device *device;

		if (!row)
			continue;
		device = MAP_ENSURE(&devices, address, ((struct device){ { address, row->driver } }));
		if (!device->later)
			VEC_PUSH(reports, &device->report);
		take_line(&device->report, row, device->later,
			  log->now_us - MIN(log->now_us, message->time_us) < LONGEST_RESET_US);
		device->later |= 1U << row->meaning;
	}
	return reports;
}
