#include "settings/setting.h"
#include "resources/boot/wish.h"
#include "resources/file/file.h"
#include "util/number.h"

struct keys settings_keys(void)
{
	static const struct setting *const families[] = {
		cpu_settings,        idle_settings,      memory_settings,      memory_error_settings,
		hugepage_settings,   fact_settings,      count_settings,       irq_settings,
		pcie_settings,       link_settings,      bound_settings,       pcie_error_settings,
		board_settings,      drive_settings,     driver_log_settings,  firmware_settings,
		nic_settings,        qos_settings,       port_state_settings,  port_settings,
		roce_class_settings, verbs_settings,     limit_settings,       logind_settings,
		service_settings,    locality_settings,  supply_settings,      shm_settings,
		nccl_settings,       process_settings,   kernel_file_settings, module_settings,
		boot_settings,       gpu_settings,       gpu_power_settings,   gpu_link_settings,
		gpu_peer_settings,   gpu_clock_settings, gpu_memory_settings,  fabric_settings,
		nvidia_settings,     xid_settings,
	};
	struct keys keys = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(families); i++)
		for (const struct setting *setting = families[i]; setting->key.pattern; setting++)
			VEC_PUSH(keys, &setting->key);
	return keys;
}

const struct setting *setting_from_tuned(const char *plugin, const char *option)
{
	VEC_EACH(key, settings_keys())
		FOREACH_WORD(name, setting_of(key)->tuned)
			if (streq(strchr(name, '.') + 1, option) && (!plugin || streq(str_until(name, "."), plugin)))
				return setting_of(key);
	return NULL;
}

struct claims setting_at_boot(const struct entry *entry, const char *message)
{
	struct expansion expansion = { .entry = entry };

	claim_finding(&expansion, finding_skipped(REASON_AT_BOOT, message), "");
	return expansion.claims;
}

/*
 * Adds an unknown claim for each part of the host that could not be read. An unread part may be just what the entry is
 * about, so any claim that the host has no such target is dropped.
 */
static void claim_unread(struct expansion *expansion, struct unread_parts unread)
{
	struct claims found = expansion->claims;

	expansion->claims = (struct claims){ 0 };
	VEC_EACH(claim, found)
		if (*claim->target || claim->resource.id ||
		    resource_read(expansion->host, &claim->resource).reason != REASON_ABSENT)
			VEC_PUSH(expansion->claims, claim);
	VEC_FOREACH(part, unread)
		claim_finding(expansion, finding_unknown(part->fault), part->name);
}

struct claims setting_expand(struct host *host, const struct profile *profile, const struct entry *entry,
			     struct map *memo)
{
	struct expansion expansion = { host, profile, entry, memo };
	const struct setting *setting = setting_of(entry->key);
	struct unread_parts unread = { 0 };
	size_t known;

	if (entry->excluded)
		return expansion.claims;
	if (!host_has(host, HAS_KERNEL_STATE) && !setting->on_disk)
		return setting_at_boot(entry, NULL);

	/*
	 * The results of a pass that met a new fault may rest on the failed read. So the row is expanded again without
	 * the faulty part, until a pass meets no new fault.
	 */
	host->unread = &unread;
	do {
		known = unread.n;
		expansion.claims.n = 0;
		setting->expand(&expansion);
		if (unread.n > 0 || host->fault) {
			*memo = (struct map){ 0 };
			host_forget(host);
		}
	} while (unread.n > known && !host->fault);
	host->unread = NULL;

	if (host->fault) {
		expansion.claims.n = 0;
		claim_finding(&expansion, finding_unknown(host_take_fault(host)), "");
	} else if (unread.n > 0) {
		claim_unread(&expansion, unread);
	}
	return expansion.claims;
}

const char *setting_caution(const struct profile *profile, const struct entry *entry)
{
	const struct setting *setting = setting_of(entry->key);
	const char *caution = setting->caution ? setting->caution(profile, entry) : NULL;

	return caution ? str_fmt("%s: %s: %s", origin_format(entry->origin), entry->setting, caution) : NULL;
}

const char *setting_shown(const struct entry *entry)
{
	const char *option = str_after(entry->setting, BOOT_MODULE_OPTIONS), *want = entry_want(entry);

	return option && credential_is(option, want) ? CREDENTIAL_MASK : want;
}

bool settings_have_credential(const struct profile *profile)
{
	VEC_EACH(entry, profile->entries)
		if (streq(setting_shown(entry), CREDENTIAL_MASK))
			return true;
	return false;
}

const char *setting_file(const struct entry *entry)
{
	const struct setting *setting = setting_of(entry->key);

	if (entry->excluded)
		return NULL;
	return setting->file ? setting->file(entry) : setting->path;
}

bool setting_sets_nic(const struct entry *entry)
{
	const char *file = setting_file(entry);

	if (!entry->enforce || !setting_of(entry->key)->late || setting_of(entry->key)->spares_link ||
	    setting_phase(entry->key) != PHASE_MAIN)
		return false;
	return file ? file_may_disrupt_nic(file) : setting_is_under(entry->setting, "devices");
}

struct claim *claim_add(struct expansion *expansion, struct resource resource, const char *target)
{
	const struct entry *entry = expansion->entry;
	struct claim *claim =
		NEW_FROM(struct claim, .entry = entry, .resource = resource, .constraint = entry->constraint,
			 .want = entry_want(entry), .show = entry->key->type->show, .target = target, .gpu = -1,
			 .enforce = entry->enforce && !entry->undecided, .warn_only = entry->warn_only);

	claim->required = entry->required == REQUIRED_BY_DEFAULT ? setting_of(entry->key)->named :
								   entry->required == REQUIRED_YES;
	VEC_PUSH(expansion->claims, claim);
	return claim;
}

struct claim *claim_finding(struct expansion *expansion, struct finding finding, const char *target)
{
	return claim_add(expansion, finding_resource(finding), target);
}

struct claim *claim_absent(struct expansion *expansion, const char *message)
{
	return claim_finding(expansion, finding_skipped(REASON_ABSENT, message), "");
}

void expand_file(struct expansion *expansion)
{
	claim_add(expansion, file_resource(setting_of(expansion->entry->key)->path), "");
}

void expand_check(struct expansion *expansion)
{
	claim_finding(expansion, setting_of(expansion->entry->key)->check_host(expansion->host, expansion->entry), "");
}

const char *refuse_all_but_ceiling(const struct entry *entry)
{
	return entry->constraint.min || entry->constraint.one_of.n > 1 ?
		       "the value is an upper limit already; give one number, without min or a list" :
		       NULL;
}

uint64_t entry_ceiling(const struct entry *entry)
{
	return number_or(entry->constraint.max ? entry->constraint.max : entry->constraint.one_of.at[0], 0);
}

const char *refuse_choice_among_others(const struct entry *entry)
{
	struct strv values = entry->constraint.one_of;
	const char *choice = entry->key->choices[0];

	return values.n > 1 && strv_contains(values, choice) ?
		       str_fmt("%s cannot be combined with other values", choice) :
		       NULL;
}

const char *parse_among(const char *text, const char *const *names, const char **ret_cause)
{
	*ret_cause = name_hint(text, names);
	return str_in(text, names) ? text : NULL;
}

static const char *inverted(const char *value, UNUSED const void *context)
{
	return streq(value, "0") ? "1" : "0";
}

struct constraint constraint_inverted(const struct constraint *constraint)
{
	return constraint_map(constraint, inverted, NULL);
}
