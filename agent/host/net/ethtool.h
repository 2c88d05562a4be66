/*
 * What a NIC's driver holds and no file shows. A running kernel is asked through the ethtool ioctl. In a tree, a file
 * named ETHTOOL_FILE in the interface's folder stands for the driver. Functions return a negative errno on failure:
 *
 *   -EOPNOTSUPP  the driver has no such thing
 *   -ENODEV      the interface has gone
 *   -ENODATA     the tree has no record of it
 */
#pragma once

#include "host/host.h"

#define ETHTOOL_FILE "ethtool"

enum nic_group {
	NIC_RINGS,
	NIC_CHANNELS,
	NIC_COALESCE,
	NIC_PAUSE,
	NIC_OFFLOADS,
	N_NIC_GROUPS
};

/* The groups' names, as a profile spells them. */
extern const char *const nic_group_names[N_NIC_GROUPS];

struct nic_value {
	const char *name; /* for an offload, the kernel's name */
	uint32_t now;
	uint32_t most; /* 0 if it cannot be changed */
};

VEC_NAMED(nic_values, struct nic_value);

struct mtu_range {
	uint32_t least, most; /* 0 if not known */
};

/* Returns the names of a group's values. The offloads vary with the kernel, so their list is empty. */
struct strv nic_value_names(enum nic_group group);
bool nic_value_is_switch(enum nic_group group, const char *name);
/* NULL if it is not among them. */
const struct nic_value *nic_values_find(struct nic_values values, const char *name);

int ethtool_get(struct host *host, const char *dir, enum nic_group group, struct nic_values *ret);
/* Also returns -EINVAL if an offload did not change, because it depends on another. */
int ethtool_set(struct host *host, const char *dir, enum nic_group group, const char *name, uint32_t value);
/* Returns the firmware's version, or NULL if the driver does not say. */
const char *ethtool_firmware(struct host *host, const char *dir);
/* Returns the MTUs that the interface itself allows, without regard to the interfaces below it. */
struct mtu_range ethtool_mtu_range(struct host *host, const char *dir);

/*
 * For ethtool_stats.c. The first makes one request of the ioctl. The second gives the number of names in a string set,
 * which is 0 if the driver lacks the set.
 */
int ethtool_call(struct host *host, const char *dir, void *data);
int ethtool_count_strings(struct host *host, const char *dir, uint32_t set, uint32_t *ret);

/* ethtool_stats.c */

enum nic_stat {
	NIC_STAT_LINK_DOWNS,      /* bnxt's: how often the physical link went down */
	NIC_STAT_PORT_LINK_DOWNS, /* mlx5's: how often the physical link went down */
	NIC_STAT_PACKETS,         /* the packets that the driver has received */
	NIC_STAT_PORT_PACKETS,    /* mlx5's: the packets that the physical port has received */
	N_NIC_STATS
};

/* The counters' names in `ethtool -S`. */
extern const char *const nic_stat_names[N_NIC_STATS];

struct nic_stats {
	bool has[N_NIC_STATS];
	uint64_t count[N_NIC_STATS];
};

/* The result is empty if the driver has no counters, or this process cannot reach it. Any other failure is a fault. */
struct nic_stats ethtool_stats(struct host *host, const char *dir);

/* ethtool_file.c */

/* Returns all that the driver tells, as the text of an ETHTOOL_FILE; or NULL. */
const char *ethtool_file_format(struct host *host, const char *dir);
int ethtool_file_get(struct host *host, const char *dir, enum nic_group group, struct nic_values *ret);
int ethtool_file_set(struct host *host, const char *dir, enum nic_group group, const char *name, uint32_t value);
int ethtool_file_stats(struct host *host, const char *dir, struct nic_stats *ret);
/* The rest of the line that starts with that word, or NULL. */
const char *ethtool_file_field(struct host *host, const char *dir, const char *word);

/*
 * The names of offloads (offloads.c). Besides the kernel's names, ethtool has short and long ones, each of which stands
 * for one or several of the kernel's.
 */

/* Returns the canonical spelling: the short name, if there is one. NULL if no kernel could have the name. */
const char *offload_spelling(const char *name);
/* Whether two canonical spellings stand for some offload in common. */
bool offloads_overlap(const char *a, const char *b);
/* Returns the short names, for a hint in a message. */
struct strv offload_short_names(void);
/*
 * Returns the offloads that the spelling stands for, when it is to be turned on or off. These are the ones that can be
 * changed. A fixed one is added to show the state if none can, or if it stays on against a wish for off. The list is
 * empty if this kernel has no such offload.
 */
struct nic_values offloads_meant(struct nic_values all, const char *spelling, bool on);
