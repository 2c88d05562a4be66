/*
 * A TuneD profile can depend on whether the host is virtual and on its architecture. So it is worked out for each
 * such kind of host; what all share becomes the profile's body, and the rest its overrides.
 */
#include <sys/stat.h>

#include "import/import.h"
#include "import/tuned_reader.h"
#include "profile/writer.h"
#include "settings/setting.h"
#include "util/number.h"

struct import {
	struct host *host;
	const struct profile_file *file;
	const char *summary;
	bool for_host; /* evaluate only for the host's architecture, if that is known */
	struct strv lost_lines;
	bool asked_virtual;
	struct strv arches; /* the architectures that some section is limited to */
	struct strv losses;
	struct map lost, lines;
};

static const char *type_of(struct tuned *tuned, const struct tuned_unit *unit)
{
	return str_or(tuned_value(tuned, unit, "type"), *unit->name ? unit->name : "sysctl");
}

/* Returns the architectures that a uname_regex names, or none if the regex is more than a list of them. */
static struct strv arches_in(const char *regex)
{
	struct strv words = str_split(regex, "|()"), none = { 0 };

	VEC_EACH(word, words)
		if (!streq(facts_parse("arch", word, NEW(const char *)), word))
			return none;
	return words;
}

/* Why no override can stand for the section's conditions, or NULL. */
static const char *foreign_condition(struct tuned *tuned, const struct tuned_unit *unit)
{
	const char *uname = tuned_value(tuned, unit, "uname_regex"), *devices = tuned_devices(tuned, unit);
	bool takes_devices = str_in(type_of(tuned, unit), WORDS("disk", "net"));

	if (tuned_value(tuned, unit, "cpuinfo_regex") || (uname && arches_in(uname).n == 0))
		return str_fmt("[%s] applies only where a regular expression matches; put it under an override's when",
			       unit->name);
	if (tuned_value(tuned, unit, "devices_udev_regex") ||
	    (devices && !(takes_devices && str_only(devices, LETTERS DIGITS "-_*?[], "))))
		return str_fmt("[%s] applies only to some devices; %s", unit->name,
			       streq(type_of(tuned, unit), "net") ? "select them under devices, with netdev=" :
								    "name their files under sysfs");
	return NULL;
}

static void import_unit(struct import *import, struct tuned *tuned, const struct tuned_unit *unit, const char *arch)
{
	const char *condition = foreign_condition(tuned, unit), *uname = tuned_value(tuned, unit, "uname_regex");
	struct strv arches = arches_in(uname);
	bool enabled = true;

	if (boolean_parse(str_or(tuned_value(tuned, unit, "enabled"), "true"), &enabled) && !enabled)
		return;
	if (import->for_host && arch && arches.n && !strv_contains(arches, arch))
		return;
	if (import->for_host && !arch && uname)
		condition = "the architecture is not known";
	if (condition) {
		VEC_EACH(option, unit->options)
			if (!tuned_option_is_control(option->key))
				tuned_lose(tuned, option->origin, condition);
		return;
	}
	VEC_EACH(name, arches)
		strv_add_once(&import->arches, name);
	if (!uname || strv_contains(arches, arch))
		tuned_import_options(tuned, unit, type_of(tuned, unit));
}

/* Returns "FILE:LINE". A TuneD profile's FILE is NAME/tuned.conf, by whatever path it was reached. */
static const char *place_of(struct origin origin)
{
	const char *name = origin.source->name, *folder = path_base(path_dir(name));

	if (streq(path_base(name), "tuned.conf") && !str_only(folder, "."))
		return str_fmt("%s/tuned.conf:%u", folder, origin.line);
	return str_fmt("%s:%u", path_base(name), origin.line);
}

static void note_loss(struct import *import, const struct loss *loss)
{
	const struct source *source = loss->origin.source;
	const char *line = MAP_ENSURE(&import->lines, source->name, str_lines(source->text))->at[loss->origin.line - 1];
	const char *text = str_fmt("NOT IMPORTED: %s: %s: %s", place_of(loss->origin), str_trim(line), loss->why);

	if (!map_add(&import->lost, text))
		return;
	VEC_PUSH(import->losses, text);
	VEC_PUSH(import->lost_lines, line);
}

static bool has_assignment(const struct tuned *tuned)
{
	VEC_EACH(unit, tuned->units) {
		if (*unit->name)
			return true;
		VEC_EACH(option, unit->options)
			if ((option->value || option->key[0] == '-') && !strpbrk(option->key, " :"))
				return true;
	}
	return tuned->units.n == 0;
}

static int evaluate(struct import *import, bool virtual, const char *arch, struct entries *ret, struct error *error)
{
	struct merge draft = { settings_keys(), .error = NEW(struct error) };
	struct tuned tuned = { .host = import->host, .virtual = virtual, .draft = &draft };

	if (limits_conf_is(import->file))
		limits_conf_import(import->file, &tuned);
	else if (tuned_load(&tuned, import->file, error) < 0)
		return -1;
	if (!has_assignment(&tuned))
		return error_at(error,
				tuned.units.at[0]->options.n ? tuned.units.at[0]->options.at[0]->origin :
							       origin_after(&import->file->source, ""),
				"this is neither a TuneD profile, a sysctl.conf nor a limits.conf: no line is 'key = "
				"value' or 'domain type item value'");
	VEC_EACH(unit, tuned.units)
		import_unit(import, &tuned, unit, arch);
	*ret = conflicts_resolve(&tuned);

	VEC_EACH(entry, *ret)
		entry->remark = str_also(
			strstr(str_or(entry->name, ""), "${") ? "whole cores, where TuneD counts threads" : NULL,
			place_of(entry->origin));
	VEC_FOREACH(loss, tuned.losses)
		note_loss(import, loss);
	import->summary = tuned.summary;
	import->asked_virtual |= tuned.asked_virtual;
	return 0;
}

