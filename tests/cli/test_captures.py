"""The core settings on real machines' captures. The expected answers are those published with the data."""

import json
from collections import Counter

import pytest

from captures import DATA, needs_data, turin, unpack
from harness import cpus, tune

pytestmark = needs_data
GOVERNOR = "cpu: {governor: performance}"


@pytest.mark.parametrize("archive, expected", [
    ("hwloc/nvidia-dgx-gb10.tar.bz2", {"performance": 20}),
    ("hwloc/32em64t-2n8c+dax+nvme+mic+dimms.tar.bz2", {"performance": 16}),
    ("hwloc/48amd64-4pa2n6c-sparse.tar.bz2", {"performance": 48}),
    ("hwloc/nvidiagpunumanodes.tar.bz2", {None: 1}),
    ("hwloc/128arm-2pa2n8cluster4co.tar.bz2", {None: 1}),
    ("util-linux/x86_64-epyc_7451.tar.gz", {"performance": 96}),
    ("util-linux/arm-A510-A710-A715-X3.tar.gz", {"walt": 3}),
    ("nri/test-data-sample2.tar.xz", {"powersave": 112}),
])
def test_governors(archive, expected, tmp_path):
    result = tune(unpack(archive, tmp_path), "apply", GOVERNOR)
    assert Counter(item["found"] for item in result.items()) == expected
    assert len(result.writes) == expected.get("walt", 0) + expected.get("powersave", 0)


def test_amd_turin(tmp_path):
    result = tune(turin(tmp_path), "verify", GOVERNOR + "\npcie: {aspm_policy: default}")
    assert result.json["summary"]["ok"] == 257


def test_sosreport(tmp_path):
    host = unpack("sosreport/ubuntu-kvm-subset.tar.gz", tmp_path)
    result = tune(host, "plan", "{include: gpu-node, memory: {thp_defrag: defer}, pcie: {aspm_policy: performance}}")
    assert {item["setting"]: item["found"] for item in result.items() if item["found"]} == {
        "memory.thp": "madvise", "memory.numa_balancing": "false", "memory.max_map_count": "65530",
        "pcie.aspm_policy": "default", "limits.memlock": "8M"}
    assert result.item("memory.thp_defrag")["reason"] == "absent"


@pytest.mark.parametrize("archive, expected", [
    ("ghw/linux-amd64-accel-nvidia.tar.gz", ["0000:06:00.0"]),
    ("hwloc/nvidiagpunumanodes.tar.bz2", ["0004:05:00.0", "0004:06:00.0", "0006:00:00.0", "0007:00:00.0",
                                          "0035:04:00.0", "0035:05:00.0"]),
    ("hwloc/32em64t-2n8c+dax+nvme+mic+dimms.tar.bz2", [""]),
    ("dell_2_numa/sysinfo.tgz", [""]),
])
def test_a_bmcs_display_is_not_a_gpu(archive, expected, tmp_path):
    result = tune(unpack(archive, tmp_path), "plan", "devices: {gpu: {irq_affinity: local}}")
    assert [item["target"] for item in result.items()] == expected


def test_a_capture_of_64_config_bytes_is_unknown(tmp_path):
    host = unpack("hwloc/32intel64-2p8co2t+8ve.tar.bz2", tmp_path)
    assert tune(host, "verify", "devices: {'0000:1a:00.0': {aspm: off}}", code=4).statuses() == {"unknown"}


def give_vectors(host, address, irqs):
    """No capture has both msi_irqs and /proc/irq, so the former comes from /proc/interrupts."""
    for irq in irqs:
        host.write(f"sys/bus/pci/devices/{address}/msi_irqs/{irq}", "msix")


def test_dell_irqs_are_already_local(tmp_path):
    host = unpack("dell_2_numa/sysinfo.tgz", tmp_path)
    give_vectors(host, "0000:19:00.0", range(267, 331))
    result = tune(host, "verify", "devices: {'0000:19:00.0': {irq_affinity: local}}")
    published = {entry["irq"]: set(entry["affinity"]) for entry in
                 json.loads((DATA / "hosts/dell_2_numa/irqaff.json").read_text())}
    assert {int(item["target"].split()[-1]): cpus(item["found"]) for item in result.items(status="ok")} == \
        {irq: published[irq] for irq in range(267, 331)}


def test_openshift_nvme_irqs_are_on_both_nodes(tmp_path):
    host = unpack("openshift-worker1/sysinfo.tgz", tmp_path)
    give_vectors(host, "0000:3e:00.0", range(161, 242))
    result = tune(host, "verify", "devices: {'0000:3e:00.0': {irq_affinity: local}}", code=1)
    assert Counter(item["status"] for item in result.items()) == {"ok": 41, "drift": 40}
    assert cpus(result.items()[0]["want"]) == set(range(0, 80, 2))
