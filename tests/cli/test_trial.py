"""Trials on a tree, with commands that report what they find in it."""

import contextlib
import fcntl
import json
import math
import os
import pty
import pwd
import resource
import signal
import statistics
import subprocess
import time

import jsonschema
import pytest

from enabled import SWAPPINESS, THP, TUNED
from harness import BINARY, EMULATED, ENVIRONMENT, JOURNAL, REPORT_SCHEMA, TOP, fault, run, state

SCHEMA = jsonschema.Draft7Validator(json.loads((TOP / "schemas/trial.schema.json").read_text()))
TRIED = "sysctl: {vm.swappiness: 5}\nmemory: {thp: madvise}"
FLAG = "run/hosttune.refresh"
NUMBER = "--metric=^([0-9.]+)$"
needs_subreaper = pytest.mark.skipif(EMULATED, reason="the emulator refuses PR_SET_CHILD_SUBREAPER")


def command_line(node, profile, script, *options):
    (node.host.root.parent / "tried.yaml").write_text(profile)
    return ["trial", node.host.root.parent / "tried.yaml", "--root", node.host.root, *options,
            "--", "sh", "-c", f"cd {node.host.root}; {script}"]


def trial(node, profile, script, *options, code=0, **more):
    result = run(*command_line(node, profile, script, "--format=json", "--runs=2", *options),
                 log=node.host.root.parent / "log", **more)
    assert result.code == code, result
    (REPORT_SCHEMA if code else SCHEMA).validate(result.json)
    return result


def everything(node):
    return state(node.host), node.host.read(JOURNAL), node.ask("status")


def seen(node):
    return (node.host.root.parent / "seen").read_text().split()


def heed_signals():
    """Tests that run in the background or under nohup inherit these as ignored, and hosttune leaves them so."""
    for number in signal.SIGINT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def waiting_trial(node, at_swappiness):
    """Its command waits in the first run, after the warm-up, that finds that value."""
    pid = node.host.root.parent / "pid"
    script = f"[ -e ../warm ] && [ $(cat {SWAPPINESS}) = {at_swappiness} ] && " \
             "{ sleep 50 & echo $$ $! >../new; mv ../new ../pid; wait; }; touch ../warm"
    with subprocess.Popen([BINARY, *command_line(node, TRIED, script)], env=ENVIRONMENT, stderr=subprocess.PIPE,
                          text=True, preexec_fn=heed_signals) as process:
        try:
            while not pid.exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            yield process, [int(number) for number in pid.read_text().split()]
        finally:
            process.kill()
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                os.killpg(int(pid.read_text().split()[0]), signal.SIGKILL)


def wait_for(path):
    deadline = time.monotonic() + 30
    while not path.exists():
        assert time.monotonic() < deadline, path
        time.sleep(0.02)


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError), open(f"/proc/{pid}/stat") as file:
        return file.read().split()[2] != "Z"


def test_pairs_follow_a_warm_up_and_the_host_is_left_as_it_was(node):
    before = everything(node)
    report = trial(node, TRIED, f"cat {SWAPPINESS} | tee -a ../seen; echo >>../seen", NUMBER, "--runs=6").json
    warm_up, *runs = seen(node)
    pairs = list(zip(runs[::2], runs[1::2]))
    assert warm_up == "10" and sorted(pairs) == [("10", "5")] * 3 + [("5", "10")] * 3
    result, = report["results"]
    assert [result[name] for name in ("before", "after", "ratio")] == pytest.approx([10, 5, 0.5])
    assert (result["setting"], result["verdict"]) == (None, "lower")
    assert sorted(report["tried"]) == ["memory.thp", "sysctl.vm.swappiness"]
    assert everything(node) == before and node.held() == TUNED
    assert [(change["before"], change["after"]) for entry in node.runs("--only=sysctl") if "trial" in entry["command"]
            for change in entry["changes"]] == [("5", "10"), ("10", "5")]
    assert [entry["command"] for entry in node.runs() if "trial" in entry["command"]] == ["trial-end", "trial"]


