/* Turns the items of a verify into a few sentences, each with what to do. */
#pragma once

#include "doctor/doctor.h"

/* A concern is one section of doctor's report. The sections are shown in this order. */
enum concern {
	CONCERN_BREAKS,
	CONCERN_SLOWS,
	CONCERN_UNKNOWN,
	CONCERN_ADVICE,
	N_CONCERNS,
};

/* A complaint is one line of the report, and may stand for several items. */
struct complaint {
	const char *sentence;
	const char *fix;            /* NULL if there is none, or if the pending item's action is the fix */
	const struct item *pending; /* an item that waits for an action such as a reboot, or NULL */
};

/* A ranking is the whole report: the complaints under each concern, and counts of the settings that drew none. */
struct ranking {
	VEC_NAMED(complaints, struct complaint) complaints[N_CONCERNS];
	/* These count settings, and not items: those that passed, do not apply, or need a live host. */
	size_t passed, absent, offline;
};

/* Unless whole is set, each concern shows only the first few complaints about any one setting. */
struct ranking ranking_of(const struct outcome *outcome, const struct examination *examination, bool whole);
