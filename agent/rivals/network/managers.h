/*
 * Readers for the files of each manager, that is, each program that configures interfaces. A manager that is not
 * installed, or does not start at boot, gives no stanzas.
 */
#pragma once

#include "rivals/network/stanza.h"

/* A file in systemd's or NetworkManager's syntax, whether it is on the disk or netplan will write it. */
struct document {
	const char *name;
	struct conf_lines lines;
};

VEC_NAMED(documents, struct document);

/* What netplan's generator writes into /run at each boot. Each line has the place of the YAML that it comes from. */
struct netplan {
	bool is_known; /* if false, the files that netplan wrote earlier are read instead */
	struct documents systemd, profiles;
	bool uses_networkd, uses_network_manager;
};

struct managers {
	struct host *host;
	struct netplan netplan;
	/* In each of these lists, only the first stanza that matches an interface counts. */
	struct stanzas links, networks, profiles;
	/* In these, every match counts. The scripts are ifupdown's, wicked's and those of RHEL's network.service. */
	struct stanzas netdevs, scripts, tuned;
	struct stanzas all; /* the stanzas of all the lists above */

	bool has_network_manager;
	VEC(struct conf_lines) daemon_files; /* NetworkManager's, weakest first */
	struct stanzas unmanaged;            /* the interfaces that NetworkManager leaves to other managers */
};

/* These must run in this order, since the later ones use what the earlier ones have read. */
void netplan_read(struct managers *managers);
void networkd_read(struct managers *managers);
void nm_daemon_read(struct managers *managers);
void ifupdown_read(struct managers *managers);
void ifcfg_read(struct managers *managers);
void nm_profiles_read(struct managers *managers);
void tuned_net_read(struct managers *managers);

/* nm_daemon.c: what NetworkManager.conf and conf.d say. */

bool nm_has_plugin(const struct managers *managers, const char *name, bool by_default);
/* Whether the ifupdown plug-in leaves the interfaces in /etc/network/interfaces to ifupdown. */
bool nm_yields_to_ifupdown(const struct managers *managers);
enum truth nm_manages(const struct managers *managers, const struct interface *interface);
/* Whether NetworkManager makes up a profile for the interface if none fits. */
bool nm_makes_profile(const struct managers *managers, const struct interface *interface);
/* Returns the line that gives the MTU to a connection profile without one, or NULL. */
const struct conf_line *nm_default_mtu(const struct managers *managers, const struct interface *interface);

/* private_file.c */

/*
 * Returns the file's text, which is empty if the file is not there. A manager's file may hold passwords, so that only
 * root can read it. Then this returns NULL, and notes a fault only for an image: a running host has shown its real
 * state.
 */
const char *private_file_text(struct host *host, const char *path);
/* Appends the file's lines, and returns whether it could be read. */
bool private_file_read(struct host *host, const char *path, struct conf_lines *lines);
