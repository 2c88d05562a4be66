/* A setting is one row: its key in the profile, and how it expands into claims on a host. */
#pragma once

#include "profile/profile.h"
#include "profile/types.h"
#include "resources/resource.h"

struct pci_device;
struct port;
struct port_status;
struct rank_check;

struct expansion {
	struct host *host;
	const struct profile *profile;
	const struct entry *entry;
	struct map *memo; /* for what the entries of one layout work out together */
	struct claims claims;
};

/* How export and diff get one value out of a setting's targets. */
enum survey_way {
	SURVEY_NONE,
	SURVEY_FOUND,   /* whatever all its targets hold */
	SURVEY_FLOOR,   /* the same, as a minimum */
	SURVEY_SUM,     /* what its targets hold together */
	SURVEY_PASSING, /* the first of its values that passes */
	SURVEY_OWN,     /* what the row's own function finds */
	SURVEY_WRITTEN, /* what hosttune has been told to write; that of others is not taken over */
};

/* How to read a setting off a host without a profile. A row has a way, or says why it has none. */
struct survey {
	enum survey_way way;
	const char *const *values;               /* the first is any valid one, so that the row can find its targets */
	struct strv (*names)(struct host *host); /* what may stand for the key's "*" on that host */
	struct strv (*members)(struct host *host, const struct key *key); /* instead: "NAME.MEMBER", for two "*" */
	const char *(*find)(struct host *host, const char **ret_detail); /* for SURVEY_OWN; diff shows the detail too */
	const char *(*otherwise)(struct host *host, const struct entry *subject); /* for diff, where it has no value */
	struct strv (*written)(struct host *host, const char *setting);           /* for SURVEY_WRITTEN */
	const char *(*steady)(struct host *host, const char *target,
			      const char *found); /* without what varies by itself */
	bool only_checked;                        /* export gives it enforce: false */
	bool as_a_whole;                          /* diff compares the one value, and not each target's */
	bool by_interface;                        /* where they differ, export gives each interface its own value */
	bool optional; /* a host that lacks it does not differ, since a count of devices shows that */
	const char *not_exported, *not_compared; /* why, or NULL */
};

#define SURVEY(how, ...) .survey.way = SURVEY_##how, .survey.values = WORDS(__VA_ARGS__)
#define NO_SURVEY(why) .survey.not_exported = (why), .survey.not_compared = (why)

struct setting {
	struct key key; /* first, so that an entry's key leads back here */
	void (*expand)(struct expansion *expansion);
	struct finding (*check)(struct expansion *expansion, struct pci_device *device); /* for devices_check() */
	struct finding (*check_port)(struct expansion *expansion, const struct port *port, struct port_status status);
	struct finding (*check_host)(struct host *host, const struct entry *entry); /* for expand_check() */
	void (*check_rank)(struct rank_check *check);                               /* for expand_ranks() */
	/* Optional: looks for an entry that this one cannot hold together with, though they share no resource. */
	struct conflict (*conflict)(struct host *host, const struct profile *profile, const struct entry *entry);
	/* Optional: why it is likely to do harm, or not to work beside the rest. Every verb that meets it says so. */
	const char *(*caution)(const struct profile *profile, const struct entry *entry);
	/* Optional: what an image lacks for it, which no boot will mend; or NULL. */
	const char *(*image_lacks)(struct host *host, const struct entry *entry);
	struct survey survey;
	struct diagnosis diagnosis;

	const char *path; /* the kernel's file that takes the value as it is; a "*" may stand for several directories */
	const char *(*file)(const struct entry *entry); /* in its place, where the file depends on the name */
	const char *inverse_path;                       /* for a switch: a file that takes the opposite value */
	const char *const *reads; /* globs for what it may read and its survey does not, so that a snapshot has them */
	const char *const *tuned; /* TuneD's names for it, as "plug-in.option" */

	unsigned asks;    /* NVML_ASKS() for what its check will ask of each GPU */
	enum phase phase; /* if not the main one */
	bool named;       /* the profile names the thing outright, so its absence is probably a typo */
	bool on_disk;     /* it lives in /etc, so an image has it too */

	bool late;        /* an earlier phase's write may make it appear */
	bool spares_link; /* it is a NIC's, but can be written at any time; see setting_sets_nic() */
};

/* A row's diagnosis: for one that apply writes; and for a check, with its problem and its fix. */
#define IF_UNSET(effect) .diagnosis = { IMPACT_##effect, REMEDY_APPLY }
#define IF_WRONG(effect, means, ...) .diagnosis = { IMPACT_##effect, REMEDY_##means, __VA_ARGS__ }

