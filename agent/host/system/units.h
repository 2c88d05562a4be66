/* systemd units as their files describe them, without asking systemd. */
#pragma once

#include "host/fs/conf.h"

#define BOOT_UNIT "hosttune.service"
#define NICS_UNIT "hosttune-nics.service"
#define UNITS_ETC_DIR "/etc/systemd/system"
#define BOOT_LINK UNITS_ETC_DIR "/multi-user.target.wants/" BOOT_UNIT
#define BOOT_PRESET "/etc/systemd/system-preset/50-hosttune-enabled.preset"
#define PRESET_ADVICE "put 'enable " BOOT_UNIT "' above that line"
#define CONFIRM_UNIT "hosttune-confirm.service"
#define CONFIRM_LINK UNITS_ETC_DIR "/multi-user.target.wants/" CONFIRM_UNIT

struct unit_file {
	const char *path; /* NULL if it is not installed */
	const char *name; /* its own name, where the one asked for is an alias */
	bool masked;
};

/* "slurmd" as "slurmd.service", or NULL if it cannot be a unit's name. */
const char *unit_name_parse(const char *text);

/* The directories of the load path that exist, strongest first. */
struct strv unit_dirs(struct host *host);
struct unit_file unit_find(struct host *host, const char *unit);
/* Returns the lines of the unit's file and of its drop-ins, weakest first. */
struct conf_lines unit_read(struct host *host, const char *unit, struct unit_file file);
/* Returns the links in .wants and .requires folders through which other units pull this one in. */
struct strv unit_links(struct host *host, const char *unit);
/* Returns the line of a preset by which `systemctl preset-all` would disable the unit, or NULL. */
const struct conf_line *unit_disabling_preset(struct host *host, const char *unit);
/* Whether the unit is running, as the links that systemd keeps under /run tell. */
bool unit_is_running(struct host *host, const char *unit);
/* Whether it is running, or will be started at boot. */
bool unit_is_in_play(struct host *host, const char *unit);
