#include "convert/inventory.h"

#include "convert/redact.h"
#include "convert/survey.h"
#include "host/cmdline.h"
#include "host/cpus.h"
#include "host/pci_link.h"
#include "host/selector.h"
#include "resources/file.h"
#include "settings/kernel_files.h"
#include "util/number.h"

#define IDLE_LINK_SPEED "2.5 GT/s"
#define MAX_DEPTH 8

/* Counters, identities, what the kernel adjusts as it runs, and what a typed setting already covers. */
static const char *const untunable[] = {
	"fs.*-nr",
	"fs.*-state",
	"fs.dentry-negative",
	"fs.quota.*",
	"fs.binfmt_misc",
	"fs.nfs.nsm_local_state",
	"kernel.*name",
	"kernel.os*",
	"kernel.version",
	"kernel.arch",
	"kernel.tainted",
	"kernel.random.*",
	"kernel.pty.nr",
	"kernel.ns_last_pid",
	"kernel.cad_pid",
	"kernel.*_next_id",
	"kernel.sched_domain",
	"kernel.*_detect_count",
	"kernel.hung_task_warnings",
	"kernel.perf_event_max_sample_rate",
	"kernel.numa_balancing",
	"net.*_count",
	"net.*.conf.veth*",
	"net.*.neigh.veth*",
	"sunrpc.transports",
	"vm.max_map_count",
	"vm.nr_hugepages*",
	"vm.stat_refresh",
	NULL,
};

static const char *const sized_by_memory[] = {
	"fs.file-max", "fs.*.max_user_*",    "kernel.threads-max",  "net.*_mem",
	"user.max_*",  "vm.min_free_kbytes", "vm.*_reserve_kbytes", NULL,
};

/* Boot arguments that name this host's own disks and addresses. */
static const char *const identifying[] = {
	"BOOT_IMAGE",
	"BOOTIF",
	"initrd",
	"root",
	"resume",
	"ip",
	"hostname",
	"rd.*.uuid",
	"rd.lvm.lv",
	"ostree",
	"systemd.machine_id",
	"systemd.hostname",
	NULL,
};

static struct property *property_named(struct inventory *inventory, const char *name)
{
	struct property *property = map_get(&inventory->by_name, name);

	if (!property) {
		property = NEW_FROM(struct property, .name = name);
		map_set(&inventory->by_name, name, property);
		VEC_PUSH(inventory->properties, property);
	}
	return property;
}

static struct property *add(struct inventory *inventory, const char *name, const char *target, const char *value)
{
	struct property *property = property_named(inventory, name);

	if (value)
		VEC_PUSH(property->readings, { target, value });
	return property;
}

/* An idle GPU's link drops to the lowest speed, which says nothing about the host. */
static const char *steady_value(struct host *host, const struct item *item)
{
	struct pci_device *gpu = item->gpu >= 0 ? pci_find(host, item->target) : NULL;

	if (gpu && str_ends_with(item->setting, ".link_speed") && streq(item->found, IDLE_LINK_SPEED))
		return link_speed_format(link_maximum(host, gpu, LINK_SPEED));
	return item->found;
}

static void add_survey(struct inventory *inventory, struct host *host, const struct survey *survey, struct map *seen)
{
	const char *setting = survey_setting(survey), *key = strrchr(setting, '.');
	struct outcome look;
	const char *value = survey_value(host, survey, &look);
	/* Which CPU has which IRQ differs from boot to boot, so only the policy is compared. */
	bool as_a_whole = survey->way == SURVEY_IDLE || streq(key, ".irq_affinity");

	if (value && survey->way == SURVEY_IDLE)
		value = str_fmt("%s (%zu states disabled)", value, outcome_count(&look, STATUS_OK));
	add(inventory, setting, "", as_a_whole ? value : NULL)->optional =
		str_after(setting, "devices.") && !streq(key, ".count") && !as_a_whole;
	VEC_FOREACH(item, look.items) {
		if (item->status == STATUS_UNKNOWN) {
			property_named(inventory, setting)->unknown = true;
			strv_add_once(&inventory->unread, str_fmt("%s is not compared: %s", setting, item->message));
		}
		/* Selectors overlap, and a port lies above several devices. */
		if (!as_a_whole && item->status != STATUS_SKIPPED &&
		    (!str_after(setting, "devices.") || !*item->target ||
		     map_add(seen, str_fmt("%s %s", key, item->target))))
			add(inventory, setting, item->target, steady_value(host, item));
	}
}