#define CHECK_ROW .key.check_only = true, .phase = PHASE_CHECKS
#define HOST_CHECK(function) CHECK_ROW, .expand = expand_check, .check_host = (function)

/* Each family's rows end with an empty one. */
extern const struct setting fact_settings[], count_settings[], cpu_settings[], idle_settings[], memory_settings[],
	hugepage_settings[], irq_settings[], pcie_settings[], link_settings[], limit_settings[], logind_settings[],
	service_settings[], process_settings[], kernel_file_settings[], module_settings[], boot_settings[],
	gpu_settings[], nvidia_settings[], xid_settings[], bound_settings[], pcie_error_settings[], firmware_settings[],
	gpu_clock_settings[], gpu_link_settings[], gpu_peer_settings[], gpu_power_settings[], gpu_memory_settings[],
	fabric_settings[], nic_settings[], qos_settings[], port_state_settings[], port_settings[],
	roce_class_settings[], board_settings[], verbs_settings[], memory_error_settings[], drive_settings[],
	driver_log_settings[], locality_settings[], supply_settings[], shm_settings[], nccl_settings[];

#define SETTING_SLURM_MEMLOCK "slurm.memlock"

struct keys settings_keys(void);

static inline const struct setting *setting_of(const struct key *key)
{
	return (const struct setting *)key;
}

static inline enum phase setting_phase(const struct key *key)
{
	return setting_of(key)->phase ? setting_of(key)->phase : PHASE_MAIN;
}

/* The row that TuneD's option stands for, or NULL. The plug-in may be NULL for any. */
const struct setting *setting_from_tuned(const char *plugin, const char *option);

/* The entry's claims on this host. Each part of the host that cannot be read is one that is unknown. */
struct claims setting_expand(struct host *host, const struct profile *profile, const struct entry *entry,
			     struct map *memo);
/* In their place, the one claim which says that only the next boot can tell. The message may be NULL. */
struct claims setting_at_boot(const struct entry *entry, const char *message);
/* Starts on the slow parts of the checks, while other things are read (gpu/check.c). */
void settings_look_ahead(struct host *host, const struct profile *profile, struct strv only);
/* A warning about the entry, with its place, or NULL. */
const char *setting_caution(const struct profile *profile, const struct entry *entry);
/* entry_want(), for an error: without the value of a module's option that is a credential. */
const char *setting_shown(const struct entry *entry);
/* Whether it has such an option. Other credentials show in its text, as "name=value". */
bool settings_have_credential(const struct profile *profile);
/* The kernel's file that takes the entry's value as it is, perhaps as a glob; or NULL. */
const char *setting_file(const struct entry *entry);
/*
 * Whether it writes to a NIC, and so is applied before the network is online. That is every late row under devices in
 * the main phase that does not spare the link, and the kernel files that can take a link away. It holds whether or not
 * the NIC is there yet.
 */
bool setting_sets_nic(const struct entry *entry);

/* For expand functions. */

/* A claim that asks of the resource what the entry says. The caller may adjust it. */
struct claim *claim_add(struct expansion *expansion, struct resource resource, const char *target);
/* A claim on what was found while expanding. If that has a state and no verdict yet, the constraint judges it. */
struct claim *claim_finding(struct expansion *expansion, struct finding finding, const char *target);
struct claim *claim_absent(struct expansion *expansion, const char *message);

/* One claim: on the row's path, or on what its check_host finds. */
void expand_file(struct expansion *expansion);
void expand_check(struct expansion *expansion);

/* For a key whose number is a ceiling: it takes a number, or max. */
const char *refuse_all_but_ceiling(const struct entry *entry);
uint64_t entry_ceiling(const struct entry *entry);
/* For a key whose first choice, such as auto, cannot be one of several values. */
const char *refuse_choice_among_others(const struct entry *entry);
/* The text if it is one of the names; or NULL and the cause. */
const char *parse_among(const char *text, const char *const *names, const char **ret_cause);
/* For a key that has a kernel file: what that is never given, and what is bad advice (system/kernel_files.c). */
const char *refuse_forbidden(const struct entry *entry);
const char *discourage_file_value(const struct entry *entry);
/* Looks for an entry that would undo the text, which is that entry's boot arguments (boot/run_time.c). */
struct conflict run_time_conflict(struct host *host, const struct profile *profile, const struct entry *entry,
				  const char *text);
/* A module's name, or a parameter's, with underscores for its dashes. */
const char *parse_module_name(const struct key *key, const char *text, const char **ret_cause);
/* Turns a switch's constraint round, for the row's inverse_path. */
struct constraint constraint_inverted(const struct constraint *constraint);
