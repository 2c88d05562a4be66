"""Which interfaces and ports the selectors for networks match. tests/vm/cases/selectors.sh has real drivers."""

import shutil

import pytest

from harness import run, tune
from hosttree import INFINIBAND, HostTree
from nics import add_interface, add_port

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
    for selector, hint in ("rocee", "did you mean 'roce'"), ("rdma=", "did you mean 'rdma'"), ("rdma=mlx5_0/1", "=GLOB"):
        assert hint in run("validate", "-", stdin=f"devices: {{{selector}: {{mtu: 9000}}}}").err
