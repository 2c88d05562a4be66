#include "resources/qos/priorities.h"
#include "util/number.h"

/* Starts the state of another tool's layout: "classes 1,0,2,3,4,5,6,7 shares vendor,vendor,strict,50,50,0,0,0". */
#define WHOLE_LAYOUT "classes "

static const struct {
	const char *name;
	uint8_t algorithm;
} algorithms[] = {
	{ "strict", IEEE_8021QAZ_TSA_STRICT },
	{ "shaped", IEEE_8021QAZ_TSA_CB_SHAPER },
	{ "vendor", IEEE_8021QAZ_TSA_VENDOR },
};

const char *priorities_format(uint8_t set)
{
	struct strv numbers = { 0 };

	for (unsigned priority = 0; priority < N_PRIORITIES; priority++)
		if (set & 1U << priority)
			VEC_PUSH(numbers, number_format(priority));
	return set ? strv_join(numbers, ",") : NO_PRIORITY;
}

uint8_t priorities_of(const char *text)
{
	unsigned set = 0;

	VEC_EACH(word, str_split(text, ","))
		set |= 1U << MIN(number_or(word, N_PRIORITIES), N_PRIORITIES);
	return (uint8_t)set;
}

static const char *share_of_class(const struct ieee_ets *ets, unsigned tc)
{
	if (tc >= N_PRIORITIES)
		return "no class";
	for (size_t i = 0; i < ELEMENTSOF(algorithms); i++)
		if (ets->tc_tsa[tc] == algorithms[i].algorithm)
			return algorithms[i].name;
	return number_format(ets->tc_tx_bw[tc]);
}

static void give_share(struct ieee_ets *ets, size_t tc, const char *share)
{
	ets->tc_tsa[tc] = IEEE_8021QAZ_TSA_ETS;
	ets->tc_tx_bw[tc] = (uint8_t)number_or(share, 0);
	for (size_t i = 0; i < ELEMENTSOF(algorithms); i++)
		if (streq(share, algorithms[i].name))
			ets->tc_tsa[tc] = algorithms[i].algorithm;
}

static unsigned first_in_class(const struct ieee_ets *ets, unsigned priority)
{
	unsigned first = 0;

	while (ets->prio_tc[first] != ets->prio_tc[priority])
		first++;
	return first;
}

/* The share of a priority that is the first in its class. Of two strict classes, the higher is served first. */
static const char *own_share(const struct ieee_ets *ets, unsigned priority)
{
	const char *share = share_of_class(ets, ets->prio_tc[priority]);

	for (unsigned lower = 0; lower < priority && streq(share, "strict"); lower++)
		if (first_in_class(ets, lower) == lower && ets->prio_tc[lower] > ets->prio_tc[priority] &&
		    streq(share_of_class(ets, ets->prio_tc[lower]), "strict"))
			return str_fmt("strict after %u", lower);
	return share;
}

const char *ets_shares(const struct ieee_ets *ets)
{
	struct strv shares = { 0 };
	bool is_all_vendor = true;

	for (unsigned priority = 0; priority < N_PRIORITIES; priority++) {
		unsigned first = first_in_class(ets, priority);

		is_all_vendor &= streq(share_of_class(ets, ets->prio_tc[priority]), "vendor");
		if (first == priority)
			VEC_PUSH(shares, str_fmt("%u:%s", priority, own_share(ets, priority)));
		else if (first > 0)
			VEC_PUSH(shares, str_fmt("%u:with %u", priority, first));
	}
	return is_all_vendor ? "vendor" : strv_join(shares, ",");
}

static const char *whole_layout(const struct ieee_ets *ets)
{
	struct strv classes = { 0 }, shares = { 0 };

	for (unsigned i = 0; i < N_PRIORITIES; i++) {
		VEC_PUSH(classes, number_format(ets->prio_tc[i]));
		VEC_PUSH(shares, share_of_class(ets, i));
	}
	return str_fmt(WHOLE_LAYOUT "%s shares %s", strv_join(classes, ","), strv_join(shares, ","));
}

const char *ets_state(const struct ieee_ets *ets)
{
	struct ieee_ets ours = { 0 };

	ets_lay_out(ets_shares(ets), &ours);
	return streq(whole_layout(&ours), whole_layout(ets)) ? ets_shares(ets) : whole_layout(ets);
}

/* The classes are numbered without gaps, since bnxt gives queues to all of them up to the highest. */
void ets_lay_out(const char *state, struct ieee_ets *ets)
{
	struct strv words = str_split(state, ",: ");

	for (size_t i = 0; i < N_PRIORITIES; i++) {
		ets->prio_tc[i] = 0;
		give_share(ets, i, "strict");
	}
	if (str_after(state, WHOLE_LAYOUT) && words.n == (size_t)2 * (N_PRIORITIES + 1)) {
		for (size_t i = 0; i < N_PRIORITIES; i++) {
			ets->prio_tc[i] = (uint8_t)number_or(words.at[1 + i], 0);
			give_share(ets, i, words.at[N_PRIORITIES + 2 + i]);
		}
		return;
	}
	for (size_t tc = 0; tc < MIN(words.n / 2, N_PRIORITIES); tc++) {
		ets->prio_tc[number_or(words.at[2 * tc], 0) % N_PRIORITIES] = (uint8_t)tc;
		give_share(ets, tc, words.at[2 * tc + 1]);
	}
}

unsigned ets_classes_used(const struct ieee_ets *ets)
{
	unsigned count = 0;

	for (unsigned priority = 0; priority < N_PRIORITIES; priority++)
		count = MAX(count, ets->prio_tc[priority] + 1U);
	return count;
}

unsigned ets_sum(const struct ieee_ets *ets)
{
	unsigned sum = 0;

	for (unsigned tc = 0; tc < N_PRIORITIES; tc++)
		sum += ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS ? ets->tc_tx_bw[tc] : 0U;
	return sum;
}
