#include "convert/survey.h"

#include "host/cpus.h"
#include "host/fs.h"
#include "host/nvidia.h"
#include "host/selector.h"
#include "profile/writer.h"
#include "util/number.h"

static const struct survey host_wide[] = {
	{ WORDS("cpu", "governor"), SURVEY_FOUND, WORDS("performance") },
	{ WORDS("cpu", "energy_preference"), SURVEY_FOUND, WORDS("performance") },
	{ WORDS("cpu", "boost"), SURVEY_FOUND, WORDS("true") },
	{ WORDS("cpu", "max_idle_latency_us"), SURVEY_IDLE, WORDS("0") },
	{ WORDS("memory", "thp"), SURVEY_FOUND, WORDS("always") },
	{ WORDS("memory", "thp_defrag"), SURVEY_FOUND, WORDS("always") },
	{ WORDS("memory", "numa_balancing"), SURVEY_FOUND, WORDS("false") },
	{ WORDS("memory", "max_map_count"), SURVEY_FLOOR, WORDS("1") },
	{ WORDS("pcie", "aspm_policy"), SURVEY_FOUND, WORDS("default") },
	{ WORDS("limits", "memlock"), SURVEY_FOUND, WORDS("0") },
	{ WORDS("limits", "nofile"), SURVEY_FLOOR, WORDS("64") },
	{ WORDS("limits", "stack"), SURVEY_FOUND, WORDS("1M") },
	{ WORDS("limits", "remove_ipc"), SURVEY_FOUND, WORDS("false") },
	{ WORDS("nvidia", "driver_version"), SURVEY_FLOOR, WORDS("1") },
	{ WORDS("nvidia", "gpudirect_rdma"), SURVEY_FOUND, WORDS("true") },
	{ WORDS("nvidia", "profiling"), SURVEY_FOUND, WORDS("admin") },
};

/* In these the path is only the last key. */
static const struct survey per_device[] = {
	{ WORDS("count"), SURVEY_FOUND, WORDS("0") },
	{ WORDS("irq_affinity"), SURVEY_PASSING, WORDS("spread", "local") },
	{ WORDS("aspm"), SURVEY_PASSING, WORDS("'off'") },
	/* It may be off only for want of an IOMMU, and writing it would weaken a twin that has one. */
	{ WORDS("acs_redirect"), SURVEY_PASSING, WORDS("'off'"), "enforce: false" },
	{ WORDS("max_read_request"), SURVEY_FOUND, WORDS("4096") },
	{ WORDS("link_width"), SURVEY_PASSING, WORDS("max") },
	{ WORDS("link_speed"), SURVEY_PASSING, WORDS("max") },
};

static const struct survey per_gpu[] = {
	{ WORDS("persistence"), SURVEY_FOUND, WORDS("true") }, { WORDS("power_limit_w"), SURVEY_FOUND, WORDS("1") },
	{ WORDS("ecc"), SURVEY_FOUND, WORDS("true") },         { WORDS("mig"), SURVEY_FOUND, WORDS("false") },
	{ WORDS("nvlinks"), SURVEY_FOUND, WORDS("0") },
};

static const struct survey per_service[] = {
	{ WORDS("memlock"), SURVEY_FOUND, WORDS("0") },
	{ WORDS("nofile"), SURVEY_FLOOR, WORDS("64") },
	{ WORDS("stack"), SURVEY_FOUND, WORDS("1M") },
};

static const struct survey per_page_size = { WORDS(NULL), SURVEY_SUM, WORDS("0") };

static void add_under(struct surveys *surveys, const char *const *above, const struct survey *rows, size_t n_rows)
{
	for (size_t i = 0; i < n_rows; i++) {
		struct strv path = strv_from(above);
		struct survey survey = rows[i];

		FOREACH_WORD(key, survey.path)
			VEC_PUSH(path, key);
		survey.path = strv_words(path);
		VEC_PUSH(*surveys, survey);
	}
}

