/*
 * Every network manager's files come to the same thing: stanzas, each of which assigns some values to the interfaces
 * that meet its conditions. A .link file is one stanza, and so is a profile of NetworkManager's.
 */
#pragma once

#include "host/fs/conf.h"

enum property {
	PROPERTY_NAME,
	PROPERTY_INDEX,
	PROPERTY_TYPE, /* "ethernet", "infiniband", "bond", "vlan"... */
	PROPERTY_KIND, /* the type again, of an interface that software has made; "" for a device's own */
	PROPERTY_DRIVER,
	PROPERTY_ADDRESS,
	PROPERTY_PERMANENT_ADDRESS,
	PROPERTY_PATH,  /* udev's ID_PATH */
	PROPERTY_OTHER, /* any condition that hosttune does not evaluate */
	N_PROPERTIES
};

struct interface {
	const char *dir;                      /* NULL in an image, where the name may be a glob */
	const char *properties[N_PROPERTIES]; /* NULL if it is not known, and "" if it has none */
	const char *link_file;                /* the name of the .link file that udev has applied, or NULL */
	const char *bus_driver; /* on a host, its device's driver; PROPERTY_DRIVER is what ethtool reports */
	bool udev_unmanaged;    /* a udev rule tells NetworkManager not to manage it */
	bool is_doubtful;       /* the selector may not match it */
};

struct condition {
	enum property property;
	struct strv globs; /* one must match, and none of those that start with "!" */
};

struct assignment {
	const char *setting; /* "mtu", "rings.rx", "offloads.gro"; or a whole group, "rings" */
	const char *value;   /* as in a profile; NULL if it is not known */
	const char *who;
	bool is_doubtful; /* its stanza may not be for the interface */
};

VEC_NAMED(assignments, struct assignment);

struct stanza {
	const char *id;   /* a file's name, or a profile's UUID */
	const char *type; /* of the interfaces that it is for, or NULL */
	VEC(struct condition) conditions;
	struct assignments assignments; /* in the order in which they are made */
	bool takes_lease;               /* it uses DHCP, and the server's MTU unless it assigns one */
	long priority;
	uint64_t last_used;
};

VEC_NAMED(stanzas, struct stanza *);

/* Adds a condition, unless the list is empty. */
void stanza_require(struct stanza *stanza, enum property property, struct strv globs);
/* Returns the stanza's globs for the property, without the negated ones. */
struct strv stanza_globs(const struct stanza *stanza, enum property property);
/* Whether the stanza's conditions have exactly that interface name, rather than a glob that matches it. */
bool stanza_names(const struct stanza *stanza, const char *name);
enum truth stanza_matches(const struct stanza *stanza, const struct interface *interface);
bool stanza_assigns(const struct stanza *stanza, const char *setting);

/*
 * Adds an assignment to GROUP.MEMBER, such as rings.rx. The member is NULL for "mtu". It does nothing if the text is
 * not a valid value, or is one that leaves the setting alone.
 */
void stanza_assign(struct stanza *stanza, const char *group, const char *member, const char *text, const char *who);
/* Adds the assignments in ethtool's arguments, such as "-G eth0 rx 4096". Returns the interface they name, or NULL. */
const char *stanza_assign_ethtool(struct stanza *stanza, struct strv arguments, const char *who);

/* Whether the two settings reach the same value in the driver, as "rings" and "rings.rx" do. */
bool settings_overlap(const char *a, const char *b);
/* Returns the canonical spelling of a hardware address. */
const char *address_spelling(const char *address);
