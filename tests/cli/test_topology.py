"""The expected answers for captures and published topologies are those that come with the data."""

import json
import re

import jsonschema
import pytest

from captures import DATA, needs_data, turin, unpack
from gpus import add_driver, addresses, live, set_gpu
from harness import GPU0, TOP, cpus, run
from hosttree import GPU, NODE
from topologies import from_h100_listing, from_hwloc, from_nccl

SCHEMA = jsonschema.Draft7Validator(json.loads((TOP / "schemas/topology.schema.json").read_text()))


def topology(host):
    result = run("topology", "--root", host.root, "--format=json")
    assert result.code == 0 and run("topology", "-v", "--root", host.root).code == 0, result
    SCHEMA.validate(result.json)
    return result.json


def buses_by_node(found, part=slice(5, 7)):
    return {node["id"]: " ".join(found["gpus"][index]["address"][part] for index in node["gpus"])
            for node in found["nodes"]}


def row(found, index=0, kind="GPU"):
    return " ".join(cell for label, cell in found["gpus"][index]["matrix"].items() if label.startswith(kind))


def nearest(found):
    return [found["nics"][gpu["nearest_nic"]]["address"] for gpu in found["gpus"]]


def matrix(text):
    return [line.split() for line in text.splitlines() if re.match(r"(GPU|NIC)\d| +GPU0", line)]


def test_the_matrix(host):
    rows = matrix(run("topology", "--root", host.root).out)
    assert rows[0] == "GPU0 GPU1 GPU2 GPU3 NIC0 NIC1 NIC2 NIC3 CPU Affinity NUMA Affinity".split()
    assert rows[1] == "GPU0 X NODE SYS SYS PIX NODE SYS SYS 0-3,8-11 0".split()
    assert rows[8] == "NIC3 SYS SYS NODE PIX SYS SYS NODE X 4-7,12-15 1".split()
    found = topology(host)
    assert [gpu["nearest_nic"] for gpu in found["gpus"]] == [0, 1, 2, 3]
    assert found["nodes"][1] == {"id": 1, "cpus": "4-7,12-15", "memory_bytes": 1 << 40, "gpus": [2, 3], "nics": [2, 3]}


def test_the_tree(host):
    host.fill(host.paths[GPU0], current_link_width=8)
    text = run("topology", "-v", "--root", host.root).out
    assert re.search(r"^0000:10:01.0 +32 GT/s x16 +off +on \(RR CR\)", text, re.M)
    assert re.search(r"`- 0000:13:00.0 +GPU0 +32 GT/s x8 \(of 32 GT/s x16\) +L1 +- ", text)


def test_odd_places(host):
    host.fill(f"{NODE}/node9", cpulist="", distance="40 20 10")
    host.add_device("10000:01:00.0", GPU, "10de:2330")
    host.fill(host.paths[host.add_device("0009:01:00.0", GPU, "10de:2342", node=9)], local_cpulist="")
    assert [(gpu["address"], gpu["node"], gpu["cpus"]) for gpu in topology(host)["gpus"][4:]] == [
        ("0009:01:00.0", 9, "4-7,12-15"), ("10000:01:00.0", None, "0-15")]


def test_nvlinks(host):
    gpus = addresses(add_driver(host))
    set_gpu(host, gpus[1], links="1 " * 16 + "0 0")
    assert row(live(host, "topology", "--format=json").json) == "X NV16 NV18 NV18"
    set_gpu(host, gpus[0], links="0x23 0x23 0x23 0x23")  # a bridge to its neighbour
    assert row(live(host, "topology", "--format=json").json) == "X NV4 SYS SYS"
    host.write("nvml/init", "error 18")
    result = live(host, "topology")
    assert result.code == 0 and "mismatch" in result.err and matrix(result.out)[1][2] == "NODE"


@needs_data
def test_the_layout_is_nvidia_smis(tmp_path):
    host = add_driver(from_hwloc("aws-p4d.24xl-topo.xml", tmp_path))
    for address in addresses(host):
        set_gpu(host, address, links="1 " * 12)
    ours = [cells[:9] + cells[-2:] for cells in matrix(live(host, "topology").out)[1:9]]
    assert ours == matrix((DATA / "topo/nvidia-smi/a100x8-topo-m.txt").read_text())[1:]


