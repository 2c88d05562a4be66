#include <ctype.h>
#include <sys/utsname.h>

#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "host/system/elf_file.h"
#include "host/system/facts.h"
#include "host/system/modules.h"
#include "host/system/os.h"
#include "host/system/usage.h"
#include "util/hostlist.h"
#include "util/number.h"

#define DMI_DIR "/sys/class/dmi/id"
#define MIB ((uint64_t)1024 * 1024)
/* The kernel and the firmware keep some of the memory that is installed. */
#define KEPT_PER_CENT 6

static const char **known(struct host *host, const char *name);

/* The find_*() functions work out each fact from a host. Each returns NULL if the fact cannot be told. */

static uint64_t huge_page_bytes(struct host *host)
{
	return fs_number(host, "/sys/kernel/mm/transparent_hugepage", "hpage_pmd_size", 0);
}

static const char *find_arch(struct host *host)
{
	const char *arch;
	struct utsname names;

	if (host_has(host, HAS_OUR_PROCESS) && uname(&names) == 0)
		return str_copy(names.machine);
	if (!host_has(host, HAS_BOOTED))
		return elf_native_arch(host);
	arch = fs_line(host, "/proc/sys/kernel/arch"); /* since Linux 6.1 */
	if (arch)
		return arch;
	if (cpus_info(host, "cpu family") || str_after(fs_line(host, CPU_DIR "/modalias"), "cpu:type:x86"))
		return "x86_64";
	if (cpus_info(host, "CPU implementer") || huge_page_bytes(host) == 512 * MIB)
		return "aarch64";
	return NULL;
}

static const char *find_page_size(struct host *host)
{
	const char *arch;
	uint64_t huge;

	if (host_has(host, HAS_OUR_PROCESS))
		return size_format((uint64_t)sysconf(_SC_PAGESIZE));
	arch = *known(host, "arch"); /* which --fact may have given */
	arch = str_or(arch ? arch : find_arch(host), "");
	huge = huge_page_bytes(host);
	if (str_after(arch, "ppc")) /* where a huge page is 2M or 16M whatever the page size */
		return NULL;
	if (huge == 512 * MIB)
		return "64K";
	if (huge == 32 * MIB)
		return "16K";
	return huge == 2 * MIB || str_in(arch, WORDS("x86_64", "i686", "s390x", "riscv64")) ? "4K" : NULL;
}

static const char *find_product(struct host *host)
{
	return fs_line(host, DMI_DIR "/product_name");
}

static const char *find_virtual(struct host *host)
{
	const char *flags = cpus_info(host, "flags"), *vendor, *product;

	if (flags)
		return strv_contains(str_split(flags, " "), "hypervisor") ? "true" : "false";
	if (fs_exists(host, "/sys/hypervisor/type") || fs_exists(host, "/sys/firmware/devicetree/base/hypervisor"))
		return "true";

	/* Only x86 has a CPU flag for a hypervisor, so elsewhere go by the firmware's names. */
	vendor = fs_line(host, DMI_DIR "/sys_vendor");
	if (!vendor)
		return NULL;
	product = str_or(find_product(host), "");
	if (strstr(product, "metal"))
		return "false";
	FOREACH_WORD(sign, WORDS("QEMU", "KVM", "VMware", "Xen", "Virtual", "Amazon EC2", "Compute Engine", "OpenStack",
				 "Cloud Hypervisor", "Parallels"))
		if (strstr(vendor, sign) || strstr(product, sign))
			return "true";
	return "false";
}

static const char *find_cpu_vendor(struct host *host)
{
	static const char *const names[][2] = {
		{ "GenuineIntel", "intel" }, { "AuthenticAMD", "amd" }, { "HygonGenuine", "hygon" },
		{ "IBM/S390", "ibm" },       { "0x41", "arm" },         { "0x43", "cavium" },
		{ "0x46", "fujitsu" },       { "0x48", "hisilicon" },   { "0x4e", "nvidia" },
		{ "0x51", "qualcomm" },      { "0xc0", "ampere" },
	};
	const char *id = str_or(cpus_info(host, "vendor_id"), cpus_info(host, "CPU implementer"));

	for (size_t i = 0; i < ELEMENTSOF(names); i++)
		if (streq(id, names[i][0]))
			return names[i][1];
	return str_after(cpus_info(host, "cpu"), "POWER") ? "ibm" : id;
}

