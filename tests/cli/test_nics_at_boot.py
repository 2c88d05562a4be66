"""Which of a boot's runs writes to a NIC, and that nothing asks for a second reboot."""

import shutil
import time

import pytest

from enabled import SWAPPINESS, Node
from harness import fault
from nics import add_interface, dcb_values, driver_values, set_dcb

ETHERNET, MTU = "0000:70:00.0", "devices: {netdev=ens1: {mtu: 9000}}"


def plug_in(node):
    node.host.add_device(ETHERNET, 0x020000, "8086:1593", driver="ice")
    node.nic = add_interface(node.host, "ens1", ETHERNET, up=True)
    node.mtu = f"{node.nic}/mtu"
    node.at_power_on[node.mtu] = 1500


@pytest.fixture
def node(tmp_path):
    node = Node(tmp_path / "host", MTU)
    plug_in(node)
    return node


def boot(node, before_nics=lambda: None, after_nics=lambda: None, code=0):
    node.power_on()
    node.do("apply", "--early")
    before_nics()
    node.do("apply", "--nics", code=None)
    after_nics()
    return node.do("apply", "--from-unit", code=code)


@pytest.mark.parametrize("option", ["--early", "--nics"])
@pytest.mark.parametrize("setting", [MTU, "sysfs: {/sys/class/net/ens*/mtu: 9000}",
                                     f"sysfs: {{'/sys/bus/pci/devices/{ETHERNET}/net/ens1/mtu': 9000}}",
                                     f"overrides: [{{when: {{device: netdev=ens1}}, {MTU}}}]"])
def test_the_runs_before_the_network_set_a_nic_by_whatever_key(node, option, setting):
    node.edit(f"{setting}\nmemory: {{thp: never}}")
    node.power_on()
    assert node.do("apply", option).statuses() == {"changed"}
    assert node.host.read(node.mtu) == "9000" and node.values()[1] == "madvise"


@pytest.mark.parametrize("option", ["--early", "--nics"])
def test_they_set_priority_flow_control_too(node, option):
    set_dcb(node.host, node.nic)
    node.edit("devices: {netdev=ens1: {qos: {pfc: [3]}}}")
    node.power_on()
    node.do("apply", option)
    assert dcb_values(node.host, node.nic)["pfc"] == [8]


def test_the_early_pass_says_nothing_of_a_bond_that_is_yet_to_be_made(node):
    node.edit("devices: {netdev=ens1: {rings: {rx: max}}, netdev=bond0: {mtu: {value: 9000, required: true}}}")
    node.power_on()
    assert node.do("apply", "--early").item()["target"] == "ens1"
    assert driver_values(node.host, node.nic)["rings.rx"] == 8192
    bond = add_interface(node.host, "bond0", kind="bond", up=True)
    node.do("apply", "--nics")
    assert node.host.read(f"{bond}/mtu") == "9000" and node.do("apply", "--from-unit").writes == []


def test_they_take_no_link_down_once_the_boot_is_over(node):
    boot(node)
    node.host.write(node.mtu, 1500)
    assert node.do("apply", "--early").writes == node.do("apply", "--nics", code=1).writes == []


def test_nor_under_a_root_on_the_network(node):
    node.host.write("proc/cmdline", "root=live:/a netroot=iscsi:b")
    assert "root file system" in boot(node, code=1).item()["message"] and node.host.read(node.mtu) == "1500"


def test_a_link_that_is_still_down_is_set_early_under_such_a_root_too(node):
    node.host.write("proc/cmdline", "root=UUID=1 netroot=iscsi:b")
    node.host.add_device("0000:71:00.0", 0x020000, "8086:1593", driver="ice")
    rail = add_interface(node.host, "ens2", "0000:71:00.0", up=False)
    node.edit("devices: {netdev=ens*: {mtu: 9000}}")
    node.power_on()
    node.do("apply", "--early")
    assert (node.host.read(node.mtu), node.host.read(f"{rail}/mtu")) == ("1500", "9000")


@pytest.mark.parametrize("later_profile", [MTU, "devices: {netdev=ens*: {mtu: 4000}}"])
def test_no_link_goes_down_after_the_early_pass_even_if_the_unit_for_nics_never_runs(node, later_profile):
    node.power_on()
    node.do("apply", "--early")
    node.host.write(node.mtu, 1500)
    node.edit(later_profile)
    assert node.do("apply", "--from-unit", code=1).statuses() == {"drift"} and node.host.read(node.mtu) == "1500"


