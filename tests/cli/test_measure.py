"""The probes run on this machine, which they only read. The GPUs are stand-ins whose copies take a known time."""

import json

import jsonschema
import pytest

from gpus import add_driver, addresses, live, set_gpu
from harness import EMULATED, TOP, run
from hosttree import gpu_server

SCHEMA = jsonschema.Draft7Validator(json.loads((TOP / "schemas/measure.schema.json").read_text()))
HOST_METRICS = {"wakeup_median", "wakeup_p99", "first_touch", "first_touch_small", "first_touch_huge", "memory_read"}


@pytest.fixture
def server(tmp_path):
    """Four GPUs on one node, since this machine may have no other."""
    host = add_driver(gpu_server(tmp_path / "host", cpus=4, gpus=4, gpu_vectors=1, nic_vectors=1))
    (host / "sys/devices/system/node/node1").rename(host / "node1")
    host.write("sys/devices/system/node/online", 0)
    for address in addresses(host):
        set_gpu(host, address, copies="400 300 20")  # so short that a busy machine does not move the median
    return host


def measure(host, *arguments, code=0, **options):
    result = live(host, "measure", "--format=json", *arguments, **options)
    assert result.code == code, result
    SCHEMA.validate(result.json)
    return result.json


def of_gpus(report, metric):
    return {figure["gpu"]: figure for figure in report["figures"] if figure["metric"] == metric}


def left_out(report):
    return {entry["target"]: (entry["why"], entry["failed"]) for entry in report["not_measured"]}


def test_this_machine_gives_every_figure_and_nothing_is_written(tmp_path):
    result = run("measure", "--format=json", log=tmp_path / "log", env={"CUDA_VISIBLE_DEVICES": ""})
    assert result.code == 0, result
    SCHEMA.validate(result.json)
    figures = {figure["metric"]: figure["value"] for figure in result.json["figures"]}
    assert set(figures) == HOST_METRICS
    assert 0 < figures["wakeup_median"] <= figures["wakeup_p99"]
    # The emulator slows the program's reads, but not the kernel's page faults.
    assert 0 < figures["first_touch_small"] < (2000 if EMULATED else figures["memory_read"])
    assert 0 < figures["memory_read"] < 2000
    assert [path for path in result.writes if path.startswith("/") and not path.endswith("/oom_score_adj")] == []


def test_copies_are_timed_and_a_slow_gpu_is_flagged(server):
    first, _, third, other_model = addresses(server)
    set_gpu(server, third, copies="200 300 20")
    set_gpu(server, other_model, copies="50 50 20")
    server.write(f"{server.paths[other_model]}/device", "0x1234")
    report = measure(server)
    to_gpu = of_gpus(report, "copy_to_gpu")
    assert [to_gpu[index]["value"] for index in range(3)] == pytest.approx([400, 400, 200], rel=0.03)
    assert of_gpus(report, "copy_from_gpu")[0]["value"] == pytest.approx(300, rel=0.03)
    assert 20 <= of_gpus(report, "round_trip")[0]["value"] < 25
    assert to_gpu[3]["link_share"] == pytest.approx(to_gpu[3]["value"] / 63.015, rel=1e-4)  # PCIe 5.0 x16
    assert to_gpu[0]["link_share"] is None  # faster than the link, as over NVLink-C2C
    assert [(figure["gpu"], figure["metric"]) for figure in report["figures"] if figure["below_twins"]] == [
        (2, "copy_to_gpu")]
    assert len(report["warnings"]) == 1 and report["warnings"][0].startswith("copies to GPU2 run at ")
    assert server.read(f"nvml/0000{first.upper()}/pinned").split()[2] == f"GPU-0000{first.upper()}"


def test_a_gpu_with_a_job_is_left_alone_unless_it_is_named(server):
    gpus = addresses(server)
    set_gpu(server, gpus[0], processes=1)
    set_gpu(server, gpus[1], used_mib=70000)  # by a process that this container cannot see
    set_gpu(server, gpus[2], processes="error 4")
    set_gpu(server, gpus[3], used_mib=70000, memory_node=2)  # the page cache, on Grace
    report = measure(server)
    assert list(of_gpus(report, "copy_to_gpu")) == [3]
    assert ["a job is on it" in why and not failed for why, failed in left_out(report).values()] == [True] * 3
    assert "cannot tell" in left_out(report)["GPU2"][0]
    assert [path.parent.name for path in (server / "nvml").glob("*/pinned")] == [f"0000{gpus[3].upper()}"]
    assert list(of_gpus(measure(server, "--gpu", "1,0"), "copy_to_gpu")) == [0, 1]


def test_what_a_scheduler_has_hidden_is_left_alone(server):
    visible = f"1,GPU-0000{addresses(server)[3].upper()}"
    assert list(of_gpus(measure(server, env={"CUDA_VISIBLE_DEVICES": visible}), "copy_to_gpu")) == [1, 3]


def test_a_broken_gpu_costs_only_its_own_figures(server):
    gpus = addresses(server)
    set_gpu(server, gpus[0], copies="hang")
    set_gpu(server, gpus[1], copies="error")
    report = measure(server, "--timeout=6", code=4)
    assert "timed out" in left_out(report)["GPU0"][0] and "out of memory" in left_out(report)["GPU1"][0]
    assert list(of_gpus(report, "copy_to_gpu")) == [2, 3]


@pytest.mark.parametrize("cgroups, folder, limit, used", [
    ("0::/slurm/job", "slurm", "memory.max", "memory.current"),
    ("5:memory:/slurm/job\n0::/", "memory/slurm", "memory.limit_in_bytes", "memory.usage_in_bytes")])
def test_without_the_driver_or_without_memory_the_rest_runs(server, cgroups, folder, limit, used):
    server.write("proc/self/cgroup", cgroups)
    server.fill(f"sys/fs/cgroup/{folder}", **{limit: 1 << 30, used: 1000 << 20})
    result = live(server, "measure", library=False)
    assert result.code == 0, result
    assert "Wake-up after idling, median" in result.out and "First touch" not in result.out
    assert result.out.count("too little memory is free") == 2 and result.out.count("is not installed") == 4


@pytest.mark.parametrize("arguments, message", [
    (["--gpu", "4"], "there is no GPU '4'; use 0 to 3"), (["--gpu", ","], "there is no GPU"),
    (["--root", "/"], "measure does not take --root"), (["gpu-node"], "too many arguments")])
def test_bad_usage(server, arguments, message):
    result = live(server, "measure", *arguments)
    assert result.code == 2 and message in result.err, result
