/*
 * The table of settings. A row is the definition of one setting: its key in the profile, and how it expands into claims
 * on a host. A family is the table of rows in one source file.
 *
 * A typed setting has a key of its own, unlike the settings under sysctl and sysfs. A check is a setting that is only
 * judged, and never written. A target is one of the things that a setting covers, as a report names it: "policy3", or
 * an IRQ.
 */
#pragma once

#include "profile/profile.h"
#include "profile/types.h"
#include "resources/resource.h"

struct pci_device;
struct port;
struct port_status;
struct rank_check;

/* An expansion turns one entry of a profile into claims, usually one for each of the entry's targets on the host. */
struct expansion {
	struct host *host;
	const struct profile *profile;
	const struct entry *entry;
	struct map *memo; /* results that the entries share while they are expanded together */
	struct claims claims;
};

/* How export and diff derive one value from all the targets of a setting. */
enum survey_way {
	SURVEY_NONE,
	SURVEY_FOUND,   /* the value that all the targets hold */
	SURVEY_FLOOR,   /* the lowest value among the targets, exported as a minimum */
	SURVEY_SUM,     /* the sum of the targets' values */
	SURVEY_PASSING, /* the first of the survey's values with which a verify passes */
	SURVEY_OWN,     /* what the survey's find() returns */
	SURVEY_WRITTEN, /* only the values that hosttune has written, and none that others have */
};

/*
 * A survey reads a setting's value from a host without a profile, for export and diff. Each row either has a way, or
 * says why it has none.
 */
struct survey {
	enum survey_way way;
	/* Valid values. The survey expands the row with the first of them, to find the row's targets. */
	const char *const *values;
	/* Returns the names that may stand for the key's "*" on the host. */
	struct strv (*names)(struct host *host);
	/* Replaces names() for a key with two "*". Returns each pair as "NAME.MEMBER". */
	struct strv (*members)(struct host *host, const struct key *key);
	/* For SURVEY_OWN: returns the value, or NULL. diff shows the detail beside the value. */
	const char *(*find)(struct host *host, const char **ret_detail);
	/* Returns what diff shows if the survey finds no value, or NULL. Only used with as_a_whole. */
	const char *(*otherwise)(struct host *host, const struct entry *subject);
	/* For SURVEY_WRITTEN: returns the values that hosttune has written for the setting. */
	struct strv (*written)(struct host *host, const char *setting);
	/* Returns the value that diff compares for a target: what was found, without what varies by itself. */
	const char *(*steady)(struct host *host, const char *target, const char *found);
	bool only_checked; /* export writes the setting with enforce: false */
	bool as_a_whole;   /* diff compares one value for the setting, and not one for each target */
	bool by_interface; /* if the interfaces differ, export gives each its own value */
	bool optional;     /* diff ignores a host that lacks the setting; the count of devices shows that lack */
	/* Why export, or diff, leaves the setting out; or NULL. */
	const char *not_exported, *not_compared;
};

#define SURVEY(how, ...) .survey.way = SURVEY_##how, .survey.values = WORDS(__VA_ARGS__)
#define NO_SURVEY(why) .survey.not_exported = (why), .survey.not_compared = (why)

/* One row. */
struct setting {
	struct key key; /* must be the first member, so that setting_of() can cast a key to its row */
	void (*expand)(struct expansion *expansion);
	struct finding (*check)(struct expansion *expansion, struct pci_device *device); /* for devices_check() */
	/* For ports_check(). */
	struct finding (*check_port)(struct expansion *expansion, const struct port *port, struct port_status status);
	struct finding (*check_host)(struct host *host, const struct entry *entry); /* for expand_check() */
	void (*check_rank)(struct rank_check *check);                               /* for expand_ranks() */
	/* Optional: looks for another entry that contradicts this one, although the two share no resource. */
	struct conflict (*conflict)(struct host *host, const struct profile *profile, const struct entry *entry);
	/*
	 * Optional: returns why the entry is likely to do harm, or not to work with the rest of the profile; or NULL.
	 * Every verb that meets the entry prints this warning, but routine runs such as a refresh do not.
	 */
	const char *(*caution)(const struct profile *profile, const struct entry *entry);
	/* Optional: returns what an image lacks for the entry, and will still lack when it boots; or NULL. */
	const char *(*image_lacks)(struct host *host, const struct entry *entry);
	struct survey survey;
	struct diagnosis diagnosis;

	/* The kernel file that takes the value unchanged. A "*" in the path may stand for several directories. */
	const char *path;
	const char *(*file)(const struct entry *entry); /* replaces path, if the file depends on the entry's name */
	const char *inverse_path;                       /* for a switch: a file that takes the opposite value */
	const char *const *reads; /* globs for files that a snapshot must have, but the survey does not read */
	const char *const *tuned; /* TuneD's names for the setting, as "plug-in.option" */

