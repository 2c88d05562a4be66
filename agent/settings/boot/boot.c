/* The boot section: what is written to the boot loader's entries. */
#include "resources/boot/boot.h"
#include "host/boot/cmdline.h"
#include "host/cpu/cores.h"
#include "resources/boot/wish.h"
#include "settings/setting.h"

/* The phrase with each ${...} replaced by its CPUs or, without a host, by some. NULL and the cause if it has none. */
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
		list = host ? cpuset_format(core_rule_cpus(host, rule)) : "1";
		*ret_cause = str_fmt("${%s} leaves no CPU on this host", words);
		if (!*list)
			return NULL;
		buf_add_bytes(&out, phrase, (size_t)(start - phrase));
		buf_add(&out, list);
	}
	buf_add(&out, phrase);
	return buf_text(&out);
}

/* What the entry puts on the command line, or keeps off it. */
static const char *text_of(const struct entry *entry, const char *value)
{
	if (streq(entry->setting, BOOT_BLACKLIST))
		return str_fmt("modprobe.blacklist=%s", value);
	if (!str_after(entry->setting, BOOT_MODULE_OPTIONS))
		return value;
	return str_fmt(strchr(value, ' ') ? "%s=\"%s\"" : "%s=%s", entry->name, value);
}

static struct wish sample_of(const struct entry *entry)
{
	const char *value = entry->constraint.one_of.at[0], *ignored;

	return wish_new(entry->setting, value, resolved(NULL, text_of(entry, value), &ignored));
}

