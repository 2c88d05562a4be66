#include "inventory/fleet.h"
#include "inventory/inventory_format.h"
#include "inventory/redact.h"

#define TOLERANCE 50 /* values that follow the size of memory may differ by one part in this many */
/*
 * No kernel derives a limit below this from the size of memory, so a smaller value was chosen, and must match exactly.
 */
#define LEAST_DERIVED 1000
/* The memory that the kernel itself takes. It may land on a different node at each boot. */
#define KERNEL_MIB 64

/* The properties that follow the size of memory, which twins do not quite share. */
static const char *const sized_by_memory[] = {
	"*memory in MiB",
	"sysctl.fs.file-max",
	"sysctl.fs.*.max_user_watches",
	"sysctl.fs.*.max_user_marks",
	"sysctl.kernel.threads-max",
	"sysctl.net.*_mem",
	"sysctl.user.max_*_namespaces",
	"sysctl.user.max_*_watches",
	"sysctl.user.max_*_marks",
	"sysctl.vm.min_free_kbytes",
	"sysctl.vm.*_reserve_kbytes",
	NULL,
};

struct reading {
	const char *target, *value; /* the target is "" if the property has just one value */
};

/* A span is a range of hosts that were added one after the other, by their numbers within the product. */
struct span {
	size_t first, end;
};

/* A variant is one set of values for all the targets of a property, with the hosts that have it. */
struct variant {
	json_t *value; /* NULL for hosts that lack the property */
	VEC(struct span) hosts;
	size_t n_hosts;
	VEC(struct reading) readings; /* filled in only when the variant is compared */
};

struct property {
	const char *name;
	VEC(struct variant *) variants;
	struct map by_text;
	struct variant *latest, none;
	size_t n_accounted; /* the hosts so far that have it, lack it or could not read it */
	bool is_optional;
};

struct product {
	const char *name;
	struct strv hosts;
	VEC(struct property *) properties;
	struct map by_name;
};

static void add_hosts(struct variant *variant, size_t first, size_t end)
{
	if (variant->hosts.n > 0 && variant->hosts.at[variant->hosts.n - 1].end == first)
		variant->hosts.at[variant->hosts.n - 1].end = end;
	else if (first < end)
		VEC_PUSH(variant->hosts, { first, end });
	variant->n_hosts += end - first;
}

/*
 * Finds the property for the product's latest host, and records that the hosts added since it was last seen lack it.
 * Returns NULL if the latest host has already named the property.
 */
static struct property *meet_property(struct product *product, const char *name)
{
	struct property *property = map_get(&product->by_name, name);

	if (!property) {
		property = NEW_FROM(struct property, str_copy(name));
		map_set(&product->by_name, property->name, property);
		VEC_PUSH(product->properties, property);
	}
	if (property->n_accounted == product->hosts.n)
		return NULL;
	add_hosts(&property->none, property->n_accounted, product->hosts.n - 1);
	property->n_accounted = product->hosts.n;
	return property;
}

static struct variant *variant_of(struct fleet *fleet, struct property *property, json_t *value)
{
	struct variant *variant;

	if (property->latest && json_equal(property->latest->value, value))
		return property->latest;
	variant = MAP_ENSURE(&property->by_text, json_format(value, JSON_COMPACT | JSON_ENCODE_ANY),
			     (struct variant){ value });
	if (variant->n_hosts == 0) {
		json_array_append(fleet->kept, value);
		VEC_PUSH(property->variants, variant);
	}
	return variant;
}

void fleet_add(struct fleet *fleet, const char *host, const char *product_name, json_t *inventory)
{
	struct product *product = MAP_ENSURE(&fleet->by_product, product_name, (struct product){ product_name });
	const char *name;
	json_t *value;

	if (!fleet->kept)
		fleet->kept = json_array();
	if (product->hosts.n == 0)
		VEC_PUSH(fleet->products, product);
	VEC_PUSH(product->hosts, host);
	VEC_PUSH(fleet->hosts, host);
	/* Unknown properties come first, so that any part of them that was read is ignored below. */
	VEC_EACH(property, json_get_list(inventory, "unknown"))
		meet_property(product, property);
	for (enum presence presence = ALWAYS_THERE; presence <= IF_PRESENT; presence++) {
		json_object_foreach(json_object_get(inventory, inventory_sections[presence]), name, value) {
			struct property *property = meet_property(product, name);

			if (!property)
				continue;
			property->is_optional = presence == IF_PRESENT;
			property->latest = variant_of(fleet, property, value);
			add_hosts(property->latest, product->hosts.n - 1, product->hosts.n);
		}
	}
}

static bool values_are_close(const char *name, const char *a, const char *b)
{
	if (!a || !b)
		return false;
	while (*a && *b) {
		char *after_a, *after_b;
		uint64_t x = strtoull(a, &after_a, 10), y = strtoull(b, &after_b, 10);
		uint64_t slack = MIN(x, y) < LEAST_DERIVED ? 0 : MAX(x, y) / TOLERANCE;

		if (str_ends_with(name, " in MiB") && MIN(x, y) > 0)
			slack = MAX(slack, KERNEL_MIB);
		if (after_a == a || after_b == b || MAX(x, y) - MIN(x, y) > slack)
			return false;
		a = after_a;
		b = after_b;
	}
	return !*a && !*b;
}

/* A side is the variants that have the same value for one target. */
struct side {
	const char *value, *target;
	VEC(const struct variant *) variants;
	size_t n_hosts;
};