static const char *identity_of(const struct entry *entry)
{
	return str_fmt("%s: %s", entry->setting, entry_yaml(entry));
}

/* Returns the entries that are also among the others if "shared" is set, and otherwise those that are not. */
static struct entries compared(struct entries entries, struct entries others, bool shared)
{
	struct entries result = { 0 };
	struct map has = { 0 };

	VEC_EACH(entry, others)
		map_add(&has, identity_of(entry));
	VEC_EACH(entry, entries)
		if (!!map_get(&has, identity_of(entry)) == shared)
			VEC_PUSH(result, entry);
	return result;
}

/* Leaves out the entries that one architecture must not inherit, and that its override would not replace. */
static struct entries inheritable(struct import *import, struct entries entries, const char *arch,
				  struct entries on_arch)
{
	struct entries missing = compared(entries, on_arch, false), stuck = { 0 };
	const char *why = str_fmt("it must not hold on %s; put it under overrides for the other architectures", arch);

	VEC_EACH(entry, missing) {
		bool is_replaced = false;

		VEC_EACH(own, on_arch)
			is_replaced = is_replaced || merge_replaces(own, entry);
		if (is_replaced)
			continue;
		VEC_PUSH(stuck, entry);
		note_loss(import, &(struct loss){ entry->origin, why });
	}
	return compared(entries, stuck, false);
}

/* One kind of host. */
struct variant {
	const char *condition;
	struct entries entries;
};

int import_file(struct host *host, const struct profile_file *file, struct buf *out, struct error *error)
{
	struct import import = { host, file };
	VEC(struct variant) variants = { 0 };
	struct entries plain[2] = { 0 }, body;
	size_t n_overrides = 0;

	if (evaluate(&import, false, NULL, &plain[false], error) < 0 ||
	    (import.asked_virtual && evaluate(&import, true, NULL, &plain[true], error) < 0))
		return -1;

	for (int virtual = 0; virtual <= import.asked_virtual; virtual ++) {
		const char *kind = import.asked_virtual ? str_fmt("virtual: %s", virtual ? "true" : "false") : NULL;
		VEC(struct variant) by_arch = { 0 };

		for (size_t i = 0; i < import.arches.n; i++) {
			const char *arch = import.arches.at[i];
			struct entries entries;

			if (evaluate(&import, virtual, arch, &entries, error) < 0)
				return -1;
			plain[virtual] = inheritable(&import, plain[virtual], arch, entries);
			VEC_PUSH(by_arch,
				 { str_fmt("arch: %s%s%s", arch, kind ? ", " : "", str_or(kind, "")), entries });
		}
		VEC_PUSH(variants, { kind, plain[virtual] });
		VEC_FOREACH(variant, by_arch)
			VEC_PUSH(variants, { variant->condition, compared(variant->entries, plain[virtual], false) });
	}
	body = import.asked_virtual ? compared(plain[false], plain[true], true) : plain[false];

	buf_fmt(out, "version: %d\ndescription: %s\n", PROFILE_VERSION,
		yaml_string(str_or(import.summary, str_fmt("Imported from %s", path_base(file->source.name)))));
	profile_write(out, settings_keys(), body, 0);
	VEC_FOREACH(variant, variants) {
		struct entries own = compared(variant->entries, body, false);

		if (own.n == 0 || !variant->condition)
			continue;
		buf_fmt(out, "%s  - when: {%s}\n", n_overrides++ ? "" : "overrides:\n", variant->condition);
		profile_write(out, settings_keys(), own, 4);
	}
	buf_add(out, import.losses.n ? "\n" : "");
	VEC_EACH(loss, import.losses)
		buf_fmt(out, "%s\n", yaml_comment(loss));
	return (int)import.losses.n;
}

int import_profile(struct host *host, const char *path, struct buf *out, struct error *error)
{
	const struct profile_file *file = NULL;
	struct stat info;

	if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
		path = str_fmt("%s%stuned.conf", path, str_ends_with(path, "/") ? "" : "/");
	if (profile_file_read(host, FILE_OF_CALLER, path, (struct origin){ 0 }, &file, error) < 0)
		return -1;
	return import_file(host, file, out, error);
}

int import_for_host(struct host *host, const struct profile_file *file, struct entries *ret, struct strv *ret_lost,
		    struct error *error)
{
	struct import import = { host, file, .for_host = true };
	int r = evaluate(&import, false, facts_get(host, "arch"), ret, error);

	/* Look up whether the host is virtual only if the profile depends on it, since that reads /proc/cpuinfo. */
	if (r == 0 && import.asked_virtual && streq(facts_get(host, "virtual"), "true"))
		r = evaluate(&import, true, facts_get(host, "arch"), ret, error);
	*ret_lost = import.lost_lines;
	return r;
}
