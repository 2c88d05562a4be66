/* The boot section, which is written to the boot loader's entries; and cmdline, which is only checked. */
#include "resources/boot/boot.h"
#include "host/boot/cmdline.h"
#include "host/cpu/cpus.h"
#include "resources/file/rules.h"
#include "settings/setting.h"

/*
 * Returns the phrase with each ${...} replaced by its list of CPUs or, without a host, by a sample list. Returns NULL
 * and the cause if a ${...} is malformed or leaves no CPU.
 */
static const char *resolved(struct host *host, const char *phrase, const char **ret_cause)
{
	struct buf out = { 0 };

	for (const char *start; (start = strstr(phrase, "${")); phrase = strchr(start, '}') + 1) {
		const char *words = str_until(start + 2, "}"), *list;
		struct core_rule rule;

		*ret_cause = "a list of CPUs is ${first N per package} or ${all but first N per package}, or the same "
			     "per node";
		if (!strchr(start, '}') || !core_rule_parse(words, &rule))
			return NULL;
		list = host && host_has(host, HAS_FILES) ? cpuset_format(core_rule_cpus(host, rule)) : "1";
		*ret_cause = str_fmt("${%s} leaves no CPU on this host", words);
		if (!*list)
			return NULL;
		buf_add_bytes(&out, phrase, (size_t)(start - phrase));
		buf_add(&out, list);
	}
	buf_add(&out, phrase);
	return buf_text(&out);
}

/* Returns the text that the entry puts on the command line, or keeps off it. */
static const char *text_of(const struct entry *entry, const char *value)
{
	if (streq(entry->setting, BOOT_BLACKLIST))
		return str_fmt("modprobe.blacklist=%s", value);
	if (!str_after(entry->setting, BOOT_MODULE_OPTIONS))
		return value;
	return str_fmt(strchr(value, ' ') ? "%s=\"%s\"" : "%s=%s", entry->name, value);
}

/*
 * Returns the entry's wish; or NULL and the cause, if a list of CPUs is empty on the host. Without a host, the wish has
 * sample lists.
 */
static struct wish *wish_of(struct host *host, const struct entry *entry, const char **ret_cause)
{
	const char *value = entry->constraint.one_of.at[0], *text = resolved(host, text_of(entry, value), ret_cause);
	struct wish wish = wish_new(entry->setting, value, str_or(text, ""));

	/* If the kernel's page size is not known, a hugepages= without a size may count pages other than 2M. */
	if (host && !host_has(host, HAS_FILES) && !facts_get(host, "page_size"))
		wish.usual_page_bytes = USUAL_PAGE_AT_64K;
	else if (host)
		wish_fit(&wish, host);
	return text ? mem_copy(&wish, sizeof(wish)) : NULL;
}

static const char *parse_value(const struct entry *entry, const char *text, const char **ret_cause)
{
	const char *sample = resolved(NULL, text_of(entry, text), ret_cause);

	if (sample)
		*ret_cause = strlen(sample) > MAX_CMDLINE                      ? "no kernel takes that much" :
			     cmdline_split(sample).n < cmdline_words(sample).n ? "the kernel does not read past --" :
			     *sample                                           ? NULL :
										 "it is empty";
	return *ret_cause ? NULL : text;
}

static const char *parse_phrase(const struct entry *entry, const char *text, const char **ret_cause)
{
	return parse_value(entry, strv_join(cmdline_words(text), " "), ret_cause);
}

static const char *parse_one_argument(const struct entry *entry, const char *text, const char **ret_cause)
{
	*ret_cause = "give one name, or one name=value, in each entry";
	return cmdline_words(text).n == 1 ? parse_value(entry, text, ret_cause) : NULL;
}

const char *parse_module_name(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	*ret_cause = "use a name of letters, digits and underscores, such as ib_umad, without parameters";
	return str_only(text, LETTERS DIGITS "_-") && text[0] != '-' && strlen(text) < 64 ?
		       str_replace_char(text, '-', '_') :
		       NULL;
}

