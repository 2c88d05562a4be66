"""The MTU and what ethtool sets, on trees. tests/vm/cases/nics.sh has real drivers."""

import pytest
import yaml

from enabled import Node, warnings
from harness import NIC0, fault, run, state, tune
from images import enable_unit
from nics import UP, add_interface, driver_values, set_driver

ALL = """devices: {netdev=ens*: {mtu: 9000, rings: {rx: max, tx: 4096}, channels: {combined: 32}, pause: {rx: false},
  coalesce: {adaptive_rx: false, rx-usecs: 16}, offloads: {large-receive-offload: true, gro: false, tso: false}}}"""
ETHERNET = "0000:70:00.0"


def add_ethernet(host, name="ens1", address=ETHERNET, **options):
    host.add_device(address, 0x020000, "8086:1593", driver="ice")
    return add_interface(host, name, address, **options)


def settings(result, status):
    return {item["setting"].split("*.")[1] for item in result.items(status=status)}


def test_apply_verify_and_revert_on_an_interface_that_is_down(host):
    nic = add_ethernet(host)
    before, values = state(host), driver_values(host, nic)
    assert tune(host, "plan", ALL).writes == []
    assert tune(host, "apply", ALL).statuses() == {"changed", "ok"}
    assert host.read(f"{nic}/mtu") == "9000" and driver_values(host, nic) == values | {
        "rings.rx": 8192, "rings.tx": 4096, "channels.combined": 32, "pause.rx": 0, "coalesce.adaptive_rx": 0,
        "coalesce.rx_usecs": 16, "offloads.rx-lro": 1, "offloads.rx-gro": 0, "offloads.tx-tcp-segmentation": 0,
        "offloads.tx-tcp6-segmentation": 0}
    assert tune(host, "verify", ALL).statuses() == {"ok"} and tune(host, "apply", ALL).writes == []
    tune(host, "revert")
    assert state(host) == before


def test_a_link_that_is_up_is_spared_both_ways(host):
    nic = add_ethernet(host, up=True)
    before = state(host)
    risky = {"mtu", "rings.rx", "rings.tx", "channels.combined", "pause.rx", "offloads.large-receive-offload"}
    for verb, code in ("apply", 1), ("plan", 0), ("verify", 1):
        result = tune(host, verb, ALL, code=code)
        assert settings(result, "drift") == risky
        assert all("--disruptive" in item["message"] for item in result.items(status="drift"))
    assert host.read(f"{nic}/mtu") == "1500" and driver_values(host, nic)["offloads.rx-gro"] == 0
    assert settings(tune(host, "apply", ALL, "--disruptive"), "changed") == risky
    result = tune(host, "revert", code=1)
    assert settings(result, "drift") == risky and host.read(f"{nic}/mtu") == "9000"
    tune(host, "revert", None, "--disruptive")
    assert state(host) == before


def test_a_link_whose_state_cannot_be_read_is_left_alone_and_the_run_fails(host):
    nic = add_ethernet(host, up=False)
    profile, unreadable = "devices: {nic: {mtu: 9000}}", [fault("open", "*/ens1/flags", "EIO")]
    result = tune(host, "apply", profile, code=1, faults=unreadable)
    assert "flags: Input/output error" in result.item(status="failed")["message"] and result.writes == []
    tune(host, "apply", profile)
    result = tune(host, "revert", code=1, faults=unreadable)
    assert "flags: Input/output error" in result.item(status="failed")["message"] and result.writes == []
    tune(host, "revert")
    assert host.read(f"{nic}/mtu") == "1500"


def test_a_sysfs_key_is_the_same_resource_under_the_same_guard(host):
    nic = add_ethernet(host, up=True)
    profile = "sysfs: {/sys/class/net/ens1/mtu: 9000}"
    result = tune(host, "apply", profile, code=None)
    assert "--disruptive" in result.item(status="drift")["message"] and result.writes == []
    tune(host, "apply", profile, "--disruptive")
    assert host.read(f"{nic}/mtu") == "9000"
    assert tune(host, "revert", code=None).writes == []
    tune(host, "revert", None, "--disruptive")
    assert host.read(f"{nic}/mtu") == "1500"
    assert "same thing" in tune(host, "plan", "{sysfs: {/sys/class/net/ens1/mtu: 9000}, devices: {nic: {mtu: 1400}}}",
                                code=2).out


