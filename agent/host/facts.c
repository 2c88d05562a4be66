#include "host/facts.h"

#include <sys/utsname.h>

#include "host/cpus.h"
#include "host/fs.h"
#include "host/program.h"
#include "host/selector.h"
#include "util/number.h"

#define DMI_DIR "/sys/class/dmi/id"
#define MIB ((uint64_t)1024 * 1024)

static const char *const architectures[] = {
	"x86_64", "aarch64", "ppc64le", "ppc64", "s390x", "riscv64", "loongarch64", "i686", "armv7l", NULL,
};

static const char *parse_arch(const char *text, const char **ret_cause)
{
	text = str_lower(text);
	if (streq(text, "amd64"))
		return "x86_64";
	if (streq(text, "arm64"))
		return "aarch64";
	if (str_in(text, architectures))
		return text;
	*ret_cause = str_fmt("use %s", strv_alternatives(strv_from(architectures)));
	return NULL;
}

static const char *parse_page_size(const char *text, const char **ret_cause)
{
	uint64_t bytes;
	bool bare;

	if (size_parse(text, &bytes, &bare) && bytes >= 4096 && (bytes & (bytes - 1)) == 0)
		return size_format(bytes);
	*ret_cause = "use a size such as 4K or 64K";
	return NULL;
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
	static const char *const vendors[] = { "intel",  "amd",     "hygon",     "arm",      "nvidia", "ampere",
					       "cavium", "fujitsu", "hisilicon", "qualcomm", "ibm",    NULL };

	text = str_lower(text);
	if (streq(text, "genuineintel"))
		return "intel";
	if (streq(text, "authenticamd"))
		return "amd";
	if (str_in(text, vendors))
		return text;
	*ret_cause = str_fmt("use %s", strv_alternatives(strv_from(vendors)));
	return NULL;
}

static const char *parse_glob(const char *text, const char **ret_cause)
{
	*ret_cause = "use a name or a glob";
	return *text ? text : NULL;
}

/* The value of the first CPU's field in /proc/cpuinfo. */
static const char *cpuinfo(struct host *host, const char *field)
{
	const char *text = map_get(&host->facts, "/proc/cpuinfo");
	struct strv lines;

	if (!text) {
		text = str_or(fs_head(host, "/proc/cpuinfo"), "");
		map_set(&host->facts, "/proc/cpuinfo", (void *)text);
	}
	lines = str_lines(text);
	VEC_EACH(line, lines)
		if (strchr(line, ':') && streq(str_trim(str_until(line, ":")), field))
			return str_trim(strchr(line, ':') + 1);
	return NULL;
}

static uint64_t huge_page_bytes(struct host *host)
{
	return number_or(fs_line(host, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"), 0);
}

static const char *find_arch(struct host *host)
{
	const char *arch;
	struct utsname names;

	if (host->mode == HOST_LIVE && uname(&names) == 0)
		return str_copy(names.machine);
	if (host->mode == HOST_IMAGE)
		return program_native_arch(host);
	arch = fs_line(host, "/proc/sys/kernel/arch"); /* since Linux 6.1 */
	if (arch)
		return arch;
	if (cpuinfo(host, "cpu family") || str_after(str_or(fs_line(host, CPU_DIR "/modalias"), ""), "cpu:type:x86"))
		return "x86_64";
	if (cpuinfo(host, "CPU implementer") || huge_page_bytes(host) == 512 * MIB)
		return "aarch64";
	return NULL;
}

static const char *find_page_size(struct host *host)
{
	const char *arch;
	uint64_t huge;

	if (host->mode == HOST_LIVE)
		return size_format((uint64_t)sysconf(_SC_PAGESIZE));
	arch = str_or(facts_get(host, "arch"), "");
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
	const char *flags = cpuinfo(host, "flags"), *vendor, *product;

	if (flags)
		return strv_contains(str_split(flags, " "), "hypervisor") ? "true" : "false";
	if (fs_exists(host, "/sys/hypervisor/type") || fs_exists(host, "/sys/firmware/devicetree/base/hypervisor"))
		return "true";

	/* Other architectures have no CPU flag for it. */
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
	const char *id = str_or(cpuinfo(host, "vendor_id"), cpuinfo(host, "CPU implementer"));

	for (size_t i = 0; i < ELEMENTSOF(names); i++)
		if (streq(id, names[i][0]))
			return names[i][1];
	return str_after(str_or(cpuinfo(host, "cpu"), ""), "POWER") ? "ibm" : id;
}

static const char *find_hostname(struct host *host)
{
	/* An image's /etc/hostname is rarely the name that it will boot with. */
	const char *name = host->mode == HOST_IMAGE ? "" : host_name(host);

	return *name ? name : NULL;
}

static const struct fact {
	const char *name;
	const char *(*parse)(const char *text, const char **ret_cause);
	const char *(*find)(struct host *host);
} facts[] = {
	{ "arch", parse_arch, find_arch },          { "page_size", parse_page_size, find_page_size },
	{ "virtual", parse_virtual, find_virtual }, { "cpu_vendor", parse_cpu_vendor, find_cpu_vendor },
	{ "hostname", parse_glob, find_hostname },  { "product", parse_glob, find_product },
	{ "device", selector_parse, NULL },
};

static const struct fact *find_fact(const char *name)
{
	for (size_t i = 0; i < ELEMENTSOF(facts); i++)
		if (streq(facts[i].name, name))
			return &facts[i];
	return NULL;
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
	if (streq(name, "device")) /* one for each selector that is to match */
		value = str_fmt("%s %s", str_or(map_get(&host->facts, name), ""), value);
	map_set(&host->facts, name, (void *)value);
	return 0;
}

const char *facts_get(struct host *host, const char *name)
{
	const char *value = map_get(&host->facts, name), *earlier_fault = host->fault;

	if (value)
		return value;
	host->fault = NULL;
	value = find_fact(name)->find(host);
	if (host_take_fault(host)) {
		value = NULL;
		map_set(&host->facts, "/proc/cpuinfo", NULL);
	}
	host->fault = earlier_fault;
	map_set(&host->facts, name, (void *)value);
	return value;
}

static enum truth has_device(struct host *host, struct strv selectors)
{
	const char *supplied = map_get(&host->facts, "device");
	bool found = false;

	if (!supplied && (host->mode == HOST_IMAGE || host->mode == HOST_NONE))
		return TRUTH_UNKNOWN;
	VEC_EACH(selector, selectors)
		found |= supplied ? strv_contains(str_split(supplied, " "), selector) :
				    selector_find(host, selector).n > 0;
	if (host_take_fault(host))
		return TRUTH_UNKNOWN;
	return found ? TRUTH_YES : TRUTH_NO;
}

enum truth facts_test(struct host *host, const char *name, struct strv values)
{
	const char *actual;

	if (streq(name, "device"))
		return has_device(host, values);
	actual = facts_get(host, name);
	if (!actual)
		return TRUTH_UNKNOWN;
	return str_matches(actual, strv_words(values)) ? TRUTH_YES : TRUTH_NO;
}
