/* The modules section: kernel modules that must be loaded, or must not be. */
#include "host/system/modules.h"

#include "resources/kinds.h"
#include "settings/setting.h"

static const struct name_type name_module = { "NAME", parse_module_name, true };

static void judge_module(struct host *host, const struct claim *claim, struct finding *finding)
{
	const char *name = claim->resource.id, *subject = str_fmt("the kernel module %s", name);
	bool is_missing;

	if (constraint_holds(&claim->constraint, finding->state))
		return;
	finding->verdict = VERDICT_DIFFERS;
	is_missing = streq(finding->state, "unloaded") && !module_may_be_installed(host, name);
	if (is_missing && !claim->required) {
		*finding = finding_skipped(REASON_ABSENT, "this kernel has no such module");
		return;
	}
	VEC_PUSH(finding->fixes, "loaded");
	if (is_missing)
		*finding = finding_diagnosed(*finding, MEND(EDIT, "is not installed for this kernel",
							    "install the package that has it", subject));
	else if (!streq(finding->state, "unloaded") && !constraint_holds(&claim->constraint, "loaded"))
		*finding = finding_diagnosed(
			*finding, MEND(EDIT, "is loaded, but the profile does not want it",
				       str_fmt("sudo modprobe -r %s, and put it under boot.blacklist", name), subject));
	else if (!claim->enforce)
		*finding = finding_diagnosed(*finding,
					     MEND(EDIT, "is not loaded", str_fmt("sudo modprobe %s", name), subject));
}

static const char *lacking_in_image(struct host *host, const struct entry *entry)
{
	bool is_required = entry->required != REQUIRED_NO && !constraint_holds(&entry->constraint, "unloaded");

	return is_required ? module_lacking_in_image(host, entry->name) : NULL;
}

static void expand_module(struct expansion *expansion)
{
	static const struct diagnosis optional = { IMPACT_ADVICE };
	struct claim *claim = claim_add(expansion, (struct resource){ &module_kind, expansion->entry->name }, "");

	claim->judge = judge_module;
	claim->diagnosis = claim->required ? NULL : &optional;
	claim->enforce = claim->enforce && constraint_holds(&claim->constraint, "loaded");
}

const struct setting module_settings[] = {
	{
		.key.pattern = "modules.*",
		.key.name = &name_module,
		.key.type = &type_choice,
		.key.choices = WORDS("loaded", "unloaded"),
		.key.help = "A kernel module, loaded with modprobe before anything else is applied. One that is built "
			    "in counts as loaded. unloaded is only checked.",
		.key.risk = "Revert does not unload it.",
		.phase = PHASE_MODULES,
		.expand = expand_module,
		IF_UNSET(BREAKS),
		.image_lacks = lacking_in_image,
		.named = true,
		NO_SURVEY("most modules are loaded on demand"),
		.reads = WORDS("/sys/module/*/", "/sys/module/*/initstate"),
	},
	{},
};
