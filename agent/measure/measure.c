/* Decides where each probe runs and how much it may take, and collects the figures. */
#include "measure/measure.h"

#include "host/cpu/binding.h"
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/system/usage.h"
#include "measure/copies.h"
#include "util/clock.h"
#include "util/number.h"

#define HUGE_PAGE_SIZE_PATH "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"
#define TOUCH_SIZE (128 * MIB)
/* More than the caches that eight threads can reach. */
#define READ_SIZE (512 * MIB)
/* For all pairs of nodes together, and for any one. */
#define ALL_READS_NS 1000000000U
#define ONE_READ_NS 150000000U

/* A node without CPUs is left out: on Grace it is a GPU's memory, which a job may be using. */
static struct places find_places(struct host *host)
{
	struct cpuset own = binding_own_cpus();
	struct nodes nodes = nodes_list(host);
	struct places places = { 0 };

	VEC_FOREACH(node, nodes) {
		uint64_t bytes = 1;

		if (nodes.n == 1 || cpuset_is_empty(node->cpus))
			continue;
		meminfo_bytes(host, node->dir, "MemTotal", &bytes);
		VEC_PUSH(places, { (int)node->id, cpuset_and(node->cpus, own), bytes > 0 });
	}
	if (places.n == 0)
		VEC_PUSH(places, { -1, own, true });
	return places;
}

/* For a probe whose one reading has the values of the metrics from first to last. */
static void measure_alone(struct host *host, const char *title, struct probe probe, enum metric first, enum metric last,
			  struct measurement *measurement)
{
	struct probe_result reading = { 0 };
	const char *problem = probe_receive(&probe, clock_now_ms() + host->timeout_ms, &reading);

	probe_end(&probe);
	if (problem)
		VEC_PUSH(measurement->omissions, { title, problem, true });
	for (enum metric metric = first; metric <= last && !problem; metric++)
		measurement_add(measurement, metric, NULL, reading.values[metric - first]);
}

static void measure_first_touch(struct host *host, struct measurement *measurement)
{
	/* With 64K pages, as on Grace, a huge one is 512 MiB. */
	size_t huge_page = MAX(number_or(fs_line(host, HUGE_PAGE_SIZE_PATH), 0), 2 * MIB);
	struct touch_task task = { probe_room(host, -1, MAX(TOUCH_SIZE, huge_page)), huge_page };

	if (task.size < huge_page)
		VEC_PUSH(measurement->omissions, { "first touch", NO_ROOM });
	else
		measure_alone(host, "first touch", probe_start(probe_first_touch, &task), METRIC_FIRST_TOUCH,
			      METRIC_FIRST_TOUCH_HUGE, measurement);
}

static void measure_reads_of(struct host *host, struct read_task task, struct measurement *measurement)
{
	int memory_node = MAX(task.memory.node, 0);
	const char *title = str_fmt("the memory of node %d", memory_node);
	struct probe probe;

	if (task.size == 0) {
		VEC_PUSH(measurement->omissions, { title, NO_ROOM });
		return;
	}
	if (task.size < READ_SIZE)
		VEC_PUSH(measurement->warnings,
			 str_fmt("only %zu MiB of %s could be spared, so caches may flatter its figures",
				 task.size / MIB, title));
	probe = probe_start(probe_memory_read, &task);
	VEC_FOREACH(place, task.readers) {
		struct probe_result reading = { 0 };
		const char *problem = probe_receive(&probe, clock_now_ms() + host->timeout_ms, &reading);
		int cpu_node = MAX(place->node, 0);
		struct figure *figure;

		if (problem) {
			/* A probe that is still there has met a limit of this process, and no fault. */
			VEC_PUSH(measurement->omissions, { title, problem, probe.fd < 0 });
			break;
		}
		figure = measurement_add(measurement, METRIC_MEMORY_READ,
					 str_fmt("node %d from node %d", memory_node, cpu_node), reading.values[0]);
		figure->cpu_node = cpu_node;
		figure->memory_node = memory_node;
	}
	probe_end(&probe);
}

static void measure_reads(struct host *host, struct places places, struct measurement *measurement)
{
	struct read_task task = { .each_ns = MIN(ALL_READS_NS / MAX(places.n * places.n, 1), ONE_READ_NS) };

	VEC_FOREACH(place, places) {
		if (place->node >= 0 && cpuset_is_empty(place->cpus))
			VEC_PUSH(measurement->omissions,
				 { str_fmt("the CPUs of node %d", place->node), "this process may use none of them" });
		else
			VEC_PUSH(task.readers, *place);
	}
	VEC_FOREACH(place, places) {
		if (!place->has_memory)
			continue;
		task.memory = *place;
		task.size = probe_room(host, place->node, READ_SIZE);
		measure_reads_of(host, task, measurement);
	}
}

void measure_host(struct host *host, struct measured_gpus gpus, struct measurement *measurement)
{
	struct places places = find_places(host);

	measure_alone(host, "wake-up", probe_start(probe_wakeup, NULL), METRIC_WAKEUP_MEDIAN, METRIC_WAKEUP_P99,
		      measurement);
	measure_first_touch(host, measurement);
	measure_reads(host, places, measurement);
	measure_copies(host, gpus, places, measurement);
	if (host->fault)
		VEC_PUSH(measurement->omissions, { "the host's layout", host_take_fault(host), true });
}
