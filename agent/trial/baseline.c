#include "trial/baseline.h"

#include "host/system/irqbalance.h"

int baseline_check(struct host *host, struct baseline *baseline, const char **ret_change, struct error *error)
{
	struct request request = { .only = baseline->settings, .purpose = PURPOSE_TRIAL };
	struct outcome plan = { .command = COMMAND_PLAN };

	*ret_change = NULL;
	host_forget(host);
	if (engine_plan(host, baseline->profile, &request, &plan, error) < 0)
		return -1;
	VEC_FOREACH(item, plan.items) {
		const char *key = str_fmt("%s\n%s", item->setting, str_or(item->target, ""));
		const char *before = map_get(&baseline->found, key);

		/* Where irqbalance runs, IRQs that move are how the host was found. */
		if (!item->found || !strv_contains(baseline->settings, item->setting) ||
		    (str_ends_with(item->setting, ".irq_affinity") && irqbalance_pid(host)))
			continue;
		if (!baseline->is_taken)
			map_set(&baseline->found, key, (void *)item->found);
		else if (before && !streq(before, item->found) && !*ret_change)
			*ret_change = str_fmt("something else changed %s%s", item_title(item),
					      item->secret ? "" : str_fmt(" from %s to %s", before, item->found));
	}
	baseline->is_taken = true;
	return 0;
}