@pytest.mark.parametrize("more, waits", [("", False), ("sysfs: {/sys/kernel/late: {value: 1, required: true}}", True)])
def test_an_absent_interface_is_waited_for_once(node, more, waits):
    node.edit(f"devices: {{netdev=bond0: {{mtu: 9000}}}}\n{more}")
    node.power_on()
    node.do("apply", "--early")
    took = []
    for option in "--nics", "--from-unit":
        start = time.monotonic()
        node.do("apply", option, "--wait=3", code=1)
        took.append(time.monotonic() - start >= 3)
    assert took == [True, waits]


def test_a_driver_that_is_reloaded_before_the_network_is_online_is_set_again(node):
    assert boot(node, before_nics=lambda: node.host.write(node.mtu, 1500)).statuses() == {"ok"}
    node.do("revert", "--last", "--disruptive")
    assert node.host.read(node.mtu) == "1500"


def test_the_last_change_is_not_the_boots_too(node):
    boot(node)
    node.do("apply", "sysctl: {vm.swappiness: 5}")
    node.do("revert", "--last", "--disruptive")
    assert (node.host.read(SWAPPINESS), node.host.read(node.mtu)) == ("60", "9000")


def test_a_boot_that_falls_back_takes_no_link_down_to_restore(node):
    boot(node)
    node.edit("{devices: {netdev=ens1: {mtu: 9000, rings: {rx: max}}}, sysctl: {vm.swapiness: 1}}")
    boot(node, code=1)
    assert driver_values(node.host, node.nic)["rings.rx"] == 8192


def test_what_is_reset_after_the_network_is_online_is_drift(node):
    node.do("verify", code=3)
    item = boot(node, after_nics=lambda: node.host.write(node.mtu, 1500), code=1).item()
    assert node.host.read(node.mtu) == "1500" and item["status"] == "drift"
    assert "set it to 9000 at 2" in item["message"] and "order hosttune-nics.service after" in item["message"]
    assert node.do("verify", code=1).item()["message"] == item["message"] and node.status("pending") == []


def test_so_is_an_interface_that_came_too_late(node):
    node.edit("devices: {netdev=bond*: {mtu: 9000}}")
    boot(node)
    add_interface(node.host, "bond0", kind="bond", up=True)
    assert "appeared or was changed afterwards" in node.do("verify", code=1).item()["message"]
    node.edit("{devices: {netdev=bond*: {mtu: 9000}}, memory: {thp: never}}")
    assert node.do("apply", code=1).item("devices.netdev=bond*.mtu")["status"] == "drift"
    node.edit("devices: {netdev=bond*: {mtu: 4000}}")
    assert node.do("verify", code=3).item()["action"] == "reboot"


def test_so_is_a_write_that_failed_before_the_network_was_online(node):
    node.power_on()
    node.do("apply", "--nics", code=1, faults=[fault("write", "*/mtu", "EINVAL")])
    assert "in this boot already" in node.do("apply", "--from-unit", code=1).item()["message"]


def test_so_is_a_cpu_that_has_come_back(node):
    online = "sys/devices/system/cpu/cpu1/online"
    node.host.write(online, 1)
    node.edit(f"sysfs: {{/{online}: 0}}")
    node.do("verify", code=3)
    boot(node)
    node.host.write(online, 1)
    assert "order hosttune.service after" in node.do("verify", code=1).item()["message"]


def test_so_is_a_write_of_files_that_the_boot_has_declined(node):
    boot(node)
    node.edit("{devices: {netdev=ens1: {mtu: 4000}}, sysctl: {vm.swapiness: 1}}")
    assert node.do("verify", code=1).item("devices.netdev=ens1.mtu")["status"] == "pending"
    node.boot(code=1)
    assert "could not put the profile in force" in node.do("verify", code=1).item("devices.netdev=ens1.mtu")["message"]


def test_so_is_a_write_that_the_unit_did_not_run_for(node):
    node.do("verify", code=3)
    node.power_on()
    node.host.write("proc/stat", f"cpu 0\nbtime {int(time.time()) + 10}")
    assert "has not run in this boot" in node.do("verify", code=1).item()["message"]


def test_a_value_that_a_later_command_has_set_waits_for_a_reboot(node):
    boot(node)
    node.edit(MTU.replace("9000", "4000"))
    node.do("apply", "--disruptive")
    assert node.do("rollback").item()["action"] == "reboot" and node.do("verify", code=3).statuses() == {"pending"}


def test_it_is_drift_without_a_history_too(node):
    boot(node)
    node.host.write(node.mtu, 1500)
    shutil.rmtree(node.host / "var/lib/hosttune")
    node.do("verify", code=1)
