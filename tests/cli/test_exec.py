"""A tree puts each GPU beside one of this machine's own CPUs, and the command reports where it runs."""

import os
import shutil
import subprocess
import sys

import pytest

from gpus import add_driver, live
from harness import BINARY, ENVIRONMENT, fault, run
from hosttree import GPU, HostTree

OURS = sorted(os.sched_getaffinity(0))
REPORT = ["--", "/usr/bin/python3", "-c", "import os; print(*sorted(os.sched_getaffinity(0)))"]
pytestmark = pytest.mark.skipif(len(OURS) < 2, reason="takes two CPUs")


@pytest.fixture
def pair(tmp_path):
    host = HostTree(tmp_path / "host").add_kernel().add_cpus({0: OURS[:1], 1: OURS[1:2]})
    for bus, node in enumerate([1, 0, -1]):
        host.add_device(f"0000:0{bus}:00.0", GPU, "10de:2330", node=node)
    return add_driver(host)


@pytest.mark.parametrize("arguments, env, expected, warning", [
    ("--gpu 0", {}, slice(1, 2), None),
    ("--gpu 1", {"CUDA_VISIBLE_DEVICES": "0"}, slice(1), None),
    ("--gpu 0,1", {}, slice(2), "span nodes 0-1"),
    ("--gpu 2", {}, slice(None), "running unbound"),
    ("--device 0000:01:00.0", {}, slice(1), None),
    ("--gpu local-rank", {"LOCAL_RANK": "1", "SLURM_LOCALID": "0"}, slice(1), None),
    ("--gpu local-rank", {"SLURM_LOCALID": "1", "CUDA_VISIBLE_DEVICES": "1,0"}, slice(1, 2), None),
    ("--gpu local-rank", {"OMPI_COMM_WORLD_LOCAL_RANK": "0", "CUDA_VISIBLE_DEVICES": "GPU-0001,0"}, slice(1), None),
])
def test_binding(pair, arguments, env, expected, warning):
    result = run("exec", "--root", pair.root, *arguments.split(), *REPORT, env=env)
    assert (result.code, [int(cpu) for cpu in result.out.split()]) == (0, OURS[expected])
    assert warning in result.err if warning else "unbound" not in result.err


