#include "host/boot/cmdline.h"
#include "util/map.h"
#include "util/number.h"

/* The kernel's isspace() also takes Latin-1's no-break space. */
#define KERNELS_BLANKS BLANKS "\v\f\xa0"

static const char *name_of(const char *argument)
{
	return str_until(argument, "=");
}

static const char *sysctl_key(const char *name)
{
	return str_or(str_after(name, "sysctl."), str_after(name, "sysctl/"));
}

static struct strv words_between(const char *text, const char *blanks)
{
	struct strv words = { 0 };

	for (text += strspn(text, blanks); *text; text += strspn(text, blanks)) {
		const char *start = text;

		for (bool quoted = false; *text && (quoted || !strchr(blanks, *text)); text++)
			quoted ^= *text == '"';
		VEC_PUSH(words, str_slice(start, (size_t)(text - start)));
	}
	return words;
}

struct strv cmdline_words(const char *text)
{
	return words_between(text, BLANKS);
}

/*
 * Removes quotes as next_arg() in lib/cmdline.c does: only one that opens the word or the value, and the one that
 * closes it. Dashes in the name become underscores.
 */
static const char *as_the_kernel_reads(const char *word)
{
	const char *name = name_of(word + (*word == '"')), *rest = word + (*word == '"') + strlen(name);
	const char *opened = str_after(rest, "=\"");
	char *argument = str_fmt("%s%s%s", name, opened ? "=" : "", str_or(opened, rest));

	if ((opened || *word == '"') && str_ends_with(argument, "\""))
		argument[strlen(argument) - 1] = '\0';
	/* A sysctl's name is a path, and keeps its dashes. modprobe.blacklist's value is names, and does not. */
	if (sysctl_key(name) || streq(argument, "--"))
		return argument;
	for (char *c = argument; *c && (*c != '=' || streq(name, "modprobe.blacklist")); c++)
		if (*c == '-')
			*c = '_';
	return argument;
}

struct strv cmdline_split(const char *text)
{
	struct strv words = words_between(text, KERNELS_BLANKS), arguments = { 0 };

	VEC_EACH(word, words) {
		const char *argument = as_the_kernel_reads(word);

		if (streq(argument, "--"))
			break;
		VEC_PUSH(arguments, argument);
	}
	return arguments;
}

const char *cmdline_value(const char *argument)
{
	return str_after(strchrnul(argument, '='), "=");
}

const char *cmdline_sysctl(const char *argument)
{
	const char *name = name_of(argument), *key = sysctl_key(name);

	/* The aliases in fs/proc/proc_sysctl.c, but for vm.numa_zonelist_order, which has only one value left. */
	if (str_in(name, WORDS("hung_task_panic", "softlockup_panic", "softlockup_all_cpu_backtrace",
			       "hardlockup_all_cpu_backtrace")))
		key = path_join("kernel", name);
	/* The kernel makes a path of the key, so two dots in a row mean the same as one. */
	key = key ? strv_join(str_split(key, "./"), "/") : "";
	return *key && cmdline_value(argument) ? path_join("/proc/sys", key) : NULL;
}

/* Whether the argument takes options that are separated by commas, and may be spread over several uses. */
static bool takes_options(const char *argument)
{
	return str_in(name_of(argument),
		      WORDS("pci", "iommu", "cgroup_disable", "efi", "reboot", "intel_iommu", "amd_iommu",
			    "modprobe.blacklist", "rd.driver.blacklist", "rd.driver.pre"));
}

/* Whether each use of the argument adds to the others, as with console= and pci=. Otherwise the last use wins. */
static bool is_repeatable(const char *argument)
{
	return takes_options(argument) ||
	       str_in(name_of(argument),
		      WORDS("console", "earlycon", "hugepagesz", "hugepages", "memmap", "isolcpus", "tsc",
			    "intel_pstate", "numa", "acpi", "crashkernel", "acpi_osi", "video", "ip", "nameserver",
			    "rd.lvm.lv", "rd.md.uuid", "rd.luks.uuid", "systemd.mask", "systemd.wants",
			    "systemd.setenv", "initcall_blacklist"));
}

/*
 * Returns the option's stem, which it shares with its opposite, as "nopt" does with "pt". Of two options with one stem,
 * the later wins.
 */
static const char *stem_of(const char *name, const char *option)
{
	if (str_ends_with(name, "blacklist") || str_after(name, "rd.") || streq(name, "cgroup_disable"))
		return option;
	if (str_after(option, "pcie_bus_"))
		return "pcie_bus";
	if (str_in(option, WORDS("off", "sm_off", "pgtbl_v2")))
		return streq(option, "off") ? "on" : streq(option, "sm_off") ? "sm_on" : "pgtbl_v1";
	return name_of(str_or(str_after(option, "no"), option));
}

static struct strv options_in(struct strv arguments, const char *name)
{
	struct strv values = { 0 };

	VEC_EACH(argument, arguments)
		if (streq(name_of(argument), name) && cmdline_value(argument))
			VEC_PUSH(values, cmdline_value(argument));
	return str_split(strv_join(values, ","), ",");
}

struct strv cmdline_options(const char *cmdline, const char *name)
{
	return options_in(cmdline_split(cmdline), name);
}

struct strv cmdline_blacklisted(const char *cmdline)
{
	struct strv arguments = cmdline_split(cmdline), modules = { 0 };

