#include "resources/kinds.h"
#include "resources/boot/boot.h"
#include "resources/dropin.h"
#include "resources/file/file.h"
#include "resources/gpu.h"
#include "resources/irq.h"
#include "resources/nic.h"
#include "resources/pci_bits.h"
#include "resources/qos/qos.h"
#include "resources/roce_tos.h"

/* The kinds that the journal can hold. Modules are never journaled. */
static const struct resource_kind *const kinds[] = { &file_kind,     &pci_bits_kind, &irq_kind,  &irq_ban_kind,
						     &dropin_kind,   &gpu_kind,      &boot_kind, &nic_kind,
						     &roce_tos_kind, &dcb_kind,      &ecn_kind };

const struct resource_kind *resource_kind_find(const char *name)
{
	for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
		if (streq(kinds[i]->name, name))
			return kinds[i];
	return NULL;
}

struct resource_kinds resource_kinds_with(enum lifetime lifetime)
{
	struct resource_kinds found = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
		if (kinds[i]->lifetime == lifetime)
			VEC_PUSH(found, kinds[i]);
	return found;
}

struct leftovers resources_on_disk(struct host *host)
{
	struct leftovers leftovers = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
		if (kinds[i]->find_on_disk)
			kinds[i]->find_on_disk(host, &leftovers);
	return leftovers;
}

const char *resources_commit(struct host *host, bool keep)
{
	const char *problem = NULL;

	for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
		if (kinds[i]->commit)
			problem = str_also(problem, kinds[i]->commit(host, keep));
	return problem;
}

void resources_tidy(struct host *host)
{
	for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
		if (kinds[i]->tidy)
			kinds[i]->tidy(host);
}

struct conflict resources_conflict(struct host *host, struct claims claims)
{
	struct conflict conflict = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(kinds) && !conflict.why; i++)
		if (kinds[i]->conflict)
			conflict = kinds[i]->conflict(host, claims);
	/* A read error can be dropped here, since it shows again when the claims are judged. */
	return host_take_fault(host) ? (struct conflict){ 0 } : conflict;
}
