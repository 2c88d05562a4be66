/* What goes through every kind of resource. */
#pragma once

#include "resources/resource.h"

extern const struct resource_kind module_kind;

/* A kind that the journal can name, or NULL. */
const struct resource_kind *resource_kind_find(const char *name);

const char *resources_commit(struct host *host, bool keep);
struct conflict resources_conflict(struct host *host, struct claims claims);
struct leftovers resources_on_disk(struct host *host);
void resources_tidy(struct host *host);
