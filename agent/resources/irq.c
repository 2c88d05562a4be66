#include "resources/irq.h"
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"

static const char *affinity_path(const struct irq_place *place)
{
	return path_join(irq_dir(place->number), "smp_affinity_list");
}

/* Returns the list as cpuset_format() spells it, or NULL if it is none. */
static const char *respell(const char *text)
{
	struct cpuset cpus;

	return cpuset_parse_list(text, &cpus) ? cpuset_format(cpus) : NULL;
}

static void read_mask(struct host *host, const struct irq_place *place, struct finding *finding)
{
	const char *path = affinity_path(place);
	const struct pci_device *device;
	struct fs_file file;
	const char *list;

	if (place->number == 0 || !fs_check(host, path, fs_read(host, path, FS_MAX_SIZE, &file))) {
		*finding = finding_skipped(REASON_ABSENT, "the vector is not in use");
		return;
	}
	/* Hundreds of vectors share a few masks. */
	list = *MAP_ENSURE(&host->cache.masks, file.text, respell(file.text));
	if (!list) {
		*finding = finding_unknown(str_fmt("%s does not hold a CPU list", path));
		return;
	}

	/*
	 * A vector that the kernel manages has a read-only file. The mode shows that to any user, while access() always
	 * says yes to root. Linux 6.1 leaves the file writable, and only refuses the write.
	 */
	device = place->legacy ? pci_find(host, place->device) : NULL;
	if (!(file.stat.st_mode & 0222))
		*finding = finding_skipped(REASON_IMMOVABLE, irq_kind.immovable_message);
	else if (device && irq_is_shared(host, device, place->number))
		*finding = finding_skipped(REASON_IMMOVABLE, "a legacy line, shared with other devices");
	finding->found = list;
	if (finding->verdict == VERDICT_HOLDS)
		finding->state = finding->found;
}

static void irq_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	struct irq_place *place = (struct irq_place *)resource->data;

	if (place->ahead)
		*finding = *place->ahead;
	else
		read_mask(host, place, finding);
	place->ahead = NULL;
}

struct finding irq_read_ahead(struct host *host, const struct resource *irq)
{
	struct finding finding = resource_read(host, irq);

	((struct irq_place *)irq->data)->ahead = mem_copy(&finding, sizeof(finding));
	return finding;
}

static int irq_write(struct host *host, const struct resource *resource, const char *state, struct write_result *result)
{
	const char *path = affinity_path(resource->data), *hint = NULL;
	CLEANUP_CLOSE int fd = fs_open_to_write(host, path);
	int r = fd < 0 ? fd : fs_write_value(host, fd, state);

	if (r == 0)
		return 0;
	result->immovable = fd >= 0 && (r == -EIO || r == -EPERM); /* EIO in Linux 6.1, EPERM in 6.12 */
	if (r == -ENOSPC)
		hint = "those CPUs have no free interrupt vector; allow more CPUs, or give the device fewer queues";
	else if (r == -EINVAL || r == -ERANGE || r == -EOVERFLOW)
		hint = "those CPUs are offline, or this host does not have them";
	result->message = str_also(str_fmt("cannot write '%s' to %s: %s", state, path, errno_text(r)), hint);
	return r;
}

static const char *irq_guard(struct host *host, UNUSED const struct resource *resource, const char *state,
			     UNUSED struct changes coming)
{
	struct cpuset online = cpus_online(host), cpus = { 0 };

	cpuset_parse_list(state, &cpus);
	if (!cpuset_is_empty(cpuset_and(cpus, online)))
		return NULL;
	return str_fmt("none of those CPUs is online; this host has %s", cpuset_format(online));
}

static const char *vector_name(const char *device, struct irq_vector vector)
{
	return vector.index == IRQ_LEGACY ? str_fmt("%s/legacy", device) : str_fmt("%s/%d", device, vector.index);
}

static struct irq_vectors indexed_vectors(struct host *host, const char *name)
{
	const struct pci_device *device = pci_find(host, name);

	return device ? irq_vectors(host, device, true) : (struct irq_vectors){ 0 };
}

static const char *irq_lasting_name(struct host *host, const struct resource *resource)
{
	const struct irq_place *place = resource->data;

	VEC_FOREACH(vector, indexed_vectors(host, place->device))
		if (vector->number == place->number && irq_has_index(host, *vector))
			return vector_name(place->device, *vector);
	return place->number ? str_fmt("%s/gone", place->device) : resource->id;
}

static bool irq_from_name(struct host *host, const char *name, struct resource *resource)
{
	const char *device = path_dir(name);
	struct irq_vectors vectors = indexed_vectors(host, device);
	struct pci_address address;

	*resource = (struct resource){ &irq_kind, name, NEW_FROM(struct irq_place, .device = device) };
	VEC_FOREACH(vector, vectors)
		if (!vector->fault && streq(vector_name(device, *vector), name))
			*resource = irq_resource(pci_find(host, device), *vector);
	VEC_FOREACH(vector, vectors)
		if (resource->id == name) /* not found, so note a fault if a vector's index cannot be read */
			irq_has_index(host, *vector);
	return pci_address_parse(device, &address);
}

const struct resource_kind irq_kind = {
	.name = "irq",
	.noun = "IRQs",
	.stays_with_setting = true, /* vectors come and go with their interface */
	.immovable_message = "the kernel manages this vector",
	.read = irq_read,
	.write = irq_write,
	.guard = irq_guard,
	.lasting_name = irq_lasting_name,
	.from_name = irq_from_name,
};

struct resource irq_resource(const struct pci_device *device, struct irq_vector vector)
{
	return (struct resource){ &irq_kind, str_fmt("%s irq %u", device->name, vector.number),
				  NEW_FROM(struct irq_place, device->name, vector.number, vector.index == IRQ_LEGACY) };
}
