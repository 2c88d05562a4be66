"""The checks that go through NVML, against a stand-in, and those on the driver's files."""

import ctypes.util
import os
import time

import pytest

from gpus import add_driver, addresses, live, set_gpu, verify
from harness import GPU0, tune
from hosttree import NVSWITCH


@pytest.fixture
def gpus(host):
    return add_driver(host)


def test_a_healthy_host_passes(gpus):
    result = verify(gpus, "include: [gpu-health]", "--strict")
    assert result.statuses() == {"ok", "skipped"} and {item["setting"] for item in result.items(status="skipped")} == {
        "nvidia.fabric_manager", "nvidia.libraries", "devices.gpu.p2p", "devices.gpu.pcie_errors", "devices.gpu.c2c"}
    assert not any(item["enforced"] for item in result.items())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root keeps what checks have asked for")
def test_a_mode_is_not_pending_again_after_its_reboot(gpus):
    def status_in(boot, ecc="0 1"):
        gpus.write("proc/sys/kernel/random/boot_id", boot)
        set_gpu(gpus, GPU0, ecc=ecc)
        return verify(gpus, "devices: {gpu: {ecc: true}}", code=None).item(target=GPU0)["status"]

    assert [status_in(boot) for boot in "aabc"] == ["pending", "pending", "drift", "drift"]
    assert (gpus / "var/lib/hosttune/awaited.json").stat().st_mode & 0o777 == 0o644
    assert status_in("d", ecc="1 1") == "ok" and not (gpus / "var/lib/hosttune/awaited.json").exists()
    assert status_in("e") == "pending"


def test_gpu_health_would_write_nothing_even_to_a_gpu_that_differs(gpus):
    """A plan with NVML in reach. The guest's case "gpus" applies it."""
    set_gpu(gpus, GPU0, persistence=0, ecc="0 0", power=300000)
    plan = live(gpus, "plan", "gpu-health", "--format=json")
    assert plan.items(status="drift") and not plan.json["changed"]
    assert live(gpus, "plan", "-", "--format=json", stdin="devices: {gpu: {persistence: true}}").json["changed"]


@pytest.mark.parametrize("setting, files, code, found, words", [
    ("persistence: true", dict(persistence=0), 1, "false", None),
    ("power_limit_w: 700", dict(power=500500), 1, "500.5", None),
    ("ecc: true", dict(ecc="0 0"), 1, "false", "nvidia-smi -e 1"),
    ("ecc: true", dict(ecc="0 1"), 3, "false", None),
    ("mig: false", dict(mig="1 1"), 1, "true", "-mig 0"),
    ("nvlinks: 18", dict(links="1 " * 17 + "0"), 1, "17", "nvlink --status"),
    ("nvlinks: max", dict(links="1 " * 17 + "0"), 1, "17", "18 NVLinks"),
    ("nvlinks: max", dict(links="1 " * 12), 1, "12", "its 3 twins have 18"),
    ("nvlinks: max", dict(links="error 3"), 1, "0", None),
    ("p2p: true", dict(unreachable="0x43"), 1, "false", "with GPU 3 (0000:43:00.0);"),
    ("throttled: false", dict(events=0x80), 1, "true", "power brake"),
    ("throttled: false", dict(events=0x20, clocks="1200 1980"), 1, "true", "thermal"),
    ("throttled: false", dict(events=0x08), 1, "true", "hardware slowdown"),
    ("throttled: false", dict(events=0x04), 0, "false", None),
    ("clocks: max", dict(clocks="345 1980 1755 1755"), 0, "345 MHz", "idle"),
    ("clocks: max", dict(clocks="345 1980 1200 1755"), 1, "345 MHz", "application"),
    ("clocks: max", dict(clocks="1200 1980", events=0), 1, "1200 MHz", "locked"),
    ("ecc: true", dict(handle="error 15"), 1, None, "fallen off the bus"),
    ("ecc: true", dict(ecc="error 999"), 1, None, "code 999"),
])
def test_one_odd_gpu(gpus, setting, files, code, found, words):
    set_gpu(gpus, GPU0, **files)
    result = verify(gpus, f"devices: {{gpu: {{{setting}}}}}", code=code)
    item = result.item(target=GPU0)
    assert item["found"] == found and (not words or words in item["message"])
    assert [item["status"] for item in result.items()[1:]] == ["ok"] * 3


