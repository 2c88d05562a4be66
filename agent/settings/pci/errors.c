/* The kernel's counts of PCIe errors (Advanced Error Reporting), for a device and the ports above it. */
#include <inttypes.h>

#include "host/fs/fs.h"
#include "settings/pci/devices.h"
#include "util/number.h"

struct tally {
	uint64_t count;
	struct strv kinds; /* "BadDLLP 3 at 0000:44:00.0" */
};

struct errors {
	bool is_reported;
	struct tally grave, by_software, corrected;
};

/* Adds the counts of one aer_dev_* file, which has lines of "KIND COUNT" and then a total. */
static void read_counters(struct host *host, const struct pci_device *device, const char *file, struct errors *errors)
{
	const char *text = fs_attribute(host, device->dir, str_fmt("aer_dev_%s", file));

	errors->is_reported |= text != NULL;
	VEC_EACH(line, str_lines(text)) {
		const char *space = strrchr(line, ' '), *kind = space ? str_slice(line, (size_t)(space - line)) : "";
		uint64_t count = 0;
		struct tally *tally = streq(file, "correctable") ? &errors->corrected : &errors->grave;

		if (!space || !number_parse(space + 1, &count))
			host_note_fault(host, "%s/aer_dev_%s does not hold counts", device->dir, file);
		/* NonFatalErr is an advisory error. Every boot causes some, by probing for absent devices. */
		if (count == 0 || str_after(kind, "TOTAL_") || streq(kind, "NonFatalErr"))
			continue;
		if (streq(file, "nonfatal") && str_in(kind, WORDS("UnsupReq", "ACSViol")))
			tally = &errors->by_software;
		tally->count += count;
		VEC_PUSH(tally->kinds, str_fmt("%s %" PRIu64 " at %s", kind, count, device->name));
	}
}

static struct errors errors_on_path(struct host *host, struct pci_device *device)
{
	struct errors errors = { 0 };

	for (; device; device = pci_parent(host, device)) {
		uint64_t below = fs_number(host, device->dir, "aer_rootport_total_err_fatal", 0);

		FOREACH_WORD(file, WORDS("fatal", "nonfatal", "correctable"))
			read_counters(host, device, file, &errors);
		/*
		 * After a fatal error the kernel distrusts the device's link, so only the root port counts the error.
		 */
		if (below > 0 && errors.grave.count == 0) {
			errors.grave.count = below;
			VEC_PUSH(errors.grave.kinds,
				 str_fmt("%" PRIu64 " fatal somewhere below %s", below, device->name));
		}
	}
	return errors;
}

static struct finding check_errors(struct expansion *expansion, struct pci_device *device)
{
	struct errors errors = errors_on_path(expansion->host, device);
	const char *corrected = strv_join(errors.corrected.kinds, ", "), *grave = strv_join(errors.grave.kinds, ", ");
	struct finding finding = { .found = number_format(errors.corrected.count) };
	bool is_auto = entry_is_auto(expansion->entry);

	if (!errors.is_reported)
		return finding_skipped(REASON_ABSENT, "the kernel gets no error reports for it");
	if (errors.grave.count > 0)
		return finding_fault(
			str_fmt("%" PRIu64 " uncorrected", errors.grave.count), grave,
			MEND(SERVICE, str_fmt("has uncorrected errors on its PCIe path: %s", grave), RESEAT));
	if (!is_auto && errors.corrected.count > entry_ceiling(expansion->entry))
		return finding_fault(
			finding.found, str_fmt("corrected errors: %s", corrected),
			MEND(SERVICE,
			     str_fmt("has more corrected errors on its PCIe path than the profile allows: %s",
				     corrected),
			     RESEAT, .impact = IMPACT_SLOWS));
	if (errors.by_software.count > 0)
		return finding_remark(
			finding.found, pci_title(expansion->host, device),
			MEND(SERVICE, str_fmt("has had PCIe requests refused, which is usually a driver's doing: %s",
					      strv_join(errors.by_software.kinds, ", "))));
	if (is_auto && errors.corrected.count > 0)
		return finding_remark(
			finding.found, pci_title(expansion->host, device),
			MEND(SERVICE, str_fmt("has corrected errors on its PCIe path, which matter if they grow: %s",
					      corrected)));
	return finding;
}

const struct setting pcie_error_settings[] = {
	{
		DEVICE_CHECK("pcie_errors"),
		.key.type = &type_number,
		.key.choices = WORDS("auto"),
		.key.refuse = refuse_all_but_ceiling,
		.key.help = "This boot's PCIe errors (AER) of the device and the ports above it. An uncorrected one is "
			    "drift, but a refused request only a warning. Corrected ones are a warning under auto; a "
			    "number is a ceiling on them. Where the firmware keeps the reports to itself, the kernel "
			    "counts none.",
		EACH_DEVICE(check_errors),
		IF_WRONG(BREAKS, SERVICE, .fix = WATCH_IT),
		.reads = WORDS(PCI_DIR "/*/aer_*"),
		NO_SURVEY("it counts events, and is no setting of the host"),
	},
	{},
};
