#include "host/pci/irq.h"

#include <limits.h>

#include "host/fs/fs.h"
#include "util/number.h"

#define MSI_INDEX_MASK 0x7ffU

const char *irq_dir(unsigned number)
{
	return str_fmt("/proc/irq/%u", number);
}

/*
 * The low bits of an MSI interrupt's hardware number are its table index. The position in the list is only a fallback,
 * since a vector that is allocated later may get a lower IRQ number than earlier ones.
 */
static void read_indexes(struct host *host, struct irq_vectors vectors)
{
	int *indexes = NEW_ARRAY(int, vectors.n);
	struct cpuset seen = { 0 };

	for (size_t i = 0; i < vectors.n; i++) {
		const char *earlier = host_swap_fault(host, NULL);
		const char *path = str_fmt("/sys/kernel/irq/%u/hwirq", vectors.at[i].number),
			   *text = fs_line(host, path);
		uint64_t hwirq = number_or(text, UINT64_MAX);

		if (hwirq == UINT64_MAX && !str_is_empty(text)) /* it is empty for an IRQ without a domain */
			host_note_fault(host, "%s does not hold a number", path);
		vectors.at[i].fault = host_swap_fault(host, earlier);
		if (vectors.at[i].fault)
			continue;
		if (hwirq == UINT64_MAX || cpuset_has(seen, hwirq & MSI_INDEX_MASK))
			return;
		cpuset_add(&seen, hwirq & MSI_INDEX_MASK);
		indexes[i] = (int)(hwirq & MSI_INDEX_MASK);
	}
	for (size_t i = 0; i < vectors.n; i++)
		vectors.at[i].index = indexes[i];
}

static struct irq_vectors list_vectors(struct host *host, const struct pci_device *device, bool indexed)
{
	struct strv names = fs_list(host, str_fmt("%s/msi_irqs", device->dir));
	struct irq_vectors vectors = { 0 };
	uint64_t number;

	VEC_EACH(name, names)
		if (number_parse(name, &number) && number <= INT_MAX)
			VEC_PUSH(vectors, { (unsigned)number, (int)vectors.n });
	if (indexed)
		read_indexes(host, vectors);
	/* A device without a driver has a legacy line, but does not use it. Some trees do not record drivers at all. */
	if (names.n == 0 && (pci_driver(host, device) || !fs_is_dir(host, "/sys/bus/pci/drivers"))) {
		number = fs_number(host, device->dir, "irq", 0);
		if (number > 0 && number <= INT_MAX)
			VEC_PUSH(vectors, { (unsigned)number, IRQ_LEGACY });
	}
	return vectors;
}

struct irq_vectors irq_vectors(struct host *host, const struct pci_device *device, bool indexed)
{
	return *MAP_ENSURE(&host->cache.vectors, str_fmt("%s/%d", device->name, indexed),
			   list_vectors(host, device, indexed));
}

bool irq_has_index(struct host *host, struct irq_vector vector)
{
	if (vector.fault)
		host_note_fault(host, "%s", vector.fault);
	return !vector.fault;
}

bool irq_is_shared(struct host *host, const struct pci_device *device, unsigned number)
{
	unsigned handlers = 0;

	VEC_EACH(name, fs_list(host, irq_dir(number)))
		handlers += fs_is_dir(host, str_fmt("%s/%s", irq_dir(number), name));
	if (handlers > 1)
		return true;

	VEC_EACH(other, pci_all(host)) {
		struct irq_vectors vectors = irq_vectors(host, other, false);

		if (!streq(other->name, device->name) && vectors.n == 1 && vectors.at[0].number == number)
			return true;
	}
	return false;
}