def test_the_interval_is_students_on_the_log_ratios(node):
    script = f"[ $(cat {SWAPPINESS}) = 5 ] || exec echo 100; echo >>../runs; echo $((96 + $(wc -l <../runs) * 7 % 11))"
    result, = trial(node, TRIED, script, NUMBER, "--runs=5").json["results"]
    logs = [math.log(after / before) for before, after in result["pairs"]]
    margin = 2.7764 * statistics.stdev(logs) / math.sqrt(5)
    expected = [math.exp(statistics.mean(logs) + sign * margin) for sign in (-1, 1)]
    assert result["interval"] == pytest.approx(expected, rel=1e-5)
    assert result["verdict"] == "no-difference"
    assert result["could_miss"] == pytest.approx(max(1 - expected[0], expected[1] - 1), rel=1e-3)


def test_wall_time_and_the_table(node):
    script = f"if [ $(cat {SWAPPINESS}) = 5 ]; then sleep 1; else sleep 0.2; fi"
    result = run(*command_line(node, TRIED, script, "--runs=4"))
    heading, row = [line.split() for line in result.out.splitlines()[:2]]
    assert heading == ["Metric", "Before", "After", "Change", "95%", "interval", "Verdict"] and result.err == ""
    assert (row[0], row[-1]) == ("seconds", "higher") and 0.2 <= float(row[1]) < 1 <= float(row[2]) < 2


def test_each_tries_one_setting_at_a_time_and_corrects_for_their_number(node):
    report = trial(node, TRIED, f"cat {SWAPPINESS}; echo $(cat {SWAPPINESS}),$(grep -c madvise {THP}) >>../seen",
                   NUMBER, "--each").json
    assert {result["setting"]: result["verdict"] for result in report["results"]} == {
        "sysctl.vm.swappiness": "lower", "memory.thp": "no-difference"}
    assert report["confidence"] == pytest.approx(0.975) and set(seen(node)) == {"10,0", "5,0", "10,1"}


UNTRIABLE = """
services: {slurmd: {memlock: unlimited}}
boot: {arguments: [nosmt]}
modules: {ib_umad: loaded}
devices: {rdma: {mtu: 4092}}
memory: {hugepages: {2M: 0}}
"""


def test_what_cannot_be_tried_is_listed_and_never_written(node):
    node.do("apply", "memory: {hugepages: {2M: 4}}")
    node.host.fill("sys/class/net/ib0", flags="0x1003", carrier=1, carrier_up_count=1)
    node.host.write("proc/sys/net/ipv4/ip_forward", 0)
    result = trial(node, UNTRIABLE + "sysctl: {vm.swappiness: 5, net.ipv4.ip_forward: 1, vm.misspelt: 1}", "true")
    why = result.json["why_not_tried"]
    assert list(why) == result.json["not_tried"] and result.json["tried"] == ["sysctl.vm.swappiness"]
    assert sorted(why) == ["boot.arguments", "devices.rdma.mtu", "memory.hugepages.2M", "modules.ib_umad",
                           "services.slurmd.memlock", "sysctl.net.ipv4.ip_forward", "sysctl.vm.misspelt"]
    assert "restart" in why["services.slurmd.memlock"] and "link of ib0" in why["devices.rdma.mtu"]
    assert {path for path in result.writes if path.startswith("/")} == {str(node.host / SWAPPINESS)}


@pytest.mark.parametrize("profile", ["sysctl: {vm.swappiness: 10}", "services: {slurmd: {memlock: unlimited}}"])
def test_if_nothing_would_change_nothing_is_run(node, profile):
    before = everything(node)
    result = run(*command_line(node, profile, "touch ../seen"))
    assert result.code == 0 and "nothing was run" in result.out
    assert not (node.host.root.parent / "seen").exists() and everything(node) == before


