#include "util/cpuset.h"

#include <ctype.h>

#include "util/number.h"
#include "util/str.h"

static uint64_t word_at(struct cpuset set, size_t index)
{
	return index < set.n_words ? set.words[index] : 0;
}

static struct cpuset widened(struct cpuset set, size_t n_words)
{
	struct cpuset wide = { NEW_ARRAY(uint64_t, n_words), n_words };

	for (size_t i = 0; i < n_words; i++)
		wide.words[i] = word_at(set, i);
	return wide;
}

static void add_range(struct cpuset *set, unsigned first, unsigned last)
{
	if (last / 64 >= set->n_words)
		*set = widened(*set, (size_t)last / 64 + 1 + set->n_words);
	for (unsigned word = first / 64; word <= last / 64; word++) {
		uint64_t bits = UINT64_MAX;

		if (word == first / 64)
			bits &= UINT64_MAX << (first % 64);
		if (word == last / 64)
			bits &= UINT64_MAX >> (63 - last % 64);
		set->words[word] |= bits;
	}
}

void cpuset_add(struct cpuset *set, unsigned cpu)
{
	add_range(set, cpu, cpu);
}

static bool take_cpu(const char **text, unsigned *ret)
{
	const char *digits = *text + strspn(*text, BLANKS);
	char *end;
	unsigned long cpu = strtoul(digits, &end, 10);

	*text = end + strspn(end, BLANKS);
	*ret = (unsigned)cpu;
	return isdigit((unsigned char)*digits) && cpu <= CPUSET_MAX;
}

bool cpuset_parse_list(const char *text, struct cpuset *ret)
{
	struct cpuset set = { 0 };

	for (bool more = text[strspn(text, BLANKS)] != '\0'; more; text++) {
		unsigned first, last;

		if (!take_cpu(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!take_cpu(&text, &last) || last < first)
				return false;
		}
		add_range(&set, first, last);
		more = *text == ',';
		if (!more && *text)
			return false;
	}
	*ret = set;
	return true;
}

bool cpuset_parse_mask(const char *text, struct cpuset *ret)
{
	struct strv groups = str_split(text, "," BLANKS);
	struct cpuset set = { 0 };

	if (groups.n == 0 || groups.n > (CPUSET_MAX + 1) / 32)
		return false;
	set = widened(set, (groups.n + 1) / 2);
	for (size_t i = 0; i < groups.n; i++) {
		uint64_t bits;

		if (!number_parse_hex(groups.at[groups.n - 1 - i], &bits) || bits > UINT32_MAX)
			return false;
		set.words[i / 2] |= bits << (i % 2 * 32);
	}
	*ret = set;
	return true;
}

const char *cpuset_format(struct cpuset set)
{
	struct buf list = { 0 };

	CPUSET_FOREACH(cpu, set) {
		int first = cpu;

		while (cpuset_has(set, (unsigned)cpu + 1))
			cpu++;
		buf_add(&list, list.length ? "," : "");
		buf_add(&list, cpu > first ? str_fmt("%d-%d", first, cpu) : str_fmt("%d", first));
	}
	return buf_text(&list);
}

bool cpuset_has(struct cpuset set, unsigned cpu)
{
	return word_at(set, cpu / 64) >> (cpu % 64) & 1;
}

unsigned cpuset_count(struct cpuset set)
{
	unsigned count = 0;

	for (size_t i = 0; i < set.n_words; i++)
		count += (unsigned)__builtin_popcountll(set.words[i]);
	return count;
}

int cpuset_next(struct cpuset set, int from)
{
	uint64_t mask = UINT64_MAX << (from % 64);

	for (size_t i = (size_t)from / 64; i < set.n_words; i++, mask = UINT64_MAX)
		if (set.words[i] & mask)
			return (int)i * 64 + __builtin_ctzll(set.words[i] & mask);
	return -1;
}

unsigned cpuset_nth(struct cpuset set, unsigned index)
{
	int cpu = cpuset_next(set, 0);

	while (index--)
		cpu = cpuset_next(set, cpu + 1);
	return (unsigned)cpu;
}

struct cpuset cpuset_and(struct cpuset a, struct cpuset b)
{
	return cpuset_minus(a, cpuset_minus(a, b));
}

struct cpuset cpuset_or(struct cpuset a, struct cpuset b)
{
	struct cpuset result = widened(a, MAX(a.n_words, b.n_words));

	for (size_t i = 0; i < result.n_words; i++)
		result.words[i] |= word_at(b, i);
	return result;
}

struct cpuset cpuset_minus(struct cpuset a, struct cpuset b)
{
	struct cpuset result = widened(a, a.n_words);

	for (size_t i = 0; i < result.n_words; i++)
		result.words[i] &= ~word_at(b, i);
	return result;
}

bool cpuset_within(struct cpuset inner, struct cpuset outer)
{
	return cpuset_is_empty(cpuset_minus(inner, outer));
}

bool cpuset_equal(struct cpuset a, struct cpuset b)
{
	return cpuset_within(a, b) && cpuset_within(b, a);
}
