"""The checks of the profile `job`, on the shapes that users of GPU clusters have reported."""

import shutil

import pytest

from gpus import add_driver, addresses, live
from hosttree import NODE, gpu_server
from jobs import Processes
from machines import complete

FIRST, SECOND, ALL = "0-3,8-11", "4-7,12-15", "0-15"
STEP = "/system.slice/slurmstepd.scope/job_4711/step_0/user/task_0"
DOCKER = f"/system.slice/docker-{'a' * 64}.scope"
POD = f"/kubepods/pod{'e' * 32}/{'a' * 64}"
GIB = 1 << 30


def processes(tmp_path, version=2):
    host = gpu_server(tmp_path / "host", cpus=16, gpu_vectors=1, nic_vectors=1)
    return Processes(complete(add_driver(host)), version)


@pytest.fixture
def ps(tmp_path):
    return processes(tmp_path)


@pytest.fixture(params=[1, 2])
def any_ps(tmp_path, request):
    return processes(tmp_path, request.param)


def test_a_job_that_is_started_rightly_draws_nothing(ps):
    for gpu in range(8):
        ps.add(gpu=gpu, cgroup=STEP, threads=[(1, 0.02), (0.5, 0.1), (0, 0)])
    result = live(ps.host, "doctor", "--job", 4711)
    assert (result.code, result.out.splitlines()[:3]) == (0, ["gpu17: job 4711 with 8 ranks", "", "Nothing is wrong."])
    rows = [line.split() for line in live(ps.host, "doctor", "--job", 4711, "-v").out.splitlines()
            if line.startswith("job ")]
    assert [row[4:] for row in rows[3:5]] == [["3", FIRST, "100M:", "100%", "on", "node", "0", "7%", "mlx5_3"],
                                              ["4", SECOND, "100M:", "100%", "on", "node", "1", "7%", "mlx5_4"]]


def test_ranks_that_are_all_bound_to_the_first_socket(ps):
    for gpu in range(8):
        ps.add(gpu=gpu, cgroup=STEP, cpus=FIRST, nodes={0: 500}, environment=f"SLURM_LOCALID={gpu}")
    assert live(ps.host, "doctor", "--job", 4711).out.count("->") == 1  # though their memory is there too
    item = ps.verify("cpu_locality", code=1).item()
    assert (item["target"], item["impact"], item["remedy"]) == ("job 4711", "slows", "relaunch")
    assert item["message"].startswith(f"job 4711: each rank on GPUs 4-7 (4 of 8) is bound to CPUs {FIRST}, but its GPU")
    assert "hosttune exec --gpu local-rank" in item["message"]


@pytest.mark.parametrize("environment, words", [("LOCAL_RANK={} TORCHELASTIC_RUN_ID=x", "torchrun ... --no-python"),
                                                ("SLURM_LOCALID=0", "bind itself")])
def test_the_way_to_bind_suits_the_launcher(ps, environment, words):
    for gpu in 0, 1:
        ps.add(gpu=gpu, cgroup=STEP, cpus=SECOND, environment=environment.format(gpu))
    assert words in ps.verify("cpu_locality", code=1).item()["message"]


def test_one_process_needs_a_cpu_beside_each_of_its_gpus(ps):
    ps.list_on(7, ps.add(gpu=0))
    assert f"is beside CPUs {SECOND}" in ps.verify("cpu_locality", code=1).item()["message"]


def test_remote_memory_is_advice_for_an_unbound_rank_unless_a_cpuset_forces_it(ps):
    unbound, forced = (ps.add(gpu=0, cpus=ALL, nodes={1: 500}, Mems_allowed_list=nodes) for nodes in ("0-1", "1"))
    ps.verify("memory_locality", "--pid", unbound, code=0).item(impact="advice")
    assert "cpuset.mems" in ps.verify("memory_locality", "--pid", forced, code=1).item()["message"]


def test_a_rank_that_has_set_its_title_has_the_variables_of_the_program_that_started_it(ps):
    starters = [ps.add(name, environment="NCCL_NET=Socket") for name in ("vllm", "bash")]
    ranks = [ps.add("VLLM::Worker", starter, gpu=0) for starter in starters]
    for rank in ranks:
        ps.host.write(f"proc/{rank}/environ", bytes(1732))
    assert ps.verify("nccl", "--pid", ranks[0], code=1).item()["found"] == "NCCL_NET=Socket"
    assert "SPT_NOENV" in ps.verify("nccl", "--pid", ranks[1], code=4).item()["message"]


