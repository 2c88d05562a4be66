#include "host/job/sample.h"

#include "host/fs/fs.h"
#include "util/clock.h"

#define SAMPLE_MS 1000
#define LEAST_ACTIVITY_NS 1000000

struct thread {
	pid_t pid;
	const char *id;
	uint64_t ran_ns, waited_ns;
};

/* One rank, between the two readings. */
struct watch {
	struct rank *rank;
	VEC(struct thread) threads;
	uint64_t began_ns;
	struct processes members; /* as they were at the start */
};

/* Ranks share cgroups, so these maps see to it that each cgroup is read once. */
struct watched_cgroups {
	struct map quotas, limits;
};

/* "RAN WAITED TIMESLICES". A kernel that does not count has no such file, or only zeroes in it. */
static bool read_thread(struct host *host, struct thread *thread)
{
	const char *text = process_file(host, thread->pid, str_fmt("task/%s/schedstat", thread->id));
	char *rest;

	if (!text)
		return false;
	thread->ran_ns = strtoull(text, &rest, 10);
	thread->waited_ns = strtoull(rest, NULL, 10);
	return true;
}

static void begin_members(struct host *host, struct watch *watch)
{
	VEC_EACH(member, watch->rank->members) {
		struct process *now = process_read(host, member->pid);

		if (now)
			VEC_PUSH(watch->members, now);
	}
}

static void begin_cpus(struct host *host, struct watch *watch, struct watched_cgroups *cgroups)
{
	struct rank *rank = watch->rank;
	bool is_counted = false;

	VEC_EACH(member, rank->members) {
		VEC_EACH(id, process_threads(host, member->pid)) {
			struct thread thread = { member->pid, id };

			if (read_thread(host, &thread))
				VEC_PUSH(watch->threads, thread);
			is_counted |= thread.ran_ns > 0;
		}
	}
	if (!is_counted)
		host_note_fault(host, "this kernel does not count the time that a thread waits for a CPU");
	VEC_FOREACH(cgroup, cgroups_of(host, rank->process->pid, "cpu")) {
		struct quota_sample *quota = map_get(&cgroups->quotas, cgroup->dir);
		struct cpu_quota before;

		if (!quota && cgroup_cpu_quota(host, cgroup, &before))
			map_set(&cgroups->quotas, cgroup->dir,
				quota = NEW_FROM(struct quota_sample, *cgroup, before, before));
		if (quota)
			VEC_PUSH(rank->sample->quotas, quota);
	}
}

static void begin_memory(struct host *host, struct watch *watch, struct watched_cgroups *cgroups)
{
	struct rank *rank = watch->rank;

	VEC_FOREACH(cgroup, cgroups_of(host, rank->process->pid, "memory")) {
		struct limit_sample *limit = map_get(&cgroups->limits, cgroup->dir);
		struct memory_limit before;

		if (!limit && cgroup_memory_limit(host, cgroup, &before))
			map_set(&cgroups->limits, cgroup->dir,
				limit = NEW_FROM(struct limit_sample, *cgroup, before, before));
		if (limit)
			VEC_PUSH(rank->sample->limits, limit);
	}
}

static uint64_t rise(uint64_t before, uint64_t after)
{
	return after > before ? after - before : 0;
}

static void add_load(struct rank_sample *sample, struct load added)
{
	VEC_FOREACH(load, sample->loads) {
		if (cpuset_equal(load->cpus, added.cpus)) {
			load->ran_ns += added.ran_ns;
			load->waited_ns += added.waited_ns;
			return;
		}
	}
	VEC_PUSH(sample->loads, added);
}

static void end_members(struct host *host, const struct watch *watch)
{
	struct rank_sample *sample = watch->rank->sample;

	VEC_EACH(before, watch->members) {
		const struct process *after = process_read(host, before->pid);

		sample->major_faults += after ? rise(before->major_faults, after->major_faults) : 0;
		sample->reaped_ns += after ? rise(before->reaped_ns, after->reaped_ns) : 0;
	}
}

static void end_cpus(struct host *host, const struct watch *watch, struct map *done)
{
	struct rank_sample *sample = watch->rank->sample;

	sample->length_ns = clock_now_ns() - watch->began_ns;
	VEC_FOREACH(before, watch->threads) {
		struct thread after = *before;
		struct load load = { 0 };

		if (!read_thread(host, &after))
			continue;
		load.ran_ns = rise(before->ran_ns, after.ran_ns);
		load.waited_ns = rise(before->waited_ns, after.waited_ns);
		if (load.ran_ns + load.waited_ns >= LEAST_ACTIVITY_NS &&
		    process_cpus(host, before->pid, before->id, &load.cpus))
			add_load(sample, load);
	}
	VEC_EACH(quota, sample->quotas)
		if (map_add(done, str_fmt("cpu %s", quota->cgroup.dir)))
			cgroup_cpu_quota(host, &quota->cgroup, &quota->after);
}

static void end_memory(struct host *host, const struct watch *watch, struct map *done)
{
	struct rank *rank = watch->rank;

	VEC_EACH(limit, rank->sample->limits)
		if (map_add(done, str_fmt("memory %s", limit->cgroup.dir)))
			cgroup_memory_limit(host, &limit->cgroup, &limit->after);
}

static void take_sample(struct host *host, const struct jobs *jobs)
{
	uint64_t end_ms = clock_now_ms() + SAMPLE_MS;
	struct watched_cgroups cgroups = { 0 };
	VEC(struct watch) watches = { 0 };
	struct map done = { 0 };

	VEC_EACH(job, jobs->list)
		VEC_EACH(rank, job->ranks)
			VEC_PUSH(watches, { rank });
	VEC_FOREACH(watch, watches) {
		struct rank_sample *sample = watch->rank->sample = NEW(struct rank_sample);
		const char *members_fault;

		watch->began_ns = clock_now_ns();
		begin_members(host, watch);
		members_fault = host->fault;
		begin_cpus(host, watch, &cgroups);
		sample->cpu_fault = host_take_fault(host);
		begin_memory(host, watch, &cgroups);
		sample->memory_fault = str_or(host_take_fault(host), members_fault);
	}
	/* Even if the first reading was slow, let the job run for most of a second without us competing with it. */
	clock_sleep_ms((unsigned)MAX(clock_ms_until(end_ms), SAMPLE_MS * 3 / 4));
	VEC_FOREACH(watch, watches) {
		struct rank_sample *sample = watch->rank->sample;

		end_members(host, watch);
		sample->memory_fault = str_or(sample->memory_fault, host->fault);
		end_cpus(host, watch, &done);
		sample->cpu_fault = str_or(sample->cpu_fault, host_take_fault(host));
		end_memory(host, watch, &done);
		sample->memory_fault = str_or(sample->memory_fault, host_take_fault(host));
	}
}

const struct rank_sample *sample_of(struct host *host, const struct rank *rank)
{
	if (!rank->sample)
		take_sample(host, jobs_of(host));
	return rank->sample;
}