static const char *find_hostname(struct host *host)
{
	/* /etc/hostname need not be the name in effect, and in an image it rarely is. */
	const char *name = host_has(host, HAS_BOOTED) && host_has(host, HAS_UTS_NAMESPACE) ? host_name(host) : "";

	return *name ? name : NULL;
}

static const char *find_cpus(struct host *host)
{
	unsigned count = host_has(host, HAS_BOOTED) ? cpuset_count(cpus_online(host)) : 0;

	return count ? number_format(count) : NULL;
}

static const char *find_memory(struct host *host)
{
	uint64_t total = memory_field(host, "MemTotal"), bytes;

	/* A captured tree may have only its nodes' files. */
	VEC_FOREACH(node, total ? (struct nodes){ 0 } : nodes_list(host))
		if (meminfo_bytes(host, node->dir, "MemTotal", &bytes))
			total += bytes;
	return total && host_has(host, HAS_BOOTED) ? size_format(total >> 20 << 20) : NULL;
}

static const char *find_kernel(struct host *host)
{
	struct strv installed;

	if (host_has(host, HAS_BOOTED))
		return host_kernel(host);
	installed = modules_kernels(host);
	return installed.n == 1 ? installed.at[0] : NULL;
}

static const char *find_host(struct host *host)
{
	return facts_get(host, "hostname");
}

/*
 * Returns the text as one of the names, which it may spell in any letter case, or NULL. aliases[i] stands
 * for names[i].
 */
static const char *parse_name(const char *text, const char *const *names, const char *const *aliases,
			      const char **ret_cause)
{
	text = str_lower(text);
	for (size_t i = 0; aliases[i]; i++)
		if (streq(text, aliases[i]))
			return names[i];
	*ret_cause = str_fmt("use %s", strv_alternatives(strv_from(names)));
	return str_in(text, names) ? text : NULL;
}

static const char *parse_arch(const char *text, const char **ret_cause)
{
	return parse_name(
		text,
		WORDS("x86_64", "aarch64", "ppc64le", "ppc64", "s390x", "riscv64", "loongarch64", "i686", "armv7l"),
		WORDS("amd64", "arm64"), ret_cause);
}

static const char *parse_page_size(const char *text, const char **ret_cause)
{
	uint64_t bytes;

	*ret_cause = "use a size such as 4K or 64K";
	return size_parse(text, &bytes, NULL) && bytes >= 4096 && (bytes & (bytes - 1)) == 0 ? size_format(bytes) :
											       NULL;
}

static const char *parse_virtual(const char *text, const char **ret_cause)
{
	bool virtual;

	if (boolean_parse(text, &virtual))
		return virtual ? "true" : "false";
	*ret_cause = "use true or false";
	return NULL;
}

static const char *parse_cpu_vendor(const char *text, const char **ret_cause)
{
	return parse_name(text,
			  WORDS("intel", "amd", "hygon", "arm", "nvidia", "ampere", "cavium", "fujitsu", "hisilicon",
				"qualcomm", "ibm"),
			  WORDS("genuineintel", "authenticamd"), ret_cause);
}

static const char *parse_glob(const char *text, const char **ret_cause)
{
	*ret_cause = "use a name or a glob";
	return *text ? text : NULL;
}

static const char *parse_count(const char *text, const char **ret_cause)
{
	uint64_t count = number_or(text, 0);

	*ret_cause = "use a whole number";
	return count > 0 && count <= CPUSET_MAX ? number_format(count) : NULL;
}

static uint64_t bytes_of(const char *text)
{
	uint64_t bytes;
	bool bare;

	return text && size_parse(text, &bytes, &bare) && !bare ? bytes : 0;
}

static const char *parse_memory(const char *text, const char **ret_cause)
{
	*ret_cause = "use a size with its unit, such as 2000G";
	return bytes_of(text) >> 20 ? size_format(bytes_of(text) >> 20 << 20) : NULL;
}

