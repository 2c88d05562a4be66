/* Whether amdgpu or mlx5 has logged a fault of a device. */
#include "host/pci/driver_log.h"
#include "host/fs/fs.h"
#include "host/system/kernel_log.h"
#include "settings/gpu/check.h"
#include "settings/system/log_check.h"

#define DRIVERS WORDS(DRIVER_AMDGPU, DRIVER_MLX5)

/* Whether the selector matches a device that has left the bus. Only its address and its driver are still known. */
static bool selects_lost(const char *selector, const struct driver_report *report)
{
	const char *driver = str_after(selector, "driver=");

	if (driver)
		return streq(str_replace_char(driver, '-', '_'), report->driver);
	return str_in(selector, WORDS("all", report->address)) ||
	       str_in(selector, streq(report->driver, DRIVER_AMDGPU) ? WORDS("gpu") : WORDS("nic", "rdma"));
}

/*
 * Returns the log's reports if amdgpu or mlx5 is loaded. A driver stays loaded after it has lost or given up its last
 * device, so the log may have reports even if no device is bound.
 */
static struct driver_reports reports_if_loaded(struct host *host)
{
	const struct kernel_log *log;

	FOREACH_WORD(driver, DRIVERS)
		if (fs_exists(host, path_join("/sys/module", driver)))
			return kernel_log_read(host, &log) == 0 ? driver_log_reports(log) :
								  (struct driver_reports){ 0 };
	return (struct driver_reports){ 0 };
}

/* Returns the addresses of the selector's devices that amdgpu or mlx5 has now, or had until a fault. */
static struct strv targets_of(struct host *host, const struct entry *entry)
{
	struct strv targets = { 0 }, unbound = { 0 };
	const struct kernel_log *log;

	PCI_EACH_PART(device, selector_find(host, entry->name), host) {
		const char *driver = pci_driver(host, device);

		if (!driver)
			VEC_PUSH(unbound, device->name);
		else if (str_in(driver, DRIVERS))
			VEC_PUSH(targets, device->name);
	}
	VEC_EACH(report,
		 targets.n > 0 && kernel_log_read(host, &log) == 0 ? driver_log_reports(log) : reports_if_loaded(host))
		if (report->fault && (pci_find(host, report->address) ? strv_contains(unbound, report->address) :
									selects_lost(entry->name, report)))
			VEC_PUSH(targets, report->address);
	strv_sort(targets);
	return targets;
}

static struct finding judge_fault(const struct driver_report *report, const struct pci_device *device)
{
	static const char *const follow_a_lost_adapter[] = { "devices.gpu.neighbours GPU *", NULL };
	const char *fault = str_fmt("%s%s", report->fault, device ? "" : ", and it has left the bus");
	struct diagnosis diagnosis = MEND(
		REBOOT, str_fmt("has failed, by its driver's log: %s", fault),
		"once its jobs have ended, power the host off and on; if that comes again, have the device replaced",
		.is_dead = true);

	if (report->is_worn_out)
		diagnosis = MEND(SERVICE, diagnosis.problem, "have it replaced", .is_dead = true);
	if (!device)
		diagnosis.explains = streq(report->driver, DRIVER_AMDGPU) ? follow_a_lost_gpu : follow_a_lost_adapter;
	return finding_diagnosed(finding_drift("a fault", str_fmt("%s: %s; see: journalctl -k -g %s", report->driver,
								  fault, report->address)),
				 diagnosis);
}

static struct finding judge(struct host *host, const struct driver_report *report, struct pci_device *device,
			    bool is_wrapped)
{
	struct strv notes = { 0 };

	if (report && report->fault)
		return judge_fault(report, device);
	if (!report || (report->notes.n == 0 && !report->is_resetting))
		return (struct finding){ .found = is_wrapped ? "no fault lately" : "no fault" };

	for (size_t i = report->notes.n; i-- > 0;)
		VEC_PUSH(notes, report->notes.at[i]);
	if (report->is_resetting)
		VEC_PUSH(notes, "it is being reset");
	return finding_diagnosed(
		(struct finding){ .found = report->is_resetting ? "resetting" : "no fault now",
				  .warning = str_fmt("%s %s: %s", report->driver,
						     device ? pci_title(host, device) : report->address,
						     strv_join(notes, "; ")) },
		MEND(SERVICE, str_fmt("has had trouble in this boot, by its driver's log: %s", strv_join(notes, "; ")),
		     str_fmt("if that comes again, have it serviced; see: journalctl -k -g %s", report->address)));
}

static void expand_driver_log(struct expansion *expansion)
{
	struct host *host = expansion->host;
	struct strv all = targets_of(host, expansion->entry), won = { 0 };
	const struct kernel_log *log;
	struct map reports = { 0 };

	/* The selector "all" does not imply that there is such a device, so a host without one passes. */
	if (all.n == 0 && streq(expansion->entry->name, "all") && !host_lacks_parts(host))
		claim_finding(expansion, (struct finding){ .found = "no device of amdgpu or mlx5" }, "");
	else if (all.n == 0)
		claim_no_match(expansion, "device of amdgpu or mlx5");
	VEC_EACH(address, all)
		if (devices_entry_wins(expansion, address, targets_of))
			VEC_PUSH(won, address);
	log = won.n > 0 ? log_check_read(expansion) : NULL;
	if (!log)
		return;

	VEC_EACH(report, driver_log_reports(log))
		map_set(&reports, report->address, report);
	VEC_EACH_PART(address, won, host, address) {
		struct pci_device *device = pci_find(host, address);
		struct finding finding = judge(host, map_get(&reports, address), device, log->drivers_wrapped);

		if (device)
			claim_on_device(expansion, finding_resource(finding), device);
		else
			claim_finding(expansion, finding, address);
	}
	/* The log of any host wraps in time, so a wrapped log is only a warning. */
	if (log->drivers_wrapped)
		log_check_wrapped(expansion, "faults of amdgpu and mlx5", true);
}

const struct setting driver_log_settings[] = {
	{
		DEVICE_CHECK("driver_log"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "What amdgpu and mlx5 have logged of the device in this boot. A fatal error, a failed "
			    "reset or recovery, and firmware that has stopped are drift, also if the device has left "
			    "the bus. They become warnings once the driver has recovered the device or started it "
			    "afresh; a GPU with too many bad pages stays drift after a reset. Devices of other drivers "
			    "get no item. The log is read as for nvidia.xid.",
		.expand = expand_driver_log,
		IF_WRONG(BREAKS, REBOOT),
		.reads = WORDS("/sys/module/" DRIVER_AMDGPU, "/sys/module/" DRIVER_MLX5),
		NO_SURVEY("it counts events, and is no setting of the host"),
	},
	{},
};
