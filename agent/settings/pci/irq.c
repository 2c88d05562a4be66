/* devices.SELECTOR.irq_affinity, which chooses the CPUs that handle each of a device's interrupt vectors. */
#include "resources/irq.h"
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/system/irqbalance.h"
#include "settings/pci/devices.h"
#include "settings/pci/irq_crowding.h"
#include "util/number.h"

/* A placement is one acceptable mask for a vector. Each of the entry's values gives one. */
struct placement {
	struct cpuset cpus;
	const char *text;
	bool any_part;    /* any mask within the CPUs will do, and not only the whole set */
	const char *best; /* a mask to try before text, or NULL */
	const char *why;  /* what is wrong, if the mask alone does not show that; or NULL */
};

VEC_NAMED(placements, struct placement);

/* A device's home is its nearest usable CPUs, with the index among them at which its first vector goes. */
struct home {
	struct placement local;
	unsigned count, start;
};

static const char *parse_cpu_list(UNUSED const struct entry *entry, const char *text, UNUSED const char **ret_cause)
{
	struct cpuset cpus;

	return cpuset_parse_list(text, &cpus) && !cpuset_is_empty(cpus) ? cpuset_format(cpus) : NULL;
}

static const struct value_type type_cpu_list = { "cpu-list", "a CPU list such as 0-7,16", parse_cpu_list,
						 .list = LIST_JOINED_BY_COMMAS };

static void judge_affinity(UNUSED struct host *host, const struct claim *claim, struct finding *finding)
{
	const struct placements *placements = claim->data;
	struct cpuset mask = { 0 };

	/* Both are spelled as cpuset_format() spells them, and most masks are the whole of the first placement. */
	if (*finding->state && streq(finding->state, placements->at[0].text))
		return;
	cpuset_parse_list(finding->state, &mask);
	VEC_FOREACH(placement, *placements)
		if (placement->any_part ? !cpuset_is_empty(mask) && cpuset_within(mask, placement->cpus) :
					  cpuset_equal(mask, placement->cpus))
			return;
	finding->verdict = VERDICT_DIFFERS;
	VEC_FOREACH(placement, *placements) {
		if (placement->best)
			VEC_PUSH(finding->fixes, placement->best);
		strv_add_once(&finding->fixes, placement->text);
		finding->message = str_or(finding->message, placement->why);
	}
}

/* Devices that share CPUs start at evenly spaced points among them, so that their vectors interleave. */
static struct home *find_homes(struct host *host, struct pci_list devices)
{
	struct home *homes = NEW_ARRAY(struct home, devices.n);
	struct cpuset usable = cpus_usable(host);
	struct map sharers = { 0 }; /* how many devices have each set of CPUs */

	for (size_t i = 0; i < devices.n; i++) {
		struct host_part part = host_part_begin(host, devices.at[i]->name);
		struct cpuset cpus = pci_nearest_cpus(host, devices.at[i], usable);
		const char *text = host_part_end(&part) ? cpuset_format(cpus) : "";
		unsigned *count = MAP_ENSURE(&sharers, text, 0U);

		homes[i] = (struct home){ { cpus, text, true }, cpuset_count(cpus), (*count)++ };
	}
	for (size_t i = 0; i < devices.n; i++)
		homes[i].start = homes[i].start * homes[i].count / *(unsigned *)map_get(&sharers, homes[i].local.text);
	return homes;
}

static struct seating seat_vectors(struct host *host, struct pci_device *device, struct irq_vectors vectors,
				   const struct home *home, struct cpuset allowed)
{
	struct seating seating = { 0 };

	/* A read would take the host's earlier fault for its own, so none is made while there is one. */
	if (vectors.n <= FEW_VECTORS || home->count == 0 || host->fault)
		return seating;
	VEC_FOREACH(vector, vectors) {
		struct resource irq = irq_resource(device, *vector);

		HOST_PART(host, irq.id)
			seating_add(host, &seating, irq, host->fault ? NULL : irq_read_ahead(host, &irq).state,
				    allowed);
	}
	if (seating.seats.n > FEW_VECTORS)
		seating_plan(&seating, home->local.cpus, home->start);
	return seating;
}

