#include <fcntl.h>

#include "host/fs/fs.h"
#include "host/pci/link.h"

#define MAX_WIDTH 32 /* virtual devices report 63 or 255 */
#define ALL_ONES_WIDTH "63"
#define CLASS_AT 8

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
	const char *name = str_fmt("%s_link_%s", which, measure == LINK_WIDTH ? "width" : "speed"), *text;
	uint64_t width;

	if (measure == LINK_WIDTH) {
		width = fs_number(host, device->dir, name, 0);
		return width <= MAX_WIDTH ? (unsigned)width : 0;
	}
	text = str_or(fs_attribute(host, device->dir, name), "Unknown");
	if (!link_speed_parse(text) && !str_after(text, "Unknown"))
		host_note_fault(host, "%s/%s does not hold a speed", device->dir, name);
	return link_speed_parse(text);
}

unsigned link_current(struct host *host, const struct pci_device *device, enum link_measure measure)
{
	return measured(host, device, "current", measure);
}

unsigned link_maximum(struct host *host, struct pci_device *device, enum link_measure measure)
{
	const struct pci_device *port = pci_parent(host, device);
	bool is_bridge = pci_is_bridge(host, device); /* a bridge's link may be the one below it */
	unsigned own = measured(host, device, "max", measure),
		 other = port && !is_bridge ? measured(host, port, "max", measure) : 0;

	return other ? MIN(own, other) : own;
}

double link_rate(struct host *host, struct pci_device *device)
{
	unsigned speed = link_maximum(host, device, LINK_SPEED);
	/* 8b/10b, then 128b/130b, and from PCIe 6.0 flits with 14 bytes of error correction. */
	double payload = speed < 8000 ? 8.0 / 10 : speed < 64000 ? 128.0 / 130 : 242.0 / 256;

	return speed / 1000.0 * payload / 8 * link_maximum(host, device, LINK_WIDTH);
}

/* Tests the class, since a virtual function's vendor ID is all ones anyway. Reading that far does not take root. */
static bool config_is_all_ones(struct host *host, const struct pci_device *device)
{
	CLEANUP_CLOSE int fd = fs_open(host, str_fmt("%s/config", device->dir), O_RDONLY, NULL);
	uint32_t class = 0;

	return fd >= 0 && pread(fd, &class, sizeof(class), CLASS_AT) == sizeof(class) && class == UINT32_MAX;
}

bool link_is_dead(struct host *host, struct pci_device *device)
{
	if (config_is_all_ones(host, device))
		return true;
	return streq(fs_attribute(host, device->dir, "current_link_width"), ALL_ONES_WIDTH) &&
	       (pci_is_gpu(host, device) || measured(host, device, "max", LINK_WIDTH) > 0);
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
