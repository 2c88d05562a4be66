"""gpu-health on each kind of host: a healthy one passes, and a broken one does not."""

import shutil
import time

import pytest

from gpus import KINDS, addresses, host_of_kind, live, set_gpu, verify
from harness import BUILD, EMULATED, GPU0, run, tune
from hosttree import gpu_server

HEALTH = "include: [gpu-health]"


@pytest.fixture
def hgx(tmp_path):
    return host_of_kind(tmp_path / "host", "hgx-h100")


def failing(host, *arguments, code=1):
    return verify(host, HEALTH, *arguments, code=code).items(status="drift", severity="error")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "model" in KINDS[kind]])
def test_a_healthy_host_has_neither_drift_nor_a_warning(tmp_path, kind):
    result = verify(host_of_kind(tmp_path / "host", kind), HEALTH, "--strict")
    assert result.statuses() <= {"ok", "skipped"} and result.json["warnings"] == []
    assert "ok" in result.statuses("devices.gpu.nvlinks") or kind in ("rtx", "cloud-a10g", "gb300-workstation")
    assert ("ok" in result.statuses("devices.gpu.p2p")) == ("fabric: 3" in str(KINDS[kind]["nvml"]).replace("'", ""))


@pytest.mark.parametrize("kind, files, setting, words", [
    ("hgx-h100", dict(uncorrected="2 2"), "memory_health", "2 uncorrected"),
    ("hgx-h100", dict(remapped="1 0"), "memory_health", "remapping pending"),
    ("hgx-h100", dict(remapped="0 1"), "memory_health", "replaced"),
    ("mig", dict(remapped="0 1"), "memory_health", "remapping failed"),
    ("hgx-h100", dict(remapped="0 1", uncorrected="error 999"), "memory_health", "replaced"),
    ("gb200-tray", dict(links="0 " * 18, fabric="0 0"), "nvlinks", "18 NVLinks"),
    ("hgx-h100", dict(retiring=1), "memory_health", "retirement pending"),
    ("hgx-h100", dict(retired=61), "memory_health", "61 retired"),
    ("hgx-h100", dict(repair=1), "memory_health", "repair pending"),
    ("hgx-h100", dict(unrepairable=1), "memory_health", "unrepairable"),
    ("hgx-h100", dict(sram_worn=1), "memory_health", "SRAM"),
    ("hgx-h100", dict(inforom="error 14"), "inforom", "corrupt"),
    ("hgx-h100", dict(ecc="0 0"), "ecc", "-e 1"),
    *(("hgx-h100", dict(recovery=action), "needs_reset", words) for action, words in
      enumerate(["gpu-reset", "reboot", "traffic", "gpu-reset", "IMEX", "action 6"], 1)),
    ("hgx-h100", dict(events="8 0 8"), "throttled", "hardware slowdown"),
    *((kind, dict(links="1 0 " * 9), "nvlinks", "18 NVLinks") for kind in ("hgx-b200", "gb200-tray")),
    ("hgx-h100", dict(links="1 1 0 " * 6), "nvlinks", "18 NVLinks"),
    ("gb200-tray", dict(links="error 3"), "nvlinks", "0 its 3 twins have 18"),
    ("gb200-tray", dict(unreachable=0x23), "p2p", "0000:23:00.0"),
    ("hgx-h100", dict(fabric="3 0 0x1a9"), "fabric_manager", "degraded"),
    ("hgx-b200", dict(fabric="3 0 0x19a 1"), "fabric_manager", "unhealthy"),
    ("hgx-b200", dict(fabric="3 0 0x1aa 3"), "fabric_manager", "degraded"),
    ("gb200-tray", dict(fabric="3 0 0x5aa 2"), "fabric_manager", "too few NVLinks"),
    ("gpu-operator", dict(fabric="2 0"), "fabric_manager", "in progress"),
])
def test_one_fault_is_one_item(tmp_path, kind, files, setting, words):
    host = host_of_kind(tmp_path / "host", kind)
    set_gpu(host, GPU0, **files)
    (item,) = failing(host)
    assert item["setting"].endswith(setting) and words in f"{item['found']} {item['message']}"


@pytest.mark.parametrize("files, setting, words", [
    (dict(clocks="1380 1980 1755 1755", events=4), "clocks", "power limit"),
    (dict(clocks="1380 1980 1755 1755", events="8 4"), "throttled", "one sample"),
])
def test_what_a_busy_gpu_does_is_only_a_note(hgx, files, setting, words):
    set_gpu(hgx, GPU0, **files)
    result = verify(hgx, HEALTH)
    assert not result.items(status="drift") and words in result.item(f"devices.gpu.{setting}", target=GPU0)["message"]


