#include <sys/utsname.h>

#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/system/elf_file.h"
#include "host/system/fact_finders.h"
#include "host/system/modules.h"
#include "host/system/usage.h"
#include "util/number.h"

#define DMI_DIR "/sys/class/dmi/id"
#define MIB ((uint64_t)1024 * 1024)

static uint64_t huge_page_bytes(struct host *host)
{
	return fs_number(host, "/sys/kernel/mm/transparent_hugepage", "hpage_pmd_size", 0);
}

const char *fact_arch(struct host *host)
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
	if (cpus_info(host, "cpu family") || str_after(str_or(fs_line(host, CPU_DIR "/modalias"), ""), "cpu:type:x86"))
		return "x86_64";
	if (cpus_info(host, "CPU implementer") || huge_page_bytes(host) == 512 * MIB)
		return "aarch64";
	return NULL;
}

const char *fact_page_size(struct host *host)
{
	const char *arch;
	uint64_t huge;

	if (host_has(host, HAS_OUR_PROCESS))
		return size_format((uint64_t)sysconf(_SC_PAGESIZE));
	arch = map_get(&host->facts, "arch"); /* which --fact may have given */
	arch = str_or(arch ? arch : fact_arch(host), "");
	huge = huge_page_bytes(host);
	if (str_after(arch, "ppc")) /* where a huge page is 2M or 16M whatever the page size */
		return NULL;
	if (huge == 512 * MIB)
		return "64K";
	if (huge == 32 * MIB)
		return "16K";
	return huge == 2 * MIB || str_in(arch, WORDS("x86_64", "i686", "s390x", "riscv64")) ? "4K" : NULL;
}

const char *fact_product(struct host *host)
{
	return fs_line(host, DMI_DIR "/product_name");
}

const char *fact_virtual(struct host *host)
{
	const char *flags = cpus_info(host, "flags"), *vendor, *product;

	if (flags)
		return strv_contains(str_split(flags, " "), "hypervisor") ? "true" : "false";
	if (fs_exists(host, "/sys/hypervisor/type") || fs_exists(host, "/sys/firmware/devicetree/base/hypervisor"))
		return "true";

	/* Other architectures have no CPU flag for it. */
	vendor = fs_line(host, DMI_DIR "/sys_vendor");
	if (!vendor)
		return NULL;
	product = str_or(fact_product(host), "");
	if (strstr(product, "metal"))
		return "false";
	FOREACH_WORD(sign, WORDS("QEMU", "KVM", "VMware", "Xen", "Virtual", "Amazon EC2", "Compute Engine", "OpenStack",
				 "Cloud Hypervisor", "Parallels"))
		if (strstr(vendor, sign) || strstr(product, sign))
			return "true";
	return "false";
}

const char *fact_cpu_vendor(struct host *host)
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
	return str_after(str_or(cpus_info(host, "cpu"), ""), "POWER") ? "ibm" : id;
}

const char *fact_hostname(struct host *host)
{
	/* /etc/hostname need not be the name in effect, and in an image it rarely is. */
	const char *name = host_has(host, HAS_BOOTED) && host_has(host, HAS_UTS_NAMESPACE) ? host_name(host) : "";

	return *name ? name : NULL;
}

const char *fact_cpus(struct host *host)
{
	unsigned count = host_has(host, HAS_BOOTED) ? cpuset_count(cpus_online(host)) : 0;

	return count ? number_format(count) : NULL;
}

const char *fact_memory(struct host *host)
{
	uint64_t total = memory_field(host, "MemTotal"), bytes;
	/* A captured tree may have only its nodes' files. */
	struct nodes nodes = total ? (struct nodes){ 0 } : nodes_list(host);

	VEC_FOREACH(node, nodes)
		if (meminfo_bytes(host, node->dir, "MemTotal", &bytes))
			total += bytes;
	return total && host_has(host, HAS_BOOTED) ? size_format(total >> 20 << 20) : NULL;
}

const char *fact_kernel(struct host *host)
{
	struct strv installed;

	if (host_has(host, HAS_BOOTED))
		return host_kernel(host);
	installed = modules_kernels(host);
	return installed.n == 1 ? installed.at[0] : NULL;
}
