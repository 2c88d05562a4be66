/* The key table that the profile reader is handed, and the entries that it makes from it. */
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
	/* The value as it is stored and compared; or NULL, perhaps with a cause. The entry has its key and name. */
	const char *(*parse)(const struct entry *entry, const char *text, const char **ret_cause);
	value_show_fn *show; /* NULL if the stored value is already in the profile's words */
	bool ordered;        /* takes min and max */
	enum list_meaning list;
	bool has_own_order; /* its bounds are not numbers, so the key refuses bad ones and its row judges them */
	bool is_bare;       /* its values are YAML's own, and printed without quotes */
};

/* What may stand for the "*" in a key. */
struct name_type {
	const char *placeholder; /* SELECTOR, UNIT */
	/* The name's one spelling, or NULL and the cause. */
	const char *(*parse)(const struct key *key, const char *text, const char **ret_cause);
	bool keeps_spelling; /* reports use the name as it was written */
};

struct key {
	const char *pattern; /* "cpu.governor", "services.*.memlock"; the names for "*.*" are joined by a dot */
	const struct name_type *name;
	const struct name_type *member; /* for a second "*" that ends the pattern, as in "devices.*.rings.*" */
	const struct value_type *type;
	const char *const *choices; /* words that it takes, besides what the type takes */
	uint64_t least, most;       /* for numbers; most is 0 if there is no limit */
	bool check_only;
	bool excludable; /* it takes {exclude: true} */
	const char *help;
	const char *risk;

	/* Why the entry is refused, or NULL. */
	const char *(*refuse)(const struct entry *entry);
	/* For a list that accumulates: whether the entry takes the place of one from an earlier list. */
	bool (*replaces)(const struct entry *entry, const struct entry *earlier);
	/* Why it is bad advice, or NULL. */
	const char *(*discourage)(const struct entry *entry);
};

VEC_NAMED(keys, const struct key *);

enum requirement {
	REQUIRED_BY_DEFAULT,
	REQUIRED_YES,
	REQUIRED_NO,
};

/* One setting of a profile. */
struct entry {
	const struct key *key;
	const char *name;    /* what stands for "*", in its one spelling; or the item of a list that accumulates */
	const char *member;  /* what stands for the second "*" */
	const char *setting; /* "services.slurmd.memlock" */
	struct constraint constraint;
	enum requirement required;
	bool enforce;
	bool warn_only;
	bool excluded;           /* it asks for nothing, and keeps globs off its name; its constraint is empty */
	bool for_lack_of_device; /* it would not apply if the host had a device that an override tests for */
	bool is_stored;          /* it is a generation's, which an earlier release may have let through */
	struct origin origin;
	const char *remark;            /* a comment for when it is printed */
	const char *undecided;         /* the fact that is needed to tell whether it applies, or NULL */
	const struct entry *otherwise; /* what applies if it does not, or NULL */
};

/* The pattern with its placeholder for the "*". */
const char *key_title(const struct key *key);
/* "always, madvise or never" */
const char *key_values(const struct key *key);
/* What the entry asks for, in the profile's words. */
const char *entry_want(const struct entry *entry);

/* Whether it leaves the judgement to hosttune. */
bool entry_is_auto(const struct entry *entry);
/* Whether it can only be a check: by its key, or since it has the key's own choice auto. */
bool entry_only_checks(const struct entry *entry);
/* Whether the setting is that one, or lies in that section. */
bool setting_is_under(const char *setting, const char *section);
/* Whether --only lets the setting through. */
bool setting_is_selected(struct strv only, const char *setting);
