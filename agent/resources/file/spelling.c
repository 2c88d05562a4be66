/*
 * The kernel parses what is written to it, and prints the result in its own way. Each rule here predicts that output,
 * so that values are compared by what they mean. A value that reads back as anything else has not held.
 */
#include "host/fs/fs.h"
#include "host/system/facts.h"
#include "resources/file/file.h"
#include "resources/file/rules.h"
#include "util/number.h"

#define USER_HZ 100
#define NS_PER_SECOND UINT64_C(1000000000)

struct write {
	struct host *host;
	const char *path;
	const char *value;
	const char *state; /* what the file reads now */
	uint64_t number;   /* the value, for the rules that round */
};

static const char *as_list(const struct write *write)
{
	struct cpuset set;

	return cpuset_parse_list(str_replace_char(write->value, ' ', ','), &set) ? cpuset_format(set) : write->value;
}

/* The kernel pads a mask to its own width. */
static const char *as_mask(const struct write *write)
{
	struct cpuset wanted, held;

	if (cpuset_parse_mask(write->value, &wanted) && cpuset_parse_mask(write->state, &held) &&
	    cpuset_equal(wanted, held))
		return write->state;
	return write->value;
}

static const char *sorted_words(const char *text)
{
	struct strv words = str_split(text, BLANKS);

	strv_sort(words);
	return strv_join(words, " ");
}

static const char *as_set_of_words(const struct write *write)
{
	return streq(sorted_words(write->value), sorted_words(write->state)) ? write->state : write->value;
}

static const char *as_bias(const struct write *write)
{
	return str_or(cpus_bias_number(write->value), write->value);
}

static const char *as_preference(const struct write *write)
{
	return str_or(cpus_preference_name(write->host, write->value), write->value);
}

static const char *as_override(const struct write *write)
{
	return *write->value ? write->value : FILE_UNSET;
}

/* The file reads "Global tclass=106" after a write of 106, and nothing after a write of -1. Further lines are rules. */
const char *file_traffic_class(const char *text)
{
	const char *line = str_trim(str_until(text, "\n"));
	const char *number = str_or(str_after(str_or(str_after(line, "Global "), line), "tclass="), line);

	return number_or(number, UINT64_MAX) <= UINT8_MAX ? number : NO_TRAFFIC_CLASS;
}

static const char *as_traffic_class(const struct write *write)
{
	const char *number = file_traffic_class(write->value);

	return streq(number, NO_TRAFFIC_CLASS) && !str_ends_with(write->value, "-1") ? write->value : number;
}

static uint64_t milliseconds_through_ticks(uint64_t milliseconds, uint64_t hz)
{
	return howmany(roundup(milliseconds * hz, 1000), hz);
}

static uint64_t hundredths_through_ticks(uint64_t hundredths, uint64_t hz)
{
	return hundredths * hz / USER_HZ * ((NS_PER_SECOND + hz / 2) / hz) / (NS_PER_SECOND / USER_HZ);
}

/* A snapshot does not record the kernel's HZ, so there the result for any usual HZ is accepted. */
static const char *through_ticks(const struct write *write, uint64_t (*convert)(uint64_t number, uint64_t hz))
{
	static const uint64_t usual[] = { 100, 250, 300, 1000 };
	unsigned hz = cpus_ticks_per_second(write->host);

	if (hz)
		return number_format(convert(write->number, hz));
	for (size_t i = 0; i < ELEMENTSOF(usual); i++)
		if (convert(write->number, usual[i]) == number_or(write->state, UINT64_MAX))
			return write->state;
	return write->value;
}

static const char *as_milliseconds(const struct write *write)
{
	return through_ticks(write, milliseconds_through_ticks);
}

static const char *as_hundredths(const struct write *write)
{
	return through_ticks(write, hundredths_through_ticks);
}

static const char *as_power_of_two(const struct write *write)
{
	uint64_t power = 1;

	while (power < write->number)
		power *= 2;
	return write->number ? number_format(power) : write->value;
}

static uint64_t page_bytes(struct host *host)
{
	uint64_t bytes = 4096;

	size_parse(str_or(facts_get(host, "page_size"), ""), &bytes, NULL);
	return bytes;
}

static const char *as_kib_in_pages(const struct write *write)
{
	return number_format(write->number - write->number % (page_bytes(write->host) / 1024));
}

static const char *as_size_in_pages(const struct write *write)
{
	uint64_t bytes;

	return size_parse(write->value, &bytes, NULL) ? number_format(bytes - bytes % page_bytes(write->host)) :
							write->value;
}

static const char *as_pages_of_pointers(const struct write *write)
{
	uint64_t per_page = page_bytes(write->host) / sizeof(uint64_t);

	return number_format(roundup(write->number, per_page));
}

/* A driver with a table of frequencies takes the nearest step that keeps within the limit. */
static const char *as_frequency_step(const struct write *write)
{
	const char *table =
		fs_try_line(write->host, str_fmt("%s/scaling_available_frequencies", path_dir(write->path)));
	bool is_ceiling = str_ends_with(write->path, "max_freq");
	uint64_t below = 0, above = UINT64_MAX;

	VEC_EACH(text, str_split(table, BLANKS)) {
		uint64_t step = number_or(text, 0);

		if (step <= write->number)
			below = MAX(below, step);
		if (step >= write->number)
			above = MIN(above, step);
	}
	/* A value outside the table is clamped, and that does not count as rounding. */
	return below == 0 || above == UINT64_MAX ? write->value : number_format(is_ceiling ? below : above);
}