def test_a_cpuset_without_a_cpu_beside_one_gpu(any_ps):
    name = "cpuset_cpus.effective" if any_ps.version == 2 else "cpuset_effective_cpus"
    for cgroup, cpus in ("/system.slice", ALL), (DOCKER, "0-3"), (f"{DOCKER}/inner", "0-3"):
        any_ps.limit("cpuset", cgroup, **{name: cpus})
    _, far = (any_ps.add(gpu=gpu, cgroup=f"{DOCKER}/inner", cpus="0-3") for gpu in (0, 6))
    message = any_ps.verify("cpu_locality", code=1).item()["message"]
    assert f"the rank on GPU 6 (PID {far})" in message and f"cpuset {DOCKER}, which has only 0-3" in message
    assert "--cpuset-cpus=0-7,12-15" in message


def test_unbound_is_advice_and_so_is_the_next_node_of_the_same_socket(ps):
    pid = ps.add(gpu=0, cpus=ALL)
    assert ps.verify("cpu_locality", code=0).item(status="drift")["impact"] == "advice"
    ps.list_on(7, pid)
    ps.verify("cpu_locality", code=0).item(status="ok")
    other = ps.add(gpu=0, cpus=SECOND, nodes={1: 500})
    ps.host.fill(NODE, **{"node0/distance": "10 12", "node1/distance": "12 10"})
    assert ps.verify("cpu_locality", "--pid", other, code=0).item(status="drift")["impact"] == "advice"
    ps.verify("memory_locality", "--pid", other, code=0)


def test_a_gpu_without_a_node_is_not_judged(ps):
    ps.add(gpu=0, cpus=SECOND)
    ps.host.write(f"{ps.host.paths[addresses(ps.host)[0]]}/numa_node", -1)
    assert ps.verify("cpu_locality").statuses() == {"skipped"}


def test_only_a_ranks_own_memory_counts(ps):
    pid = ps.add(gpu=4, nodes={0: 900, 1: 100})
    assert "has 90% of its 0.98G of memory on node 0, far from its GPU on node 1" in \
        ps.verify("memory_locality", code=1).item()["message"]
    ps.host.fill(f"{NODE}/node2", cpulist="", distance="80 80 10")  # a GPU's memory, as on Grace
    ps.host.write(f"proc/{pid}/numa_maps", "\n".join(f"7f00 {line} kernelpagesize_kB=4" for line in [
        "default file=/dev/zero\\040(deleted) dirty=900000 N0=900000", "default file=/dev/nvidiactl N0=900000",
        "default file=/dev/shm/nccl-x\\040N1=5 N0=900000", "default anon=900000 N2=900000",
        "interleave:0-1 anon=60000 N0=30000 N1=30000", "default heap anon=256 N1=256"]))
    assert ps.verify("memory_locality", code=0).json["ranks"][0]["memory_bytes"] == {"0": 30000 << 12, "1": 30256 << 12}


def test_a_large_process_is_never_walked(ps):
    """No such process lives, so the kernel refuses the sample. The guest has one that does."""
    pid = ps.add(gpu=4, nodes={0: 10240}, VmPTE="20480 kB")
    ps.host.write(f"proc/{pid}/maps", "7f0000000000-7f0280000000 rw-p 00000000 00:00 0")
    assert "cannot ask where the memory" in ps.verify("memory_locality", code=4).item()["message"]


@pytest.mark.parametrize("words, ranks", [
    ("86% of the time, since about 7 busy threads share CPU 0; drop what binds it so narrowly, such as OMP_PROC_BIND",
     [[(1, 0, "1-3")] * 3 + [(0.14, 0.86, "0")] * 7]),
    ("since it shares CPU 1 with 1 other rank", [[(0.5, 0.5, "1")], [(0.5, 0.5, "1")], [(1, 0, "2")]]),
    ("since other processes keep CPUs 0-3,8-11 busy", [[(0.4, 0.6)] * 2]),
    (f"about 24 busy threads share CPUs {FIRST}; run fewer", [[(0.33, 0.67)] * 24])])
def test_the_cause_of_a_wait_is_named(ps, words, ranks):
    launcher = ps.add("torchrun")
    for gpu, (main, *workers) in enumerate(ranks):
        rank = ps.add(parent=launcher, gpu=gpu, threads=[main])
        for worker in workers:
            ps.add("pt_data_worker", rank, threads=[worker])
    assert words in ps.verify("cpu_supply", code=1).item()["message"]