@pytest.mark.parametrize("wanted, code", [("700", 1), ("{min: 500}", 1), ("{min: 400}", 0), ("{max: 700}", 0)])
def test_a_power_limit_that_is_not_in_effect(gpus, wanted, code):
    set_gpu(gpus, GPU0, power_outside=400000)
    profile = f"devices: {{gpu: {{power_limit_w: {wanted}}}}}"
    assert [(item["gpu"], item["found"], "BMC" in item["message"])
            for item in verify(gpus, profile, code=code).items(status="drift")] == [(0, "400", True)] * code
    assert not live(gpus, "plan", "-", "--format=json", stdin=profile).json["changed"]


def test_a_power_limit_whose_effect_cannot_be_read(gpus):
    set_gpu(gpus, GPU0, power_outside="error 999")
    assert verify(gpus, "devices: {gpu: {power_limit_w: 700}}", code=4).item(status="unknown")["gpu"] == 0


@pytest.mark.parametrize("init, status, words", [
    ("error 9", "unknown", "not loaded"), ("error 18", "unknown", "mismatch"), ("error 17", "unknown", "container"),
    ("crash", "drift", "crashed"), ("hang", "drift", "hangs"), ("error 999", "drift", "internal error")])
def test_a_driver_that_does_not_work(gpus, init, status, words):
    gpus.write("nvml/init", init)
    start = time.monotonic()
    result = verify(gpus, "{devices: {gpu: {ecc: true, mig: false}}, memory: {thp: madvise}}", "--timeout=1",
                    code=1 if status == "drift" else 4)
    assert time.monotonic() - start < 6  # one time-out, not one for each of the eight questions
    assert [words in item["message"] for item in result.items(status=status)] == [True] * 8
    assert result.item("memory.thp")["status"] == "ok"


@pytest.mark.skipif(ctypes.util.find_library("nvidia-ml") is not None, reason="this machine has NVML")
def test_no_library(gpus):
    assert "not installed" in verify(gpus, "devices: {gpu: {ecc: true}}", code=4, library=False).items()[0]["message"]


def test_nvml_is_loaded_only_when_needed(gpus):
    gpus.write("nvml/init", "hang")
    assert live(gpus, "plan", "gpu-node", "--timeout=100").code == 0


def test_other_vendors_and_trees(gpus):
    gpus.write(f"{gpus.paths[GPU0]}/vendor", "0x1002")
    assert verify(gpus, "devices: {gpu: {ecc: true}}").item(target=GPU0)["reason"] == "absent"
    result = tune(gpus, "apply", "devices: {gpu: {persistence: false}}")
    assert [item["reason"] for item in result.items()] == ["absent"] + ["offline"] * 3


def test_a_slow_link_is_drift_only_under_load(gpus):
    gpus.fill(gpus.paths[GPU0], current_link_speed="2.5 GT/s PCIe")
    assert "idle" in verify(gpus, "devices: {gpu: {link_speed: max}}").json["warnings"][0]
    set_gpu(gpus, GPU0, utilization="99 50")
    verify(gpus, "devices: {gpu: {link_speed: max}}", code=1)


def test_the_fabric(gpus):
    profile = "nvidia: {fabric_manager: auto}"
    for address in addresses(gpus):
        set_gpu(gpus, address, fabric="3 0")
    assert "managed elsewhere" in verify(gpus, profile).item()["message"]
    for fabric, found in ("2 0", "fabric in progress"), ("3 999", "fabric failed"):
        set_gpu(gpus, GPU0, fabric=fabric)
        assert verify(gpus, profile, code=1).item()["found"] == found
    assert tune(gpus, "verify", profile, code=1).item()["reason"] == "absent"
    gpus.write("sys/class/infiniband/mlx5_9/device/vpd", b"\x82\0V0 SW_MNG")  # a B200 board
    assert tune(gpus, "verify", profile, code=1).item()["reason"] == "offline"
    (gpus / "sys/class/infiniband/mlx5_9/device/vpd").unlink()
    gpus.add_device("0000:83:00.0", NVSWITCH, "10de:22a3")
    for address in addresses(gpus):
        set_gpu(gpus, address, fabric="error 3")  # as before Hopper
    assert verify(gpus, profile, code=1).item()["found"] == "not running"
    gpus.write("run/.containerenv", "")
    assert "cannot be seen" in verify(gpus, profile, code=4).item()["message"]


