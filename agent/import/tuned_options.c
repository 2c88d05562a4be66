/* What each of TuneD's options means in a profile. */
#include <fnmatch.h>
#include <inttypes.h>

#include "host/boot/cmdline.h"
#include "host/cpu/cpus.h"
#include "import/tuned_reader.h"
#include "profile/writer.h"
#include "resources/file/paths.h"
#include "settings/setting.h"
#include "settings/system/kernel_files.h"
#include "util/number.h"

/*
 * A transfer is an option on its way into the draft. The functions that take one return why the option is lost, or
 * NULL.
 */
struct transfer {
	struct tuned *tuned;
	const struct tuned_unit *unit;
	struct origin origin;
	const char *key, *value;
	const char *where; /* the rule's "where", or the key of the typed setting */
};

static const char *transfer_put(const struct transfer *transfer, const char *const *path, const char *value)
{
	return tuned_put(transfer->tuned, transfer->origin, path, value);
}

bool tuned_option_is_control(const char *key)
{
	return str_in(key, WORDS("type", "priority", "enabled", "devices", "devices_udev_regex", "uname_regex",
				 "cpuinfo_regex", "prepend"));
}

static const char *alternatives(const char *value)
{
	struct strv words = str_split(value, "|");

	for (size_t i = 0; i < words.n; i++)
		words.at[i] = yaml_string(str_trim(words.at[i]));
	return str_fmt("one_of: [%s]", strv_join(words, ", "));
}

/* ">N" is a floor, and "<N" a ceiling. */
static const char *bounded(const char *value)
{
	const char *bound = str_trim(value + strspn(value, "<>="));

	if ((value[0] != '<' && value[0] != '>') || !str_only(bound, DIGITS "- \t"))
		return str_fmt("value: %s", yaml_string(str_replace_char(value, '\t', ' ')));
	return str_fmt("%s: %s", value[0] == '>' ? "min" : "max", yaml_string(str_replace_char(bound, '\t', ' ')));
}

/*
 * TuneD and sysctl skip a file that the host lacks, so the entry gets required: false. A file that has a typed setting
 * is imported as that setting.
 */
static const char *put_file(const struct transfer *transfer, const char *path, const char *form)
{
	const char *optional = str_fmt("{%s, required: false}", form);

	VEC_EACH(key, transfer->tuned->draft->keys)
		if (setting_of(key)->expand == expand_file && streq(setting_of(key)->path, path) &&
		    !transfer_put(transfer, strv_words(str_split(key->pattern, ".")), optional))
			return NULL;
	return transfer_put(transfer,
			    str_after(path, SYSCTL_DIR "/") ? WORDS("sysctl", sysctl_key(path)) : WORDS("sysfs", path),
			    optional);
}

static const char *to_typed(const struct transfer *transfer)
{
	return transfer_put(transfer, strv_words(str_split(transfer->where, ".")),
			    str_fmt("{%s}", alternatives(transfer->value)));
}

static const char *to_file(const struct transfer *transfer)
{
	return put_file(transfer, transfer->where,
			strchr(transfer->value, '|') ? alternatives(transfer->value) : bounded(transfer->value));
}

static const char *to_sysfs(const struct transfer *transfer)
{
	return put_file(transfer, transfer->key, bounded(transfer->value));
}

/* Spells out the octal that the kernel would have read, and drops a comment that it would have stopped at. */
static const char *plain_numbers(const char *value)
{
	struct strv tokens = str_split(str_until(value, ";"), BLANKS);

	for (size_t i = 0; i < tokens.n; i++) {
		if (!str_only(tokens.at[i], DIGITS "-"))
			return value;
		if (tokens.at[i][0] == '0' && str_only(tokens.at[i], "01234567"))
			tokens.at[i] = number_format(strtoull(tokens.at[i], NULL, 8));
	}
	return tokens.n ? strv_join(tokens, " ") : value;
}

