"""Files whose writes take something away, and interfaces that appear. tests/vm/cases/disruption.sh has real ones."""

import json

import pytest

from harness import JOURNAL, NIC0, tune
from hosttree import CPU
from nics import DOWN, UP, add_interface, set_driver

CONF = "proc/sys/net/ipv6/conf"
NOBODY = "0" * 32
LEARNT_ROUTE = f"{NOBODY} 00 {NOBODY} 00 fe80{'0' * 27}1 00000400 00000001 00000000 00450003     ens1"
OWN_ROUTE = LEARNT_ROUTE.replace("00450003", "00000003")


def asking(path, value):
    return f"{'sysfs' if path.startswith('sys/') else 'sysctl'}: {{/{path}: '{value}'}}"


def is_withheld(host, path, before, value):
    host.write(path, before)
    result = tune(host, "apply", asking(path, value), code=None)
    assert host.read(path) == str(value) or "--disruptive" in result.item(status="drift")["message"], result
    return host.read(path) == str(before)


@pytest.fixture
def nic(host):
    for table in "if_inet6", "ipv6_route":
        host.write(f"proc/net/{table}", "")
    return add_interface(host, "ens1", NIC0, up=True)


@pytest.mark.parametrize("path, whole, lessened", [
    ("sys/class/net/ens1/flags", UP, DOWN), ("sys/class/net/ens1/proto_down", 0, 1),
    ("sys/class/net/ens1/carrier", 1, 0), ("sys/class/net/ens1/bonding/primary", "a", "b"),
    ("sys/class/net/ens1/mode", "datagram", "connected"), ("sys/class/net/ens1/device/enable", 1, 0),
    ("sys/class/net/ens1/device/sriov_numvfs", 4, 0), ("sys/bus/pci/slots/7/power", 1, 0),
    (f"{CPU}/cpu1/online", 1, 0), (f"{CPU}/cpu1/online", 1, "off"), (f"{CPU}/smt/control", "on", "off"),
    (f"{CPU}/smt/control", "on", 1), ("sys/class/net/ens1/device/mlx5_num_vfs", 4, 0),
    ("sys/devices/system/memory/memory9/state", "online", "offline"), ("sys/fs/cgroup/job/cpuset.cpus", "0-3", "0"),
    ("proc/sys/kernel/shm_rmid_forced", 0, 1)])
def test_a_write_that_takes_something_away_needs_the_option(host, nic, path, whole, lessened):
    assert is_withheld(host, path, whole, lessened)
    tune(host, "apply", asking(path, lessened), "--disruptive")
    assert host.read(path) == str(lessened)


@pytest.mark.parametrize("path", ["sys/class/net/bonding_masters", "sys/class/net/ens1/bonding/slaves"])
def test_adding_to_a_bonds_list_or_taking_from_it_is_no_setting(host, nic, path):
    host.write(path, "a")
    assert tune(host, "apply", asking(path, "-a"), "--disruptive", code=2).writes == []
    tune(host, "apply", asking(path, "a"))


@pytest.mark.parametrize("path", ["sys/bus/pci/slots/7/power", f"{CPU}/cpu1/online"])
@pytest.mark.parametrize("undo", [("revert", None), ("apply", "memory: {thp: madvise}", "--prune")])
def test_giving_is_harmless_but_taking_that_back_is_not(host, path, undo):
    assert not is_withheld(host, path, 0, 1)
    assert "--disruptive" in tune(host, *undo, code=None).item(status="drift")["message"] and host.read(path) == "1"
    tune(host, *undo, "--disruptive")
    assert host.read(path) == "0"


@pytest.mark.parametrize("key, route, withheld", [
    ("all/forwarding", LEARNT_ROUTE, True), ("lo/forwarding", LEARNT_ROUTE, True), ("all/forwarding", OWN_ROUTE, False),
    ("default/forwarding", LEARNT_ROUTE, False), ("all/disable_ipv6", OWN_ROUTE, True), ("all/disable_ipv6", "", False),
    ("ens1/disable_ipv6", OWN_ROUTE, True), ("ens2/disable_ipv6", OWN_ROUTE, False), ("all/forwarding", None, True)])
def test_only_a_route_that_exists_can_be_lost(host, nic, key, route, withheld):
    host.write("proc/net/ipv6_route", route or "")
    if route is None:
        (host / "proc/net/ipv6_route").unlink()
    assert is_withheld(host, f"{CONF}/{key}", 0, 1) == withheld


@pytest.mark.parametrize("accept_ra", [1, 2])
def test_an_interface_that_takes_advertisements_while_it_forwards_loses_no_route(host, nic, accept_ra):
    host.write("proc/net/ipv6_route", LEARNT_ROUTE)
    host.write(f"{CONF}/ens1/accept_ra", accept_ra)
    assert is_withheld(host, f"{CONF}/all/forwarding", 0, 1) == (accept_ra == 1)


@pytest.mark.parametrize("key", ["ip_forward", "conf/ens1/forwarding"])
@pytest.mark.parametrize("lro", [0, 1])
def test_forwarding_is_disruptive_where_it_ends_lro(host, nic, key, lro):
    set_driver(host, nic, "offloads.rx-lro", lro)
    assert is_withheld(host, f"proc/sys/net/ipv4/{key}", 0, 1) == bool(lro)


def appear(host, name, value=None):
    host.write(f"{CONF}/{name}/hop_limit", value or host.read(f"{CONF}/default/hop_limit"))


def limits(host, *names):
    return [int(host.read(f"{CONF}/{name}/hop_limit")) for name in names]


def set_default(host, value):
    tune(host, "apply", asking(f"{CONF}/default/hop_limit", value))


@pytest.fixture
def tuned(host):
    for name, value in ("default", 64), ("lo", 64), ("old", 99):
        appear(host, name, value)
    set_default(host, 99)
    return host


@pytest.mark.parametrize("undo", [("revert",), ("revert", None, "--last"),
                                  ("apply", "memory: {thp: madvise}", "--prune")])
def test_an_interface_that_has_appeared_is_restored_unless_its_value_is_someone_elses(tuned, undo):
    appear(tuned, "new")
    appear(tuned, "other", 7)
    tune(tuned, *undo)
    assert limits(tuned, "default", "lo", "old", "new", "other") == [64, 64, 99, 64, 7]


def test_interfaces_that_appear_between_several_applies(tuned):
    appear(tuned, "first")
    set_default(tuned, 120)
    appear(tuned, "second")
    tune(tuned, "revert", None, "--last")
    assert limits(tuned, "default", "first", "second") == [99, 99, 99]
    appear(tuned, "third")
    tune(tuned, "revert")
    assert limits(tuned, "default", "first", "second", "third", "old") == [64, 64, 64, 64, 99]


def test_a_journal_that_does_not_say_which_interfaces_were_there_restores_none(tuned):
    journal = json.loads(tuned.read(JOURNAL))
    journal["runs"][0]["records"] = [record for record in journal["runs"][0]["records"] if "side_effect" not in record]
    tuned.write(JOURNAL, json.dumps(journal))
    tune(tuned, "revert")
    assert limits(tuned, "default", "old") == [64, 99]