@pytest.mark.parametrize("stale, expected", [("0", slice(None)), ("1", slice(1))])
def test_launchers_that_disagree_outside_the_pid_namespace(pair, stale, expected):
    unshare = ["-Urpf", "--mount-proc"]
    if subprocess.run(["unshare", *unshare, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no user namespace")
    result = run(*unshare, BINARY, "exec", "--root", pair.root, "--gpu=local-rank", *REPORT, binary="unshare",
                 env={"LOCAL_RANK": stale, "SLURM_LOCALID": "1"})
    assert [int(cpu) for cpu in result.out.split()] == OURS[expected] and ("unbound" in result.err) == (stale == "0")


def test_it_never_leaves_the_cpus_that_it_was_given(pair):
    result = run("exec", "--root", pair.root, "--gpu=0", *REPORT, preexec_fn=lambda: os.sched_setaffinity(0, OURS[:1]))
    assert result.out == f"{OURS[0]}\n" and "none of the local ones" in result.err


@pytest.mark.parametrize("arguments, code", [
    (["--gpu=1", "sh", "-c", "exit 7"], 7), (["--gpu=1", "--", "no-such-command"], 127), (["--gpu=1", "/"], 126),
    (["--gpu=3", "true"], 125), (["--gpu=local-rank", "true"], 125), (["true"], 125), (["--gpu=1"], 125),
    (["--device=nvme", "true"], 125),
])
def test_exit_status(pair, arguments, code):
    assert run("exec", "--root", pair.root, *arguments).code == code


def test_one_node_needs_no_warning(tmp_path):
    host = HostTree(tmp_path / "host").add_kernel().add_cpus({0: OURS})
    host.add_device("0000:01:00.0", GPU, "10de:2330")
    result = run("exec", "--root", host.root, "--gpu=0", "true")
    assert (result.code, result.err) == (0, "")


NODES = [0, 0, 0, 0, 1, 1, 1, 1]
# The order in which amdgpu finds the GPUs. So ROCm's first four are on node 1.
KFD_ORDER = [6, 4, 7, 5, 2, 0, 3, 1]
KFD = "sys/class/kfd/kfd/topology/nodes"
RANK = ["exec", "--gpu=local-rank"]
OMPI = "OMPI_COMM_WORLD_LOCAL_RANK"


def address(index):
    return f"0001:{0x1b + 0x20 * index:02x}:00.0"


def eight(root, pci_class, ids):
    host = HostTree(root).add_kernel().add_cpus({0: OURS[:1], 1: OURS[1:2]})
    for index, node in enumerate(NODES):
        host.add_device(address(index), pci_class, ids, node=node)
    return host


@pytest.fixture
def nvidia(tmp_path):
    return add_driver(eight(tmp_path / "host", GPU, "10de:2330"))


def amd(root, partitions=1):
    host = eight(root, 0x120000, "1002:74a1")
    for node in range(2):
        host.write(f"{KFD}/{node}/properties", "cpu_cores_count 1\nsimd_count 0\nlocation_id 0\ndomain 0")
    for unit in range(8 * partitions):
        gpu = KFD_ORDER[unit // partitions]
        host.write(f"{KFD}/{unit + 2}/properties",
                   f"cpu_cores_count 0\nsimd_count 1216\nlocation_id {(0x1b + 0x20 * gpu) << 8 | unit % partitions}\n"
                   f"domain 1\ndrm_render_minor {928 + unit}\nunique_id {0xfa0000000000ab00 + (gpu << 48)}")
    return host


def variables(text):
    return dict(word.split("=", 1) for word in text.split())


def check(result, expected):
    """A node; or the words of the one warning, with which it runs on both."""
    cpus = [int(cpu) for cpu in result.out.split()]
    if isinstance(expected, int):
        # This machine itself may have no second node, whose memory to prefer.
        said = [line for line in result.err.splitlines() if "cannot prefer the memory" not in line]
        assert (result.code, cpus, said) == (0, [OURS[expected]], [])
    else:
        assert (result.code, cpus) == (0, OURS if "unbound" in result.err else OURS[:2])
        assert expected in result.err and len(result.err.splitlines()) == 1


def check_rank(host, text, expected, **options):
    check(run(*RANK, "--root", host.root, *REPORT, env=variables(text), **options), expected)


@pytest.mark.parametrize("name", ["LOCAL_RANK", OMPI, "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                  "PALS_LOCAL_RANKID", "PMI_LOCAL_RANK", "FLUX_TASK_LOCAL_ID"])
def test_a_launcher_in_a_batch_job(nvidia, name):
    check_rank(nvidia, f"{name}=7 SLURM_LOCALID=0 SLURM_GPUS_PER_TASK=8 SLURM_GPUS_ON_NODE=8", 1)
    check_rank(nvidia, f"{name}=3 SLURM_LOCALID=7", 0)


@pytest.mark.parametrize("outer, inner, expected", [
    (f"{OMPI}=0 SLURM_LOCALID=0", "LOCAL_RANK=7", 1),
    ("LOCAL_RANK=0", f"{OMPI}=7", 1),
    (f"LOCAL_RANK=0 {OMPI}=0", "MPI_LOCALRANKID=7", 1),
    (f"{OMPI}=0 SLURM_LOCALID=0", "SLURM_LOCALID=7", 1),
    # The inner launcher gives the number that was there already.
    ("LOCAL_RANK=0 SLURM_LOCALID=7 SLURM_TASK_PID=$$", "LOCAL_RANK=0 TORCHELASTIC_ERROR_FILE=/0/error.json", 0),
    # slurmstepd has none of the variables that srun has brought along.
    ("", f"LOCAL_RANK=0 {OMPI}=0 SLURM_LOCALID=7 SLURM_TASK_PID=$$", 1),
    ("", "PMIX_RANK=15 SLURM_LOCALID=7", 1),
    ("SLURM_LOCALID=0", "PMIX_RANK=15", "no launcher's variable gives its local rank"),
    ("", "RANK=15", "no launcher's variable gives its local rank"),
])
@pytest.mark.parametrize("wrapper", ["exec", "exec timeout 50"])
def test_the_innermost_launcher_counts(nvidia, outer, inner, expected, wrapper):
    launcher = [sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
    check(run("-c", f'{outer} exec "$@"', "-", *launcher, "sh", "-c", f'{inner} {wrapper} "$@"', "-", BINARY, *RANK,
              "--root", nvidia.root, *REPORT, binary="sh"), expected)


def test_a_daemon_that_brings_a_stale_variable_from_another_host(nvidia, tmp_path):
    (tmp_path / "hydra_pmi_proxy").symlink_to(shutil.which("timeout"))
    check(run(50, "env", "LOCAL_RANK=0", "SLURM_LOCALID=0", "MPI_LOCALRANKID=7", BINARY, *RANK, "--root", nvidia.root,
              *REPORT, binary=tmp_path / "hydra_pmi_proxy"), 1)


@pytest.mark.parametrize("launcher, name", [
    ("mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo", OMPI),
    ("mpiexec.hydra -launcher fork -hosts 127.0.0.1", "MPI_LOCALRANKID"),
])
def test_real_mpi(nvidia, launcher, name):
    if not shutil.which(launcher.split()[0]):
        pytest.skip("takes that MPI")
    report = f"import os; os.write(1, f\"{{os.environ['{name}']}} {{os.sched_getaffinity(0)}}\\n\".encode())"
    stale = variables(f"LOCAL_RANK=0 SLURM_LOCALID=0 {OMPI}=0 MPI_LOCALRANKID=0")
    output = subprocess.check_output([*launcher.split(), "-n", "8", BINARY, *RANK, "--root", nvidia.root,
                                      sys.executable, "-c", report], env=ENVIRONMENT | stale, text=True, timeout=60)
    assert sorted(output.splitlines()) == [f"{rank} {{{OURS[node]}}}" for rank, node in enumerate(NODES)]


@pytest.mark.parametrize("env, visible, expected", [
    ("SLURM_LOCALID=3", "6,7", 1),
    ("SLURM_LOCALID=1 SLURM_GPUS_PER_TASK=h100:2", "3,4", "span nodes 0-1"),
    ("SLURM_LOCALID=1 SLURM_TRES_PER_TASK=cpu=8,gres/gpu=2", "3,4", "span nodes 0-1"),
    ("SLURM_LOCALID=0 SLURM_GPUS_ON_NODE=8", "3,4", "span nodes 0-1"),
    ("SLURM_LOCALID=1 SLURM_GPUS_ON_NODE=2 SLURM_TRES_PER_TASK=cpu=8,gres/gpu=1", "3,4", 1),
    ("SLURM_LOCALID=0 SLURM_GTIDS=3 SLURM_GPUS_ON_NODE=2", "3,4", "span nodes 0-1"),
    ("SLURM_LOCALID=1 SLURM_GTIDS=4,5,6,7", "3,4", "more ranks than its 2 GPUs"),
    (f"{OMPI}=1 OMPI_COMM_WORLD_LOCAL_SIZE=4", "3,4", "more ranks than its 2 GPUs"),
    ("LOCAL_RANK=5", "4", 1),
    ("LOCAL_RANK=2", "0,2,-1,7", 0),
    ("LOCAL_RANK=1", "0,,7", 0),
    ("LOCAL_RANK=0", "", "leave it none"),
    ("LOCAL_RANK=0", "8,0", "leave it none"),
    ("LOCAL_RANK=0", "GPU-000", "GPU-000 is not found"),
    ("LOCAL_RANK=1", "GPU-0000,GPU-0005abcd-1111", 1),
    ("LOCAL_RANK=0", "MIG-GPU-0005abcd-1111/1/0", 1),
    ("LOCAL_RANK=7 ROCR_VISIBLE_DEVICES=0", "0,1,2,3,4,5,6,7", 1),
])
def test_what_cuda_sees(nvidia, env, visible, expected):
    check_rank(nvidia, f"{env} CUDA_VISIBLE_DEVICES={visible}", expected)


def test_gpus_that_a_container_or_the_driver_leaves_out(nvidia):
    nvidia.write(f"proc/driver/nvidia/gpus/{address(0)}/information", "Device Minor: 900\nGPU Excluded:\t Yes")
    check_rank(nvidia, "LOCAL_RANK=3", 1)
    nvidia.fill("dev", nvidia906="", nvidia907="")
    check_rank(nvidia, "SLURM_LOCALID=3 SLURM_GPUS_PER_TASK=2 CUDA_VISIBLE_DEVICES=0,1", 1)
    check(run("exec", "--gpu=0", "--root", nvidia.root, *REPORT), 1)


def test_gpus_of_several_models(nvidia):
    nvidia.fill(nvidia.paths[address(5)], device="0x2335")
    check_rank(nvidia, "LOCAL_RANK=0", "differ in model")
    check_rank(nvidia, "LOCAL_RANK=0 CUDA_VISIBLE_DEVICES=7", "differ in model")
    check_rank(nvidia, "LOCAL_RANK=5 CUDA_DEVICE_ORDER=PCI_BUS_ID", 1)
    check_rank(nvidia, "LOCAL_RANK=0 CUDA_VISIBLE_DEVICES=GPU-0005", 1)
    nvidia.fill("dev", nvidia904="", nvidia905="")
    check_rank(nvidia, "LOCAL_RANK=0", 1)


@pytest.mark.parametrize("uuid, expected", [
    ("MIG-aa", 0), ("MIG-bb", 1), ("GPU-cc", 1), ("MIG-dd", "knows no such device"), ("MIG-ee", "does not answer"),
])
def test_uuids_that_only_nvml_knows(nvidia, uuid, expected):
    nvidia.fill("nvml/uuids", **{"MIG-aa": 903, "MIG-bb": 904, "GPU-cc": 907, "MIG-ee": "hang"})
    nvidia.write("proc/driver/nvidia/capabilities/gpu903/mig/gi1/access", "")
    command = ["--", "env", "-i", *REPORT[1:]]
    check(live(nvidia, *RANK, *command, env={"SLURM_LOCALID": "2", "CUDA_VISIBLE_DEVICES": uuid}), expected)


def test_mig_without_nvml(nvidia):
    nvidia.write("proc/driver/nvidia/capabilities/gpu903/mig/gi1/access", "")
    check_rank(nvidia, "LOCAL_RANK=0", "numbers MIG devices in its own way")
    nvidia.fill("dev", nvidia905="")
    check_rank(nvidia, "LOCAL_RANK=0 CUDA_VISIBLE_DEVICES=MIG-aa", 1)


@pytest.mark.parametrize("partitions, env, expected", [
    (1, "LOCAL_RANK=0", 1),
    (1, "LOCAL_RANK=7", 0),
    (1, "LOCAL_RANK=0 ROCR_VISIBLE_DEVICES=4,5,6,7", 0),
    (1, "LOCAL_RANK=0 HIP_VISIBLE_DEVICES=4,0 CUDA_VISIBLE_DEVICES=0,4", 0),
    (1, "LOCAL_RANK=0 CUDA_VISIBLE_DEVICES=4,0", 0),
    (1, "LOCAL_RANK=0 ROCR_VISIBLE_DEVICES=0,7 HIP_VISIBLE_DEVICES=1,0", 0),
    (1, "LOCAL_RANK=1 ROCR_VISIBLE_DEVICES=0,0,7", 1),
    (1, "LOCAL_RANK=1 HIP_VISIBLE_DEVICES=0,0,7", 0),
    (1, "LOCAL_RANK=0 ROCR_VISIBLE_DEVICES=GPU-FA0100000000AB00,0", 0),
    (1, "LOCAL_RANK=1 HIP_VISIBLE_DEVICES=7,GPU-fa07", 1),
    (1, "LOCAL_RANK=0 HIP_VISIBLE_DEVICES= CUDA_VISIBLE_DEVICES=0", "leave it none"),
    (1, "SLURM_LOCALID=2 ROCR_VISIBLE_DEVICES=4,5 CUDA_VISIBLE_DEVICES=4,5 GPU_DEVICE_ORDINAL=4,5", 0),
    (1, "LOCAL_RANK=0 GPU_DEVICE_ORDINAL=4", "OpenCL heeds"),
    (1, "LOCAL_RANK=0 GPU_DEVICE_ORDINAL=1", 1),
    (8, "LOCAL_RANK=31", 1),
    (8, "LOCAL_RANK=32", 0),
    (8, "LOCAL_RANK=1 HIP_VISIBLE_DEVICES=63,7", 1),
])
def test_what_rocm_sees(tmp_path, partitions, env, expected):
    check_rank(amd(tmp_path / "host", partitions), env, expected)


def test_amd_gpus_that_are_hidden(tmp_path):
    host = amd(tmp_path / "host")
    check_rank(host, "LOCAL_RANK=0 ROCR_VISIBLE_DEVICES=0", 0, faults=[fault("read", "*/nodes/[2-5]/*", "EPERM")])
    check_rank(host, "LOCAL_RANK=0", "Input/output error", faults=[fault("read", "*/nodes/2/*", "EIO")])
    host.fill("dev/dri", renderD931="", renderD932="")
    check_rank(host, "LOCAL_RANK=0", 1)
    check_rank(host, "LOCAL_RANK=1", 0)
    check(run("exec", "--gpu=1", "--root", host.root, *REPORT), 1)


def test_gpus_of_other_makers(tmp_path):
    check_rank(eight(tmp_path / "intel", 0x038000, "8086:0bd5"), "PALS_LOCAL_RANKID=11", "none of NVIDIA's or AMD's")
    host = amd(tmp_path / "both")
    host.add_device("0000:01:00.0", GPU, "10de:2330", node=0)
    check_rank(host, "LOCAL_RANK=0", "both NVIDIA's and AMD's")
