/* Judges the boot of a try, and updates the ledger and the loader's files once a try has passed or failed. */
#pragma once

#include "host/system/units.h"
#include "resources/boot/view.h"

/* Whether the wanted wishes are on their way into the usual entries: this boot tries them, or the loader will. */
bool try_is_under_way(struct host *host);

/*
 * Brings the ledger and the loader's files up to date with what this boot shows. A running try fails if a device is
 * still missing patience_ms after multi-user.target. The caller must hold the lock. Returns NULL, or why it could not.
 */
const char *try_settle(struct host *host, unsigned patience_ms);
/* What the boot of a try still waits for: first multi-user.target, and then the missing devices. */
struct try_progress {
	bool has_come_up;
	uint64_t up_ms;
	struct strv missing;
};

struct try_progress try_progress(struct host *host, const struct boot_try *try);
