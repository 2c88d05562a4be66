import os
import shutil
import subprocess

import pytest
import yaml

from harness import MAX_MAP_COUNT, TOP, fault, run, state, tune
from images import BOOT_LINK, UNIT, bare_image, install

PROFILE = "etc/hosttune/profile.yaml"


@pytest.fixture
def installed(host):
    return install(host)


def is_enabled(host):
    if not shutil.which("systemctl"):
        return (host / BOOT_LINK).is_symlink()
    return subprocess.run(["systemctl", f"--root={host.root}", "-q", "is-enabled", "hosttune"]).returncode == 0


def test_enable_writes_only_files_and_disable_takes_them_back(installed):
    before = state(installed)
    result = tune(installed, "enable", "gpu-node")
    assert all("/etc/" in path for path in result.writes) and is_enabled(installed)
    assert os.readlink(installed / BOOT_LINK) == f"/{UNIT}"
    assert yaml.safe_load(installed.read(PROFILE)) == {"include": ["gpu-node"]}
    assert "memlock unlimited" in installed.read("etc/security/limits.d/90-hosttune-memlock.conf")
    again = tune(installed, "enable", "gpu-node")
    assert again.writes == [] and not again.json["changed"]
    tune(installed, "disable")
    assert not is_enabled(installed) and state(installed).keys() - before.keys() == {PROFILE}
    assert not tune(installed, "disable").json["changed"]


def test_disable_leaves_the_kernel_and_the_way_back(installed):
    tune(installed, "enable", "gpu-node")
    tune(installed, "apply")
    tune(installed, "disable")
    assert installed.read(MAX_MAP_COUNT) == "262144"
    tune(installed, "revert")
    assert installed.read(MAX_MAP_COUNT) == "65530"


def test_a_file_is_copied_with_its_includes(installed, tmp_path):
    site = tmp_path / "site"
    (site / "parts").mkdir(parents=True)
    (site / "main.yaml").write_bytes("# é\r\ninclude: [gpu-node, &a 'parts/a.yaml']\r\noverrides:\r\n"
                                     "- when: {arch: aarch64}\r\n  include:\r\n  - >-\r\n    b.yaml\r\n  - *a\r\n"
                                     .encode("utf-16"))
    (site / "parts/a.yaml").write_text("include: ../b.yaml\nmemory: {thp: never}")
    (site / "b.yaml").write_text("sysctl: {vm.swappiness: 7}")

    def wants(*profile):
        return [(entry["setting"], entry["want"]) for entry in tune(installed, "show", *profile).json["settings"]]

    expected = wants(site / "main.yaml")
    tune(installed, "enable", site / "main.yaml")
    shutil.rmtree(site)
    assert wants() == expected and ("sysctl.vm.swappiness", "7") in expected
    copies = list((installed / "etc/hosttune").rglob("*.yaml"))
    assert len(copies) == 3 and all(path.read_text().startswith("# managed by hosttune") for path in copies)
    tune(installed, "enable", "gpu-node")
    assert os.listdir(installed / "etc/hosttune") == ["profile.yaml"]


def test_someone_elses_profile_is_kept(installed):
    tune(installed, "enable", code=2)
    installed.write(PROFILE, "memory: {thp: never}")
    assert "not managed" in tune(installed, "enable", "gpu-node", code=1).json["error"]["message"]
    assert not is_enabled(installed)
    tune(installed, "enable")
    assert is_enabled(installed) and installed.read(PROFILE) == "memory: {thp: never}"


def test_nothing_is_changed_unless_it_can_work(host):
    assert "not installed" in tune(host, "enable", "gpu-node", code=1).json["error"]["message"]
    install(host).write("etc/hosttune/profile.d/50-site.yaml", "sysctl: {vm.max_map_count: 10000}")
    before = state(host)
    assert "cannot hold together" in tune(host, "enable", "gpu-node", code=2).json["error"]["message"]
    tune(host, "enable", "memory: {thp: sometimes}", code=2)
    tune(host, "enable", "memory: {thp: never}", code=4, faults=[fault("write", "*profile.yaml*", "ENOSPC")])
    assert state(host) == before and not is_enabled(host)


