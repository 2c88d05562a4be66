"""Which interfaces and ports the selectors for networks match. tests/vm/cases/selectors.sh has real drivers."""

import shutil

import pytest
import yaml

from enabled import Node, warnings
from harness import fault, run, state, tune
from hosttree import INFINIBAND, HostTree
from images import bare_image
from nics import DOWN, add_interface, add_port, driver_values

ETHERNET, CONNECTX = 0x020000, "15b3:1021"


def add_nic(host, name, bus, ids=CONNECTX, pci_class=ETHERNET, rdma=None, layer="Ethernet", node_type="1: CA", **files):
    """Returns its interface's folder."""
    address = host.add_device(f"0000:{bus}", pci_class, ids, driver="mlx5_core" if ids == CONNECTX else "other")
    if rdma:
        add_port(host, address, rdma, layer)
        host.fill(f"{host.paths[address]}/infiniband/{rdma}", node_type=node_type)
    return add_interface(host, name, address, **dict(type=32 if pci_class == INFINIBAND else 1) | files)


def add_software_port(host, name, parent, node_type):
    path = f"sys/devices/virtual/infiniband/{name}"
    host.fill(path, parent=parent, node_type=node_type)
    host.fill(f"{path}/ports/1", state="4: ACTIVE", phys_state="5: LinkUp", link_layer="Ethernet")
    host.link(f"sys/class/infiniband/{name}", path)


@pytest.fixture
def bare(host):
    """A host with no NIC."""
    for address, path in list(host.paths.items()):
        if (host / path / "infiniband").exists():
            shutil.rmtree(host / path)
            (host / f"sys/bus/pci/devices/{address}").unlink()
    return host


@pytest.fixture
def zoo(bare):
    add_nic(bare, "cx", "70:00.0", rdma="mlx5_0", up=True)
    add_nic(bare, "ib", "71:00.0", pci_class=INFINIBAND, rdma="mlx5_1", layer="InfiniBand", up=True)
    add_nic(bare, "iwarp", "72:00.0", "8086:1593", rdma="irdma0", node_type="4: RNIC", up=True)
    add_nic(bare, "efa", "73:00.0", "1d0f:efa1", rdma="efa_0", layer="Unknown", node_type="7: unspecified", up=True)
    add_nic(bare, "plain", "74:00.0", "8086:1521", up=True)
    add_nic(bare, "soft", "75:00.0", "8086:10d3", up=True)
    add_software_port(bare, "rxe0", "soft", "1: CA")
    add_software_port(bare, "siw0", "plain", "4: RNIC")
    members = [add_nic(bare, f"lag{n}", f"76:00.{n}", rdma=rdma, up=True, **{"bonding_slave/state": "active"})
               for n, rdma in enumerate(["mlx5_bond_0", None])]
    add_interface(bare, "bond0", kind="bond", lower=members, up=True)
    return bare


def matched(host, selector, setting="mtu: 1500"):
    result = tune(host, "verify", f"devices: {{'{selector}': {{{setting}}}}}", code=None)
    return {item["target"] for item in result.items() if item["status"] in ("ok", "drift")} - {""}


@pytest.mark.parametrize("selector, interfaces, ports", [
    ("roce", "cx soft lag0 lag1", "0000:70:00.0 0000:76:00.0 0000:76:00.1 rxe0/1"),
    ("InfiniBand", "ib", "0000:71:00.0"),
    ("rdma=mlx5_?", "cx ib", "0000:70:00.0 0000:71:00.0"),
    ("rdma=mlx5_bond_0", "lag0 lag1", "0000:76:00.0 0000:76:00.1"),
    ("rdma=[is]*", "iwarp plain", "0000:72:00.0 siw0/1"),
])
def test_what_each_matches_on_a_host_and_in_its_snapshot(zoo, selector, interfaces, ports):
    copy = zoo.root.parent / "copy"
    assert run("snapshot", copy, "--root", zoo.root).code == 0
    for host in zoo, HostTree(copy):
        assert matched(host, selector) == set(interfaces.split())
        assert matched(host, selector, "port_state: active") == set(ports.split())


def test_the_more_specific_wins_whatever_the_order(zoo):
    profile = "devices: {rdma=mlx5_0: {mtu: 5000}, roce: {mtu: 4000}, rdma: {mtu: 3000}, nic: {mtu: 2000}}"
    wanted = {item["target"]: item["want"] for item in tune(zoo, "verify", profile, code=1).items()}
    assert wanted == dict(cx="5000", lag0="4000", lag1="4000", soft="4000", ib="3000", iwarp="3000", efa="3000",
                          plain="2000")


