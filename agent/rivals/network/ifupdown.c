/* Debian's /etc/network/interfaces. */
#include "host/fs/fs.h"
#include "host/system/units.h"
#include "rivals/network/managers.h"

struct option {
	struct strv words; /* never empty */
	const char *who;
};

struct iface {
	const char *name, *family, *method;
	VEC(struct option) options;
};

struct reading {
	struct host *host;
	struct map seen; /* the files that have been read */
	bool starts_auto, starts_hotplug;
	struct strv automatic; /* the interfaces that a boot brings up */
	VEC(struct iface *) ifaces;
	bool is_ifupdown2;
};

static void read_file(struct reading *reading, const char *path, unsigned depth);

static void read_sources(struct reading *reading, const char *from, struct strv words, unsigned depth)
{
	for (size_t i = 1; i < words.n; i++) {
		const char *pattern = words.at[i][0] == '/' ? words.at[i] : path_join(path_dir(from), words.at[i]);
		bool is_directory = !streq(words.at[0], "source");
		struct strv paths = fs_glob(reading->host, is_directory ? path_join(pattern, "*") : pattern);

		strv_sort(paths);
		VEC_EACH(path, paths)
			if ((!is_directory || str_only(path_base(path), LETTERS DIGITS "_-")) &&
			    !fs_is_dir(reading->host, path))
				read_file(reading, path, depth + 1);
	}
}

static void read_file(struct reading *reading, const char *path, unsigned depth)
{
	struct conf_lines lines = { 0 };
	struct iface *iface = NULL;

	if (depth < 16 && map_add(&reading->seen, str_or(fs_realpath(reading->host, path), path)))
		private_file_read(reading->host, path, &lines);
	VEC_FOREACH(line, lines) {
		struct strv words =
			str_split(line->value ? str_fmt("%s=%s", line->key, line->value) : line->key, BLANKS);
		const char *first = words.n > 0 ? words.at[0] : "";

		if (streq(first, "iface") && words.n > 1) {
			iface = NEW_FROM(struct iface, words.at[1], words.n > 2 ? words.at[2] : "inet",
					 words.n > 3 ? words.at[3] : "static");
			VEC_PUSH(reading->ifaces, iface);
		} else if (str_in(first, WORDS("auto", "allow-auto", "allow-hotplug"))) {
			bool starts = streq(first, "allow-hotplug") ? reading->starts_hotplug : reading->starts_auto;

			for (size_t i = 1; starts && i < words.n; i++)
				VEC_PUSH(reading->automatic, words.at[i]);
		} else if (str_in(first, WORDS("source", "source-dir", "source-directory"))) {
			read_sources(reading, path, words, depth);
		} else if (streq(first, "mapping")) {
			iface = NULL;
		} else if (iface && words.n > 1) {
			VEC_PUSH(iface->options, { words, conf_place(line) });
		}
	}
}

static struct stanza *stanza_for(const char *name)
{
	struct stanza *stanza = NEW(struct stanza);

	stanza_require(stanza, PROPERTY_NAME, strv_from(WORDS(name)));
	return stanza;
}

/* For "link set [dev] NAME ... mtu N". Returns the name, or NULL. */
static const char *assign_ip(struct stanza *stanza, struct strv arguments, const char *who)
{
	const char *name = NULL;

	if (arguments.n < 5 || !str_after("link", arguments.at[0]) || !str_after("set", arguments.at[1]))
		return NULL;
	for (size_t i = 2; i < arguments.n; i++) {
		if (streq(arguments.at[i], "mtu") && i + 1 < arguments.n)
			stanza_assign(stanza, "mtu", NULL, arguments.at[++i], who);
		else if (streq(arguments.at[i - 1], "dev") || (!name && !str_in(arguments.at[i], WORDS("dev", "up"))))
			name = arguments.at[i];
	}
	return name;
}

