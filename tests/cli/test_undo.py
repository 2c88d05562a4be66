"""--atomic, --prune, revert --last and --dry-run."""

import json

import pytest

from harness import GPU0, JOURNAL, MAX_MAP_COUNT, fault, run, state, tune
from hosttree import CPU, THP


def test_atomic_undoes_its_own_run_and_no_other(host):
    tune(host, "apply", "memory: {thp: never}")
    before = state(host)
    result = tune(host, "apply", "gpu-node", "--atomic", code=1,
                  faults=[fault("write", f"*/irq/{host.irqs[GPU0][1]}/*", "ENOSPC")])
    assert state(host) == before and len(result.items(status="failed")) == 1
    assert result.statuses("cpu.governor") == result.statuses("limits.memlock") == {"drift"}
    tune(host, "revert", None, "--last")
    assert host.read(f"{THP}/enabled") == "madvise"


def test_atomic_writes_nothing_if_a_failure_is_known_beforehand(host):
    assert tune(host, "apply", "{include: gpu-node, sysctl: {vm.nope: 1}}", "--atomic", code=1).writes == []


def test_last_undoes_one_run_at_a_time_and_passes_over_those_that_wrote_nothing(host):
    states = []
    for profile in "gpu-node", "{memory: {thp: never}, limits: {memlock: 1G}}", "memory: {max_map_count: 7000}":
        states.append(state(host))
        tune(host, "apply", profile)
        tune(host, "apply", profile)
    while states:
        tune(host, "revert", None, "--last")
        assert state(host) == states.pop()
    assert tune(host, "revert", None, "--last").items() == []


def test_dry_run(host):
    tune(host, "apply", "gpu-node")
    dry = tune(host, "revert", None, "--dry-run")
    assert dry.log == [] and dry.json["changed"] and dry.statuses() == {"drift"}
    assert [item | {"status": "changed"} for item in dry.items()] == tune(host, "revert").items()


def test_another_profile_adds_to_what_is_there_unless_it_prunes(host):
    smaller = "memory: {thp: always}"
    tune(host, "apply", smaller)
    expected = state(host)
    tune(host, "apply", "gpu-node")
    tuned = state(host)

    result = tune(host, "apply", smaller)
    assert result.writes == [] and result.json["warnings"] == []
    plan = tune(host, "plan", smaller, "--prune")
    assert plan.json["changed"] and plan.writes == []
    pruned = tune(host, "apply", smaller, "--prune")
    assert state(host) == expected and len(pruned.items(status="changed")) == len(plan.items(status="drift"))
    assert tune(host, "apply", smaller).json["warnings"] == []
    tune(host, "revert", None, "--last")
    assert state(host) == tuned


def test_prune_finds_dropins_from_an_earlier_boot(host):
    tune(host, "apply", "gpu-node")
    (host / JOURNAL).unlink()
    tune(host, "apply", "limits: {memlock: unlimited}", "--prune")
    assert sorted(path.parent.name for path in host.root.rglob("90-hosttune*")) == ["limits.d", "system.conf.d"]


def test_prune_leaves_what_another_setting_has_taken_over(host):
    tune(host, "apply", "{memory: {max_map_count: 70000}, devices: {gpu: {irq_affinity: local}}}")
    result = tune(host, "apply", "{sysctl: {vm.max_map_count: 70000}, devices: {10de:2330: {irq_affinity: local}}}",
                  "--prune")
    assert result.writes == []


def test_the_journal_stays_small_against_a_rival_and_keeps_the_original(host):
    for value in range(20):
        tune(host, "apply", f"memory: {{max_map_count: {100000 + value}}}")
    assert len(json.loads(host.read(JOURNAL))["runs"]) == 17
    tune(host, "revert")
    assert host.read(MAX_MAP_COUNT) == "65530"


def test_revert_does_not_bring_back_a_pruned_dropin(host):
    before = state(host)
    tune(host, "apply", "limits: {memlock: unlimited}")
    (host / JOURNAL).unlink()
    tune(host, "apply", "memory: {thp: always}", "--prune")
    tune(host, "revert")
    assert state(host) == before


def test_undoing_a_prune_restores_what_it_disturbed(host):
    low = "proc/sys/vm/min_free_kbytes"
    tune(host, "apply", "{memory: {thp: always}, sysctl: {vm.min_free_kbytes: 12000}}")
    tuned = state(host)
    recomputes = [fault("write", "*/enabled", f"also={host / low}=90000")]
    tune(host, "apply", "sysctl: {vm.min_free_kbytes: 12000}", "--prune", faults=recomputes)
    tune(host, "revert", None, "--last", faults=recomputes)
    assert state(host) == tuned


@pytest.mark.parametrize("configured", [False, True], ids=["by --prune", "by a generation"])
def test_targets_that_a_setting_has_lost_are_restored(host, configured):
    idle = f"{CPU}/cpu0/cpuidle/state1"
    host.fill(idle, latency=100, disable=0)
    for latency, disabled in (10, "1"), (200, "0"):
        profile = f"cpu: {{max_idle_latency_us: {latency}}}"
        if configured:
            host.write("etc/hosttune/profile.yaml", profile)
        tune(host, "apply", *([] if configured else [profile, "--prune"]))
        assert host.read(f"{idle}/disable") == disabled


def test_prune_says_so_when_it_cannot_tell_what_is_claimed(host):
    tune(host, "apply", "memory: {thp: always}")
    result = tune(host, "apply", "cpu: {governor: {value: performance, severity: warn}}", "--prune", code=4,
                  faults=[fault("open", "*/cpufreq", "EIO")])
    assert "were not restored" in result.json["warnings"][0]


def test_a_value_that_was_only_watched_stays_someone_elses(host):
    tune(host, "apply", "sysctl: {vm.min_free_kbytes: 12000}")
    host.write("proc/sys/vm/min_free_kbytes", 50000)
    tune(host, "apply", "memory: {thp: always}")
    tune(host, "revert")
    assert host.read("proc/sys/vm/min_free_kbytes") == "50000"


def test_a_failed_revert_does_not_make_a_later_value_ours(host):
    tune(host, "apply", "memory: {max_map_count: 70000}")
    tune(host, "revert", code=1, faults=[fault("write", "*/max_map_count", "EIO")])
    host.write(MAX_MAP_COUNT, 80000)
    tune(host, "revert")
    assert host.read(MAX_MAP_COUNT) == "80000"


def test_last_moves_on_past_a_vanished_target_and_keeps_its_original(host):
    tune(host, "apply", "memory: {thp: never}")
    tune(host, "apply", "{memory: {thp: never, max_map_count: 70000}}")
    (host / MAX_MAP_COUNT).unlink()
    tune(host, "revert", None, "--last")
    tune(host, "revert", None, "--last")
    assert host.read(f"{THP}/enabled") == "madvise"
    host.write(MAX_MAP_COUNT, 70000)
    tune(host, "revert")
    assert host.read(MAX_MAP_COUNT) == "65530"


@pytest.mark.parametrize("words", [["revert"], ["apply", "gpu-node", "--prune"], ["export"], ["show", "gpu-node"]])
@pytest.mark.parametrize("section", ["memroy", "devices.gpu.aspmm"])
def test_a_misspelt_only_is_refused(host, words, section):
    result = run(*words, "--root", host.root, "--only", section)
    assert result.code == 2 and section in result.err
