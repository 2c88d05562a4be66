import re

import pytest

from captures import DUMPS, from_dump, needs_data
from harness import GPU0, fault, lspci, state, tune
from hosttree import EXPRESS_AT, GPU, INTEGRATED

OFF = "devices: {gpu: {aspm: off}}"
PORT = "0000:12:00.0"
LINK_CONTROL = EXPRESS_AT + 0x10


def aspm(decoding):
    match = re.search(r"LnkCtl:\s+ASPM (Disabled|.*?(?= Enabled))", decoding)
    return match and match[1].replace("Disabled", "off")


def config(host, address):
    return host / f"{host.paths[address]}/config"


def test_only_the_two_bits_change_and_the_lower_end_goes_first(host):
    before = state(host)
    result = tune(host, "apply", f"devices: {{'{GPU0}': {{aspm: off}}}}")
    assert result.writes == [str(config(host, GPU0)), str(config(host, PORT))]
    assert [item["target"] for item in result.items()] == [GPU0, PORT, "0000:11:00.0", "0000:10:01.0"]
    assert "Link Control directly" in result.item(target=GPU0)["message"]
    for address in GPU0, PORT:
        old, new = before[f"{host.paths[address]}/config"], config(host, address).read_bytes()
        assert [(at, a ^ b) for at, (a, b) in enumerate(zip(old, new)) if a != b] == [(LINK_CONTROL, 2)]
        assert aspm(lspci(host, address)) == "off"
    assert tune(host, "revert").writes == result.writes[::-1]


def test_the_kernels_link_files_are_tried_first_and_restored(host):
    host.fill(f"{host.paths[GPU0]}/link", l1_aspm=1, l1_2_aspm=1)
    before = state(host)
    substate = host / f"{host.paths[GPU0]}/link/l1_2_aspm"
    result = tune(host, "apply", OFF, faults=[fault("write", "*/l1_aspm", f"also={substate}=0")])
    assert result.writes[:2] == [f"{host / host.paths[GPU0]}/link/l1_aspm", str(config(host, GPU0))]
    tune(host, "revert")
    assert state(host) == before


def test_a_shared_port_is_one_item(host):
    items = tune(host, "plan", "devices: {all: {aspm: off}}").items()
    assert len(items) == len({item["target"] for item in items}) == 25


def test_lockdown(host):
    host.write("sys/kernel/security/lockdown", "none [integrity] confidentiality")
    result = tune(host, "apply", OFF, faults=[fault("write", "*/config", "EPERM")], code=1)
    assert result.statuses() == {"failed", "ok"} and not result.json["changed"]
    assert "integrity lockdown" in result.item(target=GPU0)["message"]


def test_a_write_that_the_hardware_drops(host):
    result = tune(host, "apply", OFF, faults=[fault("write", "*/config", "ignore")], code=1)
    assert result.statuses() == {"failed", "ok"} and not result.json["changed"]
    assert "did not hold" in result.item(target=GPU0)["message"]


def test_firmware_owns_the_policy_but_the_links_are_off(host):
    tune(host, "apply", OFF)
    result = tune(host, "apply", OFF + "\npcie: {aspm_policy: performance}", faults=[fault("write", "*/policy",
                                                                                           "EPERM")],
                  code=1)
    assert "firmware owns ASPM" in result.item("pcie.aspm_policy", status="failed")["message"]
    assert result.statuses("devices.gpu.aspm") == {"ok"}


@pytest.mark.parametrize("damage", [lambda data: data[:64], lambda data: b"\xff" * 4096])
def test_config_space_that_cannot_be_read_is_unknown(host, damage):
    damaged = damage(config(host, GPU0).read_bytes())
    config(host, GPU0).write_bytes(damaged)
    assert tune(host, "apply", OFF, code=4).item(status="unknown")["target"] == GPU0
    assert config(host, GPU0).read_bytes() == damaged


def test_a_capability_list_that_loops(host):
    data = bytearray(config(host, GPU0).read_bytes())
    data[0x41] = 0x40
    config(host, GPU0).write_bytes(data)
    assert tune(host, "plan", OFF).item(target=GPU0)["reason"] == "absent"


def test_a_sleeping_device_is_not_woken_and_an_integrated_one_has_no_link(host):
    host.write(f"{host.paths[GPU0]}/power/runtime_status", "suspended")
    integrated = host.add_device("0000:00:02.0", GPU, "10de:2330", port_type=INTEGRATED, aspm=3)
    result = tune(host, "plan", OFF, faults=[fault("open", f"*/{GPU0}/config", "EIO")])
    assert (result.item(target=GPU0)["reason"], result.item(target=integrated)["reason"]) == ("inactive", "absent")


@needs_data
@pytest.mark.parametrize("name", DUMPS)
def test_link_control_agrees_with_lspci(name, tmp_path):
    host, blocks = from_dump(name, tmp_path)
    result = tune(host, "plan", "devices: {all: {aspm: off}}")
    assert {item["target"]: item["found"] for item in result.items() if item["found"]} == \
        {address: aspm(block) for address, block in blocks.items()
         if aspm(block) and "Root Complex Integrated" not in block}
    before = state(host)
    tune(host, "apply", "devices: {all: {aspm: off}}")
    assert {aspm(lspci(host, item["target"])) for item in result.items(status="drift")} <= {"off"}
    tune(host, "revert")
    assert state(host) == before


@needs_data
def test_a_gpus_audio_function_keeps_its_link_asleep(tmp_path):
    host, _ = from_dump("tree-asus-p6t6", tmp_path)
    result = tune(host, "verify", OFF, code=1)
    assert {item["target"]: item["found"] for item in result.items()} == \
        {"0000:06:00.0": "off", "0000:06:00.1": "L0s L1", "0000:00:07.0": "off"}


@pytest.mark.parametrize("pointer", [0x08, 0xFC])
def test_a_capability_list_that_leads_astray_is_not_written_through(host, pointer):
    path = host / f"{host.paths[GPU0]}/config"
    config = bytearray(path.read_bytes())
    config[0x34], config[pointer], config[pointer + 0x10] = pointer, 0x10, 3
    path.write_bytes(config)
    assert "damaged" in tune(host, "apply", "devices: {gpu: {aspm: off}}", code=4).item(target=GPU0)["message"]
    assert path.read_bytes() == config
