/* Whether an NVMe drive works, and what it says of itself. */
#include "host/fs/fs.h"
#include "host/pci/link.h"
#include "host/pci/nvme.h"
#include "settings/pci/devices.h"

#define NVME_DRIVER_DIR "/sys/bus/pci/drivers/nvme"
#define CLASS_OF_DRIVES 0x010802 /* the nvme driver binds to no other class */
#define SEE_LOG "see the kernel log, and restart the host or replace the drive"

static const struct {
	enum nvme_warning bit;
	const char *words;
} faults[] = {
	{ NVME_READ_ONLY, "read-only" },
	{ NVME_SPARE_LOW, "few spare blocks" },
	{ NVME_DEGRADED, "degraded reliability" },
	{ NVME_BACKUP_FAILED, "failed power-loss protection" },
};

static struct finding failed(const char *found, const char *cause, const char *problem)
{
	return finding_fault(found, cause, MEND(REBOOT, problem, SEE_LOG, .is_dead = true));
}

static struct finding judge_warnings(const char *drive, const char *node, const struct nvme_health *health)
{
	/* Many drives call themselves degraded as soon as their rated writes are used up, and work on for years. */
	bool is_only_old = health->warnings & NVME_DEGRADED && health->used_percent >= 100;
	unsigned grave = health->warnings & ~(is_only_old ? (unsigned)NVME_DEGRADED : 0);
	struct strv found = { 0 };
	const char *lesser;

	for (size_t i = 0; i < ELEMENTSOF(faults); i++)
		if (grave & faults[i].bit)
			VEC_PUSH(found, faults[i].words);
	if (found.n > 0)
		return finding_fault(strv_join(found, ", "), NULL,
				     MEND(SERVICE, str_fmt("reports that it is failing (%s)", strv_join(found, ", ")),
					  str_fmt("replace the drive; see: nvme smart-log %s", node)));
	if (!health->warnings)
		return (struct finding){ .found = "healthy" };
	lesser = str_also(health->warnings & NVME_TEMPERATURE ? "a temperature out of range" : NULL,
			  is_only_old ? "its rated writes used up" : NULL);
	lesser = str_or(lesser, str_fmt("critical warning %#x", health->warnings));
	return finding_doubt(lesser, str_fmt("the drive %s", drive),
			     MEND(SERVICE, str_fmt("reports %s", lesser), str_fmt("see: nvme smart-log %s", node)));
}

static struct finding judge_answer(struct host *host, struct pci_device *drive, const struct nvme_health *health)
{
	const char *node = path_join("/dev", path_base(str_or(nvme_controller(host, drive), "nvme"))), *cause;

	if (!health)
		return failed("no answer", str_fmt("%s did not answer within --timeout", node), "does not answer");
	cause = health->code < 0 ? errno_text(health->code) : str_fmt("status %#x", (unsigned)health->code);
	switch (health->outcome) {
	case NVME_ANSWERED:
		return judge_warnings(drive->name, node, health);
	case NVME_NO_LOG:
		return finding_skipped(REASON_ABSENT, "it keeps no SMART log");
	case NVME_BUSY:
		return finding_skipped(REASON_INACTIVE, "it is being reset, formatted or erased");
	case NVME_FAILED:
		return failed("an error", str_fmt("%s answers with an error: %s", node, cause),
			      str_fmt("answers with an error: %s", cause));
	default:
		return finding_unknown(
			host_denial(host, health->code,
				    str_fmt("cannot ask %s: %s; it takes root, on the host itself", node, cause)));
	}
}

/* The nvme driver unbinds from a drive that does not start and, in Linux 6.1 and earlier, from one that dies. */
static struct finding judge_unbound(struct host *host, struct pci_device *drive)
{
	if (!fs_exists(host, NVME_DRIVER_DIR) || pci_class(host, drive) != CLASS_OF_DRIVES ||
	    pci_is_virtual_function(host, drive) ||
	    !streq(str_or(fs_attribute(host, drive->dir, "driver_override"), "(null)"), "(null)"))
		return finding_skipped(REASON_INACTIVE, "no driver is bound to it");
	return finding_fault("no driver", "the nvme driver has disabled it",
			     MEND(REBOOT, "has been disabled by its driver",
				  SEE_LOG "; or write none to its driver_override, if it is unbound on purpose",
				  .is_dead = true));
}

/* Judges the drive by what sysfs shows. A finding that holds means that the drive's SMART log is yet to be read. */
static struct finding judge_controller(struct host *host, struct pci_device *drive)
{
	const char *driver = pci_driver(host, drive), *controller, *state;

	if (driver && !streq(driver, "nvme"))
		return finding_skipped(REASON_INACTIVE, str_fmt("%s has taken it", driver));
	if (pci_is_asleep(host, drive))
		return finding_skipped(REASON_INACTIVE, "it is powered down");
	controller = nvme_controller(host, drive);
	state = controller ? fs_attribute(host, controller, "state") : NULL;
	if (streq(state, "dead"))
		return failed("dead", "nvme could not reset it", "is dead: its driver could not reset it");
	/* The kernel ends each of these states in time, with a controller that is live, dead or gone. */
	if (state && !streq(state, "live"))
		return finding_skipped(REASON_INACTIVE, str_fmt("its controller is %s", state));
	if (link_is_dead(host, drive))
		return finding_dead();
	if (!driver)
		return judge_unbound(host, drive);
	if (!host_has(host, HAS_DRIVERS))
		return finding_offline(host, "a drive's SMART log");
	return controller ? (struct finding){ 0 } : finding_skipped(REASON_INACTIVE, "its driver is starting it");
}

static void expand_drives(struct expansion *expansion)
{
	struct host *host = expansion->host;
	struct pci_list devices = devices_won(expansion), drives = { 0 }, live = { 0 };
	struct map findings = { 0 }, answers;

	PCI_EACH_PART(device, devices, host) {
		if (!pci_is_nvme(host, device))
			continue;
		VEC_PUSH(drives, device);
		if (MAP_ENSURE(&findings, device->name, judge_controller(host, device))->verdict == VERDICT_HOLDS)
			VEC_PUSH(live, device);
	}
	if (devices.n > 0 && drives.n == 0)
		claim_no_match(expansion, "NVMe drive");

	answers = nvme_health_of(host, live);
	PCI_EACH_PART(drive, drives, host) {
		struct finding *finding = map_get(&findings, drive->name);

		if (finding->verdict == VERDICT_HOLDS)
			*finding = judge_answer(host, drive, map_get(&answers, drive->name));
		claim_on_device(expansion, finding_resource(*finding), drive);
	}
}

const struct setting drive_settings[] = {
	{
		DEVICE_CHECK("drive_health"),
		.key.type = &type_choice,
		.key.choices = WORDS("auto"),
		.key.help = "An NVMe drive's own critical warning, which takes root to ask for. A drive that is "
			    "read-only, short of spare blocks, degraded or without its power-loss protection is drift, "
			    "as is one that is dead, hangs, or answers with an error. Its temperature is only a "
			    "warning, and so is being degraded once its rated writes are used up. A drive that another "
			    "driver has, that is being reset, or that keeps no such log is skipped.",
		.expand = expand_drives,
		IF_WRONG(BREAKS, SERVICE),
		.reads = WORDS(NVME_DRIVER_DIR, PCI_DIR "/*/driver_override", PCI_DIR "/*/nvme/nvme*/state"),
		NO_SURVEY("it judges health, and has no value"),
	},
	{},
};