static const char *path_of_key(const char *key)
{
	key += key[0] == '-';
	return sysctl_path(key + (key[0] == '/' && !str_after(key, SYSCTL_DIR)));
}

/*
 * In sysctl.d, "-key" keeps globs off that key. An assignment to the key has the same effect, so an existing one is
 * kept.
 */
static const char *to_exclusion(const struct transfer *transfer)
{
	const char *path = path_of_key(transfer->key);

	if (!path || strstr(path, "${"))
		return "that is not a sysctl key";
	VEC_EACH(entry, transfer->tuned->draft->entries)
		if (entry->key && streq(entry->name, path))
			return NULL;
	return transfer_put(transfer, WORDS("sysctl", sysctl_key(path)), "{exclude: true}");
}

static const char *to_sysctl(const struct transfer *transfer)
{
	const char *path = path_of_key(transfer->key);

	if (!path)
		return "that is not a sysctl key";
	return put_file(transfer, path,
			bounded(strstr(path, "cpu") && strchr(transfer->value, ',') ? transfer->value :
										      plain_numbers(transfer->value)));
}

/* "40%" under a key for bytes means its partner, the ratio. */
static const char *to_dirty(const struct transfer *transfer)
{
	const char *stem = str_slice(transfer->key, (size_t)(strrchr(transfer->key, '_') - transfer->key));
	bool ratio = str_ends_with(transfer->value, "%") || str_ends_with(transfer->key, "_ratio");

	return put_file(transfer, str_fmt(SYSCTL_DIR "/vm/%s_%s", stem, ratio ? "ratio" : "bytes"),
			bounded(str_trim(str_until(transfer->value, "%"))));
}

static const char *to_no_turbo(const struct transfer *transfer)
{
	bool off;

	return boolean_parse(transfer->value, &off) ?
		       transfer_put(transfer, WORDS("cpu", "boost"), off ? "false" : "true") :
		       "it is not 0 or 1";
}

/* TuneD allows blanks around a number, but not before "cstate" or around a name. */
static bool is_latency_for_tuned(const char *text)
{
	const char *id = str_or(str_after(text, "cstate.id:"), str_after(text, "cstate.id_no_zero:"));
	const char *name = str_or(str_after(text, "cstate.name:"), str_after(text, "cstate.name_no_zero:"));
	const char *number = str_trim(str_or(id, text));

	if (name)
		return *name && streq(name, str_trim(name));
	number += *number == '+';
	return *number && str_only(number, DIGITS);
}

/*
 * C-states are kept by name or number, since their latencies differ from host to host. "None" ends the list of choices,
 * as a number does.
 */
static const char *to_latency(const struct transfer *transfer)
{
	struct strv kept = { 0 };
	const char *cause = NULL;

	VEC_EACH(choice, str_split(transfer->value, "|")) {
		if (str_in(choice, WORDS("none", "None")))
			break;
		if (!is_latency_for_tuned(choice)) {
			cause = str_also(cause,
					 str_fmt("TuneD takes no latency from '%s', so that is left out", choice));
			continue;
		}
		VEC_PUSH(kept, choice);
		if (!str_after(choice, "cstate."))
			break;
	}
	if (kept.n == 0)
		return cause;
	return str_also(transfer_put(transfer, WORDS("cpu", "max_idle_latency_us"), yaml_string(strv_join(kept, "|"))),
			cause);
}

/* The file takes names, but reads back as a number. */
static const char *to_bias(const struct transfer *transfer)
{
	const char *first = str_trim(str_until(transfer->value, "|"));

	/* TuneD has two names of its own. */
	if (streq(first, "default"))
		first = "normal";
	else if (streq(first, "powersave"))
		first = "power";
	first = str_or(cpus_bias_number(first), first);
	return number_or(first, 16) < 16 ? put_file(transfer, transfer->where, bounded(first)) :
					   "that is not a known bias";
}

