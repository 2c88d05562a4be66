#include "resources/probe.h"

static void probe_read(UNUSED struct host *host, const struct resource *resource, struct finding *finding)
{
	*finding = *(const struct finding *)resource->data;
}

const struct resource_kind probe_kind = { .name = "probe", .read = probe_read };

struct resource probe_resource(struct finding finding)
{
	return (struct resource){ &probe_kind, NULL, mem_copy(&finding, sizeof(finding)) };
}