static const char *parse_module(const struct entry *entry, const char *text, const char **ret_cause)
{
	return parse_module_name(entry->key, text, ret_cause);
}

/* Stores true and false as 1 and 0, which a module's parameter takes whether it is a switch or a number. */
static const char *parse_option(const struct entry *entry, const char *text, const char **ret_cause)
{
	if (str_in_any_case(text, WORDS("true", "false")))
		return strcasecmp(text, "true") == 0 ? "1" : "0";
	return *text ? parse_value(entry, text, ret_cause) : NULL;
}

static const struct value_type type_arguments = { "phrase", "a list of boot arguments", parse_phrase,
						  .list = LIST_ACCUMULATES };
static const struct value_type type_absent = { "phrase", "a list of names, or of name=value", parse_one_argument,
					       .list = LIST_ACCUMULATES };
static const struct value_type type_modules = { "phrase", "a list of modules", parse_module, .list = LIST_ACCUMULATES };
static const struct value_type type_option = { "tokens", "the parameter's own word or number", parse_option,
					       .list = LIST_JOINED_BY_COMMAS };
static const struct name_type name_option = { "MODULE.OPTION", parse_module_name, false };

static const char *refuse_wish(const struct entry *entry)
{
	struct wish wish = *wish_of(NULL, entry, NEW(const char *));
	struct strv vital = boot_vital_arguments(wish.text);

	if (entry->constraint.one_of.n > 1)
		return "it takes one value";
	if (boot_text_problem(wish.text))
		return boot_text_problem(wish.text);
	if (entry->enforce && vital.n > 0)
		return str_fmt("%s chooses the root, init or the initramfs, so hosttune does not touch it; cmdline can "
			       "check it",
			       vital.at[0]);
	FOREACH_WORD(lethal, WORDS("nomodule", "pci=off", "memmap=exactmap"))
		if (entry->enforce && !wish_forbids(&wish) && cmdline_mentions(wish.text, lethal, NULL))
			return str_fmt("with %s a server finds no disk or no memory", lethal);
	if (!wish_forbids(&wish) && !cmdline_has(wish.text, wish.text, USUAL_PAGE_AT_64K, NULL))
		return "the kernel would ignore one of these arguments because of another";
	/* A generation stored before this rule existed must still load. The write itself is refused later. */
	return entry->enforce && !entry->is_stored && !wish_forbids(&wish) ? boot_guard_sysctls(wish.text) : NULL;
}

/*
 * Two entries that clash in only one order do not contradict each other, so neither replaces the other. Validation
 * refuses that order.
 */
static bool replaces(const struct entry *entry, const struct entry *earlier)
{
	MEM_SCRATCH();
	const struct wish *later = wish_of(NULL, entry, NEW(const char *)),
			  *former = wish_of(NULL, earlier, NEW(const char *));

	return streq(later->id, former->id) || (wishes_clash(former, later) && wishes_clash(later, former));
}

/* An image does not know its future host's CPUs, so a ${...} can be resolved only at the first boot. */
static bool awaits_first_boot(const struct host *host, const struct entry *entry)
{
	return host_has(host, HAS_FILES) && !host_has(host, HAS_BOOTED) && strstr(entry->constraint.one_of.at[0], "${");
}

static bool has_known_wish(const struct host *host, const struct entry *entry)
{
	return (entry->key->refuse == refuse_wish || streq(entry->setting, BOOT_CHECK)) && !entry->undecided &&
	       !awaits_first_boot(host, entry);
}

/* Whether the entry's wish is the same on every host, so that it can be made without a host. */
static bool needs_no_host(const struct entry *entry)
{
	return !str_matches(entry->constraint.one_of.at[0], WORDS("*${*", "*hugepages*"));
}

static bool clashes(struct host *host, const struct entry *earlier, const struct wish *wish, bool has_order)
{
	const struct wish *former = needs_no_host(earlier) ? NULL : wish_of(host, earlier, NEW(const char *));
	MEM_SCRATCH();

	if (needs_no_host(earlier))
		former = wish_of(NULL, earlier, NEW(const char *));
	return former && wishes_clash(former, wish) && (has_order || wishes_clash(wish, former));
}