@pytest.mark.parametrize("busy, periods", [(1, 10), (1, 1), (1, 4), (0, 10)])
def test_a_quota_on_a_parent_cgroup(any_ps, busy, periods):
    time = "throttled_usec {}000" if any_ps.version == 2 else "throttled_time {}000000"
    quota = dict(cpu_max="600000 100000") if any_ps.version == 2 else \
        dict(cpu_cfs_quota_us=600000, cpu_cfs_period_us=100000)
    any_ps.limit("cpu", POD.rsplit("/", 1)[0], **quota, cpu_stat=(
        f"nr_periods 900\nnr_throttled 800\n{time.format(90000)}",
        f"nr_periods 910\nnr_throttled {800 + periods}\n{time.format(90000 + 40 * periods)}"))
    any_ps.limit("cpu", POD, cpu_max="max 100000", cpu_cfs_quota_us=-1)
    any_ps.add(gpu=0, cgroup=POD, threads=[(0.75 * busy, 0.05 * busy)] * 8)
    item = any_ps.verify("cpu_supply", code=int(busy and periods == 10)).item()
    if item["status"] == "drift":
        assert f"a quota of 6 CPUs on the cgroup /kubepods/pod{'e' * 32}, which was throttled for 0." in item["message"]
        assert "resources.limits.cpu" in item["message"]


def test_workers_that_end_within_the_sample_leave_their_waits_unknown(ps):
    pid = ps.add(gpu=0, threads=[(0.05, 0.1)])
    ps.host.write(f"proc/{pid}/stat.later", ps.host.read(f"proc/{pid}/stat").replace(" 0 0 20 ", " 60 30 20 "))
    assert "ended during the sample" in ps.verify("cpu_supply", code=4).item()["message"]


def test_a_kernel_that_does_not_count_and_a_cgroup_out_of_sight_are_unknown(ps):
    pid, outside = ps.add(gpu=0), ps.add(gpu=1, cgroup="/../other.scope")
    (ps.host / f"proc/{pid}/task/{pid}/schedstat").unlink()
    result = ps.verify("cpu_supply", code=4)
    assert "does not count" in result.item(target=f"python (PID {pid})", status="unknown")["message"]
    assert "cannot be seen" in result.item(target=f"python (PID {outside})", status="unknown")["message"]


@pytest.mark.parametrize("held, hits, kills, impact", [
    (7.9, 50, 0, "slows"), (2, 50, 0, None), (7.9, 0, 0, None), (2, 0, 2, "breaks")])
def test_a_limit_is_a_fault_unless_page_cache_fills_it(any_ps, held, hits, kills, impact):
    job = STEP.split("/step")[0]
    if any_ps.version == 2:
        any_ps.limit("memory", job, memory_max=8 * GIB, memory_high="max",
                     memory_stat=f"anon {int(held * GIB)}\nfile 9",
                     memory_events=tuple(f"high 0\nmax {70 + n}\noom {kills}\noom_kill {kills}" for n in (0, hits)))
    else:
        any_ps.limit("memory", job, memory_limit_in_bytes=8 * GIB, memory_stat=f"rss 1\ntotal_rss {int(held * GIB)}",
                     memory_oom_control=f"oom_kill_disable 0\noom_kill {kills}",
                     **{"memory_memsw.failcnt": (70, 70 + hits)})
    any_ps.limit("memory", "/system.slice", memory_max=900 * GIB, memory_events="oom 5\noom_kill 5")  # of earlier jobs
    if held == 2 and hits:  # in an earlier step
        any_ps.limit("memory", job, memory_events="oom 1\noom_kill 1", memory_oom_control="oom_kill 1")
    any_ps.limit("memory", f"{job}/step_0", memory_events=f"oom_kill {kills}", memory_oom_control=f"oom_kill {kills}")
    any_ps.add(gpu=0, cgroup=STEP)
    item = any_ps.verify("memory_supply").item()
    assert item["impact"] == impact
    assert not impact or (f"8G on the cgroup {job}" in item["message"] and "--mem" in item["message"])


@pytest.mark.parametrize("faults, impact", [(7, "advice"), (900, "slows")])
def test_swap_slows_a_job_that_reads_it_back(ps, faults, impact):
    pid = ps.add(gpu=0, VmSwap="51200 kB")
    ps.host.write(f"proc/{pid}/stat.later", ps.host.read(f"proc/{pid}/stat").replace(" 0 7 0 ", f" 0 {faults} 0 "))
    item = ps.verify("memory_supply").item()
    assert (item["impact"], item["found"]) == (impact, "50M in swap")


@pytest.mark.parametrize("cgroup, memlock, shm", [(DOCKER, "--ulimit memlock=-1:-1", "--shm-size=8g"),
                                                  (POD, "services.containerd.memlock", "emptyDir with medium: Memory")])
def test_a_container_is_told_its_runtimes_flag(ps, cgroup, memlock, shm):
    ps.add(gpu=0, cgroup=cgroup, memlock=8 << 20, shm=(64, 64))
    for setting, words in ("memlock", memlock), ("shm", shm):
        item = ps.verify(setting, code=1).item(impact="breaks")
        assert words in item["message"] and "Slurm" not in item["message"]