/* Only plain calls of ip and ethtool are understood. They may be about another interface than the stanza's. */
static void read_commands(struct managers *managers, const struct iface *iface, const char *const *keys)
{
	VEC_FOREACH(option, iface->options) {
		const char *line = strv_join(option->words, " ") + strlen(option->words.at[0]);

		if (!str_in(option->words.at[0], keys))
			continue;
		VEC_EACH(command, str_split(line, ";&|")) {
			struct strv words = str_split(str_until(command, "#>"), BLANKS "\"'");
			struct stanza *stanza = NEW(struct stanza);
			const char *program = words.n > 0 ? path_base(words.at[0]) : "", *name = NULL;

			if (streq(program, "ip"))
				name = assign_ip(stanza, (struct strv){ words.at + 1, words.n - 1 }, option->who);
			else if (streq(program, "ethtool"))
				name = stanza_assign_ethtool(stanza, (struct strv){ words.at + 1, words.n - 1 },
							     option->who);
			if (!name)
				continue;
			name = str_in(name, WORDS("$IFACE", "${IFACE}")) ? iface->name : name;
			stanza_require(stanza, PROPERTY_NAME, strv_from(WORDS(name)));
			VEC_PUSH(managers->scripts, stanza);
		}
	}
}

static const char *type_of(const struct iface *iface)
{
	VEC_FOREACH(option, iface->options) {
		const char *key = str_replace_char(option->words.at[0], '_', '-');

		if (str_in(key, WORDS("bond-slaves", "slaves", "bridge-ports", "vlan-raw-device")))
			return streq(key, "slaves") ? "bond" : str_until(key, "-");
	}
	return streq(iface->method, "loopback") ? "loopback" : strchr(iface->name, '.') ? "vlan" : NULL;
}

static bool has_program(struct host *host, const char *name)
{
	return fs_exists(host, path_join("/usr/sbin", name)) || fs_exists(host, path_join("/sbin", name));
}

static struct stanza *read_options(const struct reading *reading, const struct iface *iface)
{
	/* The hook that comes with ethtool reads these. */
	static const char *const groups[][2] = {
		{ "hardware-dma-ring-", "rings" },
		{ "hardware-irq-coalesce-", "coalesce" },
		{ "ethernet-pause-", "pause" },
		{ "offload-", "offloads" },
	};
	struct stanza *stanza = stanza_for(iface->name);
	bool is_dhcp = streq(iface->method, "dhcp");

	stanza->type = type_of(iface);
	/* dhcpcd gives the server's MTU to its routes, and not to the interface. */
	stanza->takes_lease = is_dhcp && streq(iface->family, "inet") && has_program(reading->host, "dhclient");
	VEC_FOREACH(option, iface->options) {
		const char *key = str_replace_char(option->words.at[0], '_', '-'), *value = option->words.at[1];

		if (streq(key, "mtu") && (str_in(iface->method, WORDS("static", "manual")) || reading->is_ifupdown2))
			stanza_assign(stanza, "mtu", NULL, value, option->who);
		for (size_t i = 0; i < ELEMENTSOF(groups); i++)
			if (str_after(key, groups[i][0]) && fs_exists(reading->host, "/etc/network/if-up.d/ethtool"))
				stanza_assign(stanza, groups[i][1], str_after(key, groups[i][0]), value, option->who);
	}
	return stanza;
}

void ifupdown_read(struct managers *managers)
{
	struct reading reading = { managers->host };
	struct unit_file hotplug;
	bool keeps_others_off;

	if (!fs_exists(managers->host, "/etc/network/interfaces"))
		return;
	/* udev starts ifup@.service whether or not networking.service is enabled. */
	hotplug = unit_find(managers->host, "ifup@.service");
	reading.starts_hotplug = hotplug.path && !hotplug.masked;
	reading.starts_auto = unit_is_in_play(managers->host, "networking.service");
	reading.is_ifupdown2 = fs_exists(managers->host, "/usr/share/ifupdown2");
	keeps_others_off = nm_yields_to_ifupdown(managers);
	if (reading.starts_auto || reading.starts_hotplug || keeps_others_off)
		read_file(&reading, "/etc/network/interfaces", 0);
	VEC_EACH(iface, reading.ifaces) {
		if (keeps_others_off)
			VEC_PUSH(managers->unmanaged, stanza_for(iface->name));
		if (!strv_contains(reading.automatic, iface->name))
			continue;
		read_commands(managers, iface, WORDS("pre-up"));
		VEC_PUSH(managers->scripts, read_options(&reading, iface));
		read_commands(managers, iface, WORDS("up", "post-up"));
	}
}
