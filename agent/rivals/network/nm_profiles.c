/* NetworkManager's profiles, in the order in which it would pick one for an interface at boot. */
#include "host/fs/fs.h"
#include "rivals/network/managers.h"
#include "util/number.h"

#define ETC_DIR "/etc/NetworkManager/system-connections"
#define RUN_DIR "/run/NetworkManager/system-connections"
#define LIB_DIR "/usr/lib/NetworkManager/system-connections"
#define DEVICES_DIR "/run/NetworkManager/devices"

static const char *value_in(struct conf_lines lines, const char *section, const char *key)
{
	const struct conf_line *line = conf_last(lines, section, key);

	return line && *line->value ? line->value : NULL;
}

static const char *type_of(struct conf_lines lines)
{
	const char *type = value_in(lines, "connection", "type");

	VEC_FOREACH(line, lines)
		if (!type && str_in(line->section, WORDS("infiniband", "vlan", "bond", "bridge", "team")))
			type = line->section;
	return str_or(type, "ethernet");
}

/* A VLAN or a partition without a name of its own is named after its parent. */
static const char *name_of(struct conf_lines lines, const char *type)
{
	const char *name = value_in(lines, "connection", "interface-name"), *parent = value_in(lines, type, "parent");

	if (name || !parent)
		return name;
	if (streq(type, "infiniband"))
		return str_fmt("%s.%04x", parent, (unsigned)number_or(value_in(lines, type, "p-key"), 0));
	return str_fmt("%s.%s", parent, str_or(value_in(lines, type, "id"), "0"));
}

/* A glob that starts with "&" must match, and one that starts with "!" must not. Of the others, at least one must. */
static void require_list(struct stanza *stanza, enum property property, const char *list)
{
	struct strv optional = { 0 };

	VEC_EACH(glob, str_split(list, ";")) {
		if (glob[0] == '&')
			stanza_require(stanza, property, strv_from(WORDS(glob + 1)));
		else
			VEC_PUSH(optional, glob + (glob[0] == '|'));
	}
	stanza_require(stanza, property, optional);
}

/* The index of the interface on which the profile is active, or NULL. */
static const char *active_on(struct host *host, const char *uuid)
{
	VEC_EACH(index, fs_list_cached(host, DEVICES_DIR)) {
		struct conf_lines lines = { 0 };

		private_file_read(host, path_join(DEVICES_DIR, index), &lines);
		if (streq(value_in(lines, "device", "connection-uuid"), uuid))
			return index;
	}
	return NULL;
}

static void read_conditions(struct host *host, struct stanza *stanza, struct conf_lines lines)
{
	const char *name = name_of(lines, stanza->type), *address = value_in(lines, stanza->type, "mac-address");
	bool is_port = str_in(stanza->type, WORDS("ethernet", "infiniband"));

	stanza_require(stanza, PROPERTY_TYPE, strv_from(WORDS(stanza->type)));
	stanza_require(stanza, PROPERTY_NAME, str_split(name, ""));
	require_list(stanza, PROPERTY_NAME, value_in(lines, "match", "interface-name"));
	require_list(stanza, PROPERTY_DRIVER, value_in(lines, "match", "driver"));
	require_list(stanza, PROPERTY_PATH, value_in(lines, "match", "path"));
	require_list(stanza, PROPERTY_OTHER, value_in(lines, "match", "kernel-command-line"));
	if (!is_port)
		return;
	stanza_require(stanza, PROPERTY_PERMANENT_ADDRESS, str_split(address, ""));
	if (name || address)
		return;
	stanza_require(stanza, PROPERTY_KIND, strv_from(WORDS("!*")));
	/* Such a profile fits many interfaces, but is active on only one at a time. */
	if (!str_in(value_in(lines, "connection", "multi-connect"), WORDS("3", "multiple")))
		stanza_require(stanza, PROPERTY_INDEX, str_split(active_on(host, stanza->id), ""));
}

static void read_assignments(struct stanza *stanza, struct conf_lines lines)
{
	static const char *const groups[][2] = {
		{ "ring-", "rings" },  { "channels-", "channels" }, { "coalesce-", "coalesce" },
		{ "pause-", "pause" }, { "feature-", "offloads" },
	};
	const struct conf_line *mtu =
		conf_last(lines, streq(stanza->type, "infiniband") ? "infiniband" : "ethernet", "mtu");

	if (mtu)
		stanza_assign(stanza, "mtu", NULL, mtu->value, conf_place(mtu));
	VEC_FOREACH(line, lines)
		for (size_t i = 0; i < ELEMENTSOF(groups) && streq(line->section, "ethtool"); i++)
			if (str_after(line->key, groups[i][0]))
				stanza_assign(stanza, groups[i][1], str_after(line->key, groups[i][0]), line->value,
					      conf_place(line));
}

