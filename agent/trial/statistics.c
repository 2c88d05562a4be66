#include "trial/statistics.h"

#include <math.h>
#include <stdlib.h>

void statistics_order(bool *profile_first, size_t count, unsigned short seed[3])
{
	size_t firsts = (count + (erand48(seed) < 0.5)) / 2;

	for (size_t i = 0; i < count; i++) {
		profile_first[i] = erand48(seed) * (double)(count - i) < (double)firsts;
		firsts -= profile_first[i];
	}
}

/* Bonferroni's correction, which holds however the intervals depend on each other. */
double statistics_confidence(size_t intervals)
{
	return 1 - (1 - TRIAL_CONFIDENCE) / (double)MAX(intervals, 1);
}

/*
 * The chance that Student's t lies between -x and x, for x = sqrt(freedom) * tan(angle). For whole degrees of freedom
 * that is a finite sum over powers of the angle's cosine.
 */
static double central_chance(double angle, size_t freedom)
{
	double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;

	for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

static double critical_t(double confidence, size_t freedom)
{
	double low = 0, high = M_PI_2;

	for (int halvings = 0; halvings < 50; halvings++) {
		double middle = (low + high) / 2;

		if (central_chance(middle, freedom) < confidence)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)freedom) * tan(low);
}

static double log_ratio(struct pair pair)
{
	return log(pair.after) - log(pair.before);
}

/* Returns exp(), clamped: two pairs and a high confidence can give a bound that no double can hold. */
static double bound(double logarithm)
{
	return exp(MAX(MIN(logarithm, 100), -100));
}

struct comparison statistics_compare(const struct pair *pairs, size_t count, double confidence)
{
	double n = (double)count, log_before = 0, mean = 0, squares = 0, margin;
	struct comparison result;

	for (size_t i = 0; i < count; i++) {
		log_before += log(pairs[i].before) / n;
		mean += log_ratio(pairs[i]) / n;
	}
	for (size_t i = 0; i < count; i++)
		squares += (log_ratio(pairs[i]) - mean) * (log_ratio(pairs[i]) - mean);
	margin = critical_t(confidence, count - 1) * sqrt(squares / (n - 1) / n);
	result = (struct comparison){ exp(log_before), exp(log_before + mean), bound(mean), bound(mean - margin),
				      bound(mean + margin) };
	result.could_miss = MAX(result.high - 1, 1 - result.low);
	if (result.high < 1 || result.low > 1)
		result.conclusion = result.high < 1 ? CONCLUSION_LOWER : CONCLUSION_HIGHER;
	return result;
}
