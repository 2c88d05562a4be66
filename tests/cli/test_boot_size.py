"""The boot section's memory, at the most arguments that a line has room for."""

import os
import subprocess

import pytest

from harness import BUILD, EMULATED, ENVIRONMENT
from loaders import Bls, Grub, boot


def peak_kib(machine, *arguments):
    """A child starts with the peak of its parent, so the one that is measured is forked by GNU time."""
    process = subprocess.run(["/usr/bin/time", "-f", "%M", BUILD / "hosttune", *arguments, "--root", machine.host.root],
                             capture_output=True, text=True, env=ENVIRONMENT, timeout=120)
    assert process.returncode in (0, 3), process
    return int(process.stderr.split()[-1])


def peaks_kib(root, kind, count):
    machine, profile = kind(root), root.parent / f"{count}.yaml"
    if kind is Bls:
        for number in range(8):
            machine.add_kernel(f"6.2.{number}", "root=/dev/md0 ro quiet")
    else:
        lines = machine.host.read("boot/grub/grub.cfg").splitlines()
        machine.host.write("boot/grub/grub.cfg", "\n".join(lines[:1] + lines[1:2] * 9 + lines[1:]))
    profile.write_text(boot(*(f"a.b{number}=1" for number in range(count))))
    peaks = {verb: peak_kib(machine, verb, profile) for verb in ("plan", "apply", "verify")}
    if kind is Grub:
        machine.generate()
    machine.reboot()
    return peaks | {"verify in effect": peak_kib(machine, "verify", profile),
                    "revert": peak_kib(machine, "revert", "--only", "boot")}


@pytest.mark.skipif(EMULATED or not os.path.exists("/usr/bin/time"), reason="it takes GNU time, and no emulator")
@pytest.mark.parametrize("kind", [Bls, Grub])
def test_memory_grows_with_the_arguments_and_no_faster(tmp_path, kind):
    one, half, full = (peaks_kib(tmp_path / str(count), kind, count) for count in (1, 100, 200))
    for verb in full:
        assert full[verb] - one[verb] < min(2.6 * (half[verb] - one[verb]) + 2048, 32 * 1024), (one, half, full)
