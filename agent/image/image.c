#include "image/image.h"

#include "engine/engine.h"
#include "host/fs/fs.h"
#include "host/system/elf_file.h"
#include "host/system/units.h"
#include "settings/setting.h"

struct item *boot_item(struct outcome *outcome, const char *setting, const char *target, const char *want)
{
	/* If such an item fails, the host starts without its tuning, and no apply changes that. */
	static const struct diagnosis usual = { IMPACT_SLOWS, REMEDY_EDIT };

	VEC_PUSH(outcome->items,
		 { setting, target, STATUS_OK, want, want, .enforced = true, .usual = &usual, .gpu = -1 });
	return &outcome->items.at[outcome->items.n - 1];
}

static void set_drift(struct item *item, const char *found, const char *message)
{
	item->status = STATUS_DRIFT;
	item->found = found;
	item->message = message;
}

static void note_fault(struct host *host, struct item *item)
{
	if (!host->fault)
		return;
	item->status = STATUS_UNKNOWN;
	item->found = NULL;
	item->message = host_take_fault(host);
}

/* Whether the command applies all of the configured profile. */
static bool applies_all(struct strv words)
{
	for (size_t i = 1; i < words.n; i++)
		if (str_matches(words.at[i],
				WORDS("--only*", "--root*", "--image*", "--refresh", "--early", "--nics", "-")) ||
		    (words.at[i][0] != '-' && !streq(words.at[i], "apply") &&
		     !str_in(words.at[i - 1], WORDS("--wait", "--timeout", "--fact", "--format", "--output"))))
			return false;
	return strv_contains(words, "apply");
}

/* Returns the program that the unit applies the profile with, or NULL. An empty ExecStart= drops those before it. */
static const char *unit_program(struct conf_lines lines)
{
	const char *program = NULL;

	VEC_FOREACH(line, lines) {
		struct strv words = str_split(line->value, BLANKS);

		if (!streq(line->section, "Service") || !streq(line->key, "ExecStart"))
			continue;
		if (words.n == 0 || applies_all(words))
			program = words.n ? words.at[0] + strspn(words.at[0], "-@:+!") : NULL;
	}
	return program;
}

static bool starts_at_boot(struct host *host)
{
	VEC_EACH(link, unit_links(host, BOOT_UNIT))
		if (str_in(str_until(path_base(path_dir(link)), "."),
			   WORDS("multi-user", "graphical", "default", "basic")))
			return true;
	return false;
}

/* Returns a condition or an assertion that the unit has, or NULL. An empty one drops the earlier ones of its own sort.
 */
static const struct conf_line *unit_condition(struct conf_lines lines)
{
	const struct conf_line *condition = NULL;

	FOREACH_WORD(sort, WORDS("Condition", "Assert", "ExecCondition")) {
		VEC_FOREACH(line, lines)
			if (line->value && str_after(line->key, sort))
				condition = *line->value ? line : NULL;
		if (condition)
			break;
	}
	return condition;
}

/*
 * Returns the preset that may disable the unit at the image's first boot, or NULL. Whether systemd then heeds a
 * "disable" is chosen when it is built. machine-id(5) says which boot is the first.
 */
static const struct conf_line *first_boot_preset(struct host *host)
{
	const char *id = fs_text(host, "/etc/machine-id");

	if (id && !streq(str_trim(id), "uninitialized"))
		return NULL;
	VEC_EACH(link, unit_links(host, BOOT_UNIT))
		if (!str_after(link, UNITS_ETC_DIR))
			return NULL;
	return unit_disabling_preset(host, BOOT_UNIT);
}

static const char *check_unit(struct host *host, struct item *item)
{
	struct unit_file file = unit_find(host, BOOT_UNIT);
	struct conf_lines lines = unit_read(host, BOOT_UNIT, file);
	const struct conf_line *condition = unit_condition(lines), *preset = first_boot_preset(host);
	const char *program = unit_program(lines);

	if (!file.path)
		set_drift(item, "not installed", "install hosttune's package in the image");
	else if (file.masked)
		set_drift(item, "masked", str_fmt("remove %s", file.path));
	else if (!program)
		set_drift(item, "overridden",
			  "no ExecStart= of it applies the whole configured profile; see its drop-ins");
	else if (!starts_at_boot(host))
		set_drift(item, "disabled", "run: hosttune enable --image DIR");
	else if (condition)
		host_note_fault(host, "whether it runs depends on %s, which only a boot can tell",
				conf_place(condition));
	else if (preset)
		host_note_fault(host, "the first boot may disable it, as %s asks; %s", conf_place(preset),
				strcmp(path_base(preset->path), path_base(BOOT_PRESET)) < 0 ?
					PRESET_ADVICE :
					"`hosttune enable --image DIR` writes a preset that keeps it");
	note_fault(host, item);
	return program;
}

