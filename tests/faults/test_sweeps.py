"""Each call of a kind fails in turn, until a run gets through without reaching the one that is to fail."""

import pytest

from harness import BINARY, BUILD, fault, run, state
from sampling import READ_STRIDE, WRITE_STRIDE, positions
from small import Checkpoint, assert_nothing_is_half_written, lossless_host, small_host

FAST = BUILD / "hosttune"


def without_drafts(files):
    """Of the files that stand for a NIC's driver, which a real host does not have."""
    return {path: data for path, data in files.items() if "/.ethtool" not in path and "/.dcb" not in path}


def essence(files):
    """Without two means to an end: a service's drop-in, where the default gives the same, and the kernel's switch
    for ASPM, where the register is already clear."""
    return {path: data for path, data in without_drafts(files).items() if not path.endswith(
        ("slurmd.service.d/90-hosttune-memlock.conf", "link/l1_aspm"))}


class Lab:
    def __init__(self, directory, make_host):
        self.host, self.log = make_host(directory / "host"), directory / "log"
        self.untuned = Checkpoint(self.host)
        self.drift = {(item["setting"], item["target"]) for item in self.run("verify").items(status="drift")}
        assert self.run("apply").code == 0
        self.tuned = Checkpoint(self.host)

    def run(self, verb, binary=FAST, **options):
        return run(verb, "--root", self.host.root, "--format=json", binary=binary, **options)

    def sweep(self, verb, operations, action):
        """Yields each result, with the host as that run left it."""
        stride = WRITE_STRIDE if "write" in operations else READ_STRIDE
        for nth in positions(stride, verb, operations, action):
            (self.tuned if verb == "revert" else self.untuned).restore()
            if operations == "allocation":
                result = self.run(verb, env={"LD_PRELOAD": str(BUILD / "allocations.so"), "FAIL_ALLOCATION": str(nth)})
                hit = "failed it" in result.err
            else:
                result = self.run(verb, BINARY, faults=[fault(operations, f"{self.host.root}/*", action, nth)],
                                  log=self.log)
                hit = [line for line in result.log if line.startswith("hit ")]
            if not hit:
                assert nth > max(5, stride), "the fault is not reaching the program"
                return
            print(nth, hit)
            yield result

    def assert_recovers(self):
        assert_nothing_is_half_written(self.host, self.tuned.state)
        crashed = Checkpoint(self.host)
        for verbs, goal in (["revert"], self.untuned), (["apply"], self.tuned), (["apply", "revert"], self.untuned):
            crashed.restore()
            for verb in verbs:
                result = self.run(verb)
                assert result.code == 0, result
            self.assert_is(goal)

    def assert_is(self, goal):
        if goal is self.tuned:
            assert essence(state(self.host)) == essence(goal.state)
        else:
            assert without_drafts(state(self.host)) == goal.state


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path, small_host)


@pytest.fixture(params=[small_host, lossless_host])
def each_lab(tmp_path, request):
    return Lab(tmp_path, request.param)


@pytest.mark.parametrize("verb", ["apply", "revert"])
@pytest.mark.parametrize("signal", ["kill", "term"])
def test_a_signal_at_each_write_and_rename(each_lab, verb, signal):
    lab = each_lab
    for result in lab.sweep(verb, "write,rename,unlink", signal):
        assert result.code == -9 if signal == "kill" else result.code in (0, 4), result
        if result.code == 0:
            lab.assert_is(lab.tuned if verb == "apply" else lab.untuned)
        elif signal == "term":
            assert "interrupted" in result.json["warnings"][0]
        lab.assert_recovers()


READING = [("open", "EIO"), ("open", "EPERM"), ("open", "ENOMEM"), ("read", "EIO"), ("read", "short"),
           ("allocation", None)]
WRITING = [("write", "short")] + [("write,rename,unlink,sync,mkdir", error)
                                  for error in ("EIO", "EPERM", "ENOSPC", "ENOMEM")]


@pytest.mark.parametrize("operations, action", READING + WRITING)
@pytest.mark.parametrize("verb", ["apply", "revert"])
def test_a_writer_tells_the_truth_and_loses_nothing(each_lab, verb, operations, action):
    lab = each_lab
    goal = lab.tuned if verb == "apply" else lab.untuned
    for result in lab.sweep(verb, operations, action):
        assert result.code in (0, 1, 4) and result.json["exit_code"] == result.code, result
        now = state(lab.host)
        if result.code == 0 and not result.items(reason="immovable"):  # which is what EIO and EPERM mean for an IRQ
            lab.assert_is(goal)
        if not result.json["changed"]:
            assert now == (lab.untuned if verb == "apply" else lab.tuned).state, result
        assert_nothing_is_half_written(lab.host, lab.tuned.state)
        if action == "short" and any(line.startswith("hit ") and "/proc/irq/" in line for line in result.log):
            continue  # a plain file keeps half of a CPU list, which the kernel refuses
        assert lab.run("revert").code == 0 and state(lab.host) == lab.untuned.state, result


@pytest.mark.parametrize("operations, action", READING)
def test_verify_passes_nothing_that_it_could_not_read(each_lab, operations, action):
    lab = each_lab
    for result in lab.sweep("verify", operations, action):
        assert result.code in (1, 4), result
        if "error" not in result.json:
            unknown = {item["setting"] for item in result.items(status="unknown")}
            drift = {(item["setting"], item["target"]) for item in result.items(status="drift")}
            assert {setting for setting, _ in lab.drift - drift} <= unknown, result


@pytest.mark.parametrize("operations, action", [("open", "EIO"), ("read", "EIO")])
def test_verify_does_not_miss_a_file_that_overrides(lab, operations, action):
    lab.host.write("etc/security/limits.d/99.conf", "* - memlock 64")
    lab.host.write("run/systemd/system/slurmd.service.d/99.conf", "[Service]\nLimitMEMLOCK=1M")
    lab.untuned = Checkpoint(lab.host)
    for result in lab.sweep("verify", operations, action):
        assert result.code in (1, 4), result
        if "error" not in result.json:
            assert result.statuses("limits.memlock") != {"ok"} != result.statuses("services.slurmd.memlock"), result


@pytest.mark.parametrize("action", ["kill", "EIO"])
@pytest.mark.parametrize("command", ["revert", "revert --last", "revert --only memory.thp", "revert --only sysctl",
                                     "apply --prune --atomic container"])
def test_partial_undoing_loses_nothing_on_a_kernel_with_side_effects(lab, command, action):
    def recomputes(value):
        return [fault("write", "*/enabled", f"also={lab.host / 'proc/sys/vm/min_free_kbytes'}={value}")]

    def hosttune(words, faults, **options):
        return run(*words.split(), "--root", lab.host.root, faults=faults, binary=FAST, **options)

    lab.untuned.restore()
    assert hosttune("apply", recomputes(111)).code == 0
    assert hosttune("apply -", recomputes(222), stdin="memory: {thp: never, max_map_count: 10000}").code == 0
    start = Checkpoint(lab.host)
    for nth in positions(WRITE_STRIDE, command, action):
        start.restore()
        failing = fault("write,rename,unlink", f"{lab.host.root}/*", action, nth)
        result = hosttune(command, [failing, *recomputes(333)], log=lab.log)
        for later in "revert --last", "revert":
            assert hosttune(later, recomputes(444)).code == 0, nth
        assert state(lab.host) == lab.untuned.state, nth
        if nth > sum(not line.startswith("hit ") for line in result.log):
            break
