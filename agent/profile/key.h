/*
 * A key says how a profile spells one setting, and which values it takes. The profile reader is handed a table of keys,
 * and makes an entry for each setting that it finds.
 */
#pragma once

#include "profile/constraint.h"
#include "util/error.h"

struct entry;
struct key;

/* What a YAML list means as a value. */
enum list_meaning {
	LIST_REFUSED,
	LIST_JOINED_BY_COMMAS,
	LIST_JOINED_BY_SPACES,
	LIST_IS_SET,   /* joined by commas; an empty one is "[]" */
	LIST_OF_PAIRS, /* the value is a mapping instead, joined as "key:value,key:value" */
	LIST_ANY_OF,
	LIST_ACCUMULATES, /* each item is an entry of its own */
};

struct value_type {
	const char *name;
	const char *description; /* completes "It takes ..." */
	/*
	 * Returns the value as it is stored and compared. For a bad value it returns NULL, and may set *ret_cause. The
	 * entry's key and name are already set.
	 */
	const char *(*parse)(const struct entry *entry, const char *text, const char **ret_cause);
	value_show_fn *show; /* NULL if the stored value is already in the profile's words */
	bool ordered;        /* takes min and max */
	enum list_meaning list;
	bool has_own_order; /* its bounds are not numbers; the key validates them, and the setting compares them */
	bool is_bare;       /* its values are YAML literals, such as true, and are printed without quotes */
};

/* What may stand for the "*" in a key. */
struct name_type {
	const char *placeholder; /* SELECTOR, UNIT */
	/* Returns the name's canonical spelling; or NULL, with *ret_cause set. */
	const char *(*parse)(const struct key *key, const char *text, const char **ret_cause);
	bool keeps_spelling; /* reports use the name as it was written */
};

struct key {
	const char *pattern; /* "cpu.governor", "services.*.memlock"; the names for "*.*" are joined by a dot */
	const struct name_type *name;
	const struct name_type *member; /* for a second "*" that ends the pattern, as in "devices.*.rings.*" */
	const struct value_type *type;
	const char *const *choices; /* words that the key takes, besides the values of its type */
	uint64_t least, most;       /* for numbers; most is 0 if there is no limit */
	bool check_only;
	bool excludable; /* it takes {exclude: true} */
	const char *help;
	const char *risk;

	/* Returns why the entry is invalid, or NULL. */
	const char *(*refuse)(const struct entry *entry);
	/* For a list that accumulates: whether the entry takes the place of one from an earlier list. */
	bool (*replaces)(const struct entry *entry, const struct entry *earlier);
	/* Returns why the entry, though valid, is known to do harm; or NULL. */
	const char *(*discourage)(const struct entry *entry);
};

VEC_NAMED(keys, const struct key *);

enum requirement {
	REQUIRED_BY_DEFAULT,
	REQUIRED_YES,
	REQUIRED_NO,
};

/* An entry is a setting as one profile has it: its constraint and flags, and its file and line. */
struct entry {
	const struct key *key;
	const char *name;    /* what stands for "*", spelled canonically; or the item of a list that accumulates */
	const char *member;  /* what stands for the second "*" */
	const char *setting; /* "services.slurmd.memlock" */
	struct constraint constraint;
	enum requirement required;
	bool enforce;
	bool warn_only;
	bool excluded;           /* {exclude: true}: globs skip this name, and the constraint is empty */
	bool for_lack_of_device; /* it would not apply if the host had a device that an override tests for */
	bool is_stored;          /* it comes from a generation, so an earlier release may have accepted it */
	struct origin origin;
	const char *remark;            /* a YAML comment to print beside the entry */
	const char *undecided;         /* the unknown fact that decides whether the entry applies, or NULL */
	const struct entry *otherwise; /* the entry that applies if this undecided one does not, or NULL */
};

/* Returns the key's pattern with a placeholder for each "*", as in "services.UNIT.memlock". */
const char *key_title(const struct key *key);
/* Returns what the key takes, in words: "always, madvise or never". */
const char *key_values(const struct key *key);
/* What the entry asks for, in the profile's words. */
const char *entry_want(const struct entry *entry);

/* Whether the entry's value is "auto", which leaves the judgement to hosttune. */
bool entry_is_auto(const struct entry *entry);
/* Whether the entry can never be enforced: its key is check-only, or its value is the key's choice "auto". */
bool entry_only_checks(const struct entry *entry);
/* Whether the setting equals `section`, or lies below it. */
bool setting_is_under(const char *setting, const char *section);
/* Whether --only lets the setting through. */
bool setting_is_selected(struct strv only, const char *setting);