VEC_NAMED(sides, struct side *);

static int compare_sides(const void *a, const void *b)
{
	const struct side *left = *(struct side *const *)a, *right = *(struct side *const *)b;

	return left->n_hosts != right->n_hosts ? COMPARE(right->n_hosts, left->n_hosts) :
						 strcmp(str_or(left->value, ""), str_or(right->value, ""));
}

/*
 * Returns the sides on one target of the model, largest first. Twins in a cloud have their devices at different
 * addresses, so targets are matched by position if the variants have equally many, and otherwise by name.
 */
static struct sides sides_on(const struct property *property, const struct variant *model, size_t index)
{
	bool is_approximate = str_matches(property->name, sized_by_memory);
	struct map by_value = { 0 };
	struct sides sides = { 0 };

	VEC_EACH(variant, property->variants) {
		struct reading reading = model->readings.at[index];
		struct side *side;

		if (variant->readings.n == model->readings.n)
			reading = variant->readings.at[index];
		else
			reading.value = json_string_value(json_object_get(variant->value, reading.target));
		/*
		 * Skip a variant that only lacks this target: another property has the count of devices, and shows the
		 * difference.
		 */
		if (!reading.value && variant->value)
			continue;
		/* Inventories of version 1 have unmasked credentials. */
		reading.value = redact_value(property->name, reading.value);
		side = map_get(&by_value, str_or(reading.value, "\n"));
		for (size_t i = 0; is_approximate && !side && i < sides.n; i++)
			if (values_are_close(property->name, sides.at[i]->value, reading.value))
				side = sides.at[i];
		if (!side) {
			side = NEW_FROM(struct side, reading.value, reading.target);
			map_set(&by_value, str_or(reading.value, "\n"), side);
			VEC_PUSH(sides, side);
		}
		VEC_PUSH(side->variants, variant);
		side->n_hosts += variant->n_hosts;
	}
	VEC_SORT(sides, compare_sides);
	return sides;
}

struct search {
	const struct product *product;
	struct splits splits;
	struct map by_key;
};

static struct camp camp_of(const struct product *product, const struct side *side)
{
	struct camp camp = { side->value };

	VEC_EACH(variant, side->variants)
		VEC_FOREACH(span, variant->hosts)
			for (size_t host = span->first; host < span->end; host++)
				VEC_PUSH(camp.hosts, product->hosts.at[host]);
	return camp;
}

/* Records a minority or, if there is no usual side, every side. */
static void add_split(struct search *search, const struct property *property, const char *target,
		      const struct side *usual, struct sides sides)
{
	struct buf key = { 0 };
	struct split *split;

	buf_fmt(&key, "%p %s", (const void *)property, usual ? str_or(usual->value, "") : "\n");
	VEC_EACH(side, sides) {
		buf_fmt(&key, "\n%s\n", str_or(side->value, ""));
		VEC_EACH(variant, side->variants)
			buf_fmt(&key, " %p", (const void *)variant);
	}
	split = MAP_ENSURE(&search->by_key, key.text, ((struct split){ search->product->name, property->name }));
	if (split->camps.n == 0) {
		split->has_majority = usual;
		split->usual = usual ? usual->value : NULL;
		split->n_usual = usual ? usual->n_hosts : 0;
		VEC_EACH(side, sides)
			VEC_PUSH(split->camps, camp_of(search->product, side));
		VEC_PUSH(search->splits, split);
	}
	if (*target)
		VEC_PUSH(split->targets, target);
}

static void search_property(struct search *search, struct property *property)
{
	struct variant *model = NULL;
	const char *target;
	json_t *value;

	add_hosts(&property->none, property->n_accounted, search->product->hosts.n);
	if (property->none.n_hosts > 0 && !property->is_optional)
		VEC_PUSH(property->variants, &property->none);
	if (property->variants.n < 2)
		return;
	VEC_EACH(variant, property->variants) {
		if (json_is_string(variant->value))
			VEC_PUSH(variant->readings, { "", json_string_value(variant->value) });
		json_object_foreach(variant->value, target, value)
			VEC_PUSH(variant->readings, { target, json_string_value(value) });
		if (!variant->value)
			continue;
		if (!model || variant->n_hosts > model->n_hosts ||
		    (variant->n_hosts == model->n_hosts && variant->readings.n > model->readings.n))
			model = variant;
	}
	for (size_t index = 0; model && index < model->readings.n; index++) {
		struct sides sides = sides_on(property, model, index);
		size_t n_hosts = 0;

		VEC_EACH(side, sides)
			n_hosts += side->n_hosts;
		if (sides.n > 1 && 2 * sides.at[0]->n_hosts <= n_hosts)
			add_split(search, property, model->readings.at[index].target, NULL, sides);
		else
			for (size_t i = 1; i < sides.n; i++)
				add_split(search, property, sides.at[i]->target, sides.at[0],
					  (struct sides){ &sides.at[i], 1 });
	}
}

struct splits fleet_splits(const struct fleet *fleet)
{
	struct search search = { 0 };

	VEC_EACH(product, fleet->products) {
		search.product = product;
		VEC_EACH(property, product->properties)
			search_property(&search, property);
	}
	return search.splits;
}

struct strv fleet_loners(const struct fleet *fleet)
{
	struct strv hosts = { 0 };

	VEC_EACH(product, fleet->products)
		if (product->hosts.n == 1)
			VEC_PUSH(hosts, product->hosts.at[0]);
	return hosts;
}
