/*
 * Times copies between pinned memory and each GPU. Each GPU has a child process. Starting CUDA is slow, so all the
 * children start it at once. They then copy one after the other, since GPUs may share a PCIe switch.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "host/cpu/cpus.h"
#include "host/gpu/cuda.h"
#include "host/pci/link.h"
#include "measure/measure.h"
#include "measure/probes.h"
#include "util/child.h"
#include "util/clock.h"

/* Large enough that the cost of starting a copy is below 1%. */
#define COPY_SIZE ((size_t)64 << 20)
#define SMALL_COPY_SIZE 8
#define COPYING_NS 30000000
#define LETTING_GO_MS 2000
#define MAX_SAMPLES 1000
/*
 * A GPU below this share of its best twin's speed is flagged. A link at half its width or speed gives 50%, and healthy
 * twins differ by a few per cent.
 */
#define FAR_BELOW 0.75

/* A side is a node whose memory a GPU's copies use: the nearest to the GPU, or the farthest. */
struct side {
	struct place place;
	const char *name; /* as in struct figure */
};

struct copier {
	const struct measured_gpu *gpu;
	VEC(struct side) sides;
	struct probe probe;
	const char *problem;
};

VEC_NAMED(copiers, struct copier);

/*
 * Finds the median time of one copy, and returns why it could not, or NULL. The first copy is not counted, since an
 * idle GPU has to bring its link up to speed.
 */
static const char *time_copies(void *buffer, size_t size, bool to_gpu, double *ret_ns)
{
	const char *problem = cuda_copy(buffer, size, to_gpu);
	uint64_t before_ns = clock_now_ns(), end_ns = before_ns + COPYING_NS;
	double samples[MAX_SAMPLES];
	size_t count = 0;

	while (!problem && count < MAX_SAMPLES && (count < 3 || before_ns < end_ns)) {
		uint64_t after_ns;

		problem = cuda_copy(buffer, size, to_gpu);
		after_ns = clock_now_ns();
		samples[count++] = (double)(after_ns - before_ns);
		before_ns = after_ns;
	}
	if (!problem)
		*ret_ns = probe_quantile(samples, count, 0.5);
	return problem;
}

static const char *time_side(void *buffer, struct probe_result *ret)
{
	double to_ns = 1, from_ns = 1, small_ns = 0;
	const char *problem = cuda_pin(buffer, COPY_SIZE);

	if (!problem)
		problem = time_copies(buffer, COPY_SIZE, true, &to_ns);
	if (!problem)
		problem = time_copies(buffer, COPY_SIZE, false, &from_ns);
	if (!problem)
		problem = time_copies(buffer, SMALL_COPY_SIZE, false, &small_ns);
	*ret = (struct probe_result){ { COPY_SIZE / to_ns, COPY_SIZE / from_ns, small_ns / 1000 } };
	return problem ? problem : cuda_unpin(buffer);
}

static const char *copy_from(struct place place, struct probe_result *ret)
{
	/* Only the memory must be on that node; a process that has no CPU there copies from where it is. */
	const char *problem = cpuset_is_empty(place.cpus) ? NULL : probe_bind(place);
	void *buffer = NULL;

	if (!problem)
		problem = probe_buffer(place, COPY_SIZE, &buffer);
	if (problem)
		return problem;
	problem = time_side(buffer, ret);
	munmap(buffer, COPY_SIZE);
	return problem;
}

/* Runs in the child. Says when CUDA is ready, and then measures one side each time that the parent says to go. */
static void serve(int fd, const void *task)
{
	const struct copier *copier = task;
	struct probe_result reading = { 0 };
	char go;

	probe_begin();
	probe_send(fd, reading, cuda_open(copier->gpu->device->name, copier->gpu->uuid, COPY_SIZE));
	VEC_FOREACH(side, copier->sides) {
		const char *problem;

		if (recv(fd, &go, 1, 0) != 1)
			return;
		problem = copy_from(side->place, &reading);
		probe_send(fd, reading, problem);
	}
	recv(fd, &go, 1, 0); /* wait until end_copiers() kills this child */
}

static struct places with_memory(struct places all)
{
	struct places places = { 0 };

	VEC_FOREACH(place, all)
		if (place->has_memory)
			VEC_PUSH(places, *place);
	return places.n ? places : all;
}

static void find_sides(struct host *host, struct places places, struct copier *copier)
{
	const struct node *own = nodes_find(host, pci_node(host, copier->gpu->device));
	const struct place *nearest = places.at, *farthest = places.at + places.n - 1;
	uint64_t least = UINT64_MAX, most = 0;

	for (size_t i = 0; own && places.n > 1 && i < places.n; i++) {
		uint64_t distance = nodes_distance(host, own, nodes_find(host, places.at[i].node));

		if (distance < least)
			nearest = &places.at[i];
		if (distance >= most)
			farthest = &places.at[i];
		least = MIN(least, distance);
		most = MAX(most, distance);
	}
	VEC_PUSH(copier->sides, { *nearest, own || places.n == 1 ? "near" : NULL });
	if (farthest != nearest)
		VEC_PUSH(copier->sides, { *farthest, own && most > least ? "far" : NULL });
}