@needs_data
@pytest.mark.parametrize("archive, n_cpus, ids, known, n_gpus", [
    ("hwloc/nvidiagpunumanodes.tar.bz2", 32, [0, 8, *range(250, 256)], {0: "0-15", 8: "88-103", 250: ""}, 6),
    ("hwloc/nvidia-dgx-gb10.tar.bz2", 20, [0], {}, 0),
    ("hwloc/32intel64-2p8co2t+8ve.tar.bz2", 32, [0, 1], {0: "0-7,16-23", 1: "8-15,24-31"}, 0),
    ("hwloc/32em64t-2n8c+dax+nvme+mic+dimms.tar.bz2", 16, [0, 1], {0: "0-7", 1: "8-15"}, 0),
    ("hwloc/48amd64-4pa2n6c-sparse.tar.bz2", 48, [0, 1, 2, 33, 34, 45, 72, 73], {33: "18-23", 73: "42-47"}, 0),
    ("hwloc/offline-cpu0-node0.tar.bz2", 17, [1], {1: "5,7,9,11,13,15,17,19"}, 0),
    ("hwloc/2pa-pcidomain32bits.tar.bz2", 2, [0], {}, 0),
    ("hwloc/256ppc-8n8s4t.tar.bz2", 256, [0, 1, 4, 5, 8, 9, 12, 13], {4: "64-95"}, 0),
    ("hwloc/128arm-2pa2n8cluster4co.tar.bz2", 128, [0, 1, 2, 3], {0: "0-31"}, 0),
    ("util-linux/x86_64-epyc_7451.tar.gz", 96, [*range(8)], {0: "0-5,48-53", 7: "42-47,90-95"}, 0),
    ("util-linux/arm-A510-A710-A715-X3.tar.gz", 8, [0], {0: "0-7"}, 0),
    ("dell_2_numa/sysinfo.tgz", 104, [0, 1], {1: ",".join(map(str, range(1, 104, 2)))}, 0),
    ("openshift-worker1/sysinfo.tgz", 80, [0, 1], {0: ",".join(map(str, range(0, 80, 2)))}, 0),
    ("sosreport/ubuntu-kvm-subset.tar.gz", 2, [0], {}, 0),
    ("ghw/linux-amd64-accel-nvidia.tar.gz", 8, [0], {0: "0-7"}, 1),
    ("nri/test-data-sample2.tar.xz", 112, [*range(8)], {1: ",".join(map(str, range(1, 112, 4))), 4: ""}, 0),
    ("turin", 256, [0, 1], {0: "0-63,128-191"}, 0),
])
def test_captures(archive, n_cpus, ids, known, n_gpus, tmp_path):
    found = topology(turin(tmp_path) if archive == "turin" else unpack(archive, tmp_path))
    nodes = {node["id"]: node["cpus"] for node in found["nodes"]}
    assert (len(cpus(found["cpus"])), list(nodes), len(found["gpus"])) == (n_cpus, ids, n_gpus)
    assert known.items() <= nodes.items()
    if n_gpus == 6:
        assert [(gpu["node"], gpu["cpus"]) for gpu in found["gpus"]] == [(0, "0-15")] * 3 + [(8, "88-103")] * 3


@needs_data
def test_dgx2(tmp_path):
    found = topology(from_hwloc("nvidiaDGX2.xml", tmp_path))
    assert buses_by_node(found) == {0: "34 36 39 3b 57 59 5c 5e", 1: "b7 b9 bc be e0 e2 e5 e7"}
    assert row(found) == "X PIX PXB PXB" + " NODE" * 4 + " SYS" * 8


@needs_data
def test_p4d_has_its_gpus_on_root_buses(tmp_path):
    found = topology(from_hwloc("aws-p4d.24xl-topo.xml", tmp_path))
    assert buses_by_node(found) == {0: "10 10 20 20", 1: "90 90 a0 a0"}
    assert row(found) == "X PHB NODE NODE" + " SYS" * 4


@needs_data
def test_p5(tmp_path):
    found = topology(from_hwloc("aws-p5.48xl-topo.xml", tmp_path))
    assert buses_by_node(found) == {0: "53 64 75 86", 1: "97 a8 b9 ca"}
    assert row(found) == "X NODE NODE NODE" + " SYS" * 4 and row(found, kind="NIC").count("PIX") == 8


@needs_data
def test_g5_has_no_locality(tmp_path):
    assert [gpu["node"] for gpu in topology(from_hwloc("aws-g5.48xl-topo.xml", tmp_path))["gpus"]] == [None] * 8


@needs_data
def test_ndv4_has_a_domain_for_each_device(tmp_path):
    found = topology(from_nccl("azure-ndv4-topo.xml", tmp_path))
    assert buses_by_node(found, slice(4)) == {0: "0003 0004", 1: "0001 0002", 2: "000d 000e", 3: "000b 000c"}
    assert found["gpus"][0]["cpus"] == "24-47" and len(set(nearest(found))) == 8


@needs_data
def test_oci(tmp_path):
    found = topology(from_nccl("oci-H100-topology.xml", tmp_path))
    assert buses_by_node(found) == {0: "0f 2d 44 5b", 1: "89 a8 c0 d8"}
    assert [address[5:7] for address in nearest(found)] == "0c 2a 41 58 86 a5 bd d5".split()
    assert found["gpus"][7]["cpus"] == "56-111,168-223"


@needs_data
def test_h100_listing(tmp_path):
    found = topology(from_h100_listing(tmp_path))
    assert buses_by_node(found) == {0: "19 3b 4c 5d", 1: "9b bb cb db"}
    assert [address[5:7] for address in nearest(found)] == "1a 3c 4d 5e 9c bc cc dc".split()
    assert {gpu["matrix"][f"NIC{gpu['nearest_nic']}"] for gpu in found["gpus"]} == {"PIX"}
