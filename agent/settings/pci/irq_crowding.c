/*
 * The test for crowding is lenient and the remedy is exact, so that vectors which have just been spread are far from
 * being crowded again. irqbalance goes by load, and on real hosts leaves up to three times a fair share on a CPU. So a
 * CPU is crowded only with four times its share, and the remedy leaves it one share.
 *
 * A vector that moves gets one CPU. A wider mask would not do: x86 leaves a vector where it is while its mask allows
 * that, and some interrupt controllers always take a mask's first CPU.
 */
#include "settings/pci/irq_crowding.h"
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"

/* The CPUs that the kernel has picked from the mask, or the whole mask if it has yet to pick. */
static struct cpuset effective_cpus(struct host *host, unsigned irq, struct cpuset mask)
{
	const char *path = str_fmt("%s/effective_affinity_list", irq_dir(irq));
	struct cpuset cpus = { 0 };

	if (!cpuset_parse_list(str_or(fs_line(host, path), ""), &cpus))
		host_note_fault(host, "%s does not hold a CPU list", path);
	/* A move may wait for the next interrupt, and until then the effective CPUs lie outside the mask. */
	if (cpuset_is_empty(cpus) || !cpuset_within(cpus, mask))
		return mask;
	/* x86 parks a vector on the first CPU while it has no handler, as when its interface is down. */
	if (cpuset_next(cpus, 0) == cpuset_next(cpus_online(host), 0) &&
	    streq(fs_line(host, str_fmt("/sys/kernel/irq/%u/actions", irq)), ""))
		return mask;
	return cpus;
}

void seating_add(struct host *host, struct seating *seating, struct resource irq, const char *mask,
		 struct cpuset allowed)
{
	const struct irq_place *place = irq.data;
	struct cpuset cpus = { 0 };

	if (!mask)
		return;
	if (!cpuset_parse_list(mask, &cpus) || !cpuset_within(cpus, allowed))
		cpus = (struct cpuset){ 0 };
	else if (cpuset_count(cpus) > 1)
		cpus = effective_cpus(host, place->number, cpus);
	VEC_PUSH(seating->seats, { irq, cpus, -1, -1 });
}

/*
 * Counts one more vector on the emptiest of the CPUs, and returns that CPU. A tie goes to the highest CPU under "below"
 * or, if there is none, to the highest of all.
 */
static int take_emptiest(unsigned *loads, struct cpuset cpus, int below)
{
	int best = -1;

	CPUSET_FOREACH(cpu, cpus)
		if (best < 0 || loads[cpu] < loads[best] ||
		    (loads[cpu] == loads[best] && (cpu < below || best >= below)))
			best = cpu;
	loads[best]++;
	return best;
}

/* Returns how many vectors each CPU has. A vector that may be on several CPUs counts on the emptiest of them. */
static unsigned *count_loads(struct seating *seating, struct cpuset cpus)
{
	size_t n_words = cpus.n_words;
	unsigned *loads;

	VEC_FOREACH(seat, seating->seats)
		n_words = MAX(n_words, seat->cpus.n_words);
	loads = NEW_ARRAY(unsigned, n_words * 64);
	VEC_FOREACH(seat, seating->seats)
		if (cpuset_count(seat->cpus) == 1)
			seat->cpu = take_emptiest(loads, seat->cpus, 0);
	VEC_FOREACH(seat, seating->seats)
		if (cpuset_count(seat->cpus) > 1)
			seat->cpu = take_emptiest(loads, seat->cpus, 0);
	return loads;
}

void seating_plan(struct seating *seating, struct cpuset cpus, unsigned start)
{
	unsigned total = (unsigned)seating->seats.n, count = cpuset_count(cpus), share = (total + count - 1) / count;
	/*
	 * With four CPUs or fewer, four shares are all the vectors or more. So the limit is at most halfway from one
	 * share to all.
	 */
	unsigned most = MAX(FEW_VECTORS, MIN(4 * share - 1, (share + total) / 2));
	unsigned *loads = count_loads(seating, cpus);
	/* Drivers fill their CPUs from the first upwards, so the moved vectors fill them downwards. */
	int below = (int)cpuset_nth(cpus, start);
	struct cpuset roomy;

	VEC_FOREACH(seat, seating->seats)
		if (seat->cpu >= 0 && loads[seat->cpu] > most) {
			cpuset_add(&seating->crowded, (unsigned)seat->cpu);
			seating->n_crowded++;
		}
	roomy = cpuset_minus(cpus, seating->crowded);
	if (cpuset_is_empty(roomy))
		return;
	VEC_FOREACH(seat, seating->seats) {
		bool leaves =
			seat->cpu >= 0 && cpuset_has(seating->crowded, (unsigned)seat->cpu) && loads[seat->cpu] > share;

		if (leaves)
			loads[seat->cpu]--;
		if (leaves || seat->cpu < 0)
			seat->destination = take_emptiest(loads, roomy, below);
	}
}
