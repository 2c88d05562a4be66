#include "host/pci/config.h"
#include "host/pci/link.h"
#include "report/table.h"
#include "report/topology.h"
#include "resources/pci_bits.h"

struct tree {
	struct host *host;
	struct map labels; /* of the functions to draw, by name */
	struct table table;
};

static const char *link_text(struct host *host, struct pci_device *device)
{
	unsigned speed, width, most_speed, most_width;
	const char *text;

	if (pci_is_asleep(host, device))
		return "asleep";
	speed = link_current(host, device, LINK_SPEED);
	width = link_current(host, device, LINK_WIDTH);
	most_speed = link_maximum(host, device, LINK_SPEED);
	most_width = link_maximum(host, device, LINK_WIDTH);
	if (!speed || !width)
		return "-";
	text = str_fmt("%s x%u", link_speed_format(speed), width);
	return speed < most_speed || width < most_width ?
		       str_fmt("%s (of %s x%u)", text, link_speed_format(most_speed), most_width) :
		       text;
}

static const char *field_text(struct host *host, struct pci_device *device, enum pci_field field, value_show_fn *show)
{
	struct resource resource = pci_bits_resource(device, field);
	struct finding reading = { 0 };

	/* resource_read() would clear the host's fault, which the caller has yet to report. */
	resource.kind->read(host, &resource, &reading);
	return reading.state ? show(reading.state) : reading.reason == REASON_ABSENT ? "-" : "?";
}

static void draw_below(struct tree *tree, const struct pci_device *parent, const char *indent)
{
	struct host *host = tree->host;
	struct pci_list children = { 0 };

	VEC_EACH(device, pci_all(host))
		if (map_get(&tree->labels, device->name) && pci_parent(host, device) == parent)
			VEC_PUSH(children, device);
	VEC_EACH(device, children) {
		bool last = device == children.at[children.n - 1];
		const char *branch = last ? "`- " : "|- ", *trunk = last ? "   " : "|  ";

		table_add(&tree->table, WORDS(str_fmt("%s%s%s", indent, parent ? branch : "", device->name),
					      map_get(&tree->labels, device->name), link_text(host, device),
					      field_text(host, device, PCI_FIELD_ASPM, pci_show_aspm),
					      field_text(host, device, PCI_FIELD_ACS_REDIRECT, pci_show_redirect),
					      pci_product_name(host, device)));
		draw_below(tree, device, str_fmt("%s%s", indent, parent ? trunk : ""));
	}
}

static void include(struct tree *tree, struct pci_device *device, const char *label)
{
	map_set(&tree->labels, device->name, (void *)label);
	VEC_EACH(port, pci_ancestors(tree->host, device))
		if (!map_get(&tree->labels, port->name))
			map_set(&tree->labels, port->name, "");
}

void topology_tree(struct buf *out, struct host *host, const struct topology *topology)
{
	struct tree tree = { host };

	VEC_EACH(endpoint, topology->endpoints)
		include(&tree, endpoint->device, endpoint->label);
	VEC_EACH(device, pci_all(host))
		if (pci_is_nvme(host, device) || pci_is_nvswitch(host, device))
			include(&tree, device, pci_is_nvme(host, device) ? "NVMe" : "NVSwitch");
	if (tree.labels.used == 0)
		return;

	table_add(&tree.table, WORDS("PCIe", "", "Link", "ASPM", "ACS redirect", "Device"));
	draw_below(&tree, NULL, "");
	buf_add(out, "\n");
	table_print(out, &tree.table);
	buf_add(out, "\n-: it has none. ?: not read; that takes root.\n");
}