/* Without a list, TuneD takes the disks on SCSI, virtio, Xen, NVMe and MMC. */
static const char *to_disks(const struct transfer *transfer)
{
	const char *listed = tuned_devices(transfer->tuned, transfer->unit), *cause = NULL;

	VEC_EACH(disk, str_split(listed ? listed : "sd*, nvme*, vd*, xvd*, mmcblk*", ", "))
		cause = str_or(cause, put_file(transfer, str_fmt("/sys/block/%s/queue/%s", disk, transfer->where),
					       bounded(transfer->value)));
	return cause;
}

/* The value is in KiB or, if written like "8192 s", in sectors. */
static const char *to_read_ahead(const struct transfer *transfer)
{
	size_t sign = strspn(transfer->value, "<>= ");
	struct strv words = str_split(transfer->value + sign, BLANKS);
	struct transfer in_kib = *transfer;
	uint64_t number;

	if (words.n == 0 || !number_parse(words.at[0], &number))
		return "it is not a number";
	in_kib.value = str_fmt("%s%" PRIu64, str_slice(transfer->value, sign),
			       words.n > 1 && words.at[1][0] == 's' ? number / 2 : number);
	return to_disks(&in_kib);
}

/*
 * The value looks like "+r name=value name". "+r" asks for the module to be loaded, and a name alone turns a switch on.
 */
static const char *to_module(const struct transfer *transfer)
{
	const char *parameters = str_after(transfer->value, "+r");
	const char *cause = parameters ? transfer_put(transfer, WORDS("modules", transfer->key),
						      "{value: loaded, required: false}") :
					 NULL;

	VEC_EACH(word, cmdline_words(cause ? "" : str_or(parameters, transfer->value))) {
		const char *value = strv_join(str_split(str_or(cmdline_value(word), "1"), "\""), "");

		cause = str_also(cause,
				 transfer_put(transfer,
					      WORDS("boot", "module_options", transfer->key, str_until(word, "=")),
					      yaml_string(value)));
	}
	return cause;
}

/* Without a list, TuneD takes every interface that is not virtual. */
static const char *put_for_interfaces(const struct transfer *transfer, const char *member, const char *value)
{
	const char *listed = tuned_devices(transfer->tuned, transfer->unit), *cause = NULL;

	VEC_EACH(name, str_split(str_or(listed, "*"), ", "))
		cause = str_or(cause,
			       transfer_put(transfer,
					    WORDS("devices", streq(name, "*") ? "nic" : str_fmt("netdev=%s", name),
						  transfer->where, member),
					    str_fmt("{value: %s, required: false}", yaml_string(value))));
	return cause;
}

/*
 * Every option but mtu is a list such as "rx 1024 tx 512", whose words may also be separated by colons, commas or
 * semicolons.
 */
static const char *to_interfaces(const struct transfer *transfer)
{
	struct strv words = str_split(transfer->value, BLANKS ":;,");
	const char *cause = NULL;

	if (streq(transfer->where, "mtu"))
		return put_for_interfaces(transfer, NULL, transfer->value);
	if (words.n == 0 || words.n % 2 != 0)
		return "it is not a list of names and values";
	for (size_t i = 0; i < words.n; i += 2)
		cause = str_also(cause, put_for_interfaces(transfer, words.at[i], words.at[i + 1]));
	return cause;
}

static const char *to_cmdline(const struct transfer *transfer)
{
	return tuned_cmdline_edit(transfer->tuned, transfer->origin, transfer->value);
}

