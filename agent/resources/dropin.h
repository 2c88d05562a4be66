/* A file of hosttune's own under /etc. The id is its path; the state is its content, or NULL if it is not there. */
#pragma once

#include "host/conf.h"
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

/* For judges. */

/* The files do not give what is wanted, because of that line or for want of any. A drop-in with this body would. */
void dropin_differs(const struct claim *claim, const char *body, const struct conf_line *culprit,
		    struct finding *finding);
/* Replaces the finding but keeps its state, which the read-back of a write needs. */
void dropin_conclude(struct finding *finding, struct finding conclusion);
/* The files are right: is there a systemd to ask whether they are in effect? In a tree or an image they are all there
 * is. */
bool dropin_can_ask_systemd(struct host *host, struct finding *finding);

bool dropin_is_managed(const char *content);
/* What it takes for a change to it to be noticed, or NULL. */
const char *dropin_action(const char *path);
/* Those on the host, found by their first line. They outlive the journal. */
struct dropins dropins_find(struct host *host);
/* Removes what an interrupted write left beside them. */
void dropins_tidy(struct host *host);