struct surveys surveys_for(struct host *host)
{
	struct strv pools = fs_glob(host, NODE_DIR "/node*/hugepages/hugepages-*kB"), sizes = { 0 };
	struct surveys surveys = { 0 };

	add_under(&surveys, NULL, host_wide, ELEMENTSOF(host_wide));
	if (pools.n == 0)
		pools = fs_glob(host, "/sys/kernel/mm/hugepages/hugepages-*kB");
	VEC_EACH(pool, pools)
		strv_add_once(&sizes, size_format(strtoull(strrchr(pool, '-') + 1, NULL, 10) * 1024));
	VEC_EACH(size, sizes)
		add_under(&surveys, WORDS("memory", "hugepages", size), &per_page_size, 1);

	FOREACH_WORD(selector, WORDS("gpu", "nvswitch", "nvme", "nic", "rdma"))
		if (selector_find(host, selector).n > 0)
			add_under(&surveys, WORDS("devices", selector), per_device, ELEMENTSOF(per_device));
	if (nvidia_driver_version(host))
		add_under(&surveys, WORDS("devices", "gpu"), per_gpu, ELEMENTSOF(per_gpu));
	FOREACH_WORD(service, WORDS("slurmd", "containerd", "docker", "kubelet"))
		add_under(&surveys, WORDS("services", service), per_service, ELEMENTSOF(per_service));
	return surveys;
}

const char *survey_setting(const struct survey *survey)
{
	return strv_join(strv_from(survey->path), ".");
}

/* A floor goes by the soft half of a limit, and by the lowest of the targets. */
static const char *common_found(const struct outcome *look, bool floor)
{
	const char *common = NULL;

	VEC_FOREACH(item, look->items) {
		const char *found = floor && item->found ? str_until(item->found, " ") : item->found;

		if (item->status == STATUS_SKIPPED || (!item->enforced && str_after(item->target, "login ")))
			continue;
		if (!found || streq(found, "unset") || (common && !floor && !streq(common, found)))
			return NULL;
		if (!common || number_or(found, UNLIMITED) < number_or(common, UNLIMITED))
			common = found;
	}
	return common;
}

static const char *sum_found(const struct outcome *look)
{
	uint64_t sum = 0;

	VEC_FOREACH(item, look->items)
		sum += number_or(item->found, 0);
	return number_format(sum);
}

static const char *idle_ceiling(struct host *host)
{
	struct strv states = fs_glob(host, CPU_DIR "/cpu[0-9]*/cpuidle/state[0-9]*");
	bool any_disabled = false;
	uint64_t slowest = 0;

	VEC_EACH(dir, states) {
		uint64_t latency = number_or(fs_attribute(host, dir, "latency"), 0);

		if (streq(fs_attribute(host, dir, "disable"), "1"))
			any_disabled = true;
		else
			slowest = MAX(slowest, latency);
	}
	return any_disabled ? number_format(slowest) : NULL;
}

const char *survey_value(struct host *host, const struct survey *survey, struct outcome *ret_look)
{
	const char *found;

	*ret_look = draft_try(host, survey->path, survey->values[0]);
	if (outcome_count(ret_look, STATUS_SKIPPED) == ret_look->items.n || outcome_count(ret_look, STATUS_UNKNOWN))
		return NULL;
	if (survey->way == SURVEY_SUM)
		return sum_found(ret_look);
	if (survey->way == SURVEY_IDLE)
		return idle_ceiling(host);
	if (survey->way == SURVEY_PASSING) {
		FOREACH_WORD(value, survey->values) {
			struct outcome trial =
				value == survey->values[0] ? *ret_look : draft_try(host, survey->path, value);

			if (outcome_passes(&trial))
				return value;
		}
		return NULL;
	}
	found = common_found(ret_look, survey->way == SURVEY_FLOOR);
	return found ? yaml_string(found) : NULL;
}