@pytest.mark.parametrize("handle", ["error 15", "error 999"])
def test_a_lost_gpu_is_drift(hgx, handle):
    set_gpu(hgx, GPU0, handle=handle)
    assert ("devices.gpu.bound", GPU0) in [(item["setting"], item["target"]) for item in failing(hgx)]


def test_a_gpu_that_hangs_does_not_hide_anothers_fault(hgx):
    set_gpu(hgx, GPU0, handle="hang")
    set_gpu(hgx, addresses(hgx)[7], recovery=1)
    assert [item["setting"] for item in failing(hgx, "--timeout=2") if item["gpu"] not in (0, None)] == \
        ["devices.gpu.needs_reset"]


def test_bound(hgx):
    def why():
        return verify(hgx, "devices: {gpu: {bound: true}}", code=1).item(status="drift")["message"]

    path = hgx.paths[GPU0]
    set_gpu(hgx, GPU0, handle="error 6")
    verify(hgx, "devices: {gpu: {bound: true}}")  # as in a container that is not given it
    hgx.write("dev/kmsg", f"3,0,0,-;NVRM: GPU {GPU0}: RmInitAdapter failed! (0x62:0x40:1860)")
    assert "RmInitAdapter" in why()
    (hgx / f"{path}/driver").unlink()
    assert "no driver" in why()
    hgx.link(f"{path}/driver", "sys/bus/pci/drivers/nouveau")
    assert "nouveau" in why()
    hgx.write(f"{path}/config", b"\xff" * 64)
    assert "all ones" in why()


def test_a_width_of_63_is_no_virtual_device(hgx):
    hgx.fill(hgx.paths[GPU0], current_link_width=63, max_link_width=63)
    assert {item["setting"] for item in failing(hgx)} == {"devices.gpu.bound", "devices.gpu.link_width"}


def test_a_gpu_that_idles_narrow(tmp_path):
    host = host_of_kind(tmp_path / "host", "rtx")
    host.fill(host.paths[GPU0], current_link_width=1)
    assert "its twin has 16 even when idle" in failing(host)[0]["message"]
    host.fill(host.paths[addresses(host)[1]], current_link_width=1)
    assert failing(host, code=0) == [] and len(failing(host, "--strict")) == 2


@pytest.mark.parametrize("kind, gpus", [("hgx-h100", 7), ("hgx-b200", 7), ("gb200-tray", 3)])
def test_a_board_that_is_short_of_a_gpu(tmp_path, kind, gpus):
    host = host_of_kind(tmp_path / "host", kind, gpus)
    assert [(item["found"], item["want"]) for item in failing(host)] == [(f"{gpus} GPUs", f"{gpus + 1} GPUs")]
    verify(host, HEALTH, "--fact", "virtual=true")


@pytest.mark.parametrize("kind", ["hgx-b200", "gb200-tray"])
def test_a_board_whose_links_never_came_up(tmp_path, kind):
    host = host_of_kind(tmp_path / "host", kind)
    for address in addresses(host):
        set_gpu(host, address, links="0 " * 18, fabric="0 0")
    assert [item["target"] for item in failing(host) if item["setting"].endswith("nvlinks")] == addresses(host)


def test_a_host_that_has_lost_every_gpu(hgx):
    for address in addresses(hgx):
        (hgx / f"sys/bus/pci/devices/{address}").unlink()
        shutil.rmtree(hgx / f"proc/driver/nvidia/gpus/{address}")
    assert [item["found"] for item in failing(hgx)] == ["no GPU"]


def test_a_reset_ends_the_xids_that_asked_for_it(hgx):
    hgx.write("dev/kmsg", f"4,0,0,-;{XID}120, GSP\n4,1,0,-;{RESET}")
    assert failing(hgx, code=0) == []
    set_gpu(hgx, GPU0, recovery=1)
    assert len(failing(hgx)) == 3


def test_a_fatal_error_that_only_the_root_port_counts(host):
    host.fill(host.paths["0000:10:01.0"], aer_dev_fatal="DLP 0", aer_rootport_total_err_fatal=1)
    result = tune(host, "verify", "devices: {gpu: {pcie_errors: auto}}", code=1)
    assert "below 0000:10:01.0" in result.item(status="drift")["message"]