static const char *parse_hosts(const char *text, const char **ret_cause)
{
	*ret_cause = "use names and Slurm's ranges, such as gpu[001-400],login1; for a glob, use hostname";
	return hostlist_is_valid(text) ? text : NULL;
}

static int order_sizes(const char *actual, const char *value)
{
	return COMPARE(bytes_of(actual), bytes_of(value));
}

/* Compares number by number, as far as `value` goes: 6.8.0-45-generic equals 6.8, and is above 6.7.12. */
static int order_numbers(const char *actual, const char *value)
{
	while (isdigit((unsigned char)*value)) {
		char *actual_end, *value_end;
		uint64_t has = strtoull(actual, &actual_end, 10), wanted = strtoull(value, &value_end, 10);

		if (has != wanted)
			return COMPARE(has, wanted);
		actual = actual_end + (*actual_end == '.' || *actual_end == '-');
		value = value_end + (*value_end != '\0');
	}
	return 0;
}

static bool is_glob_match(const char *actual, const char *value)
{
	return str_matches(actual, WORDS(value));
}

/* "6.8" is any 6.8.x, "ubuntu" any release, and "rhel-9" any of 9.x. */
static bool is_release_of(const char *actual, const char *value)
{
	return str_matches(actual, WORDS(value, str_fmt("%s[-.+_]*", value)));
}

static bool is_installed_memory(const char *actual, const char *value)
{
	return bytes_of(actual) <= bytes_of(value) && bytes_of(actual) >= bytes_of(value) / 100 * (100 - KEPT_PER_CENT);
}

static bool is_listed(const char *actual, const char *value)
{
	return hostlist_has(value, actual) || hostlist_has(value, str_until(actual, "."));
}

static const struct fact {
	const char *name;
	const char *(*parse)(const char *text, const char **ret_cause);
	const char *(*find)(struct host *host);
	bool (*is)(const char *actual, const char *value);
	int (*order)(const char *actual, const char *value); /* NULL if it takes no bounds */
} facts[] = {
	{ "arch", parse_arch, find_arch, is_glob_match },
	{ "page_size", parse_page_size, find_page_size, is_glob_match },
	{ "virtual", parse_virtual, find_virtual, is_glob_match },
	{ "cpu_vendor", parse_cpu_vendor, find_cpu_vendor, is_glob_match },
	{ "hostname", parse_glob, find_hostname, is_glob_match },
	{ "product", parse_glob, find_product, is_glob_match },
	{ "device", selector_parse },
	{ "cpus", parse_count, find_cpus, is_glob_match, order_numbers },
	{ "memory", parse_memory, find_memory, is_installed_memory, order_sizes },
	{ "kernel", parse_glob, find_kernel, is_release_of, order_numbers },
	{ "os", parse_glob, os_name, is_release_of },
	{ "hosts", parse_hosts, find_host, is_listed },
};

static const struct fact *find_fact(const char *name)
{
	for (size_t i = 0; i < ELEMENTSOF(facts); i++)
		if (streq(facts[i].name, name))
			return &facts[i];
	return NULL;
}

static const char **known(struct host *host, const char *name)
{
	_Static_assert(ELEMENTSOF(facts) == ELEMENTSOF(host->facts.values), "each fact needs a place in the host");
	return &host->facts.values[find_fact(name) - facts];
}

const char *const *facts_names(void)
{
	struct strv names = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(facts); i++)
		VEC_PUSH(names, facts[i].name);
	return strv_words(names);
}

const char *facts_parse(const char *name, const char *text, const char **ret_cause)
{
	return find_fact(name)->parse(text, ret_cause);
}

