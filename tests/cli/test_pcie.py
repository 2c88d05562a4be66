"""ACS, the read request size, links and device counts."""

import re

import pytest

from captures import DUMPS, from_dump, needs_data
from harness import GPU0, NIC0, lspci, state, tune
from hosttree import ACS_AT, DOWNSTREAM_PORT, GPU, NVSWITCH

ACS = "devices: {gpu: {acs_redirect: off}}"


def test_only_the_redirect_bits_change_and_only_above_the_gpus(host):
    above_switch = host.add_port("0000:82:00.0", DOWNSTREAM_PORT, acs=0x1D)
    host.add_device("0000:83:00.0", NVSWITCH, "10de:22a3", parent=above_switch)
    before = state(host)
    tune(host, "apply", ACS)
    changed = {path.split("/")[-2]: data for path, data in state(host).items() if data != before[path]}
    assert sorted(changed) == [f"0000:{gpu}{port}" for gpu in "1234" for port in ("0:01.0", "2:00.0")]
    old = before[f"{host.paths['0000:12:00.0']}/config"]
    assert changed["0000:12:00.0"] == old[:ACS_AT + 6] + b"\x11\x00" + old[ACS_AT + 8:]
    assert "ACSCtl:\tSrcValid+ TransBlk- ReqRedir- CmpltRedir- UpstreamFwd+" in lspci(host, "0000:12:00.0")
    tune(host, "revert")
    assert state(host) == before


def test_a_config_space_that_ends_before_its_acs_does_not_pass(host):
    for port in host.root.glob("sys/devices/**/config"):
        port.write_bytes(port.read_bytes()[:ACS_AT])
    assert "unknown" in tune(host, "verify", f"{ACS}\nmemory: {{thp: madvise}}", code=4).statuses()


def test_acs_stays_on_in_a_vm(host):
    result = tune(host, "apply", ACS, "--fact", "virtual=true", code=1)
    assert result.writes == [] and "virtual machine" in result.items()[0]["message"]


def test_acs_stays_on_above_a_device_bound_to_vfio(host):
    (host / f"{host.paths[NIC0]}/driver").unlink()
    host.link(f"{host.paths[NIC0]}/driver", "sys/bus/pci/drivers/vfio-pci")
    item = tune(host, "apply", ACS, code=1).item(status="failed")
    assert item["target"] == "0000:10:01.0" and NIC0 in item["message"]


def test_a_gpu_on_a_root_bus_has_no_ports(host):
    gpu = host.add_device("0000:00:05.0", GPU, "10de:2335")
    assert tune(host, "plan", f"devices: {{'{gpu}': {{acs_redirect: off}}}}").item()["reason"] == "absent"


def test_max_read_request(host):
    assert tune(host, "apply", "devices: {rdma: {max_read_request: 4096}}").items()[0]["found"] == "512"
    assert "MaxPayload 256 bytes, MaxReadReq 4096 bytes" in lspci(host, NIC0)


@needs_data
@pytest.mark.parametrize("name", DUMPS)
def test_read_requests_agree_with_lspci(name, tmp_path):
    host, blocks = from_dump(name, tmp_path)
    result = tune(host, "plan", "devices: {all: {max_read_request: 4096}}")
    assert {item["target"]: item["found"] for item in result.items() if item["found"]} == \
        {address: match[1] for address, block in blocks.items() if (match := re.search(r"MaxReadReq (\d+)", block))}


WITH_ACS = ["cap-aer-root", "cap-exp-aspm-latencies", "cap-exp-lnkcap2", "tree-asus-p6t6"]


def plan_acs(host, ports):
    for number, address in enumerate(ports):  # ACS is judged only above a device
        if f"0fff:{number:02x}:00.0" not in host.paths:
            host.add_device(f"0fff:{number:02x}:00.0", GPU, parent=address)
    return tune(host, "plan", "devices: {'8086:0001': {acs_redirect: off}}", code=None)


@needs_data
@pytest.mark.parametrize("name", WITH_ACS)
@pytest.mark.parametrize("control", [0x00, 0x04, 0x08, 0x20, 0x5F])
def test_acs_agrees_with_lspci(name, control, tmp_path):
    host, blocks = from_dump(name, tmp_path)
    bits, expected = {"RR": "ReqRedir+", "CR": "CmpltRedir+", "EC": "EgressCtrl+"}, {}
    for address, block in blocks.items():
        if match := re.search(r"\[(\w+) v\d\] Access Control", block):
            config = bytearray((host / f"{host.paths[address]}/config").read_bytes())
            config[int(match[1], 16) + 6] = control
            host.write(f"{host.paths[address]}/config", bytes(config))
            line = re.search(r"ACSCtl:.*", lspci(host, address))[0]
            expected[address] = [bit for bit, word in bits.items() if word in line]
    assert expected and all(bool(found) == bool(control) for found in expected.values())
    assert {item["target"]: re.findall("RR|CR|EC", item["found"])
            for item in plan_acs(host, blocks).items() if item["found"]} == expected


@needs_data
@pytest.mark.parametrize("name", sorted(set(DUMPS) - set(WITH_ACS)))
def test_no_acs_is_found_where_lspci_finds_none(name, tmp_path):
    host, blocks = from_dump(name, tmp_path)
    assert not any("ACSCtl" in block for block in blocks.values())
    statuses = plan_acs(host, blocks).statuses()
    assert statuses == {"unknown"} if name == "cap-dpc" else statuses in ({"skipped"}, {"skipped", "unknown"})


LINKS = "devices: {gpu: {link_width: max, link_speed: max}, rdma: {link_width: max, link_speed: {min: 32}}}"


@pytest.mark.parametrize("device, values, drift, warnings", [
    (GPU0, {}, [], 0),
    (GPU0, {"current_link_width": 8}, ["devices.gpu.link_width"], 0),
    (GPU0, {"current_link_speed": "2.5 GT/s PCIe"}, [], 1),
    (GPU0, {"current_link_speed": "2.5 GT/s PCIe", "current_link_width": 8}, ["devices.gpu.link_width"], 1),
    (NIC0, {"current_link_speed": "16.0 GT/s PCIe"}, ["devices.rdma.link_speed"], 0),
    (NIC0, {"current_link_speed": "Unknown", "current_link_width": 0}, [], 0),
])
def test_links(host, device, values, drift, warnings):
    host.fill(host.paths[device], **values)
    result = tune(host, "verify", LINKS, code=1 if drift else 0)
    assert [item["setting"] for item in result.items(status="drift")] == drift
    assert len(result.json["warnings"]) == warnings


def test_max_is_the_lower_of_the_two_ends(host):
    host.fill(host.paths["0000:12:01.0"], max_link_width=8)
    host.fill(host.paths[NIC0], current_link_width=8)
    assert tune(host, "verify", LINKS).item("devices.rdma.link_width", target=NIC0)["want"] == "8"


def test_count(host):
    result = tune(host, "verify", "devices: {gpu: {count: 8}, nvme: {count: {min: 1}}, rdma: {count: 4}}", code=1)
    assert [(item["found"], item["status"]) for item in result.items()] == [("4", "drift"), ("0", "drift"), ("4", "ok")]
    tune(host, "apply", "devices: {gpu: {count: 8}}")