def test_bridges(tmp_path):
    host = host_of_kind(tmp_path / "host", "h100-pcie-bridged")
    verify(host, "devices: {gpu: {nvlinks: max}}")
    set_gpu(host, GPU0, links="35 " * 8 + "0 " * 10)
    verify(host, "devices: {gpu: {nvlinks: max}}", code=1)
    assert failing(host)[0]["target"] == GPU0
    set_gpu(host, addresses(host)[1], links="35 " * 8 + "0 " * 10)  # as when one of that pair's bridges is loose
    assert len(failing(host)) == 2
    for address in addresses(host)[2:]:
        set_gpu(host, address, links="35 " * 8 + "0 " * 10)
    assert "has 8 up" in verify(host, HEALTH).json["warnings"][0] and failing(host, "--strict")


def test_mig_is_skipped_and_needs_no_reboot(tmp_path):
    host = host_of_kind(tmp_path / "host", "mig")
    result = verify(host, "devices: {gpu: {nvlinks: max, p2p: true}}")
    assert [item["target"] for item in result.items(status="skipped")] == [GPU0] * 2
    set_gpu(host, GPU0, mig="1 0")
    item = verify(host, "devices: {gpu: {mig: false}}", code=1).item(status="drift")
    assert "reboot" not in item["message"]


def test_imex_is_not_called_stopped_where_its_process_may_be_hidden(tmp_path):
    host = host_of_kind(tmp_path / "host", "gb200-tray")
    shutil.rmtree(host / "proc/700")
    host.write("proc/self/comm", "hosttune")  # With hidepid, /proc shows no other user's process.
    result = verify(host, "nvidia: {fabric_manager: auto}", code=4)
    assert result.item(target="IMEX")["status"] == "unknown"


def test_imex_and_half_a_driver_and_no_rdma_device(tmp_path):
    host = host_of_kind(tmp_path / "host", "gb200-tray")
    shutil.rmtree(host / "proc/700")
    assert "IMEX is not running" in verify(host, HEALTH).json["warnings"][0]
    assert failing(host, "--strict")[0]["target"] == "IMEX"
    host.write("etc/ld.so.cache", b"\0libnvidia-ml.so.1\0")
    assert failing(host)[0]["found"] == "no libcuda.so.1"
    for path in list(host.root.glob("sys/devices/**/infiniband")):
        shutil.rmtree(path)
    assert "no adapter has registered" in verify(host, "nvidia: {gpudirect_rdma: true}", code=1).item()["message"]


XID = "NVRM: Xid (PCI:0000:13:00): "
RESET = XID + "154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"
RECOVERED = "154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"
SXID = "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): "


@pytest.mark.parametrize("lines, faults, warnings", [
    *(([f"{XID}{code}, pid=1, name=a, text"], [f"Xid {code}"], [])
      for code in (46, 54, 62, 109, 120, 136, 140, 143, 158)),
    *(([f"{XID}{code}, pid=1, name=Fatal, text"], [], [f"Xid {code}"]) for code in (8, 45, 63, 92, 121, 137, 999)),
    ([XID + "149, NETIR_LINK_EVT Fatal   XC0 i0 Link 08 (0x004505c6 0x0)"], ["Xid 149"], []),
    ([XID + "145, RLW_SRC_TRACK Nonfatal XC1 i0 Link 04 (0x00000007 0x0)"], [], ["Xid 145"]),
    ([XID + f"145, RLW_RX {word} XC0 i0 Link 04 (0x0)" for word in ("Fatal", "Nonfatal")], ["Xid 145"], []),
    ([XID + "94, pid=7, Contained: SM (0x1). RST: No, D-RST: No"], [], ["Xid 94"]),
    ([XID + "94, pid=7, Contained: SM (0x1). RST: No, D-RST: Yes"], ["Xid 94"], []),
    ([XID + "120, GSP", RESET], ["Xid 120", "Xid 154"], []),
    ([XID + "120, GSP", RESET, XID + RECOVERED], [], []),
    ([XID + "120, GSP", XID + RECOVERED, XID + "120, GSP"], ["Xid 120"], []),
    ([XID + "120, GSP", XID.replace("13", "23") + RECOVERED], ["Xid 120"], []),
    ([SXID + "20034, Fatal, Link 30 LTSSM Fault Up", SXID + "20034, Severity 1 Engine instance 30"], ["SXid 20034"],
     []),
    ([XID + "64, row", *(XID + f"154, GPU recovery action changed from {change}" for change in
                         ("0x0 (None) to 0x3 (Drain P2P)", "0x3 (Drain P2P) to 0x0 (None)"))], ["Xid 64"], []),
    ([XID + "173, C2C"], ["Xid 173"], []),
    ([SXID + "10006, NVSWITCH Temperature 120C | OVERT Threshold reached. Shutting Down"], ["SXid 10006"], []),
    ([SXID + "12028, Non-fatal, Link 32 egress non-posted PRIV error (First)"], [], ["SXid 12028"]),
])
def test_the_log(host, lines, faults, warnings):
    host.write("dev/kmsg", "\n".join(f"4,{number},0,-;{line}" for number, line in enumerate(lines)))
    assert run("snapshot", host.root.parent / "copy", "--root", host.root).code == 0
    for root in host.root, host.root.parent / "copy":
        result = run("verify", "-", "--root", root, "--format=json", stdin="nvidia: {xid: auto}")
        assert [[item["target"].split(" ", 1)[1] for item in result.items(status="drift", severity=severity)]
                for severity in ("error", "warn")] == [faults, warnings] and result.code == bool(faults)


