/* Some resources can never be written, and show that only by refusing a write. */
#include "engine/run.h"
#include "state/learnt.h"

/* The key includes the id, since after a driver reload the same name may stand for another kind of vector. */
static const char *immovable_key(struct run *run, const struct resource *resource)
{
	return str_fmt("%s, %s", resource_lasting_name(run->host, resource), resource->id);
}

bool immovable_is_known(struct run *run, const struct slot *slot)
{
	bool known = slot->resource.kind->immovable_message &&
		     learnt_recall(run->host, LEARNT_IMMOVABLE, immovable_key(run, &slot->resource));

	return !host_take_fault(run->host) && known;
}

void immovable_remember(struct run *run, struct slot *slot)
{
	slot->immovable = true;
	learnt_learn(run->host, LEARNT_IMMOVABLE, immovable_key(run, &slot->resource), "");
}
