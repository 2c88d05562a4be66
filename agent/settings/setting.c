#include "settings/setting.h"

#include "resources/file.h"
#include "resources/probe.h"

struct keys settings_keys(void)
{
	static const struct setting *const families[] = {
		cpu_settings,     idle_settings,    memory_settings,      hugepage_settings, require_settings,
		irq_settings,     pcie_settings,    link_settings,        limit_settings,    logind_settings,
		service_settings, process_settings, kernel_file_settings, module_settings,   cmdline_settings,
		gpu_settings,     nvidia_settings,  xid_settings,
	};
	struct keys keys = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(families); i++)
		for (const struct setting *setting = families[i]; setting->key.pattern; setting++)
			VEC_PUSH(keys, &setting->key);
	return keys;
}

struct claims setting_expand(struct host *host, const struct profile *profile, const struct entry *entry)
{
	struct expansion expansion = { host, profile, entry, { 0 } };
	const struct setting *setting = setting_of(entry->key);

	if (host->files_only && !setting->on_disk)
		claim_finding(&expansion, finding_skipped(REASON_AT_BOOT, NULL), "");
	else
		setting->expand(&expansion);

	if (host->fault) {
		expansion.claims.n = 0;
		claim_finding(&expansion, finding_unknown(host_take_fault(host)), "");
	}
	return expansion.claims;
}

const char *setting_file(const struct entry *entry)
{
	const struct setting *setting = setting_of(entry->key);

	return setting->file ? setting->file(entry) : setting->path;
}

struct claim *claim_add(struct expansion *expansion, struct resource resource, const char *target)
{
	const struct entry *entry = expansion->entry;
	struct claim *claim =
		NEW_FROM(struct claim, .entry = entry, .resource = resource, .constraint = entry->constraint,
			 .show = entry->key->type->show, .target = target, .gpu = -1,
			 .enforce = entry->enforce && !entry->undecided, .warn_only = entry->warn_only);

	claim->want = entry_want(entry);
	claim->required = entry->required == REQUIRED_BY_DEFAULT ? setting_of(entry->key)->named :
								   entry->required == REQUIRED_YES;
	VEC_PUSH(expansion->claims, claim);
	return claim;
}

struct claim *claim_finding(struct expansion *expansion, struct finding finding, const char *target)
{
	return claim_add(expansion, probe_resource(finding), target);
}

struct claim *claim_absent(struct expansion *expansion, const char *message)
{
	return claim_finding(expansion, finding_skipped(REASON_ABSENT, message), "");
}

bool claim_if_offline(struct expansion *expansion, const char *what)
{
	if (expansion->host->mode != HOST_LIVE)
		claim_finding(expansion, finding_offline(expansion->host, what), "");
	return expansion->host->mode != HOST_LIVE;
}

void expand_file(struct expansion *expansion)
{
	claim_add(expansion, file_resource(setting_of(expansion->entry->key)->path), "");
}

const char *refuse_all_but_ceiling(const struct entry *entry)
{
	return entry->constraint.min || entry->constraint.one_of.n > 1 ? "it is a ceiling already; give one number" :
									 NULL;
}
