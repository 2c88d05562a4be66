#include "unit.h"

#include <math.h>
#include <stdio.h>

#include "trial/statistics.h"

#define TRIALS 1000
#define PAIRS 5
#define SETTINGS 10

/* The critical value that an interval was made with. The log ratios are +1, -1 and zeros. */
static double t_behind(size_t count, double confidence)
{
	struct pair pairs[200] = { { 1, exp(1) }, { exp(1), 1 } };

	for (size_t i = 2; i < count; i++)
		pairs[i] = (struct pair){ 1, 1 };
	return log(statistics_compare(pairs, count, confidence).high) / sqrt(2.0 / (double)(count - 1) / (double)count);
}

TEST(critical_values_are_those_of_the_printed_tables)
{
	assert_float_equal(t_behind(2, 0.95), 12.706, 0.001);
	assert_float_equal(t_behind(3, 0.95), 4.303, 0.001);
	assert_float_equal(t_behind(4, 0.95), 3.182, 0.001);
	assert_float_equal(t_behind(5, 0.95), 2.776, 0.001);
	assert_float_equal(t_behind(10, 0.95), 2.262, 0.001);
	assert_float_equal(t_behind(121, 0.95), 1.980, 0.001);
	assert_float_equal(t_behind(5, 0.99), 4.604, 0.001);
	assert_float_equal(t_behind(6, 0.999), 6.869, 0.001);
}

TEST(equal_runs_do_not_differ)
{
	struct pair pairs[] = { { 0.3, 0.3 }, { 7, 7 }, { 1e9, 1e9 } };
	struct comparison comparison = statistics_compare(pairs, ELEMENTSOF(pairs), 0.95);

	assert_int_equal(comparison.conclusion, CONCLUSION_NO_DIFFERENCE);
}

TEST(each_side_goes_first_in_half_of_the_pairs_and_in_any_of_them)
{
	unsigned short seed[3] = { 1, 2, 3 };
	unsigned firsts[PAIRS] = { 0 };

	for (int trial = 0; trial < TRIALS; trial++) {
		bool order[PAIRS];
		unsigned count = 0;

		statistics_order(order, PAIRS, seed);
		for (size_t i = 0; i < PAIRS; i++) {
			count += order[i];
			firsts[i] += order[i];
		}
		assert_in_range(count, 2, 3);
	}
	for (size_t i = 0; i < PAIRS; i++)
		assert_in_range(firsts[i], 440, 560);
}

/* Each run is late by an exponential share whose deviation is 2%, on a host that gets slower from run to run. */
static enum conclusion simulate(unsigned short seed[3], double effect, double drift, double confidence)
{
	struct pair pairs[PAIRS];
	struct comparison comparison;
	bool order[PAIRS];

	statistics_order(order, PAIRS, seed);
	for (size_t run = 0; run < (size_t)2 * PAIRS; run++) {
		double seconds = 100 * (1 + drift * (double)run) * (1 - 0.02 * log(1 - erand48(seed)));

		if (order[run / 2] == (run % 2 == 0))
			pairs[run / 2].after = seconds * effect;
		else
			pairs[run / 2].before = seconds;
	}
	comparison = statistics_compare(pairs, PAIRS, confidence);
	return comparison.conclusion;
}

static unsigned count_trials(double effect, double drift, enum conclusion conclusion)
{
	unsigned short seed[3] = { 15, 0, 2026 };
	unsigned count = 0;

	for (int trial = 0; trial < TRIALS; trial++)
		count += simulate(seed, effect, drift, TRIAL_CONFIDENCE) == conclusion;
	return count;
}

TEST(no_effect_is_rarely_claimed_and_a_true_one_is_found)
{
	static const double drifts[] = { 0, 0.005, -0.005, 0.01 };

	for (size_t i = 0; i < ELEMENTSOF(drifts); i++) {
		unsigned claimed = TRIALS - count_trials(1, drifts[i], CONCLUSION_NO_DIFFERENCE);
		unsigned faster = count_trials(0.9, drifts[i], CONCLUSION_LOWER);
		unsigned slower = count_trials(1.1, drifts[i], CONCLUSION_HIGHER);

		printf("drift of %+.1f%% a run: %u false claims, -10%% found %u times, +10%% %u, in %d trials\n",
		       100 * drifts[i], claimed, faster, slower, TRIALS);
		assert_in_range(claimed, 1, 70);
		assert_in_range(faster, 900, TRIALS);
		assert_in_range(slower, 900, TRIALS);
	}
}

TEST(many_settings_together_are_as_rarely_wrong_as_one)
{
	unsigned short seed[3] = { 4, 5, 6 };
	unsigned claimed = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		bool any = false;

		for (int setting = 0; setting < SETTINGS; setting++)
			any |= simulate(seed, 1, 0.005, statistics_confidence(SETTINGS)) != CONCLUSION_NO_DIFFERENCE;
		claimed += any;
	}
	assert_in_range(claimed, 1, 70);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_are_those_of_the_printed_tables),
		cmocka_unit_test(equal_runs_do_not_differ),
		cmocka_unit_test(each_side_goes_first_in_half_of_the_pairs_and_in_any_of_them),
		cmocka_unit_test(no_effect_is_rarely_claimed_and_a_true_one_is_found),
		cmocka_unit_test(many_settings_together_are_as_rarely_wrong_as_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