@pytest.mark.parametrize("has_driver", [True, False])
def test_one_function_with_a_port_of_each_kind(bare, has_driver):
    add_nic(bare, "ib0", "70:00.0", "15b3:1007", 0x028000, has_driver and "mlx4_0", "InfiniBand", type=32)
    add_interface(bare, "eth0", "0000:70:00.0", type=1, dev_port=1)
    if has_driver:
        bare.fill(f"{bare.paths['0000:70:00.0']}/infiniband/mlx4_0/ports/2", state="4: ACTIVE", link_layer="Ethernet")
        assert matched(bare, "roce", "port_state: active") == {"0000:70:00.0 port 2"}
    assert matched(bare, "roce") == {"eth0"} and matched(bare, "infiniband") == {"ib0"}


@pytest.mark.parametrize("file, text", [
    ("etc/modprobe.d/tcp.conf", "blacklist bnxt-re\r\ninstall irdma /bin/false"),
    ("proc/cmdline", "ro modprobe.blacklist=nouveau,bnxt_re module_blacklist=irdma"),
])
def test_before_the_rdma_driver_has_loaded(bare, file, text):
    add_nic(bare, "cx", "70:00.0")
    add_nic(bare, "ib", "71:00.0", pci_class=INFINIBAND)
    for name, bus, offer in ("thor", 72, "bnxt_en.rdma.0"), ("e810", 73, "ice.roce.0"), ("iwarp", 74, "ice.iwarp.1"):
        add_nic(bare, name, f"{bus}:00.0", "14e4:1750")
        bare.write(f"{bare.paths[f'0000:{bus}:00.0']}/{offer}/uevent", "")
    assert matched(bare, "roce") == {"cx", "thor", "e810"} and matched(bare, "infiniband") == {"ib"}
    bare.write(file, text)
    assert matched(bare, "roce") == {"cx"}


def test_as_a_fact(zoo):
    tune(zoo, "verify", "require: {device: roce}")
    tune(zoo, "verify", "require: {device: rdma=bnxt_re*}", code=1)
    tune(zoo, "verify", "require: {device: rdma=bnxt_re*}", "--fact", "device=rdma=bnxt_re*")
    for selector, hint in ("rocee", "mean 'roce'"), ("rdma=", "mean 'rdma'"), ("rdma=mlx5_0/1", "=GLOB"):
        assert hint in run("validate", "-", stdin=f"devices: {{{selector}: {{mtu: 9000}}}}").err


def add_elsewhere(host, name, device, driver, **options):
    """A NIC on another bus. Returns its interface's folder."""
    host.paths[name] = f"sys/devices/{device}"
    host.link(f"sys/devices/{device}/driver", f"sys/bus/other/drivers/{driver}")
    return add_interface(host, name, name, **dict(type=1) | options)


def enslave(host, master, *members):
    for member in members:
        host.link(f"{member}/master", master)


@pytest.fixture
def buses(bare):
    add_nic(bare, "enp1", "70:00.0")
    add_elsewhere(bare, "enX0", "vif-0", "vif")
    add_elsewhere(bare, "end0", "platform/a003e00.virtio_mmio/virtio0", "virtio_net")
    add_elsewhere(bare, "enxdongle", "usb2/2-1/2-1:1.0", "r8152")
    add_elsewhere(bare, "enxbmc", "usb1/1-1/1-1:2.0", "rndis_host", ethtool="mtu 68 1500")
    add_elsewhere(bare, "can0", "platform/can", "flexcan", type=280)
    add_elsewhere(bare, "wlan0", "platform/mmc", "brcmfmac", kind="wlan")
    add_elsewhere(bare, "vif1.0", "vif-1-0", "vif")
    bare.link("sys/devices/vif-1-0/subsystem", "sys/bus/xen-backend")
    add_interface(bare, "docker0", kind="bridge")
    return bare


def test_nics_on_any_bus(buses):
    copy = buses.root.parent / "copy"
    assert run("snapshot", copy, "--root", buses.root).code == 0
    nics = {"enp1", "enX0", "end0", "enxdongle"}
    for host in buses, HostTree(copy):
        for selector, names in [("nic", nics), ("all", nics), ("netdev=*", nics), ("netdev=enx*", {"enxdongle"}),
                                ("driver=vif", {"enX0"}), ("driver=rndis-host", {"enxbmc"}), ("rdma", {"enp1"}),
                                ("netdev=enxbmc", {"enxbmc"}), ("netdev=docker0", {"docker0"})]:
            assert matched(host, selector) == names, selector
        assert matched(host, "driver=virtio_net", "rings: {rx: 1024}") == {"end0"}
        assert matched(host, "driver=vif", "port_state: active") == {"enX0"}
        tune(host, "verify", "require: {device: driver=vif}")