	FOREACH_WORD(list, WORDS("modprobe.blacklist", "module_blacklist", "rd.driver.blacklist", "rdblacklist"))
		VEC_EACH(name, options_in(arguments, list))
			VEC_PUSH(modules, str_replace_char(name, '-', '_'));
	return modules;
}

static bool has_options(struct strv given, const char *wanted)
{
	const char *name = name_of(wanted);
	struct strv options = str_split(cmdline_value(wanted), ","), has = options_in(given, name);
	struct map last = { 0 };

	VEC_EACH(option, has)
		map_set(&last, stem_of(name, option), (void *)option);
	VEC_EACH(option, options)
		if (!streq(map_get(&last, stem_of(name, option)), option))
			return false;
	return options.n > 0;
}

static bool has_sequence(struct strv given, struct strv wanted)
{
	for (size_t start = 0; start + wanted.n <= given.n; start++) {
		size_t matched = 0;

		while (matched < wanted.n && streq(given.at[start + matched], wanted.at[matched]))
			matched++;
		if (matched == wanted.n)
			return true;
	}
	return false;
}

static const char *last_named(struct strv given, const char *name)
{
	const char *last = NULL;

	VEC_EACH(argument, given)
		if (streq(name_of(argument), name))
			last = argument;
	return last;
}

/*
 * Whether the argument bears on the wanted ones: it has the name of one, or it is a size that could come between a
 * wanted hugepages= and its own size. hugepages= counts pages of the last size before it.
 */
static bool bears_on(struct strv wanted, const char *argument)
{
	const char *name = name_of(argument);

	return last_named(wanted, name) || (streq(name, "hugepagesz") && last_named(wanted, "hugepages") &&
					    !strv_contains(wanted, str_fmt("default_%s", argument)));
}

bool cmdline_has(const char *cmdline, const char *phrase, uint64_t usual_page_bytes, const char **ret_found)
{
	struct strv typed = cmdline_split(cmdline), all = cmdline_heeded(typed, usual_page_bytes), named = { 0 },
		    wanted = cmdline_split(phrase);
	struct strv given_in_order = { 0 }, wanted_in_order = { 0 };

	/* The kernel ignores a hugepagesz= only if it has the size already. So a size without a count is in effect. */
	if (wanted.n == 1 && str_after(wanted.at[0], "hugepagesz="))
		all = typed;
	VEC_EACH(argument, all)
		if (bears_on(wanted, argument) && !takes_options(argument))
			VEC_PUSH(given_in_order, argument);
	VEC_EACH(argument, typed)
		if (bears_on(wanted, argument) || cmdline_interferes(wanted, argument))
			VEC_PUSH(named, argument);
	if (ret_found)
		*ret_found = named.n ? strv_join(named, " ") : NULL;

	VEC_EACH(argument, wanted) {
		if (takes_options(argument)) {
			if (!has_options(all, argument))
				return false;
			continue;
		}
		if (!is_repeatable(argument) && !streq(last_named(all, name_of(argument)), argument))
			return false;
		VEC_PUSH(wanted_in_order, argument);
	}
	return has_sequence(given_in_order, wanted_in_order);
}

bool cmdline_mentions(const char *cmdline, const char *argument, const char **ret_found)
{
	struct strv given = cmdline_split(cmdline), found = { 0 };
	const char *wanted = as_the_kernel_reads(argument);

	VEC_EACH(other, given)
		if (streq(other, wanted) || streq(name_of(other), wanted) ||
		    (takes_options(wanted) && has_options(strv_from(WORDS(other)), wanted)))
			VEC_PUSH(found, other);
	if (ret_found)
		*ret_found = found.n ? strv_join(found, " ") : NULL;
	return found.n > 0;
}

static const char *subject_of(const char *argument)
{
	const char *name = name_of(argument), *value = str_or(cmdline_value(argument), "");
	struct strv options = str_split(value, ","), stems = { 0 };
	uint64_t bytes;

	if (!is_repeatable(argument) || streq(name, "hugepages") ||
	    (streq(name, "intel_pstate") && str_in(value, WORDS("active", "passive", "disable"))))
		return str_replace_char(name, '-', '_'); /* a sysctl's dashes too, to match stored subjects */
	if (streq(name, "hugepagesz") && size_parse(value, &bytes, NULL))
		return str_fmt("%s=%s", name, size_format(bytes));
	if (streq(name, "console"))
		return str_until(argument, ",");
	if (streq(name, "crashkernel"))
		return str_fmt("%s%s", name, str_matches(value, WORDS("*,high", "*,low")) ? strrchr(value, ',') : "");
	if (streq(name, "isolcpus"))
		return strv_contains(options, "domain") || !str_matches(value, WORDS("nohz,*", "managed_irq,*")) ?
			       name :
			       str_until(argument, ",");
	if (!takes_options(argument))
		return argument;
	VEC_EACH(option, options)
		VEC_PUSH(stems, stem_of(name, option));
	return str_fmt("%s=%s", name, strv_join(stems, ","));
}

const char *cmdline_subject(const char *phrase)
{
	struct strv arguments = cmdline_split(phrase), subjects = { 0 };

	VEC_EACH(argument, arguments)
		VEC_PUSH(subjects, subject_of(argument));
	return strv_join(subjects, " ");
}
