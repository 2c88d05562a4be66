#include "resources/resource.h"

#include "resources/dropin.h"
#include "resources/file.h"
#include "resources/gpu.h"
#include "resources/irq.h"
#include "resources/irq_ban.h"
#include "resources/pci_bits.h"

const struct resource_kind *resource_kind_find(const char *name)
{
	static const struct resource_kind *const kinds[] = { &file_kind,    &pci_bits_kind, &irq_kind,
							     &irq_ban_kind, &dropin_kind,   &gpu_kind };

	for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
		if (streq(kinds[i]->name, name))
			return kinds[i];
	return NULL;
}

const char *resource_lasting_name(struct host *host, const struct resource *resource)
{
	return resource->kind->lasting_name ? resource->kind->lasting_name(host, resource) : resource->id;
}

struct finding resource_read(struct host *host, const struct resource *resource)
{
	struct finding finding = { 0 };

	resource->kind->read(host, resource, &finding);
	return host->fault ? finding_unknown(host_take_fault(host)) : finding;
}

struct finding claim_judge(struct host *host, const struct claim *claim, struct finding reading)
{
	if (reading.verdict != VERDICT_HOLDS)
		return reading;
	if (reading.state && !reading.found)
		reading.found = claim->show ? claim->show(reading.state) : reading.state;

	if (claim->judge)
		claim->judge(host, claim, &reading);
	else if (reading.state && !constraint_holds(&claim->constraint, reading.state))
		reading.verdict = VERDICT_DIFFERS;
	return host->fault ? finding_unknown(host_take_fault(host)) : reading;
}

struct finding finding_skipped(enum reason reason, const char *message)
{
	return (struct finding){ .verdict = VERDICT_SKIPPED, .reason = reason, .message = message };
}

struct finding finding_unknown(const char *message)
{
	return (struct finding){ .verdict = VERDICT_UNKNOWN, .message = message };
}

struct finding finding_offline(const struct host *host, const char *what)
{
	const char *message = str_fmt("%s is not consulted under --root", what);

	if (host->running)
		return finding_unknown(str_also(message, "run hosttune on the host itself"));
	return finding_skipped(REASON_OFFLINE, message);
}