static const char *find_binary(struct host *host, const char *program)
{
	if (program && program[0] == '/')
		return program;
	FOREACH_WORD(path, WORDS("/usr/local/sbin/hosttune", "/usr/local/bin/hosttune", "/usr/bin/hosttune"))
		if (fs_exists(host, path))
			return path;
	return "/usr/sbin/hosttune";
}

static void check_binary(struct host *host, struct item *item)
{
	const char *path = item->target, *arch = elf_arch(host, path), *native = elf_native_arch(host);
	struct strv missing;
	struct stat info;

	if (!fs_check(host, path, fs_stat(host, path, &info)))
		set_drift(item, "missing", "there is no such binary; install hosttune's package in the image");
	else if (!S_ISREG(info.st_mode) || !(info.st_mode & 0111) || !elf_is_whole(host, path))
		set_drift(item, "not executable", "install hosttune's package again");
	else if (arch && native && !streq(arch, native))
		set_drift(item, str_fmt("built for %s", arch), str_fmt("the image is for %s", native));
	else if ((missing = elf_missing_libraries(host, path)).n > 0)
		set_drift(item, "cannot start", str_fmt("the image lacks %s", strv_join(missing, ", ")));
	note_fault(host, item);
}

static bool asks_as_much(const struct entry *configured, const struct entry *entry)
{
	const struct constraint *has = &configured->constraint, *wants = &entry->constraint;
	bool implied = configured->enforce && configured->key == entry->key && streq(configured->name, entry->name) &&
		       streq(configured->member, entry->member);

	VEC_EACH(value, has->one_of)
		implied = implied && constraint_holds(wants, value);
	return implied &&
	       (has->one_of.n > 0 || ((!wants->min || constraint_holds(wants, has->min)) &&
				      (!wants->max || constraint_holds(wants, has->max)) && wants->one_of.n == 0));
}

static void check_profile(struct host *host, const struct profile *profile, struct item *item)
{
	struct strv lacking = { 0 };
	struct profile configured;
	struct error error;

	if (profile_load(host, host, settings_keys(), NULL, &configured, &error) < 0 ||
	    engine_validate(&configured, &error) < 0) {
		set_drift(item, configured.files.n ? "invalid" : "missing",
			  str_also(origin_format(error.origin), error.message));
		item->status = error.code == EXIT_TROUBLE ? STATUS_UNKNOWN : STATUS_DRIFT;
		return;
	}
	VEC_EACH(entry, profile->entries) {
		bool covered = !entry->enforce || profile->is_configured;

		VEC_EACH(other, configured.entries)
			covered = covered || asks_as_much(other, entry);
		if (!covered)
			VEC_PUSH(lacking, entry->setting);
	}
	if (lacking.n)
		set_drift(item, "a different profile", str_fmt("it would not apply %s", strv_join(lacking, ", ")));
	else if (configured.entries.n == 0)
		set_drift(item, "empty", "it has no settings");
}

static void warn_of_what_it_lacks(struct host *host, const struct profile *profile, struct outcome *outcome)
{
	VEC_EACH(entry, profile->entries) {
		const struct setting *row = setting_of(entry->key);
		const char *lack = row->image_lacks ? row->image_lacks(host, entry) : NULL;

		lack = str_or(host_take_fault(host), lack);
		if (lack)
			outcome_warn(outcome, "%s: %s", entry->setting, lack);
	}
}

void image_report(struct host *host, const struct profile *profile, struct outcome *outcome)
{
	const char *program = check_unit(host, boot_item(outcome, "boot.unit", BOOT_UNIT, "enabled"));

	check_binary(host, boot_item(outcome, "boot.binary", find_binary(host, program), "present"));
	check_profile(host, profile, boot_item(outcome, "boot.profile", PROFILE_CONFIGURED, "valid"));
	warn_of_what_it_lacks(host, profile, outcome);
	/*
	 * An image has no generations, so nothing tells what an earlier version of its profile set from what another
	 * profile added. Leftovers are therefore only warned of.
	 */
	if (profile->is_configured)
		VEC_EACH(title, engine_leftovers(host, profile, &(struct request){ .prune = true }))
			outcome_warn(outcome,
				     "the image sets %s, which its profile does not; `enable --prune` takes it out",
				     title);
	FOREACH_WORD(unit, WORDS("hosttune-refresh.service", "hosttune-refresh.path", "hosttune-refresh.timer"))
		if (unit_find(host, unit).masked)
			outcome_warn(outcome, "%s is masked, so hardware that appears after the boot may stay untuned",
				     unit);
}