@pytest.mark.parametrize("keys, words", [("rings: {rx: 8193}", "at most 8192"), ("mtu: 9979", "68 to 9978"),
                                         ("offloads: {highdma: false}", "does not let"),
                                         ("rings: {rx_mini: 8}", "does not let"),
                                         ("offloads: {rx-gor: true}", "nothing of that name")])
@pytest.mark.parametrize("up", [False, True])
def test_what_the_device_cannot_take_fails_before_any_write(host, keys, words, up):
    add_ethernet(host, up=up)
    result = tune(host, "apply", f"devices: {{netdev=ens1: {{{keys}}}}}", code=1)
    assert words in result.item(status="failed")["message"] and result.writes == []


@pytest.mark.parametrize("keys, words", [
    ("rings: {xr: 1}", "rx"), ("offloads: {gor: true}", "ethtool -k"), ("coalesce: {adaptive_rx: 8}", "true or false"),
    ("coalesce: {rx_usecs: true}", "number"), ("offloads: {gro: true, rx-gro: false}", "duplicate"), ("mtu: 10", "68"),
    ("rings: 4096", "section"), ("coalesce: {adaptive_rx: {min: true}}", "must be a number")])
def test_bad_input(keys, words):
    result = run("validate", "-", stdin=f"devices: {{nic: {{{keys}}}}}")
    assert result.code == 2 and words in result.err


def test_layers_selectors_and_only(host, tmp_path):
    first, second = add_ethernet(host), add_ethernet(host, "ens1.5", "0000:71:00.0")
    (tmp_path / "base.yaml").write_text("devices: {nic: {rings: {rx: 2048, tx: 2048}, offloads: {gro: false}}, "
                                        "netdev=ens1: {rings: {rx: 512}}, netdev=ens1.5: {rings: {rx: 256}}}")
    profile = f"{{include: [{tmp_path}/base.yaml], devices: {{nic: {{offloads: {{rx-gro: ~}}}}, netdev=ens1: ~}}}}"
    assert yaml.safe_load(run("show", "-", stdin=profile).out)["devices"] == \
        {"nic": {"rings": {"rx": 2048, "tx": 2048}}, "netdev=ens1.5": {"rings": {"rx": 256}}}
    tune(host, "apply", profile)
    assert [driver_values(host, nic)["rings.rx"] for nic in (first, second)] == [2048, 256]
    tune(host, "revert", None, "--only", "devices.nic.rings")
    assert [driver_values(host, nic)["rings.rx"] for nic in (first, second)] == [1024, 256]


def test_undo_survives_a_rename(host):
    nic = add_ethernet(host)
    values = driver_values(host, nic)
    tune(host, "apply", ALL)
    renamed = nic.replace("ens1", "rail0")
    (host / nic).rename(host / renamed)
    tune(host, "revert")
    assert host.read(f"{renamed}/mtu") == "1500" and driver_values(host, renamed) == values


def test_bonds_and_vlans_go_in_the_kernels_order_and_no_other_virtual_interface_counts(host):
    member = add_ethernet(host)
    bond = add_interface(host, "bond0", kind="bond", lower=[member])
    vlan = add_interface(host, "a.5", kind="vlan", lower=[bond])
    add_interface(host, "veth0"), add_interface(host, "br0", kind="bridge")
    add_interface(host, "rep0", ETHERNET, phys_port_name="pf0vf0")
    assert "bond0 below it" in tune(host, "apply", "devices: {netdev=a.5: {mtu: 9000}}", code=1).item()["message"]
    result = tune(host, "apply", "devices: {'netdev=[abevr]*': {mtu: max}}")
    assert result.writes == [str(host / path / "mtu") for path in (bond, member, vlan)]
    assert host.read(f"{vlan}/mtu") == "9978"


def test_an_offload_that_goes_with_another_comes_back_with_it(host):
    nic = add_ethernet(host)
    set_driver(host, nic, "offloads.rx-lro", 1)
    values, text = driver_values(host, nic), host.read(f"{nic}/ethtool")
    coupled = host.root.parent / "coupled"
    coupled.write_text(text.replace("rx-lro 1", "rx-lro 0").replace("rx-checksum 1", "rx-checksum 0"))
    tune(host, "apply", "devices: {netdev=ens1: {offloads: {rx: false}}}", code=None,
         faults=[fault("rename", "*/run/hosttune/journal.json", "kill", 2)])
    host.write(f"{nic}/ethtool", coupled.read_text())
    tune(host, "revert")
    assert driver_values(host, nic) == values


