/*
 * A collection is the hosts that diff compares, read from files of inventories, from snapshots, and from folders of
 * either.
 */
#pragma once

#include "host/host.h"
#include "inventory/fleet.h"

/* A gap says why some hosts, or some of their values, are not compared. */
struct gap {
	const char *why;
	struct strv hosts;
};

/* A host whose inventory has only the digest of its generation's text, as hosttune 0.2 wrote it. */
struct old_text {
	const char *host, *digest;
};

struct collection {
	struct fleet fleet;
	struct fleet pair; /* the first two hosts again, as one product, since two hosts are always compared */
	VEC(struct gap *) gaps;
	struct strv older; /* the hosts whose snapshots hosttune 0.1 took */
	bool by_files;     /* ignore a snapshot's stored inventory, since the other host has none */
	bool lacks_hosts;
	const char *path; /* the path that is being read */
	/*
	 * The digests of the generations' texts: old_texts from the inventories of hosttune 0.2, and new_texts from
	 * later ones.
	 */
	VEC(struct old_text) old_texts;
	struct map new_texts;
	struct map gap_by_why, names, heard_from;
};

/*
 * Reads the hosts from the paths, of which one may be "-". If a single path has a single host and no others are
 * expected, this_host is added for comparison.
 */
int collection_read(struct collection *collection, struct strv paths, struct strv expected, struct host *this_host,
		    struct error *error);
void collection_free(struct collection *collection);
