/* The hosts that diff compares, as people collect them: in files of inventories, snapshots, and folders of either. */
#pragma once

#include "host/host.h"
#include "inventory/fleet.h"

/* Why some hosts, or some of their values, are not compared. */
struct gap {
	const char *why;
	struct strv hosts;
};

struct old_text {
	const char *host, *digest;
};

struct collection {
	struct fleet fleet;
	struct fleet pair; /* the first two again, as one product: two hosts are compared whatever they are */
	VEC(struct gap *) gaps;
	struct strv older; /* the snapshots that 0.1 took */
	bool by_files;     /* a snapshot's own inventory is passed over, since the other host has none */
	bool lacks_hosts;
	const char *path; /* that is being read */
	/* The digests of the generations' texts: of the hosts that 0.2 has described, and of the others. */
	VEC(struct old_text) old_texts;
	struct map new_texts;
	struct map gap_by_why, names, heard_from;
};

/* A path may be "-". A single host is compared with this one, unless others are expected. */
int collection_read(struct collection *collection, struct strv paths, struct strv expected, struct host *this_host,
		    struct error *error);
void collection_free(struct collection *collection);
