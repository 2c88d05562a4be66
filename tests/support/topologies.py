"""Trees generated from published descriptions of multi-GPU machines."""

import re
from xml.etree import ElementTree

from captures import DATA, decoded, parents
from hosttree import BRIDGE, ETHERNET, GPU, INFINIBAND, NVSWITCH, HostTree


def from_mask(text):
    mask = int("".join(group.replace("0x", "").zfill(8) for group in text.split(",")), 16)
    return [cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1]


def from_hwloc(name, directory):
    top = ElementTree.parse(DATA / "topo/hwloc" / name).getroot()
    nodes = {int(node.get("os_index")): from_mask(node.get("cpuset")) for node in top.iter("object")
             if node.get("type") == "NUMANode"}
    host = HostTree(directory / "host").add_kernel().add_cpus(nodes, cpufreq=False)

    def walk(element, node, parent):
        if element.get("nodeset"):
            near = from_mask(element.get("nodeset"))
            node = near[0] if len(near) == 1 else -1
        if element.get("pci_busid"):
            pci_class, ids = re.match(r"(\w+) \[(\S+)\]", element.get("pci_type")).groups()
            parent = host.add_device(element.get("pci_busid"), int(pci_class, 16) << 8, ids, parent=parent, node=node)
        for child in element.findall("object"):
            walk(child, node, parent)

    walk(top, -1, None)
    return host


def from_nccl(name, directory):
    """Switches with the domain ffff are invented for NCCL's sake, and are not in the machine."""
    sockets = ElementTree.parse(DATA / "topo/nccl" / name).getroot().findall("cpu")
    host = HostTree(directory / "host").add_kernel().add_cpus(
        {int(cpu.get("numaid")): from_mask(cpu.get("affinity")) for cpu in sockets}, cpufreq=False)

    def walk(element, node, parent):
        for child in element.findall("pci"):
            address, pci_class = child.get("busid"), int(child.get("class"), 16)
            if not address.startswith("ffff"):
                host.add_device(address, pci_class, "10de:20b0" if pci_class == GPU else "15b3:1021", parent=parent,
                                node=node)
            walk(child, node, parent if address.startswith("ffff") else address)

    for cpu in sockets:
        walk(cpu, int(cpu.get("numaid")), None)
    return host


def from_h100_listing(directory):
    blocks = decoded((DATA / "pci/h100x8-lspci-vvv.txt").read_text())
    above = parents(blocks)
    host = HostTree(directory / "host").add_kernel().add_cpus({0: range(4), 1: range(4, 8)}, cpufreq=False)
    classes = {"PCI bridge": BRIDGE, "3D controller": GPU, "Bridge": NVSWITCH, "Ethernet controller": ETHERNET,
               "Infiniband controller": INFINIBAND}
    for address, block in blocks.items():
        title, node = block.splitlines()[0], re.search(r"NUMA node: (\d)", block)
        pci_class = classes.get(title.split(" ", 1)[1].split(":")[0])
        if pci_class:
            host.add_device(address, pci_class, "10de:2330" if "NVIDIA" in title else
                            "15b3:1021" if "Mellanox" in title else "8086:0001", parent=above[address],
                            node=int(node[1]) if node else -1)
    return host