def test_they_are_tuned_exported_and_restored(buses):
    before = state(buses)
    tune(buses, "apply", "devices: {nic: {mtu: 9000}, netdev=enX0: {mtu: 4000, rings: {rx: max}}}")
    assert [buses.read(f"sys/class/net/{name}/mtu") for name in ("enX0", "end0", "enxbmc")] == ["4000", "9000", "1500"]
    assert driver_values(buses, "sys/class/net/enX0")["rings.rx"] == 8192
    devices = yaml.safe_load(run("export", "--root", buses.root).out)["devices"]
    assert devices["netdev=enX0"]["mtu"] == 4000 and "netdev=enxbmc" not in devices
    assert "enX0" in run("inventory", "--root", buses.root).out
    tune(buses, "revert")
    assert state(buses) == before


def test_a_nic_that_cannot_be_read_never_passes(buses):
    result = tune(buses, "verify", "devices: {nic: {mtu: 1500}}", faults=[fault("read", "*/enX0/type", "EIO")], code=4)
    assert result.item(status="unknown")["target"] == "enX0" and len(result.items(status="ok")) == 3


def test_netvsc_goes_before_its_virtual_function(bare):
    function = add_nic(bare, "enP1s1", "70:00.0")
    enslave(bare, add_elsewhere(bare, "eth0", "VMBUS:01/000d3a", "hv_netvsc", lower=[function]), function)
    writes = tune(bare, "apply", "devices: {nic: {mtu: 9000}}").writes
    names = ["eth0", "enP1s1"]
    assert [name for write in writes for name in names if f"/{name}/mtu" in str(write)] == names


@pytest.mark.parametrize("selector, setting, message", [
    ("netdev=ens9", "mtu", "there is no interface ens9"), ("netdev=ens9", "rate_gbps", "there is no interface ens9"),
    ("netdev=ens9", "link_width", "there is no interface ens9"),
    ("rdma=mlx5_9", "mtu", "there is no RDMA device mlx5_9"),
    ("netdev=bonding_masters", "mtu", "there is no interface bonding_masters"),
])
def test_what_is_named_outright_must_be_there(zoo, selector, setting, message):
    zoo.write("sys/class/net/bonding_masters", "bond0")
    value = 16 if setting == "link_width" else 1500
    item = tune(zoo, "verify", f"devices: {{{selector}: {{{setting}: {value}}}}}", code=1).item()
    assert item["status"] == "drift" and message in item["message"]
    for text in (f"{selector}: {{{setting}: {{value: {value}, required: false}}}}",
                 f"{selector}*: {{{setting}: {value}}}"):
        assert tune(zoo, "verify", f"devices: {{{text}}}", code=None).statuses() == {"skipped"}


def test_what_an_interface_lacks_is_no_absence(zoo):
    result = tune(zoo, "verify", "devices: {netdev=bond0: {mtu: 1500, irq_affinity: local, rings: {rx: 512}}}")
    assert "bond0 is there" in result.item("devices.netdev=bond0.irq_affinity", status="skipped")["message"]


def test_an_interface_that_a_pod_has_is_not_missing(zoo):
    shutil.rmtree(zoo / f"{zoo.paths['0000:70:00.0']}/net/cx")
    (zoo / "sys/class/net/cx").unlink()

    def item(selector):
        return tune(zoo, "verify", f"devices: {{{selector}: {{mtu: 9000}}}}", code=None).item()

    for selector in "netdev=cx", "rdma=mlx5_0":
        assert item(selector)["status"] == "skipped" and "0000:70:00.0 has lent" in item(selector)["message"]
    assert item("rdma=mlx5_9")["status"] == "drift"
    zoo.link(f"{zoo.paths['0000:70:00.0']}/physfn", zoo.paths["0000:74:00.0"])
    assert (item("netdev=ens1v3")["status"], item("netdev=ens1")["status"]) == ("skipped", "drift")


def test_an_image_has_no_interfaces_to_miss(tmp_path):
    image = bare_image(tmp_path / "image")
    result = tune(image, "verify", "devices: {netdev=ens1: {mtu: 9000}}", flag="--image", code=None)
    assert result.item("devices.netdev=ens1.mtu")["reason"] == "at-boot"


def test_a_bond_that_comes_after_the_boot_and_goes_again(tmp_path):
    node = Node(tmp_path / "host", "devices: {netdev=bond0: {mtu: 9000}}\nsysctl: {vm.swappiness: 10}")
    node.power_on()
    assert node.do("apply", "--from-unit", code=1).item("devices.netdev=bond0.mtu")["status"] == "failed"
    assert node.host.read("proc/sys/vm/swappiness") == "10"
    bond = add_interface(node.host, "bond0", kind="bond")
    assert node.refresh().code == 0 and node.host.read(f"{bond}/mtu") == "9000"
    shutil.rmtree(node.host / bond)
    (node.host / "sys/class/net/bond0").unlink()
    node.do("verify", code=1)
    node.edit("sysctl: {vm.swappiness: 10}")
    node.do("apply")
    node.do("revert")


