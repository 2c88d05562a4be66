/*
 * A drop-in is a file of hosttune's own under /etc, for PAM or systemd. The id is its path. The state is its content,
 * or NULL if the file is not there.
 */
#pragma once

#include "host/fs/conf.h"
#include "resources/resource.h"

#define MANAGED_MARK "# managed by hosttune"

extern const struct resource_kind dropin_kind;

/* DIR/90-hosttune-NAME.conf */
struct resource dropin_resource(const char *dir, const char *name);

/* Helpers for the judge() of a claim on a drop-in. */

/*
 * Marks the finding as differing, and offers a drop-in with this body as the fix. The culprit is the line that gives
 * the wrong value, or NULL if no line sets one.
 */
void dropin_differs(const struct claim *claim, const char *body, const struct conf_line *culprit,
		    struct finding *finding);
/* Replaces the finding but keeps its state, which the read-back of a write needs. */
void dropin_conclude(struct finding *finding, struct finding conclusion);
/*
 * For when the files are right: returns whether there is a systemd to ask if they are in effect. In a tree or an image
 * the files alone decide. If the tree is that of a running host, the finding becomes unknown.
 */
bool dropin_can_ask_systemd(struct host *host, struct finding *finding);

bool dropin_is_managed(const char *content);

/* open_files.c: no limit on open files may be above fs.nr_open, whichever of the two is written. */

/* Returns why the drop-in may not have that content, or NULL. */
const char *open_files_guard_dropin(struct host *host, const struct resource *resource, const char *state,
				    struct changes coming);
/* Returns why fs.nr_open may not be lowered to that ceiling, or NULL. */
const char *open_files_guard_ceiling(struct host *host, uint64_t ceiling, struct changes coming);
/* Returns the running systemd's own hard limit on open files, or UNLIMITED if there is none to ask. */
uint64_t open_files_of_systemd(struct host *host);
/* Records in the finding why no drop-in can bring the claim into effect, and what would. */
void dropin_is_defeated(const struct claim *claim, const char *cause, const char *fix, struct finding *finding);