#define TICKS "a whole number of its ticks"
#define PAGES "whole pages"

static const struct rule {
	const char *const *paths;
	const char *(*reads_back)(const struct write *write);
	const char *rounds_to; /* NULL if only the spelling changes */
} rules[] = {
	{ WORDS(NET_DIR "/ipv4/ip_local_reserved_ports", NET_DIR "/ipv6/icmp/ratemask", KERNEL_DIR "/watchdog_cpumask",
		"/sys/*/cpuset.cpus", "/sys/*/cpuset.mems"),
	  as_list },
	{ WORDS(NET_DIR "/core/flow_limit_cpu_bitmap", NET_DIR "/core/rps_default_mask", "/sys/*/[rx]ps_cpus",
		"/sys/*/xps_rxqs", "/sys/*/workqueue/*cpumask"),
	  as_mask },
	{ WORDS(NET_DIR "/ipv4/tcp_allowed_congestion_control"), as_set_of_words },
	{ WORDS(CPU_DIR "/*/energy_perf_bias"), as_bias },
	{ WORDS(POLICY_DIR "/energy_performance_preference"), as_preference },
	{ WORDS("/sys/*/driver_override"), as_override },
	{ WORDS(TRAFFIC_CLASS_FILES), as_traffic_class },
	{ WORDS("/sys/fs/cgroup/*/memory.*max", "/sys/fs/cgroup/*/memory.*high", "/sys/fs/cgroup/*/memory.low",
		"/sys/fs/cgroup/*/memory.min"),
	  as_size_in_pages },
	{ WORDS(NET_DIR "/*/neigh/*_ms", NET_DIR "/*/gc_min_interval_ms", NET_DIR "/ipv4/icmp_ratelimit",
		NET_DIR "/ipv6/icmp/ratelimit", NET_DIR "/ipv4/tcp_invalid_ratelimit",
		NET_DIR "/ipv6/conf/*/mldv?_unsolicited_report_interval", NET_DIR "/rds/reconnect_m??_delay_ms",
		"/sys/*/queue/io_timeout", "/sys/*/queue/iosched/*_expire", "/sys/*/byte_queue_limits/hold_time",
		"/sys/*/byte_queue_limits/stall_thrs"),
	  as_milliseconds, TICKS },
	{ WORDS(NET_DIR "/*/neigh/*/retrans_time", NET_DIR "/*/neigh/*/locktime", NET_DIR "/*/neigh/*_delay"),
	  as_hundredths, TICKS },
	{ WORDS(SYSCTL_DIR "/fs/pipe-max-size", NET_DIR "/core/rps_sock_flow_entries", "/sys/*/rps_flow_cnt"),
	  as_power_of_two, "a power of two" },
	{ WORDS("/sys/*/read_ahead_kb"), as_kib_in_pages, PAGES },
	{ WORDS(NET_DIR "/netfilter/nf_conntrack_buckets", "/sys/module/nf_conntrack/parameters/hashsize"),
	  as_pages_of_pointers, PAGES },
	{ WORDS(POLICY_DIR "/scaling_m??_freq"), as_frequency_step, "one of the driver's steps" },
	{},
};

/* A write of fewer numbers than a sysctl has leaves the rest as they are. */
static const char *with_other_numbers(const struct write *write)
{
	struct strv given = str_split(write->value, BLANKS), held = str_split(write->state, BLANKS);

	if (given.n == 0 || given.n >= held.n || !value_is_numbers(write->state))
		return write->value;
	for (size_t i = given.n; i < held.n; i++)
		VEC_PUSH(given, held.at[i]);
	return strv_join(given, " ");
}

/* Module parameters read as Y and N, and some other switches as true and false, however they were written. */
static const char *as_switch(const struct write *write)
{
	bool is_on = str_in(write->state, WORDS("Y", "true"));
	const char *const *spellings =
		is_on ? WORDS("1", "y", "yes", "on", "true") : WORDS("0", "n", "no", "off", "false");

	if ((is_on || str_in(write->state, WORDS("N", "false"))) && str_in_any_case(write->value, spellings))
		return write->state;
	return write->value;
}

const char *file_reads_back(struct host *host, const struct resource *resource, const char *value, const char *state,
			    const char **ret_note)
{
	struct write write = { host, resource->id, value, state, number_or(value, UINT64_MAX) };
	const struct rule *rule = rules;
	const char *result;

	while (rule->paths && !str_matches(resource->id, rule->paths))
		rule++;
	if (!rule->paths)
		return str_after(resource->id, "/sys/") ? as_switch(&write) : with_other_numbers(&write);
	if (rule->rounds_to && write.number > UINT32_MAX)
		return value;
	result = rule->reads_back(&write);
	if (rule->rounds_to)
		*ret_note = str_fmt("the kernel rounds %s to %s, %s", value, result, rule->rounds_to);
	return result;
}