int facts_supply(struct host *host, const char *assignment, struct error *error)
{
	const char *name = str_until(assignment, "="), *text = assignment + strlen(name), *value, *cause = NULL;

	if (!find_fact(name) || !*text)
		return error_set(error, EXIT_USAGE, "--fact takes KEY=VALUE, where KEY is %s",
				 strv_alternatives(strv_from(facts_names())));
	value = streq(assignment, "device=none") ? "none" : facts_parse(name, text + 1, &cause);
	if (!value)
		return error_set(error, EXIT_USAGE, "--fact %s: %s", assignment, cause);
	if (streq(name, "device")) /* may be given once for each selector that is to match */
		value = str_fmt("%s %s", str_or(*known(host, name), ""), value);
	*known(host, name) = value;
	return 0;
}

const char *facts_get(struct host *host, const char *name)
{
	const char *value = *known(host, name), *earlier;

	if (value)
		return value;
	earlier = host_swap_fault(host, NULL);
	value = find_fact(name)->find(host);
	if (host_take_fault(host))
		value = NULL;
	host->fault = earlier;
	*known(host, name) = value;
	return value;
}

/* A device that cannot be read matters only if no other one matches. */
static enum truth has_device(struct host *host, struct strv selectors)
{
	const char *supplied = *known(host, "device");
	struct unread_parts *callers = host->unread;
	bool found = false, is_unread;

	if (!supplied && !host_has(host, HAS_BOOTED))
		return TRUTH_UNKNOWN;
	host->unread = NULL;
	VEC_EACH(selector, selectors)
		found |= supplied ? strv_contains(str_split(supplied, " "), selector) :
				    selector_find(host, selector).n > 0 ||
					    (netdevs_reach_past_pci(selector) && netdevs_select(host, selector).n > 0);
	host->unread = callers;
	is_unread = host_take_fault(host);
	return found ? TRUTH_YES : is_unread ? TRUTH_UNKNOWN : TRUTH_NO;
}

uint64_t facts_memory_bytes(struct host *host)
{
	return bytes_of(facts_get(host, "memory"));
}

uint64_t facts_usual_huge_page(struct host *host)
{
	uint64_t bytes = huge_page_bytes(host), page = bytes ? 0 : bytes_of(facts_get(host, "page_size"));

	/* A huge page is as large as the memory that one page of page table entries maps. */
	return bytes ? bytes : page ? page / sizeof(uint64_t) * page : 2 * MIB;
}

const char *facts_refuse(const struct fact_test *test)
{
	const struct fact *fact = find_fact(test->name);

	FOREACH_WORD(bound, WORDS(str_or(test->min, test->max), test->max)) {
		if (!fact->order)
			return "it has no order, so it takes no min or max";
		if (fact->parse == parse_glob && (!isdigit((unsigned char)bound[0]) || !str_only(bound, DIGITS ".-")))
			return "a bound is a version, such as 6.8 or 5.14.0-427";
	}
	return test->min && test->max && fact->order(test->min, test->max) > 0 ? "no value lies from min to max" : NULL;
}

const char *facts_doubt(const struct fact_test *test)
{
	VEC_EACH(value, test->values)
		if (streq(test->name, "hostname") &&
		    str_matches(value,
				WORDS("*[[]*[0-9][0-9]-[0-9]*]*", "*[[]*[0-9]-[0-9][0-9]*]*", "*[[]*[0-9],[0-9]*]*")))
			return str_fmt("'%s' is a glob, in which [...] stands for one character; for a range of "
				       "numbers use hosts",
				       value);
	return NULL;
}

static enum truth matches(struct host *host, const struct fact_test *test)
{
	const struct fact *fact = find_fact(test->name);
	const char *actual;

	if (!fact->find)
		return has_device(host, test->values);
	actual = facts_get(host, test->name);
	if (!actual)
		return TRUTH_UNKNOWN;
	VEC_EACH(value, test->values)
		if (fact->is(actual, value))
			return TRUTH_YES;
	if (test->values.n > 0 || (test->min && fact->order(actual, test->min) < 0) ||
	    (test->max && fact->order(actual, test->max) > 0))
		return TRUTH_NO;
	return TRUTH_YES;
}

enum truth facts_test(struct host *host, const struct fact_test *test)
{
	enum truth truth = matches(host, test);

	if (!test->is_negated || truth == TRUTH_UNKNOWN)
		return truth;
	return truth == TRUTH_YES ? TRUTH_NO : TRUTH_YES;
}