def test_the_command_gets_the_login_limits_and_no_file_does(node):
    own, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    result = trial(node, "limits: {nofile: 300}", "ulimit -n", NUMBER)
    assert result.json["results"][0]["pairs"] == [[own, 300]] * 2
    assert [path for path in result.writes if path.startswith("/")] == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_under_sudo_the_command_is_the_callers(node):
    user = pwd.getpwnam("nobody")
    result = run(*command_line(node, TRIED, "echo $(id -u) $(id -G) $USER $HOME $(umask) >&2", "--runs=2", "-v"),
                 env={"SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid)}, umask=0o27)
    assert result.err.count(f"{user.pw_uid} {user.pw_gid} nobody {user.pw_dir} 0027\n") == 5, result
    assert "no user's" in trial(node, TRIED, "true", env={"SUDO_UID": "x"}, code=2).err


@pytest.mark.parametrize("script, options, message", [
    ("echo no GPU >&2; exit 3", [], "sh exited with status 3 (its last words: no GPU); the host is as it was"),
    (f"[ $(cat {SWAPPINESS}) = 10 ]", [], "with the profile: sh exited with status 1"),
    (f"[ $(cat {SWAPPINESS}) = 10 ] || kill -9 $$", [], "was killed by signal 9"),
    ("echo fast", [NUMBER], "printed no line that --metric matches"),
    ("echo 0", [NUMBER], "took '0' from the output"),
    *((f"echo {text} it/s", [f"--metric={metric}"], "only a part of a number") for text, metric in [
        ("12,345.6", "([0-9.]+) it/s"), ("1.2e+04", "([0-9.]+) it/s"), ("1.25", "([0-9]+) it/s"),
        ("125", ".*([0-9]+) it/s"), ("12,345", "^([0-9]+)"), ("1.5", "^([0-9]+)"), ("1e-3", "^([0-9]+)")]),
    ("echo 1.2.3", [NUMBER], "took '1.2.3' from the output")])
def test_a_command_that_fails_ends_the_trial(node, script, options, message):
    before = everything(node)
    assert message in trial(node, TRIED, script, *options, code=1).json["error"]["message"]
    assert everything(node) == before


def test_the_last_match_counts_however_much_is_printed(node):
    script = r"seq 200000; sleep 20 & printf '\0\377 1 it/s\r 2.5 it/s\r\n' >&2; printf 'end 3e2 it/s' >&2; kill $!"
    result, = trial(node, TRIED, script, "--metric= ([0-9.e]+) it/s$").json["results"]
    assert result["pairs"] == [[300, 300]] * 2


@pytest.mark.parametrize("text, metric, number", [
    ("12,345.6 it/s", "([0-9.,]+) it/s", 12345.6), ("17,345,ok", "^17,([0-9]+),", 345), ("step-5.", "([0-9]+)", 5)])
def test_numbers_as_programs_print_them(node, text, metric, number):
    assert trial(node, TRIED, f"echo {text}", f"--metric={metric}").json["results"][0]["pairs"][0] == [number] * 2


@pytest.mark.parametrize("name", sorted(path.stem for path in TOP.glob("profiles/*.yaml")))
def test_every_built_in_profile_can_be_tried(host, name):
    before = state(host)
    result = run("trial", name, "--root", host.root, "--runs=2", "--format=json", "--", "true")
    assert result.code == 0 and state(host) == before, result
    SCHEMA.validate(result.json)


def test_the_locks_are_of_the_kinds_that_the_releases_take(node):
    """So an old and a new hosttune exclude each other during an upgrade."""
    with waiting_trial(node, 5):
        for name, take in ("lock", fcntl.flock), ("trial.lock", fcntl.lockf):
            with open(node.host / f"run/hosttune/{name}") as file, pytest.raises(BlockingIOError):
                take(file, fcntl.LOCK_SH | fcntl.LOCK_NB)


def test_a_killed_trial_stays_in_sight_until_it_is_undone(node):
    with waiting_trial(node, 5) as (process, _):
        assert "a trial is running" in node.do("verify", code=1).json["warnings"][0]
        process.kill()
        process.wait()
    assert "has not restored" in node.status("warnings")[0] and "later" not in node.status("warnings")[0]
    node.do("apply", "memory: {max_map_count: 300000}")
    assert "later changes first" in trial(node, "memory: {max_map_count: 400000}", "true").json["warnings"][0]
    node.do("revert", "--last")
    assert any("has not restored" in warning for warning in node.do("verify", code=1).json["warnings"])
    node.do("revert", "--last")
    assert (node.values(), node.status("warnings")) == (TUNED, [])


def test_a_write_that_fails_ends_the_trial(node):
    before = everything(node)
    result = trial(node, TRIED, "true", faults=[fault("write", "*/swappiness", "EPERM")], code=1)
    assert "cannot set sysctl.vm.swappiness" in result.err and everything(node) == before


def test_an_undo_that_fails_is_owned_up_to_and_can_be_finished(node):
    before = everything(node)
    result = trial(node, TRIED, "true", faults=[fault("write", "*/swappiness", "EIO", 2)], code=1)
    assert result.json["changed"] and "NOT as it was" in result.err and node.values()[2] == 5
    assert "revert --last` first" in trial(node, TRIED, "true", code=4).err
    node.do("revert", "--last")
    assert everything(node) == before


@pytest.mark.parametrize("value", [7, 10])
def test_a_rival_during_a_run_ends_the_trial(node, value):
    before = everything(node)
    result = trial(node, TRIED, f"[ $(cat {SWAPPINESS}) = 10 ] || echo {value} >{SWAPPINESS}", code=1)
    assert f"something else changed sysctl.vm.swappiness from 5 to {value}" in result.err and everything(node) == before


@pytest.mark.parametrize("when, ending", [
    ("true", "true"), ("true", "false"), (f"[ -e ../warm ] && [ $(cat {SWAPPINESS}) = 10 ]", "true")])
def test_a_rival_while_nothing_is_in_effect_is_owned_up_to(node, when, ending):
    result = trial(node, TRIED, f"{when} && echo 33 >{SWAPPINESS}; touch ../warm; {ending}", code=1)
    assert "something else changed sysctl.vm.swappiness from 10 to 33" in result.err and "as it was" not in result.err
    assert node.values() == (*TUNED[:2], 33)


@needs_subreaper
def test_what_the_command_leaves_running_is_ended(node):
    trial(node, TRIED, "sleep 50 & echo $! >>../seen")
    assert len(seen(node)) == 5 and not any(map(is_running, seen(node)))


@needs_subreaper
def test_a_job_in_a_process_group_of_its_own_is_ended_too(node):
    script = "timeout 50 sh -c 'echo $$ >../seen; exec sleep 50' & until [ -s ../seen ]; do sleep 0.02; done; exit 1"
    trial(node, TRIED, script, code=1)
    assert not is_running(seen(node)[0])


DAEMON = "setsid sh -c 'sleep 50 >/dev/null 2>&1 & echo $! >>../seen'"


@needs_subreaper
def test_a_daemon_is_ended_too(node):
    trial(node, TRIED, f"{DAEMON}; exit 1", code=1)
    assert not is_running(seen(node)[0])


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
@needs_subreaper
def test_nothing_outlives_a_killed_trial_and_then_a_refresh_is_asked_for(node, kill):
    script = f"{DAEMON}; echo $$ >>../seen; touch ../ready; exec sleep 50"
    with subprocess.Popen([BINARY, *command_line(node, TRIED, script)], env=ENVIRONMENT,
                          start_new_session=True) as process:
        wait_for(node.host.root.parent / "ready")
        assert all(map(is_running, seen(node))) and not (node.host / FLAG).exists()
        kill(process.pid, signal.SIGKILL)
    wait_for(node.host / FLAG)
    assert len(seen(node)) == 2 and not any(map(is_running, seen(node)))


@pytest.mark.parametrize("script, code", [("true", 0), ("false", 1)])
def test_a_refresh_is_asked_for_after_a_trial(node, script, code):
    trial(node, TRIED, f"[ ! -e {FLAG} ] && {script}", code=code)
    assert (node.host / FLAG).exists()


def test_a_trial_that_has_lost_its_keeper_does_not_vouch_for_the_host(node):
    assert "NOT as it was" in trial(node, TRIED, "kill -9 $PPID", code=4).err


def test_a_sysfs_file_is_tried_only_if_it_is_known_to_be_wholly_undone(node):
    paths = ["sys/block/sda/queue/nr_requests", "sys/kernel/mm/ksm/run", "sys/devices/system/cpu/cpu1/online",
             "sys/devices/virtual/net/a/flags"]
    for path in paths:
        node.host.write(path, 0)
    result = trial(node, json.dumps({"sysfs": {f"/{path}": 1 for path in paths}}), "true")
    assert len(result.json["not_tried"]) == 3
    assert {path for path in result.writes if path.startswith("/")} == {str(node.host / paths[0])}


@pytest.mark.parametrize("shown, is_tried", [(3000, True), (2000, False)])
def test_a_frequency_that_may_be_capped_is_not_tried(node, shown, is_tried):
    policy = "sys/devices/system/cpu/cpufreq/policy0"
    node.host.fill(policy, cpuinfo_max_freq=3000, scaling_max_freq=shown)
    result = trial(node, f"{TRIED}\nsysfs: {{/{policy}/scaling_max_freq: 1000}}", "true")
    assert (str(node.host / policy / "scaling_max_freq") in result.writes) == is_tried


def test_an_interface_that_appears_during_a_run_is_restored_too(node):
    conf = "proc/sys/net/ipv6/conf"
    for name in "default", "lo":
        node.host.write(f"{conf}/{name}/hop_limit", 64)
    script = f"cd {conf}; [ $(cat default/hop_limit) = 64 ] || cp -r default tap$$"
    trial(node, "sysctl: {net.ipv6.conf.default.hop_limit: 99}", script)
    assert [path.read_text().strip() for path in (node.host / conf).glob("tap*/hop_limit")] == ["64", "64"]


def test_a_command_can_wait_for_a_daemon_that_it_has_stopped(node):
    trial(node, TRIED, "setsid sh -c 'sleep 50 >/dev/null 2>&1 & echo $! >../pid'; pid=$(cat ../pid); kill $pid; "
          "for try in $(seq 200); do kill -0 $pid || exit 0; sleep 0.05; done; exit 1")


@needs_subreaper
def test_output_that_is_still_on_its_way_through_a_filter_counts(node):
    script = "bash -c 'exec > >(sleep 0.2; tee -a ../seen); echo 5; echo 7'"
    result = trial(node, TRIED, script, "--metric=([0-9]+)").json["results"][0]
    assert result["before"] == pytest.approx(7) and seen(node) == ["5", "7"] * 5


def test_a_stalled_reader_of_the_output_does_not_keep_the_profile_in_effect(node):
    before = everything(node)
    script = f"[ $(cat {SWAPPINESS}) = 10 ] || yes"
    with subprocess.Popen([BINARY, *command_line(node, TRIED, script, "-v")], env=ENVIRONMENT,
                          stderr=subprocess.PIPE) as process:
        while process.stderr.readline() not in (b"y\n", b""):
            pass
        time.sleep(0.3)
        process.terminate()
        deadline = time.monotonic() + 20
        while state(node.host) != before[0] and time.monotonic() < deadline:
            time.sleep(0.05)
        restored = state(node.host) == before[0]
        process.communicate()
    assert restored and everything(node) == before


def test_what_would_load_a_module_or_not_take_effect_is_not_tried(node):
    node.host.fill("proc/sys/net/ipv4", tcp_congestion_control="cubic", tcp_available_congestion_control="reno cubic")
    node.host.write("proc/sys/net/core/default_qdisc", "fq_codel")
    node.host.write("sys/devices/system/cpu/smt/control", "on")
    report = trial(node, "sysctl: {net.ipv4.tcp_congestion_control: bbr, net.core.default_qdisc: fq}\n"
                   "sysfs: {/sys/devices/system/cpu/smt/control: 'off'}", "true").json
    assert (report["tried"], len(report["not_tried"])) == ([], 3)
    assert trial(node, "sysctl: {net.ipv4.tcp_congestion_control: reno}", "true").json["not_tried"] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@needs_subreaper
def test_a_signal_ends_the_command_and_restores_the_host(node, number):
    before = everything(node)
    with waiting_trial(node, 5) as (process, pids):
        process.send_signal(number)
        assert process.wait(30) == 4 and "the host is as it was" in process.stderr.read()
        assert not any(map(is_running, pids))
    assert everything(node) == before


@pytest.mark.parametrize("at_swappiness", [5, 10])
@pytest.mark.parametrize("refreshed", [False, True])
def test_after_sigkill_revert_last_undoes_the_trial_and_no_more(node, at_swappiness, refreshed):
    before = state(node.host), node.ask("status")
    with waiting_trial(node, at_swappiness) as (process, _):
        process.kill()
        process.wait()
    if refreshed:
        assert node.refresh().code == 0
    node.do("revert", "--last")
    assert (state(node.host), node.ask("status")) == before
    node.do("revert", "--last")
    assert node.values() == ("powersave", "madvise", 60)


@pytest.mark.parametrize("paused", [False, True])
def test_the_next_refresh_undoes_a_killed_trial(node, paused):
    if paused:
        node.do("revert")
    before = state(node.host), node.ask("status")
    with waiting_trial(node, 5) as (process, _):
        node.do("apply", "--from-unit")
        assert node.values()[2] == 5
        process.kill()
        process.wait()
    assert node.refresh().code == 0 and (state(node.host), node.ask("status")) == before


def test_a_refresh_says_so_if_it_cannot_undo_a_killed_trial(node):
    node.do("revert")
    with waiting_trial(node, 5) as (process, _):
        process.kill()
        process.wait()
    result = node.refresh(faults=[fault("write", "*/swappiness", "EPERM")])
    assert node.values()[2] == 5 and "could not be undone" in result.json["warnings"][0]


def test_other_writers_keep_off_meanwhile(node):
    with waiting_trial(node, 5):
        refresh = node.refresh()
        assert (refresh.code, refresh.writes, node.values()[2]) == (0, [], 5)
        assert node.status("refresh", "why") == ("paused", "a trial is running")
        for verb in "apply", "revert":
            assert "a trial is running" in node.do(verb, code=4).err
        assert "a trial is running" in run("trial", "gpu-node", "--root", node.host.root, "--", "true").err


def test_what_is_set_aside_or_paused_stays_so(node):
    for verb, *arguments in ("apply", "sysctl: {vm.swappiness: 33}"), ("revert",):
        node.do(verb, *arguments)
        before = state(node.host), node.ask("status")
        trial(node, TRIED, "true")
        assert (state(node.host), node.ask("status")) == before


def test_a_terminal_shows_progress(node):
    leader, follower = pty.openpty()
    subprocess.run([BINARY, *command_line(node, TRIED, "true", "--runs=2")], env=ENVIRONMENT, stderr=follower,
                   stdout=subprocess.DEVNULL, check=True)
    os.close(follower)
    shown = b""
    with contextlib.suppress(OSError):
        while True:
            shown += os.read(leader, 4096)
    os.close(leader)
    assert b"Run 1 of 5: warming up" in shown and b"Run 5 of 5, about " in shown and shown.endswith(b"\r\033[K")


@pytest.mark.parametrize("arguments, message", [
    (["gpu-node", "true"], "a command only after --"), (["--", "true"], "a command only after --"),
    (["gpu-node"], "--root needs a command"), (["gpu-node", "--runs=1", "--", "true"], "from 2 to 1000"),
    (["gpu-node", "--metric=[0-9]+", "--", "true"], "needs a group"),
    (["gpu-node", "--metric=(", "--", "true"], "is no regular expression"),
    (["gpu-node", r"--metric=(\d+)", "--", "true"], "POSIX"),
    (["gpu-node", "--only=nothing", "--", "true"], "nothing")])
def test_bad_usage(node, arguments, message):
    before = everything(node)
    result = run("--root", node.host.root, "trial", *arguments)
    assert result.code == 2 and message in result.err and everything(node) == before, result
