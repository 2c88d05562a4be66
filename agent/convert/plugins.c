#include "convert/plugins.h"

#include <fnmatch.h>

#include "host/cpus.h"
#include "profile/writer.h"
#include "resources/file.h"
#include "settings/kernel_files.h"
#include "settings/setting.h"
#include "util/number.h"

#define ON_THE_HOST "TuneD works this out on the host; write the value itself"

/* An option on its way into a draft. The functions that take one return why it is lost, or NULL. */
struct transfer {
	struct merge *draft;
	struct origin origin;
	const char *key, *value;
	const char *where; /* from the rule */
};

bool plugin_is_control(const char *key)
{
	return str_in(key, WORDS("type", "priority", "enabled", "devices", "devices_udev_regex", "uname_regex",
				 "cpuinfo_regex", "prepend"));
}

static const char *put(const struct transfer *transfer, const char *const *path, const char *value)
{
	const char *cause = NULL;
	struct entry *entry = draft_set(transfer->draft, path, value, &cause);

	if (entry)
		entry->origin = transfer->origin;
	return entry ? NULL : cause;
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

/* TuneD and sysctl pass over what a host lacks. A file that has a typed setting becomes that. */
static const char *put_file(const struct transfer *transfer, const char *path, const char *form)
{
	const char *optional = str_fmt("{%s, required: false}", form);

	VEC_EACH(key, transfer->draft->keys)
		if (setting_of(key)->expand == expand_file && streq(setting_of(key)->path, path) &&
		    !put(transfer, strv_words(str_split(key->pattern, ".")), optional))
			return NULL;
	return put(transfer, str_after(path, SYSCTL_DIR "/") ? WORDS("sysctl", sysctl_key(path)) : WORDS("sysfs", path),
		   optional);
}

static const char *to_typed(const struct transfer *transfer)
{
	return put(transfer, strv_words(str_split(transfer->where, ".")),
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

static const char *to_sysctl(const struct transfer *transfer)
{
	const char *key = transfer->key + (transfer->key[0] == '-'),
		   *path = sysctl_path(key + (key[0] == '/' && !str_after(key, SYSCTL_DIR)));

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

	return boolean_parse(transfer->value, &off) ? put(transfer, WORDS("cpu", "boost"), off ? "false" : "true") :
						      "it is not 0 or 1";
}

static const char *to_latency(const struct transfer *transfer)
{
	if (!str_only(transfer->value, DIGITS))
		return "it names a C-state, whose latency depends on the CPU; set cpu.max_idle_latency_us in "
		       "microseconds";
	return to_typed(transfer);
}

/* The file takes names, but reads back as a number. */
static const char *to_bias(const struct transfer *transfer)
{
	static const char *const names[][2] = {
		{ "performance", "0" }, { "balance-performance", "4" }, { "normal", "6" },
		{ "default", "6" },     { "balance-power", "8" },       { "power", "15" },
		{ "powersave", "15" },
	};
	const char *first = str_trim(str_until(transfer->value, "|"));

	for (size_t i = 0; i < ELEMENTSOF(names); i++)
		if (streq(first, names[i][0]))
			first = names[i][1];
	return number_or(first, 16) < 16 ? put_file(transfer, transfer->where, bounded(first)) :
					   "that is not a known bias";
}

static const char *to_module(const struct transfer *transfer)
{
	const char *parameters = str_after(transfer->value, "+r"), *cause = NULL;

	if (parameters)
		cause = put(transfer, WORDS("modules", transfer->key), "{value: loaded, required: false}");
	if (cause || (parameters && !*str_trim(parameters)))
		return cause;
	return parameters ? "the module is loaded, but its parameters belong in /etc/modprobe.d" :
			    "module parameters belong in /etc/modprobe.d";
}

static bool continues_phrase(const char *phrase, const char *argument)
{
	return (str_after(argument, "hugepages=") && strstr(phrase, "hugepagesz=") && !strstr(phrase, " hugepages=")) ||
	       (str_after(argument, "console=") && str_after(phrase, "console="));
}

/* Splits at blanks outside quotes and ${...}, and keeps together the arguments whose order matters. */
static struct strv phrases_of(const char *text)
{
	struct strv phrases = { 0 };

	for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
		const char *start = text, *argument;
		bool quoted = false;
		int depth = 0;

		for (; *text && (quoted || depth > 0 || !strchr(BLANKS, *text)); text++) {
			quoted ^= *text == '"';
			depth += (*text == '{') - (*text == '}');
		}
		argument = str_slice(start, (size_t)(text - start));
		if (phrases.n && continues_phrase(phrases.at[phrases.n - 1], argument))
			phrases.at[phrases.n - 1] = str_fmt("%s %s", phrases.at[phrases.n - 1], argument);
		else
			VEC_PUSH(phrases, argument);
	}
	return phrases;
}

static const char *remove_phrase(const struct transfer *transfer, const char *phrase)
{
	VEC_EACH(entry, transfer->draft->entries) {
		if (entry->key && streq(entry->setting, "cmdline") && streq(entry->name, phrase)) {
			entry->key = NULL;
			return NULL;
		}
	}
	return "a profile cannot ask for a boot argument to be absent";
}

static const char *to_cmdline(const struct transfer *transfer)
{
	bool removes = transfer->value[0] == '-';
	struct strv phrases = phrases_of(transfer->value + (removes || transfer->value[0] == '+')), lost = { 0 };

	VEC_EACH(phrase, phrases) {
		const char *cause = ON_THE_HOST;

		if (!strstr(phrase, "${"))
			cause = removes ? remove_phrase(transfer, phrase) :
					  put(transfer, WORDS("cmdline"), yaml_string(phrase));
		if (cause)
			strv_add_once(&lost, phrases.n > 1 && strstr(phrase, "${") ?
						     "the arguments with ${...} are left out, since " ON_THE_HOST :
						     cause);
	}
	return lost.n ? strv_join(lost, "; ") : NULL;
}

static const char *refused(const struct transfer *transfer)
{
	return transfer->where;
}

static const struct rule {
	const char *type, *key; /* the key is a glob */
	const char *(*transfer)(const struct transfer *transfer);
	const char *where;
} rules[] = {
	{ "cpu", "governor", to_typed, "cpu.governor" },
	{ "cpu", "energy_performance_preference", to_typed, "cpu.energy_preference" },
	{ "cpu", "boost", to_typed, "cpu.boost" },
	{ "cpu", "no_turbo", to_no_turbo, NULL },
	{ "cpu", "force_latency", to_latency, "cpu.max_idle_latency_us" },
	{ "cpu", "energy_perf_bias", to_bias, CPU_DIR "/cpu[0-9]*/power/energy_perf_bias" },
	{ "cpu", "min_perf_pct", to_file, CPU_DIR "/intel_pstate/min_perf_pct" },
	{ "cpu", "max_perf_pct", to_file, CPU_DIR "/intel_pstate/max_perf_pct" },
	{ "vm", "transparent_hugepage.defrag", to_typed, "memory.thp_defrag" },
	{ "vm", "transparent_hugepage", to_typed, "memory.thp" },
	{ "vm", "transparent_hugepages", to_typed, "memory.thp" },
	{ "vm", "dirty_*bytes", to_dirty, NULL },
	{ "vm", "dirty_*ratio", to_dirty, NULL },
	{ "acpi", "platform_profile", to_file, "/sys/firmware/acpi/platform_profile" },
	{ "selinux", "avc_cache_threshold", to_file, "/sys/fs/selinux/avc/cache_threshold" },
	{ "net", "nf_conntrack_hashsize", to_file, "/sys/module/nf_conntrack/parameters/hashsize" },
	{ "scsi_host", "alpm", to_file, "/sys/class/scsi_host/*/link_power_management_policy" },
	{ "sysctl", "*", to_sysctl, NULL },
	{ "sysfs", "*", to_sysfs, NULL },
	{ "modules", "*", to_module, NULL },
	{ "bootloader", "cmdline*", to_cmdline, NULL },
	{ "bootloader", "*", refused, "hosttune does not change the boot loader or the initrd" },
	{ "*", "script*", refused, "scripts are not run; declare what this one sets" },
	{ "disk", "readahead", refused,
	  "TuneD chooses the disks; name yours under sysfs, as /sys/block/nvme*/queue/read_ahead_kb" },
	{ "disk", "elevator", refused,
	  "TuneD chooses the disks; name yours under sysfs, as /sys/block/nvme*/queue/scheduler" },
};

static const char *import_option(struct tuned *tuned, const char *type, const struct tuned_option *option,
				 struct merge *draft)
{
	struct transfer transfer = { draft, option->origin, tuned_expand(tuned, option->key),
				     tuned_expand(tuned, str_or(option->value, "")), NULL };

	if (!option->value)
		return "it is not an assignment";
	for (const struct rule *rule = rules; rule < rules + ELEMENTSOF(rules); rule++) {
		if (fnmatch(rule->type, type, 0) != 0 || fnmatch(rule->key, option->key, 0) != 0)
			continue;
		if ((strstr(transfer.value, "${") || strstr(transfer.key, "${")) && rule->transfer != to_cmdline &&
		    rule->transfer != refused)
			return ON_THE_HOST;
		transfer.where = rule->where;
		return rule->transfer(&transfer);
	}
	return str_fmt("hosttune has no counterpart to this option of [%s]", type);
}

void plugin_import(struct tuned *tuned, const struct tuned_unit *unit, const char *type, struct merge *draft)
{
	/* An empty section of the others does something merely by being there. */
	if (unit->options.n == 0 &&
	    !str_in(type, WORDS("cpu", "vm", "disk", "net", "sysctl", "sysfs", "modules", "bootloader")))
		tuned_lose(tuned, unit->origin, "hosttune has no counterpart to this plug-in");

	VEC_FOREACH(option, unit->options) {
		const char *cause = plugin_is_control(option->key) ? NULL : import_option(tuned, type, option, draft);

		if (cause)
			tuned_lose(tuned, option->origin, cause);
	}
}