/* The options that cannot be imported just by the TuneD name in a setting's row. */
static const struct rule {
	const char *type, *key; /* the key is a glob */
	const char *(*transfer)(const struct transfer *transfer);
	const char *where; /* or, without a function, why the option is refused */
} rules[] = {
	{ "cpu", "no_turbo", to_no_turbo, NULL },
	{ "cpu", "force_latency", to_latency, NULL },
	{ "cpu", "energy_perf_bias", to_bias, CPU_DIR "/cpu[0-9]*/power/energy_perf_bias" },
	{ "cpu", "min_perf_pct", to_file, CPU_DIR "/intel_pstate/min_perf_pct" },
	{ "cpu", "max_perf_pct", to_file, CPU_DIR "/intel_pstate/max_perf_pct" },

	{ "vm", "dirty_*bytes", to_dirty, NULL },
	{ "vm", "dirty_*ratio", to_dirty, NULL },
	{ "acpi", "platform_profile", to_file, "/sys/firmware/acpi/platform_profile" },
	{ "selinux", "avc_cache_threshold", to_file, "/sys/fs/selinux/avc/cache_threshold" },
	{ "net", "nf_conntrack_hashsize", to_file, "/sys/module/nf_conntrack/parameters/hashsize" },
	{ "net", "features", to_interfaces, "offloads" },
	{ "net", "ring", to_interfaces, "rings" },
	{ "net", "channels", to_interfaces, "channels" },
	{ "net", "coalesce", to_interfaces, "coalesce" },
	{ "net", "pause", to_interfaces, "pause" },
	{ "net", "mtu", to_interfaces, "mtu" },
	{ "scsi_host", "alpm", to_file, "/sys/class/scsi_host/*/link_power_management_policy" },
	{ "sysctl", "*", to_sysctl, NULL },
	{ "sysfs", "*", to_sysfs, NULL },
	{ "modules", "*", to_module, NULL },
	{ "bootloader", "cmdline*", to_cmdline, NULL },
	{ "bootloader", "*", NULL, "of the boot loader's settings, hosttune writes only the kernel's arguments" },
	{ "*", "script*", NULL, "scripts are not run; declare what this one sets" },
	{ "disk", "readahead", to_read_ahead, "read_ahead_kb" },
	{ "disk", "elevator", to_disks, "scheduler" },
};

static const struct rule *find_rule(const char *type, const char *key)
{
	for (const struct rule *rule = rules; rule < rules + ELEMENTSOF(rules); rule++)
		if (fnmatch(rule->type, type, 0) == 0 && fnmatch(rule->key, key, 0) == 0)
			return rule;
	return NULL;
}

static const char *import_option(struct tuned *tuned, const struct tuned_unit *unit, const char *type,
				 const struct tuned_option *option)
{
	struct transfer transfer = { tuned, unit, option->origin, tuned_expand(tuned, option->key),
				     tuned_expand(tuned, str_or(option->value, "")) };
	const struct setting *typed = setting_from_tuned(type, option->key);
	const struct rule *rule = find_rule(type, option->key);

	if (!option->value && streq(type, "sysctl") && transfer.key[0] == '-')
		return to_exclusion(&transfer);
	if (!option->value)
		return "it is not an assignment";
	if (!rule && !typed)
		return str_fmt("hosttune has no counterpart to this option of [%s]", type);
	if (rule && !rule->transfer)
		return rule->where;
	if ((strstr(transfer.value, "${") || strstr(transfer.key, "${")) && !(rule && rule->transfer == to_cmdline))
		return ON_THE_HOST;
	transfer.where = typed ? typed->key.pattern : rule->where;
	return rule ? rule->transfer(&transfer) : to_typed(&transfer);
}

void tuned_import_options(struct tuned *tuned, const struct tuned_unit *unit, const char *type)
{
	/* Any plug-in but these does something even if its section is empty. */
	if (unit->options.n == 0 &&
	    !str_in(type, WORDS("cpu", "vm", "disk", "net", "sysctl", "sysfs", "modules", "bootloader")))
		tuned_lose(tuned, unit->origin, "hosttune has no counterpart to this plug-in");

	VEC_EACH(option, unit->options)
		if (!tuned_option_is_control(option->key))
			tuned_lose(tuned, option->origin, import_option(tuned, unit, type, option));
	tuned_cmdline_finish(tuned);
}
