"""A kill or an error at each write of the commands that change the boot loader's files."""

import pytest

from harness import BUILD, fault, run
from loaders import Bls, Grub, boot
from sampling import WRITE_STRIDE, positions
from small import Checkpoint
from tried import LOADERS

THEIRS = "root=/dev/md0 isolcpus=0 quiet a"
FIRST, SECOND = boot("isolcpus=1", "nosmt"), boot("isolcpus=1", "nr_cpus=2", without=["quiet"])


@pytest.mark.parametrize("action", ["kill", "term", "ENOSPC", "EIO", "short"])
@pytest.mark.parametrize("command", ["apply - --prune", "revert"])
@pytest.mark.parametrize("kind", [Bls, Grub])
def test_every_entry_boots_and_a_revert_in_the_next_boot_restores(tmp_path, kind, command, action):
    def hosttune(words, **options):
        return run(*words.split(), "--root", machine.host.root, binary=BUILD / "hosttune", stdin=SECOND, **options)

    def next_line():
        if kind is Grub:
            machine.generate()
        return machine.next_cmdline()

    machine = Bls(tmp_path / "host", THEIRS) if kind is Bls else Grub(tmp_path / "host", default=THEIRS)
    machine.host.write("sys/devices/system/cpu/isolated", 1)  # as the kernel would, for either profile
    original, lines = machine.files(), {next_line()}
    machine.do("apply", FIRST)
    lines.add(next_line())
    start = Checkpoint(machine.host)
    assert hosttune("apply - --prune").code == 0
    lines.add(goal := next_line())
    operations = "write" if action == "short" else "write,rename,unlink,sync,mkdir"

    for nth in positions(WRITE_STRIDE, kind.__name__, command, action):
        start.restore()
        result = hosttune(command, faults=[fault(operations, f"{machine.host.root}/*", action, nth)],
                          log=tmp_path / "log")
        if not any(line.startswith("hit ") for line in result.log):
            break
        assert next_line() in lines, nth
        machine.reboot()
        crashed = Checkpoint(machine.host)
        for verbs in ["revert"], ["apply - --prune", "revert"]:
            crashed.restore()
            for verb in verbs:
                assert hosttune(verb).code == 0, nth
                assert sorted(next_line().split()) == sorted(goal.split()) or verb == "revert", nth
            assert machine.files() == original, nth
    assert nth > max(3, WRITE_STRIDE), "the fault is not reaching the program"


@pytest.mark.parametrize("action", ["kill", "EIO"])
@pytest.mark.parametrize("command", ["apply - --prune", "apply --confirm-boot", "revert"])
@pytest.mark.parametrize("kind", LOADERS)
def test_a_line_that_has_not_come_up_never_lasts(tmp_path, kind, command, action):
    machine = kind(tmp_path / "host")
    original, old, new = machine.files(), "quiet a=1", "b=1"
    second = boot("b=1", without=["quiet"])
    machine.do("apply", boot("a=1"))
    machine.boot()
    if command != "apply - --prune":
        machine.do("apply", second, "--prune")
    if "confirm" in command:
        machine.start()
        machine.host.write("run/up-ms", 0)
    start = Checkpoint(machine.host)

    for nth in positions(WRITE_STRIDE, kind.__name__, command, action):
        start.restore()
        result = machine.run(*command.split(), stdin=second, log=tmp_path / "log",
                             faults=[fault("write,rename,unlink,sync,mkdir", f"{machine.host.root}/*", action, nth)])
        if not any(line.startswith("hit ") for line in result.log):
            break
        crashed = Checkpoint(machine.host)
        machine.start()  # if this is the try, it panics
        assert machine.start() in {"apply - --prune": [old], "revert": [old, "quiet"]}.get(command, [old, new]), nth
        if "confirm" in command:
            machine.come_up(code=None)
            lasts = machine.boot() == new
            assert machine.do("verify", second, code=None).code == (0 if lasts else 1), nth

        crashed.restore()
        machine.start()
        machine.do("revert")
        assert machine.files() == original, nth
    assert nth > max(3, WRITE_STRIDE), "the fault is not reaching the program"
