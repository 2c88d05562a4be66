import os
import subprocess

import pytest

from harness import BUILD, ENVIRONMENT, TOP, state, tune
from images import BOOT_LINK, UNIT, bare_image

GRUB = """menuentry 'Debian' {
\tlinux\t/boot/vmlinuz root=UUID=1 ro %s
}
menuentry 'Debian (recovery mode)' {
\tlinux\t/boot/vmlinuz root=UUID=1 ro single
}"""
DROPIN = "etc/systemd/system/slurmd.service.d/90-hosttune-memlock.conf"


def on(image, verb, *arguments, **options):
    return tune(image, verb, *arguments, flag="--image", **options)


@pytest.fixture
def image(tmp_path):
    image = bare_image(tmp_path / "image")
    image.write("boot/grub/grub.cfg", GRUB % "iommu=pt")
    on(image, "enable", "{include: gpu-node, cmdline: [iommu=pt]}")
    return image


def test_an_enabled_image_passes(image):
    before = state(image)
    result = on(image, "verify")
    assert {item["setting"] for item in result.items(status="ok")} == {
        "boot.unit", "boot.binary", "boot.profile", "cmdline", "limits.memlock", "services.slurmd.memlock"}
    assert result.item("cpu.governor")["reason"] == "at-boot"
    assert on(image, "apply").writes == [] and state(image) == before and not (image / "run").exists()
    on(image, "verify", "gpu-node")


def for_aarch64(image):
    program = bytearray((BUILD / "hosttune").read_bytes()[:64])
    program[18] = 62 if program[18] == 183 else 183
    image.write("usr/lib/systemd/systemd", bytes(program))


@pytest.mark.parametrize("damage, setting, words", [
    (lambda image: (image / "usr/sbin/hosttune").unlink(), "boot.binary", "missing"),
    (lambda image: (image / "usr/sbin/hosttune").chmod(0o644), "boot.binary", "not executable"),
    (lambda image: image.write("usr/lib64/libc.so.6", ""), "boot.binary", "libyaml"),
    (lambda image: os.truncate(image / "usr/sbin/hosttune", 4096), "boot.binary", "not executable"),
    (lambda image: (image / BOOT_LINK).parent.rename(image / "etc/systemd/system/rescue.target.wants"), "boot.unit",
     "disabled"),
    (lambda image: image.write(UNIT, "[Service]\nExecStart=hosttune apply --only cpu"), "boot.unit", "whole"),
    (lambda image: image.write("boot/grub/grub.cfg", GRUB % "# iommu=pt"), "cmdline", "grub.cfg:2"),
    (for_aarch64, "boot.binary", "built for"),
    (lambda image: (image / BOOT_LINK).unlink(), "boot.unit", "disabled"),
    (lambda image: (image / UNIT).unlink(), "boot.unit", "not installed"),
    (lambda image: (image / "etc/systemd/system/hosttune.service").symlink_to("/dev/null"), "boot.unit", "masked"),
    (lambda image: image.write(f"{UNIT}.d/x.conf", "[Service]\nExecStart=\nExecStart=true"), "boot.unit", "ExecStart"),
    (lambda image: (image / DROPIN).unlink(), "services.slurmd.memlock", "8M"),
    (lambda image: image.write("etc/security/limits.d/99.conf", "* - memlock 64"), "limits.memlock", "99.conf:1"),
    (lambda image: image.write("boot/grub/grub.cfg", GRUB % "quiet"), "cmdline", "grub.cfg:2"),
    (lambda image: image.write("boot/loader/entries/a.conf", "linux /vmlinuz\noptions ro"), "cmdline", "a.conf:2"),
])
def test_a_broken_image_fails_with_the_cause(image, damage, setting, words):
    damage(image)
    item = on(image, "verify", code=1).item(status="drift")
    assert item["setting"] == setting and words in f"{item['target']} {item['found']} {item['message']}"