	unsigned asks;    /* NVML_ASKS() of each question that the check will put to each GPU */
	enum phase phase; /* 0 means PHASE_MAIN */
	bool named;       /* the profile names the target outright, so its absence is probably a typo */
	bool on_disk;     /* the setting is kept in files under /etc, so an image has it too */

	bool late;        /* a write in an earlier phase may make the setting's targets appear */
	bool spares_link; /* the setting is a NIC's, but can be written at any time; see setting_sets_nic() */
};

/*
 * A row's diagnosis. IF_UNSET is for a setting that apply writes. IF_WRONG is for a check, and may also give the
 * problem and the fix.
 */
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

/* Returns the row that TuneD's option stands for, or NULL. A NULL plugin matches any plug-in. */
const struct setting *setting_from_tuned(const char *plugin, const char *option);

/* Returns the entry's claims on this host. Each part of the host that cannot be read gets a claim that is unknown. */
struct claims setting_expand(struct host *host, const struct profile *profile, const struct entry *entry,
			     struct map *memo);
/* Returns a single claim, which says that only the next boot can judge the entry. The message may be NULL. */
struct claims setting_at_boot(const struct entry *entry, const char *message);
/* Sends the checks' questions to NVML early, so that it answers them while other things are read (gpu/check.c). */
void settings_look_ahead(struct host *host, const struct profile *profile, struct strv only);
/* Returns the row's caution about the entry, prefixed with the entry's file and line; or NULL. */
const char *setting_caution(const struct profile *profile, const struct entry *entry);
/* Returns entry_want() for use in an error message. The value of a module option that is a credential is masked. */
const char *setting_shown(const struct entry *entry);
/*
 * Whether the profile has a module option that is a credential. Other credentials need no such test, since they appear
 * in the profile's text as "name=value".
 */
bool settings_have_credential(const struct profile *profile);
/* Returns the kernel file that takes the entry's value unchanged, perhaps as a glob; or NULL. */
const char *setting_file(const struct entry *entry);
/* Returns the size of the pages that vm.nr_hugepages counts, as does hugepages= without a size of its own. */
uint64_t settings_default_huge_page(struct host *host, const struct profile *profile);
/*
 * Whether the entry writes to a NIC, and so is applied before the network is online. This is true of every late row
 * under devices that is in the main phase and lacks spares_link, and of the kernel files that can take a link away. The
 * answer does not depend on whether the NIC is there yet.
 */
bool setting_sets_nic(const struct entry *entry);

/* For expand functions. */

/* Adds a claim that the resource hold what the entry says. The caller may adjust the claim. */
struct claim *claim_add(struct expansion *expansion, struct resource resource, const char *target);
/*
 * Adds a claim that carries a finding made during the expansion. If the finding has a state and no verdict yet, the
 * entry's constraint judges that state.
 */
struct claim *claim_finding(struct expansion *expansion, struct finding finding, const char *target);
/* Adds a claim which says that the host has no target for the entry. */
struct claim *claim_absent(struct expansion *expansion, const char *message);

/* Expand functions that add one claim: on the row's path, or on the finding of the row's check_host. */
void expand_file(struct expansion *expansion);
void expand_check(struct expansion *expansion);

/* For a key whose value is a ceiling, given as one number or as {max: N}: its refuse function, and the number. */
const char *refuse_all_but_ceiling(const struct entry *entry);
uint64_t entry_ceiling(const struct entry *entry);
/* The refuse function for a key whose first choice, such as auto, cannot be combined with other values. */
const char *refuse_choice_among_others(const struct entry *entry);
/* Returns the text if it is one of the names. Otherwise returns NULL, with a hint in *ret_cause. */
const char *parse_among(const char *text, const char *const *names, const char **ret_cause);
/*
 * The refuse and discourage functions for a key that has a kernel file. They return why the value is never written to
 * that file, and why it is bad advice; or NULL (system/kernel_files.c).
 */
const char *refuse_forbidden(const struct entry *entry);
const char *discourage_file_value(const struct entry *entry);
/* Looks for another entry that would undo this entry's boot arguments, given as text (boot/run_time.c). */
struct conflict run_time_conflict(struct host *host, const struct profile *profile, const struct entry *entry,
				  const char *text);
/* Parses the name of a module or of a parameter, and turns its dashes into underscores. */
const char *parse_module_name(const struct key *key, const char *text, const char **ret_cause);
/* Swaps 0 and 1 in a switch's constraint, for the row's inverse_path. */
struct constraint constraint_inverted(const struct constraint *constraint);