@pytest.mark.parametrize("hard, cgroup, words", [("unlimited", "/a.scope", "prlimit --memlock=unlimited: COMMAND"),
                                                 (65536, "/a.scope", "new login"),
                                                 (65536, "/train.service", "LimitMEMLOCK=infinity in train.service")])
def test_a_plain_job_is_told_what_raises_its_memlock(ps, hard, cgroup, words):
    ps.host.write(f"proc/{ps.add(gpu=0, cgroup=cgroup)}/limits", f"Max locked memory  65536  {hard}  bytes")
    assert words in ps.verify("memlock", code=1).item()["message"]


def test_a_low_memlock_is_harmless_with_the_capability_or_without_rdma(ps):
    capable, other = ps.add(gpu=0, memlock=65536, CapEff="4000"), ps.add(gpu=0, memlock=65536)
    ps.verify("memlock", "--pid", capable, code=0)
    (ps.host / f"proc/{capable}/ns").mkdir()
    (ps.host / f"proc/{capable}/ns/user").symlink_to("user:[4026532555]")
    ps.verify("memlock", "--pid", capable, code=1)
    for folder in [*ps.host.root.glob("sys/devices/**/infiniband"), ps.host / "sys/class/infiniband"]:
        shutil.rmtree(folder)
    ps.verify("memlock", "--pid", other, code=0)


@pytest.mark.parametrize("shm, code", [((1024, 40), 1), ((1024, 200), 0), ((0, 0), 0)])
def test_a_dev_shm_that_is_nearly_full(ps, shm, code):
    ps.add(gpu=0, shm=shm)
    assert not code or "of 1G that is 96% full" in ps.verify("shm").item()["message"]
    ps.verify("shm", code=code)


def slurm_item(ps, conf):
    ps.host.write("etc/slurm/slurm.conf", conf)
    return live(ps.host, "doctor", "--format=json").item("slurm.memlock")


@pytest.mark.parametrize("conf, cure", [
    ("ClusterName=a", "add PropagateResourceLimitsExcept=MEMLOCK to"),
    ("\ufeffPropagateResourceLimitsExcept=NOFILE # why\r\nPropagateResourceLimits=NONE\r",
     "Except at /etc/slurm/slurm.conf:1"),
    ("PropagateResourceLimits=CORE,MEMLOCK", "take MEMLOCK out of"),
    ("PropagateResourceLimitsExcept=RLIMIT_MEMLOCK\nPropagateResourceLimits=ALL", None),
    ("Include\tmore.conf", None), ("ClusterName=more\nInclude /etc/slurm/%c.conf", None),
    ("Include more.conf\nPropagateResourceLimits=MEMLOCK", "slurm.conf:2")])
def test_slurm_passes_on_the_submit_hosts_memlock(ps, conf, cure):
    ps.host.write("etc/slurm/more.conf", "PropagateResourceLimits=NONE")
    item = slurm_item(ps, conf)
    assert (item["impact"], item["remedy"]) == (("breaks", "edit") if cure else (None, None))
    assert not cure or cure in item["message"]


def test_slurm_conf_is_looked_for_where_slurmd_has_it(ps):
    slurmd = ps.add("slurmd", title="/opt/slurm/sbin/slurmd")
    live(ps.host, "doctor", "--format=json").item("slurm.memlock", status="unknown")
    ps.host.write("opt/slurm/etc/slurm.conf", "")
    live(ps.host, "doctor", "--format=json").item("slurm.memlock", status="drift")
    ps.host.write("cm/slurm.conf", "PropagateResourceLimits=NONE")
    ps.host.write(f"proc/{slurmd}/cmdline", b"/opt/slurm/sbin/slurmd\0-D\0-f\0/cm/slurm.conf\0")
    live(ps.host, "doctor", "--format=json").item("slurm.memlock", status="ok")


def test_the_jobs_that_have_it_are_named_and_nothing_is_drained(ps):
    ps.add("sleep", ps.add("slurmstepd", title="slurmstepd: [5.extern]"))
    ps.add("bash", ps.add("slurmstepd", title="slurmstepd: [6.batch]"))
    assert slurm_item(ps, "")["impact"] == "advice"
    for job in 7, 8:
        ps.add("bash", ps.add("slurmstepd", title=f"slurmstepd: [{job}.0]"), memlock=8 << 20, gpu=0)
    item = slurm_item(ps, "")
    assert item["impact"] == "breaks" and "jobs 7 and 8 may lock only 8M" in item["message"]
    assert live(ps.host, "doctor").out.count("may lock only") == 1
    ps.host.write("proc/700/comm", "nv-fabricmanage")
    assert live(ps.host, "verify", "health", "--format=line").out == "hosttune: ok\n"
