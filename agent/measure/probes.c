#include "measure/probes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "host/cpu/binding.h"
#include "host/cpu/cpus.h"
#include "host/system/usage.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/io.h"

/* With less memory than this, a probe would only measure the caches. */
#define LEAST_SIZE (32 * MIB)

#define WAKEUPS 400
/* Longer than a CPU must idle for its deepest state to pay. */
#define IDLE_NS 2000000

#define TOUCH_NS 150000000
#define MAX_TOUCH_PASSES 15

#define MAX_READERS 8
#define CHUNK ((size_t)1 << 20)
#define PLACEMENT_SAMPLES 32

void probe_begin(void)
{
	CLEANUP_CLOSE int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0)
		io_write_all(fd, "1000", 4);
}

void probe_send(int fd, struct probe_result reading, const char *problem)
{
	snprintf(reading.problem, sizeof(reading.problem), "%s", str_or(problem, ""));
	send(fd, &reading, sizeof(reading), MSG_NOSIGNAL);
}

static int compare_samples(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double probe_quantile(double *samples, size_t count, double share)
{
	qsort(samples, count, sizeof(*samples), compare_samples);
	return samples[(size_t)(share * (double)(count - 1))];
}

static char *map_memory(size_t size)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return start == MAP_FAILED ? NULL : start;
}

static bool is_on_node(char *start, size_t size, int node)
{
	unsigned strays = 0;

	for (size_t i = 0; i < PLACEMENT_SAMPLES; i++)
		strays += binding_node_of(start + size / PLACEMENT_SAMPLES * i) != node;
	return strays <= 1;
}

const char *probe_buffer(struct place place, size_t size, void **ret)
{
	char *start = map_memory(size);
	int node = place.node, r;

	if (!start)
		return str_fmt("cannot map memory: %s", errno_text(errno));
	r = node < 0 ? 0 : bind_memory(start, size, (unsigned)node);
	/* Docker forbids that call. Pages then come from the node of the CPU that first touches them. */
	if (r == -EPERM && !cpuset_is_empty(place.cpus)) {
		r = bind_to_cpus(place.cpus);
		node = r < 0 ? node : -1;
	}
	if (r < 0)
		return str_fmt("cannot use the memory of node %d: %s", node,
			       r == -EINVAL ? "the cpuset excludes it" : errno_text(r));
	memset(start, 1, size);
	if (node >= 0 && !is_on_node(start, size, node))
		return str_fmt("node %d is too full: the kernel took the pages from another", node);
	*ret = start;
	return NULL;
}

const char *probe_bind(struct place place)
{
	int r = place.node < 0 ? 0 : bind_to_cpus(place.cpus);

	return r < 0 ? str_fmt("cannot run on node %d: %s", place.node, errno_text(r)) : NULL;
}

void probe_wakeup(int fd, UNUSED const void *task)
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

/* In GB/s, or 0 if there is no memory. A pass that is slow, as under emulation, stops part-way. */
static double touch_once(const struct touch_task *task, int advice)
{
	const size_t size = task->size, huge_page = task->huge_page;
	size_t page = (size_t)sysconf(_SC_PAGESIZE), done = 0;
	char *mapping = map_memory(size + huge_page);
	volatile char *start;
	uint64_t start_ns, spent_ns;

	if (!mapping)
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

void probe_first_touch(int fd, const void *task)
{
	static const int advice[] = { MADV_NORMAL, MADV_NOHUGEPAGE, MADV_HUGEPAGE };
	double rates[ELEMENTSOF(advice)][MAX_TOUCH_PASSES];
	size_t passes = 0;
	struct probe_result reading = { 0 };
	uint64_t end_ns;

	probe_begin();
	/* A hypervisor may have to find pages for the first pass. */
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

struct reader {
	pthread_t thread;
	const char *start;
	size_t chunks;
	uint64_t end_ns, bytes;
};

/* The C library's search is as wide as the CPU allows, and the buffer has no zero to stop it. */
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

void probe_memory_read(int fd, const void *task)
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

struct probe probe_start(void (*serve)(int fd, const void *task), const void *task)
{
	struct probe probe = { 0 };

	probe.fd = child_start(serve, task, &probe.pid);
	return probe;
}

const char *probe_receive(struct probe *probe, uint64_t deadline_ms, struct probe_result *ret)
{
	int r = probe->fd < 0 ? probe->fd : child_receive(probe->fd, deadline_ms, ret, sizeof(*ret));

	if (r == 0)
		return *ret->problem ? str_copy(ret->problem) : NULL;
	/* A late answer must not pass for that to the next question. */
	probe_end(probe);
	probe->fd = r;
	if (r == -ETIMEDOUT)
		return "the probe timed out; see the kernel log, or raise --timeout";
	return r == -EPIPE ? "the probe crashed or was killed" : str_fmt("cannot start the probe: %s", errno_text(r));
}

void probe_end(struct probe *probe)
{
	if (probe->fd < 0)
		return;
	child_abandon(probe->pid);
	close(probe->fd);
	probe->fd = -EPIPE;
}

/* A quarter, since a job beside us may be about to need the rest. */
size_t probe_room(struct host *host, int node, size_t wanted)
{
	const struct node *own = nodes_find(host, node);
	uint64_t spare = UINT64_MAX, in_cgroup = memory_left_in_cgroup(host), room;

	memory_to_spare(host, own ? own->dir : NULL, &spare);
	room = MIN(MIN(spare, in_cgroup) / 4, wanted);
	return room < LEAST_SIZE ? 0 : (size_t)room / MIB * MIB;
}
