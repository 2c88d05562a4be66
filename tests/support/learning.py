"""A host on which a boot learns one thing of each subject."""

import contextlib
import os
import pty

from gpus import add_driver, live
from harness import GPU0, NIC0, fault, run
from hosttree import gpu_server
from images import install
from nics import add_interface, add_port

NIC1 = "0000:24:00.0"
PROFILE = "devices: {gpu: {irq_affinity: local}, netdev=ens1: {mtu: 9000, rings: {rx: 2000}}}"
CHECKS = f"devices: {{gpu: {{inforom: valid}}, '{NIC1}': {{port_state: auto}}}}\nnvidia: {{xid: auto}}"


def learning_host(root):
    host = install(add_driver(gpu_server(root, cpus=4, gpus=2, gpu_vectors=1, nic_vectors=1)))
    host.ens1 = add_interface(host, "ens1", NIC0, up=True, ethtool="mtu 68 9978\nrings.rx 1024 8192")
    host.fill(f"{host.ens1}/statistics", rx_crc_errors=0)
    host.port = add_port(host, NIC1, "mlx5_1")
    host.write("etc/hosttune/profile.yaml", PROFILE)
    return host


@contextlib.contextmanager
def kernel_ring(host, *records):
    """A terminal stands in for /dev/kmsg: it is a character device, and each read gives one line."""
    master, slave = pty.openpty()
    (host / "dev/kmsg").unlink(missing_ok=True)
    (host / "dev/kmsg").symlink_to(os.ttyname(slave))
    os.write(master, "".join(f"{record}\n" for record in records).encode())
    yield
    os.close(master)
    os.close(slave)


def teach(host, **options):
    """The driver rounds the ring size, loses its link twice, and refuses the MTU; the kernel manages an IRQ."""
    faults = [fault("write", "*/.ethtool.new", "store=rings.rx 2048 8192"), fault("write", "*/ens1/mtu", "EINVAL"),
              fault("rename", "*/ethtool", f"also={host / host.ens1}/carrier_up_count=3"),
              fault("write", f"*/irq/{host.irqs[GPU0][0]}/*", "EIO")]
    assert run("enable", "--root", host.root, **options).code == 0
    assert run("apply", "--disruptive", "--root", host.root, faults=faults, **options).code == 1
    with kernel_ring(host, "5,0,0,-;Linux version 6.1.0", "4,1,9,-;NVRM: Xid (PCI:0000:13:00): 79, pid=1, fallen off"):
        assert live(host, "verify", "-", stdin=CHECKS, **options).code == 1
