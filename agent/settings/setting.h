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

/* Two entries that give one subject different values cannot hold together, though they share no resource. */
struct mark {
	const char *subject, *value, *why;
};

struct marks {
	struct mark *at;
	size_t n;
	size_t capacity;
};

struct setting {
	struct key key; /* first, so that an entry's key leads back here */
	void (*expand)(struct expansion *expansion);
	struct marks (*marks)(const struct entry *entry); /* optional */
	const char *path; /* the kernel's file, or a glob; with a file function, as the expand function sees fit */
	const char *(*file)(const struct entry *entry); /* optional: where the file depends on the name */
	enum phase phase;
	bool named;   /* the profile names the thing outright, so its absence is probably a typo */
	bool on_disk; /* it lives in /etc, so an image has it too */
	bool costly;  /* trying it disturbs a busy host, so a refresh does not */
	bool late;    /* an earlier phase's write may make it appear */
};

/* Each family's rows end with an empty one. */
extern const struct setting require_settings[], cpu_settings[], idle_settings[], memory_settings[], hugepage_settings[],
	irq_settings[], pcie_settings[], link_settings[], limit_settings[], logind_settings[], service_settings[],
	process_settings[], kernel_file_settings[], module_settings[], cmdline_settings[], gpu_settings[],
	nvidia_settings[], xid_settings[];

struct keys settings_keys(void);

static inline const struct setting *setting_of(const struct key *key)
{
	return (const struct setting *)key;
}

/* The entry's claims on this host. If the host cannot be read, that is one claim which is unknown. */
struct claims setting_expand(struct host *host, const struct profile *profile, const struct entry *entry);

/* The kernel's file that takes the entry's value as it is, perhaps as a glob; or NULL. */
const char *setting_file(const struct entry *entry);

/* For expand functions. */

/* A claim that asks of the resource what the entry says. The caller may adjust it. */
struct claim *claim_add(struct expansion *expansion, struct resource resource, const char *target);
/* A claim on what was found while expanding. If that has a state and no verdict yet, the constraint judges it. */
struct claim *claim_finding(struct expansion *expansion, struct finding finding, const char *target);
struct claim *claim_absent(struct expansion *expansion, const char *message);
/* Unless the host is the live one, adds the claim which says that this is not consulted. Returns whether it did. */
bool claim_if_offline(struct expansion *expansion, const char *what);

/* Likewise, if the host has neither an NVIDIA GPU nor the driver. */
bool claim_if_no_nvidia(struct expansion *expansion);
/* One claim on the row's path. */
void expand_file(struct expansion *expansion);
/* For a key whose number is a ceiling: it takes a number, or max. */
const char *refuse_all_but_ceiling(const struct entry *entry);
