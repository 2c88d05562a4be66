"""plan, apply, verify and revert, with the settings that are single kernel files."""

import fcntl
import json
import shutil
import stat
import subprocess

import pytest

from harness import BUILD, GPU0, JOURNAL, MAX_MAP_COUNT, cpus, fault, lspci, masks, run, state, tune
from hosttree import CPU, THP, gpu_server

GOVERNOR = f"{CPU}/cpufreq/policy3/scaling_governor"


def test_the_main_job(host):
    before = state(host)
    plan = tune(host, "plan", "gpu-node")
    tune(host, "verify", "gpu-node", code=1)
    assert plan.json["changed"] and state(host) == before and not (host / "run").exists()

    applied = tune(host, "apply", "gpu-node")
    assert [(i["setting"], i["target"], i["found"]) for i in applied.items(status="changed")] == \
        [(i["setting"], i["target"], i["found"]) for i in plan.items(status="drift")]
    assert {host.read(f"{CPU}/cpufreq/policy{cpu}/scaling_governor") for cpu in range(16)} == {"performance"}
    assert host.read(f"{THP}/enabled") == "always"
    assert host.read("proc/sys/kernel/numa_balancing") == "0"
    assert host.read(MAX_MAP_COUNT) == "262144"
    assert masks(host, GPU0) == ["0-3,8-11"] * 2 and masks(host, "0000:43:00.0") == ["4-7,12-15"] * 2
    assert "LnkCtl:\tASPM Disabled" in lspci(host, GPU0)
    assert tune(host, "verify", "gpu-node").statuses() == {"ok", "skipped"}

    again = tune(host, "apply", "gpu-node")
    assert again.log == [] and not again.json["changed"]

    assert tune(host, "revert").json["changed"]
    assert state(host) == before and not (host / JOURNAL).exists()
    assert tune(host, "revert").json["items"] == []


def test_an_item_explains_itself(host):
    assert tune(host, "verify", "memory:\n  thp: always\n", code=1).item() == {
        "setting": "memory.thp", "target": "", "status": "drift", "want": "always", "found": "madvise",
        "source": "<stdin>:2", "enforced": True, "severity": "error", "reason": None, "action": None, "message": None,
        "gpu": None, "impact": "slows", "remedy": "apply"}


def test_a_floor_that_is_met_is_not_written(host):
    host.write(MAX_MAP_COUNT, 1048576)
    result = tune(host, "apply", "memory: {max_map_count: {min: 262144}}")
    assert (result.item()["status"], result.item()["want"], result.writes) == ("ok", "at least 262144", [])


def test_a_vm_without_cpufreq(host):
    shutil.rmtree(host / f"{CPU}/cpufreq")
    item = tune(host, "apply", "gpu-node").item("cpu.governor")
    assert (item["status"], item["reason"]) == ("skipped", "absent") and "no cpufreq" in item["message"]
    assert host.read(MAX_MAP_COUNT) == "262144"
    assert tune(host, "verify", "gpu-node", "--strict", code=1).item(status="drift")["setting"] == "cpu.governor"
    tune(host, "verify", "cpu: {governor: performance}", code=1)  # every item is skipped


def test_a_governor_missing_from_the_available_list_is_still_tried(host):
    host.write(f"{CPU}/cpufreq/policy3/scaling_available_governors", "performance schedutil")
    host.write(GOVERNOR, "schedutil")
    tune(host, "apply", "cpu: {governor: powersave}")
    assert host.read(GOVERNOR) == "powersave"


def test_a_policy_whose_cpus_are_offline_is_skipped(host):
    result = tune(host, "apply", "cpu: {governor: performance}", faults=[fault("read,write", "*/policy3/*", "EBUSY")])
    assert result.item(status="skipped")["target"] == "policy3" and len(result.items(status="changed")) == 15


@pytest.mark.parametrize("action, cause", [
    ("EINVAL", "Invalid argument"),
    ("ignore", "reads back as '65530'"),
    ("store=131072", "reads back as '131072'"),
    ("short", "only a part"),
])
def test_a_write_that_does_not_take_fails_and_leaves_the_old_value(host, action, cause):
    before = state(host)
    result = tune(host, "apply", "gpu-node", faults=[fault("write", "*/max_map_count", action, 1)], code=1)
    item = result.item(status="failed")
    assert (item["setting"], item["found"], host.read(MAX_MAP_COUNT)) == ("memory.max_map_count", "65530", "65530")
    assert cause in item["message"] and host.read(GOVERNOR) == "performance"
    tune(host, "revert")
    assert state(host) == before


