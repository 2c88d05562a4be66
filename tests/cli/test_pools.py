"""The files of docs/pools.md, on a host of each pool, against that page's table."""

import re

import pytest

from enabled import GOVERNOR, SWAPPINESS, THP
from gpus import host_of_kind
from harness import TOP, tune
from hosttree import HostTree
from images import install
from loaders import ENTRIES
from machines import adapters, complete
from nics import add_interface, add_port, add_qos, dcb_values

PAGE = (TOP / "docs/pools.md").read_text()
FILES = dict(re.findall(r"^`/(etc/hosttune/\S+)`.*?```yaml\n(.*?)```", PAGE, re.M | re.S))
HEAD, _, *ROWS = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in re.findall(r"^\|.*", PAGE, re.M)]


def infiniband(root):
    return complete(host_of_kind(root, "hgx-h100", 4))


def ethernet(root, kind):
    host = host_of_kind(root, kind, 4)
    for number, address in enumerate(adapters(host)):
        host.write(f"{host.paths[address]}/class", "0x020000")
        host.nic = add_interface(host, f"ens{number}", address)
        add_qos(host, host.nic, add_port(host, address, f"mlx5_{number}", "Ethernet", state="1: DOWN"))
    return host


def roce(root):
    host = ethernet(root, "hgx-h100")
    host.write("proc/sys/kernel/hostname", "roce017")
    host.write("sys/module/rdma_cm/initstate", "live")
    return host


def gb200(root):
    host = complete(host_of_kind(root, "gb200-tray"))
    host.write("proc/sys/kernel/arch", "aarch64")
    host.write("sys/kernel/mm/transparent_hugepage/hpage_pmd_size", 512 << 20)
    host.write("sys/module/ib_umad/initstate", "live")
    host.write(f"{ENTRIES}/linux.conf", "linux /vmlinuz\noptions root=/dev/sda1 ro")
    return host


POOLS = {"InfiniBand": infiniband, "RoCE": roce, "GB200": gb200, "Cloud": lambda root: ethernet(root, "cloud-a10g"),
         "No GPU": lambda root: HostTree(root).add_kernel().add_cpus({0: [0, 1]})}


@pytest.mark.parametrize("pool", HEAD[1:])
def test_each_pool_gets_its_column(tmp_path, pool):
    host = install(POOLS[pool](tmp_path / "host"))
    host.write(SWAPPINESS, 60)
    host.write(THP, "always madvise [never]")
    assert len(FILES) == 6
    for path, text in FILES.items():
        host.write(path, text)
    column = {row[0]: row[HEAD.index(pool)] for row in ROWS}

    result = tune(host, "enable", None, "--now")
    for setting, value in column.items():
        wanted = {item["want"] for item in result.items(setting)}
        assert value in wanted if value else not wanted, setting
    assert host.read(SWAPPINESS) == column["sysctl.vm.swappiness"] and host.read(THP) == column["memory.thp"]
    assert host.read(GOVERNOR) == (column["cpu.governor"] or "powersave")
    if hasattr(host, "nic"):
        assert dcb_values(host, host.nic)["pfc"] == [1 << 3 if column["devices.roce.qos.pfc"] else 0]
    if column["boot.arguments"]:
        assert column["boot.arguments"] in host.read(f"{ENTRIES}/linux.conf").split()
    assert tune(host, "apply").writes == []