/* Returns the placement that "local" asks of a vector. The seat may be NULL. */
static struct placement place_locally(const struct home *home, const struct seating *seating, const struct seat *seat)
{
	struct placement placement = home->local;

	if (!seat || seat->destination < 0)
		return placement;
	placement.best = number_format((unsigned)seat->destination);
	if (seat->cpu < 0)
		return placement;
	placement.cpus = cpuset_minus(placement.cpus, seating->crowded);
	placement.text = cpuset_format(placement.cpus);
	placement.why =
		str_fmt("%u of the device's %zu vectors are crowded on CPU%s %s", seating->n_crowded, seating->seats.n,
			cpuset_count(seating->crowded) > 1 ? "s" : "", cpuset_format(seating->crowded));
	return placement;
}

/* Returns the placement that "spread", or a list of CPUs, asks of a vector. */
static struct placement place_exactly(const char *policy, const struct home *home, struct irq_vector vector)
{
	struct placement placement = { .text = policy };
	unsigned index = vector.index == IRQ_LEGACY ? 0 : (unsigned)vector.index;

	if (streq(policy, "spread")) {
		cpuset_add(&placement.cpus, cpuset_nth(home->local.cpus, (home->start + index) % MAX(home->count, 1)));
		placement.text = cpuset_format(placement.cpus);
	} else {
		cpuset_parse_list(policy, &placement.cpus);
	}
	return placement;
}

static void judge_ban(struct host *host, const struct claim *claim, struct finding *finding)
{
	const struct irq_place *place = claim->data;
	const struct pci_device *device = pci_find(host, place->device);
	struct strv names;

	if (streq(finding->state, "banned"))
		return;
	names = fs_list(host, irq_dir(place->number));
	VEC_PUSH(names, str_or(device ? pci_driver(host, device) : NULL, ""));
	if (irqbalance_passes_over(host, place->number, names)) {
		finding->found = "banned";
		finding->message = "by its own --banmod or policy script";
		return;
	}
	finding->verdict = VERDICT_DIFFERS;
	VEC_PUSH(finding->fixes, "banned");
}

/* Claims that a running irqbalance leave the IRQ alone, since it would otherwise change the mask again. */
static void claim_ban(struct expansion *expansion, struct pci_device *device, const struct resource *irq)
{
	const struct irq_place *place = irq->data;
	struct claim *claim;

	/* A read would take the host's earlier fault for its own, so none is made while there is one. */
	if (!irqbalance_pid(expansion->host) || expansion->host->fault ||
	    irq_read_ahead(expansion->host, irq).verdict == VERDICT_SKIPPED)
		return;
	claim = claim_on_device(expansion, irq_ban_resource(expansion->host, place->number), device);
	claim->target = str_fmt("%s in irqbalance", irq->id);
	claim->noun = resource_noun(&claim->resource);
	claim->constraint = constraint_exact("banned");
	claim->want = "banned";
	claim->judge = judge_ban;
	claim->data = place;
}

static void claim_vector(struct expansion *expansion, struct pci_device *device, const struct home *home,
			 struct irq_vector vector, struct resource resource, const struct seating *seating,
			 const struct seat *seat)
{
	struct claim *claim = claim_on_device(expansion, resource, device);
	struct placements *placements = NEW(struct placements);

	claim->constraint = (struct constraint){ 0 };
	VEC_EACH(policy, expansion->entry->constraint.one_of) {
		VEC_PUSH(*placements, streq(policy, "local") ? place_locally(home, seating, seat) :
							       place_exactly(policy, home, vector));
		VEC_PUSH(claim->constraint.one_of, placements->at[placements->n - 1].text);
	}
	claim->want = constraint_describe(&claim->constraint, NULL);
	claim->target = resource.id;
	claim->noun = resource_noun(&resource);
	claim->is_cpu_list = true;
	claim->optional = true;
	claim->judge = judge_affinity;
	claim->data = placements;
	claim_ban(expansion, device, &resource);
}

static void claim_vectors(struct expansion *expansion, struct pci_device *device, const struct home *home,
			  struct irq_vectors vectors)
{
	struct seating seating = { 0 };
	struct map seats = { 0 };

