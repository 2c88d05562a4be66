/* Judges the boot of a try, and carries out what follows from that and from a try that has not come back. */
#pragma once

#include "host/system/units.h"
#include "resources/boot/view.h"

/* Whether the wanted wishes are on their way into the usual entries: this boot tries them, or the loader will. */
bool try_is_under_way(struct host *host);

/*
 * Brings the ledger and the loader's files up to date with what this boot shows. A try that is running fails once its
 * devices have had that long since multi-user.target. It needs the lock, and returns NULL or why it could not.
 */
const char *try_settle(struct host *host, unsigned patience_ms);
/* What the boot of a try still waits for: multi-user.target, or else those devices. */
struct try_progress {
	bool has_come_up;
	uint64_t up_ms;
	struct strv missing;
};

struct try_progress try_progress(struct host *host, const struct boot_try *try);
