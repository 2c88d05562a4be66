/* The probes of the CPUs and the memory: each one's loop, where it runs, and how much it may take. */
#include "measure/measure.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "host/cpu/binding.h"
#include "host/cpu/cpus.h"
#include "host/system/facts.h"
#include "host/system/usage.h"
#include "measure/probes.h"
#include "util/clock.h"

#define WAKEUPS 400
/* The sleep before each wake-up. It is long enough for a CPU to choose its deepest idle state. */
#define IDLE_NS 2000000

#define TOUCH_SIZE (128 * MIB)
#define TOUCH_NS 150000000
#define MAX_TOUCH_PASSES 15

#define MAX_READERS 8
#define CHUNK MIB
/* More than the caches that eight threads can reach. */
#define READ_SIZE (512 * MIB)
/* The time for the reads of all pairs of nodes together, and the most for any one pair. */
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

/* Waits for a probe that sends one reading, and adds its values as the metrics from first to last. */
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

/* Sends the median and the 99th percentile, in microseconds. */
static void probe_wakeup(int fd, UNUSED const void *task)
{
	double late_us[WAKEUPS];

	/* Otherwise the kernel lets each timer slip by up to 50 microseconds. */
	prctl(PR_SET_TIMERSLACK, 1UL);
	for (size_t i = 0; i < WAKEUPS; i++) {
		uint64_t due_ns = clock_now_ns() + IDLE_NS;
		struct timespec due = { (time_t)(due_ns / 1000000000), (long)(due_ns % 1000000000) };

		while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
			;
		late_us[i] = (double)(clock_now_ns() - due_ns) / 1000;
	}
	probe_send(fd,
		   (struct probe_result){
			   { probe_quantile(late_us, WAKEUPS, 0.5), probe_quantile(late_us, WAKEUPS, 0.99) } },
		   NULL);
}

struct touch_task {
	size_t size, huge_page;
};

/* Returns the rate in GB/s, or 0 if no memory can be mapped. A slow pass, as under emulation, stops part-way. */
static double touch_once(const struct touch_task *task, int advice)
{
	const size_t size = task->size, huge_page = task->huge_page;
	size_t page = (size_t)sysconf(_SC_PAGESIZE), done = 0;
	char *mapping = mmap(NULL, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	volatile char *start;
	uint64_t start_ns, spent_ns;

	if (mapping == MAP_FAILED)
		return 0;
	start = mapping + (huge_page - (uintptr_t)mapping % huge_page);
	madvise(mapping, size + huge_page, advice);
	start_ns = clock_now_ns();
	do {
		for (size_t end = done + huge_page; done < end; done += page)
			start[done] = 1;
		spent_ns = clock_now_ns() - start_ns;
	} while (done + huge_page <= size && spent_ns < TOUCH_NS);
	munmap(mapping, size + huge_page);
	return (double)done / (double)spent_ns;
}

/* Sends three rates in GB/s: for a plain mapping, with huge pages refused, and with huge pages asked for. */
static void probe_first_touch(int fd, const void *task)
{
	static const int advice[] = { MADV_NORMAL, MADV_NOHUGEPAGE, MADV_HUGEPAGE };
	double rates[ELEMENTSOF(advice)][MAX_TOUCH_PASSES];
	size_t passes = 0;
	struct probe_result reading = { 0 };
	uint64_t end_ns;

	probe_begin();
	/* The first pass is not counted, since a hypervisor may have to find pages for it. */
	if (touch_once(task, MADV_NORMAL) == 0) {
		probe_send(fd, reading, str_fmt("cannot map memory: %s", errno_text(errno)));
		return;
	}
	end_ns = clock_now_ns() + ELEMENTSOF(advice) * TOUCH_NS;
	do
		for (size_t i = 0; i < ELEMENTSOF(advice); i++)
			rates[i][passes] = touch_once(task, advice[i]);
	while (++passes < MAX_TOUCH_PASSES && clock_now_ns() < end_ns);

	for (size_t i = 0; i < ELEMENTSOF(advice); i++)
		reading.values[i] = probe_quantile(rates[i], passes, 0.5);
	probe_send(fd, reading, NULL);
}

static void measure_first_touch(struct host *host, struct measurement *measurement)
{
	/* With 64K pages, as on Grace, a huge one is 512 MiB. */
	size_t huge_page = MAX(facts_usual_huge_page(host), 2 * MIB);
	struct touch_task task = { probe_room(host, -1, MAX(TOUCH_SIZE, huge_page)), huge_page };

	if (task.size < huge_page)
		VEC_PUSH(measurement->omissions, { "first touch", NO_ROOM });
	else
		measure_alone(host, "first touch", probe_start(probe_first_touch, &task), METRIC_FIRST_TOUCH,
			      METRIC_FIRST_TOUCH_HUGE, measurement);
}

struct read_task {
	struct place memory;
	size_t size;
	struct places readers;
	uint64_t each_ns;
};

struct reader {
	pthread_t thread;
	const char *start;
	size_t chunks;
	uint64_t end_ns, bytes;
};

/* memchr() reads with the widest instructions that the CPU has, and the buffer has no zero to stop it. */
static void *read_until_due(void *argument)
{
	struct reader *reader = argument;
	uint64_t chunks = 0;

	while (!memchr(reader->start + chunks % reader->chunks * CHUNK, 0, CHUNK)) {
		chunks++;
		if (clock_now_ns() >= reader->end_ns)
			break;
	}
	reader->bytes = chunks * CHUNK;
	return NULL;
}

static const char *read_from(struct place place, const char *buffer, const struct read_task *task, double *ret)
{
	size_t count = MAX(MIN(cpuset_count(place.cpus), MAX_READERS), 1), chunks = task->size / CHUNK / count, started;
	const char *problem = probe_bind(place);
	struct reader readers[MAX_READERS];
	uint64_t start_ns = clock_now_ns(), bytes = 0;

	for (started = 0; started < count && !problem; started++) {
		struct reader *reader = &readers[started];
		int r;

		*reader = (struct reader){ .start = buffer + started * chunks * CHUNK,
					   .chunks = chunks,
					   .end_ns = start_ns + task->each_ns };
		r = pthread_create(&reader->thread, NULL, read_until_due, reader);
		if (r) {
			problem = str_fmt("cannot start a thread: %s", errno_text(r));
			break;
		}
	}
	for (size_t i = 0; i < started; i++) {
		pthread_join(readers[i].thread, NULL);
		bytes += readers[i].bytes;
	}
	*ret = (double)bytes / (double)(clock_now_ns() - start_ns);
	return problem;
}

/* Sends one reading for each reader, in GB/s. */
static void probe_memory_read(int fd, const void *task)
{
	const struct read_task *reads = task;
	const char *no_buffer;
	void *buffer = NULL;

	probe_begin();
	no_buffer = probe_buffer(reads->memory, reads->size, &buffer);
	VEC_FOREACH(place, reads->readers) {
		struct probe_result reading = { 0 };
		const char *problem = buffer ? read_from(*place, buffer, reads, &reading.values[0]) : no_buffer;

		probe_send(fd, reading, problem);
	}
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
			/* If the child still runs, it has only met a limit of this process, which is no failure. */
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