@pytest.fixture
def node(tmp_path):
    node = Node(tmp_path / "host", "devices: {netdev=ens1: {mtu: 9000}}")
    node.nic = add_ethernet(node.host, up=True)
    return node


def test_only_the_first_run_of_a_boot_takes_a_link_down(node):
    assert node.do("apply").item()["action"] == "reboot" and node.do("verify", code=3).statuses() == {"pending"}
    assert node.boot().statuses() == {"changed"}
    node.host.write(f"{node.nic}/mtu", 1500)
    assert node.refresh().statuses() == node.do("apply", "--from-unit", code=1).statuses() == {"drift"}
    assert node.host.read(f"{node.nic}/mtu") == "1500"
    assert node.do("verify", "devices: {netdev=ens1: {mtu: 4000}}", code=1).statuses() == {"drift"}


def test_an_undo_waits_for_the_boot_only_if_that_leaves_it_undone(node):
    node.boot()
    assert node.do("revert", code=1).statuses() == {"drift"}
    node.edit("memory: {thp: never}")
    assert node.do("apply").item("devices.netdev=ens1.mtu")["action"] == "reboot"
    assert node.status("waiting") == ["restoring devices.netdev=ens1.mtu, with --disruptive"]
    node.do("apply", "--disruptive")
    assert node.host.read(f"{node.nic}/mtu") == "1500" and node.status("waiting") == []


def test_no_reboot_is_promised_to_bring_back_the_change_before_the_last(node):
    node.edit("memory: {thp: never}")
    node.boot()
    for mtu in 4000, 8000:
        node.do("apply", f"devices: {{netdev=ens1: {{mtu: {mtu}}}}}", "--disruptive")
    assert node.do("revert", None, "--last", code=1).statuses() == {"drift"}


def test_a_vlan_gets_back_no_more_than_its_port_has(host):
    port = add_ethernet(host)
    tune(host, "apply", "devices: {netdev=ens1: {mtu: 9000}}")
    vlan = add_interface(host, "a.5", kind="vlan", lower=[port], mtu=9000)
    tune(host, "apply", "devices: {netdev=a.5: {mtu: 4200}}")
    assert "no more than ens1" in tune(host, "revert").item("devices.netdev=a.5.mtu")["message"]
    assert host.read(f"{port}/mtu") == host.read(f"{vlan}/mtu") == "1500" and tune(host, "revert").items() == []


def test_the_port_is_named_beside_its_side_effect(host):
    add_ethernet(host)
    host.write("proc/sys/net/ipv6/conf/ens1/mtu", 1500)
    tune(host, "apply", "devices: {netdev=ens1: {mtu: 9000}}", code=None,
         faults=[fault("rename", "*/run/hosttune/journal.json", "kill", 2)])
    host.write("proc/sys/net/ipv6/conf/ens1/mtu", 9000)
    targets = {line.split()[2] for line in run("revert", "--root", host.root).out.splitlines()[:2]}
    assert targets == {"ens1", "/proc/sys/net/ipv6/conf/ens1/mtu"}


@pytest.mark.parametrize("others", ["memory: {thp: never}", "modules: {dummy: loaded}", ""])
def test_atomic_applies_nothing_if_a_write_is_withheld(node, others):
    node.edit(f"devices: {{netdev=ens1: {{mtu: 9000}}}}\n{others}")
    result = node.do("apply", "--atomic", code=1)
    assert result.writes == [] and "--disruptive" in result.item("devices.netdev=ens1.mtu")["message"]
    assert node.status("generation") is None


def test_nor_if_a_restore_is(node):
    node.boot()
    node.edit("memory: {thp: never}")
    assert node.do("apply", "--atomic", code=1).writes == [] and node.status("generation") == 1


def test_quiet_says_what_is_withheld(host):
    add_ethernet(host, up=True)
    result = run("apply", "-q", "-", "--root", host.root, stdin="devices: {nic: {mtu: 9000}}")
    assert result.code == 1 and "--disruptive" in result.err