static void add_figures(struct host *host, const struct copier *copier, const struct side *side, const char *target,
			const struct probe_result *reading, struct measurement *measurement)
{
	double rate = link_rate(host, copier->gpu->device);

	for (enum metric metric = METRIC_COPY_TO_GPU; metric <= METRIC_ROUND_TRIP; metric++) {
		struct figure *figure =
			measurement_add(measurement, metric, target, reading->values[metric - METRIC_COPY_TO_GPU]);

		figure->gpu = (int)copier->gpu->index;
		figure->gpu_model = pci_device_id(host, copier->gpu->device);
		figure->memory_node = MAX(side->place.node, 0);
		figure->side = side->name;
		/* A copy that is faster than the PCIe link has gone over Grace's NVLink-C2C instead. */
		if (metric != METRIC_ROUND_TRIP && figure->value <= rate)
			figure->link_share = figure->value / rate;
	}
}

static void take_turn(struct host *host, struct copier *copier, struct measurement *measurement)
{
	VEC_FOREACH(side, copier->sides) {
		const char *target = str_fmt("GPU%u %s", copier->gpu->index,
					     str_or(side->name, str_fmt("node %d", side->place.node)));
		struct probe_result reading = { 0 };
		const char *problem;

		send(copier->probe.fd, "", 1, MSG_NOSIGNAL);
		problem = probe_receive(&copier->probe, clock_now_ms() + host->timeout_ms, &reading);
		if (problem)
			VEC_PUSH(measurement->omissions,
				 { target, problem, copier->probe.fd < 0 || str_after(problem, "CUDA") });
		else
			add_figures(host, copier, side, target, &reading, measurement);
		if (copier->probe.fd < 0)
			return;
	}
}

static bool are_twins(const struct figure *a, const struct figure *b)
{
	return a->metric == b->metric && a->gpu_model == b->gpu_model && streq(a->side, b->side) &&
	       (a->side || a->memory_node == b->memory_node);
}

/* Each GPU is compared with its best twin, so that it is flagged even if half the GPUs are behind one bad switch. */
static void flag_slow_gpus(struct measurement *measurement)
{
	VEC_FOREACH(figure, measurement->figures) {
		const struct figure *best = figure;

		if ((figure->metric != METRIC_COPY_TO_GPU && figure->metric != METRIC_COPY_FROM_GPU) ||
		    streq(figure->side, "far"))
			continue;
		VEC_FOREACH(other, measurement->figures)
			if (other->value > best->value && are_twins(figure, other))
				best = other;
		figure->is_below_twins = figure->value < FAR_BELOW * best->value;
		if (figure->is_below_twins)
			VEC_PUSH(measurement->warnings,
				 str_fmt("copies %s GPU%d run at %.0f%% of the speed of its twin GPU%d; check its link "
					 "with `hosttune verify gpu-health`",
					 figure->metric == METRIC_COPY_TO_GPU ? "to" : "from", figure->gpu,
					 100 * figure->value / best->value, best->gpu));
	}
}

/* Waits until the driver has let go of each child. The next measurement would otherwise mistake a child for a job. */
static void end_copiers(struct copiers copiers)
{
	uint64_t deadline_ms = clock_now_ms() + LETTING_GO_MS;

	VEC_FOREACH(copier, copiers)
		if (copier->probe.fd >= 0)
			kill(copier->probe.pid, SIGKILL);
	VEC_FOREACH(copier, copiers) {
		if (copier->probe.fd >= 0)
			child_await(copier->probe.pid, deadline_ms);
		closep(&copier->probe.fd);
	}
}

void measure_copies(struct host *host, struct measured_gpus gpus, struct places places, struct measurement *measurement)
{
	uint64_t deadline_ms = clock_now_ms() + host->timeout_ms;
	struct copiers copiers = { 0 };

	/* Each child's CUDA takes about as much of the host's memory as its buffer does. */
	if (gpus.n > 0 && probe_room(host, -1, COPY_SIZE * gpus.n) < COPY_SIZE * gpus.n) {
		VEC_PUSH(measurement->omissions, { "the GPUs", NO_ROOM });
		return;
	}
	VEC_FOREACH(gpu, gpus) {
		struct copier copier = { gpu };

		find_sides(host, with_memory(places), &copier);
		copier.probe = probe_start(serve, &copier);
		VEC_PUSH(copiers, copier);
	}
	VEC_FOREACH(copier, copiers)
		copier->problem = probe_receive(&copier->probe, deadline_ms, &(struct probe_result){ 0 });

	VEC_FOREACH(copier, copiers) {
		if (copier->problem)
			VEC_PUSH(measurement->omissions,
				 { str_fmt("GPU%u", copier->gpu->index), copier->problem,
				   copier->gpu->is_named || !streq(copier->problem, CUDA_NO_LIBRARY) });
		else
			take_turn(host, copier, measurement);
	}
	/* End the children only now: the driver's cleanup after one GPU would slow the next one's copies. */
	end_copiers(copiers);
	flag_slow_gpus(measurement);
}
