/* What pairs of runs say about a change. */
#pragma once

#include "util/macro.h"

#define TRIAL_CONFIDENCE 0.95

/* A pair is the results of two runs: one on the host as it was found, and one with the changes. Both are above zero. */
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
	double low, high;     /* the confidence interval of the ratio */
	double could_miss;    /* the largest change, as a share, that lies within the interval */
	enum conclusion conclusion;
};

/*
 * Decides for each pair whether the run with the profile goes first. It does in half of the pairs, picked at random, so
 * that a slow trend cannot pass for an effect. The seed is for erand48().
 */
void statistics_order(bool *profile_first, size_t count, unsigned short seed[3]);
/* Returns the confidence that each of that many intervals needs, so that together they have TRIAL_CONFIDENCE. */
double statistics_confidence(size_t intervals);
/* Computes Student's t interval on the logarithms of the pairs' ratios. It needs two pairs or more. */
struct comparison statistics_compare(const struct pair *pairs, size_t count, double confidence);