/*
 * Arguments that hosttune writes keep the profile's order, so a clash in that order is a conflict. An argument that is
 * only checked may stand anywhere on the command line, and another setting may undo it after the boot.
 */
static struct conflict find_conflict(struct host *host, const struct profile *profile, const struct entry *entry)
{
	const struct wish *wish = has_known_wish(host, entry) ? wish_of(host, entry, NEW(const char *)) : NULL;

	if (!wish)
		return (struct conflict){ 0 };
	if (!wish_holds(wish, wish_forbids(wish) ? "" : wish->text, NULL))
		return (struct conflict){ entry, entry, "the kernel would ignore one of them because of another" };
	for (size_t i = 0; profile->entries.at[i] != entry; i++) {
		const struct entry *earlier = profile->entries.at[i];
		bool has_order = !entry->key->check_only && !earlier->key->check_only;

		if (has_known_wish(host, earlier) && clashes(host, earlier, wish, has_order))
			return (struct conflict){ entry, earlier, "no command line gives both" };
	}
	if (wish_forbids(wish) || entry->key->check_only)
		return (struct conflict){ 0 };
	return run_time_conflict(host, profile, entry, wish->text);
}

static void expand_wish(struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;
	const char *target = entry->key->name ? "" : entry->constraint.one_of.at[0], *cause = NULL;
	const char *later = entry->enforce ? "the first boot works out its CPUs and writes it, for the second" : NULL;
	struct claim *claim;
	struct wish *wish;

	if (awaits_first_boot(expansion->host, entry)) {
		claim_finding(expansion, finding_skipped(REASON_AT_BOOT, later), target);
		return;
	}
	wish = wish_of(expansion->host, entry, &cause);
	VEC_EACH(other, expansion->profile->entries)
		if (wish && streq(other->key->pattern, "modules.*") &&
		    strv_contains(other->constraint.one_of, "loaded"))
			VEC_PUSH(wish->loaded, other->name);
	if (!wish || entry->key->check_only) {
		claim_finding(expansion, wish ? boot_check(expansion->host, wish) : finding_drift(NULL, cause), target);
		return;
	}
	claim = claim_add(expansion, boot_resource(wish), target);
	claim->constraint = constraint_exact(wish->text);
	claim->want = wish_forbids(wish)                    ? "absent" :
		      streq(entry->setting, BOOT_BLACKLIST) ? "blacklisted" :
							      wish->text;
	claim->judge = boot_judge;
	claim->data = wish;
	claim->noun = "entries";
}

static const char *unguarded_in_image(struct host *host, const struct entry *entry)
{
	bool takes_memory = strstr(entry->name, "hugepages=");

	VEC_EACH(argument, cmdline_split(entry->name))
		takes_memory |= cmdline_sysctl(argument) && file_shares_out_memory(cmdline_sysctl(argument));
	if (!takes_memory || facts_memory_bytes(host) > 0)
		return NULL;
	return "an image does not tell whether this leaves enough memory to boot; give --fact memory=SIZE";
}

static struct strv written_values(struct host *host, const char *setting)
{
	struct strv values = { 0 };

	VEC_FOREACH(wish, boot_wishes(host))
		if (streq(wish->setting, setting))
			VEC_PUSH(values, wish->typed);
	return values;
}

static struct strv written_options(struct host *host)
{
	struct strv names = { 0 };

	VEC_FOREACH(wish, boot_wishes(host))
		if (str_after(wish->setting, BOOT_MODULE_OPTIONS "."))
			VEC_PUSH(names, str_after(wish->setting, BOOT_MODULE_OPTIONS "."));
	return names;
}

