"""What a refresh holds after each command."""

import fcntl
import subprocess
import time

import pytest

from enabled import CONFIGURED, DRIFTED, GOVERNOR, SWAPPINESS, TUNED, Node, site, warnings

from harness import BINARY, BUILD, EMULATED, ENVIRONMENT, MAX_MAP_COUNT, fault, run

FOLLOW = "refresh: follow"


@pytest.fixture
def following(tmp_path):
    node = Node(tmp_path / "host", site(10, FOLLOW))
    node.boot()
    return node


def test_all_is_held_and_a_refresh_that_changes_nothing_writes_nothing(node):
    assert node.held() == TUNED and node.status("refresh", "files", "generation") == ("holding", "in-force", 1)
    assert node.refresh().log == []


def test_after_a_revert_only_what_is_applied_is_held(node):
    node.do("revert")
    assert node.held() == DRIFTED and node.status("refresh", "why") == ("paused", "the host was reverted")
    assert "not being corrected, since the host was reverted" in warnings(node.do("verify", code=1))
    node.do("apply", "--only", "cpu")
    assert node.held() == ("performance", "always", 99)
    assert node.status("set_aside") == ["memory.thp", "sysctl.vm.swappiness"]
    node.do("apply")
    assert node.held() == TUNED and node.status("set_aside") == []


@pytest.mark.parametrize("take_back", [("apply",), ("apply", "--only", "sysctl"),
                                       ("apply", "sysctl: {vm.swappiness: 10}")])
def test_a_trial_is_set_aside_until_the_configured_value_is_applied(node, take_back):
    said = warnings(node.do("apply", "sysctl: {vm.swappiness: 30}"))
    assert "differs from the profile in force" in said and "sysctl.vm.swappiness" in said and "--prune" not in said
    assert node.held() == ("performance", "never", 99) and node.status("set_aside") == ["sysctl.vm.swappiness"]
    assert "differs from the profile in force" in warnings(node.do("verify", code=1))
    node.do(*take_back)
    assert node.held() == TUNED


def test_another_key_for_the_same_file_sets_it_aside_too(node):
    node.do("apply", f"sysfs: {{/{GOVERNOR}: powersave}}")
    assert node.refresh().code == 0 and node.host.read(GOVERNOR) == "powersave"
    node.boot()
    assert node.held() == TUNED


def test_reverting_one_setting_leaves_the_rest_held(node):
    assert "differs from the profile in force" in warnings(node.do("revert", "--only", "memory.thp"))
    assert node.held() == ("performance", "always", 10)


def test_last_passes_over_a_refresh_that_only_mended_drift(node):
    node.do("apply", "sysctl: {vm.swappiness: 30}")
    node.host.write(GOVERNOR, "schedutil")
    assert node.refresh().json["changed"]
    node.do("revert", "--last")
    assert node.values() == node.held() == TUNED


def test_last_undoes_a_refresh_that_brought_an_edit(following):
    node = following
    node.edit(site(20, FOLLOW))
    assert node.refresh().json["generation"] == 2 and node.values()[2] == 20
    node.do("revert", "--last")
    assert node.refresh().code == 0 and node.values() == TUNED


@pytest.mark.parametrize("mode", ["follow", "pinned"])
def test_a_typo_at_boot(node, mode):
    node.edit(site(20, f"refresh: {mode}"))
    node.do("apply")
    node.host.write("etc/hosttune/profile.d/a.yaml", "memory: {thpp: always}")
    assert "a.yaml:1" in warnings(node.boot(code=2)) and node.values() == ("performance", "never", 20)
    assert node.status("files", "generation") == ("invalid", 2) and node.do("verify", "@current")
    node.drift()
    assert node.refresh().code == (2 if mode == "follow" else 0) and node.values() == ("performance", "never", 20)
    node.host.write("etc/hosttune/profile.d/a.yaml", "memory: {thp: madvise}")
    assert node.held()[1] == ("madvise" if mode == "follow" else "never")
    node.do("apply")
    assert node.held() == ("performance", "madvise", 20) and node.status("files", "generation") == ("in-force", 3)


@pytest.mark.parametrize("mode", ["follow", "pinned"])
def test_a_new_key_that_the_kernel_lacks_at_boot(node, mode):
    node.edit(site(20, f"refresh: {mode}"))
    node.do("apply")
    node.edit(f"refresh: {mode}\nlimits: {{memlock: 1G}}\nsysctl: {{vm.max_map_count: 70000, vm.swapiness: 1}}")
    node.power_on()
    node.do("apply", "--early")
    assert "vm.swapiness is new" in warnings(node.do("apply", "--from-unit", code=1))
    assert node.held() == ("performance", "never", 20) and node.status("generation", "files") == (2, "differ")
    assert node.host.read(MAX_MAP_COUNT) == "65530" and not list(node.host.root.rglob("90-hosttune-*"))