def test_gpudirect(gpus):
    profile = "nvidia: {gpudirect_rdma: true}"
    assert "dma-buf" in tune(gpus, "verify", profile).item()["message"]
    gpus.write("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19")
    gpus.write("sys/module/gdrdrv/initstate", "live")
    assert "gdrdrv only maps" in tune(gpus, "verify", profile, code=1).item()["message"]
    gpus.write("sys/module/nvidia_peermem/initstate", "live")
    assert "nvidia_peermem" in tune(gpus, "verify", profile).item()["message"]


@pytest.mark.parametrize("setting, code", [
    ("driver_version: 580.65.06", 0), ("driver_version: 580", 0), ("driver_version: 580.65.07", 1),
    ("driver_version: {min: 580.9}", 0), ("driver_version: {min: 580.105.08}", 1),
    ("driver_version: {one_of: [570.1, 580.65]}", 0), ("driver_version: latest", 2),
    ("driver_version: {min: 590, max: 580}", 2), ("driver_version: {min: 580.65, max: 580}", 0),
    ("profiling: admin", 0), ("profiling: users", 1),
])
def test_the_drivers_files(gpus, setting, code):
    assert tune(gpus, "verify", f"nvidia: {{{setting}}}", code=None).code == code


def log(host, *records, first=0):
    host.write("dev/kmsg", f"6,{first},0,-;Linux\n" + "\n".join(
        f"{priority},{first + 1 + n},5,-;NVRM: Xid (PCI:{text}" for n, (priority, text) in enumerate(records)))


def test_xids(gpus):
    application = (4, "0000:13:00 GPU-I:01 GPU-CI:00): 13, pid=7, name=python, Graphics Exception")
    log(gpus, application, application, (12, "0000:13:00): 79, forged from user space"))
    item = verify(gpus, "nvidia: {xid: auto}").item()
    assert (item["target"], item["status"], item["severity"], item["found"]) == (f"{GPU0} Xid 13", "drift", "warn", "2")
    assert item["gpu"] == 0 and f"GPU 0 ({GPU0}) Xid 13" in live(gpus, "verify", "gpu-health").out
    assert verify(gpus, "nvidia: {xid: {13: 2}}").statuses() == {"ok"}
    verify(gpus, "nvidia: {xid: {13: 1}}", code=1)
    for code in 48, 64, 74, 95, 119, 79:
        log(gpus, (4, f"0000:99:00): {code}, it has since left the bus"))
        item = verify(gpus, "nvidia: {xid: {13: 3}}", code=1).item()
    assert "fallen off the bus; restart the host" in item["message"]


def test_auto_is_no_ceiling_for_xid_0(gpus):
    log(gpus, (4, "0000:13:00): 0, no such code"))
    assert verify(gpus, "nvidia: {xid: auto}").item()["target"] == f"{GPU0} Xid 0"


def test_a_log_that_has_wrapped_or_cannot_be_read(gpus):
    log(gpus, first=5000)
    assert "wrapped" in verify(gpus, "nvidia: {xid: auto}").json["warnings"][0]
    verify(gpus, "nvidia: {xid: auto}", "--strict", code=4)
    verify(gpus, "nvidia: {xid: {79: 0}}", code=4)
    (gpus / "dev/kmsg").unlink()
    verify(gpus, "nvidia: {xid: auto}", code=4)


def test_a_gpu_that_has_left_the_bus(gpus):
    (gpus / f"sys/bus/pci/devices/{GPU0}").unlink()
    assert verify(gpus, "include: [gpu-health]", code=1).item(status="drift")["target"] == GPU0


def test_a_narrow_link_above_the_gpu(gpus):
    gpus.fill(gpus.paths["0000:11:00.0"], current_link_width=8)
    item = verify(gpus, "include: [gpu-health]", code=1).item(status="drift")
    assert (item["target"], item["found"], item["want"]) == ("0000:11:00.0", "8", "16")
    gpus.fill(gpus.paths["0000:10:01.0"], max_link_width=8)  # so that is all that the slot has
    verify(gpus, "include: [gpu-health]")
