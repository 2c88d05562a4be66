"""Generations, rollback and the history."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from enabled import CONFIGURED, GOVERNOR, SWAPPINESS, TUNED, Node, site, warnings

from harness import JOURNAL, STORE, fault, run, state, tune
from images import bare_image


@pytest.fixture
def node(tmp_path):
    """Generation 2 is in force. It changed swappiness, and added a limit."""
    node = Node(tmp_path / "host")
    node.boot()
    node.edit(site(20, "limits: {memlock: 1G}"))
    node.do("apply")
    return node


def swappiness_of(node, generation):
    result = run("show", generation, "--root", node.host.root)
    assert result.code == 0, result
    return int(yaml.safe_load(result.out)["sysctl"]["vm.swappiness"])


def listed(node):
    profiles = run("list", "--format=json", "--root", node.host.root).json["profiles"]
    return {int(profile["name"][1:]): profile["source"] for profile in profiles if profile["name"].startswith("@")}


def test_only_new_settings_are_a_new_generation(node):
    assert node.do("apply").json["generation"] == 2
    assert node.do("apply", "cpu: {governor: performance}").json["generation"] == 2
    node.edit(site())
    assert node.do("apply").json["generation"] == 1 and listed(node) == {1: "@current", 2: "@previous"}


def test_a_generation_keeps_what_it_included(node):
    node.host.write("etc/hosttune/profiles/base.yaml", site(33))
    node.edit("include: [base]")
    node.do("apply")
    (node.host / "etc/hosttune/profiles/base.yaml").unlink()
    assert [swappiness_of(node, name) for name in ("@1", "@previous", "@current")] == [10, 20, 33]


def test_a_profile_with_the_same_settings_puts_the_files_in_force(node):
    node.edit("include: [gpu-node]")
    assert node.do("apply", "gpu-node").json["generation"] == 3 and node.status("files") == "in-force"


def test_the_newest_fifty_are_kept_with_the_previous(node):
    for value in range(100, 152):
        node.edit(site(value))
        assert run("apply", "-q", "--root", node.host.root).code == 0
    assert sorted(listed(node)) == list(range(5, 55))
    node.do("rollback", "@5")
    node.edit(site(7))
    node.do("apply")
    assert listed(node)[5] == "@previous" and swappiness_of(node, "@previous") == 102


@pytest.mark.parametrize("reference", ["@9", "@0", "@-1", "@x", "@", "@99999999999", "gpu-node"])
def test_no_such_generation(node, reference):
    result = node.do("rollback", reference, code=2)
    assert result.log == [] and "hosttune list" in result.err


def test_rollback_restores_and_lasts_until_the_settings_change(node):
    files = node.host.read(CONFIGURED)
    plan = node.do("rollback", "--dry-run")
    assert plan.log == [] and plan.item("sysctl.vm.swappiness")["want"] == "10"
    node.do("rollback")
    assert node.values() == TUNED and not list(node.host.root.rglob("90-hosttune-*"))
    assert node.host.read(CONFIGURED) == files
    assert node.held() == TUNED and node.status("generation", "rolled_back", "files") == (1, True, "differ")
    node.edit(f"# Why is this rolled back?\n{files}")
    node.power_on()
    node.do("apply", "--early")
    assert node.values()[2] == 10
    for result in node.boot(), node.do("plan"), node.do("apply"), node.do("verify"):
        assert "by a rollback" in warnings(result) and result.json["profile"] == "@1" and node.values() == TUNED
    node.edit(site(30))
    assert node.held() == TUNED and node.status("generation", "rolled_back") == (1, False)
    assert node.do("apply").json["generation"] == 3 and node.values()[2] == 30


def test_a_rollback_overrules_files_that_were_never_applied(node):
    node.edit(site(30))
    node.do("rollback")
    node.edit(f"# a comment\n{site(30)}")
    node.boot()
    assert node.values() == TUNED


def test_each_rollback_goes_one_step_further_back(node):
    for text in site(30), f"# a comment\n{site(30)}":
        node.edit(text)
        node.do("apply")
    for swappiness in 20, 10:
        node.do("rollback")
        assert node.values()[2] == swappiness
    assert "no earlier generation" in node.do("rollback", code=2).err and node.values()[2] == 10


SAME_SENSE = [
    {CONFIGURED: "# ours\n" + site(20, "limits: {memlock: 1G}  # for RDMA")},
    {CONFIGURED: "limits:\n  memlock: 1024M\nsysctl: {vm.swappiness: '20'}\nmemory: {thp: never}\n"
                 "cpu: {governor: performance}\ndescription: Ours\nrefresh: pinned"},
    {"etc/hosttune/profile.d/empty.yaml": b""},
    {CONFIGURED: site(5), "etc/hosttune/profile.d/a.yaml": "{limits: {memlock: 1G}, sysctl: {vm.swappiness: 20}}"},
]


@pytest.mark.parametrize("files", SAME_SENSE)
@pytest.mark.parametrize("rolled_back", [False, True])
def test_other_words_make_no_generation_and_end_no_rollback(node, files, rolled_back):
    if rolled_back:
        node.do("rollback")
    for path, text in files.items():
        node.host.write(path, text)
    assert node.do("apply").writes == [] and sorted(listed(node)) == [1, 2]
    assert node.status("rolled_back", "files") == ((True, "differ") if rolled_back else (False, "in-force"))


@pytest.mark.parametrize("more", ["refresh: follow", "overrides: [{when: {arch: aarch64}, memory: {thp: always}}]",
                                  "overrides: [{when: {arch: aarch64}, memory: null}]"])
def test_what_changes_no_value_here_can_still_be_a_generation(node, more):
    node.edit(site(20, f"limits: {{memlock: 1G}}\n{more}"))
    assert node.do("plan").json["changed"]  # or Puppet would never apply it
    assert node.do("apply").writes == [] and node.runs()[0]["generation"] == 3 and not node.do("plan").json["changed"]


@pytest.mark.parametrize("files", [
    {CONFIGURED: b""}, {CONFIGURED: "# nothing yet"}, {CONFIGURED: "{}"},
    {CONFIGURED: b"", "etc/hosttune/profile.d/a.yaml": "memory: {thp: never}"},
    {CONFIGURED: "{include: [base], memory: {thp: never}}", "etc/hosttune/profiles/base.yaml": b""}])
def test_files_that_were_cut_to_nothing_are_invalid(node, files):
    for path, text in files.items():
        node.host.write(path, text)
    assert node.do("apply", code=2).writes == [] and node.status("files") == "invalid"
    node.boot(code=2)
    assert node.values() == ("performance", "never", 20) and sorted(listed(node)) == [1, 2]


def test_what_could_not_be_restored_is_tried_again(node):
    (node.host / GOVERNOR).rename(node.host / "offline")
    node.edit("memory: {thp: never}")
    node.do("apply")
    assert node.status("waiting") == ["restoring cpu.governor"] and node.host.read(SWAPPINESS) == "60"
    (node.host / "offline").rename(node.host / GOVERNOR)
    node.do("apply")
    assert node.values()[0] == node.at_power_on[GOVERNOR] and node.status("waiting") == []


def test_a_generation_of_a_private_file_stays_private(node):
    node.edit(site(30))
    (node.host / CONFIGURED).chmod(0o600)
    node.do("apply")
    node.do("rollback")
    node.do("rollback", "@3")
    assert [path.stat().st_mode & 0o777 for path in node.host.root.rglob("generations/3-*")] == [0o600, 0o600]


def test_verify_judges_several_profiles_in_one_report(node, tmp_path):
    (tmp_path / "other.yaml").write_text("sysctl: {vm.swappiness: 33}")
    result = node.do("verify", "@current", "@2", tmp_path / "other.yaml", code=1)
    assert [(item["want"], item["status"]) for item in result.items("sysctl.vm.swappiness")] == [
        ("20", "ok"), ("33", "drift")]
    assert node.do("verify", "@current", tmp_path / "other.yaml", "--only", "memory").statuses() == {"ok"}
    assert "no such setting" in node.do("verify", "@1", "@2", "--only", "modules", code=2).err
    node.do("verify", "@current", "nonesuch", code=2)


def test_rolling_back_to_the_files_ends_it(node):
    node.do("rollback")
    node.do("rollback", "@2")
    assert node.status("rolled_back", "files") == (False, "in-force") and node.do("apply").json["warnings"] == []


def test_a_generation_that_was_tampered_with_is_refused(node):
    path, = (node.host / STORE / "generations").glob("1-*")
    path.write_text(path.read_text().replace("swappiness: 10", "swappiness: 11"))
    assert path.name in node.do("rollback", code=4).err and node.values()[2] == 20


def test_an_image_has_no_generations(tmp_path):
    image = bare_image(tmp_path / "image")
    for verb in "enable", "apply":
        assert tune(image, verb, "gpu-node", flag="--image").json["generation"] is None
    assert not (image / STORE).exists()


def test_history(node):
    node.do("apply", "sysctl: {vm.swappiness: 30}", env={"SUDO_USER": "ops"})
    node.do("apply")
    for _ in range(3):
        node.host.write(SWAPPINESS, 99)
        node.refresh()
    node.boot()
    runs = node.runs("--only", "sysctl")
    assert [(run["command"], run["generation"], run["repeats"], run["changes"][0]["before"], run["changes"][0]["after"])
            for run in runs] == [
        ("apply", 2, 1, "60", "20"), ("refresh", 2, 3, "99", "20"), ("apply", 2, 1, "30", "20"),
        ("apply", 2, 1, "20", "30"), ("apply", 2, 1, "10", "20"), ("apply", 1, 1, "60", "10")]
    assert runs[3]["by"] == "ops"
    assert runs[0]["boot"] == node.host.read("proc/sys/kernel/random/boot_id") != runs[1]["boot"]
    assert "sysctl.vm.swappiness: 20 -> 30" in run("history", "-v", "--root", node.host.root).out


def test_text_stays_text_in_the_history(node):
    node.host.write("proc/sys/kernel/core_pattern", "core")
    value = 'é"\\%s\\t'
    node.do("apply", json.dumps({"sysctl": {"kernel.core_pattern": value}}), env={"SUDO_USER": "a\tb\n"})
    assert node.runs()[0]["changes"][0]["after"] == value and node.ask("history")["warnings"] == []


@pytest.mark.parametrize("tail", [b"1\t2026-12-25T00:00:00Z\tboo", b"\0" * 5000])
def test_a_torn_last_line(node, tail):
    runs = node.runs()
    for path in (node.host / STORE).glob("history*"):
        path.write_bytes(path.read_bytes() + tail)
    assert node.runs() == runs
    node.do("rollback")
    assert node.runs()[1:] == runs and node.ask("history")["warnings"] == []


def test_the_history_stays_within_four_mebibytes(node):
    for number in 1, 2, 1:
        for name in "history", "history.root":
            line = (node.host / STORE / name).read_bytes().splitlines(keepends=True)[-1]
            (node.host / STORE / name).write_bytes(line * (2 ** 20 // len(line)))
        node.do("rollback", f"@{number}")
        assert sum(path.stat().st_size for path in (node.host / STORE).glob("history*")) <= 2 ** 22
    assert (node.host / STORE / "history").stat().st_size < 4096 and len(node.runs("--only", "memory")) == 0


@pytest.mark.parametrize("error", ["ENOSPC", "EROFS"])
def test_tuning_goes_on_without_var_and_nothing_is_lost(node, error):
    node.edit(site(30))
    faults = [fault("write,rename,unlink,mkdir", f"*/{STORE}/*", error)]
    assert "last only for this boot" in warnings(node.do("apply", faults=faults))
    assert node.status("generation") == 3 and node.runs()[0]["generation"] == 3 and node.values()[2] == 30
    node.refresh()
    node.power_on()
    assert swappiness_of(node, "@current") == 30 and node.runs()[0]["generation"] == 3


def test_sixteen_writers_give_one_order(node):
    def write(value):
        return run("apply", "-", "--root", node.host.root, stdin=f"sysctl: {{vm.swappiness: {value}}}").code

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(write, range(100, 116))) == {0}
    changes = [run["changes"][0] for run in reversed(node.runs()[:16])]
    assert [change["before"] for change in changes] == ["20", *(change["after"] for change in changes[:-1])]
    assert changes[-1]["after"] == node.host.read(SWAPPINESS)


def test_a_record_of_an_unknown_kind_is_kept_and_the_rest_is_reverted(node):
    journal = json.loads(node.host.read(JOURNAL))
    foreign = {"kind": "later", "name": "x", "setting": "a.b", "target": "", "before": "1", "extra": [1]}
    journal["runs"][0]["records"].append(foreign)
    node.host.write(JOURNAL, json.dumps(journal))
    assert "this one cannot undo" in warnings(node.do("revert")) and node.values()[2] == 60
    assert [run["records"] for run in json.loads(node.host.read(JOURNAL))["runs"]] == [[foreign]]


def test_state_from_a_newer_version_is_not_replaced(node):
    node.host.write("run/hosttune/holding.json", '{"version": 2}')
    before = state(node.host)
    assert "newer hosttune" in node.do("revert", code=4).err and state(node.host) == before


def test_reports_say_when_and_where(node):
    node.host.write("sys/class/dmi/id/product_name", "HGX")
    report = node.do("verify").json
    assert report["kernel"] == node.host.read("proc/sys/kernel/osrelease") and report["product"] == "HGX"
    assert report["hosttune_version"] in run("--version").out
    assert report["profile_digest"] == node.do("verify", "@2").json["profile_digest"] != \
        node.do("plan", "@1").json["profile_digest"]


def test_output(node, tmp_path):
    def text(*arguments, **options):
        result = run(*arguments, "--root", node.host.root, **options)
        return result.out + result.err

    assert "drift" not in text("revert", "--dry-run")
    assert "vm.swapiness" in text("apply", "-q", "-", stdin="sysctl: {vm.swapiness: 1}")
    assert "'governor'" in text("verify", "-", "--format=line", stdin="cpu: {govenor: x}")
    (node.host / CONFIGURED).unlink()
    text("enable", "gpu-node")
    (tmp_path / "v2.yaml").write_text(site(30))
    enabled = text("enable", tmp_path / "v2.yaml")
    assert "gpu-node ->" in enabled and enabled.count("at-boot") == enabled.count("\nskipped") == 1
    assert node.do("plan").item("sysctl.vm.swappiness")["source"].endswith("v2.yaml:3")


def test_a_boot_is_not_pointed_at_a_generation_that_missed_the_disk(node):
    node.edit(site(30))
    node.do("apply", faults=[fault("write", f"*/{STORE}/generations/*", "ENOSPC")])
    node.edit("cpu: {")
    assert node.boot(code=2).json["generation"] == 2 and node.values()[2] == 20


@pytest.mark.parametrize("command", [("revert", "--last"), ("apply", site(20))])
def test_undoing_a_rollback_by_hand_names_the_way_back(node, command):
    node.do("rollback")
    assert "`hosttune rollback @2`" in warnings(node.do(*command))
