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

/* As in a profile. */
extern const char *const nic_group_names[N_NIC_GROUPS];

struct nic_value {
	const char *name; /* an offload has the kernel's */
	uint32_t now;
	uint32_t most; /* 0 if it cannot be changed */
};

VEC_NAMED(nic_values, struct nic_value);

struct mtu_range {
	uint32_t least, most; /* 0 if not known */
};

/* The names in a group. The offloads vary with the kernel, so that list is empty. */
struct strv nic_value_names(enum nic_group group);
bool nic_value_is_switch(enum nic_group group, const char *name);
/* NULL if it is not among them. */
const struct nic_value *nic_values_find(struct nic_values values, const char *name);

int ethtool_get(struct host *host, const char *dir, enum nic_group group, struct nic_values *ret);
/* -EINVAL also for an offload that depends on another. */
int ethtool_set(struct host *host, const char *dir, enum nic_group group, const char *name, uint32_t value);
/* NULL if the driver does not say. */
const char *ethtool_firmware(struct host *host, const char *dir);
/* The interface's own, whatever lies below it. */
struct mtu_range ethtool_mtu_range(struct host *host, const char *dir);

/* For ethtool_stats.c: one request of the ioctl, and how many names a set has, which is 0 if the driver lacks it. */
int ethtool_call(struct host *host, const char *dir, void *data);
int ethtool_count_strings(struct host *host, const char *dir, uint32_t set, uint32_t *ret);

/* ethtool_stats.c */

enum nic_stat {
	NIC_STAT_LINK_DOWNS,      /* bnxt's: how often the physical link went down */
	NIC_STAT_PORT_LINK_DOWNS, /* the same of mlx5 */
	NIC_STAT_PACKETS,         /* that the driver has received */
	NIC_STAT_PORT_PACKETS,    /* mlx5's: that the physical port has received */
	N_NIC_STATS
};

/* As `ethtool -S` has them. */
extern const char *const nic_stat_names[N_NIC_STATS];

struct nic_stats {
	bool has[N_NIC_STATS];
	uint64_t count[N_NIC_STATS];
};

/* It has none if the driver has none, or is out of this process's reach. Any other failure is noted as a fault. */
struct nic_stats ethtool_stats(struct host *host, const char *dir);

/* ethtool_file.c */

/* All of the above, as the text of that file. */
const char *ethtool_file_format(struct host *host, const char *dir);
int ethtool_file_get(struct host *host, const char *dir, enum nic_group group, struct nic_values *ret);
int ethtool_file_set(struct host *host, const char *dir, enum nic_group group, const char *name, uint32_t value);
int ethtool_file_stats(struct host *host, const char *dir, struct nic_stats *ret);
/* The rest of the line that starts with that word, or NULL. */
const char *ethtool_file_field(struct host *host, const char *dir, const char *word);

/* offloads.c: the kernel's names, and the short and long ones that ethtool has for one or several of those. */

/* The one spelling of any of them: the short name if there is one. NULL if no kernel would have that name. */
const char *offload_spelling(const char *name);
/* Whether two such spellings have an offload in common. */
bool offloads_overlap(const char *a, const char *b);
/* For a hint. */
struct strv offload_short_names(void);
/*
 * The values that the name stands for, when it is to be turned on or off: those that can be changed or, if none can,
 * one that shows the state. Empty if this kernel has no such offload.
 */
struct nic_values offloads_meant(struct nic_values all, const char *spelling, bool on);
