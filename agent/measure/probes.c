#include "measure/probes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "host/cpu/binding.h"
#include "host/cpu/cpus.h"
#include "host/system/usage.h"
#include "util/child.h"
#include "util/io.h"

/* With less memory than this, a probe would only measure the caches. */
#define LEAST_SIZE (32 * MIB)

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

static bool is_on_node(char *start, size_t size, int node)
{
	unsigned strays = 0;

	for (size_t i = 0; i < PLACEMENT_SAMPLES; i++)
		strays += binding_node_of(start + size / PLACEMENT_SAMPLES * i) != node;
	return strays <= 1;
}

const char *probe_buffer(struct place place, size_t size, void **ret)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int node = place.node, r;

	if (start == MAP_FAILED)
		return str_fmt("cannot map memory: %s", errno_text(errno));
	r = node < 0 ? 0 : bind_memory(start, size, (unsigned)node);
	/* Docker forbids mbind(). Pages then come from the node of the CPU that first touches them. */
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
	/* End the child, so that a late answer cannot be taken for the answer to the next question. */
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

/* A probe takes at most a quarter of the spare memory, since a job on the host may be about to need the rest. */
size_t probe_room(struct host *host, int node, size_t wanted)
{
	const struct node *own = nodes_find(host, node);
	uint64_t spare = UINT64_MAX, in_cgroup = memory_left_in_cgroup(host), room;

	memory_to_spare(host, own ? own->dir : NULL, &spare);
	room = MIN(MIN(spare, in_cgroup) / 4, wanted);
	return room < LEAST_SIZE ? 0 : (size_t)room / MIB * MIB;
}