def test_a_refresh_acts_only_between_an_apply_and_a_revert(installed):
    def refreshed():
        installed.write(MAX_MAP_COUNT, 65530)
        tune(installed, "apply", None, "--refresh")
        return installed.read(MAX_MAP_COUNT) == "262144"

    tune(installed, "enable", "gpu-node")
    assert not refreshed()
    for ending in ["revert"], ["revert", None, "--last"], ["disable"]:
        tune(installed, "apply")
        tune(installed, "revert", None, "--dry-run")
        assert refreshed()
        tune(installed, *ending)
        assert not refreshed()


def test_enable_now(installed):
    result = tune(installed, "enable", "gpu-node", "--now")
    assert is_enabled(installed) and installed.read(MAX_MAP_COUNT) == "262144" and result.json["generation"] == 1
    assert tune(installed, "enable", "gpu-node", "--now").writes == []
    tune(installed, "enable", "memory: {thp: never}", "--now")
    assert installed.read(MAX_MAP_COUNT) == "65530" and not list(installed.root.rglob("90-hosttune-*"))
    assert "cannot go with" in run("enable", "--now", "--image", installed.root).err


def test_a_refresh_never_compacts_memory(installed):
    installed.write(PROFILE, "memory: {hugepages: {2M: 8}}")
    tune(installed, "apply")
    installed.write("sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages", 1)
    assert tune(installed, "apply", None, "--refresh").writes == []
    assert run("verify", "--root", installed.root).code == 1


def test_a_refresh_does_not_finish_what_atomic_undid(installed):
    installed.write(PROFILE, "{memory: {thp: always}, sysctl: {vm.nope: 1}}")
    tune(installed, "apply", None, "--atomic", code=1)
    assert tune(installed, "apply", None, "--refresh").writes == []


def test_a_limit_that_needs_the_profiles_ceiling_is_left_to_the_boot(installed):
    installed.write("proc/sys/fs/nr_open", 1048576)
    result = tune(installed, "enable", "{limits: {nofile: 2000000}, sysctl: {fs.nr_open: 3000000}}")
    assert result.item("limits.nofile")["reason"] == "at-boot" and not list(installed.root.rglob("90-hosttune-*"))


@pytest.mark.skipif(not shutil.which("systemctl"), reason="needs systemctl")
@pytest.mark.parametrize("distribution", ["", "disable *"], ids=["Debian", "Fedora"])
def test_presets_leave_an_image_as_enable_and_disable_made_it(tmp_path, distribution):
    image = bare_image(tmp_path / "image")
    image.write("usr/lib/systemd/system-preset/90-hosttune.preset", (TOP / "units/90-hosttune.preset").read_text())
    image.write("usr/lib/systemd/system-preset/99-default.preset", distribution)

    def is_enabled_after_presets():
        subprocess.run(["systemctl", "-q", f"--root={image.root}", "preset", "hosttune.service"], check=True)
        return (image / BOOT_LINK).is_symlink()

    assert not is_enabled_after_presets()
    tune(image, "enable", "gpu-node", flag="--image")
    assert is_enabled_after_presets()
    tune(image, "disable", flag="--image")
    assert not is_enabled_after_presets()


@pytest.mark.skipif(not shutil.which("systemctl"), reason="needs systemctl")
@pytest.mark.parametrize("presets, stays", [
    ({}, True),
    ({"usr/lib/systemd/system-preset/99-default.preset": "disable *"}, False),
    ({"usr/lib/systemd/system-preset/90-hosttune.preset": (TOP / "units/90-hosttune.preset").read_text()}, False),
    ({"usr/lib/systemd/system-preset/99-a.preset": "# disable *\ndisable sshd.service\nenable host*\ndisable *"}, True),
    ({"usr/lib/systemd/system-preset/99-a.preset": "disable *", "etc/systemd/system-preset/99-a.preset": ""}, True),
    ({"usr/lib/systemd/system-preset/10-a.preset": "disable  hosttune.*",
      "etc/systemd/system-preset/20-b.preset": "enable hosttune.service"}, False)])