	if (strv_contains(expansion->entry->constraint.one_of, "local"))
		seating = seat_vectors(expansion->host, device, vectors, home, home->local.cpus);
	VEC_FOREACH(seat, seating.seats)
		map_set(&seats, seat->irq.id, seat);
	VEC_FOREACH(vector, vectors) {
		struct resource irq = irq_resource(device, *vector);
		const struct seat *seat = map_get(&seats, irq.id);

		HOST_PART(expansion->host, irq.id)
			if (irq_has_index(expansion->host, *vector))
				claim_vector(expansion, device, home, *vector, seat ? seat->irq : irq, &seating, seat);
	}
}

/* A vector whose folder cannot be read counts as in use, and later gets an unknown item of its own. */
static bool any_in_use(struct host *host, struct irq_vectors vectors)
{
	VEC_FOREACH(vector, vectors)
		if (!fs_is_absent(fs_stat(host, irq_dir(vector->number), NULL)))
			return true;
	return false;
}

static void expand_device(struct expansion *expansion, struct pci_device *device, const struct home *home)
{
	struct strv policies = expansion->entry->constraint.one_of;
	struct irq_vectors vectors = irq_vectors(expansion->host, device, strv_contains(policies, "spread"));
	struct finding finding = finding_unknown("no CPU is online and not isolated");

	if (!any_in_use(expansion->host, vectors)) {
		finding = finding_skipped(REASON_ABSENT, "no interrupts in use");
		if (pci_is_gpu(expansion->host, device))
			finding.message =
				str_also(finding.message, "an NVIDIA GPU has them only while it is open or persistent");
	} else if (home->count > 0 || !(strv_contains(policies, "local") || strv_contains(policies, "spread"))) {
		claim_vectors(expansion, device, home, vectors);
		return;
	}
	claim_on_device(expansion, finding_resource(finding), device);
}

static void expand_affinity(struct expansion *expansion)
{
	struct pci_list devices = devices_won(expansion);
	const struct home *homes = find_homes(expansion->host, devices);

	for (size_t i = 0; i < devices.n; i++)
		HOST_PART(expansion->host, devices.at[i]->name)
			expand_device(expansion, devices.at[i], &homes[i]);
}

/*
 * Returns "crowded" if a device's vectors are crowded on any CPUs, local or not; otherwise NULL. That lets diff tell
 * such a host from a twin whose vectors are spread well, though not locally.
 */
static const char *find_crowding(struct host *host, const struct entry *subject)
{
	struct pci_list devices = selector_find(host, subject->name);
	const struct home *homes = find_homes(host, devices);

	for (size_t i = 0; i < devices.n; i++) {
		struct irq_vectors vectors = irq_vectors(host, devices.at[i], false);

		if (seat_vectors(host, devices.at[i], vectors, &homes[i], cpus_online(host)).n_crowded > 0)
			return "crowded";
	}
	return NULL;
}

const struct setting irq_settings[] = {
	{
		DEVICE_KEY("irq_affinity"), .key.type = &type_cpu_list, .key.choices = WORDS("local", "spread"),
		.key.help =
			"The CPUs that handle the device's interrupts. local: any that are beside the device, online "
			"and not isolated; an IRQ that is already among them is not rewritten, unless the device's "
			"vectors are crowded there. A CPU is crowded if it has more than eight of them, and either "
			"four times an even share or nearly all. Apply then spreads them. spread: one such CPU "
			"for each vector, evenly. A list is exact. Vectors that the kernel manages and shared legacy "
			"lines are skipped as immovable. A running irqbalance is told to leave the others alone.",
		.key.risk = "A short list can overload those CPUs, or run out of interrupt vectors.",
		.phase = PHASE_IRQS, .expand = expand_affinity, IF_UNSET(SLOWS), .late = true,
		SURVEY(PASSING, "spread", "local"), .survey.names = devices_present, .survey.otherwise = find_crowding,
		.survey.as_a_whole = true, /* which CPU has which IRQ differs from boot to boot */
	},
	{},
};