@pytest.mark.parametrize("file, counters, value, code, words", [
    ("correctable", "RxErr 0\nNonFatalErr 4\nTOTAL_ERR_COR 4", "0", 0, None),
    ("correctable", "BadDLLP 3\nTOTAL_ERR_COR 3", "auto", 0, "BadDLLP 3 at 0000:10:01.0"),
    ("correctable", "BadDLLP 3\nTOTAL_ERR_COR 3", "3", 0, None), ("correctable", "Bad DLLP 3", "2", 1, "Bad DLLP 3"),
    ("nonfatal", "UnsupReq 1\nTOTAL_ERR_NONFATAL 1", "auto", 0, "refused"),
    ("nonfatal", "CmpltTO 1\nTOTAL_ERR_NONFATAL 1", "auto", 1, "CmpltTO"), ("fatal", "DLP 1", "100", 1, "DLP 1"),
])
def test_pcie_errors_along_the_path(host, file, counters, value, code, words):
    host.write(f"{host.paths['0000:10:01.0']}/aer_dev_{file}", counters)
    result = tune(host, "verify", f"devices: {{gpu: {{pcie_errors: {value}}}}}", code=code)
    told = " ".join([result.item(target=GPU0)["message"] or "", *result.json["warnings"]]).strip()
    assert (words in told if words else not told) and len(result.items(status="skipped")) == 3


@pytest.mark.parametrize("value, code", [("96.00.99.00.0D", 0), ("96.00", 0), ("{min: 96.00.89}", 0),
                                         ("{min: 96.00.BC}", 1), ("{max: 96.00.99}", 0), ("{min: 97, max: 96}", 2)])
def test_firmware(hgx, value, code):
    tune(hgx, "verify", f"devices: {{gpu: {{firmware: {value}}}}}", code=code)


def test_amd(tmp_path):
    host = gpu_server(tmp_path / "host", cpus=4, gpus=2, gpu_vectors=1, nic_vectors=1)
    host.write("sys/module/amdgpu/initstate", "live")
    for address in addresses(host):
        host.fill(host.paths[address], vendor="0x1002")
        (host / f"{host.paths[address]}/driver").unlink()
    tune(host, "apply", "amd-instinct")
    result = tune(host, "verify", "amd-instinct", code=1)
    assert result.statuses("devices.gpu.bound") == {"drift"} and "nvidia" not in result.out.lower()
    for address in addresses(host):
        host.link(f"{host.paths[address]}/driver", "sys/bus/pci/drivers/amdgpu")
    ras = f"{host.paths[GPU0]}/ras"
    for counts, page, code in ("ue: 0\nce: 9", "R", 0), ("ue: 1\nce: 0", "R", 1), ("ue: 0\nce: 0", "P", 1), \
            ("ue: 0\nce: 0", "F", 1), ("Query currently inaccessible", "R", 4):
        host.fill(ras, umc_err_count=counts, gpu_vram_bad_pages=f"0x00000001 : 0x00001000 : {page}")
        tune(host, "verify", "amd-instinct", code=code)


@pytest.mark.skipif(EMULATED, reason="it compares times")
def test_eight_slow_gpus_are_asked_at_once(tmp_path):
    def seconds(host):
        start = time.monotonic()
        assert live(host, "verify", "gpu-health", "--fact=virtual=true", binary=BUILD / "hosttune").code == 0
        return time.monotonic() - start

    hosts = [host_of_kind(tmp_path / str(gpus), "hgx-h100", gpus) for gpus in (1, 8)]
    for host in hosts:
        host.write("nvml/delay_us", 10000)
    one, eight = (min(seconds(host) for _ in range(3)) for host in hosts)
    assert eight < 3 * one  # `make bench` has the exact ratio
