/* A file of hosttune's own under /etc. The id is its path; the state is its content, or NULL if it is not there. */
#pragma once

#include "resources/resource.h"

#define MANAGED_MARK "# managed by hosttune"

struct dropin {
	const char *path;
	const char *setting; /* the one that it was written for */
};

struct dropins {
	struct dropin *at;
	size_t n;
	size_t capacity;
};

extern const struct resource_kind dropin_kind;

/* DIR/90-hosttune-NAME.conf */
struct resource dropin_resource(const char *dir, const char *name);
/* The body, under the lines that say whose it is. */
const char *dropin_content(const char *setting, const char *body);

bool dropin_is_managed(const char *content);
/* Whether systemd itself reads it, and so must be reloaded. */
bool dropin_is_systemds(const char *path);
/* Those on the host, found by their first line. They outlive the journal. */
struct dropins dropins_find(struct host *host);
/* Removes what an interrupted write left beside them. */
void dropins_tidy(struct host *host);
