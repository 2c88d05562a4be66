#include <ctype.h>

#include "host/gpu/xid.h"
#include "host/pci/pci.h"
#include "util/number.h"

#define GPU_PREFIX "NVRM: Xid ("
#define SWITCH_PREFIX "nvidia-nvswitch"
#define SWITCH_MARK ": SXid ("
#define START_PREFIX "NVRM: GPU "
#define START_FAILED ": RmInitAdapter failed!"
#define IGNORED_WORDS " Ignored by its subcode"

/* A switch that overheats, or whose controller stops, does not call its report fatal. Other words give those away. */
static enum xid_severity switch_severity(const char *text)
{
	if (str_matches(text, WORDS(" Non-fatal*", " Correctable*")))
		return XID_NONFATAL;
	return str_matches(text, WORDS(" Fatal*", "*Shutting Down*", "*IO failure*", "*SOE HALTED*",
				       "*Failed to boot SOE*", "*SOE init failed*")) ?
		       XID_FATAL :
		       XID_UNSTATED;
}

/* "NETIR_LINK_EVT Fatal XC0 i0 Link 08 (0x004505c6 0x00000000 ...)" */
static enum xid_severity link_severity(unsigned code, const char *text, enum xid_severity stated)
{
	struct strv numbers = str_split(strrchr(text, '('), "( )");
	uint64_t interrupt, status;

	if (numbers.n < 2 || !number_parse(numbers.at[0], &interrupt) || !number_parse(numbers.at[1], &status))
		return stated;
	return xid_decode(code, (uint32_t)interrupt, (uint32_t)status, stated);
}

/* The line also has a process's name, but a name is too short to imitate any of these patterns. */
static enum xid_severity severity_of(const struct xid_count *report, const char *text)
{
	if (report->is_switch)
		return switch_severity(text);
	if (report->code == XID_RECOVERY_CHANGED)
		return str_ends_with(text, ") to 0x0 (None)") || strstr(text, ") to 0x0 (None) caused by") ?
			       XID_NONFATAL :
			       XID_FATAL;
	if (streq(text, IGNORED_WORDS))
		return XID_IGNORED;
	if (str_matches(text, WORDS("* Fatal *XC* Link *")))
		return link_severity(report->code, text, XID_FATAL);
	if (str_matches(text, WORDS("*RST: Yes, D-RST: *", "*RST: No, D-RST: Yes*")))
		return XID_FATAL;
	return str_matches(text, WORDS("* Nonfatal *XC* Link *")) ? link_severity(report->code, text, XID_NONFATAL) :
								    XID_UNSTATED;
}

/* "NVRM: Xid (PCI:0000:01:00 GPU-I:01): 79, ..." or "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, ..." */
static bool parse_report(const char *line, struct xid_count *ret)
{
	const char *mark = str_after(line, SWITCH_PREFIX) ? strstr(line, SWITCH_MARK) : NULL;
	const char *text = mark ? mark + strlen(SWITCH_MARK) : str_after(line, GPU_PREFIX),
		   *rest = text ? strstr(text, "): ") : NULL;
	struct pci_address address;
	uint64_t code;
	char *end;

	if (!rest || !isdigit((unsigned char)rest[3]))
		return false;
	code = strtoull(rest + 3, &end, 10);
	if (code > UINT16_MAX || !strchr(", ", *end) ||
	    !pci_address_parse(str_fmt("%s.0", str_until(str_or(str_after(text, "PCI:"), text), " ).")), &address))
		return false;
	end += *end == ',';
	/* A switch's report goes on for several lines. Count only the first. */
	if (mark && str_matches(end, WORDS(" Severity *", " Data {*")))
		return false;
	*ret = (struct xid_count){ pci_address_format(address), mark, (unsigned)code };
	ret->severity = severity_of(ret, end);
	ret->is_of_links = !mark && code == XID_RECOVERY_CHANGED &&
			   str_matches(end, WORDS(ret->severity == XID_FATAL ? "* to 0x[35] *" : "* from 0x[35] *"));
	return true;
}

/* Returns the shortest text that parse_report() reads back as the report's severity. */
static const char *severity_words(const struct xid_count *report)
{
	bool is_fatal = report->severity == XID_FATAL;

	if (report->is_switch)
		return is_fatal ? " Fatal" : report->severity == XID_NONFATAL ? " Non-fatal" : "";
	if (report->is_of_links)
		return is_fatal ? " (...) to 0x3 (...)" : " from 0x3 (...) to 0x0 (None)";
	if (report->code == XID_RECOVERY_CHANGED)
		return is_fatal ? "" : " (...) to 0x0 (None)";
	if (report->severity == XID_IGNORED)
		return IGNORED_WORDS;
	return is_fatal ? " Fatal XC Link -" : report->severity == XID_NONFATAL ? " Nonfatal XC Link -" : "";
}

/* "NVRM: GPU 0000:01:00.0: RmInitAdapter failed! (0x62:0x40:1860)" */
static const char *failed_start_gist(const char *text)
{
	const char *gpu = str_after(text, START_PREFIX), *end = gpu ? strstr(gpu, START_FAILED) : NULL;
	struct pci_address address;

	if (!end || !pci_address_parse(str_slice(gpu, (size_t)(end - gpu)), &address))
		return NULL;
	return str_fmt(START_PREFIX "%s" START_FAILED, pci_address_format(address));
}

const char *xid_gist(const char *text)
{
	struct xid_count report;

	if (!parse_report(text, &report))
		return failed_start_gist(text);
	return str_fmt("%sPCI:%s): %u,%s", report.is_switch ? SWITCH_PREFIX SWITCH_MARK : GPU_PREFIX,
		       str_until(report.address, "."), report.code, severity_words(&report));
}

/* The messages are in the order of their last occurrence, so an Xid 154 bears on the reports before it. */
struct xid_counts xids_count(const struct kernel_log *log)
{
	struct xid_counts counts = { 0 };
	struct xid_count report;

	VEC_EACH(message, log->messages) {
		if (!parse_report(message->gist, &report))
			continue;
		report.count = message->count;
		VEC_PUSH(counts, report);
		if (report.is_switch || report.code != XID_RECOVERY_CHANGED)
			continue;
		VEC_FOREACH(earlier, counts) {
			bool is_covered =
				streq(earlier->address, report.address) &&
				(!report.is_of_links || earlier->is_of_links || xid_is_about_links(earlier->code));

			earlier->led_to_recovery |= is_covered && report.severity == XID_FATAL;
			earlier->is_recovered |= is_covered && report.severity != XID_FATAL;
		}
	}
	return counts;
}

bool xid_start_failed(const struct kernel_log *log, const char *address)
{
	return map_get(&log->by_gist, str_fmt(START_PREFIX "%s" START_FAILED, address));
}
