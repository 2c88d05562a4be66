/*
 * One wish that hosttune has put into the boot loader's files. The id is the wish's, and the state is wish_format(), or
 * NULL if there is none. Writes go into a draft, and its commit writes the files once for all of them.
 */
#pragma once

#include "resources/boot/plan.h"
#include "resources/resource.h"

extern const struct resource_kind boot_kind;

struct resource boot_resource(const struct wish *wish);
/* Judges the next boot's entries, and then this boot. The claim's data is its wish. */
void boot_judge(struct host *host, const struct claim *claim, struct finding *finding);
/* The same for a wish that is only checked. While the host runs, the entries only say what the next boot will bring. */
struct finding boot_check(struct host *host, const struct wish *wish);
const char *boot_commit(struct host *host, bool keep);
/* Brings what has been written into the entry that kernel-install has just made. Returns NULL, or why it could not. */
const char *boot_take_in_kernel(struct host *host, const char *version);
