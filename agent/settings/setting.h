/* A setting is one row: its key in the profile, and how it expands into claims on a host. */
#pragma once

#include "host/pci.h"
#include "profile/profile.h"
#include "profile/types.h"
#include "resources/resource.h"

struct expansion {
	struct host *host;
	const struct profile *profile;
	const struct entry *entry;
	struct claims claims;
};

struct setting {
	struct key key; /* first, so that an entry's key leads back here */
	void (*expand)(struct expansion *expansion);
	const char *path; /* for expand_file(), or as the expand function sees fit */
	enum phase phase;
	bool named;   /* the profile names the thing outright, so its absence is probably a typo */
	bool on_disk; /* it lives in /etc, so an image has it too */
	bool late;    /* an earlier phase's write may make it appear */
};

/* Each family's rows end with an empty one. */
extern const struct setting cpu_settings[], memory_settings[], irq_settings[], pcie_settings[], limit_settings[];

struct keys settings_keys(void);

static inline const struct setting *setting_of(const struct key *key)
{
	return (const struct setting *)key;
}

/* The entry's claims on this host. If the host cannot be read, that is one claim which is unknown. */
struct claims setting_expand(struct host *host, const struct profile *profile, const struct entry *entry);

/* For expand functions. */

/* A claim that asks of the resource what the entry says. The caller may adjust it. */
struct claim *claim_add(struct expansion *expansion, struct resource resource, const char *target);
/* A claim that is settled already. */
struct claim *claim_finding(struct expansion *expansion, struct finding finding, const char *target);
/* A claim on a value that was read while expanding, and that the entry's constraint judges. */
struct claim *claim_value(struct expansion *expansion, const char *value, const char *target);
struct claim *claim_absent(struct expansion *expansion, const char *message);

/* One claim on the row's path. */
void expand_file(struct expansion *expansion);
