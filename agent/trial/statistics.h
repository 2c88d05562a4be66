/* What pairs of runs say about a change. */
#pragma once

#include "util/macro.h"

#define TRIAL_CONFIDENCE 0.95

/* Both are above zero. */
struct pair {
	double before, after;
};

enum conclusion {
	CONCLUSION_NO_DIFFERENCE,
	CONCLUSION_LOWER,
	CONCLUSION_HIGHER,
};

struct comparison {
	double before, after; /* geometric means */
	double ratio;         /* after over before */
	double low, high;     /* the interval of that */
	double could_miss;    /* the largest change, as a share, that lies within the interval */
	enum conclusion conclusion;
};

/*
 * Says for each pair whether the profile goes first. It does in half of them, picked at random, so that a slow trend
 * cannot pass for an effect. The seed is that of erand48().
 */
void statistics_order(bool *profile_first, size_t count, unsigned short seed[3]);
/* The confidence that each of so many intervals needs, for all of them together to have the trial's. */
double statistics_confidence(size_t intervals);
/* Student's t interval on the logarithms of the pairs' ratios. It takes two pairs or more. */
struct comparison statistics_compare(const struct pair *pairs, size_t count, double confidence);