def test_an_image_passes_only_if_the_presets_of_its_first_boot_keep_the_unit(tmp_path, presets, stays):
    image = bare_image(tmp_path / "image")
    tune(image, "enable", "gpu-node", flag="--image")
    (image / "etc/systemd/system-preset/50-hosttune-enabled.preset").unlink()
    for path, text in presets.items():
        image.write(path, text)

    def status():
        return tune(image, "verify", flag="--image", code=None).item("boot.unit")["status"]

    assert status() == ("ok" if stays else "unknown")
    # As machine-id(5) has it, the first of these makes the next boot a first boot, and the others do not.
    for machine_id, expected in ("uninitialized", status()), ("", "ok"), ("0123456789abcdef" * 2, "ok"):
        image.write("etc/machine-id", machine_id)
        assert status() == expected
    subprocess.run(["systemctl", "-q", f"--root={image.root}", "preset", "hosttune.service"], check=True)
    assert (image / BOOT_LINK).is_symlink() == stays


@pytest.mark.parametrize("profile, edit", [
    ("auto", lambda text: text + "\nsysctl: {vm.max_map_count: 300000}"),
    ("auto", lambda text: text.replace("auto", "auto, roce-lossless")),
    ("auto", lambda text: text.replace("auto", "gpu-node")),
    ("auto", lambda text: text + "\n# Ask Operations before you change this."),
    ("memory: {thp: never}", lambda text: text.replace("never", "always"))])
def test_enabling_again_does_not_overwrite_an_edit(host, profile, edit):
    path = "etc/hosttune/profile.yaml"
    tune(install(host), "enable", profile)
    edited = edit(host.read(path))
    host.write(path, edited)
    assert "has been edited" in tune(host, "enable", profile, "--now", code=1).json["error"]["message"]
    assert host.read(path) == edited
    tune(host, "enable")
    assert host.read(path) == edited


def test_nor_an_edit_that_is_not_utf8(host):
    tune(install(host), "enable", "auto")
    (host / PROFILE).write_bytes(edited := (host / PROFILE).read_bytes() + b"# J\xfcrgen's\n")
    tune(host, "enable", "gpu-node", code=1)
    assert (host / PROFILE).read_bytes() == edited


@pytest.mark.parametrize("other", [None, "auto"])
def test_nor_an_edit_of_an_included_copy(host, tmp_path, other):
    (tmp_path / "a.yaml").write_text("include: [./b.yaml]")
    (tmp_path / "b.yaml").write_text("memory: {thp: never}")
    tune(install(host), "enable", tmp_path / "a.yaml")
    copy, = (host / "etc/hosttune/included").iterdir()
    copy.write_text(edited := copy.read_text().replace("never", "always"))
    message = tune(host, "enable", other or tmp_path / "a.yaml", code=1).json["error"]["message"]
    assert f"{copy.name} has been edited" in message and copy.read_text() == edited


def test_a_preset_that_comes_before_ours_is_named_with_what_helps(tmp_path):
    image, path = bare_image(tmp_path / "image"), "etc/systemd/system-preset/00-site.preset"
    image.write(path, "disable *")
    warning, = tune(image, "enable", "memory: {thp: never}", flag="--image").json["warnings"]
    for words in warning, tune(image, "verify", flag="--image", code=4).item("boot.unit")["message"]:
        assert "00-site.preset:1" in words and "'enable hosttune.service' above that line" in words
    image.write(path, "enable hosttune.service\ndisable *")
    tune(image, "verify", flag="--image")


@pytest.mark.parametrize("body", ["include: [gpu-node]", "include: [gpu-node]\nmemory: {thp: never}"])
def test_a_file_under_an_earlier_releases_header_is_replaced_but_kept(host, body):
    old = f"# managed by hosttune: `hosttune enable` replaces this file\n{body}"
    install(host).write("etc/hosttune/profile.yaml", old)
    assert "profile.yaml.old" in tune(host, "enable", "auto").json["warnings"][0]
    assert host.read("etc/hosttune/profile.yaml").endswith("\ninclude: [auto]")
    assert host.read("etc/hosttune/profile.yaml.old") == old
