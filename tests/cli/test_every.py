"""What a pod runs, on trees. --host runs only in the guest: tests/vm/cases/from-a-container.sh."""

import contextlib
import datetime
import subprocess
import time

import pytest

from enabled import CONFIGURED, SWAPPINESS, Node
from harness import BINARY, ENVIRONMENT, GPU0, NIC0, run, tune
from nics import add_interface


def wait_for(condition):
    deadline = time.monotonic() + 50
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextlib.contextmanager
def rounds(host, verb, profile, *arguments):
    """Yields the log so far. SIGTERM must end it with status 0."""
    path, log = host.root.parent / "site.yaml", host.root.parent / "pod.log"
    path.write_text(profile)
    with log.open("w") as file:
        process = subprocess.Popen([BINARY, verb, path, "--root", host.root, "--every=0.02", *arguments],
                                   stdout=file, stderr=file, env=ENVIRONMENT)
    try:
        wait_for(log.read_text)
        yield log.read_text
    finally:
        process.terminate()
        assert process.wait(30) == 0


def generation(host):
    return run("status", "--root", host.root, "--format=json").json["generation"]


def test_each_new_profile_is_a_generation_and_the_rest_are_refreshes(host):
    with rounds(host, "apply", "sysctl: {vm.swappiness: 11}"):
        host.write(SWAPPINESS, 99)
        wait_for(lambda: host.read(SWAPPINESS) == "11")
    assert generation(host) == 1 and not list(host.root.rglob("*.wants"))
    tune(host, "revert")
    with rounds(host, "apply", "sysctl: {vm.swappiness: 11}") as log:
        assert "drift is not being corrected" in log() and host.read(SWAPPINESS) != "11"
    host.write("proc/sys/kernel/random/boot_id", "another")
    with rounds(host, "apply", "sysctl: {vm.swappiness: 11}"):
        assert (host.read(SWAPPINESS), generation(host)) == ("11", 1)
    with rounds(host, "apply", "sysctl: {vm.swappiness: 12}"):
        assert (host.read(SWAPPINESS), generation(host)) == ("12", 2)


def test_it_does_not_fight_the_unit(tmp_path):
    node = Node(tmp_path / "host")
    node.boot()
    configured = node.host.read(CONFIGURED)
    with rounds(node.host, "apply", "sysctl: {vm.swappiness: 11}") as log:
        time.sleep(0.5)
        assert log().count("enforces another profile") == 1
    assert (node.host.read(SWAPPINESS), node.host.read(CONFIGURED)) == ("10", configured)


def test_it_fights_neither_another_pod_nor_an_edit(host):
    with rounds(host, "apply", "sysctl: {vm.swappiness: 11}"):
        other = subprocess.run(["timeout", "2", BINARY, "apply", "gpu-node", "--root", host.root, "--every=1"],
                               capture_output=True, text=True, env=ENVIRONMENT)
        assert "another apply --every" in other.stderr and generation(host) == 1
    host.write(CONFIGURED, f"{host.read(CONFIGURED)}\nmemory: {{thp: never}}")
    with rounds(host, "apply", "sysctl: {vm.swappiness: 11}") as log:
        assert "has been edited" in log() and "never" in host.read(CONFIGURED)


def test_verify_says_only_what_has_changed(host):
    host.write(SWAPPINESS, 11)
    with rounds(host, "verify", "sysctl: {vm.swappiness: 11}", "--format=line") as log:
        time.sleep(0.5)
        (host.root.parent / "next").write_text("12\n")
        (host.root.parent / "next").rename(host / SWAPPINESS)
        wait_for(lambda: "drift" in log())
    assert log().splitlines() == ["hosttune: ok", "hosttune: drift sysctl.vm.swappiness"]


@pytest.mark.parametrize("arguments",
                         ["verify - --every=1", "apply gpu-node --every=1 --only=cpu", "verify no --every=1",
                          "verify --host", "verify gpu-node --reboot-file=a",
                          "plan gpu-node --format=labels", "verify gpu-node --rollout --every=1"])
def test_bad_usage(host, arguments):
    assert run(*arguments.split(), "--root", host.root).code == 2


@pytest.mark.parametrize("profile, tuned, status", [("sysctl: {vm.swappiness: {max: 200}}", "true", "ok"),
                                                    ("memory: {thp: never}", "false", "drift"),
                                                    ("a: b", "false", "error")])
def test_labels(host, profile, tuned, status):
    expiry, *lines = run("verify", "-", "--root", host.root, "--format=labels", stdin=profile).out.splitlines()
    left = datetime.datetime.strptime(expiry, "# +expiry-time=%Y-%m-%dT%H:%M:%S%z").timestamp() - time.time()
    assert 3500 < left <= 3600 and lines[:2] == [f"feature.node.kubernetes.io/hosttune.{label}"
                                                 for label in (f"tuned={tuned}", f"status={status}")]


def test_labels_tell_a_broken_node_from_an_untuned_one(tmp_path):
    def labels(*profiles):
        lines = run("verify", *profiles, "--root", node.host.root, "--format=labels").out.splitlines()[1:]
        found = dict(line.removeprefix("feature.node.kubernetes.io/hosttune.").split("=") for line in lines)
        return found["tuned"], found.get("healthy")

    node = Node(tmp_path / "host")
    node.boot()
    assert labels("health", "@current") == ("true", "true") and labels("@current") == ("true", None)
    node.drift()
    assert labels("health", "@current") == labels("@current", "health") == ("false", "true")
    node.do("apply")
    node.host.write(f"{node.host.paths[GPU0]}/current_link_width", 8)
    assert labels("health", "@current") == labels("@current", "health") == ("false", "false")


def test_beside_another_profile_current_is_never_the_files(tmp_path):
    node = Node(tmp_path / "host")
    node.do("verify", "@current", code=1)
    assert "was not judged" in node.do("verify", "health", "@current").json["warnings"][0]
    node.edit("cpu: {govenor: performance}")
    node.boot(code=2)
    result = node.do("verify", "health", "@current", code=1)
    assert "did you mean 'governor'" in result.item("boot.profile")["message"]
    assert result.statuses("devices.gpu.bound") == {"ok"}


@pytest.mark.parametrize("profile, plain, rollout", [
    ("memory: {thp: never}", 1, 1), ("devices: {gpu: {count: 99}}", 1, 0), ("sysctl: {vm.nonesuch: 1}", 1, 1),
    ("sysctl: {vm.nonesuch: {value: 1, required: false}}", 1, 0), ("a: b", 2, 2)])
def test_a_rollout_waits_only_for_what_is_written(host, profile, plain, rollout):
    assert [run("verify", "-", "--root", host.root, *option, stdin=profile).code
            for option in ([], ["--rollout"])] == [plain, rollout]


def test_the_reboot_file(tmp_path):
    node = Node(tmp_path / "host", "memory: {thp: never}")
    nic, file = add_interface(node.host, "ens1", NIC0, up=True), node.host / "run/reboot-required"

    def verify(code):
        node.do("verify", "--reboot-file=/run/reboot-required", code=code)
        return file.exists()

    assert not verify(1)
    node.edit("devices: {netdev=ens1: {mtu: 9000}}")
    assert verify(3) and node.do("verify", "--rollout", code=3)
    file.unlink(), node.host.write("proc/sys/kernel/random/boot_id", "one in which the unit did not run")
    assert not verify(3)
    node.host.write(f"{nic}/mtu", 9000)
    assert not verify(0)
    file.write_text("*** System restart required ***")
    assert verify(0)