def test_what_was_required_before_and_has_gone_does_not_hold_up_an_edit(node):
    node.edit(site(20, "devices: {'0000:99:00.0': {aspm: {value: off, required: true}}}"))
    node.do("apply", code=1)
    node.edit(node.host.read(CONFIGURED).replace("20", "30"))
    assert node.boot(code=1).json["generation"] == 3 and node.values()[2] == 30


def test_the_first_boot_applies_what_it_can(tmp_path):
    node = Node(tmp_path / "host")
    node.edit("cpu: {")
    assert "error" in node.boot(code=2).json and node.status("files", "generation") == ("invalid", None)
    node.edit(site().replace("{vm.", "{vm.swapiness: 1, vm."))
    assert node.boot(code=1).json["generation"] and node.values() == TUNED


def test_missing_files_are_not_replaced_by_a_generation(node):
    (node.host / "etc/hosttune/profile.yaml").unlink()
    assert node.boot(code=2).writes == [] and node.status("files") == "none"


def test_a_refresh_reads_its_profile_under_the_lock(following):
    node = following
    with open(node.host / "run/hosttune/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        refresh = subprocess.Popen([BINARY, "apply", "--refresh", "-q", "--root", node.host.root], env=ENVIRONMENT)
        time.sleep(1)
        node.edit(site(20, FOLLOW))
    assert refresh.wait() == 0 and node.values()[2] == 20


def test_an_edit_waits_by_default_and_cannot_unpin_itself(node):
    node.edit(site(20, FOLLOW))
    assert node.held() == TUNED and node.status("files", "refresh_mode") == ("differ", "pinned")
    node.do("verify", "@current")
    node.do("verify", code=1)
    node.boot()
    assert node.values()[2] == 20 and node.status("files", "refresh_mode") == ("in-force", "follow")


def test_off(node):
    node.edit(site(10, "refresh: off"))
    node.do("apply")
    node.edit(site(20))
    assert node.held() == DRIFTED and node.status("refresh") == "off"


def test_what_enable_has_staged_is_not_drift_of_the_current_generation(node):
    (node.host / CONFIGURED).unlink()
    node.do("enable", site(10, "limits: {memlock: 1G}"), "--now")
    result = node.do("enable", site(20, "limits: {memlock: 2G}"))
    assert result.item("boot.profile")["found"] and node.status("refresh", "files") == ("holding", "differ")
    assert node.held() == TUNED and "2097152" in node.host.read("etc/security/limits.d/90-hosttune-memlock.conf")
    assert node.do("verify", "@current").statuses("limits.memlock") == {"skipped"}
    node.host.write(SWAPPINESS, 99)
    node.do("verify", "@current", code=1)
    node.boot()
    assert node.held() == ("performance", "never", 20)


def test_a_limit_that_has_left_the_profile_goes_with_the_boot(node):
    node.edit(site(10, "limits: {memlock: 1G}"))
    node.do("apply")
    node.edit(site())
    assert node.boot().statuses("limits.memlock") == {"changed"} and not list(node.host.root.rglob("90-hosttune-*"))


def test_disable_pauses(node):
    node.do("disable")
    assert node.held() == DRIFTED and node.status("refresh") == "off"


@pytest.mark.parametrize("command", [("enable",), ("apply", "--atomic")])
def test_files_that_were_staged_or_undone_are_not_followed(following, command):
    following.edit(site(20, FOLLOW))
    following.do(*command, code=None, faults=[fault("write", "*/swappiness", "EINVAL")])
    assert following.held() == TUNED and following.status("refresh", "files") == ("holding", "differ")
    following.edit(site(30, FOLLOW))
    assert following.held()[2] == 30


def test_what_is_there_is_applied_before_the_wait(node):
    node.edit(site(20).replace("{vm.", "{vm.swapiness: 1, vm."))
    apply = subprocess.Popen([BINARY, "apply", "--wait=60", "-q", "--root", node.host.root], env=ENVIRONMENT)
    deadline = time.time() + 20
    while node.host.read(SWAPPINESS) != "20" and time.time() < deadline:
        time.sleep(0.05)
    is_waiting = apply.poll() is None
    node.host.write("proc/sys/vm/swapiness.new", 0)
    (node.host / "proc/sys/vm/swapiness.new").rename(node.host / "proc/sys/vm/swapiness")
    assert is_waiting and time.time() < deadline and apply.wait() == 0
    assert node.host.read("proc/sys/vm/swapiness") == "1"


def test_status_counts_what_is_put_back_and_names_the_rival(node):
    node.host.write("etc/sysctl.d/site.conf", "vm.swappiness = 99")
    for _ in range(3):
        node.held()
    rivals = {tug["setting"]: tug["rival"] for tug in node.status("put_back") if tug["times"] == 3}
    assert len(rivals) == 3 and "site.conf:1" in rivals["sysctl.vm.swappiness"] and rivals["memory.thp"] is None


def test_metrics(node):
    node.do("revert")
    lines = run("verify", "@current", "--format=prometheus", "--root", node.host.root).out.splitlines()
    assert {"hosttune_generation 1", "hosttune_refresh_paused 1", "hosttune_files_invalid 0",
            'hosttune_item_not_ok{setting="cpu.governor",target="policy1",status="drift"} 1'} <= set(lines)


@pytest.mark.skipif(EMULATED, reason="strace would see the emulator")
@pytest.mark.parametrize("profile", [[], ["@current"]])
def test_verify_opens_at_most_two_of_the_new_files(node, tmp_path, profile):
    subprocess.run(["strace", "-o", tmp_path / "calls", "-y", "-e", "trace=open,openat,openat2", BUILD / "hosttune",
                    "verify", *profile, "-q", "--root", node.host.root], check=True)
    opened = {line.split(" = ")[-1].split("<")[1] for line in (tmp_path / "calls").read_text().splitlines()
              if ">" == line[-1]}
    assert 1 <= len([path for path in opened if "/run/hosttune/" in path or "/var/lib/hosttune/" in path]) <= 2


def test_following_an_edit_takes_back_what_is_set_aside(following):
    following.do("apply", "memory: {thp: madvise}")
    following.edit(site(44, FOLLOW))
    assert following.held() == ("performance", "never", 44) and following.status("set_aside") == []


def test_removing_the_files_changes_nothing_either(following):
    (following.host / CONFIGURED).unlink()
    assert following.held() == TUNED and following.status("refresh", "files") == ("holding", "none")


def test_without_a_generation_an_edit_is_not_held(tmp_path):
    node = Node(tmp_path / "host")
    node.do("apply", "--only", "sysctl")
    assert node.held() == ("schedutil", "always", 10)
    node.edit(site(20))
    assert node.held() == DRIFTED and node.status("refresh", "why") == ("paused", "no generation is in force")


def test_enabling_again_says_that_refreshes_are_still_paused(node):
    node.do("disable")
    assert "drift is not corrected until" in run("enable", "--root", node.host.root).out


def test_the_early_pass_may_be_disruptive_but_not_once_the_boot_is_over(node):
    switch = "proc/sys/net/ipv6/conf/all/disable_ipv6"
    node.host.write("proc/net/if_inet6", f"{1:032} 01 80 10 80 lo")
    node.edit("sysctl: {net.ipv6.conf.all.disable_ipv6: 1}")
    node.host.write(switch, 0)
    node.do("apply", "--early", code=1)
    assert node.host.read(switch) == "0"
    node.power_on()
    node.do("apply", "--early")
    assert node.host.read(switch) == "1"


@pytest.fixture
def unmounted(node):
    """It is early in a boot, and /var is not there yet. A rollback overrules the files, which ask for more."""
    node.edit(site(20).replace("{vm.", "{vm.max_map_count: 70000, vm."))
    node.do("apply")
    node.do("rollback")
    node.power_on()
    (node.host / "var").rename(node.host / "unmounted")
    node.host.write("proc/self/mounts", "/dev/vda / ext4 rw 0 0")
    return node


def test_the_early_pass_waits_for_a_local_var(unmounted):
    host = unmounted.host
    host.write("run/systemd/generator/local-fs.target.requires/var.mount", "")
    early = subprocess.Popen([BINARY, "apply", "--early", "-q", "--root", host.root], env=ENVIRONMENT)
    time.sleep(0.5)
    (host / "unmounted").rename(host / "var")
    host.write("proc/self/mounts", "/dev/vda / ext4 rw 0 0\n/dev/vdb /var ext4 rw 0 0")
    assert early.wait(20) == 0 and (host.read(SWAPPINESS), host.read(MAX_MAP_COUNT)) == ("10", "65530")


def test_before_a_var_on_the_network_it_applies_the_files_and_the_boot_corrects_that(unmounted):
    host = unmounted.host
    host.write("run/systemd/generator/remote-fs.target.requires/var.mount", "")
    unmounted.do("apply", "--early")
    assert host.read(SWAPPINESS) == "20"
    (host / "unmounted").rename(host / "var")
    unmounted.do("apply", "--from-unit")
    assert (host.read(SWAPPINESS), host.read(MAX_MAP_COUNT)) == ("10", "65530")


@pytest.mark.parametrize("damage", [lambda text: text[:-40], lambda text: text.replace('"version":1', '"version":2')])
def test_a_refresh_with_nothing_to_do_still_notices_a_bad_journal(node, damage):
    assert node.refresh().code == 0
    node.host.write("run/hosttune/journal.json", damage(node.host.read("run/hosttune/journal.json")))
    assert node.refresh().code == 4
