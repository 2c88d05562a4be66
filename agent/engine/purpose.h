/* A purpose is the reason why a run takes place. Each purpose has rights, which say what such a run may do. */
#pragma once

#include "state/journal.h"

enum purpose {
	PURPOSE_COMMAND, /* a person has asked for it, or their configuration management has */
	PURPOSE_BOOT,    /* the first whole apply of a boot */
	PURPOSE_EARLY,   /* what has to be in place before the network starts */
	PURPOSE_NICS,    /* what has to be in place before the network is online */
	PURPOSE_REFRESH, /* holding the host to the generation in force */
	PURPOSE_TRIAL,   /* writes that are to be taken back in a moment */
	N_PURPOSES,
};

/* In these comments, "it" is a run that has the purpose. */
struct rights {
	bool (*covers)(const struct claim *claim); /* picks the claims that it deals with; NULL for all */
	bool checks;                               /* it judges the settings that are never written, too */
	bool restores;                             /* it restores what the profile no longer claims */
	bool disrupts;                             /* it may be allowed a disruptive write */
	bool is_routine;                           /* nobody is watching, so it repeats no advice */
	bool is_frequent;       /* it runs every minute beside jobs, and mostly finds nothing to do */
	bool is_fleeting;       /* it writes only what takes effect at once, and can be taken back whole */
	bool falls_back;        /* it applies the generation in force if the files are invalid */
	bool upgrades;          /* it adopts changed built-in profiles, and restores what an earlier release left */
	bool distrusts_absence; /* a missing device never leads it to write a boot argument or make a generation */
	enum run_role role;     /* what its writes mean to revert --last */
};

extern const struct rights purpose_rights[N_PURPOSES];
