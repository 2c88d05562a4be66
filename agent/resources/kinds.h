/* The list of all kinds of resource, and the operations that call one hook on each of them. */
#pragma once

#include "resources/resource.h"

extern const struct resource_kind module_kind;

/* Returns the kind with that name, or NULL. Only kinds that the journal can hold are found. */
const struct resource_kind *resource_kind_find(const char *name);

VEC_NAMED(resource_kinds, const struct resource_kind *);
struct resource_kinds resource_kinds_with(enum lifetime lifetime);

const char *resources_commit(struct host *host, bool keep);
struct conflict resources_conflict(struct host *host, struct claims claims);
struct leftovers resources_on_disk(struct host *host);
void resources_tidy(struct host *host);
