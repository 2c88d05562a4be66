/*
 * The machine under examination: this one, a tree of its files, or an image that has not booted.
 *
 * Describing a host takes many small reads, most of which may find nothing. So the fs_* helpers for that
 * return NULL or an empty list, and a failure other than "not there" is kept in the host, as ferror() keeps
 * one in a stream. Whoever turns reads into a result calls host_take_fault() and reports "unknown".
 */
#pragma once

#include "util/error.h"
#include "util/map.h"
#include "util/str.h"

enum host_mode {
	HOST_LIVE,
	HOST_TREE,  /* --root */
	HOST_IMAGE, /* --image */
	HOST_NONE,  /* no file exists: for checking a profile by itself */
};

struct host {
	enum host_mode mode;
	const char *root; /* as the user gave it; "" when live */
	int root_fd;
	bool running;    /* its /proc is a real procfs */
	bool files_only; /* only what lives in /etc is in play: in an image, and for enable and disable */
	bool no_openat2; /* learnt on first use */
	unsigned timeout_ms;
	const char *fault;

	/* What has been looked up so far; host_forget() drops it. */
	struct {
		struct cpus *cpus;
		struct pci_cache *pci;
		struct strv *unit_dirs;
		struct map vectors;
		struct map files;
		struct xid_log *xids;
		struct irqbalance *irqbalance;
		struct strv *wants_dirs;
	} cache;

	struct map facts;
	struct pci_access *libpci;
	struct nvml *nvml;
	struct sd_bus *bus;
	int bus_error;
	bool irqbalance_hangs;
};

int host_open(struct host *host, enum host_mode mode, const char *root, struct error *error);
/* Fails if it is a tree with no kernel state in it. */
int host_check_tree(struct host *host, struct error *error);
void host_close(struct host *host);
void host_forget(struct host *host);

void host_note_fault(struct host *host, const char *format, ...) PRINTF(2, 3);
/* The first fault since the last call, or NULL. Forgets whatever was cached from the faulty reads. */
const char *host_take_fault(struct host *host);

/* A path of the host, as the user would open it. */
const char *host_path(const struct host *host, const char *path);
/* "" if it is not known. */
const char *host_name(struct host *host);

/* Whether /proc/sys/net shows the caller's network namespace rather than the host's. */
bool host_in_other_netns(struct host *host);
/* The kernel's lockdown mode, or NULL if there is none. */
const char *host_lockdown(struct host *host);
