/* Every typed setting that can be read off a host without a profile. export and diff both go through these. */
#pragma once

#include "convert/draft.h"

enum survey_way {
	SURVEY_FOUND,   /* whatever all its targets hold */
	SURVEY_FLOOR,   /* the same, as a minimum */
	SURVEY_SUM,     /* what its targets hold together */
	SURVEY_PASSING, /* the first of its values that passes */
	SURVEY_IDLE,    /* the latency of the slowest idle state that is enabled */
};

struct survey {
	const char *const *path;
	enum survey_way way;
	const char *const *values; /* the first is any valid one, to make verify look */
	const char *flags;         /* for an exported value, or NULL */
};

struct surveys {
	struct survey *at;
	size_t n;
	size_t capacity;
};

struct surveys surveys_for(struct host *host);
const char *survey_setting(const struct survey *survey);

/*
 * The host's value in YAML, or NULL if the host has none or no single one. *ret_look has the items of the first
 * value's verify.
 */
const char *survey_value(struct host *host, const struct survey *survey, struct outcome *ret_look);
