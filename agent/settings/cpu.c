#include "host/cpus.h"
#include "resources/file.h"
#include "settings/setting.h"

/* Vendors add governors, so any name may be right; but one this close to a known name is a typo. */
static const char *parse_governor(const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	FOREACH_WORD(known, entry->key->choices)
		if (str_distance(text, known) <= 2)
			return NULL;
	return str_only(text, LETTERS DIGITS "_-") && strchr(LETTERS, text[0]) && strlen(text) < 16 ? str_lower(text) :
												      NULL;
}

static const struct value_type type_governor = { "governor",  "another governor's name", parse_governor, NULL, false,
						 LIST_REFUSED };

/* The list of available governors is not consulted: a write loads the module of one that is missing from it. */
static void expand_per_policy(struct expansion *expansion)
{
	struct strv policies = cpus_policies(expansion->host);

	if (policies.n == 0)
		claim_absent(expansion,
			     "no cpufreq driver: the hypervisor or the firmware controls the CPUs' frequency");
	VEC_EACH(dir, policies) {
		const char *path = str_fmt("%s/%s", dir, setting_of(expansion->entry->key)->path);
		const char *target = path_base(str_ends_with(dir, "/cpufreq") ? path_dir(dir) : dir);

		claim_add(expansion, file_resource(path), target)->noun = "policies";
	}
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
		.phase = PHASE_MAIN,
		.expand = expand_per_policy,
		.path = "scaling_governor",
		.late = true,
	},
	{},
};