static void add_sysctls(struct inventory *inventory, struct host *host, const char *dir, unsigned depth)
{
	struct strv names = depth < MAX_DEPTH ? fs_list(host, dir) : (struct strv){ 0 };

	VEC_EACH(name, names) {
		const char *path = str_fmt("%s/%s", dir, name), *key = sysctl_key(path);
		struct property *property;
		struct fs_file file;
		int r = str_matches(key, untunable) ? -ENOENT : fs_read(host, path, FS_MAX_SIZE, &file);

		if (r == -EISDIR)
			add_sysctls(inventory, host, path, depth + 1);
		if (r < 0 || !(file.stat.st_mode & 0222) || !redact_kernel_value(path, &file))
			continue;
		property = add(inventory, str_fmt("sysctl.%s", key), "", strv_join(str_split(file.text, BLANKS), " "));
		property->optional = true; /* it comes and goes with a module or an interface */
		property->approximate = str_matches(key, sized_by_memory);
	}
}

/* One property for each name, with all its uses in order. */
static void add_boot_arguments(struct inventory *inventory, struct host *host)
{
	struct fs_file file = { .text = (char *)str_or(fs_line(host, "/proc/cmdline"), "") };
	struct strv arguments = cmdline_split(redact_cmdline(NULL, &file));

	VEC_EACH(argument, arguments) {
		const char *name = str_until(argument, "=");
		struct property *property =
			str_matches(name, identifying) ? NULL : property_named(inventory, str_fmt("cmdline %s", name));

		if (property && property->readings.n > 0)
			property->readings.at[0].value = str_fmt("%s %s", property->readings.at[0].value, argument);
		else if (property)
			VEC_PUSH(property->readings, { "", argument });
	}
}

static void add_platform(struct inventory *inventory, struct host *host)
{
	static const char *const files[][2] = {
		{ "kernel", SYSCTL_DIR "/kernel/osrelease" },
		{ "product", "/sys/class/dmi/id/product_name" },
		{ "bios", "/sys/class/dmi/id/bios_version" },
		{ "amdgpu driver", "/sys/module/amdgpu/version" },
	};
	struct nodes nodes = nodes_list(host);
	uint64_t bytes;

	for (size_t i = 0; i < ELEMENTSOF(files); i++)
		add(inventory, files[i][0], "", fs_line(host, files[i][1]));
	add(inventory, "online CPUs", "", cpuset_format(cpus_online(host)));
	add(inventory, "NUMA nodes", "", number_format(nodes.n));
	VEC_FOREACH(node, nodes)
		if (meminfo_bytes(host, node->dir, "MemTotal", &bytes))
			add(inventory, "memory in MiB", path_base(node->dir), number_format(bytes >> 20))->approximate =
				true;
}

static void add_devices(struct inventory *inventory, struct host *host, const char *selector, struct map *seen)
{
	struct pci_list devices = selector_find(host, selector);

	VEC_EACH(device, devices) {
		struct pci_list ports = link_uplinks(host, device);

		add(inventory, str_fmt("%s model", selector), device->name,
		    str_fmt("%04x:%04x", pci_vendor(host, device), pci_device_id(host, device)))
			->optional = true;
		add(inventory, str_fmt("%s node", selector), device->name, str_fmt("%d", pci_node(host, device)))
			->optional = true;
		VEC_EACH(port, ports)
			if (map_add(seen, port->name))
				add(inventory, "switch uplink", port->name,
				    str_fmt("%s x%u", link_speed_format(link_current(host, port, LINK_SPEED)),
					    link_current(host, port, LINK_WIDTH)))
					->optional = true;
	}
}

struct inventory inventory_take(struct host *host)
{
	struct inventory inventory = { 0 };
	struct surveys surveys = surveys_for(host);
	struct map seen = { 0 };

	add_platform(&inventory, host);
	FOREACH_WORD(selector, WORDS("gpu", "nic"))
		add_devices(&inventory, host, selector, &seen);
	add_boot_arguments(&inventory, host);
	add_sysctls(&inventory, host, SYSCTL_DIR, 0);
	if (host->fault)
		VEC_PUSH(inventory.unread, host_take_fault(host));
	VEC_FOREACH(survey, surveys)
		add_survey(&inventory, host, survey, &seen);
	return inventory;
}
