"""What a new generation restores, where a setting has not simply left the profile."""

import pytest

from enabled import SWAPPINESS, TUNED, site
from harness import MAX_MAP_COUNT, NIC0
from hosttree import NODE
from nics import add_interface

PAM = "etc/security/limits.d/90-hosttune-memlock.conf"
POOL = f"{NODE}/node0/hugepages/hugepages-2048kB/nr_hugepages"


def apply_each(node, *profiles):
    for profile in profiles:
        node.edit(profile)
        result = node.do("apply")
    return result


@pytest.mark.parametrize("good, bad, fresh", [
    ("{min: 262144}", "{min: 2000000}", 262144), ("{min: 1000}", 99999, 65530),
    ("{one_of: [70000, 80000]}", 80000, 70000), ("{max: 70000}", 66000, 65530)])
@pytest.mark.parametrize("way_back", ["rollback", "apply"])
def test_a_bound_does_not_keep_the_value_of_a_later_generation(node, good, bad, fresh, way_back):
    apply_each(node, *(f"memory: {{max_map_count: {value}}}" for value in (good, bad)))
    if way_back == "apply":
        node.edit(f"memory: {{max_map_count: {good}}}")
    node.do(way_back)
    assert node.host.read(MAX_MAP_COUNT) == str(fresh) and node.status("waiting") == []
    assert node.do("apply").writes == []
    node.do("revert")
    assert node.host.read(MAX_MAP_COUNT) == "65530"


@pytest.mark.parametrize("order", ["{bound}\n{exact}", "{exact}\n{bound}"])
def test_nor_that_of_another_key_for_the_same_file(node, order):
    bound = "memory: {max_map_count: {min: 262144}}"
    apply_each(node, bound, order.format(bound=bound, exact="sysctl: {vm.max_map_count: 300000}"))
    assert node.host.read(MAX_MAP_COUNT) == "300000"
    node.do("rollback")
    assert node.host.read(MAX_MAP_COUNT) == "262144"


@pytest.mark.parametrize("first, second", [(8, 1), (1, 8)])
def test_nor_does_a_limits_bound(node, first, second):
    apply_each(node, *(f"limits: {{memlock: {{min: {size}G}}}}" for size in (first, second)))
    assert f"memlock {second << 20}" in node.host.read(PAM) and node.status("waiting") == []
    assert node.do("apply").writes == []


def test_a_bound_keeps_what_somebody_else_has_chosen(node):
    node.host.write(MAX_MAP_COUNT, 3000000)
    apply_each(node, "memory: {max_map_count: {min: 2000000}}", "memory: {max_map_count: {min: 262144}}")
    assert node.host.read(MAX_MAP_COUNT) == "3000000"


def test_a_setting_that_was_only_checked_at_last_is_restored_when_it_leaves(node):
    apply_each(node, site(20, "limits: {memlock: 1G}"),
               site("{value: 20, enforce: false}", "limits: {memlock: {value: 1G, enforce: false}}"))
    assert node.host.read(SWAPPINESS) == "20" and (node.host / PAM).exists()
    apply_each(node, "cpu: {governor: performance}")
    assert node.host.read(SWAPPINESS) == "60" and not (node.host / PAM).exists()


@pytest.mark.parametrize("path, first, other_path, second", [
    ("proc/sys/vm/dirty_bytes", "sysctl: {vm.dirty_bytes: 65536}", "proc/sys/vm/dirty_ratio",
     "sysctl: {vm.dirty_ratio: 1}"),
    ("proc/sys/vm/nr_hugepages", "sysctl: {vm.nr_hugepages: 1}", POOL, f"sysfs: {{/{POOL}: 1}}"),
    (POOL, f"sysfs: {{/{POOL}: 1}}", "proc/sys/vm/nr_hugepages", "sysctl: {vm.nr_hugepages: 1}"),
    ("proc/sys/net/ipv4/ip_forward", "sysctl: {net.ipv4.ip_forward: 1}", "proc/sys/net/ipv4/conf/all/forwarding",
     "sysctl: {net.ipv4.conf.all.forwarding: 1}")])
def test_the_same_thing_under_another_name_is_not_restored_until_that_leaves_too(node, path, first, other_path, second):
    for each in path, other_path:
        node.host.write(each, 0)
    apply_each(node, first)
    assert str(node.host / path) not in apply_each(node, second).writes
    apply_each(node, site())
    assert (node.host.read(path), node.host.read(other_path)) == ("0", "0")


@pytest.mark.parametrize("text", ["cpu:", "version: 1", "refresh: follow\ncpu:\n", "description: a\noverrides:\n"])
def test_a_file_that_is_cut_short_before_its_first_setting_is_invalid(node, text):
    node.edit(text)
    node.boot(code=2)
    assert node.values() == TUNED and node.status("files", "generation") == ("invalid", 1)


def test_a_rollback_first_takes_back_what_is_staged(node):
    apply_each(node, site(20, "limits: {memlock: 2G}"))
    node.edit(site(30, "limits: {memlock: 3G}"))
    node.do("enable")
    assert node.status("generation", "staged") == (2, 3)
    node.do("rollback")
    assert node.values()[2] == 20 and f"memlock {2 << 20}" in node.host.read(PAM) and node.status("staged") is None
    node.boot()
    assert node.values()[2] == 20
    node.do("rollback")
    assert node.values() == TUNED


def test_a_withheld_write_waits_for_nothing_once_it_has_left(node):
    add_interface(node.host, "ens1", NIC0, up=True)
    apply_each(node, site(10, "devices: {netdev=ens1: {mtu: 9000}}"))
    assert node.status("pending") == ["reboot"]
    node.do("rollback")
    assert node.status("pending") == []
