#include "host/cmdline.h"

/* Those that take options, separated by commas, in any number of uses. */
static const char *const option_lists[] = {
	"pci", "intel_iommu", "amd_iommu", "modprobe.blacklist", "rd.driver.blacklist", "rd.driver.pre", NULL,
};

static const char *const repeatable[] = {
	"console",
	"earlycon",
	"hugepagesz",
	"hugepages",
	"memmap",
	"isolcpus",
	"tsc",
	"efi",
	"acpi_osi",
	"video",
	"ip",
	"nameserver",
	"rd.lvm.lv",
	"rd.md.uuid",
	"rd.luks.uuid",
	"systemd.mask",
	"systemd.wants",
	"systemd.setenv",
	"initcall_blacklist",
	NULL,
};

static const char *name_of(const char *argument)
{
	return str_until(argument, "=");
}

struct strv cmdline_split(const char *text)
{
	struct strv arguments = { 0 };

	for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
		bool quoted = false, in_name = true;
		struct buf argument = { 0 };

		for (; *text && (quoted || !strchr(BLANKS, *text)); text++) {
			in_name = in_name && *text != '=';
			if (*text == '"')
				quoted = !quoted;
			else
				buf_add_bytes(&argument, in_name && *text == '-' ? "_" : text, 1);
		}
		if (streq(argument.text, "__"))
			break;
		VEC_PUSH(arguments, buf_text(&argument));
	}
	return arguments;
}

bool cmdline_is_repeatable(const char *argument)
{
	return str_in(name_of(argument), option_lists) || str_in(name_of(argument), repeatable);
}

/* Whether a later option says the opposite: "off" after "on", or "realloc=on" after "realloc=off". */
static bool overrules(const char *later, const char *option)
{
	if (str_in(option, WORDS("on", "off")))
		return str_in(later, WORDS("on", "off")) && !streq(later, option);
	return str_after(option, "realloc") && str_after(later, "realloc") && !streq(later, option);
}

static bool has_options(struct strv given, const char *wanted)
{
	const char *prefix = str_fmt("%s=", name_of(wanted));
	struct strv options = str_split(str_or(str_after(wanted, prefix), ""), ",");

	VEC_EACH(option, options) {
		bool found = false;

		VEC_EACH(argument, given) {
			struct strv has = str_split(str_or(str_after(argument, prefix), ""), ",");

			VEC_EACH(other, has)
				found = streq(other, option) || (found && !overrules(other, option));
		}
		if (!found)
			return false;
	}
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

/* hugepages= counts pages of the last size before it, so no other size may come in between. */
static bool bears_on(struct strv wanted, const char *argument)
{
	const char *name = name_of(argument);

	return last_named(wanted, name) || (streq(name, "hugepagesz") && last_named(wanted, "hugepages") &&
					    !strv_contains(wanted, str_fmt("default_%s", argument)));
}

bool cmdline_has(const char *cmdline, const char *phrase, const char **ret_found)
{
	struct strv all = cmdline_split(cmdline), wanted = cmdline_split(phrase), given = { 0 };
	struct strv given_in_order = { 0 }, wanted_in_order = { 0 };

	VEC_EACH(argument, all)
		if (bears_on(wanted, argument))
			VEC_PUSH(given, argument);
	*ret_found = given.n ? strv_join(given, " ") : NULL;

	VEC_EACH(argument, wanted) {
		if (str_in(name_of(argument), option_lists)) {
			if (!has_options(given, argument))
				return false;
			continue;
		}
		if (!cmdline_is_repeatable(argument) && !streq(last_named(given, name_of(argument)), argument))
			return false;
		VEC_PUSH(wanted_in_order, argument);
	}
	VEC_EACH(argument, given)
		if (!str_in(name_of(argument), option_lists))
			VEC_PUSH(given_in_order, argument);
	return has_sequence(given_in_order, wanted_in_order);
}
