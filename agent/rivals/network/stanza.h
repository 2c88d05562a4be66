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
	PROPERTY_OTHER, /* whatever is not looked into */
	N_PROPERTIES
};

struct interface {
	const char *dir;                      /* NULL in an image, where the name may be a glob */
	const char *properties[N_PROPERTIES]; /* NULL if it is not known, and "" if it has none */
	const char *link_file;                /* the name of the .link file that udev has applied, or NULL */
	const char *bus_driver; /* on a host, that of its device. PROPERTY_DRIVER is what ethtool calls it */
	bool udev_unmanaged;    /* a udev rule keeps NetworkManager off it */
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
/* Those of a property that are not negated. */
struct strv stanza_globs(const struct stanza *stanza, enum property property);
/* Whether it has that very name among its conditions. */
bool stanza_names(const struct stanza *stanza, const char *name);
enum truth stanza_matches(const struct stanza *stanza, const struct interface *interface);
bool stanza_assigns(const struct stanza *stanza, const char *setting);

/* Does nothing if the text is no value of that setting, or one that leaves it alone. The member is NULL for "mtu". */
void stanza_assign(struct stanza *stanza, const char *group, const char *member, const char *text, const char *who);
/* For ethtool's arguments, such as "-G eth0 rx 4096". Returns the interface that they name, or NULL. */
const char *stanza_assign_ethtool(struct stanza *stanza, struct strv arguments, const char *who);

/* Whether the two settings have a value of the driver's in common. */
bool settings_overlap(const char *a, const char *b);
/* The one spelling of a hardware address. */
const char *address_spelling(const char *address);
