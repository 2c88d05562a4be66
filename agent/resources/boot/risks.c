#include "resources/boot/risks.h"

#include <ctype.h>

#include "host/boot/cmdline.h"
#include "host/boot/root_disk.h"
#include "host/fs/fs.h"
#include "host/system/modules.h"
#include "resources/boot/boot.h"

static const struct risky {
	const char *const *arguments; /* globs */
	const char *harm;
	bool also_when_taken_out;
} riskies[] = {
	{ WORDS("net.ifnames*", "net.naming_scheme=*", "biosdevname*", "ifname=*"),
	  "may rename the network interfaces, which their configuration then does not match", true },
	{ WORDS("acpi=off", "acpi=noirq", "noapic", "nolapic", "intremap=off", "pci=*noacpi*", "pci=*nomsi*"),
	  "may leave a server without most of its CPUs, or its disks, NICs and GPUs without interrupts" },
	{ WORDS("ipv6.disable=1", "ipv6.disable_ipv6=1"), "cuts off a host that is reached over IPv6" },
};

/* The types of whole number in kernel/params.c. */
static const struct number_type {
	const char *name;
	uint64_t most_below_0, most;
} number_types[] = {
	{ "byte", 0, UINT8_MAX },
	{ "short", (uint64_t)INT16_MAX + 1, INT16_MAX },
	{ "ushort", 0, UINT16_MAX },
	{ "int", (uint64_t)INT32_MAX + 1, INT32_MAX },
	{ "uint", 0, UINT32_MAX },
	{ "hexint", 0, UINT32_MAX },
	{ "long", (uint64_t)INT64_MAX + 1, INT64_MAX },
	{ "ulong", 0, UINT64_MAX },
	{ "ullong", 0, UINT64_MAX },
	{ "number", UINT64_MAX, UINT64_MAX }, /* for a type that is guessed from the parameter's present value */
};

static const char *known_risk(const char *argument, bool is_taken_out)
{
	for (const struct risky *row = riskies; row < riskies + ELEMENTSOF(riskies); row++)
		if (str_matches(argument, row->arguments) && (!is_taken_out || row->also_when_taken_out))
			return str_fmt("%s%s %s", is_taken_out ? "taking out " : "", argument, row->harm);
	return NULL;
}

static bool is_number_of(const struct number_type *type, const char *value)
{
	const char *digits = value + (*value == '-' || *value == '+');
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(digits, &end, 0);
	return isdigit((unsigned char)*digits) && !*end && errno == 0 &&
	       number <= (*value == '-' ? type->most_below_0 : type->most);
}

/* Whether the kernel accepts the value for that type. It is NULL for a bare name. Of a bool, only the start is read. */
static bool is_parsed_as(const char *type, const char *value)
{
	if (str_in(type, WORDS("bool", "bint", "invbool", "bool_enable_only")))
		return !value || str_matches(value, WORDS("[01yntf]*", "o[nf]*"));
	for (size_t i = 0; i < ELEMENTSOF(number_types); i++)
		if (streq(type, number_types[i].name))
			return value && is_number_of(&number_types[i], value);
	return true;
}

static const char *type_by_value(const char *value)
{
	if (!value)
		return NULL;
	if (str_in(value, WORDS("Y", "N")))
		return "bool";
	return str_only(value + (*value == '-'), DIGITS) ? "number" : NULL;
}

static const char *parameter_risk(struct host *host, const char *argument, bool is_modules)
{
	const char *name = str_until(argument, "="), *module = str_until(name, "."), *parameter = strchr(name, '.'),
		   *type;

	if (!parameter || cmdline_sysctl(argument))
		return NULL;
	if (is_modules && module_problem(host, module))
		return module_problem(host, module);
	type = module_parameter_type(host, module, parameter + 1);
	if (!type)
		type = type_by_value(parameter_of(host, module, parameter + 1));
	if (!type || is_parsed_as(type, cmdline_value(argument)))
		return NULL;
	return str_fmt("%s takes a value of type %s, and a module that cannot parse an option does not load", name,
		       type);
}

static const char *argument_risk(struct host *host, const char *running, const char *argument, bool is_modules)
{
	const char *console = cmdline_console_before(running, argument), *known = known_risk(argument, false);

	if (console)
		return str_fmt(
			"the kernel takes the first console of a type, so %s has no effect after %s; put that under "
			"boot.without",
			argument, console);
	VEC_EACH(module, cmdline_blacklisted(argument))
		if (strv_contains(nic_modules_in_use(host), module))
			return str_fmt(
				"a network interface that is up needs %s, so blacklisting it may cut the host off",
				module);
	return known ? known : parameter_risk(host, argument, is_modules);
}

static const char *find_risk(struct host *host, const struct wish *wish)
{
	const char *running = host_has(host, HAS_BOOTED) ? fs_line(host, "/proc/cmdline") : NULL, *found = NULL,
		   *risk = NULL;

	/* This boot has come up with the wish, so it is no risk. */
	if (running && wish_holds(wish, running, &found))
		return NULL;
	VEC_EACH(argument, cmdline_split(wish_forbids(wish) ? str_or(found, wish->text) : wish->text))
		if (!risk)
			risk = wish_forbids(wish) ? known_risk(argument, true) :
						    argument_risk(host, str_or(running, ""), argument,
								  str_after(wish->setting, BOOT_MODULE_OPTIONS));
	return risk;
}

const char *boot_risk(struct host *host, const struct wish *wish)
{
	const char *earlier_fault = host_swap_fault(host, NULL), *risk = find_risk(host, wish);

	host_take_fault(host);
	host_swap_fault(host, earlier_fault);
	return risk;
}