#define WISH_ROW .expand = expand_wish, .conflict = find_conflict, .on_disk = true
#define BOOT_ROW                                                                                                      \
	WISH_ROW, IF_UNSET(SLOWS), .key.refuse = refuse_wish, .key.replaces = replaces, .survey.way = SURVEY_WRITTEN, \
				   .survey.written = written_values, .survey.as_a_whole = true

const struct setting boot_settings[] = {
	{
		WISH_ROW,
		CHECK_ROW,
		.key.pattern = BOOT_CHECK,
		IF_WRONG(SLOWS, EDIT),
		.key.type = &type_arguments,
		.key.help =
			"Boot arguments that somebody else writes. The list adds to an inherited one, and its entries "
			"are phrases as in boot.arguments. Where an argument is used twice, it is judged as the "
			"kernel does: mostly the last use wins, but the first for huge pages and isolated CPUs, and "
			"uses of pci=, iommu= or console= add up. It is pending if every GRUB or BLS entry has got it "
			"since the boot. It draws a warning if it has left an entry, or has not had its effect.",
		.survey.not_exported = "most arguments are the distribution's, or name this host's disks",
	},
	{
		BOOT_ROW,
		.key.pattern = BOOT_ARGUMENTS,
		.key.type = &type_arguments,
		.key.help =
			"Kernel arguments that are written to the boot loader's entries, but for those for recovery. "
			"An entry is a phrase whose arguments stay together, as in \"hugepagesz=1G hugepages=2\". It "
			"takes the place of any other value for the same thing, in the entries or in an included "
			"profile. ${first N per package}, ${first N per node} and ${all but first N per package} or "
			"node are lists of whole cores. It is pending until a reboot, and then judged by its effect.",
		.key.risk = "A wrong argument can leave a host that does not boot. hosttune refuses those that it "
			    "knows to be dangerous; try others on one host first.",
		.image_lacks = unguarded_in_image,
		.reads = WORDS(CPU_DIR "/isolated", CPU_DIR "/nohz_full", CPU_DIR "/smt/control", CPU_DIR "/smt/active",
			       CONSOLES_PATH, CPU_DIR "/present", CPU_DIR "/possible",
			       CPU_DIR "/cpu[0-9]*/topology/physical_package_id",
			       CPU_DIR "/cpu[0-9]*/topology/thread_siblings_list", "/sys/kernel/iommu_groups/*/type"),
	},
	{
		BOOT_ROW,
		.key.pattern = BOOT_WITHOUT,
		.key.type = &type_absent,
		.key.help = "Kernel arguments that are taken out of the boot loader's entries: any use of a name, or "
			    "only name=value. It also withdraws one that an included profile has under boot.arguments. "
			    "Revert brings them back.",
		.key.risk = "The distribution may have put it there for this hardware. If it stands in "
			    "GRUB_CMDLINE_LINUX, GRUB's recovery entries lose it too.",
	},
	{
		BOOT_ROW,
		.key.pattern = BOOT_MODULE_OPTIONS ".*.*",
		.key.name = &name_option,
		.key.type = &type_option,
		.key.help =
			"A parameter of a kernel module, as in nvidia: {NVreg_EnableGpuFirmware: 0}. It goes onto "
			"the kernel's command line, which an initramfs obeys too; only where the boot loader "
			"cannot be written, into /etc/modprobe.d. After the reboot it is compared with what the "
			"module shows. One that the module lacks is a warning, and a module that is neither loaded nor "
			"installed is drift.",
		.key.risk = "A module refuses to load if it cannot parse the value.",
		.survey.names = written_options,
	},
	{
		BOOT_ROW,
		.key.pattern = BOOT_BLACKLIST,
		.key.type = &type_modules,
		.key.help =
			"Kernel modules that are not to be loaded for the devices that they match, from the next boot "
			"on. It is written as modprobe.blacklist= on the kernel's command line or, where the boot "
			"loader cannot be written, to /etc/modprobe.d. Those that the root needs, on a disk or on the "
			"network, are refused.",
		.key.risk = "Its devices have no driver. That of the only network interface cuts the host off.",
	},
	{},
};
