import json
import shutil

import pytest

from enabled import CONFIGURED, DRIFTED, TUNED, Node, site
from harness import JOURNAL, MAX_MAP_COUNT, STORE, TOP, state, tune
from loaders import Bls
from small import small_host

RECLAIM = "proc/sys/vm/zone_reclaim_mode"


@pytest.fixture(params=sorted((TOP / "tests/fixtures").glob("v*")), ids=lambda p: p.name)
def upgraded(request, tmp_path):
    """A host that an earlier version has tuned, and its state before that."""
    host = small_host(tmp_path / "host")
    shutil.copytree(request.param / "etc/hosttune", host / "etc/hosttune", dirs_exist_ok=True)
    before = state(host)
    tune(host, "apply")
    for path in (host / "etc").rglob("90-hosttune-*"):
        path.unlink()
    shutil.copytree(request.param, host.root, dirs_exist_ok=True)
    return host, before


def test_what_it_wrote_still_holds(upgraded):
    tune(upgraded[0], "verify")
    assert tune(upgraded[0], "apply", None, "--prune").writes == []


def test_what_it_wrote_can_be_undone(upgraded):
    host, before = upgraded
    assert {record["kind"] for record in json.loads(host.read(JOURNAL))["runs"][0]["records"]} == {
        "file", "pci", "irq", "drop-in"}
    tune(host, "revert")
    assert state(host) == before


def test_records_of_gpus_and_irqbalance_are_understood(host):
    """A tree has neither NVML nor irqbalance, so the guest's upgrade case is what undoes them."""
    journal = json.loads((TOP / "tests/fixtures/journals/v1-gpu-irqbalance.json").read_text())
    records = [record for record in journal["runs"][-1]["records"] if record["kind"] in ("gpu", "irqbalance")]
    host.write("proc/sys/kernel/random/boot_id", journal["boot_id"])
    host.write(JOURNAL, json.dumps(journal))
    result = tune(host, "revert", None, "--dry-run")
    assert {record["kind"] for record in records} == {"gpu", "irqbalance"} and "does not know" not in result.out
    for record in records:
        original = record.get("before_words", record["before"])
        assert result.items(record["setting"], target=record["target"], want=original)


def test_a_host_that_the_first_release_was_holding_is_still_held(tmp_path):
    node = Node(tmp_path / "host")
    for directory in "run/hosttune", STORE:
        shutil.rmtree(node.host / directory)
    node.host.write("run/hosttune/enforcing", "")
    assert node.held() == TUNED and node.status("generation", "files") == (None, "in-force")
    node.edit(site(20))
    assert node.held() == DRIFTED


def test_stored_generations_and_history_open_whole(tmp_path):
    node = Node(tmp_path / "host", site(20))
    shutil.rmtree(node.host / STORE)
    shutil.copytree(TOP / "tests/fixtures/generations-v1", node.host.root, dirs_exist_ok=True)
    assert node.status("generation", "previous", "rolled_back", "set_aside") == (1, None, True, ["memory.thp"])
    assert [(run["command"], run["repeats"]) for run in node.runs()] == [
        ("revert", 1), ("refresh", 2), ("rollback", 1), ("apply", 1), ("apply", 1), ("enable", 1)]
    assert node.do("plan", "@2").item("sysctl.vm.swappiness")["want"] == "20"
    node.edit(f"# A comment ends no rollback.\n{site(20)}")
    assert node.held() == ("performance", "always", 10)
    node.boot()
    assert node.values() == TUNED and node.status("rolled_back", "refresh_mode") == (True, "pinned")


def as_left_by(fixture, root):
    node = Node(root)
    shutil.rmtree(node.host / STORE)
    shutil.copytree(TOP / "tests/fixtures" / fixture, node.host.root, dirs_exist_ok=True)
    node.at_power_on |= {RECLAIM: 0, MAX_MAP_COUNT: 65530}
    return node


@pytest.mark.parametrize("reboots", [False, True])
def test_what_the_last_release_left_behind_waits_for_a_person(tmp_path, reboots):
    node = as_left_by("leftovers-9222729", tmp_path / "host")
    before = state(node.host)
    assert node.refresh().writes == [] and state(node.host) == before
    if reboots:
        node.boot()
    assert set(node.status("waiting")) == {"restoring boot.arguments (audit=1)", "restoring limits.memlock",
                                           *([] if reboots else ["restoring sysctl.vm.zone_reclaim_mode"])}
    assert node.status("generation", "files", "refresh_mode") == (3, "in-force", "pinned")
    assert node.do("apply").json["generation"] == 3 and node.status("waiting") == []
    assert node.host.read(RECLAIM) == "0" and not list(node.host.root.rglob("90-hosttune-*"))
    assert "quiet nosmt\n" in node.host.read("boot/loader/entries/1f-6.1.0.conf")  # which another profile has set


def test_the_way_back_passes_over_the_last_releases_comments(tmp_path):
    node = as_left_by("leftovers-9222729", tmp_path / "host")
    assert node.do("rollback").json["generation"] == 1 and node.host.read(RECLAIM) == "1"
    node.do("rollback", code=2)


@pytest.mark.parametrize("edit", ["", "# a comment", "refresh: follow"])
def test_a_built_in_profile_that_has_changed_waits_for_a_person(tmp_path, edit):
    node = as_left_by("built-in-9222729", tmp_path / "host")
    node.edit(f"{node.host.read(CONFIGURED)}\n{edit}")
    for step in node.refresh, node.boot, node.refresh:
        step()
        assert (node.host.read(MAX_MAP_COUNT), node.host.read(RECLAIM)) == ("100000", "1")
    assert node.status("files", "waiting") == ("in-force", ["the new built-in profile gpu-node"])
    assert node.status("generation") == (2 if "follow" in edit else 1)
    node.do("verify", "@current")
    node.do("apply")
    assert (node.host.read(MAX_MAP_COUNT), node.host.read(RECLAIM), node.status("waiting")) == ("262144", "0", [])
    node.do("rollback")
    node.boot()
    assert node.host.read(MAX_MAP_COUNT) == "100000"


def test_a_stored_boot_section_is_undone(tmp_path):
    machine = Bls(tmp_path / "host", "root=/dev/md0 isolcpus=0 quiet")
    before = machine.files()
    shutil.copytree(TOP / "tests/fixtures/boot-v1", machine.host.root, dirs_exist_ok=True)
    assert machine.reboot() == "root=/dev/md0 isolcpus=1 a.b=1 modprobe.blacklist=c"
    machine.do("revert")
    assert machine.files() == before
