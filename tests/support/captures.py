"""Real machines' captures, which are not part of this project. Tests that need them skip without them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import ENVIRONMENT, TOP
from hosttree import HostTree

DATA = Path(os.environ.get("HOSTTUNE_TEST_DATA", TOP.parent / "shared/data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no captured hosts; set HOSTTUNE_TEST_DATA")

DUMPS = ["cap-aer-root", "tree-asus-p6t6", "cap-exp-lnkcap2", "cap-exp-aspm-latencies", "cap-l1-pm", "cap-multicast",
         "cap-dpc", "cap-phy32", "broken-ecaps", "PCI-X-bridges-and-domains"]


def unpack(archive, directory):
    """A writable copy. Only sysfs's own modes would mean anything, and the archives do not keep those."""
    directory = directory / "capture"
    directory.mkdir()
    subprocess.run(["tar", "-xf", DATA / "hosts" / archive, "--no-same-owner", "-C", directory], check=True,
                   capture_output=True)
    subprocess.run(["chmod", "-R", "u+rwX", directory], check=True)
    return HostTree(directory if (directory / "sys").exists() else next(directory.iterdir()))


def turin(directory):
    host = HostTree(directory / "host")
    for line in (DATA / "hosts/pepc-turin0/sys/inlinefiles.txt").read_text().splitlines()[1:]:
        _, path, value = line.split("|", 2)
        if re.search("scaling_governor|aspm|cpu/online|cpulist", path):
            host.write(path.lstrip("/"), value)
    return host


def decoded(text):
    """lspci -vvv, by address."""
    blocks = [block.strip("\n") for block in text.split("\n\n") if block.strip()]
    return {("" if block.split()[0].count(":") == 2 else "0000:") + block.split()[0]: block for block in blocks}


def parents(blocks):
    below = {f"{address[:4]}:{match[1]}": address for address, block in blocks.items()
             if (match := re.search(r"secondary=(\w\w)", block)) and match[1] > address[5:7]}
    return {address: below.get(address[:7]) for address in blocks}


def from_dump(name, directory):
    """A tree with a dump's functions, and what lspci makes of each."""
    def lspci(option):
        return decoded(subprocess.run(["lspci", "-F", DATA / "pci" / name, "-D", option], capture_output=True,
                                      text=True, check=True, env=ENVIRONMENT).stdout)

    host = HostTree(directory / "host").add_kernel().add_cpus({0: range(4)})
    blocks = lspci("-vvv")
    above = parents(blocks)
    for address, block in lspci("-xxxx").items():
        config = bytes.fromhex("".join(line.split(":")[1] for line in block.splitlines()[1:]))
        host.add_device(address, int.from_bytes(config[9:12], "little"),
                        f"{config[1::-1].hex()}:{config[3:1:-1].hex()}",
                        parent=above[address], config=config)
    return host, blocks