def test_following_the_files_is_never_disruptive(node):
    node.edit("{refresh: follow, memory: {thp: never}}")
    node.boot()
    node.edit("{refresh: follow, devices: {netdev=ens1: {mtu: 9000}}}")
    assert node.refresh().item("devices.netdev=ens1.mtu")["action"] == "reboot"
    assert node.host.read(f"{node.nic}/mtu") == "1500"


@pytest.mark.parametrize("path, text, words", [
    ("proc/1/mountinfo", "20 1 0:20 / / rw - nfs4 a:/b rw", "root file system"),
    pytest.param("proc/1/mountinfo",
                 "20 1 0:20 / / rw - nfs4 a:/b rw" + f"\n21 20 0:21 / /{'p' * 200} rw - tmpfs a rw" * 6000,
                 "root file system", id="thousands of mounts"),
    ("proc/cmdline", "root=live:/a netroot=iscsi:b", "root file system")])
def test_no_boot_helps_a_host_whose_root_is_on_the_network(node, path, text, words):
    node.host.write(path, text)
    item = node.boot(code=1).item()
    assert item["status"] == "drift" and words in item["message"] and node.host.read(f"{node.nic}/mtu") == "1500"


@pytest.mark.parametrize("profile", ["devices: {netdev=ens1: {mtu: 9000}}", "sysfs: {/sys/class/net/ens1/mtu: 9000}"])
def test_a_write_that_failed_at_boot_asks_for_no_other(node, profile):
    node.edit(profile)
    node.power_on()
    node.do("apply", "--from-unit", code=1, faults=[fault("write", "*/mtu", "EINVAL")])
    assert "in this boot already" in node.do("verify", code=1).item()["message"]


def test_a_bond_that_is_down_over_members_that_are_up(host):
    member = add_ethernet(host, up=True)
    add_interface(host, "bond0", kind="bond", lower=[member])
    profile = "devices: {netdev=bond0: {mtu: 9000}}"
    assert tune(host, "apply", profile, code=1).writes == []
    assert "its member ens1 has less" in warnings(tune(host, "apply", profile, "--disruptive"))


def test_ip_over_infiniband_in_datagrams(host):
    nic = add_interface(host, "ib0", NIC0, mode="datagram", ethtool="mtu 68 65520")
    tune(host, "apply", "devices: {netdev=ib0: {mtu: max}}")
    assert host.read(f"{nic}/mtu") == "4092"


@pytest.mark.parametrize("word", ["rings", "offloads.gro", "devices.nic.pause.rx"])
def test_explain(word):
    assert "ethtool" in run("explain", word).out


def test_no_reboot_is_asked_for_that_would_not_help(node):
    add_interface(node.host, "bond0", kind="bond", up=True)
    node.edit("devices: {netdev=bond0: {mtu: 9000}}")
    node.do("verify", code=3)
    enable_unit(node.host, "systemd-networkd")
    node.host.write("etc/systemd/network/a.network", "[Match]\nName=bond0\n[Link]\nMTUBytes=1500")
    assert "a.network:4" in node.do("verify", code=1).item()["message"]


def test_export_gives_interfaces_that_differ_their_own_values(host):
    add_ethernet(host, mtu=9000, flags=UP), add_interface(host, "ib0", NIC0)
    text = run("export", "--root", host.root, "--only", "devices").out
    devices = yaml.safe_load(text)["devices"]
    assert (devices["netdev=ens1"]["mtu"], devices["netdev=ib0"]["mtu"], devices["nic"]["rings"]["rx"]) == \
        (9000, 1500, 1024)
    tune(host, "verify", text)


def test_import(tmp_path):
    (tmp_path / "tuned.conf").write_text("[net]\ndevices=ens*, eth0\nmtu=9000\nfeatures=gro on, tso: off\n"
                                         "ring=rx 4096\nchannels=combined 8\ncoalesce=adaptive-rx off rx-usecs 8\n"
                                         "pause=rx on tx\n")
    result = run("import", tmp_path)
    devices = yaml.safe_load(result.out.replace(", required: false}", "").replace("{value: ", ""))["devices"]
    assert devices["netdev=ens*"] == devices["netdev=eth0"] == {
        "mtu": 9000, "offloads": {"gro": True, "tso": False}, "rings": {"rx": 4096}, "channels": {"combined": 8},
        "coalesce": {"adaptive_rx": False, "rx_usecs": 8}}
    assert result.code == 1 and "pause=rx on tx: it is not a list" in result.out
