/* The settings for the CPUs' frequency: the governor, the energy preference and turbo. */
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "resources/file/file.h"
#include "settings/setting.h"
#include "util/number.h"

/* Vendors add governors, so any name may be right. But a name within two edits of a known one is taken for a typo. */
static const char *parse_governor(const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	FOREACH_WORD(known, entry->key->choices)
		if (str_distance(text, known) <= 2)
			return NULL;
	return str_only(text, LETTERS DIGITS "_-") && strchr(LETTERS, text[0]) && strlen(text) < 16 ? str_lower(text) :
												      NULL;
}

static const struct value_type type_governor = { "governor", "another governor's name", parse_governor };

static const char *parse_preference(const struct entry *entry, const char *text, const char **ret_cause)
{
	const char *word = str_replace_char(str_lower(text), '-', '_');

	if (streq(word, "default"))
		*ret_cause = "default reads back as another preference, so it cannot be verified; name that one";
	if (number_or(text, 256) < 256)
		return number_format(number_or(text, 0));
	return str_in(word, entry->key->choices) ? word : NULL;
}

static const struct value_type type_preference = { "preference", "a number from 0 to 255", parse_preference };

/* The list of available governors is not consulted: a write loads the module of one that is missing from it. */
static void expand_per_policy(struct expansion *expansion)
{
	struct strv policies = cpus_policies(expansion->host);

	if (policies.n == 0)
		claim_absent(expansion,
			     "no cpufreq driver: the hypervisor or the firmware controls the CPUs' frequency");
	VEC_EACH(dir, policies) {
		const char *path = path_join(dir, path_base(setting_file(expansion->entry)));
		const char *target = path_base(str_ends_with(dir, "/cpufreq") ? path_dir(dir) : dir);

		claim_add(expansion, file_resource(path), target)->noun = "policies";
	}
}

static const char *caution_preference(const struct profile *profile, const struct entry *entry)
{
	if (constraint_holds(&entry->constraint, "performance") || constraint_holds(&entry->constraint, "0"))
		return NULL;
	VEC_EACH(other, profile->entries)
		if (streq(other->setting, "cpu.governor") && streq(other->constraint.one_of.at[0], "performance"))
			return str_fmt("under the performance governor (%s) the kernel takes no other preference; use "
				       "powersave with it",
				       origin_format(other->origin));
	return NULL;
}

static const char *show_no_turbo(const char *state)
{
	return streq(state, "0") ? "true" : "false";
}

static void expand_boost(struct expansion *expansion)
{
	const char *no_turbo = setting_of(expansion->entry->key)->inverse_path;

	if (fs_exists(expansion->host, no_turbo)) {
		struct claim *claim = claim_add(expansion, file_resource(no_turbo), "");

		claim->constraint = constraint_inverted(&claim->constraint);
		claim->show = show_no_turbo;
		return;
	}
	/* A policy's own switch can be off while the global one is on. */
	if (fs_exists(expansion->host, CPU_DIR "/cpufreq/boost"))
		claim_add(expansion, file_resource(CPU_DIR "/cpufreq/boost"), "");
	VEC_EACH(path, fs_glob_parts(expansion->host, CPU_DIR "/cpufreq/policy[0-9]*/boost"))
		claim_add(expansion, file_resource(path), path_base(path_dir(path)))->noun = "policies";
	if (expansion->claims.n == 0)
		claim_absent(expansion, "the cpufreq driver, if there is one, has no switch for turbo");
}

const struct setting cpu_settings[] = {
	{
		.key.pattern = "cpu.governor",
		.key.type = &type_governor,
		.key.choices = WORDS("performance", "powersave", "schedutil", "ondemand", "conservative", "userspace"),
		.key.help =
			"The cpufreq governor of every policy. With performance, the CPUs that feed the GPUs do not "
			"have to ramp up after each pause.",
		.key.risk = "With performance, idle CPUs draw more power.",
		.expand = expand_per_policy,
		.path = CPU_DIR "/*/scaling_governor",
		.late = true,
		IF_UNSET(SLOWS),
		SURVEY(FOUND, "performance"),
		.reads = WORDS(CPU_DIR "/cpufreq/policy*/scaling_governor",
			       CPU_DIR "/cpufreq/policy*/scaling_available_governors",
			       CPU_DIR "/cpu[0-9]*/cpufreq/scaling_governor"),
		.tuned = WORDS("cpu.governor"),
	},
	{
		.key.pattern = "cpu.energy_preference",
		.key.type = &type_preference,
		.key.choices = WORDS("performance", "balance_performance", "balance_power", "power"),
		.key.help = "The energy and performance preference (EPP) of every policy, with intel_pstate or "
			    "amd-pstate in active mode. It is written after the governor.",
		.key.risk = "Under the performance governor the kernel takes only performance.",
		.expand = expand_per_policy,
		.caution = caution_preference,
		.path = CPU_DIR "/*/energy_performance_preference",
		.late = true,
		IF_UNSET(SLOWS),
		SURVEY(FOUND, "performance"),
		.reads = WORDS(CPU_DIR "/cpufreq/policy*/energy_performance_*"),
		.tuned = WORDS("cpu.energy_performance_preference"),
	},
	{
		.key.pattern = "cpu.boost",
		.key.type = &type_boolean,
		.key.help = "Whether the CPUs may run above their base frequency (turbo).",
		.key.risk = "With turbo, speed varies with temperature and with how many cores are busy.",
		.expand = expand_boost,
		.path = CPU_DIR "/cpufreq/*boost",
		.inverse_path = CPU_DIR "/intel_pstate/no_turbo",
		.late = true,
		IF_UNSET(SLOWS),
		SURVEY(FOUND, "true"),
		.reads =
			WORDS(CPU_DIR "/*_pstate/no_turbo", CPU_DIR "/cpufreq/boost", CPU_DIR "/cpufreq/policy*/boost"),
		.tuned = WORDS("cpu.boost"),
	},
	{},
};