def test_what_cannot_be_read_is_unknown_and_not_written(host):
    for verb in "verify", "plan", "apply":
        result = tune(host, verb, "memory: {thp: always}", faults=[fault("read", "*/enabled", "EIO")], code=4)
        assert result.item()["status"] == "unknown" and result.writes == []


def test_drift_outranks_unknown(host):
    tune(host, "verify", "gpu-node", faults=[fault("read", "*/enabled", "EIO")], code=1)


def test_two_applies_then_revert_brings_the_first_originals_back(host):
    before = state(host)
    tune(host, "apply", "gpu-node")
    tune(host, "apply", "{memory: {thp: never, thp_defrag: defer, max_map_count: 2000000}, limits: {memlock: 1G},"
                        " devices: {all: {irq_affinity: spread}}}")
    tune(host, "revert")
    assert state(host) == before


def test_revert_leaves_what_someone_else_changed(host):
    tune(host, "apply", "gpu-node")
    host.write(MAX_MAP_COUNT, 999999)
    assert "memory.max_map_count" in tune(host, "revert").json["warnings"][0]
    assert (host.read(MAX_MAP_COUNT), host.read(GOVERNOR)) == ("999999", "powersave")


def test_another_boots_journal_restores_nothing_but_the_dropins_go(host):
    tune(host, "apply", "gpu-node")
    host.write("proc/sys/kernel/random/boot_id", "another")
    tune(host, "revert")
    assert host.read(GOVERNOR) == "performance" and not list((host / "etc").rglob("*hosttune*"))


def test_the_journal_is_written_before_the_host(host):
    log = tune(host, "apply", "memory: {thp: always}").log
    assert log.index(f"rename {host / JOURNAL}") < log.index(f"write {host / THP}/enabled")
    record = json.loads(host.read(JOURNAL))["runs"][0]["records"][-1]
    assert (record["before"], record["intended"], record["after"]) == ("madvise", "always", "always")


def test_a_writer_waits_for_the_lock_and_a_reader_does_not(host):
    tune(host, "apply", "memory: {thp: always}")
    assert stat.S_IMODE((host / "run/hosttune/lock").stat().st_mode) == 0o600
    with open(host / "run/hosttune/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = tune(host, "apply", "gpu-node", "--timeout", "0.1", code=4)
        assert "timed out" in result.json["error"]["message"] and result.writes == []
        tune(host, "verify", "memory: {thp: always}")


def test_only(host):
    result = tune(host, "apply", "gpu-node", "--only", "memory,devices.gpu.aspm")
    assert {item["setting"].split(".")[0] for item in result.items()} == {"memory", "devices"}
    assert host.read(GOVERNOR) == "powersave" and cpus(masks(host, GPU0)[0]) == set(range(16))
    tune(host, "revert", None, "--only", "memory.thp")
    assert (host.read(f"{THP}/enabled"), host.read(MAX_MAP_COUNT)) == ("madvise", "262144")
    assert "memory.thp" in tune(host, "verify", "gpu-node", "--only", "memory.tph", code=2).json["error"]["message"]


def test_text_folds_and_puts_what_needs_attention_first(host):
    host.write(MAX_MAP_COUNT, 1048576)
    lines = [" ".join(line.split()) for line in run("--verify", "gpu-node", "--root", host.root).out.splitlines()]
    assert lines[0].startswith("drift cpu.governor 16 policies powersave -> performance gpu-node.yaml:")
    assert any(line.startswith("drift devices.gpu.irq_affinity GPUs 2-3 on CPUs 0-15 -> 4-7,12-15") for line in lines)
    assert "ok memory.max_map_count 1048576 (at least 262144)" in lines[-4:]
    assert lines[-1] == "verify gpu-node: 38 drift, 9 ok, 1 skipped"
    assert "policy15" in run("verify", "gpu-node", "-v", "--root", host.root).out


def test_verify_reads_each_file_once_and_starts_no_process(tmp_path):
    host = gpu_server(tmp_path / "host", cpus=32, gpus=2)
    tune(host, "apply", "gpu-node")
    subprocess.run(["strace", "-fyqq", "-o", tmp_path / "trace", "-e", "trace=read,%process", BUILD / "hosttune",
                    "verify", "gpu-node", "-q", "--root", host.root], check=True)
    calls = [line.split(None, 1)[1] for line in (tmp_path / "trace").read_text().splitlines()]
    files = [call.split(">")[0].split("<")[1] for call in calls
             if not call.endswith("= 0") and str(host.root) + "/" in call]
    assert len(files) > 50 and len(files) == len(set(files))
    assert [call.split("(")[0] for call in calls if not call.startswith("read")] == ["execve", "exit_group"]
    assert not any(f"/irq/{irq}/" in file for irq in host.irqs["0000:14:00.0"] for file in files)