static const char *parse_value(const struct entry *entry, const char *text, const char **ret_cause)
{
	const char *sample = resolved(NULL, text_of(entry, text), ret_cause);

	if (sample)
		*ret_cause = strlen(sample) > 2047 ? "no kernel takes that much" : boot_text_problem(sample);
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

static const char *parse_identifier(const char *text, const char **ret_cause)
{
	*ret_cause = "use a name of letters, digits and underscores";
	return str_only(text, LETTERS DIGITS "_-") && text[0] != '-' && strlen(text) < 64 ?
		       str_replace_char(text, '-', '_') :
		       NULL;
}

static const char *parse_module(UNUSED const struct entry *entry, const char *text, const char **ret_cause)
{
	return parse_identifier(text, ret_cause);
}

/* A parameter takes 1 and 0 whether it is a switch or a number. */
static const char *parse_option(const struct entry *entry, const char *text, const char **ret_cause)
{
	if (str_in_any_case(text, WORDS("true", "false")))
		return strcasecmp(text, "true") == 0 ? "1" : "0";
	return *text ? parse_value(entry, text, ret_cause) : NULL;
}

static const struct value_type type_arguments = { "phrase",     "a list of boot arguments",
						  parse_phrase, NULL,
						  false,        LIST_ACCUMULATES };
static const struct value_type type_absent = {
	"phrase", "a list of names, or of name=value", parse_one_argument, NULL, false, LIST_ACCUMULATES
};
static const struct value_type type_modules = { "phrase", "a list of modules", parse_module, NULL,
						false,    LIST_ACCUMULATES };
static const struct value_type type_option = { "tokens",     "the parameter's own word or number",
					       parse_option, NULL,
					       false,        LIST_JOINED_BY_COMMAS };
static const struct name_type name_option = { "MODULE.OPTION", parse_identifier, false };

static const char *refuse_wish(const struct entry *entry)
{
	struct wish wish = sample_of(entry);
	struct strv vital = boot_vital_arguments(wish.text);
	const char *found;

	if (entry->constraint.one_of.n > 1)
		return "it takes one value";
	if (entry->enforce && vital.n > 0)
		return str_fmt("%s chooses the root, init or the initramfs, so hosttune does not touch it; cmdline can "
			       "check it",
			       vital.at[0]);
	FOREACH_WORD(lethal, WORDS("nomodule", "pci=off", "memmap=exactmap"))
		if (entry->enforce && !wish_forbids(&wish) && cmdline_mentions(wish.text, lethal, &found))
			return str_fmt("with %s a server finds no disk or no memory", lethal);
	if (!wish_forbids(&wish) && !wish_holds(&wish, wish.text, NULL))
		return "the kernel would ignore one of these arguments because of another";
	return NULL;
}

/* Two that clash in only one order do not contradict each other; validation refuses that order. */
static bool replaces(const struct entry *entry, const struct entry *earlier)
{
	struct wish later = sample_of(entry), former = sample_of(earlier);

	return streq(later.id, former.id) || (wishes_clash(&former, &later) && wishes_clash(&later, &former));
}

/* A finding that stands for the claim, if the host cannot say which CPUs are meant. */
static const char *text_on_host(struct expansion *expansion, const char *target)
{
	const char *text = text_of(expansion->entry, expansion->entry->constraint.one_of.at[0]), *cause = NULL;
	struct host *host = expansion->host;

	if (host_has(host, HAS_FILES) && !host_has(host, HAS_BOOTED) && strstr(text, "${")) {
		claim_finding(expansion,
			      finding_skipped(REASON_AT_BOOT,
					      "the first boot works out its CPUs and writes it, for the second"),
			      target);
		return NULL;
	}
	text = resolved(host_has(host, HAS_FILES) ? host : NULL, text, &cause);
	if (!text)
		claim_finding(expansion, (struct finding){ VERDICT_DIFFERS, .message = cause }, target);
	return text;
}

static void expand_wish(struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;
	const char *value = entry->constraint.one_of.at[0], *target = entry->key->name ? "" : value;
	const char *text = text_on_host(expansion, target);
	struct wish *wish = NEW(struct wish);
	struct claim *claim;

	if (!text)
		return;
	*wish = wish_new(entry->setting, value, text);
	claim = claim_add(expansion, boot_resource(wish), target);
	claim->constraint = constraint_exact(text);
	claim->want = wish_forbids(wish) ? "absent" : streq(entry->setting, BOOT_BLACKLIST) ? "blacklisted" : text;
	claim->judge = boot_judge;
	claim->data = wish;
	claim->noun = "entries";
}

static const char *unguarded_in_image(struct host *host, const struct entry *entry)
{
	if (!strstr(entry->name, "hugepages=") || facts_memory_bytes(host) > 0)
		return NULL;
	return "an image does not tell whether these pages leave enough memory to boot; give --fact memory=SIZE";
}

static struct strv written_values(struct host *host, const char *setting)
{
	struct wishes wishes = boot_wishes(host);
	struct strv values = { 0 };

	VEC_FOREACH(wish, wishes)
		if (streq(wish->setting, setting))
			VEC_PUSH(values, wish->typed);
	return values;
}

static struct strv written_options(struct host *host)
{
	struct wishes wishes = boot_wishes(host);
	struct strv names = { 0 };

	VEC_FOREACH(wish, wishes)
		if (str_after(wish->setting, BOOT_MODULE_OPTIONS "."))
			VEC_PUSH(names, str_after(wish->setting, BOOT_MODULE_OPTIONS "."));
	return names;
}

#define BOOT_ROW                                                                                         \
	.key.refuse = refuse_wish, .key.replaces = replaces, .phase = PHASE_MAIN, .expand = expand_wish, \
	.on_disk = true, .survey.way = SURVEY_WRITTEN, .survey.written = written_values, .survey.as_a_whole = true

const struct setting boot_settings[] = {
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
		.marks = mark_arguments,
		.image_lacks = unguarded_in_image,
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
		.key.help = "A parameter of a kernel module, as in nvidia: {NVreg_EnableGpuFirmware: 0}. It goes onto "
			    "the kernel's command line, which an initramfs obeys too; only where the boot loader "
			    "cannot be written, into /etc/modprobe.d. After the reboot it is compared with what the "
			    "module shows. One that the module lacks is a warning.",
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
			"loader cannot be written, to /etc/modprobe.d. Those that the root disk needs are refused.",
		.key.risk = "Its devices have no driver. That of the only network interface cuts the host off.",
	},
	{},
};
