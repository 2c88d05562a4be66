#include "trial/baseline.h"

#include "host/system/irqbalance.h"

static int read_settings(struct host *host, const struct baseline *baseline, struct outcome *ret, struct error *error)
{
	struct request request = { .only = baseline->settings, .purpose = PURPOSE_TRIAL };

	*ret = (struct outcome){ .command = COMMAND_PLAN };
	host_forget(host);
	return baseline->settings.n ? engine_plan(host, baseline->profile, &request, ret, error) : 0;
}

static const char *key_of(const struct item *item)
{
	return str_fmt("%s\n%s", item->setting, str_or(item->target, ""));
}

int baseline_take(struct host *host, const struct profile *profile, struct strv settings, struct baseline *ret,
		  struct error *error)
{
	struct outcome plan;

	*ret = (struct baseline){ profile };
	/* Where irqbalance runs, IRQs that move are how the host was found. */
	VEC_EACH(setting, settings)
		if (!str_ends_with(setting, ".irq_affinity") || !irqbalance_pid(host))
			VEC_PUSH(ret->settings, setting);
	if (read_settings(host, ret, &plan, error) < 0)
		return -1;
	VEC_FOREACH(item, plan.items)
		if (item->found && strv_contains(ret->settings, item->setting))
			map_set(&ret->found, key_of(item), (void *)item->found);
	return 0;
}

int baseline_compare(struct host *host, const struct baseline *baseline, const char **ret_change, struct error *error)
{
	struct outcome plan;

	*ret_change = NULL;
	if (read_settings(host, baseline, &plan, error) < 0)
		return -1;
	VEC_FOREACH(item, plan.items) {
		const char *before = map_get(&baseline->found, key_of(item));

		if (!before || !item->found || streq(before, item->found))
			continue;
		*ret_change = str_fmt("something else changed %s%s", item_title(item),
				      item->secret ? "" : str_fmt(" from %s to %s", before, item->found));
		break;
	}
	return 0;
}
