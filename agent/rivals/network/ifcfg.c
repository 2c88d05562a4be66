/* ifcfg files: SUSE's, which wicked reads, and RHEL's, which NetworkManager or the older network.service does. */
#include "host/fs/fs.h"
#include "host/system/units.h"
#include "rivals/network/managers.h"
#include "util/number.h"

/* The shell's variables, without their quotes and comments. */
static struct conf_lines read_variables(struct host *host, const char *path)
{
	struct conf_lines lines = { 0 };

	private_file_read(host, path, &lines);
	VEC_FOREACH(line, lines) {
		const char *value = str_or(line->value, "");

		line->key = str_trim(str_or(str_after(line->key, "export "), line->key));
		line->value = *value == '"' || *value == '\'' ? str_until(value + 1, str_slice(value, 1)) :
								str_until(value, BLANKS ";");
	}
	return lines;
}

static const char *variable(struct conf_lines lines, const char *name)
{
	const struct conf_line *line = conf_last(lines, "", name);

	return line && *line->value ? line->value : NULL;
}

static bool is_on(struct conf_lines lines, const char *name, bool fallback)
{
	return boolean_or(variable(lines, name), fallback);
}

/* Reads the ifcfg files in the folder, skipping backups. Each is named after its interface. */
static struct documents files_in(struct host *host, const char *dir)
{
	struct documents files = { 0 };

	VEC_EACH(name, fs_list_cached(host, dir))
		if (str_after(name, "ifcfg-") && !streq(name, "ifcfg-lo") &&
		    !str_matches(name,
				 WORDS("*~", "*.bak", "*.old", "*.orig", "*.rej", "*.rpm*", "*.aug*", "*.scpmbackup")))
			VEC_PUSH(files, { str_after(name, "ifcfg-"), read_variables(host, path_join(dir, name)) });
	return files;
}

/* SUSE may have several variables for ethtool, which differ by a suffix. RHEL puts ";" between its calls. */
static struct stanza *stanza_of(struct conf_lines lines, const char *name, const char *ethtool_variable)
{
	const struct conf_line *mtu = conf_last(lines, "", "MTU");
	struct stanza *stanza = NEW(struct stanza);

	stanza_require(stanza, PROPERTY_NAME, str_split(name, ""));
	if (mtu)
		stanza_assign(stanza, "mtu", NULL, mtu->value, conf_place(mtu));
	VEC_FOREACH(line, lines)
		if (str_after(line->key, ethtool_variable) && line == conf_last(lines, "", line->key))
			VEC_EACH(call, str_split(line->value, ";"))
				stanza_assign_ethtool(stanza, str_split(call, BLANKS), conf_place(line));

	if (is_on(lines, "BONDING_MASTER", false) || variable(lines, "BONDING_OPTS"))
		stanza->type = "bond";
	else if (is_on(lines, "VLAN", false) || variable(lines, "ETHERDEVICE"))
		stanza->type = "vlan";
	else if (variable(lines, "TYPE"))
		stanza->type = str_lower(variable(lines, "TYPE"));
	else if (variable(lines, "BRIDGE_PORTS"))
		stanza->type = "bridge";
	return stanza;
}

static void read_suse(struct managers *managers)
{
	struct documents files = files_in(managers->host, "/etc/sysconfig/network");

	if (files.n == 0 || !unit_is_in_play(managers->host, "wicked.service"))
		return;
	VEC_FOREACH(file, files)
		if (!str_in(str_or(variable(file->lines, "STARTMODE"), "manual"), WORDS("manual", "off")))
			VEC_PUSH(managers->scripts, stanza_of(file->lines, file->name, "ETHTOOL_OPTIONS"));
}

static struct stanza *rhel_stanza(const struct document *file)
{
	const char *name = variable(file->lines, "DEVICE"), *parent = variable(file->lines, "PHYSDEV");
	struct stanza *stanza;

	if (!name && parent)
		name = str_fmt("%s.%s", parent, str_or(variable(file->lines, "VLAN_ID"), "*"));
	stanza = stanza_of(file->lines, name, "ETHTOOL_OPTS");
	stanza->id = str_or(variable(file->lines, "UUID"), file->name);
	stanza->priority = strtol(str_or(variable(file->lines, "AUTOCONNECT_PRIORITY"), "0"), NULL, 10);
	stanza->takes_lease = streq(variable(file->lines, "BOOTPROTO"), "dhcp");
	if (!stanza->type || str_in(stanza->type, WORDS("ethernet", "infiniband")))
		stanza_require(stanza, PROPERTY_PERMANENT_ADDRESS, str_split(variable(file->lines, "HWADDR"), ""));
	if (!name)
		stanza_require(stanza, PROPERTY_TYPE, strv_from(WORDS(str_or(stanza->type, "ethernet"))));
	return stanza;
}

/* network.service is a SysV script, so its link in rc3.d tells whether it starts. */
static void read_rhel(struct managers *managers)
{
	struct host *host = managers->host;
	struct documents files = files_in(host, "/etc/sysconfig/network-scripts");
	bool by_plugin, by_script;

	if (files.n == 0)
		return;
	by_plugin = nm_has_plugin(managers, "ifcfg-rh", true) &&
		    fs_glob(host, "/usr/lib*/NetworkManager/*/libnm-settings-plugin-ifcfg-rh.so").n > 0;
	by_script = fs_glob(host, "/etc/rc.d/rc3.d/S??network").n > 0;
	VEC_FOREACH(file, files) {
		bool is_controlled = is_on(file->lines, "NM_CONTROLLED", true),
		     starts = is_on(file->lines, "ONBOOT", true);
		struct stanza *stanza = rhel_stanza(file);
		bool names_interface = variable(file->lines, "DEVICE") || variable(file->lines, "HWADDR");

		if (by_plugin && !is_controlled && names_interface)
			VEC_PUSH(managers->unmanaged, stanza);
		if (starts && by_plugin && is_controlled)
			VEC_PUSH(managers->profiles, stanza);
		else if (starts && by_script && names_interface)
			VEC_PUSH(managers->scripts, stanza);
	}
}

void ifcfg_read(struct managers *managers)
{
	read_suse(managers);
	read_rhel(managers);
}