JUMBO = "devices: {netdev=ens1: {mtu: 9000}%s}"
ADDRESSED = dict(has_address="", up=True)


@pytest.fixture
def port(bare):
    return add_nic(bare, "ens1", "70:00.0", up=True, mtu=9000)


def misfits(host, profile=JUMBO % ""):
    """The interfaces that the port's item asks for a line for."""
    result = tune(host, "verify", profile, code=None)
    item = result.items()[0]
    names = [line.split(":")[0] for line in (item["message"] or "").split("`netdev=")[1:]]
    assert (item["status"], "not in effect" in (item["message"] or "")) == (("drift", True) if names else ("ok", False))
    return names


@pytest.mark.parametrize("kind", ["bond", "bridge", None], ids=["bond", "bridge", "team"])
def test_a_master_with_another_mtu(bare, port, kind):
    top = add_interface(bare, "top0", kind=kind, lower=[port], **ADDRESSED)
    enslave(bare, top, port)
    assert misfits(bare) == misfits(bare, "sysfs: {/sys/class/net/ens1/mtu: 9000}") == ["top0"]
    assert run("snapshot", bare.root.parent / "copy", "--root", bare.root).code == 0
    assert misfits(HostTree(bare.root.parent / "copy")) == ["top0"]
    result = tune(bare, "apply", JUMBO % "", code=1)
    assert result.writes == [] and result.item()["status"] == "drift" and result.item()["remedy"] == "edit"
    assert misfits(bare, "devices: {netdev=ens1: {mtu: {min: 1400}}}") == []
    assert misfits(bare, JUMBO % "" + "\nsysfs: {/sys/class/net/top*/mtu: 1500}") == []
    exported = run("export", "--only", "devices", "--root", bare.root).out
    assert yaml.safe_load(exported)["devices"]["netdev=top0"]["mtu"] == 1500
    tune(bare, "verify", exported)
    tune(bare, "apply", JUMBO % ", netdev=top0: {mtu: 9000}", "--disruptive")
    assert misfits(bare) == []


@pytest.mark.parametrize("files", [dict(kind="bridge", up=True), dict(flags="0x481", mtu=65575, has_address=""),
                                   dict(kind="bond", flags=DOWN)], ids=["only forwards", "VRF", "down"])
def test_a_master_whose_mtu_does_not_matter(bare, port, files):
    enslave(bare, add_interface(bare, "top0", lower=[port], **files), port)
    assert misfits(bare) == []


def test_vlans(bare, port):
    data, admin = (add_interface(bare, name, kind="vlan", lower=[port], up=True) for name in ("data", "admin"))
    assert misfits(bare) == []
    for vlan in data, admin:
        bare.fill(vlan, has_address="")
    assert misfits(bare) == ["admin", "data"]
    assert misfits(bare, JUMBO % ", netdev=admin: {mtu: 1500}") == ["data"]
    assert misfits(bare, JUMBO % ", netdev=data: {mtu: 9000}") == []
    tune(bare, "verify", JUMBO % ", 'netdev=[ad]*': {mtu: 1500}", "--only", "devices.netdev=ens1.mtu")
    tune(bare, "verify", JUMBO % "", faults=[fault("read", "*/data/mtu", "EIO")], code=4)
    bare.fill(data, mtu=9000)
    assert misfits(bare) == []


@pytest.mark.parametrize("user", ["has_address", "device/sriov_numvfs", "macsec"])
def test_a_port_that_has_other_users(bare, port, user):
    add_interface(bare, "admin", kind="vlan", lower=[port], **ADDRESSED)
    if user == "macsec":
        add_interface(bare, "macsec0", kind="macsec", lower=[port], mtu=8968, **ADDRESSED)
    else:
        bare.write(f"{port}/{user}", 4)
    assert misfits(bare) == []


def test_each_layer_is_named_and_a_plan_foresees_it(bare, port):
    bond = add_interface(bare, "bond0", kind="bond", lower=[port], up=True)
    add_interface(bare, "data", kind="vlan", lower=[bond], **ADDRESSED)
    assert misfits(bare) == ["bond0", "data"]
    bare.fill(port, mtu=1500)
    assert "9000 on ens1 will not be in effect" in warnings(tune(bare, "plan", JUMBO % ""))
    bare.fill(port, mtu=9000)
    bare.fill(bond, mtu=9000)
    assert misfits(bare) == ["data"]


def test_a_partition(bare):
    parent = add_nic(bare, "ib0", "70:00.0", pci_class=INFINIBAND, up=True, mtu=4092)
    index = bare.read(f"{parent}/ifindex")
    add_interface(bare, "ib0.8001", "0000:70:00.0", type=32, iflink=index, mtu=2044, **ADDRESSED)
    assert misfits(bare, "devices: {infiniband: {mtu: 4092}}") == ["ib0.8001"]