def test_the_images_own_profile_is_what_counts(image):
    assert "limits.nofile" in on(image, "verify", "gpu-training", code=1).item("boot.profile")["message"]
    image.write("etc/hosttune/profile.yaml", "memory: {thp: sometimes}")
    assert on(image, "verify", code=2).json["error"]["line"] == 1
    assert on(image, "verify", "gpu-node", code=1).item("boot.profile")["found"] == "invalid"
    (image / "etc/hosttune/profile.yaml").unlink()
    assert "no profile is configured" in on(image, "verify", code=2).json["error"]["message"]
    assert on(image, "verify", "gpu-node", code=1).item("boot.profile")["found"] == "missing"


def test_a_condition_cannot_be_judged(image):
    image.write(f"{UNIT}.d/x.conf", "[Unit]\nConditionPathExists=/x")
    assert "x.conf:2" in on(image, "verify", code=4).item("boot.unit")["message"]
    image.write(f"{UNIT}.d/x.conf", "[Unit]\nAssertPathExists=/x\nConditionPathExists=")
    assert "x.conf:2" in on(image, "verify", code=4).item("boot.unit")["message"]


def test_one_ring_does_not_stand_for_another(image):
    image.write("etc/hosttune/profile.yaml", "devices: {nic: {rings: {rx: 4096}}}")
    assert on(image, "verify", "devices: {nic: {rings: {rx: 4096}}}").item("boot.profile")["status"] == "ok"
    other = on(image, "verify", "devices: {nic: {rings: {tx: 4096}}}", code=1)
    assert "rings.tx" in other.item("boot.profile")["message"]


def test_boot_entries(image):
    (image / "boot/grub/grub.cfg").unlink()
    assert "no GRUB or BLS" in on(image, "verify", code=4).item("cmdline")["message"]
    image.write("boot/loader/entries/a.conf", "linux /vmlinuz\noptions $kernelopts $tuned_params")
    image.write("boot/loader/entries/0-rescue.conf", "linux /vmlinuz\noptions ro")
    image.write("boot/grub2/grub.cfg", 'set kernelopts="ro"')
    on(image, "verify", code=1)
    image.write("boot/grub2/grubenv", "# GRUB Environment Block\nkernelopts=ro iommu=pt\n####")
    on(image, "verify")


def test_on_a_host_such_an_argument_awaits_the_reboot(host):
    host.write("boot/grub/grub.cfg", GRUB % "nosmt")
    assert tune(host, "verify", "cmdline: [nosmt]", code=3).item()["action"] == "reboot"


def test_the_architecture_comes_from_the_image(image):
    profile = "overrides: [{when: {arch: [aarch64, x86_64]}, limits: {stack: 64M}}]"
    assert "--fact arch" in on(image, "plan", profile, code=4).items("limits.stack")[0]["message"]
    for_aarch64(image)
    assert on(image, "plan", profile).statuses("limits.stack") == {"drift"}


def test_the_mkosi_example(tmp_path):
    image = bare_image(tmp_path / "image")
    subprocess.run([TOP / "fleet/images/mkosi.finalize"], check=True, capture_output=True,
                   env={"PATH": f"{BUILD}:{ENVIRONMENT['PATH']}", "BUILDROOT": str(image.root)})
    assert os.path.islink(image / BOOT_LINK)


def test_the_mkosi_example_on_a_builder_without_hosttune(tmp_path):
    image = bare_image(tmp_path / "image")
    chroot = tmp_path / "chroot"  # a stand-in, since the real one needs root
    chroot.write_text(f"""#!/bin/bash
        [[ -x $1$2 && ${{*: -2}} == '--image /' ]] && exec {BUILD}/hosttune "${{@:3:$#-3}}" "$1"
        """)
    chroot.chmod(0o755)
    subprocess.run([TOP / "fleet/images/mkosi.finalize"], check=True, capture_output=True,
                   env={"PATH": str(tmp_path), "BUILDROOT": str(image.root)})
    assert os.path.islink(image / BOOT_LINK)
