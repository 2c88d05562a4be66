/* Compares a profile with a host, writes what differs, and undoes it. */
#pragma once

#include "engine/item.h"
#include "profile/profile.h"

struct request {
	enum command command;
	struct strv only; /* settings or sections; empty for all */
	bool strict, atomic, prune, reload, last, dry_run;
	bool from_unit; /* may reload systemd while the system is starting */
	bool refresh;   /* only between an apply and a revert, and without the checks */
	unsigned wait_ms;
};

/* Fails if two settings cannot hold together on any host. Reads nothing. */
int engine_validate(const struct profile *profile, struct error *error);

/* Fails if --only names something that no profile could have. */
int engine_check_sections(struct strv only, struct error *error);

/* Plans, applies or verifies. An error means that nothing was changed. */
int engine_run(struct host *host, const struct profile *profile, const struct request *request, struct outcome *outcome,
	       struct error *error);

/* Likewise. Needs no profile. */
int engine_revert(struct host *host, const struct request *request, struct outcome *outcome, struct error *error);
