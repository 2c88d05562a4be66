"""A host and a profile just large enough to have every kind of resource that a tree can."""

import json
import os
import shutil

from harness import GPU0, JOURNAL, NIC0, state
from hosttree import CPU, HostTree
from nics import add_interface, add_port, add_qos, dscp_table, set_dcb

PROFILE = """include: [gpu-node]
cpu: {energy_preference: performance}
memory: {hugepages: {2M: 4}}
devices: {rdma: {irq_affinity: spread, max_read_request: 4096, mtu: 4092, rings: {rx: max}, roce_tos: 106}}
sysctl: {vm.min_free_kbytes: 90000}
"""
LOSSLESS = """devices:
  roce:
    pause: {rx: false}
    qos: {trust: dscp, pfc: [3], dscp: {26: 3, 48: 6}, ets: {3: 90}, ecn: [3]}
    traffic_class: 106
"""


def small_host(root):
    host = HostTree(root).add_kernel().add_cpus({0: [0], 1: [1]})
    host.add_gpu_switch(0, 0, 1, 1)
    host.add_service("slurmd")
    add_interface(host, "ib0", NIC0, ethtool="rings.rx 1024 8192\nrings.tx 1024 8192")
    add_port(host, NIC0, "mlx5_0", "Ethernet")
    for cpu in host.cpus:
        host.fill(f"{CPU}/cpufreq/policy{cpu}", energy_performance_preference="power")
    host.write(f"{host.paths[GPU0]}/link/l1_aspm", 1)
    host.write("etc/hosttune/profile.yaml", PROFILE)
    return host


def lossless_host(root):
    host = HostTree(root).add_kernel().add_cpus({0: [0], 1: [1]})
    host.add_gpu_switch(0, 0, 1, 1)
    nic = add_interface(host, "ens1", NIC0, ethtool="pause.rx 1 1")
    add_qos(host, nic, add_port(host, NIC0, "mlx5_0", "Ethernet", state="1: DOWN"))
    set_dcb(host, nic, dscp=dscp_table({26: 4}))
    host.write("etc/hosttune/profile.yaml", LOSSLESS)
    return host


class Checkpoint:
    """Puts a tree back as it was, faster than making it again."""

    def __init__(self, host):
        self.host, self.state = host, state(host)
        self.files, self.directories = {}, set()
        for directory, _, names in os.walk(host.root):
            self.directories.add(directory)
            for path in (os.path.join(directory, name) for name in names):
                if not os.path.islink(path):
                    with open(path, "rb") as file:
                        self.files[path] = file.read()

    def restore(self):
        now = Checkpoint(self.host)
        for path in now.files.keys() - self.files.keys():
            os.unlink(path)
        for directory in now.directories - self.directories:
            shutil.rmtree(directory, ignore_errors=True)
        for path, content in self.files.items():
            if now.files.get(path) != content:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "wb") as file:
                    file.write(content)


def assert_nothing_is_half_written(host, tuned):
    if (host / JOURNAL).exists():
        json.loads(host.read(JOURNAL))
    for path in (host / "etc").rglob("90-hosttune-*.conf"):
        assert path.read_bytes().strip() == tuned[str(path.relative_to(host.root))]
