/*
 * How the layers below state/ reach what hosttune has stored. They get these functions with the host, and know no
 * file's path or format.
 */
#pragma once

struct host;
struct ledger;

/*
 * A learnt value is one that a run keeps for the rest of the boot, since a later run would be slow or unable to find it
 * again. It is text, and is filed under one of these subjects and a key.
 */
enum learnt_subject {
	LEARNT_ROUNDINGS,    /* what a NIC's driver made of a value that was written to it */
	LEARNT_LINK_LOSSES,  /* by how much the counts of an interface's lost links are too high */
	LEARNT_IMMOVABLE,    /* resources that have refused a write, and always will */
	LEARNT_IN_VAIN,      /* writes that another boot would not make good; the key is "SETTING TARGET VALUE" */
	LEARNT_NICS_AT_BOOT, /* the settings handed to hosttune-nics.service, the last run to take links down */
	LEARNT_ACTIVE_PORTS, /* ports that have been seen with a link; or, as "ADDRESS lent", moved to a pod */
	LEARNT_INFOROMS,     /* when a GPU's infoROM was last found valid, in seconds since the boot */
	LEARNT_KERNEL_LOG,   /* what has been read of the kernel's log */
	N_LEARNT_SUBJECTS,
};

struct host_store {
	/* See state/learnt.h. */
	const char *(*recall)(struct host *host, enum learnt_subject subject, const char *key);
	void (*learn)(struct host *host, enum learnt_subject subject, const char *key, const char *value);

	/* See state/ledger_file.h. */
	const char *ledger_path;
	int (*read_ledger)(struct host *host, struct ledger *ret, const char **ret_boot_id, const char **ret_problem);
	const char *(*write_ledger)(struct host *host, const struct ledger *ledger, const char *boot_id);
};
