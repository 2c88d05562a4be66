"""Which loader is in use, and those that are only read."""

import os
import shutil
import subprocess
import time

import pytest

from harness import fault, run
from hosttree import HostTree
from loaders import ENTRIES, boot
from tried import Debian, Rhel, SystemdBoot, needs_watched

pytestmark = needs_watched
MODPROBE = "etc/modprobe.d/zz-hosttune.conf"


@pytest.mark.parametrize("root", ["tmpfs", "rootfs", "overlay"])
def test_a_root_in_ram_never_asks_for_a_reboot(tmp_path, root):
    machine = Rhel(tmp_path / "host")
    machine.mount("ext4", root=root)
    before = machine.files()
    item = machine.do("apply", boot("nosmt"), code=1).item()
    assert item["status"] == "failed" and "root in RAM" in item["message"] and machine.files() == before
    machine.do("apply", boot("quiet"))

    machine.host.write("sys/module/nouveau/initstate", "live")
    machine.add_entry("6.1.0", "root=/dev/vda ro nosmt")
    profile = "{boot: {blacklist: [nouveau]}, cmdline: [nosmt]}"
    machine.do("apply", profile, code=1)
    assert "blacklist nouveau" in machine.host.read(MODPROBE)
    assert machine.do("verify", profile, "--reboot-file=/run/r", code=1).statuses() == {"drift"}
    assert not (machine.host / "run/r").exists()


def test_nor_does_it_pass_an_option_that_came_after_its_module_and_cannot_be_read(tmp_path):
    machine, profile = Rhel(tmp_path / "host"), boot(module_options={"a": {"hidden": 1}})
    machine.mount("ext4", root="tmpfs")
    machine.host.write("sys/module/a/initstate", "live")
    machine.do("apply", profile, code=1)
    assert "root is in RAM" in machine.do("verify", profile, code=1).item()["message"]


@pytest.mark.parametrize("kind", [Debian, Rhel])
def test_a_loader_that_did_not_start_this_boot_is_not_written(tmp_path, kind):
    machine = kind(tmp_path / "host")
    before = machine.files()
    machine.do("apply", boot("a=1"))
    machine.boot()
    machine.reboot("root=/dev/vda ro quiet")
    assert "did not start this boot" in machine.do("apply", boot("nosmt"), code=1).item()["message"]
    assert "where this kernel was started" in machine.do("verify", "cmdline: [nosmt]", code=1).item()["message"]
    machine.do("revert")
    assert machine.files() == before


def test_a_bios_host_does_not_look_at_the_efi_partition(tmp_path):
    machine = Debian(tmp_path / "host")
    for name in "efi", "boot/efi":
        machine.host.write(f"{name}/loader/entries/x.conf", "")
    broken = [fault("open", "*/efi/loader*", "ENODEV"), fault("open", "*/efi/EFI*", "ENODEV")]
    machine.do("apply", boot("nosmt"), faults=broken)
    (machine.host / "sys/firmware/efi").mkdir()
    machine.do("verify", boot("nosmt"), faults=broken, code=4)


def test_the_section_follows_the_host_to_another_loader(tmp_path):
    machine = Debian(tmp_path / "host")
    machine.host.write(f"{ENTRIES}/1f-6.1.0.conf", "linux /k\noptions root=/dev/vda ro quiet")
    before = machine.files()
    machine.do("apply", boot("a=b;c"))
    assert machine.boot() == "quiet a=b;c TRY" and "a=b" not in machine.host.read(f"{ENTRIES}/1f-6.1.0.conf")

    SystemdBoot.set_variable(machine, "LoaderInfo", "systemd-boot 257")
    machine.reboot("initrd=/i root=/dev/vda ro quiet")
    machine.do("verify", boot("a=b;c"), code=1)
    machine.do("apply", boot("a=b;c"))
    assert machine.host.read(f"{ENTRIES}/1f-6.1.0.conf").endswith("quiet a=b;c")
    machine.do("revert")
    assert machine.files() == before


class Unified(SystemdBoot):
    def __init__(self, root):
        super().__init__(root)
        shutil.rmtree(self.host / ENTRIES)
        self.set_variable("StubInfo", "systemd-stub 257")
        self.build("EFI/Linux/1f-6.9.efi", "root=/dev/vda ro old")
        self.build("EFI/Linux/1f-6.10+3.efi", "root=/dev/vda ro quiet\n")
        self.restart("root=/dev/vda ro quiet")

    def build(self, name, line):
        """binutils makes the file."""
        path = self.host / "boot/efi" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(line)
        subprocess.run(["objcopy", "-I", "binary", "-O", "pei-x86-64" if os.uname().machine == "x86_64" else
                        "pei-aarch64-little", "--rename-section", ".data=.cmdline", path], check=True)
        self.host.write("proc/stat", f"cpu 1\nbtime {int(time.time()) - 100}")

    def restart(self, line):
        self.reboot(line)
        self.host.write("proc/stat", f"cpu 1\nbtime {int(time.time()) + 100}")


@pytest.mark.parametrize("name, line", [("EFI/Linux/1f-6.10+3.efi", "root=/dev/vda ro quiet nosmt"),
                                        ("loader/addons/a.addon.efi", "nosmt"),
                                        ("EFI/Linux/1f-6.10.efi.extra.d/a.addon.efi", "nosmt")])
@pytest.mark.parametrize("profile", [boot("nosmt"), "cmdline: [nosmt]"])
def test_verify_reads_a_unified_image_and_its_add_ons(tmp_path, name, line, profile):
    machine = Unified(tmp_path / "host")
    machine.build("EFI/Linux/1f-6.9.efi.extra.d/a.addon.efi", "nosmt")
    machine.do("verify", profile, code=1)
    machine.build(name, line)
    assert machine.do("verify", profile, code=3).item()["action"] == "reboot"
    assert machine.do("apply", profile).writes == []
    machine.restart("root=/dev/vda ro quiet nosmt")
    machine.do("verify", profile)

    machine.build("EFI/Linux/1f-6.11.efi", "root=/dev/vda ro")
    shutil.rmtree(machine.host / "boot/efi/loader", ignore_errors=True)
    assert "1f-6.11.efi" in machine.do("verify", profile, code=int("boot" in profile)).out
    copy = HostTree(tmp_path / "copy")
    assert machine.run("snapshot", copy.root).code == 0
    assert run("verify", "-", "--root", copy.root, stdin=profile).code == int("boot" in profile)


def test_an_images_own_add_on_comes_last_and_a_damaged_image_tells_nothing(tmp_path):
    machine = Unified(tmp_path / "host")
    machine.build("EFI/Linux/1f-6.10.efi.extra.d/a.addon.efi", "a=2")
    machine.build("loader/addons/z.addon.efi", "a=1")
    machine.do("verify", boot("a=2"), code=3)
    machine.do("verify", boot("a=1"), code=1)
    machine.host.write("boot/efi/EFI/Linux/1f-6.10+3.efi", "MZ")
    machine.do("verify", boot("a=2"), code=1)
    machine.do("verify", boot("quiet"))


def test_a_section_that_fails_writes_no_part_of_itself(tmp_path):
    machine = Unified(tmp_path / "host")
    result = machine.do("apply", boot("nosmt", blacklist=["nouveau"]), code=1)
    assert result.statuses() == {"failed"} and result.writes == []
    machine.do("apply", boot("quiet", blacklist=["nouveau"]))
    assert "blacklist nouveau" in machine.host.read(MODPROBE)
