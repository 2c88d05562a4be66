#include "host/pci_link.h"

#include "host/fs.h"
#include "util/number.h"

#define MAX_WIDTH 32 /* virtual devices report 63 or 255 */

unsigned link_speed_parse(const char *text)
{
	char *unit;
	double speed = strtod(text, &unit);

	if (!strchr(DIGITS, text[0]) || speed < 1 || speed > 1000 ||
	    !str_in_any_case(str_trim(unit), WORDS("", "GT/s", "GT/s PCIe")))
		return 0;
	return (unsigned)(speed * 1000);
}

const char *link_speed_format(unsigned speed)
{
	return str_fmt("%g GT/s", speed / 1000.0);
}

static unsigned measured(struct host *host, const struct pci_device *device, const char *which,
			 enum link_measure measure)
{
	const char *text = fs_attribute(host, device->dir,
					str_fmt("%s_link_%s", which, measure == LINK_WIDTH ? "width" : "speed"));
	uint64_t width = number_or(text, 0);

	if (measure == LINK_SPEED)
		return text ? link_speed_parse(text) : 0;
	return width <= MAX_WIDTH ? (unsigned)width : 0;
}

unsigned link_current(struct host *host, const struct pci_device *device, enum link_measure measure)
{
	return measured(host, device, "current", measure);
}

unsigned link_maximum(struct host *host, struct pci_device *device, enum link_measure measure)
{
	const struct pci_device *port = pci_parent(host, device);
	bool is_bridge = pci_is_bridge(host, device); /* whose link may be the one below it */
	unsigned own = measured(host, device, "max", measure),
		 other = port && !is_bridge ? measured(host, port, "max", measure) : 0;

	return other ? MIN(own, other) : own;
}

struct pci_list link_uplinks(struct host *host, struct pci_device *device)
{
	struct pci_list ports = pci_ancestors(host, device), uplinks = { 0 };

	/* Downstream and upstream ports alternate, up to the root port. */
	for (size_t i = 1; i + 1 < ports.n && !pci_is_bridge(host, device); i += 2)
		if (!pci_is_asleep(host, ports.at[i]))
			VEC_PUSH(uplinks, ports.at[i]);
	return uplinks;
}

unsigned link_uplink_maximum(struct host *host, struct pci_device *port, enum link_measure measure)
{
	unsigned own = measured(host, port, "max", measure),
		 above = measured(host, pci_parent(host, port), "max", measure);

	return MIN(own, above);
}