/* Of the profiles with one UUID, the first that is added counts. */
static void add_profile(struct managers *managers, struct map *uuids, struct document *profile)
{
	struct conf_lines lines = profile->lines;
	struct stanza *stanza = NEW(struct stanza);
	bool autoconnects = boolean_or(value_in(lines, "connection", "autoconnect"), true);

	VEC_FOREACH(line, lines) {
		line->section = streq(line->section, "802-3-ethernet") ? "ethernet" : line->section;
		line->value = streq(line->value, "802-3-ethernet") ? "ethernet" : line->value;
	}
	stanza->id = str_or(value_in(lines, "connection", "uuid"), profile->name);
	/* A profile with permissions waits until its user logs in. */
	if (lines.n == 0 || !map_add(uuids, stanza->id) || !autoconnects ||
	    value_in(lines, "connection", "permissions"))
		return;
	stanza->type = type_of(lines);
	stanza->priority = strtol(str_or(value_in(lines, "connection", "autoconnect-priority"), "0"), NULL, 10);
	stanza->takes_lease = streq(str_or(value_in(lines, "ipv4", "method"), "auto"), "auto");
	read_conditions(managers->host, stanza, lines);
	read_assignments(stanza, lines);
	VEC_PUSH(managers->profiles, stanza);
}

/* Only in /etc may a profile lack .nmconnection. There, a suffix of six letters or digits marks a temporary file. */
static bool is_profiles_name(const char *dir, const char *name)
{
	const char *suffix = str_or(strrchr(name, '.'), "");

	if (name[0] == '.' || !streq(dir, ETC_DIR))
		return name[0] != '.' && streq(suffix, ".nmconnection");
	return !str_ends_with(name, "~") && !str_in_any_case(suffix, WORDS(".pem", ".der")) &&
	       !(strlen(suffix) == 7 && str_only(suffix + 1, LETTERS DIGITS));
}

struct file {
	const char *path;
	struct stat stat;
};

static int compare_ages(const void *a, const void *b)
{
	const struct file *first = a, *second = b;

	return COMPARE(second->stat.st_mtime, first->stat.st_mtime) ?: strcmp(first->path, second->path);
}

/* Returns false if a profile cannot be read. NetworkManager ignores a file that anyone but root can read or write. */
static bool read_dir(struct managers *managers, struct map *uuids, const char *dir)
{
	struct host *host = managers->host;
	VEC(struct file) files = { 0 };

	VEC_EACH(name, fs_list_cached(host, dir)) {
		struct file file = { path_join(dir, name) };

		if (!is_profiles_name(dir, name) ||
		    (managers->netplan.is_known && str_after(file.path, RUN_DIR "/netplan-")) ||
		    !fs_check(host, file.path, fs_stat(host, file.path, &file.stat)))
			continue;
		if (S_ISREG(file.stat.st_mode) && !(file.stat.st_mode & 077) &&
		    (file.stat.st_uid == 0 || !host_has(host, HAS_OUR_ROOT)))
			VEC_PUSH(files, file);
	}
	VEC_SORT(files, compare_ages);
	VEC_FOREACH(file, files) {
		struct document profile = { file->path };

		if (!private_file_read(host, file->path, &profile.lines))
			return false;
		add_profile(managers, uuids, &profile);
	}
	return true;
}

/* UUID.nmmeta, as a link to /dev/null, hides a profile that has been deleted. */
static void read_tombstones(struct host *host, struct map *uuids)
{
	FOREACH_WORD(dir, WORDS(RUN_DIR, ETC_DIR))
		VEC_EACH(name, fs_list_cached(host, dir))
			if (str_ends_with(name, ".nmmeta") && streq(fs_link(host, path_join(dir, name)), "/dev/null"))
				map_add(uuids, str_until(name, "."));
}

static int compare_precedence(const void *a, const void *b)
{
	const struct stanza *first = *(const struct stanza *const *)a, *second = *(const struct stanza *const *)b;

	if (first->priority != second->priority)
		return COMPARE(second->priority, first->priority);
	return COMPARE(second->last_used, first->last_used) ?: strcmp(first->id, second->id);
}

void nm_profiles_read(struct managers *managers)
{
	struct stanzas from_ifcfg = managers->profiles;
	struct conf_lines times = { 0 };
	struct map uuids = { 0 };

	if (!managers->has_network_manager)
		return;
	managers->profiles = (struct stanzas){ 0 };
	read_tombstones(managers->host, &uuids);
	VEC_FOREACH(profile, managers->netplan.profiles)
		add_profile(managers, &uuids, profile);
	FOREACH_WORD(dir, WORDS(RUN_DIR, ETC_DIR, LIB_DIR)) {
		if (read_dir(managers, &uuids, dir))
			continue;
		/* With one profile unread, it is not known which NetworkManager picks, so none counts. */
		managers->has_network_manager = false;
		return;
	}
	VEC_EACH(stanza, from_ifcfg)
		if (map_add(&uuids, stanza->id))
			VEC_PUSH(managers->profiles, stanza);

	if (managers->profiles.n > 1 && host_has(managers->host, HAS_BOOTED))
		conf_parse(str_or(fs_try_line(managers->host, "/var/lib/NetworkManager/timestamps"), ""), "", &times);
	VEC_EACH(stanza, managers->profiles)
		stanza->last_used = number_or(value_in(times, "timestamps", stanza->id), 0);
	VEC_SORT(managers->profiles, compare_precedence);
}
